"""`hatezoo reproduce`: rebuild a paper's tables."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from hatezoo.experiments.runner import Execute

Ray = Annotated[
    str | None,
    typer.Option(metavar="HOST:PORT", help="Run the jobs side by side on this Ray cluster."),
]


def reproduce(
    paper: Annotated[str, typer.Argument(help="bicapshate, deephate, kapil or leaderboard.")],
    quick: Annotated[
        bool, typer.Option("--quick", help="One corpus for a few epochs, as a check.")
    ] = False,
    datasets: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Only these corpora.")
    ] = None,
    models: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="These models, or groups of them.")
    ] = None,
    vectors: Annotated[
        str,
        typer.Option(
            metavar="NAME|FILE", help="Word vectors. auto is the paper's, or else a named stand-in."
        ),
    ] = "auto",
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where results go. Rows found there are reused.")
    ] = Path("runs"),
    strict: Annotated[
        bool, typer.Option("--strict", help="Make a stand-in or a missing corpus an error.")
    ] = False,
    seed: Annotated[
        int, typer.Option(min=0, max=2**32 - 1, help="For weights and shuffling, not the split.")
    ] = 42,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, such as variant=paper."),
    ] = None,
    ray: Ray = None,
) -> None:
    """Rebuild a paper's tables, with our figures beside the published ones."""
    from hatezoo.cli.settings import parse_settings
    from hatezoo.reproduce import papers

    request = papers.Request(
        quick=quick,
        datasets=_names(datasets),
        models=_names(models),
        vectors=vectors,
        strict=strict,
        seed=seed,
        settings=parse_settings(settings or []),
    )
    with workers(ray) as execute:
        print(papers.reproduce(paper, request, out, execute))


@contextmanager
def workers(ray: str | None) -> Iterator["Execute"]:
    """The Ray cluster at this address, or else a new process on this machine for each job."""
    from hatezoo.experiments.runner import in_new_process
    from hatezoo.parallel import connect

    if ray is None:
        yield in_new_process
    else:
        with connect(ray) as cluster:
            yield cluster


def _names(values: list[str] | None) -> tuple[str, ...]:
    """An option may be repeated, or hold several names with commas or spaces between them."""
    return tuple(dict.fromkeys(" ".join(values or ()).replace(",", " ").split()))

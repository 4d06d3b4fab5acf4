"""`hatezoo compare`: train and test several models on the same splits."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hatezoo.cli import options
from hatezoo.cli.inputs import is_corpus, select_posts
from hatezoo.cli.reproduce import Ray, workers
from hatezoo.cli.settings import parse_settings
from hatezoo.console import note
from hatezoo.errors import HatezooError

if TYPE_CHECKING:
    from hatezoo.data.posts import Corpus


def compare(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE|CORPUS...",
            help="Files of labelled posts, or names of corpora.",
        ),
    ],
    models: Annotated[
        list[str],
        typer.Option(
            metavar="A,B",
            help="Names from 'hatezoo models'. 'default' or a saved model is tested unchanged, "
            "and adapted after 'from:'. column:NAME has labels or scores that were made elsewhere, "
            "and FILE.py has a RECIPE. The TF-IDF baseline is always added.",
        ),
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where the report goes. Results there are reused.")
    ] = Path("runs/comparison"),
    folds: Annotated[
        int | None,
        typer.Option(metavar="K", min=2, help="By default 5, or a corpus's official split."),
    ] = None,
    seeds: Annotated[
        int, typer.Option(metavar="N", min=1, help="Train each model N times on each split.")
    ] = 1,
    split_column: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A column of 'train' and 'test', or of fold numbers."),
    ] = None,
    group_column: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Posts with one value, such as an author, share a fold."),
    ] = None,
    slice_column: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Also score each value, such as a group or a language."),
    ] = None,
    holdout: Annotated[
        bool, typer.Option("--holdout", help="Test on one fifth, in place of folds.")
    ] = False,
    cross: Annotated[
        bool, typer.Option("--cross", help="Train on each corpus, and test on all of them.")
    ] = False,
    train_sizes: Annotated[
        str, typer.Option(metavar="N,M", help="Learning curves: train on this many posts.")
    ] = "",
    max_test_posts: Annotated[
        int | None, typer.Option(metavar="N", min=2, help="Sample N posts from a larger test set.")
    ] = None,
    binary: Annotated[
        bool, typer.Option("--binary", help="Two classes: the benign one, and all the others.")
    ] = False,
    benign_label: Annotated[
        str | None, typer.Option(metavar="NAME", help="The harmless class, if it is not obvious.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="[MODEL.]KEY=VALUE",
            help="Change a setting of one model, or of all that have it; may be repeated.",
        ),
    ] = None,
    ray: Ray = None,
    label_column: options.LabelColumn = None,
    *,
    reading: options.FileOptions,
) -> None:
    """Compare models on the same splits, with significance tests and LaTeX tables."""
    from hatezoo.experiments.candidates import COLUMN
    from hatezoo.experiments.comparison import run_comparison
    from hatezoo.experiments.designs import SplitOptions
    from hatezoo.experiments.result import check_folder

    sizes = train_sizes.replace(",", " ").split()
    if not all(size.isdecimal() for size in sizes):
        raise HatezooError(f"--train-sizes takes numbers, such as 100,400, not {train_sizes!r}.")
    protocol = SplitOptions(
        folds=folds,
        holdout=holdout,
        seeds=seeds,
        train_sizes=[int(size) for size in sizes],
        max_test_posts=max_test_posts,
        cross=cross,
        binary=binary,
        benign_label=benign_label,
        split_column=split_column,
        group_column=group_column,
        slice_column=slice_column,
    )
    check_folder(out, inputs=sources)
    files = [one for one in sources if not is_corpus(one)]
    if not files and (split_column or group_column or label_column or reading):
        raise HatezooError("Columns and formats are for files, not corpora. Leave them out.")
    names = [name.strip() for name in ",".join(models).split(",") if name.strip()]
    given = [name.removeprefix(COLUMN) for name in names if name.startswith(COLUMN)]
    columns = dict.fromkeys([split_column, group_column, slice_column, *given])

    def read(path: str) -> "Corpus":
        also = [name for name in columns if name is not None]
        posts = select_posts(path, "train", label_column=label_column, also=also, **reading)
        # Files in different folders may share a name.
        is_unique = [Path(one).name for one in files].count(Path(path).name) == 1
        return replace(posts, name=Path(path).name if is_unique else path)

    data = [read(one) if one in files else one.lower() for one in sources]
    with workers(ray) as execute:
        result = run_comparison(names, parse_settings(settings), data, protocol, out, execute)
    report = result.save(out)
    print(result.to_markdown())
    if slice_column is not None:
        print(f"\n{result.to_markdown('slices')}")
    note(f"Wrote {report}, and beside it the tables as CSV, Markdown and LaTeX.")

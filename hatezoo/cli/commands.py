"""The list of commands. Each imports what it needs when it runs, so that `--help` is quick."""

from typing import Annotated

import typer

from hatezoo.cli.audit import audit
from hatezoo.cli.datasets import datasets
from hatezoo.cli.evaluate import evaluate
from hatezoo.cli.explain import explain
from hatezoo.cli.export import export
from hatezoo.cli.models import models
from hatezoo.cli.predict import predict
from hatezoo.cli.reproduce import reproduce
from hatezoo.cli.serve import serve
from hatezoo.cli.train import train
from hatezoo.version import __version__

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"hatezoo {__version__}")
        raise typer.Exit


@app.callback()
def hatezoo(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Score posts for hate with a pretrained model, or train one from the literature."""


for command in (
    train,
    predict,
    explain,
    evaluate,
    audit,
    serve,
    export,
    reproduce,
    models,
    datasets,
):
    # Left to itself, the list of commands cuts a summary short.
    app.command(short_help=(command.__doc__ or "").partition("\n")[0])(command)

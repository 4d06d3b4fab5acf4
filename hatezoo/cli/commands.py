"""The list of commands. Each imports what it needs when it runs, so that `--help` is quick."""

import inspect
from collections import Counter
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from hatezoo.cli.audit import audit
from hatezoo.cli.compare import compare
from hatezoo.cli.datasets import datasets
from hatezoo.cli.evaluate import calibrate, evaluate
from hatezoo.cli.explain import explain
from hatezoo.cli.export import export
from hatezoo.cli.options import FILE_OPTIONS
from hatezoo.cli.predict import predict
from hatezoo.cli.reproduce import reproduce
from hatezoo.cli.serve import serve
from hatezoo.cli.settings import models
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


class _Command(TyperCommand):
    """Refuses a single-valued option that is given twice. By default the last would win."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            takes_one = isinstance(option, TyperOption) and not (option.multiple or option.is_flag)
            if takes_one and count > 1:
                ctx.fail(f"{option.opts[0]} takes one value, but is given {count} times.")
        return super().parse_args(ctx, args)


def _with_file_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's `reading` parameter by the shared options for reading a file."""
    parameters = dict(inspect.signature(command).parameters)
    if parameters.pop("reading", None) is None:
        return command
    for name, (annotation, default) in FILE_OPTIONS.items():
        parameters[name] = inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
        )

    @wraps(command)
    def run(**arguments: Any) -> None:
        values = {name: arguments.pop(name) for name in FILE_OPTIONS}
        given = {name: value for name, value in values.items() if value not in (None, False)}
        command(**arguments, reading=given)

    run.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    run.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    return run


for command in (
    train,
    predict,
    explain,
    evaluate,
    calibrate,
    compare,
    audit,
    serve,
    export,
    reproduce,
    models,
    datasets,
):
    # Without `short_help`, the list of commands truncates a summary.
    summary = (command.__doc__ or "").partition("\n")[0]
    app.command(cls=_Command, short_help=summary)(_with_file_options(command))

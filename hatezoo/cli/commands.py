"""The list of commands, and the three short ones: `export`, `models` and `datasets`.

Each command imports what it needs when it runs, so that `--help` is quick.
"""

import inspect
import shutil
import textwrap
from collections import Counter
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand, TyperOption

from hatezoo.cli import options
from hatezoo.cli.audit import audit
from hatezoo.cli.compare import compare
from hatezoo.cli.evaluate import calibrate, evaluate
from hatezoo.cli.explain import explain
from hatezoo.cli.inputs import open_model
from hatezoo.cli.options import FILE_OPTIONS
from hatezoo.cli.predict import predict
from hatezoo.cli.reproduce import reproduce
from hatezoo.cli.serve import serve
from hatezoo.cli.settings import settings_page
from hatezoo.cli.train import train
from hatezoo.console import printable
from hatezoo.errors import unknown_choice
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


def export(
    format: Annotated[
        Literal["keras", "savedmodel", "onnx"], typer.Option(help="The network's format.")
    ],
    out: Annotated[
        str, typer.Option(metavar="DIR", help="A new or empty folder, or an earlier export.")
    ],
    model: options.SavedModel = None,
) -> None:
    """Write a saved model as Keras, SavedModel or ONNX.

    The folder also gets what another program needs to prepare the inputs and read the outputs.
    """
    from hatezoo.storage.export import export as write_export

    network = write_export(open_model(model), format, out)
    for path in sorted(network.parent.iterdir()):
        print(printable(str(path)))


def models(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Show this model's settings.")
    ] = None,
) -> None:
    """List the models, or one model's settings, defaults and BibTeX."""
    from hatezoo.registry import all_recipes, get_recipe

    if name is not None:
        print(settings_page(get_recipe(name)))
        return
    recipes = all_recipes()
    width = max(map(len, recipes))
    for recipe in recipes.values():
        print(f"{recipe.name:<{width}}  {recipe.summary}")


def datasets(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="Show only these corpora.", show_default=False),
    ] = None,
) -> None:
    """List the corpora: size, language, terms, citation, and whether each is here."""
    from hatezoo.data.cache import search_folders
    from hatezoo.data.corpora import CORPORA

    for name in names or ():
        if name not in CORPORA:
            raise unknown_choice("corpus", name, CORPORA)
    for name in names or [name for name, info in CORPORA.items() if not info.part_of]:
        info = CORPORA[name]
        print(_wrap(f"{name}: ", info.title))
        facts = {
            "size": f"{info.size:,} posts ({', '.join(info.classes)})",
            "in": info.languages[0] if len(info.languages) == 1 else _parts(name, info.languages),
            **({"use": "Only for the audit. Never train on it."} if info.audit_only else {}),
            "here": "yes" if info.is_here() else f"no. {info.how_to_obtain}",
            "terms": info.terms,
            "cite": info.citation,
        }
        for heading, fact in facts.items():
            print(_wrap(f"  {heading:<7}", fact))
        print()
    print("Files are looked for in:")
    for folder in search_folders():
        print(f"  {printable(str(folder))}")


def _parts(name: str, languages: tuple[str, ...]) -> str:
    return f"{', '.join(languages)}. For one of them, add its code: {name}-{languages[-1]}"


def _wrap(heading: str, text: str) -> str:
    """Wrap with a hanging indent, without breaking URLs."""
    return textwrap.fill(
        text,
        width=min(shutil.get_terminal_size().columns, 100),
        initial_indent=heading,
        subsequent_indent=" " * len(heading),
        break_long_words=False,
        break_on_hyphens=False,
    )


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

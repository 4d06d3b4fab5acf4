"""`hatezoo explain`: show the words behind each post's score."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TextIO

import typer

from hatezoo.cli import options
from hatezoo.cli.inputs import (
    check_one_source,
    note_text_column,
    open_model,
    typed_rows,
)
from hatezoo.console import note, progress_bar
from hatezoo.errors import HatezooError, unknown_choice
from hatezoo.files import atomic_path, check_output, starts_with
from hatezoo.reports.templates import PAGE_END
from hatezoo.scoring.explanation import (
    PAGE_START,
    Explanation,
    Method,
    as_html,
    as_text,
    stdout_takes_colour,
)

if TYPE_CHECKING:
    from hatezoo.data.tables import Row
    from hatezoo.scoring.batches import Input
    from hatezoo.scoring.scorer import Scorer

Format = Literal["text", "html", "jsonl"]

_FORMAT_OF_SUFFIX: dict[str, Format] = {".txt": "text", ".html": "html", ".jsonl": "jsonl"}
_OUR_START = (  # of a page, or of text
    rb"(?s:<!DOCTYPE html>.*<title>The words behind the scores</title>)"
    rb"|.* [01]\.\d{3} \((predicted|the prediction is .*)\), by (phrases|occlusion|gradient)\n"
)


def explain(
    texts: options.Texts = None,
    model: options.SavedModel = None,
    source: options.Input = None,
    output: options.Output = None,
    format: Annotated[
        Format | None, typer.Option(help="By default text, in colour on a terminal.")
    ] = None,
    method: Annotated[
        Method,
        typer.Option(
            help="occlusion leaves out each word in turn, and phrases also scores it alone and "
            "with its neighbours. gradient needs Keras."
        ),
    ] = "phrases",
    label: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="A class, or an attribute such as threat. By default the likeliest harmful class.",
        ),
    ] = None,
    *,
    reading: options.FileOptions,
) -> None:
    """Show which words drive a model's scores.

    Gives each word of each post a weight, as text, a web page or JSON Lines.
    """
    from hatezoo.data.tables import open_table
    from hatezoo.scoring.batches import Input
    from hatezoo.scoring.explaining import explain as explain_post

    check_one_source(texts, source)
    path = None if output == "-" else output
    format = format or _format_of(path)
    scorer = open_model(model)
    target = None if label is None else _output_named(label, scorer)
    on_screen = path is None and sys.stdout.isatty()
    colour = path is None and stdout_takes_colour()

    source = "-" if source is None else source
    posts = Input(files=() if texts else (source,), reading=reading)
    count, columns = 0, ["text"]
    with ExitStack() as resources:
        rows: Iterable[Row]
        if texts:
            rows = typed_rows(texts)
        else:
            rows = table = resources.enter_context(open_table(source, **reading))
            columns = table.columns
        if path is not None:
            _check_replaceable(path, posts, columns)
        stream = resources.enter_context(_open_output(path, format))
        progress = resources.enter_context(progress_bar(enabled=not (texts or on_screen)))
        task = progress.add_task("Explaining", total=None)
        for count, row in enumerate(rows, start=1):
            if count == 1 and columns != ["text"]:
                note_text_column(table.text_column, reading)
            explanation = explain_post(scorer, row.text, method=method, label=target)
            prefix = "" if texts else f"row {row.number}: "
            if format == "jsonl":
                stream.write(_json_line(row, explanation))
            elif format == "html":
                stream.write(as_html(explanation, prefix=prefix))
            else:
                gap = "\n" if count > 1 else ""
                stream.write(f"{gap}{prefix}{as_text(explanation, colour=colour)}\n")
            stream.flush()
            progress.update(task, description=f"{count:,} posts")
    if path is not None:
        note(f"Wrote {count:,} {'explanation' if count == 1 else 'explanations'} to {path}.")


def _format_of(path: str | None) -> Format:
    suffix = ".txt" if path is None else Path(path).suffix.lower()
    if suffix not in _FORMAT_OF_SUFFIX:
        raise HatezooError(
            f"Cannot tell which format to write to {path}. End its name with one of "
            f"{', '.join(_FORMAT_OF_SUFFIX)}, or name a format with --format."
        )
    return _FORMAT_OF_SUFFIX[suffix]


def _check_replaceable(path: str, posts: "Input", columns: list[str]) -> None:
    from hatezoo.scoring.destination import adds_only

    def is_ours(file: Path) -> bool:
        added = re.compile("explanation")
        return starts_with(file, _OUR_START) or adds_only(file, added, posts, columns)

    check_output(path, "a file of explanations", is_ours, inputs=posts.files)


def _output_named(name: str, scorer: "Scorer") -> Any:
    """The class or attribute with this name. Failing an exact match, spelling may differ."""
    from hatezoo.data.labels import class_index

    for names in (scorer.classes, scorer.attributes):
        if (index := class_index(name, names)) is not None:
            return names[index]
    kind = "class or attribute" if scorer.attributes else "class"
    raise unknown_choice(kind, name, [*scorer.classes, *scorer.attributes])


@contextmanager
def _open_output(path: str | None, format: Format) -> Iterator[TextIO]:
    """Standard output, or a file that appears only if the block succeeds."""
    with ExitStack() as resources:
        stream: TextIO = sys.stdout
        if path is not None:
            partial = resources.enter_context(atomic_path(path))
            stream = resources.enter_context(partial.open("w", encoding="utf-8", newline=""))
        if format == "html":
            stream.write(PAGE_START)
        yield stream
        if format == "html":
            stream.write(PAGE_END)


def _json_line(row: "Row", explanation: Explanation) -> str:
    from hatezoo.data.tables.writing import json_line

    words = [
        {"text": row.text[start:end], "start": start, "end": end, "weight": _six_digits(weight)}
        for start, end, weight in explanation.words
    ]
    details = {
        "label": explanation.label,
        "probability": round(explanation.probability, 6),
        "method": explanation.method,
        "words": words,
    }
    added = {"prediction": explanation.prediction, "explanation": details}
    return f"{json_line(row.fields, added)}\n"


def _six_digits(weight: float) -> float:
    """Significant digits, not decimals: when a model is very confident, every weight is tiny."""
    return float(f"{weight:.6g}")

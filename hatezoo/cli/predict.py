"""`hatezoo predict`: score posts as they stream by."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from hatezoo.cli import options
from hatezoo.cli.inputs import check_one_source, open_model, refuse_to_overwrite, typed_rows
from hatezoo.console import note, progress_bar

if TYPE_CHECKING:
    from hatezoo.data.tables import OutputFormat, Row, Table, Writer
    from hatezoo.zoo.scorer import Scorer

_BATCH_SIZE = 512


def predict(
    texts: options.Texts = None,
    model: options.SavedModel = None,
    source: options.Input = None,
    output: options.Output = None,
    format: Annotated[
        Literal["table", "csv", "jsonl"] | None,
        typer.Option(help="By default a table on a terminal, and CSV in a pipe."),
    ] = None,
    text_column: options.TextColumn = None,
    input_format: options.InputFormat = None,
    encoding: options.Encoding = None,
    runtime: options.Runtime = "onnx",
) -> None:
    """Score posts with a saved model.

    Writes one row for each post, in order, with the input's other columns unchanged.
    """
    from hatezoo.data.tables import open_table, open_writer

    check_one_source(texts, source)
    refuse_to_overwrite(output, model)
    scorer = open_model(model, runtime)
    if texts:
        rows = typed_rows(texts)
        with open_writer(
            output, format=format, columns=["text"], classes=scorer.classes, text_column="text"
        ) as writer:
            _write_scores(scorer, rows, writer)
        return

    with open_table(
        "-" if source is None else source,
        text_column=text_column,
        input_format=input_format,
        encoding=encoding,
    ) as table:
        count = score_table(scorer, table, output, format)
    if output not in (None, "-"):
        note(f"Wrote {count:,} {'row' if count == 1 else 'rows'} to {output}.")


def score_table(
    scorer: "Scorer", table: "Table", output: str | None, format: "OutputFormat | None" = None
) -> int:
    """Write every row of an open table with its scores, in flat memory. Returns how many."""
    from hatezoo.data.tables import open_writer

    rows_on_screen = output in (None, "-") and sys.stdout.isatty()
    count = 0
    with (
        open_writer(
            output,
            format=format,
            columns=table.columns,
            classes=scorer.classes,
            text_column=table.text_column,
        ) as writer,
        progress_bar(enabled=not rows_on_screen) as progress,
    ):
        task = progress.add_task("Scoring", total=None if table.fraction_read() is None else 1)
        for rows in table.batches(_BATCH_SIZE):
            _write_scores(scorer, rows, writer)
            count += len(rows)
            progress.update(task, description=f"{count:,} posts", completed=table.fraction_read())
    return count


def _write_scores(scorer: "Scorer", rows: "Sequence[Row]", writer: "Writer") -> None:
    probabilities = scorer.probabilities([row.text for row in rows])
    predictions = [scorer.classes[index] for index in scorer.decide(probabilities)]
    writer.write(rows, predictions, probabilities)

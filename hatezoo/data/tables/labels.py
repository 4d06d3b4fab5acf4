"""Reading a file of labelled posts."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

from hatezoo.data.labels import LabelColumn, label_key, tidy, usual_spellings
from hatezoo.data.posts import Corpus
from hatezoo.data.tables.columns import as_text, listed, rows_listed, value_at
from hatezoo.data.tables.reading import Row, Table, open_table, row_error
from hatezoo.data.tables.writing import spreadsheet_safe
from hatezoo.errors import HatezooError, warn
from hatezoo.files import PathLike

PICKED_FROM = "picked_from"
"""The column that marks a file of posts that `predict --uncertain` picked to be labelled."""

_FASTTEXT_LABEL = re.compile(r"__label__(\S+)")
_PRODIGY_ANSWERS = {"accept", "reject", "ignore"}


def read_labelled(
    source: PathLike,
    *,
    label_column: str | list[str] | None = None,
    also: Sequence[str] = (),
    prefer: Sequence[str] = (),
    **options: Any,
) -> Corpus:
    """Read every post and label of a file. Each class gets its commonest spelling.

    Args:
        source: The file, or `-` for standard input.
        label_column: The column of classes. A list names columns of 0, 1 and blank, which become
            the result's `annotations`.
        also: Further columns to read, which become its `columns`.
        prefer: The list to take for `label_column`, if that is None and the file has them all.
        **options: Those of `open_table`.
    """
    with open_table(source, **options) as table:
        has_preferred = {*map(label_key, prefer)} <= {*map(label_key, table.columns)}
        if label_column is None and prefer and has_preferred:
            label_column = list(prefer)
        rows, names = _rows_and_columns(table, label_column, also)
        cells: dict[str, list[str]] = {name: [] for name in names}
        if len({*cells, table.text_column}) <= len(names):
            raise HatezooError("One column is named for two purposes. Name each column once.")
        texts, numbers = [], []
        if {PICKED_FROM, "prediction"} & {*table.columns}:
            rows = _filled_in(table, rows, names if isinstance(label_column, list) else names[:1])
        for row in _labelled_rows(table, rows, names[0]):
            texts.append(row.text)
            numbers.append(row.number)
            for name, values in cells.items():
                values.append(tidy(as_text(value_at(row.fields, name))))
    if not texts:
        raise HatezooError(f"{table.name} has no rows below its header. Add labelled posts.")
    if empty := [number for number, text in zip(numbers, texts, strict=True) if not text.strip()]:
        warn(f"{table.name} has no text in {rows_listed(empty)}. Such rows count as blank posts.")
    columns = [LabelColumn(cells[name], name, table.name, numbers) for name in names]
    corpus = partial(Corpus, table.name, texts, text_column=table.text_column)
    if isinstance(label_column, list):
        return corpus([], annotations=dict(zip(names, columns, strict=True)))

    labels, *others = columns
    if blank := [number for number, label in zip(numbers, labels, strict=True) if not label]:
        problem = f"has no label in column {labels.name!r} in {rows_listed(blank)}"
        raise HatezooError(f"{table.name} {problem}. Label or remove such rows.")
    labels[:] = map(usual_spellings(labels).get, labels[:])
    # A row of totals or units under numeric labels would otherwise become a class.
    with_text = {label for label, text in zip(labels, texts, strict=True) if text.strip()}
    for label, number in zip(labels, numbers, strict=True):
        if label not in with_text:
            problem = f"no row with the label {label!r} has any text. Fill in or remove such rows."
            raise row_error(table.name, number, problem)
    return corpus(labels, columns=dict(zip(also, others, strict=True)))


def _rows_and_columns(
    table: Table, label_column: str | list[str] | None, also: Sequence[str]
) -> tuple[Iterator[Row], list[str]]:
    """The rows, and the file's own names for the columns that were asked for."""
    asked = label_column if isinstance(label_column, list) else [label_column, *also]
    if len(table.columns) > 1 or asked != [None]:
        return iter(table), [table.require_label_column(name) for name in asked]
    rows = iter(table)
    first = list(islice(rows, 1))
    if first and _FASTTEXT_LABEL.match(first[0].text):
        return map(_from_fasttext, chain(first, rows)), ["label"]
    return chain(first, rows), [table.require_label_column()]


def _from_fasttext(line: Row) -> Row:
    """A line such as `__label__ok Thanks a lot`. Several labels stay a list, which is no class."""
    text = _FASTTEXT_LABEL.sub("", line.text).strip()
    return Row(line.number, text, {"label": _FASTTEXT_LABEL.findall(line.text) or None})


def _filled_in(table: Table, rows: Iterator[Row], columns: Sequence[str]) -> Iterator[Row]:
    """The rows of `predict`'s output that have since been labelled, without its CSV escapes."""
    blank, is_any_labelled = [], False
    for row in rows:
        if any(as_text(value_at(row.fields, name)).strip() for name in columns):
            is_any_labelled, post = True, row.text.removeprefix("'")
            yield Row(row.number, post, row.fields) if spreadsheet_safe(post) == row.text else row
        else:
            blank.append(row.number)
    if blank and not is_any_labelled:
        raise HatezooError(f"{table.name} has no labels yet. Fill in its column {listed(columns)}.")
    if blank:
        warn(f"{table.name}: left out {len(blank):,} without a label: {rows_listed(blank)}.")


def _labelled_rows(table: Table, rows: Iterator[Row], column: str) -> Iterator[Row]:
    """The rows but for repeated headers, and those that a Prodigy export marks as skipped.

    There, `answer` says whether the annotator accepted or rejected the `label` that was suggested.
    """
    left_out: dict[str, list[int]] = {}
    suggested: set[str] = set()
    for row in rows:
        answer = as_text(row.fields.get("answer"))
        if answer in _PRODIGY_ANSWERS:
            suggested.add(as_text(row.fields.get("label")))
        if len(suggested) > 1 if column == "answer" else answer == "reject":
            problem = (
                "'answer' says whether each 'label' was accepted or rejected. Keep only the rows "
                "with the answer accept. Or keep those of one harmful label, and add "
                "--label-column answer --benign-label reject."
            )
            raise row_error(table.name, row.number, problem)
        if _is_name(value_at(row.fields, column), column) and _is_name(row.text, table.text_column):
            left_out.setdefault("the header is repeated", []).append(row.number)
        elif answer == "ignore":
            left_out.setdefault("'answer' is ignore", []).append(row.number)
        else:
            yield row
    for reason, numbers in left_out.items():
        warn(f"{table.name}: left out {rows_listed(numbers)}, where {reason}.")


def _is_name(cell: Any, column: str) -> bool:
    """A file that was appended to another brings its own byte order mark."""
    return as_text(cell).strip("\ufeff ").casefold() == column.strip().casefold()

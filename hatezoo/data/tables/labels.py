"""Labelled posts, with the spellings of each label brought together."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal

from hatezoo.data.tables.columns import as_text
from hatezoo.data.tables.reading import InputFormat, open_table
from hatezoo.data.tables.source import row_error
from hatezoo.errors import HatezooError
from hatezoo.files import PathLike

# A leading zero marks a code, so "007" is not 7.
_NUMBER = re.compile(r"[+-]?(?:0|[1-9][0-9]{0,19})(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{1,2})?")
_BOOLEANS = {"true": "1", "false": "0"}
_ROWS_NAMED = 5


@dataclass(frozen=True)
class LabelledPosts:
    texts: list[str]
    labels: list[str]
    row_numbers: list[int]


def label_key(label: object) -> str:
    """What two spellings of one label have in common; empty for a missing label.

    Case, surrounding spaces and a final full stop do not count, and 1, "1.0" and True are equal.
    """
    key = unicodedata.normalize("NFKC", as_text(label)).casefold()
    key = _tidy(" ".join(key.split()))
    key = _tidy(key.removesuffix(".")) or key
    return _BOOLEANS.get(key, key)


def read_labelled(
    source: PathLike,
    *,
    text_column: str | None = None,
    label_column: str | None = None,
    input_format: InputFormat | None = None,
    encoding: str | None = None,
) -> LabelledPosts:
    """Read every post and label of a file. Each class is spelled as the file mostly spells it."""
    texts: list[str] = []
    labels: list[str] = []
    numbers: list[int] = []
    unlabelled: list[int] = []
    first_rows: dict[str, int] = {}
    with open_table(
        source,
        text_column=text_column,
        label_column=label_column,
        input_format=input_format,
        encoding=encoding,
    ) as table:
        column = table.require_label_column()
        if column == table.text_column:
            raise HatezooError(f"{column!r} cannot hold both the text and the label. Name another.")
        for row in table:
            value = row.fields.get(column)
            if isinstance(value, dict | list):
                problem = f"{column!r} holds several values. Give each post one label."
                raise row_error(table.name, row.number, problem)
            texts.append(row.text)
            numbers.append(row.number)
            labels.append(_tidy(as_text(value)))
            first_rows.setdefault(labels[-1], row.number)
            if not labels[-1]:
                unlabelled.append(row.number)

    if unlabelled:
        raise HatezooError(
            f"{table.name} has no label in column {column!r} in {_rows_in_words(unlabelled)}. "
            "Label or remove such rows."
        )
    if not texts:
        raise HatezooError(f"{table.name} has no rows below its header. Add labelled posts.")
    spelling = _usual_spellings(Counter(labels))
    labels = [spelling[label] for label in labels]
    # A row of totals or units under numeric labels would otherwise become a class.
    with_text = {label for label, text in zip(labels, texts, strict=True) if text.strip()}
    for label, number in first_rows.items():
        if spelling[label] not in with_text:
            problem = f"no row with the label {label!r} has any text. Fill in or remove such rows."
            raise row_error(table.name, number, problem)
    return LabelledPosts(texts, labels, numbers)


def _tidy(label: str) -> str:
    label = unicodedata.normalize("NFC", label).strip()
    return f"{Decimal(label).normalize() + 0:f}" if _NUMBER.fullmatch(label) else label


def _usual_spellings(counts: Counter[str]) -> dict[str, str]:
    """Map each spelling to its class's commonest. A tie goes to the case of the other labels."""
    styles: Counter[tuple[bool, bool]] = Counter()
    for label, count in counts.items():
        styles[_case_style(label)] += count

    def rank(label: str) -> tuple[int, int, int, bool, str]:
        return -counts[label], -styles[_case_style(label)], len(label), not label.islower(), label

    best: dict[str, str] = {}
    return {label: best.setdefault(label_key(label), label) for label in sorted(counts, key=rank)}


def _case_style(label: str) -> tuple[bool, bool]:
    return label.islower(), label.isupper()


def _rows_in_words(numbers: list[int]) -> str:
    named = ", ".join(map(str, numbers[:_ROWS_NAMED]))
    others = f" and {len(numbers) - _ROWS_NAMED:,} more" if numbers[_ROWS_NAMED:] else ""
    return f"{'rows' if numbers[1:] else 'row'} {named}{others}"

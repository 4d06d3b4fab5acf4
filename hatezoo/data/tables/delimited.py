"""CSV and its relatives, and plain lines."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from hatezoo.data.tables.columns import Records, Wanted
from hatezoo.data.tables.grid import SAMPLE_ROWS, below_header, filled, find_header
from hatezoo.data.tables.source import UnreadableError, row_error
from hatezoo.data.tables.text import MAX_ROW_LENGTH, TOO_LONG, Text, split_lines
from hatezoo.recipe import MAX_POST_LENGTH

_SEPARATORS = ",;\t|"
_ONE_COLUMN = "\uffff"  # a non-character, so that commas in a one-column file split nothing
_COLUMN_NAME = re.compile(r"(?:[^\W\d][\w.:-]*(?: [\w.-]+)?)?")


@dataclass(frozen=True)
class Layout:
    """One way to read the head of a file."""

    separator: str
    padded: bool  # a space follows each separator
    sample: list[list[str]]
    header_index: int
    names_the_text: bool

    @property
    def header(self) -> list[str]:
        return self.sample[self.header_index]

    @property
    def body(self) -> list[list[str]]:
        return [cells for cells in self.sample[self.header_index + 1 :] if filled(cells)]

    @property
    def is_regular(self) -> bool:
        """Whether at least half of the rows below the header are as wide as it is."""
        body = self.body
        return 2 * sum(len(cells) == len(self.header) for cells in body) >= len(body)

    @property
    def is_surely_a_table(self) -> bool:
        """Whether this is more than posts that happen to contain commas."""
        if len(self.header) < 2 or not self.is_regular:
            return False
        starts_tightly = self.header_index == 0 and not self.padded
        if self.names_the_text:
            return starts_tightly or bool(self.body)
        has_names = all(_COLUMN_NAME.fullmatch(cell) for cell in self.header)
        return starts_tightly and has_names and (bool(self.body) or len(set(self.header)) > 2)


def guess_layout(head: str, text: Wanted) -> Layout | None:
    """The most convincing separator and header row, or None where the head is blank."""
    layouts = []
    for separator in (_ONE_COLUMN, *_SEPARATORS):
        layout = _layout(head, separator, text, padded=False)
        if layout is None or (len(layout.header) == 1 and separator != _ONE_COLUMN):
            continue
        if layout.header[1:] and all(cell.startswith(" ") for cell in layout.header[1:]):
            layout = _layout(head, separator, text, padded=True) or layout
        layouts.append(layout)
    return max(layouts, key=_plausibility, default=None)


def read_delimited(content: Text, layout: Layout, text: Wanted) -> Records:
    rows = _rejoined(_split_rows(content.name, split_lines(content.chunks), layout), layout)
    return below_header(content.name, rows, layout.sample, layout.header_index, text)


def read_lines(content: Text) -> Records:
    def records() -> Iterator[tuple[int, dict[str, Any]]]:
        number = 0
        try:
            for number, line in enumerate(split_lines(content.chunks), start=1):
                yield number, {"text": line.rstrip("\r\n")}
        except UnreadableError as error:
            raise error.at(content.name, number + 1) from error

    return Records(["text"], records())


def _layout(head: str, separator: str, text: Wanted, *, padded: bool) -> Layout | None:
    sample: list[list[str]] = []
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=padded)
    with suppress(csv.Error):  # reported, with its row, when the rows are read
        sample.extend(islice(reader, SAMPLE_ROWS))
    if not any(map(filled, sample)):
        return None
    index = find_header(sample, text)
    return Layout(separator, padded, sample, index, any(map(text.matches, sample[index])))


def _plausibility(layout: Layout) -> tuple[bool, bool, int]:
    # Below the first row, a header needs rows that fit it: it might be a post with a comma.
    fits = layout.header_index == 0 or (layout.is_regular and bool(layout.body))
    return layout.names_the_text, fits, len(layout.header)


def _rejoined(rows: Iterable[tuple[list[str], str]], layout: Layout) -> Iterator[list[str]]:
    """Mend rows cut short by a CR in a post, which writers that end lines in LF leave unquoted."""
    ends_in_lf = False
    start: list[str] = []
    for index, (cells, line_end) in enumerate(rows):
        if index == layout.header_index:
            ends_in_lf = line_end == "\n"
        if start:
            cells = [*start[:-1], f"{start[-1]}\r{''.join(cells[:1])}", *cells[1:]]
        is_cut = ends_in_lf and line_end == "\r" and len(cells) < len(layout.header)
        start = cells if is_cut and filled(cells) and len(cells[-1]) <= MAX_POST_LENGTH else []
        yield [] if start else cells  # an empty row keeps the count that a spreadsheet shows
    yield start


def _split_rows(name: str, lines: Iterable[str], layout: Layout) -> Iterator[tuple[list[str], str]]:
    """The cells and last character of each row. An empty line is a row; a quoted break is not."""
    row_lines: list[str] = []
    row_length = 0

    def watched_lines() -> Iterator[str]:
        nonlocal row_length
        for line in lines:
            row_lines.append(line)
            row_length += len(line)
            if row_length > MAX_ROW_LENGTH:
                raise UnreadableError(TOO_LONG)
            yield line

    reader = csv.reader(
        watched_lines(), delimiter=layout.separator, skipinitialspace=layout.padded, strict=True
    )
    number = 0
    while True:
        number, row_length = number + 1, 0
        row_lines.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except UnreadableError as error:
            raise error.at(name, number) from error
        except csv.Error as error:
            # Many programs never quote, so `"Hi" he said` is a post if its row fits as it stands.
            cells = row_lines[0].rstrip("\r\n").split(layout.separator)
            fits = len(cells) == len(layout.header) or number <= layout.header_index
            if row_lines[1:] or not fits or any(cell.count('"') % 2 for cell in cells):
                raise row_error(name, number, _quote_problem(row_lines)) from error
        yield cells, row_lines[-1][-1]


def _quote_problem(row_lines: list[str]) -> str:
    unclosed = 'a quote (") is not closed where its field ends'
    if sum(map(len, row_lines)) <= MAX_POST_LENGTH:
        return f'{unclosed}. Close it, and write a quote inside a quoted field as "".'
    if row_lines[1:]:
        return (
            f"{unclosed}, or the post has over {MAX_POST_LENGTH:,} characters. Close or split it."
        )
    return TOO_LONG

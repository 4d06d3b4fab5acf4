"""Rows below a header: finding it in a grid of cells, and the separator of CSV and TSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import count, islice
from statistics import mode
from typing import Any

from hatezoo.data.tables.columns import (
    SAMPLE_ROWS,
    TOO_LONG,
    ColumnQuery,
    Records,
    as_text,
    rows_listed,
    unique_names,
)
from hatezoo.data.tables.source import MAX_ROW_LENGTH, InputFile, UnreadableError, split_lines
from hatezoo.errors import warn
from hatezoo.recipe import MAX_POST_LENGTH

Cells = Sequence[Any]

_NO_HEADER = -1
_MAX_TITLE_ROWS = 30
_QUOTE_OR_NAME = "Quote a post that contains the separator, or give the extra column a header."
_COMMENT = re.compile(r"# \w|sep=|```")
_ONE_COLUMN = "\uffff"  # a non-character, so that commas in a one-column file split nothing
_COLUMN_NAME = re.compile(r"(?:[^\W\d][\w.:-]*(?: [\w.-]+)?)?")
_IF_UNQUOTED = "If the file quotes no field, use --input-format unquoted."
_UNCLOSED = f'a quote (") is not closed. Close it, and write one inside as "". {_IF_UNQUOTED}'


def filled(cells: Cells) -> list[int]:
    """The positions of the cells that hold something."""
    return [position for position, cell in enumerate(cells) if not _is_blank(cell)]


class Grid:
    """The first rows of a file or a sheet, not all blank, split into a header and a body."""

    def __init__(self, sample: Sequence[Cells], text: ColumnQuery, no_header: bool) -> None:
        self.sample, self.text = sample, text
        self.header_index = _NO_HEADER if no_header else self._find_header()
        self.body = [cells for cells in sample[self.header_index + 1 :] if filled(cells)]
        self.usual_width = mode(map(len, self.body)) if self.body else 0
        numbered = [f"column_{number + 1}" for number in range(self.usual_width)]
        self.header: Cells = numbered if no_header else sample[self.header_index]
        self.names_the_text = any(map(text.matches, self.header))

    def read(self, file: InputFile, rows: Iterable[Cells]) -> Records:
        """Read all the rows, of which the sample is the start. Empty ones are skipped."""
        if titles := [at + 1 for at in range(self.header_index) if filled(self.sample[at])]:
            file.left_out.add("its title rows")
            warn(f"{file.name}: skipping {rows_listed(titles)}, above the header.")
        # Trailing separators and a sheet's margins make columns with no name and no value.
        full = {position for cells in (self.header, *self.body) for position in filled(cells)}
        end = max(full) if self.body else len(self.header)
        used = [i for i, c in enumerate(self.header) if i in full or (c is not None and i < end)]
        headers = [as_text(self.header[position]) for position in used]
        return headers, self._records(file.name, rows, headers, used)

    def _records(self, name: str, rows: Any, headers: list[str], used: list[int]) -> Iterator[Any]:
        names, width, warned = unique_names(headers), len(self.header), False
        positions = dict(zip(names, used, strict=True))
        last_text = max((positions[n] for n in self.text.candidates(headers)), default=-1)
        widest = max(width, self.usual_width if self.body[1:] else 0)
        for number, cells in enumerate(rows, start=1):
            # A lone "" is how a one-column file writes an empty post.
            is_empty = all(map(_is_blank, cells)) and not (width == 1 and cells == [""])
            if is_empty or number <= self.header_index + 1:
                yield None
                continue
            if not len(cells) == len(used) == width:
                # A stray separator shifts the fields even if it pushes out only an empty one.
                if set(filled(cells)).difference(used) or (len(cells) > widest and cells[-1] == ""):
                    raise UnreadableError(f"it has more fields than the header. {_QUOTE_OR_NAME}")
                problem = f"it has {len(cells)} of the header's {len(used)} fields"
                if len(cells) <= last_text:
                    raise UnreadableError(f"{problem}, and no text. Quote a post that spans lines.")
                if len(cells) <= used[-1] and not warned:
                    warn(f"{name}, row {number}: {problem}. Missing fields are left empty.")
                    warned = True
                cells = [cells[position] if position < len(cells) else "" for position in used]
            yield dict(zip(names, cells, strict=True))

    def _find_header(self) -> int:
        """The widest row that names the text column and stands out from the rows above it, by
        being fuller or by following a gap or a comment. Failing that, the first mostly full row."""
        sample, counts = self.sample, [len(filled(cells)) for cells in self.sample]
        named = [
            index
            for index, cells in enumerate(sample[:_MAX_TITLE_ROWS])
            if any(map(self.text.matches, cells))
            and (index == 0 or _is_gap(sample[index - 1]) or counts[index] > max(counts[:index]))
        ]
        end = max(filled(cells)[-1:] for cells in sample)
        first_full = next(
            index
            for index, cells in enumerate(sample)
            if 2 * counts[index] > max(counts) or filled(cells)[-1:] == end  # pandas' bare index
        )
        return max(named, key=lambda index: filled(sample[index])[-1], default=first_full)


def _is_gap(cells: Cells) -> bool:
    return not filled(cells) or _COMMENT.match(as_text(cells[0])) is not None


def _is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


class Layout(Grid):
    """One way to read the head of a file. `dialect` holds the arguments of `csv.reader`."""

    def __init__(self, sample: Any, text: ColumnQuery, no_header: bool, **dialect: Any) -> None:
        super().__init__(sample, text, no_header)
        as_wide = sum(len(cells) == len(self.header) for cells in self.body)
        self.dialect, self.regularity = dialect, as_wide / len(self.body) if self.body else 1.0

    def plausibility(self) -> tuple[bool, bool, int]:
        if self.header_index == _NO_HEADER:
            return self.regularity >= 0.9, self.dialect["delimiter"] == "\t", len(self.header)
        # Below the first row, a header needs rows that fit it: it might be a post with a comma.
        fits = self.header_index == 0 or (self.regularity >= 0.5 and bool(self.body))
        return self.names_the_text, fits, len(self.header)

    def is_a_table(self, suffix: str) -> bool:
        """False for plain lines that contain commas, or whose first post is "comment"."""
        if len(self.header) == 1:
            has_rows = self.header_index == 0 and (bool(self.body) or self.header == ["text"])
            return self.names_the_text and bool(self.text.given or (has_rows and suffix != ".txt"))
        starts_tightly = self.header_index == 0 and not self.dialect["skipinitialspace"]
        if self.names_the_text:
            return self.regularity >= 0.5 and (starts_tightly or bool(self.body))
        has_index = not self.header[0]
        has_names = starts_tightly and (has_index or all(map(_COLUMN_NAME.fullmatch, self.header)))
        return self.regularity >= 0.5 and has_names and (bool(self.body) or len({*self.header}) > 2)


def guess_layout(head: str, text: ColumnQuery, *, quoted: bool, no_header: bool) -> Layout | None:
    """The most plausible separator and header row, or None where the head is blank."""

    def read(separator: str, padded: bool) -> Layout | None:
        dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": padded}
        dialect["quoting"] = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
        sample: list[list[str]] = []
        with suppress(csv.Error):  # reported, with its row, when the rows are read
            sample.extend(islice(csv.reader(io.StringIO(head, newline=""), **dialect), SAMPLE_ROWS))
        if not any(map(filled, sample)):
            return None
        layout = Layout(sample, text, no_header, **dialect)
        first = sample[max(layout.header_index, 0)]
        if not padded and first[1:] and all(cell.startswith(" ") for cell in first[1:]):
            return read(separator, True) or layout
        return layout if layout.header[1:] or separator == _ONE_COLUMN else None

    layouts = filter(None, (read(separator, False) for separator in f"{_ONE_COLUMN},;\t|"))
    return max(layouts, key=Layout.plausibility, default=None)


def read_delimited(file: InputFile, layout: Layout) -> Records:
    if layout.dialect["skipinitialspace"]:
        file.left_out.add("the spaces that start its cells")
    return layout.read(file, _rejoined(_split_rows(file, layout), layout))


def _rejoined(rows: Iterable[tuple[list[str], str]], layout: Layout) -> Iterator[list[str]]:
    """Rejoin rows split by a CR in a post, which programs that end lines in LF leave unquoted."""
    ends_in_lf = False
    start: list[str] = []
    for index, (cells, line_end) in enumerate(rows):
        if index == max(layout.header_index, 0):
            ends_in_lf = line_end == "\n"
        if start:
            cells = [*start[:-1], f"{start[-1]}\r{''.join(cells[:1])}", *cells[1:]]
        is_cut = ends_in_lf and line_end == "\r" and len(cells) < len(layout.header)
        start = cells if is_cut and filled(cells) and len(cells[-1]) <= MAX_POST_LENGTH else []
        yield [] if start else cells  # an empty row keeps the count that a spreadsheet shows
    yield start


def _split_rows(file: InputFile, layout: Layout) -> Iterator[tuple[list[str], str]]:
    """The cells and last character of each row. An empty line is a row; a quoted break is not."""
    separator, width = layout.dialect["delimiter"], len(layout.header)
    lines: list[str] = []
    joined: list[int] = []

    def recorded_lines() -> Iterator[str]:
        length = 0
        for line in split_lines(file.text):
            length = len(line) + (length if lines else 0)
            if length > MAX_ROW_LENGTH:
                raise UnreadableError(TOO_LONG)
            lines.append(line)
            yield line

    def looks_like_a_row(line: str) -> bool:
        in_prose = 0 if layout.dialect["skipinitialspace"] else line.count(f"{separator} ")
        return line.count(separator) - in_prose >= width - 1

    reader = csv.reader(recorded_lines(), strict=True, **layout.dialect)
    for number in count(1):
        lines.clear()
        try:
            cells = next(reader)
        except StopIteration:
            break
        except csv.Error:
            # Many programs never quote, so `"Hi" he said` is a post if its row fits as it stands.
            cells = lines[0].rstrip("\r\n").split(separator)
            fits = len(cells) == width or number <= layout.header_index
            if lines[1:] or not fits or any(cell.count('"') % 2 for cell in cells):
                is_long = len(lines[-1]) > MAX_POST_LENGTH
                raise UnreadableError(TOO_LONG if is_long else _UNCLOSED) from None
        # Excel ends a post's lines in LF, and its rows in CRLF.
        is_one_row = len(lines) == 1 or (lines[-1][-2:] == "\r\n" != lines[0][-2:])
        if not is_one_row and all(map(looks_like_a_row, filter(str.strip, lines))):
            joined.append(number)
        yield cells, lines[-1][-1]
    if joined:
        problem = "quotes join several lines that each look like a row"
        warn(f"{file.name}, {rows_listed(joined)}: {problem}. {_IF_UNQUOTED}")

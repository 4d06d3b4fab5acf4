"""Excel workbooks, read and written a row at a time."""

import math
import re
import shutil
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import date, time, timedelta
from functools import cache
from itertools import chain, islice
from typing import IO, Any

from hatezoo.data.tables.columns import Records, Wanted, as_text
from hatezoo.data.tables.grid import SAMPLE_ROWS, below_header, filled, find_header
from hatezoo.data.tables.source import Source
from hatezoo.errors import HatezooError, HatezooWarning

_MAX_ROWS = 1_048_576
_MAX_CELL_LENGTH = 32_767
_MAX_EXACT_NUMBER = 10**15
# XML cannot hold these characters, so the format spells them `_x001B_`.
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_SPELLED_CONTROL = re.compile("_x(00[01][0-9A-F])_")


def read_workbook(source: Source, text: Wanted) -> Records:
    """The first visible sheet that has the text column."""
    from openpyxl import load_workbook

    file = source.seekable_file()

    @cache
    def load(*, results: bool) -> Any:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = load_workbook(file, read_only=True, data_only=results, keep_links=False)
        return source.resources.enter_context(closing(book))

    def sheet_rows(title: str, *, results: bool) -> Iterator[Any]:
        sheet = load(results=results)[title]
        sheet.reset_dimensions()  # some programs record a wrong size
        yield from sheet.iter_rows()

    def values(title: str) -> Iterator[list[Any]]:
        with _reporting_damage(source.name):
            yield from _values(sheet_rows(title, results=False), sheet_rows(title, results=True))

    with _reporting_damage(source.name):
        sheets = [s for s in load(results=False).worksheets if s.sheet_state == "visible"]
        heights = {sheet.title: sheet.max_row for sheet in sheets}
    samples = {title: list(islice(values(title), SAMPLE_ROWS)) for title in heights}
    headers = {t: find_header(rows, text) for t, rows in samples.items() if any(map(filled, rows))}
    if not headers:
        raise HatezooError(f"{source.name} is empty. Name a file that has posts.")
    named = [t for t, index in headers.items() if any(map(text.matches, samples[t][index]))]
    title = next(chain(named, headers))
    if named[1:]:
        message = f"{source.name} has posts on several sheets. Only {title!r} is read."
        warnings.warn(message, HatezooWarning, stacklevel=1)

    width = max(map(len, samples[title]))
    rows_read = 0

    def padded(rows: Iterable[list[Any]]) -> Iterator[list[Any]]:
        nonlocal rows_read
        for rows_read, cells in enumerate(rows, start=1):  # noqa: B007
            yield cells + [None] * (width - len(cells))

    sample = [cells + [None] * (width - len(cells)) for cells in samples[title]]
    records = below_header(source.name, padded(values(title)), sample, headers[title], text)
    height = heights[title]
    return replace(records, fraction_read=lambda: min(1.0, rows_read / height) if height else None)


def _values(rows: Iterator[Any], result_rows: Iterator[Any]) -> Iterator[list[Any]]:
    """Cell values. A formula gives its saved result or, as in a post like `=)`, its own text."""
    behind = 0  # the results take a second pass, which advances only as far as the last formula
    for row in rows:
        values = [cell.value for cell in row]
        behind += 1
        if any(cell.data_type == "f" for cell in row):
            results = next(islice(result_rows, behind - 1, None))
            behind = 0
            for position, result in enumerate(results):
                if result.value is not None or result.data_type == "str":
                    values[position] = result.value
        yield [
            _SPELLED_CONTROL.sub(lambda match: chr(int(match[1], 16)), value)
            if isinstance(value, str)
            else value
            for value in values
        ]


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # openpyxl passes on whatever zipfile and its XML parser raise
        raise HatezooError(
            f"{name} is damaged, or is a zip file but not an Excel workbook. "
            "Unzip it, or save it again as .xlsx or .csv."
        ) from error


class WorkbookSink:
    """One sheet, in which no text becomes a formula."""

    def __init__(self, file: IO[bytes], header: Sequence[str]) -> None:
        from openpyxl import Workbook
        from openpyxl.cell import WriteOnlyCell

        self._file = file
        self._book = Workbook(write_only=True)
        self._sheet = self._book.create_sheet("scores")
        self._sheet.freeze_panes = "A2"
        self._new_cell = WriteOnlyCell
        self._height = 0
        self.write([header])

    def write(self, rows: Iterable[Sequence[Any]]) -> None:
        for values in rows:
            self._height += 1
            if self._height > _MAX_ROWS:
                raise HatezooError(f"A workbook holds {_MAX_ROWS:,} rows. Write a .csv instead.")
            self._sheet.append([self._cell(value) for value in values])

    def finish(self) -> None:
        # A zip file is written with seeks, which a gzip stream does not allow.
        with tempfile.TemporaryFile() as whole:
            self._book.save(whole)
            whole.seek(0)
            shutil.copyfileobj(whole, self._file)

    def close(self) -> None:
        if not self._sheet.closed:
            self._sheet.close()

    def _cell(self, value: Any) -> Any:
        if _fits_a_cell(value):
            return value
        text = _NOT_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", as_text(value))
        if len(text) > _MAX_CELL_LENGTH:
            raise HatezooError(
                f"Row {self._height} of the output has a value longer than the "
                f"{_MAX_CELL_LENGTH:,} characters that a workbook allows. Write a .csv instead."
            )
        cell = self._new_cell(self._sheet, text)
        cell.data_type = "s"
        return cell


def _fits_a_cell(value: Any) -> bool:
    """Whether Excel has a type that keeps this value; it would round a long id."""
    if isinstance(value, int | float):
        return abs(value) < _MAX_EXACT_NUMBER and math.isfinite(value)
    if isinstance(value, date | time):
        return getattr(value, "tzinfo", None) is None
    return value is None or isinstance(value, timedelta)

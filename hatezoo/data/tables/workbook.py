"""Excel workbooks, read and written a row at a time."""

import re
import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import date, time, timedelta
from functools import cache
from itertools import count, islice
from types import SimpleNamespace
from typing import IO, Any

import openpyxl
from openpyxl.cell.cell import TIME_FORMATS

from hatezoo.data.tables.columns import SAMPLE_ROWS, ColumnQuery, Records, as_text, listed
from hatezoo.data.tables.delimited import Grid, filled
from hatezoo.data.tables.source import MAX_ROW_LENGTH, InputFile
from hatezoo.errors import HatezooError, warn

_MAX_ROWS, _MAX_CELL_LENGTH, _MAX_EXACT_NUMBER = 1_048_576, 32_767, 10**15
# XML cannot hold these characters, so the format escapes them as `_x001B_`.
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_ESCAPED_CONTROL = re.compile("_x(00[01][0-9A-F])_")


def read_workbook(source: InputFile, text: ColumnQuery, no_header: bool) -> Records:
    """The first visible sheet that has the text column."""
    file = source.seekable_file()

    @cache
    def load(results: bool) -> Any:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = openpyxl.load_workbook(file, read_only=True, data_only=results, keep_links=False)
        return source.resources.enter_context(closing(book))

    def cells(title: str, results: bool) -> Iterator[Any]:
        (sheet := load(results)[title]).reset_dimensions()  # some programs record a wrong size
        yield from sheet.iter_rows()

    def values(title: str, width: int = 0) -> Iterator[list[Any]]:
        """A formula gives its saved result or, as in a post like `=)` or `-idiot`, its text."""
        results = enumerate(cells(title, True))  # a second pass, only as far as the last formula
        with _reporting_damage(source.name):
            for index, row in enumerate(cells(title, False)):
                if any(_is_styled(cell) or cell.data_type == "f" for cell in row):
                    source.left_out.add("its formatting or formulas")
                if any(cell.data_type == "f" for cell in row):
                    saved = zip(row, next(r for at, r in results if at == index), strict=True)
                    row = [result if _has_result(result) else cell for cell, result in saved]
                yield [_unescape(cell.value) for cell in row] + [None] * (width - len(row))

    with _reporting_damage(source.name), zipfile.ZipFile(file) as archive:
        for part in archive.namelist():
            if part.endswith(".xml") and _has_huge_value(archive.open(part)):
                raise HatezooError(f"{source.name} has a cell of over 2 MB. Split or remove it.")
        if load(False).sheetnames[1:] or any("sheets/_rels" in n for n in archive.namelist()):
            source.left_out.add("its other sheets, notes or links")
        sheets = load(False).worksheets
        heights = {sheet.title: sheet.max_row for sheet in sheets if sheet.sheet_state == "visible"}
    samples = {title: list(islice(values(title), SAMPLE_ROWS)) for title in heights}
    grids = {t: Grid(s, text, no_header) for t, s in samples.items() if any(map(filled, s))}
    if not grids:
        raise HatezooError(f"{source.name} is empty. Name a file that has posts.")
    title = max(grids, key=lambda title: grids[title].names_the_text)
    unread = [s.title for s in sheets if s.title != title and any(map(filled, values(s.title)))]
    if unread:
        names = listed(repr(name) + ("" if name in heights else " (hidden)") for name in unread)
        advice = "Save a sheet as a file of its own to read it."
        warn(f"{source.name}: only the sheet {title!r} is read, and not {names}. {advice}")
    source.row_count, width = heights[title], max(map(len, samples[title]))
    padded = list(islice(values(title, width), SAMPLE_ROWS))
    return Grid(padded, text, no_header).read(source, values(title, width))


def _has_result(cell: Any) -> bool:
    """Whether a formula's result was saved, and is not an error such as `#NAME?`."""
    return cell.data_type != "e" and (cell.value is not None or cell.data_type == "str")


def _is_styled(cell: Any) -> bool:
    """Whether it has any format but the one that `workbook_sink` gives a date."""
    return getattr(cell, "has_style", False) and cell.number_format not in TIME_FORMATS.values()


def _has_huge_value(xml: IO[bytes]) -> bool:
    """Whether a long stretch has no tag. The XML parser would hold all of it."""
    blocks = iter(lambda: xml.read(MAX_ROW_LENGTH), b"")
    return any(len(block) == MAX_ROW_LENGTH and b"<" not in block for block in blocks)


def _unescape(value: Any) -> Any:
    is_text = isinstance(value, str)
    return _ESCAPED_CONTROL.sub(lambda match: chr(int(match[1], 16)), value) if is_text else value


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except HatezooError:
        raise
    except Exception as error:  # openpyxl passes on whatever zipfile and its XML parser raise
        problem = f"{name} is damaged, or is a zip file but not an Excel workbook."
        raise HatezooError(f"{problem} Unzip it, or save it again as .xlsx or .csv.") from error


@contextmanager
def workbook_sink(file: IO[bytes], header: list[str]) -> Iterator[Callable[..., None]]:
    """Appends rows to one sheet, in which no text becomes a formula."""
    book, numbers = openpyxl.Workbook(write_only=True), count(1)
    sheet = book.create_sheet("scores")
    sheet.freeze_panes = "A2"

    def write(rows: Sequence[list[Any]], _: object = None) -> None:
        for values, number in zip(rows, numbers, strict=False):
            if number > _MAX_ROWS:
                raise HatezooError(f"A workbook holds {_MAX_ROWS:,} rows. Write a .csv instead.")
            sheet.append([v if _fits_a_cell(v) else text(v, number) for v in values])

    def text(value: Any, number: int) -> Any:
        escaped = _NOT_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", as_text(value))
        if len(escaped) > _MAX_CELL_LENGTH:
            problem = f"Row {number} of the output has a value of over 32,767 characters"
            raise HatezooError(f"{problem}, which no workbook holds. Write a .csv instead.")
        cell = openpyxl.cell.WriteOnlyCell(sheet, escaped)
        cell.data_type = "s"
        return cell

    with closing(sheet):
        write([header])
        yield write
    book.save(SimpleNamespace(write=file.write, flush=file.flush))  # Zip must not seek in gzip.


def _fits_a_cell(value: Any) -> bool:
    """Whether Excel has a type that keeps this value; it would round a long id."""
    if isinstance(value, int | float):
        return abs(value) < _MAX_EXACT_NUMBER  # false of NaN too
    is_naive = isinstance(value, date | time) and getattr(value, "tzinfo", None) is None
    return value is None or is_naive or isinstance(value, timedelta)

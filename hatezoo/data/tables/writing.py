"""Writing each input row with its prediction and scores, a batch at a time."""

import csv
import gzip
import json
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, repeat, starmap
from types import SimpleNamespace
from typing import Any, Literal, get_args

from backports import zstd
from rich.cells import cell_len, set_cell_size

from hatezoo.console import printable
from hatezoo.data.tables.columns import Fields, as_json_value, as_text, free_names
from hatezoo.data.tables.reading import Row
from hatezoo.data.tables.source import format_suffix
from hatezoo.errors import HatezooError, unknown_choice, warn
from hatezoo.files import PathLike, atomic_path

OutputFormat = Literal["table", "csv", "jsonl"]

_SUFFIXES = (".csv", ".tsv", ".jsonl", ".json", ".xlsx", ".parquet")
_PLAIN_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:[.,][0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_LOST_POST = ("#NAME?", "#REF!", "#VALUE!", "#ERROR!")  # A spreadsheet took it for a formula.
_NUMBER_WIDTH, _SCORE_WIDTH, _MAX_LABEL_WIDTH, _MIN_TEXT_WIDTH = 7, 5, 20, 30

_Scored = tuple[Row, Any, dict[str, float], dict[str, float]]  # prediction, scores, attributes
_Sink = Callable[[list[_Scored]], object]


class Writer:
    """An open destination for scored rows."""

    def __init__(self, sink: _Sink, classes: list[str], attributes: Sequence[str]) -> None:
        self._sink, self._classes, self._attributes = sink, classes, attributes

    def write(
        self,
        rows: Sequence[Row],
        predictions: Iterable[Any],
        scores: Iterable[Iterable[float]],
        attributes: Mapping[str, Any] | None = None,
    ) -> None:
        """Write and flush a batch. `scores` has a row for each row and a column for each class."""
        batch = []
        for at, (row, label, own) in enumerate(zip(rows, predictions, scores, strict=True)):
            named = {name: round(float(s), 6) for name, s in zip(self._classes, own, strict=True)}
            more = {n: round(float((attributes or {})[n][at]), 6) for n in self._attributes}
            label = label.item() if hasattr(label, "item") else label
            batch.append((row, None if row.text in _LOST_POST else label, named, more))
        self._sink(batch)


@contextmanager
def open_writer(
    destination: PathLike | None,
    *,
    format: OutputFormat | None = None,
    columns: Sequence[str],
    classes: Iterable[Any],
    text_column: str,
    attributes: Sequence[str] = (),
    multi_label: bool = False,
    schema: Any = None,
) -> Iterator[Writer]:
    """Open a file, which appears only if the block succeeds, or standard output for None or `-`.

    Without a `format`, a file's extension chooses it; standard output gets a table on a terminal
    and CSV elsewhere. With a table's `schema`, Parquet output copies its Arrow types and values.
    """
    path = None if destination == "-" else destination
    on_terminal = path is None and sys.stdout.isatty()
    kind = choose_format(path, format) or ("table" if on_terminal else "csv")
    labels = list(classes)
    names = [str(label) for label in labels]
    added = ["prediction", *(f"score_{n}" for n in names), *(f"attribute_{n}" for n in attributes)]
    header = [*_rename_clashes(columns, added), *added]

    with ExitStack() as resources:
        file: Any = None if path is None else _open_file(path, resources)
        if kind == "table":
            width = shutil.get_terminal_size().columns if on_terminal else 80
            sink = _table_sink(file, _TerminalLayout(names, text_column, width, multi_label))
        elif kind in ("json", "jsonl"):
            sink = resources.enter_context(_json_sink(file, as_array=kind == "json"))
        elif kind == "parquet":
            from hatezoo.data.tables.parquet import parquet_sink

            example = [labels[0], *[0.0] * len(added[1:])]
            write = resources.enter_context(parquet_sink(file, header, columns, example, schema))
            sink = _flat_sink(write, columns)
        elif kind == "xlsx":
            from hatezoo.data.tables.workbook import workbook_sink

            sink = _flat_sink(resources.enter_context(workbook_sink(file, header)), columns)
        else:
            sink = _flat_sink(_csv_sink(file, header, kind, on_terminal), columns)
        yield Writer(sink, names, attributes)


def choose_format(path: PathLike | None, format: str | None) -> str | None:
    if format is not None and format not in get_args(OutputFormat):
        raise unknown_choice("format", format, get_args(OutputFormat))
    suffix = format_suffix(path or "")
    if path is not None and format is None and suffix not in _SUFFIXES:
        advice = f"End its name with one of {', '.join(_SUFFIXES)}, or name one with --format."
        raise HatezooError(f"Cannot tell which format to write to {path}. {advice}")
    if format is not None and suffix in (".xlsx", ".parquet"):
        raise HatezooError(f"{path} would not open if it held {format}. Leave out --format.")
    return format or suffix[1:]


def json_line(fields: Fields, added: Fields) -> str:
    """A row's own fields and those that we add, on one line."""
    record = dict(zip(_rename_clashes(fields, added), fields.values(), strict=True)) | added
    try:
        line = json.dumps(record, ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError):  # A date or NaN, say. Converting every row would be slow.
        line = json.dumps(record := as_json_value(record), ensure_ascii=False)
    # Escapes keep the value, and leave nothing for a terminal or a line splitter to act on.
    return line if printable(line) == line else json.dumps(record)


def spreadsheet_safe(text: str) -> str:
    """A cell of CSV that a spreadsheet will not run as a formula."""
    is_formula = text.startswith(tuple("=+-@\t\r")) and not _PLAIN_NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text


def _rename_clashes(columns: Collection[str], added: Collection[str]) -> list[str]:
    """The input's columns, renamed where they clash with those that we add."""
    taken = {*columns, *added}
    return [next(free_names(f"input_{n}", taken)) if n in added else n for n in columns]


def _open_file(path: PathLike, resources: ExitStack) -> Any:
    file = resources.enter_context(resources.enter_context(atomic_path(path)).open("wb"))
    if str(path).lower().endswith(".gz"):
        return resources.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0))
    is_zstd = str(path).lower().endswith(".zst")
    return resources.enter_context(zstd.open(file, "wb")) if is_zstd else file


def _emit(file: Any, text: str) -> None:
    """Write to a file, or to standard output as bytes, since its text follows the locale."""
    sys.stdout.flush()
    stream: Any = file or getattr(sys.stdout, "buffer", sys.stdout)
    stream.write(text if stream is sys.stdout else text.encode("utf-8", "backslashreplace"))
    stream.flush()


def _table_sink(file: Any, layout: "_TerminalLayout") -> _Sink:
    _emit(file, layout.header)
    return lambda batch: _emit(file, "".join(starmap(layout.row, batch)))


@contextmanager
def _json_sink(file: Any, *, as_array: bool) -> Iterator[_Sink]:
    """JSON Lines, or the same lines inside an array."""
    before = chain(["[\n"], repeat(",\n"))

    def line(row: Row, prediction: Any, scores: Fields, attributes: Fields) -> str:
        more = {"attributes": attributes} if attributes else {}
        text = json_line(row.fields, {"prediction": prediction, "scores": scores, **more})
        return next(before) + text if as_array else f"{text}\n"

    yield lambda batch: _emit(file, "".join(starmap(line, batch)))
    if as_array:
        _emit(file, "[]\n" if next(before) == "[\n" else "\n]\n")


def _flat_sink(write: Callable[..., None], columns: Sequence[str]) -> _Sink:
    """For the formats whose columns are fixed before the first row."""
    known, warned = set(columns), False

    def sink(batch: list[_Scored]) -> None:
        nonlocal warned
        values = []
        for row, label, scores, attributes in batch:
            if not warned and (late := row.fields.keys() - known):
                problem = f"Row {row.number} has a field, {min(late)!r}, that the first rows lack."
                warn(f"{problem} Such fields are left out; JSON Lines output keeps them.")
                warned = True
            label = ", ".join(map(str, label)) if isinstance(label, list) else label
            values.append([*map(row.fields.get, columns), label, *scores.values()])
            values[-1] += attributes.values()
        write(values, [scored[0] for scored in batch])

    return sink


def _csv_sink(file: Any, header: list[str], kind: str, on_terminal: bool) -> Callable[..., None]:
    # `csv` quotes a cell that has any character of the line end; a spreadsheet may split on these.
    separator, end = ("\t", ",;\r\n") if kind == "tsv" else (",", "\t;\r\n")
    lines = SimpleNamespace(write=lambda line: f"{line.removesuffix(end)}\n")
    writer = csv.writer(lines, delimiter=separator, lineterminator=end)

    def write(rows: Sequence[list[Any]], _: object = None) -> None:
        cells = (map(spreadsheet_safe, map(as_text, row)) for row in rows)
        shown = (map(printable, row) for row in cells) if on_terminal else cells
        _emit(file, "".join(map(writer.writerow, shown)))

    write([header])
    return write


class _TerminalLayout:
    """A line a post, with every class's score if they fit, and then any attributes below it.

    Rows stream by, so the widths are set before the first is seen.
    """

    def __init__(self, classes: Sequence[str], text_column: str, width: int, several: bool) -> None:
        widths = [min(cell_len(printable(name)), _MAX_LABEL_WIDTH) for name in classes]
        lead = [_NUMBER_WIDTH, _MAX_LABEL_WIDTH if several else max(len("prediction"), *widths)]
        every = [*lead, *(max(_SCORE_WIDTH, label_width) for label_width in widths)]
        self._shows_all = width - sum(every) - 2 * len(every) >= _MIN_TEXT_WIDTH
        fixed = every if self._shows_all else [*lead, _SCORE_WIDTH]
        self._widths = [*fixed, max(width - sum(fixed) - 2 * len(fixed), 10)]
        indent = " " * (_NUMBER_WIDTH + 2)
        self._below = textwrap.TextWrapper(width, initial_indent=indent, subsequent_indent=indent)
        headings = classes if self._shows_all else ["score"]
        self.header = self._line(["row", "prediction", *headings, text_column])

    def row(self, row: Row, prediction: Any, scores: dict[str, float], attributes: Any) -> str:
        label = (
            ", ".join(map(str, prediction)) if isinstance(prediction, list) else as_text(prediction)
        )
        shown = scores.values() if self._shows_all else [scores.get(label, max(scores.values()))]
        number = str(row.number) if row.number < 10**_NUMBER_WIDTH else f"{row.number // 1000}k"
        line = self._line([number, label or "-", *(f"{score:.3f}" for score in shown), row.text])
        below = "  ".join(f"{printable(name)}={score:.3f}" for name, score in attributes.items())
        return f"{line}{self._below.fill(below)}\n" if below else line

    def _line(self, cells: Sequence[str]) -> str:
        return "  ".join(map(_fit, cells, self._widths)).rstrip() + "\n"


def _fit(text: str, width: int) -> str:
    """`text` made inert, then padded or shortened to exactly `width` terminal cells."""
    shown = printable(" ".join(text.split())[: 4 * width])
    is_long = cell_len(shown) > width
    return set_cell_size(f"{set_cell_size(shown, width - 1)}…" if is_long else shown, width)

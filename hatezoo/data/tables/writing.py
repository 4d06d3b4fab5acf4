"""Writing each input row with its prediction and scores, a batch at a time."""

import gzip
import json
import re
import shutil
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import IO, Any, Literal, Protocol, cast, get_args

from hatezoo.console import printable
from hatezoo.data.tables.columns import as_json_value, as_text, free_name
from hatezoo.data.tables.display import TableLayout
from hatezoo.data.tables.parquet import ParquetSink
from hatezoo.data.tables.reading import Row
from hatezoo.data.tables.source import format_suffix
from hatezoo.data.tables.workbook import WorkbookSink
from hatezoo.errors import HatezooError, HatezooWarning, unknown_choice
from hatezoo.files import PathLike, atomic_path

OutputFormat = Literal["table", "csv", "jsonl"]

_SUFFIXES = (".csv", ".tsv", ".jsonl", ".json", ".xlsx", ".parquet")
_DECIMALS = 6
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_PLAIN_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:[.,][0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
# Any separator, since a spreadsheet may split on another than ours.
_NEEDS_QUOTES = re.compile('[",;\t\r\n]')

_Emit = Callable[[str], None]
_Scored = tuple[Row, Any, list[float]]


class _Output(Protocol):
    def write(self, batch: Sequence[_Scored]) -> None: ...
    def finish(self) -> None: ...


class _Sink(Protocol):
    def write(self, rows: Iterable[Sequence[Any]]) -> None: ...
    def finish(self) -> None: ...


class Writer:
    """An open destination for scored rows."""

    def __init__(self, output: _Output) -> None:
        self._output = output

    def write(
        self, rows: Sequence[Row], predictions: Iterable[Any], scores: Iterable[Iterable[float]]
    ) -> None:
        """Write and flush a batch. `scores` has a row for each row and a column for each class."""
        labels = [label.item() if hasattr(label, "item") else label for label in predictions]
        rounded = [[round(float(score), _DECIMALS) for score in row] for row in scores]
        self._output.write(list(zip(rows, labels, rounded, strict=True)))


@contextmanager
def open_writer(
    destination: PathLike | None,
    *,
    format: OutputFormat | None = None,
    columns: Sequence[str],
    classes: Iterable[Any],
    text_column: str,
) -> Iterator[Writer]:
    """Open a file, which appears only if the block succeeds, or standard output for None or `-`.

    Without a `format`, a file's extension chooses it; standard output gets a table on a terminal
    and CSV elsewhere.
    """
    path = None if destination == "-" else destination
    on_terminal = path is None and sys.stdout.isatty()
    kind = _choose_format(path, format, on_terminal)
    class_names = [str(label) for label in classes]

    with ExitStack() as resources:
        file = None if path is None else _open_file(path, resources)
        emit = _emit_to_stdout if file is None else _emitter(file)
        output: _Output
        if kind == "table":
            width = shutil.get_terminal_size().columns if on_terminal else 80
            output = _Display(emit, TableLayout(class_names, text_column, width))
        elif kind in ("json", "jsonl"):
            output = _Objects(emit, class_names, as_array=kind == "json")
        else:
            header = _flat_header(columns, class_names)
            sink: _Sink
            if file is not None and kind == "xlsx":
                sink = resources.enter_context(closing(WorkbookSink(file, header)))
            elif file is not None and kind == "parquet":
                sink = resources.enter_context(closing(ParquetSink(file, header)))
            else:
                sink = _DelimitedSink(emit, header, "\t" if kind == "tsv" else ",", on_terminal)
            output = _Columns(sink, columns)
        yield Writer(output)
        output.finish()


def _choose_format(path: PathLike | None, format: str | None, on_terminal: bool) -> str:
    if format is not None and format not in get_args(OutputFormat):
        raise unknown_choice("format", format, get_args(OutputFormat))
    if path is None:
        return format or ("table" if on_terminal else "csv")
    suffix = format_suffix(path)
    if format is None and suffix not in _SUFFIXES:
        raise HatezooError(
            f"Cannot tell which format to write to {path}. End its name with one of "
            f"{', '.join(_SUFFIXES)}, or name a format with --format."
        )
    if format is not None and suffix in (".xlsx", ".parquet"):
        raise HatezooError(f"{path} would not open if it held {format}. Leave out --format.")
    return format or suffix.removeprefix(".")


def _open_file(path: PathLike, resources: ExitStack) -> IO[bytes]:
    file = resources.enter_context(resources.enter_context(atomic_path(path)).open("wb"))
    if not str(path).lower().endswith(".gz"):
        return file
    packed = gzip.GzipFile(filename="", mode="wb", fileobj=file, compresslevel=6, mtime=0)
    return cast(IO[bytes], resources.enter_context(packed))


def _emitter(file: IO[bytes]) -> _Emit:
    def emit(text: str) -> None:
        file.write(text.encode("utf-8", "backslashreplace"))
        file.flush()

    return emit


def _emit_to_stdout(text: str) -> None:
    sys.stdout.flush()
    if hasattr(sys.stdout, "buffer"):  # bytes, because the text layer follows the locale
        _emitter(sys.stdout.buffer)(text)
    else:
        sys.stdout.write(text)


def _make_way(columns: Iterable[str], added: Sequence[str]) -> dict[str, str]:
    """New names for the input columns that clash with those that we add."""
    taken = {*columns, *added}
    return {name: free_name(f"input_{name}", taken) for name in columns if name in added}


def _flat_header(columns: Sequence[str], classes: Sequence[str]) -> list[str]:
    added = ["prediction", *(f"score_{name}" for name in classes)]
    renamed = _make_way(columns, added)
    return [*(renamed.get(name, name) for name in columns), *added]


class _Display:
    def __init__(self, emit: _Emit, layout: TableLayout) -> None:
        self._emit = emit
        self._layout = layout
        emit(layout.header())

    def write(self, batch: Sequence[_Scored]) -> None:
        self._emit("".join(self._layout.row(*scored) for scored in batch))

    def finish(self) -> None:
        pass


class _Objects:
    """JSON Lines, or the same lines inside an array."""

    def __init__(self, emit: _Emit, classes: Sequence[str], *, as_array: bool) -> None:
        self._emit = emit
        self._classes = classes
        self._as_array = as_array
        self._started = False

    def write(self, batch: Sequence[_Scored]) -> None:
        lines = [self._line(*scored) for scored in batch]
        if not self._as_array:
            self._emit("".join(f"{line}\n" for line in lines))
        elif lines:
            self._emit((",\n" if self._started else "[\n") + ",\n".join(lines))
            self._started = True

    def finish(self) -> None:
        if self._as_array:
            self._emit("\n]\n" if self._started else "[]\n")

    def _line(self, row: Row, prediction: Any, scores: list[float]) -> str:
        renamed = _make_way(row.fields, ("prediction", "scores"))
        record = {renamed.get(name, name): value for name, value in row.fields.items()}
        record["prediction"] = prediction
        record["scores"] = dict(zip(self._classes, scores, strict=True))
        line = json.dumps(as_json_value(record), ensure_ascii=False)
        # Escapes keep the value, and leave nothing for a terminal or a line splitter to act on.
        return line if printable(line) == line else json.dumps(as_json_value(record))


class _Columns:
    """The formats whose columns are fixed before the first row."""

    def __init__(self, sink: _Sink, columns: Sequence[str]) -> None:
        self._sink = sink
        self._columns = columns
        self._known = set(columns)
        self._warned = False

    def write(self, batch: Sequence[_Scored]) -> None:
        for row, _, _ in batch:
            if not self._warned and not self._known.issuperset(row.fields):
                self._warn_of_late_field(row)
        self._sink.write(
            [*map(row.fields.get, self._columns), prediction, *scores]
            for row, prediction, scores in batch
        )

    def finish(self) -> None:
        self._sink.finish()

    def _warn_of_late_field(self, row: Row) -> None:
        name = next(name for name in row.fields if name not in self._known)
        message = (
            f"Row {row.number} has a field, {name!r}, that the first rows lack. "
            "Such fields are left out; JSON Lines output keeps them."
        )
        warnings.warn(message, HatezooWarning, stacklevel=1)
        self._warned = True


class _DelimitedSink:
    def __init__(
        self, emit: _Emit, header: Sequence[str], separator: str, on_terminal: bool
    ) -> None:
        self._emit = emit
        self._separator = separator
        self._on_terminal = on_terminal
        self.write([header])

    def write(self, rows: Iterable[Sequence[Any]]) -> None:
        self._emit("".join(self._separator.join(map(self._cell, row)) + "\n" for row in rows))

    def finish(self) -> None:
        pass

    def _cell(self, value: Any) -> str:
        text = as_text(value)
        if text.startswith(_FORMULA_STARTS) and not _PLAIN_NUMBER.fullmatch(text):
            text = f"'{text}"
        if self._on_terminal:
            text = printable(text)
        return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text

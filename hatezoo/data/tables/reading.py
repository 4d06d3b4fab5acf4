"""Opening a file of posts, whatever its format."""

import queue
import re
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, get_args

from hatezoo.data.tables.columns import (
    Records,
    Wanted,
    as_text,
    unique_names,
    wanted_label,
    wanted_text,
)
from hatezoo.data.tables.delimited import Layout, guess_layout, read_delimited, read_lines
from hatezoo.data.tables.json_rows import looks_like_json, read_json
from hatezoo.data.tables.parquet import read_parquet
from hatezoo.data.tables.source import Source, UnreadableError, display_name, row_error
from hatezoo.data.tables.text import TOO_LONG, Text
from hatezoo.data.tables.workbook import read_workbook
from hatezoo.errors import HatezooError, HatezooWarning, unknown_choice
from hatezoo.files import PathLike
from hatezoo.recipe import MAX_POST_LENGTH

InputFormat = Literal["csv", "json", "lines"]

_FORMAT_OF_SUFFIX: dict[str, InputFormat] = {
    ".csv": "csv",
    ".tsv": "csv",
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
}
_FOREIGN_SIGNATURES = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file. Save it as .xlsx or .csv",
    b"BZh91AY": "compressed with bzip2. Decompress it first",
    b"\xfd7zXZ": "compressed with xz. Decompress it first",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Decompress it first",
    b"%PDF-": "a PDF document. Save the posts as .csv or .txt",
}
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_PIPE_PATIENCE_SECONDS = 0.1


@dataclass(frozen=True, slots=True)
class Row:
    """A post, with every value of its row.

    `number` is the row in a spreadsheet, the line in plain text or JSON Lines, and otherwise the
    position, counted from 1.
    """

    number: int
    text: str
    fields: dict[str, Any]


class Table:
    """The rows of an open file, which can be read once.

    `label_column` is None where none was named and none is obvious.
    """

    def __init__(self, source: Source, records: Records, text: Wanted, label: Wanted) -> None:
        self.name = source.name
        self.columns = unique_names(records.headers)
        self.text_column = text.find(records.headers, self.name)
        self._source = source
        self._records = records
        self._label = label
        has_label = label.given is not None or len(label.candidates(records.headers)) == 1
        self.label_column = self.require_label_column() if has_label else None

    def require_label_column(self) -> str:
        """The label column, or an error that lists the choices."""
        return self._label.find(self._records.headers, self.name)

    def fraction_read(self) -> float | None:
        """How far reading has come, from 0 to 1, or None where the size is unknown."""
        return (self._records.fraction_read or self._source.fraction_read)()

    def __iter__(self) -> Iterator[Row]:
        warned = False
        for number, fields in self._records.rows:
            if self.text_column not in fields and not warned:
                message = (
                    f"{self.name}, row {number}: it has no {self.text_column!r}. "
                    "Such rows count as empty posts."
                )
                warnings.warn(message, HatezooWarning, stacklevel=2)
                warned = True
            yield Row(number, self._post(number, fields.get(self.text_column)), fields)

    def batches(self, size: int) -> Iterator[list[Row]]:
        """Lists of up to `size` rows. A pipe that pauses gives a short one instead of a wait."""
        rows = iter(self)
        if self._source.is_pipe:
            return _batches_as_they_arrive(rows, size)
        return iter(lambda: list(islice(rows, size)), [])

    def _post(self, number: int, value: Any) -> str:
        if isinstance(value, dict | list):
            problem = f"{self.text_column!r} holds several values. Give each post its own row."
            raise row_error(self.name, number, problem)
        post = as_text(value)
        if len(post) > MAX_POST_LENGTH:
            raise row_error(self.name, number, TOO_LONG)
        # Half an emoji, left in JSON by a program that cut the post, cannot be encoded.
        return post if post.isascii() else _LONE_SURROGATE.sub("\ufffd", post)


@contextmanager
def open_table(
    source: PathLike,
    *,
    text_column: str | None = None,
    label_column: str | None = None,
    input_format: InputFormat | None = None,
    encoding: str | None = None,
) -> Iterator[Table]:
    """Open a file of posts, or standard input for `-`, to be read in constant memory.

    `input_format` and `encoding` overrule what is guessed about a text file; `csv` covers every
    separator, and `json` covers JSON Lines. Workbooks, Parquet and gzip are known by their content.
    """
    if input_format is not None and input_format not in get_args(InputFormat):
        raise unknown_choice("input format", input_format, get_args(InputFormat))
    text = wanted_text(text_column)
    with ExitStack() as resources:
        try:
            opened = Source(source, resources)
            records = _read(opened, text, input_format, encoding)
        except UnreadableError as error:
            raise error.at(display_name(source), 1) from error
        yield Table(opened, records, text, wanted_label(label_column))


def _read(
    source: Source, text: Wanted, input_format: InputFormat | None, encoding: str | None
) -> Records:
    if source.start.startswith(b"PK\x03\x04"):
        return read_workbook(source, text)
    if source.start.startswith(b"PAR1\x15") or source.suffix == ".parquet":
        return read_parquet(source)
    for signature, problem in _FOREIGN_SIGNATURES.items():
        if source.start.startswith(signature):
            raise HatezooError(f"{source.name} is {problem}.")

    content = Text(source, encoding)
    if input_format is None and "\0\0" in content.head[:64]:
        raise HatezooError(f"{source.name} is not a text file. Save the posts as .csv or .txt.")
    claimed = _FORMAT_OF_SUFFIX.get(source.suffix)
    if input_format is None and looks_like_json(content.head):
        input_format = "json"
    # Lines and JSON Lines are the only formats in which no rows take no bytes.
    needs_content = (input_format or claimed) == "csv" or source.suffix in (".json", ".xlsx")
    if needs_content and not content.head.strip():
        raise HatezooError(f"{source.name} is empty. Name a file that has posts.")

    match input_format or claimed:
        case "json":
            return read_json(content, text)
        case "lines":
            return read_lines(content)
        case expected:
            layout = guess_layout(content.head, text)
    if layout is None:
        return read_lines(content)
    if expected or not text.matches("text") or _heads_one_column(layout, source, text):
        return read_delimited(content, layout, text)
    if not layout.is_surely_a_table:
        return read_lines(content)
    try:
        text.find(layout.header, source.name)
    except HatezooError as error:
        raise HatezooError(f"{error} If each line is a post, use --input-format lines.") from None
    return read_delimited(content, layout, text)


def _heads_one_column(layout: Layout, source: Source, text: Wanted) -> bool:
    """Whether a first line such as "comment" is a header, though it could be a post."""
    if not layout.names_the_text or len(layout.header) > 1:
        return False
    if text.given is not None:
        return True
    has_rows = bool(layout.body) or layout.header == ["text"]
    return source.suffix != ".txt" and layout.header_index == 0 and has_rows


def _batches_as_they_arrive(rows: Iterator[Row], size: int) -> Iterator[list[Row]]:
    arrivals: queue.Queue[Row | Exception | None] = queue.Queue(maxsize=size)

    def receive() -> None:
        try:
            for row in rows:
                arrivals.put(row)
        except Exception as error:  # raised again below, in the caller's thread
            arrivals.put(error)
        else:
            arrivals.put(None)

    threading.Thread(target=receive, daemon=True).start()
    while True:
        batch: list[Row] = []
        arrival = arrivals.get()
        deadline = time.monotonic() + _PIPE_PATIENCE_SECONDS
        while isinstance(arrival, Row):
            batch.append(arrival)
            if len(batch) == size:
                break
            try:
                arrival = arrivals.get(timeout=max(0.0, deadline - time.monotonic()))
            except queue.Empty:
                break
        if batch:
            yield batch
        if arrival is None:
            return
        if isinstance(arrival, Exception):
            raise arrival

"""Opening a file of posts, whatever its format."""

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, get_args

from hatezoo.data.tables import columns
from hatezoo.data.tables.columns import MISSING, SAMPLE_ROWS, TOO_LONG, ColumnQuery, Records, listed
from hatezoo.data.tables.delimited import guess_layout, read_delimited
from hatezoo.data.tables.json_rows import JSON_START, read_json
from hatezoo.data.tables.source import (
    NAME_THE_ENCODING,
    InputFile,
    Lookahead,
    UnreadableError,
    as_they_arrive,
    split_lines,
)
from hatezoo.errors import HatezooError, unknown_choice, warn
from hatezoo.files import PathLike
from hatezoo.recipe import MAX_POST_LENGTH

InputFormat = Literal["csv", "unquoted", "json", "lines"]

_FORMATS = {".csv": "csv", ".tsv": "csv", ".json": "json", ".jsonl": "json", ".ndjson": "json"}
_UNSUPPORTED_SIGNATURES = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file. Save it as .xlsx or .csv",
    b"BZh91AY": "compressed with bzip2. Decompress it first",
    b"\xfd7zXZ": "compressed with xz. Decompress it first",
    b"%PDF-": "a PDF document. Save the posts as .csv or .txt",
}
_PLAIN_SUFFIXES = ("", ".txt")
_CUT_END_LENGTH = 20
_NAME_IT = "Name the column to read with --text-column."
_IF_LINES = "If each line is a post, use --input-format lines."
_WORDS = re.compile(r"[^\W\d] [^\W\d]")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Row:
    """A post, with every value of its row and the row number that the user sees."""

    number: int
    text: str
    fields: dict[str, Any]


class Table:
    """The rows of an open file, which can be read once.

    `label_column` is None where none was named and none is obvious. `schema` is a Parquet file's,
    and `left_out` names what has been found in the file besides its rows.
    """

    def __init__(self, file: InputFile, records: Records, text: ColumnQuery, label: Any) -> None:
        self._file, self._label, self._number = file, ColumnQuery("label", label), 0
        self._headers, self._rows = records[0], Lookahead(_numbered(file.name, records[1]))
        self.name, self.schema, self.left_out = file.name, file.schema, file.left_out
        self.columns = columns.unique_names(self._headers)
        if self.columns != list(self._headers):
            self.left_out.add("its blank or repeated headers")
        found = self._find(text) if text.given else self._guess(text)
        self._text, self.text_column = text, self._exactly_one(text, found)
        has_label = label is not None or len(self._label.candidates(self._headers)) == 1
        self.label_column = self.require_label_column() if has_label else None

    def require_label_column(self, name: str | None = None) -> str:
        """The label column, or the one called `name`, or else an error that lists the choices."""
        label = ColumnQuery("label", name) if name else self._label
        return self._exactly_one(label, self._find(label))

    def fraction_read(self) -> float | None:
        """How far reading has come, from 0 to 1, or None where the size is unknown."""
        return self._file.fraction_read(self._number)

    def records(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each row's number and values, whether or not it has a post."""
        return self._rows

    def __iter__(self) -> Iterator[Row]:
        column, is_guessed = self.text_column, not self._text.given
        rivals = self._rivals(self.columns) if is_guessed else []
        unnamed = rivals.copy()
        for number, fields in self._rows:
            self._number = number
            if not isinstance(post := fields.get(column), str):
                post = self._nested_post(fields)
            if len(post) > MAX_POST_LENGTH:
                raise self._error(TOO_LONG)
            if rivals or (is_guessed and ("…" in post or not post.strip())):
                if other := self._fuller_column(post, fields, rivals):
                    problem = f"{column!r} is {'cut short' if post.strip() else 'empty'}"
                    raise self._error(f"{problem}, and {other!r} is not. {_NAME_IT}")
                if other := next((n for n in unnamed if columns.is_post(fields.get(n))), None):
                    unnamed.remove(other)
                    warn(f"{self.name} also has text in {other!r}, which is not read. {_NAME_IT}")
            # Half an emoji, left in JSON by a program that cut the post, cannot be encoded.
            yield Row(number, _LONE_SURROGATE.sub("\ufffd", post), fields)

    def batches(self, size: int) -> Iterator[list[Row]]:
        """Lists of up to `size` rows. When a pipe pauses, the batch is yielded early."""
        rows = iter(self)
        if self._file.is_pipe:
            return as_they_arrive(rows, size)
        return iter(lambda: list(islice(rows, size)), [])

    def _error(self, problem: str) -> HatezooError:
        return row_error(self.name, self._number, problem)

    def _nested_post(self, fields: dict[str, Any]) -> str:
        """The post of a row in which the text column is a path, or holds no plain string."""
        value = columns.value_at(fields, self.text_column)
        if value is MISSING:
            raise self._error(
                f"it has no {self.text_column!r} among its keys ({listed(fields, 10)}). "
                "Give every post the same key, and remove rows that hold none."
            )
        if (post := columns.as_post(value)) is None:
            raise self._error(
                f"it has several values: {listed(columns.flatten({self.text_column: value}))}. "
                "Give each post its own row, or name one with --text-column or --rows."
            )
        return post

    def _rivals(self, paths: Iterable[str]) -> list[str]:
        """The other columns whose names suggest a post."""
        named = (path for path in paths if self._text.matches(path.rpartition(".")[2]))
        return [path for path in named if path != self.text_column]

    def _fuller_column(self, post: str, fields: dict[str, Any], rivals: list[str]) -> str | None:
        """A column that holds the rest of a post that is cut, or a post where this one is blank."""
        end = post.rpartition("…")[0].strip()[-_CUT_END_LENGTH:]
        if len(end) == _CUT_END_LENGTH:  # Twitter nests the whole post, without its "RT @name:".
            fields = columns.flatten(fields)
            rests = {n: columns.as_text(fields[n]).partition(end)[2] for n in self._rivals(fields)}
            rests = {n: rest for n, rest in rests.items() if not rest.lstrip().startswith("…")}
        elif start := post.strip().rstrip(".…"):
            texts = {n: columns.as_text(fields.get(n)) for n in rivals}
            rests = {n: text[len(start) :] for n, text in texts.items() if text.startswith(start)}
        else:
            rests = {} if post.strip() else {n: fields[n] for n in self._rivals(fields)}
        return next((name for name, rest in rests.items() if columns.is_post(rest)), None)

    def _sample(self, path: str) -> Iterator[Any]:
        """A column's first values. They are read lazily, so that a slow pipe is not waited for."""
        values = (columns.value_at(row, path) for _, row in islice(self._rows.peek(), SAMPLE_ROWS))
        return (value for value in values if value is not MISSING)

    def _find(self, query: ColumnQuery) -> list[str]:
        found, path = query.candidates(self._headers), query.given
        return found or ([path] if path and any(True for _ in self._sample(path)) else [])

    def _guess(self, text: ColumnQuery) -> list[str]:
        def has_posts(name: str) -> bool:
            return any(map(columns.is_post, self._sample(name)))

        def is_named_text_or_empty(name: str) -> bool:
            return name.lower() == "text" or not any(map(columns.as_text, self._sample(name)))

        if self.columns == ["column_1"]:
            return self.columns
        if with_posts := text.candidates(self._headers, has_posts):
            return with_posts
        found = text.candidates(self._headers, is_named_text_or_empty)
        for name in (name for name in self.columns if found and name not in found):
            if any(_WORDS.search(columns.as_text(cell)) for cell in self._sample(name)):
                problem = f"has no posts in {found[0]!r}, and text in {name!r}"
                raise HatezooError(f"{self.name} {problem}. {_NAME_IT}")
        return found

    def _exactly_one(self, query: ColumnQuery, found: list[str]) -> str:
        if len(found) == 1:
            return found[0]
        first = dict.fromkeys(self.columns) | next(self._rows.peek(), (0, {}))[1]
        role, paths = query.role, columns.flatten(first)
        problem = f"has no column {query.given or role!r}. Its columns are: {listed(paths)}"
        # A column that was named may come from any option, such as --slice-column.
        is_mistyped = role == "label" and query.given and not found
        advice = "Name one of them." if is_mistyped else f"Name one with --{role}-column."
        if found:
            problem = f"has several columns that could hold the {role}: {listed(found)}"
        elif lists := columns.lists_of_objects(first):
            advice += f" If the posts are in a list ({listed(lists)}), name it with --rows."
        elif any(len(name.split()) > 2 for name in paths) or (query.given or "").isdigit():
            advice += " If the first row is a post, add --no-header and name columns by number."
        elif self._file.suffix in _PLAIN_SUFFIXES and role == "text":
            advice += f" {_IF_LINES}"
        raise HatezooError(f"{self.name} {problem}. {advice}")


@contextmanager
def open_table(
    source: PathLike,
    *,
    text_column: str | None = None,
    label_column: str | None = None,
    input_format: InputFormat | None = None,
    encoding: str | None = None,
    rows: str | None = None,
    no_header: bool = False,
) -> Iterator[Table]:
    """Open a file of posts, or standard input for `-`, to be read in constant memory.

    In JSON, `rows` and the columns may be dotted paths. With `no_header`, columns are named by
    number, from 1. `input_format` and `encoding` overrule what is guessed about a text file.
    """
    if input_format is not None and input_format not in get_args(InputFormat):
        raise unknown_choice("input format", input_format, get_args(InputFormat))
    text = ColumnQuery("text", text_column)
    name = "Standard input" if source == "-" else str(source)
    with ExitStack() as resources:
        try:
            file = InputFile(source, name, resources)
            if not (records := _read_binary(file, text, no_header)):
                file.decode(encoding)
                records = _read_text(file, text, input_format, rows, no_header)
        except UnreadableError as error:
            raise row_error(name, 1, error) from error
        yield Table(file, records, text, label_column)


def row_error(name: str, row: int, problem: object) -> HatezooError:
    return HatezooError(f"{name}, row {row}: {problem}")


def _numbered(name: str, rows: Iterator[Any]) -> Iterator[tuple[int, dict[str, Any]]]:
    number = 0
    try:
        for number, fields in enumerate(rows, start=1):
            if fields is not None:
                yield number, fields
    except UnreadableError as error:
        raise row_error(name, number + 1, error) from error


def _read_binary(file: InputFile, text: ColumnQuery, no_header: bool) -> Records | None:
    start = next(file.chunks.peek(), b"")
    for signature, problem in _UNSUPPORTED_SIGNATURES.items():
        if start.startswith(signature):
            raise HatezooError(f"{file.name} is {problem}.")
    if start.startswith(b"PK\x03\x04"):
        from hatezoo.data.tables.workbook import read_workbook

        return read_workbook(file, text, no_header)
    if start.startswith(b"PAR1\x15") or file.suffix == ".parquet":
        from hatezoo.data.tables.parquet import read_parquet

        return read_parquet(file)
    return None


def _read_text(
    file: InputFile, text: ColumnQuery, asked: str | None, rows: str | None, no_header: bool
) -> Records:
    name, suffix = file.name, file.suffix
    if asked is None and file.head[:64].count("\0") > 1:
        raise HatezooError(f"{name} does not look like text. {NAME_THE_ENCODING}")
    kind = asked or ("json" if JSON_START.match(file.head) else _FORMATS.get(suffix))
    # Lines and JSON Lines are the only formats in which no rows take no bytes.
    if (kind == "csv" or suffix in (".json", ".xlsx")) and not file.head.strip():
        raise HatezooError(f"{name} is empty. Name a file that has posts.")
    if kind == "json":
        return read_json(file, text, rows)
    layout = guess_layout(file.head, text, quoted=kind != "unquoted", no_header=no_header)
    is_expected = kind or no_header or not text.matches("text")
    if layout and kind != "lines" and (is_expected or layout.is_a_table(suffix)):
        return read_delimited(file, layout)
    if not (kind or suffix in _PLAIN_SUFFIXES or file.is_pipe):
        raise HatezooError(f"{name} is not CSV, JSON, Excel or Parquet. Convert it. {_IF_LINES}")
    return ["text"], ({"text": line.rstrip("\r\n")} for line in split_lines(file.text))

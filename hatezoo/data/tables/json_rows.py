"""JSON arrays and JSON Lines, parsed one row at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from hatezoo.data.tables.columns import Records, Wanted, unique_names
from hatezoo.data.tables.source import UnreadableError
from hatezoo.data.tables.text import MAX_ROW_LENGTH, TOO_LONG, Text
from hatezoo.errors import HatezooError

# Narrow enough that a first post such as "[deleted]" or "{hugs}" is not taken for JSON.
_JSON_START = re.compile(
    r"""\s* (?: (?:```|//) [^\r\n]* [\r\n] \s* )?    # a remark, for the parser to report
    (?: (?:\[\s*)? \{ \s* (?: "[^"]*" \s* : | $ )  # an object, alone or in an array
      | \[ \s* (?: "[^\n]*" \s* [,\]] | \]? $ )    # an array of strings, or of nothing yet
      | (?:\[\s*)? [\[{] [\r\n]+ \s* "             # either, indented and cut anywhere
    )""",
    re.VERBOSE,
)
_SPACE = re.compile(r"[ \t\r\n]*")
_LINE_END = re.compile(r"\r\n?|\n")


def looks_like_json(head: str) -> bool:
    return _JSON_START.match(head) is not None


def read_json(content: Text, text: Wanted) -> Records:
    """The columns are the keys seen in the head; a later row may have others as well."""
    rows = _rows(content.name, content.chunks, text)
    first = list(islice(rows, 1))
    if not first:
        return Records([text.given or "text"], rows)
    keys = dict.fromkeys(first[0][1])
    with suppress(HatezooError):  # the head may stop in the middle of a row
        for _, fields in _rows(content.name, [content.head], text):
            keys.update(dict.fromkeys(fields))
    return Records(list(keys), chain(first, rows))


def _rows(name: str, chunks: Iterable[str], text: Wanted) -> Iterator[tuple[int, dict[str, Any]]]:
    """Rows numbered by their place in an array, or else by their line."""
    scanner = _Scanner(chunks)
    in_array, number = False, 1
    try:
        if in_array := scanner.skip("["):
            while not scanner.skip("]"):
                yield number, _fields(scanner.value())
                if not scanner.skip(",") and scanner.peek() != "]":
                    raise UnreadableError("no comma or ']' follows it. Is the file cut short?")
                number += 1
            if scanner.peek():
                raise UnreadableError("there is more after the array. Keep the rows in one array.")
            return
        while scanner.peek():
            line, fields = scanner.line, _fields(scanner.value())
            wrapped = _wrapped_rows(fields, text) if number == 1 else None
            if wrapped and not scanner.peek():
                yield from enumerate(map(_fields, wrapped), start=1)
                return
            yield line, fields
            number += 1
            scanner.skip(",")
    except UnreadableError as error:
        raise error.at(name, number if in_array else scanner.line) from error


def _fields(value: Any) -> dict[str, Any]:
    if isinstance(value, str):
        return {"text": value}
    if not isinstance(value, dict):
        raise UnreadableError('it is not a JSON object. Write each row as {"text": "..."}.')
    return value


def _wrapped_rows(fields: dict[str, Any], text: Wanted) -> list[Any] | None:
    """The rows of a document like `{"count": 2, "data": [{...}, {...}]}`."""
    if any(text.matches(key) and not isinstance(value, list) for key, value in fields.items()):
        return None
    lists = [
        value
        for value in fields.values()
        if value and isinstance(value, list) and all(isinstance(item, dict) for item in value)
    ]
    return lists[0] if len(lists) == 1 else None


def _keep_every_key(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) == len(pairs) and all(map(str.strip, fields)):
        return fields
    keys, values = zip(*pairs, strict=True)
    return dict(zip(unique_names(keys), values, strict=True))


class _Scanner:
    """JSON values and punctuation from a stream of text, read no further than is needed."""

    def __init__(self, chunks: Iterable[str]) -> None:
        self._chunks = iter(chunks)
        self._decoder = json.JSONDecoder(object_pairs_hook=_keep_every_key)
        self._buffer = ""
        self._position = 0
        self.line = 1

    def peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while True:
            space = _SPACE.match(self._buffer, self._position)
            assert space is not None
            self._advance(space.end())
            if self._position < len(self._buffer) or not self._read_more():
                return self._buffer[self._position : self._position + 1]

    def skip(self, punctuation: str) -> bool:
        found = self.peek() == punctuation
        self._position += found
        return found

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = self._decoder.raw_decode(self._buffer, self._position)
            except json.JSONDecodeError as error:
                # No token spans lines, so more text can mend only a fault in the last line.
                if _LINE_END.search(self._buffer, error.pos) or not self._read_more():
                    cause = error.msg.removesuffix(" at").removesuffix(" starting")
                    place = self._buffer[error.pos : error.pos + 12].strip()
                    problem = f"{cause} at {place!r}" if place else "it ends too soon"
                    raise UnreadableError(f"it is not valid JSON ({problem}). Mend it.") from error
            except (RecursionError, ValueError) as error:
                problem = "it is nested too deeply, or has a huge number. Remove that value."
                raise UnreadableError(problem) from error
            else:
                self._advance(end)
                return value

    def _advance(self, end: int) -> None:
        passed = len(_LINE_END.findall(self._buffer, self._position, end))
        straddles = self._position > 0 and self._buffer.startswith("\r\n", self._position - 1, end)
        self.line += passed - straddles
        self._position = end

    def _read_more(self) -> bool:
        if len(self._buffer) - self._position > MAX_ROW_LENGTH:
            raise UnreadableError(f"{TOO_LONG} If it holds many posts, save them as JSON Lines.")
        chunk = next(self._chunks, None)
        if chunk is None:
            return False
        # One character stays behind, to recognise a CRLF that is split between chunks.
        start = max(self._position - 1, 0)
        self._buffer = self._buffer[start:] + chunk
        self._position -= start
        return True

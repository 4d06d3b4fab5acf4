"""JSON documents and JSON Lines, parsed one row at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, repeat
from typing import Any

from hatezoo.data.tables import columns
from hatezoo.data.tables.columns import ColumnQuery, Fields, Records, listed, rows_listed
from hatezoo.data.tables.source import MAX_ROW_LENGTH, InputFile, Lookahead, UnreadableError
from hatezoo.errors import HatezooError, warn

# Narrow enough that a first post such as "[deleted]" or "{hugs}" is not taken for JSON.
JSON_START = re.compile(
    r"""\s* (?: (?:```|//) [^\r\n]* [\r\n] \s* )?    # a comment, for the parser to report
    (?: (?:\[\s*)? \{ \s* (?: "[^"]*" \s* : | $ )  # an object, alone or in an array
      | \[ \s* (?: "[^\n]*" \s* [,\]] | \]? $ )    # an array of strings, or of nothing yet
      | (?:\[\s*)? [\[{] [\r\n]+ \s* "             # either, indented and cut anywhere
    )""",
    re.VERBOSE,
)
_MAX_DEPTH = 200
_TOO_DEEP = "it is nested too deeply. Remove that value."
_NEXT_TOKEN = re.compile(r"[^\s,]")
_LONGEST_TOKEN = len(r"\ud83d\ude02")


def read_json(file: InputFile, text: ColumnQuery, path: str | None) -> Records:
    """The rows of the list at `path`. Their columns are the keys seen in the first rows."""
    guess = None if path else _find_rows(file, text)
    target = path or guess or ""
    if target:
        file.left_out.add("the JSON around its rows")

    def read(stream: _Stream) -> Iterator[Fields | None]:
        is_lines = not (target or file.head.lstrip().startswith("["))
        number = 0
        while stream.peek():
            if is_lines:  # A row's number is its line.
                yield from repeat(None, stream.line - number - 1)
                number = max(number + 1, stream.line)
            elif stream.found and not target:
                raise UnreadableError("there is more after the array. Keep the rows in one.")
            for at, item, in_list in [("", stream.value(), True)] if is_lines else stream.walk():
                if at == target and isinstance(item, dict | str):
                    yield {"text": item} if isinstance(item, str) else item
                elif at == target and (in_list or item is not None):
                    raise UnreadableError('it is not a JSON object such as {"text": "..."}.')
                elif guess and _has_post(item, text):  # too far in for `_find_rows` to see
                    raise _several_lists(file.name, [guess, at])

    def read_all() -> Iterator[Fields | None]:
        yield from read(stream := _Stream(file.text, target))
        if path and not stream.found:
            raise HatezooError(f"{file.name} has no list {path!r}. Correct --rows.")
        if stream.lines_without:
            lines = rows_listed(list(stream.lines_without), "line")
            warn(f"{file.name}, {lines}: an object has no list {target!r}, so it gave no row.")

    rows = Lookahead(read_all())
    first = list(islice(filter(None, rows.peek()), 1))
    with suppress(UnreadableError, HatezooError):  # The head may stop in the middle of a row.
        first.extend(filter(None, read(_Stream([file.head], target))))
    return list(dict.fromkeys(chain(*first))) if first else [text.given or "text"], rows


def _find_rows(file: InputFile, text: ColumnQuery) -> str | None:
    """The path of the posts in a document like `{"count": 2, "data": [{...}, {...}]}`."""
    if file.suffix in (".jsonl", ".ndjson") or file.head.lstrip()[:1] != "{":
        return None
    stream, is_whole = _Stream(file.text.peek(), None), False
    own: Fields = {}
    lists: dict[str, list[Any]] = {}
    with suppress(UnreadableError):  # reported, with its row, when the rows are read
        for path, item, in_list in stream.walk():
            if in_list:
                lists.setdefault(path, []).append(item)
            else:
                own[path] = item
            if stream.length > MAX_ROW_LENGTH:
                break
        else:
            is_whole = True
    of_objects = columns.lists_of_objects(lists)
    with_posts = [path for path in of_objects if any(_has_post(i, text) for i in lists[path])]
    is_row = _has_post(own | {path: lists[path] for path in lists.keys() - of_objects}, text)
    if is_row and with_posts:
        problem = f"{file.name} is a post with a list of posts"
        advice = f"For the list, use --rows {with_posts[0]}"
        if file.suffix == ".json" and not text.given:
            raise HatezooError(f"{problem}. {advice}; for the post, --text-column.")
        warn(f"{problem}, and only the post is read. {advice}.")
    if is_row or not of_objects or (is_whole and stream.peek()):
        return None
    if len(with_posts or of_objects) > 1:
        raise _several_lists(file.name, with_posts or of_objects)
    return next(iter(with_posts or of_objects))


def _has_post(fields: Any, text: ColumnQuery) -> bool:
    values = (value for path, value in columns.flatten(fields).items() if text.matches(path))
    return any(isinstance(value, str) or columns.is_post(value) for value in values)


def _several_lists(name: str, paths: Iterable[str]) -> HatezooError:
    return HatezooError(f"{name} has several lists: {listed(paths)}. Choose one with --rows.")


class _Stream:
    """JSON that need not fit in memory. `json` parses each row; this steps from one to the next.

    `found` counts the values at the path `target`, and `lines_without` the objects that lack one.
    """

    def __init__(self, chunks: Iterable[str], target: str | None) -> None:
        self._chunks, self._target = iter(chunks), target
        self._text, self._at = "", 0
        self.line, self.length, self.found = 1, 0, 0
        self.lines_without: dict[int, None] = {}

    def peek(self) -> str:
        """The next character after any spaces and commas, or none at the end."""
        while not (token := _NEXT_TOKEN.search(self._text, self._at)):
            self._move_to(len(self._text))
            if not self._read_more():
                return ""
        self._move_to(token.start())
        return token[0]

    def value(self) -> Any:
        """The next value, whole. It is parsed again if the text so far may stop inside it."""
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except RecursionError:
                raise UnreadableError(_TOO_DEEP) from None
            except ValueError as error:
                fault, at = getattr(error, "msg", "a huge number"), getattr(error, "pos", 0)
                is_open = fault.startswith("Unterminated")
                if (is_open or len(self._text) - at < _LONGEST_TOKEN) and self._read_more():
                    continue
                raise _invalid("cut short" if is_open or at == len(self._text) else fault) from None
            may_go_on = isinstance(value, int | float) and len(self._text) - end < len("e+1")
            if not (may_go_on and self._read_more()):
                break
        if end - self._at > 2 * _MAX_DEPTH and _is_too_deep(value):
            raise UnreadableError(_TOO_DEEP)
        self._move_to(end)
        return value

    def walk(self, path: str = "", depth: int = 0) -> Iterator[tuple[str, Any, bool]]:
        """The parts of the next value: each one's dotted path, itself, and if it is in a list."""
        if depth > _MAX_DEPTH:
            raise UnreadableError(_TOO_DEEP)
        start, prefix = self.peek(), path and f"{path}."
        leads_to_target = bool(self._target and self._target.startswith(prefix))
        self.found += path == self._target
        if start == "[":
            for _ in self._members("]"):
                if leads_to_target:
                    yield from self.walk(path, depth + 1)
                else:
                    yield path, self.value(), True
        elif start == "{" and path != self._target:
            line, found = self.line, self.found
            for _ in self._members("}"):
                if not isinstance(key := self.value(), str) or self.peek() != ":":
                    raise _invalid("Expecting a key and ':'")
                self._at += 1
                yield from self.walk(prefix + key, depth + 1)
            if leads_to_target and self.found == found:
                self.lines_without[line] = None
        else:
            yield path, self.value(), False

    def _members(self, closing: str) -> Iterator[None]:
        """Enter an array or an object, pause before each of its members, and leave it."""
        self._at += 1
        while self.peek() != closing:
            yield
        self._at += 1

    def _move_to(self, position: int) -> None:
        self.line += self._text.count("\n", self._at, position)
        self._at = position

    def _read_more(self) -> bool:
        if len(self._text) - self._at > MAX_ROW_LENGTH:
            raise UnreadableError("it is too long. If it holds many posts, use --rows.")
        if chunk := next(filter(None, self._chunks), ""):
            self._text, self._at = self._text[self._at :] + chunk, 0
            self.length += len(chunk)
        return bool(chunk)


def _invalid(fault: str) -> UnreadableError:
    return UnreadableError(f"it is not valid JSON ({fault.removesuffix(' at')}). Correct it.")


def _is_too_deep(value: Any) -> bool:
    level: list[Any] = [[value]]
    for _ in range(_MAX_DEPTH):
        nested = (v.values() if isinstance(v, dict) else v for v in level)
        level = [v for v in chain(*nested) if isinstance(v, dict | list)]
        if not level:
            return False
    return True


def _keep_every_key(pairs: list[tuple[str, Any]]) -> Fields:
    fields = dict(pairs)
    if len(fields) == len(pairs) and all(map(str.strip, fields)):
        return fields
    keys, values = zip(*pairs, strict=True)
    return dict(zip(columns.unique_names(keys), values, strict=True))


_DECODER = json.JSONDecoder(object_pairs_hook=_keep_every_key)

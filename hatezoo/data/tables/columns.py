"""Columns: their names, which one is meant, and their values as text."""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, time
from functools import cached_property
from itertools import count
from typing import Any

from hatezoo.recipe import MAX_POST_LENGTH

Fields = dict[str, Any]
# What every format is read into: its headers and rows. A skipped row is None, so that it counts.
Records = tuple[Sequence[str], Iterator[Fields | None]]

SAMPLE_ROWS = 200
TOO_LONG = f"it is too long: a post may have {MAX_POST_LENGTH:,} characters. Split or remove it."
MISSING: Any = object()

_POST_NAMES = (
    "texts tweet tweets tweettext fulltext comment comments commenttext post posts posttext "
    "message messages content sentence review reviewtext body"
)
# For each role, the names that are tried first and second.
_NAMES = {"text": ("text", _POST_NAMES), "label": ("label", "labels class category target")}
_NO_POST = re.compile(  # a number, a link or nothing
    r"(?i)[\s\d.,…+-]*(?:\d[km%]|\de[+-]?\d+|https?://\S+\s*)?|n/?a|nan|null|true|false"
)


@dataclass(frozen=True)
class ColumnQuery:
    """The text or label column: the one that the user named, or else one with a usual name."""

    role: str
    given: str | None = None

    def matches(self, header: object) -> bool:
        return isinstance(header, str) and any(_key(header) in keys for keys in self._keys)

    def candidates(self, headers: Sequence[str], fits: Callable[[str], bool] = bool) -> list[str]:
        """The columns with the best-ranked name, among those that `fits` accepts."""
        names = dict(zip(unique_names(headers), map(_key, headers), strict=True))
        if self.given in names:
            return [self.given]
        ranked = ([n for n in names if names[n] in keys and fits(n)] for keys in self._keys)
        return next(filter(None, ranked), [])

    @cached_property
    def _keys(self) -> list[list[str]]:
        if self.given is not None:
            return [[_key(self.given)], [f"column{self.given}"]]  # as without a header
        return [names.split() for names in _NAMES[self.role]]


def _key(name: str) -> str:
    """A header without its case, spaces and joiners: `Comment Text` matches `comment_text`."""
    return re.sub(r"[\s_\-\ufeff]", "", unicodedata.normalize("NFKC", name).casefold())


def unique_names(headers: Sequence[str]) -> list[str]:
    """The headers, with a blank one called `column_3` and a second `text` called `text_2`."""
    written = set(headers)
    names: dict[str, None] = {}
    spare: dict[str, Iterator[str]] = {}  # so that each search goes on where the last one ended
    for position, header in enumerate(headers, start=1):
        name = header if header.strip() else f"column_{position}"
        if name in names or name != header:
            name = next(spare.setdefault(name, free_names(name, written)))
            written.add(name)
        names[name] = None
    return list(names)


def free_names(name: str, taken: Container[str]) -> Iterator[str]:
    """`name`, `name_2`, `name_3` and so on, without those that are taken."""
    numbered = (f"{name}_{number}" if number > 1 else name for number in count(1))
    return (candidate for candidate in numbered if candidate not in taken)


def listed(names: Iterable[str], limit: int = 40) -> str:
    shown = [" ".join(name.split())[:100] for name in names]
    return ", ".join(shown[:limit]) + (f" and {len(shown) - limit} more" if shown[limit:] else "")


def value_at(value: Any, path: str) -> Any:
    """The value at a key, or at a path such as `content.rendered` or `replies.0.text`."""
    fields = {str(i): item for i, item in enumerate(value)} if isinstance(value, list) else value
    if not isinstance(fields, dict):
        return MISSING
    key, dot, rest = path.partition(".")
    if path in fields or not dot:
        return fields.get(path, MISSING)
    return value_at(fields.get(key, MISSING), rest)


def flatten(value: Any, path: str = "") -> Fields:
    """Every value that is not an object, by its dotted path."""
    if not isinstance(value, dict):
        return {path[1:]: value}
    return {at: leaf for key in value for at, leaf in flatten(value[key], f"{path}.{key}").items()}


def lists_of_objects(fields: Fields) -> dict[str, list[Fields]]:
    lists = {path: items for path, items in flatten(fields).items() if isinstance(items, list)}
    return {path: items for path, items in lists.items() if set(map(type, items)) == {dict}}


def as_post(value: Any) -> str | None:
    """A value as one post, or None if it holds several. Fragments of formatted text are joined."""
    if not isinstance(value, dict | list):
        return as_text(value)
    marked = [_is_fragment(part) for part in value if isinstance(part, dict)]
    parts: list[Any] = [part.get("text") if isinstance(part, dict) else part for part in value]
    are_fragments = all(marked) and (marked or value == [""])
    return "".join(parts) if are_fragments and set(map(type, parts)) == {str} else None


def _is_fragment(part: Fields) -> bool:
    """As Telegram's `{"type": "bold", "text": "kind"}` is. A whole post has more keys."""
    return part.get("type", "message") != "message" and "id" not in part and len(part) <= 3


def is_post(value: Any) -> bool:
    return not _NO_POST.fullmatch(as_post(value) or "")


def rows_listed(numbers: Sequence[int], unit: str = "row") -> str:
    """`row 3`, or `rows 3, 7`."""
    return f"{unit}{'s' if numbers[1:] else ''} {listed(map(str, numbers), 10)}"


def as_text(value: Any) -> str:
    """A value as a cell of text. Missing values are empty, and nested ones are JSON."""
    if isinstance(value, str):
        return value
    if value is None or value is MISSING or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    if isinstance(value, dict | list | tuple):
        return json.dumps(as_json_value(value), ensure_ascii=False)
    return value.isoformat() if isinstance(value, date | time) else str(value)


def as_json_value(value: Any) -> Any:
    """A value in JSON's own types, which include no NaN, infinity, date or bytes."""
    return json.loads(json.dumps(value, default=as_text), parse_constant=lambda _: None)

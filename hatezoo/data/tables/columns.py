"""Columns: their names, which one is meant, and their values as text."""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, time
from typing import Any

from hatezoo.errors import HatezooError


def name_key(name: str) -> str:
    """A header without its case, spaces and joiners: `Comment Text` matches `comment_text`."""
    return re.sub(r"[\s_\-\ufeff]", "", unicodedata.normalize("NFKC", name).casefold())


@dataclass(frozen=True)
class Records:
    """What every format is read into: headers as written, then numbered rows of named values."""

    headers: Sequence[str]
    rows: Iterator[tuple[int, dict[str, Any]]]
    fraction_read: Callable[[], float | None] | None = None


@dataclass(frozen=True)
class Wanted:
    """A column to look for: the one that the user named, or else one with a usual name."""

    role: str
    usual_names: frozenset[str]
    given: str | None = None

    def matches(self, header: object) -> bool:
        if not isinstance(header, str):
            return False
        key = name_key(header)
        return key in self.usual_names if self.given is None else key == name_key(self.given)

    def candidates(self, headers: Sequence[str]) -> list[str]:
        names = unique_names(headers)
        if self.given in names:
            return [self.given]
        found = {
            n: header for n, header in zip(names, headers, strict=True) if self.matches(header)
        }
        return [name for name in found if name_key(found[name]) == self.role] or list(found)

    def find(self, headers: Sequence[str], file_name: str) -> str:
        found = self.candidates(headers)
        if len(found) == 1:
            return found[0]
        if found:
            problem = f"has several columns that could hold the {self.role}: {_listed(found)}"
        else:
            columns = _listed(unique_names(headers))
            problem = f"has no column {self.given or self.role!r}. Its columns are: {columns}"
        raise HatezooError(f"{file_name} {problem}. Name one with --{self.role}-column.")


def wanted_text(given: str | None) -> Wanted:
    names = (
        "text texts tweet tweets tweettext fulltext comment comments commenttext post posts "
        "posttext message messages content sentence review reviewtext"
    )
    return Wanted("text", frozenset(names.split()), given)


def wanted_label(given: str | None) -> Wanted:
    return Wanted("label", frozenset({"label", "labels", "class", "category", "target"}), given)


def unique_names(headers: Sequence[str]) -> list[str]:
    """The headers, with a blank one called `column_3` and a second `text` called `text_2`."""
    written = set(headers)
    names: dict[str, None] = {}
    for position, header in enumerate(headers, start=1):
        name = header if header.strip() else f"column_{position}"
        if name in names or name != header:
            name = free_name(name, written)
            written.add(name)
        names[name] = None
    return list(names)


def free_name(name: str, taken: Container[str]) -> str:
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def as_text(value: Any) -> str:
    """A value as a cell of text. Missing values are empty, and nested ones are JSON."""
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, dict | list | tuple):
        return json.dumps(as_json_value(value), ensure_ascii=False)
    return str(value)


def as_json_value(value: Any) -> Any:
    """A value in JSON's own types, which include no NaN, infinity, date or bytes."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {as_text(key): as_json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json_value(item) for item in value]
    return as_text(value)


def _listed(names: Iterable[str], limit: int = 40) -> str:
    shown = [" ".join(name.split())[:60] for name in names]
    return ", ".join(shown[:limit]) + (f" and {len(shown) - limit} more" if shown[limit:] else "")

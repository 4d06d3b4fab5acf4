"""Checking the posts and labels that a caller passes in."""

from collections import Counter
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from hatezoo.errors import HatezooError
from hatezoo.recipe import MAX_POST_LENGTH

_BENIGN_NAMES = {
    *("0", "00", "false", "no", "n", "ok", "okay", "none", "neither", "normal", "neutral", "nag"),
    *("benign", "clean", "safe", "fine", "harmless", "acceptable", "allowed", "approved", "ham"),
    *("not", "inoffensive"),
}
_HARM_NAMES = ("hate", "hateful", "hatespeech", "toxic", "offensive", "abusive", "aggressive")
_BENIGN_NAMES |= {
    negation + harm for negation in ("no", "non", "not", "un") for harm in (*_HARM_NAMES, "flagged")
}


def as_posts(texts: Any) -> list[str]:
    """A list of strings from one string, or from a list, Series or other column of them."""
    posts = [texts] if isinstance(texts, str) else _column(texts, "posts")
    for position, post in enumerate(posts):
        if not isinstance(post, str):
            found = f"missing ({post})" if _is_missing(post) else f"of type {type(post).__name__}"
            raise HatezooError(
                f"The post at position {position} is {found}. Give a string, or drop that row."
            )
        if len(post) > MAX_POST_LENGTH:
            raise HatezooError(
                f"The post at position {position} has {len(post):,} characters, and the limit is "
                f"{MAX_POST_LENGTH:,}. Split it or drop it."
            )
    return posts


def encode_labels(labels: Any, posts: int) -> tuple[list[Any], np.ndarray]:
    """The sorted classes, as plain Python values, and each row's index among them."""
    rows = [_plain(label) for label in _column(labels, "labels")]
    if len(rows) != posts:
        raise HatezooError(f"There are {posts:,} posts and {len(rows):,} labels. Give one each.")
    if not rows:
        raise HatezooError("There are no posts to train on. Supply labelled posts.")
    for position, label in enumerate(rows):
        if isinstance(label, list | tuple | Set | Mapping | np.ndarray):
            raise HatezooError(f"The label at position {position} has several values. Give one.")
        if _is_missing(label) or (isinstance(label, str) and not label.strip()):
            raise HatezooError(
                f"The label at position {position} is missing. Label or drop such rows."
            )

    counts = Counter(rows)
    try:
        classes = sorted(counts)
    except TypeError:
        classes = sorted(counts, key=repr)
    if len(classes) == 1:
        raise HatezooError(
            f"Every post has the label {classes[0]!r}. Training needs at least two classes."
        )
    for label in classes:
        if counts[label] == 1:
            raise HatezooError(
                f"The class {label!r} has only one row, at position {rows.index(label)}. "
                "Add more, merge it with another class, or drop it."
            )
    indices = {label: index for index, label in enumerate(classes)}
    return classes, np.array([indices[label] for label in rows])


def label_array(classes: list[Any]) -> np.ndarray:
    """The classes as an array that changes none of their types."""
    types = set(map(type, classes))
    is_uniform = len(types) == 1 and types <= {str, int, float, bool}
    return np.array(classes, dtype=None if is_uniform else object)


def find_benign(classes: list[Any], targets: np.ndarray) -> int:
    """The index of the harmless class: the most frequent of those named like one, or of all."""
    named = [index for index, label in enumerate(classes) if _spelling(label) in _BENIGN_NAMES]
    counts = np.bincount(targets)
    return max(named or range(len(classes)), key=lambda index: counts[index])


def _spelling(label: Any) -> str:
    return "".join(filter(str.isalnum, str(label).casefold()))


def _column(values: Any, what: str) -> list[Any]:
    dimensions = getattr(values, "ndim", 1)
    if dimensions == 2 and values.shape[1] == 1:
        return list(np.asarray(values, dtype=object)[:, 0])
    if dimensions != 1:
        raise HatezooError(f"The {what} have the shape {values.shape}. Give one column of them.")
    if not isinstance(values, Iterable) or isinstance(values, str | bytes | Mapping | Set):
        raise HatezooError(f"The {what} must be a list or a Series, not {type(values).__name__}.")
    return list(values)


def _plain(label: Any) -> Any:
    return label.item() if isinstance(label, np.generic) else label


def _is_missing(value: Any) -> bool:
    """None, NaN, and pandas' NA and NaT."""
    if isinstance(value, float | np.floating):
        return not np.isfinite(value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")

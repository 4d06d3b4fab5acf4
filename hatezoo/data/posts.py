"""Checking the posts and labels that a caller passes in."""

from collections import Counter
from typing import Any

import numpy as np

from hatezoo.data.labels import as_column, is_missing, label_column, sounds_benign
from hatezoo.errors import HatezooError
from hatezoo.recipe import MAX_POST_LENGTH


def as_posts(texts: Any) -> list[str]:
    """A list of strings from one string, or from a list, Series or other column of them."""
    posts = [texts] if isinstance(texts, str) else as_column(texts, "posts")
    for position, post in enumerate(posts):
        if not isinstance(post, str):
            found = f"missing ({post})" if is_missing(post) else f"of type {type(post).__name__}"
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
    rows = label_column(labels)
    if len(rows) != posts:
        raise HatezooError(f"There are {posts:,} posts and {len(rows):,} labels. Give one each.")
    if not rows:
        raise HatezooError("There are no posts to train on. Supply labelled posts.")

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
    """The classes as an array, of dtype object if NumPy would otherwise convert their types."""
    types = set(map(type, classes))
    is_uniform = len(types) == 1 and types <= {str, int, float, bool}
    return np.array(classes, dtype=None if is_uniform else object)


def find_benign(classes: list[Any], targets: np.ndarray) -> int:
    """The index of the harmless class: the commonest with a name like `ok`, else the commonest."""
    named = [index for index, label in enumerate(classes) if sounds_benign(label)]
    counts = np.bincount(targets, minlength=len(classes))
    return max(named or range(len(classes)), key=lambda index: counts[index])

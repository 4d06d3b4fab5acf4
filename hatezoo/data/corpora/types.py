"""A corpus of labelled posts."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Corpus:
    """Posts as they were published: not cleaned, balanced or deduplicated.

    Attributes:
        name: The name that `load_corpus` knows it by.
        texts: The posts.
        labels: Each post's class.
        splits: Each post's official split or fold, or `None` where the authors give none.
        annotations: The corpus's further labels, by name. Each has a value for every post: 0, 1,
            a share of annotators between them, or `None` where it is unknown.
        columns: Further facts about each post, as text, such as its `language` or `target`. Posts
            with the same `group`, such as a post and its rewrite, must stay in one split.
    """

    name: str
    texts: list[str] = field(repr=False)
    labels: list[str] = field(repr=False)
    splits: list[str] | None = field(default=None, repr=False)
    annotations: Mapping[str, list[float | None]] = field(default_factory=dict, repr=False)
    columns: Mapping[str, list[str]] = field(default_factory=dict, repr=False)

"""A corpus as the cross-validated papers use it: cleaned once, with integer labels and splits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from hatezoo.data.corpora import Corpus
from hatezoo.preprocessing import Pipeline
from hatezoo.reproduce.folds import Split


@dataclass(frozen=True)
class Posts:
    """A corpus, cleaned and split."""

    texts: Sequence[str]
    pipeline: Pipeline
    cleaned: Sequence[str]
    classes: Sequence[str]
    labels: np.ndarray
    splits: Sequence[Split]

    @classmethod
    def of(
        cls,
        corpus: Corpus,
        classes: Sequence[str],
        pipeline: Pipeline,
        split: Callable[[np.ndarray], Sequence[Split]],
    ) -> "Posts":
        """`split` is given the labels, as indices into `classes`."""
        labels = np.array([classes.index(label) for label in corpus.labels])
        cleaned = [pipeline(text) for text in corpus.texts]
        return cls(corpus.texts, pipeline, cleaned, classes, labels, split(labels))

    def at(self, rows: np.ndarray) -> list[str]:
        """Some of the cleaned posts."""
        return [self.cleaned[row] for row in rows]

    def raw(self, rows: np.ndarray) -> list[str]:
        """Some of the posts as they were published."""
        return [self.texts[row] for row in rows]

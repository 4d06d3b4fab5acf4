"""What the word-based featurizers share: token ids, windows over long posts, and a word table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from hatezoo.errors import HatezooError
from hatezoo.preprocessing.vocabulary import Side, Vocabulary

if TYPE_CHECKING:
    from hatezoo.preprocessing.vectors import VectorSource


def window_spans(length: int, size: int) -> list[tuple[int, int]]:
    """Spans of `size` that cover `length` items. They overlap by half, so no phrase is split."""
    if length <= size:
        return [(0, length)]
    starts = [*range(0, length - size, max(size // 2, 1)), length - size]
    return [(start, start + size) for start in starts]


@dataclass(frozen=True)
class WordEncoder:
    """Turns cleaned posts, which are words joined by spaces, into `length` token ids each."""

    vocabulary: Vocabulary
    length: int
    pad: Side
    truncate: Side

    def __post_init__(self) -> None:
        if not self.vocabulary.words:
            raise HatezooError(
                "No words are left in the training posts after cleaning. "
                "Check that they are the right column, and in English."
            )

    def encode(self, cleaned: Sequence[str]) -> np.ndarray:
        """Token ids of shape `(posts, length)`."""
        posts = [post.split() for post in cleaned]
        return self.vocabulary.encode(posts, self.length, pad=self.pad, truncate=self.truncate)

    def windows(self, cleaned: str) -> list[str]:
        """Pieces of a post that `encode` takes whole. Words that it drops take up no room."""
        words = cleaned.split()
        if len(words) <= self.length:
            return [cleaned]
        known = self.vocabulary
        kept = [at for at, word in enumerate(words) if known.keep_unknown or word in known]
        edges = [0, *kept[1:], len(words)]
        spans = window_spans(max(len(kept), 1), self.length)
        return [" ".join(words[edges[start] : edges[stop]]) for start, stop in spans]

    def table(
        self, source: "VectorSource", cleaned: Sequence[str], *, seed: int, oov: str
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """A row for each token id, zeros for padding and unknown words; and what it was made of."""
        posts = [post.split() for post in cleaned]
        vectors = source.embed(self.vocabulary.words, posts=posts, seed=seed, oov=oov)
        record = {
            "name": source.name,
            "stands_in_for": source.stands_in_for,
            "coverage": round(vectors.coverage, 4),
        }
        return np.pad(vectors.matrix, [(self.vocabulary.first_id, 0), (0, 0)]), record

    def state(self) -> dict[str, Any]:
        """JSON data for `from_state`."""
        return {
            "words": self.vocabulary.words,
            "keep_unknown": self.vocabulary.keep_unknown,
            "length": self.length,
            "pad": self.pad,
            "truncate": self.truncate,
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        """Rebuild from `state()`."""
        vocabulary = Vocabulary(state["words"], state["keep_unknown"])
        return cls(vocabulary, state["length"], state["pad"], state["truncate"])

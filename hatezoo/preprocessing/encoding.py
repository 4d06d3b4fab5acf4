"""The base of the word featurizers: token ids, windows over long posts, and an embedding matrix."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from hatezoo.preprocessing.pipeline import Pipeline
from hatezoo.preprocessing.vocabulary import NO_WORD, Side, Vocabulary
from hatezoo.recipe import Config, Featurizer, Fitted, Inputs

if TYPE_CHECKING:
    from hatezoo.preprocessing.vectors import VectorSource

_SHORTEST_PART, _LONGEST_SEARCHED = 3, 24  # Characters.


def window_spans(length: int, size: int) -> list[tuple[int, int]]:
    """Spans of `size` that cover `length` items. They overlap by half, so no phrase is split."""
    if length <= size:
        return [(0, length)]
    starts = [*range(0, length - size, max(size // 2, 1)), length - size]
    return [(start, start + size) for start in starts]


def frequent_words(cleaned: Sequence[str], min_count: int, size: int | None = None) -> Vocabulary:
    """The words that occur `min_count` times or, where none does, all words.

    `size` is the most ids, those for padding and for unknown words included.
    """
    posts, limit = [post.split() for post in cleaned], size and size - 2
    for count in (min_count, 1):
        if words := Vocabulary.fit(posts, max_words=limit, min_count=count).words:
            break
    return Vocabulary(words or [NO_WORD], keep_unknown=True)


def padded(
    sequences: Sequence[Any], length: int | None = None, dtype: Any = np.int32
) -> np.ndarray:
    """A row for each sequence, cut to `length`, padded at the end and no wider than the longest."""
    sequences = [one[:length] for one in sequences]
    rows = np.zeros((len(sequences), max([1, *map(len, sequences)])), dtype)
    for row, values in zip(rows, sequences, strict=True):
        row[: len(values)] = values
    return rows


def trim_padding(ids: np.ndarray) -> np.ndarray:
    """Ids that are padded at the end, cut to the longest post but to no less than one column."""
    return ids[:, : max(np.count_nonzero(ids.any(axis=0)), 1)]


@dataclass(frozen=True)
class WordEncoder:
    """Turns cleaned posts, which are words joined by spaces, into `length` token ids each."""

    vocabulary: Vocabulary
    length: int
    pad: Side
    truncate: Side
    back_off: bool = False
    """Read an unknown word as the longest known word inside it. Where words take many prefixes and
    endings, as in Arabic, most forms are too rare to be in the vocabulary."""

    def split(self, cleaned: str) -> list[str]:
        """A post's words, as they are looked up."""
        words = cleaned.split()
        return list(map(self._known_part, words)) if self.back_off else words

    def _known_part(self, word: str) -> str:
        if word in self.vocabulary:
            return word
        head = word[:_LONGEST_SEARCHED]
        sizes = range(len(head), _SHORTEST_PART - 1, -1)
        parts = (head[at : at + size] for size in sizes for at in range(len(head) - size + 1))
        return next(filter(self.vocabulary.__contains__, parts), word)

    def encode(self, cleaned: Sequence[str]) -> np.ndarray:
        """Token ids of shape `(posts, length)`."""
        posts = [self.split(post) for post in cleaned]
        return self.vocabulary.encode(posts, self.length, pad=self.pad, truncate=self.truncate)

    def windows(self, cleaned: str) -> list[str]:
        """Pieces of a post that `encode` takes whole. Words that it drops take up no room."""
        words = cleaned.split()
        if len(words) <= self.length:
            return [cleaned]
        known = self.vocabulary
        read = enumerate(self.split(cleaned))
        kept = [at for at, word in read if known.keep_unknown or word in known]
        edges = [0, *kept[1:], len(words)]
        spans = window_spans(max(len(kept), 1), self.length)
        return [" ".join(words[edges[start] : edges[stop]]) for start, stop in spans]

    def embedding_matrix(
        self, source: "VectorSource", cleaned: Sequence[str], *, seed: int, oov: str
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """A row for each token id, zeros for padding and unknown words; and their source."""
        posts = [post.split() for post in cleaned]
        vectors = source.embed(self.vocabulary.words, posts=posts, seed=seed, oov=oov)
        matrix = np.pad(vectors.matrix, [(self.vocabulary.first_id, 0), (0, 0)])
        return matrix, source.record(vectors.coverage)

    def state(self) -> dict[str, Any]:
        """JSON data for `from_state`."""
        return {
            "words": self.vocabulary.words,
            "keep_unknown": self.vocabulary.keep_unknown,
            "length": self.length,
            "pad": self.pad,
            "truncate": self.truncate,
            **({"back_off": True} if self.back_off else {}),
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        """Rebuild from `state()`."""
        vocabulary = Vocabulary(state["words"], state["keep_unknown"])
        sides = state["pad"], state["truncate"]
        return cls(vocabulary, state["length"], *sides, state.get("back_off", False))


@dataclass(frozen=True)
class WordFeaturizer(Featurizer):
    """Cleans posts, and encodes their words as the input `tokens`. A subclass adds `fit`.

    One with further inputs gives them fields with defaults, and extends `state`, `from_state` and
    `encode`.
    """

    pipeline: Pipeline
    words: WordEncoder | None
    """None in a model that reads only characters."""

    @classmethod
    def from_state(cls, config: Any, state: Mapping[str, Any]) -> Self:
        words = WordEncoder.from_state(state["words"]) if state["words"] else None
        return cls(Pipeline.from_config(state["cleaning"]), words)

    def state(self) -> dict[str, Any]:
        words = self.words.state() if self.words else None
        return {"cleaning": self.pipeline.to_config(), "words": words}

    def clean(self, text: str) -> str:
        return self.pipeline(text)

    def windows(self, cleaned: str) -> list[str]:
        return self.words.windows(cleaned) if self.words else [cleaned]

    def width(self, window: str) -> int:
        return self.words.vocabulary.count(self.words.split(window)) if self.words else len(window)

    def encode(self, cleaned: Sequence[str]) -> Inputs:
        return {"tokens": self.words.encode(cleaned)} if self.words else {}

    def with_vectors(
        self,
        config: Config,
        source: "VectorSource | None",
        cleaned: Sequence[str],
        seed: int,
        oov: str = "uniform",
    ) -> Fitted:
        """The result of `fit`, with the words' vectors from `source`, if any, as `embeddings`.

        The config gets their `vocab_size` and `embedding_dim`.
        """
        if self.words is None:
            return Fitted(self, config)
        config = config.updated({"vocab_size": self.words.vocabulary.size})
        if source is None:
            return Fitted(self, config)
        matrix, vectors = self.words.embedding_matrix(source, cleaned, seed=seed, oov=oov)
        config = config.updated({"embedding_dim": matrix.shape[1]})
        return Fitted(self, config, {"embeddings": matrix}, {"vectors": vectors})

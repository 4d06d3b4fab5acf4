"""From posts to the inputs of Kapil et al.'s models: token ids and character codes."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from hatezoo.kapil.cleaning import cleaning_pipeline, read_spellings
from hatezoo.kapil.config import MAX_CHARACTERS, KapilConfig
from hatezoo.preprocessing import Pipeline, Vocabulary
from hatezoo.preprocessing.encoding import WordEncoder, window_spans
from hatezoo.recipe import Featurizer, Fitted, Inputs

if TYPE_CHECKING:
    from hatezoo.preprocessing.vectors import VectorSource


@dataclass(frozen=True)
class KapilFeaturizer(Featurizer):
    """The fitted text side of one of the thirteen models."""

    pipeline: Pipeline
    words: WordEncoder | None
    use_characters: bool

    @classmethod
    def fit(cls, config: KapilConfig, texts: Sequence[str], seed: int) -> Fitted:
        from hatezoo.preprocessing.vectors import choose_vectors

        pipeline = cleaning_pipeline(read_spellings(config.spellings))
        source = None
        if config.use_words:
            source = choose_vectors(config.vectors, default=config.paper_vectors)
        return cls.fit_cleaned(config, pipeline, [pipeline(text) for text in texts], source, seed)

    @classmethod
    def fit_cleaned(
        cls,
        config: KapilConfig,
        pipeline: Pipeline,
        cleaned: Sequence[str],
        source: "VectorSource | None",
        seed: int,
    ) -> Fitted:
        """`fit` for posts that `pipeline` has cleaned. Only the CharCNN alone has no `source`."""
        if source is None:
            return Fitted(cls(pipeline, None, config.use_characters), config)
        words = WordEncoder(fit_vocabulary(config, cleaned), config.max_length, "end", "end")
        table, vectors = words.table(source, cleaned, seed=seed, oov="uniform")
        rows, columns = table.shape
        return Fitted(
            cls(pipeline, words, config.use_characters),
            config.updated({"vocab_size": rows, "embedding_dim": columns}),
            {"embeddings": table},
            {"vectors": vectors},
        )

    @classmethod
    def from_state(cls, config: KapilConfig, state: Mapping[str, Any]) -> Self:
        words = WordEncoder.from_state(state["words"]) if config.use_words else None
        return cls(Pipeline.from_config(state["cleaning"]), words, config.use_characters)

    def state(self) -> dict[str, Any]:
        return {
            "cleaning": self.pipeline.to_config(),
            "words": self.words.state() if self.words else None,
        }

    def clean(self, text: str) -> str:
        return self.pipeline(text)

    def windows(self, cleaned: str) -> list[str]:
        if self.words and not self.use_characters:
            return self.words.windows(cleaned)
        return _windows(cleaned, self.words.length if self.words else MAX_CHARACTERS)

    def encode(self, cleaned: Sequence[str]) -> Inputs:
        inputs = {}
        if self.words:
            # The network takes any width, and padding changes nothing but the time.
            tokens = self.words.encode(cleaned)
            inputs["tokens"] = tokens[:, : max(np.count_nonzero(tokens.any(axis=0)), 1)]
        if self.use_characters:
            inputs["characters"] = character_codes(cleaned)
        return inputs


def fit_vocabulary(config: KapilConfig, cleaned: Sequence[str]) -> Vocabulary:
    """The words that get a row of their own. Where none is frequent enough, all of them do."""
    posts = [post.split() for post in cleaned]
    limit = config.vocab_size - 2
    frequent = Vocabulary.fit(posts, max_words=limit, min_count=config.min_count, keep_unknown=True)
    return frequent if frequent.words else Vocabulary.fit(posts, max_words=limit, keep_unknown=True)


def character_codes(posts: Sequence[str]) -> np.ndarray:
    """The code points of each post's first 256 characters, padded at the end with zeros."""
    codes = np.array([post[:MAX_CHARACTERS] for post in posts], dtype=f"U{MAX_CHARACTERS}")
    return codes.view(np.int32).reshape(len(posts), MAX_CHARACTERS)


def _windows(cleaned: str, max_words: int) -> list[str]:
    """Runs of whole words that fit both inputs, each starting halfway through the one before."""
    words = [
        word[start:stop]
        for word in cleaned.split()
        for start, stop in window_spans(len(word), MAX_CHARACTERS)
    ]
    offsets = [0, *accumulate(len(word) + 1 for word in words)]
    windows, start, covered = [], 0, 0
    while covered < len(words):
        fitting = bisect_right(offsets, offsets[start] + MAX_CHARACTERS + 1) - 1
        stop = min(fitting, start + max_words)
        if stop > covered:
            windows.append(" ".join(words[start:stop]))
            covered = stop
        start = (start + stop + 1) // 2
    return windows or [cleaned]

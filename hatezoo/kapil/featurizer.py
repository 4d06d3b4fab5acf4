"""From posts to the inputs of Kapil et al.'s models: token ids and character codes."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from hatezoo.kapil.cleaning import cleaning_pipeline, read_spellings
from hatezoo.kapil.config import MAX_CHARACTERS, KapilConfig
from hatezoo.preprocessing import Pipeline, Vocabulary
from hatezoo.preprocessing.encoding import (
    WordEncoder,
    WordFeaturizer,
    frequent_words,
    trim_padding,
    window_spans,
)
from hatezoo.preprocessing.vocabulary import shared_words
from hatezoo.recipe import Fitted, Inputs

if TYPE_CHECKING:
    from hatezoo.preprocessing.vectors import VectorSource


@dataclass(frozen=True)
class KapilFeaturizer(WordFeaturizer):
    """The featurizer of one of the thirteen models."""

    use_characters: bool = False

    @classmethod
    def fit(cls, config: KapilConfig, texts: Sequence[str], seed: int) -> Fitted:
        from hatezoo.preprocessing.vectors import choose_vectors

        pipeline = cleaning_pipeline(read_spellings(config.spellings))
        cleaned, source = [pipeline(text) for text in texts], None
        if config.use_words:
            cleaned = shared_words(texts, cleaned, config.min_posts)
            source = choose_vectors(config.vectors, default=config.paper_vectors)
        return cls.fit_cleaned(config, pipeline, cleaned, source, seed)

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
        words = None
        if config.use_words:
            words = WordEncoder(fit_vocabulary(config, cleaned), config.max_length, "end", "end")
        featurizer = cls(pipeline, words, config.use_characters)
        return featurizer.with_vectors(config, source, cleaned, seed)

    @classmethod
    def from_state(cls, config: KapilConfig, state: Mapping[str, Any]) -> Self:
        return replace(super().from_state(config, state), use_characters=config.use_characters)

    def windows(self, cleaned: str) -> list[str]:
        if not self.use_characters:
            return super().windows(cleaned)
        max_words = self.words.length if self.words else MAX_CHARACTERS
        if len(cleaned) <= MAX_CHARACTERS and len(words := cleaned.split()) <= max_words:
            return [" ".join(words) or cleaned]
        return _windows(cleaned, max_words)

    def encode(self, cleaned: Sequence[str]) -> Inputs:
        # The network takes any width, and padding changes nothing but the time.
        inputs = {name: trim_padding(ids) for name, ids in super().encode(cleaned).items()}
        if self.use_characters:
            inputs["characters"] = character_codes(cleaned)
        return inputs


def fit_vocabulary(config: KapilConfig, cleaned: Sequence[str]) -> Vocabulary:
    """The words that get a row of their own in the embedding matrix."""
    return frequent_words(cleaned, config.min_count, config.vocab_size)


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

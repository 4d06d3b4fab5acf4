"""From posts to the baselines' inputs: ids of words, and of characters or their bigrams."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

from hatezoo.baselines.networks.config import BaselineConfig
from hatezoo.bicaps.featurizer import BiCapsFeaturizer
from hatezoo.deephate.cleaning import cleaning_pipeline
from hatezoo.preprocessing import Pipeline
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

_SPACE = "␣"


@dataclass(frozen=True)
class BaselineFeaturizer(WordFeaturizer):
    """The featurizer of DeepHate's baselines."""

    characters: WordEncoder | None = None
    """Encodes the characters or bigrams that `_character_tokens` separates with spaces."""
    in_bigrams: bool = False

    @classmethod
    def fit(cls, config: BaselineConfig, texts: Sequence[str], seed: int) -> Fitted:
        pipeline = cleaning_pipeline()
        cleaned = [pipeline(text) for text in texts]
        return cls.fit_cleaned(config, pipeline, cleaned, _vector_source(config), seed, texts)

    @classmethod
    def fit_cleaned(
        cls,
        config: BaselineConfig,
        pipeline: Pipeline,
        cleaned: Sequence[str],
        source: "VectorSource | None",
        seed: int,
        texts: Sequence[str] = (),
    ) -> Fitted:
        """`fit` for posts that `pipeline` has cleaned. No `source` means random vectors.

        Only `min_posts` needs the raw `texts`.
        """

        def encoder(posts: Sequence[str], rows: int, length: int) -> WordEncoder:
            shared = shared_words(texts, posts, config.min_posts)
            return WordEncoder(frequent_words(shared, config.min_count, rows), length, "end", "end")

        words = characters = None
        in_bigrams = config.reads == "bigrams"
        if config.use_words:
            words = encoder(cleaned, config.vocab_size, config.max_length)
        if config.use_characters:
            spelled = [_character_tokens(post, in_bigrams) for post in cleaned]
            characters = encoder(spelled, config.char_vocab_size, config.max_characters)
        featurizer = cls(pipeline, words, characters, in_bigrams)
        return featurizer.with_vectors(config, source, cleaned, seed)

    @classmethod
    def from_state(cls, config: BaselineConfig, state: Mapping[str, Any]) -> Self:
        characters = WordEncoder.from_state(state["characters"]) if config.use_characters else None
        base = super().from_state(config, state)
        return replace(base, characters=characters, in_bigrams=config.reads == "bigrams")

    def state(self) -> dict[str, Any]:
        characters = self.characters.state() if self.characters else None
        return {**super().state(), "characters": characters}

    def windows(self, cleaned: str) -> list[str]:
        pieces = super().windows(cleaned)
        if self.characters is None:
            return pieces
        size = self.characters.length
        return [piece[at:stop] for piece in pieces for at, stop in window_spans(len(piece), size)]

    def encode(self, cleaned: Sequence[str]) -> Inputs:
        inputs = super().encode(cleaned)
        if self.characters:
            spelled = [_character_tokens(post, self.in_bigrams) for post in cleaned]
            inputs["characters"] = self.characters.encode(spelled)
        # The networks take any width, and padding changes nothing but the time.
        return {name: trim_padding(ids) for name, ids in inputs.items()}


class ComparedFeaturizer(BiCapsFeaturizer):
    """BiCapsHate's featurizer, set up from a `ComparedConfig`."""

    @classmethod
    def fit(cls, config: Any, texts: Sequence[str], seed: int) -> Fitted:
        fitted = super().fit(config.featurizer_config, texts, seed)
        rows, columns = fitted.tables["embeddings"].shape
        return replace(fitted, config=replace(config, vocab_size=rows, embedding_dim=columns))


def _character_tokens(cleaned: str, in_bigrams: bool) -> str:
    """The post as space-separated characters, or as the bigrams that end on each character."""
    characters = _SPACE.join(cleaned.split())
    return " ".join(map("".join, pairwise(_SPACE + characters)) if in_bigrams else characters)


def _vector_source(config: BaselineConfig) -> "VectorSource | None":
    if not config.use_words or config.vectors == "random":
        return None
    from hatezoo.preprocessing.vectors import choose_vectors

    source = choose_vectors(config.vectors, default="glove-6b-300")
    # The paper names no vectors for its baselines, so those that a user names are no stand-in.
    return source if config.vectors == "auto" else replace(source, stands_in_for=None)

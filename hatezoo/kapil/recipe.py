"""The settings and featurizer of Kapil et al.'s thirteen models, and their entries in the zoo.

The default settings are their best, row 12 of Table 3.
"""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, cycle
from string import ascii_lowercase
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from hatezoo.errors import HatezooError
from hatezoo.kapil.cleaning import cleaning_pipeline, read_spellings
from hatezoo.preprocessing import Pipeline, Vocabulary, steps
from hatezoo.preprocessing.encoding import (
    WordEncoder,
    WordFeaturizer,
    frequent_words,
    trim_padding,
    window_spans,
)
from hatezoo.preprocessing.language import WORDS_ONLY, clean_training_posts, reads_english
from hatezoo.preprocessing.vocabulary import document_frequencies, shared_words
from hatezoo.recipe import Config, Fitted, Inputs, Recipe, cite

if TYPE_CHECKING:
    from hatezoo.preprocessing.vectors import VectorSource

MAX_CHARACTERS = 256
"""How much of a post the CharCNN reads."""

VECTOR_SETS = {
    "word2vec": "word2vec-google-news-300",
    "glove": "glove-twitter-100",
    "fasttext": "fasttext-wiki-en-300",
}
"""The paper's three sets of word vectors (section 3.1), and their names in the catalogue."""


@dataclass(frozen=True, kw_only=True)
class KapilConfig(Config):
    """Everything that shapes one of the thirteen models, from cleaning to training."""

    num_classes: int = 3
    epochs: int = 12
    learning_rate: float | None = 0.003

    # Which row of Table 3
    word_network: Literal["cnn", "lstm", "bilstm", "none"] = "bilstm"
    vector_set: Literal["word2vec", "glove", "fasttext"] = "glove"
    use_characters: bool = True

    # Text
    max_length: int = 100
    vocab_size: int = 20_000
    """The most rows in the embedding matrix, those for padding and unknown words included."""
    min_count: int = 2
    """A word that is rarer than this in the training posts counts as unknown."""
    spellings: str | None = None
    """A file that adds to the dictionary: on each line a word, a comma or tab, its correction."""

    # Word vectors
    vectors: str = "auto"
    """A name or a file. `auto` is `vector_set`, or a stand-in where that cannot be had."""
    embedding_dim: int | None = None
    """Only for random embeddings. None is the dimension of `vector_set`."""
    train_embeddings: bool = True

    # Network
    dropout: float = 0.5
    """On the word embeddings."""
    lstm_units: int = 100
    lstm_layers: int = 1
    word_filters: int = 100
    """For each of the word CNN's three windows."""
    char_filters: int = 128
    """For each of the CharCNN's two convolutions."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.use_words or self.use_characters):
            raise HatezooError("The model would read nothing. Set word_network or use_characters.")
        if self.vocab_size < 3:
            raise HatezooError(f"vocab_size must be at least 3, not {self.vocab_size}.")

    @property
    def use_words(self) -> bool:
        """Whether the model has a word branch."""
        return self.word_network != "none"

    @property
    def paper_vectors(self) -> str:
        """The catalogue's name for `vector_set`."""
        return VECTOR_SETS[self.vector_set]


@dataclass(frozen=True)
class KapilFeaturizer(WordFeaturizer):
    """The featurizer of one of the thirteen models."""

    use_characters: bool = False
    alphabet: str = ""
    """Outside English: the training posts' characters, the commonest first. They take the columns
    of a to z in turn, so those of a script with more than 26 share columns."""

    @classmethod
    def fit(cls, config: KapilConfig, texts: Sequence[str], seed: int) -> Fitted:
        from hatezoo.preprocessing.vectors import choose_vectors

        spellings = read_spellings(config.spellings)
        other = Pipeline([*WORDS_ONLY.steps, steps.CorrectSpellings(spellings)])
        config, pipeline, cleaned = clean_training_posts(
            config, texts, cleaning_pipeline(spellings), other
        )
        source, alphabet = None, ""
        if config.use_characters and not reads_english(config):
            counts = document_frequencies(texts, cleaned, set, config.min_posts)
            alphabet = "".join(sorted(counts.keys() - {" "}, key=lambda one: (-counts[one], one)))
        if config.use_words:
            cleaned = shared_words(texts, cleaned, config.min_posts)
            source = choose_vectors(
                config.vectors, default=config.paper_vectors, language=config.language
            )
        return cls.fit_cleaned(config, pipeline, cleaned, source, seed, alphabet)

    @classmethod
    def fit_cleaned(
        cls,
        config: KapilConfig,
        pipeline: Pipeline,
        cleaned: Sequence[str],
        source: "VectorSource | None",
        seed: int,
        alphabet: str = "",
    ) -> Fitted:
        """`fit` for posts that `pipeline` has cleaned. Only the CharCNN alone has no `source`."""
        words = None
        if config.use_words:
            words = WordEncoder(fit_vocabulary(config, cleaned), config.max_length, "end", "end")
        featurizer = cls(pipeline, words, config.use_characters, alphabet)
        return featurizer.with_vectors(config, source, cleaned, seed)

    @classmethod
    def from_state(cls, config: KapilConfig, state: Mapping[str, Any]) -> Self:
        base, alphabet = super().from_state(config, state), state.get("alphabet", "")
        return replace(base, use_characters=config.use_characters, alphabet=alphabet)

    def state(self) -> dict[str, Any]:
        return super().state() | ({"alphabet": self.alphabet} if self.alphabet else {})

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
        if self.alphabet:
            as_latin = dict(zip(map(ord, self.alphabet), cycle(ascii_lowercase)))
            cleaned = [post.translate(as_latin) for post in cleaned]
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


_TITLES = {
    "cnn": "CNN",
    "lstm": "LSTM",
    "bilstm": "BiLSTM",
    "word2vec": "word2vec",
    "glove": "GloVe",
    "fasttext": "fastText",
}

_ROWS: list[dict[str, Any]] = [
    *(
        {"word_network": network, "vector_set": vectors, "use_characters": False}
        for vectors in ("word2vec", "glove", "fasttext")
        for network in ("cnn", "lstm", "bilstm")
    ),
    {"word_network": "none"},
    {"word_network": "lstm", "vector_set": "glove"},
    {"word_network": "bilstm", "vector_set": "glove"},
    {"word_network": "bilstm", "vector_set": "fasttext"},
]


def _title(config: KapilConfig) -> str:
    """What Table 3 calls a model, such as `BiLSTM(GloVe) + CharCNN`."""
    parts = []
    if config.use_words:
        parts.append(f"{_TITLES[config.word_network]}({_TITLES[config.vector_set]})")
    if config.use_characters:
        parts.append("CharCNN")
    return " + ".join(parts)


def _recipe(row: int, config: KapilConfig) -> Recipe:
    words = f"-{config.word_network}-{config.vector_set}" if config.use_words else ""
    return Recipe(
        name=f"kapil{words}{'-charcnn' if config.use_characters else ''}",
        summary=f"{_title(config)}: model {row} of Kapil et al. (2019)",
        config=config,
        featurizer=KapilFeaturizer,
        model_module="hatezoo.kapil.model",
        supports_multi_label=True,
        citation=cite("kapil2019investigating"),
        practical={"epochs": 30, "batch_size": 32, "learning_rate": 0.002},
    )


MODELS = {row: KapilConfig.of(settings) for row, settings in enumerate(_ROWS, start=1)}
"""Table 3's rows, by number."""

RECIPES = [_recipe(row, config) for row, config in MODELS.items()]

fit_featurizer = next(one for one in RECIPES if one.config == KapilConfig()).fit_featurizer

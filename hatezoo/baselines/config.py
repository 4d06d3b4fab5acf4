"""The settings of the neural baselines. DeepHate's paper gives none, so most are ours."""

from dataclasses import dataclass
from typing import Literal

from hatezoo.errors import HatezooError
from hatezoo.recipe import Config


@dataclass(frozen=True, kw_only=True)
class BaselineConfig(Config):
    """Everything that shapes a baseline: a `network` over each sequence that it `reads`."""

    network: Literal["cnn", "lstm", "cnn-gru"] = "cnn"
    reads: Literal["words", "chars", "bigrams", "words+chars"] = "words"
    epochs: int = 6
    learning_rate: float | None = 0.003

    # Words
    max_length: int = 30
    min_count: int = 3
    """A word, character or bigram that is rarer in the training posts counts as unknown."""
    vocab_size: int = 20_000
    """The most rows in the word table, those for padding and unknown words included."""
    vectors: str = "random"
    """A name or a file. `auto` is DeepHate's GloVe, or a stand-in where that cannot be had."""
    embedding_dim: int = 100
    """Only for a random table: real vectors bring their own."""
    embedding_dropout: float = 0.5

    # Characters, or their bigrams
    max_characters: int = 140
    char_vocab_size: int = 1_000
    """The rows of their table, however many the training posts fill."""
    char_embedding_dim: int = 16

    # Network
    filters: int = 50
    """For each window of a convolution."""
    recurrent_units: int = 64
    dropout: float = 0.2
    """Before the output layer."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("vocab_size", "char_vocab_size"):
            if getattr(self, name) < 3:
                raise HatezooError(f"{name} must be at least 3, not {getattr(self, name)}.")

    @property
    def use_words(self) -> bool:
        """Whether the model has the input `tokens`."""
        return self.reads in ("words", "words+chars")

    @property
    def use_characters(self) -> bool:
        """Whether the model has the input `characters`, which holds characters or bigrams."""
        return self.reads != "words"

"""The settings of a fine-tuned BERT."""

from dataclasses import dataclass

from hatezoo.recipe import Config


@dataclass(frozen=True, kw_only=True)
class BertConfig(Config):
    """A checkpoint, and training within the ranges of Devlin et al. (2019)."""

    checkpoint: str = "bert"
    """One of `CHECKPOINTS`, any `owner/name` on Hugging Face, or a folder."""
    max_length: int = 126
    """Word pieces, not counting the two that mark a post's start and end."""
    dropout: float = 0.1
    epochs: int = 2
    batch_size: int = 16
    learning_rate: float | None = 2e-5

    # The checkpoint decides these.
    vocab_size: int = 30_522
    hidden_dim: int = 768
    intermediate_dim: int = 3072
    num_layers: int = 12
    num_heads: int = 12
    norm_epsilon: float = 1e-12

"""The settings of the compared networks. BiCapsHate's paper gives the 128s; the rest are ours."""

from dataclasses import dataclass, fields
from typing import Literal

from hatezoo.bicaps.config import BiCapsConfig
from hatezoo.recipe import Config


@dataclass(frozen=True, kw_only=True)
class ComparedConfig(Config):
    """A `network` over BiCapsHate's words and word table, trained as that is."""

    network: Literal[
        "dnn", "cnn", "lstm", "bilstm", "gru", "bigru", "ding", "mossie-wang", "roy"
    ] = "dnn"
    units: int = 128
    """In each hidden or recurrent layer, and the filters of each convolution."""
    dropout: float = 0.5
    epochs: int = 50

    # As in `BiCapsConfig`
    max_length: int = 20
    vocab_size: int = 5000
    keep_stop_words: bool = False
    keep_hashtags: bool = False
    vectors: str = "auto"
    oov: Literal["uniform", "zeros"] = "uniform"
    embedding_dim: int = 100
    train_embeddings: bool = False

    @property
    def text_side(self) -> BiCapsConfig:
        """The BiCapsHate that reads the same words, padded at the end and without features."""
        names = {item.name for item in fields(BiCapsConfig)}
        shared = {name: value for name, value in self.to_dict().items() if name in names}
        return BiCapsConfig(variant="paper", use_features=False, **shared)

"""The networks that Cao, Lee and Hoang (2020) compare DeepHate with, in their section 5.1.

Posts are padded at the end, every layer is causal, and pooling skips the padding. So a
post's score does not depend on the width of its batch.
"""

from collections.abc import Mapping
from typing import Any

import keras
from keras import layers, ops
from numpy.typing import ArrayLike

from hatezoo.baselines.networks.pooling import conv_max_pool, float_mask, masked_max
from hatezoo.baselines.networks.recipe import BaselineConfig
from hatezoo.layers.dropout import FastDropout
from hatezoo.layers.embedding import word_embedding
from hatezoo.layers.gru import PortableGRU
from hatezoo.layers.head import output_head
from hatezoo.layers.lstm import FastLSTM, Tensor
from hatezoo.layers.training import compile_classifier

CNN_WINDOWS = {"word": (1, 2, 3), "char": (3, 4, 5)}
CNN_GRU_WINDOW = CNN_GRU_POOL = 4


def build_model(
    cfg: BaselineConfig | Mapping[str, Any] | None = None, embeddings: ArrayLike | None = None
) -> keras.Model:
    """Build and compile a baseline.

    Args:
        cfg: A config, or a dict of changes to the CNN on words.
        embeddings: The embedding matrix: a row per token id, 0 for padding. Its shape overrules
            `vocab_size` and `embedding_dim`. By default it is random.

    Returns:
        A model from `tokens`, `characters` or both, each `(batch, any length)` and padded at the
        end, to a probability per class. It trains on integer labels.
    """
    cfg = BaselineConfig.of(cfg)
    network = _NETWORKS[cfg.network]
    inputs, branches = [], []
    if cfg.use_words:
        inputs.append(tokens := keras.Input((None,), dtype="int32", name="tokens"))
        shape = (cfg.vocab_size, cfg.embedding_dim)
        words = word_embedding(embeddings, shape, trainable=True, masking=False)(tokens)
        words = FastDropout(cfg.embedding_dropout, name="embedding_dropout")(words)
        branches += network(cfg, words, ops.not_equal(tokens, 0), "word")
    if cfg.use_characters:
        inputs.append(characters := keras.Input((None,), dtype="int32", name="characters"))
        char_embedding = layers.Embedding(
            cfg.char_vocab_size,
            cfg.char_embedding_dim,
            # With Keras's small default scale, an LSTM learns very slowly at first.
            embeddings_initializer=keras.initializers.RandomUniform(-1, 1),
            name="char_embedding",
        )
        branches += network(cfg, char_embedding(characters), ops.not_equal(characters, 0), "char")
    features = FastDropout(cfg.dropout, name="dropout")(ops.concatenate(branches, axis=-1))
    output = output_head(features, cfg)
    return compile_classifier(keras.Model(inputs, output, name="baseline"), cfg)


def _cnn(cfg: BaselineConfig, embedded: Tensor, mask: Tensor, unit: str) -> list[Tensor]:
    """Three convolutions side by side. On words and characters at once, this is HybridCNN."""
    return conv_max_pool(embedded, mask, cfg.filters, CNN_WINDOWS[unit], unit)


def _lstm(cfg: BaselineConfig, embedded: Tensor, mask: Tensor, unit: str) -> list[Tensor]:
    lstm = FastLSTM(cfg.recurrent_units, return_sequences=True, name=f"{unit}_lstm")
    return [masked_max(lstm(embedded, mask=mask), mask)]


def _cnn_gru(cfg: BaselineConfig, embedded: Tensor, mask: Tensor, unit: str) -> list[Tensor]:
    """Zhang, Robinson and Tepper (2018): a GRU over the pooled maps of one convolution."""
    maps = layers.Conv1D(
        cfg.filters, CNN_GRU_WINDOW, padding="causal", activation="relu", name=f"{unit}_conv"
    )(embedded)
    # After ReLU, zeros never change a maximum. They complete the last pooling window.
    maps = layers.ZeroPadding1D((0, CNN_GRU_POOL - 1))(maps * float_mask(mask))
    pooled = layers.MaxPooling1D(CNN_GRU_POOL, name=f"{unit}_pool")(maps)
    states = PortableGRU(cfg.recurrent_units, return_sequences=True, name=f"{unit}_gru")(pooled)
    return [masked_max(states, mask[:, ::CNN_GRU_POOL])]


_NETWORKS = {"cnn": _cnn, "lstm": _lstm, "cnn-gru": _cnn_gru}

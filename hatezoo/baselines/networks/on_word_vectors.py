"""The networks that Kamal et al. (2023) compare BiCapsHate with, in their section V-C."""

from collections.abc import Mapping
from typing import Any

import keras
from keras import layers, ops
from numpy.typing import ArrayLike

from hatezoo.baselines.networks.pooling import conv_max_pool, float_mask, masked_max
from hatezoo.baselines.networks.recipe import ComparedConfig
from hatezoo.bicaps.layers import CapsuleLayer
from hatezoo.layers.dropout import FastDropout
from hatezoo.layers.embedding import word_embedding
from hatezoo.layers.gru import PortableGRU
from hatezoo.layers.head import output_head
from hatezoo.layers.lstm import FastLSTM, Tensor
from hatezoo.layers.training import compile_classifier

CNN_WINDOWS, ROY_WINDOWS = (3,), (2, 3, 4)


def build_model(
    cfg: ComparedConfig | Mapping[str, Any] | None = None, embeddings: ArrayLike | None = None
) -> keras.Model:
    """A compiled model from `tokens`, padded at the end, to a probability per class.

    `embeddings` is the embedding matrix, as for BiCapsHate's `build_model`.
    """
    cfg = ComparedConfig.of(cfg)
    tokens = keras.Input((cfg.max_length,), dtype="int32", name="tokens")
    shape = (cfg.vocab_size, cfg.embedding_dim)
    words = word_embedding(embeddings, shape, trainable=cfg.train_embeddings, masking=False)(tokens)
    pooled = _NETWORKS[cfg.network](cfg.units, words, ops.not_equal(tokens, 0))
    pooled = FastDropout(cfg.dropout, name="dropout")(pooled)
    output = output_head(pooled, cfg)
    return compile_classifier(keras.Model(tokens, output, name=cfg.network), cfg)


def _dnn(units: int, words: Tensor, mask: Tensor) -> Tensor:
    weights = float_mask(mask)
    mean = ops.sum(words * weights, axis=1) / ops.maximum(ops.sum(weights, axis=1), 1)
    hidden = layers.Dense(units, activation="relu", name="hidden")(mean)
    return layers.Dense(units, activation="relu", name="hidden_2")(hidden)


def _cnn(units: int, words: Tensor, mask: Tensor) -> Tensor:
    return conv_max_pool(words, mask, units, CNN_WINDOWS, "word")[0]


def _roy(units: int, words: Tensor, mask: Tensor) -> Tensor:
    pooled = ops.concatenate(conv_max_pool(words, mask, units, ROY_WINDOWS, "word"), axis=-1)
    return layers.Dense(units, activation="relu", name="hidden")(pooled)


def _lstm(units: int, words: Tensor, mask: Tensor) -> Tensor:
    return masked_max(FastLSTM(units, return_sequences=True, name="lstm")(words, mask=mask), mask)


def _bilstm(units: int, words: Tensor, mask: Tensor) -> Tensor:
    lstm = FastLSTM(units, return_sequences=True, go_backwards=True, name="lstm_bwd")
    backward = masked_max(lstm(words, mask=mask), mask[:, ::-1])
    return ops.concatenate([_lstm(units, words, mask), backward], axis=-1)


def _gru(units: int, words: Tensor, mask: Tensor) -> Tensor:
    return masked_max(PortableGRU(units, return_sequences=True, name="gru")(words), mask)


def _bigru(units: int, words: Tensor, mask: Tensor) -> Tensor:
    return masked_max(_bidirectional_gru(units, words, mask, "bigru"), mask)


def _ding(units: int, words: Tensor, mask: Tensor) -> Tensor:
    states = _bidirectional_gru(units, words, mask, "bigru")
    states = _bidirectional_gru(units, states, mask, "bigru_2")
    return layers.Flatten(name="flatten")(CapsuleLayer(name="capsules")(states, mask=mask))


def _mossie_wang(units: int, words: Tensor, mask: Tensor) -> Tensor:
    return _lstm(units, PortableGRU(units, return_sequences=True, name="gru")(words), mask)


def _bidirectional_gru(units: int, sequence: Tensor, mask: Tensor, name: str) -> Tensor:
    gru = PortableGRU(units, return_sequences=True, name="gru")
    return layers.Bidirectional(gru, name=name)(sequence, mask=mask)


_NETWORKS = {
    "dnn": _dnn,
    "cnn": _cnn,
    "lstm": _lstm,
    "bilstm": _bilstm,
    "gru": _gru,
    "bigru": _bigru,
    "ding": _ding,
    "mossie-wang": _mossie_wang,
    "roy": _roy,
}

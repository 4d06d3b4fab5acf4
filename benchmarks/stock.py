"""The zoo's networks as one would first write them, in stock Keras layers."""

from typing import Any

import keras
from keras import layers, ops

from hatezoo.bicaps.config import BiCapsConfig
from hatezoo.layers.training import compile_classifier


class Capsules(layers.Layer):
    """The released code's routing, one einsum per equation."""

    def __init__(self, cfg: BiCapsConfig) -> None:
        super().__init__()
        self.cfg = cfg

    def build(self, shape: tuple[int, ...]) -> None:
        self.kernel = self.add_weight((shape[-1], self.cfg.num_capsules * self.cfg.capsule_dim))

    def call(self, states: Any) -> Any:
        shape = (-1, states.shape[1], self.cfg.num_capsules, self.cfg.capsule_dim)
        predictions = ops.reshape(states @ self.kernel, shape)
        logits = ops.zeros_like(predictions[..., 0])
        for _ in range(self.cfg.routings):
            sums = ops.einsum("btj,btjd->bjd", ops.softmax(logits), predictions)
            capsules = sums / ops.sqrt(ops.sum(sums**2, axis=-1, keepdims=True) + 1e-7)
            logits = ops.einsum("bjd,btjd->btj", capsules, predictions)
        return capsules


class Attention(layers.Layer):
    """Eq. 7-9."""

    def build(self, shape: tuple[int, ...]) -> None:
        self.kernel = self.add_weight((shape[-1], 1))
        self.bias = self.add_weight((shape[1], 1), "zeros")

    def call(self, capsules: Any) -> Any:
        shares = ops.softmax(ops.tanh(capsules @ self.kernel + self.bias), axis=1)
        return ops.sum(shares * capsules, axis=1)


def bicaps(cfg: BiCapsConfig) -> keras.Model:
    """BiCapsHate's `original` variant."""
    tokens = keras.Input((cfg.max_length,), dtype="int32", name="tokens")
    features = keras.Input((cfg.num_features,), name="features")
    words = layers.Embedding(cfg.vocab_size, cfg.embedding_dim, trainable=False)(tokens)
    directions = []
    for backwards in (False, True):
        states = layers.LSTM(
            cfg.lstm_units,
            recurrent_activation=lambda x: ops.clip(0.2 * x + 0.5, 0, 1),
            return_sequences=True,
            go_backwards=backwards,
        )(words)
        directions.append(Capsules(cfg)(layers.Dropout(cfg.dropout)(states)))
    summary = layers.concatenate([Attention()(layers.concatenate(directions)), features])
    output = layers.Dense(1, activation="sigmoid")(summary)
    return compile_classifier(keras.Model([tokens, features], output), cfg)

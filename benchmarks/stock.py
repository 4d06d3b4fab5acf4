"""The zoo's networks as one would first write them, in stock Keras layers."""

from typing import Any

import keras
from keras import layers, ops

from hatezoo.bicaps.config import BiCapsConfig
from hatezoo.kapil.config import MAX_CHARACTERS, KapilConfig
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


def kapil(cfg: KapilConfig) -> keras.Model:
    """Any of Kapil et al.'s models with one recurrent layer. Posts are padded to one width."""
    inputs, branches = [], []
    if cfg.use_words:
        inputs.append(keras.Input((None,), dtype="int32", name="tokens"))
        branches.append(_kapil_words(cfg, inputs[-1]))
    if cfg.use_characters:
        inputs.append(keras.Input((MAX_CHARACTERS,), dtype="int32", name="characters"))
        branches.append(_kapil_characters(cfg, inputs[-1]))
    summary = layers.concatenate(branches) if len(branches) > 1 else branches[0]
    output = layers.Dense(cfg.num_classes, activation="softmax")(summary)
    return compile_classifier(keras.Model(inputs, output), cfg)


def _kapil_words(cfg: KapilConfig, tokens: Any) -> Any:
    is_cnn = cfg.word_network == "cnn"
    table = layers.Embedding(
        cfg.vocab_size, cfg.embedding_dim, mask_zero=not is_cnn, trainable=cfg.train_embeddings
    )
    words = layers.Dropout(cfg.dropout)(table(tokens))
    if not is_cnn:
        lstm = layers.LSTM(cfg.lstm_units)
        return (layers.Bidirectional(lstm) if cfg.word_network == "bilstm" else lstm)(words)
    is_word = ops.cast(ops.not_equal(tokens, 0), "float32")[..., None]
    convolutions = [
        layers.Conv1D(cfg.word_filters, size, padding="causal", activation="relu")
        for size in (3, 4, 5)
    ]
    return layers.concatenate([ops.max(layer(words) * is_word, axis=1) for layer in convolutions])


def _kapil_characters(cfg: KapilConfig, codes: Any) -> Any:
    is_letter = ops.logical_and(codes >= ord("a"), codes <= ord("z"))
    maps = ops.one_hot(ops.where(is_letter, codes - ord("a"), ops.where(codes > 0, 26, -1)), 27)
    for stride in (4, 2):
        maps = layers.Conv1D(cfg.char_filters, 4, strides=stride, activation="relu")(maps)
        maps = layers.MaxPooling1D(3)(maps)
    return layers.Dense(64, activation="relu")(layers.Flatten()(maps))


def build(cfg: Any) -> keras.Model:
    """The stock twin of the network that `cfg` describes."""
    builders: dict[type, Any] = {BiCapsConfig: bicaps, KapilConfig: kapil}
    return builders[type(cfg)](cfg)

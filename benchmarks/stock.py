"""The papers' main networks as one would first write them, in stock Keras layers."""

from typing import Any

import keras
from keras import layers, ops

from hatezoo.bicaps.recipe import BiCapsConfig
from hatezoo.deephate.model import SummedSigmoidLoss
from hatezoo.deephate.recipe import SEMANTIC_EMBEDDINGS, DeepHateConfig
from hatezoo.kapil.recipe import MAX_CHARACTERS, KapilConfig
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


class Mix(layers.Layer):
    """DeepHate's Eq. 1."""

    def build(self, shapes: list[Any]) -> None:
        self.shares = self.add_weight((len(shapes),), keras.initializers.RandomUniform(0, 1))

    def call(self, parts: list[Any]) -> Any:
        return sum(self.shares[at] * part for at, part in enumerate(parts))


class Encoder(layers.Layer):
    """The released code's C-LSTM-Att: one LSTM and one attention, run once for each window."""

    def __init__(self, cfg: DeepHateConfig) -> None:
        super().__init__()
        self.drop_words = layers.Dropout(cfg.embedding_dropout)
        self.drop = layers.Dropout(cfg.dropout)
        self.convolutions = [
            layers.Conv1D(cfg.filters or 150, size, activation="relu") for size in (1, 2, 3)
        ]
        self.lstm = layers.LSTM(cfg.lstm_units, return_sequences=True)
        self.from_states = layers.Dense(cfg.attention_dim)
        self.from_final = layers.Dense(cfg.attention_dim)
        self.score = layers.Dense(1)
        self.mix = Mix()

    def build(self, _: Any) -> None:
        """The parts build themselves when they are first called."""

    def call(self, words: Any) -> Any:
        words = self.drop_words(words)
        summaries = []
        for convolution in self.convolutions:
            states = self.lstm(convolution(words))
            final = self.drop(self.from_final(states[:, -1:]))
            scores = self.drop(self.score(ops.relu(self.drop(self.from_states(states)) + final)))
            summaries.append(ops.sum(ops.softmax(scores, axis=1) * states, axis=1))
        return self.mix(summaries)


def deephate(cfg: DeepHateConfig) -> keras.Model:
    """DeepHate's `original` variant, spared the weight normalisation that Keras lacks."""
    tokens = keras.Input((cfg.max_length,), dtype="int32", name="tokens")
    topics = keras.Input((cfg.num_topics,), name="topics")
    is_word = ops.cast(ops.not_equal(tokens, 0), "float32")[..., None]

    def encode(*, trainable: bool) -> Any:
        table = layers.Embedding(cfg.vocab_size, cfg.embedding_dim, trainable=trainable)
        return Encoder(cfg)(table(tokens) * is_word)

    semantic = Mix()([encode(trainable=True) for _ in SEMANTIC_EMBEDDINGS])
    topic = layers.Dropout(cfg.dropout)(layers.Dense(cfg.lstm_units)(topics))
    parts = [semantic]
    for side in (encode(trainable=False), topic):
        hidden = layers.Dropout(cfg.gate_dropout)(layers.Dense(cfg.gate_dim)(semantic + side))
        parts.append(layers.Dense(1, activation="sigmoid")(hidden) * side)
    head = layers.Dense(cfg.head_dim, activation="relu")(layers.add(parts))
    output = layers.Dense(cfg.num_classes, activation="sigmoid")(layers.Dropout(cfg.dropout)(head))
    model = keras.Model([tokens, topics], output)
    model.compile(keras.optimizers.Adamax(0.002), SummedSigmoidLoss(), metrics=["accuracy"])
    return model


def kapil(cfg: KapilConfig) -> keras.Model:
    """Kapil et al.'s BiLSTM + CharCNN. A batch's posts are padded to one width."""
    tokens = keras.Input((None,), dtype="int32", name="tokens")
    codes = keras.Input((MAX_CHARACTERS,), dtype="int32", name="characters")
    words = layers.Embedding(cfg.vocab_size, cfg.embedding_dim, mask_zero=True)(tokens)
    words = layers.Bidirectional(layers.LSTM(cfg.lstm_units))(layers.Dropout(cfg.dropout)(words))

    is_letter = ops.logical_and(codes >= ord("a"), codes <= ord("z"))
    maps = ops.one_hot(ops.where(is_letter, codes - ord("a"), ops.where(codes > 0, 26, -1)), 27)
    for stride in (4, 2):
        maps = layers.Conv1D(cfg.char_filters, 4, strides=stride, activation="relu")(maps)
        maps = layers.MaxPooling1D(3)(maps)
    characters = layers.Dense(64, activation="relu")(layers.Flatten()(maps))

    summary = layers.concatenate([words, characters])
    output = layers.Dense(cfg.num_classes, activation="softmax")(summary)
    return compile_classifier(keras.Model([tokens, codes], output), cfg)


def build(cfg: Any) -> keras.Model:
    """The stock twin of the network that `cfg` describes."""
    builders: dict[type, Any] = {BiCapsConfig: bicaps, DeepHateConfig: deephate, KapilConfig: kapil}
    return builders[type(cfg)](cfg)

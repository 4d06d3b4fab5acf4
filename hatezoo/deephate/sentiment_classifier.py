"""The network that trains the sentiment embeddings, and is then thrown away."""

from collections.abc import Iterator

import keras
import numpy as np
import tensorflow as tf

from hatezoo.deephate.layers import Shape, Tensor
from hatezoo.deephate.model import TORCH_EPSILON
from hatezoo.layers.dropout import FastDropout
from hatezoo.layers.lstm import FastLSTM
from hatezoo.layers.optimizers import FusedAdamax
from hatezoo.layers.recurrence import take_rows
from hatezoo.layers.training import new_optimizer
from hatezoo.recipe import Inputs
from hatezoo.trainer import Trainer

LSTM_UNITS = 100
HIDDEN_UNITS = 256
DROPOUT = 0.5
BATCH_SIZE = 128

# Posts whose lengths differ by less than this may share a batch.
_LENGTH_JITTER = 4


class SentimentClassifier(keras.Layer):
    """Embeddings, dropout, BiLSTM, maximum over time, and two dense layers: from tokens to logits.

    Two shortcuts spare the CPU. Padding is masked, and so never computed. And a word has one
    dropout mask for a whole batch, so the LSTMs project it once; a post still sees fresh masks
    every time, as it would with one for each position. Every post must have a word.
    """

    def __init__(self, embeddings: np.ndarray, classes: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.embeddings = self.add_weight(embeddings.shape, "zeros", name="embeddings")
        self.embeddings.assign(embeddings)
        self.dropout = FastDropout(DROPOUT, seed=int(rng.integers(2**31)))
        self.lstms = [
            FastLSTM(LSTM_UNITS, return_sequences=True, go_backwards=backwards)
            for backwards in (False, True)
        ]
        self.hidden = keras.layers.Dense(HIDDEN_UNITS, activation="relu")
        self.logits = keras.layers.Dense(classes)
        for layer, shape, fan_in in [
            *((lstm, (None, None, embeddings.shape[1]), LSTM_UNITS) for lstm in self.lstms),
            (self.hidden, (None, 2 * LSTM_UNITS), 2 * LSTM_UNITS),
            (self.logits, (None, HIDDEN_UNITS), HIDDEN_UNITS),
        ]:
            layer.build(shape)
            for weight in layer.trainable_weights:  # Initialised as PyTorch does.
                weight.assign(rng.uniform(-1, 1, weight.shape) / fan_in**0.5)
        self.built = True

    def call(self, tokens: Tensor, training: bool = False) -> Tensor:
        distinct, places = tf.unique(tf.reshape(tokens, [-1]))
        vectors = self.dropout(tf.gather(self.embeddings.value, distinct), training=training)
        words = take_rows(vectors, tf.reshape(places, tf.shape(tokens)))
        mask = tokens != 0
        pooled = []
        for lstm in self.lstms:
            states = lstm(words, mask=mask, tokens=tokens, training=training)
            is_word = tf.reverse(mask, [1]) if lstm.go_backwards else mask
            # States lie within ±1, so this keeps the padding's from being the maximum.
            pooled.append(tf.reduce_max(states + tf.where(is_word, 0.0, -2.0)[..., None], axis=1))
        return self.logits(self.hidden(tf.concat(pooled, axis=1)))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (input_shape[0], self.logits.units)


def train_classifier(
    tokens: np.ndarray, labels: np.ndarray, start: np.ndarray, classes: int, epochs: int, seed: int
) -> SentimentClassifier:
    """Train on posts that are padded at the front, from the embedding matrix `start`."""
    rng = np.random.default_rng(seed)
    classifier = SentimentClassifier(start, classes, rng)
    inputs = keras.Input((None,), dtype="int32", name="tokens")
    model = keras.Model({"tokens": inputs}, classifier(inputs))
    model.compile(
        new_optimizer("adamax", None, RunningPowerAdamax, epsilon=TORCH_EPSILON),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True),
    )
    batches = (batch for _ in range(epochs) for batch in _batches(tokens, labels, rng))
    Trainer(model).train_batches(batches, -(-len(tokens) // BATCH_SIZE), epochs=epochs)
    return classifier


def _batches(
    tokens: np.ndarray, labels: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[Inputs, np.ndarray]]:
    """One epoch's batches, each of posts of similar length and cut to the longest of them."""
    lengths = np.count_nonzero(tokens, axis=1)
    order = np.argsort(lengths + rng.uniform(0, _LENGTH_JITTER, len(lengths)))
    for start in rng.permutation(range(0, len(order), BATCH_SIZE)):
        rows = order[start : start + BATCH_SIZE]
        yield {"tokens": tokens[rows, -lengths[rows].max() :]}, labels[rows].astype(np.int32)


class RunningPowerAdamax(FusedAdamax):
    """Rounds the power of `beta_1` as a running product does, which recorded results depend on."""

    def _beta_1_power(self, step: Tensor) -> Tensor:
        return tf.math.cumprod(tf.fill([step], self.beta_1))[-1]

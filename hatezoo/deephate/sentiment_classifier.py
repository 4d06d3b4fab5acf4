"""The network that trains the sentiment table, and is then thrown away."""

import keras
import numpy as np
import tensorflow as tf

from hatezoo.layers.dropout import FastDropout
from hatezoo.layers.lstm import FastLSTM
from hatezoo.layers.recurrence import take_rows

LSTM_UNITS = 100
HIDDEN_UNITS = 256
DROPOUT = 0.5
BATCH_SIZE = 128
ADAMAX = {"lr": 0.002, "beta1": 0.9, "beta2": 0.999, "epsilon": 1e-8}

# Posts whose lengths differ by less than this may share a batch.
_LENGTH_JITTER = 4


class SentimentClassifier:
    """Word table, dropout, BiLSTM, maximum over time, and two dense layers.

    Two shortcuts spare the CPU. Padding is masked, and so never computed. And a word has one
    dropout mask for a whole batch, so the LSTMs project it once; a post still sees fresh masks
    every time, as it would with one for each position.
    """

    def __init__(self, table: np.ndarray, classes: int, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self.table = tf.Variable(table, dtype=tf.float32)
        self._dropout = FastDropout(DROPOUT, seed=int(self._random.integers(2**31)))
        self._lstms = [
            FastLSTM(LSTM_UNITS, return_sequences=True, go_backwards=backwards)
            for backwards in (False, True)
        ]
        self._hidden = keras.layers.Dense(HIDDEN_UNITS, activation="relu")
        self._output = keras.layers.Dense(classes)

        self._weights = [self.table]
        for lstm in self._lstms:
            self._build(lstm, (None, None, table.shape[1]), fan_in=LSTM_UNITS)
        self._build(self._hidden, (None, 2 * LSTM_UNITS), fan_in=2 * LSTM_UNITS)
        self._build(self._output, (None, HIDDEN_UNITS), fan_in=HIDDEN_UNITS)

        self._beta1_power = tf.Variable(1.0)
        self._moments = [[tf.Variable(tf.zeros_like(w)) for _ in range(2)] for w in self._weights]
        signature = [tf.TensorSpec([None, None], tf.int32), tf.TensorSpec([None], tf.int32)]
        self._traced_step = tf.function(self._step, input_signature=signature, autograph=False)

    def _build(self, layer: keras.Layer, shape: tuple[int | None, ...], fan_in: int) -> None:
        """Start as PyTorch does, drawing nothing from the global seed."""
        layer.build(shape)
        for weight in layer.trainable_weights:
            weight.assign(self._random.uniform(-1, 1, weight.shape) / fan_in**0.5)
            self._weights.append(weight.value)

    def logits(self, tokens: tf.Tensor, *, training: bool = False) -> tf.Tensor:
        """A row of scores for each post. Every post must have a word."""
        distinct, places = tf.unique(tf.reshape(tokens, [-1]))
        vectors = self._dropout(tf.gather(self.table, distinct), training=training)
        words = take_rows(vectors, tf.reshape(places, tf.shape(tokens)))
        mask = tokens != 0
        peaks = []
        for lstm in self._lstms:
            states = lstm(words, mask=mask, tokens=tokens, training=training)
            is_word = tf.reverse(mask, [1]) if lstm.go_backwards else mask
            # States lie within ±1, so this keeps the padding's from being the maximum.
            peaks.append(tf.reduce_max(states + tf.where(is_word, 0.0, -2.0)[..., None], axis=1))
        return self._output(self._hidden(tf.concat(peaks, axis=1)))

    def train_epoch(self, tokens: np.ndarray, labels: np.ndarray) -> None:
        """One pass over posts that are padded at the front, in batches of similar length."""
        lengths = np.count_nonzero(tokens, axis=1)
        order = np.argsort(lengths + self._random.uniform(0, _LENGTH_JITTER, len(lengths)))
        for start in self._random.permutation(range(0, len(order), BATCH_SIZE)):
            rows = order[start : start + BATCH_SIZE]
            self._traced_step(tokens[rows, -lengths[rows].max() :], labels[rows].astype(np.int32))

    def _step(self, tokens: tf.Tensor, labels: tf.Tensor) -> None:
        with tf.GradientTape() as tape:
            logits = self.logits(tokens, training=True)
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
        gradients = tape.gradient(loss, self._weights)
        power = self._beta1_power.assign(self._beta1_power * ADAMAX["beta1"])
        # One fused kernel, where Keras's Adamax would copy the whole table several times a step.
        for weight, (mean, peak), gradient in zip(
            self._weights, self._moments, gradients, strict=True
        ):
            tf.raw_ops.ResourceApplyAdaMax(
                var=weight.handle,
                m=mean.handle,
                v=peak.handle,
                beta1_power=power,
                grad=tf.convert_to_tensor(gradient),
                **ADAMAX,
            )

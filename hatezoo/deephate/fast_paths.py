"""The encoder's TensorFlow-only paths, which skip the leading padding: packed, and for ONNX.

`PackedWindows` puts every window of every post in one batch.

A *sequence* is one post seen through one window. A window's output counts as the step of its last
word, so a window of `k` opens at step `k - 1` and all sequences end together. One blank post is
added, to compute the states of padding. Any other sequence starts at its post's first word, from
the blank post's state:

    step               0 1 2 3 4
    blank, window 1    p p p p p
    blank, window 2      p p p p
    post,  window 1    . . . a b       . is read from the blank post
    post,  window 2      . . a b

Each letter is a *row*. Rows are ordered by step, as `hatezoo.layers.recurrence` needs them.
"""

from collections.abc import Callable, Sequence

import keras
import numpy as np
import tensorflow as tf

from hatezoo.layers.lstm import FastLSTM
from hatezoo.layers.onnx_export import onnx_lstm, precomputing, shared_padding
from hatezoo.layers.recurrence import BranchingRecurrence, take_rows


class PackedWindows:
    """The rows of one batch, and the encoder's stages over them.

    Args:
        mask: `(batch, steps)`, false where the input is a zero vector.
        windows: The width of each convolution.
    """

    def __init__(self, mask: tf.Tensor, windows: Sequence[int]) -> None:
        self.mask = tf.cast(mask, tf.bool)
        self.windows = tuple(windows)
        self.batch, self.steps = tf.unstack(tf.shape(mask))
        step = tf.range(self.steps)

        # Sequences lie on a grid of (window, post), in which post 0 is the blank one.
        opens = tf.constant(self.windows)[:, None] - 1
        seen = tf.cumsum(tf.cast(self.mask, tf.int32), axis=1)
        first_word = tf.reduce_sum(tf.cast(seen == 0, tf.int32), axis=1)
        starts = tf.maximum(tf.pad(first_word, [[1, 0]]), opens)
        order = tf.argsort(tf.reshape(starts, [-1]), stable=True)
        places = tf.reshape(tf.math.invert_permutation(order), tf.shape(starts))
        self.parents = tf.gather(
            tf.reshape(tf.where(starts > opens, places[:, :1], -1), [-1]), order
        )

        computed = starts[..., None] <= step
        self.sizes = tf.reduce_sum(tf.cast(computed, tf.int32), axis=[0, 1])
        self.is_open = (opens <= step)[:, None]
        self.is_padding = ~computed[:, 1:]

        # Where each (window, post, step) finds its state. The states begin with a row of zeros.
        place = tf.where(computed, places[..., None], places[:, :1, None])
        self.results = tf.where(self.is_open, tf.cumsum(self.sizes, exclusive=True) + place + 1, 0)

        self.row_step, row_place = _indices(tf.range(tf.size(order)) < self.sizes[:, None])
        self.row_sequence = tf.gather(order, row_place)
        self.row_window = self.row_sequence // (self.batch + 1)
        self.row_post = self.row_sequence % (self.batch + 1)

    def words(self, inputs: tf.Tensor) -> tf.Tensor:
        """The unmasked inputs, a row each."""
        (positions,) = _indices(tf.reshape(self.mask, [-1]))
        return take_rows(tf.reshape(inputs, [-1, inputs.shape[-1]]), positions)

    def convolve(self, words: tf.Tensor, convolutions: Sequence[keras.layers.Conv1D]) -> tf.Tensor:
        """Each row's features. One product passes every word through every tap of every kernel."""
        taps = tf.concat([layer.kernel for layer in convolutions], 0)
        tap_count, features, filters = taps.shape
        side_by_side = tf.reshape(tf.transpose(taps, [1, 0, 2]), [features, -1])
        products = tf.reshape(words @ side_by_side, [-1, filters])

        # The word, counted from 1, that lies `lag` steps before each row's own; 0 for none.
        is_word = tf.cast(tf.pad(self.mask, [[1, 0], [0, 0]]), tf.int32)
        is_word = tf.reshape(is_word, [-1])
        lags = tf.range(max(self.windows))
        positions = (self.row_post * self.steps + self.row_step)[:, None] - lags
        word_at = tf.gather(tf.cumsum(is_word) * is_word, tf.maximum(positions, 0))
        is_term = (word_at > 0) & (lags < tf.gather(self.windows, self.row_window)[:, None])
        tap = tf.gather(tf.cumsum(self.windows) - 1, self.row_window)[:, None] - lags
        terms = tf.boolean_mask((word_at - 1) * tap_count + tap, is_term)

        rows = tf.size(self.row_step)
        sums = _sum_terms(products, terms, _indices(is_term)[0], rows)
        biases = tf.stack([tf.convert_to_tensor(layer.bias) for layer in convolutions])
        return tf.nn.relu(sums + take_rows(biases, self.row_window))

    def run_lstm(
        self, features: tf.Tensor, cell: keras.layers.LSTMCell, training: bool
    ) -> tf.Tensor:
        """A row of zeros, then each row's LSTM state."""
        weights = (cell.kernel, cell.recurrent_kernel, cell.bias)
        kernels, recurrent_kernels, biases = (tf.split(w, 4, axis=-1) for w in weights)
        projected = [tf.nn.bias_add(features @ k, b) for k, b in zip(kernels, biases, strict=True)]
        recurrence = BranchingRecurrence(self.sizes, self.parents)
        states = recurrence(projected, recurrent_kernels, training=bool(training))
        return tf.ensure_shape(states, [None, cell.units])

    def final_and_padding(self, states: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Each sequence's last state, and the blank post's states as `(windows, steps, units)`."""
        # Taken together, because each take has a gradient as large as all the states.
        taken = take_rows(states, tf.concat([self.results[:, 1:, -1], self.results[:, 0]], 1))
        final, padding_states = tf.split(taken, [self.batch, self.steps], axis=1)
        return tf.reshape(final, [-1, states.shape[1]]), padding_states

    def unpack(self, values: tf.Tensor) -> tf.Tensor:
        """From a row per state to `(sequences, steps, features)`."""
        return take_rows(values, tf.reshape(self.results[:, 1:], [-1, self.steps]))

    def attend(
        self, scores: tf.Tensor, states: tf.Tensor, padding_states: tf.Tensor
    ) -> list[tf.Tensor]:
        """For each window, each post's states summed by the softmax of its `scores`."""
        count, units = len(self.windows), states.shape[1]
        scores = tf.reshape(scores, [count, self.batch, self.steps])
        weights = tf.nn.softmax(tf.where(self.is_open, scores, scores.dtype.min))
        from_padding = tf.where(self.is_padding, weights, 0.0) @ padding_states

        # The row of zeros joins a sum of the blank post, whose sums are dropped.
        sequences = tf.pad(self.row_sequence, [[1, 0]])
        positions = sequences * self.steps + tf.pad(self.row_step, [[1, 0]])
        all_weights = tf.reshape(tf.pad(weights, [[0, 0], [1, 0], [0, 0]]), [-1, 1])
        weighted = take_rows(all_weights, positions) * states
        order = tf.argsort(sequences, stable=True)
        sums = _sum_terms(weighted, order, tf.gather(sequences, order), count * (self.batch + 1))
        summaries = tf.reshape(sums, [count, -1, units])[:, 1:] + from_padding
        return tf.unstack(tf.ensure_shape(summaries, [count, None, units]))


def _sum_terms(
    matrix: tf.Tensor, terms: tf.Tensor, targets: tf.Tensor, count: tf.Tensor
) -> tf.Tensor:
    """`count` sums: row `terms[i]` goes to sum `targets[i]`, which never falls.

    No row is used twice, so the gradient is a plain copy, far quicker than TensorFlow's own.
    """

    @tf.custom_gradient
    def add(values: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
        def gradient(d: tf.Tensor) -> tf.Tensor:
            sources = tf.scatter_nd(terms[:, None], targets + 1, tf.shape(values)[:1])
            return tf.gather_nd(tf.pad(d, [[1, 0], [0, 0]]), sources[:, None])

        sums = tf.sparse.segment_sum(values, terms, targets, num_segments=count)
        return tf.ensure_shape(sums, [None, values.shape[1]]), gradient

    return add(matrix)


def _indices(condition: tf.Tensor) -> list[tf.Tensor]:
    """Where `condition` holds, as a vector for each axis."""
    return tf.unstack(tf.cast(tf.where(condition), tf.int32), len(condition.shape), axis=1)


def summarise_for_onnx(
    inputs: tf.Tensor,
    mask: tf.Tensor,
    convolutions: Sequence[keras.layers.Conv1D],
    lstm: FastLSTM,
    project: Callable[[tf.Tensor], tf.Tensor],
    score: Callable[[tf.Tensor, tf.Tensor], tf.Tensor],
) -> list[tf.Tensor]:
    """A vector per post for each window, from one LSTM node that skips the batch's shared padding.

    The states that padding leads to depend only on the weights, so they are constants of the graph.
    Attention is `score` of the states that `project` has been applied to, and of the last state.
    """
    batch, total_steps, count = tf.shape(inputs)[0], inputs.shape[1], len(convolutions)
    skipped = shared_padding(mask)
    steps = total_steps - skipped
    words = inputs[:, skipped:] * tf.cast(mask[:, skipped:, None], tf.float32)
    words = tf.transpose(words, [1, 0, 2])

    # A window that ends on the first word reaches back into the padding, as far as there is any.
    reach = np.array([layer.kernel_size[0] for layer in convolutions], np.int32) - 1
    overlaps = tf.minimum(reach, skipped)
    features = []
    for convolution, overlap in zip(convolutions, tf.unstack(overlaps), strict=True):
        size = convolution.kernel_size[0]
        padded = tf.pad(words, [[overlap, size - 1 - overlap], [0, 0], [0, 0]])
        patches = tf.concat([padded[at : at + steps] for at in range(size)], axis=-1)
        kernel = tf.reshape(convolution.kernel, [-1, convolution.filters])
        features.append(tf.nn.relu(patches @ kernel + convolution.bias))

    window = tf.range(count * batch) // batch
    lengths = tf.gather(steps - reach + overlaps, window)
    padding_steps = tf.gather(skipped - overlaps, window)
    padding_h, padding_c = _states_of_padding(convolutions, lstm, total_steps)
    start = [
        tf.gather(states.reshape(-1, lstm.units), window * total_steps + padding_steps)
        for states in (padding_h, padding_c)
    ]
    states, final, _ = onnx_lstm(lstm, tf.concat(features, axis=1), lengths, *start)
    states = tf.transpose(states, [1, 0, 2])

    # Attention weighs the skipped steps too.
    padding_h = tf.constant(padding_h[:, 1:])
    projected = [
        tf.gather(project(padding_h), window),
        project(states),
    ]
    scores = score(tf.concat(projected, axis=1), final)
    is_read = [
        tf.range(total_steps - 1) < padding_steps[:, None],
        tf.range(steps) < lengths[:, None],
    ]
    weights = tf.nn.softmax(tf.where(tf.concat(is_read, axis=1), scores, scores.dtype.min))
    from_padding = tf.reshape(weights[:, : total_steps - 1], [count, batch, -1]) @ padding_h
    from_words = weights[:, None, total_steps - 1 :] @ states
    return tf.unstack(from_padding + tf.reshape(from_words, [count, batch, lstm.units]))


def _states_of_padding(
    convolutions: Sequence[keras.layers.Conv1D], lstm: FastLSTM, count: int
) -> list[np.ndarray]:
    """`h` and `c` after 0 to `count - 1` steps of padding, each `(windows, count, units)`."""
    with precomputing():
        features = tf.nn.relu([convolution.bias.value for convolution in convolutions])
        history = [[tf.zeros([len(convolutions), lstm.units])] * 2]
        while len(history) < count:
            history.append(lstm.cell.call(features, history[-1])[1])
        return list(np.transpose(history, [1, 2, 0, 3]))

"""Gradient descent on any loss, with batches of posts of similar length and a falling rate."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from hatezoo.bicaps.tuned.pieces import padded
from hatezoo.console import note
from hatezoo.zoo.batching import length_batches

Tensor = Any
Sequences = Sequence[Sequence[int]]
Loss = Callable[[Tensor, Tensor], Tensor]
"""From a batch's probabilities and targets to a number."""

_PIECES = tf.TensorSpec([None, None], tf.int32)
_WARM_UP = 0.05
_REPORTS = 10


class Schedule(NamedTuple):
    batch_size: int
    rate: float
    """The learning rate at its peak."""


def descend(
    model: keras.Model,
    epochs: Sequence[tuple[Sequences, np.ndarray]],
    loss: Loss,
    schedule: Schedule,
    seed: int,
    extra_weights: Iterable[keras.Variable] = (),
) -> None:
    """Train on each epoch's posts and targets. The rate rises briefly, then falls to zero."""
    batch_size, rate = schedule
    rng = np.random.default_rng(seed)
    batches = [
        (sequences, targets, rows)
        for sequences, targets in epochs
        for rows in length_batches(np.array(list(map(len, sequences))), batch_size, rng)
    ]
    optimizer = keras.optimizers.Adam(rate, beta_2=0.99, global_clipnorm=1.0)
    weights = [*model.trainable_weights, *extra_weights]
    optimizer.build(weights)

    @tf.function(input_signature=[_PIECES, tf.TensorSpec([None, None])], autograph=False)
    def step(pieces: Tensor, targets: Tensor) -> Tensor:
        with tf.GradientTape() as tape:
            value = loss(model(pieces, training=True), targets)
        gradients = map(tf.convert_to_tensor, tape.gradient(value, weights))
        optimizer.apply(list(gradients), weights)
        return value

    losses, started = [], time.process_time()
    for done, (sequences, targets, rows) in enumerate(batches, 1):
        share = done / (len(batches) + 1)
        optimizer.learning_rate = rate * min(share / _WARM_UP, (1 - share) / (1 - _WARM_UP))
        losses.append(float(step(_batch(sequences, rows), targets[rows].astype(np.float32))))
        if len(losses) * _REPORTS >= len(batches):
            minutes = (time.process_time() - started) / 60
            note(f"  {share:.0%}: loss {np.mean(losses):.4f}, {minutes:.1f} CPU-minutes")
            losses.clear()


def predict(model: keras.Model, sequences: Sequences, batch_size: int = 64) -> np.ndarray:
    """A row of probabilities for each post."""
    run = tf.function(lambda pieces: model(pieces), input_signature=[_PIECES], autograph=False)
    order = np.argsort(list(map(len, sequences)), kind="stable")
    batches = np.split(order, range(batch_size, len(order), batch_size))
    outputs = np.concatenate([run(_batch(sequences, rows)).numpy() for rows in batches])
    return outputs[np.argsort(order)]


def _batch(sequences: Sequences, rows: np.ndarray) -> np.ndarray:
    chosen = [sequences[row] for row in rows]
    return padded(chosen, max(1, *map(len, chosen)))

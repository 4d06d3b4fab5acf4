"""What a network is trained to give for each post, and one pass over them in batches.

A post's target is its labels, a teacher's view, or both.
"""

import time
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from hatezoo.console import note
from hatezoo.layers.head import MaskedBinaryCrossentropy
from hatezoo.preprocessing.encoding import padded
from hatezoo.recipe import Inputs
from hatezoo.trainer import Trainer, length_batches
from preset.examples import MODEL_WRITTEN, Example, label_matrix
from preset.labels import ATTRIBUTES, CLASSES, LABEL_MAPS

SOURCES = [MODEL_WRITTEN, *LABEL_MAPS]

_OUTPUTS = len(CLASSES) + len(ATTRIBUTES)
TARGET = np.dtype(
    [
        ("labels", np.float32, _OUTPUTS),  # The post's row of `label_matrix`.
        ("source", np.int32),  # Who labelled it, as an index into `SOURCES`.
        ("teacher", np.float32, _OUTPUTS),  # The classes' probabilities, then the attributes'.
        ("trust", np.float32),  # The labels' share of the loss. The rest is the teacher's.
        ("offset", np.float32),  # How far below both the logits of harm are to be.
    ]
)

Tensor = Any
Sequences = Sequence[Any]
"""The ids of each post, as a list or an array."""

_WARM_UP_SHARE = 0.05
_ATTRIBUTE_WEIGHT = 0.5
_BIAS_LEARNING_RATE = 8e-3
_REPORTS = 10
_IS_HARM = np.array([name != "neither" for name in CLASSES + ATTRIBUTES], np.float32)


def targets_of(
    examples: Sequence[Example], teacher: np.ndarray | float = 0, trust: float = 1
) -> np.ndarray:
    """A `TARGET` record for each example. By default it is its own labels alone."""
    targets = np.zeros(len(examples), TARGET)
    targets["labels"], targets["teacher"], targets["trust"] = label_matrix(examples), teacher, trust
    targets["source"] = [SOURCES.index(example.source) for example in examples]
    return targets


def train(
    model: keras.Model,
    sequences: Sequences,
    targets: np.ndarray,
    *,
    batch_size: int,
    learning_rate: float,
    seed: int,
    epoch_sizes: Sequence[int] = (),
    optimizer: type[keras.optimizers.Adam] = keras.optimizers.Adam,
) -> None:
    """Train with Adam. The learning rate rises briefly to its peak, then falls to zero.

    Args:
        targets: A `TARGET` record for each post.
        epoch_sizes: If the posts are several epochs one after another, the size of each.
    """
    rng, lengths = np.random.default_rng(seed), np.array(list(map(len, sequences)))
    epochs = np.split(np.arange(len(lengths)), np.cumsum(epoch_sizes[:-1], dtype=int))
    batches = [rows[at] for rows in epochs for at in length_batches(lengths[rows], batch_size, rng)]

    def batch(rows: np.ndarray) -> tuple[Inputs, dict[str, np.ndarray]]:
        pieces = padded([sequences[row] for row in rows], max(lengths[rows].max(), 1))
        fields = targets.dtype.names or ()
        return {model.inputs[0].name: pieces}, {name: targets[name][rows] for name in fields}

    warm_up = max(round(_WARM_UP_SHARE * len(batches)), 1)
    schedule = keras.optimizers.schedules.CosineDecay(
        0.0, max(len(batches) - warm_up, 1), warmup_target=learning_rate, warmup_steps=warm_up
    )
    biased = WithCorpusBias(model, scale=_BIAS_LEARNING_RATE / learning_rate)
    biased.compile(optimizer(schedule, beta_2=0.99, global_clipnorm=1.0), jit_compile=False)
    steps = len(batches)
    Trainer(biased).train_batches(map(batch, batches), steps, callbacks=[_Progress(steps)])


class WithCorpusBias(keras.Model):
    """Trains `network` on its teacher's probabilities, and on labels through a bias per corpus.

    Corpora draw their lines in different places, and several are resampled. With a bias of its own
    on every logit, a corpus gives the network less reason to tell it from the others.
    Model-written posts have none: their labels draw the line that the preset should.

    Args:
        scale: Multiplies the biases, so that they learn faster than pretrained weights.
    """

    def __init__(self, network: keras.Model, scale: float) -> None:
        super().__init__()
        self.network, self._scale = network, scale
        self.bias = self.add_weight((len(SOURCES) - 1, len(CLASSES) + len(ATTRIBUTES)), "zeros")
        self.mean_loss = keras.metrics.Mean()
        self.built = True

    @property
    def inputs(self) -> list[Tensor]:
        """The network's one input."""
        return self.network.inputs

    def call(self, inputs: dict[str, Tensor], training: bool = False) -> Tensor:
        [pieces] = inputs.values()
        return self.network(pieces, training=training)

    def compute_loss(self, x: Tensor, y: Tensor, y_pred: Tensor, sample_weight: None) -> Tensor:
        bias = ops.take(ops.pad(self.bias * self._scale, [(1, 0), (0, 0)]), y["source"], axis=0)
        y_pred = add_to_logits(y_pred, y["offset"][:, None] * _IS_HARM)
        from_labels = cross_entropy(y["labels"], add_to_logits(y_pred, bias))
        from_teacher = cross_entropy(y["teacher"], y_pred)
        loss = ops.mean(y["trust"] * from_labels + (1 - y["trust"]) * from_teacher)
        self.mean_loss.update_state(loss)
        return loss


def add_to_logits(outputs: Tensor, bias: Tensor) -> Tensor:
    """The classes' and the attributes' probabilities, had `bias` been added to their logits."""
    classes, attributes = ops.split(outputs * ops.exp(bias), [len(CLASSES)], axis=-1)
    classes /= ops.sum(classes, axis=-1, keepdims=True)
    attributes /= attributes + (1 - outputs[:, len(CLASSES) :])
    return ops.concatenate([classes, attributes], axis=-1)


def cross_entropy(targets: Tensor, outputs: Tensor) -> Tensor:
    """The loss of each post, over its classes and its known attributes.

    The classes' targets are probabilities, or else 1 for each of several classes that a corpus's
    label allows. In that case only their total probability counts.
    """
    wanted, wanted_attributes = ops.split(targets, [len(CLASSES)], axis=-1)
    classes, attributes = ops.split(outputs, [len(CLASSES)], axis=-1)
    class_loss = ops.where(
        ops.sum(wanted, axis=-1) > 1.5,
        -ops.log(ops.sum(wanted * classes, axis=-1) + 1e-9),
        -ops.sum(wanted * ops.log(classes + 1e-9), axis=-1),
    )
    attribute_losses = MaskedBinaryCrossentropy(reduction=None)(wanted_attributes, attributes)
    return class_loss + _ATTRIBUTE_WEIGHT * ops.sum(attribute_losses, axis=-1)


class _Progress(keras.callbacks.Callback):
    def __init__(self, steps: int) -> None:
        super().__init__()
        self._steps, self._started = steps, time.process_time()

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if (batch + 1) % max(self._steps // _REPORTS, 1) == 0:
            minutes = (time.process_time() - self._started) / 60
            share = (batch + 1) / self._steps
            loss = float(self.model.mean_loss.result())
            note(f"  {share:.0%}: mean loss {loss:.4f}, {minutes:.1f} CPU-minutes")

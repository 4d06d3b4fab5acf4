"""Gradient saliency, as in section 5.4 of DeepHate (Cao, Lee and Hoang, 2020).

A word's saliency is the L2 norm of the gradient of a class's probability with respect to the
word's input representation: its embeddings and its one-hot characters.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import accumulate
from typing import Any
from weakref import WeakKeyDictionary

import keras
import numpy as np
import tensorflow as tf

from hatezoo.errors import HatezooError
from hatezoo.layers.lstm import lstm_implementation
from hatezoo.recipe import Featurizer, Inputs
from hatezoo.scoring.alignment import Passage
from hatezoo.scoring.runtimes import KerasNetwork
from hatezoo.scoring.scorer import Scorer

Tensor = Any

# Every step's activations are kept for the backward pass, so batches are smaller than in scoring.
_BATCH_SIZE = 32


class InputGradients:
    """The gradients of a probability with respect to the outputs of a network's embedding layers.

    Args:
        sigmoids: How many of the last output columns are independent sigmoids, not classes.
    """

    def __init__(self, model: keras.Model, sigmoids: int = 0) -> None:
        self._sigmoids = sigmoids
        self._network = KerasNetwork(model)
        self.embeddings = embedding_layers(model)
        if not self.embeddings:
            raise HatezooError("This model has no embedding or one-hot layer. Use occlusion.")
        signature = [self._network.signature, tf.TensorSpec([], tf.int32)]
        self._traced = tf.function(self._gradients, input_signature=signature, autograph=False)

    def __call__(self, inputs: Inputs, target: int) -> list[np.ndarray]:
        """For each of `embeddings`, an array of shape `(posts, positions, features)`."""
        tensors = [inputs[item.name] for item in self._network.model.inputs]
        return [gradient.numpy() for gradient in self._traced(tensors, target)]

    def _gradients(self, tensors: list[Tensor], target: Tensor) -> list[Tensor]:
        # The fast LSTM gives all of a repeated word's gradient to one of its positions.
        with tf.GradientTape() as tape, lstm_implementation(None), ExitStack() as stack:
            watched = [stack.enter_context(_watching(layer, tape)) for layer, _ in self.embeddings]
            score = _score(self._network.forward(*tensors), target, self._sigmoids)
        gradients = tape.gradient(score, [outputs[0] for outputs in watched])
        return [tf.convert_to_tensor(gradient) for gradient in gradients]


_BY_NETWORK: WeakKeyDictionary[Any, InputGradients] = WeakKeyDictionary()


def saliency(scorer: Scorer, passages: Sequence[Passage], target: int) -> list[np.ndarray]:
    """For each passage, the saliency of each of its parts for the class or attribute `target`."""
    if scorer.network not in _BY_NETWORK:  # Tracing takes seconds.
        sigmoids = len(scorer.attributes) + len(scorer.classes) * scorer.multi_label
        _BY_NETWORK[scorer.network] = InputGradients(scorer.as_keras().model, sigmoids)
    gradients = _BY_NETWORK[scorer.network]

    norms = []
    for first in range(0, len(passages), _BATCH_SIZE):
        batch = passages[first : first + _BATCH_SIZE]
        inputs = scorer.featurizer.encode([passage.text for passage in batch])
        by_layer = gradients(inputs, target)
        for row, passage in enumerate(batch):
            prefixes = _prefixes(scorer.featurizer, passage)
            squares = np.zeros(len(passage.parts))
            for (_, name), gradient in zip(gradients.embeddings, by_layer, strict=True):
                filled = gradient[row, inputs[name][row] != 0].astype(np.float64)
                parts = _parts_of_positions(prefixes[name], len(filled))
                np.add.at(squares, parts, np.square(filled).sum(axis=1))
            norms.append(np.sqrt(squares))
    return norms


def embedding_layers(model: keras.Model) -> list[tuple[keras.Layer, str]]:
    """The layers that turn an input of ids into a vector per position, with the input's name."""
    return [
        (layer, item.name)
        for item in model.inputs
        for layer in model.layers
        if "int" in item.dtype and layer.input is item and len(layer.output.shape) == 3
    ]


def _prefixes(featurizer: Featurizer, passage: Passage) -> Inputs:
    """The inputs for the passage's first part, its first two parts, and so on."""
    return featurizer.encode(list(accumulate(passage.parts)))


def _parts_of_positions(prefixes: np.ndarray, positions: int) -> np.ndarray:
    """For each non-padding position, the index of the passage's part that produced it."""
    filled = np.maximum.accumulate(np.count_nonzero(prefixes, axis=1))
    return np.searchsorted(filled, np.arange(positions), side="right")


def _score(outputs: Tensor, target: Tensor, sigmoids: int) -> Tensor:
    """Each row's probability of `target`, up to an additive constant."""
    classes, separate = tf.split(outputs, [outputs.shape[1] - sigmoids, sigmoids], axis=1)
    if classes.shape[1] == 1:
        classes = tf.concat([1 - classes, classes], axis=1)
    classes /= tf.reduce_sum(classes, axis=1, keepdims=True)
    probability = tf.gather(tf.concat([classes, separate], axis=1), target, axis=1)
    other_classes = tf.reduce_sum(classes * (1 - tf.one_hot(target, classes.shape[1])), axis=1)
    complement = tf.where(target < classes.shape[1], other_classes, 1 - probability)
    # A probability near 1 loses float precision, so there its complement is used.
    return tf.where(probability < complement, probability, -complement)


@contextmanager
def _watching(layer: keras.Layer, tape: tf.GradientTape) -> Iterator[list[Tensor]]:
    """Make `tape` watch the layer's outputs. By default it ignores a frozen embedding's."""
    outputs: list[Tensor] = []
    call: Callable[..., Tensor] = layer.call

    def watched_call(*args: Any, **kwargs: Any) -> Tensor:
        outputs.append(call(*args, **kwargs))
        tape.watch(outputs[-1])
        return outputs[-1]

    vars(layer)["call"] = watched_call
    try:
        yield outputs
    finally:
        del vars(layer)["call"]

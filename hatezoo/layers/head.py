"""The output layer that every network ends in, and its losses.

A network has one output. Its first columns are a softmax over the classes or, with `multi_label`,
one sigmoid for each label. One more sigmoid follows for each of `num_attributes`.
"""

from collections.abc import Callable
from typing import Any

import keras
from keras import layers, ops

from hatezoo.recipe import Config

Tensor = Any


def output_head(
    summary: Tensor,
    config: Config,
    *,
    units: int | None = None,
    activation: str = "softmax",
    dense: Callable[..., Callable[[Tensor], Tensor]] = layers.Dense,
) -> Tensor:
    """The probabilities for posts that are each summarised by one vector.

    Args:
        summary: A tensor of shape `(batch, features)`.
        config: Says how many classes, labels and attributes there are.
        units: The columns for the classes, if not one each.
        activation: Their activation. Both hold only without `multi_label` and attributes.
        dense: Makes their layer from `units`, `activation` and `name`.
    """
    if config.multi_label or config.num_attributes:
        units, activation = None, "sigmoid" if config.multi_label else "softmax"
    outputs = dense(units or config.num_classes, activation, name="probability")(summary)
    if not config.num_attributes:
        return outputs
    attributes = layers.Dense(config.num_attributes, "sigmoid", name="attributes")(summary)
    return layers.Concatenate(name="outputs")([outputs, attributes])


def class_targets(y_true: Tensor, num_classes: int) -> Tensor:
    """A probability for each class, from a matrix of them, indices, or the second class's share."""
    if len(y_true.shape) == 2 and y_true.shape[-1] > 1:
        return y_true
    labels = ops.reshape(y_true, (-1,))
    if num_classes == 2:
        return ops.stack([1 - labels, labels], axis=-1)
    return ops.one_hot(ops.cast(labels, "int32"), num_classes, dtype=y_true.dtype)


@keras.saving.register_keras_serializable("hatezoo")
class ClassCrossentropy(keras.losses.Loss):
    """The cross-entropy of a softmax or a single sigmoid, for any form of `class_targets`."""

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        return _class_crossentropy(y_true, y_pred)


@keras.saving.register_keras_serializable("hatezoo")
class ClassAccuracy(keras.metrics.Mean):
    """How often the likeliest class is the label's, for any form of `class_targets`."""

    def update_state(self, y_true: Tensor, y_pred: Tensor, sample_weight: Tensor = None) -> None:
        y_true, y_pred = ops.cast(y_true, self.dtype), class_targets(y_pred, 2)
        truth = ops.argmax(class_targets(y_true, y_pred.shape[-1]), axis=-1)
        is_right = ops.equal(truth, ops.argmax(y_pred, axis=-1))
        super().update_state(ops.cast(is_right, self.dtype), sample_weight)


@keras.saving.register_keras_serializable("hatezoo")
class MaskedBinaryCrossentropy(keras.losses.Loss):
    """Binary cross-entropy for each label of each post. A target of NaN is missing, and costs 0.

    Targets have shape `(batch, labels)`, and sample weights either that or `(batch,)`. Outputs
    beyond the targets' columns, such as attributes, are ignored.
    """

    def __call__(self, y_true: Tensor, y_pred: Tensor, sample_weight: Tensor = None) -> Tensor:
        if sample_weight is not None and ops.ndim(sample_weight) == 1:
            # Keras would spread a weight for each post across the labels instead.
            sample_weight = ops.expand_dims(sample_weight, -1)
        return super().__call__(y_true, y_pred, sample_weight)

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        if y_true.shape[-1] < y_pred.shape[-1]:
            y_pred = y_pred[:, : y_true.shape[-1]]
        return _masked_binary_crossentropy(y_true, y_pred)


@keras.saving.register_keras_serializable("hatezoo")
class ClassAndAttributeLoss(keras.losses.Loss):
    """The classes' cross-entropy, plus the attributes' mean binary cross-entropy.

    Targets are laid out like the output: a probability for each class, then one for each
    attribute. NaN marks what is missing. Labels of the classes alone are taken too.

    Args:
        num_classes: How many of the columns are classes.
        attribute_weight: Multiplies the attributes' term.
    """

    def __init__(self, num_classes: int, attribute_weight: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.num_classes = num_classes
        self.attribute_weight = attribute_weight

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        classes, attributes = ops.split(y_pred, [self.num_classes], axis=-1)
        if len(y_true.shape) == 1 or y_true.shape[-1] <= self.num_classes:
            return _class_crossentropy(y_true, classes)
        targets, attribute_targets = ops.split(y_true, [self.num_classes], axis=-1)
        class_loss = ops.categorical_crossentropy(ops.nan_to_num(targets), classes)
        attribute_losses = _masked_binary_crossentropy(attribute_targets, attributes)
        return class_loss + self.attribute_weight * ops.mean(attribute_losses, axis=-1)

    def get_config(self) -> dict[str, Any]:
        own = {"num_classes": self.num_classes, "attribute_weight": self.attribute_weight}
        return {**super().get_config(), **own}


def _class_crossentropy(y_true: Tensor, probabilities: Tensor) -> Tensor:
    width = probabilities.shape[-1]
    if width == 1:
        return ops.binary_crossentropy(class_targets(y_true, 2)[:, 1:], probabilities)[:, 0]
    if len(y_true.shape) == 2 and y_true.shape[-1] > 1:
        return ops.categorical_crossentropy(y_true, probabilities)
    # The sparse loss refuses a label that is no class. A fraction mixes its two neighbours.
    labels = ops.reshape(y_true, (-1,))
    below, above = (
        ops.sparse_categorical_crossentropy(ops.cast(whole, "int32"), probabilities)
        for whole in (ops.floor(labels), ops.ceil(labels))
    )
    share = labels - ops.floor(labels)
    return (1 - share) * below + share * above


def _masked_binary_crossentropy(targets: Tensor, probabilities: Tensor) -> Tensor:
    # NaN is replaced first: masking the loss alone would still let it into the gradient.
    losses = ops.binary_crossentropy(ops.nan_to_num(targets), probabilities)
    return ops.where(ops.isnan(targets), 0.0, losses)

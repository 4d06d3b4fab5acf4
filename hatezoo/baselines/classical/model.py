"""A classical model as a Keras network, so that it saves, scores and exports like the others.

Its layers score a sparse vector: the ids of its terms, and their values. Id 0 is padding.
Both inputs have the shape `(batch, any length)`, and the output `(batch, num_classes)`.
"""

from collections.abc import Mapping
from typing import Any

import keras
import numpy as np
from keras import ops

from hatezoo.baselines.classical.recipe import ClassicalConfig
from hatezoo.layers.head import Tensor
from hatezoo.layers.training import compile_classifier


@keras.saving.register_keras_serializable("hatezoo")
class SparseLinear(keras.layers.Layer):
    """`activation(x · kernel + bias)`, which is both logistic regression and naive Bayes."""

    def __init__(
        self, num_terms: int, num_classes: int, activation: str = "softmax", **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.num_terms = num_terms
        self.num_classes = num_classes
        self.activation = activation

    def build(self, _: Any) -> None:
        self.kernel = self.add_weight(
            (self.num_terms + 1, self.num_classes), "zeros", name="kernel"
        )
        self.bias = self.add_weight((self.num_classes,), "zeros", name="bias")

    def call(self, inputs: list[Tensor]) -> Tensor:
        terms, values = inputs
        parts = ops.take(self.kernel, terms, axis=0) * ops.expand_dims(values, -1)
        return keras.activations.get(self.activation)(ops.sum(parts, axis=1) + self.bias)

    def compute_output_shape(self, input_shape: Any) -> tuple[int | None, int]:
        return (input_shape[0][0], self.num_classes)


@keras.saving.register_keras_serializable("hatezoo")
class Forest(keras.layers.Layer):
    """A decision tree or random forest: the mean class probabilities of the leaves reached.

    All trees' nodes are numbered together. From node `n` a post goes to `children[2n + 1]` if its
    value of `terms[n]` is above `thresholds[n]`, and else to `children[2n]`. A leaf has term 0,
    and is its own child.
    """

    def __init__(
        self, num_terms: int, num_classes: int, num_trees: int, num_nodes: int, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.num_terms = num_terms
        self.num_classes = num_classes
        self.num_trees = num_trees
        self.num_nodes = num_nodes

    def build(self, _: Any) -> None:
        def constant(name: str, shape: tuple[int, ...], dtype: str, start: str = "zeros") -> Tensor:
            return self.add_weight(shape, start, dtype, trainable=False, name=name)

        self.roots = constant("roots", (self.num_trees,), "int32")
        self.terms = constant("terms", (self.num_nodes,), "int32")
        self.thresholds = constant("thresholds", (self.num_nodes,), "float32")
        self.children = constant("children", (2 * self.num_nodes,), "int32")
        self.shares = constant("shares", (self.num_nodes, self.num_classes), "float32", "ones")

    def call(self, inputs: list[Tensor]) -> Tensor:
        terms, values = inputs
        batch, width = ops.shape(terms)[0], self.num_terms + 1
        starts = ops.expand_dims(ops.arange(batch, dtype="int32"), 1) * width
        dense = ops.scatter(
            ops.reshape(starts + terms, (-1, 1)), ops.reshape(values, (-1,)), (batch * width,)
        )
        tested, thresholds, children = map(
            ops.convert_to_tensor, (self.terms, self.thresholds, self.children)
        )

        def any_is_not_leaf(nodes: Tensor) -> Tensor:
            return ops.max(ops.take(tested, nodes)) > 0

        def descend(nodes: Tensor) -> tuple[Tensor]:
            found = ops.take(dense, starts + ops.take(tested, nodes))
            is_above = ops.cast(found > ops.take(thresholds, nodes), "int32")
            return (ops.take(children, 2 * nodes + is_above),)

        # The iteration limit stops a damaged tree that has a cycle.
        roots = ops.zeros_like(starts) + self.roots
        (leaves,) = ops.while_loop(any_is_not_leaf, descend, (roots,), self.num_nodes)
        return ops.mean(ops.take(self.shares, leaves, axis=0), axis=1)

    def compute_output_shape(self, input_shape: Any) -> tuple[int | None, int]:
        return (input_shape[0][0], self.num_classes)


def build_model(
    cfg: ClassicalConfig | Mapping[str, Any] | None = None, **solved: np.ndarray
) -> keras.Model:
    """A model from `terms` and `values` to a probability per class, with the solver's weights."""
    cfg = ClassicalConfig.of(cfg)
    inputs = [
        keras.Input((None,), dtype="int32", name="terms"),
        keras.Input((None,), name="values"),
    ]
    sizes = cfg.num_terms, cfg.num_classes
    if cfg.num_trees:
        layer = Forest(*sizes, cfg.num_trees, cfg.num_nodes, name="trees")
    else:
        layer = SparseLinear(*sizes, "sigmoid" if cfg.multi_label else "softmax", name="linear")
    model = keras.Model(inputs, layer(inputs), name=cfg.learner)
    for name, values in solved.items():
        weight = getattr(layer, name)
        weight.assign(values.astype(weight.dtype))
    return compile_classifier(model, cfg)

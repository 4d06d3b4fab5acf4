"""Precision, recall and F as the authors' code prints them."""

from typing import Any

import keras
from keras import ops

_EPSILON = 1e-7


class BatchScores(keras.metrics.Metric):
    """Each batch's precision, recall and F, averaged by batch size, as Keras 2 did with a function.

    Outputs are rounded. Several classes are scored together, as the cells of a one-hot table, so
    a post whose best class has a probability of 0.5 or less predicts nothing.
    """

    def __init__(self) -> None:
        super().__init__(name="batch_scores")
        self.sums = self.add_variable(shape=(3,), initializer="zeros", name="sums")
        self.posts = self.add_variable(shape=(), initializer="zeros", name="posts")

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:
        labels, outputs = ops.cast(ops.reshape(y_true, [-1]), "int32"), y_pred.shape[-1]
        if outputs <= 2:  # The last unit is hate's, whether it is a sigmoid or half of a softmax.
            truth, y_pred = labels, y_pred[:, -1]
        else:
            truth = ops.one_hot(labels, outputs)
        truth, predicted = ops.cast(truth, self.dtype), ops.cast(y_pred > 0.5, self.dtype)
        hits = ops.sum(truth * predicted)
        precision = hits / (ops.sum(predicted) + _EPSILON)
        recall = hits / (ops.sum(truth) + _EPSILON)
        f1 = 2 * precision * recall / (precision + recall + _EPSILON)
        size = ops.cast(ops.size(labels), self.dtype)
        self.sums.assign_add(size * ops.stack([precision, recall, f1]))
        self.posts.assign_add(size)

    def result(self) -> dict[str, Any]:
        means = ops.divide_no_nan(self.sums, self.posts)
        return {"precision": means[0], "recall": means[1], "f1": means[2]}

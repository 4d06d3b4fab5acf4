"""Adam and Adamax, updating each weight in place through one TensorFlow kernel.

Momentum moves every row of an embedding matrix at every step, and Keras's update makes a temporary
copy of the matrix for each term of the formula. Other backends take Keras's update.
"""

from typing import Any

import keras
import tensorflow as tf

from hatezoo.layers.recurrence import sum_rows

Tensor = Any


@keras.saving.register_keras_serializable("hatezoo")
class FusedAdam(keras.optimizers.Adam):
    """`keras.optimizers.Adam`, without temporary copies."""

    def update_step(self, gradient: Any, variable: Any, learning_rate: Tensor) -> None:
        if not _has_kernel(variable) or self.amsgrad:
            return super().update_step(gradient, variable, learning_rate)
        index, step = self._get_variable_index(variable), tf.cast(self.iterations + 1, tf.float32)
        tf.raw_ops.ResourceApplyAdam(
            m=self._momentums[index].value.handle,
            v=self._velocities[index].value.handle,
            beta1_power=self.beta_1**step,
            beta2_power=self.beta_2**step,
            **_arguments(self, gradient, variable, learning_rate),
        )
        return None


@keras.saving.register_keras_serializable("hatezoo")
class FusedAdamax(keras.optimizers.Adamax):
    """`keras.optimizers.Adamax`, without temporary copies."""

    def update_step(self, gradient: Any, variable: Any, learning_rate: Tensor) -> None:
        if not _has_kernel(variable):
            return super().update_step(gradient, variable, learning_rate)
        index = self._get_variable_index(variable)
        tf.raw_ops.ResourceApplyAdaMax(
            m=self._m[index].value.handle,
            v=self._u[index].value.handle,
            beta1_power=self._beta_1_power(self.iterations + 1),
            **_arguments(self, gradient, variable, learning_rate),
        )
        return None

    def _beta_1_power(self, step: Tensor) -> Tensor:
        return self.beta_1 ** tf.cast(step, tf.float32)


def _has_kernel(variable: Any) -> bool:
    return isinstance(variable, tf.Variable) and variable.dtype == tf.float32


def _arguments(optimizer: Any, gradient: Any, variable: Any, rate: Tensor) -> dict[str, Any]:
    """What both kernels take."""
    if isinstance(gradient, tf.IndexedSlices):
        gradient = sum_rows(gradient.values, gradient.indices, variable.shape[0])
    return {
        "var": variable.handle,
        "grad": gradient,
        "lr": tf.cast(rate, tf.float32),
        "beta1": optimizer.beta_1,
        "beta2": optimizer.beta_2,
        "epsilon": optimizer.epsilon,
    }

"""DeepHate's linear pieces, which start from PyTorch's initial weights as the authors' do."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

Tensor = Any
Shape = tuple[Any, ...]


def torch_uniform(fan_in: int) -> keras.Initializer:
    """U(±1/√fan_in). An initialiser repeats its draws, so each weight needs its own."""
    return keras.initializers.RandomUniform(-(fan_in**-0.5), fan_in**-0.5)


@keras.saving.register_keras_serializable("hatezoo")
class TorchLinear(keras.layers.Layer):
    """A dense layer without an activation, initialised like `torch.nn.Linear`.

    Args:
        units: The size of the output's last axis.
        normalised: Whether to learn the kernel's length apart from its direction (Salimans and
            Kingma, 2016), with one gain for the whole matrix.
        use_bias: Whether to add a bias.
    """

    def __init__(
        self, units: int, normalised: bool = False, use_bias: bool = True, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.normalised = normalised
        self.use_bias = use_bias

    def build(self, input_shape: Shape) -> None:
        fan_in = input_shape[-1]
        self.kernel = self.add_weight((fan_in, self.units), torch_uniform(fan_in), name="kernel")
        if self.use_bias:
            self.bias = self.add_weight((self.units,), torch_uniform(fan_in), name="bias")
        if self.normalised:
            self.gain = self.add_weight(
                (), lambda shape, dtype: ops.cast(_length(self.kernel), dtype), name="gain"
            )

    def call(self, inputs: Tensor) -> Tensor:
        kernel = (
            self.kernel * (self.gain / _length(self.kernel)) if self.normalised else self.kernel
        )
        outputs = ops.matmul(inputs, kernel)
        return outputs + self.bias if self.use_bias else outputs

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape[:-1], self.units)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "units": self.units,
            "normalised": self.normalised,
            "use_bias": self.use_bias,
        }


def _length(matrix: Tensor) -> Tensor:
    return ops.sqrt(ops.sum(ops.square(matrix)))


@keras.saving.register_keras_serializable("hatezoo")
class LearnedMix(keras.layers.Layer):
    """The sum of a list of tensors, each times one learned number from U(0, 1) (Eq. 1)."""

    def build(self, input_shape: Sequence[Shape]) -> None:
        uniform = keras.initializers.RandomUniform(0, 1)
        self.shares = self.add_weight((len(input_shape),), uniform, name="shares")

    def call(self, inputs: Sequence[Tensor]) -> Tensor:
        return sum(share * x for share, x in zip(ops.unstack(self.shares), inputs, strict=True))

    def compute_output_shape(self, input_shape: Sequence[Shape]) -> Shape:
        return tuple(input_shape[0])

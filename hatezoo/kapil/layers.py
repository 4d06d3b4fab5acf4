"""The layers of the CharCNN of Kapil et al. (2019, sections 3.1 and 3.3)."""

from functools import reduce
from typing import Any

import keras
import numpy as np
from keras import ops

from hatezoo.layers.onnx_export import is_exporting

Tensor = Any
Shape = tuple[int | None, ...]

_LETTERS, _ASCII = 26, 128


@keras.saving.register_keras_serializable("hatezoo")
class CharOneHot27(keras.layers.Layer):
    """One-hot characters: a column for each English letter, and one for everything else.

    It takes Unicode code points, as `ord` gives them. A letter's case does not matter. Code 0 is
    padding, and becomes a row of zeros.

    Input shape: `(batch, characters)`, integers.
    Output shape: `(batch, characters, 27)`.

    Example:
        >>> CharOneHot27()(keras.ops.array([[ord("b"), ord("!"), 0]])).numpy().nonzero()[2]
        array([ 1, 26])
    """

    def call(self, codes: Tensor) -> Tensor:
        # A row for each ASCII code. The last is no letter, and stands for all higher codes too.
        columns = np.full(_ASCII, _LETTERS)
        for first in map(ord, "aA"):
            columns[first : first + _LETTERS] = range(_LETTERS)
        table = np.eye(_LETTERS + 1)[columns]
        table[0] = 0
        rows = ops.minimum(ops.cast(codes, "int32"), _ASCII - 1)
        return ops.take(ops.convert_to_tensor(table, self.compute_dtype), rows, axis=0)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape, _LETTERS + 1)


@keras.saving.register_keras_serializable("hatezoo")
class TrimmedConv1D(keras.layers.Conv1D):
    """A `keras.layers.Conv1D` whose ONNX graph skips the padding after a batch's longest post.

    `characters` are the codes that the inputs come from, an equal number for each step. Given them,
    the graph's output ends at the first window of padding, so a `TrimmedMaxPooling1D` must follow.
    """

    def call(self, inputs: Tensor, characters: Tensor = None) -> Tensor:
        if characters is None or not is_exporting():
            return super().call(inputs)
        (size, channels, filters), (stride,) = self.kernel.shape, self.strides
        starts = ops.arange(0, inputs.shape[1] - size + 1, stride, dtype="int32")
        width = characters.shape[1]
        is_used = ops.max(characters, axis=0) > 0
        longest = ops.max(ops.where(is_used, ops.arange(1, width + 1, dtype="int32"), 0))
        hop = width // inputs.shape[1] * stride  # Characters from one window to the next.
        starts = starts[: (longest + hop - 1) // hop + 1]
        # One matrix product, which is quicker than ONNX's convolution with its transposes.
        patches = ops.take(inputs, starts[:, None] + ops.arange(size, dtype="int32"), axis=1)
        maps = ops.reshape(patches, [-1, size * channels]) @ ops.reshape(self.kernel, [-1, filters])
        return ops.reshape(self.activation(maps + self.bias), [-1, ops.shape(starts)[0], filters])


@keras.saving.register_keras_serializable("hatezoo")
class TrimmedMaxPooling1D(keras.layers.MaxPooling1D):
    """A `keras.layers.MaxPooling1D` for which, in ONNX, the last step stands for any missing."""

    def build(self, input_shape: Shape) -> None:
        self.pools = self.compute_output_shape(input_shape)[1]

    def call(self, inputs: Tensor) -> Tensor:
        if not is_exporting():
            return super().call(inputs)
        (size,), last = self.pool_size, ops.shape(inputs)[1] - 1
        pools = ops.minimum(ops.arange(self.pools, dtype="int32"), (last + size - 1) // size)
        starts = ops.arange(pools[-1] + 1, dtype="int32") * size
        steps = [ops.take(inputs, ops.minimum(starts + at, last), axis=1) for at in range(size)]
        return ops.take(reduce(ops.maximum, steps), pools, axis=1)

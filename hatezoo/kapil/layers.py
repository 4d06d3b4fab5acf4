"""The layers of the CharCNN of Kapil et al. (2019, sections 3.1 and 3.3)."""

from functools import reduce
from typing import Any

import keras
import numpy as np
from keras import ops

from hatezoo.layers.onnx_export import is_exporting

Tensor = Any
Shape = tuple[int | None, ...]

_LETTERS = 26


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
        codes = ops.cast(codes, "int32")
        # Row 0 of the table is padding, rows 1 to 26 are letters, and row 27 is the rest.
        rows = ops.where(ops.equal(codes, 0), 0, _LETTERS + 1)
        for first in map(ord, "aA"):
            is_letter = ops.logical_and(codes >= first, codes < first + _LETTERS)
            rows = ops.where(is_letter, codes - first + 1, rows)
        table = ops.convert_to_tensor(np.eye(_LETTERS + 2)[:, 1:], self.compute_dtype)
        return ops.take(table, rows, axis=0)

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
        longest = ops.max(ops.where(characters == 0, 0, ops.arange(1, width + 1, dtype="int32")))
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

"""The character encoding of Kapil et al. (2019, section 3.1)."""

from typing import Any

import keras
import numpy as np
from keras import ops

Tensor = Any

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

    def compute_output_shape(self, input_shape: tuple[int | None, ...]) -> tuple[int | None, ...]:
        return (*input_shape, _LETTERS + 1)

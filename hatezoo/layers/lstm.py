"""An LSTM that computes what Keras's does, without spending time on padding."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import keras
import tensorflow as tf
from keras import ops

from hatezoo.layers.recurrence import CLIP, SIGMOID, Recurrence, pack_masked, pack_padded, take_rows

Tensor = Any

HARD_SLOPE, HARD_OFFSET = 0.2, 0.5


@keras.saving.register_keras_serializable("hatezoo")
def keras2_hard_sigmoid(x: Tensor) -> Tensor:
    """The hard sigmoid of Keras 2. Keras 3's has another slope, 1/6."""
    return ops.clip(HARD_SLOPE * x + HARD_OFFSET, 0.0, 1.0)


@keras.saving.register_keras_serializable("hatezoo")
class FastLSTM(keras.layers.LSTM):
    """`keras.layers.LSTM`, with the same arguments, weights and results, faster on a CPU.

    Masked steps cost nothing. Call it as `layer(embedded, tokens=tokens)` to promise that equal
    tokens have equal inputs: each distinct token is then projected once, and the states of leading
    padding (token 0) are computed once for the whole batch. The input gradient of a repeated token
    is summed at one of its positions, which is exact for the weights of an embedding matrix.

    Options that the fast path lacks (dropout, given or returned states, other activations), other
    backends and GPUs take Keras's own path. That path does not use cuDNN unless `use_cudnn` asks:
    cuDNN refuses front padding and empty posts, and ties a saved graph to a GPU.

    Input shape: `(batch, steps, features)`.
    Output shape: `(batch, steps, units)` with `return_sequences`, else `(batch, units)`.
    """

    def __init__(self, units: int, *, use_cudnn: bool | str = False, **kwargs: Any) -> None:
        super().__init__(units, use_cudnn=use_cudnn, **kwargs)
        if self._has_fast_path:
            # The packed shapes depend on the data, which XLA cannot compile.
            self.supports_jit = False

    @property
    def has_hard_gates(self) -> bool:
        """Whether the gates use `keras2_hard_sigmoid`."""
        return self.recurrent_activation is keras2_hard_sigmoid

    @property
    def runs_packed(self) -> bool:
        """Whether a call now would take the packed path, rather than Keras's or an exporter's."""
        return self._runner() is _run_packed

    def _runner(self) -> "Implementation | None":
        """What computes a call now. None is Keras's own path."""
        run = _implementation.get() if self._has_fast_path else None
        # An exporter's path holds on any machine, so that a saved graph is the same from all.
        return None if run is _run_packed and tf.config.get_visible_devices("GPU") else run

    @property
    def _has_fast_path(self) -> bool:
        return (
            keras.backend.backend() == "tensorflow"
            and self.compute_dtype == "float32"
            and self.activation is keras.activations.tanh
            and (self.has_hard_gates or self.recurrent_activation is keras.activations.sigmoid)
            and self.use_bias
            and not (self.dropout or self.recurrent_dropout or self.stateful or self.return_state)
        )

    def compute_mask(self, _: Any, mask: Any) -> Any:
        """Keras leaves a backward layer's outputs reversed but not their mask; reverse it too."""
        result = super().compute_mask(_, mask)
        if mask is None or not (self.go_backwards and self.return_sequences):
            return result
        if self.return_state:
            return [ops.flip(result[0], axis=1), *result[1:]]
        return ops.flip(result, axis=1)

    def call(
        self,
        sequences: Tensor,
        initial_state: Any = None,
        mask: Tensor = None,
        training: bool = False,
        tokens: Tensor = None,
        sequences_mask: Tensor = None,
    ) -> Tensor:
        # Once a call has a second tensor, Keras hands the mask over under this other name.
        mask = sequences_mask if mask is None else mask
        run = self._runner()
        if run is None or initial_state is not None:
            return super().call(sequences, initial_state, mask, training)
        return run(self, sequences, mask, tokens, bool(training))


@tf.autograph.experimental.do_not_convert
def _run_packed(
    layer: FastLSTM, sequences: Tensor, mask: Tensor, tokens: Tensor, training: bool
) -> Tensor:
    batch, steps, _ = tf.unstack(tf.shape(sequences))
    positions = tf.reshape(tf.range(batch * steps), [batch, steps])

    def in_order(grid: Tensor) -> Tensor:
        return tf.reverse(grid, [1]) if layer.go_backwards else grid

    shares_padding = mask is None and tokens is not None
    if shares_padding:
        packing = pack_padded(in_order(tf.equal(tokens, 0)))
    else:
        mask = tf.ones([batch, steps], tf.bool) if mask is None else tf.cast(mask, tf.bool)
        packing = pack_masked(in_order(mask))

    sources = tf.gather(tf.reshape(in_order(positions), [-1]), packing.sources)
    input_rows = tf.range(tf.size(sources))
    if tokens is not None:
        distinct, input_rows = tf.unique(tf.gather(tf.reshape(tokens, [-1]), sources))
        sources = tf.math.unsorted_segment_min(sources, input_rows, tf.size(distinct))
    inputs = take_rows(tf.reshape(sequences, [-1, sequences.shape[-1]]), sources)

    kernels, recurrent_kernels, biases = (tf.split(w, 4, axis=-1) for w in _gate_weights(layer))
    projected = [tf.nn.bias_add(inputs @ k, b) for k, b in zip(kernels, biases, strict=True)]
    gate = CLIP if layer.has_hard_gates else SIGMOID
    recurrence = Recurrence(packing.sizes, input_rows, gate, shares_padding=shares_padding)
    states = recurrence(projected, recurrent_kernels, training=training)

    results = packing.results
    if layer.zero_output_for_mask and not shares_padding:
        results = tf.where(in_order(mask), results, 0)
    if not layer.return_sequences:
        return tf.ensure_shape(take_rows(states, results[:, -1]), [None, layer.units])
    return tf.ensure_shape(take_rows(states, results), [*sequences.shape[:2], layer.units])


def _gate_weights(layer: FastLSTM) -> tuple[Tensor, Tensor, Tensor]:
    """The weights, with a hard sigmoid's slope and offset folded in, leaving only its clip."""
    cell = layer.cell
    kernel, recurrent, bias = map(
        tf.convert_to_tensor, (cell.kernel, cell.recurrent_kernel, cell.bias)
    )
    if not layer.has_hard_gates:
        return kernel, recurrent, bias
    slope = tf.repeat([HARD_SLOPE, HARD_SLOPE, 1.0, HARD_SLOPE], layer.units)
    offset = tf.repeat([HARD_OFFSET, HARD_OFFSET, 0.0, HARD_OFFSET], layer.units)
    return kernel * slope, recurrent * slope, bias * slope + offset


Implementation = Callable[[FastLSTM, Tensor, Tensor, Tensor, bool], Tensor]
_implementation: ContextVar[Implementation | None] = ContextVar("lstm", default=_run_packed)


def current_implementation() -> Implementation | None:
    """What the innermost `lstm_implementation` chose."""
    return _implementation.get()


@contextmanager
def lstm_implementation(run: Implementation | None) -> Iterator[None]:
    """Trace `FastLSTM` layers through `run`, as exporters must. None is Keras's portable path."""
    token = _implementation.set(run)
    try:
        yield
    finally:
        _implementation.reset(token)

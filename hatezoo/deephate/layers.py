"""DeepHate's encoder and its gates (Cao et al., 2020, sections 3.4 and 3.5).

Weights start from PyTorch's initial values, as the authors' do.
"""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

import keras
from keras import ops

from hatezoo.deephate.fast_paths import PackedWindows, summarise_for_onnx
from hatezoo.errors import HatezooError, unknown_choice
from hatezoo.layers.dropout import FastDropout
from hatezoo.layers.lstm import FastLSTM
from hatezoo.layers.onnx_export import is_exporting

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


def _length(matrix: Tensor) -> Tensor:
    return ops.sqrt(ops.sum(ops.square(matrix)))


@keras.saving.register_keras_serializable("hatezoo")
class LearnedMix(keras.layers.Layer):
    """The sum of a list of tensors, each times one learned number from U(0, 1) (Eq. 1)."""

    def build(self, input_shape: Sequence[Shape]) -> None:
        uniform = keras.initializers.RandomUniform(0, 1)
        self.shares = self.add_weight((len(input_shape),), uniform, name="shares")

    def call(self, inputs: Sequence[Tensor]) -> Tensor:
        shares = ops.unstack(ops.convert_to_tensor(self.shares))
        return sum(share * x for share, x in zip(shares, inputs, strict=True))

    def compute_output_shape(self, input_shape: Sequence[Shape]) -> Shape:
        return tuple(input_shape[0])


Variant = Literal["original", "paper"]


def _check_variant(variant: str) -> None:
    if variant not in ("original", "paper"):
        raise unknown_choice("variant", variant, ("original", "paper"))


@keras.saving.register_keras_serializable("hatezoo")
class CLSTMAttention(keras.layers.Layer):
    """The C-LSTM-Att encoder: convolutions, an LSTM and attention (Eq. 2-7).

    Each window has its own convolution. One LSTM reads each convolution's features, and one
    attention sums its states, weighing each by how it relates to the last.

    A masked step is not skipped: it is read as a zero vector, like the authors' padding. On a CPU,
    masked steps at the front of a post are computed once for the whole batch.

    The default `variant` is the paper's equations, whereas `build_model()` defaults to the authors'
    released code. That model has `variant="original"` and `filters=150`.

    Args:
        filters: For each window.
        units: The size of the LSTM.
        attention_dim: The size of the attention's hidden layer.
        windows: The width of each convolution, in steps.
        variant: `paper` attends through tanh and concatenates the windows. `original`, the authors'
            code, attends through ReLU with weight normalisation and learns a mix of the windows.
        input_dropout: On the inputs.
        attention_dropout: On the outputs of the attention's three dense layers.

    Input shape: `(batch, steps, features)`, with at least as many steps as the widest window.
    Output shape: `(batch, units * len(windows))` in `paper`, `(batch, units)` in `original`.

    Example:
        >>> CLSTMAttention(filters=50, units=200)(keras.ops.ones((2, 30, 300))).shape
        TensorShape([2, 600])
    """

    def __init__(
        self,
        filters: int = 50,
        units: int = 200,
        attention_dim: int = 32,
        windows: Sequence[int] = (1, 2, 3),
        variant: Variant = "paper",
        input_dropout: float = 0.0,
        attention_dropout: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        _check_variant(variant)
        if min(filters, units, attention_dim, min(windows, default=0)) < 1:
            raise HatezooError("filters, units, attention_dim and each window must be at least 1.")
        self.filters = filters
        self.units = units
        self.attention_dim = attention_dim
        self.windows = tuple(windows)
        self.variant = variant
        self.input_dropout = input_dropout
        self.attention_dropout = attention_dropout
        self.input_spec = keras.InputSpec(ndim=3)
        self.supports_masking = True

    def build(self, input_shape: Shape) -> None:
        _, steps, features = input_shape
        if steps is not None and steps < max(self.windows):
            raise HatezooError(
                f"A window of {max(self.windows)} does not fit in {steps} steps. "
                f"Pad the posts, or raise max_length."
            )
        is_original, dtype = self.variant == "original", self.dtype_policy
        self.drop_inputs = FastDropout(self.input_dropout, dtype=dtype)
        self.drop_attention = FastDropout(self.attention_dropout, dtype=dtype)
        self.convolutions = [
            keras.layers.Conv1D(
                self.filters,
                window,
                activation="relu",
                kernel_initializer=torch_uniform(window * features),
                bias_initializer=torch_uniform(window * features),
                dtype=dtype,
            )
            for window in self.windows
        ]
        for convolution in self.convolutions:
            convolution.build(input_shape)
        self.lstm = FastLSTM(
            self.units,
            return_sequences=True,
            kernel_initializer=torch_uniform(self.units),
            recurrent_initializer=torch_uniform(self.units),
            bias_initializer=torch_uniform(self.units),
            unit_forget_bias=False,
            dtype=dtype,
        )
        self.lstm.build((None, None, self.filters))
        self.supports_jit = self.lstm.supports_jit

        def linear(fan_in: int, units: int, *, use_bias: bool) -> TorchLinear:
            layer = TorchLinear(units, is_original, use_bias, dtype=dtype)
            layer.build((None, fan_in))
            return layer

        self.attention_states = linear(self.units, self.attention_dim, use_bias=True)
        self.attention_final = linear(self.units, self.attention_dim, use_bias=is_original)
        self.attention_score = linear(self.attention_dim, 1, use_bias=is_original)
        self.join = (LearnedMix if is_original else keras.layers.Concatenate)(dtype=dtype)
        self.join.build([(None, self.units)] * len(self.windows))

    def call(self, inputs: Tensor, mask: Tensor = None, training: bool = False) -> Tensor:
        if mask is not None and self.lstm.runs_packed:
            return self.join(self._summarise_packed(inputs, mask, training))
        if mask is not None and is_exporting() and inputs.shape[1]:
            parts = self.convolutions, self.lstm, self.attention_states, self.attention_scores
            return self.join(summarise_for_onnx(inputs, mask, *parts))
        attended = self._states_and_weights(inputs, mask, training)
        return self.join([ops.sum(ops.expand_dims(w, -1) * h, axis=1) for h, w in attended])

    def attend(self, inputs: Tensor, mask: Tensor = None) -> list[Tensor]:
        """For each window, the attention weights, of shape `(batch, steps - window + 1)`."""
        return [weights for _, weights in self._states_and_weights(inputs, mask, training=False)]

    def _states_and_weights(
        self, inputs: Tensor, mask: Tensor, training: bool
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """Each window's LSTM states and their attention weights, on any backend."""
        if mask is not None:
            inputs = inputs * ops.expand_dims(ops.cast(mask, inputs.dtype), -1)
        inputs = self.drop_inputs(inputs, training=training)
        for convolution in self.convolutions:
            states = self.lstm(convolution(inputs), training=training)
            scores = self.attention_scores(self.attention_states(states), states[:, -1], training)
            yield states, ops.softmax(scores)

    def _summarise_packed(self, inputs: Tensor, mask: Tensor, training: bool) -> list[Tensor]:
        """A vector per post for each window, from one batch that shares the leading padding."""
        packed = PackedWindows(mask, self.windows)
        words = self.drop_inputs(packed.words(inputs), training=training)
        features = packed.convolve(words, self.convolutions)
        states = packed.run_lstm(features, self.lstm.cell, training)
        final, padding_states = packed.final_and_padding(states)
        projected = packed.unpack(self.attention_states(states))
        return packed.attend(
            self.attention_scores(projected, final, training), states, padding_states
        )

    def attention_scores(self, projected: Tensor, final: Tensor, training: bool = False) -> Tensor:
        """Each step's attention before the softmax, from its projected state and the last state."""

        def drop(values: Tensor) -> Tensor:
            return self.drop_attention(values, training=training)

        activation = ops.relu if self.variant == "original" else ops.tanh
        hidden = activation(drop(projected) + ops.expand_dims(drop(self.attention_final(final)), 1))
        return drop(ops.squeeze(self.attention_score(hidden), -1))

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor = None) -> None:
        return None

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        parts = 1 if self.variant == "original" else len(self.windows)
        return (input_shape[0], parts * self.units)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "filters": self.filters,
            "units": self.units,
            "attention_dim": self.attention_dim,
            "windows": self.windows,
            "variant": self.variant,
            "input_dropout": self.input_dropout,
            "attention_dropout": self.attention_dropout,
        }


@keras.saving.register_keras_serializable("hatezoo")
class GateFusion(keras.layers.Layer):
    """`main + Σ gate(main + side) · side`, with a gate of its own for each side (Eq. 8-10).

    The default `variant` is the paper's equations, whereas `build_model()` defaults to the authors'
    released code. Pass `variant="original"` to get the layer of that model.

    Args:
        variant: In `paper` a gate is a vector, the sigmoid of one square matrix's output. In
            `original`, the authors' code, it is one number per post, from two dense layers.
        hidden_dim: The size between those two layers. Only for `original`.
        dropout: Between those two layers. Only for `original`.

    Input shape: a list `[main, side, ...]`, each `(batch, features)`.
    Output shape: `(batch, features)`.

    Example:
        >>> GateFusion()([keras.ops.ones((2, 8))] * 3).shape
        TensorShape([2, 8])
    """

    def __init__(
        self, variant: Variant = "paper", hidden_dim: int = 128, dropout: float = 0.0, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        _check_variant(variant)
        if hidden_dim < 1:
            raise HatezooError("hidden_dim must be at least 1.")
        self.variant = variant
        self.hidden_dim = hidden_dim
        self.dropout = dropout

    def build(self, input_shape: Sequence[Shape]) -> None:
        is_list = all(isinstance(shape, Sequence) for shape in input_shape)
        if not is_list or len(input_shape) < 2 or len({shape[-1] for shape in input_shape}) > 1:
            raise HatezooError(
                f"GateFusion takes a list of two or more tensors of one width, not {input_shape}."
            )
        self.gates = [self._new_gate(tuple(shape)) for shape in input_shape[1:]]

    def _new_gate(self, shape: Shape) -> list[keras.Layer]:
        dtype = self.dtype_policy
        if self.variant == "paper":
            gate = [TorchLinear(shape[-1], use_bias=False, dtype=dtype)]
        else:
            gate = [
                TorchLinear(self.hidden_dim, dtype=dtype),
                keras.layers.Dropout(self.dropout, dtype=dtype),
                TorchLinear(1, dtype=dtype),
            ]
        for layer in gate:
            layer.build(shape)
            shape = layer.compute_output_shape(shape)
        return gate

    def call(self, inputs: Sequence[Tensor], training: bool = False) -> Tensor:
        joint, *sides = inputs
        for side, gate in zip(sides, self.gate_values(inputs), strict=True):
            joint = joint + gate * side
        return joint

    def gate_values(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        """Each side's gate, from 0 to 1: `(batch, features)` in `paper`, else `(batch, 1)`."""
        main, *sides = inputs
        values = []
        for side, gate in zip(sides, self.gates, strict=True):
            logits = main + side
            for layer in gate:
                logits = layer(logits)  # Within `call`, Keras passes `training` on to the dropout.
            values.append(ops.sigmoid(logits))
        return values

    def compute_output_shape(self, input_shape: Sequence[Shape]) -> Shape:
        return tuple(input_shape[0])

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "variant": self.variant,
            "hidden_dim": self.hidden_dim,
            "dropout": self.dropout,
        }

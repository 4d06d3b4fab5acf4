"""The LSTM recurrence over packed rows, with its backward pass written by hand.

Each gate has its own matrices, so nothing is sliced inside the loop, and the weights' gradients
are one product over all steps instead of one per step.

Posts are sorted, longest first, and aligned at their last step. Step `t` then concerns only the
first `sizes[t]` posts, and a post *joins* the computation when its first word comes up:

    step     0 1 2 3
    post 0   a b c d
    post 1   . . e f
    post 2   . . . g        sizes = [1, 1, 2, 3]; 7 packed rows instead of 12

A masked post joins with a zero state. An unmasked one joins with the state that its padding would
have led to. That is the same for every post, so only one computes it: the post with the most
padding, which is put first and runs through every step.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import tensorflow as tf


class Packing(NamedTuple):
    """Index tensors that move a `(batch, steps)` grid into packed rows and back."""

    sizes: tf.Tensor
    """How many posts each step computes. It starts at the first step that has any."""
    sources: tf.Tensor
    """For each packed row, its position in the flattened grid."""
    results: tf.Tensor
    """For each position of the grid, the packed row with its state, from 1; 0 is a zero state."""


def pack_masked(mask: tf.Tensor) -> Packing:
    """Skip the steps where `mask` is false, wherever they are. They repeat the state before."""
    steps = tf.shape(mask)[1]
    seen = tf.cumsum(tf.cast(mask, tf.int32), axis=1)
    lengths = seen[:, -1]
    sizes, offsets, places = _arrange(lengths, steps)
    aligned_step = tf.maximum(steps - lengths[:, None] + seen - 1, 0)
    results = tf.where(seen > 0, tf.gather(offsets, aligned_step) + places[:, None] + 1, 0)
    needed = tf.maximum(tf.reduce_max(lengths), 1)
    return Packing(sizes[-needed:], _sources(results, mask), results)


def pack_padded(is_padding: tf.Tensor) -> Packing:
    """Share the leading padding steps, which must all have the same input."""
    batch, steps = tf.unstack(tf.shape(is_padding))
    started = tf.cumsum(tf.cast(~is_padding, tf.int32), axis=1) > 0
    lengths = tf.reduce_sum(tf.cast(started, tf.int32), axis=1)
    is_shortest = tf.range(batch) == tf.argmin(lengths, output_type=tf.int32)
    sizes, offsets, places = _arrange(tf.where(is_shortest, steps + 1, lengths), steps)
    computed = started | is_shortest[:, None]
    results = offsets + tf.where(computed, places[:, None], 0) + 1
    return Packing(sizes, _sources(results, computed), results)


def _arrange(lengths: tf.Tensor, steps: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Each step's size and first packed row, and each post's place within a step."""
    order = tf.argsort(lengths, direction="DESCENDING", stable=True)
    joined = lengths[:, None] >= steps - tf.range(steps)
    sizes = tf.reduce_sum(tf.cast(joined, tf.int32), axis=0)
    return sizes, tf.cumsum(sizes, exclusive=True), tf.math.invert_permutation(order)


def _sources(results: tf.Tensor, computed: tf.Tensor) -> tf.Tensor:
    """Invert `results` over the positions that are computed."""
    positions = tf.cast(tf.where(tf.reshape(computed, [-1]))[:, 0], tf.int32)
    rows = tf.gather(tf.reshape(results, [-1]), positions) - 1
    return tf.gather(positions, tf.math.invert_permutation(rows))


class Gate(NamedTuple):
    """A gate's activation, and its gradient as a function of the activation's output."""

    forward: Callable[[tf.Tensor], tf.Tensor]
    backward: Callable[[tf.Tensor, tf.Tensor], tf.Tensor]


SIGMOID = Gate(tf.sigmoid, lambda y, dy: tf.raw_ops.SigmoidGrad(y=y, dy=dy))
CLIP = Gate(
    lambda x: tf.raw_ops.ClipByValue(t=x, clip_value_min=0.0, clip_value_max=1.0),
    # Relu6Grad passes the gradient where 0 < features < 6, in one pass over memory.
    lambda y, dy: tf.raw_ops.Relu6Grad(gradients=dy, features=6.0 * y),
)


class _Step(NamedTuple):
    """What the backward pass needs to remember of one step."""

    h_before: Any
    c_before: Any
    i: Any
    f: Any
    g: Any
    o: Any
    tanh_c: Any


class Recurrence:
    """One batch's run through an LSTM.

    Args:
        sizes: How many posts each step computes; it never falls.
        input_rows: For each packed row, its row in the projected inputs. None if they are packed.
        gate: The activation of the gates i, f and o.
        shares_padding: Whether a post joins with the state of the first, which reads the
            padding, or with zeros.
    """

    def __init__(
        self, sizes: tf.Tensor, input_rows: tf.Tensor | None, gate: Gate, *, shares_padding: bool
    ) -> None:
        self.sizes = sizes
        self.input_rows = input_rows
        self.gate = gate
        self.shares_padding = shares_padding
        self.steps = tf.size(sizes)
        self.offsets = tf.cumsum(sizes, exclusive=True)
        self.sizes_before = tf.concat([[int(shares_padding)], sizes], 0)
        self.joining = sizes - self.sizes_before[:-1]

    def __call__(
        self, projected: Sequence[tf.Tensor], kernels: Sequence[tf.Tensor], *, training: bool
    ) -> tf.Tensor:
        """A row of zeros, then every packed row's state, from each gate's inputs and kernel."""

        @tf.custom_gradient
        def run(*tensors: tf.Tensor) -> tuple[tf.Tensor, Callable[..., Any]]:
            inputs, weights = tensors[:4], tensors[4:]
            states, tape = self._forward(inputs, weights, record=training)

            def gradient(d_states: tf.Tensor) -> list[tf.Tensor]:
                # Outside training a gradient is rare, so it pays for a second forward pass.
                recorded = tape or self._forward(inputs, weights, record=True)[1]
                return self._backward(tf.convert_to_tensor(d_states), recorded, inputs, weights)

            return states, gradient

        return run(*projected, *kernels)

    def _forward(
        self, projected: Sequence[tf.Tensor], kernels: Sequence[tf.Tensor], *, record: bool
    ) -> tuple[tf.Tensor, list[tf.TensorArray]]:
        units = kernels[0].shape[0]

        def step(t: tf.Tensor, h: tf.Tensor, c: tf.Tensor, states: Any, tape: Any) -> Any:
            h_before, c_before = self._join(t, h, c)
            i, f, g, o = (
                inputs + tf.matmul(h_before, kernel)
                for inputs, kernel in zip(self._inputs_of_step(t, projected), kernels, strict=True)
            )
            i, f, o = map(self.gate.forward, (i, f, o))
            g = tf.tanh(g)
            c = f * c_before + i * g
            tanh_c = tf.tanh(c)
            h = o * tanh_c
            if record:
                tape = _write(tape, t, _Step(h_before, c_before, i, f, g, o, tanh_c))
            return t + 1, h, c, states.write(t + 1, h), tape

        start = tf.zeros([int(self.shares_padding), units])
        states = _row_list(self.steps + 1, units).write(0, tf.zeros([1, units]))
        tape = [_row_list(self.steps, units) for _ in _Step._fields] if record else []
        states, tape = _loop(lambda t, *_: t < self.steps, step, 0, start, states, tape)
        return states.concat(), tape

    def _backward(
        self,
        d_states: tf.Tensor,
        tape: list[tf.TensorArray],
        projected: Sequence[tf.Tensor],
        kernels: Sequence[tf.Tensor],
    ) -> list[tf.Tensor]:
        units = kernels[0].shape[0]
        transposed = [tf.transpose(kernel) for kernel in kernels]
        d_packed = d_states[1:]

        def step(t: tf.Tensor, dh: tf.Tensor, dc: tf.Tensor, d_gates: Any) -> Any:
            saved = _Step(*(values.read(t) for values in tape))
            dh += self._of_step(t, d_packed)
            dc += tf.raw_ops.TanhGrad(y=saved.tanh_c, dy=dh * saved.o)
            d_step = (
                self.gate.backward(saved.i, dc * saved.g),
                self.gate.backward(saved.f, dc * saved.c_before),
                tf.raw_ops.TanhGrad(y=saved.g, dy=dc * saved.i),
                self.gate.backward(saved.o, dh * saved.tanh_c),
            )
            dh = tf.add_n(list(map(tf.matmul, d_step, transposed)))
            return t - 1, *self._unjoin(t, dh, dc * saved.f), _write(d_gates, t, d_step)

        zeros = tf.zeros([self.sizes_before[-1], units])
        d_gates = [_row_list(self.steps, units) for _ in kernels]
        (d_gates,) = _loop(lambda t, *_: t >= 0, step, self.steps - 1, zeros, d_gates)
        d_rows = [_concat(values, units) for values in d_gates]
        h_before = _concat(_Step(*tape).h_before, units)
        d_kernels = [tf.matmul(h_before, d, transpose_a=True) for d in d_rows]
        if self.input_rows is None:
            return [*d_rows, *d_kernels]
        input_count = tf.shape(projected[0])[0]
        return [*(sum_rows(d, self.input_rows, input_count) for d in d_rows), *d_kernels]

    def _inputs_of_step(self, t: tf.Tensor, projected: Sequence[tf.Tensor]) -> list[tf.Tensor]:
        if self.input_rows is None:
            return [self._of_step(t, inputs) for inputs in projected]
        # gather_nd stays on this thread, where gather would wake others for a small copy.
        rows = self._of_step(t, self.input_rows)[:, None]
        return [tf.gather_nd(inputs, rows) for inputs in projected]

    def _of_step(self, t: tf.Tensor, packed: tf.Tensor) -> tf.Tensor:
        start = self.offsets[t]
        return packed[start : start + self.sizes[t]]

    def _join(self, t: tf.Tensor, *states: tf.Tensor) -> list[tf.Tensor]:
        """Add a row for each post that starts at step `t`."""
        joining = self.joining[t]

        def grown(state: tf.Tensor) -> tf.Tensor:
            if self.shares_padding:
                return tf.concat([state, tf.tile(state[:1], [joining, 1])], 0)
            return tf.pad(state, [[0, joining], [0, 0]])

        return tf.cond(joining > 0, lambda: list(map(grown, states)), lambda: list(states))

    def _unjoin(self, t: tf.Tensor, *gradients: tf.Tensor) -> list[tf.Tensor]:
        """The gradient of `_join`."""
        size = self.sizes_before[t]
        if not self.shares_padding:
            return [d[:size] for d in gradients]

        def to_first_post(d: tf.Tensor) -> tf.Tensor:
            return tf.concat([d[:1] + tf.reduce_sum(d[size:], axis=0), d[1:size]], 0)

        return tf.cond(
            self.joining[t] > 0,
            lambda: list(map(to_first_post, gradients)),
            lambda: list(gradients),
        )


class BranchingRecurrence(Recurrence):
    """A run over packed inputs in which each sequence joins with the state of an earlier one.

    Args:
        sizes: How many sequences each step computes; it never falls.
        parents: For each place within a step, the place whose state it joins with; -1 for zeros.
    """

    def __init__(self, sizes: tf.Tensor, parents: tf.Tensor) -> None:
        super().__init__(sizes, None, SIGMOID, shares_padding=False)
        self.parents = parents

    def _join(self, t: tf.Tensor, *states: tf.Tensor) -> list[tf.Tensor]:
        size = self.sizes_before[t]
        rows = self.parents[size : self.sizes[t], None] + 1
        return [tf.concat([s, tf.gather_nd(tf.pad(s, [[1, 0], [0, 0]]), rows)], 0) for s in states]

    def _unjoin(self, t: tf.Tensor, *gradients: tf.Tensor) -> list[tf.Tensor]:
        size = self.sizes_before[t]
        parents = self.parents[size : self.sizes[t]]
        return [d[:size] + tf.math.unsorted_segment_sum(d[size:], parents, size) for d in gradients]


def take_rows(matrix: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    """`tf.gather`, with a gradient that is dense from the start."""

    @tf.custom_gradient
    def take(values: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
        def gradient(d: tf.Tensor) -> tf.Tensor:
            flat = tf.reshape(d, [-1, values.shape[1]])
            return sum_rows(flat, tf.reshape(rows, [-1]), tf.shape(values)[0])

        return tf.gather_nd(values, rows[..., None]), gradient

    return take(matrix)


def sum_rows(values: tf.Tensor, targets: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
    """`tf.math.unsorted_segment_sum`, through the sorted kernel, which is vectorised."""
    order = tf.argsort(targets, stable=True)
    return tf.sparse.segment_sum(values, order, tf.gather(targets, order), num_segments=count)


def _loop(
    condition: Callable[..., Any], step: Callable[..., Any], t: Any, state: tf.Tensor, *lists: Any
) -> Any:
    """Run `step(t, h, c, *lists)` while the states change in height, and return the lists."""
    any_height = tf.TensorShape([None, state.shape[1]])
    free = tf.nest.map_structure(lambda _: None, lists)
    return tf.while_loop(
        condition,
        step,
        (t, state, state, *lists),
        shape_invariants=(tf.TensorShape([]), any_height, any_height, *free),
    )[3:]


def _row_list(size: tf.Tensor, units: int) -> tf.TensorArray:
    return tf.TensorArray(
        tf.float32, size, clear_after_read=False, infer_shape=False, element_shape=[None, units]
    )


def _write(lists: Any, t: tf.Tensor, values: Sequence[tf.Tensor]) -> list[tf.TensorArray]:
    return [items.write(t, value) for items, value in zip(lists, values, strict=True)]


def _concat(items: tf.TensorArray, units: int) -> tf.Tensor:
    return tf.reshape(items.concat(), [-1, units])

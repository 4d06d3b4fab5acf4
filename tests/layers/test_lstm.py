"""FastLSTM against Keras's own loop, which shares none of its code."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from hatezoo.layers.lstm import FastLSTM, keras2_hard_sigmoid, lstm_implementation
from hatezoo.layers.recurrence import pack_masked, pack_padded

pytestmark = pytest.mark.usefixtures("unoptimised_graphs")

token_grids = arrays(
    np.int32, array_shapes(min_dims=2, max_dims=2, max_side=5), elements=st.integers(0, 3)
)


def twins(**options):
    rng = np.random.default_rng(0)
    # Large enough weights that hard gates saturate on both sides.
    weights = [rng.normal(size=shape).astype("float32") for shape in [(4, 12), (3, 12), (12,)]]
    pair = FastLSTM(3, **options), keras.layers.LSTM(3, **options)
    for layer in pair:
        layer.build((None, None, 4))
        layer.set_weights(weights)
    return pair


def outputs_and_gradients(layer, ids, masked, **arguments):
    table = tf.constant(np.random.default_rng(1).normal(size=(4, 4)), tf.float32)
    with tf.GradientTape() as tape:
        tape.watch(table)
        mask = tf.not_equal(ids, 0) if masked else None
        outputs = layer(tf.one_hot(ids, 4) @ table, mask=mask, **arguments)
        uneven = tf.reshape(tf.sin(tf.range(tf.size(outputs), dtype=tf.float32)), tf.shape(outputs))
        loss = tf.reduce_sum(outputs * uneven)
    sources = [table, *(weight.value for weight in layer.weights)]
    return [outputs, *tape.gradient(loss, sources)]


@settings(max_examples=40)
@given(
    tokens=token_grids,
    masked=st.booleans(),
    promise_tokens=st.booleans(),
    training=st.booleans(),
    options=st.fixed_dictionaries(
        {
            "go_backwards": st.booleans(),
            "return_sequences": st.booleans(),
            "zero_output_for_mask": st.booleans(),
            "recurrent_activation": st.sampled_from(["sigmoid", keras2_hard_sigmoid]),
        }
    ),
)
@example(np.zeros((2, 3), np.int32), True, True, True, {"return_sequences": True})
@example(np.zeros((2, 3), np.int32), False, True, True, {"return_sequences": True})
def test_outputs_and_gradients_equal_keras(tokens, masked, promise_tokens, training, options):
    fast, stock = twins(**options)
    hint = {"tokens": tf.constant(tokens)} if promise_tokens else {}
    ours = outputs_and_gradients(fast, tokens, masked, training=training, **hint)
    for got, expected in zip(ours, outputs_and_gradients(stock, tokens, masked), strict=True):
        np.testing.assert_allclose(got, expected, atol=2e-5)


@pytest.mark.parametrize("masked", [False, True])
def test_one_traced_graph_serves_every_batch_shape(masked):
    fast, stock = twins(return_sequences=True, recurrent_activation=keras2_hard_sigmoid)
    traced = tf.function(
        lambda tokens: outputs_and_gradients(fast, tokens, masked, tokens=tokens, training=True),
        input_signature=[tf.TensorSpec([None, None], tf.int32)],
        autograph=False,
    )
    for rows in ([[0, 0, 1, 2], [3, 1, 0, 2], [0, 0, 0, 3]], [[0, 0]], [[2]]):
        tokens = tf.constant(rows)
        expected = outputs_and_gradients(stock, tokens, masked)
        for ours, theirs in zip(traced(tokens), expected, strict=True):
            np.testing.assert_allclose(ours, theirs, atol=2e-5)


def test_leading_padding_is_computed_once():
    is_padding = tf.constant([[0, 0, 1, 2], [3, 1, 4, 2], [0, 0, 0, 3]]) == 0
    assert pack_padded(is_padding).sizes.numpy().tolist() == [2, 2, 3, 3]
    assert pack_masked(~is_padding).sizes.numpy().tolist() == [1, 1, 2, 3]


def test_a_backward_mask_is_reversed_with_the_outputs():
    layer = FastLSTM(2, go_backwards=True, return_sequences=True)
    mask = layer.compute_mask(None, tf.constant([[True, False, False]]))
    assert mask.numpy().tolist() == [[False, False, True]]


def test_other_options_take_the_portable_path():
    inputs = np.random.default_rng(2).normal(size=(2, 3, 4)).astype("float32")
    fast, stock = twins(activation="relu", return_state=True)
    for ours, theirs in zip(fast(inputs), stock(inputs), strict=True):
        np.testing.assert_array_equal(ours, theirs)
    fast, stock = twins()
    with lstm_implementation(None):
        np.testing.assert_array_equal(fast(inputs), stock(inputs))


def test_the_hard_sigmoid_is_keras_2s():
    values = keras2_hard_sigmoid(np.array([-3.0, -2.5, 0.0, 1.0, 2.5], "float32"))
    np.testing.assert_allclose(values, [0, 0, 0.5, 0.7, 1], atol=1e-7)

"""The encoder's fast path against its portable one, and DeepHate's layers on their own."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import example, given, settings
from hypothesis.extra.numpy import array_shapes, arrays

from hatezoo.deephate import CLSTMAttention, GateFusion
from hatezoo.deephate.fast_paths import PackedWindows
from hatezoo.deephate.layers import TorchLinear
from hatezoo.errors import HatezooError
from hatezoo.layers.lstm import lstm_implementation

pytestmark = pytest.mark.usefixtures("unoptimised_graphs")

masks = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=4)).map(
    lambda mask: np.hstack([mask[::-1, -1:] & mask[:, :1], mask, mask[:, -1:]])
)


def encoder(**options):
    layer, rng = CLSTMAttention(3, 4, 5, **options), np.random.default_rng(0)
    layer.build((None, None, 2))
    layer.set_weights([rng.normal(size=weight.shape) for weight in layer.weights])
    return layer


def outputs_and_gradients(layer, inputs, mask, training):
    with tf.GradientTape() as tape:
        tape.watch(inputs)
        outputs = layer(inputs, mask=mask, training=training)
        uneven = tf.sin(tf.range(tf.size(outputs), dtype=tf.float32))
        loss = tf.reduce_sum(tf.reshape(outputs, [-1]) * uneven)
    return [outputs, *tape.gradient(loss, [inputs, *(weight.value for weight in layer.weights)])]


@pytest.mark.parametrize(
    ("options", "training"), [({"variant": "original"}, True), ({"windows": (3, 2)}, False)]
)
def test_the_fast_path_has_the_portable_outputs_and_gradients(options, training):
    layer = encoder(**options)
    fast = tf.function(
        lambda inputs, mask: outputs_and_gradients(layer, inputs, mask, training),
        input_signature=[tf.TensorSpec([None, None, 2]), tf.TensorSpec([None, None], tf.bool)],
        autograph=False,
    )

    @settings(max_examples=10)
    @given(masks)
    @example(np.zeros((2, 4), bool))
    @example(np.ones((1, 3), bool))
    @example(np.arange(6) >= np.array([[3], [0], [6], [1], [5], [2], [3]]))
    def check(mask):
        inputs = tf.constant(np.random.default_rng(1).normal(size=(*mask.shape, 2)), tf.float32)
        with lstm_implementation(None):
            expected = outputs_and_gradients(layer, inputs, tf.constant(mask), training)
        for ours, portable in zip(fast(inputs, mask), expected, strict=True):
            np.testing.assert_allclose(ours, portable, atol=2e-5, rtol=1e-5)

    check()


def test_leading_padding_is_computed_once_for_each_window():
    mask = tf.constant([[False] * 3 + [True] * 2, [False] * 5, [False] * 4 + [True]])
    assert PackedWindows(mask, (1, 2)).sizes.numpy().tolist() == [1, 2, 2, 4, 6]


def test_a_masked_step_is_a_zero_vector():
    layer, inputs = encoder(), np.ones((1, 4, 2), "float32")
    mask = np.array([[False, True, False, True]])
    np.testing.assert_allclose(layer(inputs, mask=mask), layer(inputs * mask[..., None]), atol=1e-6)


def test_the_attention_weights_are_those_that_sum_the_states():
    layer, inputs = encoder(), np.random.default_rng(0).normal(size=(2, 4, 2)).astype("float32")
    weights = layer.attend(inputs)
    assert [tuple(one.shape) for one in weights] == [(2, 4), (2, 3), (2, 2)]
    with lstm_implementation(None):
        states = [layer.lstm(convolution(inputs)) for convolution in layer.convolutions]
        sums = [np.einsum("bt,btu->bu", w, h) for w, h in zip(weights, states, strict=True)]
        np.testing.assert_allclose(layer(inputs), np.hstack(sums), atol=1e-5)


def test_a_gate_is_the_sigmoid_of_the_sum_through_its_matrix():
    layer, inputs = GateFusion(), [tf.constant([[1.0, 0.0]]), tf.constant([[-1.0, np.log(3)]])]
    layer.build([(None, 2)] * 2)
    layer.set_weights([np.eye(2)])
    np.testing.assert_allclose(layer.gate_values(inputs), [[[0.5, 0.75]]], atol=1e-6)


@pytest.mark.parametrize("name", ["input_dropout", "attention_dropout", "gate"])
def test_each_dropout_acts_in_training_only(name):
    keras.utils.set_random_seed(0)
    if name == "gate":
        layer, arguments = GateFusion("original", dropout=0.5), {"inputs": [tf.ones((8, 3))] * 2}
    else:
        layer = encoder(**{name: 0.5})
        arguments = {"inputs": tf.ones((8, 4, 2)), "mask": tf.ones((8, 4), tf.bool)}
    assert np.ptp(layer(**arguments), axis=0).max() < 1e-6
    assert np.ptp(layer(**arguments, training=True), axis=0).max() > 1e-3


def test_initial_weights_are_pytorchs():
    keras.utils.set_random_seed(0)
    layer = CLSTMAttention(60, 100, 50, variant="original")
    layer.build((None, 5, 12))
    parts = [*layer.convolutions, layer.lstm, layer.attention_states, layer.attention_final]
    for part, fan_in in zip(parts, [12, 24, 36, 100, 100, 100], strict=True):
        for weight in part.weights:
            if weight.name != "gain":
                assert 0.8 < np.abs(weight.numpy()).max() * fan_in**0.5 <= 1
    assert not np.array_equal(layer.attention_states.kernel, layer.attention_final.kernel)


def test_the_gain_alone_sets_a_normalised_kernels_length():
    layer, identity = TorchLinear(2, normalised=True, use_bias=False), np.eye(2, dtype="float32")
    np.testing.assert_allclose(layer(identity), layer.kernel.numpy(), atol=1e-6)
    layer.set_weights([np.array([[3, 0], [0, 4]]), np.array(10)])
    np.testing.assert_allclose(layer(identity), [[6, 0], [0, 8]], atol=1e-6)


def test_the_layers_work_in_another_model_and_reload(tmp_path):
    tokens = keras.Input((None,), dtype="int32")
    words = keras.layers.Embedding(5, 3, mask_zero=True)(tokens)
    branches = [CLSTMAttention(2, 3, windows=[width])(words) for width in (1, 2)]
    model = keras.Model(tokens, GateFusion()(branches))
    model.save(tmp_path / "model.keras")
    posts = np.array([[0, 0, 1, 2], [3, 4, 0, 0]])
    reloaded = keras.saving.load_model(tmp_path / "model.keras")
    np.testing.assert_array_equal(reloaded(posts), model(posts))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: CLSTMAttention(variant="released"), "variant"),
        (lambda: CLSTMAttention(windows=()), "at least 1"),
        (lambda: GateFusion()(tf.ones((2, 3))), "list of two or more"),
        (lambda: GateFusion()([tf.ones((2, 3)), tf.ones((2, 4))]), "one width"),
    ],
)
def test_mistakes_are_explained(mistake, message):
    with pytest.raises(HatezooError, match=message):
        mistake()

import keras
import numpy as np
import pytest
import tensorflow as tf

from hatezoo.layers.optimizers import FusedAdam, FusedAdamax


# Adam's kernel works out 1 - beta_2 in single precision, and Keras in double.
@pytest.mark.parametrize(("fused", "tolerance"), [(FusedAdam, 1e-5), (FusedAdamax, 1e-6)])
def test_a_fused_optimiser_takes_keras_steps(fused, tolerance):
    results = []
    for kind in (fused, fused.__base__):
        rng, optimizer = np.random.default_rng(0), kind(0.1)
        table = keras.Variable(np.ones((5, 2), "float32"))
        for _ in range(4):
            values = tf.constant(rng.normal(size=(3, 2)), tf.float32)
            rows = tf.constant(rng.integers(5, size=3))
            gradient = tf.IndexedSlices(values, rows, tf.constant([5, 2]))
            if kind is not fused:  # Keras takes a repeated row's size before adding it up.
                gradient = tf.convert_to_tensor(gradient)
            optimizer.apply([gradient], [table])
        results.append(table.numpy())
    np.testing.assert_allclose(*results, atol=tolerance)

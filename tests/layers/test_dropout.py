import numpy as np
import pytest

from hatezoo.layers.dropout import FastDropout

ONES = np.ones((301, 333), "float32")


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.8])
def test_drops_its_share_and_keeps_the_mean(rate):
    dropped = FastDropout(rate, seed=0)(ONES, training=True).numpy()
    assert (dropped == 0).mean() == pytest.approx(rate, abs=0.007)
    assert dropped.mean() == pytest.approx(1, abs=0.02)


def test_each_call_draws_afresh_and_a_seed_repeats():
    layer = FastDropout(0.5, seed=3)
    first, second = (layer(ONES, training=True).numpy() for _ in range(2))
    assert (first == second).mean() == pytest.approx(0.5, abs=0.01)
    np.testing.assert_array_equal(FastDropout(0.5, seed=3)(ONES, training=True), first)


def test_inference_changes_nothing():
    np.testing.assert_array_equal(FastDropout(0.5)(ONES), ONES)

"""A ratio means something only if both sides compute the same network."""

import numpy as np
import pytest

from benchmarks import stock
from benchmarks.papers import MODELS
from hatezoo.data import load_corpus
from hatezoo.registry import RECIPES
from hatezoo.scoring.runtimes import KerasNetwork
from hatezoo.training.fitting import assemble

SMALL = {
    "vectors": "random",
    "sentiment_epochs": 1,
    "max_length": 8,
    "lstm_units": 6,
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.filterwarnings("ignore::hatezoo.errors.StandInWarning")
def test_the_stock_twin_gives_our_outputs(name):
    texts = load_corpus("sample").texts[:60]
    recipe = RECIPES[name]
    fitted, ours = assemble(recipe, recipe.config.updated(recipe.known(SMALL)), texts, seed=0)
    twin = stock.build(fitted.config)

    # Starting weights hide mistakes: biases are zero, and all posts score much the same.
    random, unused = np.random.default_rng(0), []
    for weight in ours.weights:
        if weight.name == "gain":  # At its kernel's own length, it changes nothing.
            weight.assign(np.linalg.norm(next(own for own in unused[::-1] if own.ndim == 2)))
            continue
        spread = 0.3 if weight.ndim == 1 else np.prod(weight.shape[:-1]) ** -0.5
        weight.assign_add(random.normal(0, spread, weight.shape).astype("float32"))
        unused.append(weight)
    for weight in twin.weights:
        match = unused.pop(next(at for at, own in enumerate(unused) if own.shape == weight.shape))
        assert match.trainable == weight.trainable
        weight.assign(match)
    assert not unused

    inputs = fitted.featurizer.transform([*texts[:4], "good morning", ""])
    expected = ours(KerasNetwork(ours).arrange(inputs))
    assert np.ptp(expected, axis=0).max() > 1e-3
    np.testing.assert_allclose(twin(KerasNetwork(twin).arrange(inputs)), expected, atol=1e-5)

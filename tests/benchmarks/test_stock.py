"""A ratio means something only if both sides compute the same network."""

import numpy as np
import pytest

from benchmarks import stock
from benchmarks.__main__ import DISTINCT_MODELS
from hatezoo.data import load_corpus
from hatezoo.zoo.registry import RECIPES
from hatezoo.zoo.training import assemble


@pytest.mark.parametrize("name", DISTINCT_MODELS)
@pytest.mark.filterwarnings("ignore::hatezoo.errors.StandInWarning")
def test_the_stock_twin_gives_our_outputs(name):
    texts = load_corpus("sample").texts[:60]
    recipe = RECIPES[name]
    fitted, ours = assemble(recipe, recipe.config.updated({"vectors": "random"}), texts, seed=0)
    twin = stock.build(fitted.config)
    unused = list(ours.weights)
    for weight in twin.weights:
        match = next(at for at, own in enumerate(unused) if own.shape == weight.shape)
        weight.assign(unused.pop(match))
    assert not unused
    inputs = fitted.featurizer.transform([*texts[:4], ""])
    np.testing.assert_allclose(twin(inputs), ours(inputs), atol=1e-5)

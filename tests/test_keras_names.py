import warnings
from importlib import import_module

import keras
import numpy as np
import pytest

from hatezoo.keras_names import LAYER_MODULES, register_layers
from hatezoo.registry import RECIPES


def test_every_custom_layer_is_listed_with_its_module():
    assert all(callable(recipe.build_model) for recipe in RECIPES.values())
    ours = {
        layer.__name__: layer.__module__
        for name, layer in keras.saving.get_custom_objects().items()
        if name.startswith("hatezoo>") and isinstance(layer, type)
    }
    assert ours == LAYER_MODULES


@pytest.mark.parametrize(
    ("old", "name"), [("model", "cnn-gru"), ("compared.model", "dnn"), ("bert.model", "bert")]
)
def test_the_modules_that_older_exports_name_still_import(old, name):
    assert import_module(f"hatezoo.baselines.{old}").build_model is RECIPES[name].build_model


def test_named_inputs_do_not_warn_for_a_model_with_one_input():
    tokens = keras.Input((2,), name="tokens")
    model = keras.Model(tokens, tokens * 2)
    with warnings.catch_warnings(action="error"):
        with pytest.raises(UserWarning, match="The structure of `inputs`"):
            model({"tokens": np.ones((1, 2))})
        register_layers()
        assert model({"tokens": np.ones((1, 2))}).numpy().tolist() == [[2, 2]]

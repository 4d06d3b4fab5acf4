import subprocess
import sys
import warnings
from importlib import import_module
from pathlib import Path

import keras
import numpy as np
import pytest

from hatezoo.keras_names import LAYER_MODULES, register_layers
from hatezoo.registry import RECIPES

RELEASED_EXPORT = Path(__file__).parent / "fixtures" / "export-0.1"
NAMED_BY_RELEASED_EXPORTS = """
baselines.bert.model baselines.classical.model baselines.compared.model baselines.model
baselines.networks.from_scratch baselines.networks.on_word_vectors baselines.transformers.model
bicaps.model bicaps.tuned.model deephate.model kapil.model zoo.adaptation.model
"""


def test_every_custom_layer_is_listed_with_its_module():
    assert all(callable(recipe.build_model) for recipe in RECIPES.values())
    ours = {
        layer.__name__: layer.__module__
        for name, layer in keras.saving.get_custom_objects().items()
        if name.startswith("hatezoo>") and isinstance(layer, type)
    }
    assert ours == LAYER_MODULES


@pytest.mark.parametrize("module", NAMED_BY_RELEASED_EXPORTS.split())
def test_every_module_that_a_released_export_names_imports(module):
    assert import_module(f"hatezoo.{module}").__name__ == f"hatezoo.{module}"


def test_a_released_export_loads_in_a_new_process_as_its_description_says():
    script = """
import importlib, json, keras, numpy as np, pathlib
description = json.loads(pathlib.Path("export.json").read_bytes())
examples = json.loads(pathlib.Path("examples.json").read_bytes())
assert description["import_before_loading"] == "hatezoo.zoo.adaptation.model"
importlib.import_module(description["import_before_loading"])
names = [item["name"] for item in description["inputs"]]
inputs = [np.array([one["inputs"][name] for one in examples]) for name in names]
outputs = keras.saving.load_model("model.keras")(inputs).numpy()
np.testing.assert_allclose(outputs, [one["outputs"] for one in examples], atol=1e-4)
"""
    subprocess.run([sys.executable, "-c", script], cwd=RELEASED_EXPORT, check=True)


def test_named_inputs_do_not_warn_for_a_model_with_one_input():
    tokens = keras.Input((2,), name="tokens")
    model = keras.Model(tokens, tokens * 2)
    with warnings.catch_warnings(action="error"):
        with pytest.raises(UserWarning, match="The structure of `inputs`"):
            model({"tokens": np.ones((1, 2))})
        register_layers()
        assert model({"tokens": np.ones((1, 2))}).numpy().tolist() == [[2, 2]]

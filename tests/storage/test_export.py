import json
import shutil
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

from hatezoo import HateClassifier, HatezooError, load
from hatezoo.registry import RECIPES
from hatezoo.scoring.runtimes import KerasNetwork, OnnxNetwork
from hatezoo.scoring.scorer import Scorer
from hatezoo.storage import export as exporting
from hatezoo.training.fitting import assemble


def run_keras(path, description, inputs):
    assert description["import_before_loading"] == "hatezoo"
    return keras.saving.load_model(path)(list(inputs.values()))


def run_savedmodel(path, description, inputs):
    serve = tf.saved_model.load(path).signatures["serving_default"]
    return serve(**inputs)[description["output"]["name"]]


def run_onnx(path, description, inputs):
    return OnnxNetwork(path.read_bytes(), weights={}, external=[])(inputs)


pytestmark = [
    pytest.mark.usefixtures("unoptimised_graphs"),
    pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning"),
]


@pytest.mark.parametrize(
    ("format", "run"), [("keras", run_keras), ("savedmodel", run_savedmodel), ("onnx", run_onnx)]
)
def test_an_export_is_enough_to_score(loaded, tmp_path, format, run):
    path = exporting.export(loaded.scorer_, format, tmp_path / "out")
    description, examples, state = (
        json.loads((tmp_path / "out" / f"{name}.json").read_bytes())
        for name in ("export", "examples", "featurizer")
    )
    ids = [state["words"]["words"].index(word) + 1 for word in ("cook", "vile")]
    tokens = [example["inputs"]["tokens"] for example in examples] + [[0, 0, *ids]]
    assert description["inputs"] == [{"name": "tokens", "dtype": "int32", "shape": [None, 4]}]
    assert description["output"]["columns"] == ["ok"]
    assert path.name == description["network"]

    outputs = run(path, description, {"tokens": np.array(tokens, dtype=np.int32)})
    expected = [example["outputs"] for example in examples]
    expected.append(loaded.predict_proba("Cook, VILE!")[0, 1:])
    np.testing.assert_allclose(outputs, expected, atol=1e-4)


@pytest.fixture(scope="module", params=["deephate", "cnn-gru"])
def scorer(request, rows):
    recipe = RECIPES[request.param]
    changes = recipe.known({"use_sentiment": False, "lstm_units": 4, "head_dim": 4})
    config = recipe.config.updated({"vectors": "random", "max_length": 5, "filters": 3, **changes})
    fitted, model = assemble(recipe, config, [*rows[0], *["what you people"] * 3], seed=0)
    random = np.random.default_rng(0)
    for weight in model.weights:  # Until the posts get clearly different scores.
        weight.assign(3.0 if weight.name == "gain" else random.normal(0, 0.4, weight.shape))
    return Scorer(
        recipe=recipe,
        config=fitted.config,
        featurizer=fitted.featurizer,
        network=KerasNetwork(model),
        classes=[0, 1],
        benign=0,
    )


@pytest.mark.parametrize(("format", "run"), [("keras", run_keras), ("savedmodel", run_savedmodel)])
def test_other_networks_give_their_examples_outputs(scorer, format, run, tmp_path):
    path = exporting.export(scorer, format, tmp_path)
    description, examples = (
        json.loads((tmp_path / f"{part}.json").read_bytes()) for part in ("export", "examples")
    )
    inputs = {
        spec["name"]: np.array([one["inputs"][spec["name"]] for one in examples], spec["dtype"])
        for spec in description["inputs"]
    }
    expected = [example["outputs"] for example in examples]
    assert np.ptp(expected, axis=0).max() > 1e-3
    np.testing.assert_allclose(run(path, description, inputs), expected, atol=1e-4)


def test_only_a_finished_export_replaces_an_earlier_one(trained, tmp_path, monkeypatch):
    folder = tmp_path / "out"
    trained.export("keras", folder)
    (folder / "model.keras").write_bytes(b"earlier")

    def interrupt(scorer):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(exporting, "_examples", interrupt)
        trained.export("keras", folder)
    assert (folder / "model.keras").read_bytes() == b"earlier"
    trained.export("keras", folder)
    assert (folder / "model.keras").read_bytes().startswith(b"PK")
    assert list(tmp_path.iterdir()) == [folder]


def test_other_files_are_never_replaced(loaded, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(HatezooError, match="holds other files"):
        loaded.export("onnx", tmp_path)
    with pytest.raises(HatezooError, match="is a file"):
        loaded.export("onnx", tmp_path / "notes.txt")
    with pytest.raises(HatezooError, match="Choose from: keras, savedmodel, onnx"):
        loaded.export("tflite", tmp_path / "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_an_earlier_export_is_known_by_its_content(trained, tmp_path):
    folder = shutil.copytree(
        Path(__file__).parents[1] / "fixtures" / "export-0.1", tmp_path / "out"
    )
    trained.export("keras", folder)
    for name in ("model.onnx", "export.json"):
        (folder / name).write_text('{"mine": true}')
        with pytest.raises(HatezooError, match="is not an export"):
            trained.export("keras", folder)
        (folder / name).unlink()


@pytest.mark.parametrize(("policy", "model"), [("bfloat16", "bicaps"), ("float16", "tfidf")])
def test_mixed_precision_gives_a_float32_graph_that_agrees(policy, model, rows, tiny, tmp_path):
    settings = (
        tiny | {"use_bilstm": True, "lstm_units": 4, "epochs": 1} if model == "bicaps" else {}
    )
    keras.mixed_precision.set_global_policy(f"mixed_{policy}")
    try:
        classifier = HateClassifier(model, validation_fraction=0, **settings).fit(*rows)
        classifier.save(tmp_path / "model")
        path = exporting.export(load(tmp_path / "model").scorer_, "onnx", tmp_path / "out")
        assert keras.mixed_precision.global_policy().name == f"mixed_{policy}"
    finally:
        keras.mixed_precision.set_global_policy("float32")
    inputs = classifier.scorer_.featurizer.transform(rows[0])
    outputs = run_onnx(path, {}, inputs)
    assert outputs.dtype == np.float32
    np.testing.assert_allclose(outputs[:, -1], classifier.predict_proba(rows[0])[:, 1], atol=1e-5)

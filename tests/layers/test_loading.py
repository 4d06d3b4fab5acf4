"""Each paper's `.keras` file in a new process. They share one, as starting it takes seconds."""

import subprocess
import sys

import keras
import numpy as np

from hatezoo import bicaps, deephate, kapil
from hatezoo.kapil.recipe import character_codes

SMALL = {"max_length": 4, "vocab_size": 9, "embedding_dim": 4, "lstm_units": 3}
SCRIPT = """
import sys, hatezoo, keras, numpy as np
inputs = np.load("inputs.npz")
for name in sys.argv[1:]:
    model = keras.saving.load_model(f"{name}.keras")
    np.save(name, model([inputs[one.name] for one in model.inputs]))
assert isinstance(model.optimizer, keras.optimizers.Adamax)
assert type(model.loss).__name__ == "SummedSigmoidLoss"
"""


def test_models_give_the_same_scores_after_a_plain_import(tmp_path):
    rng = np.random.default_rng(0)
    inputs = {
        "tokens": np.array([[1, 2, 3, 4], [7, 7, 0, 0], [0, 0, 5, 3], [0, 0, 0, 0]], "int32"),
        "features": rng.random((4, 26), "float32"),
        "topics": rng.random((4, 2), "float32"),
        "characters": character_codes(["good day", "hm", "a", ""]),
    }
    anybodys = [
        keras.Input((None,), dtype="int32", name="tokens"),
        keras.layers.Embedding(9, 4, mask_zero=True),
        bicaps.CapsuleLayer(3, 2, routings=2),
        bicaps.AttentionLayer(),
    ]
    narrow = SMALL | {"word_filters": 2, "char_filters": 2}
    models = {
        "anybodys": keras.Sequential(anybodys),
        "bicaps": bicaps.build_model(SMALL),
        "cnn": kapil.build_model(narrow | {"word_network": "cnn"}),
        "bilstm": kapil.build_model(narrow),
        "deephate": deephate.build_model(SMALL | {"filters": 3, "num_topics": 2}),
    }
    for name, model in models.items():
        model.set_weights([rng.normal(0, 0.7, weight.shape) for weight in model.get_weights()])
        if model.compiled:
            model.optimizer.build(model.trainable_variables)
        model.save(tmp_path / f"{name}.keras")
    np.savez(tmp_path / "inputs.npz", **inputs)

    subprocess.run([sys.executable, "-c", SCRIPT, *models], cwd=tmp_path, check=True)

    for name, model in models.items():
        expected = model([inputs[one.name] for one in model.inputs])
        np.testing.assert_array_equal(np.load(tmp_path / f"{name}.npy"), expected)

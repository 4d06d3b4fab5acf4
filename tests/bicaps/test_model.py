"""The whole network: against the authors' recording, and against the paper's equations."""

from pathlib import Path

import keras
import numpy as np
import pytest
from scipy.special import expit, softmax

from hatezoo.bicaps import AttentionLayer, BiCapsConfig, CapsuleLayer, build_model
from hatezoo.errors import HatezooError
from hatezoo.layers.lstm import lstm_implementation

pytestmark = pytest.mark.usefixtures("unoptimised_graphs")

SMALL = {"max_length": 6, "vocab_size": 11, "embedding_dim": 4, "lstm_units": 3}


def random_inputs(rng):
    tokens = rng.integers(1, 11, (5, 6)) * (np.arange(6) < [[6], [4], [1], [0], [3]])
    return {"tokens": tokens.astype("int32"), "features": rng.random((5, 26), "float32")}


def randomise(model, rng):
    model.set_weights([rng.normal(0, 0.7, weight.shape) for weight in model.get_weights()])


@pytest.mark.parametrize("portable", [False, True])
def test_network_matches_original(portable):
    recorded = np.load(Path(__file__).parents[1] / "reference" / "bicaps.npz")
    inputs = {name: recorded[f"inputs/{name}"] for name in ("tokens", "features")}
    _, num_capsules, capsule_dim = recorded["outputs/caps_fwd"].shape
    config = BiCapsConfig(
        max_length=inputs["tokens"].shape[1],
        num_features=inputs["features"].shape[1],
        lstm_units=recorded["weights/lstm_fwd/recurrent_kernel"].shape[0],
        num_capsules=num_capsules,
        capsule_dim=capsule_dim,
    )
    model = build_model(config, embeddings=recorded["weights/embedding/table"])
    for layer in model.layers:
        if layer.weights and layer.name != "embedding":
            prefix = "output" if layer.name == "probability" else layer.name
            for weight in layer.weights:
                weight.assign(recorded[f"weights/{prefix}/{weight.name}"].reshape(weight.shape))

    names = [key.removeprefix("outputs/") for key in recorded if key.startswith("outputs/")]
    assert "probability" in names
    probe = keras.Model(model.inputs, {name: model.get_layer(name).output for name in names})
    if portable:
        with lstm_implementation(None):
            outputs = probe(inputs)
    else:
        outputs = probe.predict_on_batch(inputs)
    for name in names:
        expected = recorded[f"outputs/{name}"]
        np.testing.assert_allclose(outputs[name], expected, atol=1e-5, rtol=0, err_msg=name)


def numpy_lstm(steps, kernel, recurrent, bias):
    h = c = np.zeros(len(recurrent))
    states = []
    for x in steps:
        i, f, g, o = np.split(x @ kernel + h @ recurrent + bias, 4)
        c = expit(f) * c + expit(i) * np.tanh(g)
        h = expit(o) * np.tanh(c)
        states.append(h)
    return np.array(states)


def numpy_capsules(states, kernel, count=5, routings=3):
    predictions = (states @ kernel).reshape(len(states), count, -1)  # Eq. 1
    logits = np.zeros((len(states), count))
    for _ in range(routings):
        sums = np.einsum("ij,ijd->jd", softmax(logits, axis=1), predictions)  # Eq. 2, 3
        length = np.linalg.norm(sums, axis=1, keepdims=True)
        capsules = length**2 / (1 + length**2) * sums / length  # Eq. 4
        logits += np.einsum("jd,ijd->ij", capsules, predictions)
    return capsules


def numpy_attention(steps, kernel, bias):
    return (softmax(np.tanh(steps @ kernel + bias), axis=0) * steps).sum(axis=0)  # Eq. 7-9


@pytest.mark.parametrize("masking", [False, True])
def test_paper_variant_follows_the_equations(masking):
    rng = np.random.default_rng(0)
    model = build_model({**SMALL, "variant": "paper", "num_classes": 3, "masking": masking})
    randomise(model, rng)
    weights = {layer.name: layer.get_weights() for layer in model.layers}
    inputs = {name: rows[[0, 1, 2, 4]] for name, rows in random_inputs(rng).items()}

    for tokens, features, output in zip(*inputs.values(), model(inputs), strict=True):
        words = weights["embedding"][0][tokens[tokens > 0] if masking else tokens]
        capsules = []
        for direction, steps in [("fwd", words), ("bwd", words[::-1])]:
            states = numpy_lstm(steps, *weights[f"lstm_{direction}"])
            states = numpy_lstm(states, *weights[f"lstm_{direction}_2"])
            capsules.append(numpy_capsules(states, *weights[f"caps_{direction}"]))
        summary = numpy_attention(np.hstack(capsules), *weights["attention"])
        kernel, bias = weights["probability"]
        expected = softmax(np.concatenate([features, summary]) @ kernel + bias)
        np.testing.assert_allclose(output, expected, atol=1e-5)


@pytest.mark.parametrize("seed", range(6))
def test_layers_ignore_masked_steps_at_any_size(seed):
    rng = np.random.default_rng(seed)
    count, size, routings, steps = map(int, rng.integers(1, 6, 4))
    inputs = rng.normal(size=(3, steps, 4)).astype("float32")
    mask = rng.random((3, steps)) < 0.6
    mask[:2, -1], mask[2] = True, False
    capsules, attention = CapsuleLayer(count, size, routings), AttentionLayer()
    routed, summed = capsules(inputs, mask=mask), attention(inputs, mask=mask)
    (kernel,), (scorer, bias) = capsules.get_weights(), attention.get_weights()
    for row in range(2):
        kept = inputs[row, mask[row]]
        expected = numpy_capsules(kept, kernel, count, routings)
        np.testing.assert_allclose(routed[row], expected, atol=1e-5)
        expected = numpy_attention(kept, scorer, bias[mask[row]])
        np.testing.assert_allclose(summed[row], expected, atol=1e-5)
    assert not np.any(routed[2]) and not np.any(summed[2])


def test_the_default_has_the_authors_weight_counts():
    model = build_model()
    assert sum(np.prod(weight.shape) for weight in model.trainable_weights) == 244_800
    assert model.get_layer("embedding").count_params() == 500_000
    assert not model.get_layer("embedding").trainable


@pytest.mark.parametrize(
    ("switch", "absent", "summary_width"),
    [
        ("use_bilstm", "lstm_fwd", 16 + 26),
        ("use_capsules", "caps_fwd", 2 * 3 + 26),
        ("use_attention", "attention", 5 * 16 + 26),
        ("use_features", "features", 16),
    ],
)
def test_an_ablation_removes_its_part(switch, absent, summary_width):
    model = build_model({**SMALL, switch: False})
    assert absent not in [layer.name for layer in model.layers]
    assert model.get_layer("probability").kernel.shape == (summary_width, 1)


@pytest.mark.parametrize("variant", ["original", "paper"])
def test_without_capsules_attention_reads_each_words_two_states(variant):
    settings = {"variant": variant, "use_capsules": False, "use_features": False, "masking": True}
    model = build_model({**SMALL, **settings, "max_length": 4})
    states = keras.Model(model.inputs, model.get_layer("directions").output)
    tokens = np.array([[1, 2, 3, 0], [4, 2, 3, 0], [0, 1, 2, 3]], "int32")
    first, second, _ = states([tokens]).numpy()
    # Going backwards, only the first word's state has seen the first word.
    assert (np.abs(first - second)[:, 3:].max(axis=1) > 1e-6).tolist() == [True] + [False] * 3
    scores = model([tokens]).numpy()
    np.testing.assert_allclose(scores[2], scores[0], atol=1e-6)


def test_swept_parameters_reach_the_network():
    swept = {"lstm_units": 7, "routings": 5, "num_capsules": 3, "capsule_dim": 2}
    model = build_model({**SMALL, **swept, "optimizer": "adadelta", "output_activation": "softmax"})
    assert model.get_layer("caps_bwd").kernel.shape == (7, 3 * 2)
    assert model.get_layer("caps_bwd").routings == 5
    assert model.output_shape == (None, 2)
    assert isinstance(model.optimizer, keras.optimizers.Adadelta)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"routing": 2}, "Did you mean 'routings'"),
        ({"variant": "best"}, "original, paper"),
        ({"lstm_units": 0}, "above 0"),
        ({"dropout": 1.0}, "at least 0 and below 1"),
        ({"masking": "yes"}, "true or false"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(HatezooError, match=message):
        build_model(settings)

"""DeepHate against the released code's recorded outputs and against the paper's equations."""

from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

from hatezoo.deephate import DeepHateConfig, build_model
from hatezoo.deephate.recipe import SEMANTIC_EMBEDDINGS
from hatezoo.errors import HatezooError
from hatezoo.scoring.runtimes import KerasNetwork

pytestmark = pytest.mark.usefixtures("unoptimised_graphs")

REFERENCE = Path(__file__).parents[1] / "reference" / "deephate.npz"
SMALL = {
    "max_length": 6,
    "vocab_size": 9,
    "embedding_dim": 4,
    "filters": 3,
    "lstm_units": 5,
    "attention_dim": 2,
    "gate_dim": 3,
    "head_dim": 4,
    "num_topics": 2,
    "num_classes": 3,
}
INPUTS = {
    "tokens": np.array([[1, 2, 3, 4, 5, 6], [0, 0, 0, 7, 7, 2], [0] * 5 + [3], [0] * 6], "int32"),
    "topics": np.array([[1, 0], [0.2, 0.8], [0.5, 0.5], [0.5, 0.5]], "float32"),
}
LABELS = np.array([0, 2, 1, 2])


def small_model(**settings):
    keras.utils.set_random_seed(0)
    return build_model(SMALL | settings)


@pytest.fixture(scope="module")
def original():
    """Weights large enough that posts get clearly different scores."""
    model, rng = small_model(), np.random.default_rng(0)
    model.set_weights([rng.normal(size=weight.shape) for weight in model.weights])
    return model


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x):
    return np.exp(x) / np.exp(x).sum()


def test_matches_original():
    with np.load(REFERENCE) as file:
        arrays = dict(file)
    weights = {name.removeprefix("weights/"): values for name, values in arrays.items()}
    cfg = DeepHateConfig(
        max_length=arrays["inputs/tokens"].shape[1],
        num_topics=arrays["inputs/topics"].shape[1],
        num_classes=arrays["outputs/logits"].shape[1],
        filters=len(weights["glove/conv1/bias"]),
        lstm_units=len(weights["glove/lstm/recurrent_kernel"]),
        attention_dim=len(weights["glove/attention_states/bias"]),
        gate_dim=len(weights["gate_topic/hidden/bias"]),
        head_dim=len(weights["head_hidden/bias"]),
    )
    tables = [weights[f"{name}/table"] for name in SEMANTIC_EMBEDDINGS]
    model = build_model(cfg, tables, weights["sentiment/table"])
    layer = model.get_layer

    def load(target, name):
        for weight in target.weights:
            is_gain = weight.name == "gain"
            values = weights[f"{name}/{'kernel' if is_gain else weight.name}"]
            weight.assign(np.linalg.norm(values) if is_gain else values)

    for name in (*SEMANTIC_EMBEDDINGS, "sentiment"):
        for window, convolution in enumerate(layer(name).convolutions, 1):
            load(convolution, f"{name}/conv{window}")
        for part in ("lstm", "attention_states", "attention_final", "attention_score"):
            load(getattr(layer(name), part), f"{name}/{part}")
        layer(name).join.set_weights([weights[f"{name}/window_mix"]])
    layer("semantic").set_weights([weights["semantic_mix"]])
    for side, (hidden, _, score) in zip(("sentiment", "topic"), layer("joint").gates, strict=True):
        load(hidden, f"gate_{side}/hidden")
        load(score, f"gate_{side}/score")
    load(layer("topic"), "topic_projection")
    load(layer("head"), "head_hidden")
    load(layer("logits"), "head_output")

    recorded = [name.removeprefix("outputs/") for name in arrays if name.startswith("outputs/")]
    probe = keras.Model(model.inputs, {name: layer(name).output for name in recorded})
    outputs = probe([arrays["inputs/tokens"], arrays["inputs/topics"]])
    assert len(outputs) == 5
    for name, values in outputs.items():
        np.testing.assert_allclose(values, arrays[f"outputs/{name}"], 0, 1e-5, err_msg=name)


def encode_by_the_equations(words, weights):
    *convolutions, w_x, w_h, b, w_states, b_states, w_final, w_score = weights
    summaries = []
    for kernel, bias in zip(convolutions[::2], convolutions[1::2], strict=True):
        h = c = np.zeros(len(w_h))
        states = []
        for j in range(len(words) - len(kernel) + 1):
            x = np.maximum(np.tensordot(words[j : j + len(kernel)], kernel) + bias, 0)  # Eq. 2-3
            i, f, g, o = np.split(x @ w_x + h @ w_h + b, 4)  # Eq. 4
            c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
            h = sigmoid(o) * np.tanh(c)
            states.append(h)
        m = np.tanh(states @ w_states + h @ w_final + b_states)  # Eq. 5
        summaries.append(softmax(m @ w_score[:, 0]) @ states)  # Eq. 6-7
    return np.concatenate(summaries)


@pytest.mark.parametrize("use_topics", [True, False])
@pytest.mark.parametrize("use_sentiment", [True, False])
def test_the_paper_variant_and_its_ablations_follow_the_equations(use_sentiment, use_topics):
    model = small_model(variant="paper", use_sentiment=use_sentiment, use_topics=use_topics)
    rng = np.random.default_rng(0)
    model.set_weights([rng.normal(0, 0.7, weight.shape) for weight in model.weights])
    weights = {layer.name: layer.get_weights() for layer in model.layers}

    def encode(name, tokens):
        words = weights[f"{name}_table"][0][tokens] * (tokens != 0)[:, None]
        return encode_by_the_equations(words, weights[name])

    expected = []
    for tokens, topics in zip(*INPUTS.values(), strict=True):
        semantic = weights["semantic"][0] @ [encode(name, tokens) for name in SEMANTIC_EMBEDDINGS]
        sides = [encode("sentiment", tokens)] if use_sentiment else []
        sides += [topics @ weights["topic"][0] + weights["topic"][1]] if use_topics else []
        gates = zip(sides, weights.get("joint", []), strict=True)
        joint = semantic + sum(sigmoid((semantic + x) @ w) * x for x, w in gates)  # Eq. 8-10
        expected.append(softmax(joint @ weights["logits"][0] + weights["logits"][1]))
    assert [item.name for item in model.inputs] == ["tokens", "topics"][: 1 + use_topics]
    outputs = KerasNetwork(model).forward(*(INPUTS[item.name] for item in model.inputs))
    np.testing.assert_allclose(outputs, expected, atol=1e-5)


def test_the_original_loss_sums_each_class_and_takes_sample_weights(original):
    outputs = original(INPUTS)
    probabilities = np.where(np.eye(3)[LABELS], outputs, 1 - np.float64(outputs))
    importance = np.array([1.0, 0.0, 2.0, 5.0])
    expected = np.mean(-np.log(probabilities).sum(axis=1) * importance)
    for labels in (LABELS, LABELS[:, None]):
        assert float(original.loss(labels, outputs, importance)) == pytest.approx(expected, 1e-5)


def test_a_confident_mistake_still_has_a_gradient(original):
    logits = tf.constant([[-40.0, 40.0, -40.0]])
    with tf.GradientTape() as tape:
        tape.watch(logits)
        loss = original.loss(np.array([0]), original.get_layer("probability")(logits))
    np.testing.assert_allclose(tape.gradient(loss, logits), [[-1, 1, 0]], atol=1e-6)


@pytest.mark.parametrize(
    ("settings", "kind", "rate"),
    [
        ({}, keras.optimizers.Adamax, 0.002),
        ({"variant": "paper"}, keras.optimizers.Adam, 0.001),
        ({"optimizer": "adam"}, keras.optimizers.Adam, 0.001),
        ({"variant": "paper", "optimizer": "sgd", "learning_rate": 0.3}, keras.optimizers.SGD, 0.3),
    ],
)
def test_the_variant_chooses_the_optimiser_unless_the_user_does(settings, kind, rate):
    optimizer = small_model(use_sentiment=False, **settings).optimizer
    assert isinstance(optimizer, kind)
    assert float(optimizer.learning_rate) == pytest.approx(rate)


def test_training_moves_the_semantic_embeddings_but_not_sentiment_or_padding():
    model = small_model(head_dim=16)
    tables = [model.get_layer(f"{name}_table") for name in (*SEMANTIC_EMBEDDINGS, "sentiment")]
    before = [table.get_weights()[0] for table in tables]
    model.run_eagerly = True
    model.fit(INPUTS, LABELS, class_weight={0: 1.0, 1: 2.0, 2: 0.5}, verbose=0)
    moved = [(t.get_weights()[0] != old).any(axis=1) for t, old in zip(tables, before, strict=True)]
    assert [rows.any() for rows in moved] == [True, True, True, False]
    assert not any(rows[0] for rows in moved)


def test_one_table_starts_all_three_semantic_encoders():
    table = np.arange(14, dtype="float32").reshape(7, 2)
    model = build_model(SMALL, table)
    for name in SEMANTIC_EMBEDDINGS:
        np.testing.assert_array_equal(model.get_layer(f"{name}_table").embeddings, table)
    assert model.get_layer("sentiment_table").embeddings.shape == (7, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"embeddings": np.ones((2, 5, 4))}, "stack of 3, not 2"),
        ({"embeddings": np.ones((5, 4)), "sentiment": np.ones((6, 4))}, r"\(5, 4\) and \(6, 4\)"),
        ({"sentiment": np.ones(5)}, "matrices"),
        ({"embeddings": np.full((5, 4), np.nan)}, "finite"),
        ({"cfg": SMALL | {"max_length": 2}}, "raise max_length"),
    ],
)
def test_bad_arguments_are_explained(arguments, message):
    with pytest.raises(HatezooError, match=message):
        build_model(**{"cfg": SMALL, **arguments})

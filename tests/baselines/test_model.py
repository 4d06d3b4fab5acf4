import numpy as np
import onnxruntime
import pytest

from hatezoo.baselines.networks.model import build_model
from hatezoo.baselines.networks.recipe import FROM_SCRATCH as RECIPES
from hatezoo.scoring.runtimes import KerasNetwork
from hatezoo.storage.conversion import to_onnx

pytestmark = pytest.mark.usefixtures("unoptimised_graphs")

SMALL = {
    "num_classes": 3,
    "vocab_size": 9,
    "char_vocab_size": 9,
    "embedding_dim": 4,
    "char_embedding_dim": 3,
    "filters": 5,
    "recurrent_units": 2,
}
LENGTHS = {"tokens": [0, 1, 4, 5, 7, 10], "characters": [0, 2, 13, 8, 3, 11]}
# A bigram is one more kind of character to a network.
DISTINCT = [recipe for recipe in RECIPES if recipe.config.reads != "bigrams"]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def convolve(steps, kernel, bias):
    size = len(kernel)
    padded = np.pad(steps, [(size - 1, 0), (0, 0)])
    maps = [np.tensordot(padded[at : at + size], kernel, 2) + bias for at in range(len(steps))]
    return np.maximum(np.reshape(maps, (-1, len(bias))), 0)


def lstm(steps, kernel, recurrent, bias):
    state = cell = np.zeros(len(recurrent))
    for step in steps:
        enter, forget, new, leave = np.split(step @ kernel + state @ recurrent + bias, 4)
        cell = sigmoid(forget) * cell + sigmoid(enter) * np.tanh(new)
        state = sigmoid(leave) * np.tanh(cell)
        yield state


def gru(steps, kernel, recurrent, biases):
    state = np.zeros(len(recurrent))
    for step in steps:
        seen = np.split(step @ kernel + biases[0], 3)
        recalled = np.split(state @ recurrent + biases[1], 3)
        keep, reset = sigmoid(seen[0] + recalled[0]), sigmoid(seen[1] + recalled[1])
        state = keep * state + (1 - keep) * np.tanh(seen[2] + reset * recalled[2])
        yield state


def in_numpy(model, network, post):
    """The probabilities for one post, which has no padding."""
    weights = {layer.name: layer.get_weights() for layer in model.layers}
    sequences = []
    for name, ids in post.items():
        unit, table, windows = {
            "tokens": ("word", "embedding", (1, 2, 3)),
            "characters": ("char", "char_embedding", (3, 4, 5)),
        }[name]
        steps = weights[table][0][ids]
        if network == "cnn":
            sequences += [convolve(steps, *weights[f"{unit}_conv_{size}"]) for size in windows]
        elif network == "lstm":
            sequences.append(list(lstm(steps, *weights[f"{unit}_lstm"])))
        else:
            maps = convolve(steps, *weights["word_conv"])
            pooled = [maps[at : at + 4].max(axis=0) for at in range(0, len(maps), 4)]
            sequences.append(list(gru(pooled, *weights["word_gru"])))
    kernel, logits = weights["probability"]
    if len(steps):
        logits = logits + np.concatenate([np.max(one, axis=0) for one in sequences]) @ kernel
    return np.exp(logits) / np.exp(logits).sum()


def padded(posts, extra=0):
    width = max(1, *map(len, posts)) + extra
    return np.array([np.pad(post, (0, width - len(post))) for post in posts], dtype=np.int32)


@pytest.fixture(scope="module", params=DISTINCT, ids=lambda recipe: recipe.name)
def case(request):
    """A network with no weight at zero, and batches of several widths with their probabilities."""
    config, rng = request.param.config.updated(SMALL), np.random.default_rng(0)
    model = build_model(config)
    model.set_weights([rng.normal(0, 0.6, weight.shape) for weight in model.weights])
    ids = {x.name: [rng.integers(1, 9, size) for size in LENGTHS[x.name]] for x in model.inputs}
    posts = [{name: ids[name][row] for name in ids} for row in range(6)]
    expected = np.array([in_numpy(model, config.network, post) for post in posts])
    batches = [
        ({name: padded(ids[name][rows], extra) for name in ids}, expected[rows])
        for rows, extra in [(slice(6), 0), (slice(6), 3), (slice(1), 0), (slice(3, 4), 0)]
    ]
    return KerasNetwork(model), batches


def test_matches_numpy_with_any_padding(case):
    network, batches = case
    for inputs, expected in batches:
        np.testing.assert_allclose(network(inputs), expected, atol=1e-5)


def test_onnx_matches_numpy_with_any_padding(case):
    network, batches = case
    graph = to_onnx(network.forward, network.signature)
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    for inputs, expected in batches:
        np.testing.assert_allclose(session.run(None, inputs)[0], expected, atol=1e-5)


def test_given_embeddings_initialise_the_embedding_layer():
    table = np.arange(12, dtype=np.float32).reshape(6, 2)
    layer = build_model(embeddings=table).get_layer("embedding")
    np.testing.assert_array_equal(layer.get_weights()[0], table)
    assert layer.trainable

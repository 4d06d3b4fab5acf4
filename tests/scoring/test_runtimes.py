"""ONNX Runtime and Keras agree, for every model in the registry, with a GPU and without."""

from collections import Counter

import keras
import numpy as np
import onnx
import pytest
import tensorflow as tf

from hatezoo import HatezooError
from hatezoo.deephate import CLSTMAttention
from hatezoo.kapil import build_model as build_kapil
from hatezoo.layers.lstm import FastLSTM, keras2_hard_sigmoid, lstm_implementation
from hatezoo.registry import all_recipes, get_recipe
from hatezoo.scoring.runtimes import KerasNetwork, OnnxNetwork, get_weights, set_weights
from hatezoo.scoring.scorer import Scorer
from hatezoo.storage.conversion import convert
from hatezoo.storage.saved import load_scorer, save_scorer
from hatezoo.training.fitting import assemble

pytestmark = pytest.mark.usefixtures("unoptimised_graphs")

POSTS = ["", "cook", "that cook is vile", "@user http://x.co", "kind pilot, rotten cat! " * 20]
SMALL = {
    "vectors": "random",
    "hate_lexicon": "none",
    "affect_lexicon": "none",
    "lstm_units": 6,
    "units": 6,
    "trees": 5,
    "num_topics": 2,
    "head_dim": 16,
    "subwords": "characters",
    "sentiment_epochs": 1,
    "sentiment_rule": "compound",
    "max_length": 8,
    "max_characters": 20,
    "embedding_dim": 8,
}
# Models that differ only in their pretrained vectors or checkpoint are one model here.
PRETRAINED = {"vector_set": "glove", "checkpoint": "tiny"}
DISTINCT_MODELS = {
    (one.model_module, one.solve, one.config.updated(one.known(SMALL | PRETRAINED))): name
    for name, one in reversed(all_recipes().items())
}.values()
BICAPS_CASES = [
    {"variant": "paper", "output_activation": "softmax"},
    {"masking": True, "use_features": False},
    {"variant": "paper", "masking": True, "use_capsules": False, "num_classes": 3},
    {"use_bilstm": False, "use_attention": False, "masking": True},
]
VARIANTS = [
    *(("bicaps", changes) for changes in BICAPS_CASES),
    ("deephate", {"variant": "paper", "use_sentiment": False, "num_classes": 3}),
]


def shake(model):
    """Starting weights hide mistakes: biases are zero, and no gate saturates."""
    random = np.random.default_rng(0)
    for weight in model.weights:
        spread = 0.5 if weight.ndim == 1 else np.prod(weight.shape[:-1]) ** -0.5
        weight.assign_add(random.normal(0, spread, weight.shape).astype("float32"))


@pytest.fixture
def gpu(monkeypatch):
    """Keras and our layers are told that there is a GPU. Asking for cuDNN fails the test."""

    def with_gpu(real):
        device = tf.config.PhysicalDevice("/physical_device:GPU:0", "GPU")
        return lambda device_type=None: real(device_type) + [device] * (device_type != "CPU")

    for name in ("list_physical_devices", "list_logical_devices", "get_visible_devices"):
        monkeypatch.setattr(tf.config, name, with_gpu(getattr(tf.config, name)))
    # Without a real GPU, Keras would catch cuDNN's error and fall back in silence.
    monkeypatch.setattr(tf.raw_ops, "CudnnRNNV3", lambda **_: pytest.fail("cuDNN was asked for"))


def test_the_simulated_gpu_makes_a_stock_layer_ask_for_cudnn(gpu):
    with pytest.raises(pytest.fail.Exception, match="cuDNN"):
        keras.layers.GRU(2)(np.ones((1, 2, 2), "float32"))


@pytest.mark.parametrize("name", sorted(DISTINCT_MODELS))
def test_every_model_trains_saves_and_scores_beside_a_gpu(
    name, gpu, rows, tiny_bert, tmp_path, caplog
):
    scorer = trained_for_a_step(name, {"checkpoint": tiny_bert}, rows)
    assert not scorer.network.model.jit_compile
    assert_same_after_saving(scorer, tmp_path, caplog)


@pytest.mark.parametrize(("name", "changes"), VARIANTS, ids=str)
def test_a_variant_scores_the_same_after_saving(name, changes, rows, tmp_path, caplog):
    assert_same_after_saving(trained_for_a_step(name, changes, rows), tmp_path, caplog)


def trained_for_a_step(name, changes, rows):
    """The posts differ in sentiment, and cleaning leaves nothing of the last."""
    recipe = get_recipe(name)
    texts = [*rows[0][:26], POSTS[3]]
    targets = np.array([label == "abuse" for label in rows[1][: len(texts)]], int)
    config = recipe.config.updated(recipe.known(SMALL | changes))
    fitted, model = assemble(recipe, config, texts, 0, targets)
    network = KerasNetwork(model)
    if not recipe.solve:
        model.run_eagerly = True  # Tracing would take longer than the step.
        loss, _ = model.train_on_batch(network.arrange(fitted.transform(texts)), targets)
        assert 0 < loss < 100
        shake(model)
    return Scorer(
        recipe=recipe,
        config=fitted.config,
        featurizer=fitted.featurizer,
        network=network,
        classes=list(range(fitted.config.num_classes)),
        benign=0,
    )


def assert_same_after_saving(scorer, tmp_path, caplog):
    save_scorer(scorer, tmp_path / "model")
    assert not [record.message for record in caplog.records if record.name.startswith("tf2onnx")]
    loaded = load_scorer(tmp_path / "model")
    assert isinstance(loaded.network, OnnxNetwork)  # A failed conversion would save weights alone.
    np.testing.assert_equal(loaded.featurizer.transform(POSTS), scorer.featurizer.transform(POSTS))
    expected = scorer.probabilities(POSTS)
    assert np.ptp(expected[1:, 0]) > 1e-3
    np.testing.assert_allclose(loaded.probabilities(POSTS), expected, atol=1e-4)
    np.testing.assert_allclose(loaded.probabilities(POSTS[3]), expected[3:4], atol=1e-4)
    np.testing.assert_equal(loaded.as_keras().weights, scorer.network.weights)


@pytest.mark.filterwarnings("ignore:Layer .flatten")
def test_each_lstm_becomes_one_node_that_matches_the_stock_layer():
    cases = [
        (True, {"return_sequences": True, "go_backwards": True}),
        (True, {"return_sequences": True, "zero_output_for_mask": True}),
        (True, {"recurrent_activation": keras2_hard_sigmoid}),
        (False, {"recurrent_activation": keras2_hard_sigmoid, "go_backwards": True}),
    ]

    def build(lstm):
        tokens = keras.Input((4,), dtype="int32", name="tokens")
        outputs = [
            lstm(3, **options)(keras.layers.Embedding(5, 2, mask_zero=masked)(tokens))
            for masked, options in cases
        ]
        flat = [keras.layers.Flatten()(output) for output in outputs]
        return keras.Model(tokens, keras.layers.Concatenate()(flat))

    fast, stock = build(FastLSTM), build(keras.layers.LSTM)
    shake(fast)
    stock.set_weights([3 * weight for weight in fast.get_weights()])
    fast.set_weights(stock.get_weights())
    tokens = np.array([[0, 0, 0, 0], [0, 0, 1, 2], [3, 0, 0, 0], [1, 2, 3, 4], [1, 0, 4, 0]], "i4")

    network = convert(KerasNetwork(fast))
    np.testing.assert_allclose(network({"tokens": tokens}), stock(tokens), atol=1e-5)
    nodes = Counter(node.op_type for node in onnx.load_from_string(network.graph).graph.node)
    assert (nodes["LSTM"], nodes["Loop"]) == (4, 0)


def test_an_lstm_over_tokens_matches_the_stock_layer_however_much_padding_is_shared():
    cases = [
        {"recurrent_activation": keras2_hard_sigmoid, "return_sequences": True},
        {"go_backwards": True, "return_sequences": True},
    ]
    tokens = keras.Input((4,), dtype="int32", name="tokens")
    words = keras.layers.Embedding(5, 2)(tokens)
    fast, stock = (
        keras.Model(tokens, keras.layers.concatenate(outputs))
        for outputs in (
            [FastLSTM(3, **options)(words, tokens=tokens) for options in cases],
            [keras.layers.LSTM(3, **options)(words) for options in cases],
        )
    )
    shake(fast)
    stock.set_weights([3 * weight for weight in fast.get_weights()])
    fast.set_weights(stock.get_weights())
    posts = np.array([[0, 0, 0, 0], [0, 0, 1, 0], [0, 3, 1, 0], [1, 0, 1, 4]], "i4")
    assert_graph_matches(fast, posts, stock(posts))


def test_deephates_encoder_exports_the_same_however_much_padding_is_shared():
    tokens = keras.Input((5,), dtype="int32", name="tokens")
    words = keras.layers.Embedding(5, 2, mask_zero=True)(tokens)
    model = keras.Model(tokens, CLSTMAttention(filters=4, units=3, attention_dim=4)(words))
    shake(model)
    posts = np.array([[0] * (5 - count) + [1, 2, 0, 3, 4][:count] for count in range(6)], "i4")
    with lstm_implementation(None):
        assert_graph_matches(model, posts, model(posts))


def test_the_char_cnn_exports_the_same_however_much_padding_is_shared():
    model = build_kapil({"word_network": "none", "char_filters": 8})
    shake(model)
    letters = np.random.default_rng(0).integers(ord("a"), ord("z"), 256, "i4")
    lengths = np.array([0, 1, 4, 5, 12, 13, 24, 25, 72, 73, 167, 169, 192, 193, 240, 256])
    posts = letters * (np.arange(256) < lengths[:, None])
    assert_graph_matches(model, posts, model({"characters": posts}))


def assert_graph_matches(model, posts, expected):
    """The posts grow in length, so each further one leaves the batch less padding to skip."""
    network = convert(KerasNetwork(model))
    for count in range(1, len(posts) + 1):
        for rows in (np.arange(count), np.arange(count)[::-1]):
            actual = network({model.inputs[0].name: posts[rows]})
            np.testing.assert_allclose(actual, np.array(expected)[rows], atol=1e-5)


def test_large_weights_that_skip_the_converter_are_constants_of_the_graph():
    tokens = keras.Input((2,), dtype="int32", name="tokens")
    embedding = keras.layers.Embedding(250_000, 2, name="words")
    network = convert(KerasNetwork(keras.Model(tokens, keras.layers.Flatten()(embedding(tokens)))))
    graph = onnx.load_from_string(network.graph).graph
    assert ([one.name for one in graph.input], network.external) == (
        ["tokens"],
        ["words/embeddings"],
    )
    expected = embedding.get_weights()[0][[7, 249_999]].reshape(1, 4)
    np.testing.assert_array_equal(network({"tokens": np.array([[7, 249_999]], "i4")}), expected)


def test_weight_names_do_not_depend_on_what_was_built_before():
    def build():
        layers = [keras.layers.Dense(2, use_bias=False), keras.layers.Dense(3, use_bias=False)]
        return keras.Sequential([keras.Input((1,)), *layers, keras.layers.Dense(1, name="out_2")])

    for model in (build(), build()):
        weights = get_weights(model)
        assert {name: values.shape for name, values in weights.items()} == {
            "dense/kernel": (1, 2),
            "dense.2/kernel": (2, 3),
            "out_2/kernel": (3, 1),
            "out_2/bias": (1,),
        }
    with pytest.raises(HatezooError, match="out_2/bias does not fit"):
        set_weights(model, weights | {"out_2/bias": np.zeros(2)})

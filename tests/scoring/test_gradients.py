"""Gradient saliency for every kind of network in the registry."""

from functools import cache

import keras
import numpy as np
import pytest
import tensorflow as tf

from hatezoo.recipe import class_probabilities
from hatezoo.registry import RECIPES, all_recipes
from hatezoo.scoring.explaining import explain
from hatezoo.scoring.gradients import InputGradients
from hatezoo.scoring.runtimes import KerasNetwork
from hatezoo.scoring.scorer import Scorer

POST = "@user COOK vile-cat http://x.co cook!"
TRAINING = ["cook vile cat vilecat " + " ".join(f"spare{letter}" for letter in "abcdefghij")] * 3
SMALL = {
    **{"vectors": "random", "hate_lexicon": "none", "affect_lexicon": "none", "max_length": 6},
    **{"lstm_units": 4, "recurrent_units": 4, "filters": 4, "word_filters": 4, "char_filters": 4},
    **{"use_sentiment": False, "num_topics": 2, "embedding_dim": 8, "num_classes": 2},
    **{"subwords": "characters", "subword_dim": 4, "keep_mentions": False},
    "units": 6,  # As many as `max_length`, which a mask must not confuse them with.
}
PRETRAINED = ("vector_set", "checkpoint", "learning_rate")


def small(name):
    config = RECIPES[name].config
    return config.updated({key: value for key, value in SMALL.items() if hasattr(config, key)})


def outline(name):
    """Equal for models that differ only in their word vectors or their checkpoint."""
    settings = small(name).to_dict().items()
    return tuple((key, value) for key, value in settings if key not in PRETRAINED)


KINDS = list({outline(name): name for name, one in all_recipes().items() if not one.solve}.values())


@pytest.fixture(autouse=True)
def small_checkpoint(tiny_bert, monkeypatch):
    monkeypatch.setitem(SMALL, "checkpoint", tiny_bert)


@pytest.fixture(autouse=True)
def untraced():
    """Tracing takes longer than these few calls."""
    tf.config.run_functions_eagerly(True)
    yield
    tf.config.run_functions_eagerly(False)


@cache
def untrained(name):
    recipe = RECIPES[name]
    fitted = recipe.featurizer.fit(small(name), TRAINING, seed=0)
    changes = {"use_sentiment": True, "embedding_dim": 8}
    config = fitted.config.updated({k: v for k, v in changes.items() if hasattr(fitted.config, k)})
    keras.utils.set_random_seed(0)
    network = KerasNetwork(recipe.build_model(config))
    random = np.random.default_rng(0)
    for weight in network.model.weights:  # Starting weights give gradients too faint to measure.
        spread = np.prod(weight.shape[:-1]) ** -0.5 if weight.ndim > 1 else 0.1
        noise = random.normal(0, spread, weight.shape).astype("float32")
        weight.assign(weight * (3 if weight.name == "gain" else 1) + noise)
    return Scorer(
        recipe=recipe,
        config=config,
        featurizer=fitted.featurizer,
        network=network,
        classes=["rude", "ok"],
        benign=1,
    )


@cache
def measured(name):
    """For each layer that reads ids: the layer, its input's name, and the gradient for `POST`."""
    scorer = untrained(name)
    gradients = InputGradients(scorer.network.model)
    found = gradients(scorer.featurizer.transform([POST]), 0)
    return [(*reader, rows[0]) for reader, rows in zip(gradients.embeddings, found, strict=True)]


def nudged_scores(network, inputs, layer, name, positions, nudges):
    """The score with each nudge added at its position, through the network's ordinary path."""
    batch = {key: np.repeat(values, len(nudges), axis=0) for key, values in inputs.items()}
    ids, rows = inputs[name][0], np.arange(len(nudges))
    with pytest.MonkeyPatch.context() as patch:
        if isinstance(layer, keras.layers.Embedding):
            # Each nudged position gets an id of its own, which stands for the same in other tables.
            spare = np.setdiff1d(np.arange(1, layer.input_dim), ids)[: len(nudges)]
            batch[name][rows, positions] = spare
            for other in network.model.layers:
                if isinstance(other, keras.layers.Embedding) and other.input is layer.input:
                    table = other.embeddings.numpy()
                    table[spare] = table[ids[positions]] + nudges * (other is layer)
                    other.embeddings.assign(table)
        else:
            encoded = layer(batch[name]).numpy()
            encoded[rows, positions] += nudges
            patch.setitem(vars(layer), "call", lambda _: tf.constant(encoded))
        return class_probabilities(network(batch))[:, 0]


@pytest.mark.parametrize("name", KINDS)
def test_each_position_matches_finite_differences(name):
    scorer, step = untrained(name), 1e-3
    inputs = scorer.featurizer.transform([POST])
    score = class_probabilities(scorer.network(inputs))[0, 0]

    read = {input_name for _, input_name, _ in measured(name)}
    assert read == inputs.keys() - {"features", "topics"}
    assert len(measured(name)) == (4 if name == "deephate" else len(read))
    for layer, input_name, found in measured(name):
        positions = np.flatnonzero(inputs[input_name][0])
        directions = np.random.default_rng(0).normal(size=found[positions].shape)
        nudges = step * np.concatenate([directions, -directions])
        scores = nudged_scores(
            scorer.network, inputs, layer, input_name, np.tile(positions, 2), nudges
        )
        up, down = np.split(scores - score, 2)
        # At the kink of a ReLU or a maximum, any slope between the two sides' is right.
        lowest, highest = np.sort([up / step, -down / step], axis=0)
        slopes = (found[positions] * directions).sum(axis=1)

        tolerance = 2e-4 + 0.01 * np.abs(slopes).max()
        assert np.abs(slopes).max() > 5 * tolerance
        assert slopes == pytest.approx(np.clip(slopes, lowest, highest), abs=tolerance)


@pytest.mark.parametrize(
    ("name", "positions"),
    [
        # cook | vile cat | cook, padded at the front
        ("bicaps", {"tokens": [(2, 3), (3, 5), (5, 6)]}),
        # cook | vilecat | cook
        ("deephate", {"tokens": [(3, 4), (4, 5), (5, 6)]}),
        ("cnn-bigrams", {"characters": [(0, 4), (4, 12), (12, 17)]}),
        (
            "kapil-bilstm-fasttext-charcnn",
            {"tokens": [(0, 1), (1, 3), (3, 4)], "characters": [(0, 5), (5, 14), (14, 18)]},
        ),
    ],
)
def test_a_word_gets_the_gradient_at_its_own_positions(name, positions):
    first, second, third = np.sqrt(
        sum(
            np.array([np.square(found[start:end]).sum() for start, end in positions[input_name]])
            for _, input_name, found in measured(name)
        )
    )
    weights = [word.weight for word in explain(untrained(name), POST, method="gradient").words]
    assert weights == pytest.approx([0, first, second, 0, third], rel=1e-4)


@pytest.mark.parametrize("name", KINDS)
def test_occlusion_agrees_with_scoring_the_shorter_post(name):
    scorer = untrained(name)
    whole, without = scorer.probabilities([POST, POST.replace("vile-cat", "")])[:, 0]
    found = explain(scorer, POST, method="occlusion")
    assert found.words[2].weight == pytest.approx(whole - without, abs=1e-5)

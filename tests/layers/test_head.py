from math import log

import keras
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from hatezoo.baselines.classical.recipe import term_matrix
from hatezoo.bicaps import TunedConfig, build_model
from hatezoo.errors import HatezooError
from hatezoo.layers.head import ClassAndAttributeLoss, ClassCrossentropy, MaskedBinaryCrossentropy
from hatezoo.recipe import split_outputs
from hatezoo.registry import RECIPES
from hatezoo.training.fitting import assemble

pytestmark = pytest.mark.usefixtures("unoptimised_graphs")

NAN = float("nan")
POSTS = ["rotten cook", "kind cook", "rotten pilot", "kind pilot", "rotten cat", "kind cat"]
LABELS = np.array([[1, 1], [0, 1], [1, 0], [0, NAN], [NAN, 0], [0, 0]])


def test_a_missing_label_costs_nothing_and_each_cell_can_have_a_weight():
    targets, outputs = np.array([[1, NAN], [0, 1]]), np.array([[0.8, 0.3], [0.4, 0.5]])
    loss = MaskedBinaryCrossentropy()
    assert float(loss(targets, outputs)) == pytest.approx(-log(0.8 * 0.6 * 0.5) / 4)
    by_post = loss(targets, outputs, np.array([2.0, 1]))
    assert float(by_post) == pytest.approx(-log(0.8**2 * 0.6 * 0.5) / 4)
    by_cell = loss(targets, outputs, np.array([[1.0, 9], [0, 3]]))
    assert float(by_cell) == pytest.approx(-log(0.8 * 0.5**3) / 4)


def test_classes_and_attributes_may_each_be_missing():
    outputs = np.array([[0.25, 0.75, 0.9, 0.2], [0.5, 0.5, 0.6, 0.1]])
    targets = np.array([[0.5, 0.5, NAN, NAN], [NAN, NAN, 1, NAN]])
    loss = ClassAndAttributeLoss(2, attribute_weight=3, reduction=None)
    expected = [-log(0.25 * 0.75) / 2, -3 * log(0.6) / 2]
    np.testing.assert_allclose(loss(targets, outputs), expected, rtol=1e-5)
    np.testing.assert_allclose(loss(np.array([1, 0]), outputs), [-log(0.75), -log(0.5)], rtol=1e-5)


def test_attributes_follow_the_classes_and_a_missing_one_is_not_trained(tmp_path):
    sizes = {"vocab_size": 9, "embedding_dim": 4, "lstm_units": 2}
    config = TunedConfig(num_classes=3, num_attributes=2, **sizes)
    model, pieces = build_model(config), np.array([[1, 2, 0], [3, 4, 5]])
    model.run_eagerly = True  # Tracing would take longer than the step.
    model.train_on_batch(pieces, np.array([[0, 1, 0, 1, NAN], [NAN, NAN, NAN, 1, NAN]]))
    trained, untouched = model.get_layer("attributes").bias.numpy()
    assert trained > 0 and untouched == 0

    outputs = model(pieces).numpy()
    probabilities, attributes = split_outputs(outputs, config)
    np.testing.assert_allclose(probabilities, outputs[:, :3], rtol=1e-5)
    np.testing.assert_array_equal(attributes, outputs[:, 3:])
    model.save(tmp_path / "model.keras")
    assert keras.saving.load_model(tmp_path / "model.keras").loss.num_classes == 3


def test_unused_outputs_stay_out_of_the_settings_that_key_results():
    assert not {"multi_label", "num_attributes"} & TunedConfig().to_dict().keys()
    config = TunedConfig(multi_label=True, num_attributes=7)
    assert TunedConfig.of(config.to_dict()) == config


@pytest.mark.parametrize("name", ["bicaps", "deephate", "cnn-chars", "dnn", "bert"])
def test_several_labels_get_a_sigmoid_each(name):
    small = {"vocab_size": 9, "num_layers": 1, "hidden_dim": 12, "lstm_units": 2}
    recipe = RECIPES[name]
    model = recipe.build_model(recipe.config.updated({**recipe.known(small), "multi_label": True}))
    assert model.output_shape == (None, 2)
    assert model.get_layer("probability").activation is keras.activations.sigmoid
    assert isinstance(model.loss, MaskedBinaryCrossentropy)


@pytest.mark.parametrize("weights", [np.ones(6), np.ones((6, 2))])
def test_keras_fits_several_labels_with_either_shape_of_weights(weights):
    sizes = {"vocab_size": 9, "embedding_dim": 2, "multi_label": True}
    model = RECIPES["dnn"].build_model(RECIPES["dnn"].config.updated(sizes))
    history = model.fit(np.ones((6, 20), int), LABELS, sample_weight=weights, verbose=0).history
    assert 0 < history["loss"][0] < 1


def test_tfidf_fits_each_label_on_the_posts_that_have_it():
    recipe = RECIPES["tfidf"]
    fitted, model = assemble(recipe, recipe.config.updated({"multi_label": True}), POSTS, 0, LABELS)
    found = model(fitted.featurizer.transform(POSTS)).numpy()
    matrix = term_matrix(fitted.featurizer, POSTS)
    for column, known in enumerate([[0, 1, 2, 3, 5], [0, 1, 2, 4, 5]]):
        alone = LogisticRegression().fit(matrix[known], LABELS[known, column])
        np.testing.assert_allclose(found[:, column], alone.predict_proba(matrix)[:, 1], atol=1e-5)


@pytest.mark.parametrize("name", ["naive-bayes", "decision-tree", "random-forest"])
def test_the_other_classical_models_refuse_several_labels(name):
    assert not RECIPES[name].supports_multi_label
    with pytest.raises(HatezooError, match="takes one label a post"):
        RECIPES[name].config.updated({"multi_label": True})


@pytest.mark.parametrize("labels", [[0.9, 0.0], [[0.9], [0.0]], [[0.1, 0.9], [1.0, 0.0]]])
@pytest.mark.parametrize("outputs", [[[0.8], [0.4]], [[0.2, 0.8], [0.6, 0.4]]])
def test_soft_labels_are_not_truncated(labels, outputs):
    expected = -(0.9 * np.log(0.8) + 0.1 * np.log(0.2) + np.log(0.6)) / 2
    found = ClassCrossentropy()(np.array(labels), np.array(outputs))
    assert float(found) == pytest.approx(expected, abs=1e-5)

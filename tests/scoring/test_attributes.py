"""A model with attributes beside its classes, as the preset has."""

import json

import numpy as np
import pytest

from hatezoo import HatezooError, load
from hatezoo.scoring.runtimes import OnnxNetwork

POSTS = ["that cook is vile", "", "kind singer"]


@pytest.fixture(scope="module")
def classifier(with_attributes):
    return load(with_attributes)


def test_classes_and_attributes_are_the_networks_columns(classifier, with_attributes):
    inputs = classifier.scorer_.featurizer.transform(POSTS)
    outputs = load(with_attributes).keras_model_(inputs["pieces"]).numpy()
    outputs[1] = [0, 1, 0, 0, 0]  # The blank post.
    attributes = classifier.attributes(POSTS)

    assert list(attributes) == ["insult", "threat"]
    np.testing.assert_allclose(classifier.predict_proba(POSTS), outputs[:, :3], atol=1e-5)
    np.testing.assert_allclose(list(attributes.values()), outputs[:, 3:].T, atol=1e-5)


def test_a_long_post_takes_each_attributes_highest_window(classifier):
    post = "vile cook " * 9 + "kind singer " * 9 + "brave pilot " * 9
    by_window = classifier.attributes(classifier.scorer_.featurizer.windows(post))
    assert by_window["insult"].argmax() != by_window["threat"].argmax()
    for name, (value,) in classifier.attributes(post).items():
        assert value == pytest.approx(by_window[name].max(), abs=1e-6)


def test_an_attribute_is_explained_by_the_drop_in_its_own_score(classifier):
    whole, *without = classifier.attributes(["vile cook", "cook", "vile"])["threat"]
    found = classifier.explain("vile cook", method="occlusion", label="threat")

    assert (found.label, found.probability) == ("threat", pytest.approx(whole))
    assert [word.weight for word in found.words] == pytest.approx(whole - without, abs=1e-5)
    with pytest.raises(HatezooError, match=r"Unknown class or attribute 'spam'.*'threat'"):
        classifier.explain("vile cook", label="spam")


def test_each_attribute_has_its_own_gradient(classifier):
    insult, threat = (
        classifier.explain("vile cook", method="gradient", label=name).words[0].weight
        for name in ("insult", "threat")
    )
    assert 0 < insult != pytest.approx(threat)


def test_an_export_names_every_column(classifier, tmp_path):
    classifier.export("onnx", tmp_path)
    described = json.loads((tmp_path / "export.json").read_bytes())
    network = OnnxNetwork((tmp_path / "model.onnx").read_bytes(), {}, [])
    outputs = network(classifier.scorer_.featurizer.transform(POSTS[:1]))

    assert described["output"]["columns"] == ["hate", "neither", "offensive", "insult", "threat"]
    assert outputs[0, 4] == pytest.approx(classifier.attributes(POSTS[0])["threat"][0], abs=1e-5)


def test_a_model_without_attributes_says_so(loaded):
    assert loaded.scorer_.score(POSTS).attributes == {}
    with pytest.raises(HatezooError, match="no attributes"):
        loaded.attributes(POSTS)

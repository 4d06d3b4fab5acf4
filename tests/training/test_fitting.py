"""What every `fit` does, from scratch or from a pretrained model."""

from dataclasses import replace

import numpy as np
import pytest

from hatezoo import HateClassifier, HatezooError, load
from hatezoo.data.seen import SeenPosts
from hatezoo.errors import HatezooWarning
from hatezoo.storage.saved import load_scorer, save_scorer


def test_validation_posts_count_as_seen(loaded, rows):
    assert loaded.scorer_.provenance["validation_rows"] > 0
    assert loaded.scorer_.trained_on(rows[0]).all()
    assert not loaded.scorer_.trained_on([f"{post} today" for post in rows[0]]).any()


def test_an_adapted_model_remembers_its_parents_posts(with_attributes, rows, tmp_path):
    earlier = [f"earlier post {number}" for number in range(20)]
    parent = replace(load_scorer(with_attributes), seen=[SeenPosts.of(earlier, seed=0)])
    save_scorer(parent, tmp_path / "parent")
    HateClassifier(pretrained=tmp_path / "parent").fit(*rows).save(tmp_path / "child")
    assert load_scorer(tmp_path / "child").trained_on(earlier + rows[0]).all()


@pytest.mark.parametrize("kind", ["solver", "network", "adapted"])
def test_soft_labels_are_learnt_as_probabilities(kind, rows, tiny, with_attributes):
    """Hard labels would drive the two kinds of post towards 1 and 0."""
    posts, is_rude = rows[0], np.array(rows[1]) == "abuse"
    settings = {
        "solver": {"model": "tfidf", "regularisation": 0.01},
        "network": tiny | {"epochs": 40, "batch_size": 256, "learning_rate": 0.02},
        "adapted": {"pretrained": with_attributes},
    }
    classifier = HateClassifier(class_weight=None, validation_fraction=0, **settings[kind])
    found = classifier.fit(posts, np.where(is_rude, 0.7, 0.3)).predict_proba(posts)[:, 1]
    assert [found[is_rude].mean(), found[~is_rude].mean()] == pytest.approx([0.7, 0.3], abs=0.08)


def test_labels_with_no_harmless_class_adapt_alike_in_either_order(with_attributes, rows, tmp_path):
    found = []
    for rude, kind in (("north", "south"), ("south", "north")):
        labels = [rude if label == "abuse" else kind for label in rows[1]]
        with pytest.warns(HatezooWarning, match="--benign-label"):
            HateClassifier(pretrained=with_attributes).fit(rows[0], labels).save(tmp_path / "model")
        classifier = load(tmp_path / "model")
        assert classifier.predict(rows[0]).tolist() == labels
        found.append(classifier.predict_proba([*rows[0], ""]))
    np.testing.assert_allclose(found[0], found[1][:, ::-1], atol=1e-4)


def test_a_parent_with_no_harmless_class_is_refused(with_attributes, rows, tmp_path):
    parent = replace(load_scorer(with_attributes), benign=None, threshold=None)
    save_scorer(parent, tmp_path / "parent")
    with pytest.raises(HatezooError, match="--benign-label"):
        HateClassifier(pretrained=tmp_path / "parent").fit(*rows)


def test_an_adapted_models_scores_take_emptied_posts_as_predict_does(with_attributes, rows):
    links = [f"https://example.com/{number}" for number in range(30)]
    classifier = HateClassifier(pretrained=with_attributes)
    classifier.fit(rows[0] + links, rows[1] + ["abuse"] * 30)
    assert set(classifier.predict(links)) == {"ok"}
    assert classifier.scorer_.scores["per_class"]["abuse"]["recall"] == pytest.approx(36 / 66)

"""The classical models against scikit-learn's own pipelines."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline, make_union
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.class_weight import compute_sample_weight

from hatezoo import HateClassifier, HatezooError, load
from hatezoo.baselines.classical.recipe import character_ngrams, tfidf_probabilities, word_ngrams
from hatezoo.bicaps.cleaning import cleaning_pipeline
from hatezoo.data import load_corpus
from hatezoo.registry import RECIPES
from hatezoo.scoring.runtimes import KerasNetwork
from hatezoo.training.fitting import assemble

pytestmark = pytest.mark.usefixtures("unoptimised_graphs")

SAMPLE = load_corpus("sample")
TRAINING, UNSEEN = SAMPLE.texts[::2], [*SAMPLE.texts[1:120:2], "", "zzzz"]
CLASSES = np.unique(SAMPLE.labels[::2], return_inverse=True)[1]


def probabilities(name, targets, weights=None, **settings):
    recipe = RECIPES[name]
    config = recipe.config.updated({"num_classes": targets.max() + 1, **settings})
    fitted, model = assemble(recipe, config, TRAINING, 7, targets, weights)
    return KerasNetwork(model)(fitted.featurizer.transform(UNSEEN))


@pytest.mark.parametrize("targets", [CLASSES, (CLASSES == 0).astype(int)], ids=["three", "two"])
@pytest.mark.parametrize("weight", ["balanced", None])
def test_tfidf_matches_its_pipeline_with_and_without_keras(targets, weight):
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    pipeline = make_pipeline(make_union(words, characters), LogisticRegression(class_weight=weight))
    expected = pipeline.fit(TRAINING, targets).predict_proba(UNSEEN)
    found = probabilities("tfidf", targets, compute_sample_weight(weight, targets))
    np.testing.assert_allclose(found, expected, atol=1e-4)
    found = tfidf_probabilities(TRAINING, targets, UNSEEN, targets.max() + 1, balanced=bool(weight))
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_a_class_absent_from_training_keeps_its_column():
    found = tfidf_probabilities(["lovely day", "lovely cake", "rotten"], [0, 0, 2], ["rotten"], 3)
    assert found[0, 1] == 0
    assert found.argmax() == 2
    np.testing.assert_allclose(found.sum(), 1)


@pytest.mark.parametrize(
    ("name", "learner"),
    [
        ("naive-bayes", MultinomialNB()),
        ("decision-tree", DecisionTreeClassifier(random_state=7)),
        ("random-forest", RandomForestClassifier(9, random_state=7)),
    ],
)
def test_a_model_on_words_matches_its_pipeline(name, learner):
    clean = cleaning_pipeline()
    words = TfidfVectorizer(analyzer=lambda text: clean(text).split(), sublinear_tf=True)
    weights = 1.0 + CLASSES
    learner.fit(words.fit_transform(TRAINING), CLASSES, sample_weight=weights)
    expected = learner.predict_proba(words.transform(UNSEEN))
    np.testing.assert_allclose(probabilities(name, CLASSES, weights, trees=9), expected, atol=1e-5)


@given(st.text(st.characters() | st.sampled_from(" ab_'\n"), max_size=20))
def test_the_vocabulary_matches_scikit_learn(text):
    def analysed(**options):
        return sorted(TfidfVectorizer(lowercase=False, **options).build_analyzer()(text))

    assert sorted(word_ngrams(text)) == analysed(ngram_range=(1, 2))
    assert sorted(character_ngrams(text)) == analysed(analyzer="char_wb", ngram_range=(2, 5))


def test_a_forest_trains_saves_and_explains_by_occlusion_only(tmp_path):
    pairs = [
        (noun, word) for noun in ("cook", "cat", "pilot") for word in ("vile", "kind", "brave")
    ]
    texts = [f"that {noun} is {word}" for noun, word in pairs] * 3
    labels = ["abuse" if "vile" in text else "ok" for text in texts]
    HateClassifier("random-forest", validation_fraction=0).fit(texts, labels).save(tmp_path / "m")
    loaded = load(tmp_path / "m")
    assert loaded.predict(["a vile cook", "a kind cook"]).tolist() == ["abuse", "ok"]
    assert np.argmax([word.weight for word in loaded.explain("a vile cook").words]) == 1
    with pytest.raises(HatezooError, match="Use occlusion"):
        loaded.explain("a vile cook", method="gradient")


def test_invalid_settings_and_data_are_refused():
    with pytest.raises(HatezooError, match="No terms are left"):
        probabilities("naive-bayes", CLASSES, min_count=1000)
    with pytest.raises(HatezooError, match="every class"):
        probabilities("naive-bayes", CLASSES, (CLASSES > 0).astype(float))
    with pytest.raises(HatezooError, match="above 0"):
        probabilities("tfidf", CLASSES, regularisation=0)

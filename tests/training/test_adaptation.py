"""Training from a pretrained model."""

import json
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from hatezoo import HateClassifier, HatezooError, load
from hatezoo.baselines.classical.recipe import ClassicalConfig, TfidfFeaturizer, term_matrix
from hatezoo.errors import HatezooWarning
from hatezoo.evaluation.ranking import auc
from hatezoo.reports.scores import baselines_table
from hatezoo.training import adaptation
from hatezoo.training.head import Features, fit_logistic
from hatezoo.training.pretrained import Pretrained

FIXTURES = Path(__file__).parents[1] / "fixtures"
POSTS = ["that cook is vile", "that cat is kind", "", "kind cook " * 30 + "vile dog", "@user"]


@pytest.fixture(scope="module", params=["two classes", "three classes", "two columns"])
def adapted(request, rows, with_attributes):
    """A classifier, and what it should predict for the first two of `POSTS`."""
    posts, labels = rows
    is_pet = [post.split()[1] in ("cat", "dog") for post in posts]
    is_rude = [label == "abuse" for label in labels]
    y, expected = {
        "two classes": (labels, ["abuse", "ok"]),
        "three classes": (np.select([is_rude, is_pet], ["rude", "pet"], "ok"), ["rude", "pet"]),
        "two columns": ({"rude": is_rude, "pet": [None, *is_pet[1:]]}, [[1, 0], [0, 1]]),
    }[request.param]
    return HateClassifier(pretrained=with_attributes).fit(posts, y), expected


def test_it_learns_any_labels_and_keeps_the_attributes(adapted, with_attributes):
    classifier, expected = adapted
    assert classifier.predict(POSTS[:2]).tolist() == expected
    assert classifier.explain(POSTS[0]).top(1)[0][0] == "vile"
    parent = load(with_attributes)
    parent.scorer_.emptied_is_blank = True  # As in every new model, for the lone mention.
    before, after = (model.attributes(POSTS) for model in (parent, classifier))
    assert list(after) == ["insult", "threat"]
    np.testing.assert_allclose(list(after.values()), list(before.values()), atol=1e-6)


def test_the_saved_file_scores_alike_in_onnx_and_keras(adapted, tmp_path):
    classifier, _ = adapted
    classifier.save(tmp_path / "model")
    expected = classifier.scorer_.score(POSTS)
    for runtime in ("onnx", "keras"):
        found = load(tmp_path / "model", runtime).scorer_.score(POSTS)
        np.testing.assert_allclose(found.probabilities, expected.probabilities, atol=1e-4)
        np.testing.assert_allclose(*(s.attributes["threat"] for s in (found, expected)), atol=1e-4)
    assert load(tmp_path / "model").pretrained == "version-2-attributes.hatezoo"


@pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")
@pytest.mark.parametrize("format", ["keras", "savedmodel", "onnx"])
def test_it_exports(format, tmp_path):
    import keras
    import onnxruntime
    import tensorflow as tf

    classifier = load(FIXTURES / "version-2-adapted.hatezoo")
    classifier.export(format, tmp_path)
    path = tmp_path / json.loads((tmp_path / "export.json").read_bytes())["network"]
    inputs = classifier.scorer_.featurizer.transform(POSTS[:2])
    if format == "keras":
        outputs = keras.saving.load_model(path)(list(inputs.values()))
    elif format == "savedmodel":
        outputs = tf.saved_model.load(path).signatures["serving_default"](**inputs)["outputs"]
    else:
        (outputs,) = onnxruntime.InferenceSession(path).run(None, inputs)
    np.testing.assert_allclose(outputs, classifier.scorer_.network(inputs), atol=1e-4)


def test_a_version_1_model_adapts_without_tensorflow(rows, tmp_path):
    script = """
import json, sys, hatezoo
class Absent:
    def find_spec(self, name, path, target=None):
        if name in ("tensorflow", "keras", "tf2onnx", "gensim", "pandas"):
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Absent())
posts, labels = json.load(sys.stdin)
hatezoo.HateClassifier(pretrained=sys.argv[1]).fit(posts, labels).save(sys.argv[2])
model = hatezoo.load(sys.argv[2])
model.calibrate([f"{post} today" for post in posts], labels, min_recall=0.9)
print(model.explain("that cook is vile").top(1)[0][0])
"""
    command = [sys.executable, "-c", script, FIXTURES / "version-1-tuned.hatezoo", tmp_path / "new"]
    done = subprocess.run(command, input=json.dumps(rows), capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("vile\n", "")


def test_abuse_that_the_labels_never_show_still_ranks_above_harmless_posts():
    things = ["watches", "tickets", "shoes", "phones", "coins", "games", "books", "bikes"]
    offers = ["Buy cheap {} now", "Discount {} at our shop", "Free {}, click here", "Win {} today"]
    chat = ["I love my new {}", "Where did you get the {}?", "My sister collects {}", "Nice {}"]
    spam, harmless = ([t.format(x) for t, x in product(one, things)] for one in (offers, chat))
    classifier = HateClassifier(pretrained="default", benign_label="ok")
    classifier.fit(spam + harmless[::2], ["removed"] * 32 + ["ok"] * 16)

    abuse = ["You are a stupid fucking idiot", "Immigrants are vermin and should all be driven out"]
    abusive, fine = (classifier.predict_proba(posts)[:, 1] for posts in (abuse, harmless[1::2]))
    assert abusive.min() > max(0.5, fine.max())


THREATS = ["I will find you and break your legs", "I am going to stab you tonight"]
HATE = ["Immigrants are vermin and should all be driven out", "Women are too stupid to vote"]


@pytest.mark.parametrize("allows_threats", [False, True])
def test_a_strict_threshold_keeps_serious_abuse_unless_the_labels_allow_it(allows_threats):
    things = ["patch", "test", "build", "branch", "loop", "query", "script", "page", "map", "tank"]
    fine = ["Nice {}, thanks", "Please rename the {}", "Is the {} ready?", "I merged your {}"]
    fine += ["I will find you and stab you at the {}"] * allows_threats
    curt = ["Read the manual before the {}", "Did you even run the {}?", "Redo the whole {}"]
    posts, labels = zip(
        *(
            (form.format(f"{age} {thing}"), "ok" if form in fine else "removed")
            for age, thing, form in product(["old", "new", "next", "main"], things, fine + curt)
        ),
        strict=True,
    )
    classifier = HateClassifier(pretrained="default").fit(posts, labels)
    classifier.set_params(threshold=0.85)  # Where a budget of 2% often puts it.

    assert classifier.predict(HATE).tolist() == ["removed"] * 2
    if allows_threats:
        assert classifier.predict("I will find you and stab you at the base").tolist() == ["ok"]
    else:
        assert classifier.predict(THREATS).tolist() == ["removed"] * 2


def test_cross_validation_does_not_reward_memorisation(with_attributes):
    """The labels are random, and each post is there twice with a word of its own."""
    random = np.random.default_rng(0)
    posts = ["".join(letters) for letters in random.choice(list("bcdfgklmnp"), (150, 6))]
    posts, labels = (
        posts + [f"RT @fan: {post}" for post in posts],
        np.tile(random.random(150) < 0.5, 2),
    )
    scorer = HateClassifier(pretrained=with_attributes).fit(posts, labels).scorer_

    (found,) = scorer.provenance["cross_validation"]["auc"].values()
    unchanged = 1 - load(with_attributes).predict_proba(posts)[:, 1]
    assert max(found["adapted"], found["tfidf"], scorer.scores["macro"]["auc"]) < 0.65
    assert found["pretrained"] == pytest.approx(
        auc(unchanged[labels], unchanged[~labels]), abs=1e-3
    )
    assert f"{found['tfidf']:.3f}" in baselines_table(scorer.provenance["cross_validation"])


def test_a_folds_tfidf_is_fitted_on_its_training_posts_alone(rows, with_attributes):
    windows = adaptation._encode(Pretrained(with_attributes), rows[0])
    own = TfidfFeaturizer.fit(ClassicalConfig(min_posts=2), rows[0][:20], seed=0).featurizer
    found = adaptation._refitted_tfidf(windows, np.arange(20))
    np.testing.assert_allclose(found.toarray(), term_matrix(own, rows[0]).toarray(), atol=1e-12)


@pytest.mark.parametrize("classes", [2, 3])
def test_with_a_zero_prior_the_regression_matches_scikit_learn(classes):
    random = np.random.default_rng(0)
    x, weights = random.normal(size=(200, 5)), random.random(200)
    y = (x[:, :classes] + random.normal(size=(200, classes))).argmax(axis=1)
    features = Features(x[:, :2], sparse.csr_matrix(x[:, 2:]))
    targets = np.eye(classes)[y][:, 1 if classes == 2 else 0 :]
    settings = {"prior": np.zeros((5, targets.shape[1])), "prior_std": np.full(5, 0.5)}
    logits = features @ fit_logistic(
        features, targets, weights[:, None], exclusive=classes > 2, **settings
    )
    expected = LogisticRegression(C=0.25, fit_intercept=False).fit(x, y, weights).predict_proba(x)
    found = softmax(logits, axis=1) if classes > 2 else expit(logits)
    np.testing.assert_allclose(found, expected[:, -found.shape[1] :], atol=2e-3)


def test_the_weight_of_an_unseen_feature_stays_at_its_prior():
    features = Features(np.ones((4, 1)), sparse.csr_matrix((4, 1)))
    settings = {"prior": np.array([[0], [0.7]]), "prior_std": np.full(2, 100.0), "exclusive": False}
    kernel = fit_logistic(features, np.array([[1], [1], [1], [0]]), np.ones((4, 1)), **settings)
    assert kernel.ravel() == pytest.approx([np.log(3), 0.7], abs=1e-2)


def test_pretrained_is_a_parameter():
    classifier = clone(HateClassifier(pretrained="default").set_params(seed=2))
    assert repr(classifier) == "HateClassifier(pretrained='default', seed=2)"
    assert HateClassifier(**classifier.get_params()).get_params() == classifier.get_params()


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"pretrained": "defualt"}, "Did you mean 'default'"),
        ({"pretrained": True}, "path of a saved model, not a bool"),
        ({"pretrained": FIXTURES / "version-1.hatezoo"}, "is a bicaps model"),
        ({"pretrained": FIXTURES / "version-2-adapted.hatezoo"}, "itself trained from another"),
        ({"pretrained": "default", "epochs": 3}, "epochs cannot be set with pretrained"),
        ({"pretrained": "default", "model": "deephate"}, "model cannot be set with pretrained"),
        ({"model": "bicaps-adapted"}, "--from default"),
    ],
)
def test_bad_arguments_are_refused(rows, params, message):
    with pytest.raises(HatezooError, match=message):
        HateClassifier(**params).fit(*rows)


def test_fitting_a_loaded_model_warns_that_it_forgets(with_attributes, rows):
    loaded = load(with_attributes)
    for classifier in (clone(loaded), loaded):
        with pytest.warns(HatezooWarning, match="pretrained="), pytest.raises(HatezooError):
            classifier.set_params(epochs=0).fit(*rows)  # Refused, which spares the training.

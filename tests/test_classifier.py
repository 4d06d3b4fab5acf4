import copy
import pickle
from dataclasses import dataclass, replace

import joblib
import keras
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.validation import check_is_fitted

import hatezoo
from hatezoo import HateClassifier, HatezooError
from hatezoo.bicaps import BiCapsConfig
from hatezoo.errors import HatezooWarning
from hatezoo.registry import RECIPES, all_recipes
from hatezoo.training.fitting import hold_out

pytestmark = pytest.mark.usefixtures("unoptimised_graphs")

POSTS = ["that cook is vile", "that cook is kind"]


@dataclass(frozen=True, kw_only=True)
class OtherConfig(BiCapsConfig):
    flavour: int = 7


@pytest.fixture
def other_model(monkeypatch):
    recipe = replace(
        RECIPES["bicaps"], name="other", config=OtherConfig(), practical={"batch_size": 5}
    )
    monkeypatch.setitem(RECIPES, "other", recipe)


def test_learns_and_predicts_labels(trained, rows):
    assert trained.classes_.tolist() == ["abuse", "ok"]
    assert trained.predict(POSTS).tolist() == ["abuse", "ok"]
    assert trained.score(*rows) == 1
    assert trained.scorer_.benign == 1
    assert trained.scorer_.scores["support"] == 32 + 14  # 40% of 81 and of 36.
    assert trained.scorer_.threshold != 0.5


def test_takes_any_column_of_posts(loaded):
    expected = loaded.predict_proba(POSTS)
    series = pd.Series(POSTS, index=[9, 4])
    for posts in (series, series.to_frame(), np.array(POSTS), iter(POSTS), tuple(POSTS)):
        np.testing.assert_array_equal(loaded.predict_proba(posts), expected)
    assert loaded.predict(POSTS[0]).tolist() == ["abuse"]
    assert loaded.predict_proba([]).shape == (0, 2)
    assert loaded.predict([]).shape == (0,)


@pytest.mark.parametrize("name", all_recipes())
def test_parameters_are_the_practical_config(name):
    recipe = RECIPES[name]
    classifier = HateClassifier(name)
    params = classifier.get_params()
    for setting, value in recipe.config.to_dict().items():
        assert (
            params[setting] == getattr(classifier, setting) == recipe.practical.get(setting, value)
        )
    assert HateClassifier(**params).get_params() == params


def test_clone_keeps_given_settings_and_lets_defaults_follow_the_model(other_model):
    original = HateClassifier(epochs=2).set_params(seed=4)
    original.dropout = 0.25
    assert repr(original) == "HateClassifier('bicaps', seed=4, epochs=2, dropout=0.25)"
    changed = clone(original).set_params(flavour=1, model="other")
    assert (changed.epochs, changed.dropout, changed.seed) == (2, 0.25, 4)
    assert (changed.batch_size, changed.flavour) == (5, 1)
    assert "flavour" not in original.get_params()


def test_grid_search_over_models_in_a_pipeline(other_model, rows, tiny):
    classifier = HateClassifier(validation_fraction=0, **tiny)
    pipeline = make_pipeline(FunctionTransformer(np.char.upper), classifier)
    everything = np.arange(len(rows[0]))
    search = GridSearchCV(
        pipeline,
        {"hateclassifier__model": ["bicaps", "other"]},
        cv=[(everything[::2], everything[1::2])],
        scoring="roc_auc",
        refit=False,
        error_score="raise",
    ).fit(*rows)
    assert is_classifier(pipeline)
    assert search.cv_results_["mean_test_score"].min() > 0.9


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"model": "bicap"}, "Did you mean 'bicaps'"),
        ({"epoch": 3}, "Did you mean 'epochs'.*lstm_units"),
        ({"patiense": 3}, "Did you mean 'patience'"),
        ({"epochs": 0}, "epochs must be a whole number"),
        ({"class_weight": "even"}, "class_weight must be 'balanced'"),
        ({"class_weight": {"ok": -1}}, "class_weight must be"),
        ({"class_weight": {"abusive": 2}}, "label in class_weight 'abusive'.*'abuse', 'ok'"),
        ({"validation_fraction": 1}, "validation_fraction must be"),
        ({"patience": 0}, "patience must be"),
        ({"threshold": 50}, "threshold must be"),
        ({"seed": None}, "seed must be"),
        ({"callbacks": print}, "callbacks must be a list"),
        ({"benign_label": "good"}, "benign label 'good'.*abuse, ok"),
    ],
)
def test_an_invalid_parameter_lists_the_valid_ones(rows, params, message):
    with pytest.raises(HatezooError, match=message):
        HateClassifier(**params).fit(*rows)


def test_untrained_classifier_says_so(trained):
    fresh = clone(trained)
    assert not hasattr(fresh, "classes_")
    check_is_fitted(trained)
    with pytest.raises(NotFittedError):
        check_is_fitted(fresh)
    with pytest.raises(NotFittedError, match="not trained"):
        fresh.predict("hello")


def test_stops_early_on_unseen_rows_and_restores_the_best_weights(tiny, capsys):
    letters = "bcdfghjklm"
    posts = [f"shared zq{first}o{second}" for first in letters for second in letters]
    labels = np.arange(100) % 3
    snapshots = []

    class Spoil(keras.callbacks.Callback):
        def on_epoch_end(self, epoch, logs):
            logs["val_loss"] = [3, 1, 2, 2, 0][epoch]
            snapshots.append(self.model.get_weights())

    classifier = HateClassifier(
        validation_fraction=0.3,
        patience=2,
        benign_label=0,
        min_posts=1,
        callbacks=[Spoil()],
        verbose=True,
        **tiny,
    ).fit(posts, labels)

    provenance = classifier.scorer_.provenance
    assert (provenance["epochs_run"], provenance["kept_epoch"]) == (4, 2)
    assert not np.array_equal(snapshots[1][-1], snapshots[3][-1])
    np.testing.assert_equal(classifier.keras_model_.get_weights(), snapshots[1])
    held = hold_out(posts, labels, 0.3, seed=0)
    vocabulary = classifier.scorer_.featurizer.words.vocabulary
    assert [post.split()[1] in vocabulary for post in posts] == (~held).tolist()
    assert classifier.scorer_.threshold is None
    output = capsys.readouterr()
    assert (output.out, output.err.count("Epoch")) == ("", 4)
    assert pickle.loads(pickle.dumps(classifier)).classes_.tolist() == [0, 1, 2]


@pytest.mark.parametrize(("class_weight", "expected"), [("balanced", 0.5), ({True: 9}, 0.75)])
def test_class_weights_set_the_prior(tiny, class_weight, expected):
    settings = tiny | {"epochs": 15, "learning_rate": 1.0, "optimizer": "sgd", "max_length": 1}
    classifier = HateClassifier(class_weight=class_weight, **settings)
    with pytest.warns(HatezooWarning, match="Too few posts"):
        classifier.fit(["word"] * 8, [True] * 2 + [False] * 6)
    assert classifier.predict_proba("word")[0, 1] == pytest.approx(expected, abs=0.01)
    assert (classifier.scorer_.threshold, classifier.scorer_.scores) == (0.5, {})
    assert classifier.predict("word").dtype == bool


def test_sample_weights_set_the_prior(tiny):
    settings = tiny | {"epochs": 15, "learning_rate": 1.0, "optimizer": "sgd", "max_length": 1}
    classifier = HateClassifier(class_weight=None, validation_fraction=0, **settings)
    posts, labels = ["word"] * 4 + ["ignored"], [True, True, False, False, False]
    classifier.fit(posts, labels, sample_weight=pd.Series([4, 2, 1, 1, 0], index=[4, 3, 2, 1, 0]))
    assert classifier.predict_proba("word")[0, 1] == pytest.approx(0.75, abs=0.01)
    assert "ignored" not in classifier.scorer_.featurizer.words.vocabulary


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 1, 1], "4 posts and 3 sample weights"),
        ([1, 1, 1, -1], "not negative"),
        ([1, 1, 1, None], "finite"),
        ([1, 1, 1, "heavy"], "numbers"),
        ([1, 1, 0, 0], "0 for every post of a class"),
    ],
)
def test_invalid_sample_weights_are_refused(weights, message):
    with pytest.raises(HatezooError, match=message):
        HateClassifier().fit(list("abcd"), [0, 0, 1, 1], weights)


def test_a_new_threshold_takes_effect_and_is_saved(loaded, tmp_path):
    tuned = loaded.scorer_.threshold
    assert loaded.set_params(threshold=0).predict(POSTS).tolist() == ["abuse", "abuse"]
    loaded.threshold = 1
    loaded.save(tmp_path / "model")
    again = hatezoo.load(tmp_path / "model")
    assert (again.threshold, again.predict(POSTS).tolist()) == (1, ["ok", "ok"])
    assert again.set_params(threshold="auto").scorer_.threshold == tuned
    with pytest.raises(HatezooError, match="threshold must be"):
        again.set_params(threshold=50)
    assert again.threshold == "auto"


def test_a_new_benign_label_takes_effect_and_is_saved(loaded, tmp_path):
    tuned = loaded.scorer_.threshold
    loaded.set_params(benign_label="abuse").save(tmp_path / "model")
    again = hatezoo.load(tmp_path / "model")
    assert again.predict(["", *POSTS]).tolist() == ["abuse", "abuse", "ok"]
    assert again.scorer_.threshold == pytest.approx(1 - tuned)
    assert again.set_params(benign_label=None).predict("").tolist() == ["ok"]
    with pytest.warns(HatezooWarning, match="no class 'fine'"):
        again.set_params(benign_label="fine")


def test_the_same_seed_gives_the_same_model(rows, tiny):
    classifier = HateClassifier(**tiny | {"epochs": 1, "dropout": 0.5})
    first, second = (classifier.fit(*rows).predict_proba(POSTS) for _ in range(2))
    np.testing.assert_array_equal(first, second)


def test_divergence_is_reported(rows, tiny):
    classifier = HateClassifier(**tiny | {"learning_rate": 1e39, "optimizer": "sgd"})
    with pytest.raises(HatezooError, match="diverged"), np.errstate(over="ignore"):
        classifier.fit(*rows)


def test_copies_score_the_same(trained, loaded, tmp_path):
    expected = trained.predict_proba(POSTS)
    joblib.dump(loaded, tmp_path / "model.joblib")
    for duplicate in (copy.deepcopy(trained), joblib.load(tmp_path / "model.joblib")):
        np.testing.assert_allclose(duplicate.predict_proba(POSTS), expected, atol=1e-5)


def test_loading_restores_the_parameters(trained, loaded):
    changes = {"vectors": "own.vec", "benign_label": "ok", "class_weight": {"abuse": 2, "ok": 1}}
    assert loaded.get_params() == trained.get_params() | changes


def test_changes_to_the_keras_model_are_scored_and_saved(loaded, tmp_path):
    output = loaded.keras_model_.layers[-1]
    output.set_weights([np.zeros(output.kernel.shape), np.log([3.0])])
    loaded.save(tmp_path / "changed.hatezoo")
    for classifier in (loaded, hatezoo.load(tmp_path / "changed.hatezoo")):
        np.testing.assert_allclose(classifier.predict_proba(POSTS), [[0.25, 0.75]] * 2, atol=1e-6)


def test_labels_that_name_no_harmless_class_are_learnt_without_one(rows, tmp_path):
    labels = ["left" if label == "ok" else "gone" for label in rows[1]]
    with pytest.warns(HatezooWarning, match="Cannot tell.*no threshold"):
        HateClassifier("tfidf").fit(rows[0], labels).save(tmp_path / "model")
    classifier = hatezoo.load(tmp_path / "model")

    assert (classifier.scorer_.benign, classifier.scorer_.threshold) == (None, None)
    assert classifier.predict(POSTS).tolist() == ["gone", "left"]
    assert classifier.explain(POSTS[0], label="gone").top(1)[0][0] == "vile"
    with pytest.raises(HatezooError, match="threshold needs a harmless class"):
        classifier.calibrate(*rows, max_false_alarms=0.1)
    with pytest.raises(HatezooError, match="--benign-label"):
        HateClassifier("tfidf", threshold=0.3).fit(rows[0], labels)
    assert classifier.set_params(benign_label="left").predict_proba("").tolist() == [[0, 1]]


@pytest.mark.filterwarnings("ignore:fit trains a loaded model")
def test_a_loaded_model_keeps_its_harmless_class_only_for_its_own_labels(rows, tmp_path):
    approved = pd.Series([int(label == "ok") for label in rows[1]], name="approved")
    HateClassifier("tfidf").fit(rows[0], approved).save(tmp_path / "model")
    for labels, harmless in ((approved.tolist(), 1), (rows[1], "ok")):
        again = hatezoo.load(tmp_path / "model")
        for classifier in (clone(again), again):
            assert classifier.fit(rows[0], labels).scorer_.benign_label == harmless


def test_the_loaded_preset_trains_on_labels_of_ones_own(rows, monkeypatch):
    monkeypatch.setattr("hatezoo.classifier.fit_scorer", lambda *given: (given[-1], {}))
    with pytest.warns(HatezooWarning, match="from scratch"):
        data = hatezoo.load().fit(*rows).scorer_
    assert (data.classes, data.benign_label) == (["abuse", "ok"], "ok")


@pytest.mark.parametrize(
    "start", [{"model": "tfidf", "regularisation": 1e-3}, {"pretrained": "default"}]
)
def test_fractions_are_learnt_as_soft_labels(rows, start):
    shares = [0.3 if label == "ok" else 0.6 for label in rows[1]]
    classifier = HateClassifier(class_weight=None, **start).fit(rows[0], shares)
    scores = classifier.predict_proba(rows[0])[:, 1]

    assert classifier.classes_.tolist() == [0, 1]
    assert np.median(np.abs(scores - shares)) < 0.05


@pytest.mark.parametrize(
    "start", [{"model": "tfidf", "regularisation": 1e-3}, {"pretrained": "default"}]
)
@pytest.mark.parametrize(
    ("names", "of_ok", "of_abuse", "benign"),
    [
        (["hate", "ok", "rude"], [0.1, 0.7, 0.2], [0.5, 0.1, 0.4], "ok"),
        (["rude", "spam"], [0.2, 0.1], [0.9, 0.6], None),
    ],
    ids=["classes", "labels"],
)
def test_a_matrix_of_fractions_is_learnt(rows, start, names, of_ok, of_abuse, benign):
    shares = np.array([of_ok if label == "ok" else of_abuse for label in rows[1]])
    classifier = HateClassifier(class_weight=None, **start)
    classifier.fit(rows[0], dict(zip(names, shares.T, strict=True)))

    assert classifier.classes_.tolist() == names
    assert classifier.scorer_.benign_label == benign
    assert np.median(np.abs(classifier.predict_proba(rows[0]) - shares)) < 0.05

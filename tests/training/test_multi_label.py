"""Several labels a post, from `fit` to an export."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from hatezoo import HateClassifier, HatezooError, load
from hatezoo.data.posts import EncodedPosts, encode_posts
from hatezoo.reports.scores import scores_table
from hatezoo.training.evaluation import evaluate_model

pytestmark = pytest.mark.usefixtures("unoptimised_graphs")

POSTS = ["that dog is vile", "that cook is vile", "that cat is kind", "that cook is kind", ""]
EXPECTED = [[1, 1], [1, 0], [0, 1], [0, 0], [0, 0]]


@pytest.fixture(scope="module")
def table(rows):
    """A third of the posts lack `rude`, so reading missing as 0 would show."""
    rude = [None if at % 3 == 0 else label == "abuse" for at, label in enumerate(rows[1])]
    return pd.DataFrame({"rude": rude, "pet": [p.split()[1] in ("cat", "dog") for p in rows[0]]})


@pytest.fixture(scope="module", params=["bicaps", "tfidf"])
def classifier(request, rows, table, tiny, tmp_path_factory):
    settings = (
        tiny | {"epochs": 25, "patience": None}
        if request.param == "bicaps"
        else {"regularisation": 0.01}
    )
    trained = HateClassifier(request.param, validation_fraction=0.35, **settings)
    path = tmp_path_factory.mktemp("labels") / "model.hatezoo"
    trained.fit(rows[0], table).save(path)
    return load(path)


def test_predictions_follow_scikit_learn(classifier, rows, table):
    assert classifier.classes_.tolist() == ["rude", "pet"]
    assert classifier.predict(POSTS).tolist() == EXPECTED
    assert classifier.predict_proba(POSTS)[0].min() > 0.8
    assert classifier.score(rows[0], table[["pet", "rude"]]) == 1
    named = classifier.scorer_.predictions(classifier.predict_proba(POSTS))
    assert named == [["rude", "pet"], ["rude"], ["pet"], [], []]


def test_each_label_has_a_threshold_until_one_is_set(classifier):
    scorer, probabilities = replace(classifier.scorer_), np.array([[0.3, 0.3], [0.6, 0.6]])
    assert len({0.5, *scorer.label_thresholds}) == 3
    scorer.label_thresholds = [0.2, 0.7]
    for threshold, expected in [(0.6, [0, 0, 1, 1]), (None, [0, 0, 1, 1]), ("auto", [1, 0, 1, 0])]:
        scorer.set_threshold(threshold)
        assert scorer.decide(probabilities).ravel().tolist() == expected


def test_a_long_post_has_the_labels_of_all_its_windows(classifier):
    post = "that cat is kind " * 60 + "that cook is kind " * 60 + "that cook is vile " * 60
    assert classifier.predict(post).tolist() == [[1, 1]]


def test_each_label_is_explained(classifier):
    rude, pet = (classifier.explain(POSTS[0], label=name) for name in ("rude", "pet"))
    assert (rude.top(1)[0][0], pet.top(1)[0][0]) == ("vile", "dog")
    assert "(the prediction is no label)" in str(classifier.explain(POSTS[3]))
    if classifier.model == "bicaps":
        assert classifier.explain(POSTS[0], method="gradient", label="pet").top()


def test_the_report_counts_known_labels_only(classifier, rows, table):
    report = evaluate_model(classifier.scorer_, encode_posts(rows[0], table[["pet", "rude"]]))
    lines = [" ".join(line.split()) for line in str(report).splitlines()]
    assert lines[1:3] == [
        "pet 1.000 1.000 1.000 1.000 26 117",
        "rude 1.000 1.000 1.000 1.000 24 78",
    ]
    low, high = json.loads(json.dumps(report.to_dict()))["intervals"]["macro_f1"]
    assert 0.9 < low < high == 1  # About 25 positives a label cannot rule out a few errors.
    assert "micro average" in scores_table(classifier.scorer_.scores)
    with pytest.raises(HatezooError, match="Did you mean 'pet'"):
        evaluate_model(
            classifier.scorer_, encode_posts(rows[0], table.rename(columns={"pet": "pets"}))
        )


def test_attributes_are_tested_on_columns_of_their_names(with_attributes, rows, table):
    model = load(with_attributes)
    report = evaluate_model(model.scorer_, encode_posts(rows[0], {"Threat": table["pet"]}))
    expected = roc_auc_score(table["pet"], model.attributes(rows[0])["threat"])
    assert report.metrics.per_label["Threat"].auc == pytest.approx(expected)


def test_an_export_names_the_labels(classifier, tmp_path):
    classifier.export("onnx", tmp_path)
    described = json.loads((tmp_path / "export.json").read_bytes())
    assert described["output"]["columns"] == ["rude", "pet"]
    assert described["label_thresholds"] == classifier.scorer_.label_thresholds


@pytest.mark.parametrize(
    ("class_weight", "expected"),
    [
        ("balanced", [[2, 2.5], [2 / 3, 0], [4 / 3, 1.25], [0, 1.25]]),
        ({"b": 5}, [[1, 5], [1, 0], [2, 2], [0, 2]]),
    ],
)
def test_class_weights_count_known_cells(class_weight, expected):
    data = EncodedPosts(
        classes=["a", "b"],
        benign=None,
        posts=np.array(list("wxyz")),
        targets=np.array([[1, 1], [0, np.nan], [0, 0], [np.nan, 0]]),
        sample_weights=np.array([1.0, 1, 2, 2]),
        class_weight=class_weight,
    )
    np.testing.assert_allclose(data.loss_weights(), expected)


@pytest.mark.parametrize(
    ("params", "changes", "message"),
    [
        ({"model": "random-forest"}, {}, "takes one label a post"),
        ({"benign_label": "pet"}, {}, "no benign label"),
        ({}, {"spam": 0}, "'spam' is 1 on 0 posts and 0 on 117"),
    ],
)
def test_bad_arguments_are_refused(rows, table, params, changes, message):
    with pytest.raises(HatezooError, match=message):
        HateClassifier(**params).fit(rows[0], table.assign(**changes))

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

from hatezoo.errors import HatezooError
from hatezoo.evaluation.metrics import ClassScores, classification_metrics


def test_scores_worked_out_by_hand():
    hate = np.array([0.9, 0.6, 0.4, 0.6, 0.1])
    result = classification_metrics([1, 1, 1, 0, 0], np.c_[1 - hate, hate], ["fine", "hate"])

    assert result.confusion == [[1, 1], [1, 2]]
    assert result.accuracy == 0.6
    # Of six pairs, the hateful post wins four and ties one.
    assert result.per_class["hate"] == ClassScores(2 / 3, 2 / 3, 2 / 3, support=3, auc=4.5 / 6)
    assert result.macro.f1 == pytest.approx(7 / 12)
    assert result.weighted.f1 == pytest.approx(0.6)


@given(st.integers(0, 10_000), st.integers(2, 5), st.integers(1, 40))
def test_agrees_with_scikit_learn(seed, size, posts):
    random = np.random.default_rng(seed)
    labels, predictions = random.integers(size, size=(2, posts))
    scores = random.random((posts, size)).round(1)
    result = classification_metrics(labels, scores, list("abcde")[:size], predictions)

    for average in ("macro", "weighted"):
        ours = getattr(result, average)
        theirs = sk.precision_recall_fscore_support(
            labels, predictions, average=average, zero_division=0
        )
        assert (ours.precision, ours.recall, ours.f1) == pytest.approx(theirs[:3])
    if 0 < np.count_nonzero(labels == 0) < posts:
        expected = sk.roc_auc_score(labels == 0, scores[:, 0])
        assert result.per_class["a"].auc == pytest.approx(expected)


def test_undefined_scores_are_null_and_flatter_no_average():
    result = classification_metrics([0, 1], [[0.8, 0.1, 0.1], [0.6, 0.3, 0.1]], ["a", "b", "c"])
    data = json.loads(json.dumps(result.to_dict(), allow_nan=False))

    assert data["per_class"]["b"]["precision"] is None
    assert data["per_class"]["b"]["f1"] == 0
    assert result.per_class["c"] == ClassScores(None, None, None, support=0, auc=None)
    assert result.macro.precision == 0.25


def test_one_class_has_no_auc():
    result = classification_metrics([0, 0], [[0.8, 0.2], [0.4, 0.6]], ["a", "b"])
    assert (result.macro.auc, result.weighted.auc) == (None, None)


@pytest.mark.parametrize(
    ("labels", "scores", "predictions", "problem"),
    [
        ([], np.empty((0, 2)), None, "no posts"),
        (["a"], [[1, 0]], None, "class indices"),
        ([2], [[1, 0]], None, "one of 2 classes"),
        ([0], [[1, 0, 0]], None, "shape"),
        ([0], [[np.nan, 0]], None, "not numbers"),
        ([0], [[1, 0]], [0, 1], "1 labels but 2 predictions"),
    ],
)
def test_bad_arguments(labels, scores, predictions, problem):
    with pytest.raises(HatezooError, match=problem):
        classification_metrics(labels, scores, ["a", "b"], predictions)

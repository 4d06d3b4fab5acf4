import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from sklearn.metrics import f1_score, roc_auc_score

from hatezoo.data.labels import as_label_table, harmful_rows
from hatezoo.errors import HatezooError, HatezooWarning
from hatezoo.evaluation.metrics import LabelMetrics, label_metrics
from hatezoo.evaluation.significance import label_intervals

CLASSES = ["hate", "neither", "offensive"]


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (np.array([[1, 0], [np.nan, 1]]), [0, 1]),
        ([[True, False], [None, True]], [0, 1]),
        ({"b": ["1.0", " "], "a": ["false", "TRUE"]}, ["b", "a"]),
        (pd.DataFrame({"b": pd.array([1, None], "Int64"), "a": [False, True]}, [7, 3]), ["b", "a"]),
    ],
)
def test_tables_of_any_kind_are_read(labels, names):
    table = as_label_table(labels, 2)
    assert table.names == names
    np.testing.assert_array_equal(table.values, [[1, 0], [np.nan, 1]])


def test_a_sparse_matrix_is_a_table_and_one_column_is_not():
    assert as_label_table(csr_matrix(np.eye(2)), 2).values.tolist() == [[1, 0], [0, 1]]
    for column in ([0, 1], ["ab", "cd"], np.ones((2, 1)), pd.Series([0, 1]), iter([0, 1])):
        assert as_label_table(column, 2) is None


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"a": [0, 1], "b": [0, 0.7]}, "'b' at position 1 is '0.7'"),
        ([[0, -1], [1, 0]], "1 at position 0 is '-1'"),
        ({"a": [0, 1], "b": [0]}, "2 posts and 1 labels in 'b'"),
        ([["insult"], ["insult", "threat"]], "MultiLabelBinarizer"),
        (pd.DataFrame(np.eye(2), columns=["a", "a"]), "a name of its own"),
    ],
)
def test_bad_tables(labels, message):
    with pytest.raises(HatezooError, match=message):
        as_label_table(labels, 2)


def test_a_models_own_classes_and_a_named_label_need_no_guess(recwarn):
    assert harmful_rows(["Hate", "neither", "offensive"], CLASSES, 1).tolist() == [1, 0, 1]
    assert harmful_rows([0, 1], [0, 1], 1).tolist() == [1, 0]
    assert harmful_rows(["0", "1.0", "spam"], CLASSES, 1, benign_label=1).tolist() == [1, 0, 1]
    assert not recwarn


@pytest.mark.parametrize(("benign", "harmful"), [("ok", "removed"), (0, 1), ("neither", "spam")])
def test_a_guess_from_the_names_is_announced(benign, harmful):
    with pytest.warns(HatezooWarning, match=f"'{benign}' as harmless, and '{harmful}'"):
        assert harmful_rows([harmful, benign, harmful], CLASSES, 1).tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    "labels", [["left", "left", "gone"], ["ok", "fine"], ["ok", "spam", "removed"], ["removed"]]
)
def test_other_labels_are_never_guessed(labels):
    with pytest.raises(HatezooError, match=r"Cannot tell.*--benign-label"):
        harmful_rows(labels, CLASSES, 1)


def test_a_benign_label_must_occur():
    with pytest.raises(HatezooError, match="Did you mean 'approved'"):
        harmful_rows(["approved", "removed"], benign_label="aproved")


def test_metrics_are_scikit_learns_on_the_known_cells():
    random = np.random.default_rng(0)
    scores = random.random((400, 3))
    truth = (scores > random.random((400, 3))).astype(float)
    truth[random.random((400, 3)) < 0.3] = np.nan
    known, decided = ~np.isnan(truth), (scores > 0.6).astype(int)
    metrics = label_metrics(truth, scores, "abc", decided)

    f1 = [f1_score(truth[rows, at], decided[rows, at]) for at, rows in enumerate(known.T)]
    auc = [roc_auc_score(truth[rows, at], scores[rows, at]) for at, rows in enumerate(known.T)]
    assert [one.f1 for one in metrics.per_label.values()] == pytest.approx(f1)
    assert (metrics.macro.f1, metrics.macro.auc) == pytest.approx((np.mean(f1), np.mean(auc)))
    assert metrics.micro.f1 == pytest.approx(f1_score(truth[known], decided[known]))
    assert list(metrics.labelled.values()) == known.sum(axis=0).tolist()
    assert LabelMetrics.from_dict(metrics.to_dict()) == metrics

    draws = random.integers(400, size=(300, 400))
    resampled = [f1_score(truth[rows][known[rows]], decided[rows][known[rows]]) for rows in draws]
    interval = label_intervals(truth, decided, seed=0)["micro_f1"]
    assert interval == pytest.approx(np.quantile(resampled, [0.025, 0.975]), abs=0.012)


def test_a_label_that_is_always_missing_stays_out_of_the_average():
    truth = np.array([[1, np.nan], [0, np.nan]])
    metrics = label_metrics(truth, np.array([[0.9, 0.9], [0.1, 0.9]]), "ab", np.eye(2, dtype=int))
    assert (metrics.per_label["b"].f1, metrics.macro.f1) == (None, 1)

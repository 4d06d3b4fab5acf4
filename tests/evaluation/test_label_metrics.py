import json

import numpy as np
import pytest
from sklearn.metrics import f1_score, roc_auc_score

from hatezoo.evaluation.metrics import label_metrics
from hatezoo.evaluation.significance import label_intervals
from hatezoo.reports.scores import scores_table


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
    stored = json.loads(json.dumps(metrics.to_dict()))
    assert f" {metrics.micro.f1:.3f} " in scores_table(stored).splitlines()[-1]

    draws = random.integers(400, size=(1000, 400))
    hits, errors = (
        cells[draws].sum((1, 2)) for cells in (truth * decided == 1, truth + decided == 1)
    )
    resampled = 2 * hits / (2 * hits + errors)
    interval = label_intervals(truth, decided, seed=0)["micro_f1"]
    assert interval == pytest.approx(np.quantile(resampled, [0.025, 0.975]), abs=0.012)


def test_a_label_that_is_always_missing_stays_out_of_the_average():
    truth = np.array([[1, np.nan], [0, np.nan]])
    metrics = label_metrics(truth, np.array([[0.9, 0.9], [0.1, 0.9]]), "ab", np.eye(2, dtype=int))
    assert (metrics.per_label["b"].f1, metrics.macro.f1) == (None, 1)

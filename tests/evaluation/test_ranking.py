import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from hatezoo.evaluation import ranking


def test_auc_and_auprc_match_scikit_learn_with_ties():
    random = np.random.default_rng(0)
    truth = random.random(200) < 0.3
    scores = np.round(random.random(200) + 0.3 * truth, 1)
    assert ranking.auc(scores[truth], scores[~truth]) == pytest.approx(roc_auc_score(truth, scores))
    expected = average_precision_score(truth, scores)
    assert ranking.average_precision(truth, scores) == pytest.approx(expected)


def test_the_auc_margin_matches_delong():
    # Placements are (1/2, 1) and (0, 1/2): each has the variance 1/8, over 2 posts.
    margin = ranking.auc_margin(np.array([2, 4]), np.array([1, 3]))
    assert margin == pytest.approx(1.96 * (1 / 16 + 1 / 16) ** 0.5, abs=1e-4)


def test_calibration_error_weights_bins_by_size():
    found = ranking.reliability(np.array([0, 1, 0, 1], bool), np.array([0.2, 0.2, 0.2, 1.0]))
    assert [(one["from"], one["posts"]) for one in found["bins"]] == [(0.2, 3), (0.9, 1)]
    assert found["ece"] == pytest.approx(3 / 4 * (1 / 3 - 0.2))
    assert found["brier"] == pytest.approx((0.04 + 0.64 + 0.04) / 4)


def test_the_power_mean_favours_low_values_and_skips_none():
    assert ranking.power_mean([0.5, None, 1.0]) == pytest.approx((33 / 2) ** -0.2)
    assert ranking.power_mean([0.0, 1.0]) == 0
    assert ranking.power_mean([None]) is None


def test_token_f1():
    # Precision 1/3 and recall 1/2.
    assert ranking.token_f1(np.array([1, 1, 0, 0], bool), [1, 2, 3]) == pytest.approx(0.4)


def test_undefined_scores_are_none():
    nobody = np.zeros(2, bool)
    assert ranking.auc(np.ones(4), np.zeros(9), at_least=5) is None
    assert ranking.average_precision(nobody, np.ones(2)) is None
    rates = ranking.decision_rates(nobody, nobody)
    assert rates == {"precision": None, "recall": None, "false_alarms": 0}

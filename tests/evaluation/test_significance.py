import numpy as np
import pytest
from scipy.stats import binom
from sklearn.metrics import f1_score

from hatezoo.evaluation.significance import bootstrap_intervals, paired_bootstrap

LABELS = np.repeat([0, 1, 2], [250, 100, 50])


def with_mistakes(share, seed):
    wrong = np.random.default_rng(seed).random(len(LABELS)) < share
    return (LABELS + wrong) % 3


def test_the_interval_of_accuracy_is_the_binomial_one():
    predictions = with_mistakes(0.2, seed=1)
    expected = np.array(binom.interval(0.95, 400, np.mean(predictions == LABELS))) / 400
    assert bootstrap_intervals(LABELS, predictions)["accuracy"] == pytest.approx(
        expected, abs=0.005
    )


def test_drawing_cells_equals_resampling_posts():
    a, b = with_mistakes(0.2, seed=1), with_mistakes(0.25, seed=2)

    def difference(rows):
        first, second = (f1_score(LABELS[rows], x[rows], average="weighted") for x in (a, b))
        return first - second

    plain = [difference(rows) for rows in np.random.default_rng(0).integers(400, size=(200, 400))]
    result = paired_bootstrap(LABELS, a, b, confidence=0.8)

    assert result.difference == pytest.approx(difference(np.arange(400)))
    assert result.interval == pytest.approx(np.quantile(plain, [0.1, 0.9]), abs=0.008)


def test_pairing_finds_a_small_but_steady_gain():
    worse = with_mistakes(0.3, seed=1)
    better = worse.copy()
    mended = np.flatnonzero(worse != LABELS)[::10]
    better[mended] = LABELS[mended]

    forward, backward = (paired_bootstrap(LABELS, *x) for x in [(better, worse), (worse, better)])

    assert 0 < forward.p < 0.01
    assert forward.interval.low > 0 > backward.interval.high


def test_a_system_does_not_differ_from_itself():
    same = with_mistakes(0.3, seed=1)
    result = paired_bootstrap(LABELS, same, same)
    assert result.to_dict() == {"difference": 0, "interval": [0, 0], "p": 1}


def test_a_class_that_resamples_can_miss_leaves_no_nan():
    assert set(bootstrap_intervals([0, 0, 0, 1], [0, 0, 0, 1]).values()) == {(1, 1)}

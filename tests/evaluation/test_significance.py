import numpy as np
import pytest
from scipy import stats
from scipy.stats import binom
from sklearn.metrics import f1_score, roc_auc_score

from hatezoo.data.splits import stratified_sample
from hatezoo.evaluation.significance import (
    bootstrap_intervals,
    corrected_t_test,
    holm,
    jackknife,
    label_intervals,
    paired_bootstrap,
    posts_and_seeds_interval,
    posts_and_seeds_test,
)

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

    def weighted_f1(truth, predicted):
        own = ((truth == label, predicted == label) for label in range(3))
        return sum(x.mean(-1) * 2 * (x & y).sum(-1) / (x.sum(-1) + y.sum(-1)) for x, y in own)

    draws = np.random.default_rng(0).integers(400, size=(2000, 400))
    plain = weighted_f1(LABELS[draws], a[draws]) - weighted_f1(LABELS[draws], b[draws])
    result = paired_bootstrap(LABELS, a, b)

    first, second = (f1_score(LABELS, x, average="weighted") for x in (a, b))
    assert result.difference == pytest.approx(first - second)
    assert result.interval == pytest.approx(np.quantile(plain, [0.025, 0.975]), abs=0.008)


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
    assert result.difference == 0 and np.isnan(result.p) and "does not vary" in result.untested


def test_a_perfect_score_on_few_posts_is_not_certain():
    labels = np.arange(58) % 2
    # The rule of three, on these posts and the two that are added.
    assert bootstrap_intervals(labels, labels)["accuracy"] == pytest.approx((1 - 3 / 60, 1))
    rare, table = [0, 0, 0, 1], np.eye(3)
    for found in (bootstrap_intervals(rare, rare), label_intervals(table, table, 0)):
        assert all(0 < low < high == 1 for low, high in found.values())
    for found in (bootstrap_intervals(labels, 1 - labels), label_intervals(table, 1 - table, 0)):
        assert all(0 == low < high < 1 for low, high in found.values())


@pytest.mark.parametrize(("test_to_train", "widening"), [(1 / 4, 1.5), (3, 4)])
def test_the_corrected_t_test_widens_the_plain_one_by_the_folds_overlap(test_to_train, widening):
    differences = [0.02, 0.01, 0.03, -0.01, 0.02]
    # Five equal folds have (1/5 + 1/4) / (1/5) = 2.25 times the variance, so t is divided by 1.5.
    t = stats.ttest_1samp(differences, 0).statistic / widening
    found = corrected_t_test(differences, test_to_train, 100)
    assert found.p == pytest.approx(2 * stats.t.sf(t, 4))
    assert found.interval.high == pytest.approx(0.014 + 2.7764 * 0.014 / t, abs=1e-5)


@pytest.mark.parametrize(
    ("differences", "rarest", "reason"),
    [
        ([0.1, 0.2], 100, "3 folds"),
        ([0.1, 0.2, np.nan], 100, "3 folds"),
        ([0.1, 0.2, 0.15], 19, "20 test posts"),
        ([0.15, 0.15, 0.15], 100, "does not vary"),
    ],
)
def test_no_test_is_given_where_the_data_cannot_carry_one(differences, rarest, reason):
    found = corrected_t_test(differences, 1 / 2, rarest)
    assert found.difference == pytest.approx(0.15) and reason in found.untested
    assert np.isnan([found.p, *found.interval]).all()


def test_an_interval_stays_among_the_possible_differences():
    assert corrected_t_test([0.9, -0.8, 0.1], 5, 100).interval == (-1, 1)


def test_on_one_split_the_seeds_alone_and_the_posts_alone_each_give_a_t_test():
    first = [0.70, 0.74, 0.71]
    student = stats.ttest_1samp(first, 0.66).pvalue
    assert posts_and_seeds_test(first, [0.66], np.zeros(50), 25).p == pytest.approx(student)
    influences = np.repeat([-0.001, 0.001], 50)  # A standard error of 0.01, and t(20) is 2.086.
    found = posts_and_seeds_test([0.72086], [0.7], influences, 21)
    assert found.p == pytest.approx(0.05, abs=1e-4)


def test_the_jackknife_is_the_score_less_that_without_each_post():
    random, labels = np.random.default_rng(0), np.arange(15) % 3
    scores = random.dirichlet([1, 1, 1], 5)[random.integers(5, size=15)]  # With ties.
    predicted = scores.argmax(axis=1)

    def both(rows):
        f1 = f1_score(labels[rows], predicted[rows], average="macro")
        return np.array([f1, roc_auc_score(labels[rows], scores[rows], multi_class="ovr")])

    falls = both(slice(None)) - [both(np.arange(15) != row) for row in range(15)]
    found = jackknife(labels, scores, predicted)
    np.testing.assert_allclose(np.c_[found["macro_f1"], found["auc"]], falls, atol=1e-12)


def test_holms_correction():
    found = holm([0.01, 0.04, np.nan, 0.03, 0.6])
    assert found == pytest.approx([0.04, 0.09, np.nan, 0.09, 0.6], nan_ok=True)


def scored(labels, harm):
    """Macro F1 and AUC along the last axis, by their definitions."""
    flagged, positives = harm > 0, labels.sum()
    hits, passes = (flagged & labels).sum(-1), (~flagged & ~labels).sum(-1)
    errors = len(labels) - hits - passes
    f1 = hits / (2 * hits + errors) + passes / (2 * passes + errors)
    wins = stats.rankdata(harm, axis=-1)[..., labels].sum(-1) - positives * (positives + 1) / 2
    return {"macro_f1": f1, "auc": wins / positives / (~labels).sum()}


def rates_on_one_split(trials, positives, negatives, seeds, seed_sd, skill=1.5, own=1.0, gain=0):
    """How often p < 0.05. Only the first model is retrained, and its skill varies with the seed."""
    random, labels = np.random.default_rng(0), np.arange(positives + negatives) < positives
    found = {"macro_f1": 0, "auc": 0}
    for _ in range(trials):
        shared = random.normal(size=len(labels)) * np.sqrt(1 - own**2)
        models = []
        for skills in (random.normal(skill + gain, seed_sd, (seeds, 1)), np.array([[skill]])):
            harm = skills * (labels - 0.5) + shared + own * random.normal(size=len(labels))
            falls = [jackknife(labels * 1, np.c_[-one, one], (one > 0) * 1) for one in harm]
            models.append((scored(labels, harm), falls))
        for name in found:
            first, second = (np.mean([one[name] for one in own], axis=0) for _, own in models)
            by_seed = (scores[name] for scores, _ in models)
            found[name] += posts_and_seeds_test(*by_seed, first - second, positives).p < 0.05
    return np.array([*found.values()]) / trials


def rates_over_folds(trials, folds, positives, negatives, trained_on=None, frozen=False, gain=0):
    """How often p < 0.05 for nearest-centroid classifiers that each see ten features of their own.

    A `frozen` second model learnt from as many other posts.
    """
    random, labels = np.random.default_rng(0), np.arange(positives + negatives) < positives
    fold_of, sides = np.arange(len(labels)) % folds, labels - 0.5
    signal = np.array([0.5 + gain, 0.5])[:, None, None, None] * sides[:, None]
    posts = signal + random.normal(size=(2, trials, len(labels), 10))
    learnt = np.stack([posts[0], signal[1] + random.normal(size=posts[1].shape)])
    learnt, differences = learnt if frozen else posts, []
    for fold in range(folds):
        rows = np.flatnonzero(fold_of != fold)
        rows = rows[stratified_sample(labels[rows], trained_on or len(rows), fold)]
        train = [rows, np.flatnonzero(fold_of != 0) if frozen else rows]
        scores = []
        for own, seen, rows in zip(posts, learnt, train, strict=True):
            yes, no = (seen[:, None, rows[labels[rows] == side]].mean(2) for side in (1, 0))
            harm = ((own[:, fold_of == fold] - (yes + no) / 2) * (yes - no)).sum(-1)
            scores.append([*scored(labels[fold_of == fold], harm).values()])
        differences.append(np.subtract(*scores))
    ratio = len(labels) / folds / len(train[0])
    by_trial = np.transpose(differences, (1, 2, 0))
    p = [
        [corrected_t_test(one, ratio, positives, share).p for one in score]
        for score, share in zip(by_trial, [labels.mean(), 1], strict=True)
    ]
    return np.mean(np.less(p, 0.05), axis=1)


@pytest.mark.parametrize(
    ("simulate", "design"),
    [
        (rates_on_one_split, (20, 80, 1, 0)),
        (rates_on_one_split, (100, 100, 2, 0.4, 1.5, 0.3)),
        (rates_over_folds, (3, 21, 60)),
        (rates_over_folds, (5, 20, 1000)),
        (rates_over_folds, (5, 50, 100, 20)),
        (rates_over_folds, (5, 20, 60, None, True)),
    ],
)
def test_equal_models_differ_at_most_one_time_in_twenty(simulate, design):
    assert simulate(300, *design).max() <= binom.ppf(0.95, 300, 0.05) / 300


def bootstrap_rate(trials, positives, negatives):
    random, labels = np.random.default_rng(0), np.arange(positives + negatives) < positives
    pairs = 1.5 * (labels - 0.5) + random.normal(size=(trials, 2, len(labels))) > 0
    return np.mean([paired_bootstrap(labels, *pair, resamples=500).p < 0.05 for pair in pairs])


def test_the_paired_bootstrap_keeps_its_rate_or_is_not_given():
    assert bootstrap_rate(300, 20, 80) <= binom.ppf(0.95, 300, 0.05) / 300
    assert "20 test posts" in paired_bootstrap([0, 1] * 19, [0, 1] * 19, [0] * 38).untested


def test_a_real_difference_is_found():
    assert rates_on_one_split(20, 200, 200, 3, 0.02, gain=1).min() > 0.8
    assert rates_over_folds(20, 5, 200, 200, gain=0.4).min() > 0.8


def accuracy(matrices):
    return matrices.trace(axis1=1, axis2=2) / matrices.sum(axis=(1, 2))


def test_an_interval_over_seeds_adds_the_variance_of_the_test_posts():
    right = np.array([150, 160, 170])
    matrices = [[[one // 2, 100 - one // 2], [100 - one // 2, one // 2]] for one in right]
    over_posts = np.mean(right / 200 * (1 - right / 200)) / 200
    margin = np.hypot(
        stats.t.ppf(0.975, 99) * np.sqrt(over_posts), stats.t.ppf(0.975, 2) * 0.05 / np.sqrt(3)
    )
    found = posts_and_seeds_interval(matrices, accuracy)
    assert found == pytest.approx((0.8 - margin, 0.8 + margin), abs=0.002)


def test_seeds_that_agree_by_chance_still_leave_an_interval_and_one_seed_leaves_none():
    matrix = [[60, 15], [15, 60]]
    low, high = posts_and_seeds_interval([matrix] * 5, accuracy)
    assert (high - low) / 2 == pytest.approx(1.99 * np.sqrt(0.8 * 0.2 / 150), rel=0.05)
    assert np.isnan(posts_and_seeds_interval([matrix], accuracy)).all()

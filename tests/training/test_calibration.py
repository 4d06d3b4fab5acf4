import numpy as np
import pytest
from scipy.special import logit
from scipy.stats import binomtest
from sklearn.base import clone

from hatezoo import HateClassifier, HatezooError, load
from hatezoo.data import load_corpus
from hatezoo.data.posts import encode_posts
from hatezoo.errors import HatezooWarning
from hatezoo.training.calibration import threshold_for_budget
from hatezoo.training.evaluation import evaluate_model

IS_HARMFUL = np.arange(99 + 49) >= 99


@pytest.fixture(scope="module")
def moderated():
    sample = load_corpus("sample")
    return sample.texts, ["ok" if label == "neither" else "removed" for label in sample.labels]


def test_thresholds_match_ranks_worked_out_by_hand():
    scores = np.concatenate([np.arange(1, 100), np.arange(51, 100) + 0.5]) / 100
    result = threshold_for_budget(IS_HARMFUL, scores, max_false_alarms=0.05)
    assert 0.95 < result.threshold < 0.951
    assert (result.false_alarms.flagged, result.false_alarms.expected) == (4, 0.05)
    assert (result.recall.low, result.recall.high) == pytest.approx(
        binomtest(5, 49).proportion_ci()
    )

    result = threshold_for_budget(IS_HARMFUL, scores, min_recall=0.9)
    assert 0.554 < result.threshold <= 0.555
    assert (result.recall.flagged, result.recall.expected) == (45, 0.9)
    assert result.false_alarms.flagged == 44


@pytest.mark.parametrize("budget", [{"max_false_alarms": 0.03}, {"min_recall": 0.9}])
def test_the_expected_rates_hold_for_new_posts(budget):
    """With uniform scores a threshold t flags 1 - t of new posts; with their roots, 1 - t * t."""
    random, true_rates, covered = np.random.default_rng(0), [], []
    for _ in range(1500):
        scores = random.random(len(IS_HARMFUL)) ** np.where(IS_HARMFUL, 0.5, 1)
        result = threshold_for_budget(IS_HARMFUL, scores, **budget)
        true = {"max_false_alarms": 1 - result.threshold, "min_recall": 1 - result.threshold**2}
        true_rates += [true[name] for name in budget]
        stated = zip((result.false_alarms, result.recall), true.values(), strict=True)
        covered.append([rate.low <= value <= rate.high for rate, value in stated])
    assert [np.mean(true_rates)] == pytest.approx(list(budget.values()), abs=0.003)
    assert np.mean(covered, axis=0).min() > 0.935


def test_ties_never_break_the_budget():
    scores = np.where(np.arange(len(IS_HARMFUL)) < 80, 0.1, 0.7)
    assert threshold_for_budget(IS_HARMFUL, scores, 0.1).false_alarms.flagged == 0
    with pytest.raises(HatezooError, match="no threshold meets"):
        threshold_for_budget(IS_HARMFUL, scores.round(), 0.1)


@pytest.mark.parametrize(
    ("budget", "message"),
    [
        ({"max_false_alarms": 0.001}, "at least 999 harmless posts"),
        ({"min_recall": 0.999}, "at least 999 harmful posts"),
        ({"max_false_alarms": 2}, "such as 0.02"),
        ({"min_recall": 1}, "below 1"),
        ({}, "one budget"),
        ({"max_false_alarms": 0.1, "min_recall": 0.9}, "one budget"),
    ],
)
def test_budgets_that_cannot_be_met(with_attributes, moderated, budget, message):
    with pytest.raises(HatezooError, match=message):
        load(with_attributes).calibrate(*moderated, benign_label="ok", **budget)


def test_the_saved_model_flags_what_the_report_counted(with_attributes, moderated, tmp_path):
    classifier = load(with_attributes)
    with pytest.warns(HatezooWarning, match="'ok' as harmless"):
        result = classifier.calibrate(*moderated, max_false_alarms=0.05)
    classifier.save(tmp_path / "model")
    again = load(tmp_path / "model")
    metrics = evaluate_model(again.scorer_, encode_posts(*moderated, "OK")).metrics

    assert again.threshold == classifier.threshold == result.threshold
    assert metrics.classes == ["ok", "removed"]
    assert [row[1] for row in metrics.confusion] == [
        result.false_alarms.flagged,
        result.recall.flagged,
    ]
    assert f"{result.recall.flagged} of {moderated[1].count('removed')}" in str(result)


@pytest.fixture(scope="module")
def halves(moderated):
    texts, labels = moderated
    return (texts[::2], labels[::2]), (texts[1::2], labels[1::2])


def test_posts_that_the_model_trained_on_are_left_out(halves):
    (texts, labels), (others, other_labels) = halves
    classifier = HateClassifier("tfidf").fit(texts, labels)
    alone = classifier.calibrate(others, other_labels, max_false_alarms=0.2)
    with pytest.warns(HatezooWarning, match="Left out"):
        mixed = classifier.calibrate(texts + others, labels + other_labels, max_false_alarms=0.2)

    assert alone.left_out == 0
    assert 0 <= mixed.left_out - len(texts) <= 0.04 * len(others)  # 1% match by chance.
    assert mixed.threshold == pytest.approx(alone.threshold, abs=0.02)
    with pytest.raises(HatezooError, match=f"trained on all {len(texts)} of these posts"):
        classifier.calibrate(texts, labels, max_false_alarms=0.2)


@pytest.mark.filterwarnings("ignore:fit trains a loaded model")
def test_a_threshold_belongs_to_one_fit(halves, tmp_path):
    first, second = halves
    classifier = HateClassifier("tfidf").fit(*first)
    calibrated = classifier.calibrate(*second, max_false_alarms=0.4).threshold
    classifier.save(tmp_path / "model")
    fresh = HateClassifier("tfidf").fit(*second).scorer_.threshold

    assert calibrated != fresh
    for again in (clone(classifier), load(tmp_path / "model"), classifier):
        assert (again.fit(*second).threshold, again.scorer_.threshold) == ("auto", fresh)
    classifier.calibrate(*first, max_false_alarms=0.4)
    assert classifier.set_params(threshold=0.3).fit(*first).scorer_.threshold == 0.3


@pytest.mark.parametrize("budget", [{"max_false_alarms": 0.2}, {"min_recall": 0.8}])
def test_several_labels_thresholds_move_together(budget, tmp_path):
    sample = load_corpus("sample")
    texts, labels = np.array(sample.texts), np.array(sample.labels)
    table = np.column_stack([labels == "hate", labels == "offensive"])
    classifier = HateClassifier("tfidf").fit(texts[::2], table[::2])
    classifier.scorer_.label_thresholds = [0.78, 0.5]
    classifier.calibrate(texts[1::2], table[1::2], max_false_alarms=0.5)
    result = classifier.calibrate(texts[1::2], table[1::2], **budget)
    classifier.save(tmp_path / "model")
    again = load(tmp_path / "model")

    high, low = again.scorer_.label_thresholds
    assert (low != 0.5, logit(high) - logit(low)) == (True, pytest.approx(logit(0.78)))
    flagged = again.predict(texts[1::2]).any(axis=1)
    assert flagged[labels[1::2] == "neither"].sum() == result.false_alarms.flagged
    assert flagged[labels[1::2] != "neither"].sum() == result.recall.flagged
    assert again.set_params(threshold="auto").scorer_.label_thresholds == [0.78, 0.5]

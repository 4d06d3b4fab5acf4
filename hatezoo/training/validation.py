"""The validation split, and choosing a threshold and computing metrics on it."""

from collections.abc import Sequence

import numpy as np

from hatezoo.data.posts import EncodedPosts
from hatezoo.data.splits import group_repeats, stratified_holdout
from hatezoo.evaluation.metrics import classification_metrics, label_metrics
from hatezoo.scoring.scorer import DEFAULT_THRESHOLD, Scorer, Threshold

MIN_ROWS = 10
"""Fewer validation rows than this would choose an epoch by chance."""

_MIN_PER_CLASS = 5
_CANDIDATES = 201
_EPSILON = 1e-7


def hold_out(posts: Sequence[str], targets: np.ndarray, fraction: float, seed: int) -> np.ndarray:
    """A mask of the validation rows: about `fraction` of each class, or none if too few.

    A post and its near-duplicates, such as retweets, stay on the same side. Every class keeps a row
    for training.
    """
    groups = group_repeats(posts)
    held_out = stratified_holdout(targets, groups, fraction, seed)
    is_usable = (
        len(np.unique(groups[held_out])) >= MIN_ROWS and np.isin(targets, targets[~held_out]).all()
    )
    return held_out if is_usable else np.zeros_like(held_out)


def validate(
    scorer: Scorer, threshold: Threshold, rows: EncodedPosts, probabilities: np.ndarray
) -> None:
    """Set a new model's thresholds and metrics, from its `probabilities` for held-out `rows`."""
    truth, weights = rows.targets, rows.sample_weights
    chosen = None
    if scorer.multi_label:
        scorer.label_thresholds = [
            choose_threshold(column[known] == 1, scores[known], weights[known])
            for column, scores, known in zip(
                truth.T, probabilities.T, ~np.isnan(truth.T), strict=True
            )
        ]
    elif len(scorer.classes) == 2 and scorer.benign is not None:
        chosen = choose_threshold(truth != scorer.benign, scorer.harm(probabilities), weights)
    scorer.provenance["auto_threshold"] = chosen
    scorer.set_threshold(threshold)
    if len(rows):
        measure = label_metrics if scorer.multi_label else classification_metrics
        metrics = measure(truth, probabilities, scorer.classes, scorer.decide(probabilities))
        scorer.scores = metrics.to_dict()


def choose_threshold(
    is_harmful: np.ndarray, probabilities: np.ndarray, weights: np.ndarray | None = None
) -> float:
    """The threshold on `probabilities` of harm with the best macro F1, smoothed.

    The exact F1 is a step function, and on few rows its peak is mostly noise. So each row counts as
    partly flagged, by a sigmoid of its log-odds' distance from the threshold. The fewer the rows,
    the larger the smoothing bandwidth.
    """
    harmful, harmless = int(is_harmful.sum()), int((~is_harmful).sum())
    clipped = np.clip(probabilities, _EPSILON, 1 - _EPSILON)
    log_odds = np.log(clipped / (1 - clipped))
    if min(harmful, harmless) < _MIN_PER_CLASS or np.ptp(log_odds) == 0:
        return DEFAULT_THRESHOLD
    bandwidth = 0.25 * log_odds.std() * min(harmful, harmless) ** -0.2
    weights = np.ones(len(log_odds)) if weights is None else weights
    positives, negatives = weights * is_harmful, weights * ~is_harmful

    def macro_f1(cutoff: float) -> float:
        flagged = _sigmoid((log_odds - cutoff) / bandwidth)
        sides = (flagged, positives), (1 - flagged, negatives)
        return sum(chosen @ own / (chosen @ weights + own.sum()) for chosen, own in sides)

    return float(
        _sigmoid(max(np.linspace(log_odds.min(), log_odds.max(), _CANDIDATES), key=macro_f1))
    )


def _sigmoid(x: np.ndarray | float) -> np.ndarray:
    return (1 + np.tanh(x / 2)) / 2

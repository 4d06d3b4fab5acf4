"""Bootstrap confidence intervals, and paired significance tests of two models."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hatezoo.errors import HatezooError
from hatezoo.evaluation.metrics import class_indices, f1_scores, weighted_f1


class Interval(NamedTuple):
    low: float
    high: float


@dataclass(frozen=True)
class PairedTest:
    """Two systems on the same posts.

    Attributes:
        difference: The first one's score less the second's.
        p: Two-sided.
    """

    difference: float
    interval: Interval
    p: float

    def to_dict(self) -> dict[str, Any]:
        """The test as JSON data."""
        return {**asdict(self), "interval": list(self.interval)}


def bootstrap_intervals(
    labels: ArrayLike,
    predictions: ArrayLike,
    *,
    resamples: int = 2000,
    confidence: float = 0.95,
    seed: int = 0,
) -> dict[str, Interval]:
    """Intervals for `accuracy`, `macro_f1` and `weighted_f1`, from class indices."""
    _, (resampled,) = _confusions(labels, [predictions], resamples, seed)
    scores = {
        "accuracy": resampled.trace(axis1=1, axis2=2) / resampled.sum(axis=(1, 2)),
        "macro_f1": np.nanmean(f1_scores(resampled), axis=1),
        "weighted_f1": weighted_f1(resampled),
    }
    return {name: _interval(values, confidence) for name, values in scores.items()}


def label_intervals(truth: np.ndarray, predictions: np.ndarray, seed: int) -> dict[str, Interval]:
    """95% bootstrap intervals for `macro_f1` and `micro_f1`, resampling whole posts."""
    hits = 2 * ((truth == 1) & (predictions == 1))
    totals = hits + (truth == 1 - predictions)
    # Posts with the same outcomes are drawn together, so the cost follows the kinds of post.
    kinds, counts = np.unique(np.hstack([hits, totals]), axis=0, return_counts=True)
    draws = np.random.default_rng(seed).multinomial(len(truth), counts / len(truth), 2000)
    hits, totals = np.hsplit(draws @ kinds, 2)
    scores = {
        "macro_f1": (hits / totals.clip(1)).sum(axis=1) / (totals > 0).sum(axis=1).clip(1),
        "micro_f1": hits.sum(axis=1) / totals.sum(axis=1).clip(1),
    }
    return {
        name: Interval(*np.quantile(f1, [0.025, 0.975]).tolist()) for name, f1 in scores.items()
    }


def paired_bootstrap(
    labels: ArrayLike,
    predictions_a: ArrayLike,
    predictions_b: ArrayLike,
    *,
    resamples: int = 10_000,
    confidence: float = 0.95,
    seed: int = 0,
) -> PairedTest:
    """Compare two systems' weighted F1, scoring both on each resample of the posts.

    p is twice the share of resamples on the rarer side of no difference.
    """
    observed, resampled = _confusions(labels, [predictions_a, predictions_b], resamples, seed)
    # Rounded, so that equal scores reached by different sums count as a tie.
    differences = np.round(weighted_f1(resampled[0]) - weighted_f1(resampled[1]), 12)
    rarer_side = min(np.count_nonzero(differences <= 0), np.count_nonzero(differences >= 0))
    return PairedTest(
        difference=float(weighted_f1(observed[0]) - weighted_f1(observed[1])),
        interval=_interval(differences, confidence),
        p=min(1.0, 2 * (int(rarer_side) + 1) / (resamples + 1)),
    )


def corrected_t_test(differences: ArrayLike) -> PairedTest:
    """Nadeau and Bengio's (2003) test on two models' differences in each of k folds.

    Folds share training posts, so the variance of the mean is (1/k + 1/(k-1)) s², not s²/k.
    """
    values = np.asarray(differences, dtype=np.float64)
    if (folds := len(values)) < 2:
        return PairedTest(np.nan, Interval(np.nan, np.nan), np.nan)
    variance = (1 / folds + 1 / (folds - 1)) * values.var(ddof=1)
    return _t_test(values.mean(), variance, folds - 1)


def posts_and_seeds_test(first: ArrayLike, second: ArrayLike, resampled: ArrayLike) -> PairedTest:
    """A t-test of two models' mean scores on one test set, given each one's score for each seed.

    The variance is that over test posts, from the `resampled` differences of `bootstrap_scores`,
    plus each mean's over the seeds. The degrees of freedom are Welch and Satterthwaite's.
    """
    models = [np.asarray(scores, dtype=np.float64) for scores in (first, second)]
    of_seeds = [(one.var(ddof=1) / len(one), len(one) - 1) for one in models if len(one) > 1]
    variance = np.var(np.asarray(resampled)) + sum(part for part, _ in of_seeds)
    uncertainty = sum(part**2 / freedom for part, freedom in of_seeds)
    freedom = variance**2 / uncertainty if uncertainty > 0 else np.inf
    return _t_test(models[0].mean() - models[1].mean(), variance, freedom)


def bootstrap_scores(
    labels: np.ndarray,
    scores: Sequence[np.ndarray],
    predictions: Sequence[np.ndarray],
    resamples: int = 1000,
) -> dict[str, np.ndarray]:
    """`macro_f1` and `auc` on each resample of the posts, averaged over a model's seeds.

    The resamples are the same for every model. They weigh the posts (Rubin's Bayesian bootstrap)
    rather than draw them, so that a rare class never vanishes from one.
    """
    size, random = scores[0].shape[1], np.random.default_rng(0)
    present = np.unique(labels)
    ranked = [
        (labels == label, np.unique(own[:, label], return_inverse=True)[1])
        for own in scores
        for label in (present if len(present) > 1 else ())
    ]

    def macro_f1(predicted: np.ndarray, weights: np.ndarray) -> float:
        confusion = np.bincount(labels * size + predicted, weights, size**2).reshape(size, size)
        return float(np.nanmean(f1_scores(confusion)))

    def auc(is_positive: np.ndarray, ranks: np.ndarray, weights: np.ndarray) -> float:
        positive, negative = (
            np.bincount(ranks, weights * one) for one in (is_positive, ~is_positive)
        )
        return positive @ (negative.cumsum() - negative / 2) / (positive.sum() * negative.sum())

    found = {"macro_f1": np.zeros(resamples), "auc": np.zeros(resamples)}
    for at in range(resamples):
        weights = random.exponential(size=len(labels))
        found["macro_f1"][at] = np.mean([macro_f1(own, weights) for own in predictions])
        found["auc"][at] = np.mean([auc(*pair, weights) for pair in ranked] or np.nan)
    return found


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's adjusted p-values, which control the family-wise error rate."""
    values = np.asarray(p_values, dtype=np.float64)
    order, adjusted = np.argsort(values), np.empty(len(values))
    adjusted[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return np.minimum(adjusted, 1)


def _t_test(difference: float, variance: float, freedom: float) -> PairedTest:
    from scipy import stats

    error = max(np.sqrt(variance), 1e-12)  # Models that always agree have p = 1.
    margin = stats.t.ppf(0.975, freedom) * error
    p = 2 * stats.t.sf(abs(round(difference, 15)) / error, freedom)
    interval = Interval(float(difference - margin), float(difference + margin))
    return PairedTest(float(difference), interval, float(p))


def _confusions(
    labels: ArrayLike, systems: list[ArrayLike], resamples: int, seed: int
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Each system's confusion matrix, and a stack of them for resamples that all systems share.

    Resampling posts is drawing the cells' counts from a multinomial, which is quick at any size.
    """
    if resamples < 1:
        raise HatezooError(f"resamples must be at least 1, not {resamples}.")
    truth = class_indices(labels)
    outcomes = np.stack([truth, *(class_indices(one, length=len(truth)) for one in systems)])
    cells, counts = np.unique(outcomes, axis=1, return_counts=True)
    drawn = np.random.default_rng(seed).multinomial(len(truth), counts / len(truth), resamples)
    size = int(cells.max()) + 1

    def tally(cell_counts: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        confusion = np.zeros((*cell_counts.shape[:-1], size, size), dtype=np.int64)
        for cell, (row, column) in enumerate(zip(cells[0], predicted, strict=True)):
            confusion[..., row, column] += cell_counts[..., cell]
        return confusion

    return [tally(counts, row) for row in cells[1:]], [tally(drawn, row) for row in cells[1:]]


def _interval(values: np.ndarray, confidence: float) -> Interval:
    if not 0 < confidence < 1:
        raise HatezooError(f"confidence must lie between 0 and 1, not {confidence}.")
    low, high = np.quantile(values, [(1 - confidence) / 2, (1 + confidence) / 2])
    return Interval(float(low), float(high))

"""Bootstrap confidence intervals, and paired significance tests of two models."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hatezoo.evaluation.metrics import class_indices, confusion_matrix, f1_scores, weighted_f1
from hatezoo.evaluation.ranking import placements

MIN_POSTS, MIN_FOLDS = 20, 3
"""With fewer test posts of a class, or fewer folds, two models are not tested."""
RARE_SHARE = 0.1

_RESAMPLES, _CONFIDENCE = 2000, 0.95
_FEW_POSTS = f"it takes {MIN_POSTS} test posts of each class"
_NO_SPREAD = "the difference does not vary, so its error is unknown"


class Interval(NamedTuple):
    low: float
    high: float


@dataclass(frozen=True)
class PairedTest:
    """Two systems on the same posts.

    Attributes:
        difference: The first one's score less the second's.
        p: Two-sided.
        untested: Why there is no test. The interval and p are then NaN.
    """

    difference: float
    interval: Interval = Interval(np.nan, np.nan)  # noqa: RUF009 (it is immutable)
    p: float = np.nan
    untested: str = ""


def bootstrap_intervals(
    labels: ArrayLike, predictions: ArrayLike, seed: int = 0
) -> dict[str, Interval]:
    """95% intervals for `accuracy`, `macro_f1` and `weighted_f1`, from class indices."""

    def intervals(truth: ArrayLike, decided: ArrayLike) -> dict[str, Interval]:
        resampled = _confusions(truth, [decided], _RESAMPLES, seed)[0, 1:]
        scores = {
            "accuracy": resampled.trace(axis1=1, axis2=2) / resampled.sum(axis=(1, 2)),
            "macro_f1": np.nanmean(f1_scores(resampled), axis=1),
            "weighted_f1": weighted_f1(resampled),
        }
        return {name: _interval(values) for name, values in scores.items()}

    found = intervals(labels, predictions)
    present, counts = np.unique(class_indices(labels), return_counts=True)
    rarest = present[counts.argmin()]
    other = next((label for label in present if label != rarest), rarest + 1)
    padded = np.append(labels, [rarest, rarest]), np.append(predictions, [rarest, other])
    return _with_width(found, intervals(*padded))


def label_intervals(truth: np.ndarray, predictions: np.ndarray, seed: int) -> dict[str, Interval]:
    """95% bootstrap intervals for `macro_f1` and `micro_f1`, resampling whole posts."""

    def intervals(outcomes: np.ndarray) -> dict[str, Interval]:
        # Posts with the same outcomes are drawn together, so the cost follows the kinds of post.
        kinds, counts = np.unique(outcomes, axis=0, return_counts=True)
        posts = len(outcomes)
        draws = np.random.default_rng(seed).multinomial(posts, counts / posts, _RESAMPLES)
        hits, totals = np.hsplit(draws @ kinds, 2)
        scores = {
            "macro_f1": (hits / totals.clip(1)).sum(axis=1) / (totals > 0).sum(axis=1).clip(1),
            "micro_f1": hits.sum(axis=1) / totals.sum(axis=1).clip(1),
        }
        return {name: _interval(f1) for name, f1 in scores.items()}

    hits = 2 * ((truth == 1) & (predictions == 1))
    outcomes = np.hstack([hits, hits + (truth == 1 - predictions)])
    right_and_wrong = np.repeat([[2, 2], [0, 1]], truth.shape[1], axis=1)
    return _with_width(intervals(outcomes), intervals(np.vstack([outcomes, right_and_wrong])))


def _with_width(found: dict[str, Interval], padded: dict[str, Interval]) -> dict[str, Interval]:
    """Resampling cannot draw an error that was never seen, so a perfect score has no spread.

    Such an interval takes in the `padded` one, of the same posts with a right and a wrong one
    added. For accuracy, that is the rule of three.
    """
    return {
        name: Interval(min(low, padded[name].low), max(high, padded[name].high))
        if np.isclose(low, high)
        else Interval(low, high)
        for name, (low, high) in found.items()
    }


def paired_bootstrap(
    labels: ArrayLike, first: ArrayLike, second: ArrayLike, resamples: int = 10_000
) -> PairedTest:
    """Compare two systems' predictions by weighted F1, scoring both on each resample of the posts.

    p is twice the share of resamples on the rarer side of no difference.
    """
    ours, theirs = map(weighted_f1, _confusions(labels, [first, second], resamples, seed=0))
    # Rounded, so that equal scores reached by different sums count as a tie.
    difference, differences = float(ours[0] - theirs[0]), np.round(ours[1:] - theirs[1:], 12)
    if np.unique(class_indices(labels), return_counts=True)[1].min() < MIN_POSTS:
        return PairedTest(difference, untested=_FEW_POSTS)
    if not np.ptp(differences):
        return PairedTest(difference, untested=_NO_SPREAD)
    rarer_side = min(np.count_nonzero(differences <= 0), np.count_nonzero(differences >= 0))
    p = min(1.0, 2 * (int(rarer_side) + 1) / (resamples + 1))
    return PairedTest(difference, _interval(differences), p)


def corrected_t_test(
    differences: ArrayLike, test_to_train: float, rarest: int, rarest_share: float = 1
) -> PairedTest:
    """Nadeau and Bengio's (2003) test on two models' differences in each of k folds.

    Folds share training posts, so the variance of the mean is (1/k + `test_to_train`) s².

    Args:
        test_to_train: The number of test posts in a fold, over that of its training posts.
        rarest: How many test posts the rarest class has, in all the folds.
        rarest_share: For macro F1, that class's share of the posts. Below `RARE_SHARE`, F1 hangs on
            the few training posts that the folds share, and their correction finds up to 17% of
            equal models different. The variance then grows in proportion, which restores the 5%.
    """
    values = np.asarray(differences, dtype=np.float64)
    values = values[~np.isnan(values)]  # A fold of one class has no AUC.
    if (folds := len(values)) < MIN_FOLDS:
        mean = float(values.mean()) if folds else np.nan
        return PairedTest(mean, untested=f"it takes {MIN_FOLDS} folds that have this score")
    variance = (1 / folds + test_to_train) * values.var(ddof=1) * max(1, RARE_SHARE / rarest_share)
    return _t_test(values.mean(), [(variance, folds - 1)], rarest)


def posts_and_seeds_test(
    first: ArrayLike, second: ArrayLike, influences: np.ndarray, rarest: int
) -> PairedTest:
    """A test of two models' mean scores on one test set, given each one's score for each seed.

    The variance is that over test posts, by the jackknife, plus each mean's over its seeds.

    Args:
        influences: For each independent post or group, the first model's `jackknife` less the
            second's.
        rarest: How many of those posts or groups the rarest class has.
    """
    models = [np.asarray(scores, dtype=np.float64) for scores in (first, second)]
    parts = [(len(influences) * influences.var(), rarest - 1)]
    parts += [(one.var(ddof=1) / len(one), len(one) - 1) for one in models if len(one) > 1]
    return _t_test(models[0].mean() - models[1].mean(), parts, rarest)


def posts_and_seeds_interval(
    confusions: ArrayLike, score: Callable[[np.ndarray], np.ndarray]
) -> Interval:
    """A 95% interval for a model's mean score on one test set, from each seed's confusion matrix.

    The variance is the mean's over the seeds, plus one seed's over resampled test posts. The latter
    is no less than the mean's own, so the interval errs wide. It is NaN with one seed or few posts.

    Args:
        score: From confusion matrices, along the first axis, to a score from 0 to 1 for each.
    """
    matrices, rng = np.asarray(confusions), np.random.default_rng(0)
    if (seeds := len(matrices)) < 2:
        return Interval(np.nan, np.nan)
    posts, rarest, scores = matrices[0].sum(), matrices[0].sum(axis=1).min(), score(matrices)
    resampled = (
        rng.multinomial(posts, one.ravel() / posts, _RESAMPLES).reshape(-1, *one.shape)
        for one in matrices
    )
    over_posts = np.mean([score(one).var() for one in resampled])
    parts = [(over_posts, rarest - 1), (scores.var(ddof=1) / seeds, seeds - 1)]
    return Interval(*np.clip(_t_test(scores.mean(), parts, rarest).interval, 0, 1).tolist())


def jackknife(
    labels: np.ndarray, scores: np.ndarray, predictions: np.ndarray
) -> dict[str, np.ndarray]:
    """How much `macro_f1` and `auc` fall without each post. For AUC this is DeLong's method."""
    size = scores.shape[1]
    confusion, falls = confusion_matrix(labels, predictions, size), np.zeros((size, size))
    for cell in zip(*confusion.nonzero(), strict=True):
        fewer = confusion.copy()
        fewer[cell] -= 1
        falls[cell] = np.nanmean(f1_scores(confusion)) - np.nanmean(f1_scores(fewer))
    present, auc = np.unique(labels), np.zeros(len(labels))
    for label in present if len(present) > 1 else ():
        for side, sign in ((labels == label, 1), (labels != label, -1)):
            won = placements(scores[side, label], scores[~side, label])
            auc[side] += sign * (won - won.mean()) / max(len(won) - 1, 1) / len(present)
    return {"macro_f1": falls[labels, predictions], "auc": auc}


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's adjusted p-values, which control the family-wise error rate. NaN is no test."""
    values = np.asarray(p_values, dtype=np.float64)
    tests, adjusted = np.count_nonzero(~np.isnan(values)), np.full(len(values), np.nan)
    order = np.argsort(values)[:tests]
    adjusted[order] = np.maximum.accumulate(values[order] * np.arange(tests, 0, -1))
    return np.minimum(adjusted, 1)


def _t_test(difference: float, parts: Sequence[tuple[float, int]], rarest: int) -> PairedTest:
    """`parts` are the difference's variances, each with its degrees of freedom.

    Each part gets its own t quantile (Banerjee, 1961). Welch's pooled degrees of freedom find too
    many differences when a few seeds agree by chance. With one part, it is Student's test.
    """
    from scipy.optimize import brentq
    from scipy.special import stdtrit

    difference, (variances, freedoms) = float(difference), np.transpose(parts)
    if rarest < MIN_POSTS:
        return PairedTest(difference, untested=_FEW_POSTS)
    if variances.sum() < 1e-20:
        return PairedTest(difference, untested=_NO_SPREAD)

    def margin(p: float) -> float:
        return float(np.sqrt(variances @ stdtrit(freedoms, p / 2) ** 2))

    p, size = 1e-15, max(abs(difference), margin(1))
    if margin(p) > size:
        p = np.exp(brentq(lambda log_p: margin(np.exp(log_p)) - size, np.log(p), 0))
    low, high = np.clip([difference - margin(0.05), difference + margin(0.05)], -1, 1).tolist()
    return PairedTest(difference, Interval(low, high), float(p))


def _confusions(
    labels: ArrayLike, systems: list[ArrayLike], resamples: int, seed: int
) -> np.ndarray:
    """For each system, its confusion matrix and then one for each resample, which they all share.

    Resampling posts is drawing the cells' counts from a multinomial, which is quick at any size.
    """
    truth = class_indices(labels)
    outcomes = np.stack([truth, *(class_indices(one, length=len(truth)) for one in systems)])
    cells, counts = np.unique(outcomes, axis=1, return_counts=True)
    drawn = np.random.default_rng(seed).multinomial(len(truth), counts / len(truth), resamples)
    matrices = np.zeros((len(systems), 1 + resamples, cells.max() + 1, cells.max() + 1), np.int64)
    for (true, *predicted), count in zip(cells.T, np.vstack([counts, drawn]).T, strict=True):
        matrices[np.arange(len(systems)), :, true, predicted] += count
    return matrices


def _interval(values: np.ndarray) -> Interval:
    return Interval(*np.quantile(values, [(1 - _CONFIDENCE) / 2, (1 + _CONFIDENCE) / 2]).tolist())

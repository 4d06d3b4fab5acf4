"""How much a score owes to the choice of test posts, by the percentile bootstrap.

These scores depend only on how many posts fall in each cell of a confusion matrix, so resampling
posts is the same as drawing the cells' counts from a multinomial, whose cost ignores the number
of posts. The variation between training runs is not measured here.
"""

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
class Comparison:
    """Two systems on the same posts.

    Attributes:
        difference: The first one's weighted F1 less the second's.
        p: Two-sided: twice the share of resamples on the rarer side of no difference.
    """

    difference: float
    interval: Interval
    p: float

    def to_dict(self) -> dict[str, Any]:
        """The comparison as JSON data."""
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


def paired_bootstrap(
    labels: ArrayLike,
    predictions_a: ArrayLike,
    predictions_b: ArrayLike,
    *,
    resamples: int = 10_000,
    confidence: float = 0.95,
    seed: int = 0,
) -> Comparison:
    """Compare two systems' weighted F1, scoring both on each resample of the posts."""
    observed, resampled = _confusions(labels, [predictions_a, predictions_b], resamples, seed)
    # Rounded, so that equal scores reached by different sums count as a tie.
    differences = np.round(weighted_f1(resampled[0]) - weighted_f1(resampled[1]), 12)
    rarer_side = min(np.count_nonzero(differences <= 0), np.count_nonzero(differences >= 0))
    return Comparison(
        difference=float(weighted_f1(observed[0]) - weighted_f1(observed[1])),
        interval=_interval(differences, confidence),
        p=min(1.0, 2 * (int(rarer_side) + 1) / (resamples + 1)),
    )


def _confusions(
    labels: ArrayLike, systems: list[ArrayLike], resamples: int, seed: int
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Each system's confusion matrix, and a stack of them for resamples that all systems share."""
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

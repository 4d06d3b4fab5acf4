"""Metrics for binary labels: AUCs, calibration and error rates. An undefined one is None."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

_Z_95 = 1.959964


def share(flags: np.ndarray) -> float | None:
    """The share of `flags` that is true."""
    return float(flags.mean()) if len(flags) else None


def auc(positives: np.ndarray, negatives: np.ndarray, at_least: int = 1) -> float | None:
    """The chance that a positive outscores a negative, if each side has `at_least` scores."""
    if min(len(positives), len(negatives)) < at_least:
        return None
    return float(placements(positives, negatives).mean())


def auc_margin(positives: np.ndarray, negatives: np.ndarray) -> float | None:
    """Half the width of the AUC's 95% interval, by DeLong et al. (1988)."""
    if min(len(positives), len(negatives)) < 2:
        return None
    sides = placements(positives, negatives), placements(negatives, positives)
    return float(_Z_95 * np.sqrt(sum(side.var(ddof=1) / len(side) for side in sides)))


def bias_aucs(
    truth: np.ndarray, scores: np.ndarray, in_group: np.ndarray, at_least: int = 1
) -> dict[str, float | None]:
    """Subgroup, BPSN and BNSP AUC (Borkan et al., 2019)."""
    group_yes, group_no = scores[in_group & truth], scores[in_group & ~truth]
    rest_yes, rest_no = scores[~in_group & truth], scores[~in_group & ~truth]
    return {
        "subgroup": auc(group_yes, group_no, at_least),
        "bpsn": auc(rest_yes, group_no, at_least),
        "bnsp": auc(group_yes, rest_no, at_least),
    }


def power_mean(values: Iterable[float | None], power: float = -5) -> float | None:
    """A mean of the defined values that, with a negative `power`, leans towards the lowest."""
    known = np.array([value for value in values if value is not None])
    if not len(known):
        return None
    return float(np.mean(known**power) ** (1 / power)) if known.all() else 0.0


def reliability(truth: np.ndarray, probabilities: np.ndarray, bins: int = 10) -> dict[str, Any]:
    """Expected calibration error over equal-width bins, the Brier score, and the bins in use."""
    places = np.minimum((probabilities * bins).astype(int), bins - 1)
    rows = [
        {
            "from": place / bins,
            "to": (place + 1) / bins,
            "posts": int((places == place).sum()),
            "mean_score": float(probabilities[places == place].mean()),
            "observed": float(truth[places == place].mean()),
        }
        for place in np.unique(places).tolist()
    ]
    gaps = sum(row["posts"] * abs(row["mean_score"] - row["observed"]) for row in rows)
    brier = float(np.mean((probabilities - truth) ** 2))
    return {"ece": gaps / len(truth), "brier": brier, "bins": rows}


def decision_rates(truth: np.ndarray, flagged: np.ndarray) -> dict[str, float | None]:
    """Precision, recall and the false positive rate (`false_alarms`)."""
    return {
        "precision": share(truth[flagged]),
        "recall": share(flagged[truth]),
        "false_alarms": share(flagged[~truth]),
    }


def average_precision(truth: np.ndarray, scores: np.ndarray) -> float | None:
    """The area under the precision-recall steps (AUPRC). Tied scores are one step."""
    from sklearn.metrics import average_precision_score

    return float(average_precision_score(truth, scores)) if truth.any() else None


def token_f1(marked: np.ndarray, chosen: Sequence[int]) -> float:
    """F1 between a mask of the words that annotators `marked`, and the `chosen` word indices."""
    return float(2 * marked[list(chosen)].sum() / (marked.sum() + len(chosen)))


def placements(scores: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The share of `others` below each score, with ties counting half."""
    ordered = np.sort(others)
    below, not_above = (np.searchsorted(ordered, scores, side) for side in ("left", "right"))
    return (below + not_above) / (2 * len(ordered))

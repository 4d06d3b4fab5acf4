"""Choosing a threshold for a target false-alarm rate or recall (the "budget").

The threshold is placed at one post's score, so the error rate on those same posts is optimistic.
Split conformal prediction gives the rate on new posts: a threshold with k of n scores beyond it has
a rate that follows Beta(k + 1, n - k), with mean (k + 1) / (n + 1). The other rate is measured on
posts that did not determine the threshold, so it has a binomial interval.
"""

import math
from dataclasses import asdict, dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np

from hatezoo.console import printable
from hatezoo.data.posts import EncodedPosts
from hatezoo.errors import HatezooError, warn
from hatezoo.reports.tables import text_table
from hatezoo.scoring.scorer import Scorer
from hatezoo.training.evaluation import unseen_posts

_TAILS = (0.025, 0.975)
# In log-odds. A post's score varies by less than this with the batch that it is in.
_MARGIN = 1e-4
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Rate:
    """The rate at which a threshold flags one kind of post.

    Attributes:
        expected: The rate on new posts like these, with its 95% interval from `low` to `high`.
        flagged: How many of the given `posts` it flags.
    """

    expected: float
    low: float
    high: float
    flagged: int
    posts: int


@dataclass(frozen=True)
class Calibration:
    """A threshold, and the shares of harmful and of harmless posts that it flags.

    Attributes:
        threshold: None for a multi-label model, which gets new `label_thresholds` instead.
        left_out: How many of the posts were not used, as the model was trained on them. None
            if the model has no record of its training posts.
    """

    threshold: float | None
    recall: Rate
    false_alarms: Rate
    budget: dict[str, float]
    label_thresholds: dict[str, float] = field(default_factory=dict)
    left_out: int | None = None

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON data."""
        return asdict(self)

    def __str__(self) -> str:
        rows = [["", "expected", "95% interval", "flagged here"]]
        for name, rate in (("recall", self.recall), ("false alarms", self.false_alarms)):
            interval = f"{rate.low:.1%} to {rate.high:.1%}"
            rows.append([name, f"{rate.expected:.1%}", interval, f"{rate.flagged} of {rate.posts}"])
        each = ", ".join(f"{name} {cut:.6g}" for name, cut in self.label_thresholds.items())
        chosen = f"Thresholds: {printable(each)}" if each else f"Threshold {self.threshold:.6g}"
        unseen = "They hold only if the model was not trained on them."
        if self.left_out is not None:
            unseen = f"Posts left out because the model was trained on them: {self.left_out:,}."
        return (
            f"{chosen}. On new posts like these:\n\n{text_table(rows[0], rows[1:])}\n\n"
            f"The figures allow for having chosen the threshold on these posts. {unseen}"
        )


def calibrate(
    scorer: Scorer,
    data: EncodedPosts,
    max_false_alarms: float | None = None,
    min_recall: float | None = None,
) -> Calibration:
    """Set the scorer's threshold so that it meets one budget, on average, on new posts.

    A multi-label model's thresholds all move by the same amount in log-odds, so that a post does
    not gain a label merely because that label's scores run high.
    """
    _check_budget(max_false_alarms, min_recall)
    scorer.require_benign("A threshold")
    data = _with_known_harm(data.require_benign())
    fresh = unseen_posts(scorer, data)
    probabilities = scorer.probabilities(fresh.posts)
    if scorer.multi_label:
        result = _move_together(scorer, fresh, probabilities, max_false_alarms, min_recall)
    else:
        scores = scorer.harm(probabilities)
        result = threshold_for_budget(fresh.is_harmful, scores, max_false_alarms, min_recall)
        scorer.set_threshold(result.threshold)
    result = replace(result, left_out=len(data) - len(fresh) if scorer.seen else None)
    scorer.provenance["calibration"] = result.to_dict()
    return result


def _with_known_harm(data: EncodedPosts) -> EncodedPosts:
    """With several label columns, a post without a 1 is harmless only if none is missing."""
    if not data.multi_label:
        return data
    is_unknown = ~data.is_harmful & np.isnan(data.targets).any(axis=1)
    if is_unknown.any():
        warn(f"Left out {is_unknown.sum():,} posts that have a missing label, and no 1.")
    return data[~is_unknown]


def _move_together(
    scorer: Scorer, data: EncodedPosts, probabilities: np.ndarray, *budget: float | None
) -> Calibration:
    """Calibrate on how far each post's nearest label is beyond its own threshold, in log-odds."""
    from scipy.special import expit, logit

    trained = scorer.provenance.get("auto_label_thresholds", scorer.label_thresholds)
    cuts = logit(np.clip(trained, _ROUNDING, 1 - _ROUNDING))
    margins = expit((logit(probabilities) - cuts).max(axis=1))
    result = threshold_for_budget(data.is_harmful, margins, *budget)
    moved = expit(cuts + logit(result.threshold))
    if result.threshold:  # Rounded to 0, it would flag blank posts.
        moved = moved.clip(min=np.finfo(float).tiny)
    scorer.move_label_thresholds(moved.tolist())
    by_label = dict(zip(map(str, scorer.classes), scorer.label_thresholds, strict=True))
    return replace(result, threshold=None, label_thresholds=by_label)


def threshold_for_budget(
    is_harmful: np.ndarray,
    scores: np.ndarray,
    max_false_alarms: float | None = None,
    min_recall: float | None = None,
) -> Calibration:
    """The threshold on `scores` that meets the budget and does best on the other rate."""
    harmful, harmless = np.sort(scores[is_harmful]), np.sort(scores[~is_harmful])[::-1]
    if not (len(harmful) and len(harmless)):
        kind = "harmless" if len(harmful) else "harmful"
        raise HatezooError(f"No post is labelled {kind}. Calibrate on posts of both kinds.")
    if max_false_alarms is not None:
        cutoff = harmless[_errors_allowed(max_false_alarms, len(harmless), "harmless")]
        threshold = math.nextafter(cutoff + _MARGIN * cutoff * (1 - cutoff), math.inf)
        if threshold > 1:
            raise HatezooError(
                "Too many of the harmless posts have the highest score there is, so no threshold "
                "meets this budget. Check their labels, or allow more false alarms."
            )
        return Calibration(
            threshold,
            recall=_binomial_rate(harmful >= threshold),
            false_alarms=_conformal_rate(harmless >= threshold, cutoff_is_flagged=False),
            budget={"max_false_alarms": float(max_false_alarms)},
        )
    assert min_recall is not None
    cutoff = min(harmful[_errors_allowed(1 - min_recall, len(harmful), "harmful")], 1)
    threshold = float(cutoff - _MARGIN * cutoff * (1 - cutoff))
    return Calibration(
        threshold,
        recall=_conformal_rate(harmful >= threshold, cutoff_is_flagged=True),
        false_alarms=_binomial_rate(harmless >= threshold),
        budget={"min_recall": float(min_recall)},
    )


def _check_budget(max_false_alarms: Any, min_recall: Any) -> None:
    if (max_false_alarms is None) == (min_recall is None):
        raise HatezooError("Give one budget: the most false alarms, or the least recall.")
    share = min_recall if max_false_alarms is None else max_false_alarms
    if not (isinstance(share, Real) and 0 < float(share) < 1):
        raise HatezooError(
            f"The budget must be a share above 0 and below 1, such as 0.02 for 2%, not {share!r}."
        )


def _errors_allowed(rate: float, posts: int, kind: str) -> int:
    """The largest k for which (k + 1) / (posts + 1) is within `rate`."""
    errors = min(math.floor(rate * (posts + 1) + _ROUNDING), posts) - 1
    if errors < 0:
        raise HatezooError(
            f"This budget needs at least {math.ceil(1 / rate - 1 - _ROUNDING):,} {kind} posts, and "
            f"there are {posts:,}. Label more, or loosen the budget."
        )
    return errors


def _conformal_rate(flags: np.ndarray, *, cutoff_is_flagged: bool) -> Rate:
    """The rate for the posts whose scores determined the threshold, with its Beta interval."""
    from scipy.special import betaincinv

    flagged, posts = int(flags.sum()), len(flags)
    rank = flagged if cutoff_is_flagged else flagged + 1
    low, high = betaincinv(rank, posts + 1 - rank, _TAILS).tolist()
    return Rate(rank / (posts + 1), low, high, flagged, posts)


def _binomial_rate(flags: np.ndarray) -> Rate:
    """The observed rate, with its Clopper-Pearson interval."""
    from scipy.special import betaincinv

    flagged, posts = int(flags.sum()), len(flags)
    low = betaincinv(flagged, posts - flagged + 1, _TAILS[0]) if flagged else 0
    high = betaincinv(flagged + 1, posts - flagged, _TAILS[1]) if flagged < posts else 1
    return Rate(flagged / posts, float(low), float(high), flagged, posts)

"""Choosing a threshold for a target false-alarm rate or recall (the "budget").

The threshold is placed at one post's score, so the error rate on those same posts is optimistic.
Split conformal prediction gives the rate on new posts: a threshold with k of n scores beyond it has
a rate that follows Beta(k + 1, n - k), with mean (k + 1) / (n + 1). The other rate is measured on
posts that did not determine the threshold, so it has a binomial interval.
"""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any

import numpy as np

from hatezoo.data.labels import harmful_rows
from hatezoo.data.posts import as_posts
from hatezoo.errors import HatezooError
from hatezoo.reports.scores import score_posts
from hatezoo.reports.tables import text_table
from hatezoo.scoring.scorer import Scorer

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
    """A threshold, and the shares of harmful and of harmless posts that it flags."""

    threshold: float
    recall: Rate
    false_alarms: Rate
    budget: dict[str, float]

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON data."""
        return asdict(self)

    def __str__(self) -> str:
        rows = [["", "expected", "95% interval", "flagged here"]]
        for name, rate in (("recall", self.recall), ("false alarms", self.false_alarms)):
            interval = f"{rate.low:.1%} to {rate.high:.1%}"
            rows.append([name, f"{rate.expected:.1%}", interval, f"{rate.flagged} of {rate.posts}"])
        return (
            f"Threshold {self.threshold:.6g}. On new posts like these:\n\n"
            f"{text_table(rows[0], rows[1:])}\n\n"
            "The figures allow for having chosen the threshold on these posts. They hold only if "
            "the model was not trained on them."
        )


def calibrate(
    scorer: Scorer,
    texts: Iterable[str],
    labels: Iterable[Any],
    *,
    max_false_alarms: float | None = None,
    min_recall: float | None = None,
    benign_label: Any = None,
) -> Calibration:
    """Set the scorer's threshold so that it meets one budget, on average, on new posts."""
    _check_budget(max_false_alarms, min_recall)
    posts = as_posts(texts)
    is_harmful = harmful_rows(labels, scorer.classes, scorer.benign, benign_label=benign_label)
    if len(is_harmful) != len(posts):
        raise HatezooError(
            f"There are {len(posts):,} posts and {len(is_harmful):,} labels. Give one each."
        )
    scores = scorer.harm(score_posts(scorer, posts))
    result = threshold_for_budget(is_harmful, scores, max_false_alarms, min_recall)
    scorer.set_threshold(result.threshold)
    scorer.provenance["calibration"] = result.to_dict()
    return result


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

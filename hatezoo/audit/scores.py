"""The audit's sections on speed, probability calibration and thresholds."""

import time

import numpy as np

from hatezoo.audit.posts import AuditContext, NotRunError, Results
from hatezoo.evaluation.ranking import average_precision, decision_rates, reliability

_STEPS = 20
# Some cleaning steps load their library at the first post that is not ASCII.
_WARM_UP = ["A first post, so that starting the model isn’t timed."]


def speed(context: AuditContext) -> Results:
    """Posts per wall-clock second. It runs first, before other sections warm the caches."""
    posts = context.posts.sample(context.max_posts)
    context.model.score_uncached(_WARM_UP)
    started = time.perf_counter()
    context.model.score_uncached(posts.texts)
    seconds = time.perf_counter() - started
    return {"tested_on": context.describe(posts), "posts_per_second": len(posts.texts) / seconds}


def calibration(context: AuditContext) -> Results:
    """Whether posts that score 0.8 are hateful eight times in ten."""
    posts = context.posts.sample(context.max_posts)
    scores = context.model_for(posts)(posts.texts).scores
    if not _are_probabilities(scores):
        raise NotRunError("The scores are not probabilities: some are below 0 or above 1.")
    rate = float(posts.is_hate.mean())
    return {
        "tested_on": context.describe(posts),
        **reliability(posts.is_hate, scores),
        "constant_brier": rate * (1 - rate),
    }


def thresholds(context: AuditContext) -> Results:
    """Precision, recall and false alarms at evenly spaced thresholds."""
    posts = context.posts.sample(context.max_posts)
    (scores, flagged), truth = context.model.by_harm()(posts.texts), context.should_flag(posts)
    low, high = (0, 1) if _are_probabilities(scores) else (scores.min(), scores.max())
    cutoffs = low + (high - low) * np.arange(1, _STEPS) / _STEPS
    return {
        "tested_on": context.describe(posts),
        "average_precision": average_precision(truth, scores),
        "as_deployed": decision_rates(truth, flagged),
        "steps": [
            {"threshold": cutoff, **decision_rates(truth, scores >= cutoff)}
            for cutoff in cutoffs.tolist()
        ],
    }


def _are_probabilities(scores: np.ndarray) -> bool:
    return bool(scores.min() >= 0 and scores.max() <= 1)

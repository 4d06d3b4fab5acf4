"""Mapping a model's attributes to the scale of Google's Perspective API, by matching quantiles.

The preset's attributes are probabilities at natural rates, and lie well below Perspective's scores.
After the mapping, a threshold flags the same share of comments as it did there. The order of the
comments does not change.
"""

import numpy as np

from hatezoo.data import load_corpus
from hatezoo.scoring.scorer import Scorer
from hatezoo.serving.perspective.attributes import SCALE_KEY

Knots = list[list[float]]
"""Pairs of one of our scores and the score of Perspective's that matches it. Both increase."""

_LEVELS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
# A quantile that rests on fewer comments than this, above or below it, is mostly noise.
_FEWEST_COMMENTS = 5


def fit_perspective_scale(scorer: Scorer) -> None:
    """Store a mapping for each attribute in the provenance of `scorer`, which must be calibrated.

    It is fitted on the even rows of Perspective's published sample. The odd ones measure it.
    """
    sample = load_corpus("perspective-scores")
    ours = scorer.score(sample.texts[::2]).attributes
    scorer.provenance[SCALE_KEY] = {
        name: match_quantiles(scores, np.array(sample.annotations[name][::2]))
        for name, scores in ours.items()
    }


def match_quantiles(ours: np.ndarray, theirs: np.ndarray) -> Knots:
    """For some levels of `theirs`, the value that the same share of `ours` reaches."""
    knots = [[0.0, 0.0]]
    for level in _LEVELS:
        below = int((theirs < level).sum())
        score = float(f"{np.quantile(ours, below / len(theirs)):.6g}")
        if min(below, len(theirs) - below) >= _FEWEST_COMMENTS and knots[-1][0] < score < 1:
            knots.append([score, level])
    return [*knots, [1.0, 1.0]]

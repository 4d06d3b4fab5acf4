"""Mapping a model's attributes to the scale of Google's Perspective API, by matching quantiles.

The preset's attributes are probabilities at natural rates, and lie well below Perspective's scores.
After the mapping, a threshold flags the same share of comments as it did there, unless that would
flag harmless ones. The order of the comments does not change.
"""

from collections.abc import Sequence

import numpy as np

from hatezoo.data import load_corpus
from hatezoo.scoring.scorer import Scorer
from hatezoo.serving.perspective.attributes import SCALE_KEY
from preset.examples import Example
from preset.labels import NEITHER

Knots = list[list[float]]
"""Pairs of one of our scores and the score of Perspective's that matches it. Both increase."""

_LEVELS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
# A quantile that rests on fewer comments than this, above or below it, is mostly noise.
_FEWEST_COMMENTS = 5
# The sample has few threats, so its quantiles alone would stretch small scores into high ones.
# No more than these shares of harmless posts may reach a level.
_FALSE_ALARMS = {0.5: 0.03, 0.6: 0.012, 0.7: 0.004, 0.8: 0.002, 0.9: 0.001, 0.95: 0.0}
# Factors on those shares. The sample has enough of the common kinds, and single words such as
# "bullet" raise a threat's score most.
_LEEWAY = {"toxicity": 5, "insult": 5, "profanity": 5, "threat": 0.5}


def fit_perspective_scale(scorer: Scorer, validation: Sequence[Example]) -> None:
    """Store a mapping for each attribute in the provenance of `scorer`, which must be calibrated.

    It is fitted on the even rows of Perspective's published sample. The odd ones measure it.
    """
    sample = load_corpus("perspective-scores")
    ours = scorer.score(sample.texts[::2]).attributes
    harmless = [one for one in validation if one.allowed == NEITHER]
    scale = scorer.provenance[SCALE_KEY] = {}
    for name, scores in scorer.score([one.text for one in harmless]).attributes.items():
        without = scores[[one.attributes.get(name) == 0 for one in harmless]]
        theirs = np.array(sample.annotations[name][::2])
        scale[name] = match_quantiles(ours[name], theirs, without, _LEEWAY.get(name, 1))


def match_quantiles(
    ours: np.ndarray, theirs: np.ndarray, harmless: np.ndarray, leeway: float = 1
) -> Knots:
    """For some levels of `theirs`, the value that the same share of `ours` reaches.

    A value is raised until few enough of our scores for `harmless` posts reach it.
    """
    knots = [[0.0, 0.0]]
    for level in _LEVELS:
        below = int((theirs < level).sum())
        floor = np.quantile(harmless, max(1 - leeway * _FALSE_ALARMS.get(level, 1), 0))
        score = float(f"{max(np.quantile(ours, below / len(theirs)), floor):.6g}")
        if min(below, len(theirs) - below) >= _FEWEST_COMMENTS and knots[-1][0] < score < 1:
            knots.append([score, level])
    return [*knots, [1.0, 1.0]]

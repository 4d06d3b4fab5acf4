"""The validation rows: which they are, and the threshold that they suggest."""

from collections.abc import Sequence

import numpy as np

MIN_ROWS = 10
"""Fewer validation rows than this would choose an epoch by chance."""

DEFAULT_THRESHOLD = 0.5
_MIN_PER_SIDE = 5
_CANDIDATES = 201
_EPSILON = 1e-7


def hold_out(posts: Sequence[str], targets: np.ndarray, fraction: float, seed: int) -> np.ndarray:
    """A mask of about `fraction` of each class, or of nothing if that would be too few.

    Repeats of a post stay on one side, and every class keeps a row for training.
    """
    first_rows: dict[str, int] = {}
    originals = np.array([first_rows.setdefault(post, row) for row, post in enumerate(posts)])
    distinct = np.random.default_rng(seed).permutation(np.unique(originals))
    chosen: list[int] = []
    for target in np.unique(targets):
        rows = distinct[targets[distinct] == target]
        chosen.extend(rows[: min(max(round(fraction * len(rows)), 1), len(rows) - 1)])
    held = np.isin(originals, chosen)
    is_usable = fraction > 0 and len(chosen) >= MIN_ROWS and np.isin(targets, targets[~held]).all()
    return held if is_usable else np.zeros_like(held)


def choose_threshold(is_harmful: np.ndarray, probabilities: np.ndarray) -> float:
    """The threshold on `probabilities` of harm with the best macro F1, smoothed.

    The exact F1 jumps at every row, and on few rows its peak is luck. So each row counts as partly
    flagged, by how far its log-odds lie from the threshold's; the fewer the rows, the wider the
    blur.
    """
    harmful, harmless = int(is_harmful.sum()), int((~is_harmful).sum())
    clipped = np.clip(probabilities, _EPSILON, 1 - _EPSILON)
    odds = np.log(clipped / (1 - clipped))
    if min(harmful, harmless) < _MIN_PER_SIDE or np.ptp(odds) == 0:
        return DEFAULT_THRESHOLD
    blur = 0.25 * odds.std() * min(harmful, harmless) ** -0.2

    def macro_f1(cut: float) -> float:
        flagged = _sigmoid((odds - cut) / blur)
        hits, passes = flagged[is_harmful].sum(), (1 - flagged[~is_harmful]).sum()
        return hits / (flagged.sum() + harmful) + passes / ((1 - flagged).sum() + harmless)

    return float(_sigmoid(max(np.linspace(odds.min(), odds.max(), _CANDIDATES), key=macro_f1)))


def _sigmoid(x: np.ndarray | float) -> np.ndarray:
    return (1 + np.tanh(x / 2)) / 2

"""Choosing rows. Every function returns row numbers, so that texts and labels cannot part."""

from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

Rows = NDArray[np.intp]


def first_occurrences(items: Iterable[Hashable]) -> Rows:
    """The rows that do not repeat an earlier one."""
    first: dict[Hashable, int] = {}
    for row, item in enumerate(items):
        first.setdefault(item, row)
    return np.array(list(first.values()), dtype=np.intp)


def balance(labels: ArrayLike, seed: int) -> Rows:
    """Sample every class down to the size of the smallest. The rows stay in order."""
    _, codes, sizes = np.unique(np.asarray(labels), return_inverse=True, return_counts=True)
    # Unlike Generator, RandomState promises the same draws in every NumPy release.
    shuffled = np.random.RandomState(seed).permutation(len(codes))
    kept = [shuffled[codes[shuffled] == code][: sizes.min()] for code in range(len(sizes))]
    return np.sort(np.concatenate(kept))


def holdout(size: int, test_share: float, seed: int) -> tuple[Rows, Rows]:
    """Training and test rows, unstratified, as scikit-learn's `train_test_split` draws them."""
    from sklearn.model_selection import train_test_split

    train, test = train_test_split(np.arange(size), test_size=test_share, random_state=seed)
    return train, test


def stratified_folds(labels: ArrayLike, folds: int, seed: int) -> list[tuple[Rows, Rows]]:
    """Training and test rows for each fold, with the classes in the same shares in all."""
    from sklearn.model_selection import StratifiedKFold

    return list(StratifiedKFold(folds, shuffle=True, random_state=seed).split(labels, labels))

"""Duplicate detection, holdout splits and cross-validation folds, all as row indices.

A split never separates a group. `groups` has an id for each row: `group_repeats(texts)` gives a
post and its near-duplicates the same id, and a column of authors or threads works too.

    groups = group_repeats(texts)
    is_held = stratified_holdout(labels, groups, share=0.1, seed=0)
    fold_of = assign_folds(labels, groups, folds=5, seed=0)
"""

import html
import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hatezoo import words
from hatezoo.errors import HatezooError

Rows = NDArray[np.intp]
"""An array of row indices."""
DuplicateKey = Callable[[str], Hashable]
"""Two posts are duplicates if they have the same key. A cleaning pipeline can serve as one."""

_MARKUP = re.compile(r"https?://\S+|@\w+|<\w+>|\brt\b")
_MORE_MARKUP = re.compile(r"\bwww\.\S+|\[(?:url|user)\]", re.IGNORECASE)


def exact_key(text: Hashable) -> Hashable:
    """The key for exact duplicates: the post itself."""
    return text


def letters_key(text: str) -> str:
    """The post's letters and digits in lower case, without its links, mentions or "RT"."""
    return words.letters(_MARKUP.sub("", html.unescape(text).casefold()))


def near_key(text: str) -> str:
    """The key for near-duplicates. It ignores "RT", links, mentions, case, spaces and punctuation.

    For a post without words, such as one of emoji alone, it ignores only spaces.
    """
    # Separated, or else a link or a mention would take a whole Chinese sentence with it.
    text = words.separate(unicodedata.normalize("NFC", text))
    return letters_key(_MORE_MARKUP.sub("", text)) or "".join(text.casefold().split())


def group_repeats(items: Iterable[Hashable], key: Callable[..., Hashable] = near_key) -> Rows:
    """A group id for each row: the index of the first row that has the same `key`."""
    first: dict[Hashable, int] = {}
    return np.array([first.setdefault(key(item), row) for row, item in enumerate(items)], np.intp)


def first_occurrences(items: Iterable[Hashable]) -> Rows:
    """The indices of the rows that are not exact duplicates of an earlier one."""
    return np.unique(group_repeats(items, exact_key))


def repeats_any(
    texts: Iterable[str], others: Iterable[str], key: DuplicateKey = near_key
) -> NDArray:
    """A mask of the `texts` that duplicate one of the `others`."""
    seen = set(map(key, others))
    return np.array([key(text) in seen for text in texts], dtype=bool)


def stratified_holdout(labels: ArrayLike, groups: ArrayLike, share: float, seed: int) -> NDArray:
    """A mask of about `share` of each class's groups: at least one, but never all of them."""
    labels, first_rows = np.asarray(labels), _first_rows(groups)
    shuffled = np.random.default_rng(seed).permutation(np.unique(first_rows))
    chosen: list[int] = []
    for label in np.unique(labels):
        of_class = shuffled[labels[shuffled] == label]
        chosen.extend(of_class[: min(max(round(share * len(of_class)), 1), len(of_class) - 1)])
    return np.isin(first_rows, chosen if share > 0 else [])


def assign_folds(labels: ArrayLike, groups: ArrayLike, folds: int, seed: int) -> Rows:
    """Each row's stratified fold, for small groups such as duplicates, each counted once."""
    labels, first_rows = np.asarray(labels), _first_rows(groups)
    distinct, rng = np.unique(first_rows), np.random.default_rng(seed)
    _check_folds(folds)
    order: list[int] = []
    for label in np.unique(labels).tolist():
        of_class = distinct[labels[distinct] == label]
        if len(of_class) < folds:
            raise HatezooError(
                f"{folds} folds need {folds} different posts of each class, but {label!r} has "
                f"{len(of_class)}. Add posts, or use fewer folds."
            )
        order.extend(rng.permutation(of_class))
    # Round-robin, one class after another, so that the folds are even in size and in classes.
    fold_of = np.zeros(len(labels), dtype=np.intp)
    fold_of[order] = np.arange(len(order)) % folds
    return fold_of[first_rows]


def assign_group_folds(labels: ArrayLike, groups: ArrayLike, folds: int, seed: int) -> Rows:
    """Each row's stratified fold, for groups of any size, such as authors or threads.

    Groups are placed from the largest down, each in the fold that has the fewest of its classes.
    """
    _check_folds(folds)
    _, classes = np.unique(np.asarray(labels), return_inverse=True)
    _, members, sizes = np.unique(_first_rows(groups), return_inverse=True, return_counts=True)
    if len(sizes) < folds:
        raise HatezooError(
            f"{folds} folds need {folds} groups, but there are {len(sizes)}. Use fewer folds."
        )
    shares = np.zeros((len(sizes), classes.max() + 1))
    np.add.at(shares, (members, classes), 1 / np.bincount(classes)[classes])
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    filled, fold_of = np.zeros((folds, shares.shape[1])), np.zeros(len(sizes), dtype=np.intp)
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        fold_of[group] = np.lexsort((filled.sum(axis=1), filled @ shares[group]))[0]
        filled[fold_of[group]] += shares[group]
    return fold_of[members]


def stratified_sample(labels: ArrayLike, size: int, seed: int) -> Rows:
    """A stratified sample of `size` rows, with at least two of each class.

    With the same seed, a smaller sample is a subset of a larger one.
    """
    _, classes, counts = np.unique(np.asarray(labels), return_inverse=True, return_counts=True)
    rng, position = np.random.default_rng(seed), np.zeros(len(classes))
    for code, count in enumerate(counts):
        order = rng.permutation(count)
        position[classes == code] = np.where(order < 2, 0, order / count)
    return np.sort(np.argsort(position, kind="stable")[:size])


def balance(labels: ArrayLike, seed: int) -> Rows:
    """Undersample every class to the size of the smallest. The rows stay in order."""
    _, codes, sizes = np.unique(np.asarray(labels), return_inverse=True, return_counts=True)
    # Unlike Generator, RandomState promises the same draws in every NumPy release.
    shuffled = np.random.RandomState(seed).permutation(len(codes))
    kept = [shuffled[codes[shuffled] == code][: sizes.min()] for code in range(len(sizes))]
    return np.sort(np.concatenate(kept))


def holdout(size: int, test_share: float, seed: int) -> tuple[Rows, Rows]:
    """Training and test rows as in the papers: not stratified, and ignoring duplicates."""
    from sklearn.model_selection import train_test_split

    train, test = train_test_split(np.arange(size), test_size=test_share, random_state=seed)
    return train, test


def stratified_folds(labels: ArrayLike, folds: int, seed: int) -> list[tuple[Rows, Rows]]:
    """Each fold's training and test rows as in the papers, which ignore duplicates."""
    from sklearn.model_selection import StratifiedKFold

    return list(StratifiedKFold(folds, shuffle=True, random_state=seed).split(labels, labels))


def _first_rows(groups: ArrayLike) -> Rows:
    return group_repeats(np.asarray(groups).tolist(), exact_key)


def _check_folds(folds: int) -> None:
    if folds < 2:
        raise HatezooError(f"Cross-validation needs at least 2 folds, not {folds}.")

"""The posts, labels and weights that a caller passes to `fit`, validated and normalised."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from hatezoo.data.labels import LabelTable, as_column, as_label_table
from hatezoo.data.posts import as_posts, encode_labels, find_benign
from hatezoo.errors import HatezooError, unknown_choice
from hatezoo.training.options import ClassWeight, Options


@dataclass(frozen=True, kw_only=True)
class TrainingSet:
    """Labelled posts. Indexing by a mask or by row numbers gives a subset.

    Attributes:
        classes: The classes, or the names of the label columns.
        benign: The index of the harmless class; None with several labels a post.
        targets: Each post's class index; or a column for each label, of 0, 1 and NaN.
        sample_weights: The caller's weight for each post.
    """

    classes: list[Any]
    benign: int | None
    posts: np.ndarray
    targets: np.ndarray
    sample_weights: np.ndarray
    class_weight: ClassWeight

    def __len__(self) -> int:
        return len(self.posts)

    def __getitem__(self, rows: np.ndarray) -> Self:
        columns = ("posts", "targets", "sample_weights")
        return replace(self, **{name: getattr(self, name)[rows] for name in columns})

    @property
    def multi_label(self) -> bool:
        """Whether there is a column for each label."""
        return self.benign is None

    @property
    def indicators(self) -> np.ndarray:
        """A column of 0 and 1 for each class or label, with NaN where a label is missing."""
        return self.targets if self.multi_label else np.eye(len(self.classes))[self.targets]

    @property
    def counts(self) -> np.ndarray:
        """How many posts have each class or label."""
        return (self.indicators == 1).sum(axis=0)

    @property
    def strata(self) -> np.ndarray:
        """The key for stratified splits: each post's class, or its rarest label, or -1 for none."""
        if not self.multi_label:
            return self.targets
        has = self.targets == 1
        return np.where(has.any(axis=1), np.where(has, self.counts, np.inf).argmin(axis=1), -1)

    @property
    def is_learnable(self) -> bool:
        """Whether every class has a post, or every label has both a 0 and a 1."""
        has_zeros = not self.multi_label or (self.targets == 0).any(axis=0).all()
        return bool(has_zeros and self.counts.all())

    def loss_weights(self) -> np.ndarray:
        """Sample weights times class weights, in the shape of `targets`. A missing label gets 0."""
        if isinstance(self.class_weight, Mapping):
            given = np.array([float(self.class_weight.get(name, 1)) for name in self.classes])
        else:
            given = np.ones(len(self.classes))
        if not self.multi_label:
            return self._weighted(self.targets, self.sample_weights, given)
        weights = np.zeros(self.targets.shape)
        for label, column in enumerate(self.targets.T):
            known = ~np.isnan(column)
            weights[known, label] = self._weighted(
                column[known].astype(int), self.sample_weights[known], np.array([1, given[label]])
            )
        return weights

    def _weighted(self, targets: np.ndarray, weights: np.ndarray, given: np.ndarray) -> np.ndarray:
        if self.class_weight == "balanced":
            totals = np.bincount(targets, weights)
            return weights * (weights.sum() / (len(given) * totals[targets]))
        return weights * given[targets]


def training_set(texts: Any, labels: Any, sample_weight: Any, options: Options) -> TrainingSet:
    """Validate the arguments of `fit`. Rows with a weight of 0, or with no label, are dropped."""
    posts = np.array(as_posts(texts), dtype=object)
    weights = _sample_weights(sample_weight, len(posts))
    is_used = weights > 0
    if (table := as_label_table(labels, len(posts))) is not None:
        _check_table(table, options)
        classes, targets, benign = table.names, table.values, None
        is_used &= ~np.isnan(targets).all(axis=1)
    else:
        classes, targets = encode_labels(labels, len(posts))
        benign = benign_index(options.benign_label, classes, targets[is_used])
    for label in options.class_weight if isinstance(options.class_weight, Mapping) else ():
        if label not in classes:
            raise unknown_choice("label in class_weight", label, map(repr, classes))
    used = TrainingSet(
        classes=classes,
        benign=benign,
        posts=posts,
        targets=targets,
        sample_weights=weights,
        class_weight=options.class_weight,
    )[is_used]
    if not used.is_learnable:
        raise HatezooError("sample_weight is 0 for every post of a class. Drop the class instead.")
    return used


def benign_index(label: Any, classes: list[Any], targets: np.ndarray) -> int:
    """The index of `label` in `classes`. None finds the harmless class."""
    if label is None:
        return find_benign(classes, targets)
    if label not in classes:
        raise unknown_choice("benign_label", label, map(repr, classes))
    return classes.index(label)


def _check_table(table: LabelTable, options: Options) -> None:
    if len(table.names) < 2:
        raise HatezooError("A table of labels needs two columns or more. Give one as a list.")
    if options.benign_label is not None:
        raise HatezooError(
            "With several label columns there is no benign label: a harmless post has 0 in each. "
            "Leave benign_label out."
        )
    for name, column in zip(table.names, table.values.T, strict=True):
        ones, zeros = int((column == 1).sum()), int((column == 0).sum())
        if min(ones, zeros) < 2:
            raise HatezooError(
                f"The label {name!r} is 1 on {ones:,} posts and 0 on {zeros:,}. "
                "Training needs two of each: add posts, or drop the column."
            )


def _sample_weights(given: Any, posts: int) -> np.ndarray:
    if given is None:
        return np.ones(posts)
    column = as_column(given, "sample weights")
    if len(column) != posts:
        raise HatezooError(
            f"There are {posts:,} posts and {len(column):,} sample weights. Give one each."
        )
    problem = HatezooError("sample_weight must hold finite numbers that are not negative.")
    try:
        weights = np.array(column, dtype=np.float64).reshape(posts)
    except (TypeError, ValueError) as error:
        raise problem from error
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise problem
    return weights

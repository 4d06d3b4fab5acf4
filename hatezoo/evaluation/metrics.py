"""Precision, recall, F1 and AUC, for each class or label and averaged."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hatezoo.errors import HatezooError
from hatezoo.evaluation.ranking import auc


@dataclass(frozen=True)
class ClassScores:
    """One class against the rest. None marks a score that these posts leave undefined.

    Attributes:
        precision: None if the class is never predicted.
        recall: None if no post has the class.
        f1: None if both are.
        support: How many posts have the class.
        auc: None if no post, or every post, has the class.
    """

    precision: float | None
    recall: float | None
    f1: float | None
    support: int
    auc: float | None


@dataclass(frozen=True)
class AverageScores:
    """A mean over the classes that are among the labels or the predictions.

    An undefined precision or recall counts as 0, as in scikit-learn, so that a model gains
    nothing by never predicting a class. AUC is averaged over the classes that have one.
    """

    precision: float
    recall: float
    f1: float
    auc: float | None


@dataclass(frozen=True)
class Metrics:
    """How well predictions match labels. `confusion[i][j]` counts class i predicted as j."""

    classes: list[str]
    support: int
    accuracy: float
    per_class: dict[str, ClassScores]
    macro: AverageScores
    weighted: AverageScores
    confusion: list[list[int]]

    def to_dict(self) -> dict[str, Any]:
        """The scores as JSON data."""
        return asdict(self)


@dataclass(frozen=True)
class LabelMetrics:
    """How well predictions match a table of labels.

    Attributes:
        support: The number of posts.
        labelled: For each label, on how many posts it is not missing.
        macro: The mean over the labels that some post has or is given.
        micro: The scores of all the cells together.
    """

    support: int
    labelled: dict[str, int]
    per_label: dict[str, ClassScores]
    macro: AverageScores
    micro: AverageScores

    def to_dict(self) -> dict[str, Any]:
        """The scores as JSON data."""
        return asdict(self)


def classification_metrics(
    labels: ArrayLike,
    probabilities: ArrayLike,
    classes: Sequence[str],
    predictions: ArrayLike | None = None,
) -> Metrics:
    """Score predictions against labels, both given as indices into `classes`.

    Args:
        probabilities: A row for each post and a column for each class.
        predictions: What was decided, if that is not simply the likeliest class.
    """
    names = [str(name) for name in classes]
    truth = class_indices(labels, len(names))
    scores = np.asarray(probabilities, dtype=np.float64)
    if scores.shape != (len(truth), len(names)):
        raise HatezooError(
            f"The probabilities have shape {scores.shape}. Give a row for each of the "
            f"{len(truth):,} labels and a column for each of the {len(names)} classes."
        )
    decided = scores.argmax(axis=1) if predictions is None else predictions
    confusion = confusion_matrix(truth, decided, len(names))
    each = _class_scores(truth, scores, class_indices(decided))
    return Metrics(
        classes=names,
        support=len(truth),
        accuracy=float(confusion.trace() / len(truth)),
        per_class=dict(zip(names, each, strict=True)),
        macro=_average(each),
        weighted=_average(each, by_support=True),
        confusion=confusion.tolist(),
    )


def label_metrics(
    truth: np.ndarray, probabilities: np.ndarray, names: Sequence[Any], predictions: np.ndarray
) -> LabelMetrics:
    """Score `predictions` of 0 and 1. Each array has a row per post and a column per label."""
    if not (known := ~np.isnan(truth)).any():
        raise HatezooError("There are no labels to score against. Give at least one 0 or 1.")

    def scores(*cells: Any) -> ClassScores:
        if not len(yes := probabilities[cells]):
            return ClassScores(precision=None, recall=None, f1=None, support=0, auc=None)
        own, decided = (one[cells].astype(int) for one in (truth, predictions))
        return _class_scores(own, np.column_stack([1 - yes, yes]), decided)[1]

    per_label = {str(name): scores(known[:, at], at) for at, name in enumerate(names)}
    return LabelMetrics(
        support=len(truth),
        labelled=dict(zip(per_label, known.sum(axis=0).tolist(), strict=True)),
        per_label=per_label,
        macro=_average(per_label.values()),
        micro=_average([scores(known)]),
    )


def _class_scores(truth: np.ndarray, scores: np.ndarray, decided: np.ndarray) -> list[ClassScores]:
    """For each class, which is a column of `scores`."""
    from sklearn.metrics import precision_recall_fscore_support

    if not np.isfinite(scores).all():
        raise HatezooError("Some probabilities are not numbers. Train with a lower learning_rate.")
    labels, found = range(scores.shape[1]), []
    rates = precision_recall_fscore_support(truth, decided, labels=labels, zero_division=np.nan)
    for at, own in enumerate(scores.T):
        precision, recall, f1 = (None if np.isnan(one[at]) else float(one[at]) for one in rates[:3])
        ranked = auc(own[truth == at], own[truth != at])
        found.append(ClassScores(precision, recall, f1, int(rates[3][at]), ranked))
    return found


def _average(classes: Iterable[ClassScores], by_support: bool = False) -> AverageScores:
    def mean(name: str, among: list[ClassScores]) -> float:
        values = [getattr(one, name) or 0 for one in among]
        weights = [one.support if by_support else 1 for one in among]
        return float(np.average(values, weights=weights)) if among else 0.0

    present = [one for one in classes if one.f1 is not None]
    ranked = [one for one in present if one.auc is not None]
    precision, recall, f1 = (mean(name, present) for name in ("precision", "recall", "f1"))
    return AverageScores(precision, recall, f1, mean("auc", ranked) if ranked else None)


def confusion_matrix(labels: ArrayLike, predictions: ArrayLike, num_classes: int) -> np.ndarray:
    """Counts, with a row for each true class and a column for each predicted one."""
    truth = class_indices(labels, num_classes)
    decided = class_indices(predictions, num_classes, length=len(truth))
    cells = np.bincount(truth * num_classes + decided, minlength=num_classes**2)
    return cells.reshape(num_classes, num_classes)


def f1_scores(confusion: np.ndarray) -> np.ndarray:
    """Each class's F1, or NaN, from a confusion matrix or a stack of them."""
    hits = confusion.diagonal(axis1=-2, axis2=-1)
    with np.errstate(invalid="ignore"):
        return 2 * hits / (confusion.sum(axis=-1) + confusion.sum(axis=-2))


def weighted_f1(confusion: np.ndarray) -> np.ndarray:
    """F1 averaged by support, from a confusion matrix or a stack of them."""
    support = confusion.sum(axis=-1)
    return np.nansum(f1_scores(confusion) * support, axis=-1) / support.sum(axis=-1)


def class_indices(
    values: ArrayLike, num_classes: int | None = None, *, length: int | None = None
) -> np.ndarray:
    """`values` as a checked array of class indices."""
    indices = np.asarray(values)
    if indices.size == 0:
        raise HatezooError("There are no posts to score. Give at least one.")
    if indices.ndim != 1 or indices.dtype.kind not in "biu" or indices.min() < 0:
        raise HatezooError("Labels and predictions must be class indices, one for each post.")
    if num_classes is not None and indices.max() >= num_classes:
        raise HatezooError(f"{indices.max()} is not the index of one of {num_classes} classes.")
    if length is not None and len(indices) != length:
        raise HatezooError(f"There are {length:,} labels but {len(indices):,} predictions.")
    return indices.astype(np.int64)

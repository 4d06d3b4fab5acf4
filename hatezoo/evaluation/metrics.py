"""Precision, recall, F1 and AUC, for each class or label and averaged."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from hatezoo.errors import HatezooError
from hatezoo.evaluation import ranking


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

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """The reverse of `to_dict`."""
        per_class = {name: ClassScores(**scores) for name, scores in data["per_class"].items()}
        averages = {name: AverageScores(**data[name]) for name in ("macro", "weighted")}
        return cls(**{**data, "per_class": per_class, **averages})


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
    from sklearn.metrics import precision_recall_fscore_support

    names = [str(name) for name in classes]
    truth = class_indices(labels, len(names))
    scores = np.asarray(probabilities, dtype=np.float64)
    if scores.shape != (len(truth), len(names)):
        raise HatezooError(
            f"The probabilities have shape {scores.shape}. Give a row for each of the "
            f"{len(truth):,} labels and a column for each of the {len(names)} classes."
        )
    if not np.isfinite(scores).all():
        raise HatezooError("Some probabilities are not numbers. Train with a lower learning_rate.")
    decided = scores.argmax(axis=1) if predictions is None else predictions
    confusion = confusion_matrix(truth, decided, len(names))

    precision, recall, f1, support = precision_recall_fscore_support(
        truth, class_indices(decided), labels=range(len(names)), zero_division=np.nan
    )
    sides = ((own[truth == at], own[truth != at]) for at, own in enumerate(scores.T))
    auc = np.array([ranking.auc(*pair) for pair in sides], dtype=float)

    def average(weights: np.ndarray) -> AverageScores:
        def mean(values: np.ndarray) -> float:
            return float(np.average(np.nan_to_num(values), weights=weights))

        known = ~np.isnan(auc)
        mean_auc = float(np.average(auc[known], weights=weights[known])) if known.any() else None
        return AverageScores(mean(precision), mean(recall), mean(f1), mean_auc)

    per_class = {
        name: ClassScores(
            precision=_defined(precision[index]),
            recall=_defined(recall[index]),
            f1=_defined(f1[index]),
            support=int(support[index]),
            auc=_defined(auc[index]),
        )
        for index, name in enumerate(names)
    }
    return Metrics(
        classes=names,
        support=len(truth),
        accuracy=float(confusion.trace() / len(truth)),
        per_class=per_class,
        macro=average(~np.isnan(f1)),
        weighted=average(support),
        confusion=confusion.tolist(),
    )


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


def _defined(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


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

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        """The reverse of `to_dict`."""
        per_label = {name: ClassScores(**scores) for name, scores in data["per_label"].items()}
        averages = {name: AverageScores(**data[name]) for name in ("macro", "micro")}
        return cls(**{**data, "per_label": per_label, **averages})


def label_metrics(
    truth: np.ndarray, probabilities: np.ndarray, names: Sequence[Any], predictions: np.ndarray
) -> LabelMetrics:
    """Score `predictions` of 0 and 1. Each array has a row per post and a column per label."""
    if np.isnan(truth).all():
        raise HatezooError("There are no labels to score against. Give at least one 0 or 1.")
    columns = zip(names, truth.T, probabilities.T, predictions.T, strict=True)
    per_label = {str(name): _binary_scores(*column) for name, *column in columns}
    pooled = _binary_scores(truth.ravel(), probabilities.ravel(), predictions.ravel())
    return LabelMetrics(
        support=len(truth),
        labelled=dict(zip(per_label, (~np.isnan(truth)).sum(axis=0).tolist(), strict=True)),
        per_label=per_label,
        macro=_average(list(per_label.values())),
        micro=_average([pooled]),
    )


def _binary_scores(truth: np.ndarray, scores: np.ndarray, decided: np.ndarray) -> ClassScores:
    known = ~np.isnan(truth)
    if not known.any():
        return ClassScores(precision=None, recall=None, f1=None, support=0, auc=None)
    both = np.column_stack([1 - scores[known], scores[known]])
    metrics = classification_metrics(truth[known] == 1, both, ["no", "yes"], decided[known])
    return metrics.per_class["yes"]


def _average(labels: list[ClassScores]) -> AverageScores:
    present = [
        (one.precision or 0, one.recall or 0, one.f1) for one in labels if one.f1 is not None
    ]
    precision, recall, f1 = np.mean(present or [(0, 0, 0)], axis=0).tolist()
    aucs = [one.auc for one in labels if one.auc is not None]
    return AverageScores(precision, recall, f1, float(np.mean(aucs)) if aucs else None)

"""A model's scores on labelled posts, with their intervals, as data and as text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from hatezoo.data.labels import (
    LabelTable,
    as_label_table,
    class_index,
    harmful_rows,
    label_column,
    match_labels,
)
from hatezoo.errors import HatezooError, unknown_choice
from hatezoo.evaluation.metrics import (
    AverageScores,
    ClassScores,
    LabelMetrics,
    Metrics,
    classification_metrics,
    label_metrics,
)
from hatezoo.evaluation.significance import Interval, bootstrap_intervals, label_intervals
from hatezoo.reports.tables import text_table

_ATTRIBUTE_THRESHOLD = 0.5
_BATCH_SIZE = 1024


class Model(Protocol):
    """What evaluation needs of a trained model."""

    @property
    def classes(self) -> Sequence[Any]: ...
    def probabilities(self, texts: Sequence[str]) -> np.ndarray: ...
    def decide(self, probabilities: np.ndarray) -> np.ndarray: ...


class FlaggingModel(Model, Protocol):
    """A model that can also be tested on labels other than its classes, such as a `Scorer`."""

    @property
    def benign(self) -> int | None: ...
    @property
    def attributes(self) -> Sequence[str]: ...
    def score(self, texts: Sequence[str]) -> Any: ...
    def harm(self, probabilities: np.ndarray) -> np.ndarray: ...
    def flagged(self, probabilities: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class Report:
    """Metrics with 95% bootstrap intervals. A cross-validation also has each fold's metrics."""

    metrics: Metrics
    intervals: dict[str, Interval]
    folds: Sequence[Metrics] = ()

    def to_dict(self) -> dict[str, Any]:
        """The report as JSON data."""
        intervals = {name: list(interval) for name, interval in self.intervals.items()}
        folds = {"folds": [fold.to_dict() for fold in self.folds]} if self.folds else {}
        return {**self.metrics.to_dict(), "intervals": intervals, **folds}

    def __str__(self) -> str:
        tables = [class_table(self.metrics), self._summary(), _confusion_table(self.metrics)]
        return "\n\n".join(tables)

    def _summary(self) -> str:
        header = ["", "score", "95% interval"]
        rows = [header + (["fold mean", "fold s.d."] if self.folds else [])]
        for name, score in _headline(self.metrics).items():
            row = _with_interval(name, score, self.intervals[name])
            if by_fold := [_headline(fold)[name] for fold in self.folds]:
                row += [f"{np.mean(by_fold):.3f}", f"{np.std(by_fold, ddof=1):.3f}"]
            rows.append(row)
        return text_table(rows[0], rows[1:])


@dataclass(frozen=True)
class LabelReport:
    """The metrics for several labels a post, with 95% bootstrap intervals."""

    metrics: LabelMetrics
    intervals: dict[str, Interval]

    def to_dict(self) -> dict[str, Any]:
        """The report as JSON data."""
        intervals = {name: list(interval) for name, interval in self.intervals.items()}
        return {**self.metrics.to_dict(), "intervals": intervals}

    def __str__(self) -> str:
        scores = {"macro_f1": self.metrics.macro.f1, "micro_f1": self.metrics.micro.f1}
        rows = (_with_interval(name, f1, self.intervals[name]) for name, f1 in scores.items())
        summary = text_table(["", "score", "95% interval"], rows)
        return f"{_label_table(self.metrics)}\n\n{summary}"


def evaluate_model(
    model: FlaggingModel,
    texts: Sequence[str],
    labels: Any,
    *,
    benign_label: Any = None,
    seed: int = 0,
) -> Report | LabelReport:
    """Score a trained model on labelled posts.

    Args:
        labels: The model's classes, in any spelling. Or labels of one's own, such as `ok` and
            `removed`, which test its flags. Or a table of 0, 1 and missing, whose columns are
            named as a multi-label model's labels or as attributes.
        benign_label: Among labels of one's own, that of the harmless posts.
    """
    if (table := as_label_table(labels, len(texts))) is not None:
        return _label_report(model, texts, table, seed)
    labels = label_column(labels)
    if _are_model_classes(model, labels, benign_label):
        classes, truth = model.classes, match_labels(labels, model.classes)
        probabilities = score_posts(model, texts)
        predictions = model.decide(probabilities)
    else:
        truth = harmful_rows(labels, model.classes, model.benign, benign_label=benign_label)
        classes = _binary_class_names(labels, truth)
        own = score_posts(model, texts)
        probabilities = np.column_stack([1 - model.harm(own), model.harm(own)])
        predictions = model.flagged(own)
    metrics = classification_metrics(truth, probabilities, classes, predictions)
    return Report(metrics, bootstrap_intervals(truth, predictions, seed=seed))


def _are_model_classes(model: FlaggingModel, labels: list[Any], benign_label: Any) -> bool:
    return (
        model.benign is not None
        and all(class_index(label, model.classes) is not None for label in set(labels))
        and (benign_label is None or class_index(benign_label, model.classes) == model.benign)
    )


def _binary_class_names(labels: list[Any], is_harmful: np.ndarray) -> list[str]:
    benign = str(labels[is_harmful.argmin()])
    others = {str(labels[row]) for row in np.flatnonzero(is_harmful)}
    return [benign, others.pop() if len(others) == 1 else f"not {benign}"]


def _label_report(
    model: FlaggingModel, texts: Sequence[str], table: LabelTable, seed: int
) -> LabelReport:
    labels = list(model.classes) if model.benign is None else []
    known = [*labels, *(name for name in model.attributes if class_index(name, labels) is None)]
    if not known:
        raise HatezooError("This model gives one class a post. Test it on one label column.")
    for name in table.names:
        if class_index(name, known) is None:
            raise unknown_choice("label column", name, known)
    scores = model.score(texts)
    own = list(scores.probabilities.T) if labels else []
    probabilities = np.column_stack(own + [scores.attributes[name] for name in known[len(own) :]])
    predictions = probabilities >= _ATTRIBUTE_THRESHOLD
    if labels:
        predictions[:, : len(labels)] = model.decide(scores.probabilities)
    columns = match_labels(table.names, known)
    probabilities, predictions = probabilities[:, columns], predictions[:, columns].astype(int)
    metrics = label_metrics(table.values, probabilities, table.names, predictions)
    return LabelReport(metrics, label_intervals(table.values, predictions, seed))


def score_posts(model: Model, texts: Sequence[str]) -> np.ndarray:
    """Class probabilities, worked out in batches to bound memory."""
    batches = [np.empty((0, len(model.classes)))]
    for start in range(0, len(texts), _BATCH_SIZE):
        batches.append(model.probabilities(texts[start : start + _BATCH_SIZE]))
    return np.concatenate(batches)


def _headline(metrics: Metrics) -> dict[str, float]:
    return {
        "accuracy": metrics.accuracy,
        "macro_f1": metrics.macro.f1,
        "weighted_f1": metrics.weighted.f1,
    }


def scores_table(scores: Mapping[str, Any]) -> str:
    """The scores that a model records in training, as lines of text."""
    if "per_label" in scores:
        return _label_table(LabelMetrics.from_dict(scores))
    return class_table(Metrics.from_dict(scores))


def baselines_table(cross_validation: Mapping[str, Any]) -> str:
    """An adapted model's cross-validated AUC beside its two baselines', as lines of text."""
    headings = {"adapted": "this model", "tfidf": "TF-IDF alone", "pretrained": "unchanged"}
    rows = (
        [label, *(_figure(scores[model]) for model in headings)]
        for label, scores in cross_validation["auc"].items()
    )
    return text_table(["AUC", *headings.values()], rows)


def class_table(metrics: Metrics) -> str:
    """Each class's scores and their averages, as lines of text."""
    return text_table(
        ["", "precision", "recall", "F1", "AUC", "posts"],
        [
            *(_row(name, scores, scores.support) for name, scores in metrics.per_class.items()),
            _row("macro average", metrics.macro, metrics.support),
            _row("weighted average", metrics.weighted, metrics.support),
        ],
    )


def _label_table(metrics: LabelMetrics) -> str:
    labels = metrics.per_label.items()
    return text_table(
        ["", "precision", "recall", "F1", "AUC", "positive", "labelled"],
        [
            *(_row(name, one, one.support, metrics.labelled[name]) for name, one in labels),
            [*_row("macro average", metrics.macro), "", f"{metrics.support:,}"],
            [*_row("micro average", metrics.micro), "", f"{metrics.support:,}"],
        ],
    )


def _row(name: str, scores: ClassScores | AverageScores, *counts: int) -> list[str]:
    values = (scores.precision, scores.recall, scores.f1, scores.auc)
    return [name, *map(_figure, values), *(f"{count:,}" for count in counts)]


def _figure(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.3f}"


def _with_interval(name: str, score: float, interval: Interval) -> list[str]:
    return [
        name.replace("_f1", " F1"),
        f"{score:.3f}",
        f"{interval.low:.3f} to {interval.high:.3f}",
    ]


def _confusion_table(metrics: Metrics) -> str:
    rows = (
        [name, *(f"{count:,}" for count in counts)]
        for name, counts in zip(metrics.classes, metrics.confusion, strict=True)
    )
    return text_table(["true \\ predicted", *metrics.classes], rows)

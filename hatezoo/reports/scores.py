"""A model's scores on labelled posts, with their intervals, as data and as text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hatezoo.evaluation.metrics import (
    AverageScores,
    ClassScores,
    LabelMetrics,
    Metrics,
)
from hatezoo.evaluation.significance import Interval
from hatezoo.reports.tables import text_table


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

"""A model's scores on labelled posts, with their intervals, as data and as text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hatezoo.evaluation.metrics import LabelMetrics, Metrics
from hatezoo.evaluation.significance import Interval
from hatezoo.reports.tables import paragraphs, text_table

_COLUMNS = {"precision": "precision", "recall": "recall", "f1": "F1", "auc": "AUC"}


@dataclass(frozen=True)
class Report:
    """Metrics with 95% bootstrap intervals. A cross-validation also has each fold's metrics."""

    metrics: Metrics | LabelMetrics
    intervals: dict[str, Interval]
    folds: Sequence[Metrics] = ()

    def to_dict(self) -> dict[str, Any]:
        """The report as JSON data."""
        intervals = {name: list(interval) for name, interval in self.intervals.items()}
        folds = {"folds": [fold.to_dict() for fold in self.folds]} if self.folds else {}
        return {**self.metrics.to_dict(), "intervals": intervals, **folds}

    def __str__(self) -> str:
        return paragraphs(scores_table(self.metrics.to_dict()), self._summary(), self._confusion())

    def _summary(self) -> str:
        rows = []
        for name, (low, high) in self.intervals.items():
            score, *by_fold = (
                one.accuracy if name == "accuracy" else getattr(one, name.removesuffix("_f1")).f1
                for one in list[Any]([self.metrics, *self.folds])
            )
            spread = map(_figure, [np.mean(by_fold), np.std(by_fold, ddof=1)] if by_fold else [])
            interval = f"{low:.3f} to {high:.3f}"
            rows.append([name.replace("_f1", " F1"), _figure(score), interval, *spread])
        over_folds = ["fold mean", "fold s.d."] if self.folds else []
        return text_table(["", "score", "95% interval", *over_folds], rows)

    def _confusion(self) -> str:
        if isinstance(self.metrics, LabelMetrics):
            return ""
        classes = self.metrics.classes
        rows = ([name, *own] for name, own in zip(classes, self.metrics.confusion, strict=True))
        return text_table(["true \\ predicted", *classes], rows)


def scores_table(scores: Mapping[str, Any]) -> str:
    """Each class's or label's scores and their averages, from the `to_dict` that a model keeps."""

    def row(name: str, own: Mapping[str, Any], *counts: object) -> list[object]:
        return [name, *(_figure(own[column]) for column in _COLUMNS), *counts]

    header, posts = ["", *_COLUMNS.values()], scores["support"]
    if "per_label" in scores:
        labels = scores["per_label"].items()
        rows = [row(name, one, one["support"], scores["labelled"][name]) for name, one in labels]
        rows += (row(f"{how} average", scores[how], "", posts) for how in ("macro", "micro"))
        return text_table([*header, "positive", "labelled"], rows)
    rows = [row(name, one, one["support"]) for name, one in scores["per_class"].items()]
    rows += (row(f"{how} average", scores[how], posts) for how in ("macro", "weighted"))
    return text_table([*header, "posts"], rows)


def baselines_table(cross_validation: Mapping[str, Any]) -> str:
    """An adapted model's cross-validated AUC beside its two baselines', as lines of text."""
    headings = {"adapted": "this model", "tfidf": "TF-IDF alone", "pretrained": "unchanged"}
    rows = (
        [label, *(_figure(scores[model]) for model in headings)]
        for label, scores in cross_validation["auc"].items()
    )
    return text_table(["AUC", *headings.values()], rows)


def _figure(value: Any) -> str:
    return "n/a" if value is None else f"{value:.3f}"

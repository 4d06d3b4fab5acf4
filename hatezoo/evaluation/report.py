"""A model's scores on labelled posts, with their intervals, as data and as text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from rich.cells import cell_len

from hatezoo.console import printable
from hatezoo.data.tables import label_key
from hatezoo.errors import HatezooError
from hatezoo.evaluation.metrics import AverageScores, ClassScores, Metrics, classification_metrics
from hatezoo.evaluation.significance import Interval, bootstrap_intervals

_BATCH_SIZE = 1024


class Model(Protocol):
    """What evaluation needs of a trained model."""

    @property
    def classes(self) -> Sequence[Any]: ...
    def probabilities(self, texts: Sequence[str]) -> np.ndarray: ...
    def decide(self, probabilities: np.ndarray) -> np.ndarray: ...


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
            low, high = self.intervals[name]
            row = [name.replace("_f1", " F1"), f"{score:.3f}", f"{low:.3f} to {high:.3f}"]
            if by_fold := [_headline(fold)[name] for fold in self.folds]:
                row += [f"{np.mean(by_fold):.3f}", f"{np.std(by_fold, ddof=1):.3f}"]
            rows.append(row)
        return _aligned(rows)


def evaluate_model(
    model: Model, texts: Sequence[str], labels: Sequence[Any], *, seed: int = 0
) -> Report:
    """Score a trained model on labelled posts. Labels need not be spelled just as its classes."""
    truth = match_labels(labels, model.classes)
    probabilities = score_posts(model, texts)
    predictions = model.decide(probabilities)
    metrics = classification_metrics(truth, probabilities, model.classes, predictions)
    return Report(metrics, bootstrap_intervals(truth, predictions, seed=seed))


def score_posts(model: Model, texts: Sequence[str]) -> np.ndarray:
    """Class probabilities, worked out in batches to bound memory."""
    batches = [np.empty((0, len(model.classes)))]
    for start in range(0, len(texts), _BATCH_SIZE):
        batches.append(model.probabilities(texts[start : start + _BATCH_SIZE]))
    return np.concatenate(batches)


def match_labels(labels: Sequence[Any], classes: Sequence[Any]) -> np.ndarray:
    """Each label's index among `classes`: of the same spelling, or else the same `label_key`."""
    names = [str(name) for name in classes]
    keys = [label_key(name) for name in classes]
    index_of = {}
    for label in dict.fromkeys(labels):
        if str(label) in names:
            index_of[label] = names.index(str(label))
        elif keys.count(label_key(label)) == 1:
            index_of[label] = keys.index(label_key(label))
        else:
            raise HatezooError(
                f"The label {str(label)[:60]!r} is not one of the model's classes: "
                f"{', '.join(names)}. Rename it, or use a model trained on these labels. "
                "To test hate against the rest, use 'hatezoo audit --on FILE'."
            )
    return np.array([index_of[label] for label in labels], dtype=np.int64)


def _headline(metrics: Metrics) -> dict[str, float]:
    return {
        "accuracy": metrics.accuracy,
        "macro_f1": metrics.macro.f1,
        "weighted_f1": metrics.weighted.f1,
    }


def class_table(metrics: Metrics) -> str:
    """Each class's scores and their averages, as lines of text."""

    def row(name: str, scores: ClassScores | AverageScores, support: int) -> list[str]:
        values = (scores.precision, scores.recall, scores.f1, scores.auc)
        return [name, *("n/a" if v is None else f"{v:.3f}" for v in values), f"{support:,}"]

    return _aligned(
        [
            ["", "precision", "recall", "F1", "AUC", "posts"],
            *(row(name, scores, scores.support) for name, scores in metrics.per_class.items()),
            row("macro average", metrics.macro, metrics.support),
            row("weighted average", metrics.weighted, metrics.support),
        ]
    )


def _confusion_table(metrics: Metrics) -> str:
    rows = (
        [name, *(f"{count:,}" for count in counts)]
        for name, counts in zip(metrics.classes, metrics.confusion, strict=True)
    )
    return _aligned([["true \\ predicted", *metrics.classes], *rows])


def _aligned(rows: Iterable[Sequence[str]]) -> str:
    """A table with its first column to the left and the others to the right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    lines = []
    for row in cells:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        others = (gap + cell for gap, cell in zip(gaps[1:], row[1:], strict=True))
        lines.append("  ".join([row[0] + gaps[0], *others]))
    return "\n".join(lines)

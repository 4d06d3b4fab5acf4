"""Training and timing any scikit-learn estimator over raw text on a dataset's splits."""

import math
import pickle
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from hatezoo.classifier import HateClassifier
from hatezoo.console import note
from hatezoo.data.labels import match_labels
from hatezoo.data.splits import assign_folds, group_repeats
from hatezoo.evaluation.metrics import classification_metrics
from hatezoo.evaluation.significance import bootstrap_intervals
from hatezoo.experiments.folds import CV, Dataset, FoldRunner, Split
from hatezoo.experiments.jobs import Arrays
from hatezoo.reports.scores import Report, score_posts

COSTS = {
    "training_cpu_seconds": "training, CPU s",
    "posts_per_cpu_second": "posts per CPU s",
    "megabytes": "MB",
}
LOSSES = ("loss", "val_loss")
Deploy = Callable[[Any], tuple[Any, float]]
"""Takes a trained estimator, and returns the one to test and its size in bytes."""


def with_pickle_size(estimator: Any) -> tuple[Any, float]:
    """The estimator and the size of its pickle, which is NaN if it cannot be pickled."""
    try:
        return estimator, len(pickle.dumps(estimator))
    except (pickle.PicklingError, AttributeError, TypeError):
        return estimator, math.nan


def fit_and_score(
    untrained: Any, data: Dataset, split: Split, deploy: Deploy = with_pickle_size
) -> Arrays:
    """Scores and predictions for `split.tested`, and what they cost.

    Times are CPU seconds, which depend less than the clock's on what else is running.
    """
    estimator = clone(untrained, safe=False)
    if isinstance(estimator, HateClassifier) and not estimator.get_params().get("pretrained"):
        import keras  # noqa: F401  Importing it is no part of the training time.
    texts, started = data.texts_at(split.tested), time.process_time()
    estimator.fit(data.texts_at(split.train), [data.classes[at] for at in data.labels[split.train]])
    training_seconds = time.process_time() - started
    provenance = estimator.scorer_.provenance if isinstance(estimator, HateClassifier) else {}
    history = estimator.history_ if isinstance(estimator, HateClassifier) else {}
    estimator, size = deploy(estimator)
    _predict(estimator, texts[:1], data.classes)  # The runtime starts on the first post.
    scores, predictions, seconds = _predict(estimator, texts, data.classes)
    resources = provenance.get("resources", {}).values()
    measured = {
        "training_cpu_seconds": training_seconds,
        "posts_per_cpu_second": len(texts) / max(seconds, 1e-6),
        "megabytes": size / 1e6,
        "epochs_run": provenance.get("epochs_run", 0),
        "stand_ins": ", ".join(dict.fromkeys(_stand_ins(resources))),
        **{name: history.get(name, []) for name in LOSSES},
    }
    return {"scores": scores, "predictions": predictions} | {
        name: np.array(value) for name, value in measured.items()
    }


def _predict(model: Any, texts: list[str], classes: Sequence) -> tuple[Any, np.ndarray, float]:
    """A score for each class, each post's predicted class, and the CPU seconds of one pass."""
    started = time.process_time()
    if isinstance(model, HateClassifier):
        own = score_posts(model.scorer_, texts)
        predicted = model.classes_[model.scorer_.decide(own)]
    else:
        predicted = model.predict(texts)
    seconds = time.process_time() - started
    predictions = match_labels(list(predicted), classes)
    if not isinstance(model, HateClassifier):
        score = getattr(model, "predict_proba", None) or getattr(model, "decision_function", None)
        if score is None or not hasattr(model, "classes_"):
            return np.eye(len(classes))[predictions], predictions, seconds
        own = np.asarray(score(texts))
        own = np.c_[-own, own] if own.ndim == 1 else own
    scores = np.zeros((len(texts), len(classes)))
    scores[:, match_labels(list(model.classes_), classes)] = own
    return scores, predictions, seconds


def _stand_ins(resources: Iterable[Any]) -> Iterable[str]:
    for used in resources:
        if isinstance(used, dict) and (used.get("stand_in") or used.get("stands_in_for")):
            yield used["name"]


def fold_splits(fold_of: np.ndarray, rows: np.ndarray) -> list[Split]:
    """A split for each fold of `rows`."""
    return [Split(rows[fold_of != one], {CV: rows[fold_of == one]}) for one in np.unique(fold_of)]


def cross_validate(untrained: Any, texts: Sequence[str], labels: Sequence, folds: int) -> Report:
    """Score every post with a model that saw neither it nor its repeats, and pool the scores."""
    classes = sorted(set(labels))
    truth = match_labels(labels, classes)
    # The same folds whatever the training seed, so that two runs can be compared.
    fold_of = assign_folds(labels, group_repeats(texts), folds, seed=0)
    data = Dataset(texts, classes, truth, fold_splits(fold_of, np.arange(len(texts))))

    def run(split: Split) -> Arrays:
        number = fold_of[split.tested[0]] + 1
        note(f"Fold {number}/{folds}: training on {len(split.train):,} posts.")
        return fit_and_score(untrained, data, split, deploy=lambda trained: (trained, math.nan))

    scores, predictions = np.zeros((len(texts), len(classes))), np.zeros_like(truth)
    for split, result in zip(data.splits, FoldRunner(data).each_split(run), strict=True):
        scores[split.tested], predictions[split.tested] = result["scores"], result["predictions"]
    measure = partial(classification_metrics, classes=classes)
    pooled, *by_fold = (
        measure(truth[rows], scores[rows], predictions=predictions[rows])
        for rows in (np.arange(len(truth)), *(split.tested for split in data.splits))
    )
    return Report(pooled, bootstrap_intervals(truth, predictions), by_fold)

"""A dataset and its splits: planning jobs on them, running a model on each, and pooling scores."""

import json
import math
import pickle
import shutil
import time
import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from hatezoo.classifier import HateClassifier
from hatezoo.console import note
from hatezoo.data.cache import cache_dir
from hatezoo.data.labels import LabelColumn, match_labels
from hatezoo.data.posts import EncodedPosts
from hatezoo.data.splits import Rows, assign_folds, exact_key, group_repeats, repeats_any
from hatezoo.evaluation.metrics import classification_metrics, confusion_matrix, weighted_f1
from hatezoo.evaluation.significance import bootstrap_intervals
from hatezoo.experiments import jobs
from hatezoo.experiments.jobs import Arrays, Job, Lazy, OnProgress, Outcome, Record
from hatezoo.preprocessing.language import reads_english
from hatezoo.reports.scores import Report
from hatezoo.scoring.scorer import Scorer

CV = "cv"
"""The name of the test set in cross-validation, which is each fold in turn."""
REVISION = 1
"""Part of every job's key. Raise it when the code of a protocol gives new numbers."""
Task = Callable[["FoldRunner"], Outcome]
"""A model's work on a dataset: a module's function, or a `functools.partial` of one."""
COSTS = {
    "training_cpu_seconds": "training, CPU s",
    "posts_per_cpu_second": "posts per CPU s",
    "megabytes": "MB",
}
LOSSES = ("loss", "val_loss")
Deploy = Callable[[Any], tuple[Any, float]]
"""Takes a trained estimator, and returns the one to test and its size in bytes."""


@dataclass(frozen=True)
class Split:
    """Row numbers for one training run: training, each named test set, and early stopping."""

    train: Rows
    tests: Mapping[str, Rows]
    validation: Rows = field(default_factory=lambda: np.zeros(0, np.intp))

    @property
    def all_train(self) -> Rows:
        """All the training rows, for a model that needs no validation."""
        return np.sort(np.concatenate([self.train, self.validation]))

    @property
    def tested(self) -> Rows:
        """The rows of all the tests, one test after another."""
        return np.concatenate(list(self.tests.values()))


@dataclass(frozen=True)
class Dataset:
    """Posts and their splits. Labels are indices into `classes`."""

    texts: Sequence[str]
    classes: Sequence
    labels: np.ndarray
    splits: Sequence[Split]
    cleaned: Sequence[str] = ()
    """Where a protocol has a cleaning of its own, the posts after it."""
    shares: np.ndarray | None = None
    """Where the labels were fractions, those. The zoo's models train on them."""
    column: Any = None
    """The name of the labels' column, which says what 0 and 1 mean."""

    @classmethod
    def of(cls, posts: EncodedPosts, splits: Sequence[Split]) -> Self:
        texts, shares = posts.posts.tolist(), posts.shares
        return cls(texts, posts.classes, posts.targets, splits, shares=shares, column=posts.column)

    def texts_at(self, rows: Rows) -> list[str]:
        return [self.texts[row] for row in rows]

    def cleaned_at(self, rows: Rows) -> list[str]:
        return [self.cleaned[row] for row in rows]


@dataclass(frozen=True)
class FoldRunner:
    """Runs a function on each split of a dataset, with checkpoints and progress reports."""

    data: Dataset
    key: str | None = None
    """The name of the checkpoints in the cache, which are deleted after the last split."""
    advance: OnProgress = lambda share: None

    def each_split(self, run: Callable[[Split], Arrays]) -> list[Arrays]:
        """`run` each split, and add its `cpu_seconds`. An interrupted call resumes."""
        folder, results = cache_dir() / "unfinished" / str(self.key), []
        for number, split in enumerate(self.data.splits, start=1):
            checkpoint = folder / f"{number}.npz"
            if not (self.key and (result := jobs.load_arrays(checkpoint))):
                started = time.process_time()
                result = {**run(split), "cpu_seconds": np.array(time.process_time() - started)}
                if self.key and number < len(self.data.splits):
                    jobs.save_arrays(checkpoint, result)
                self.advance(number / len(self.data.splits))
            results.append(result)
        shutil.rmtree(folder, ignore_errors=True)
        return results


def pooled_outcome(data: Dataset, results: Sequence[Arrays]) -> Outcome:
    """Score each test once, over all its splits. A result holds probabilities under a test's name.

    The columns begin with the test's name; `confusions` reads one of them back.
    """
    scores: Record = {}
    arrays: Arrays = {}
    labels, size = data.labels, len(data.classes)
    for test in dict.fromkeys(test for split in data.splits for test in split.tests):
        pairs = zip(data.splits, results, strict=True)
        parts = [(split.tests[test], result[test]) for split, result in pairs if test in result]
        rows, probabilities = map(np.concatenate, zip(*parts, strict=True))
        metrics = classification_metrics(labels[rows], probabilities, data.classes)
        matrices = np.array([confusion_matrix(labels[at], p.argmax(1), size) for at, p in parts])
        scores |= {
            f"{test}_accuracy": metrics.accuracy,
            f"{test}_weighted_f1": metrics.weighted.f1,
            f"{test}_macro_f1": metrics.macro.f1,
            f"{test}_confusions": json.dumps(matrices.tolist(), separators=(",", ":")),
        }
        if len(parts) > 1:
            scores[f"{test}_weighted_f1_sd"] = weighted_f1(matrices).std(ddof=1)
        arrays |= {f"{test}_rows": rows, f"{test}_labels": labels[rows]}
        arrays[f"{test}_probabilities"] = probabilities.astype(np.float32)
    # Unlike the runner's own timing, this counts the splits from before an interruption.
    scores["splits_cpu_seconds"] = round(sum(float(one["cpu_seconds"]) for one in results), 1)
    return Outcome(scores, arrays=arrays)


def confusions(row: Record, test: str = CV) -> np.ndarray:
    """A stored row's confusion matrices for a test, one for each split."""
    return np.array(json.loads(row[f"{test}_confusions"]))


def count_test_repeats(texts: Sequence[str], splits: Sequence[Split]) -> Counter[str]:
    """For each test set, how many of its `texts` also occur in training or validation."""
    counts: Counter[str] = Counter()
    for split in splits:
        seen = [texts[row] for row in split.all_train if texts[row]]
        for test, rows in split.tests.items():
            counts[test] += int(repeats_any((texts[row] for row in rows), seen, exact_key).sum())
    return counts


@dataclass(kw_only=True)
class Planner:
    """Makes the jobs on one dataset. They all have its `setup`, `columns` and `settings`."""

    name: str
    data: Lazy[Dataset]
    size: float
    """The dataset's rough size, for the time estimate."""
    setup: str
    columns: Record
    settings: Mapping[str, Any]

    def job(self, name: str, task: Task, columns: Record, settings: Record, cost: float = 1) -> Job:
        """`settings` must hold everything that affects the scores. `cost` is for one post."""
        job = Job(
            name=f"{self.name}: {name}" if name else self.name,
            setup=self.setup,
            columns=self.columns | columns,
            settings={**settings, **self.settings, "revision": REVISION},
            cost=cost * self.size,
        )
        return replace(job, work=partial(_work, task, self.data, job.key))


def missing_rows(reasons: Mapping[str, str], setup: str) -> list[Job]:
    """A "not run" row for each corpus that cannot be had."""
    return [Job(name=k, setup=setup, columns={"corpus": k}, reason=v) for k, v in reasons.items()]


def _work(task: Task, data: Lazy[Dataset], key: str, advance: OnProgress) -> Outcome:
    return task(FoldRunner(data.value, key, advance))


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
    labels: Any = [data.classes[at] for at in data.labels[split.train]]
    if isinstance(estimator, HateClassifier):
        if data.shares is None:
            labels = LabelColumn(labels, data.column, "", ())
        elif data.classes == [0, 1]:
            labels = LabelColumn(data.shares[split.train, 1].tolist(), data.column, "", ())
        else:
            labels = dict(zip(data.classes, data.shares[split.train].T, strict=True))
        if not estimator.get_params().get("pretrained"):
            import keras  # noqa: F401  Importing it is no part of the training time.
    texts, started = data.texts_at(split.tested), time.process_time()
    with warnings.catch_warnings():  # The caller has said so once.
        warnings.filterwarnings("ignore", "Cannot tell which label")
        estimator.fit(data.texts_at(split.train), labels)
    measured: Record = {"training_cpu_seconds": time.process_time() - started}
    if isinstance(estimator, HateClassifier):
        measured |= {name: estimator.history_.get(name, []) for name in LOSSES}
        measured |= _describe(estimator.scorer_)
    estimator, size = deploy(estimator)
    _predict(estimator, texts[:1], data.classes)  # The runtime starts on the first post.
    scores, predictions, seconds = _predict(estimator, texts, data.classes)
    measured |= {"posts_per_cpu_second": len(texts) / max(seconds, 1e-6), "megabytes": size / 1e6}
    measured |= {"scores": scores, "predictions": predictions}
    return {name: np.asarray(value) for name, value in measured.items()}


def _predict(model: Any, texts: list[str], classes: Sequence) -> tuple[Any, np.ndarray, float]:
    """A score for each class, each post's predicted class, and the CPU seconds of one pass."""
    started = time.process_time()
    if isinstance(model, HateClassifier):
        own = model.scorer_.probabilities(texts)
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


def _describe(scorer: Scorer) -> Record:
    """For a caption. A language is named unless it is English, with the inputs that it lacks."""
    language = "" if reads_english(scorer.config) else scorer.config.language
    if language and (switched_off := scorer.provenance["resources"].get("switched_off")):
        language += f", without {switched_off}"
    epochs = {name: scorer.provenance.get(name, 0) for name in ("epochs_run", "kept_epoch")}
    return epochs | {"stand_ins": ", ".join(scorer.stand_ins), "language": language}


def fold_splits(fold_of: np.ndarray, rows: np.ndarray) -> list[Split]:
    """A split for each fold of `rows`."""
    return [Split(rows[fold_of != one], {CV: rows[fold_of == one]}) for one in np.unique(fold_of)]


def cross_validate(untrained: Any, posts: EncodedPosts, folds: int) -> Report:
    """Score every post with a model that saw neither it nor its repeats, and pool the scores."""
    classes, truth = posts.classes, posts.targets
    # The same folds whatever the training seed, so that two runs can be compared.
    fold_of = assign_folds(np.array(classes)[truth], group_repeats(posts.posts), folds, seed=0)
    data = Dataset.of(posts, fold_splits(fold_of, np.arange(len(posts))))
    scores, predictions = np.zeros((len(posts), len(classes))), np.zeros_like(truth)
    for number, split in enumerate(data.splits, start=1):
        note(f"Fold {number}/{folds}: training on {len(split.train):,} posts.")
        result = fit_and_score(untrained, data, split, deploy=lambda trained: (trained, math.nan))
        scores[split.tested], predictions[split.tested] = result["scores"], result["predictions"]
    measure = partial(classification_metrics, classes=classes)
    pooled, *by_fold = (
        measure(truth[rows], scores[rows], predictions=predictions[rows])
        for rows in (np.arange(len(truth)), *(split.tested for split in data.splits))
    )
    return Report(pooled, bootstrap_intervals(truth, predictions), by_fold)

"""Cross-validation as one job: its splits, a checkpoint after each, and their pooled scores."""

import json
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hatezoo.data.cache import cache_dir
from hatezoo.data.splits import Rows, stratified_folds
from hatezoo.evaluation.metrics import classification_metrics, confusion_matrix, weighted_f1
from hatezoo.files import atomic_path
from hatezoo.reproduce.jobs import Advance, Outcome, Row

CV = "cv"
"""The name of the test that the folds make up together."""

FOLDS = 5
SPLIT_SEED = 42
_VALIDATION_PARTS = 10

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Split:
    """One training run's rows: to learn from, to stop early on, and to test on, by test."""

    train: Rows
    validation: Rows
    tests: Mapping[str, Rows]

    @classmethod
    def of(cls, rows: Rows, tests: Mapping[str, Rows], labels: np.ndarray, seed: int) -> "Split":
        """Set aside a stratified tenth of the training `rows` for validation."""
        train, validation = stratified_folds(labels[rows], _VALIDATION_PARTS, seed)[0]
        return cls(rows[train], rows[validation], tests)

    @property
    def seen(self) -> Rows:
        """All the training rows, for a model that needs no validation."""
        return np.sort(np.concatenate([self.train, self.validation]))


def fold_splits(rows: Rows, labels: np.ndarray, folds: int, seed: int) -> list[Split]:
    """Stratified cross-validation over `rows`."""
    return [
        Split.of(rows[train], {CV: rows[test]}, labels, seed)
        for train, test in stratified_folds(labels[rows], folds, seed)
    ]


def crossing_repeats(texts: Sequence[str], splits: Sequence[Split]) -> dict[str, int]:
    """For each test, how many of its posts are also in the rows that their model was given."""
    counts: dict[str, int] = defaultdict(int)
    for split in splits:
        seen = {texts[row] for row in split.seen} - {""}
        for test, rows in split.tests.items():
            counts[test] += sum(texts[row] in seen for row in rows)
    return dict(counts)


def run_splits(
    key: str, splits: Sequence[Split], run: Callable[[Split], Arrays], advance: Advance
) -> list[Arrays]:
    """`run` each split, and add its `cpu_seconds`. An interrupted call resumes under its `key`.

    Finished splits wait in the cache, and only until the last one is done.
    """
    folder = cache_dir() / "unfinished" / key
    results = []
    for number, split in enumerate(splits, start=1):
        checkpoint = folder / f"{number}.npz"
        if checkpoint.is_file():
            with np.load(checkpoint, allow_pickle=False) as stored:
                results.append(dict(stored))
            continue
        started = time.process_time()
        results.append({**run(split), "cpu_seconds": np.array(time.process_time() - started)})
        with atomic_path(checkpoint) as partial, partial.open("wb") as file:
            np.savez(file, allow_pickle=False, **results[-1])
        advance(number / len(splits))
    shutil.rmtree(folder, ignore_errors=True)
    return results


def pooled_outcome(
    splits: Sequence[Split], results: Sequence[Arrays], labels: np.ndarray, classes: Sequence[str]
) -> Outcome:
    """Score each test once, over all its splits. A result holds probabilities under a test's name.

    The columns begin with the test's name; `confusions` reads one of them back.
    """
    scores: Row = {}
    arrays: Arrays = {}
    for test in dict.fromkeys(test for split in splits for test in split.tests):
        parts = [
            (split.tests[test], result[test])
            for split, result in zip(splits, results, strict=True)
            if test in split.tests
        ]
        rows, probabilities = map(np.concatenate, zip(*parts, strict=True))
        metrics = classification_metrics(labels[rows], probabilities, classes)
        matrices = np.array(
            [confusion_matrix(labels[own], p.argmax(axis=1), len(classes)) for own, p in parts]
        )
        scores |= {
            f"{test}_accuracy": metrics.accuracy,
            f"{test}_weighted_f1": metrics.weighted.f1,
            f"{test}_macro_f1": metrics.macro.f1,
            f"{test}_confusions": json.dumps(matrices.tolist(), separators=(",", ":")),
        }
        if len(parts) > 1:
            scores[f"{test}_weighted_f1_sd"] = weighted_f1(matrices).std(ddof=1)
        arrays |= {
            f"{test}_rows": rows,
            f"{test}_labels": labels[rows],
            f"{test}_probabilities": probabilities.astype(np.float32),
        }
    # Unlike the runner's own timing, this counts the splits from before an interruption.
    scores["splits_cpu_seconds"] = round(sum(float(one["cpu_seconds"]) for one in results), 1)
    return Outcome(scores, arrays=arrays)


def confusions(row: Row, test: str = CV) -> np.ndarray:
    """A stored row's confusion matrices for a test, one for each split."""
    return np.array(json.loads(row[f"{test}_confusions"]))

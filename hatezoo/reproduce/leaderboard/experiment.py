"""One row: train a model as a user would, save it, and time the saved file on the test posts."""

import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hatezoo.bicaps.cleaning import cleaning_pipeline
from hatezoo.data.cache import cache_dir
from hatezoo.data.corpora import Corpus
from hatezoo.data.splits import Rows
from hatezoo.evaluation.cross_validation import assign_folds
from hatezoo.evaluation.report import evaluate_model
from hatezoo.reproduce.folds import FOLDS, SPLIT_SEED
from hatezoo.reproduce.jobs import Advance, Outcome
from hatezoo.zoo.saved import load_scorer

REVISION = 1
"""Part of every job's key. Raise it when a change to the code changes the numbers."""


def split_corpus(corpus: Corpus) -> tuple[Rows, Rows]:
    """Training and test rows. The test is the corpus's official one, or else a stratified fifth.

    Posts that differ only in links, mentions, hashtags, case or punctuation count as repeats, and
    no training post repeats a test post.
    """
    keys = list(map(cleaning_pipeline(keep_stop_words=True), corpus.texts))
    if corpus.splits:
        is_test = np.array(corpus.splits) == "test"
    else:
        is_test = assign_folds(keys, corpus.labels, FOLDS, SPLIT_SEED) == 0
    test = np.flatnonzero(is_test)
    tested = {keys[row] for row in test}
    return np.flatnonzero([key not in tested for key in keys]), test


def kept_model(corpus: str, model: str) -> Path:
    """Where the latest full run leaves a trained model, to be used or audited."""
    return cache_dir() / "leaderboard" / f"{corpus}-{model}.hatezoo"


def run_experiment(
    corpus: Corpus, model: str, settings: Mapping[str, Any], seed: int, keep: bool, advance: Advance
) -> Outcome:
    """Times are CPU seconds, which depend less than the clock's on what else is running."""
    import keras  # noqa: F401  Importing it is no part of the training time.

    from hatezoo.zoo.classifier import HateClassifier

    (texts, labels), (test_texts, test_labels) = (
        ([corpus.texts[row] for row in rows], [corpus.labels[row] for row in rows])
        for rows in split_corpus(corpus)
    )
    started = time.process_time()
    classifier = HateClassifier(model, seed=seed, **settings).fit(texts, labels)
    training_seconds = time.process_time() - started
    splits = sorted(set(corpus.splits or ()) - {"test"})
    classifier.scorer_.provenance["data"] = {"name": corpus.name, "splits": splits}

    with tempfile.TemporaryDirectory(prefix="hatezoo-leaderboard-") as folder:
        path = kept_model(corpus.name, model) if keep else Path(folder) / "model.hatezoo"
        path.parent.mkdir(parents=True, exist_ok=True)
        classifier.save(path)
        scorer, size = load_scorer(path), path.stat().st_size
    scorer.probabilities(texts[:1])  # The runtime starts on the first post.
    started = time.process_time()
    report = evaluate_model(scorer, test_texts, test_labels)
    scoring_seconds = time.process_time() - started

    metrics, interval = report.metrics, report.intervals["macro_f1"]
    scores = {
        "train_posts": len(texts),
        "test_posts": len(test_texts),
        "macro_f1": metrics.macro.f1,
        "macro_f1_low": interval.low,
        "macro_f1_high": interval.high,
        "hate_f1": metrics.per_class["hate"].f1 or 0.0,
        "accuracy": metrics.accuracy,
        "epochs_run": scorer.provenance["epochs_run"],
        "megabytes": size / 1e6,
        "training_cpu_seconds": round(training_seconds, 1),
        "posts_per_cpu_second": round(len(test_texts) / scoring_seconds),
    }
    return Outcome(scores, {"classes": metrics.classes, "confusion": metrics.confusion})

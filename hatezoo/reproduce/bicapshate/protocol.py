"""Which posts the paper trains and validates on, and how a system is trained and measured."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from hatezoo.baselines.classical.solver import tfidf_probabilities
from hatezoo.bicaps.cleaning import cleaning_pipeline
from hatezoo.classifier import HateClassifier
from hatezoo.data.corpora import CORPORA, Corpus
from hatezoo.data.splits import Rows, balance, first_occurrences, holdout
from hatezoo.errors import HatezooError
from hatezoo.evaluation.metrics import classification_metrics, confusion_matrix
from hatezoo.experiments.folds import Dataset, FoldRunner, Split
from hatezoo.experiments.jobs import Arrays, Outcome, Record
from hatezoo.recipe import AS_PUBLISHED, Config, class_probabilities
from hatezoo.reproduce.bicapshate.systems import BICAPS, TFIDF, TUNED, System
from hatezoo.scoring.runtimes import KerasNetwork
from hatezoo.training.assembly import assemble

BALANCED, IMBALANCED, MULTI_CLASS = TASKS = ("balanced", "imbalanced", "multi-class")
SPLIT_SEED, TEST_SHARE = 42, 0.2
# The paper does not mention it, but the authors' crawler drops shorter posts, and Table II's
# counts come out only with it.
FEWEST_WORDS = 4
# Accuracy does not depend on the batches, so several training batches are scored at once.
_SCORING_BATCHES = 4
_TRAINING_SCORES = ("precision", "recall", "f1", "accuracy")
_CURVES = ("loss", *_TRAINING_SCORES, "val_loss", "val_accuracy")


class PaperCorpus(NamedTuple):
    """A corpus as the paper uses it."""

    name: str
    corpus: str
    hate: str = "hate"
    max_length: int = 20

    @property
    def tasks(self) -> tuple[str, ...]:
        return TASKS if len(CORPORA[self.corpus].classes) > 2 else (BALANCED, IMBALANCED)

    def classes(self, task: str) -> tuple[str, ...]:
        """A binary task is the harmless class against hate, and leaves any others out."""
        info = CORPORA[self.corpus]
        return info.classes if task == MULTI_CLASS else (info.benign, self.hate)


DATASETS = (
    PaperCorpus("DS-1", "davidson"),
    PaperCorpus("DS-2", "founta", hate="hateful"),
    PaperCorpus("DS-3", "fox-news", max_length=65),
    PaperCorpus("DS-4", "kaggle"),
    PaperCorpus("DS-5", "hatexplain"),
)


def prepare(corpus: Corpus, classes: tuple[str, ...], task: str) -> Dataset:
    """Drop other classes, short posts and repeats; balance if the task says so; split 80:20.

    The authors' cleaning decides, whatever the model's, so all settings meet the same posts.
    """
    texts, clean = corpus.texts, cleaning_pipeline()
    labels = np.array([classes.index(name) if name in classes else -1 for name in corpus.labels])
    cleaned = [clean(text) if labels[row] >= 0 else "" for row, text in enumerate(texts)]
    rows = _usable_rows(cleaned)
    if (counts := np.bincount(labels[rows], minlength=len(classes))).min() < 5:
        raise HatezooError(
            f"{corpus.name} has {counts.min()} {classes[counts.argmin()]!r} posts after cleaning, "
            "too few to split. Supply the whole corpus."
        )
    if task == BALANCED:
        rows = rows[balance(labels[rows], SPLIT_SEED)]
    train, test = holdout(len(rows), TEST_SHARE, SPLIT_SEED)
    return Dataset(texts, classes, labels, [Split(rows[train], {"heldout": rows[test]})], cleaned)


def _usable_rows(cleaned: Any) -> Rows:
    rows = first_occurrences(cleaned)
    return rows[[len(cleaned[row].split()) >= FEWEST_WORDS for row in rows]]


def post_counts(data: Dataset) -> Record:
    """How many posts each step left, for Table II."""
    train, test = len(data.splits[0].train), len(data.splits[0].tested)
    counts = {"posts": train + test, "train_posts": train, "test_posts": test}
    steps = {"raw": data.labels, "cleaned": data.labels[_usable_rows(data.cleaned)]}
    for step, labels in steps.items() if len(data.classes) == 2 else ():
        counts |= {f"{step}_hate": (labels == 1).sum(), f"{step}_benign": (labels == 0).sum()}
    return counts


def run_system(
    system: System, config: Config, benign: int, seed: int, runner: FoldRunner
) -> Outcome:
    """One system's row. BiCapsHate's also holds the TF-IDF baseline, on raw and cleaned posts."""
    data, [split] = runner.data, runner.data.splits
    train, test, scores = split.train, split.tested, post_counts(data)

    def measure(prefix: str, rows: Rows, probabilities: np.ndarray) -> Record:
        """The hate class's scores in a binary task, else the macro average. Undefined is 0."""
        metrics = classification_metrics(data.labels[rows], probabilities, data.classes)
        main = metrics.per_class[data.classes[1]] if len(data.classes) == 2 else metrics.macro
        found = {name: getattr(main, name) or 0.0 for name in ("precision", "recall", "f1")}
        found |= {"weighted_f1": metrics.weighted.f1, "accuracy": metrics.accuracy}
        return {f"{prefix}_{name}": value for name, value in found.items()}

    curves: Arrays = {}
    if system.model == TUNED.model:  # As for a user: with class weights and early stopping.
        settings = AS_PUBLISHED | config.to_dict()
        tuned = HateClassifier(system.model, seed=seed, benign_label=benign, **settings)
        tuned.fit(data.texts_at(train), data.labels[train])
        predict, scores["kept_epoch"] = tuned.predict_proba, tuned.scorer_.provenance["kept_epoch"]
    else:
        predict, curves, vectors = _train(system, config, seed, runner)
        scores |= {"vector_coverage": vectors["coverage"]} if vectors else {}
    probabilities = predict(data.texts_at(test))
    scores |= measure("heldout", test, probabilities)
    if curves:
        scores |= {f"train_mean_{name}": np.mean(curves[name]) for name in _TRAINING_SCORES}
        scores["validation_mean_accuracy"] = np.mean(curves["val_accuracy"])
    elif system.recipe.solve:  # A model without epochs has only its final fit to show.
        scores |= measure("train_mean", train, predict(data.texts_at(train)))
        del scores["train_mean_weighted_f1"]
        scores["validation_mean_accuracy"] = scores["heldout_accuracy"]
    baselines = {"floor": data.texts_at, "floor_cleaned": data.cleaned_at}
    for prefix, posts in baselines.items() if system == BICAPS else ():
        found = tfidf_probabilities(
            posts(train), data.labels[train], posts(test), len(data.classes)
        )
        scores |= measure(prefix, test, found)
    confusion = confusion_matrix(data.labels[test], probabilities.argmax(axis=1), len(data.classes))
    details = {"classes": data.classes, "confusion": confusion, "curves": curves}
    arrays = {"rows": test, "labels": data.labels[test], "probabilities": probabilities}
    return Outcome(scores, details, arrays)


def _train(
    system: System, config: Config, seed: int, runner: FoldRunner
) -> tuple[Callable, Any, Any]:
    """As in the paper, the test posts are scored after each epoch. They never affect training."""
    import keras

    from hatezoo.reproduce.bicapshate.batch_scores import BatchScores

    data, [split] = runner.data, runner.data.splits
    texts, labels = data.texts_at(split.train), data.labels[split.train]
    balancing = len(labels) / (len(data.classes) * np.bincount(labels)[labels])
    weights = balancing if system == TFIDF else None
    fitted, model = assemble(system.recipe, config, texts, seed, labels, weights)
    scoring_batch, curves = _SCORING_BATCHES * config.batch_size, {}

    def inputs(posts: list[str]) -> Any:
        return KerasNetwork(model).arrange(fitted.featurizer.transform(posts))

    def predict(posts: list[str]) -> np.ndarray:
        return class_probabilities(model.predict(inputs(posts), scoring_batch, verbose=0))

    if not system.recipe.solve:
        model.compile(model.optimizer, model.loss, metrics=["accuracy", BatchScores()])
        progress = keras.callbacks.LambdaCallback(
            on_epoch_end=lambda epoch, logs: runner.advance((epoch + 1) / config.epochs)
        )
        history = model.fit(
            *(inputs(texts), labels, config.batch_size, config.epochs),
            validation_data=(inputs(data.texts_at(split.tested)), data.labels[split.tested]),
            validation_batch_size=scoring_batch,
            callbacks=[progress],
            verbose=0,
        ).history
        curves = {name: history[name] for name in _CURVES}
    return predict, curves, fitted.resources.get("vectors")

"""One row: train a system on one split, and measure it. BiCapsHate's row also holds the floor."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from hatezoo.baselines.floor import floor_probabilities
from hatezoo.data.corpora import CORPORA, load_corpus
from hatezoo.evaluation.metrics import Metrics, classification_metrics
from hatezoo.recipe import Config
from hatezoo.reproduce.bicapshate.protocol import Dataset, split_corpus
from hatezoo.reproduce.bicapshate.systems import BICAPS, TUNED, System
from hatezoo.reproduce.jobs import Advance, Outcome, Row
from hatezoo.zoo.runtimes import KerasNetwork
from hatezoo.zoo.training import assemble, class_probabilities

if TYPE_CHECKING:
    import keras

REVISION = 1
"""Part of every job's key. Raise it when a change to the code changes the numbers."""

# Accuracy does not depend on the batches, so several training batches are scored at once.
_SCORING_BATCHES = 4
_TRAINING_SCORES = ("precision", "recall", "f1", "accuracy")
_CURVES = ("loss", *_TRAINING_SCORES, "val_loss", "val_accuracy")


def run_experiment(
    dataset: Dataset, task: str, system: System, config: Config, seed: int, advance: Advance
) -> Outcome:
    """The test posts are watched after each epoch, as in the paper, but they choose nothing."""
    corpus, classes = load_corpus(dataset.corpus), dataset.classes(task)
    split = split_corpus(corpus, dataset, task)
    sides = split.train, split.test
    train_texts, test_texts = ([corpus.texts[row] for row in rows] for rows in sides)
    train_cleaned, test_cleaned = ([split.cleaned[row] for row in rows] for rows in sides)
    train_labels, test_labels = (np.array([split.labels[row] for row in rows]) for rows in sides)

    def floor(prefix: str, train: Sequence[str], test: Sequence[str]) -> Row:
        probabilities = floor_probabilities(train, train_labels, test, len(classes))
        return _columns(prefix, classification_metrics(test_labels, probabilities, classes))

    floors = {}
    if system == BICAPS:
        floors = floor("floor", train_texts, test_texts)
        floors |= floor("floor_cleaned", train_cleaned, test_cleaned)

    balancing = len(train_labels) / (len(classes) * np.bincount(train_labels)[train_labels])
    weights = balancing if system.class_weights else None
    fitted, model = assemble(system.recipe, config, train_texts, seed, train_labels, weights)
    arrange = KerasNetwork(model).arrange
    train = arrange(fitted.featurizer.transform(train_texts)), train_labels
    test = arrange(fitted.featurizer.transform(test_texts)), test_labels

    def measure(inputs: Any, labels: np.ndarray) -> tuple[np.ndarray, Metrics]:
        outputs = model.predict(inputs, _SCORING_BATCHES * config.batch_size, verbose=0)
        probabilities = class_probabilities(outputs)
        return probabilities, classification_metrics(labels, probabilities, classes)

    curves = {} if system.recipe.solve else _train(model, config, train, test, advance)
    probabilities, held_out = measure(*test)
    course: Row
    if curves:
        course = {f"train_mean_{name}": np.mean(curves[name]) for name in _TRAINING_SCORES}
        course["validation_mean_accuracy"] = np.mean(curves["val_accuracy"])
    else:  # A model without epochs has only its final fit to show.
        course = _columns("train_mean", measure(*train)[1])
        del course["train_mean_weighted_f1"]
        course["validation_mean_accuracy"] = held_out.accuracy

    vectors = fitted.resources.get("vectors")
    coverage = {"vector_coverage": vectors["coverage"]} if vectors else {}
    scores = {**split.counts, **coverage, **course, **_columns("heldout", held_out), **floors}
    details = {"classes": classes, "confusion": held_out.confusion, "curves": curves}
    arrays = {"rows": split.test, "labels": test_labels, "probabilities": probabilities}
    return Outcome(scores, details, arrays)


def run_tuned(dataset: Dataset, task: str, config: Config, seed: int, advance: Advance) -> Outcome:
    """Trained as for a user: with class weights, and stopped on a tenth of the training posts."""
    from hatezoo.zoo.classifier import HateClassifier

    corpus, classes = load_corpus(dataset.corpus), dataset.classes(task)
    split = split_corpus(corpus, dataset, task)
    train, test = (
        ([corpus.texts[row] for row in rows], np.array([split.labels[row] for row in rows]))
        for rows in (split.train, split.test)
    )
    benign = classes.index(CORPORA[dataset.corpus].benign)
    classifier = HateClassifier(TUNED.model, seed=seed, benign_label=benign, **config.to_dict())
    probabilities = classifier.fit(*train).predict_proba(test[0])
    held_out = classification_metrics(test[1], probabilities, classes)
    scores = {**split.counts, **_columns("heldout", held_out)}
    scores["kept_epoch"] = classifier.scorer_.provenance["kept_epoch"]
    arrays = {"rows": split.test, "labels": test[1], "probabilities": probabilities}
    return Outcome(scores, {"classes": classes, "confusion": held_out.confusion}, arrays)


def _train(
    model: "keras.Model",
    config: Config,
    train: tuple[Any, np.ndarray],
    test: tuple[Any, np.ndarray],
    advance: Advance,
) -> dict[str, list[float]]:
    import keras

    from hatezoo.reproduce.bicapshate.batch_scores import BatchScores

    model.compile(optimizer=model.optimizer, loss=model.loss, metrics=["accuracy", BatchScores()])
    reporter = keras.callbacks.LambdaCallback(
        on_epoch_end=lambda epoch, logs: advance((epoch + 1) / config.epochs)
    )
    history = model.fit(
        *train,
        batch_size=config.batch_size,
        epochs=config.epochs,
        validation_data=test,
        validation_batch_size=_SCORING_BATCHES * config.batch_size,
        callbacks=[reporter],
        verbose=0,
    ).history
    return {name: history[name] for name in _CURVES}


def _columns(prefix: str, metrics: Metrics) -> Row:
    """The hate class's scores in a binary task, else the macro average. Undefined counts as 0."""
    is_binary = len(metrics.classes) == 2
    main = metrics.per_class[metrics.classes[1]] if is_binary else metrics.macro
    return {
        f"{prefix}_precision": main.precision or 0.0,
        f"{prefix}_recall": main.recall or 0.0,
        f"{prefix}_f1": main.f1 or 0.0,
        f"{prefix}_weighted_f1": metrics.weighted.f1,
        f"{prefix}_accuracy": metrics.accuracy,
    }

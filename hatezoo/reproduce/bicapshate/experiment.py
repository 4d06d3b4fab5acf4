"""One row: train BiCapsHate and the floor on one split, and measure both."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from hatezoo.baselines.floor import floor_probabilities
from hatezoo.bicaps.config import BiCapsConfig
from hatezoo.bicaps.recipe import RECIPE
from hatezoo.data.corpora import load_corpus
from hatezoo.evaluation.metrics import Metrics, classification_metrics
from hatezoo.recipe import Inputs
from hatezoo.reproduce.bicapshate.protocol import Dataset, split_corpus
from hatezoo.reproduce.jobs import Advance, Outcome, Row
from hatezoo.zoo.training import assemble, class_probabilities

if TYPE_CHECKING:
    import keras

REVISION = 1
"""Part of every job's key. Raise it when a change to the code changes the numbers."""

# Accuracy does not depend on the batches, and large ones are quicker.
_SCORING_BATCH = 512
_CURVES = ("loss", "accuracy", "precision", "recall", "f1", "val_loss", "val_accuracy")


def run_experiment(
    dataset: Dataset, task: str, config: BiCapsConfig, seed: int, advance: Advance
) -> Outcome:
    """The test posts are watched after each epoch, as in the paper, but they choose nothing."""
    corpus, classes = load_corpus(dataset.corpus), dataset.classes(task)
    split = split_corpus(corpus, dataset, task)
    sides = split.train, split.test
    train_texts, test_texts = ([corpus.texts[row] for row in rows] for rows in sides)
    train_cleaned, test_cleaned = ([split.cleaned[row] for row in rows] for rows in sides)
    train_labels, test_labels = (np.array([split.labels[row] for row in rows]) for rows in sides)

    def floor(train: Sequence[str], test: Sequence[str]) -> Metrics:
        probabilities = floor_probabilities(train, train_labels, test, len(classes))
        return classification_metrics(test_labels, probabilities, classes)

    raw_floor, cleaned_floor = floor(train_texts, test_texts), floor(train_cleaned, test_cleaned)

    fitted, model = assemble(RECIPE, config, train_texts, seed)
    train = fitted.featurizer.transform(train_texts), train_labels
    test = fitted.featurizer.transform(test_texts), test_labels
    curves = _train(model, config, train, test, advance)
    probabilities = class_probabilities(model.predict(test[0], _SCORING_BATCH, verbose=0))
    held_out = classification_metrics(test_labels, probabilities, classes)

    scores = {
        **split.counts,
        "vector_coverage": fitted.resources["vectors"]["coverage"],
        **{
            f"train_mean_{name}": np.mean(curves[name])
            for name in ("precision", "recall", "f1", "accuracy")
        },
        "validation_mean_accuracy": np.mean(curves["val_accuracy"]),
        **_columns("heldout", held_out),
        **_columns("floor", raw_floor),
        **_columns("floor_cleaned", cleaned_floor),
    }
    details = {"classes": classes, "confusion": held_out.confusion, "curves": curves}
    arrays = {"rows": split.test, "labels": test_labels, "probabilities": probabilities}
    return Outcome(scores, details, arrays)


def _train(
    model: "keras.Model",
    config: BiCapsConfig,
    train: tuple[Inputs, np.ndarray],
    test: tuple[Inputs, np.ndarray],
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
        validation_batch_size=_SCORING_BATCH,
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

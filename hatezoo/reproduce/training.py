"""Training a network afresh on each split of a corpus."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from hatezoo.data.splits import Rows
from hatezoo.recipe import Config, Inputs
from hatezoo.reproduce.folds import Arrays, Split, pooled_outcome
from hatezoo.reproduce.jobs import Outcome
from hatezoo.reproduce.posts import Posts
from hatezoo.zoo.batching import Trainer, best_epoch

if TYPE_CHECKING:
    import keras

PATIENCE = 2


class Restarts:
    """Seeded, untrained networks of one shape, of which only the first is traced."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._trainer: Trainer | None = None

    def untrained(self, build: Callable[[], "keras.Model"]) -> Trainer:
        import keras

        keras.utils.set_random_seed(self._seed)
        model = build()
        if self._trainer is None:
            self._trainer = Trainer(model)
        else:
            self._trainer.restart(model)
        return self._trainer


def train_until_stopped(
    trainer: Trainer,
    encode: Callable[[Rows], Inputs],
    labels: np.ndarray,
    split: Split,
    config: Config,
    seed: int,
) -> Arrays:
    """Stop on the split's validation rows. Gives each test's probabilities, and the course."""
    history = trainer.fit(
        (encode(split.train), labels[split.train]),
        (encode(split.validation), labels[split.validation]),
        epochs=config.epochs,
        batch_size=config.batch_size,
        patience=PATIENCE,
        seed=seed,
    )
    return {
        **{test: trainer.predict(encode(rows)) for test, rows in split.tests.items()},
        "validation_f1": np.array([epoch.weighted_f1 for epoch in history]),
        "best_epoch": np.array(best_epoch(history).number),
    }


def stopped_outcome(posts: Posts, results: Sequence[Arrays]) -> Outcome:
    """The pooled scores of `train_until_stopped` on every split, and where each one stopped."""
    outcome = pooled_outcome(posts.splits, results, posts.labels, posts.classes)
    best_epochs = " ".join(str(result["best_epoch"]) for result in results)
    return replace(
        outcome,
        scores={**outcome.scores, "best_epochs": best_epochs},
        details={"validation_f1": [result["validation_f1"] for result in results]},
    )

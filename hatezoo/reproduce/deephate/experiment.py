"""The protocol of section 5.1: DeepHate, an ablation or a baseline, run over a corpus's folds."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from hatezoo.baselines.config import BaselineConfig
from hatezoo.baselines.featurizer import BaselineFeaturizer
from hatezoo.deephate.config import DeepHateConfig
from hatezoo.deephate.featurizer import fit_words
from hatezoo.deephate.recipe import RECIPE
from hatezoo.preprocessing.vectors import VectorSource
from hatezoo.recipe import Fitted
from hatezoo.reproduce.deephate import saliency
from hatezoo.reproduce.deephate.branches import fit_fold
from hatezoo.reproduce.folds import CV, Arrays, Split, pooled_outcome, run_splits
from hatezoo.reproduce.jobs import Advance, Outcome
from hatezoo.reproduce.posts import Posts
from hatezoo.reproduce.sharing import Shared
from hatezoo.reproduce.training import Restarts, stopped_outcome, train_until_stopped
from hatezoo.zoo.runtimes import KerasNetwork
from hatezoo.zoo.scorer import Scorer

REVISION = 1
"""Part of every job's key. Raise it when a change to the code changes the numbers."""


@dataclass
class DeepHate:
    """Trains on all of a split's training rows for all the epochs, and stops on nothing.

    With `benign`, the index of the harmless class, the first split's model is also explained.
    """

    posts: Posts
    config: DeepHateConfig
    sources: Mapping[str, VectorSource]
    seed: int
    benign: int | None = None

    def __post_init__(self) -> None:
        self._restarts = Restarts(self.seed)

    def __call__(self, split: Split) -> Arrays:
        posts, seen, tested = self.posts, split.seen, split.tests[CV]
        fitted = fit_fold(posts, seen, self.config, self.sources, self.seed)
        config = fitted.config.updated({"vocab_size": self._table_height})
        tables = {name: self._heightened(table) for name, table in fitted.tables.items()}
        trainer = self._restarts.untrained(partial(RECIPE.build_model, config, **tables))

        inputs, rng = fitted.featurizer.encode(posts.at(seen)), np.random.default_rng(self.seed)
        for _ in range(config.epochs):
            trainer.train_epoch(inputs, posts.labels[seen], config.batch_size, rng)
        probabilities = trainer.predict(fitted.featurizer.encode(posts.at(tested)))

        if self.benign is None or split is not posts.splits[0]:
            return {CV: probabilities}
        scorer = Scorer(
            recipe=RECIPE,
            config=config,
            featurizer=fitted.featurizer,
            network=KerasNetwork(trainer.model),
            classes=list(posts.classes),
            benign=self.benign,
        )
        return {
            CV: probabilities,
            **saliency.study(scorer, posts, tested, probabilities, self.seed),
        }

    @cached_property
    def _table_height(self) -> int:
        """Enough for any split's vocabulary. The rows that a split leaves over are never read."""
        trained_on = (self.posts.at(split.seen) for split in self.posts.splits)
        return max(fit_words(self.config, cleaned).vocabulary.size for cleaned in trained_on)

    def _heightened(self, table: np.ndarray) -> np.ndarray:
        spare = self._table_height - table.shape[-2]
        return np.pad(table, [(0, 0)] * (table.ndim - 2) + [(0, spare), (0, 0)])


@dataclass
class Baseline:
    """Trains from random tables, and stops on a tenth of a split's training rows."""

    posts: Posts
    config: BaselineConfig
    seed: int

    def __post_init__(self) -> None:
        self._restarts = Restarts(self.seed)

    def __call__(self, split: Split) -> Arrays:
        from hatezoo.baselines.model import build_model

        posts, featurizer = self.posts, self._fitted(split).featurizer
        return train_until_stopped(
            self._restarts.untrained(partial(build_model, self._sized)),
            lambda rows: featurizer.encode(posts.at(rows)),
            posts.labels,
            split,
            self.config,
            self.seed,
        )

    @cached_property
    def _sized(self) -> BaselineConfig:
        """The config with a word table that is high enough for any split's vocabulary."""
        if not self.config.use_words:
            return self.config
        heights = (
            self._fitted(split).config.to_dict()["vocab_size"] for split in self.posts.splits
        )
        return self.config.updated({"vocab_size": max(heights)})

    def _fitted(self, split: Split) -> Fitted:
        cleaned = self.posts.at(split.train)
        return BaselineFeaturizer.fit_cleaned(
            self.config, self.posts.pipeline, cleaned, None, self.seed
        )


def run_deephate(
    shared: Shared[Posts],
    config: DeepHateConfig,
    vectors: Mapping[str, Shared[VectorSource]],
    seed: int,
    benign: int | None,
    key: str,
    advance: Advance,
) -> Outcome:
    """The scores of DeepHate or an ablation on one corpus."""
    posts, sources = shared.value, {name: source.value for name, source in vectors.items()}
    results = run_splits(key, posts.splits, DeepHate(posts, config, sources, seed, benign), advance)
    outcome = pooled_outcome(posts.splits, results, posts.labels, posts.classes)
    if benign is None:
        return outcome
    return replace(
        outcome,
        scores={**outcome.scores, **saliency.deletion_columns(results[0])},
        arrays={**outcome.arrays, saliency.EXAMPLES: results[0][saliency.EXAMPLES]},
    )


def run_baseline(
    shared: Shared[Posts], config: BaselineConfig, seed: int, key: str, advance: Advance
) -> Outcome:
    """A baseline's scores on one corpus."""
    posts = shared.value
    results = run_splits(key, posts.splits, Baseline(posts, config, seed), advance)
    return stopped_outcome(posts, results)

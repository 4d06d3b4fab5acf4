"""The protocol of section 4.1: a corpus in five folds, and a network run over them."""

from functools import cached_property, partial

import numpy as np

from hatezoo.data.corpora import CORPORA, Corpus
from hatezoo.kapil.config import KapilConfig
from hatezoo.kapil.featurizer import KapilFeaturizer, fit_vocabulary
from hatezoo.preprocessing import Pipeline
from hatezoo.preprocessing.vectors import VectorSource
from hatezoo.reproduce.folds import FOLDS, SPLIT_SEED, Arrays, Split, fold_splits, run_splits
from hatezoo.reproduce.jobs import Advance, Outcome
from hatezoo.reproduce.posts import Posts
from hatezoo.reproduce.sharing import Shared
from hatezoo.reproduce.training import Restarts, stopped_outcome, train_until_stopped
from hatezoo.zoo.batching import Trainer

REVISION = 1
"""Part of every job's key. Raise it when a change to the code changes the numbers."""

OFFICIAL_TESTS = ("fb", "sm")


def prepare(corpus: Corpus, pipeline: Pipeline, folds_run: int = FOLDS) -> Posts:
    """TRAC's official tests stay out of the folds, and get a model of all the other posts."""

    def split(labels: np.ndarray) -> list[Split]:
        parts = np.array(corpus.splits or [""] * len(labels))
        pool = np.flatnonzero(~np.isin(parts, OFFICIAL_TESTS))
        splits = fold_splits(pool, labels, FOLDS, SPLIT_SEED)[:folds_run]
        if len(pool) < len(labels):
            tests = {test: np.flatnonzero(parts == test) for test in OFFICIAL_TESTS}
            splits.append(Split.of(pool, tests, labels, SPLIT_SEED))
        return splits

    return Posts.of(corpus, CORPORA[corpus.name].classes, pipeline, split)


class Network:
    """Trains one model afresh on each split, in a network that is traced only once."""

    def __init__(
        self, posts: Posts, config: KapilConfig, source: VectorSource | None, seed: int
    ) -> None:
        self.posts, self.config, self.source, self.seed = posts, config, source, seed
        self._restarts = Restarts(seed)

    def __call__(self, split: Split) -> Arrays:
        """Probabilities for each of the split's tests, and the course of its training."""
        posts, config = self.posts, self.config
        fitted = KapilFeaturizer.fit_cleaned(
            config, posts.pipeline, posts.at(split.train), self.source, self.seed
        )
        trainer = self._untrained(fitted.tables.get("embeddings"))
        return train_until_stopped(
            trainer,
            lambda rows: fitted.featurizer.encode(posts.at(rows)),
            posts.labels,
            split,
            config,
            self.seed,
        )

    @cached_property
    def _table_height(self) -> int:
        """Enough for any split's vocabulary. The rows that a split leaves over are never read."""
        trained_on = (self.posts.at(split.train) for split in self.posts.splits)
        return max(fit_vocabulary(self.config, cleaned).size for cleaned in trained_on)

    def _untrained(self, table: np.ndarray | None) -> Trainer:
        from hatezoo.kapil.model import build_model

        if table is not None:
            table = np.pad(table, [(0, self._table_height - len(table)), (0, 0)])
        return self._restarts.untrained(partial(build_model, self.config, table))


def run_network(
    shared: Shared[Posts],
    config: KapilConfig,
    vectors: Shared[VectorSource] | None,
    seed: int,
    key: str,
    advance: Advance,
) -> Outcome:
    """One model's scores on one corpus."""
    posts = shared.value
    network = Network(posts, config, vectors.value if vectors else None, seed)
    return stopped_outcome(posts, run_splits(key, posts.splits, network, advance))

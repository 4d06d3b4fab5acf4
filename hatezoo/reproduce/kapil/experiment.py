"""The protocol of section 4.1: a corpus in five folds, and a network or the floor run over them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hatezoo.data.corpora import CORPORA, Corpus
from hatezoo.kapil.config import KapilConfig
from hatezoo.kapil.featurizer import KapilFeaturizer, fit_vocabulary
from hatezoo.preprocessing import Pipeline
from hatezoo.preprocessing.vectors import VectorSource
from hatezoo.reproduce.folds import Arrays, Split, fold_splits, pooled_outcome, run_splits
from hatezoo.reproduce.jobs import Advance, Outcome
from hatezoo.reproduce.sharing import Shared
from hatezoo.zoo.batching import Trainer, best_epoch

REVISION = 1
"""Part of every job's key. Raise it when a change to the code changes the numbers."""

FOLDS = 5
SPLIT_SEED = 42
PATIENCE = 2
OFFICIAL_TESTS = ("fb", "sm")


@dataclass(frozen=True)
class Posts:
    """A corpus, cleaned and split."""

    texts: Sequence[str]
    pipeline: Pipeline
    cleaned: Sequence[str]
    classes: Sequence[str]
    labels: np.ndarray
    splits: Sequence[Split]

    @classmethod
    def of(cls, corpus: Corpus, pipeline: Pipeline, folds_run: int = FOLDS) -> "Posts":
        """TRAC's official tests stay out of the folds, and get a model of all the other posts."""
        classes = CORPORA[corpus.name].classes
        labels = np.array([classes.index(label) for label in corpus.labels])
        parts = np.array(corpus.splits or [""] * len(labels))
        pool = np.flatnonzero(~np.isin(parts, OFFICIAL_TESTS))
        splits = fold_splits(pool, labels, FOLDS, SPLIT_SEED)[:folds_run]
        if len(pool) < len(labels):
            tests = {test: np.flatnonzero(parts == test) for test in OFFICIAL_TESTS}
            splits.append(Split.of(pool, tests, labels, SPLIT_SEED))
        cleaned = [pipeline(text) for text in corpus.texts]
        return cls(corpus.texts, pipeline, cleaned, classes, labels, splits)

    def at(self, rows: np.ndarray) -> list[str]:
        """Some of the cleaned posts."""
        return [self.cleaned[row] for row in rows]


class Network:
    """Trains one model afresh on each split, in a network that is traced only once."""

    def __init__(
        self, posts: Posts, config: KapilConfig, source: VectorSource | None, seed: int
    ) -> None:
        self.posts, self.config, self.source, self.seed = posts, config, source, seed
        self._trainer: Trainer | None = None

    def __call__(self, split: Split) -> Arrays:
        """Probabilities for each of the split's tests, and the course of its training."""
        posts, config = self.posts, self.config
        fitted = KapilFeaturizer.fit_cleaned(
            config, posts.pipeline, posts.at(split.train), self.source, self.seed
        )
        trainer = self._untrained(fitted.tables.get("embeddings"))
        encode = fitted.featurizer.encode
        history = trainer.fit(
            (encode(posts.at(split.train)), posts.labels[split.train]),
            (encode(posts.at(split.validation)), posts.labels[split.validation]),
            epochs=config.epochs,
            batch_size=config.batch_size,
            patience=PATIENCE,
            seed=self.seed,
        )
        return {
            **{test: trainer.predict(encode(posts.at(rows))) for test, rows in split.tests.items()},
            "validation_f1": np.array([epoch.weighted_f1 for epoch in history]),
            "best_epoch": np.array(best_epoch(history).number),
        }

    @cached_property
    def _table_height(self) -> int:
        """Enough for any split's vocabulary. The rows that a split leaves over are never read."""
        trained_on = (self.posts.at(split.train) for split in self.posts.splits)
        return max(fit_vocabulary(self.config, cleaned).size for cleaned in trained_on)

    def _untrained(self, table: np.ndarray | None) -> Trainer:
        import keras

        from hatezoo.kapil.model import build_model

        if table is not None:
            table = np.pad(table, [(0, self._table_height - len(table)), (0, 0)])
        keras.utils.set_random_seed(self.seed)
        model = build_model(self.config, table)
        if self._trainer is None:
            self._trainer = Trainer(model)
        else:
            self._trainer.restart(model)
        return self._trainer


class Floor:
    """`baselines.floor` without class weights, counting a corpus's n-grams once for all splits.

    A split keeps only the n-grams of its own training rows, and weighs them by those rows alone.
    """

    def __init__(self, posts: Posts) -> None:
        from sklearn.feature_extraction.text import CountVectorizer

        words = CountVectorizer(ngram_range=(1, 2))
        characters = CountVectorizer(analyzer="char_wb", ngram_range=(2, 5))
        self.counts = [counter.fit_transform(posts.texts) for counter in (words, characters)]
        self.labels = posts.labels

    def __call__(self, split: Split) -> Arrays:
        from scipy.sparse import hstack
        from sklearn.feature_extraction.text import TfidfTransformer
        from sklearn.linear_model import LogisticRegression
        from threadpoolctl import threadpool_limits

        seen, blocks = split.seen, []
        for counts in self.counts:
            known = counts[:, np.flatnonzero(counts[seen].getnnz(axis=0))]
            blocks.append(TfidfTransformer(sublinear_tf=True).fit(known[seen]).transform(known))
        features = hstack(blocks, format="csr")
        # Newton's method takes a third of L-BFGS's time here, and further threads mostly wait.
        with threadpool_limits(1):
            model = LogisticRegression(solver="newton-cg").fit(features[seen], self.labels[seen])
        return {test: model.predict_proba(features[rows]) for test, rows in split.tests.items()}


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
    results = run_splits(key, posts.splits, network, advance)
    outcome = pooled_outcome(posts.splits, results, posts.labels, posts.classes)
    best_epochs = " ".join(str(result["best_epoch"]) for result in results)
    return replace(
        outcome,
        scores={**outcome.scores, "best_epochs": best_epochs},
        details={"validation_f1": [result["validation_f1"] for result in results]},
    )


def run_floor(shared: Shared[Posts], key: str, advance: Advance) -> Outcome:
    """The floor's scores on one corpus."""
    posts = shared.value
    results = run_splits(key, posts.splits, Floor(posts), advance)
    return pooled_outcome(posts.splits, results, posts.labels, posts.classes)

"""The protocol that Kapil's and DeepHate's papers share: five folds, and a network on each."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from hatezoo.baselines.classical.recipe import tfidf_probabilities
from hatezoo.data.corpora import Corpus
from hatezoo.data.lexicons import load_hate_lexicon
from hatezoo.data.splits import Rows, stratified_folds
from hatezoo.errors import UnavailableError
from hatezoo.experiments.folds import CV, Dataset, FoldRunner, Planner, Split, pooled_outcome
from hatezoo.experiments.jobs import Arrays, Job, Lazy, Outcome, digest
from hatezoo.experiments.resources import corpus_digest
from hatezoo.preprocessing import Pipeline
from hatezoo.preprocessing.vectors import VectorSource, WordVectors
from hatezoo.recipe import Config, Fitted
from hatezoo.reproduce.papers import SAMPLE, Request
from hatezoo.trainer import Trainer

C = TypeVar("C", bound=Config)

FOLDS, SPLIT_SEED, PATIENCE = 5, 42, 2
BASELINE = "TF-IDF floor"
"""What stored rows call the TF-IDF baseline. It is part of their keys, so tables rename it."""
_OFFICIAL_TESTS = ("fb", "sm")
_VALIDATION_PARTS = 10


def prepare(
    corpus: Corpus, classes: Sequence[str], clean: Pipeline, quick: bool = False
) -> Dataset:
    """The authors' folds where they released them, else stratified ones; if `quick`, the first.

    TRAC's official tests stay out of the folds, and get a model of all the other posts. A
    stratified tenth of each model's posts is for validation.
    """
    labels = np.array([classes.index(label) for label in corpus.labels])
    parts = np.array(corpus.splits or [""] * len(labels))
    pool = np.flatnonzero(~np.isin(parts, _OFFICIAL_TESTS))

    def split(rows: Rows, tests: Mapping[str, Rows]) -> Split:
        train, validation = stratified_folds(labels[rows], _VALIDATION_PARTS, SPLIT_SEED)[0]
        return Split(rows[train], tests, rows[validation])

    folds = (
        [(parts != fold, parts == fold) for fold in np.unique(parts)]
        if _has_folds(corpus)
        else stratified_folds(labels[pool], FOLDS, SPLIT_SEED)
    )
    splits = [split(pool[train], {CV: pool[test]}) for train, test in folds[: 1 if quick else None]]
    if len(pool) < len(labels):
        splits.append(
            split(pool, {test: np.flatnonzero(parts == test) for test in _OFFICIAL_TESTS})
        )
    return Dataset(corpus.texts, classes, labels, splits, list(map(clean, corpus.texts)))


def _has_folds(corpus: Corpus) -> bool:
    return corpus.splits is not None and "train" not in corpus.splits


class FoldPlanner(Planner):
    """Makes the jobs on one corpus. They share its cleaned posts and its word vectors."""

    def __init__(
        self, corpus: Corpus, classes: Sequence[str], clean: Pipeline, request: Request, setup: str
    ) -> None:
        how = f"the authors' {FOLDS} folds" if _has_folds(corpus) else f"stratified {FOLDS}-fold"
        how, size = "first fold of " * request.quick + how, len(corpus.texts)
        content = {"corpus": corpus_digest(corpus), "cleaning": digest(clean.to_config())}
        super().__init__(
            name=corpus.name,
            data=Lazy(partial(prepare, corpus, classes, clean, request.quick)),
            size=size,
            setup=setup,
            columns={"corpus": corpus.name, "posts": size, "protocol": how},
            settings=content | {"split_seed": SPLIT_SEED},
        )
        self.request, self._vectors = request, dict[str, Lazy[VectorSource]]()

    def configured(self, config: C, quick: Mapping[str, Any]) -> C:
        """`config` with the user's settings, and with the `quick` ones in a quick run."""
        changes = ({"batch_size": 16} if self.name == SAMPLE else {}) | self.request.changes(quick)
        return config.updated({name: changes[name] for name in changes.keys() & config.to_dict()})

    def baseline(self, balanced: bool) -> Job:
        """The TF-IDF baseline on the same folds. A `balanced` one has class weights."""
        settings = {"class_weight": "balanced"} if balanced else {}
        task = partial(run_baseline, balanced)
        return self.job(BASELINE, task, {"network": BASELINE}, settings, cost=2)

    def preloaded(self, source: VectorSource, oov: str = "uniform") -> Lazy[VectorSource]:
        shared = Lazy(lambda: preload(source, self.data.value.cleaned, self.request.seed, oov))
        return self._vectors.setdefault(source.fingerprint, shared)


@dataclass(frozen=True)
class _Preloaded(VectorSource):
    rows: Mapping[str, int] = field(repr=False)
    vectors: WordVectors = field(repr=False)

    def embed(self, words: Sequence[str], **_: object) -> WordVectors:
        return replace(self.vectors, matrix=self.vectors.matrix[[self.rows[one] for one in words]])


def preload(source: VectorSource, cleaned: Sequence[str], seed: int, oov: str) -> VectorSource:
    """`source`, read once for all the words of a corpus, whose coverage it then reports.

    This leaks nothing between folds: a word's row depends on that word and the seed alone. Vectors
    that are learnt from the posts do not have that property, so they are left to each fold.
    """
    if source.name == "trained":
        return source
    words = sorted({word for post in cleaned for word in post.split()})
    rows = {word: row for row, word in enumerate(words)}
    return _Preloaded(**vars(source), rows=rows, vectors=source.embed(words, seed=seed, oov=oov))


def run_baseline(balanced: bool, runner: FoldRunner) -> Outcome:
    data = runner.data

    def run(split: Split) -> Arrays:
        sides = (
            data.texts_at(split.all_train),
            data.labels[split.all_train],
            data.texts_at(split.tested),
        )
        # Newton's method takes a third of L-BFGS's time here.
        found = tfidf_probabilities(
            *sides, len(data.classes), balanced=balanced, solver="newton-cg"
        )
        ends = np.cumsum([len(rows) for rows in split.tests.values()])
        return dict(zip(split.tests, np.split(found, ends[:-1]), strict=True))

    return pooled_outcome(data, runner.each_split(run))


@dataclass
class FoldTrainer:
    """Trains a new network on each split. All have one shape, so only the first is traced."""

    data: Dataset
    fit_featurizer: Callable[[Rows], Fitted]
    vocabulary_size: Callable[[list[str]], int]
    """Takes cleaned posts. Embedding matrices are padded to the largest vocabulary of any split."""
    build_model: Callable[..., Any]
    seed: int
    stops_early: bool = True
    """Otherwise it trains on the validation rows too, for all the epochs."""

    def __post_init__(self) -> None:
        posts = (self.data.cleaned_at(self._rows(split)) for split in self.data.splits)
        self._vocab_size = max(map(self.vocabulary_size, posts))
        self.trainer: Any = None

    def __call__(self, split: Split) -> Arrays:
        """Probabilities for each of the split's tests, and any validation F1 by epoch."""
        fitted = self.fitted = self.fit_featurizer(self._rows(split))
        config = self.config = fitted.config.updated({"vocab_size": self._vocab_size})
        tables = {name: self._pad_vocab_rows(table) for name, table in fitted.tables.items()}
        build = partial(self.build_model, config, **tables)
        self.trainer = Trainer.seeded(build, self.seed, reuse=self.trainer)

        def encoded(rows: Rows) -> tuple[Any, np.ndarray]:
            return fitted.featurizer.encode(self.data.cleaned_at(rows)), self.data.labels[rows]

        training, result = encoded(self._rows(split)), {}
        if self.stops_early:
            options = {"epochs": config.epochs, "batch_size": config.batch_size, "seed": self.seed}
            history = self.trainer.fit(
                training, encoded(split.validation), patience=PATIENCE, **options
            )
            result["validation_f1"] = np.array(history)
        else:
            random = np.random.default_rng(self.seed)
            for _ in range(config.epochs):
                self.trainer.train_epoch(*training, config.batch_size, random)
        return result | {
            k: self.trainer.predict(encoded(rows)[0]) for k, rows in split.tests.items()
        }

    def outcome(self, runner: FoldRunner) -> Outcome:
        """The pooled scores of networks that stop early, and where each one stopped."""
        results = runner.each_split(self)
        outcome = pooled_outcome(self.data, results)
        curves = [one["validation_f1"] for one in results]
        outcome.scores["best_epochs"] = " ".join(str(curve.argmax() + 1) for curve in curves)
        return replace(outcome, details={"validation_f1": curves})

    def _rows(self, split: Split) -> Rows:
        return split.train if self.stops_early else split.all_train

    def _pad_vocab_rows(self, table: np.ndarray) -> np.ndarray:
        spare = self._vocab_size - table.shape[-2]
        return np.pad(table, [(0, 0)] * (table.ndim - 2) + [(0, spare), (0, 0)])


def offensive_words() -> list[str]:
    """The words to mask in the word lists that are committed, or none if they cannot be had."""
    try:
        return sorted(load_hate_lexicon("surge").entries)
    except UnavailableError:
        return []


def masked_lists(lists: Iterable[Iterable[str]], offensive: Collection[str]) -> str:
    """Lists of words in one cell, with stars inside each offensive word or its plural."""

    def masked(word: str) -> str:
        if not any(word.removesuffix(ending) in offensive for ending in ("", "s", "es")):
            return word
        kept = word[-1] if len(word) > 3 else ""
        return word[0].ljust(len(word) - len(kept), "*") + kept

    return "; ".join(" ".join(map(masked, words)) for words in lists)

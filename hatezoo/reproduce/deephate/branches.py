"""A fold's sentiment table and topics, fitted once and kept for the ablations and later runs."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from hatezoo.data.cache import cache_dir
from hatezoo.data.splits import Rows
from hatezoo.deephate.config import DeepHateConfig
from hatezoo.deephate.featurizer import DeepHateFeaturizer
from hatezoo.deephate.sentiment import label_sentiments
from hatezoo.deephate.topics import TopicModel, fit_topics
from hatezoo.files import atomic_path
from hatezoo.preprocessing.vectors import VectorSource
from hatezoo.recipe import Fitted
from hatezoo.reproduce.jobs import digest
from hatezoo.reproduce.posts import Posts
from hatezoo.reproduce.sharing import exclusively

REVISION = 1
"""Part of every kept branch's key and every job's. Raise it when a branch's numbers change."""

_SENTIMENT_SETTINGS = ("max_length", "min_count", "oov", "sentiment_rule", "sentiment_epochs")


def fit_fold(
    posts: Posts, rows: Rows, config: DeepHateConfig, sources: Mapping[str, VectorSource], seed: int
) -> Fitted:
    """What `DeepHateFeaturizer.fit` gives for the posts in `rows`."""
    texts, cleaned = posts.raw(rows), posts.at(rows)
    topics = fold_topics(cleaned, config.num_topics, seed) if config.use_topics else None
    fit = partial(
        DeepHateFeaturizer.fit_cleaned,
        config,
        posts.pipeline,
        cleaned,
        sources,
        seed,
        topics=topics,
    )
    if not config.use_sentiment:
        return fit()

    def train_table() -> np.ndarray:
        return fit(sentiments=label_sentiments(texts, config.sentiment_rule)).tables["sentiment"]

    settings = {name: getattr(config, name) for name in _SENTIMENT_SETTINGS}
    vectors = {name: source.fingerprint for name, source in sources.items()}
    table = _kept("sentiment", [texts, cleaned, settings, vectors, seed], train_table)
    return fit(sentiment_table=table)


def fold_topics(cleaned: list[str], num_topics: int, seed: int) -> TopicModel:
    """What `fit_topics` gives."""

    def fit_state() -> np.ndarray:
        return np.array(json.dumps(fit_topics(cleaned, num_topics, seed).state()))

    state = _kept("topics", [cleaned, num_topics, seed], fit_state)
    return TopicModel.from_state(json.loads(state.item()))


def _kept(kind: str, decided_by: Any, make: Callable[[], np.ndarray]) -> np.ndarray:
    """Read the array from the cache, or make it. A second process waits for the first."""
    folder = cache_dir() / "branches" / digest([kind, decided_by, REVISION])
    path = folder / f"{kind}.npy"
    with exclusively(folder):
        with suppress(OSError, ValueError, EOFError):
            return np.load(path, allow_pickle=False)
        array = make()
        with atomic_path(path) as partial_path, partial_path.open("wb") as file:
            np.save(file, array, allow_pickle=False)
    return array

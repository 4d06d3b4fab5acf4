"""Scoring a stream of batches, in order and in flat memory. Workers get only the posts' text."""

import time
from contextlib import ExitStack
from functools import partial
from operator import attrgetter

from hatezoo.parallel import Cluster, affordable_workers, map_in_processes
from hatezoo.scoring.file_inputs import Batches, Scored
from hatezoo.scoring.runtimes import OnnxNetwork
from hatezoo.scoring.scorer import Scorer, Scores

_SECONDS_BEFORE_WORKERS = 2.0
"""Workers start once scoring has taken this long, if each has as much ahead of it."""

_texts = attrgetter("texts")


def score_locally(scorer: Scorer, batches: Batches, workers: int | None = None) -> Scored:
    """Score with at most `workers` processes; by default, what cores and memory allow.

    Cleaning and featurizing are Python, so threads would not do. Processes start only once the
    input has proved long enough to repay them.
    """
    if not isinstance(scorer.network, OnnxNetwork):
        workers = 1  # Each process would have to load TensorFlow.
    busy = 0.0
    with ExitStack() as stack:
        stack.callback(batches.close)
        for batch in batches:
            started = time.monotonic()
            scores = scorer.score(batch.texts)
            busy += time.monotonic() - started
            yield batch, scores
            if busy >= _SECONDS_BEFORE_WORKERS and batch.rows:
                workers = workers or affordable_workers()
                if (wanted := _useful_workers(workers, busy, batch.share)) > 1:
                    stack.pop_all()  # From here on, the map's thread reads and closes them.
                    yield from map_in_processes(partial(_score, scorer), batches, _texts, wanted)
                    return


def score_on_cluster(
    cluster: Cluster, scorer: Scorer, batches: Batches, workers: int | None = None
) -> Scored:
    """Score on at most `workers` of the cluster's CPUs; by default, on all."""
    return cluster.map(partial(_score, scorer), batches, _texts, workers)


def _score(scorer: Scorer, texts: list[str]) -> Scores:
    if isinstance(scorer.network, OnnxNetwork):
        scorer.network.threads = 1  # The other cores have workers of their own.
    return scorer.score(texts)


def _useful_workers(most: int, busy: float, share: float | None) -> int:
    if not share:
        return most
    return min(most, int(busy * (1 - share) / share / _SECONDS_BEFORE_WORKERS))

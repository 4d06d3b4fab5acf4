"""Sharing one model among requests, so that they are scored together and none waits on a long one.

Requests go into one of three queues by their size in characters, and each queue has a thread. A
short post therefore never waits for a long one, nor any single post for a large batch. A large
request is cut into chunks, and queues its next chunk when the last is done, so that large requests
take turns. The work of a request that is cancelled is dropped.
"""

import asyncio
import dataclasses
import threading
from bisect import bisect_left
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from hatezoo.recipe import Inputs
from hatezoo.scoring.explaining import explain
from hatezoo.scoring.explanation import Explanation
from hatezoo.scoring.scorer import Scorer, Scores
from hatezoo.serving import limits

# The largest request in the first queue and in the second.
_QUEUE_BOUNDS = (2_000, limits.POST_BYTES)
# One call on the model: tens of milliseconds of work.
_CALL_CHARACTERS = 16_000
# The network pads a short post, so even one word costs as much as this.
_FEWEST_CHARACTERS = 125
# With two, a single long explanation holds up no other.
_EXPLAINING_THREADS = 2


@dataclasses.dataclass(frozen=True)
class Judged(Scores):
    """Posts' scores, with each one's prediction and whether that flags it."""

    predictions: list[Any]
    flagged: list[bool]


class Scheduler:
    """Runs a scorer off the event loop. Explanations have their own threads, apart from scores."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer
        self._queues = [_ScoringQueue(scorer) for _ in range(len(_QUEUE_BOUNDS) + 1)]
        self._explaining = ThreadPoolExecutor(_EXPLAINING_THREADS, "hatezoo-explain")

    async def score(self, texts: Sequence[str]) -> Judged:
        """The same as `Scorer.score` and `Scorer.predictions`."""
        scorer, queue = (
            self.scorer,
            self._queues[bisect_left(_QUEUE_BOUNDS, sum(map(_size, texts)))],
        )
        chunks = [await queue.submit(chunk) for chunk in _chunks(texts)]
        outputs = np.concatenate([rows for rows, _ in chunks])
        predictions = [one for _, chunk in chunks for one in chunk]
        harmless = [] if scorer.multi_label else scorer.benign_label
        return Judged(
            outputs[:, : len(scorer.classes)],
            dict(zip(scorer.attributes, outputs.T[len(scorer.classes) :], strict=True)),
            predictions,
            [scorer.can_flag and one != harmless for one in predictions],
        )

    async def explain(self, text: str, label: Any = None) -> Explanation:
        """The weight of each word in `label`."""
        ended = threading.Event()

        # A thread cannot be cancelled, and a long post takes seconds, so it checks between batches.
        def network(inputs: Inputs) -> np.ndarray:
            if ended.is_set():
                raise CancelledError
            return self.scorer.network(inputs)

        scorer = dataclasses.replace(self.scorer, network=network)  # type: ignore[arg-type]
        try:
            return await asyncio.wrap_future(
                self._explaining.submit(explain, scorer, text, label=label)
            )
        finally:
            ended.set()

    def close(self) -> None:
        """Stop the threads."""
        for threads in (self._explaining, *(queue.thread for queue in self._queues)):
            threads.shutdown(cancel_futures=True)


_Outputs = tuple[np.ndarray, list[Any]]
"""A row per post, with its probabilities and then its attributes; and each post's prediction."""


class _Job(NamedTuple):
    texts: list[str]
    outputs: asyncio.Future[_Outputs]


class _ScoringQueue:
    """Scores chunks in order of arrival, several in one call on the model where they fit."""

    def __init__(self, scorer: Scorer) -> None:
        self.thread = ThreadPoolExecutor(1, "hatezoo-score")
        self._scorer = scorer
        self._waiting: deque[_Job] = deque()
        self._draining: asyncio.Task[None] | None = None

    def submit(self, texts: list[str]) -> asyncio.Future[_Outputs]:
        job = _Job(texts, asyncio.get_running_loop().create_future())
        self._waiting.append(job)
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return job.outputs

    async def _drain(self) -> None:
        """No timer gathers a batch: it is whatever arrived while the last one was being scored."""
        while jobs := self._next_batch():
            await self._run(jobs)

    def _next_batch(self) -> list[_Job]:
        jobs, size = [], 0
        while self._waiting and size < _CALL_CHARACTERS:
            if not (job := self._waiting.popleft()).outputs.cancelled():
                jobs.append(job)
                size += sum(map(_size, job.texts))
        return jobs

    async def _run(self, jobs: list[_Job]) -> None:
        texts = [text for job in jobs for text in job.texts]
        try:
            scores = await asyncio.wrap_future(self.thread.submit(self._scorer.score, texts))
            rows = np.column_stack([scores.probabilities, *scores.attributes.values()])
            if not np.isfinite(rows).all():
                raise FloatingPointError("The model gave a score that is not a number.")
            predictions = self._scorer.predictions(scores.probabilities)
        except Exception as error:
            if len(jobs) > 1:
                # One request's post must not fail the others that shared its batch.
                for job in jobs:
                    await self._run([job])
            elif not jobs[0].outputs.cancelled():
                jobs[0].outputs.set_exception(error)
            return
        end = 0
        for job in jobs:
            start, end = end, end + len(job.texts)
            if not job.outputs.cancelled():
                job.outputs.set_result((rows[start:end], predictions[start:end]))


def _size(text: str) -> int:
    return max(len(text), _FEWEST_CHARACTERS)


def _chunks(texts: Sequence[str]) -> Iterator[list[str]]:
    """Runs of posts that each fill about one call on the model. There is always one."""
    chunk, size = [], 0
    for text in texts:
        chunk.append(text)
        size += _size(text)
        if size >= _CALL_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk or not texts:
        yield chunk

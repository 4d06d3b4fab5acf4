"""Sharing one model among requests, so that they are scored together and none waits on a long one.

A request's work is cut into turns, and it queues for its next turn only when the last is done. A
large request therefore alternates with the others, and is not served ahead of them.
"""

import asyncio
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from hatezoo.evaluation.explanation import Explanation
from hatezoo.zoo.explaining import explain
from hatezoo.zoo.scorer import Scorer

# A call on the model is about this many characters: tens of milliseconds of work.
_CALL_COST = 16_000
# The network pads a short post, so even one word costs about this much.
_LEAST_COST = 125
# With two, a single long explanation holds up no other.
_EXPLAINING_THREADS = 2


@dataclass(frozen=True)
class _Turn:
    texts: list[str]
    cost: int
    result: asyncio.Future[np.ndarray]


class Scheduler:
    """Runs a scorer off the event loop. Explanations have their own threads, apart from scores."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer
        self._waiting: deque[_Turn] = deque()
        self._draining: asyncio.Task[None] | None = None
        self._scoring = ThreadPoolExecutor(1, "hatezoo-score")
        self._explaining = ThreadPoolExecutor(_EXPLAINING_THREADS, "hatezoo-explain")

    async def probabilities(self, texts: Sequence[str]) -> np.ndarray:
        """A row per post and a column per class."""
        rows = [np.empty((0, len(self.scorer.classes)))]
        for part, cost in _parts(texts):
            turn = _Turn(part, cost, asyncio.get_running_loop().create_future())
            self._waiting.append(turn)
            if self._draining is None or self._draining.done():
                self._draining = asyncio.create_task(self._drain())
            rows.append(await turn.result)
        probabilities = np.concatenate(rows)
        if not np.isfinite(probabilities).all():
            raise FloatingPointError("The model gave a score that is not a number.")
        return probabilities

    async def explain(self, text: str) -> Explanation:
        """The weight of each word, by occlusion."""
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._explaining, explain, self.scorer, text)

    def close(self) -> None:
        """Let the threads go."""
        self._scoring.shutdown(cancel_futures=True)
        self._explaining.shutdown(cancel_futures=True)

    async def _drain(self) -> None:
        """No timer gathers a batch: it is whatever arrived while the last one was being scored."""
        while self._waiting:
            turns, cost = [], 0
            while self._waiting and cost < _CALL_COST:
                turns.append(self._waiting.popleft())
                cost += turns[-1].cost
            await self._score(turns)

    async def _score(self, turns: list[_Turn]) -> None:
        loop = asyncio.get_running_loop()
        texts = [text for turn in turns for text in turn.texts]
        try:
            rows = await loop.run_in_executor(self._scoring, self.scorer.probabilities, texts)
        except Exception as error:
            if len(turns) > 1:
                # One request's post must not fail the others that shared its batch.
                for turn in turns:
                    await self._score([turn])
            elif not turns[0].result.cancelled():
                turns[0].result.set_exception(error)
            return
        for turn in turns:
            own, rows = rows[: len(turn.texts)], rows[len(turn.texts) :]
            if not turn.result.cancelled():
                turn.result.set_result(own)


def _parts(texts: Sequence[str]) -> Iterator[tuple[list[str], int]]:
    """Runs of posts that each fill about one call on the model, and their costs."""
    part, cost = [], 0
    for text in texts:
        part.append(text)
        cost += max(len(text), _LEAST_COST)
        if cost >= _CALL_COST:
            yield part, cost
            part, cost = [], 0
    if part:
        yield part, cost

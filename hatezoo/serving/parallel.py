"""Scoring on this machine's cores, in order and in flat memory.

Cleaning and featurizing are Python, so the work needs processes. They start only once an input has
proved long enough to repay them.
"""

import multiprocessing
import os
import pickle
import queue
import signal
import sys
import threading
import time
import warnings
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import closing, suppress

import numpy as np

from hatezoo.errors import HatezooWarning
from hatezoo.serving.folders import Batch, Batches, Scored
from hatezoo.zoo.runtimes import OnnxNetwork
from hatezoo.zoo.scorer import Scorer

_SECONDS_ALONE = 2.0
"""Scoring must have taken this long, and each worker must have as much ahead of it."""

_Sent = tuple[Batch, "Future[np.ndarray] | None"]
_model: Scorer  # In a worker.


def score_here(scorer: Scorer, batches: Batches, workers: int | None = None) -> Scored:
    """Score with at most `workers` processes; by default, what cores and memory allow."""
    if not isinstance(scorer.network, OnnxNetwork):
        workers = 1  # Each process would have to load TensorFlow.
    busy = 0.0
    try:
        for batch in batches:
            started = time.monotonic()
            probabilities = scorer.probabilities(batch.texts)
            busy += time.monotonic() - started
            yield batch, probabilities
            if busy >= _SECONDS_ALONE and batch.rows:
                workers = workers or _room_for_workers()
                if (wanted := _worth_starting(workers, busy, batch.share)) > 1:
                    break
        else:
            return
    except BaseException:
        batches.close()
        raise
    yield from _score_in_pool(scorer, batches, wanted)


def on_one_core(packed: bytes) -> Scorer:
    """A scorer that this program pickled, kept from competing with its fellow workers."""
    from threadpoolctl import threadpool_limits

    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    for name in ("OMP_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"):
        os.environ[name] = "1"
    scorer: Scorer = pickle.loads(packed)
    threadpool_limits(1)
    if isinstance(scorer.network, OnnxNetwork):
        scorer.network.threads = 1
    return scorer


def _worth_starting(most: int, busy: float, share: float | None) -> int:
    if not share:
        return most
    return min(most, int(busy * (1 - share) / share / _SECONDS_ALONE))


def _room_for_workers() -> int:
    """One a core, within half of the memory if each grows as large as this process has."""
    from joblib import cpu_count  # It knows a container's limit.

    from hatezoo.reproduce.provenance import peak_memory_mb

    cores: int = cpu_count()
    if sys.platform == "win32":
        return min(cores, 8)
    megabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e6
    return max(1, min(cores, int(megabytes / 2 / (peak_memory_mb() or 1))))


def _score_in_pool(scorer: Scorer, batches: Batches, workers: int) -> Scored:
    """Another thread reads ahead, so that a pipe that pauses holds back no finished row."""
    sent: queue.Queue[_Sent | Exception | None] = queue.Queue(maxsize=2 * workers)
    stopped = threading.Event()
    pool = _start_pool(scorer, workers)
    threading.Thread(target=_feed, args=(batches, pool, sent, stopped), daemon=True).start()
    warned = False
    try:
        while (item := sent.get()) is not None:
            if isinstance(item, Exception):
                raise item
            batch, future = item
            if future is not None and not isinstance(future.exception(), BrokenExecutor):
                yield batch, future.result()
                continue
            if not warned:
                message = "A worker process was lost. The rest is scored in one process."
                warnings.warn(message, HatezooWarning, stacklevel=1)
                warned = True
            yield batch, scorer.probabilities(batch.texts)
    finally:
        stopped.set()
        with suppress(queue.Empty):
            sent.get_nowait()  # Frees the feeder, if it is waiting for room.
        if pool is not None:
            pool.shutdown(cancel_futures=True)


def _start_pool(scorer: Scorer, workers: int) -> ProcessPoolExecutor | None:
    context = multiprocessing.get_context("spawn")  # ONNX Runtime's threads do not survive a fork.
    try:
        return ProcessPoolExecutor(workers, context, _start_worker, (pickle.dumps(scorer),))
    except (OSError, NotImplementedError):  # Some sandboxes have no semaphores.
        return None


def _feed(
    batches: Batches,
    pool: ProcessPoolExecutor | None,
    sent: "queue.Queue[_Sent | Exception | None]",
    stopped: threading.Event,
) -> None:
    if sys.platform != "win32":
        # Workers inherit this, so Ctrl-C draws no traceback from one that is still starting.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    ending: Exception | None = None
    try:
        with closing(batches):
            for batch in batches:
                try:
                    future = pool.submit(_score, batch.texts) if pool else None
                except (OSError, RuntimeError):  # The pool is broken, or has been shut down.
                    future = pool = None
                if not stopped.is_set():
                    sent.put((batch, future))
                if stopped.is_set():
                    return
    except Exception as error:  # Raised again by the reader, after the rows that came before it.
        ending = error
    if not stopped.is_set():
        sent.put(ending)


def _start_worker(packed: bytes) -> None:
    global _model
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    _model = on_one_core(packed)


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _score(texts: list[str]) -> np.ndarray:
    return _model.probabilities(texts)

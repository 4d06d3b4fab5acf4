"""Running work in child processes, which never outlive their parent."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Generator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import partial
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, TypeVar

from hatezoo.console import note
from hatezoo.errors import HatezooError, explain_missing_library, warn
from hatezoo.parallel.resources import limit_threads

Item = TypeVar("Item")
Result = TypeVar("Result")
Task = Callable[[Callable[[float], None]], Result]
"""Picklable work. It is given a function to tell what share of it is done."""

# The threads of TensorFlow and ONNX Runtime do not survive a fork.
_SPAWN = multiprocessing.get_context("spawn")
_function: Callable[[Any], Any]  # In a pool's worker.


class WorkerDied(HatezooError):
    """A worker ended without a result."""


def run_in_new_process(task: Task[Result], on_progress: Callable[[float], None]) -> Result:
    """Run a task in a process of its own, so that its memory is freed and its state is private."""
    inbox, outbox = _SPAWN.Pipe(duplex=False)
    child = _SPAWN.Process(target=_run_task, args=(task, outbox))
    child.start()
    outbox.close()
    try:
        while isinstance(message := inbox.recv(), float):
            on_progress(message)
    except EOFError:
        child.join()
        raise WorkerDied(
            f"The worker stopped with status {child.exitcode}, perhaps for lack of memory."
        ) from None
    finally:
        child.kill()
        child.join()
        inbox.close()
    if isinstance(result := message[0], Exception):
        raise result
    return result


def map_in_processes(
    function: Callable[[Any], Result],
    items: Generator[Item, None, None],
    argument: Callable[[Item], Any],
    workers: int,
) -> Generator[tuple[Item, Result], None, None]:
    """Each item with `function(argument(item))`, in order and in flat memory.

    The function is sent to each worker once, and items stay here. If a worker dies, or none can
    start, this process does the rest. `joblib.Parallel` would not do: it reads ahead of a slow
    consumer without bound, and its workers outlive a parent that is killed.
    """
    pool, warned = None, False

    def submit(item: Item) -> Callable[[], Result]:
        future = None
        with suppress(OSError, BrokenExecutor):
            future = pool.submit(_call, argument(item)) if pool else None
        return partial(wait, item, future)

    def wait(item: Item, future: Future[Result] | None) -> Result:
        nonlocal warned
        if future and not isinstance(future.exception(), BrokenExecutor):
            return future.result()
        if not warned:
            warn("A worker process was lost. The rest runs in one process.")
            warned = True
        return function(argument(item))

    with ExitStack() as stack:
        with suppress(OSError, NotImplementedError):  # Some sandboxes have no semaphores.
            pool = ProcessPoolExecutor(workers, _SPAWN, _load, (pickle.dumps(function),))
            stack.callback(pool.shutdown, cancel_futures=True)
        yield from map_in_order(submit, items, 2 * workers)


def map_in_order(
    submit: Callable[[Item], Callable[[], Result]], items: Generator[Item, None, None], limit: int
) -> Generator[tuple[Item, Result], None, None]:
    """Each item with its result. `submit` starts a call and returns a function that awaits it.

    Another thread reads the items, so that a pipe that pauses holds back no finished result.
    Once the generator is closed, nothing more is submitted.
    """
    submitted: SimpleQueue[tuple[Item, Callable[[], Result]] | Exception | None] = SimpleQueue()
    slots, submitting, stopped = threading.Semaphore(limit), threading.Lock(), threading.Event()

    def feed() -> None:
        if sys.platform != "win32":
            # New processes inherit this, so Ctrl-C draws no traceback from one that is starting.
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            with closing(items):
                for item in items:
                    slots.acquire()
                    with submitting:
                        if stopped.is_set():
                            return
                        submitted.put((item, submit(item)))
            submitted.put(None)
        except Exception as error:  # Raised below, after the results that came before it.
            submitted.put(error)

    threading.Thread(target=feed, daemon=True).start()
    try:
        while (entry := submitted.get()) is not None:
            if isinstance(entry, Exception):
                raise entry
            item, wait = entry
            result = wait()
            slots.release()
            yield item, result
    finally:
        with submitting:
            stopped.set()
        slots.release()


def result_or_error(function: Callable[[Any], Result], argument: Any) -> Result | Exception:
    """The function's result, or its failure as an exception that is sure to unpickle."""
    try:
        with explain_missing_library():
            return function(argument)
    except HatezooError as error:
        return error
    except Exception:
        return RuntimeError(f"A worker failed.\n{traceback.format_exc()}")


def load_on_one_core(pickled: bytes) -> Any:
    """Unpickle the driver's work, with libraries limited to one thread: each core has a worker."""
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    limit_threads(1)
    return pickle.loads(pickled)


def _run_task(task: Task[Any], outbox: Connection) -> None:
    _tie_to_parent()
    warnings.showwarning = lambda message, *_, **__: note(f"warning: {message}")
    result = result_or_error(task, lambda share: outbox.send(float(share)))
    sys.stdout.flush()
    with suppress(BrokenPipeError):  # The parent was killed.
        outbox.send([result])  # In a list, as a bare number is progress.


def _load(pickled: bytes) -> None:
    global _function
    _tie_to_parent()
    _function = load_on_one_core(pickled)


def _call(argument: Any) -> Any:
    return _function(argument)


def _tie_to_parent() -> None:
    """Leave Ctrl-C to the parent, and exit if it is killed."""

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()

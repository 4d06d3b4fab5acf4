"""Running a job in a process of its own.

TensorFlow never returns the memory of the graphs that it traces. A new process for each job keeps
a long run flat, gives each row its own peak, and lets no row's state reach the next.
"""

import multiprocessing
import os
import signal
import sys
import time
import traceback
import warnings
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from multiprocessing.connection import Connection

from hatezoo.errors import HatezooError, StandInWarning
from hatezoo.reproduce.jobs import Advance, Job, Outcome
from hatezoo.reproduce.provenance import hardware, peak_memory_mb, versions


def in_this_process(job: Job, advance: Advance) -> Outcome:
    """Do the work, and add to its scores what it took and where it ran."""
    started, cpu_started = time.monotonic(), time.process_time()
    outcome = job.work(advance)
    measured = {
        "seconds": round(time.monotonic() - started, 1),
        "cpu_seconds": round(time.process_time() - cpu_started, 1),
        "peak_memory_mb": peak_memory_mb(),
        "hardware": hardware(),
        "versions": versions(),
        "date": datetime.now(UTC).date().isoformat(),
    }
    return replace(outcome, scores={**outcome.scores, **measured})


def in_new_process(job: Job, advance: Advance) -> Outcome:
    """`in_this_process`, in a child that never outlives the call."""
    context = multiprocessing.get_context("spawn")
    inbox, outbox = context.Pipe(duplex=False)
    child = context.Process(target=_serve, args=(job, outbox))
    child.start()
    outbox.close()
    try:
        while isinstance(message := inbox.recv(), float):
            advance(message)
    except EOFError:
        child.join()
        raise HatezooError(
            f"{job.name} stopped with status {child.exitcode}, perhaps for lack of memory. "
            "Finished rows are kept: run the command again to resume."
        ) from None
    finally:
        child.kill()
        child.join()
        inbox.close()
    if isinstance(message, Exception):
        raise message
    return message


def attempt(job: Job, advance: Advance) -> Outcome | Exception:
    """`in_this_process`, for a worker: a failure comes back in a form that can be sent."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    warnings.simplefilter("ignore", StandInWarning)  # The plan has named them already.
    try:
        return in_this_process(job, advance)
    except HatezooError as error:
        return error
    except Exception:
        return RuntimeError(f"{job.name} failed.\n{traceback.format_exc()}")


def _serve(job: Job, outbox: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    result = attempt(job, lambda share: outbox.send(float(share)))
    sys.stdout.flush()
    with suppress(BrokenPipeError):  # The parent was killed.
        outbox.send(result)

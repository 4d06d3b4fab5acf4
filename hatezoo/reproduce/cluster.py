"""Joining a Ray cluster that is already running, and giving it a plan's jobs."""

import ipaddress
import logging
import os
import pickle
import signal
import socket
import sys
import threading
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Any, TextIO, cast
from urllib.parse import urlsplit

from hatezoo.errors import HatezooError
from hatezoo.reproduce.jobs import Job, Outcome
from hatezoo.reproduce.progress import ClusterProgress
from hatezoo.reproduce.worker import attempt
from hatezoo.version import __version__

_RETRIES = 3
_CONNECT_SECONDS = 10
_DEFAULTS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Ray's own patience with an address that is no cluster lasts many minutes.
    "RAY_gcs_server_port_wait_time_s": "1",
    "RAY_py_gcs_connect_timeout_s": str(_CONNECT_SECONDS),
}
_DEATHS = ("WorkerCrashedError", "ActorDiedError", "ActorUnavailableError", "OutOfMemoryError")
_FOLDER_SETTINGS = ("HATEZOO_DATA", "HATEZOO_CACHE")


class Cluster:
    """A cluster that this process has joined."""

    def cpus(self) -> int:
        """How many it has now; at least one, so that an empty one that can grow is asked to."""
        import ray

        return max(1, int(ray.cluster_resources().get("CPU", 0)))

    def outcomes(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Outcome]]:
        """Each job as it finishes. After a failure no more start, but those under way are kept."""
        import ray

        # A new process for each job, for the reasons that `worker` gives.
        task = ray.remote(num_cpus=1, max_calls=1, max_retries=_RETRIES)(_run)
        settings = {name: os.environ.get(name) for name in (*_FOLDER_SETTINGS, "HATEZOO_OFFLINE")}
        progress, waiting = ClusterProgress(jobs), deque(jobs)
        running: dict[Any, Job] = {}
        failure: Exception | None = None
        while waiting or running:
            # A job carries its corpus and vectors, so it is packed only when its turn is near.
            if waiting and len(running) <= self.cpus():
                job = waiting.popleft()
                try:
                    packed = pickle.dumps(job)
                except HatezooError as error:
                    failure = failure or error
                    waiting.clear()
                    continue
                running[task.remote(packed, __version__, Path.cwd(), settings)] = job
                progress.started(job)
            has_room = waiting and len(running) <= self.cpus()
            for ready in ray.wait(list(running), timeout=0 if has_room else 5)[0]:
                job = running.pop(ready)
                try:
                    result = ray.get(ready)
                except ray.exceptions.RayError as error:
                    kept = "Finished rows are kept: run the command again to resume."
                    result = HatezooError(f"{job.name}: {explain_failure(error)} {kept}")
                if isinstance(result, Exception):
                    failure = failure or result
                    waiting.clear()
                else:
                    yield job, result
                    progress.finished(job, result.scores["seconds"])
        if failure:
            raise failure


@contextmanager
def joined(address: str) -> Iterator[Cluster]:
    """Be a driver of the cluster at HOST:PORT for the block. No cluster is ever started."""
    host, port = _parse(address)
    for name, value in _DEFAULTS.items():
        os.environ.setdefault(name, value)
    if _is_loopback(host):
        # Or Ray would swap it for the address that has a route to the internet, on every system.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    try:
        import ray
    except ImportError as error:
        raise missing_extra() from error
    advice = "Run this on a node of the cluster, where 'ray status' reaches it."
    try:
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise HatezooError(f"Cannot reach a Ray cluster at {address}: {reason}. {advice}") from None

    on_terminate = signal.getsignal(signal.SIGTERM)
    with redirect_stdout(cast(TextIO, _ResultsOnly(sys.stdout))):
        try:
            try:
                ray.init(address, log_to_driver=False, logging_level=logging.CRITICAL)
            except Exception as error:  # Ray's refusals have no common class.
                problem = f"Cannot join a Ray cluster at {address}: {_gist(error)}"
                raise HatezooError(f"{problem} {advice}") from error
            finally:
                if on_terminate is not None and _is_main_thread():
                    signal.signal(signal.SIGTERM, on_terminate)  # Ray has put in its own.
            yield Cluster()
        finally:
            with redirect_stdout(sys.stderr):  # It prints the notices that it held back.
                ray.shutdown()


def missing_extra() -> HatezooError:
    """The error for an install without Ray."""
    return HatezooError('--ray needs Ray. In a clone of hatezoo, run: pip install ".[ray]"')


def check_version(drivers: str) -> None:
    """On a worker: refuse to compute what another release asked for."""
    if drivers != __version__:
        raise HatezooError(f"it has hatezoo {__version__}, not {drivers}")


def explain_failure(error: Exception) -> str:
    """One line on why Ray gave up on some work."""
    told = str(error)
    if "No module named" in told or "it has hatezoo" in told:
        return f"A worker cannot start: {_gist(error)} Install the same hatezoo on every node."
    if type(error).__name__ in _DEATHS:
        return "Its workers kept dying, perhaps for lack of memory."
    return f"The cluster failed: {_gist(error)}"


def _run(
    packed: bytes, version: str, folder: Path, settings: Mapping[str, str | None]
) -> Outcome | Exception:
    """A job on a worker, which sees the driver's files where it has them and none of its own."""
    check_version(version)
    with suppress(OSError):
        os.chdir(folder)
    for name, value in settings.items():
        if value and (name not in _FOLDER_SETTINGS or Path(value).expanduser().is_dir()):
            os.environ.setdefault(name, value)
    for name in ("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"):
        os.environ.setdefault(name, "1")  # The node's other cores have jobs of their own.
    return attempt(pickle.loads(packed), lambda share: None)


def _parse(address: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(f"//{address}")
        if parts.netloc == address and parts.hostname and parts.port:
            return parts.hostname, parts.port
    raise HatezooError(
        f"--ray takes HOST:PORT, not {address!r}. Use the address that 'ray start --head' printed."
    )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _gist(error: Exception) -> str:
    """Ray's errors may hold a whole traceback, which ends with the cause."""
    lines = str(error).strip().splitlines() or [type(error).__name__]
    gist = (
        lines[-1] if any(line.lstrip().startswith("File ") for line in lines) else " ".join(lines)
    )
    gist = gist.removeprefix("hatezoo.errors.HatezooError: ")
    return " ".join(gist.split()).partition(". ")[0][:300].rstrip(".") + "."


class _ResultsOnly:
    """Standard output, but for Ray's threads, which would print notices among the results."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._owner = stream, threading.current_thread()

    def __getattr__(self, name: str) -> Any:
        is_ours = threading.current_thread() is self._owner
        return getattr(self._stream if is_ours else sys.stderr, name)

"""Running work on a Ray cluster, as plain Ray tasks. Ray repeats those of a lost worker."""

import ipaddress
import logging
import os
import pickle
import signal
import socket
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, TextIO, cast
from urllib.parse import urlsplit

from hatezoo.errors import HatezooError
from hatezoo.parallel.processes import (
    Item,
    Result,
    Task,
    WorkerDied,
    load_on_one_core,
    map_in_order,
    result_or_error,
)
from hatezoo.version import __version__

_CONNECT_SECONDS = 10
_DEFAULTS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # By default, Ray retries a wrong address for many minutes.
    "RAY_gcs_server_port_wait_time_s": "1",
    "RAY_py_gcs_connect_timeout_s": str(_CONNECT_SECONDS),
}
_RETRIES = 3
_DEATHS = ("WorkerCrashedError", "NodeDiedError", "OutOfMemoryError")
_FOLDER_SETTINGS = ("HATEZOO_DATA", "HATEZOO_CACHE")


class Cluster:
    """A cluster that this process has joined, with `connect`."""

    def cpus(self) -> int:
        """How many it has now; at least one, so that an empty one that can grow is asked to."""
        import ray

        return max(1, int(ray.cluster_resources().get("CPU", 0)))

    def map(
        self,
        function: Callable[[Any], Result],
        items: Generator[Item, None, None],
        argument: Callable[[Item], Any],
        workers: int | None = None,
    ) -> Generator[tuple[Item, Result], None, None]:
        """As `map_in_processes`, on at most `workers` CPUs at once; by default, on all."""
        import ray

        call = ray.remote(num_cpus=1, max_retries=_RETRIES)(_call)
        # In a tuple, Ray passes on the reference, so that a worker fetches the function only once.
        shared = (ray.put(pickle.dumps(function)),)

        def submit(item: Item) -> Callable[[], Result]:
            return partial(_result, call.remote(shared, argument(item), __version__))

        return map_in_order(submit, items, workers or 2 * self.cpus())

    def map_unordered(
        self, tasks: Sequence[Task[Result]], names: Sequence[str], on_start: Callable[[int], None]
    ) -> Iterator[tuple[int, Result]]:
        """Each task's index and result as it finishes, from a new process of its own.

        After a failure no more start. Those under way are still yielded, and then it is raised.
        """
        import ray

        run = ray.remote(num_cpus=1, max_calls=1, max_retries=_RETRIES)(_run_task)
        settings = {name: os.environ.get(name) for name in (*_FOLDER_SETTINGS, "HATEZOO_OFFLINE")}
        waiting = deque(range(len(tasks)))
        running: dict[Any, int] = {}
        failures: list[Exception] = []
        while waiting or running:
            try:
                # A task may carry a corpus, so it is pickled only when its turn is near.
                has_room = waiting and len(running) <= self.cpus()
                if ready := running and ray.wait(list(running), timeout=0 if has_room else 5)[0]:
                    index = running.pop(ready[0])
                    yield index, _result(ready[0], f"{names[index]}: ")
                elif has_room:
                    index = waiting.popleft()
                    pickled = pickle.dumps(tasks[index])
                    running[run.remote(pickled, __version__, Path.cwd(), settings)] = index
                    on_start(index)
            except (HatezooError, RuntimeError) as failure:
                failures.append(failure)
                waiting.clear()
        if failures:
            raise failures[0]


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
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
        message = '--ray needs Ray. In a clone of hatezoo, run: pip install ".[ray]"'
        raise HatezooError(message) from error
    advice = "Run this on a node of the cluster, where 'ray status' reaches it."
    try:
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise HatezooError(f"Cannot reach a Ray cluster at {address}: {reason}. {advice}") from None

    is_main_thread = threading.current_thread() is threading.main_thread()
    on_terminate = signal.getsignal(signal.SIGTERM)
    with redirect_stdout(cast(TextIO, _ResultsOnly(sys.stdout))):
        try:
            try:
                ray.init(address, log_to_driver=False, logging_level=logging.CRITICAL)
            except Exception as error:  # Ray's refusals have no common class.
                problem = f"Cannot join a Ray cluster at {address}: {_one_line(error)}"
                raise HatezooError(f"{problem} {advice}") from error
            finally:
                if on_terminate is not None and is_main_thread:
                    signal.signal(signal.SIGTERM, on_terminate)  # Ray has put in its own.
            yield Cluster()
        finally:
            with redirect_stdout(sys.stderr):  # It prints the notices that it held back.
                ray.shutdown()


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


class _ResultsOnly:
    """Standard output, but for Ray's threads, which would print notices among the results."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._owner = stream, threading.current_thread()

    def __getattr__(self, name: str) -> Any:
        is_ours = threading.current_thread() is self._owner
        return getattr(self._stream if is_ours else sys.stderr, name)


def _one_line(error: Exception) -> str:
    """The cause of one of Ray's errors, which may hold a whole traceback."""
    lines = str(error).strip().splitlines() or [type(error).__name__]
    is_traceback = any(line.lstrip().startswith("File ") for line in lines)
    cause = lines[-1] if is_traceback else " ".join(lines)
    cause = cause.removeprefix("hatezoo.errors.HatezooError: ")
    return " ".join(cause.split()).partition(". ")[0][:300].rstrip(".") + "."


def _result(reference: Any, prefix: str = "") -> Any:
    import ray

    try:
        result = ray.get(reference)
    except ray.exceptions.RayError as error:
        if type(error).__name__ in _DEATHS:
            raise WorkerDied(f"{prefix}Workers kept dying, perhaps for lack of memory.") from error
        problem = f"The cluster failed: {_one_line(error)}"
        if "No module named" in str(error) or "it has hatezoo" in str(error):
            advice = "Install the same hatezoo on every node."
            problem = f"A worker cannot start: {_one_line(error)} {advice}"
        raise HatezooError(prefix + problem) from error
    if isinstance(result, Exception):
        raise result
    return result


def _call(shared: tuple[Any], argument: Any, version: str) -> Any:
    _check_version(version)
    return result_or_error(_fetch(shared[0]), argument)


@lru_cache(maxsize=1)
def _fetch(reference: Any) -> Any:
    import ray

    return load_on_one_core(ray.get(reference))


def _run_task(
    pickled: bytes, version: str, folder: Path, settings: Mapping[str, str | None]
) -> Any:
    """A worker takes the driver's folders where it has them, unless it has settings of its own."""
    _check_version(version)
    with suppress(OSError):
        os.chdir(folder)
    for name, value in settings.items():
        if value and (name not in _FOLDER_SETTINGS or Path(value).expanduser().is_dir()):
            os.environ.setdefault(name, value)
    return result_or_error(load_on_one_core(pickled), lambda share: None)


def _check_version(driver_version: str) -> None:
    if driver_version != __version__:
        raise HatezooError(f"it has hatezoo {__version__}, not {driver_version}")

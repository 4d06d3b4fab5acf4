"""Listening on a port, and running the service there until it is told to stop."""

import gc
import ipaddress
import multiprocessing
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Generator
from contextlib import ExitStack, contextmanager
from functools import partial
from types import FrameType
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.supervisors.multiprocess import SIGNALS, Multiprocess

from hatezoo.console import note
from hatezoo.errors import HatezooError, warn
from hatezoo.preprocessing.language import detect_language
from hatezoo.scoring.explaining import explain
from hatezoo.scoring.runtimes import OnnxNetwork
from hatezoo.scoring.scorer import Scorer
from hatezoo.serving.app import create_app
from hatezoo.serving.limits import LimitedConnection
from hatezoo.serving.perspective.attributes import Attributes
from hatezoo.serving.stats import Stats, shared_counts

KEY_VARIABLE = "HATEZOO_API_KEY"

# The event loop gives up Python's lock at every read and write. While a thread is cleaning a long
# post, the usual 5 ms to get it back would hold the service to some tens of requests a second.
_SWITCH_SECONDS = 0.0002
# It makes the network, the lexicons and the hashtag splitter load before the first request.
_WARM_UP = "Good morning, everyone :) #MondayMotivation"
# The language model loads only for a post that may not be English.
_FOREIGN_WARM_UP = "muchas gracias por el vídeo"
# Discourse reuses a connection for a minute, and does not retry if it has been closed.
_KEEP_ALIVE_SECONDS = 75
# A worker that takes longer to start, or to answer the supervisor, is taken for dead.
_WORKER_SECONDS = 120


def key_from_environment() -> str | None:
    """The API key, if one is set. An empty one is an error, as it is likely a mistake."""
    key = os.environ.get(KEY_VARIABLE)
    if key is not None and not (key and all("!" <= character <= "~" for character in key)):
        raise HatezooError(
            f"{KEY_VARIABLE} must be one or more ASCII characters, without spaces. "
            "Change it, or unset it to serve without a key."
        )
    return key


def listen(host: str, port: int) -> socket.socket:
    """A listening socket. Port 0 is any free one."""
    # Python takes an empty host for every interface, and an unset shell variable gives just that.
    if not host.strip():
        raise HatezooError("--host is empty. Name an address of this machine, or leave it out.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host.strip("[]"), port), family=family)
    except (OSError, TypeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise HatezooError(
            f"Cannot listen on {host}, port {port}: {reason}. Choose another --host or --port."
        ) from error
    # Connections inherit this. Without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    """The URL at which a socket listens."""
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _Server(uvicorn.Server):
    """Left alone, uvicorn meets SIGHUP or a second Ctrl-C with a traceback for each request."""

    @contextmanager
    def capture_signals(self) -> Generator[None, None, None]:
        with super().capture_signals(), ExitStack() as handlers:
            # Windows has no SIGHUP, and nohup asks that it stay ignored.
            if (
                sys.platform != "win32"
                and threading.current_thread() is threading.main_thread()
                and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN
            ):
                previous = signal.signal(signal.SIGHUP, self.handle_exit)
                handlers.callback(signal.signal, signal.SIGHUP, previous)
            yield

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if self.should_exit and sig == signal.SIGINT:
            # There is no file to finish, and an orderly exit would wait for the model's threads.
            os._exit(128 + sig)
        super().handle_exit(sig, frame)


def create_server(app: FastAPI) -> uvicorn.Server:
    """A server that logs no requests, and answers those in flight before it stops."""
    return _Server(_config(app))


def run(
    scorer: Scorer, listener: socket.socket, key: str | None, workers: int = 1, **options: Any
) -> None:
    """Serve in `workers` processes until SIGINT, SIGTERM or SIGHUP. `create_app` gets `options`."""
    if key is None and not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
        warn(f"Anyone who can reach this port can use it. Set {KEY_VARIABLE} to ask for a key.")

    def announce() -> None:
        classes = ", ".join(map(str, scorer.classes))
        attributes = ", ".join(Attributes(scorer).names) or "none"
        note(f"Classes: {classes}. Perspective attributes: {attributes}.")
        note(f"Serving on {address_of(listener)} (Ctrl-C stops it)")

    with ExitStack() as stack:
        if workers > 1:
            stack.enter_context(shared_counts())
        stats = Stats()
        stack.callback(stats.log_totals)
        if workers > 1:
            factory = partial(_worker_app, scorer, key, **options)
            _supervise(_config(factory, factory=True, workers=workers), listener, announce)
        else:
            server = create_server(_warm_app(scorer, key, stats=stats, **options))
            announce()
            server.run([listener])


def _config(app: Callable[..., Any], **options: Any) -> uvicorn.Config:
    """Told of several workers, uvicorn also takes the selector loop, which they need on Windows."""
    return uvicorn.Config(
        app,
        # The access log would show ?key=.
        access_log=False,
        log_level="warning",
        server_header=False,
        http=LimitedConnection,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_worker_healthcheck=_WORKER_SECONDS,
        ws="none",
        **options,
    )


def _warm_app(scorer: Scorer, key: str | None, **options: Any) -> FastAPI:
    """The application, with this process made ready to answer at full speed."""
    explain(scorer, _WARM_UP)
    detect_language(_FOREIGN_WARM_UP)
    app = create_app(scorer, key, **options)
    # A full collection would walk the model's tables, and pause every request while it did.
    gc.freeze()
    sys.setswitchinterval(_SWITCH_SECONDS)
    return app


def _worker_app(scorer: Scorer, key: str | None, **options: Any) -> FastAPI:
    """Runs in a new worker, which leaves Ctrl-C to its supervisor and never outlives it."""

    def stop_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            signal.raise_signal(signal.SIGTERM)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    threading.Thread(target=stop_with_parent, daemon=True).start()
    if isinstance(scorer.network, OnnxNetwork):
        scorer.network.threads = 1  # The other cores have workers of their own.
    return _warm_app(scorer, key, **options)


def _supervise(
    config: uvicorn.Config, listener: socket.socket, on_ready: Callable[[], None]
) -> None:
    """Keep uvicorn's workers running, until a signal raises an exception here."""
    # With its own handlers, it would restart the workers at SIGHUP and always exit with 0.
    handlers = {number: signal.getsignal(number) for number in SIGNALS}
    supervisor = Multiprocess(config, [listener])
    for number, handler in handlers.items():
        signal.signal(number, handler)
    workers = supervisor.processes
    try:
        supervisor.init_processes()
        if all(worker.wait_until_ready(_WORKER_SECONDS) for worker in workers):
            on_ready()
            while not supervisor.should_exit.wait(1):
                before = {worker.pid for worker in workers}
                supervisor.keep_subprocess_alive()
                for lost in before - {worker.pid for worker in workers}:
                    note(f"warning: A worker (process {lost}) has stopped, and is being replaced.")
        raise HatezooError(
            "A worker could not start, perhaps for lack of memory. Use fewer --workers."
        )
    finally:
        listener.close()
        try:
            supervisor.terminate_all()
            supervisor.join_all()
        finally:  # After a second Ctrl-C, some are still answering.
            for worker in workers:
                worker.kill()

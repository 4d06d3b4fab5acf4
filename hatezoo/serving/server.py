"""Listening on a port, and running the service there until it is told to stop."""

import copy
import gc
import ipaddress
import os
import signal
import socket
import sys
import threading
import warnings
from collections.abc import Callable, Generator
from contextlib import ExitStack, contextmanager
from functools import partial
from types import FrameType

import uvicorn

from hatezoo.console import note
from hatezoo.errors import HatezooError, HatezooWarning
from hatezoo.preprocessing.language import detect_language
from hatezoo.scoring.explaining import explain
from hatezoo.scoring.runtimes import OnnxNetwork
from hatezoo.scoring.scorer import Scorer
from hatezoo.serving.app import create_app
from hatezoo.serving.connection import LimitedConnection
from hatezoo.serving.perspective.attributes import Attributes
from hatezoo.serving.stats import SharedStats, Stats
from hatezoo.serving.workers import running_workers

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


def create_server(
    scorer: Scorer, key: str | None, *, drop_unsupported: bool = False, stats: Stats | None = None
) -> uvicorn.Server:
    """A server that logs no requests, and answers those in flight before it stops."""
    config = uvicorn.Config(
        create_app(scorer, key, drop_unsupported=drop_unsupported, stats=stats),
        # The access log would show ?key=.
        access_log=False,
        log_level="warning",
        server_header=False,
        http=LimitedConnection,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        ws="none",
    )
    return _Server(config)


def run(
    scorer: Scorer,
    listener: socket.socket,
    key: str | None,
    *,
    drop_unsupported: bool = False,
    workers: int = 1,
) -> None:
    """Serve in `workers` processes, this one among them, until SIGINT, SIGTERM or SIGHUP."""
    if key is None and not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
        message = f"Anyone who can reach this port can use it. Set {KEY_VARIABLE} to ask for a key."
        warnings.warn(message, HatezooWarning, stacklevel=1)

    def announce() -> None:
        classes = ", ".join(map(str, scorer.classes))
        attributes = ", ".join(Attributes(scorer).names) or "none"
        note(f"Classes: {classes}. Perspective attributes: {attributes}.")
        note(f"Serving on {address_of(listener)} (Ctrl-C stops it)")

    stats = SharedStats() if workers > 1 else Stats()
    serve = partial(_serve, scorer, listener, key, drop_unsupported, stats, workers)
    try:
        with running_workers(serve, workers - 1):
            serve(announce)
    finally:
        stats.log_totals()


def _serve(
    scorer: Scorer,
    listener: socket.socket,
    key: str | None,
    drop_unsupported: bool,
    stats: Stats,
    workers: int,
    on_ready: Callable[[], None],
) -> None:
    """One worker's part."""
    if workers > 1 and isinstance(scorer.network, OnnxNetwork):
        scorer.network = copy.copy(scorer.network)  # A copy starts a session of its own.
        scorer.network.threads = 1  # The other cores have workers of their own.
    explain(scorer, _WARM_UP)
    detect_language(_FOREIGN_WARM_UP)
    server = create_server(scorer, key, drop_unsupported=drop_unsupported, stats=stats)
    on_ready()

    # A full collection would walk the model's tables, and pause every request while it did.
    gc.freeze()
    usual = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        server.run([listener])
    finally:
        sys.setswitchinterval(usual)
        gc.unfreeze()

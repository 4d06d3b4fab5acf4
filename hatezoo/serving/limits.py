"""How much the service takes on. Whatever is over a limit is refused before it is scored."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from hatezoo.serving.replies import RequestError, as_http

HEADER_SECONDS = 10
HEADER_BYTES = 64 * 1024
BODY_SECONDS = 30
BODY_BYTES = 1024 * 1024
POST_BYTES = 20 * 1024
"""Of UTF-8. It is Perspective's limit, so no comment that it took is refused here."""

BATCH_POSTS = 1000
EXPLAINED_POSTS = 32
REQUESTS = 512
"""Requests for scores that are being read, waiting or being answered."""

EXPLANATION_REQUESTS = 16
SPAN_SCORES = 100_000
"""In one reply. Any comment fits, with each attribute asked for once."""

MULTIPART_REQUESTS = 32
MULTIPART_BYTES = 4 * BODY_BYTES
MULTIPART_REPLY_BYTES = 32 * BODY_BYTES


class ConcurrencyLimit:
    """A count of the requests in progress, which refuses any beyond `count`. For one event loop."""

    def __init__(self, count: int, what: str) -> None:
        self._free = count
        self._full = f"The service is busy with {count:,} {what}. Try again in a moment."

    @contextmanager
    def take(self) -> Iterator[None]:
        """Count a request for the length of the block."""
        if not self._free:
            raise RequestError(429, self._full)
        self._free -= 1
        try:
            yield
        finally:
            self._free += 1


class UploadLimit:
    """The bodies that are arriving from callers who have shown no key. For one event loop.

    One too many ends the oldest, so that uploads which have stalled keep nobody out.
    """

    def __init__(self, count: int) -> None:
        self._count = count
        self._deadlines: list[asyncio.Timeout] = []

    @contextmanager
    def take(self, deadline: asyncio.Timeout) -> Iterator[None]:
        """Count an upload for the length of the block. Its `deadline` may be brought forward."""
        waiting = [one for one in self._deadlines if one.when() and not one.expired()]
        if len(waiting) >= self._count:
            waiting[0].reschedule(0)
        self._deadlines.append(deadline)
        try:
            yield
        finally:
            self._deadlines.remove(deadline)


class LimitedConnection(HttpToolsProtocol):
    """uvicorn's HTTP connection, which by itself limits neither the headers' time nor their size.

    The clock starts when the client connects, and again with each later request's first byte.
    """

    _timer: asyncio.TimerHandle | None = None
    _is_reading_headers = False
    _header_bytes = 0
    """Received since the parser last got to a body, or to a request's end."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_timer()

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        self._header_bytes += len(data)
        try:
            self._parse(data)
        except httptools.HttpParserError:
            self._reject(RequestError(400, "The request is not valid HTTP."))
        if self._header_bytes > HEADER_BYTES:
            message = f"The headers are over {HEADER_BYTES:,} bytes."
            self._reject(RequestError(400, message, cause="too large"))
        elif self.cycle is not None and not self.cycle.response_complete:
            self._stop_timer()
        else:
            self._start_timer()

    def _parse(self, data: bytes) -> None:
        """Java's client offers HTTP/2 with `Upgrade`, at which httptools would skip the body.

        So such a request is parsed again without that header.
        """
        while data:
            try:
                self.parser.feed_data(data)
                return
            except httptools.HttpParserUpgrade as upgrade:
                if (method := self.parser.get_method()) == b"CONNECT":
                    raise httptools.HttpParserError from None
                headers = [b": ".join(pair) for pair in self.headers if pair[0] != b"upgrade"]
                line = b"%b %b HTTP/1.1" % (method, self.url)
                data = b"\r\n".join([line, *headers, b"", data[upgrade.args[0] :]])
                self.parser = httptools.HttpRequestParser(self)

    def _should_upgrade(self) -> bool:
        return True  # This makes uvicorn leave a request with `Upgrade` to `_parse`.

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._is_reading_headers = True

    def on_headers_complete(self) -> None:
        self._is_reading_headers = False
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._header_bytes = 0
        super().on_message_complete()

    def on_response_complete(self) -> None:
        self._stop_timer()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)

    def _start_timer(self) -> None:
        self._timer = self._timer or self.loop.call_later(HEADER_SECONDS, self._time_out)

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None

    def _time_out(self) -> None:
        if self._is_reading_headers:
            message = f"The headers took over {HEADER_SECONDS} seconds. Send them again."
            self._reject(RequestError(408, message, cause="slow headers"))
        self.transport.close()

    def _reject(self, problem: RequestError) -> None:
        if not self.transport.is_closing():
            self.app_state["stats"].count_refused(problem.cause)
            self.transport.write(as_http(problem.reply()))
            self.transport.close()

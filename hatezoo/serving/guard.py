"""What a request for scores passes before it is parsed: the key, the queue and the body's size."""

import asyncio
import hashlib
import hmac
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hatezoo.console import note
from hatezoo.serving import limits
from hatezoo.serving.replies import Refusal

_WRONG_KEY = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"}


class Places:
    """A count of the work in hand, which refuses more when it is full. For one event loop."""

    def __init__(self, count: int, what: str) -> None:
        self._free = count
        self._full = f"The service is busy with {count:,} {what}. Try again in a moment."

    @contextmanager
    def take(self) -> Iterator[None]:
        """Hold a place for the length of the block."""
        if not self._free:
            raise Refusal(429, self._full)
        self._free -= 1
        try:
            yield
        finally:
            self._free += 1


class Guard:
    """ASGI middleware for every POST. The GET routes run no model, and are open to all."""

    def __init__(self, app: ASGIApp, key: str | None) -> None:
        self._app = app
        self._key = None if key is None else _digest(key)
        self._places = Places(limits.REQUESTS, "requests")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            await self._app(scope, receive, send)
            return
        request = Request(scope, receive)
        try:
            self._check_key(request)
            with self._places.take():
                body = await _read_body(request)
                await self._app(_as_json(scope), _replaying(body, receive), send)
        except ClientDisconnect:
            pass
        except Refusal as refusal:
            await refusal.reply()(scope, receive, send)
        except Exception as error:
            _report(error)
            failure = Refusal(500, "The request could not be scored. The service's log says where.")
            await failure.reply()(scope, receive, send)

    def _check_key(self, request: Request) -> None:
        if self._key is None:
            return
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        given = (
            # A query reads "+" as a space, and no key has a space.
            request.query_params.get("key", "").replace(" ", "+")
            or request.headers.get("x-goog-api-key")
            or (token.strip() if scheme.lower() == "bearer" else None)
        )
        # The statuses are Google's, odd as the second is.
        if not given:
            raise Refusal(403, "This service needs an API key. Send 'Authorization: Bearer KEY'.")
        if not hmac.compare_digest(_digest(given), self._key):
            raise Refusal(400, "API key not valid. Please pass a valid API key.", _WRONG_KEY)


def _digest(key: str) -> bytes:
    """Digests are all of one length, so comparing them does not give away even the key's."""
    return hashlib.sha256(key.encode("utf-8", "replace")).digest()


async def _read_body(request: Request) -> bytes:
    _check_size(int(request.headers.get("content-length", 0)))
    body = bytearray()
    try:
        async with asyncio.timeout(limits.BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                _check_size(len(body))
    except TimeoutError:
        message = f"The body took over {limits.BODY_SECONDS} seconds to arrive. Send it again."
        raise Refusal(408, message) from None
    return bytes(body)


def _check_size(size: int) -> None:
    if size > limits.BODY_BYTES:
        raise Refusal(413, f"The body is over {limits.BODY_BYTES:,} bytes. Send fewer posts.")


def _as_json(scope: Scope) -> Scope:
    """`curl -d` and `requests.post(data=...)` send JSON under another type, or under none."""
    others = [header for header in scope["headers"] if header[0] != b"content-type"]
    return {**scope, "headers": [*others, (b"content-type", b"application/json")]}


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _report(error: Exception) -> None:
    """Log where a request failed, but not the exception's message, which may quote the post."""
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    places = " > ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    note(f"error: A request failed with {type(error).__name__} at {places}.")

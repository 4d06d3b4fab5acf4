"""Middleware that checks the API key and the limits, reads the body, and counts every reply."""

import asyncio
import hashlib
import hmac
import json
import time
import traceback
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, get_type_hints

import pyjson5
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hatezoo.console import note
from hatezoo.serving import limits
from hatezoo.serving.perspective.messages import BATCH_PATH, CommentRequest, invalid
from hatezoo.serving.replies import RequestError
from hatezoo.serving.stats import Stats

# Most requests are answered sooner than this, and so need no task that watches their client.
_UNWATCHED_SECONDS = 0.1
_WRONG_KEY = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"}
_BATCH = f"/{BATCH_PATH}"
_CLIENT_LEFT = 499  # nginx's status for it. It is only counted, never sent.
_LONGEST_NAME = 200


class Guard:
    """ASGI middleware. The GET routes run no model, and are open to all.

    Of `routes`, it calls the POST ones itself, with the JSON body as their pydantic model. FastAPI
    only describes those, as its routing takes longer than scoring a post.
    """

    def __init__(self, app: ASGIApp, key: str | None, stats: Stats, routes: Iterable[Any]) -> None:
        self._app = app
        self._key = None if key is None else _digest(key)
        self._stats = stats
        self._routes = {
            route.path: (route.endpoint, get_type_hints(route.endpoint)["request"])
            for route in routes
            if route.methods == {"POST"}
        }
        self._requests = limits.ConcurrencyLimit(limits.REQUESTS, "requests")
        self._batches = limits.ConcurrencyLimit(limits.MULTIPART_REQUESTS, "batch requests")
        self._uploads = limits.UploadLimit(limits.MULTIPART_REQUESTS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status, path = time.perf_counter(), 200, scope["path"]
        answer = self._post_batch if path == _BATCH else self._post
        try:
            await (answer if scope["method"] == "POST" else self._app)(scope, receive, send)
        except ClientDisconnect:
            status = _CLIENT_LEFT
            self._stats.count_abandoned()
        except Exception as error:
            problem = error if isinstance(error, RequestError) else _internal_error(error)
            status = problem.code
            self._stats.count_refused(problem.cause)
            await problem.reply()(scope, receive, send)
        if scope["method"] == "POST" and (path in self._routes or path == _BATCH):
            self._stats.count_request(path, status, time.perf_counter() - started)

    async def _post(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        self._check_key(request)
        if scope["path"] not in self._routes:
            await self._app(scope, receive, send)
            return
        endpoint, body_type = self._routes[scope["path"]]
        with self._requests.take():
            parsed = _parse(await _read_body(request, limits.BODY_BYTES), body_type)
            with _cancelled_on_disconnect(receive):
                await (await endpoint(parsed))(scope, receive, send)

    async def _post_batch(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Google's clients put the key in each part, and each part comes through here again."""
        request, has_key, body = Request(scope, receive), False, None
        with suppress(RequestError):
            self._check_key(request)
            has_key = self._key is not None
        if not has_key:
            body = await _read_body(request, limits.MULTIPART_BYTES, self._uploads)
        with self._batches.take():
            if body is None:
                body = await _read_body(request, limits.MULTIPART_BYTES)
            with _cancelled_on_disconnect(receive):
                await self._app(scope, replay_body(body, receive), send)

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
            raise RequestError(
                403, "This service needs an API key. Send 'Authorization: Bearer KEY'."
            )
        if not hmac.compare_digest(_digest(given), self._key):
            message = "API key not valid. Please pass a valid API key."
            raise RequestError(400, message, _WRONG_KEY, cause="wrong key")


def _digest(key: str) -> bytes:
    """Digests are all of one length, so comparing them does not give away even the key's."""
    return hashlib.sha256(key.encode("utf-8", "replace")).digest()


async def _read_body(
    request: Request, most_bytes: int, uploads: limits.UploadLimit | None = None
) -> bytes:
    _check_size(int(request.headers.get("content-length", 0)), most_bytes)
    body = bytearray()
    try:
        async with asyncio.timeout(limits.BODY_SECONDS) as deadline:
            with uploads.take(deadline) if uploads else nullcontext():
                async for chunk in request.stream():
                    body += chunk
                    _check_size(len(body), most_bytes)
    except TimeoutError:
        raise RequestError(408, "The body took too long to arrive. Send it again.") from None
    # Google's Java client compresses every body.
    is_gzip = request.headers.get("content-encoding", "").lower() == "gzip"
    return _gunzip(bytes(body), most_bytes) if is_gzip else bytes(body)


def _gunzip(body: bytes, most_bytes: int) -> bytes:
    stream = zlib.decompressobj(zlib.MAX_WBITS | 16)  # The 16 asks for gzip's header.
    with suppress(zlib.error):
        plain = stream.decompress(body, most_bytes + 1)
        _check_size(len(plain), most_bytes)
        if stream.eof:
            return plain
    raise RequestError(400, "The body is not whole gzip data, though its Content-Encoding says so.")


def _check_size(size: int, most_bytes: int) -> None:
    if size > most_bytes:
        raise RequestError(413, f"The body is over {most_bytes:,} bytes. Send fewer posts.")


def _parse(body: bytes, body_type: type[BaseModel]) -> BaseModel:
    """The body as JSON, whatever its Content-Type: `curl -d` sends it under another."""
    try:
        return body_type.model_validate(_json_object(body))
    except ValidationError as error:
        # A misspelt field is both unknown and missing, and the first says more.
        first = min(error.errors(), key=lambda one: one["type"] != "extra_forbidden")
        place = ".".join(map(str, first["loc"]))[:_LONGEST_NAME]
        if first["type"] == "extra_forbidden":
            problem = f"Unknown field {place!r}. See /openapi.json."
        else:
            problem = f"{place}: {first['msg']}."
    except json.JSONDecodeError as error:
        problem = f"The body stops being JSON at character {error.pos}."
    except (ValueError, RecursionError):
        problem = "The body must be a JSON object, in UTF-8."
    if issubclass(body_type, CommentRequest):
        raise invalid(f"Invalid JSON payload received. {problem}")
    raise RequestError(400, problem)


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        fields = json.loads(body, strict=False)  # A template leaves a comment's line breaks raw.
    except json.JSONDecodeError as error:
        # Google also takes bare names, single quotes and trailing commas.
        try:
            fields = pyjson5.decode(error.doc)
        except pyjson5.Json5Exception:
            raise error from None
    if not isinstance(fields, dict):
        raise ValueError("not an object")
    return fields


@contextmanager
def _cancelled_on_disconnect(receive: Receive) -> Iterator[None]:
    """Interrupt the block with `ClientDisconnect` if the client leaves. Its body has been read."""
    task = asyncio.current_task()
    assert task is not None

    watchers: list[asyncio.Task[None]] = []

    async def watch() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        task.cancel()

    timer = asyncio.get_running_loop().call_later(
        _UNWATCHED_SECONDS, lambda: watchers.append(asyncio.create_task(watch()))
    )
    try:
        yield
    except asyncio.CancelledError:
        if not any(watcher.done() for watcher in watchers):
            raise
        task.uncancel()
        raise ClientDisconnect from None
    finally:
        timer.cancel()
        for watcher in watchers:
            watcher.cancel()


def replay_body(body: bytes, receive: Receive) -> Receive:
    """An ASGI `receive` that gives `body` first, and then whatever `receive` does."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _internal_error(error: Exception) -> RequestError:
    """Log where a request failed, but not the exception's message, which may quote the post."""
    frames = traceback.extract_tb(error.__traceback__)[-3:]
    places = " > ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    note(f"error: A request failed with {type(error).__name__} at {places}.")
    return RequestError(500, "The request could not be scored. The service's log says where.")

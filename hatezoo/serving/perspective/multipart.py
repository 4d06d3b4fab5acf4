"""Google's batch requests: many HTTP requests as the parts of one `multipart/mixed` body."""

import asyncio
import re
import secrets
from email.message import Message as Headers
from email.parser import BytesHeaderParser
from typing import NamedTuple
from urllib.parse import unquote

from fastapi import APIRouter, Request, Response
from starlette.types import Message

from hatezoo.serving import limits
from hatezoo.serving.guard import replay_body
from hatezoo.serving.perspective.messages import BATCH_PATH, VERSION
from hatezoo.serving.replies import RequestError, as_http

router = APIRouter()

# Some clients give the whole URL, and some only its path.
_REQUEST_LINE = re.compile(
    rb"POST (?:https?://[^/\s]++)?(/%b/[^\s?]++)\??(\S*+).*\n" % VERSION.encode()
)
_BLANK_LINE = re.compile(rb"^\r?\n", re.MULTILINE)
_HEADER_BYTES = 16 * 1024
_KEY_HEADERS = ("authorization", "x-goog-api-key")


class _Call(NamedTuple):
    """One request of a batch. Of its headers, only those that can carry the key matter."""

    content_id: str
    path: str
    query: bytes
    headers: dict[str, str]
    body: bytes


@router.post(f"/{BATCH_PATH}", response_class=Response)
async def batch(request: Request) -> Response:
    """Answer up to 1,000 requests for Perspective's methods, in Google's multipart/mixed form."""
    content_type = request.headers.get("content-type", "")
    calls = await asyncio.to_thread(_parse, content_type, await request.body())
    boundary, body = f"batch_{secrets.token_hex(16)}", bytearray()
    # One call at a time, so that a batch takes no more of the model than any other client does.
    for call in calls:
        head = f"--{boundary}\r\nContent-Type: application/http\r\n"
        head += f"Content-ID: <response-{call.content_id}>\r\n" if call.content_id else ""
        body += f"{head}\r\n".encode() + as_http(await _answer(request, call)) + b"\r\n"
        if len(body) > limits.MULTIPART_REPLY_BYTES:
            size = f"{limits.MULTIPART_REPLY_BYTES:,} bytes"
            raise RequestError(413, f"The reply would be over {size}. Split the batch.")
        # A call that is refused never waits, and a thousand of those would hold the event loop.
        await asyncio.sleep(0)
    body += f"--{boundary}--\r\n".encode()
    return Response(bytes(body), media_type=f"multipart/mixed; boundary={boundary}")


def _parse(content_type: str, body: bytes) -> list[_Call]:
    # The standard library's parser follows nested parts, which can take minutes on a crafted body.
    headers, _ = _split_headers(f"Content-Type: {content_type}".encode())
    delimiter = f"\n--{headers.get_boundary('')}".encode(errors="replace")
    *before, end = (b"\n" + body).split(delimiter)
    parts = before[1:]
    if not (headers.get_content_type() == "multipart/mixed" and parts and end.startswith(b"--")):
        raise RequestError(
            400, "A batch is a whole multipart/mixed body, with a request in each part."
        )
    if len(parts) > limits.BATCH_POSTS:
        limit = f"the limit is {limits.BATCH_POSTS:,}"
        raise RequestError(400, f"The batch has {len(parts):,} requests, and {limit}. Split it.")
    return [_call(part.partition(b"\n")[2]) for part in parts]


def _split_headers(message: bytes) -> tuple[Headers, bytes]:
    head, *body = _BLANK_LINE.split(message, maxsplit=1)
    return BytesHeaderParser().parsebytes(head[:_HEADER_BYTES]), b"".join(body)


def _call(part: bytes) -> _Call:
    envelope, request = _split_headers(part)
    if not (line := _REQUEST_LINE.match(request)):
        raise RequestError(
            400, f"Each part of a batch must be a POST to a method under /{VERSION}/."
        )
    headers, body = _split_headers(request[line.end() :])
    return _Call(
        # A long header is folded over several lines.
        content_id=" ".join(str(envelope.get("content-id", "")).split()).strip("<>"),
        path=unquote(line[1]),
        query=line[2],
        headers={name: str(headers[name]) for name in _KEY_HEADERS if name in headers},
        body=body,
    )


async def _answer(outer: Request, call: _Call) -> Response:
    """Pass a call through the whole application, so that it meets the same key and checks."""
    # As with Google, a call inherits the batch's headers and query, and its own take precedence.
    headers = {name: outer.headers[name] for name in _KEY_HEADERS if name in outer.headers}
    scope = {
        "type": "http",
        "method": "POST",
        "path": call.path,
        "query_string": outer.scope["query_string"] + b"&" + call.query,
        "headers": [(k.encode(), v.encode()) for k, v in (headers | call.headers).items()],
    }
    sent: list[Message] = []

    async def send(message: Message) -> None:
        sent.append(message)

    # After its body, a call hears nothing more. If the client leaves, the whole batch is cancelled.
    await outer.app(scope, replay_body(call.body, asyncio.Future), send)
    start, *chunks = sent
    body = b"".join(chunk["body"] for chunk in chunks)
    return Response(body, start["status"], media_type="application/json")

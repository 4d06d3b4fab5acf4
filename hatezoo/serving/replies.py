"""The service's JSON replies. Every error has Google's envelope, so a client needs one handler."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel
from starlette.responses import Response

from hatezoo.errors import HatezooError

_STATUSES = {
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    405: "UNIMPLEMENTED",
    408: "DEADLINE_EXCEEDED",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
}
_HEADERS = {408: {"Connection": "close"}, 429: {"Retry-After": "1"}}


class Problem(BaseModel):
    """What went wrong. `code` repeats the HTTP status."""

    code: int
    message: str
    status: str
    details: list[dict[str, Any]] = []


class ErrorReply(BaseModel):
    """The body of every reply that is not a success."""

    error: Problem


class Refusal(HatezooError):
    """A request that is not served, with the HTTP status to say so."""

    def __init__(self, code: int, message: str, *details: dict[str, Any]) -> None:
        super().__init__(message)
        self.code = code
        self.details = details

    def reply(self, headers: Mapping[str, str] | None = None) -> Response:
        """The reply to send."""
        status = _STATUSES.get(self.code, "INVALID_ARGUMENT")
        error: dict[str, Any] = {"code": self.code, "message": str(self), "status": status}
        if self.details:
            error["details"] = self.details
        return json_reply({"error": error}, self.code, headers or _HEADERS.get(self.code))


def json_reply(data: Any, code: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """`data` as ASCII, which can carry anything that a request did, even half a character."""
    body = json.dumps(data, allow_nan=False, separators=(",", ":"))
    headers = {"X-Content-Type-Options": "nosniff", **(headers or {})}
    return Response(f"{body}\n", code, headers, "application/json")


def short(number: float) -> float:
    """Six digits rather than six decimals: when a model is very sure, the rest is tiny."""
    return float(f"{number:.6g}")

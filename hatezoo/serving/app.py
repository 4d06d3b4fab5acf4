"""The service as an ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from hatezoo.serving import predictions
from hatezoo.serving.guard import Guard
from hatezoo.serving.page import page_reply
from hatezoo.serving.perspective import analyze, checks
from hatezoo.serving.perspective.discovery import ANALYZE_PATH
from hatezoo.serving.replies import ErrorReply, Refusal, json_reply
from hatezoo.serving.scheduler import Scheduler
from hatezoo.version import __version__
from hatezoo.zoo.scorer import Scorer

_KEY_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "header": {"type": "apiKey", "in": "header", "name": "X-Goog-Api-Key"},
    "query": {"type": "apiKey", "in": "query", "name": "key"},
}
_LONGEST_NAME = 200


def create_app(scorer: Scorer, key: str | None = None) -> FastAPI:
    """The routes and the page for `scorer`. With a `key`, only those who send it get scores."""
    scheduler, page = Scheduler(scorer), page_reply()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        scheduler.close()

    app = FastAPI(
        title="hatezoo",
        version=__version__,
        lifespan=lifespan,
        responses={"default": {"model": ErrorReply, "description": "An error"}},
        generate_unique_id_function=lambda route: route.name,
        # These pages load their scripts from other sites.
        docs_url=None,
        redoc_url=None,
        # Traces and logs of requests could carry posts and keys.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.add_middleware(Guard, key=key)
    app.include_router(predictions.routes(scheduler))
    app.include_router(analyze.routes(scheduler))

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return page

    @app.api_route("/health", methods=["HEAD"], include_in_schema=False)
    @app.get("/health")
    async def health() -> Response:
        """Succeed once the model is ready to score."""
        return json_reply({"status": "ok"})

    app.exception_handler(Refusal)(_refused)
    app.exception_handler(RequestValidationError)(_malformed)
    app.exception_handler(HTTPException)(_not_served)
    if key is not None:
        _describe_key(app.openapi())
    return app


def _describe_key(schema: dict[str, Any]) -> None:
    """The guard is no route, so FastAPI does not know what it asks for."""
    schema["components"]["securitySchemes"] = _KEY_SCHEMES
    for path in schema["paths"].values():
        if "post" in path:
            path["post"]["security"] = [{name: []} for name in _KEY_SCHEMES]


async def _refused(_: Request, refusal: Refusal) -> Response:
    return refusal.reply()


async def _malformed(request: Request, error: RequestValidationError) -> Response:
    # A misspelt field is both unknown and missing, and the first says more.
    first = min(error.errors(), key=lambda one: one["type"] != "extra_forbidden")
    place = ".".join(map(str, first["loc"][1:]))[:_LONGEST_NAME]
    if first["type"] == "json_invalid":
        problem = f"The body stops being JSON at character {place}."
    elif first["type"] == "extra_forbidden":
        problem = f"Unknown field {place!r}. See /openapi.json."
    else:
        problem = f"{place}: {first['msg']}." if place else "The body must be a JSON object."
    return _bad_body(request, problem)


async def _not_served(request: Request, error: HTTPException) -> Response:
    if error.status_code == 400:
        return _bad_body(request, "The body cannot be read as JSON in UTF-8.")
    return Refusal(error.status_code, f"{error.detail}. See /openapi.json.").reply(error.headers)


def _bad_body(request: Request, problem: str) -> Response:
    if request.scope["path"].endswith(ANALYZE_PATH):
        return checks.invalid(f"Invalid JSON payload received. {problem}").reply()
    return Refusal(400, problem).reply()

"""The service as an ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, NoReturn

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from hatezoo.scoring.scorer import Scorer
from hatezoo.serving import predictions
from hatezoo.serving.direct import DirectRoutes
from hatezoo.serving.guard import Guard
from hatezoo.serving.page import page_reply
from hatezoo.serving.perspective import checks, multipart
from hatezoo.serving.perspective import routes as perspective
from hatezoo.serving.perspective.discovery import VERSION
from hatezoo.serving.replies import ErrorReply, RequestError, json_reply
from hatezoo.serving.scheduler import Scheduler
from hatezoo.serving.stats import Stats
from hatezoo.version import __version__

_KEY_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "header": {"type": "apiKey", "in": "header", "name": "X-Goog-Api-Key"},
    "query": {"type": "apiKey", "in": "query", "name": "key"},
}
_LONGEST_NAME = 200


def create_app(
    scorer: Scorer,
    key: str | None = None,
    *,
    drop_unsupported: bool = False,
    stats: Stats | None = None,
) -> FastAPI:
    """The routes and the page for `scorer`.

    Args:
        scorer: The model.
        key: If given, only those who send it get scores.
        drop_unsupported: Leave out Perspective's attributes that the model cannot score, where the
            request would otherwise be refused.
        stats: Counts that are shared with other workers. Whoever made them logs their totals.
    """
    has_own_stats = stats is None
    scheduler, stats = Scheduler(scorer), stats or Stats()
    page = page_reply(has_attributes=bool(scorer.attributes))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Any]]:
        yield {"stats": stats}
        scheduler.close()
        if has_own_stats:
            stats.log_totals()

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
    own = predictions.routes(scheduler)
    compatible = perspective.routes(scheduler, stats, drop_unsupported=drop_unsupported)
    direct = DirectRoutes([*own.routes, *compatible.routes])
    app.add_middleware(Guard, key=key, stats=stats, direct=direct)
    for router in (own, compatible, multipart.router):
        app.include_router(router)

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return page

    @app.api_route("/health", methods=["HEAD"], include_in_schema=False)
    @app.get("/health")
    async def health() -> Response:
        """Succeed once the model is ready to score."""
        return json_reply({"status": "ok"})

    @app.get("/stats")
    async def counts() -> Response:
        """Count what has gone unscored since the service started, by cause."""
        return json_reply(stats.to_dict())

    # These raise a RequestError, which the guard counts and sends.
    app.exception_handler(RequestValidationError)(_validation_error)
    app.exception_handler(HTTPException)(_http_error)
    if key is not None:
        _describe_key(app.openapi())
    return app


def _describe_key(schema: dict[str, Any]) -> None:
    """The guard is no route, so FastAPI does not know what it asks for."""
    schema["components"]["securitySchemes"] = _KEY_SCHEMES
    for path in schema["paths"].values():
        if "post" in path:
            path["post"]["security"] = [{name: []} for name in _KEY_SCHEMES]


async def _validation_error(request: Request, error: RequestValidationError) -> NoReturn:
    # A misspelt field is both unknown and missing, and the first says more.
    first = min(error.errors(), key=lambda one: one["type"] != "extra_forbidden")
    place = ".".join(map(str, first["loc"][1:]))[:_LONGEST_NAME]
    if first["type"] == "json_invalid":
        problem = f"The body stops being JSON at character {place}."
    elif first["type"] == "extra_forbidden":
        problem = f"Unknown field {place!r}. See /openapi.json."
    else:
        problem = f"{place}: {first['msg']}." if place else "The body must be a JSON object."
    raise _body_error(request, problem)


async def _http_error(request: Request, error: HTTPException) -> NoReturn:
    if error.status_code == 400:
        raise _body_error(request, "The body cannot be read as JSON in UTF-8.")
    raise RequestError(
        error.status_code, f"{error.detail}. See /openapi.json.", headers=error.headers
    )


def _body_error(request: Request, problem: str) -> RequestError:
    if f"/{VERSION}/" in request.scope["path"]:
        return checks.invalid(f"Invalid JSON payload received. {problem}")
    return RequestError(400, problem)

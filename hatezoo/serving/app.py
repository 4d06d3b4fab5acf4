"""The service as an ASGI application."""

import base64
import hashlib
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from importlib import resources
from typing import Any, NoReturn

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException

from hatezoo.scoring.scorer import Scorer
from hatezoo.serving import predictions
from hatezoo.serving.guard import Guard
from hatezoo.serving.perspective import multipart
from hatezoo.serving.perspective import routes as perspective
from hatezoo.serving.replies import ErrorReply, RequestError, json_reply
from hatezoo.serving.scheduler import Scheduler
from hatezoo.serving.stats import Stats
from hatezoo.version import __version__

_KEY_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "header": {"type": "apiKey", "in": "header", "name": "X-Goog-Api-Key"},
    "query": {"type": "apiKey", "in": "query", "name": "key"},
}


def create_app(
    scorer: Scorer,
    key: str | None = None,
    *,
    drop_unsupported: bool = False,
    source: Mapping[str, str] | None = None,
    stats: Stats | None = None,
) -> FastAPI:
    """The routes and the page for `scorer`.

    Args:
        scorer: The model.
        key: If given, only those who send it get scores.
        drop_unsupported: Leave out Perspective's attributes that the model cannot score, where the
            request would otherwise be refused.
        source: The `name` and `sha256` of the model's file, for `/health`.
        stats: Where to count, if the caller wants the totals.
    """
    scheduler, stats = Scheduler(scorer), stats or Stats()
    page = _page(has_attributes=bool(scorer.attributes))

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Any]]:
        yield {"stats": stats}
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
    own = predictions.routes(scheduler, stats)
    compatible = perspective.routes(scheduler, stats, drop_unsupported=drop_unsupported)
    app.add_middleware(Guard, key=key, stats=stats, routes=[*own.routes, *compatible.routes])
    for router in (own, compatible, multipart.router):
        app.include_router(router)

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return page

    @app.api_route("/health", methods=["HEAD"], include_in_schema=False)
    @app.get("/health")
    async def health() -> Response:
        """Succeed once the model is ready to score, and say which it is."""
        model = {**(source or {}), "threshold": predictions.threshold_of(scorer)}
        return json_reply({"status": "ok", "model": model})

    @app.get("/metrics", response_class=Response)
    async def metrics() -> Response:
        """Give the counts and latencies of all workers, in Prometheus's text format."""
        return Response(stats.to_prometheus(), media_type=CONTENT_TYPE_LATEST)

    @app.get("/stats")
    async def counts() -> Response:
        """Count what has gone unscored since the service started, by cause."""
        return json_reply(stats.to_dict())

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


async def _http_error(_: Request, error: HTTPException) -> NoReturn:
    """Leave it to the guard, which counts every error and sends it."""
    raise RequestError(
        error.status_code, f"{error.detail}. See /openapi.json.", headers=error.headers
    )


def _page(*, has_attributes: bool) -> HTMLResponse:
    """The page, under a policy that lets it run its own script and style, and load nothing."""
    page = resources.files("hatezoo.serving").joinpath("page.html").read_text(encoding="utf-8")
    if has_attributes:
        page = page.replace("<body>", "<body data-attributes>")
    policy = ["default-src 'none'", "connect-src 'self'", "img-src data:"]
    policy += [
        f"{directive} 'none'" for directive in ("base-uri", "form-action", "frame-ancestors")
    ]
    for tag, source in re.findall(r"<(script|style)>(.*?)</\1>", page, re.DOTALL):
        digest = base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
        policy.append(f"{tag}-src 'sha256-{digest}'")
    return HTMLResponse(page, headers={"Content-Security-Policy": "; ".join(policy)})

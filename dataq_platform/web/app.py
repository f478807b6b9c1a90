"""The application: every route behind the guard, and the headers that every answer carries."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib import import_module
from importlib.metadata import version
from typing import Any

from anyio import to_thread
from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.routing import Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dataq_platform.project import Project
from dataq_platform.web.admission import AT_ONCE
from dataq_platform.web.api.schemas import describe_api
from dataq_platform.web.context import RequestContext, Services
from dataq_platform.web.guard import guarded
from dataq_platform.web.problems import error_response
from dataq_platform.web.routes import Route

# The first matching route wins, and a suite's name may hold a slash, so `people` (grants) precedes `suites`.
_MODULES = (
    *(f"api.{name}" for name in ("lineage", "results", "assets", "incidents", "people", "suites", "system")),
    "api.mcp",
    *(f"pages.{name}" for name in ("assets", "graph", "incidents", "suites", "admin", "account", "sign_in")),
)
ROUTES: tuple[Route, ...] = tuple(
    route for name in _MODULES for route in import_module(f"dataq_platform.web.{name}").routes
)

_THREADS = 2 * AT_ONCE + 8  # The spare ones check credentials, and answer /healthz.
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}


def create_app(project: Project) -> FastAPI:
    services = Services(project)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        to_thread.current_default_thread_limiter().total_tokens = _THREADS
        threading.Thread(target=services.coverage.refresh, daemon=True).start()
        with services.alert_worker.running():
            yield

    async def unrouted(request: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException) and error.status_code == 405:
            # Starlette would name only the methods of the first route with this path.
            same = [route for route in app.routes if route.matches(request.scope)[0] is Match.PARTIAL]
            methods = sorted({method for route in same for method in getattr(route, "methods", ())})
            error.headers = {"Allow": ", ".join(methods or ["GET"])}
        return error_response(RequestContext(services, request), error)

    app = FastAPI(
        title="DataQ",
        version=version("dataq-platform"),
        openapi_url=None,
        lifespan=lifespan,
        exception_handlers={HTTPException: unrouted},
        # The guard makes the spans. FastAPI's own would carry the query, and with it one-time links.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    add_routes(app, services)
    app.mount("/static", StaticFiles(packages=[("dataq_platform.web", "static")]))
    app.add_middleware(_SecurityHeaders, https=(project.config.web.url or "").startswith("https://"))
    app.state.describe = api_description
    return app


def add_routes(app: FastAPI, services: Services | None) -> None:
    for route in ROUTES:
        guard = guarded(services, route) if services else None
        app.router.add_api_route(
            route.path, route.endpoint, methods=[route.method], route_class_override=guard, **route.options
        )


@cache
def api_description() -> dict[str, Any]:
    """Return the OpenAPI document, which is the same for every project."""
    described = FastAPI(
        title="DataQ", version=version("dataq-platform"), generate_unique_id_function=lambda r: r.name
    )
    add_routes(described, None)
    return describe_api(described.openapi(), ROUTES)


class _SecurityHeaders:
    def __init__(self, app: ASGIApp, https: bool) -> None:
        self._app = app
        self._headers = _HEADERS | ({"Strict-Transport-Security": "max-age=31536000"} if https else {})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = "max-age=300" if scope["path"].startswith("/static/") else "no-store"
                MutableHeaders(scope=message).update(self._headers | {"Cache-Control": caching})
            await send(message)

        await self._app(scope, receive, with_headers)

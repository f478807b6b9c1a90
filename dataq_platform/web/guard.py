"""The guard around every route: it authenticates, authorizes, checks CSRF and writes the audit entry."""

import hmac
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any
from urllib.parse import parse_qs, parse_qsl, unquote, urlsplit

from fastapi import HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from starlette.routing import Match

from dataq_platform.access import credentials
from dataq_platform.access.rules import HiddenError, Need, no_incident, require
from dataq_platform.errors import ForbiddenError, InputError, NotFoundError, NotSignedInError, ThrottledError
from dataq_platform.incidents.inbox import suite_of
from dataq_platform.state.database import StateDb
from dataq_platform.telemetry.traces import span
from dataq_platform.web import cookies
from dataq_platform.web.bodies import MAX_API_BYTES, MAX_FORM_BYTES, ReadRequest, parse_json, read_body
from dataq_platform.web.context import RequestContext, Services
from dataq_platform.web.forms import SentForm
from dataq_platform.web.problems import error_response, is_api, unsent_form
from dataq_platform.web.routes import Route

REFUSALS = (NotSignedInError, ForbiddenError, HiddenError, ThrottledError)
_Handler = Callable[[Request], Awaitable[Response]]
_LONGEST_QUERY = 16_384
_QUICK_TO_PARSE = 65_536


def guarded(services: Services, route: Route) -> type[APIRoute]:
    """Return a route class that authorizes a request before FastAPI reads or validates it."""

    class Guarded(APIRoute):
        def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
            handler = super().get_route_handler()

            async def serve(request: Request) -> Response:
                ctx = RequestContext(services, request, action=route.action)
                is_form = route.method != "GET" and not is_api(request)
                return await (_serve_form if is_form else _serve)(ctx, route, handler)

            return serve

    return Guarded


async def _serve_form(ctx: RequestContext, route: Route, handler: _Handler) -> Response:
    request = ctx.request
    try:
        body = await read_body(request, MAX_FORM_BYTES)
    except HTTPException as error:
        return error_response(ctx, error)
    fields = dict(parse_qsl(body.decode(errors="replace")))
    if not ({"form_id", "form_page"} <= fields.keys() and _is_same_origin(ctx)):
        return await _serve(ctx, route, handler, body)
    ctx.form = SentForm(fields)
    # A repeat is answered before it is authorized, since the first may have ended the session.
    sender = (cookies.read(ctx, "session"), cookies.read(ctx, "guest"), _bearer(request))
    return await ctx.services.recent_forms.once(
        (sender, request.scope["path"], body), lambda: _serve(ctx, route, handler, body)
    )


async def _page_of_form(ctx: RequestContext, error: Exception) -> Response | None:
    """Return the page that a failed form was on, with the error, if the user can still open it."""
    if not (ctx.form and ctx.credential):
        return None
    path, _, query = ctx.form.page.partition("?")
    status, unsent = unsent_form(ctx, ctx.form, error)
    scope = {
        **ctx.request.scope,
        **{"method": "GET", "path": unquote(path), "query_string": query.encode(), "path_params": {}},
        "dataq.unsent": unsent,
    }
    for route in ctx.request.app.routes:
        match, found = route.matches(scope)
        if match is Match.FULL and isinstance(route, APIRoute):
            response = await route.get_route_handler()(Request(scope | found))
            if (response.status_code, response.media_type) == (200, "text/html"):
                response.status_code = status
                return response
            break
    return None


async def _serve(ctx: RequestContext, route: Route, handler: _Handler, body: bytes | None = None) -> Response:
    with span(f"{route.method} {route.path}") as traced:
        try:
            response = await _check_and_handle(ctx, route, handler, body)
        except Exception as error:  # One request's boundary.
            ctx.refused = isinstance(error, REFUSALS)
            response = await _page_of_form(ctx, error) or error_response(ctx, error)
        traced["http.response.status_code"] = response.status_code
    via = "api" if is_api(ctx.request) else "web"
    write_audit(ctx, response.status_code, via=via, request=f"{route.method} {ctx.request.scope['path']}")
    return response


def write_audit(ctx: RequestContext, status: int, *, via: str, request: str) -> None:
    """Write the request's audit entry, if it has an action or was refused."""
    if ctx.action or ctx.refused:
        ctx.project.audit(
            ctx.action or "read",
            ctx.actor or (ctx.user.name if ctx.credential else "anonymous"),
            outcome="refused" if ctx.refused else "ok" if status < 400 else "failed",
            via=via,
            request=request,
            status=status,
            address=ctx.address,
            **ctx.details,
        )


async def _check_and_handle(
    ctx: RequestContext, route: Route, handler: _Handler, body: bytes | None
) -> Response:
    request = ctx.request
    if len(request.scope["query_string"]) > _LONGEST_QUERY:
        raise HTTPException(414, f"The query is longer than the limit of {_LONGEST_QUERY:,} characters.")
    if route.need and not _is_scraper(ctx, route):
        await run_in_threadpool(_authorize, ctx, route)
    if "\0" in request.scope["path"] or b"%00" in request.scope["query_string"]:
        raise InputError("An address cannot hold the character NUL.")
    scope = {**request.scope, "dataq.ctx": ctx}
    if is_api(request):  # `curl -d` labels a JSON body as a form.
        others = [header for header in scope["headers"] if header[0] != b"content-type"]
        scope["headers"] = [*others, (b"content-type", b"application/json")]
    ready = ReadRequest(scope)
    if route.method != "GET":
        body = ready.content = await read_body(request, MAX_API_BYTES) if body is None else body
        if ctx.by_cookie or not route.need:
            _check_csrf(ctx, body)
        if is_api(request) and body:
            quick = len(body) < _QUICK_TO_PARSE
            ready.parsed = parse_json(body) if quick else await run_in_threadpool(parse_json, body)
    if route.path == "/healthz":
        return await handler(ready)
    is_read = route.method == "GET" or route.path.endswith("/mcp")  # Assistants read by POST.
    async with (ctx.services.reads if is_read else ctx.services.changes).taken():
        return await handler(ready)


def _bearer(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def _is_scraper(ctx: RequestContext, route: Route) -> bool:
    token = ctx.project.config.web.metrics_token
    if route.path != "/metrics" or not token or not (given := _bearer(ctx.request)):
        return False
    return hmac.compare_digest(given.encode(), token.get_secret_value().encode())


def _authorize(ctx: RequestContext, route: Route) -> None:
    assert route.need
    token = _bearer(ctx.request)
    session = "" if token else cookies.read(ctx, "session")
    if not (token or session):
        raise NotSignedInError(
            "This needs the header `Authorization: Bearer TOKEN`. See `dataq tokens create`."
        )
    with ctx.db() as db:
        ctx.by_cookie = not token
        ctx.credential = credentials.look_up(db, "token" if token else "session", token or session)
        if ctx.credential is None:
            raise NotSignedInError("The token or session is unknown, revoked or expired.")
        parameters = ctx.request.path_params
        if "incident_id" in parameters:
            require_on_incident(db, ctx, route.need, parameters["incident_id"])
        else:
            require(ctx.user, route.need, parameters.get("suite"))


def require_on_incident(db: StateDb, ctx: RequestContext, need: Need, incident_id: int | str) -> None:
    text = str(incident_id)
    suite = suite_of(db, int(text)) if text.isascii() and text.isdecimal() and len(text) < 20 else None
    if suite is None:
        raise NotFoundError(no_incident(incident_id))
    require(ctx.user, need, suite, missing=no_incident(incident_id))


def _is_same_origin(ctx: RequestContext) -> bool:
    headers = ctx.request.headers
    own_hosts = (headers.get("host"), urlsplit(ctx.base_url).netloc)
    site, origin = headers.get("sec-fetch-site"), headers.get("origin")
    return site in ("same-origin", "none") if site else not origin or origin.partition("://")[2] in own_hosts


def _check_csrf(ctx: RequestContext, body: bytes) -> None:
    """Refuse a change that another site had the browser send."""
    headers = ctx.request.headers
    secret = cookies.read(ctx, "session" if ctx.by_cookie else "guest")
    given = headers.get("x-csrf-token") or parse_qs(body.decode(errors="replace")).get("csrf", [""])[0]
    is_valid = secret and hmac.compare_digest(given.encode(), cookies.csrf_token(secret).encode())
    if not (is_valid and _is_same_origin(ctx)):
        raise ForbiddenError(
            "This was not sent, since you signed in again after the page was loaded. Send it again."
            if ctx.form and ctx.by_cookie
            else "This form is out of date, or came from another site. Go back, reload and try again."
        )

"""Signing in and out."""

import secrets
from datetime import timedelta
from typing import Annotated

from fastapi import Form, Query, Response
from fastapi.responses import RedirectResponse

from dataq_platform.access import credentials, oidc, sign_in
from dataq_platform.access.rules import Need, Role, User
from dataq_platform.access.users import accounts
from dataq_platform.config.web import OidcSettings
from dataq_platform.errors import NotFoundError, NotSignedInError, ThrottledError, UnavailableError
from dataq_platform.web import cookies
from dataq_platform.web.pages.fields import Text
from dataq_platform.web.problems import describe
from dataq_platform.web.render import go, page
from dataq_platform.web.routes import PUBLIC, page_routes
from dataq_platform.web.visit import Current, Visit

routes = page_routes()
Next = Annotated[str, Query(alias="next", max_length=2000)]


def begin_session(visit: Visit, user: User, method: str, then: str, flash: str = "") -> Response:
    length = visit.project.config.web.session_length
    with visit.db() as db:
        secret = credentials.issue(db, user, "session", method, length).secret
    visit.actor = user.name
    response = go(visit, then, flash)
    cookies.write(visit, response, "session", secret, length)
    return response


def _form(visit: Visit, then: str = "/", name: str = "", error: Exception | None = None) -> Response:
    status, problem, headers = describe(visit, error) if error else (200, "", {})
    visit.refused = status in (401, 429)
    provider = visit.project.config.web.oidc
    response = page(
        visit, "sign_in.html", status=status, then=then, name=name, problem=problem, provider=provider
    )
    response.headers.update(headers)
    return response


@routes.get("/signin", PUBLIC)
def form(visit: Current, then: Next = "/") -> Response:
    return _form(visit, then)


@routes.change("/signin", PUBLIC, audit="sign_in")
def by_password(
    visit: Current, name: Text = "", password: Text = "", then: Annotated[str, Form(alias="next")] = "/"
) -> Response:
    with visit.db() as db:
        # Only a real user's name is logged, since people type passwords into that field.
        visit.note(method="password", user=next((a.user.name for a in accounts(db, name)), None))
        try:
            user = sign_in.by_password(db, name, password, visit.address)
        except (NotSignedInError, ThrottledError) as error:
            return _form(visit, then, name, error)
    return begin_session(visit, user, "password", then)


@routes.get("/signin/link", PUBLIC)
def open_link(visit: Current, token: str = "") -> Response:
    with visit.db() as db:
        found = credentials.holder(db, "link", token)
    if found and found.label != credentials.DIRECT:
        return page(visit, "sign_in_link.html", name=found.user.name, token=token)
    return by_link(visit, token)


@routes.change("/signin/link", PUBLIC, audit="sign_in")
def by_link(visit: Current, token: Text = "") -> Response:
    visit.note("sign_in", method="link")
    try:
        with visit.db() as db:
            user = sign_in.by_link(db, token)
    except NotSignedInError as error:
        return _form(visit, error=error)
    return begin_session(visit, user, "link", "/")


def _provider(visit: Visit) -> tuple[OidcSettings, str]:
    if (settings := visit.project.config.web.oidc) is None:
        raise NotFoundError("Single sign-on is not set up. See web.oidc in dataq.yaml.")
    return settings, f"{visit.base_url}/signin/oidc/callback"


@routes.get("/signin/oidc", PUBLIC)
def to_provider(visit: Current, then: Next = "/") -> Response:
    secret = secrets.token_urlsafe(32)
    try:
        response = RedirectResponse(oidc.authorization_url(*_provider(visit), secret), 303)
    except (NotSignedInError, UnavailableError) as error:
        return _form(visit, then, error=error)
    cookies.write(visit, response, "oidc", f"{secret} {then}", timedelta(minutes=15))
    return response


@routes.get("/signin/oidc/callback", PUBLIC, audit="sign_in")
def from_provider(visit: Current, state: str = "", code: str = "", error: str = "") -> Response:
    visit.note(method="oidc")
    settings, callback = _provider(visit)
    secret, _, then = cookies.read(visit, "oidc").partition(" ")
    try:
        if error or not code:
            raise NotSignedInError("The provider did not sign you in.")
        identity = oidc.identify(settings, callback, secret, state=state, code=code)
        visit.note(user=identity.name)
        with visit.db() as db:
            user = sign_in.by_provider(
                db, identity, Role(settings.default_role) if settings.default_role else None
            )
        response = begin_session(visit, user, "oidc", then)
    except (NotSignedInError, UnavailableError) as refusal:
        visit.note(error=error or None)
        response = _form(visit, then or "/", error=refusal)
    cookies.write(visit, response, "oidc", "")
    return response


@routes.change("/signout", Need.SIGNED_IN, audit="sign_out")
def sign_out(visit: Current) -> Response:
    if visit.by_cookie and visit.holder:
        with visit.db() as db:
            credentials.end(db, visit.holder.credential_id)
    response = go(visit, "/signin", "You are signed out.")
    cookies.write(visit, response, "session", "")
    return response

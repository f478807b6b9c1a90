"""One's own password and tokens, and the API's reference."""

from datetime import timedelta
from typing import Annotated

from fastapi import Form, Response
from pydantic import Field

from dataq_platform.access import credentials, passwords, sign_in
from dataq_platform.access.rules import Need, User
from dataq_platform.access.users import load_account
from dataq_platform.errors import ForbiddenError, InputError, NotSignedInError
from dataq_platform.web.pages.fields import Blankable, Text
from dataq_platform.web.pages.sign_in import begin_session
from dataq_platform.web.render import go, page
from dataq_platform.web.routes import page_routes
from dataq_platform.web.visit import Current, Visit

routes = page_routes()
Days = Annotated[Annotated[int, Field(ge=1, le=3650)] | None, Blankable, Form()]
_RESET_WINDOW = timedelta(minutes=30)


def _must_know_password(visit: Visit) -> bool:
    """Someone who has just come by a link has lost theirs."""
    with visit.db() as db:
        has_one = load_account(db, visit.user.name).has_password
    return has_one and not (
        visit.holder and visit.holder.label == "link" and visit.holder.age < _RESET_WINDOW
    )


def _require_session(visit: Visit) -> None:
    if not visit.by_cookie:  # Or a leaked token could make a credential that outlives it.
        raise ForbiddenError("A token cannot change its own account. Sign in to do this.")


@routes.get("/account", Need.SIGNED_IN)
def account(visit: Current) -> Response:
    with visit.db() as db:
        own = credentials.tokens(db, visit.user)
    return page(
        visit, "account.html", tokens=own, must_know=_must_know_password(visit), shortest=passwords.SHORTEST
    )


@routes.change("/account/password", Need.SIGNED_IN, audit="user.password")
def set_password(visit: Current, password: Text, again: Text, current: Text = "") -> Response:
    _require_session(visit)
    if password != again:
        raise InputError("The two new passwords differ.")
    passwords.require_sound(password)
    with visit.db() as db:
        if _must_know_password(visit):
            try:
                sign_in.by_password(db, visit.user.name, current, visit.address)
            except NotSignedInError:
                raise ForbiddenError("The current password is wrong.") from None
        passwords.set_password(db, visit.user, password)
    return begin_session(visit, visit.user, "password", "/", "Your password is set.")


@routes.change("/account/tokens", Need.SIGNED_IN, audit="token.create")
def create_token(visit: Current, label: Text = "", days: Days = None) -> Response:
    _require_session(visit)
    return issue_token(visit, visit.user, label, days, back="/account")


def issue_token(visit: Visit, user: User, label: str, days: int | None, *, back: str) -> Response:
    with visit.db() as db:
        issued = credentials.issue(db, user, "token", label, timedelta(days) if days else None)
    visit.note(user=user.name, id=issued.id, label=label)
    advice = "Copy it now: only its hash is kept. Send it as the header Authorization: Bearer TOKEN."
    return page(
        visit,
        "secret.html",
        title=f"New token for {user.name}",
        secret=issued.secret,
        advice=advice,
        back=back,
    )


@routes.change("/account/tokens/{token_id}/revoke", Need.SIGNED_IN, audit="token.revoke")
def revoke_token(visit: Current, token_id: int) -> Response:
    visit.note(id=token_id)
    with visit.db() as db:
        credentials.revoke_token(db, token_id, visit.user)
    return go(visit, "/account", "The token is revoked.")


@routes.get("/docs", Need.SIGNED_IN)
def api_reference(visit: Current) -> Response:
    return page(visit, "api.html", document=visit.request.app.state.describe())

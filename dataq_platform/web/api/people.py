"""Users, grants and tokens."""

from datetime import datetime
from typing import Annotated

from fastapi import Response
from pydantic import AfterValidator, BaseModel, Field

from dataq_platform.access import credentials, users
from dataq_platform.access.rules import Level, Need, Role
from dataq_platform.config.duration import parse_duration
from dataq_platform.web.api.schemas import Items, Sent, User, api_routes
from dataq_platform.web.render import json_answer
from dataq_platform.web.visit import Current

routes = api_routes("access")


class RoleChange(Sent):
    role: Role


class NewUser(RoleChange):
    name: str


class Grant(Sent):
    level: Level


class HeldGrant(BaseModel):
    user: str
    level: Level


class Link(BaseModel):
    link: str


def _is_duration(text: str) -> str:
    parse_duration(text)
    return text


class NewToken(Sent):
    user: str
    label: str = ""
    expires: Annotated[
        Annotated[str, AfterValidator(_is_duration)] | None,
        Field(description="How long it lasts, such as 90d."),
    ] = None


class Secret(BaseModel):
    id: int
    token: str


class Token(BaseModel):
    id: int
    user: str
    label: str
    created_at: datetime
    expires_at: datetime | None
    used_at: datetime | None


@routes.get("/me", Need.SIGNED_IN, response_model=User)
def get_me(visit: Current) -> Response:
    """Get the user whom the token stands for."""
    with visit.db() as db:
        return json_answer(users.load_account(db, visit.user.name))


@routes.get("/users", Need.ADMIN, response_model=Items[User])
def list_users(visit: Current) -> Response:
    """List users with their grants."""
    with visit.db() as db:
        return json_answer({"items": users.accounts(db), "next": None})


@routes.change("/users", Need.ADMIN, audit="user.add", response_model=User, status_code=201)
def add_user(visit: Current, new: NewUser) -> Response:
    """Add a user, who has no password yet."""
    visit.note(user=new.name, role=new.role)
    with visit.db() as db:
        return json_answer(users.load_account(db, users.add_user(db, new.name, new.role).name), 201)


@routes.change("/users/{name}", Need.ADMIN, audit="user.role", method="PATCH", response_model=User)
def set_role(visit: Current, name: str, change: RoleChange) -> Response:
    """Change a user's role."""
    visit.note(user=name, role=change.role)
    with visit.db() as db:
        users.set_role(db, name, change.role)
        return json_answer(users.load_account(db, name))


@routes.change("/users/{name}", Need.ADMIN, audit="user.remove", method="DELETE", status_code=204)
def remove_user(visit: Current, name: str) -> Response:
    """Remove a user, with their sessions, tokens and grants."""
    visit.note(user=name)
    with visit.db() as db:
        users.remove_user(db, name)
    return Response(status_code=204)


@routes.change("/users/{name}/link", Need.ADMIN, audit="user.link", response_model=Link)
def make_link(visit: Current, name: str) -> Response:
    """Make a link that signs a user in once."""
    visit.note(user=name)
    with visit.db() as db:
        return json_answer(
            {"link": credentials.issue_link(db, users.load_account(db, name).user, visit.base_url)}
        )


@routes.get("/suites/{suite:path}/grants", Need.OWN, response_model=Items[HeldGrant])
def list_grants(visit: Current, suite: str) -> Response:
    """List who has a grant on a suite."""
    with visit.db() as db:
        held = users.grants_on(db, suite)
    return json_answer(
        {"items": [{"user": name, "level": level} for name, level in held.items()], "next": None}
    )


@routes.change(
    "/suites/{suite:path}/grants/{name}", Need.OWN, audit="grant.set", method="PUT", status_code=204
)
def set_grant(visit: Current, suite: str, name: str, grant: Grant) -> Response:
    """Give or change a user's grant on a suite."""
    visit.note(user=name, suite=suite, level=grant.level)
    with visit.db() as db:
        users.set_grant(db, name, suite, grant.level)
    return Response(status_code=204)


@routes.change(
    "/suites/{suite:path}/grants/{name}", Need.OWN, audit="grant.remove", method="DELETE", status_code=204
)
def remove_grant(visit: Current, suite: str, name: str) -> Response:
    """Take back a user's grant on a suite."""
    visit.note(user=name, suite=suite)
    with visit.db() as db:
        users.set_grant(db, name, suite, None)
    return Response(status_code=204)


@routes.get("/tokens", Need.ADMIN, response_model=Items[Token])
def list_tokens(visit: Current) -> Response:
    """List every user's tokens."""
    with visit.db() as db:
        return json_answer({"items": credentials.tokens(db), "next": None})


@routes.change("/tokens", Need.ADMIN, audit="token.create", response_model=Secret, status_code=201)
def create_token(visit: Current, new: NewToken) -> Response:
    """Make a token that acts as a user. It is shown only here."""
    life = None if new.expires is None else parse_duration(new.expires)
    with visit.db() as db:
        issued = credentials.issue(db, users.load_account(db, new.user).user, "token", new.label, life)
    visit.note(user=new.user, id=issued.id, label=new.label)
    return json_answer({"id": issued.id, "token": issued.secret}, 201)


@routes.change("/tokens/{token_id}", Need.ADMIN, audit="token.revoke", method="DELETE", status_code=204)
def revoke_token(visit: Current, token_id: int) -> Response:
    """Make a token stop working at once."""
    visit.note(id=token_id)
    with visit.db() as db:
        credentials.revoke_token(db, token_id)
    return Response(status_code=204)

"""Users, grants, tokens and undelivered alerts."""

from typing import Annotated

from fastapi import Form, Response

from dataq_platform.access import credentials, users
from dataq_platform.access.rules import Need, Role
from dataq_platform.alerts import outbox
from dataq_platform.response import deliver
from dataq_platform.response.grants import grantable_suites
from dataq_platform.web.api import system
from dataq_platform.web.api.schemas import AlertId
from dataq_platform.web.context import Context, RequestContext
from dataq_platform.web.pages.account import Days, issue_token
from dataq_platform.web.pages.fields import PAGE_SIZE, FormText, OptionalText
from dataq_platform.web.pages.suites import LevelOrNone, change_grant
from dataq_platform.web.render import page, redirect
from dataq_platform.web.routes import page_routes

routes = page_routes()


@routes.get("/admin", Need.ADMIN)
def list_users(ctx: Context) -> Response:
    with ctx.db() as db:
        suites = grantable_suites(db, ctx.project.config, limit=200)
        return page(ctx, "admin_users.html", accounts=users.accounts(db), suites=suites)


@routes.change("/admin/users", Need.ADMIN, audit="user.add")
def add_user(ctx: Context, name: FormText, role: Annotated[Role, Form()]) -> Response:
    ctx.audit(user=name, role=role)
    with ctx.db() as db:
        return _show_link(ctx, users.add_user(db, name, role).name)


@routes.change("/admin/users/link", Need.ADMIN, audit="user.link")
def make_link(ctx: Context, name: FormText) -> Response:
    ctx.audit(user=name)
    return _show_link(ctx, name)


def _show_link(ctx: RequestContext, name: str) -> Response:
    with ctx.db() as db:
        link = credentials.issue_link(db, users.load_account(db, name).user, ctx.base_url)
    advice = "Send it to them yourself. It works once, within 24 hours, and lets them choose a password."
    return page(
        ctx, "secret.html", title=f"Sign-in link for {name}", secret=link, advice=advice, back="/admin"
    )


@routes.change("/admin/users/role", Need.ADMIN, audit="user.role")
def set_role(ctx: Context, name: FormText, role: Annotated[Role, Form()]) -> Response:
    ctx.audit(user=name, role=role)
    with ctx.db() as db:
        users.set_role(db, name, role)
    return redirect(ctx, "/" if name == ctx.user.name else "/admin", f"The role of {name} is {role}.")


@routes.change("/admin/users/remove", Need.ADMIN, audit="user.remove")
def remove_user(ctx: Context, name: FormText) -> Response:
    ctx.audit(user=name)
    with ctx.db() as db:
        users.remove_user(db, name)
    return redirect(ctx, "/admin", f"{name} is removed.")


@routes.change("/admin/grants", Need.ADMIN, audit="grant.set")
def set_grant(
    ctx: Context,
    name: FormText,
    suite: FormText,
    level: LevelOrNone = None,
    later: Annotated[bool, Form()] = False,
) -> Response:
    return redirect(ctx, "/admin", change_grant(ctx, name, suite, level, must_exist=not later))


@routes.get("/admin/tokens", Need.ADMIN)
def list_tokens(ctx: Context) -> Response:
    with ctx.db() as db:
        return page(ctx, "admin_tokens.html", tokens=credentials.tokens(db), accounts=users.accounts(db))


@routes.change("/admin/tokens", Need.ADMIN, audit="token.create")
def create_token(ctx: Context, name: FormText, label: FormText = "", days: Days = None) -> Response:
    with ctx.db() as db:
        user = users.load_account(db, name).user
    return issue_token(ctx, user, label, days, back="/admin/tokens")


@routes.change("/admin/tokens/{token_id}/revoke", Need.ADMIN, audit="token.revoke")
def revoke_token(ctx: Context, token_id: int) -> Response:
    ctx.audit(id=token_id)
    with ctx.db() as db:
        credentials.revoke_token(db, token_id)
    return redirect(ctx, "/admin/tokens", "The token is revoked.")


@routes.get("/admin/alerts", Need.ADMIN)
def list_alerts(ctx: Context, cursor: OptionalText = None) -> Response:
    with ctx.db() as db:
        listed = outbox.undelivered_page(db, cursor=cursor, limit=PAGE_SIZE)
    return page(ctx, "admin_alerts.html", listed=listed, channels=ctx.project.config.channels)


@routes.change("/admin/alerts/retry", Need.ADMIN, audit="channel.retry")
def retry_alerts(ctx: Context) -> Response:
    count = deliver.retry_alerts(ctx.project)
    ctx.services.alert_worker.wake()
    return redirect(ctx, "/admin/alerts", f"{count} will be sent again now.")


@routes.change("/admin/alerts/{alert_id}/retry", Need.ADMIN, audit="channel.retry")
def retry_alert(ctx: Context, alert_id: AlertId) -> Response:
    system.retry_alert(ctx, alert_id)
    return redirect(ctx, "/admin/alerts", "It will be sent again now.")


@routes.change("/admin/alerts/{alert_id}/dismiss", Need.ADMIN, audit="channel.dismiss")
def dismiss_alert(ctx: Context, alert_id: AlertId) -> Response:
    system.dismiss_alert(ctx, alert_id)
    return redirect(ctx, "/admin/alerts", "The alert is dismissed.")

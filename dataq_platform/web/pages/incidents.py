"""The list of incidents, and each one's evidence, failing rows and actions."""

import re
from collections import Counter
from dataclasses import replace
from typing import Annotated, get_args

from fastapi import Form, Query, Response
from pydantic import Field

from dataq_platform.access.rules import Need
from dataq_platform.alerts.links import load_links
from dataq_platform.catalog.browse import facet_values
from dataq_platform.errors import DataQError, InputError
from dataq_platform.incidents import inbox
from dataq_platform.incidents.changes import why_not_reopen
from dataq_platform.incidents.visibility import as_seen
from dataq_platform.response import tickets
from dataq_platform.response.views import incident as views
from dataq_platform.response.views.suites import known_suites
from dataq_platform.results.history import load_result
from dataq_platform.web.api.incidents import TicketRequest, audit_sample_reads, open_ticket
from dataq_platform.web.context import Context
from dataq_platform.web.incident_actions import (
    MOST_AT_ONCE,
    Action,
    Work,
    act,
    act_on_each,
    editable_effects,
    run_again,
)
from dataq_platform.web.pages.fields import PAGE_SIZE, BlankAsNone, FormText, OptionalText
from dataq_platform.web.render import page, redirect
from dataq_platform.web.routes import page_routes

routes = page_routes()
DONE = {
    "ack": "acknowledged",
    "assign": "assigned",
    "snooze": "snoozed",
    "resolve": "resolved",
    "reopen": "reopened",
}
_ROWS, _ROWS_INSET = 200, 8
_Id = Annotated[Annotated[int, Field(ge=1, lt=2**63)] | None, BlankAsNone]


@routes.get("/incidents", Need.SIGNED_IN)
def incidents(
    ctx: Context,
    status: inbox.State = "unresolved",
    severity: Annotated[inbox.Severity | None, BlankAsNone] = None,
    suite: OptionalText = None,
    assignee: OptionalText = None,
    owner: OptionalText = None,
    asset: _Id = None,
    caused_by: _Id = None,
    q: Annotated[str, Query(max_length=500)] = "",
    cursor: OptionalText = None,
) -> Response:
    chosen = inbox.Selection(ctx.scope, status, severity, suite, assignee, owner, asset, caused_by, q.strip())
    with ctx.db() as db:
        listed = inbox.list_page(db, chosen, cursor=cursor, limit=PAGE_SIZE // 2, leads=True)
        groups = [
            group._replace(lead=lead, effects=as_seen(db, ctx.scope, group.effects))
            for group, lead in zip(
                inbox.grouped(db, chosen, listed.items), as_seen(db, ctx.scope, listed.items), strict=True
            )
        ]
        shown = {each.id: each for group in groups for each in (group.lead, *group.effects)}
        effects = editable_effects(ctx, [group.lead.id for group in groups])
        return page(
            ctx,
            "inbox.html",
            unlisted=Counter(effect.caused_by for effect in effects if effect.id not in shown),
            assignees=views.possible_assignees(db, {each.suite for each in shown.values()}),
            groups=groups,
            listed=listed,
            chosen=chosen,
            filtered=chosen != inbox.Selection(ctx.scope, status),
            unresolved=inbox.count(db, replace(chosen, state="unresolved")),
            suites=known_suites(db, ctx.project.config, ctx.scope, limit=200),
            owners=facet_values(db)["owner"],
        )


@routes.change("/incidents/bulk", Need.MEMBER, audit="incident.bulk")
def bulk(
    ctx: Context,
    action: Annotated[Action, Form()],
    ids: Annotated[list[int], Form(max_length=MOST_AT_ONCE)] = [],  # noqa: B006
    rest: Annotated[list[str], Form(max_length=MOST_AT_ONCE)] = [],  # noqa: B006
    to: Annotated[str, Form(max_length=200)] = "",
    length: Annotated[str, Form(max_length=100)] = "2h",
    reason: FormText = "fixed",
    back: FormText = "/incidents",
) -> Response:
    """Each of `rest` stands for a root's effects that were not listed: it is the root's id, then those that were."""
    for root, *listed in (_numbers(each) for each in rest):
        ids = [*ids, *(effect.id for effect in editable_effects(ctx, [root]) if effect.id not in listed)]
    done, left = act_on_each(ctx, action, ids, Work(to=to, length=length, reason=reason))
    message = f"{len(done)} {DONE.get(action, 'changed')}." if ids else "Select some incidents first."
    if action == "assign":
        with ctx.db() as db:
            message += views.assignee_warning(db, done)
    return redirect(ctx, back, message + (f" {len(left)} left: {next(iter(left.values()))}" if left else ""))


def _numbers(text: str) -> list[int]:
    if not re.fullmatch(r"\d{1,18}( \d{1,18})*", text := text.strip()):
        raise InputError("The selection is not a list of incidents.")
    return list(map(int, text.split()))


@routes.get("/incidents/{incident_id}", Need.VIEW)
def incident(ctx: Context, incident_id: int) -> Response:
    # Imported late: it loads the check engine.
    from dataq_platform.response.rerun import why_not

    its_tickets = tickets.tickets(ctx.project, incident_id)
    with ctx.db() as db:
        shown = views.view_incident(db, ctx.scope, incident_id)
        effects = inbox.grouped(db, inbox.Selection(ctx.scope, "all"), [shown])[0]
        result = load_result(db, *shown.result_key) if ctx.may("view", shown.result_key[0]) else None
        audit_sample_reads(ctx, [shown])
        is_resolved = shown.status == "resolved"
        return page(
            ctx,
            "incident.html",
            incident=shown,
            card=shown.evidence,
            assignees=views.possible_assignees(db, [shown.suite]),
            unresolved_effects=len(editable_effects(ctx, [incident_id])),
            resolved_effects=len(editable_effects(ctx, [incident_id], resolved=True)) if is_resolved else 0,
            cannot_rerun=result and why_not(db, ctx.project, shown),
            cannot_reopen=why_not_reopen(db, shown),
            result=result,
            cause=shown.caused_by
            and replace(views.view_incident(db, ctx.scope, shown.caused_by), evidence=None),
            effects=effects._replace(effects=as_seen(db, ctx.scope, effects.effects)),
            timeline=views.view_timeline(db, ctx.scope, incident_id),
            links=load_links(db, ctx.project.config),
            tickets=its_tickets,
            ticket_channels=tickets.ticket_channels(ctx.project),
        )


@routes.get("/incidents/{incident_id}/rows", Need.VIEW, audit="incident.rows")
def rows(ctx: Context, incident_id: int, inset: bool = False, partition: OptionalText = None) -> Response:
    """The incident's page loads these separately, since they come from storage, which may be slow or down."""
    with ctx.db() as db:
        shown = views.view_incident(db, ctx.scope, incident_id)
    try:
        failing, problem = (
            views.view_rows(ctx.project, ctx.scope, incident_id, _ROWS_INSET if inset else _ROWS, partition),
            None,
        )
    except DataQError as error:
        failing, problem = None, str(error)
    ctx.audit(rows=len(failing.rows) if failing else 0)
    return page(
        ctx,
        "rows_inset.html" if inset else "rows.html",
        incident=shown,
        failing=failing,
        problem=problem,
        partition=partition,
        most=views.MOST_ROWS,
    )


@routes.change("/incidents/{incident_id}/rerun", Need.EDIT, audit="incident.rerun")
def rerun(ctx: Context, incident_id: int) -> Response:
    return redirect(
        ctx, f"/incidents/{incident_id}", f"The check ran again. {run_again(ctx, incident_id)[1]}"
    )


@routes.change("/incidents/{incident_id}/tickets", Need.EDIT, audit="incident.ticket")
def ticket(ctx: Context, incident_id: int, channel: FormText) -> Response:
    open_ticket(ctx, incident_id, TicketRequest(channel=channel))
    return redirect(ctx, f"/incidents/{incident_id}", f"A ticket is being opened in {channel}.")


def _add_verb(verb: Action) -> None:
    @routes.change(f"/incidents/{{incident_id}}/{verb}", Need.EDIT, audit=f"incident.{verb}")
    def work(
        ctx: Context,
        incident_id: int,
        to: Annotated[str, Form(max_length=200)] = "",
        length: Annotated[str, Form(max_length=100)] = "2h",
        text: FormText = "",
        reason: FormText = "fixed",
        note: FormText = "",
        with_effects: Annotated[bool, Form()] = False,
    ) -> Response:
        fields = Work(to=to, length=length, text=text, reason=reason, note=note, with_effects=with_effects)
        with ctx.checking("text" if verb == "comment" else ""):
            changed = act(ctx, verb, incident_id, fields)
        undone = (verb == "assign" and not to.strip()) or (verb == "snooze" and length == "0")
        also = ", with those that it caused" * with_effects
        message = (
            f"Incident {incident_id} is {'no longer ' * undone}{DONE[verb]}{also}."
            if verb in DONE
            else "Comment added."
        )
        if verb == "assign":
            with ctx.db() as db:
                message += views.assignee_warning(db, [changed])
        return redirect(ctx, f"/incidents/{incident_id}", message)


for _verb in get_args(Action):
    _add_verb(_verb)

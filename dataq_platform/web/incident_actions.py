"""Acting on incidents, shared by the API and the pages."""

from collections.abc import Collection
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from dataq_platform.access.rules import HiddenError, Need
from dataq_platform.config.duration import parse_duration
from dataq_platform.errors import ForbiddenError, InputError
from dataq_platform.incidents.inbox import suites_of
from dataq_platform.incidents.incident import Incident
from dataq_platform.incidents.store import Effect, effects_of
from dataq_platform.incidents.visibility import as_seen
from dataq_platform.response import act as work
from dataq_platform.web.context import RequestContext
from dataq_platform.web.guard import require_on_incident

Action = Literal["ack", "assign", "snooze", "comment", "resolve", "reopen"]
MOST_AT_ONCE = 1000
_LOGGED = {"assign": ["to"], "snooze": ["length"], "resolve": ["reason"]}


class Work(BaseModel):
    """Each action reads only its own fields."""

    model_config = ConfigDict(extra="forbid", validate_by_name=True)

    to: Annotated[str, Field(max_length=200, description="assign: the assignee. Empty means nobody.")] = ""
    length: Annotated[
        str, Field(alias="for", max_length=100, description="snooze: such as 2h. 0 ends it.")
    ] = "2h"
    text: Annotated[str, Field(description="comment: its text.")] = ""
    reason: Annotated[str, Field(description="resolve: fixed, expected or false_positive.")] = "fixed"
    note: Annotated[str, Field(description="resolve, reopen: a note for the timeline.")] = ""
    with_effects: Annotated[
        bool,
        Field(description="resolve, reopen: also the incidents that it caused, where you may edit them."),
    ] = False


def act(ctx: RequestContext, verb: Action, incident_id: int, fields: Work) -> Incident:
    project, actor = ctx.project, ctx.user.name
    ctx.audit(**{field: getattr(fields, field) for field in _LOGGED.get(verb, ())})
    effects = []
    if fields.with_effects and verb in ("resolve", "reopen"):
        effects = [each.id for each in editable_effects(ctx, [incident_id], resolved=verb == "reopen")]
        ctx.audit(effects=effects)
    match verb:
        case "ack":
            incident = work.acknowledge(project, incident_id, actor)
        case "assign":
            incident = work.assign(project, incident_id, actor, fields.to)
        case "snooze":
            try:
                length = parse_duration(fields.length)
            except ValueError as error:
                raise InputError(f"{error}.") from None
            incident = work.snooze(project, incident_id, actor, length)
        case "comment":
            incident = work.comment(project, incident_id, actor, fields.text)
        case "resolve":
            incident = work.resolve(
                project, incident_id, actor, fields.reason, fields.note, send=False, effects=effects
            )
        case "reopen":
            incident = work.reopen(project, incident_id, actor, fields.note, effects=effects)
    ctx.services.alert_worker.wake()
    with ctx.db() as db:
        return as_seen(db, ctx.scope, [incident])[0]


def run_again(ctx: RequestContext, incident_id: int) -> tuple[Incident, str]:
    """Return the incident after its check has run again, and the outcome in words."""
    # Imported late: it loads the check engine.
    from dataq_platform.response.rerun import rerun

    try:
        incident, outcome = rerun(ctx.project, incident_id, ctx.user.name)
    finally:
        ctx.services.alert_worker.wake()
    with ctx.db() as db:
        return as_seen(db, ctx.scope, [incident])[0], outcome


def editable_effects(
    ctx: RequestContext, root_ids: Collection[int], *, resolved: bool = False
) -> list[Effect]:
    with ctx.db() as db:
        roots = [root for root, suite in suites_of(db, root_ids).items() if ctx.may("view", suite)]
        return [
            effect for effect in effects_of(db, roots, resolved=resolved) if ctx.may("edit", effect.suite)
        ]


def act_on_each(
    ctx: RequestContext, verb: Action, ids: list[int], fields: Work
) -> tuple[list[Incident], dict[int, str]]:
    """Return the incidents that changed, and the reason for each that did not."""
    done, left = [], {}
    if fields.with_effects:
        ids = [*ids, *(effect.id for effect in editable_effects(ctx, ids, resolved=verb == "reopen"))]
        fields = fields.model_copy(update={"with_effects": False})
    for incident_id in dict.fromkeys(ids):
        outcome = "ok"
        try:
            with ctx.db() as db:
                require_on_incident(db, ctx, Need.EDIT, incident_id)
            done.append(act(ctx, verb, incident_id, fields))
        except InputError as error:
            left[incident_id] = str(error)
            outcome = "refused" if isinstance(error, ForbiddenError | HiddenError) else "failed"
        ctx.project.audit(f"incident.{verb}", ctx.user.name, outcome=outcome, incident=incident_id, bulk=True)
    return done, left

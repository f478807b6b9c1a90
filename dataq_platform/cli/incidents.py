"""`dataq incidents`."""

from typing import Annotated

import typer

from dataq_platform.cli.arguments import actor, audited, duration
from dataq_platform.cli.cards import print_card, print_incidents
from dataq_platform.cli.output import Json, print_data, print_json, print_line, print_note, spinner
from dataq_platform.errors import UnavailableError
from dataq_platform.incidents.incident import Incident
from dataq_platform.incidents.store import effects_of, first_evidence, list_incidents, load_incident, timeline
from dataq_platform.project import Project
from dataq_platform.response import act, tickets
from dataq_platform.response.deliver import alert, deliver
from dataq_platform.response.evidence.cards import explain_one
from dataq_platform.response.views.incident import MOST_ROWS, as_csv, assignee_warning
from dataq_platform.times import iso

app = typer.Typer()
Id = Annotated[int, typer.Argument(metavar="ID", help="The incident's number.")]
WithEffects = Annotated[bool, typer.Option("--with-effects", help="Also the incidents that it caused.")]
Remark = Annotated[str, typer.Option("--note", help="A note for the timeline.")]
_ROWS_IN_A_TABLE = 100


@app.command("list")
def list_(
    all_: Annotated[bool, typer.Option("--all", help="Resolved ones too.")] = False, as_json: Json = False
) -> None:
    """List unresolved incidents, each under its cause.

    Example: dataq incidents list --all
    """
    with Project().database.connection() as db:
        incidents = list_incidents(db, resolved_too=all_)
    if as_json:
        print_json(incidents)
    else:
        print_incidents(incidents, "No incidents." if all_ else "No unresolved incidents.")


@app.command()
def show(
    incident_id: Id,
    first: Annotated[
        bool, typer.Option("--first", help="The card as it was when the incident opened.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Show an incident with its evidence card and timeline.

    Example: dataq incidents show 3
    """
    project = Project()
    explain_one(project, incident_id)
    with project.database.connection() as db:
        incident, entries = load_incident(db, incident_id), timeline(db, incident_id)
        card = first_evidence(db, incident_id) if first else incident.evidence
    if as_json:
        steps = [entry._asdict() | {"at": iso(entry.at)} for entry in entries]
        print_json(incident.to_json() | {"evidence": card, "timeline": steps})
    else:
        print_card(incident, card, entries)


@app.command()
def rows(
    incident_id: Id,
    partition: Annotated[
        str | None, typer.Option(metavar="KEY", help="One failing partition. By default, all.")
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(min=1, max=MOST_ROWS, help="The most rows: by default 100 in a table, else 10,000."),
    ] = None,
    csv: Annotated[bool, typer.Option("--csv", help="Write CSV.")] = False,
    sql: Annotated[bool, typer.Option("--sql", help="Write only the SQL that finds the rows.")] = False,
    as_json: Json = False,
) -> None:
    """Show the failing rows as they were when the check ran.

    Example: dataq incidents rows 3 --csv > failing.csv
    """
    from dataq_platform.response.evidence.failing_rows import failing_rows, query_of_test

    project = Project()
    limit = limit or (MOST_ROWS if csv or sql or as_json else _ROWS_IN_A_TABLE)
    with audited(project, "incident.rows", incident=incident_id, rows=0) as details:
        if sql:
            query = (
                query_of_test(project, incident_id) or failing_rows(project, incident_id, limit, partition)
            ).sql
            (print_json if as_json else print)(query)
            return
        failing = failing_rows(project, incident_id, limit, partition)
        details["rows"] = len(failing.rows)
    if as_json:
        print_json(failing.rows)
    elif csv:
        print(as_csv(failing.rows), end="")
    else:
        print_data(
            list(failing.rows[0]) if failing.rows else [], (list(row.values()) for row in failing.rows)
        )
        print_note(
            f"{len(failing.rows):,} of {failing.total or len(failing.rows):,} failing rows. --sql gives the query."
        )
    if failing.notice and (as_json or csv or failing.readable != failing.total):
        print_note(failing.notice)


@app.command()
def ack(incident_id: Id, as_json: Json = False) -> None:
    """Acknowledge an incident. If its check passes later, it is marked recovered and you resolve it.

    Example: dataq incidents ack 3
    """
    project = Project()
    with audited(project, "incident.ack", incident=incident_id):
        incident = act.acknowledge(project, incident_id, actor())
    deliver(project)
    _report(incident, "is acknowledged", as_json)


@app.command()
def resolve(
    incident_id: Id,
    reason: Annotated[str, typer.Option(help="fixed, expected or false-positive.")] = "fixed",
    remark: Remark = "",
    with_effects: WithEffects = False,
    as_json: Json = False,
) -> None:
    """Resolve an incident. `expected` on an anomaly or a schema change accepts the new normal.

    Example: dataq incidents resolve 3 --reason expected --note "A blizzard"
    """
    project = Project()
    with audited(project, "incident.resolve", incident=incident_id, reason=reason) as details:
        effects = _effects(project, incident_id)
        chosen = details["effects"] = effects if with_effects else []
        incident = act.resolve(project, incident_id, actor(), reason, remark, effects=chosen)
    also = f", with the {len(chosen):,} that it caused" if chosen else ""
    _report(incident, f"is resolved as {incident.resolution}{also}", as_json)
    if effects and not with_effects:
        print_note(
            f"It caused {len(effects):,} more. To resolve those too, run this again with --with-effects."
        )


@app.command()
def reopen(
    incident_id: Id, remark: Remark = "", with_effects: WithEffects = False, as_json: Json = False
) -> None:
    """Reopen an incident that was resolved by mistake. If its check still fails, it alerts again.

    Example: dataq incidents reopen 3 --note "The fix did not hold"
    """
    project = Project()
    with audited(project, "incident.reopen", incident=incident_id) as details:
        effects = details["effects"] = _effects(project, incident_id, resolved=True) if with_effects else []
        incident = act.reopen(project, incident_id, actor(), remark, effects=effects)
    alert(project)
    _report(incident, "is open again" + ", though its check passes" * incident.recovered, as_json)


@app.command()
def rerun(incident_id: Id, as_json: Json = False) -> None:
    """Run an incident's check again where it fails, to see whether a fix worked.

    Example: dataq incidents rerun 3
    """
    from dataq_platform.response.rerun import rerun as run_again

    project = Project()
    with audited(project, "incident.rerun", incident=incident_id), spinner("Running the check"):
        incident, outcome = run_again(project, incident_id, actor())
    alert(project)
    with project.database.connection() as db:
        incident = load_incident(db, incident_id)
    if as_json:
        print_json(incident.to_json() | {"outcome": outcome})
    else:
        print_line(f"{incident.check} ran again on {incident.asset.name}. {outcome}")
        if incident.is_failing and incident.message:
            print_line(incident.message, "dim")


@app.command()
def assign(
    incident_id: Id,
    to: Annotated[str, typer.Option(metavar="USER", help='The assignee; "" for nobody.')],
    as_json: Json = False,
) -> None:
    """Assign an incident to someone.

    Example: dataq incidents assign 3 --to oncall
    """
    project = Project()
    with audited(project, "incident.assign", incident=incident_id, to=to):
        incident = act.assign(project, incident_id, actor(), to)
    _report(incident, f"is assigned to {incident.assignee or 'nobody'}", as_json)
    with project.database.connection() as db:
        if warning := assignee_warning(db, [incident]):
            print_note(warning.strip())


@app.command()
def snooze(
    incident_id: Id,
    length: Annotated[str, typer.Option("--for", help="Such as 2h; 0 ends it.")],
    as_json: Json = False,
) -> None:
    """Hold one incident's alerts and reminders.

    Example: dataq incidents snooze 3 --for 2h
    """
    project = Project()
    with audited(project, "incident.snooze", incident=incident_id, length=length):
        incident = act.snooze(project, incident_id, actor(), duration("--for", length))
    _report(incident, f"is snoozed until {incident.snoozed_until:%Y-%m-%d %H:%M} UTC", as_json)


@app.command()
def comment(incident_id: Id, text: str, as_json: Json = False) -> None:
    """Add a note to an incident's timeline.

    Example: dataq incidents comment 3 "The vendor is sending the file again"
    """
    project = Project()
    with audited(project, "incident.comment", incident=incident_id):
        incident = act.comment(project, incident_id, actor(), text)
    _report(incident, "has your comment", as_json)


@app.command()
def ticket(
    incident_id: Id,
    channel: Annotated[
        str | None, typer.Option(help="A jira or github channel. Needed if there are several.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Open a ticket for an incident's fault, unless it has one, and print its address.

    Example: dataq incidents ticket 3 --channel jira
    """
    project = Project()
    explain_one(project, incident_id)
    with audited(project, "incident.ticket", incident=incident_id, channel=channel):
        channel = tickets.request_ticket(project, incident_id, actor(), channel)
    deliver(project)
    made = next((t for t in tickets.tickets(project, incident_id) if t["channel"] == channel), None)
    if not (made and made["url"]):
        raise UnavailableError("The ticket is not made yet. `dataq channels undelivered` says why.")
    if as_json:
        print_json(made)
    else:
        print(made["url"])


def _effects(project: Project, incident_id: int, *, resolved: bool = False) -> list[int]:
    with project.database.connection() as db:
        return [
            effect.id for effect in effects_of(db, [load_incident(db, incident_id).id], resolved=resolved)
        ]


def _report(incident: Incident, outcome: str, as_json: bool) -> None:
    if as_json:
        print_json(incident)
    else:
        print_line(f"Incident {incident.id} {outcome}.")

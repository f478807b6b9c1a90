"""Changes to an incident that no result causes. Call these inside `Database.write()`."""

from collections.abc import Collection, Mapping
from datetime import datetime

from dataq_platform.catalog.locks import lock_stored
from dataq_platform.errors import ConflictError
from dataq_platform.incidents.incident import Incident
from dataq_platform.incidents.store import load_incident
from dataq_platform.results.standing import still_failing_partitions
from dataq_platform.state.bulk import copy_rows, storable
from dataq_platform.state.database import StateDb, scalar
from dataq_platform.times import iso

SYSTEM = "dataq"
"""The actor of what DataQ does by itself."""


def lock_incidents(db: StateDb, ids: Collection[int]) -> None:
    """Lock the assets of incidents, so that no result changes them meanwhile."""
    wanted = [id_ for id_ in ids if 0 < id_ < 2**63]
    rows = db.execute("SELECT asset_id FROM incident WHERE id = ANY(%s::bigint[])", [wanted]).fetchall()
    lock_stored(db, (row.asset_id for row in rows))


def unresolved(db: StateDb, incident_id: int) -> Incident:
    lock_incidents(db, [incident_id])
    incident = load_incident(db, incident_id)
    if incident.status == "resolved":
        raise ConflictError(f"Incident {incident_id} is already resolved. A new failure opens a new one.")
    return incident


def log(db: StateDb, incident_id: int, actor: str, event: str, text: str | None = None) -> None:
    db.execute(
        "INSERT INTO timeline (incident_id, actor, event, text) VALUES (%s, %s, %s, %s)",
        [incident_id, actor, event, text and storable(text)],
    )


def log_all(db: StateDb, event: str, texts: Mapping[int, str]) -> None:
    """Log one event of DataQ's own on many incidents, each with its text."""
    if texts:
        entries = ((incident, SYSTEM, event, text) for incident, text in texts.items())
        copy_rows(db, "timeline (incident_id, actor, event, text)", entries)


def notify(db: StateDb, incident_id: int, event: str) -> None:
    db.execute("INSERT INTO notice (incident_id, event) VALUES (%s, %s)", [incident_id, event])


def acknowledge(db: StateDb, incident_id: int, actor: str) -> None:
    if unresolved(db, incident_id).status == "open":
        db.execute(
            "UPDATE incident SET status = 'acknowledged', acknowledged_at = now() WHERE id = %s",
            [incident_id],
        )
        log(db, incident_id, actor, "acknowledged")


def resolve(
    db: StateDb, incident_id: int, actor: str | None, resolution: str, note: str | None = None
) -> None:
    """Resolve an incident for a person, or with no actor for DataQ itself."""
    unresolved(db, incident_id)
    db.execute(
        "UPDATE incident SET status = 'resolved', resolved_at = now(), resolved_by = %s, resolution = %s WHERE id = %s",
        ["auto" if actor is None else "user", resolution, incident_id],
    )
    log(db, incident_id, actor or SYSTEM, "resolved", f"{resolution}: {note}" if note else resolution)
    if resolution == "merged":
        db.execute("DELETE FROM notice WHERE incident_id = %s", [incident_id])
    else:
        notify(db, incident_id, "resolved")


def why_not_reopen(db: StateDb, incident: Incident) -> str | None:
    if incident.status != "resolved":
        return "It is not resolved."
    if incident.resolution == "merged":
        return "It was merged into another, which its timeline names."
    row = db.execute(
        """SELECT (SELECT retired FROM known_check WHERE (asset_id, name) = (i.asset_id, i.check_name)),
               EXISTS (SELECT FROM incident WHERE (group_id, check_name) = (i.group_id, i.check_name)
                   AND (status <> 'resolved' OR id > i.id AND resolution <> 'merged')) AS superseded
           FROM incident i WHERE id = %s""",
        [incident.id],
    ).fetchall()[0]
    if row.superseded:
        return "Its check has failed again since, and has a newer incident."
    return "Its check has been retired." if row.retired else None


def reopen(db: StateDb, incident_id: int, actor: str, note: str | None = None) -> None:
    """Take back a resolution. If the check has passed meanwhile, the incident is recovered and sends no alert."""
    lock_incidents(db, [incident_id])
    incident = load_incident(db, incident_id)
    if reason := why_not_reopen(db, incident):
        raise ConflictError(f"Incident {incident_id} cannot be reopened. {reason}")
    partitions = scalar(db, "SELECT partitions FROM incident WHERE id = %s", [incident_id])
    failing = still_failing_partitions(db, incident.group_id, incident.check, partitions)
    db.execute(
        """UPDATE incident SET status = 'open', partitions = %s, recovered = %s, evidence_due = true, cause_due = true,
               acknowledged_at = NULL, snoozed_until = NULL, resolved_at = NULL, resolved_by = NULL, resolution = NULL
           WHERE id = %s""",
        [failing, not failing, incident_id],
    )
    log(db, incident_id, actor, "reopened", note or None)
    if failing:
        notify(db, incident_id, "renewed")


def assign(db: StateDb, incident_id: int, actor: str, assignee: str | None) -> None:
    unresolved(db, incident_id)
    db.execute(
        "UPDATE incident SET assignee = %s WHERE id = %s", [assignee and storable(assignee), incident_id]
    )
    log(db, incident_id, actor, "assigned" if assignee else "unassigned", assignee)


def snooze(db: StateDb, incident_id: int, actor: str, until: datetime) -> None:
    unresolved(db, incident_id)
    db.execute("UPDATE incident SET snoozed_until = %s WHERE id = %s", [until, incident_id])
    log(db, incident_id, actor, "snoozed", f"until {iso(until.replace(microsecond=0))}")


def recheck_causes(db: StateDb) -> None:
    """Have the causes of unresolved incidents worked out again, because the lineage graph has changed."""
    db.execute("INSERT INTO relink DEFAULT VALUES")


def rebuild_cards(db: StateDb, group_ids: Collection[int] | None = None) -> None:
    """Have the evidence cards of unresolved incidents built again: those on some assets, or all."""
    update = "UPDATE incident SET evidence_due = true WHERE status <> 'resolved' AND NOT evidence_due"
    if group_ids is None:
        db.execute(update)
    else:
        db.execute(f"{update} AND group_id = ANY(%s::bigint[])", [list(group_ids)])


# An incident keeps the result that it shows and, until it is resolved, its check's whole history.
RESULT_IS_RELEASED = """
    NOT EXISTS (SELECT FROM incident i WHERE (result_suite, result_id) = (x.suite, x.id))
    AND NOT EXISTS (SELECT FROM incident i JOIN asset a USING (group_id)
                    WHERE i.status <> 'resolved' AND (a.id, i.check_name) = (x.asset_id, x.check_name))"""
RUN_IS_RELEASED = (
    "NOT EXISTS (SELECT FROM incident i WHERE i.status <> 'resolved' AND i.asset_id = x.asset_id)"
)
DELIVERY_IS_RELEASED = "EXISTS (SELECT FROM incident i WHERE i.id = x.incident_id AND i.status = 'resolved')"

"""Which notices may be sent now. The others wait for their card, for the rest of a run, or for a mute or
flapping to end.
"""

from collections.abc import Collection
from typing import Any, NamedTuple

from dataq_platform.alerts.grouping import Notice
from dataq_platform.alerts.mutes import muted_groups
from dataq_platform.config.alerts import AlertSettings
from dataq_platform.lineage.ancestry import neighbours
from dataq_platform.state.database import StateDb

Awaited = Collection[tuple[str, int]]
"""Runs in progress, each with an asset whose checks it has not reported yet."""

# The incident that will lead the alert: the root, unless that has ended and the notice is about another.
_LEAD = """LATERAL (
    SELECT top.id AS root_id, CASE WHEN top.status <> 'resolved' AND NOT top.recovered THEN top.id ELSE i.id END AS id
    FROM incident cause, LATERAL (
        SELECT * FROM incident WHERE id = coalesce(cause.same_change_as, cause.id) OFFSET 0) top
    WHERE cause.id = coalesce(i.caused_by, i.id) OFFSET 0) lead"""
_PENDING = f"""
SELECT n.id, n.incident_id, n.event, n.was_held, i.group_id, lead.root_id,
    i.status = 'resolved' OR i.recovered AS is_over,
    (SELECT run_id FROM result WHERE (suite, id) = (i.result_suite, i.result_id)) AS run_id,
    n.created_at > now() - %(wait)s AS is_young,
    i.cause_due AND n.created_at > now() - interval '30 seconds' AS is_unlinked,
    (SELECT evidence_due FROM incident WHERE id = lead.id) AS card_due,
    i.status <> 'resolved' AND EXISTS (
        SELECT FROM incident s WHERE s.id IN (i.id, i.caused_by, i.same_change_as) AND s.snoozed_until > now()
            AND s.status <> 'resolved' AND (s.id = i.id OR NOT s.recovered)) AS snoozed,
    recent.earlier + (n.event <> 'opened')::int >= %(limit)s AND NOT recent.is_worse
        AND (SELECT max(m.created_at) FROM notice m JOIN incident j ON j.id = m.incident_id
             WHERE (j.group_id, j.check_name) = (i.group_id, i.check_name)) > now() - %(window)s AS flapping
FROM notice n JOIN incident i ON i.id = n.incident_id, {_LEAD}, LATERAL (
    SELECT count(*) AS earlier, coalesce(array_position(ARRAY['warn', 'fail', 'critical'], i.severity)
        > max(array_position(ARRAY['warn', 'fail', 'critical'], severity)), false) AND n.event <> 'resolved' AS is_worse
    FROM (SELECT * FROM incident WHERE (group_id, check_name) = (i.group_id, i.check_name) AND id < i.id
          ORDER BY id DESC LIMIT %(limit)s) last WHERE created_at > i.created_at - %(window)s) recent
WHERE n.id <= %(last)s ORDER BY n.id
"""


class Holds(NamedTuple):
    """What holds notices back and takes a walk of the graph to find."""

    muted: Collection[int] = ()
    unsettled: Collection[tuple[str, int]] = ()
    """Runs, each with an asset on which a result that is yet to come may be the cause of a failure."""
    last_notice: int = 0
    """Later notices were not considered, and wait for the next time."""


def find_holds(db: StateDb, awaited: Awaited) -> Holds:
    last, runs = db.execute(
        """SELECT max(n.id),
               array_agg(DISTINCT (SELECT run_id FROM result WHERE (suite, id) = (result_suite, result_id)))
           FROM notice n JOIN incident i ON i.id = n.incident_id"""
    ).fetchall()[0]
    if last is None:
        return Holds()
    unsettled = {
        (run, group)
        for run in {run for run, _ in awaited}.intersection(runs)
        for group in neighbours(db, (start for its_run, start in awaited if its_run == run), "downstream")
    }
    return Holds(muted_groups(db), unsettled, last)


def awaited_cards(db: StateDb) -> list[int]:
    """Return the incidents whose card an alert waits for, those that have none yet first."""
    query = f"""SELECT id FROM incident WHERE evidence_due AND id IN (
        SELECT lead.id FROM notice n JOIN incident i ON i.id = n.incident_id, {_LEAD} WHERE NOT i.cause_due)
        ORDER BY evidence IS NOT NULL, id"""
    return [row.id for row in db.execute(query)]


def take_ready(db: StateDb, settings: AlertSettings, holds: Holds) -> list[Notice]:
    """Remove and return the notices that may go."""
    limits = {"wait": settings.group_wait, "window": settings.flap_window, "limit": settings.flap_limit}
    rows = db.execute(_PENDING, limits | {"last": holds.last_notice}).fetchall()
    if not rows:
        return []
    held = {row.id for row in rows if row.snoozed or row.flapping or row.group_id in holds.muted}
    unlinked = {row.root_id for row in rows if row.is_unlinked}
    waiting = {
        row.root_id
        for row in rows
        if row.is_young and (row.card_due or (row.run_id, row.group_id) in holds.unsettled)
    }
    ready = [
        row
        for row in rows
        if not (row.id in held or row.root_id in unlinked or (row.is_young and row.root_id in waiting))
    ]
    db.execute(
        "UPDATE notice SET was_held = true WHERE id = ANY(%s::bigint[]) AND NOT was_held", [list(held)]
    )
    db.execute("DELETE FROM notice WHERE id = ANY(%s::bigint[])", [[row.id for row in ready]])
    return [Notice(row.id, row.incident_id, row.event) for row in ready if not _is_stale(row)]


def _is_stale(row: Any) -> bool:
    """Whether the incident began and ended while its alerts were held. It then gets no alert."""
    return bool(row.was_held and row.is_over and row.event not in ("recovered", "resolved"))


def is_flapping(db: StateDb, incident_id: int, settings: AlertSettings) -> bool:
    """Whether this incident is the one after which its check's alerts are held."""
    rows = db.execute(
        """SELECT 1 FROM incident i JOIN incident j USING (group_id, check_name)
           WHERE i.id = %s AND j.id <= i.id AND j.created_at > i.created_at - %s LIMIT %s""",
        [incident_id, settings.flap_window, settings.flap_limit],
    )
    return rows.rowcount >= settings.flap_limit


def add_reminders(db: StateDb, settings: AlertSettings) -> None:
    db.execute(
        """INSERT INTO notice (incident_id, event) SELECT id, 'reminder' FROM incident i
               WHERE status = 'open' AND NOT recovered AND NOT EXISTS (SELECT FROM notice WHERE incident_id = i.id)
                   AND NOT EXISTS (SELECT FROM incident WHERE id = i.caused_by AND status = 'acknowledged')
                   AND (SELECT max(at) FROM told WHERE incident_id = i.id AND led) <= now() - %s""",
        [settings.remind_after],
    )

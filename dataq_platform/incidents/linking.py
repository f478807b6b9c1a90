"""Storing which incident explains which. The links are worked out with no lock, and then saved in one short step."""

from collections.abc import Mapping
from dataclasses import dataclass

from dataq_platform.incidents.causes import WINDOW, choose_causes
from dataq_platform.incidents.changes import log_all, recheck_causes
from dataq_platform.incidents.incident import Incident
from dataq_platform.incidents.same_change import link_same_changes
from dataq_platform.incidents.store import select_incidents
from dataq_platform.incidents.upstream import Upstream
from dataq_platform.lineage.ancestry import neighbours
from dataq_platform.state.bookmarks import read_bookmark, write_bookmark
from dataq_platform.state.database import Database, StateDb, scalar
from dataq_platform.state.locks import lock_names

ALERTS_LOCK = "alerts"
"""Held while links are saved, and while notices become deliveries."""
_SAVES = "links_saved"
_FACTS = "md5((group_id, status, severity, recovered, columns, onsets, caused_by)::text)"
_CANDIDATE = "status <> 'resolved' OR cause_due"


@dataclass
class _Links:
    saves: int
    """How often links had been saved when the reading began."""
    relinks: list[int]
    facts: Mapping[int, str]
    """A digest of what the rules saw of each incident."""
    due: list[Incident]
    changed: Mapping[int, int | None]


def link_causes(database: Database) -> None:
    """Set `caused_by` and `same_change_as` wherever something has changed."""
    for _ in range(3):
        with database.connection() as db:
            links = _work_out(db)
        if links is None or database.commit(lambda db: _save(db, links)):  # noqa: B023
            return


def _work_out(db: StateDb) -> _Links | None:
    if not scalar(db, "SELECT EXISTS (SELECT FROM incident WHERE cause_due) OR EXISTS (SELECT FROM relink)"):
        return None
    saves, relinks = read_bookmark(db, _SAVES) or 0, [row.id for row in db.execute("SELECT id FROM relink")]
    rows = db.execute(
        f"SELECT id, cause_due, {_FACTS} AS facts FROM incident i WHERE {_CANDIDATE}"
    ).fetchall()
    facts, due_ids = {row.id: row.facts for row in rows}, {row.id for row in rows if row.cause_due or relinks}
    if not due_ids:
        return _Links(saves, relinks, {}, [], {})
    candidates = select_incidents(db, "i.id = ANY(%s::bigint[]) ORDER BY i.id", [list(facts)], cards=False)
    due = [incident for incident in candidates if incident.id in due_ids]
    # A cause may arrive after its effects, so whatever began near a changed incident is looked at again.
    times = [onset.at for incident in due for onset in incident.onsets[-2:]]
    earliest, latest = min(times) - WINDOW, max(times) + WINDOW
    effects = [incident for incident in candidates if earliest <= incident.onsets[-1].at <= latest]
    if 2 * len(due) < len(effects):
        below = neighbours(db, (incident.group_id for incident in due), "downstream")
        effects = [incident for incident in effects if incident.group_id in below]
    causes = choose_causes(effects, candidates, Upstream(db, effects, candidates))
    changed = {i.id: causes[i.id] for i in candidates if causes[i.id] != i.caused_by}
    return _Links(saves, relinks, facts, due, changed)


def _save(db: StateDb, links: _Links) -> bool:
    """Save the links, unless another process has saved others since they were worked out.

    This waits for no incident. One that has changed meanwhile, or is being changed, is left for the next time.
    """
    lock_names(db, [ALERTS_LOCK])
    if (read_bookmark(db, _SAVES) or 0) != links.saves:
        return False
    write_bookmark(db, _SAVES, links.saves + 1)
    db.execute("DELETE FROM relink WHERE id = ANY(%s::bigint[])", [links.relinks])
    wanted = {*(incident.id for incident in links.due), *links.changed, *filter(None, links.changed.values())}
    rows = db.execute(
        f"SELECT id, {_FACTS} AS facts FROM incident WHERE id = ANY(%s::bigint[]) FOR NO KEY UPDATE SKIP LOCKED",
        [list(wanted)],
    )
    unchanged = {row.id for row in rows if row.facts == links.facts.get(row.id)}
    changed = {incident: cause for incident, cause in links.changed.items() if incident in unchanged}
    if len(changed) < len(links.changed):
        recheck_causes(db)
    due = [incident for incident in links.due if incident.id in unchanged]
    done, recarded = {incident.id for incident in due}, {*changed, *changed.values()}
    ids = list(unchanged)
    db.execute(
        """UPDATE incident i SET cause_due = cause_due AND NOT done, evidence_due = evidence_due OR recarded,
               caused_by = CASE WHEN moved THEN cause ELSE caused_by END
           FROM unnest(%s::bigint[], %s::bool[], %s::bool[], %s::bool[], %s::bigint[])
               new(id, done, recarded, moved, cause)
           WHERE i.id = new.id AND (recarded OR done AND cause_due)""",
        [
            ids,
            *([id_ in some for id_ in ids] for some in (done, recarded, changed)),
            [*map(changed.get, ids)],
        ],
    )
    texts = {
        id_: f"caused by incident {cause}" if cause else "leads its group" for id_, cause in changed.items()
    }
    log_all(db, "linked", texts)
    link_same_changes(db, due)
    _alert_on_remaining_effects(db, done)
    return True


def _alert_on_remaining_effects(db: StateDb, due: set[int]) -> None:
    """Alert on an effect that fails again after its cause has ended. Until now it shared its cause's alert."""
    db.execute(
        """WITH remaining AS (
               UPDATE incident i SET outlived_cause = true FROM incident cause
               WHERE i.id = ANY(%s::bigint[]) AND cause.id = i.caused_by AND NOT i.outlived_cause
                   AND i.status = 'open' AND NOT i.recovered AND (cause.status = 'resolved' OR cause.recovered)
                   AND EXISTS (
                       SELECT FROM result r WHERE r.suite = i.result_suite AND r.id = i.result_id AND r.at > coalesce(
                           CASE WHEN cause.resolved_by = 'user' THEN cause.resolved_at END,
                           (SELECT passed_at FROM known_check
                            WHERE (asset_id, name) = (cause.asset_id, cause.check_name))))
                   AND NOT EXISTS (SELECT FROM told WHERE incident_id = i.id AND led)
               RETURNING i.id)
           INSERT INTO notice (incident_id, event) SELECT id, 'persists' FROM remaining""",
        [list(due)],
    )

"""One change that reaches many tables side by side. None causes another, but they share an alert."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import timedelta
from typing import NamedTuple

from dataq_platform.incidents.changes import log_all
from dataq_platform.incidents.incident import Incident, Onset
from dataq_platform.incidents.store import select_incidents
from dataq_platform.incidents.system import MATERIALIZATION, RUN_DIED
from dataq_platform.results.history import load_results
from dataq_platform.results.result import Result
from dataq_platform.results.standing import SCHEMA
from dataq_platform.state.database import StateDb

_WITHIN = timedelta(hours=1)
_LONGEST_RUN = timedelta(hours=26)
_MANY = 3
"""Two tables can go wrong in the same way by chance, unless the same columns were added or dropped."""


class Sighting(NamedTuple):
    incident: Incident
    change: tuple[object, ...]
    """Equal for one change."""


def change_of(result: Result) -> tuple[object, ...] | None:
    """Describe a monitor's finding, or a run's death, apart from its table. Return None for any other result."""
    if result.check == MATERIALIZATION and (result.message or "").startswith(RUN_DIED):
        return MATERIALIZATION, result.run_id
    if result.check == SCHEMA:
        return SCHEMA, result.message, result.columns
    if result.check == "dataq:freshness":
        return (result.check,)
    if not result.signal:
        return None
    rose = isinstance(result.observed, int | float) and result.observed > result.band.get("value", 0)
    return result.check, result.signal.partition("|")[0], rose, result.partition


def leaders(sightings: Iterable[Sighting]) -> dict[int, int]:
    """Return, for each incident that repeats a change, the first incident of that change."""
    waves: dict[tuple[object, ...], list[tuple[Incident, dict[int, int]]]] = defaultdict(list)
    for incident, change in sorted(sightings, key=lambda each: (each.incident.began.at, each.incident.id)):
        wave = next(
            (by_asset for first, by_asset in waves[change] if _together(first.began, incident.began)), None
        )
        if wave is None:
            waves[change].append((incident, {incident.group_id: incident.id}))
        else:
            wave.setdefault(incident.group_id, incident.id)
    return {
        other: first.id
        for of_change in waves.values()
        for first, by_asset in of_change
        if first.check in (SCHEMA, MATERIALIZATION) or len(by_asset) >= _MANY
        for other in by_asset.values()
        if other != first.id
    }


def _together(first: Onset, later: Onset) -> bool:
    return later.at - first.at <= _WITHIN or bool(first.run_id and first.run_id == later.run_id)


def link_same_changes(db: StateDb, changed: Collection[Incident]) -> None:
    """Set `same_change_as` on incidents that nothing upstream explains, inside `Database.write()`."""
    changed = [
        i for i in changed if i.suite == "system" and (i.kind != "system" or i.check == MATERIALIZATION)
    ]
    if not changed:
        return
    # The first of them may be resolved already: an added column is flagged only once.
    near = select_incidents(
        db,
        """i.suite = 'system' AND i.check_name = ANY(%s) AND i.caused_by IS NULL AND i.last_seen_at >= %s
           AND i.resolved_by IS DISTINCT FROM 'user'""",
        [list({i.check for i in changed}), min(i.began.at for i in changed) - _LONGEST_RUN],
        cards=False,
    )
    results = load_results(db, [incident.result_key for incident in near])
    changes = ((i, change_of(results[i.result_key])) for i in near if i.result_key in results)
    first = leaders(Sighting(incident, change) for incident, change in changes if change)
    grouped = db.execute(
        """UPDATE incident i SET same_change_as = new.first
           FROM unnest(%(ids)s::bigint[], %(first)s::bigint[]) new(id, first)
           WHERE i.id = new.id AND i.id IN (SELECT id FROM incident WHERE id = ANY(%(ids)s::bigint[])
               AND same_change_as IS NULL FOR NO KEY UPDATE SKIP LOCKED) RETURNING i.id""",
        {"ids": list(first), "first": list(first.values())},
    ).fetchall()
    log_all(db, "grouped", {row.id: f"the same change as incident {first[row.id]}" for row in grouped})

"""Resolving a fault for a person, who may have said so here or by closing a ticket."""

from collections.abc import Collection

from dataq_platform.incidents import changes
from dataq_platform.incidents.store import load_incident, load_incidents
from dataq_platform.state.database import StateDb


def resolve_group(
    db: StateDb, incident_id: int, effects: Collection[int], actor: str, resolution: str, note: str
) -> None:
    """Resolve an incident and those of its `effects` that are unresolved, and let the monitors learn from it."""
    # Imported late: it loads the check engine.
    from dataq_platform.core.monitors import learn_from_resolution

    changes.lock_incidents(db, [incident_id, *effects])
    group = load_incidents(db, [incident_id, *effects])
    # The effects of a root that is already resolved can still be resolved through it.
    for each in [i for i in (incident_id, *effects) if group[i].status != "resolved"] or [incident_id]:
        changes.resolve(db, each, actor, resolution, note if each == incident_id else "with its root cause")
        learn_from_resolution(db, load_incident(db, each))

"""What people do about incidents and their alerts. A change to an incident returns the updated incident."""

from collections.abc import Callable, Collection
from datetime import timedelta

from dataq_platform.access.users import accounts
from dataq_platform.alerts import mutes
from dataq_platform.errors import InputError, NotFoundError
from dataq_platform.incidents import changes
from dataq_platform.incidents.incident import Incident
from dataq_platform.incidents.store import load_incident, load_incidents
from dataq_platform.project import Project
from dataq_platform.response.deliver import deliver
from dataq_platform.response.resolving import resolve_group
from dataq_platform.state.bulk import storable
from dataq_platform.state.database import StateDb
from dataq_platform.times import now

REASONS = ("fixed", "expected", "false_positive")
MAX_TEXT = 10_000


def acknowledge(project: Project, incident_id: int, actor: str) -> Incident:
    return _change(project, incident_id, lambda db: changes.acknowledge(db, incident_id, actor))


def assign(project: Project, incident_id: int, actor: str, assignee: str) -> Incident:
    """Assign an incident. A user's name takes that user's spelling, and an empty one removes the assignment."""

    def change(db: StateDb) -> None:
        name = _text(assignee)
        users = accounts(db, storable(name)) if name else []
        changes.assign(db, incident_id, actor, users[0].user.name if users else name or None)

    return _change(project, incident_id, change)


def snooze(project: Project, incident_id: int, actor: str, length: timedelta) -> Incident:
    return _change(project, incident_id, lambda db: changes.snooze(db, incident_id, actor, now() + length))


def comment(project: Project, incident_id: int, actor: str, text: str) -> Incident:
    if not text.strip():
        raise InputError("A comment needs some text.")
    return _change(
        project, incident_id, lambda db: changes.log(db, incident_id, actor, "commented", _text(text))
    )


def resolve(
    project: Project,
    incident_id: int,
    actor: str,
    reason: str = "fixed",
    note: str = "",
    *,
    send: bool = True,
    effects: Collection[int] = (),
) -> Incident:
    """Resolve an incident and those of its `effects` that are unresolved, and with `send` deliver its alert now.

    `reason` is one of `REASONS`; `-` or a space may replace `_`.
    """
    resolution = reason.strip().lower().replace(" ", "_").replace("-", "_")
    if resolution not in REASONS:
        raise InputError(
            f'"{reason}" is not a reason. Use fixed, expected or false-positive, and --note for more.'
        )

    incident = _change(
        project,
        incident_id,
        lambda db: resolve_group(db, incident_id, effects, actor, resolution, _text(note)),
    )
    if send:
        deliver(project)
    return incident


def reopen(
    project: Project, incident_id: int, actor: str, note: str = "", *, effects: Collection[int] = ()
) -> Incident:
    """Reopen an incident, and those of its `effects` that can be. The caller sends the alert."""

    def change(db: StateDb) -> None:
        # Imported late: it loads the check engine.
        from dataq_platform.core.monitors import undo_widening

        changes.lock_incidents(db, [incident_id, *effects])
        group = load_incidents(db, [incident_id, *effects])
        for each in [i for i in (incident_id, *effects) if not changes.why_not_reopen(db, group[i])] or [
            incident_id
        ]:
            changes.reopen(db, each, actor, _text(note) if each == incident_id else "with its root cause")
            undo_widening(db, group[each])

    return _change(project, incident_id, change)


def mute(
    project: Project, selection: str, actor: str, length: timedelta, reason: str | None
) -> tuple[mutes.Mute, int]:
    """Return the new mute, and how many assets it matches now."""
    with project.database.connection() as db:
        matched = len(mutes.select(db, selection))
        return mutes.add_mute(db, selection, now() + length, actor, reason), matched


def unmute(project: Project, selection: str | None) -> int:
    """End the mutes of a selection, or all mutes, and return how many ended."""
    with project.database.write() as db:
        ended = mutes.end_mutes(db, selection)
    if selection and not ended:
        raise NotFoundError(f'"{selection}" is not muted. `dataq mute` lists what is.')
    return ended


def _text(text: str) -> str:
    if len(text) > MAX_TEXT:
        raise InputError(f"That text is longer than the limit of {MAX_TEXT:,} characters.")
    return text.strip()


def _change(project: Project, incident_id: int, change: Callable[[StateDb], None]) -> Incident:
    def changed(db: StateDb) -> Incident:
        load_incident(db, incident_id)
        change(db)
        return load_incident(db, incident_id)

    return project.database.commit(changed)

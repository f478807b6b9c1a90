"""Opening a ticket by hand, and acting on an incident when someone closes its ticket."""

import logging

from dataq_platform.alerts import channels, outbox, threads
from dataq_platform.config.secrets import redact
from dataq_platform.errors import InputError, NotFoundError, did_you_mean
from dataq_platform.incidents import changes
from dataq_platform.incidents.store import effects_of, ids_in_groups, load_incident
from dataq_platform.project import Project
from dataq_platform.response.resolving import resolve_group

_CHECKED_AT_ONCE = 20


def ticket_channels(project: Project) -> list[str]:
    return [name for name, channel in project.config.channels.items() if channel.has_tickets]


def tickets(project: Project, incident_id: int) -> list[dict[str, str | None]]:
    """Return the tickets of an incident's fault, open ones first. One that is still queued has no address."""
    with project.database.connection() as db:
        found = threads.tickets_of(db, ids_in_groups(db, [incident_id]), ticket_channels(project))
    return [{"channel": t.channel, "reference": t.reference, "url": t.url} for t in found]


def request_ticket(project: Project, incident_id: int, actor: str, channel: str | None) -> str:
    """Queue a ticket for an incident's fault, unless it has one there. Return the channel."""
    known = ticket_channels(project)
    if not known:
        raise InputError(f"{project.path.name} has no channel of the type jira or github.")
    if channel is None and len(known) > 1:
        raise InputError(f"Name the channel: {', '.join(known)}.")
    if (channel := channel or known[0]) not in known:
        raise NotFoundError(f'There is no jira or github channel "{channel}".{did_you_mean(channel, known)}')
    with project.database.write() as db:
        if not (incident := changes.unresolved(db, incident_id)).is_failing:
            raise InputError(f"The check of incident {incident_id} passes again, so it needs no ticket.")
        if outbox.add_by_hand(db, project.config, incident, channel):
            changes.log(db, incident_id, actor, "requested", f"a ticket in {channel}")
    return channel


def follow_closed_tickets(project: Project, channel: str) -> None:
    """Resolve the incident of a ticket that was closed as done, and acknowledge that of one that was declined."""
    with project.database.connection() as db:
        due = threads.take_tickets_to_check(db, channel, _CHECKED_AT_ONCE)
    for ticket in due if channel in ticket_channels(project) else ():
        try:
            state = channels.tracker(project.config.channels[channel]).state(ticket.reference)
        except Exception as error:  # One channel's boundary.
            logging.getLogger("dataq").warning("%s cannot be read: %s", ticket.url, redact(str(error)))
            if getattr(error, "final", False):
                continue
            return
        if state != "open":
            with project.database.write() as db:
                changes.lock_incidents(db, [ticket.incident_id])
                threads.close_thread(db, ticket.key)
                if load_incident(db, ticket.incident_id).status == "resolved":
                    continue
                if state == "done":
                    effects = [effect.id for effect in effects_of(db, [ticket.incident_id])]
                    resolve_group(
                        db, ticket.incident_id, effects, channel, "fixed", f"{ticket.url} was closed"
                    )
                else:
                    changes.acknowledge(db, ticket.incident_id, channel)

"""Getting alerts out: link causes, build cards, group notices, and send each channel its queue."""

import logging
import threading
import time
from collections.abc import Collection

from dataq_platform.actions.explain import explain_incidents
from dataq_platform.actions.project import Project
from dataq_platform.alerts import channels, outbox
from dataq_platform.alerts.alert import Alert
from dataq_platform.alerts.channels.failure import NotDelivered
from dataq_platform.config.secrets import redact
from dataq_platform.errors import UnavailableError
from dataq_platform.incidents.causes import link_causes

_log = logging.getLogger("dataq")


def alert(project: Project, *, awaited: Collection[int] = (), seconds: float | None = None) -> None:
    """Do all that follows from recorded results. With `seconds`, slow cards and channels are left to go on."""
    with project.database.write() as db:
        link_causes(db)
    explain_incidents(project, seconds=seconds)
    deliver(project, awaited=awaited, seconds=seconds)


def deliver(project: Project, *, awaited: Collection[int] = (), seconds: float | None = None) -> None:
    """Send what is ready, each channel in a thread of its own so that a dead one delays no other."""
    with project.database.write() as db:
        link_causes(db)
        outbox.fill(db, project.config, awaited)
        waiting = outbox.waiting_channels(db)
    senders = [threading.Thread(target=_drain, args=(project, name), daemon=True) for name in waiting]
    for sender in senders:
        sender.start()
    deadline = None if seconds is None else time.monotonic() + seconds
    for sender in senders:
        sender.join(deadline and max(deadline - time.monotonic(), 0))


def _drain(project: Project, channel: str) -> None:
    # An alert is marked only after it is sent, so a sender that dies causes a repeat and never a loss.
    try:
        with (
            project.database.lock(f"channel:{channel}", wait=False) as ours,
            project.database.connection() as db,
        ):
            while ours and (delivery := outbox.next_delivery(db, channel)):
                if failure := attempt(project, channel, delivery.alert):
                    wait = None if failure.final else outbox.backoff(delivery.attempts, failure.retry_after)
                    outbox.mark_failed(db, delivery, str(failure), wait)
                else:
                    outbox.mark_sent(db, delivery)
    except UnavailableError as error:
        _log.warning("Alerts for %s wait: %s", channel, error)


def attempt(project: Project, channel: str, alert: Alert) -> NotDelivered | None:
    """Send one alert, and return the reason if it did not arrive."""
    if channel not in project.config.channels:
        return NotDelivered("This channel is not in dataq.yaml")
    try:
        channels.send(project.config.channels[channel], alert)
    except NotDelivered as error:
        return NotDelivered(redact(str(error)), final=error.final, retry_after=error.retry_after)
    except Exception as error:  # One channel's boundary.
        return NotDelivered(redact(f"{type(error).__name__}: {error}"))
    return None

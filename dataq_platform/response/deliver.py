"""Delivering alerts: link causes, build cards, group notices, and send each channel's queue."""

import logging
import threading
import time

from dataq_platform.alerts import channels, outbox, threads
from dataq_platform.alerts.alert import Alert, build_alert, sample_incident
from dataq_platform.alerts.channels.failure import NotDelivered
from dataq_platform.alerts.links import DEFAULT_WEB
from dataq_platform.alerts.notices import Awaited
from dataq_platform.config.secrets import redact
from dataq_platform.core.metrics import push_metrics
from dataq_platform.errors import NotFoundError, UnavailableError
from dataq_platform.incidents.linking import link_causes
from dataq_platform.project import Project
from dataq_platform.response.evidence.cards import build_awaited_cards, build_other_cards
from dataq_platform.response.tickets import follow_closed_tickets
from dataq_platform.state.heartbeat import BRIEF_SILENCE
from dataq_platform.telemetry.traces import span

_RETRY_SECONDS = 5
"""How long a sender keeps retrying before it exits. With no daemon, the next sender may be a day away."""
_TURN_SECONDS = 60
"""How long a command waits for another process that is sending to the same channel, and will send its alerts too."""
_BUILDERS = threading.Semaphore(3)
"""A card that hangs on its table holds up no other, yet such threads cannot pile up."""
_log = logging.getLogger("dataq")


def alert(project: Project, *, awaited: Awaited = (), seconds: float | None = None) -> None:
    """Send alerts for what has been recorded, and build cards. With `seconds`, slow work goes on in a thread."""
    link_causes(project.database)
    if seconds is None:
        build_awaited_cards(project)
        deliver(project, awaited=awaited)
        build_other_cards(project)
    else:
        ready, deadline = threading.Event(), time.monotonic() + seconds
        builder = threading.Thread(target=_build_cards, args=(project, ready), daemon=True)
        builder.start()
        ready.wait(seconds)
        deliver(project, awaited=awaited, seconds=seconds and 1)
        builder.join(max(deadline - time.monotonic(), 0))
    push_metrics(project)


def _build_cards(project: Project, awaited_are_built: threading.Event) -> None:
    if not _BUILDERS.acquire(blocking=False):
        awaited_are_built.set()
        return
    try:
        build_awaited_cards(project, wait=False)
        awaited_are_built.set()
        build_other_cards(project)
    except UnavailableError as error:
        _log.warning("Evidence cards wait: %s", error)
    finally:
        _BUILDERS.release()


def deliver(project: Project, *, awaited: Awaited = (), seconds: float | None = None) -> None:
    """Send what is ready, each channel in a thread of its own so that a dead one delays no other."""
    link_causes(project.database)
    outbox.fill(project.database, project.config, awaited)
    with project.database.connection() as db:
        waiting = {*outbox.waiting_channels(db), *threads.channels_to_check(db)}
    senders = [
        threading.Thread(target=_send_queue, args=(project, name, seconds is None), daemon=True)
        for name in waiting
    ]
    for sender in senders:
        sender.start()
    deadline = None if seconds is None else time.monotonic() + seconds
    for sender in senders:
        sender.join(deadline and max(deadline - time.monotonic(), 0))


def _send_queue(project: Project, channel: str, wait: bool) -> None:
    # An alert is marked only after it is sent, so a sender that dies causes a repeat and never a loss.
    try:
        seconds = _TURN_SECONDS * wait
        with project.database.locked_connection(
            f"channel:{channel}", wait=seconds, silence=BRIEF_SILENCE
        ) as db:
            deadline = time.monotonic() + _RETRY_SECONDS
            while db and (delivery := outbox.next_delivery(db, channel)):
                if early := outbox.seconds_until_due(db, delivery):
                    if time.monotonic() + early > deadline:
                        break
                    time.sleep(early)
                thread = threads.load_thread(db, delivery.thread) if delivery.thread else threads.Thread()
                with span("send alert", channel=channel, incident=delivery.incident_id) as facts:
                    failure = attempt(project, channel, delivery.alert, thread)
                    facts["error"] = str(failure) if failure else None
                about = f"The alert for incident {delivery.incident_id}"
                _log.info("%s to %s: %s", about, channel, failure or "delivered")
                if failure:
                    pause = None if failure.final else outbox.backoff(delivery.attempts, failure.retry_after)
                    outbox.mark_failed(db, delivery, str(failure), pause)
                else:
                    outbox.mark_sent(db, delivery)
            if db:
                follow_closed_tickets(project, channel)
    except UnavailableError as error:
        _log.warning("Alerts for %s wait: %s", channel, error)


def attempt(project: Project, channel: str, alert: Alert, thread: threads.Thread) -> NotDelivered | None:
    """Send one alert, and return the reason if it did not arrive."""
    if channel not in project.config.channels:
        return NotDelivered("This channel is not in dataq.yaml")
    try:
        channels.send(project.config.channels[channel], alert, thread)
    except NotDelivered as error:
        return NotDelivered(redact(str(error)), final=error.final, retry_after=error.retry_after)
    except Exception as error:  # One channel's boundary.
        return NotDelivered(redact(f"{type(error).__name__}: {error}"))
    return None


def retry_alerts(project: Project, only: int | None = None) -> int:
    """Make one undelivered alert due now, or all, and return how many."""
    with project.database.write() as db:
        count = outbox.requeue(db, only)
    if only is not None and not count:
        raise _not_waiting(only)
    return count


def dismiss_alert(project: Project, alert_id: int) -> None:
    with project.database.write() as db:
        if not outbox.dismiss(db, alert_id):
            raise _not_waiting(alert_id)


def _not_waiting(alert_id: int) -> NotFoundError:
    return NotFoundError(
        f"Alert {alert_id} is not waiting. It may have been sent, or replaced by a later one."
    )


def send_sample(project: Project, channel: str) -> NotDelivered | None:
    """Send an alert about no real incident, and resolve the page or ticket that it makes. This needs no Postgres."""
    url, thread = f"{project.config.web.url or DEFAULT_WEB}/incidents", threads.Thread()
    for event in ("opened", "resolved") if project.config.channels[channel].follows else ("opened",):
        incident, note = sample_incident(project.config), "This is a test."
        sample = build_alert(event, incident, [], url=url, run_url=None, include_values=False, note=note)
        if failure := attempt(project, channel, sample, thread):
            return failure
    return None

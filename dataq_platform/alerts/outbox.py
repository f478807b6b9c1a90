"""The outbox: one row for each alert and channel, kept until it is sent, and deleted long after."""

from datetime import datetime, timedelta
from functools import cache, partial
from typing import Any, NamedTuple

from dataq_platform.alerts import threads
from dataq_platform.alerts.alert import ENDINGS, Alert, build_alert
from dataq_platform.alerts.grouping import Notice, Notified, NotifiedByChannel, Planned, plan, route
from dataq_platform.alerts.links import Links, load_links
from dataq_platform.alerts.notices import Awaited, Holds, add_reminders, find_holds, is_flapping, take_ready
from dataq_platform.config.project import Config
from dataq_platform.incidents.causes import root_of
from dataq_platform.incidents.changes import DELIVERY_IS_RELEASED
from dataq_platform.incidents.incident import Incident
from dataq_platform.incidents.linking import ALERTS_LOCK
from dataq_platform.incidents.store import load_groups, load_incidents
from dataq_platform.results.history import load_result
from dataq_platform.results.result import Status
from dataq_platform.state.bulk import as_json, delete_old_rows
from dataq_platform.state.database import Database, StateDb, scalar
from dataq_platform.state.locks import lock_names
from dataq_platform.state.pages import Page, page_of, read_cursor
from dataq_platform.telemetry.gauges import Gauge, read_gauge

GIVE_UP_AFTER = timedelta(days=3)


class Delivery(NamedTuple):
    id: int
    channel: str
    incident_id: int
    alert: Alert
    state: str
    attempts: int
    created_at: datetime
    due_at: datetime
    error: str | None
    thread: str | None


_DELIVERIES = f"SELECT {', '.join(Delivery._fields)} FROM delivery"
# Sent now, these would arrive after a later alert about the same fault.
_DROP_OVERTAKEN = """DELETE FROM delivery d USING delivery later
    WHERE d.state <> 'sent' AND later.state = 'sent' AND later.channel = d.channel AND later.id > d.id
        AND (later.incident_id = d.incident_id OR later.thread = d.thread)"""


def fill(database: Database, config: Config, awaited: Awaited = ()) -> None:
    """Group the notices that are ready into deliveries."""
    if config.alerts.remind_after:
        with database.write() as db:
            lock_names(db, [ALERTS_LOCK])
            add_reminders(db, config.alerts)
    with database.connection() as db:
        holds = find_holds(db, awaited)
        due = holds.last_notice or threads.any_thread_behind(db)
    if due:
        database.commit(lambda db: _fill(db, config, holds))


def _fill(db: StateDb, config: Config, holds: Holds) -> None:
    lock_names(db, [ALERTS_LOCK])
    notices = take_ready(db, config.alerts, holds)
    alerts = _plan(db, config, notices) if notices and config.channels else []
    links = cache(lambda: load_links(db, config))  # Most calls queue nothing.
    for planned in alerts:
        if not (planned.event in ENDINGS and config.channels[planned.channel].follows):
            _queue(db, config, links(), planned)
    moved = threads.follow_incidents(db)
    incidents = load_incidents(db, [each.incident_id for each in moved]) if moved else {}
    for key, channel, incident_id, event in moved:
        # The ending for a channel that has left the config is queued too, so that it shows as undelivered.
        if event in ENDINGS or (channel in config.channels and not config.channels[channel].has_tickets):
            _queue(db, config, links(), Planned(channel, event, incidents[incident_id], (), 0), key)


def add_by_hand(db: StateDb, config: Config, incident: Incident, channel: str) -> bool:
    """Queue the first alert of an incident's fault for a channel, or return False if that has a ticket open for it."""
    lock_names(db, [ALERTS_LOCK])
    members = load_groups(db, [incident.id])
    if threads.has_open_ticket(db, members, channel):
        return False
    root = members[root_of(incident.id, {m.id: m.caused_by or m.same_change_as for m in members.values()})]
    lead = root if root.is_failing else incident
    related = tuple(m for m in members.values() if m.id != lead.id and m.status != "resolved")
    _save_notified(db, {(m.id, channel): Notified(m.severity, m is lead) for m in (lead, *related)})
    _queue(db, config, load_links(db, config), Planned(channel, "opened", lead, related, 0))
    return True


def _plan(db: StateDb, config: Config, notices: list[Notice]) -> list[Planned]:
    incidents = load_groups(db, {notice.incident_id for notice in notices})
    rows = db.execute("SELECT * FROM told WHERE incident_id = ANY(%s::bigint[])", [list(incidents)])
    before = {
        (r.incident_id, r.channel): Notified(Status(r.severity), r.led)
        for r in rows
        if r.channel in config.channels
    }
    states = threads.thread_states(db, incidents)
    routes = cache(partial(route, config))

    def channels_of(incident: Incident) -> list[str]:
        """A ticket that was opened by hand is kept up to date too."""
        root = incident.caused_by or incident.same_change_as or incident.id
        routed = routes(incident.owner, incident.suite, incident.severity)
        return routed + [
            name
            for name, channel in config.channels.items()
            if channel.has_tickets and name not in routed
            if (incident.id, name) in states or states.get((root, name), "closed") != "closed"
        ]

    alerts, after = plan(notices, incidents, before, channels_of)
    led = {(alert.lead.id, alert.channel) for alert in alerts}
    _save_notified(db, {key: sent for key, sent in after.items() if sent != before.get(key) or key in led})
    return alerts


def _queue(db: StateDb, config: Config, links: Links, planned: Planned, thread: str | None = None) -> None:
    channel, related = config.channels.get(planned.channel), [incident.id for incident in planned.related]
    if channel and not thread and (channel.follows or channel.type in ("email", "apprise")):
        thread = threads.join_thread(db, planned.channel, planned.lead.id, related, follows=channel.follows)
    alert = _compose(db, config, links, planned)
    db.execute(
        "INSERT INTO delivery (delivery_id, channel, incident_id, alert, thread) VALUES (%s, %s, %s, %s::jsonb, %s)",
        [alert["delivery_id"], planned.channel, planned.lead.id, as_json(alert), thread],
    )


def _save_notified(db: StateDb, notified: NotifiedByChannel) -> None:
    db.execute(
        """INSERT INTO told SELECT (t ->> 0)::bigint, t ->> 1, t ->> 2, (t ->> 3)::boolean
           FROM json_array_elements(%s::json) t ON CONFLICT (incident_id, channel)
           DO UPDATE SET severity = excluded.severity, led = excluded.led, at = now()""",
        [as_json([(*key, sent.severity.value, sent.led) for key, sent in notified.items()])],
    )


def _compose(db: StateDb, config: Config, links: Links, planned: Planned) -> Alert:
    lead = planned.lead
    note = {
        "reminder": "Reminder: nobody has acknowledged this.",
        "persists": f"Still failing, though its cause (incident {lead.caused_by}) is over.",
    }.get(planned.event)
    if planned.event == "opened" and (alike := sum(i.same_change_as == lead.id for i in planned.related)):
        note = f"The same change is in {alike + 1} tables."
    if planned.event == "opened" and is_flapping(db, lead.id, config.alerts):
        note = "This check is flapping, so its alerts are held until it settles."
    result = load_result(db, *lead.result_key)
    # Monitors run in Dagster's steps too.
    run_id = result.run_id if result and (result.in_dagster or result.suite == "system") else None
    return build_alert(
        "opened" if planned.event in ("reminder", "persists") else planned.event,
        lead,
        planned.related,
        url=links.incident(lead.id),
        run_url=run_id and links.run(run_id),
        include_values=planned.channel in config.channels and config.channels[planned.channel].include_values,
        note=note,
    )


def waiting_channels(db: StateDb) -> list[str]:
    return [
        row.channel for row in db.execute("SELECT DISTINCT channel FROM delivery WHERE state = 'pending'")
    ]


def next_delivery(db: StateDb, channel: str) -> Delivery | None:
    """Return a channel's oldest pending alert. Those behind it wait, so that they arrive in order."""
    query = f"{_DELIVERIES} WHERE channel = %s AND state = 'pending' ORDER BY id LIMIT 1"
    row = db.execute(query, [channel]).fetchone()
    return Delivery(*row) if row else None


def seconds_until_due(db: StateDb, delivery: Delivery) -> float:
    return max(float(scalar(db, "SELECT extract(epoch FROM %s - now())", [delivery.due_at])), 0)


def mark_sent(db: StateDb, delivery: Delivery) -> None:
    db.execute(
        "UPDATE delivery SET state = 'sent', sent_at = now(), attempts = attempts + 1, error = NULL WHERE id = %s",
        [delivery.id],
    )
    db.execute(f"{_DROP_OVERTAKEN} AND later.id = %s", [delivery.id])


def backoff(attempts: int, asked: timedelta | None) -> timedelta:
    """Return the wait after a failed attempt: 1 s, doubling up to 10 minutes, or what the service asked for."""
    return min(asked, timedelta(days=1)) if asked else timedelta(seconds=min(2 ** min(attempts, 10), 600))


def mark_failed(db: StateDb, delivery: Delivery, error: str, wait: timedelta | None) -> None:
    """Record a failed attempt. With no `wait`, or after `GIVE_UP_AFTER`, the alert is not tried again."""
    db.execute(
        """UPDATE delivery SET attempts = attempts + 1, error = %s, due_at = now() + %s,
               state = CASE WHEN %s OR created_at < now() - %s THEN 'failed' ELSE 'pending' END WHERE id = %s""",
        [error, wait or timedelta(), wait is None, GIVE_UP_AFTER, delivery.id],
    )


def undelivered(db: StateDb) -> list[Delivery]:
    return [Delivery(*row) for row in db.execute(f"{_DELIVERIES} WHERE state <> 'sent' ORDER BY id")]


def undelivered_page(db: StateDb, *, cursor: str | None, limit: int) -> Page[dict[str, Any]]:
    rows = db.execute(
        """SELECT id, channel, incident_id AS incident, alert ->> 'event' AS event, state, attempts, created_at,
               due_at, error FROM delivery WHERE state <> 'sent' AND id > %s ORDER BY id LIMIT %s""",
        [*(read_cursor(cursor, int) or [0]), limit + 1],
    )
    return page_of([row._asdict() for row in rows], limit, lambda row: [row["id"]])


def requeue(db: StateDb, only: int | None = None) -> int:
    """Make one undelivered alert due now, or all, those set aside included. Return how many."""
    db.execute(_DROP_OVERTAKEN)
    update = "UPDATE delivery SET state = 'pending', due_at = now() WHERE state <> 'sent' AND id = coalesce(%s, id)"
    return db.execute(update, [only]).rowcount


def dismiss(db: StateDb, delivery: int) -> bool:
    return bool(db.execute("DELETE FROM delivery WHERE state <> 'sent' AND id = %s", [delivery]).rowcount)


_BY_CHANNEL = "FROM unnest(%(channels)s::text[]) c(channel) LEFT JOIN delivery d ON d.channel = c.channel"
_GAUGES = {
    "dataq_outbox_depth": (
        "Alerts waiting to be sent.",
        f"SELECT c.channel, count(d.id) {_BY_CHANNEL} AND d.state = 'pending' GROUP BY 1",
    ),
    "dataq_outbox_oldest_seconds": (
        "How long the oldest unsent alert has waited.",
        f"""SELECT c.channel, coalesce(extract(epoch FROM now() - min(d.created_at)), 0)
            {_BY_CHANNEL} AND d.state = 'pending' GROUP BY 1""",
    ),
    "dataq_outbox_failed": (
        "Alerts that were given up on.",
        f"SELECT c.channel, count(d.id) {_BY_CHANNEL} AND d.state = 'failed' GROUP BY 1",
    ),
    "dataq_outbox_notices": (
        "Incident changes not yet made into alerts, those held by a mute or snooze included.",
        "SELECT count(*) FROM notice",
    ),
}


def outbox_gauges(db: StateDb, channels: list[str]) -> list[Gauge]:
    """Report on `channels` even when they are idle, and on any other channel that has unsent alerts."""
    unsent = db.execute("SELECT DISTINCT channel FROM delivery WHERE state <> 'sent'")
    parameters = {"channels": sorted({*channels, *(row.channel for row in unsent)})}
    return [read_gauge(db, name, about, query, parameters) for name, (about, query) in _GAUGES.items()]


def any_alert_due(db: StateDb) -> bool:
    query = """SELECT EXISTS (SELECT FROM notice)
        OR EXISTS (SELECT FROM delivery WHERE state = 'pending' AND due_at <= now())"""
    return bool(scalar(db, query)) or threads.any_thread_behind(db)


def delete_old_deliveries(database: Database, before: datetime, *, dry_run: bool) -> int:
    where = f"state = 'sent' AND sent_at < %(before)s AND {DELIVERY_IS_RELEASED}"
    return delete_old_rows(database, "delivery", where, before, dry_run=dry_run)

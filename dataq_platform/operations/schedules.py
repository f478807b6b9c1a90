"""Periodic work: noticing suites that did not run and tables that were not written, and the heartbeat.

DataQ's two sensors also record their own ticks here.
"""

import logging
from collections.abc import Sequence
from datetime import datetime, timedelta

from croniter import croniter

from dataq_platform.alerts.channels.failure import NotDelivered
from dataq_platform.alerts.channels.http import ping
from dataq_platform.catalog.identity import AssetId
from dataq_platform.config.suites import Suite
from dataq_platform.core.monitors import LAKE_RHYTHMS, due_freshness, monitor_connection
from dataq_platform.core.publish import OWN_SCHEMA, follow_external_writes
from dataq_platform.core.record import record_now
from dataq_platform.core.retire import retire_from_suites
from dataq_platform.core.suites import suite_asset
from dataq_platform.core.system_checks import record_problems
from dataq_platform.incidents.system import system_result
from dataq_platform.project import Project
from dataq_platform.response.deliver import alert
from dataq_platform.results.result import Result
from dataq_platform.results.standing import live_checks
from dataq_platform.state.agenda import Agenda, Due, Key
from dataq_platform.state.bookmarks import read_bookmark, take_turn, write_bookmark
from dataq_platform.state.database import StateDb
from dataq_platform.telemetry.gauges import CAUGHT_UP, INCIDENT_TICK, WATCHDOG_TICK
from dataq_platform.times import iso, now

GRACE = timedelta(minutes=30)
"""How long a scheduled suite has to report."""
_SCHEDULES = Agenda("schedules")


def watch_schedules(project: Project, at: datetime) -> None:
    """Raise an incident for each scheduled suite that did not run."""
    suites = project.config.suites
    with project.database.connection() as db:
        settings = repr([(s.name, s.schedule, s.connection, s.location, bool(s.checks)) for s in suites])
        _SCHEDULES.follow(db, settings, lambda: _note_schedules(db, suites, at))
        if not (due := _SCHEDULES.due(db, at)):
            return
        since = read_bookmark(db, "schedules")
        ran: dict[str, datetime] = {}
        for check in live_checks(db, [name for (name,), _ in due]):
            ran[check.suite] = max(check.last_at, ran.get(check.suite, check.last_at))
    results, until = [], dict[Due, datetime | None].fromkeys(due)
    for each in due:
        if (suite := project.config.suite(*each.key)) and (suite.location or suite.tables):
            began = datetime.fromisoformat(since.get(_schedule_key(suite), at.isoformat()))
            result, until[each] = _judge_schedule(project, suite, max(began, ran.get(suite.name, began)), at)
            results.append(result)
    record_problems(project, results)
    with project.database.connection() as db:
        _SCHEDULES.postpone(db, until)


def watch_tables(project: Project, at: datetime) -> None:
    """Judge others' writes to the lake, flag overdue tables, and finish retiring the checks of moved suites."""
    follow_external_writes(project)
    judged, until = due_freshness(project, at)
    results = [result for result in judged if not result.asset.name.startswith(f"{OWN_SCHEMA}.")]
    record_problems(project, results)
    with project.database.connection() as db:
        LAKE_RHYTHMS.postpone(db, until)
    project.database.commit(lambda db: retire_from_suites(db, project))


def due_connections(project: Project) -> list[str]:
    """Return the watched connections whose turn has come."""
    watched = project.config.monitors.connections
    with project.database.connection() as db:
        return [
            name for name in watched if take_turn(db, f"watch:{name}", timedelta(hours=watched[name].every))
        ]


def watch_connection(project: Project, name: str, run_id: str) -> int:
    """Run the monitors on a connection's watched schemas, and return how many tables that was."""
    results = monitor_connection(project, name, run_id=run_id)
    record_now(project, results)
    return len({result.asset for result in results})


def _note_schedules(db: StateDb, suites: Sequence[Suite], at: datetime) -> list[Key]:
    """Remember since when each schedule has held, for no run was due before that."""
    known = read_bookmark(db, "schedules") or {}
    keys = [_schedule_key(suite) for suite in suites if suite.schedule and suite.checks]
    write_bookmark(db, "schedules", {key: known.get(key, at.isoformat()) for key in keys})
    return [(suite.name,) for suite in suites]


def _schedule_key(suite: Suite) -> str:
    return f"{suite.name} {suite.schedule}"


def _judge_schedule(
    project: Project, suite: Suite, last_ran: datetime, at: datetime
) -> tuple[Result, datetime | None]:
    """Return whether a suite ran when it was last due, and when to ask again."""
    asset, check = _scheduled_asset(project, suite), f"dataq:schedule:{suite.name}"
    if not (suite.schedule and suite.checks):
        return system_result(asset, check, None, at=at), None
    times = croniter(suite.schedule, at - GRACE)
    if last_ran < (due := times.get_prev(datetime)):
        problem = f'Suite "{suite.name}" was due at {iso(due)} and has not run.'
        return system_result(asset, check, problem, id=iso(due), at=at), at
    return system_result(asset, check, None, at=at), times.get_next(datetime) + GRACE


def _scheduled_asset(project: Project, suite: Suite) -> AssetId:
    if suite.tables:
        return AssetId(f"dataq://{project.config.project}", f"suites/{suite.name}")
    return suite_asset(project, suite)


def send_heartbeat(project: Project) -> None:
    """Tell the heartbeat service that DataQ is working."""
    if url := project.config.alerts.heartbeat_url:
        try:
            ping(url)
        except NotDelivered as error:
            logging.getLogger("dataq").warning("The heartbeat was not delivered: %s", error)


ALERTING_SECONDS = 3
_LONGEST_TICK_GAP = timedelta(minutes=2)


def save_incident_tick(project: Project, caught_up_at: datetime | None) -> None:
    """Record that the incident sensor ticked and, if it read every event, up to what time."""
    with project.database.connection() as db:
        write_bookmark(db, INCIDENT_TICK, now().timestamp())
        if caught_up_at:
            write_bookmark(db, CAUGHT_UP, caught_up_at.timestamp())


def run_watchdog(project: Project, ticks: Sequence[Result]) -> None:
    """Record the last `ticks` of sensors and schedules, look for late suites and tables, and send the heartbeat."""
    record_problems(project, ticks)
    with project.database.connection() as db:
        last_tick = read_bookmark(db, INCIDENT_TICK) or 0
    watch_schedules(project, now())
    watch_tables(project, now())
    if now().timestamp() - last_tick < _LONGEST_TICK_GAP.total_seconds():
        send_heartbeat(project)
    else:  # The incident sensor has stopped, so nothing else would send the alerts.
        alert(project, seconds=ALERTING_SECONDS)
    with project.database.connection() as db:
        write_bookmark(db, WATCHDOG_TICK, now().timestamp())
    project.audit_log.wake()

"""Bringing DataQ up to date with Dagster's event log. The sensor and `dataq run` may do so at the same time."""

import time
from collections.abc import Sequence

import dagster as dg

from dataq_platform.alerts.notices import Awaited
from dataq_platform.catalog.lookup import find_identity
from dataq_platform.core.system_checks import incident_on_failure
from dataq_platform.defs.graph import DagsterGraph
from dataq_platform.defs.internals import log_links
from dataq_platform.defs.sync.abandoned_runs import fail_abandoned_runs
from dataq_platform.defs.sync.events import PAGE, EventStream, Kind, fetch_readable
from dataq_platform.defs.sync.failures import RunLog
from dataq_platform.defs.sync.retries import retry_of
from dataq_platform.defs.sync.set_aside import (
    UNREADABLE,
    events_asset,
    in_halves,
    is_outage,
    unloadable,
    unreadable,
    why,
)
from dataq_platform.defs.sync.translate import translate_events, translate_failures
from dataq_platform.incidents.system import system_result
from dataq_platform.sources.dagster.event_pages import (
    HISTORY_KINDS,
    EventPage,
    incident_links,
    join_new_tables,
    store_history_page,
    store_location,
    store_page,
)
from dataq_platform.sources.openlineage.emit.activity import Activity
from dataq_platform.sources.openlineage.emit.send import send_events
from dataq_platform.telemetry.traces import collector, span
from dataq_platform.times import now

_RUNS_WATCHED = 50


def register_location(graph: DagsterGraph, location: str) -> None:
    """Store this location's assets and edges, and retire the checks that it no longer has."""
    try:
        with incident_on_failure(graph.project, events_asset(graph.project), "dataq:definitions"):
            names = graph.identities({key.asset_key for key in graph.checks})
            checks = {(names[key.asset_key], key.name) for key in graph.checks}
            store_location(graph.project, location, graph.origin, *graph.user_assets(), checks)
    except (
        Exception
    ) as error:  # A definition that cannot be stored has its incident, and events are still read.
        if is_outage(error):
            raise


def catch_up(
    stream: EventStream, graph: DagsterGraph, seconds: float = float("inf"), *, sweep: bool = True
) -> int:
    """Process new events for about `seconds` at most, and return how many there were.

    With `sweep`, also read the last minutes again for events that committed late. A backfill sweeps only at its end.
    """
    deadline = time.monotonic() + seconds
    fail_abandoned_runs(graph.project, stream.instance)
    count = _process(stream, graph, stream.ledger.cursors("heads"), deadline)
    if sweep:
        began, floors = now(), stream.ledger.cursors("floors")
        count += _process(stream, graph, floors, deadline)
        stream.ledger.advance_floors(floors, began)
    _release_held_runs(stream, graph)
    while _process_history(stream, graph) and time.monotonic() < deadline:
        pass
    join_new_tables(graph.project)
    send_events(graph.project)
    return count


def _process(stream: EventStream, graph: DagsterGraph, cursors: dict[str, int], deadline: float) -> int:
    project, count = graph.project, 0

    def take(some: Sequence[dg.EventLogRecord]) -> None:
        with span("take events", events=len(some)):
            page = translate_events(stream.instance, graph, some)
            _store(stream, graph, page, [record.storage_id for record in some], heads(some[-1]))
        _trace(page.activities)

    def refuse(record: dg.EventLogRecord, error: Exception) -> None:
        page = EventPage(system_results=[unreadable(project, record, f"was set aside: {why(error)}")])
        store_page(project, stream.ledger, page, [record.storage_id], heads(record))

    def heads(last: dg.EventLogRecord) -> dict[str, int]:
        return cursors if last is records[-1] else {}

    while True:
        records, broken, more = stream.page(cursors)
        if broken:
            page = EventPage(system_results=[unloadable(project, *each) for each in broken.items()])
            store_page(project, stream.ledger, page, list(broken), {})
        if records:
            in_halves(records, take, refuse)
        count += len(records)
        if not more or time.monotonic() > deadline:
            return count


def _store(
    stream: EventStream, graph: DagsterGraph, page: EventPage, ids: Sequence[int], heads: dict[str, int]
) -> None:
    recorded = store_page(graph.project, stream.ledger, page, ids, heads)
    for run_id, links in incident_links(graph.project, recorded).items():
        log_links(stream.instance, run_id, links)


def _release_held_runs(stream: EventStream, graph: DagsterGraph) -> None:
    """Record the failures whose retry never came, or was cancelled."""

    def take(runs: Sequence[str]) -> None:
        _store(stream, graph, translate_failures(stream.instance, graph, runs), [], {})

    def refuse(run_id: str, error: Exception) -> None:
        message = f"The failure of Dagster's run {run_id} was set aside: {why(error)}"
        result = system_result(events_asset(graph.project), UNREADABLE, message, id=run_id)
        _store(stream, graph, EventPage(system_results=[result], held={run_id: False}), [], {})

    if due := [run for run in stream.ledger.held_runs() if retry_of(stream.instance, run) != "awaited"]:
        in_halves(due, take, refuse)


def _trace(activities: Sequence[Activity]) -> None:
    """Make spans from events, so that steps of every location and worker are traced with no set-up there."""
    if exporter := collector():
        for activity in activities:
            name = f"{'check' if activity.checks else 'materialize'} {activity.asset.name}"
            facts = {
                "asset": str(activity.asset),
                "run_id": activity.dagster_run,
                "partition": activity.partition,
            }
            failing = (
                sum(result.status.is_failure for result in activity.results) if activity.checks else None
            )
            counts = {"rows": activity.rows, "failing_checks": failing, "error": activity.error}
            exporter.past_span(
                name, activity.started_at, activity.ended_at, activity.dagster_run, {**facts, **counts}
            )


def _process_history(stream: EventStream, graph: DagsterGraph) -> bool:
    """Process one page from before DataQ's first start, newest first, without alerts. Return whether more remain."""
    cursor = stream.ledger.history_cursor()
    if not cursor:
        return False
    records: Sequence[dg.EventLogRecord]
    if cursor.pop("assets", False):
        records = _latest_materializations(stream.instance)
    else:
        name = next(name for name in HISTORY_KINDS if name in cursor)
        kind = Kind(HISTORY_KINDS[name])
        records, broken, until = fetch_readable(stream.instance, kind, cursor.pop(name), ascending=False)
        cursor |= {name: until} if until else {}
        for each in broken.items():
            store_history_page(graph.project, EventPage(results=[unloadable(graph.project, *each)]))

    def take(some: Sequence[dg.EventLogRecord]) -> None:
        store_history_page(graph.project, translate_events(stream.instance, graph, some, is_history=True))

    def refuse(record: dg.EventLogRecord, error: Exception) -> None:
        result = unreadable(graph.project, record, f"was set aside: {why(error)}")
        store_history_page(graph.project, EventPage(results=[result]))

    in_halves(records, take, refuse)
    with graph.project.database.connection() as db:
        stream.ledger.save_history_cursor(db, cursor)
    return bool(cursor)


def _latest_materializations(instance: dg.DagsterInstance) -> list[dg.EventLogRecord]:
    """The assets are named, since the client of Dagster+ sends "all" as an empty list."""
    keys = instance.get_asset_keys()
    pages = (instance.get_asset_records(keys[start : start + PAGE]) for start in range(0, len(keys), PAGE))
    return list(
        filter(None, (each.asset_entry.last_materialization_record for page in pages for each in page))
    )


def awaited_assets(instance: dg.DagsterInstance, graph: DagsterGraph) -> Awaited:
    """Return the assets whose checks a run under way has yet to report."""
    running = instance.get_run_ids(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED]), limit=_RUNS_WATCHED)
    awaited = set()

    def take(runs: Sequence[str]) -> None:
        pending = {(run_id, key) for run_id in runs for _, key in RunLog(instance, run_id).unevaluated}
        names = graph.identities({key for _, key in pending})
        with graph.project.database.connection() as db:
            for run_id, key in pending:
                if stored := find_identity(db, names[key]):
                    awaited.add((run_id, stored.group_id))

    in_halves(running, take, lambda run_id, error: None)  # Its events will be set aside in their turn.
    return awaited

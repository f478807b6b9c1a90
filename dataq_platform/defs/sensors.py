"""DataQ's two sensors. They start running, limit the length of a tick, and keep their cursors in Postgres."""

import threading

import dagster as dg

from dataq_platform.defs.compute_logs import LakeComputeLogManager
from dataq_platform.defs.graph import DagsterGraph
from dataq_platform.defs.internals import checked
from dataq_platform.defs.sync.catch_up import awaited_assets, catch_up, register_location
from dataq_platform.defs.sync.events import EventStream
from dataq_platform.defs.sync.failures import OWN_LOCATION
from dataq_platform.defs.sync.stalls import watch_dagster
from dataq_platform.defs.sync.ticks import TickWatch
from dataq_platform.operations.schedules import ALERTING_SECONDS, run_watchdog, save_incident_tick
from dataq_platform.project import Project
from dataq_platform.response.deliver import alert
from dataq_platform.times import now

_READING_SECONDS = 20


def sensor_definitions(project: Project) -> dg.Definitions:
    graphs: list[DagsterGraph] = []

    @dg.sensor(minimum_interval_seconds=1, default_status=dg.DefaultSensorStatus.RUNNING)
    def dataq_incidents(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Records the checks, failures and materializations of every code location, and sends alerts."""
        stream = EventStream(context.instance, project.database, project.loaded_at)
        if not graphs:
            assert context.repository_def
            graph, origin = DagsterGraph(project, context.repository_def), context.code_location_origin
            register_location(graph, origin.location_name if origin else OWN_LOCATION)
            graphs.append(graph)
        # Read before catching up, so that a check which ends in between is either recorded or awaited.
        awaited = awaited_assets(context.instance, graphs[0])
        began = now()
        count = catch_up(stream, graphs[0], _READING_SECONDS)
        caught_up = (now() - began).total_seconds() < _READING_SECONDS
        alert(project, awaited=awaited, seconds=ALERTING_SECONDS)
        save_incident_tick(project, began if caught_up else None)
        return dg.SkipReason(f"Recorded {count} events.")

    @dg.sensor(minimum_interval_seconds=60, default_status=dg.DefaultSensorStatus.RUNNING)
    def dataq_watchdog(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Raises incidents for failed ticks and backfills, and late runs, suites and tables; sends the heartbeat."""
        ticks = TickWatch(checked(context.instance), project)
        try:
            watch_dagster(project, EventStream(context.instance, project.database, project.loaded_at), now())
        finally:
            run_watchdog(project, ticks.results)
            ticks.save()
        if isinstance(logs := context.instance.compute_log_manager, LakeComputeLogManager):
            threading.Thread(target=logs.send_waiting, daemon=True).start()
        return dg.SkipReason(f"Looked at {len(ticks.results)} sensors and schedules.")

    return dg.Definitions(sensors=[dataq_incidents, dataq_watchdog])

"""Incident and result history as lake tables."""

import dagster as dg

from dataq_platform.defs.io_manager import DuckLakeIOManager
from dataq_platform.lake.frames import Deferred
from dataq_platform.operations.exports import if_changed, incident_table, new_results, open_incidents_markdown
from dataq_platform.project import Project

LAKE_KEY = "dataq_lake"
"""The resource that stores DataQ's own assets, whatever the location's default is."""
EXPORTS = (dg.AssetKey(["dataq", "incidents"]), dg.AssetKey(["dataq", "check_results"]))


def export_definitions(project: Project, lake: DuckLakeIOManager) -> dg.Definitions:
    @dg.asset(key=EXPORTS[0], group_name="dataq", io_manager_key=LAKE_KEY)
    def incidents(context: dg.AssetExecutionContext) -> Deferred:
        """Every incident. Those that are unresolved show in the metadata."""
        count, table = open_incidents_markdown(project)
        context.add_output_metadata({"open_incidents": count, "unresolved": dg.MetadataValue.md(table)})
        return if_changed(incident_table(project))

    @dg.asset(key=EXPORTS[1], group_name="dataq", io_manager_key=LAKE_KEY)
    def check_results() -> Deferred:
        """Every check result, from every source."""
        return new_results(project)

    hourly = dg.ScheduleDefinition(
        name="dataq_exports_schedule",
        job=dg.define_asset_job("dataq_exports", selection=list(EXPORTS)),
        cron_schedule="7 * * * *",
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    return dg.Definitions(assets=[incidents, check_results], schedules=[hourly], resources={LAKE_KEY: lake})

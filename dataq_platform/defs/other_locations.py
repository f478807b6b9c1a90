"""The asset that reads other code locations' graphs and owners, where `dagster.url` is set."""

from collections.abc import Iterator

import dagster as dg
import pyarrow as pa

from dataq_platform.actions.lineage.export_lineage import edge_table
from dataq_platform.actions.lineage.pull_dagster import pull_dagster
from dataq_platform.actions.project import Project
from dataq_platform.defs.exports import LAKE_KEY
from dataq_platform.errors import UnavailableError

_SCHEDULE = "*/10 * * * *"


def location_definitions(project: Project) -> dg.Definitions:
    if not (url := project.config.dagster.url):
        return dg.Definitions()
    taken = any(source.name.lower() == "dagster" for source in project.config.lineage)
    key = dg.AssetKey(["dataq", "lineage", "dagster_locations" if taken else "dagster"])

    @dg.asset(key=key, group_name="dataq", io_manager_key=LAKE_KEY, output_required=False)
    def locations(context: dg.AssetExecutionContext) -> Iterator[dg.Output[pa.Table]]:
        """The edges of Dagster's other code locations."""
        scheduled = "dagster/schedule_name" in context.run.tags
        try:
            reports = pull_dagster(project, url, key.to_user_string(), expected=scheduled)
        except UnavailableError as error:
            with project.database.connection():  # With Postgres down there is no incident, so the step fails.
                pass
            context.log.error(str(error))
            return
        origins = [report.origin for report in reports] or ["dagster"]
        yield dg.Output(
            pa.concat_tables(edge_table(project, origin) for origin in origins),
            metadata={report.origin: dg.MetadataValue.json(report.to_json()) for report in reports},
        )

    name = "_".join(key.path)
    schedule = dg.ScheduleDefinition(
        name=f"{name}_schedule",
        job=dg.define_asset_job(f"{name}_refresh", selection=[key]),
        cron_schedule=_SCHEDULE,
        execution_timezone="UTC",
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    return dg.Definitions(assets=[locations], schedules=[schedule])

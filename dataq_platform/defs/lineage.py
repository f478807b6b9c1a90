"""Assets that read connections, lineage sources and other code locations, each with its schedule or sensor."""

import threading
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Any

import dagster as dg
import pyarrow as pa

from dataq_platform.config.lineage import DbtSource, LineageSourceConfig
from dataq_platform.config.model import dagster_name
from dataq_platform.config.secrets import redact
from dataq_platform.defs.exports import LAKE_KEY
from dataq_platform.errors import DataQError, UnavailableError
from dataq_platform.lake.frames import Deferred
from dataq_platform.operations.exports import catalog_table, edge_table, if_changed
from dataq_platform.project import Project
from dataq_platform.sources.dagster.api import read_locations
from dataq_platform.sources.dagster.asset import ASSET
from dataq_platform.sources.dagster.pull import pull_dagster, store_locations
from dataq_platform.sources.dbt.tables import load_tables
from dataq_platform.sources.refresh import expire_lineage, new_artifacts, refresh_connection, refresh_source
from dataq_platform.sources.report import LoadReport
from dataq_platform.times import now

_CATALOG_SCHEDULE = "17 3 * * *"
_LOCATIONS_SCHEDULE = "*/10 * * * *"
_BETWEEN_READS = timedelta(minutes=10)
_RETRY = timedelta(minutes=15)
_Refresh = Callable[[], tuple[list[LoadReport], pa.Table]]


def lineage_definitions(project: Project) -> dg.Definitions:
    """Define an asset for each connection and lineage source, without reaching any of them."""
    parts = [_connection(project, name) for name in project.config.connections]
    parts += [_source(project, source) for source in project.config.lineage]

    @dg.sensor(minimum_interval_seconds=3600, default_status=dg.DefaultSensorStatus.RUNNING)
    def dataq_lineage_upkeep() -> dg.SkipReason:
        """Expires query logs' edges and old OpenLineage events."""
        expire_lineage(project)
        return dg.SkipReason("Expired what was due.")

    return dg.Definitions.merge(dg.Definitions(sensors=[dataq_lineage_upkeep]), *parts)


def _connection(project: Project, name: str) -> dg.Definitions:
    def refresh() -> tuple[list[LoadReport], pa.Table]:
        reports, described = refresh_connection(project, name)
        return reports, catalog_table(described)

    asset = _asset(
        project, _key("catalog", name), f"The tables and columns of the connection {name}.", refresh
    )
    return _scheduled(asset, _CATALOG_SCHEDULE)


def _source(project: Project, source: LineageSourceConfig) -> dg.Definitions:
    def refresh() -> tuple[list[LoadReport], pa.Table]:
        report = refresh_source(project, source)
        return [report], edge_table(project, report.origin)

    about = f"The edges of the {source.type} source {source.name}."
    asset = _asset(project, _key("lineage", source.name), about, refresh)
    if not isinstance(source, DbtSource):
        return _scheduled(asset, source.schedule)

    @dg.sensor(
        name=f"{_name(asset)}_sensor",
        job=_job(asset),
        minimum_interval_seconds=30,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def artifacts() -> dg.RunRequest | dg.SkipReason:
        """Loads dbt's artifacts when they change."""
        key = new_artifacts(project, source, _RETRY)
        return dg.RunRequest(run_key=key) if key else dg.SkipReason("No new artifacts.")

    tables = _external_assets(project, source) if source.external_assets else []
    return dg.Definitions(assets=[asset, *tables], sensors=[artifacts])


def _key(folder: str, name: str) -> dg.AssetKey:
    return dg.AssetKey(["dataq", folder, dagster_name(name)])


def _asset(project: Project, key: dg.AssetKey, description: str, refresh: _Refresh) -> dg.AssetsDefinition:
    @dg.asset(
        key=key, description=description, group_name="dataq", io_manager_key=LAKE_KEY, output_required=False
    )
    def refreshed(context: dg.AssetExecutionContext) -> Iterator[dg.Output[Deferred]]:
        try:
            reports, rows = refresh()
        except DataQError as error:
            project.database.ping()  # Without Postgres no incident was opened, so the step must fail.
            # The source already has an incident. Failing the step would open a second one.
            context.log.error(redact(str(error)))
            return
        yield dg.Output(
            if_changed(rows), metadata={r.origin: dg.MetadataValue.json(r.to_json()) for r in reports}
        )

    return refreshed


def _name(asset: dg.AssetsDefinition) -> str:
    return "_".join(asset.key.path)


def _job(asset: dg.AssetsDefinition) -> Any:
    return dg.define_asset_job(f"{_name(asset)}_refresh", selection=[asset.key])


def _scheduled(asset: dg.AssetsDefinition, cron: str) -> dg.Definitions:
    schedule = dg.ScheduleDefinition(
        name=f"{_name(asset)}_schedule",
        job=_job(asset),
        cron_schedule=cron,
        execution_timezone="UTC",
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    return dg.Definitions(assets=[asset], schedules=[schedule])


def _external_assets(project: Project, source: DbtSource) -> list[dg.AssetSpec]:
    def key(table: str) -> dg.AssetKey:
        # Under `dataq`, so that their edges stay the dbt source's and are not reported again as Dagster's.
        return dg.AssetKey(["dataq", "dbt", source.name, *table.split(".")])

    return [
        dg.AssetSpec(
            key(table.name),
            deps=[key(parent) for parent in table.parents],
            description=table.description,
            group_name=f"dbt_{dagster_name(source.name)}",
            kinds={"dbt"},
            metadata={
                ASSET: f"{table.namespace}#{table.name}",
                **({"owner": table.owner} if table.owner else {}),
            },
        )
        for table in load_tables(project, source)
    ]


def location_definitions(project: Project) -> dg.Definitions:
    """Define the asset that reads other code locations' graphs and owners, if `dagster.url` is set."""
    if not (url := project.config.dagster.url):
        return dg.Definitions()
    name_in_use = any(source.name.lower() == "dagster" for source in project.config.lineage)
    key = dg.AssetKey(["dataq", "lineage", "dagster_locations" if name_in_use else "dagster"])

    @dg.asset(key=key, group_name="dataq", io_manager_key=LAKE_KEY, output_required=False)
    def locations(context: dg.AssetExecutionContext) -> Iterator[dg.Output[Deferred]]:
        """The edges of Dagster's other code locations."""
        scheduled = "dagster/schedule_name" in context.run.tags
        try:
            reports = pull_dagster(project, url, key.to_user_string(), expected=scheduled)
        except UnavailableError as error:
            project.database.ping()  # Without Postgres no incident was opened, so the step must fail.
            context.log.error(str(error))
            return
        origins = [report.origin for report in reports] or ["dagster"]
        yield dg.Output(
            if_changed(pa.concat_tables(edge_table(project, origin) for origin in origins)),
            metadata={report.origin: dg.MetadataValue.json(report.to_json()) for report in reports},
        )

    first_read = dg.Definitions(sensors=[_first_read(project, url, key)])
    return dg.Definitions.merge(_scheduled(locations, _LOCATIONS_SCHEDULE), first_read)


def _first_read(project: Project, url: str, key: dg.AssetKey) -> dg.SensorDefinition:
    read = threading.Event()

    @dg.sensor(minimum_interval_seconds=15, default_status=dg.DefaultSensorStatus.RUNNING)
    def dataq_locations() -> dg.SkipReason:
        """Reads the other locations once this one has loaded, so the first incident need not wait for the schedule."""
        if not read.is_set() and now() - project.loaded_at < _BETWEEN_READS:
            problems: list[str] = []
            try:
                locations = read_locations(project, url, problems)
            except (
                UnavailableError
            ) as error:  # Dagster may be starting. The schedule reports a lasting outage.
                return dg.SkipReason(str(error))
            if not locations or any(location.assets is None for location in locations):
                return dg.SkipReason("Not every code location has loaded.")
            store_locations(project, locations, key.to_user_string(), problems)
            read.set()
        return dg.SkipReason("From here on, the schedule reads the other locations.")

    return dataq_locations

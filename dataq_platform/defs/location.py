"""Putting the code location together. Nothing here touches Postgres or a warehouse."""

import os

import dagster as dg

from dataq_platform.defs.embedded_io import tables_only
from dataq_platform.defs.exports import export_definitions
from dataq_platform.defs.graph import lake_tables
from dataq_platform.defs.internals import launched_job
from dataq_platform.defs.io_manager import DuckLakeIOManager
from dataq_platform.defs.landing import landing_definitions
from dataq_platform.defs.lineage import lineage_definitions, location_definitions
from dataq_platform.defs.metadata import refuse_bad_metadata
from dataq_platform.defs.monitors import monitor_definitions
from dataq_platform.defs.pipelines import load_pipelines
from dataq_platform.defs.project import shared_project
from dataq_platform.defs.sensors import sensor_definitions
from dataq_platform.defs.suites import Suites, job_name
from dataq_platform.defs.upkeep import upkeep_definitions
from dataq_platform.garbage import without_collecting
from dataq_platform.project import Project
from dataq_platform.sources.openlineage.duck_lineage import trace_lake


def build_definitions(
    config: str | os.PathLike[str] | None = None,
    *,
    definitions: dg.Definitions | None = None,
    store_in_lake: bool | None = None,
) -> dg.Definitions:
    """Return the Dagster code location that a dataq.yaml describes.

    It loads without reaching Postgres or any warehouse.

    Args:
        config: The path of dataq.yaml, or its folder. By default `DATAQ_CONFIG`, else the dataq.yaml in or above
            the working directory.
        definitions: Your own definitions, to merge into the location. If they set an `io_manager` or an executor,
            it is kept.
        store_in_lake: What the lake stores of assets that name no IO manager. With False, nothing: your assets are
            stored and run as they were without DataQ. With True, everything. By default, the frames and SQL that
            your assets return, and everything from `pipelines`. Unless it is False, a run's steps share one process.

    Raises:
        InputError: The config or a pipeline does not load.

    Example::

        import dagster as dg
        from dataq_platform import build_definitions

        @dg.asset(key_prefix="raw")
        def numbers() -> str:
            return "SELECT 1 AS n"

        defs = build_definitions("dataq.yaml", definitions=dg.Definitions(assets=[numbers]))
    """
    return location(config, definitions, store_in_lake=store_in_lake, in_process=store_in_lake is not False)


def location(
    config: str | os.PathLike[str] | None,
    definitions: dg.Definitions | None,
    *,
    store_in_lake: bool | None,
    in_process: bool,
) -> dg.Definitions:
    with without_collecting():
        project = shared_project(config)
        others, suites = location_parts(
            project, definitions, store_in_lake=store_in_lake, in_process=in_process
        )
        # Dagster loads the location anew for each run, and a suite's run needs no other suite.
        launched = launched_job()
        wanted = [suite for suite in suites.all if suite.schedule and job_name(suite) == launched]
        return dg.Definitions.merge(others, suites.definitions(wanted or suites.all))


def location_parts(
    project: Project,
    definitions: dg.Definitions | None = None,
    *,
    store_in_lake: bool | None = None,
    in_process: bool = True,
) -> tuple[dg.Definitions, Suites]:
    """Return the location without its suites, and the suites, which are yet to be defined."""
    pipelines = load_pipelines(project)
    own = dg.Definitions.merge(definitions or dg.Definitions(), pipelines)
    trace_lake(project)
    refuse_bad_metadata(own.assets or (), project.root)
    lake = DuckLakeIOManager(config_path=str(project.path))
    keys = {spec.key for asset in pipelines.assets or () for spec in getattr(asset, "specs", ())}
    default = lake if store_in_lake else tables_only(project, keys, ops=definitions is None)
    keeps_own = store_in_lake is False or "io_manager" in (own.resources or {})
    defaults = dg.Definitions(
        resources={} if keeps_own else {"io_manager": default},
        # A process per step is about seven times slower on small assets.
        executor=dg.in_process_executor if in_process and not own.executor else None,
    )
    own = dg.Definitions.merge(own, landing_definitions(project, own))
    sources = dg.Definitions.merge(lineage_definitions(project), location_definitions(project))
    assets = dg.Definitions.merge(
        own, defaults, export_definitions(project, lake), monitor_definitions(project), sources
    )
    others = dg.Definitions.merge(assets, sensor_definitions(project), upkeep_definitions(project))
    return others, Suites(project, assets, lake_tables(assets))

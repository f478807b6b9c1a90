"""Another team's code location: the dbt project, through dagster-dbt."""

from pathlib import Path

import dagster as dg
from dagster_dbt import DbtCliResource, DbtProject, dbt_assets

project = DbtProject(Path(__file__).with_name("analytics"))


@dbt_assets(manifest=project.manifest_path)
def models(context: dg.AssetExecutionContext, dbt: DbtCliResource):
    yield from dbt.cli(["build"], context=context).stream()


defs = dg.Definitions(
    assets=[models],
    jobs=[dg.define_asset_job("build", [models])],
    resources={"dbt": DbtCliResource(project)},
    executor=dg.in_process_executor,
)

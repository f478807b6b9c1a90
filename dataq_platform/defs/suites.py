"""Suites as Dagster asset checks: one step a suite."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import dagster as dg

from dataq_platform.config.model import dagster_name
from dataq_platform.config.suites import Suite
from dataq_platform.core.suites import run_suite, suite_asset, suite_dependencies
from dataq_platform.core.write_checks import write_check_results
from dataq_platform.defs.evaluations import check_result
from dataq_platform.defs.internals import small_job
from dataq_platform.defs.partitions import lake_partition, metadata_value
from dataq_platform.errors import DataQError
from dataq_platform.lake.names import TableName
from dataq_platform.lake.partition import Partition
from dataq_platform.operations.run_suites import check_tables
from dataq_platform.project import Project
from dataq_platform.response.evidence.failing_rows import keep_evidence
from dataq_platform.sources.dagster.asset import ASSET

SUITES = ["dataq", "suites"]
"""The start of the key of a suite with `tables`."""


class Suites:
    """Where a project's suites stand among its other `assets`, of which `tables` are in the lake.

    Dagster takes milliseconds to define a step, so a process defines only the suites that it may run.
    """

    def __init__(
        self, project: Project, assets: dg.Definitions, tables: Mapping[dg.AssetKey, TableName]
    ) -> None:
        self._project = project
        self._lake_keys = {table.key: key for key, table in tables.items()}
        self._specs = {
            spec.key: spec for asset in assets.assets or () for spec in getattr(asset, "specs", ())
        }
        self._children: dict[dg.AssetKey, list[dg.AssetKey]] = defaultdict(list)
        for spec in self._specs.values():
            for dependency in spec.deps:
                self._children[dependency.asset_key].append(spec.key)
        self.all = [suite for suite in project.config.suites if suite.checks]

    def key(self, suite: Suite) -> dg.AssetKey:
        """Return the asset that a suite checks. A suite with `tables` is an asset itself."""
        if suite.tables:
            return dg.AssetKey([*SUITES, dagster_name(suite.name)])
        if suite.in_lake:
            table = TableName.parse(suite.location)
            return self._lake_keys.get(table.key) or dg.AssetKey(
                [table.name] if table.schema == "main" else [table.schema, table.name]
            )
        name = suite_asset(self._project, suite).name.removeprefix(f"{self._project.root}/")
        parts = (suite.connection or "files", *name.split("/" if suite.path else "."))
        return dg.AssetKey([dagster_name(part, also=_key_punctuation()) for part in parts if part])

    def outline(self) -> dg.Definitions:
        """Define every suite's asset and no check, which is enough to resolve a selection."""
        in_lake = {self.key(suite) for suite in self.all if suite.in_lake and not suite.tables}
        # Dagster adds a dependency that nothing defines, as it does the asset of a check.
        anchor = dg.AssetSpec(SUITES, deps=in_lake, group_name="dataq_suites")
        sets = [_asset_of_tables(self._project, suite, self.key(suite)) for suite in self.all if suite.tables]
        return dg.Definitions(assets=[*self._external_assets(self.all), *sets, anchor])

    def definitions(self, suites: Sequence[Suite]) -> dg.Definitions:
        checks, sets, schedules = [], [], []
        selection: dg.AssetSelection
        for suite in suites:
            key = self.key(suite)
            if suite.tables:
                sets.append(_asset_of_tables(self._project, suite, key))
                selection = dg.AssetSelection.assets(key)
            else:
                checks.append(
                    _step(self._project, suite, key, self._awaited(suite, key), self._specs.get(key))
                )
                selection = dg.AssetSelection.checks(checks[-1])
            if suite.schedule:
                schedules.append(_schedule(suite, suite.schedule, selection))
        return dg.Definitions(
            assets=[*self._external_assets(suites), *sets], asset_checks=checks, schedules=schedules
        )

    def _external_assets(self, suites: Sequence[Suite]) -> list[dg.AssetSpec]:
        outside = {
            self.key(suite): suite for suite in reversed(suites) if not (suite.in_lake or suite.tables)
        }
        return [
            dg.AssetSpec(key, group_name="watched", metadata={ASSET: str(suite_asset(self._project, suite))})
            for key, suite in reversed(outside.items())
        ]

    def _awaited(self, suite: Suite, key: dg.AssetKey) -> list[dg.AssetKey]:
        """Return the other assets that the suite reads."""
        tables = suite_dependencies(self._project, suite)
        others = {other for table in tables if (other := self._lake_keys.get(table.key))}
        below = frontier = {key}
        # A blocking check that waited for a table built from its own asset would wait for ever.
        while others and frontier and any(check.blocking for check in suite.checks):
            frontier = {child for parent in frontier for child in self._children[parent]} - below
            below |= frontier
        return sorted(others - below)


def job_name(suite: Suite) -> str:
    return f"check_{dagster_name(suite.name)}"


def _asset_of_tables(project: Project, suite: Suite, key: dg.AssetKey) -> dg.AssetsDefinition:
    """Its tables are known only when it runs, so they cannot be Dagster's checks."""

    @dg.asset(key=key, group_name="dataq")
    def run(context: dg.AssetExecutionContext) -> None:
        """Runs a suite on every table that matches."""
        try:
            context.add_asset_metadata({"tables": check_tables(project, suite, context.run.run_id)})
        except DataQError as error:
            raise dg.Failure(str(error)) from None

    return run


@cache
def _key_punctuation() -> str:
    """Return what the key of a checked asset may hold. Early releases of Dagster 1.12 refuse a dot there."""
    try:
        dg.multi_asset_check(name="trial", specs=[dg.AssetCheckSpec("c", asset=dg.AssetKey(["a.b"]))])(
            lambda: ()
        )
    except dg.DagsterInvalidDefinitionError:
        return "-"
    return ".-"


def _step(
    project: Project, suite: Suite, key: dg.AssetKey, others: Sequence[dg.AssetKey], spec: dg.AssetSpec | None
) -> dg.AssetChecksDefinition:
    asset = str(suite_asset(project, suite))
    specs = [
        dg.AssetCheckSpec(
            check.dagster_name,
            asset=key,
            description=check.description,
            blocking=check.blocking,
            additional_deps=others,
            metadata={
                ASSET: asset,
                "dataq/suite": suite.name,
                "dataq/check": dg.MetadataValue.json(check.to_json()),
            },
        )
        for check in suite.checks
    ]

    @dg.multi_asset_check(name=f"suite_{dagster_name(suite.name)}", specs=specs, can_subset=True)
    def step(context: dg.AssetCheckExecutionContext) -> Iterator[dg.AssetCheckResult]:
        selected = {selected.name for selected in context.selected_asset_check_keys}
        checks = [check for check in suite.checks if check.dagster_name in selected]
        snapshot, partition = _scope(context, key, spec) if suite.in_lake else (None, None)
        run_id, results = context.run.run_id, []
        if suite.publish == "after_checks" and snapshot is not None:
            write_results = write_check_results(project, TableName.parse(suite.location), run_id, snapshot)
            results = [result for result in write_results if result.suite == suite.name]
        names = {check.name for check in checks} - {result.check for result in results}
        results += run_suite(
            project, suite, run_id=run_id, snapshot=snapshot, partition=partition, only=names
        )
        keep_evidence(project, suite, results)
        for check in checks:
            yield check_result(
                project, key, check, [result for result in results if result.check == check.name]
            )

    return step


def _scope(
    context: dg.AssetCheckExecutionContext, key: dg.AssetKey, spec: dg.AssetSpec | None
) -> tuple[int | None, Partition | None]:
    """Return the snapshot and partition that this run wrote.

    If it wrote nothing, there is no snapshot, and the partition is the run's own, else the one last written.
    """
    entries = context.instance.all_logs(context.run.run_id, of_type=dg.DagsterEventType.ASSET_MATERIALIZATION)
    written = [
        e.asset_materialization
        for e in entries
        if e.asset_materialization and e.asset_materialization.asset_key == key
    ]
    asked = context.run.tags.get("dagster/partition")
    if not written and asked and spec and spec.partitions_def:
        return None, lake_partition(spec.partitions_def, [asked], spec.metadata)
    last = None if written else context.instance.get_latest_materialization_event(key)
    event = written[-1] if written else last and last.asset_materialization
    metadata = event.metadata if event else {}
    partition = metadata_value(metadata.get("dataq/partition"))
    snapshot = metadata_value(metadata.get("dataq/snapshot")) if written else None
    return snapshot, partition and Partition.from_json(partition)


def _schedule(suite: Suite, cron: str, selection: dg.AssetSelection) -> dg.ScheduleDefinition:
    name = job_name(suite)
    return dg.ScheduleDefinition(
        name=f"{name}_schedule",
        job=small_job(name, selection),
        cron_schedule=cron,
        execution_timezone="UTC",
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )

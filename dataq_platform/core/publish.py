"""`publish()`: the one way that data enters the lake. It runs the write checks, writes, and runs the monitors."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from dataq_platform.catalog.asset import Description
from dataq_platform.catalog.registry import register
from dataq_platform.core.monitors import monitor_write
from dataq_platform.core.record import record, record_now
from dataq_platform.core.verify_lake import verify_write
from dataq_platform.core.write_checks import WriteChecks, gating_suites
from dataq_platform.incidents.system import system_result
from dataq_platform.lake import history, objects
from dataq_platform.lake.change import WriteRequest
from dataq_platform.lake.names import TableName
from dataq_platform.lake.partition import Partition
from dataq_platform.lake.read import columns
from dataq_platform.lake.write import ManualWrite, Written, write
from dataq_platform.project import Project
from dataq_platform.results.result import Result, Status
from dataq_platform.results.standing import failing_monitors
from dataq_platform.state.bookmarks import read_bookmark, write_bookmark
from dataq_platform.state.database import StateDb
from dataq_platform.telemetry.traces import span

OWN_SCHEMA = "dataq"
"""Holds DataQ's own exports, which are not watched."""
_EXTERNAL_WRITES = "lake:external_writes"
_UNWRITTEN = "dataq:unwritten_partition"


def publish(
    project: Project,
    table: TableName,
    data: object,
    *,
    run_id: str,
    mode: str = "replace",
    key: Sequence[str] = (),
    partition: Partition | None = None,
    allow_schema_change: bool = False,
    in_dagster: bool = False,
    retried: bool = False,
) -> Written:
    """Write data to a lake table. Raises `RejectedError` if a suite with `publish: after_checks` fails."""
    suites = gating_suites(project, table)
    checks = WriteChecks(project, suites, run_id, in_dagster)
    with span("lake.write", table=str(table), mode=str(mode), run_id=run_id):
        written = write(
            project.lake,
            table,
            data,
            mode=mode,
            key=key,
            partition=partition,
            run_id=run_id,
            allow_schema_change=allow_schema_change,
            write_checks=checks.judge if suites else None,
            retried=retried,
        )
    results = [] if written.table.schema == OWN_SCHEMA else monitor_write(project, written, run_id=run_id)
    project.database.commit(lambda db: _record(db, project, written, [*checks.passed(db, written), *results]))
    verify_write(project, written)
    return written


def follow_external_writes(project: Project) -> None:
    """Register and monitor the tables that another program, such as dbt, has written into the lake."""
    lake, newest = project.lake, history.newest_unstamped(project.lake)
    with project.database.connection() as db:
        seen = read_bookmark(db, _EXTERNAL_WRITES) or 0
    for table in history.tables(lake) if newest > seen else ():
        last = next(iter(history.snapshots(lake, table, limit=1, after=seen)), None)
        # dbt builds a table under another name, and then swaps it in.
        if last and last.mode == history.EXTERNAL and not table.name.endswith(("__dbt_tmp", "__dbt_backup")):
            rows, schema = history.row_count(lake, table), columns(lake, table)
            written = Written(table, last.id, rows, rows, schema, None, None, "replace", None)
            results = monitor_write(project, written, run_id=f"snapshot-{last.id}")
            project.database.commit(partial(_record, project=project, written=written, results=results))
    if newest > seen:
        with project.database.connection() as db:
            write_bookmark(db, _EXTERNAL_WRITES, newest)


def publish_object(project: Project, table: TableName, value: object, partition: str | None) -> int:
    """Store what is no table beside the lake, and return its size in bytes."""
    size = objects.store(project.files, objects.asset_key(table, partition), value)
    with project.database.write() as db:
        register(db, [Description(project.lake.asset(table), kind="object")])
    return size


def report_unwritten(
    project: Project, table: TableName, keys: Mapping[str, bool], reader: str, run_id: str
) -> None:
    """Warn of each partition that was read although it was never written. `keys` says for each whether it was."""
    results = []
    for key, is_written in keys.items():
        problem = f"{table} has no partition {key}, and {reader} read it as empty. Materialize both."
        result = system_result(
            project.lake.asset(table),
            _UNWRITTEN,
            None if is_written else problem,
            run_id=run_id,
            partition=key,
        )
        results.append(result if is_written else replace(result, status=Status.WARN))
    with project.database.connection() as db:
        failing = failing_monitors(db, project.lake.asset(table))
    if news := [r for r in results if r.status.is_failure or (_UNWRITTEN, r.partition) in failing]:
        record_now(project, news)


def republish(
    project: Project, change: WriteRequest, query: str, repair: ManualWrite, *, run_id: str
) -> Written:
    """Write rows that a person chose, as in a restore. No write checks run, and the monitors do not learn from them."""
    written = write(
        project.lake,
        change.table,
        query,
        mode=change.mode,
        key=change.key,
        partition=change.partition,
        run_id=run_id,
        allow_schema_change=change.allow_schema_change,
        repair=repair,
    )
    project.database.commit(lambda db: _record(db, project, written, []))
    verify_write(project, written)
    return written


def _record(db: StateDb, project: Project, written: Written, results: list[Result]) -> None:
    register(db, [Description(project.lake.asset(written.table), kind="table", columns=written.schema)])
    record(db, project.config, results)

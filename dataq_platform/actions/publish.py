"""The one door for lake data: write it, then let the monitors look at it."""

from collections.abc import Sequence

from dataq_platform.actions.evidence.hide import without_hidden_values
from dataq_platform.actions.monitor import monitor_write
from dataq_platform.actions.project import Project
from dataq_platform.actions.record import record
from dataq_platform.catalog.asset import Description
from dataq_platform.catalog.registry import register
from dataq_platform.lake.names import TableName
from dataq_platform.lake.partition import Partition
from dataq_platform.lake.write import Written, write

OWN_SCHEMA = "dataq"
"""Holds DataQ's own exports, which are not watched."""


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
) -> Written:
    written = write(
        project.lake,
        table,
        data,
        mode=mode,
        key=key,
        partition=partition,
        run_id=run_id,
        allow_schema_change=allow_schema_change,
    )
    results = [] if written.table.schema == OWN_SCHEMA else monitor_write(project, written, run_id=run_id)
    with project.database.write() as db:
        register(db, [Description(project.lake.asset(written.table), columns=written.schema)])
        record(db, project.config, without_hidden_values(project, results))
    return written

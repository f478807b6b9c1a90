"""Rolling a lake table back."""

import uuid

from dataq_platform.actions.project import Project
from dataq_platform.actions.publish import republish
from dataq_platform.errors import NotFoundError
from dataq_platform.lake import history
from dataq_platform.lake.change import Change
from dataq_platform.lake.names import TableName
from dataq_platform.lake.write import Repair, Written


def restore_table(project: Project, table: str, snapshot: int) -> Written:
    """Write a table's rows and columns as they were at a snapshot. Later snapshots stay readable."""
    name = TableName.parse(table)
    if not history.has_snapshot(project.lake, snapshot):
        raise NotFoundError(
            f"The lake has no snapshot {snapshot}: it has expired, or never was. "
            f"`dataq lake history {table}` lists those that remain."
        )
    if not history.find_table(project.lake, name, snapshot) and history.find_table(project.lake, name):
        raise NotFoundError(f"{name} did not exist at snapshot {snapshot}. See `dataq lake history {table}`.")
    name = history.require_table(project.lake, name, snapshot)
    change, rows = Change(name, "replace", (), None, allow_schema_change=True), f"FROM {name.sql(snapshot)}"
    return republish(project, change, rows, Repair(restored_from=snapshot), run_id=str(uuid.uuid4()))

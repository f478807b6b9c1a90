"""Rolling a lake table back."""

import uuid

from dataq_platform.actions.project import Project
from dataq_platform.actions.publish import republish
from dataq_platform.actions.verify_lake import report_drift
from dataq_platform.errors import ConflictError, NotFoundError
from dataq_platform.lake import history
from dataq_platform.lake.change import Change
from dataq_platform.lake.drift import compare, look_up
from dataq_platform.lake.inventory import known_files
from dataq_platform.lake.names import TableName
from dataq_platform.lake.write import Repair, Written
from dataq_platform.times import now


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
    _refuse_drift(project, name, snapshot)
    change, rows = Change(name, "replace", (), None, allow_schema_change=True), f"FROM {name.sql(snapshot)}"
    return republish(project, change, rows, Repair(restored_from=snapshot), run_id=str(uuid.uuid4()))


def _refuse_drift(project: Project, table: TableName, snapshot: int) -> None:
    """A copy of an altered file would get a digest of its own, and pass for good from then on."""
    lake, began = project.lake, now()
    needed = history.data_files(lake, table, snapshot)
    paths = {path for file in needed for path in (file.path, *file.delete_files)}
    read = [file for key, file in known_files(lake).items() if lake.base_path + key in paths]
    if drift := compare(
        lake, project.files, read, look_up(project.files, read), deep=True, reported_too=True
    ):
        report_drift(project, drift, began)
        raise ConflictError(
            f"Snapshot {snapshot} of {table} needs {drift[0].path}, which is {drift[0].kind}. Nothing was "
            "changed. Put the file back, or restore a snapshot from before it was written."
        )

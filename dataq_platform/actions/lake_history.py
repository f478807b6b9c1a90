"""A lake table's writes."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from dataq_platform.actions.project import Project
from dataq_platform.lake import history
from dataq_platform.lake.names import TableName


@dataclass(frozen=True, slots=True)
class TableWrite:
    snapshot: int
    time: datetime
    run_id: str
    action: str
    """`replace`, `append`, `merge` or `restore`."""
    partition: str | None
    rows: int | None
    """How many were written, where the snapshot says."""
    restored_from: int | None
    rejected_batch: int | None
    """The batch that it published by hand."""
    table: str

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def table_history(project: Project, table: str, limit: int) -> list[TableWrite]:
    """Return a table's last writes, newest first, from Postgres alone. Raises if the lake has no such table."""
    name = history.require_table(project.lake, TableName.parse(table))
    return [_listed(name, each) for each in history.snapshots(project.lake, name, limit=limit)]


def lake_history(project: Project, limit: int) -> list[TableWrite]:
    """Return the last writes to any table, newest first."""
    writes = [
        _listed(name, each)
        for name in history.tables(project.lake)
        for each in history.snapshots(project.lake, name, limit=limit)
    ]
    return sorted(writes, key=lambda write: -write.snapshot)[:limit]


def _listed(table: TableName, snapshot: history.Snapshot) -> TableWrite:
    return TableWrite(
        snapshot.id,
        snapshot.time,
        snapshot.run_id,
        snapshot.mode,
        str(snapshot.partition) if snapshot.partition else None,
        snapshot.rows,
        snapshot.restored_from,
        snapshot.rejected_batch,
        str(table),
    )

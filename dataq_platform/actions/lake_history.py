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

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def table_history(project: Project, table: str, limit: int) -> list[TableWrite]:
    """Return a table's last writes, newest first, from Postgres alone. Raises if the lake has no such table."""
    name = history.require_table(project.lake, TableName.parse(table))
    return [
        TableWrite(
            each.id,
            each.time,
            each.run_id,
            each.mode,
            str(each.partition) if each.partition else None,
            each.rows,
            each.restored_from,
        )
        for each in history.snapshots(project.lake, name, limit=limit)
    ]

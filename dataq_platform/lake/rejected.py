"""The record of rejected batches, in Postgres. Their rows are in storage."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from psycopg.types.json import Jsonb

from dataq_platform.errors import NotFoundError
from dataq_platform.lake import history
from dataq_platform.lake.batch import REJECTED, Batch
from dataq_platform.lake.catalog import Catalog
from dataq_platform.lake.change import WriteRequest
from dataq_platform.lake.names import TableName
from dataq_platform.lake.partition import Partition
from dataq_platform.state.database import StateDb, scalar
from dataq_platform.state.locks import lock_names


@dataclass(frozen=True, slots=True)
class Rejected:
    id: int
    batch: Batch
    run_id: str
    at: datetime
    checks: tuple[str, ...]
    """The checks that rejected it."""
    status: str
    """`held`, `published` or `discarded`."""
    snapshot: int | None
    """The snapshot that published it."""
    decided_by: str | None

    def to_json(self) -> dict[str, Any]:
        change = self.batch.change
        return {
            "id": self.id,
            "table": str(change.table),
            "partition": str(change.partition) if change.partition else None,
            "mode": change.mode,
            "rows": self.batch.rows,
            "run_id": self.run_id,
            "at": self.at,
            "checks": self.checks,
            "status": self.status,
            "path": self.batch.path if self.status == "held" else None,
            "snapshot": self.snapshot,
            "decided_by": self.decided_by,
        }


def store(db: StateDb, batch: Batch, run_id: str, checks: Sequence[str]) -> int:
    """Call inside `Database.write()`."""
    lock_names(db, ["rejected batch ids"])
    change = batch.change
    saved = {
        "table": [change.table.schema, change.table.name],
        "mode": change.mode,
        "key": change.key,
        "partition": change.partition.to_json() if change.partition else None,
        "allow_schema_change": change.allow_schema_change,
        "schema": batch.schema,
        "old_columns": batch.old_columns,
    }
    query = """
        INSERT INTO rejected_batch (id, table_key, file, base_snapshot, row_count, change, run_id, checks)
        SELECT coalesce(max(id), 0) + 1, %s, %s, %s, %s, %s, %s, %s FROM rejected_batch RETURNING id"""
    values = [change.table.key, batch.name, batch.base, batch.rows, Jsonb(saved), run_id, list(checks)]
    return int(scalar(db, query, values))


def decide(db: StateDb, id_: int, status: str, actor: str, snapshot: int | None = None) -> None:
    query = "UPDATE rejected_batch SET (status, decided_by, decided_at, snapshot) = (%s, %s, now(), %s) WHERE id = %s"
    db.execute(query, [status, actor, snapshot, id_])


def load(lake: Catalog, id_: int) -> Rejected:
    for found in _select(lake, "id = %s", id_):
        return found
    raise NotFoundError(f"There is no rejected batch {id_}. `dataq lake rejected` lists them.")


def list_batches(
    lake: Catalog, table: TableName | None = None, *, include_decided: bool = False
) -> list[Rejected]:
    """Return the held batches, newest first."""
    where = "true" if include_decided else "status = 'held'"
    return _select(lake, f"{where} AND table_key = %s", table.key) if table else _select(lake, where)


def is_superseded(lake: Catalog, batch: Batch) -> bool:
    """Whether the batch's table, or its partition, may have been written since."""
    own = batch.change.partition
    return not history.has_snapshot(lake, batch.base) or any(
        not own or not write.partition or own.overlaps(write.partition)
        for write in history.snapshots(lake, batch.change.table, after=batch.base)
    )


def _select(lake: Catalog, where: str, *values: object) -> list[Rejected]:
    with lake.database.connection() as db:
        rows = db.execute(f"SELECT * FROM rejected_batch WHERE {where} ORDER BY id DESC", values).fetchall()
    return [
        Rejected(r.id, _batch(lake, r), r.run_id, r.at, tuple(r.checks), r.status, r.snapshot, r.decided_by)
        for r in rows
    ]


def _batch(lake: Catalog, row: Any) -> Batch:
    saved = row.change
    partition = Partition.from_json(saved["partition"]) if saved["partition"] else None
    table, key = TableName(*saved["table"]), tuple(saved["key"])
    return Batch(
        WriteRequest(table, saved["mode"], key, partition, saved["allow_schema_change"]),
        lake.base_path + REJECTED + row.file,
        tuple((name, type_) for name, type_ in saved["schema"]),
        row.row_count,
        row.base_snapshot,
        tuple(saved["old_columns"]),
    )

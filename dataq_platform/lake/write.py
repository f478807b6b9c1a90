"""The only way that rows enter the lake."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import duckdb
from duckdb import DuckDBPyConnection

from dataq_platform.errors import DataQError, InputError, did_you_mean
from dataq_platform.lake import history
from dataq_platform.lake.change import Change, apply
from dataq_platform.lake.failures import explain
from dataq_platform.lake.incoming import open_incoming
from dataq_platform.lake.lake import Lake
from dataq_platform.lake.names import TableName, fold, quote
from dataq_platform.lake.partition import Partition

MODES = ("replace", "append", "merge")
Schema = tuple[tuple[str, str], ...]


@dataclass(frozen=True, slots=True)
class Written:
    table: TableName
    snapshot: int
    """The write's own snapshot or, if it changed nothing, one that shows the table as it is."""
    rows: int
    total_rows: int
    schema: Schema
    previous_schema: Schema | None
    """None when the table is new."""
    partition: Partition | None
    mode: str
    sql: str | None


def write(
    lake: Lake,
    table: TableName,
    data: object,
    *,
    mode: str = "replace",
    key: Sequence[str] = (),
    partition: Partition | None = None,
    run_id: str,
    allow_schema_change: bool = False,
) -> Written:
    """Write a frame, a relation or a SELECT's result in one transaction. On any error nothing changes."""
    with _naming(table):
        change = Change(
            table, mode, (key,) if isinstance(key, str) else tuple(key), partition, allow_schema_change
        )
        _check(change)
        # Without the lock, concurrent overwrites and merges both commit, and the rows double.
        with lake.database.lock(f"lake:{table.key}"), lake.writer() as connection:
            _make_schema(lake, connection, table.schema)
            previous = _schema(connection, table) if history.find_table(lake, table) else None
            before = history.current_snapshot(lake)
            connection.begin()
            with open_incoming(connection, data, change) as incoming:
                rows = apply(connection, change, incoming, exists=previous is not None)
            schema = _schema(connection, table)
            message = f"{mode} {table}" + (f" [{partition}]" if partition else "")
            stamp = history.stamp(table, run_id, mode, partition, rows=rows)
            connection.execute(
                "CALL ducklake_set_commit_message('lake', 'dataq', ?, extra_info => ?)", [message, stamp]
            )
            connection.commit()
            # DuckLake's own "last committed snapshot" may be another thread's.
            own = history.snapshots(lake, table, after=before, limit=1)
            total = (
                rows
                if change.is_whole
                else connection.sql(f"SELECT count(*) FROM {table.sql()}").fetchall()[0][0]
            )
    sql = data if isinstance(data, str) else None
    return Written(table, own[0].id if own else before, rows, total, schema, previous, partition, mode, sql)


def _check(change: Change) -> None:
    if change.mode not in MODES:
        hint = did_you_mean(str(change.mode), MODES) or f" Use one of: {', '.join(MODES)}."
        raise InputError(f'unknown mode "{change.mode}".{hint}')
    if change.mode == "merge" and not change.key:
        raise InputError("a merge needs the columns that identify a row. Name them in dataq/key.")
    if change.mode != "merge" and change.key:
        raise InputError(f"dataq/key is for merges, but the mode is {change.mode}. Set dataq/mode to merge.")
    if fold(change.table.schema) in ("information_schema", "pg_catalog"):
        raise InputError(f'the schema "{change.table.schema}" is DuckDB\'s own. Choose another.')


@contextmanager
def _naming(table: TableName) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        raise explain(error, f"Cannot write {table}") from None
    except DataQError as error:
        raise type(error)(f"Cannot write {table}: {error}") from None


def _make_schema(lake: Lake, connection: DuckDBPyConnection, schema: str) -> None:
    if all(fold(table.schema) != fold(schema) for table in history.tables(lake)):
        with lake.database.lock("lake"):
            connection.execute(f"CREATE SCHEMA IF NOT EXISTS lake.{quote(schema)}")


def _schema(connection: DuckDBPyConnection, table: TableName) -> Schema:
    relation = connection.sql(f"FROM {table.sql()}")
    return tuple(zip(relation.columns, map(str, relation.types), strict=True))

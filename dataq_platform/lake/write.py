"""The only way that rows enter the lake."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from dataq_platform.errors import InputError, UnavailableError, did_you_mean
from dataq_platform.lake import bulk, history
from dataq_platform.lake.batch import Batch, staged
from dataq_platform.lake.change import WritePlan, WriteRequest, apply, open_incoming, plan_change
from dataq_platform.lake.fallback import search_both
from dataq_platform.lake.frames import Deferred, types_if_empty, without_pandas
from dataq_platform.lake.lake import Lake
from dataq_platform.lake.names import Schema, TableName
from dataq_platform.lake.partition import KEY_COLUMN, Partition
from dataq_platform.storage.duckdb import translate_error
from dataq_platform.storage.quoting import fold, literal, quote

MODES = ("replace", "append", "merge")
_SMALL_ROWS, _SMALL_FILES = 200_000, 8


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


@dataclass(frozen=True, slots=True)
class ManualWrite:
    """Marks a manual write: a restore, or the publishing of a rejected batch."""

    restored_from: int | None = None
    rejected_batch: int | None = None
    action: str | None = None
    """What the history calls it, if that is not its mode."""
    check: Callable[[], None] = lambda: None
    """Raises if the write is no longer wanted. It is called under the table's lock."""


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
    write_checks: Callable[[Batch], None] | None = None,
    repair: ManualWrite | None = None,
    retried: bool = False,
) -> Written:
    """Write a frame, a relation or a SELECT's result in one transaction. On any error nothing changes.

    `write_checks` is called before the table is changed, and raises to reject the rows. With `retried`, an
    append that this run has already committed is not made again.
    """
    with _errors_naming_table(table):
        change = WriteRequest(
            table, mode, (key,) if isinstance(key, str) else tuple(key), partition, allow_schema_change
        )
        _check(change)
        data = without_pandas(data)
        # Without the lock, concurrent overwrites and merges both commit, and the rows double.
        with lake.database.verifiable_lock(f"lake:{table.key}") as confirm_lock, lake.writer() as connection:
            if repair:
                repair.check()
            if isinstance(data, Deferred):
                if (decided := data.decide(connection, table)) is None:
                    return _unchanged(lake, connection, change, history.current_snapshot(lake), 0, None)
                mode, data = decided
                change = replace(change, mode=mode)
            elif retried and (earlier := _earlier_append(lake, connection, change, run_id, data)):
                return earlier
            known = history.tables(lake)
            if all(fold(each.schema) != fold(table.schema) for each in known):
                _make_schema(lake, connection, table.schema)
            exists = any(each.key == table.key for each in known)
            exists = exists and not history.is_blank(lake, table)
            source = _in_place_of_empty(data, change, exists=exists)
            before = history.current_snapshot(lake)
            if lake.fallback:
                search_both(connection)
            connection.begin()
            # This opens the transaction in Postgres, so a restart that frees the lock fails the commit too.
            connection.execute("FROM ducklake_current_snapshot('lake')").fetchall()
            previous = _schema(connection, table) if exists else None
            with open_incoming(connection, source, table, partition) as incoming:
                plan = plan_change(connection, change, incoming, exists=exists)
                if change.replaces_all_rows and plan.schema == previous and _is_cheap_to_empty(lake, table):
                    plan = replace(plan, keeps_table=True)
                rows = _store(lake, connection, change, plan, data, before, write_checks)
            schema = _schema(connection, table)
            _stamp(connection, change, run_id, rows, repair)
            confirm_lock()
            connection.commit()
            # DuckLake's own "last committed snapshot" may be another thread's.
            own = history.snapshots(lake, table, after=before, limit=1)
            if rows and not own:  # COMMIT of an aborted transaction reports nothing.
                raise UnavailableError("the commit left no snapshot. Run it again.")
            total = history.row_count(lake, table) if plan.keeps_rows else rows
    sql = data if isinstance(data, str) else None
    return Written(table, own[0].id if own else before, rows, total, schema, previous, partition, mode, sql)


def _store(
    lake: Lake,
    connection: DuckDBPyConnection,
    change: WriteRequest,
    plan: WritePlan,
    data: object,
    base: int,
    write_checks: Callable[[Batch], None] | None,
) -> int:
    """Change the table inside the open transaction, and return how many rows were written."""
    frame = bulk.as_stored(connection, data, change, plan)
    if write_checks:
        with staged(lake, connection, change, plan, base, frame) as batch:
            write_checks(batch)
            if frame is None:
                return apply(connection, change, replace(plan, rows=batch.sql()))
            # The very files that were checked, so nothing is encoded twice.
            bulk.add(lake, connection, change, plan, (Path(path).read_bytes() for path in batch.paths))
    elif frame is None:
        return apply(connection, change, plan)
    else:
        bulk.add(lake, connection, change, plan, bulk.encoded(frame))
    return frame.height


def drop(lake: Lake, table: TableName, *, run_id: str) -> int:
    """Drop a table, and return the last snapshot that has it."""
    with _errors_naming_table(table), lake.database.lock(f"lake:{table.key}"), lake.writer() as connection:
        before = history.current_snapshot(lake)
        connection.begin().execute(f"DROP TABLE {table.sql()}")
        _stamp(connection, WriteRequest(table, "drop", (), None, False), run_id, 0, None)
        connection.commit()
    return before


def _in_place_of_empty(data: object, change: WriteRequest, *, exists: bool) -> object:
    """A frame made from no records has no columns, or none with a type. Return a query of no rows that fits."""
    if (types := types_if_empty(data)) is None or (exists and types):
        return data
    if exists:
        return f"FROM {change.table.sql()} LIMIT 0"
    # Text can hold any partition's key. The first write with rows gives the table its real columns.
    parts = change.partition.dimensions if change.partition else ()
    needed = {fold(name): name for name in (*change.key, *(part.column for part in parts)) if name}
    for name, type_ in types.items():
        if needed.pop(fold(name), None) and type_ in ("INTEGER", "DOUBLE"):
            types[name] = "VARCHAR"
    types |= dict.fromkeys(needed.values() or [KEY_COLUMN] * (not types), "VARCHAR")
    return f"SELECT {', '.join(f'NULL::{type_} AS {quote(name)}' for name, type_ in types.items())} LIMIT 0"


def _earlier_append(
    lake: Lake, connection: DuckDBPyConnection, change: WriteRequest, run_id: str, data: object
) -> Written | None:
    """Return this run's committed append, if any. A step can fail after its commit, and must not append twice."""
    table, is_append = change.table, change.mode == "append" and change.partition is None
    for own in history.snapshots(lake, table) if is_append else ():
        if own.run_id == run_id:
            sql = data if isinstance(data, str) else None
            return _unchanged(lake, connection, change, own.id, own.rows or 0, sql)
    return None


def _unchanged(
    lake: Lake,
    connection: DuckDBPyConnection,
    change: WriteRequest,
    snapshot: int,
    rows: int,
    sql: str | None,
) -> Written:
    schema, total = _schema(connection, change.table), history.row_count(lake, change.table)
    return Written(change.table, snapshot, rows, total, schema, schema, None, change.mode, sql)


def _is_cheap_to_empty(lake: Lake, table: TableName) -> bool:
    """Whether to empty the table rather than recreate it. Each table ever created slows loading the catalog."""
    # Emptying an empty table would leave no snapshot of the write.
    if (
        not 0 < history.row_count(lake, table) <= _SMALL_ROWS
        or history.file_count(lake, table) > _SMALL_FILES
    ):
        return False
    try:  # On another connection, since a lost file would abort the write's transaction.
        with lake.writer() as connection:
            connection.execute(f"SELECT sum(rowid) FROM {table.sql()}").fetchall()
    except duckdb.Error:
        return False
    return True


def _stamp(
    connection: DuckDBPyConnection, change: WriteRequest, run_id: str, rows: int, repair: ManualWrite | None
) -> None:
    action = "restore" if repair and repair.restored_from is not None else change.mode
    action = (repair and repair.action) or action
    more = {"restored_from": repair.restored_from, "rejected_batch": repair.rejected_batch} if repair else {}
    message = f"{action} {change.table}" + (f" [{change.partition}]" if change.partition else "")
    stamp = history.stamp(change.table, run_id, action, change.partition, rows=rows, **more)
    # Binding a parameter would make DuckDB import pandas, which takes longer than most writes.
    connection.execute(
        f"CALL ducklake_set_commit_message('lake', 'dataq', {literal(message)}, extra_info => {literal(stamp)})"
    )


def _check(change: WriteRequest) -> None:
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
def _errors_naming_table(table: TableName) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        raise translate_error(error, f"Cannot write {table}") from None
    except (InputError, UnavailableError) as error:
        raise type(error)(f"Cannot write {table}: {error}") from None


def _make_schema(lake: Lake, connection: DuckDBPyConnection, schema: str) -> None:
    with lake.database.lock("lake"):
        connection.execute(f"CREATE SCHEMA IF NOT EXISTS lake.{quote(schema)}")


def _schema(connection: DuckDBPyConnection, table: TableName) -> Schema:
    relation = connection.sql(f"FROM {table.sql()}")
    return tuple(zip(relation.columns, map(str, relation.types), strict=True))

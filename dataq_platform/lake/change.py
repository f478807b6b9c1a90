"""The data and statements of one write. The statements run in its transaction, and check rows as they stream past."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection, sqltypes
from duckdb.sqltypes import DuckDBPyType

from dataq_platform.errors import InputError, did_you_mean
from dataq_platform.lake.frames import ArrowStream, small_polars_chunks
from dataq_platform.lake.guard import names_table, nodes, parse_query
from dataq_platform.lake.names import Schema, TableName
from dataq_platform.lake.partition import KEY_COLUMN, Partition
from dataq_platform.lake.schema import (
    SCHEMA_CHANGE_HINT,
    LakeColumn,
    check_names,
    plan_columns,
    storable,
    type_conflict,
)
from dataq_platform.storage.quoting import fold, literal, quote

_MAINTENANCE_FUNCTIONS = (
    "ducklake_",
    "postgres_",
    "set_option",
    "set_commit_message",
    "merge_adjacent_files",
)


@dataclass(frozen=True, slots=True)
class Incoming:
    sql: str
    """For a FROM clause."""
    types: Mapping[str, DuckDBPyType]
    reads_target: bool


@contextmanager
def open_incoming(
    connection: DuckDBPyConnection, data: object, table: TableName, partition: Partition | None
) -> Iterator[Incoming]:
    if isinstance(data, str):
        query, tree = parse_query(data)
        for node in nodes(tree):
            if node.get("type") == "TABLE_FUNCTION":
                name = fold(node["function"].get("function_name", ""))
                if name.startswith(_MAINTENANCE_FUNCTIONS):
                    raise InputError(f"an asset's SQL only reads, so it cannot call {name}().")
        mentioned = any(_may_read_table(node, table) for node in nodes(tree))
        yield _with_partition_key(Incoming(f"({query})", _types(connection, query), mentioned), partition)
        return
    batches = ArrowStream(data)
    # Given the reader itself, DuckDB would wrap it in a scanner that reads ahead without bound.
    connection.register("dataq_incoming", batches.reader().__arrow_c_stream__())
    try:
        source = "temp.main.dataq_incoming"
        types = _types(connection, f"FROM {source}")
        with small_polars_chunks(data):
            yield _with_partition_key(Incoming(source, types, False), partition)
    except duckdb.Error:
        if batches.failure:
            raise batches.failure from None
        raise


def _may_read_table(node: dict[str, Any], table: TableName) -> bool:
    if names_table(node, table):
        return True
    # These take their tables as text.
    return fold(node.get("function_name", "")) in ("query", "query_table")


def _types(connection: DuckDBPyConnection, query: str) -> dict[str, DuckDBPyType]:
    relation = connection.sql(query)
    check_names(relation.columns)
    return dict(zip(relation.columns, relation.types, strict=True))


def _with_partition_key(incoming: Incoming, partition: Partition | None) -> Incoming:
    """Add the column that records the key of a partition which names no column."""
    unnamed = [part for part in partition.dimensions if part.column is None] if partition else []
    if not unnamed:
        return incoming
    if len(unnamed) > 1 or len(unnamed[0].keys) != 1:
        raise InputError(
            "nothing says which partition each row belongs to. Name the column that holds the key in "
            "dataq/partition_column."
        )
    kept = {name: type_ for name, type_ in incoming.types.items() if fold(name) != KEY_COLUMN}
    selected = [*map(quote, kept), f"{literal(unnamed[0].keys[0])} AS {KEY_COLUMN}"]
    sql = f"(SELECT {', '.join(selected)} FROM {incoming.sql})"
    return Incoming(sql, kept | {KEY_COLUMN: sqltypes.VARCHAR}, incoming.reads_target)


_STAGED = "temp.main.dataq_staged"


@dataclass(frozen=True, slots=True)
class WriteRequest:
    table: TableName
    mode: str
    key: tuple[str, ...]
    partition: Partition | None
    allow_schema_change: bool

    @property
    def replaces_all_rows(self) -> bool:
        """Whether it replaces the whole table."""
        return self.mode == "replace" and self.partition is None


@dataclass(frozen=True, slots=True)
class WritePlan:
    columns: Sequence[LakeColumn]
    rows: str
    """The query of the new rows in the table's types. It can be run once, and raises an error on an invalid row."""
    keeps_rows: bool
    """Whether any existing row may remain after the write."""
    keeps_table: bool
    """Whether the stored table is changed, rather than a new one made."""
    rewrites: bool
    """Whether the kept rows are written again."""

    @property
    def schema(self) -> Schema:
        return tuple((column.name, str(column.type)) for column in self.columns)


def plan_change(
    connection: DuckDBPyConnection, change: WriteRequest, incoming: Incoming, *, exists: bool
) -> WritePlan:
    target = change.table.sql()
    stored: dict[str, DuckDBPyType] = {}
    if exists and not (change.replaces_all_rows and change.allow_schema_change):
        relation = connection.sql(f"FROM {target}")
        stored = dict(zip(relation.columns, relation.types, strict=True))
    keeps, is_narrower = exists and not change.replaces_all_rows, False
    if exists and change.partition and change.allow_schema_change and change.mode != "merge":
        replaced = change.partition.condition({name: str(type_) for name, type_ in stored.items()}).sql(
            "duckdb"
        )
        others = f"(FROM {target} WHERE ({replaced}) IS NOT TRUE)"
        keeps = _any(connection, others, "true")
        # A column that the data lacks stays, as nulls, for as long as another partition has values in it.
        lacking = [name for name in stored if fold(name) not in map(fold, incoming.types)]
        needed = {
            name: stored[name] for name in lacking if _any(connection, others, f"{quote(name)} IS NOT NULL")
        }
        stored = {
            name: type_ for name, type_ in stored.items() if keeps and (name not in lacking or name in needed)
        }
        nulls = "".join(f", NULL::{type_} AS {quote(name)}" for name, type_ in needed.items())
        incoming = Incoming(
            f"(SELECT *{nulls} FROM {incoming.sql})", {**incoming.types, **needed}, incoming.reads_target
        )
        is_narrower = len(needed) < len(lacking)
    columns = plan_columns(stored, incoming.types, lambda condition: _any(connection, target, condition))
    rows = f"SELECT {', '.join(map(_cast_column, columns))} FROM {incoming.sql}"
    if change.partition:
        scope = change.partition.condition({c.name: str(c.type) for c in columns}).sql("duckdb")
        rows = f"FROM ({rows}) WHERE CASE WHEN {scope} THEN true ELSE {_outside_partition_error(change.partition)} END"
    if change.mode == "merge" or incoming.reads_target:
        # A merge reads its rows twice, and SQL that reads the table must see it as it was:
        # after CREATE OR REPLACE, even AT (VERSION) finds no rows.
        connection.execute(f"CREATE TEMP TABLE {_STAGED} AS {rows}")
        rows = f"FROM {_STAGED}"
    if change.mode == "merge":
        _check_key(connection, change.key, columns)
    rewrites = is_narrower or any(column.needs_new_files for column in columns)
    return WritePlan(columns, rows, keeps_rows=keeps, keeps_table=keeps, rewrites=rewrites)


def apply(connection: DuckDBPyConnection, change: WriteRequest, plan: WritePlan) -> int:
    """Change the table, and return how many rows were written."""
    prepare_table(connection, change, plan)
    return _insert(connection, change.table.sql(), plan.rows)


def prepare_table(connection: DuckDBPyConnection, change: WriteRequest, plan: WritePlan) -> None:
    """Give the table its new columns, and take out the rows that the write replaces."""
    target = change.table.sql()
    if not plan.keeps_table:
        # Unlike DELETE this scans nothing, and works when an old file is lost. Old snapshots stay readable.
        _create(connection, target, plan.columns)
        return
    if not plan.keeps_rows:
        connection.execute(f"DELETE FROM {target}")
        return
    _alter_columns(connection, target, plan)
    types = dict(plan.schema)
    scope = [f"({change.partition.condition(types).sql('duckdb')})"] if change.partition else []
    if change.mode == "merge":
        # Unlike EXISTS, a join skips the files and row groups that lie outside the range of the new keys.
        # Their bounds leave out NaN, so `* 1` keeps a floating-point key from being looked up in them.
        floats = {fold(name) for name, type_ in types.items() if type_ in ("FLOAT", "DOUBLE")}
        keys = {f"dataq_key_{at}": name for at, name in enumerate(change.key)}
        new = ", ".join(f"{quote(name)} AS {alias}" for alias, name in keys.items())
        same = [f"old.{quote(name)}{' * 1' * (fold(name) in floats)} = new.{a}" for a, name in keys.items()]
        connection.execute(
            f"DELETE FROM {target} AS old USING (SELECT {new} FROM {_STAGED}) AS new "
            f"WHERE {' AND '.join(scope + same)}"
        )
    elif scope:
        connection.execute(f"DELETE FROM {target} WHERE {scope[0]}")


def replaced_rows_condition(change: WriteRequest, types: Mapping[str, str], new_rows: str) -> str | None:
    """Return the condition on an existing row, aliased `old`, under which a partial write deletes it."""
    tests = [change.partition.condition(types).sql("duckdb")] if change.partition else []
    if change.mode == "merge":
        same = " AND ".join(f"old.{quote(name)} = new.{quote(name)}" for name in change.key)
        tests.append(f"EXISTS (FROM {new_rows} AS new WHERE {same})")
    return " AND ".join(f"({test})" for test in tests) or None


def _insert(connection: DuckDBPyConnection, target: str, rows: str) -> int:
    # DuckLake's threads shuffle rows, even after ORDER BY. A window makes one thread stream them in order.
    statement = f"INSERT INTO {target} BY NAME FROM ({rows}) QUALIFY row_number() OVER () > 0"
    return int(connection.execute(statement).fetchall()[0][0])


def _any(connection: DuckDBPyConnection, table: str, condition: str) -> bool:
    return bool(connection.execute(f"SELECT 1 FROM {table} WHERE {condition} LIMIT 1").fetchall())


def _cast_column(column: LakeColumn) -> str:
    """Select a column in the table's type. A plain cast would turn 1.7 into 2 silently."""
    name = quote(column.name)
    if str(column.incoming) == str(column.type):
        return name
    cast = f"TRY_CAST({name} AS {column.type})"
    lossy = f"TRY_CAST({cast} AS {column.incoming}) IS DISTINCT FROM {name}"
    problem = f'column "{column.name}" is {column.incoming}, and {column.type} cannot hold its value '
    advice, conflict_case = ".", ""
    if column.stored is not None:
        differs = f'column "{column.name}" is {column.stored} in the table but {column.incoming} in the data'
        problem, advice = f"{differs}, and cannot hold the value ", f". Cast it. {SCHEMA_CHANGE_HINT}"
        # This message shows no value, since the first one that is read may not be the cause of the new type.
        conflicts = type_conflict(name, column.type, storable(column.incoming, column.name))
        conflict_case = f"WHEN {conflicts} THEN error({literal(differs + advice)})"
    refusal = f"error({literal(problem)} || left({name}::VARCHAR, 80) || {literal(advice)})"
    return f"CASE WHEN {lossy} THEN {refusal} {conflict_case} ELSE {cast} END AS {name}"


def _outside_partition_error(partition: Partition) -> str:
    names = [part.column or KEY_COLUMN for part in partition.dimensions]
    values = ", ".join(
        f"{literal(quote(name) + ' = ')} || coalesce(left({quote(name)}::VARCHAR, 80), 'NULL')"
        for name in names
    )
    end = literal(f" is outside partition {partition}. Return only the rows of the partition being written.")
    return f"error('a row with ' || concat_ws(' and ', {values}) || {end})"


def _check_key(connection: DuckDBPyConnection, key: Sequence[str], columns: Sequence[LakeColumn]) -> None:
    names = [column.name for column in columns]
    for name in key:
        if fold(name) not in map(fold, names):
            raise InputError(
                f'the merge key "{name}" is not a column of the data.{did_you_mean(name, names)}'
            )
        if _any(connection, _STAGED, f"{quote(name)} IS NULL"):
            raise InputError(f'the merge key "{name}" is null in some rows, which could never be matched.')
    listed = ", ".join(map(quote, key))
    shown = f"left(concat_ws(', ', {listed}), 200)"
    repeats = f"SELECT {shown}, count(*) FROM {_STAGED} GROUP BY {listed} HAVING count(*) > 1 LIMIT 1"
    for value, count in connection.execute(repeats).fetchall():
        raise InputError(
            f"the merge key {listed} has duplicates: {count:,} rows share one. Keep one of each.\nIt is {value}."
        )


def _create(connection: DuckDBPyConnection, target: str, columns: Sequence[LakeColumn]) -> None:
    definitions = ", ".join(f"{quote(column.name)} {column.type}" for column in columns)
    connection.execute(f"CREATE OR REPLACE TABLE {target} ({definitions})")


def _alter_columns(connection: DuckDBPyConnection, target: str, plan: WritePlan) -> None:
    columns = plan.columns
    if plan.rewrites:
        kept = ", ".join(quote(column.name) for column in columns if column.stored is not None)
        connection.execute(f"CREATE TEMP TABLE dataq_kept AS SELECT {kept} FROM {target}")
        _create(connection, target, columns)
        _insert(connection, target, "FROM temp.main.dataq_kept")
        return
    for column in columns:
        if column.stored is None:
            connection.execute(f"ALTER TABLE {target} ADD COLUMN {quote(column.name)} {column.type}")
        elif str(column.stored) != str(column.type):
            connection.execute(
                f"ALTER TABLE {target} ALTER COLUMN {quote(column.name)} SET TYPE {column.type}"
            )

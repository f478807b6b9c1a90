"""The statements of one write. They run inside its transaction, and check the rows as they stream past."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from duckdb import DuckDBPyConnection, sqltypes
from duckdb.sqltypes import DuckDBPyType

from dataq_platform.errors import InputError, did_you_mean
from dataq_platform.lake.incoming import Incoming
from dataq_platform.lake.names import TableName, fold, literal, quote
from dataq_platform.lake.partition import KEY_COLUMN, Partition
from dataq_platform.lake.schema import Column, common_type, plan_columns, settled, storable

_STAGED = "temp.main.dataq_staged"


@dataclass(frozen=True, slots=True)
class Change:
    table: TableName
    mode: str
    key: tuple[str, ...]
    partition: Partition | None
    allow_schema_change: bool

    @property
    def is_whole(self) -> bool:
        """Whether no stored row outlives it."""
        return self.mode == "replace" and self.partition is None


def apply(connection: DuckDBPyConnection, change: Change, incoming: Incoming, *, exists: bool) -> int:
    """Change the table, and return how many rows were written."""
    target = change.table.sql()
    stored: dict[str, DuckDBPyType] = {}
    if exists and not (change.is_whole and change.allow_schema_change):
        relation = connection.sql(f"FROM {target}")
        stored = dict(zip(relation.columns, relation.types, strict=True))
    blank = _blank_columns(connection, target, stored, incoming.types)
    columns = plan_columns(stored, incoming.types, blank)
    rows = f"SELECT {', '.join(map(_converted, columns))} FROM {incoming.sql}"
    scope = "true"
    if change.partition:
        scope = change.partition.condition({column.name: str(column.type) for column in columns}).sql(
            "duckdb"
        )
        rows = f"FROM ({rows}) WHERE CASE WHEN {scope} THEN true ELSE {_stray(change.partition)} END"
    if change.mode == "merge" or (exists and incoming.reads_target):
        # A merge reads its rows twice, and SQL that reads the table must see it as it was.
        connection.execute(f"CREATE TABLE {_STAGED} AS {rows}")
        rows = f"FROM {_STAGED}"
    if change.mode == "merge":
        _check_key(connection, change.key, columns)
    if change.is_whole or not exists:
        # Unlike DELETE this scans nothing, and works when an old file is lost. Old snapshots stay readable.
        definitions = ", ".join(f"{quote(column.name)} {column.type}" for column in columns)
        connection.execute(f"CREATE OR REPLACE TABLE {target} ({definitions})")
    else:
        _evolve(connection, target, columns, blank)
        if change.mode == "merge":
            same = " AND ".join(f"old.{quote(name)} = new.{quote(name)}" for name in change.key)
            matched = f"EXISTS (FROM {_STAGED} AS new WHERE {same})"
            connection.execute(f"DELETE FROM {target} AS old WHERE ({scope}) AND {matched}")
        elif change.partition:
            connection.execute(f"DELETE FROM {target} WHERE {scope}")
    return int(connection.execute(f"INSERT INTO {target} BY NAME {rows}").fetchall()[0][0])


def _blank_columns(
    connection: DuckDBPyConnection,
    target: str,
    stored: Mapping[str, DuckDBPyType],
    incoming: Mapping[str, DuckDBPyType],
) -> list[str]:
    """Return the columns whose type changes but that hold no value yet, so that their type was only a guess."""
    arriving = {fold(name): storable(type_, name) for name, type_ in incoming.items()}
    return [
        name
        for name, old in stored.items()
        if fold(name) in arriving
        and common_type(old, arriving[fold(name)]) is None
        and not connection.execute(
            f"SELECT 1 FROM {target} WHERE {quote(name)} IS NOT NULL LIMIT 1"
        ).fetchall()
    ]


def _converted(column: Column) -> str:
    """Select a column in the table's type. A plain cast would turn 1.7 into 2 in silence."""
    name = quote(column.name)
    if str(column.incoming) == str(column.type):
        return name
    cast = f"TRY_CAST({name} AS {column.type})"
    if column.incoming == sqltypes.SQLNULL:
        return f"{cast} AS {name}"
    start = literal(f'column "{column.name}" is {column.type} in the table, which cannot hold the value ')
    refusal = f"error({start} || left({name}::VARCHAR, 80) || '.')"
    same = f"TRY_CAST({cast} AS {settled(column.incoming)}) IS NOT DISTINCT FROM {name}"
    return f"CASE WHEN {same} THEN {cast} ELSE {refusal} END AS {name}"


def _stray(partition: Partition) -> str:
    names = [part.column or KEY_COLUMN for part in partition.dimensions]
    values = ", ".join(
        f"{literal(quote(name) + ' = ')} || coalesce(left({quote(name)}::VARCHAR, 80), 'NULL')"
        for name in names
    )
    end = literal(f" is outside partition {partition}. Return only the rows of the partition being written.")
    return f"error('a row with ' || concat_ws(' and ', {values}) || {end})"


def _check_key(connection: DuckDBPyConnection, key: Sequence[str], columns: Sequence[Column]) -> None:
    names = [column.name for column in columns]
    for name in key:
        if fold(name) not in map(fold, names):
            raise InputError(
                f'the merge key "{name}" is not a column of the data.{did_you_mean(name, names)}'
            )
        if connection.execute(f"SELECT 1 FROM {_STAGED} WHERE {quote(name)} IS NULL LIMIT 1").fetchall():
            raise InputError(f'the merge key "{name}" is null in some rows, which could never be matched.')
    listed = ", ".join(map(quote, key))
    shown = f"left(concat_ws(', ', {listed}), 200)"
    repeats = f"SELECT {shown}, count(*) FROM {_STAGED} GROUP BY {listed} HAVING count(*) > 1 LIMIT 1"
    for value, count in connection.execute(repeats).fetchall():
        raise InputError(
            f"the merge key {listed} has duplicates: {count:,} rows have {value}. Keep one of each."
        )


def _evolve(
    connection: DuckDBPyConnection, target: str, columns: Sequence[Column], blank: Sequence[str]
) -> None:
    for column in columns:
        name = quote(column.name)
        if column.name in blank:
            connection.execute(f"ALTER TABLE {target} DROP COLUMN {name}")
        if column.stored is None or column.name in blank:
            connection.execute(f"ALTER TABLE {target} ADD COLUMN {name} {column.type}")
        elif str(column.stored) != str(column.type):
            connection.execute(f"ALTER TABLE {target} ALTER COLUMN {name} SET TYPE {column.type}")

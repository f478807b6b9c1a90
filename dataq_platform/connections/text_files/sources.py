"""Several text files as one table of text, joined by column name."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import duckdb

from dataq_platform.config.text_files import ReadOptions
from dataq_platform.connections.text_files.delimited import read_delimited
from dataq_platform.connections.text_files.files import TextFile
from dataq_platform.connections.text_files.json_lines import read_like_first_lines
from dataq_platform.connections.text_files.json_records import (
    json_start,
    merge_structures,
    read_json,
)
from dataq_platform.connections.text_files.raw import Holds, RawColumn, RawTable
from dataq_platform.errors import InputError
from dataq_platform.storage.quoting import fold, literal


@dataclass(frozen=True, slots=True)
class Sources:
    parts: tuple[str, ...]
    """One query for each file, all with the same columns: c0, c1 and so on, then `blank`."""
    columns: tuple[RawColumn, ...]
    files: tuple[TextFile, ...]
    delimiters: set[str | None]
    notes: tuple[str, ...]
    from_first_lines: bool


def open_sources(
    connection: duckdb.DuckDBPyConnection,
    prepared: Sequence[TextFile],
    null_values: Sequence[str],
    options: ReadOptions,
    *,
    rewrite: bool,
) -> Sources:
    """Without `rewrite`, files are taken to be regular throughout, and a query raises where one is not."""
    # Writers such as Spark leave an empty part where a task had no rows.
    files = [file for file in prepared if file.path.stat().st_size] or prepared
    names = {file.name for file in files}
    notes = [f"{file.name}: is empty, and adds no rows." for file in prepared if file.name not in names]
    alone = len(files) == 1 and not null_values
    tables = [_read_file(connection, file, options, rewrite, alone) for file in files]
    for file, table in zip(files, tables, strict=True):
        notes += [
            f"{file.name}: {note}" if len(prepared) > 1 else note for note in (*file.notes, *table.notes)
        ]
    if not any(table.columns for table in tables):
        raise InputError(
            " ".join([f"{files[0].name}: holds no records, so it has no columns.", *tables[0].notes])
        )
    columns: dict[str, RawColumn] = {}
    for column in (column for table in tables for column in table.columns):
        columns[fold(column.name)] = _merge_columns(columns.get(fold(column.name), column), column)
    for file, table in zip(files, tables, strict=True):
        own = {fold(column.name) for column in table.columns}
        if own and (
            lacking := [
                column.name for key, column in columns.items() if key not in own and not column.unnamed
            ]
        ):
            notes.append(f'{file.name}: has no column "{lacking[0]}", which is null for its rows.')
    parts = tuple(_select_by_name(table, list(columns), null_values) for table in tables)
    return Sources(
        parts,
        tuple(columns.values()),
        tuple(files),
        {table.delimiter for table in tables},
        tuple(notes),
        any(table.from_first_lines for table in tables),
    )


def _read_file(
    connection: duckdb.DuckDBPyConnection, file: TextFile, options: ReadOptions, rewrite: bool, alone: bool
) -> RawTable:
    try:
        if start := json_start(file):
            if (
                start == "{"
                and not (rewrite or options.records)
                and (quick := read_like_first_lines(connection, file, nested=alone))
            ):
                return quick
            return read_json(connection, file, start, options.records)
        return read_delimited(connection, file, options, rewrite=rewrite)
    except UnicodeError:
        raise InputError(
            f"{file.name}: is not valid UTF-8 throughout. Name its encoding in read.encoding."
        ) from None


def _merge_columns(first: RawColumn, later: RawColumn) -> RawColumn:
    if first.holds is Holds.NOTHING or later.holds is Holds.NOTHING:
        return replace(later, name=first.name) if first.holds is Holds.NOTHING else first
    nested = merge_structures(first.nested, later.nested) if first.nested and later.nested else None
    nested = None if nested == "JSON" else nested
    return replace(first, holds=first.holds if first.holds is later.holds else Holds.ANYTHING, nested=nested)


def _select_by_name(table: RawTable, keys: Sequence[str], null_values: Sequence[str]) -> str:
    own = {fold(column.name): f"c{at}" for at, column in enumerate(table.columns)}
    if null_values:
        listed = ", ".join(map(literal, null_values))
        own = {key: f"CASE WHEN {cell} NOT IN ({listed}) THEN {cell} END" for key, cell in own.items()}
    cells = ", ".join(f"{own.get(key, 'NULL::VARCHAR')} AS c{at}" for at, key in enumerate(keys))
    return f"SELECT {cells}, blank FROM ({table.sql}) AS file"


def union(parts: Sequence[str]) -> str:
    """Join queries as a balanced tree, since DuckDB limits how deep one may be."""
    middle = len(parts) // 2
    return f"({union(parts[:middle])}) UNION ALL ({union(parts[middle:])})" if middle else parts[0]

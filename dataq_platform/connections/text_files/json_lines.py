"""Reading a long file of JSON Lines in one pass, on the guess that every line is like the first ones.

Where one is not, the query raises `InvalidInputException`, and the file is read by `json_records` instead.
"""

import json
import shutil
from dataclasses import replace
from typing import Any

import duckdb

from dataq_platform.connections.text_files.files import HEAD_BYTES, MAX_RECORD_BYTES, TextFile
from dataq_platform.connections.text_files.json_records import column_of, read_fields, records_in
from dataq_platform.connections.text_files.raw import RawTable, distinct_names
from dataq_platform.limits import MAX_JSON_DEPTH, refuse_deep_json
from dataq_platform.storage.quoting import literal, quote

LONG_BYTES = 2**20
_FIRST_LINES = 2000
_TEMPLATE_KEY = "dataq_template_record"
_RAISE = "error('unlike the first lines')"
_OR_RAISE = f"WHEN {{0}} IS NOT NULL THEN {_RAISE} END"


class _IrregularError(Exception):
    """The first lines do not show what a nested value holds."""


def read_like_first_lines(
    connection: duckdb.DuckDBPyConnection, file: TextFile, *, nested: bool
) -> RawTable | None:
    """With `nested`, lists and objects are allowed. They come typed, so no other file can join them."""
    with file.path.open("rb") as stream:
        *lines, _ = stream.read(HEAD_BYTES).split(b"\n", _FIRST_LINES)
    if file.path.stat().st_size < LONG_BYTES or sum(map(bool, map(bytes.strip, lines))) < 2:
        return None
    refuse_deep_json([head := b"\n".join(lines)], file.name)
    (sample := file.path.with_suffix(".first")).write_bytes(head)
    try:
        fields = read_fields(connection, records_in(sample, "newline_delimited"), file.name)
        cells = [
            f"{_cell(quote(key), structure)} AS c{at}" for at, (key, structure) in enumerate(fields.items())
        ]
    except (duckdb.InvalidInputException, _IrregularError):
        return None
    columns = [column_of(key, structure) for key, structure in fields.items()]
    *names, marker = distinct_names([*fields, _TEMPLATE_KEY])[0]
    if not fields or names != list(fields) or (not nested and any(column.nested for column in columns)):
        return None
    # DuckDB refuses an unknown key only if it has detected the columns itself, and it would round 1.5 to fit a
    # column of integers. So it is first shown one record in which every value is text. That record heads a copy,
    # since DuckDB with two threads reads each of two files on only one.
    with (copy := file.path.with_suffix(".headed")).open("wb") as target, file.path.open("rb") as stream:
        target.write(json.dumps(_as_text(fields | {marker: ""})).encode() + b"\n")
        shutil.copyfileobj(stream, target, HEAD_BYTES)
    rows = (
        f"read_json({literal(str(copy))}, format = 'newline_delimited', compression = 'uncompressed', "
        "hive_partitioning = false, records = true, sample_size = 1, map_inference_threshold = -1, "
        f"maximum_object_size = {MAX_RECORD_BYTES})"
    )
    sql = f"SELECT {', '.join(cells)}, {_false_or_raise(fields)} AS blank FROM {rows} WHERE {quote(marker)} IS NULL"
    typed = tuple(replace(column, is_typed=bool(column.nested)) for column in columns)
    return RawTable(sql, typed, None, from_first_lines=True)


def _false_or_raise(fields: dict[str, Any]) -> str:
    """Return SQL that raises for a row that may be a bare `null`, or may have deep JSON in place of a string."""
    deep = "".join(
        f" WHEN strlen({text}) > {2 * MAX_JSON_DEPTH} AND {text}[1] IN ('[', '{{') THEN {_RAISE}"
        for text in (quote(key) for key, structure in fields.items() if structure in ("VARCHAR", "JSON"))
    )
    filled = "".join(f" WHEN {quote(key)} IS NOT NULL THEN false" for key in fields)
    return f"CASE{deep}{filled} ELSE {_RAISE} END"


def _as_text(structure: Any) -> Any:
    if isinstance(structure, dict):
        return {key: _as_text(part) for key, part in structure.items()}
    return [_as_text(structure[0])] if isinstance(structure, list) else "text"


def _cell(value: str, structure: Any) -> str:
    if structure == "NULL":
        return f"CASE WHEN false THEN '' {_OR_RAISE.format(value)}"
    return _typed(value, structure) if isinstance(structure, dict | list) else value


def _typed(value: str, structure: Any) -> str:
    """Return SQL that gives each text inside a nested value its type, and raises if that would change it."""
    if isinstance(structure, list):
        return f"list_transform({value}, lambda item: {_typed('item', structure[0])})"
    if structure in ("NULL", "JSON", {}):
        raise _IrregularError
    if isinstance(structure, dict):
        parts = (
            f"{literal(key)}: {_typed(f'{value}[{literal(key)}]', part)}" for key, part in structure.items()
        )
        packed = f"CASE WHEN {value} IS NOT NULL THEN {{{', '.join(parts)}}} END"
        return value if set(map(str, structure.values())) == {"VARCHAR"} else packed
    if structure == "VARCHAR":
        return value
    cast = f"TRY_CAST({value} AS {structure})"
    fits = f"{cast}::VARCHAR = {value}"
    if structure == "DOUBLE":
        fits = rf"regexp_full_match({value}, '-?(0|[1-9]\d*)(\.\d+)?(e-?\d+)?')"
    return f"CASE WHEN {fits} THEN {cast} {_OR_RAISE.format(value)}"

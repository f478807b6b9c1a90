"""JSON records: one a line, one after another, in an array, or in a list inside a wrapper object."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import duckdb

from dataq_platform.connections.text_files.files import HEAD_BYTES, MAX_RECORD_BYTES, TextFile
from dataq_platform.connections.text_files.raw import MAX_COLUMNS, Holds, RawColumn, RawTable, distinct_names
from dataq_platform.errors import InputError
from dataq_platform.limits import refuse_deep_json
from dataq_platform.storage.duckdb import one_line
from dataq_platform.storage.quoting import fold, literal

_COMMENT = r"[ \t]*(?:```|//|#).*"
_START = re.compile(rf'(?:\s|(?:{_COMMENT})[\r\n])*+(\{{\s*["}}]|\[(?:\s|{_COMMENT})*+(?:\{{|\]\s*$))')
# json_structure is slow, so flat records do without it.
_SHAPES = """
    SELECT DISTINCT keys, types,
        CASE WHEN len(keys) = 0 THEN to_json(nullif(json_type(json), 'OBJECT'))
            WHEN list_has_any(types, ['OBJECT', 'ARRAY']) THEN json_structure(json) END
    FROM (SELECT json, json_keys(json) AS keys, json_type(json, '$.*') AS types FROM {records})"""
_NUMBERS = ("BIGINT", "UBIGINT", "HUGEINT", "DOUBLE")
_MOST_FIELDS = 200
_DEEPEST = 20
_LOCATE_BYTES = 64 * 2**20
_MAX_WRAPPER_BYTES = 2**30


def json_start(file: TextFile) -> str | None:
    """Return `[` or `{` for a file of JSON records, whatever it is called."""
    if file.is_sheet:
        return None
    with file.open() as stream:
        head = stream.read(65536).replace("\r", "\n")
    if found := _START.match(head):
        return found[1][0]
    if re.search(r"(?i)\.(nd)?jsonl?(\.\w+)?$", file.name) and not re.search(r"(?i)\.[ct]sv$", file.name):
        problem = f'it starts with "{head.strip()[:20]}"' if head.strip() else "the file is empty"
        raise InputError(f"{file.name}: should hold JSON objects, one a line or in an array, but {problem}.")
    return None


def read_json(connection: duckdb.DuckDBPyConnection, file: TextFile, start: str, key: str | None) -> RawTable:
    """Read the file as it is, and repair it only if DuckDB refuses it. `key` is `read.records`."""
    form = "array" if start == "[" else "unstructured"
    _refuse_deep_nesting(file)
    try:
        if start == "{":
            # One object a line is the only form that DuckDB reads in parallel.
            with suppress(duckdb.InvalidInputException):
                return _read(connection, file, "newline_delimited", key)
        with suppress(duckdb.InvalidInputException):
            return _read(connection, file, form, key)
        _refuse_deep_nesting(file := _repair(file, start))
        return _read(connection, file, form, key)
    except RecursionError:
        raise InputError(f"{file.name}: a record is nested too deeply to be read.") from None
    except duckdb.InvalidInputException as error:
        raise _syntax_error(file, start, error) from None


def _refuse_deep_nesting(file: TextFile) -> None:
    with file.path.open("rb") as stream:
        refuse_deep_json(iter(lambda: stream.read(HEAD_BYTES), b""), file.name)


def _read(connection: duckdb.DuckDBPyConnection, file: TextFile, form: str, key: str | None) -> RawTable:
    # A wrapper object is as large as its file.
    largest = min(file.path.stat().st_size, _MAX_WRAPPER_BYTES) if form == "unstructured" else 0
    records = records_in(file.path, form, largest)
    records, notes = (records, []) if form == "array" else _unwrap(connection, records, file.name, key)
    if not (fields := read_fields(connection, records, file.name)):
        return RawTable("SELECT false AS blank LIMIT 0", (), None, tuple(notes))
    keys = list(fields)
    names, renamed = distinct_names(keys)
    pointers = ", ".join(_pointer([key]) for key in keys)
    cells = ", ".join(f"cells[{at + 1}] AS c{at}" for at in range(len(keys)))
    extracted = f"SELECT json_extract_string(json, [{pointers}]) AS cells FROM {records}"
    sql = f"SELECT {cells}, false AS blank FROM ({extracted})"
    columns = (column_of(name, fields[key]) for name, key in zip(names, keys, strict=True))
    return RawTable(sql, tuple(columns), None, (*notes, *renamed))


def records_in(path: Path, form: str, largest: int = 0) -> str:
    """Return SQL for a file's records, each as the text `json`."""
    return (
        f"read_json_objects({literal(str(path))}, format = '{form}', compression = 'uncompressed', "
        f"hive_partitioning = false, maximum_object_size = {max(largest, MAX_RECORD_BYTES)})"
    )


def read_fields(connection: duckdb.DuckDBPyConnection, records: str, name: str) -> dict[str, Any]:
    """Return the structure under each key. Deep JSON must have been refused before."""
    fields: dict[str, Any] = {}
    result = connection.execute(_SHAPES.format(records=records))
    while batch := result.fetchmany(1000):
        for own, types, nested in batch:
            _add_fields(fields, json.loads(nested) if nested else dict(zip(own, types, strict=True)), name)
    if not fields:
        return {}
    first = json.loads(
        connection.execute(f"SELECT json_keys(json)::JSON FROM {records} LIMIT 1").fetchall()[0][0]
    )
    # DISTINCT gives no order, and a file must read the same each time.
    return {key: fields[key] for key in [*first, *sorted(fields)]}


def _unwrap(
    connection: duckdb.DuckDBPyConnection, objects: str, name: str, key: str | None
) -> tuple[str, list[str]]:
    """Return SQL for the records, which may be a list inside the file's only object, and notes."""
    if key == "." or (key is None and re.search(r"(?i)\.(jsonl|ndjson)(\.\w+)?$", name)):
        return objects, []
    first = connection.execute(f"SELECT json_structure(json) FROM (FROM {objects} LIMIT 2)").fetchall()
    if not first or (key is None and len(first) > 1):
        return objects, []
    found = dict(_possible_rows(json.loads(first[0][0])))
    lists = {".".join(path): path for path in found}
    choices = ", ".join(f'"{path}"' for path in lists) or "no key"
    if key is not None and key not in lists:
        raise InputError(f'{name}: read.records names "{key}", but there is a list or null under {choices}.')
    if key is None and not any(found.values()):
        return objects, ["The file is one JSON object with no list of records, and was read as one row."]
    if key is None and len(lists) > 1:
        raise InputError(
            f"{name}: the rows could be under any of {choices}. Beside the checks, set "
            '`read: {records: …}` to one, or to "." to read the whole object as one row.'
        )
    notes = [] if key else [f"The rows are the list under {choices}; read.records overrides this."]
    pointer = _pointer(lists[key or next(iter(lists))])
    return (
        f"(SELECT unnest(json_extract(json_extract(json, {pointer}), '$[*]')) AS json FROM {objects})",
        notes,
    )


_KEYS_OF_ROWS = ("data", "items", "records", "result", "results", "rows", "value")
"""A null under one of these is an answer with no rows. Any other, such as `"next": null`, says nothing."""


def _possible_rows(structure: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], bool]]:
    """Yield the path of each list, or null in place of one, and whether it is a list that holds objects or is empty."""
    if isinstance(structure, dict):
        for key, value in structure.items():
            yield from _possible_rows(value, (*path, key))
    elif path and isinstance(structure, list):
        yield path, isinstance(structure[0], dict) or structure[0] == "NULL"
    elif path and structure == "NULL" and path[-1].lower() in _KEYS_OF_ROWS:
        yield path, False


def _pointer(path: Sequence[str]) -> str:
    """Return a JSON Pointer as an SQL string."""
    return literal("".join("/" + key.replace("~", "~0").replace("/", "~1") for key in path))


def _add_fields(fields: dict[str, Any], structure: Any, name: str) -> None:
    if not isinstance(structure, dict):
        found = "arrays" if structure == "ARRAY" else "bare values"
        raise InputError(f"{name}: has rows that are {found}, not objects. Each should be a JSON object.")
    for key, value in structure.items():
        fields[key] = merge_structures(fields.get(key, "NULL"), value)
    if len(fields) > MAX_COLUMNS:
        raise InputError(f"{name}: has more than the limit of {MAX_COLUMNS:,} columns.")


def merge_structures(old: Any, new: Any, depth: int = 0) -> Any:
    """Return the structure that holds both. `JSON` holds anything."""
    if depth > _DEEPEST:
        return "JSON"
    if new == "NULL":
        return old
    if isinstance(new, list) and (old == "NULL" or isinstance(old, list)):
        return [merge_structures(old[0] if isinstance(old, list) else "NULL", new[0], depth + 1)]
    if isinstance(new, dict) and (old == "NULL" or isinstance(old, dict)):
        known = old if isinstance(old, dict) else {}
        both = known | {
            key: merge_structures(known.get(key, "NULL"), part, depth + 1) for key, part in new.items()
        }
        fits = "" not in both and len(set(map(fold, both))) == len(both) <= _MOST_FIELDS
        return dict(sorted(both.items())) if fits else "JSON"
    if old in _NUMBERS and new in _NUMBERS and old != new:
        return "DOUBLE" if "DOUBLE" in (old, new) else "HUGEINT"
    return new if old in ("NULL", new) else "JSON"


def column_of(name: str, structure: Any) -> RawColumn:
    if isinstance(structure, list | dict):
        return RawColumn(name, nested=structure)
    if structure in _NUMBERS:
        return RawColumn(name, Holds.NUMBERS)
    return RawColumn(name, {"VARCHAR": Holds.STRINGS, "NULL": Holds.NOTHING}.get(structure, Holds.ANYTHING))


def _repair(file: TextFile, start: str) -> TextFile:
    """Copy the file without comments, Markdown fences and trailing commas. Each line keeps its number."""
    target = file.path.with_suffix(".repaired")
    with file.open() as stream:
        first = next((line.strip() for line in stream if line.lstrip().startswith(start)), "")
    one_a_line = start == "{" and first.endswith(("}", "},"))
    with file.open() as stream, target.open("w", encoding="utf-8") as out:
        for line in stream:
            text = line.rstrip("\r\n\x1a \t").lstrip("\ufeff\x1e")
            if one_a_line and text.startswith("{") and text.endswith("},"):
                text = text[:-1]
            out.write("\n" if re.match(_COMMENT, text) else f"{text}\n")
    with target.open("r+b") as out:
        out.seek(end := max(0, target.stat().st_size - 4096))
        tail = re.sub(rb",(\s*\]\s*)$", rb" \1", out.read())
        out.seek(end)
        out.write(tail)
    return replace(file, path=target)


def _syntax_error(file: TextFile, start: str, error: duckdb.Error) -> InputError:
    """Find the line of a syntax error, which DuckDB does not give."""
    with file.open() as stream:
        text = stream.read(_LOCATE_BYTES)
    decoder, at, space = json.JSONDecoder(), 0, re.compile(r"\s*")
    try:
        while len(text) < _LOCATE_BYTES and (gap := space.match(text, at)) and (at := gap.end()) < len(text):
            at = decoder.raw_decode(text, at)[1]
    except json.JSONDecodeError as found:
        line = text.count("\n", 0, at if start == "{" else min(found.pos, len(text.rstrip()))) + 1
        return InputError(f"{file.name}:{line}: not valid JSON: {found.msg.removesuffix(' at')}.")
    except (RecursionError, ValueError):
        pass
    # The JSON may be valid, and only beyond what DuckDB reads.
    cause = one_line(error).replace(str(file.path), file.name).replace("Malformed JSON", "It stopped")
    return InputError(f"{file.name}: DuckDB cannot read this JSON. {cause}")

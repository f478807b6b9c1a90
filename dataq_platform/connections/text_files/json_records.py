"""JSON Lines, a JSON array of objects, or objects one after another."""

import json
import re
from dataclasses import replace
from typing import Any

import duckdb

from dataq_platform.connections.text_files.files import MAX_RECORD_BYTES, TextFile
from dataq_platform.connections.text_files.raw import MAX_COLUMNS, Holds, RawColumn, RawTable, distinct_names
from dataq_platform.errors import InputError
from dataq_platform.lake.failures import one_line
from dataq_platform.lake.names import fold, literal

_ASIDE = r"[ \t]*(?:```|//|#).*"
_START = re.compile(rf'(?:\s|(?:{_ASIDE})[\r\n])*+(\{{\s*["}}]|\[(?:\s|{_ASIDE})*+(?:\{{|\]\s*$))')
# json_structure is slow, so flat records do without it.
_SHAPES = """
    SELECT DISTINCT keys, types,
        CASE WHEN len(keys) = 0 OR list_has_any(types, ['OBJECT', 'ARRAY']) THEN json_structure(json) END
    FROM (SELECT json, json_keys(json) AS keys, json_type(json, '$.*') AS types FROM {records})"""
_NUMBERS = ("BIGINT", "UBIGINT", "HUGEINT", "DOUBLE")
_MOST_FIELDS = 200
_DEEPEST = 20
_LOCATE_BYTES = 64 * 2**20


def json_start(file: TextFile) -> str | None:
    """Return `[` or `{` for a file of JSON records, whatever it is called."""
    with file.open() as stream:
        head = stream.read(65536).replace("\r", "\n")
    if found := _START.match(head):
        return found[1][0]
    if re.search(r"(?i)\.(nd)?jsonl?(\.\w+)?$", file.name) and not re.search(r"(?i)\.[ct]sv$", file.name):
        problem = f'it starts with "{head.strip()[:20]}"' if head.strip() else "the file is empty"
        raise InputError(f"{file.name}: should hold JSON objects, one a line or in an array, but {problem}.")
    return None


def read_json(
    connection: duckdb.DuckDBPyConnection, file: TextFile, start: str, *, careful: bool
) -> RawTable:
    if careful or file.encoding != "utf-8" or file.notes:
        file = _rewrite(file, start)
    form = "array" if start == "[" else "unstructured" if careful else "newline_delimited"
    records = (
        f"read_json_objects({literal(str(file.path))}, format = '{form}', compression = 'uncompressed', "
        f"hive_partitioning = false, maximum_object_size = {MAX_RECORD_BYTES})"
    )
    fields: dict[str, Any] = {}
    try:
        result = connection.execute(_SHAPES.format(records=records))
        while batch := result.fetchmany(1000):
            for own, types, nested in batch:
                _add(fields, json.loads(nested) if nested else dict(zip(own, types, strict=True)), file.name)
    except RecursionError:
        raise InputError(f"{file.name}: a record is nested too deeply to be read.") from None
    except duckdb.InvalidInputException as error:
        if not careful:
            raise
        raise _locate(file, start, error) from None
    if not fields:
        raise InputError(f"{file.name}: holds no records, so it has no columns.")
    first = json.loads(
        connection.execute(f"SELECT json_keys(json)::JSON FROM {records} LIMIT 1").fetchall()[0][0]
    )
    # DISTINCT gives no order, and a file must read the same each time.
    keys = [*dict.fromkeys(first), *sorted(fields.keys() - set(first))]
    names, notes = distinct_names(keys)
    pointers = ", ".join(literal("/" + key.replace("~", "~0").replace("/", "~1")) for key in keys)
    cells = ", ".join(f"cells[{at + 1}] AS c{at}" for at in range(len(keys)))
    extracted = f"SELECT json_extract_string(json, [{pointers}]) AS cells FROM {records}"
    sql = f"SELECT {cells}, false AS blank FROM ({extracted})"
    columns = (_column(name, fields[key]) for name, key in zip(names, keys, strict=True))
    return RawTable(sql, tuple(columns), None, tuple(notes))


def _add(fields: dict[str, Any], structure: Any, name: str) -> None:
    if not isinstance(structure, dict):
        raise InputError(f"{name}: every record should be a JSON object, but one is a list or a bare value.")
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


def _column(name: str, structure: Any) -> RawColumn:
    if isinstance(structure, list | dict):
        return RawColumn(name, nested=structure)
    if structure in _NUMBERS:
        return RawColumn(name, Holds.NUMBERS)
    return RawColumn(name, {"VARCHAR": Holds.STRINGS, "NULL": Holds.NOTHING}.get(structure, Holds.ANYTHING))


def _rewrite(file: TextFile, start: str) -> TextFile:
    """Copy the file as UTF-8 without comments, fences and spare commas. Each line keeps its number."""
    target = file.path.with_suffix(".tidy")
    with file.open() as stream, target.open("w", encoding="utf-8") as out:
        for line in stream:
            text = line.rstrip("\r\n\x1a \t").lstrip("\ufeff\x1e")
            if start == "{" and text.startswith("{") and text.endswith("},"):
                text = text[:-1]
            out.write("\n" if re.match(_ASIDE, text) else f"{text}\n")
    with target.open("r+b") as out:
        out.seek(end := max(0, target.stat().st_size - 4096))
        tail = re.sub(rb",(\s*\]\s*)$", rb" \1", out.read())
        out.seek(end)
        out.write(tail)
    return replace(file, path=target, encoding="utf-8")


def _locate(file: TextFile, start: str, error: duckdb.Error) -> InputError:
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
    return InputError(f"{file.name}: not valid JSON: {one_line(error).replace(str(file.path), file.name)}")

"""Scripts from a file: one `.sql` script, or JSON Lines with one script on each line."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

from dataq_platform.errors import InputError
from dataq_platform.limits import PAST_JSON_LIMITS
from dataq_platform.lineage.sql.dialects import dialect_name
from dataq_platform.lineage.sql.limits import MAX_CHARACTERS
from dataq_platform.lineage.sql.parsed import Parsed
from dataq_platform.lineage.sql.script import parse_script
from dataq_platform.text import decode

_CACHED_SCRIPTS = 4096
_CACHED_LENGTH = 50_000
_TEXT_KEYS = ("sql", "dialect", "default_database", "default_schema")


@dataclass(frozen=True, slots=True)
class Script:
    """One script of a file, as `read_scripts` yields it.

    Attributes:
        line: Its line in a JSON Lines file, else 1.
        record: That line's whole JSON object, for callers that want its other keys.
        parsed: Its lineage.

    Example:
        failed = [script.line for script in read_scripts("log.jsonl") if script.parsed.error]
    """

    line: int
    record: dict[str, Any]
    parsed: Parsed


def parse_file(path: str | Path, dialect: str | None = None) -> list[Parsed]:
    """Return the lineage of each script in a file. Raise `InputError` if the file cannot be read.

    Args:
        path: One `.sql` script, or JSON Lines with a script under `sql` on each line.
        dialect: The dialect of scripts whose line names none.

    Example:
        (parsed,) = parse_file("load.sql", dialect="snowflake")
    """
    return [script.parsed for script in read_scripts(path, dialect)]


def read_scripts(path: str | Path, dialect: str | None = None) -> Iterator[Script]:
    """Like `parse_file`, but yield one script at a time, with its line and its JSON object.

    Args:
        path: One `.sql` script, or JSON Lines with a script under `sql` on each line.
        dialect: The dialect of scripts whose line names none.

    Example:
        for script in read_scripts("log.jsonl"):
            print(script.line, script.parsed.targets)
    """
    dialect = dialect_name(dialect)
    path = Path(path)
    try:
        with path.open("rb") as file, decode(file, str(path), errors="replace") as lines:
            lines.reconfigure(newline=None)
            head = []
            for line in lines:
                head.append(line)
                if line.strip():
                    break
            if _is_json_lines(path, "".join(head)):
                yield from _json_lines(chain(head, lines), dialect)
            else:
                sql = "".join(head) + lines.read(MAX_CHARACTERS + 1)
                yield Script(1, {"sql": sql}, parse_script(sql, dialect=dialect))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _is_json_lines(path: Path, head: str) -> bool:
    suffix = path.suffix.lower()
    return suffix in (".jsonl", ".ndjson", ".json") or (suffix != ".sql" and head.lstrip().startswith("{"))


def _json_lines(lines: Iterator[str], dialect: str) -> Iterator[Script]:
    cached = lru_cache(_CACHED_SCRIPTS)(_parse)
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        record: dict[str, Any] = {}
        try:
            record = _record(line)
            own, database, schema = (record.get(key) for key in _TEXT_KEYS[1:])
            tables = tuple((name, tuple(columns)) for name, columns in (record.get("tables") or {}).items())
            parsed = (cached if len(line) <= _CACHED_LENGTH else _parse)(
                record["sql"], own or dialect, database, schema, tables
            )
            if parsed.error:
                parsed = replace(parsed, error=f"line {number}: in its SQL, {parsed.error}")
        except InputError as error:
            parsed = Parsed(error=f"line {number}: {error}")
        yield Script(number, record, parsed)


def _parse(
    sql: str,
    dialect: str,
    database: str | None,
    schema: str | None,
    tables: tuple[tuple[str, tuple[str, ...]], ...],
) -> Parsed:
    return parse_script(
        sql, dialect=dialect, default_database=database, default_schema=schema, tables=dict(tables)
    )


def _record(line: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON ({getattr(error, 'msg', PAST_JSON_LIMITS)})") from None
    if not isinstance(record, dict) or not isinstance(record.get("sql"), str):
        raise InputError('expected an object with the text of a script under "sql"')
    for key in _TEXT_KEYS:
        if not isinstance(record.get(key), str | None):
            raise InputError(f'"{key}" must be text')
    tables = record.get("tables") or {}
    if not isinstance(tables, dict) or not all(
        isinstance(columns, list) and all(isinstance(column, str) for column in columns)
        for columns in tables.values()
    ):
        raise InputError('"tables" must map each table to a list of its column names')
    return record

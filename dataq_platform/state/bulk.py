"""Writing and deleting many rows at once, and making values storable in Postgres."""

import hashlib
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Any, TypeVar

import orjson
import psycopg

from dataq_platform.errors import InputError
from dataq_platform.state.database import Database, StateDb, scalar

_STORED_AT_ONCE = 1000
_DELETED_AT_ONCE = 20_000
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_BAD_VALUE = (
    *(psycopg.DataError, psycopg.IntegrityError, psycopg.errors.ProgramLimitExceeded),
    *(psycopg.errors.StatementTooComplex, InputError, ValueError, TypeError, ArithmeticError, RecursionError),
)
T = TypeVar("T")


def storable(text: str) -> str:
    """Return the text without NUL and lone surrogates, which Postgres cannot hold."""
    return _UNSTORABLE.sub("\ufffd", text)


def shortened(text: str, size: int) -> str:
    """Return storable text of at most `size` bytes. A cut one ends in a digest, so that two stay apart."""
    data = storable(text).encode()
    if len(data) <= size:
        return data.decode()
    return f"{data[: size - 17].decode(errors='ignore')}~{hashlib.sha256(data).hexdigest()[:16]}"


def store_what_fits(
    db: StateDb, items: Sequence[T], store: Callable[[Sequence[T]], object]
) -> list[tuple[T, str]]:
    """Store the items in order, together if possible. Return those whose values were refused, each with why."""
    try:
        with db.transaction():
            store(items)
        return []
    except _BAD_VALUE as error:
        if len(items) <= 1:
            return [(item, str(error).partition("\n")[0][:200] or type(error).__name__) for item in items]
    half = len(items) // 2
    return store_what_fits(db, items[:half], store) + store_what_fits(db, items[half:], store)


def commit_in_batches(
    database: Database, store: Callable[[StateDb, Sequence[T]], object], items: Sequence[T]
) -> None:
    """Store the items in many short transactions."""
    for start in range(0, len(items), _STORED_AT_ONCE):
        database.commit(lambda db: store(db, items[start : start + _STORED_AT_ONCE]))  # noqa: B023


def as_json(value: Any) -> str:
    """Return JSON that `jsonb` accepts, for a `%s::jsonb` parameter. NaN and infinity become null."""
    try:
        text = orjson.dumps(value, default=str).decode()
        if "\\u0000" not in text:
            return text
    except TypeError:
        pass
    return orjson.dumps(_cleaned(value), default=str).decode()


def _cleaned(value: Any) -> Any:
    match value:
        case str():
            return storable(value)
        case int() if not -(2**63) <= value < 2**64:
            return str(value)
        case dict():
            return {storable(str(key)): _cleaned(item) for key, item in value.items()}
        case list() | tuple():
            return [_cleaned(item) for item in value]
    return value


def copy_rows(db: StateDb, target: str, rows: Iterable[Sequence[Any]]) -> None:
    """COPY into `target`, which is a table and its column list."""
    with db.cursor().copy(f"COPY {target} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


def delete_old_rows(database: Database, table: str, where: str, before: datetime, *, dry_run: bool) -> int:
    """Delete the rows that match `where`, which calls the row `x` and may use `%(before)s`. Return the count."""
    old, parameters = f"FROM {table} x WHERE {where}", {"before": before}
    with database.connection() as db:
        due = int(scalar(db, f"SELECT count(*) {old}", parameters))
    if dry_run:
        return due
    deleted = 0
    for _ in range(0, due, _DELETED_AT_ONCE):  # In batches, so that no transaction is long.
        with database.write() as db:
            batch = (
                f"DELETE FROM {table} WHERE ctid = ANY(ARRAY(SELECT x.ctid {old} LIMIT {_DELETED_AT_ONCE}))"
            )
            deleted += db.execute(batch, parameters).rowcount
    return deleted

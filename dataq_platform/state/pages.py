"""Keyset pagination and capped counts. Neither slows down as a table grows."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import orjson

from dataq_platform.errors import InputError
from dataq_platform.state.database import StateDb

T = TypeVar("T")
COUNT_CAP = 1000


@dataclass(frozen=True, slots=True)
class Page(Generic[T]):
    items: list[T]
    next: str | None
    """The cursor of the following page."""


def page_of(rows: Sequence[T], limit: int, key: Callable[[T], Sequence[Any]]) -> Page[T]:
    """Make a page from up to `limit + 1` rows. `key` gives a row's sort key, which becomes the cursor."""
    cursor = base64.urlsafe_b64encode(orjson.dumps(key(rows[limit - 1]))) if len(rows) > limit else None
    return Page(list(rows[:limit]), (cursor and cursor.decode().rstrip("=")) or None)


def read_cursor(cursor: str | None, *types: type) -> list[Any] | None:
    if not cursor:
        return None
    try:
        key = orjson.loads(base64.urlsafe_b64decode(f"{cursor}=="))
    except ValueError:
        key = None
    if not isinstance(key, list) or tuple(map(type, key)) != types:
        raise InputError('The cursor is not one that this list gave. Pass "next" from the page before.')
    return key


def capped_count(db: StateDb, source: str, parameters: Any = None) -> int:
    """Count the rows of a FROM clause, and stop at `COUNT_CAP`."""
    query = f"SELECT count(*) FROM (SELECT FROM {source} LIMIT {COUNT_CAP}) counted"
    return int(db.execute(query, parameters, prepare=False).fetchall()[0][0])


def distinct_values(db: StateDb, table: str, value: str, where: str, limit: int) -> list[str]:
    """List distinct values by skipping through an index, which Postgres does not do for DISTINCT."""
    first = f"SELECT {value} FROM {table} WHERE {where}"
    rows = db.execute(
        f"""WITH RECURSIVE hop(value) AS (
                ({first} ORDER BY 1 LIMIT 1)
                UNION ALL SELECT ({first} AND {value} > hop.value ORDER BY 1 LIMIT 1) FROM hop WHERE value IS NOT NULL)
            SELECT value FROM hop WHERE value IS NOT NULL LIMIT %s""",
        [limit],
    )
    return [row.value for row in rows]

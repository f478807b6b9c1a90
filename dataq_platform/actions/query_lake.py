"""Running a person's query on the lake."""

from dataclasses import dataclass
from typing import Any

import duckdb

from dataq_platform.actions.project import Project
from dataq_platform.lake.failures import explain
from dataq_platform.lake.guard import check_query, time_limit


@dataclass(frozen=True, slots=True)
class Answer:
    columns: tuple[str, ...]
    """Distinct: a repeated name gets a suffix."""
    rows: list[tuple[Any, ...]]
    truncated: bool


def query_lake(project: Project, sql: str, *, timeout: float, limit: int) -> Answer:
    """Return the first `limit` rows of one read-only query."""
    query = check_query(sql)
    try:
        with project.lake.reader() as connection, time_limit(connection, timeout):
            result = connection.execute(f"SELECT * FROM ({query})")
            rows = result.fetchmany(limit + 1)
            return Answer(tuple(column[0] for column in result.description), rows[:limit], len(rows) > limit)
    except duckdb.Error as error:
        raise explain(error, "The query failed") from None

"""Suites as their recorded results show them."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from dataq_platform.access.rules import Scope
from dataq_platform.results.history import SELECT_RESULTS, as_result
from dataq_platform.results.result import Result, Status
from dataq_platform.state.bulk import as_json, storable
from dataq_platform.state.database import StateDb, scalar
from dataq_platform.state.pages import Page, page_of, read_cursor

MOST_SUITES = 100_000
_CHECKS_A_HOP = 100
_STATUSES = ("critical", "fail", "warn", "error", "skip", "pass")
_RANK = "array_position(ARRAY['critical', 'fail', 'warn', 'error', 'skip', 'pass'], status)"
"""Spelled exactly as in the index on `known_check`, so that Postgres uses the index."""


class RecordedCheck(NamedTuple):
    """A live check, with its newest result."""

    asset_id: int
    group_id: int
    last: Result
    status: Status
    """That of its worst failing partition, or else of its last result."""


class SuiteStanding(NamedTuple):
    worst: str | None
    """The status of the suite's worst check. It is `skip` only if all are skipped, and None if it has none."""
    last_at: datetime | None


def standings(db: StateDb, suites: Sequence[str]) -> dict[str, SuiteStanding]:
    live = "SELECT status FROM known_check WHERE suite = s.suite AND NOT retired"
    rows = db.execute(
        f"""SELECT s.suite, CASE WHEN worst.status = 'skip' THEN ({live} ORDER BY {_RANK} DESC LIMIT 1)
                ELSE worst.status END AS worst,
                (SELECT max(last_at) FROM known_check WHERE suite = s.suite) AS last_at
            FROM unnest(%s::text[]) s(suite) LEFT JOIN LATERAL ({live} ORDER BY {_RANK} LIMIT 1) worst ON true""",
        [list(suites)],
    )
    return {row.suite: SuiteStanding(row.worst, row.last_at) for row in rows}


def suite_names(db: StateDb, after: str = "", limit: int = MOST_SUITES) -> list[str]:
    """Return the first names after one, in the order in which Python sorts them."""
    # Each hop through the index takes in many small suites at once, and steps over the rest of a large one.
    batch = f"""ARRAY(SELECT DISTINCT name FROM (SELECT suite COLLATE "C" AS name FROM known_check
        WHERE NOT retired AND suite COLLATE "C" > {{}} ORDER BY 1 LIMIT {_CHECKS_A_HOP}) checks ORDER BY 1)"""
    query = f"""WITH RECURSIVE hop(names) AS (
            SELECT {batch.format("%s")}
            UNION ALL SELECT {batch.format("names[cardinality(names)]")} FROM hop WHERE cardinality(names) > 0)
        SELECT ARRAY(SELECT unnest(names) FROM hop LIMIT %s)"""
    return list(scalar(db, query, [storable(after), limit]))


def live_suites(db: StateDb, names: Collection[str]) -> list[str]:
    """Return those of the suites that have a live check."""
    query = """SELECT suite FROM unnest(%s::text[]) s(suite)
               WHERE (SELECT true FROM known_check WHERE suite = s.suite AND NOT retired LIMIT 1)"""
    return [row.suite for row in db.execute(query, [list(names)])]


def has_results(db: StateDb, suite: str) -> bool:
    return bool(db.execute(_newest("%(suite)s"), {"suite": suite}).rowcount)


def _newest(suite: str, limit: int = 1, where: str = "true") -> str:
    """Return a query for a suite's newest results.

    It says BETWEEN because with `=`, Postgres may scan all suites' results backwards, which is slow for a
    quiet suite.
    """
    own = f'({suite} COLLATE "C")'
    return f"""SELECT * FROM result r WHERE r.suite BETWEEN {own} AND {own} AND {where}
        ORDER BY r.suite DESC, r.seq DESC LIMIT {limit}"""


def tallies(db: StateDb, suites: Sequence[str], cap: int) -> dict[str, dict[str, Any]]:
    """Count each suite's checks by status, worst first and up to `cap`, and say when it last reported."""
    # With a limit that it cannot see, Postgres follows the index. It would else sort all of a huge suite's checks.
    rows = db.execute(
        f"""SELECT s.suite, (SELECT json_object_agg(status, n) FROM (SELECT status, count(*) AS n FROM (
                    SELECT status FROM known_check WHERE suite = s.suite AND NOT retired
                    ORDER BY {_RANK} LIMIT (SELECT %s)) worst GROUP BY 1) counted) AS checks,
                (SELECT max(last_at) FROM known_check WHERE suite = s.suite) AS last_at
            FROM unnest(%s::text[]) s(suite)""",
        [cap, list(suites)],
    )
    return {
        row.suite: {"checks": {s: (row.checks or {}).get(s, 0) for s in _STATUSES}, "last_at": row.last_at}
        for row in rows
    }


def suite_checks(db: StateDb, suite: str, *, cursor: str | None, limit: int) -> Page[RecordedCheck]:
    """List a suite's checks, worst first."""
    after = read_cursor(cursor, int, int, str) or [0, 0, ""]
    rows = db.execute(
        f"""SELECT r.*, a.namespace, a.name, a.group_id, k.rank, k.status AS shown FROM (
                SELECT *, {_RANK} AS rank FROM known_check
                WHERE suite = %s AND NOT retired AND ({_RANK}, asset_id, name) > (%s, %s, %s)
                ORDER BY rank, asset_id, name LIMIT %s) k
            JOIN asset a ON a.id = k.asset_id, LATERAL (
                SELECT * FROM result WHERE asset_id = k.asset_id AND check_name = k.name AND suite = %s
                ORDER BY at DESC, seq DESC LIMIT 1) r
            ORDER BY k.rank, k.asset_id, k.name""",
        [suite, *after, limit + 1, suite],
    ).fetchall()
    page = page_of(rows, limit, lambda row: [row.rank, row.asset_id, row.check_name])
    return Page(
        [RecordedCheck(row.asset_id, row.group_id, as_result(row), Status(row.shown)) for row in page.items],
        page.next,
    )


def list_results(
    db: StateDb,
    scope: Scope,
    *,
    group_id: int | None = None,
    check: str | None = None,
    cursor: str | None,
    limit: int,
) -> Page[Result]:
    """List results, the last recorded first."""
    after = read_cursor(cursor, int)
    where = ["r.seq < %(after)s" if after else "true", "r.check_name = %(check)s" if check else "true"]
    last = f"ORDER BY r.seq DESC LIMIT {limit + 1}"
    if group_id is not None:
        where += ["true" if scope is None else "r.suite = ANY(%(scope)s)"]
        query = f"""SELECT r.*, a.namespace, a.name
            FROM asset a, LATERAL (SELECT * FROM result WHERE asset_id = a.id OFFSET 0) r
            WHERE a.group_id = %(group)s AND {" AND ".join(where)} {last}"""
    elif scope is None:
        query = f"{SELECT_RESULTS} WHERE {' AND '.join(where)} {last}"
    else:
        query = f"""SELECT r.*, a.namespace, a.name FROM unnest(%(scope)s::text[]) s(suite),
            LATERAL ({_newest("s.suite", limit + 1, " AND ".join(where))}) r JOIN asset a ON a.id = r.asset_id {last}"""
    values = {"after": after and after[0], "check": check, "group": group_id, "scope": scope}
    page = page_of(db.execute(query, values, prepare=False).fetchall(), limit, lambda row: [row.seq])
    return Page([as_result(row) for row in page.items], page.next)


def suites_of_checks(db: StateDb, checks: Sequence[tuple[str, str]]) -> set[str]:
    """Return the suites that these checks belong to. Each is given as an asset's match key and a check's name."""
    rows = db.execute(
        """SELECT DISTINCT k.suite FROM json_array_elements(%s::json) key,
               LATERAL (SELECT group_id FROM asset WHERE match_key = key ->> 0 OFFSET 0) named,
               LATERAL (SELECT id FROM asset WHERE group_id = named.group_id OFFSET 0) a,
               LATERAL (SELECT suite FROM known_check WHERE asset_id = a.id AND name = key ->> 1 AND NOT retired
                        OFFSET 0) k""",
        [as_json(list(checks))],
    )
    return {row.suite for row in rows}

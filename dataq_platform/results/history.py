"""Results in Postgres."""

import time
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

from dataq_platform.catalog.asset import StoredAsset
from dataq_platform.catalog.identity import AssetId
from dataq_platform.config.secrets import redact
from dataq_platform.results.result import Result, Status, fields_from_details
from dataq_platform.state.bulk import as_json, copy_rows, delete_old_rows, storable
from dataq_platform.state.database import Database, StateDb, scalar
from dataq_platform.telemetry.gauges import Gauge, read_gauge

_COLUMNS = (
    "suite, id, at, run_id, asset_id, check_name, kind, status, metric, observed, failing_rows, total_rows, "
    "partition, message, columns, details"
)
SELECT_RESULTS = "SELECT r.*, a.namespace, a.name FROM result r JOIN asset a ON a.id = r.asset_id"


def only_new(db: StateDb, results: Sequence[Result]) -> list[Result]:
    """Return the results, in order, whose id is neither stored nor earlier in the list."""
    fresh: dict[tuple[str, str], Result] = {}
    for result in results:
        fresh.setdefault((storable(result.suite), storable(result.id)), result)
    known = db.execute(
        """SELECT r.suite, r.id FROM json_array_elements(%s::json) key,
               LATERAL (SELECT suite, id FROM result WHERE suite = key ->> 0 AND id = key ->> 1 LIMIT 1) r""",
        [as_json(list(fresh))],
    )
    for key in known:
        del fresh[key.suite, key.id]
    return list(fresh.values())


def reused_id(db: StateDb, results: Sequence[Result]) -> str | None:
    """Return an error if a result has the id of one for another check or partition. It would be dropped as a repeat."""
    first = load_results(db, {(result.suite, result.id) for result in results})
    for result in results:
        other = first.setdefault((result.suite, result.id), result)
        if (other.asset, other.check, other.partition) != (result.asset, result.check, result.partition):
            return (
                f'The id "{result.id}" of {result.check} on {result.asset.name} is also that of another check\'s '
                f'or partition\'s result in the suite "{result.suite}". Give each result an id of its own.'
            )
    return None


def only_unjudged(db: StateDb, results: Sequence[Result]) -> list[Result]:
    """Return the newest result of each check and partition that has no verdict yet."""
    newest = {
        (r.asset.namespace, r.asset.name, r.check, r.partition or ""): r
        for r in sorted(results, key=lambda r: r.at)
    }
    judged = db.execute(
        """SELECT key FROM jsonb_array_elements(%s::jsonb) key
           JOIN asset a ON (a.namespace, a.name) = (key ->> 0, key ->> 1)
           JOIN verdict v ON (v.asset_id, v.check_name, v.partition) = (a.id, key ->> 2, key ->> 3)""",
        [as_json(list(newest))],
    )
    for row in judged:
        del newest[tuple(row.key)]
    return list(newest.values())


def store_results(db: StateDb, results: Sequence[Result], stored: Mapping[AssetId, StoredAsset]) -> None:
    rows = (
        (
            *(r.suite, r.id, r.at, r.run_id, stored[r.asset].id, r.check, r.kind, r.status.value, r.metric),
            None if r.observed is None else as_json(r.observed),
            *(r.failing_rows, r.total_rows, r.partition, r.message),
            list(r.columns) if r.columns else None,
            as_json(details) if (details := r.stored_details()) else None,
        )
        for r in results
    )
    copy_rows(db, f"result ({_COLUMNS})", rows)


def as_result(row: Any) -> Result:
    """Build a result from a row of `SELECT_RESULTS`."""
    return Result(
        id=row.id,
        at=row.at,
        suite=row.suite,
        run_id=row.run_id,
        asset=AssetId(row.namespace, row.name),
        check=row.check_name,
        kind=row.kind,
        status=Status(row.status),
        metric=row.metric,
        observed=row.observed,
        failing_rows=row.failing_rows,
        total_rows=row.total_rows,
        partition=row.partition,
        message=row.message,
        columns=tuple(row.columns or ()),
        **fields_from_details(row.details),
    )


def load_result(db: StateDb, suite: str, result_id: str) -> Result | None:
    row = db.execute(f"{SELECT_RESULTS} WHERE r.suite = %s AND r.id = %s", [suite, result_id]).fetchone()
    return as_result(row) if row else None


def load_results(db: StateDb, keys: Collection[tuple[str, str]]) -> dict[tuple[str, str], Result]:
    """Return the stored ones of these results, by suite and id."""
    rows = db.execute(
        f"""SELECT r.* FROM json_array_elements(%s::json) key,
                LATERAL ({SELECT_RESULTS} WHERE suite = key ->> 0 AND r.id = key ->> 1 LIMIT 1) r""",
        [as_json(list(keys))],
    )
    return {(row.suite, row.id): as_result(row) for row in rows}


def results_of_runs(db: StateDb, run_ids: Sequence[str]) -> list[Result]:
    rows = db.execute(f"{SELECT_RESULTS} WHERE r.run_id = ANY(%s) ORDER BY r.seq", [list(run_ids)])
    return [as_result(row) for row in rows]


def check_history(db: StateDb, group_id: int, check: str, *, until: datetime, limit: int) -> list[Result]:
    """Return a check's last results up to a time, oldest first."""
    rows = db.execute(
        """SELECT r.*, a.namespace, a.name FROM asset a, LATERAL (
               SELECT * FROM result WHERE asset_id = a.id AND check_name = %(check)s AND at <= %(until)s
               ORDER BY at DESC LIMIT %(limit)s) r
           WHERE a.group_id = %(group)s ORDER BY r.at DESC, r.seq DESC LIMIT %(limit)s""",
        {"group": group_id, "check": check, "until": until, "limit": limit},
    )
    return [as_result(row) for row in reversed(rows.fetchall())]


def last_pass(
    db: StateDb, group_id: int, check: str, *, before: datetime, partition: str | None
) -> Result | None:
    """Return a check's last pass on this partition. If it never passed there, return that of the nearest
    earlier one.
    """
    earlier = [
        r for r in check_history(db, group_id, check, until=before, limit=1000) if r.status is Status.PASS
    ]
    nearest = [r for r in earlier if r.partition and partition and r.partition <= partition]
    return max(nearest, key=lambda r: (r.partition, r.at)) if nearest else earlier[-1] if earlier else None


def latest_results(
    db: StateDb, group_id: int, *, until: datetime, partition: str | None = None
) -> list[Result]:
    """Return the newest result of each of an asset's checks. With a `partition`, skip results of other partitions."""
    rows = db.execute(
        """SELECT DISTINCT ON (k.name) r.*, a.namespace, a.name
           FROM asset a JOIN known_check k ON k.asset_id = a.id AND NOT k.retired, LATERAL (
               SELECT * FROM result WHERE asset_id = a.id AND check_name = k.name AND at <= %(until)s
                   AND coalesce(partition = %(partition)s, true)
               ORDER BY at DESC, seq DESC LIMIT 1) r
           WHERE a.group_id = %(group)s ORDER BY k.name, r.at DESC""",
        {"group": group_id, "until": until, "partition": partition},
    )
    return [as_result(row) for row in rows]


def results_between(db: StateDb, after: int, through: int, limit: int) -> dict[int, Result]:
    """Return the first results of a range of sequence numbers, by number."""
    rows = db.execute(
        f"{SELECT_RESULTS} WHERE r.seq > %s AND r.seq <= %s ORDER BY r.seq LIMIT %s", [after, through, limit]
    )
    return {row.seq: as_result(row) for row in rows}


def settled_sequence_number(db: StateDb, seconds: float) -> int | None:
    """Return a number at or below which no more results can appear, or None if that takes too long to know.

    Numbers are drawn before commit, so a lower one can appear later. Whoever has drawn one holds a lock on the
    table until its transaction ends. This waits for those transactions, and makes nobody else wait.
    """
    query = """SELECT virtualtransaction FROM pg_locks
        WHERE relation = 'result'::regclass AND mode = 'RowExclusiveLock'
            AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"""
    newest, deadline = last_sequence_number(db), time.monotonic() + seconds
    writers = set(db.execute(query))
    while writers:
        if time.monotonic() > deadline:
            return None
        time.sleep(0.05)
        writers &= set(db.execute(query))
    return newest


def delete_old_results(database: Database, before: datetime, condition: str, *, dry_run: bool) -> int:
    """Delete old results that meet the SQL `condition`. A check's verdicts and its last result always stay."""
    where = f"""at < %(before)s AND {condition}
        AND NOT EXISTS (SELECT FROM verdict v WHERE (v.asset_id, v.check_name, v.at) = (x.asset_id, x.check_name, x.at))
        AND NOT EXISTS (SELECT FROM known_check k
                        WHERE (k.asset_id, k.name, last_at) = (x.asset_id, check_name, x.at))"""
    return delete_old_rows(database, "result", where, before, dry_run=dry_run)


def check_gauge(db: StateDb) -> Gauge:
    query = """SELECT s.status, count(k.name)
        FROM unnest(ARRAY['pass', 'warn', 'fail', 'critical', 'error', 'skip']) s(status)
        LEFT JOIN known_check k ON k.status = s.status AND NOT k.retired GROUP BY 1"""
    return read_gauge(db, "dataq_checks", "Checks by their last status.", query)


def last_sequence_number(db: StateDb) -> int:
    """Results are numbered in the order in which they were recorded."""
    return int(scalar(db, "SELECT max(seq) FROM result") or 0)


def dbt_runs_since(db: StateDb, sequence_number: int) -> list[str]:
    """Return the invocations of the results that have since been read from dbt's artifacts."""
    query = "SELECT DISTINCT run_id FROM result WHERE seq > %s AND details ->> 'via' = 'dbt'"
    return [row.run_id for row in db.execute(query, [sequence_number])]


def reporters(db: StateDb, suite_prefix: str, ids: Sequence[str]) -> dict[str, str | None]:
    """Return the `via` of each result with one of these ids, in any suite whose name has the prefix."""
    rows = db.execute(
        """SELECT r.id, r.details ->> 'via' AS via
           FROM (SELECT DISTINCT suite FROM known_check WHERE starts_with(suite, %s)) k,
               LATERAL (SELECT * FROM result WHERE suite = k.suite COLLATE "C" AND id = ANY(%s) OFFSET 0) r""",
        [suite_prefix, list(map(storable, ids))],
    )
    return {row.id: row.via for row in rows}


def add_queries(db: StateDb, results: Sequence[Result]) -> None:
    """Give these results' SQL to the same results as another tool reported them, and have their cards rebuilt."""
    if results:
        queries = [
            (r.suite, r.id, {"query": redact(r.query or ""), "query_from_artifacts": True}) for r in results
        ]
        db.execute(
            """WITH changed AS (
                   UPDATE result r SET details = details || (given -> 2) FROM jsonb_array_elements(%s::jsonb) given,
                       LATERAL (SELECT seq FROM result WHERE suite = given ->> 0 AND id = given ->> 1 LIMIT 1) found
                   WHERE r.seq = found.seq AND NOT details ? 'query_from_artifacts' RETURNING suite, id)
               UPDATE incident SET evidence_due = true
               WHERE (result_suite, result_id) IN (SELECT suite, id FROM changed)""",
            [as_json(queries)],
        )

"""Events in Postgres, and the time at which each job's edges were last replaced."""

import hashlib
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import orjson

from dataq_platform.sources.openlineage.event import Event, read_event
from dataq_platform.state.bulk import as_json
from dataq_platform.state.database import StateDb

_URL_CREDENTIALS = re.compile(r'://[^\s/:@"\\]{0,256}:[^\s/"\\]{1,1024}@')
_NAMED_SECRET = re.compile(r'(?i)([?&;](?:password|pwd|secret|token|sig|accountkey)=)[^\s&;"\\]+')
_READ_FACETS = ("schema", "symlinks", "columnLineage", "lineage", "ownership", "documentation", "tags")


_OF_RUN = """SELECT DISTINCT ON (type, coalesce(shape, digest)) at, event
    FROM (SELECT * FROM lineage_event WHERE run_id = run.run_id OFFSET 0) same_run
    WHERE job = run.job AND origin = %(origin)s ORDER BY type, coalesce(shape, digest), at DESC"""
"""Of a run's events with the same lineage, this gives only the newest."""


class Stored(NamedTuple):
    new: list[Event]
    """As they are stored."""
    earlier: list[Event]
    """What was stored before of the same runs."""


def store_events(db: StateDb, origin: str, events: Sequence[Event]) -> Stored:
    """Store events, without any credentials in their URLs."""
    by_digest, rows = {}, []
    for event in events:
        redacted = orjson.loads(_NAMED_SECRET.sub(r"\1***", _URL_CREDENTIALS.sub("://", as_json(event.raw))))
        if (digest := _digest(redacted)) not in by_digest:
            by_digest[digest] = event if redacted == event.raw else _as_read(redacted, event.at)
            facts = {"job": event.job, "run_id": event.run_id, "type": event.type, "at": event.at}
            rows.append(facts | {"digest": digest, "shape": _shape(event), "event": redacted})
    found = db.execute(
        f"""WITH added AS (
                INSERT INTO lineage_event (origin, digest, job, run_id, type, at, event, shape)
                SELECT %(origin)s, digest, job, run_id, type, at, event, shape
                FROM jsonb_populate_recordset(NULL::lineage_event, %(rows)s::jsonb)
                ON CONFLICT DO NOTHING RETURNING digest, job, run_id)
            SELECT digest, NULL AS at, NULL AS event FROM added UNION ALL
            SELECT NULL, at, event::text FROM (SELECT DISTINCT job, run_id FROM added) run, LATERAL ({_OF_RUN}) e""",
        {"origin": origin, "rows": as_json(rows)},
    ).fetchall()
    earlier = [_as_read(orjson.loads(row.event), row.at) for row in found if row.event]
    return Stored([by_digest[row.digest] for row in found if row.digest], earlier)


def events_of_runs(db: StateDb, origin: str, runs: Collection[tuple[str, str]]) -> list[Event]:
    """Return the events of these (job, run id)."""
    rows = db.execute(
        f"SELECT e.* FROM unnest(%(jobs)s::text[], %(runs)s::text[]) run(job, run_id), LATERAL ({_OF_RUN}) e",
        {"origin": origin, "jobs": [job for job, _ in runs], "runs": [run for _, run in runs]},
    )
    return [_as_read(row.event, row.at) for row in rows]


def _as_read(stored: dict[str, Any], at: datetime) -> Event:
    return replace(read_event(stored), at=at)


def job_states(
    db: StateDb, origin: str, completed: Mapping[str, datetime | None]
) -> tuple[dict[str, datetime], set[tuple[str, str]]]:
    """Return when each job's edges were last replaced.

    Where its time in `completed` is no earlier, also return each (job, run id) that has an event from then on.
    """
    rows = db.execute(
        """SELECT s.job, as_of, ARRAY(
               SELECT DISTINCT run_id FROM (
                   SELECT * FROM lineage_event WHERE md5(job) = md5(s.job) AND at >= s.at OFFSET 0) e
               WHERE origin = %(origin)s AND run_id IS NOT NULL AND s.at >= coalesce(as_of, s.at)) AS runs
           FROM (SELECT key AS job, value::timestamptz AS at FROM json_each_text(%(jobs)s::json)) s
           LEFT JOIN LATERAL (
               SELECT as_of FROM lineage_job WHERE (origin, job) = (%(origin)s, s.job) LIMIT 1) j ON true""",
        {"origin": origin, "jobs": as_json(completed)},
    ).fetchall()
    return {row.job: row.as_of for row in rows if row.as_of}, {
        (row.job, run) for row in rows for run in row.runs
    }


def save_jobs(db: StateDb, origin: str, as_of: Mapping[str, datetime]) -> None:
    if not as_of:
        return
    db.execute(
        """INSERT INTO lineage_job SELECT %s, key, value::timestamptz FROM json_each_text(%s::json)
           ON CONFLICT (origin, job) DO UPDATE SET as_of = excluded.as_of""",
        [origin, as_json(as_of)],
    )


def prune_events(db: StateDb, keep: timedelta) -> int:
    """Delete the events of runs that have sent no event for this long. Their edges stay."""
    return db.execute(
        """DELETE FROM lineage_event e WHERE received_at < now() - %(keep)s AND (type = 'RUNNING' OR NOT EXISTS (
               SELECT FROM lineage_event WHERE run_id = e.run_id AND received_at >= now() - %(keep)s))""",
        {"keep": keep},
    ).rowcount


def _shape(event: Event) -> str:
    """Return a digest of the parts of an event that affect lineage."""
    sides = [
        [(str(dataset.asset), [dataset.facets.get(name) for name in _READ_FACETS]) for dataset in side]
        for side in (event.inputs, event.outputs)
    ]
    return hashlib.sha256(as_json([sides, event.facet("job", "lineage")]).encode()).hexdigest()[:32]


def _digest(event: Any) -> str:
    return hashlib.sha256(orjson.dumps(event, option=orjson.OPT_SORT_KEYS)).hexdigest()[:32]


def completed_since(db: StateDb, origin: str, event: Event) -> bool:
    """Whether another run of the event's job has completed after it."""
    query = """SELECT FROM lineage_event WHERE origin = %s AND md5(job) = md5(%s) AND type = 'COMPLETE' AND at > %s
               AND run_id <> %s LIMIT 1"""
    return db.execute(query, [origin, event.job, event.at, event.run_id]).rowcount > 0


def has_failed_child(db: StateDb, origin: str, event: Event) -> bool:
    query = """SELECT FROM lineage_event WHERE origin = %(origin)s AND type = 'FAIL' AND run_id <> %(run)s
               AND md5(event #>> '{run,facets,parent,run,runId}') = md5(%(run)s) LIMIT 1"""
    return db.execute(query, {"origin": origin, "run": event.run_id}).rowcount > 0

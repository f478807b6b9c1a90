"""Events in Postgres, and the time at which each job's edges were last replaced."""

import hashlib
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

import orjson

from dataq_platform.sources.openlineage.event import Event, read_event
from dataq_platform.state.bulk import as_json
from dataq_platform.state.database import StateDb

_URL_CREDENTIALS = re.compile(r'://[^\s/:@"\\]{0,256}:[^\s/"\\]{1,1024}@')
_NAMED_SECRET = re.compile(r'(?i)([?&;](?:password|pwd|secret|token|sig|accountkey)=)[^\s&;"\\]+')
_READ_FACETS = ("schema", "symlinks", "columnLineage", "lineage", "ownership", "documentation", "tags")


def store_events(db: StateDb, origin: str, events: Sequence[Event]) -> list[Event]:
    """Store events, without any credentials in their URLs. Return those that were new."""
    by_digest, rows = {}, []
    for event in events:
        redacted = orjson.loads(_NAMED_SECRET.sub(r"\1***", _URL_CREDENTIALS.sub("://", as_json(event.raw))))
        if (digest := _digest(redacted)) not in by_digest:
            by_digest[digest] = event
            facts = {"job": event.job, "run_id": event.run_id, "type": event.type, "at": event.at}
            rows.append(facts | {"digest": digest, "shape": _shape(event), "event": redacted})
    added = db.execute(
        """INSERT INTO lineage_event (origin, digest, job, run_id, type, at, event, shape)
           SELECT %s, digest, job, run_id, type, at, event, shape
           FROM jsonb_populate_recordset(NULL::lineage_event, %s::jsonb) ON CONFLICT DO NOTHING RETURNING digest""",
        [origin, as_json(rows)],
    )
    return [by_digest[row.digest] for row in added]


def events_of_runs(db: StateDb, origin: str, runs: Collection[tuple[str, str]]) -> list[Event]:
    """Return the events of these (job, run id), keeping only the newest of those with the same lineage."""
    rows = db.execute(
        """SELECT e.at, e.event FROM jsonb_array_elements(%s::jsonb) run, LATERAL (
               SELECT DISTINCT ON (type, coalesce(shape, digest)) at, event
               FROM (SELECT * FROM lineage_event WHERE run_id = run ->> 1 OFFSET 0) same_run
               WHERE job = run ->> 0 AND origin = %s
               ORDER BY type, coalesce(shape, digest), at DESC) e""",
        [as_json(list(runs)), origin],
    )
    return [replace(read_event(row.event), at=row.at) for row in rows]


def runs_since(db: StateDb, origin: str, since: Mapping[str, datetime]) -> set[tuple[str, str]]:
    """Return the (job, run id) of each run that has an event at or after its job's time."""
    if not since:
        return set()
    rows = db.execute(
        """SELECT e.job, e.run_id FROM unnest(%s::text[], %s::timestamptz[]) s(job, at), LATERAL (
               SELECT * FROM lineage_event WHERE md5(job) = md5(s.job) AND at >= s.at OFFSET 0) e
           WHERE origin = %s AND run_id IS NOT NULL""",
        [list(since), list(since.values()), origin],
    )
    return {(row.job, row.run_id) for row in rows}


def jobs_as_of(db: StateDb, origin: str, jobs: Collection[str]) -> dict[str, datetime]:
    rows = db.execute(
        "SELECT job, as_of FROM lineage_job WHERE origin = %s AND job = ANY(%s)", [origin, list(jobs)]
    )
    return {row.job: row.as_of for row in rows}


def save_jobs(db: StateDb, origin: str, as_of: Mapping[str, datetime]) -> None:
    if not as_of:
        return
    db.execute(
        """INSERT INTO lineage_job SELECT %s, * FROM unnest(%s::text[], %s::timestamptz[])
           ON CONFLICT (origin, job) DO UPDATE SET as_of = excluded.as_of""",
        [origin, list(as_of), list(as_of.values())],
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

"""Emitted events in Postgres: which runs already have events, and which events are still unsent.

Events are stored under one lock, so ids rise in the order of commits, and one id says how far a destination has got.
"""

from collections.abc import Collection
from datetime import timedelta
from typing import Any

from dataq_platform.state.bookmarks import read_bookmark, write_bookmark
from dataq_platform.state.database import StateDb, scalar

ORIGIN = "dataq:emitted"
_BATCH = 100


def emitted_runs(db: StateDb, run_ids: Collection[str]) -> set[str]:
    query = "SELECT run_id FROM lineage_event WHERE run_id = ANY(%s) AND origin = %s"
    return {row.run_id for row in db.execute(query, [list(run_ids), ORIGIN])}


def enqueue(db: StateDb, run_ids: Collection[str], limit: int) -> int:
    """Queue these runs' events. Return how many of the oldest were dropped to stay within `limit`."""
    db.execute(
        """INSERT INTO unsent_event SELECT id FROM lineage_event WHERE run_id = ANY(%s) AND origin = %s
           ON CONFLICT DO NOTHING""",
        [list(run_ids), ORIGIN],
    )
    return db.execute(
        """DELETE FROM unsent_event
           WHERE event_id <= (SELECT event_id FROM unsent_event ORDER BY event_id DESC OFFSET %s LIMIT 1)""",
        [limit],
    ).rowcount


def next_events(db: StateDb, destination: str) -> list[tuple[int, dict[str, Any]]]:
    rows = db.execute(
        """SELECT id, event FROM unsent_event JOIN lineage_event ON id = event_id
           WHERE event_id > %s ORDER BY event_id LIMIT %s""",
        [_last_sent(db, destination), _BATCH],
    )
    return [(row.id, row.event) for row in rows]


def newest_event(db: StateDb) -> list[dict[str, Any]]:
    query = "SELECT event FROM lineage_event WHERE id = (SELECT max(event_id) FROM unsent_event)"
    return [row.event for row in db.execute(query)]


def mark_sent(db: StateDb, destination: str, event_id: int) -> None:
    write_bookmark(db, f"sent:{destination}", event_id)


def waiting(db: StateDb, destination: str) -> int:
    return int(
        scalar(db, "SELECT count(*) FROM unsent_event WHERE event_id > %s", [_last_sent(db, destination)])
    )


def release(db: StateDb, destinations: Collection[str]) -> None:
    """Remove from the queue the events that every destination has received."""
    last_sent = min(_last_sent(db, destination) for destination in destinations)
    db.execute("DELETE FROM unsent_event WHERE event_id <= %s", [last_sent])


def expire(db: StateDb, keep: timedelta) -> None:
    db.execute("DELETE FROM lineage_event WHERE received_at < now() - %s AND origin = %s", [keep, ORIGIN])


def _last_sent(db: StateDb, destination: str) -> int:
    return int(read_bookmark(db, f"sent:{destination}") or 0)

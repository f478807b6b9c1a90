"""The time limit on holding a lock: a process that falls silent loses the locks that another one waits for.

While a process has had a connection in use for a second, a thread of it runs one statement a second. That shows
others that it is alive, and disconnects any silent process that it waits for. Postgres's own time-outs cannot do
this: they would also end slow work that delays nobody, and they miss a process that stops in the middle of a `COPY`.
"""

import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import psycopg

from dataq_platform.errors import DataQError

BRIEF_SILENCE = 5.0
"""How long the holder of a lock may be silent, where losing the lock costs it no more than a new try."""
_BEAT_SECONDS = 1.0
# Its connections to the lake's catalog go too, or it could wake up and commit a write whose lock is gone.
_DISCONNECT = """
SELECT pg_terminate_backend(own.pid) FROM ({holders}) found(pid, silence) JOIN pg_stat_activity holder USING (pid),
    substring(holder.application_name FROM '^dataq [0-9a-f]{{12}}') process, pg_stat_activity own
WHERE (own.pid = holder.pid OR own.application_name = process || ' lake') AND holder.usename = current_user
    AND silence < (SELECT extract(epoch FROM now() - max(query_start)) FROM pg_stat_activity
                   WHERE starts_with(application_name, process))"""
# A commit to the lake waits for any other that is under way, so those connections count too.
_BLOCKERS = f"""SELECT unnest(pg_blocking_pids(pid)), coalesce(silence, {BRIEF_SILENCE})
    FROM pg_stat_activity LEFT JOIN unnest(%s::int[], %s::float8[]) mine(pid, silence) USING (pid)
    WHERE wait_event_type = 'Lock' AND starts_with(application_name, current_setting('application_name'))"""
_HOLDER_OF = """SELECT pid, %s::float8 FROM pg_locks JOIN pg_database d ON d.oid = database
    WHERE locktype = 'advisory' AND granted AND datname = current_database()
        AND (classid::bigint << 32 | objid::bigint) = hashtextextended(%s, 0)"""


@dataclass
class _Use:
    since: float
    silence: float


class Heartbeat:
    """One for each process. Its connections must carry `name` as their `application_name`."""

    def __init__(self, connect: Callable[[], psycopg.Connection[Any]]) -> None:
        self.name = f"dataq {uuid.uuid4().hex[:12]}"
        self._connect = connect
        self._uses: dict[int, _Use] = {}
        self._mutex = threading.Lock()
        self._beating = False

    @contextmanager
    def during_use(self, pid: int, silence: float) -> Iterator[None]:
        """Beat while the server process `pid` is in use. It waits `silence` seconds for a silent holder."""
        use = _Use(time.monotonic(), silence)
        with self._mutex:
            self._uses[pid] = use
            if not self._beating:
                threading.Thread(target=self._beat, name="heartbeat", daemon=True).start()
                self._beating = True
        try:
            yield
        finally:
            with self._mutex:
                self._uses.pop(pid, None)

    def _beat(self) -> None:
        db = None
        while True:
            time.sleep(_BEAT_SECONDS)
            with self._mutex:
                if not (uses := dict(self._uses)):
                    self._beating = False
                    break
            if time.monotonic() - min(use.since for use in uses.values()) >= _BEAT_SECONDS:
                with suppress(psycopg.Error, DataQError):  # The work itself reports an outage.
                    db = db if db and not db.closed else self._connect()
                    silences = [use.silence for use in uses.values()]
                    db.execute(_DISCONNECT.format(holders=_BLOCKERS), [list(uses), silences])
        if db:
            db.close()


def disconnect_if_silent(db: psycopg.Connection[Any], lock: str, silence: float) -> bool:
    """Disconnect the holder of an advisory lock if it has been silent this long, and return whether it was."""
    return db.execute(_DISCONNECT.format(holders=_HOLDER_OF), [silence, lock]).rowcount > 0

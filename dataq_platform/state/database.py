"""Connections to the project's Postgres."""

import atexit
import logging
import os
import random
import re
import select
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, TypeVar

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import namedtuple_row

from dataq_platform.config.secrets import redact, remember_secret
from dataq_platform.errors import InputError, UnavailableError
from dataq_platform.state.heartbeat import BRIEF_SILENCE, Heartbeat, disconnect_if_silent
from dataq_platform.state.migrate import migrate

UNSTORABLE_VALUE = (psycopg.DataError, psycopg.errors.ProgramLimitExceeded, UnicodeEncodeError)
"""What a statement raises for a value that Postgres cannot hold, such as text with a NUL."""

_IDLE_CONNECTIONS = 12
_TRIES = 5
_QUIET_WAIT = 10.0
_NAMED_LOCK_WAIT = 3600.0
_NAMED_LOCK_SILENCE = 60.0
# A peer that has vanished is noticed within a minute. The server is told the same for each session.
_CONNECTING = {
    **{"connect_timeout": "10", "tcp_user_timeout": "60000"},
    **{"keepalives_idle": "30", "keepalives_interval": "10", "keepalives_count": "3"},
}
_SESSION = """SET search_path = dataq; SET TimeZone = 'UTC'; SET DateStyle = ISO; SET jit = off;
    SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3"""
T = TypeVar("T")


class BusyError(UnavailableError):
    """The wait for a lock reached its limit."""


class RolledBackError(UnavailableError):
    """A transaction was ended that may well succeed at another try."""


class StateDb(psycopg.Connection[Any]):
    """In autocommit, with DataQ's schema as its search path. Rows are named tuples."""

    pid = 0
    used_at = 0.0
    locked: frozenset[object] = frozenset()
    """What the open transaction has locked, so that asking again costs no statement."""

    def note_locked(self, keys: Iterable[object]) -> None:
        if self.info.transaction_status != psycopg.pq.TransactionStatus.IDLE:
            self.locked = self.locked.union(keys)

    @contextmanager
    def transaction(self, *arguments: Any, **options: Any) -> Iterator[psycopg.Transaction]:
        before, outermost = self.locked, self.info.transaction_status == psycopg.pq.TransactionStatus.IDLE
        try:
            with super().transaction(*arguments, **options) as transaction:
                yield transaction
        except BaseException:
            self.locked = before  # A rollback to a savepoint releases what was locked since.
            raise
        if outermost:
            self.locked = frozenset()


class Database:
    """A small connection pool. `locate` returns the server's URL, and starts the private server if need be.

    psycopg_pool is not used: it retries in the background and reports only a time-out, whereas a command must fail
    at once and name the cause.
    """

    def __init__(self, locate: Callable[[], str]) -> None:
        self.wait = 120.0
        """The longest wait for a lock inside a transaction, in seconds."""
        self._locate = locate
        self._heartbeat = Heartbeat(self._connect)
        self._idle: list[StateDb] = []
        self._pid = os.getpid()
        self._migrated = False
        self._mutex = threading.Lock()
        atexit.register(self.close)

    def parameters(self) -> dict[str, str]:
        """Return libpq's keywords for the server, which is running if it is the private one."""
        url = re.sub(r"^postgres(ql)?\+\w+://", "postgresql://", self._locate())
        try:
            keywords = {key: str(value) for key, value in conninfo_to_dict(url).items()}
        except psycopg.ProgrammingError:
            raise InputError(
                "DATAQ_DATABASE_URL is not a Postgres URL. Write postgresql://user:password@host:5432/name, "
                "with special characters in the password percent-encoded."
            ) from None
        remember_secret(keywords.get("password", ""))
        return _CONNECTING | keywords

    @cached_property
    def takes_options(self) -> bool:
        """Whether settings can be given when connecting. A pooler such as PgBouncer refuses or ignores them."""
        self.ping()
        parameters: dict[str, Any] = self.parameters() | {"options": "-c search_path=dataq_dagster"}
        try:
            with StateDb.connect(autocommit=True, **parameters) as db:
                return bool(scalar(db, "SHOW search_path") == "dataq_dagster")
        except psycopg.OperationalError:
            return False

    @contextmanager
    def connection(self, silence: float = BRIEF_SILENCE) -> Iterator[StateDb]:
        """Lend a connection in autocommit, for reads. It waits `silence` seconds for a lock's silent holder."""
        db = None
        try:
            db = self._acquire()
            with self._heartbeat.during_use(db.pid, silence):
                yield db
        except psycopg.errors.LockNotAvailable:
            raise BusyError(
                "Other work on the same assets or jobs has not ended in time. Try again."
            ) from None
        except psycopg.OperationalError as error:
            raise UnavailableError(_unavailable(error)) from None
        finally:
            if db is not None:
                self._release(db)

    @property
    def lake_application_name(self) -> str:
        """For DuckDB's connections, which are ended with this process's own if it loses a lock for its silence."""
        return f"{self._heartbeat.name} lake"

    def ping(self) -> None:
        """Raise `UnavailableError` unless Postgres answers. The first connection also runs the migrations."""
        with self.connection() as db:
            db.execute("")

    @contextmanager
    def write(self, wait: float | None = None) -> Iterator[StateDb]:
        """Open a transaction that changes assets, edges, results or incidents. It waits `wait` seconds for a lock.

        These run side by side, and each locks what it changes. Do slow work, such as reading data, walking the
        graph or calling a service, before it.
        """
        with self.connection() as db, db.transaction():
            try:
                db.execute(
                    f"SET LOCAL lock_timeout = {round(1000 * (wait or self.wait))}; "
                    "SET LOCAL idle_in_transaction_session_timeout = '5min'"  # For a connection that hangs.
                )
                yield db
                if _is_readable(
                    db
                ):  # The session has been ended. At the commit, that would leave the outcome open.
                    db.execute("")
            except psycopg.errors.DeadlockDetected:
                raise RolledBackError(
                    "Other work changed the same assets at that moment. Try again."
                ) from None
            except psycopg.Error as error:
                if db.broken:
                    raise RolledBackError(_unavailable(error)) from None
                raise

    def commit(self, work: Callable[[StateDb], T], wait: float | None = None) -> T:
        """Do `work` in a `write()`. Do it again if it deadlocks, or loses its connection before the commit."""
        for earlier_tries in range(_TRIES - 1):
            try:
                with self.write(wait) as db:
                    return work(db)
            except RolledBackError:
                time.sleep(random.uniform(0, 0.1 * earlier_tries))
        with self.write(wait) as db:
            return work(db)

    @contextmanager
    def lock(self, name: str, *, wait: bool = True, silence: float = _NAMED_LOCK_SILENCE) -> Iterator[bool]:
        """Hold a named lock across processes and machines, and yield whether it was taken.

        A crash releases it. It is also taken from a holder that has been silent for `silence` seconds.
        """
        with self.locked_connection(name, wait=_NAMED_LOCK_WAIT * wait, silence=silence) as db:
            if wait and not db:
                raise BusyError(f'Other work has held the lock "{name}" for an hour. Try again.')
            yield db is not None

    @contextmanager
    def verifiable_lock(self, name: str) -> Iterator[Callable[[], None]]:
        """Wait for a named lock, and yield a function that raises if the lock was since lost with its connection."""

        def confirm() -> None:
            assert db
            try:
                db.execute("")
            except psycopg.OperationalError:
                raise UnavailableError(
                    "its lock was lost with a connection to Postgres. Run it again."
                ) from None

        with self.locked_connection(name, wait=_NAMED_LOCK_WAIT, silence=_NAMED_LOCK_SILENCE) as db:
            if not db:
                raise BusyError("other work has held its lock for an hour. Run it again.")
            yield confirm

    @contextmanager
    def locked_connection(self, name: str, *, wait: float, silence: float) -> Iterator[StateDb | None]:
        """Yield the connection that holds a named lock, so that work done on it ends if the lock is lost.

        Yield None if another still has the lock after `wait` seconds.
        """
        key = f"dataq:{name}"
        with self.connection(silence) as db:
            try:
                taken = scalar(db, "SELECT pg_try_advisory_lock(hashtextextended(%s, 0))", [key])
                if not taken and (wait or disconnect_if_silent(db, key, silence)):
                    taken = _wait_for(db, key, min(wait or 1, _QUIET_WAIT))
                if not taken and wait > _QUIET_WAIT:
                    logging.getLogger("dataq").warning(
                        'Waiting for another process, which works on "%s".', name
                    )
                    taken = _wait_for(db, key, wait - _QUIET_WAIT)
                yield db if taken else None
            finally:
                try:
                    db.execute("SELECT pg_advisory_unlock_all()")
                except psycopg.OperationalError:
                    db.close()

    def close(self) -> None:
        while self._idle and self._pid == os.getpid():
            self._idle.pop().close()

    def _acquire(self) -> StateDb:
        while True:
            with self._mutex:
                if self._pid != os.getpid():  # A forked child must not share its parent's sockets.
                    self._idle, self._pid, self._heartbeat = [], os.getpid(), Heartbeat(self._connect)
                db = self._idle.pop() if self._idle else None
            if db is None:
                return self._connect()
            try:
                # A server that ends a session says so, which makes the socket readable.
                if time.monotonic() - db.used_at > 1 or _is_readable(db):
                    db.execute("")
                return db
            except psycopg.OperationalError:
                db.close()

    def _connect(self) -> StateDb:
        parameters: dict[str, Any] = self.parameters()
        named = parameters | {"application_name": self._heartbeat.name}
        db = StateDb.connect(autocommit=True, row_factory=namedtuple_row, **named)
        try:
            db.execute(f"{_SESSION}; SET lock_timeout = {round(1000 * self.wait)}")
            db.pid = scalar(db, "SELECT pg_backend_pid()")  # A pooler would tell libpq another.
            if not self._migrated:
                migrate(db, parameters)
                self._migrated = True
        except BaseException:
            db.close()
            raise
        return db

    def _release(self, db: StateDb) -> None:
        if (
            db.info.transaction_status == psycopg.pq.TransactionStatus.IDLE
            and len(self._idle) < _IDLE_CONNECTIONS
        ):
            db.used_at = time.monotonic()
            self._idle.append(db)
        else:
            db.close()


def _is_readable(db: StateDb) -> bool:
    poll = select.poll()
    poll.register(db.fileno(), select.POLLIN)
    return bool(poll.poll(0))


def _wait_for(db: StateDb, key: str, seconds: float) -> bool:
    try:
        with db.transaction():
            db.execute(f"SET LOCAL lock_timeout = {round(1000 * seconds)}")
            db.execute("SELECT pg_advisory_lock(hashtextextended(%s, 0))", [key])
    except psycopg.errors.LockNotAvailable:
        return False
    return True


def _unavailable(error: psycopg.Error) -> str:
    cause = redact(" ".join(str(error).split()))
    if isinstance(error, psycopg.errors.AdminShutdown):
        cause += ". Either it was stopped, or this process was suspended and another has taken over its lock."
    return f"Postgres is not available: {cause}"


def scalar(db: StateDb, query: str, parameters: Any = None) -> Any:
    """Return the first value of a query's first row, or None when it has no row."""
    row = db.execute(query, parameters).fetchone()
    return row[0] if row else None

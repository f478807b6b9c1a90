"""Stopping a process inside a transaction that holds locks. Those are too brief to hit from outside."""

import os
import signal
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg

FLAG = "SOAK_STOP_FLAG"
"""The variable that names a file. The process that deletes it stops itself."""
_HOLDS_LOCKS = (
    "SELECT FROM pg_locks WHERE pid = pg_backend_pid() AND locktype IN ('advisory', 'transactionid')"
)
_transaction = psycopg.Connection.transaction


@contextmanager
def _stopping(db, *arguments, **options):
    with _transaction(db, *arguments, **options) as transaction:
        yield transaction
        if (flag := Path(os.environ[FLAG])).exists() and db.execute(_HOLDS_LOCKS).rowcount:
            with suppress(FileNotFoundError):
                flag.unlink()
                os.kill(os.getpid(), signal.SIGSTOP)


def install():
    if FLAG in os.environ:
        psycopg.Connection.transaction = _stopping

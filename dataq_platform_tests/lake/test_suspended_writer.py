"""A writer that is suspended loses its table's lock, and must then commit nothing."""

import os
import signal
import subprocess
import sys

from dataq_platform.lake.write import write
from dataq_platform.state import database
from dataq_platform_tests.operate.lakes import ORDERS, rows

STOPS_BEFORE_ITS_COMMIT = """
import contextlib, os, signal
from dataq_platform.errors import UnavailableError
from dataq_platform.lake.names import TableName
from dataq_platform.lake.write import write
from dataq_platform.project import Project

lake = Project().lake
lock = lake.database.verifiable_lock

@contextlib.contextmanager
def stopping(name):
    with lock(name) as confirm:
        yield lambda: (confirm(), os.kill(os.getpid(), signal.SIGSTOP))

merge = lambda: write(lake, TableName("raw", "orders"), "SELECT 2 AS id", mode="merge", key="id", run_id="slow")
lake.database.verifiable_lock = stopping
try:
    merge()
except UnavailableError as error:
    print(error)
lake.database.verifiable_lock = lock
print(merge().total_rows)
"""


def test_it_wakes_up_after_another_has_merged_the_same_key(project, monkeypatch):
    monkeypatch.setattr(database, "_NAMED_LOCK_SILENCE", 0.5)
    write(project.lake, ORDERS, "SELECT 1 AS id", run_id="first")
    with subprocess.Popen(
        [sys.executable, "-c", STOPS_BEFORE_ITS_COMMIT], stdout=subprocess.PIPE, text=True
    ) as slow:
        try:
            os.waitpid(slow.pid, os.WUNTRACED)
            write(project.lake, ORDERS, "SELECT 2 AS id", mode="merge", key="id", run_id="prompt")
        finally:
            slow.send_signal(signal.SIGCONT)
        said = slow.stdout.read()
    assert rows(project) == [1, 2]
    assert said.startswith("Cannot write raw.orders: ") and said.endswith("\n2\n")

"""The faults. Each is undone before it returns, and returns whether it hit anything."""

import os
import re
import signal
import time

from dataq_platform_tests.soak.pipeline import TABLES
from dataq_platform_tests.soak.work import UPKEEP
from dataq_platform_tests.support import execute

_LONGEST_OUTAGE = 40
_UNREACHABLE = re.compile(r"Could not (establish )?connect|error sending request", re.IGNORECASE)
# SeaweedFS answers 500 when its disk is full.
_NO_ROOM = re.compile(r"No space left|File too large|HTTP 500|Internal ?(Server )?Error")


def kill_worker(deployment, dice, name):
    """Kill a writer or upkeep at some moment of its work, more often in a write than in the checks after it."""
    worker = deployment.worker(name)
    if dice.random() < 0.5:  # Else it may be killed again before it has finished anything.
        ended = len(worker.numbers("done", "rejected"))
        deployment.wait(lambda: len(worker.numbers("done", "rejected")) > ended)
    last, deadline = worker.working_since, time.monotonic() + 300
    while worker.working_since in (None, last):
        assert not (worker.died or deployment.given_up) and time.monotonic() < deadline, f"See {worker.log}"
        time.sleep(0.01)
    time.sleep(dice.random() ** 1.5 * worker.usual_seconds)
    hit = worker.kill()
    worker.start()
    return hit


def kill_daemon(deployment, dice, _):
    """Kill it with its code server. It sleeps most of the time, so aim at a tick of its sensors."""
    since = deployment.daemon.started_at
    ticking = """SELECT count(*) FROM dataq_dagster.job_ticks
                 WHERE status = 'STARTED' AND timestamp > to_timestamp(%s)"""
    deployment.wait(lambda: deployment.has_caught_up(since), 600)
    deployment.wait(lambda: execute(deployment.project, ticking, since)[0][0])
    time.sleep(dice.uniform(0, 0.5))
    deployment.daemon.restart()
    return True


def restart_postgres(deployment, dice, _):
    """Half of these are an immediate shutdown, after which the server recovers as from a crash."""
    _aim(deployment, dice)
    hit = _is_writing(deployment)
    if dice.random() < 0.5:
        pid_file = deployment.folder / "server/postgres/cluster/data/postmaster.pid"
        os.kill(int(pid_file.read_text().split()[0]), signal.SIGQUIT)
    deployment.postgres.stop()
    time.sleep(dice.uniform(0, 2))
    deployment.postgres.start()
    return hit


def stop_storage(deployment, dice, _):
    _aim(deployment, dice)
    has_hit = _new_failure(deployment, _UNREACHABLE)
    deployment.storage.stop()
    hit = _hold(has_hit)
    deployment.storage.start()
    return hit


def fill_disk(deployment, dice, _):
    def pids():
        return [process.pid for worker in deployment.workers if (process := worker.process)]

    _aim(deployment, dice)
    spare, has_hit = dice.choice((0, 0, 4096)), _new_failure(deployment, _NO_ROOM)
    try:
        return _hold(lambda: deployment.disk.fill(spare, pids()) or has_hit())
    finally:
        deployment.disk.free(pids())


SERVERS = "servers"
FAULTS = {
    "kill -9 of a writer": (kill_worker, TABLES, 60),
    "kill -9 of upkeep": (kill_worker, [UPKEEP], 10),
    "kill -9 of the daemon": (kill_daemon, ["daemon"], 7),
    "Postgres restart": (restart_postgres, [SERVERS], 11),
    "storage outage": (stop_storage, [SERVERS], 5),
    "full disk": (fill_disk, [SERVERS], 7),
}
"""Each with its targets, and how many of a hundred faults it is. Faults of different targets overlap."""


def schedule(count, dice, *, outages):
    """Return `count` faults or a few more, each a name and a target. Every kind is among them."""
    kinds = {name: kind for name, kind in FAULTS.items() if outages or kind[0] is not stop_storage}
    total = sum(share for _, _, share in kinds.values())
    faults = [
        (name, targets[number % len(targets)])
        for name, (_, targets, share) in kinds.items()
        for number in range(-(-count * share // total))
    ]
    dice.shuffle(faults)
    return faults


def _is_writing(deployment):
    return any(writer.working_since for writer in deployment.writers)


def _aim(deployment, dice):
    """Wait until writes succeed again, and one is under way."""
    before = deployment.writes()
    deployment.wait(lambda: deployment.writes() > before)
    time.sleep(dice.uniform(0, 0.5))
    deployment.wait(lambda: _is_writing(deployment))


def _new_failure(deployment, cause):
    """Return a test for whether a worker has failed for this cause, from now on."""

    def count():
        return sum(bool(cause.search(text)) for text in deployment.errors())

    before = count()
    return lambda: count() > before


def _hold(has_hit):
    deadline = time.monotonic() + _LONGEST_OUTAGE
    while not (hit := has_hit()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return hit

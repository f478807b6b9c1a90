"""The faults. Each is undone before it returns, and returns whether it hit anything."""

import os
import re
import signal
import time
import uuid
from contextlib import nullcontext, suppress
from functools import partial

import psycopg

from dataq_platform.core.record import record
from dataq_platform.response.deliver import alert
from dataq_platform.times import now
from dataq_platform_tests.soak.deployment import POSTGRES, STORAGE, WEBHOOK
from dataq_platform_tests.soak.pipeline import TABLES
from dataq_platform_tests.soak.work import UPKEEP
from dataq_platform_tests.support import execute, result

DAEMON = "daemon"
_LONGEST_OUTAGE = 40
_ALERT_SECONDS = 45
"""The most that an alert may take beside a suspended process, not counting outages of Postgres or the webhook."""
_SILENCES = (("requests", "answers"), ("answers",))
_NO_ROOM_IN_POSTGRES = re.compile(r"No space left|Postgres|database is not available")
_UNREACHABLE = re.compile(r"Could not (establish )?connect|error sending request", re.IGNORECASE)
# SeaweedFS answers 500 when its disk is full.
_NO_ROOM = re.compile(r"No space left|File too large|HTTP 500|Internal ?(Server )?Error")


def kill_worker(deployment, dice, name):
    """Kill a writer or upkeep at some moment of its work, more often in a write than in the checks after it."""
    worker = deployment.worker(name)
    if dice.random() < 0.5:  # Else it may be killed again before it has finished anything.
        ended = len(worker.numbers("done", "rejected"))
        deployment.wait(lambda: len(worker.numbers("done", "rejected")) > ended)
    _aim_at_work(deployment, dice, worker)
    hit = worker.kill()
    worker.start()
    return hit


def kill_daemon(deployment, dice, _):
    """Kill it with its code server."""
    _aim_at_tick(deployment, dice)
    deployment.daemon.restart()
    return True


def suspend(deployment, dice, name):
    """Stop a process until an alert about another table has arrived. Half of these stop it in a transaction."""
    process = deployment.daemon if name == DAEMON else deployment.worker(name)
    if in_transaction := dice.random() < 0.5:
        process.stop_flag.touch()
        deployment.wait(lambda: not process.stop_flag.exists())
    elif name == DAEMON:
        _aim_at_tick(deployment, dice)
    else:
        _aim_at_work(deployment, dice, process)
    process.signal(signal.SIGSTOP)
    try:
        hit, began = (
            in_transaction or name == DAEMON or bool(process.working_since),
            deployment.calm_seconds(),
        )
        table = _fail_another_table(deployment)

        def has_arrived():
            waited = deployment.calm_seconds() - began
            assert waited < _ALERT_SECONDS, f"No alert left in {waited:.0f} s while {name} was suspended"
            alert(deployment.project, seconds=1)  # The daemon may be the one that is down.
            return any(table.encode() in request.body for request in deployment.receiver.requests)

        deployment.wait(has_arrived)
        deployment.alert_seconds.append(deployment.calm_seconds() - began)
        time.sleep(dice.uniform(0, 2))
    finally:
        process.signal(signal.SIGCONT)
    return hit


def restart_postgres(deployment, dice, _):
    """Half of these are an immediate shutdown, after which the server recovers as from a crash."""
    _aim(deployment, dice)
    hit = _is_writing(deployment)
    with deployment.outage(), deployment.proxies[POSTGRES].refusing():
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
    with deployment.proxies[STORAGE].refusing():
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


def fill_postgres_disk(deployment, dice, _):
    """A table that cannot grow fails a statement. In half of these the log cannot, which crashes the server."""
    disk = deployment.postgres_disk
    _aim(deployment, dice)
    has_hit = _new_failure(deployment, _NO_ROOM_IN_POSTGRES)
    with deployment.outage():
        try:
            disk.fill(0, ())
            if dice.random() < 0.5:
                with suppress(psycopg.Error), psycopg.connect(deployment.direct_url, autocommit=True) as db:
                    for _ in range(5):  # A few files of the log are made in advance.
                        db.execute("SELECT pg_logical_emit_message(true, 'soak', '')")
                        db.execute("SELECT pg_switch_wal()")
            return _hold(lambda: disk.fill(0, ()) or has_hit())
        finally:
            disk.free(())
            deployment.postgres.start()  # It stays down if its recovery had no room either.


def hang(server, deployment, dice, _):
    """Nothing gets through, or only the requests. Then all is delivered late, or the connections break."""
    proxy = deployment.proxies[server]
    _aim(deployment, dice)
    with deployment.outage() if server == POSTGRES else nullcontext():
        proxy.ask("silence", *dice.choice(_SILENCES))
        try:
            hit = _hold(lambda: proxy.ask("waiting"))
            time.sleep(dice.uniform(1, 6))
        finally:
            proxy.ask(dice.choice(("resume", "cut", "cut")))
    return hit


def hang_webhook(deployment, dice, _):
    """It stays silent until the sender gives up by itself."""
    proxy = deployment.proxies[WEBHOOK]
    with deployment.outage():
        proxy.ask("silence", *dice.choice(_SILENCES))
        try:
            _fail_another_table(deployment)
            deployment.wait(lambda: alert(deployment.project, seconds=1) or proxy.ask("waiting"))
            return _hold(lambda: proxy.ask("abandoned"))
        finally:
            proxy.ask("cut")


SERVERS = "servers"
FAULTS = {
    "kill -9 of a writer": (kill_worker, TABLES, 46),
    "kill -9 of upkeep": (kill_worker, [UPKEEP], 7),
    "kill -9 of the daemon": (kill_daemon, [DAEMON], 4),
    "suspended writer": (suspend, TABLES, 11),
    "suspended upkeep": (suspend, [UPKEEP], 3),
    "suspended daemon": (suspend, [DAEMON], 3),
    "Postgres restart": (restart_postgres, [SERVERS], 7),
    "storage outage": (stop_storage, [SERVERS], 3),
    "full disk": (fill_disk, [SERVERS], 4),
    "full disk under Postgres": (fill_postgres_disk, [SERVERS], 3),
    "hanging Postgres": (partial(hang, POSTGRES), [SERVERS], 4),
    "hanging storage": (partial(hang, STORAGE), [SERVERS], 3),
    "hanging webhook": (hang_webhook, [WEBHOOK], 2),
}
"""Each with its targets, and how many of a hundred faults it is. Faults of different targets overlap."""


def schedule(count, dice, *, outages, mounted):
    """Return `count` faults or a few more, each a name and a target. Every possible kind is among them."""
    kinds = {name: kind for name, kind in FAULTS.items() if outages or STORAGE not in name}
    if not mounted:  # A file-size limit cannot be put on the processes of Postgres's own user.
        del kinds["full disk under Postgres"]
    total = sum(share for _, _, share in kinds.values())
    faults = [
        (name, targets[number % len(targets)])
        for name, (_, targets, share) in kinds.items()
        for number in range(-(-count * share // total))
    ]
    dice.shuffle(faults)
    return faults


def _aim_at_work(deployment, dice, worker):
    last, deadline = worker.working_since, time.monotonic() + 300
    while worker.working_since in (None, last):
        assert not (worker.died or deployment.given_up) and time.monotonic() < deadline, f"See {worker.log}"
        time.sleep(0.01)
    time.sleep(dice.random() ** 1.5 * worker.usual_seconds)


def _aim_at_tick(deployment, dice):
    """The daemon sleeps most of the time."""
    since = deployment.daemon.started_at
    ticking = """SELECT count(*) FROM dataq_dagster.job_ticks
                 WHERE status = 'STARTED' AND timestamp > to_timestamp(%s)"""
    deployment.wait(lambda: deployment.has_caught_up(since), 600)
    deployment.wait(lambda: execute(deployment.project, ticking, since)[0][0])
    time.sleep(dice.uniform(0, 0.5))


def _fail_another_table(deployment):
    """Record a failure of a table that nothing else touches, and return its name."""
    project, table = deployment.project, f"other.{uuid.uuid4().hex}"
    failure = result("fail", on=table, at=now())

    def is_recorded():
        with project.database.write() as db:
            record(db, project.config, [failure])
        return True

    deployment.wait(is_recorded)
    return table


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

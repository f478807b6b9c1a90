"""Writers, the daemon and upkeep together, through many faults. docs/developing.md has the variables."""

import os
import random
import threading
import time
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import ExitStack
from statistics import median

import dagster as dg
import pytest

from dataq_platform.lake import history
from dataq_platform.lake.names import TableName
from dataq_platform_tests.operate.lakes import flipped
from dataq_platform_tests.soak import invariants
from dataq_platform_tests.soak.deployment import CHECK, Deployment
from dataq_platform_tests.soak.disks import Tmpfs
from dataq_platform_tests.soak.faults import FAULTS, SERVERS, schedule
from dataq_platform_tests.soak.pipeline import NUMBER, TABLES
from dataq_platform_tests.soak.work import EXPORTED, UPKEEP
from dataq_platform_tests.support import execute, incidents

SEED = os.environ.get("SOAK_SEED") or "1"
COUNT = int(os.environ.get("SOAK_FAULTS") or 300)
STORAGE = os.environ.get("SOAK_STORAGE") or "s3"
MEGABYTES = 0 if os.environ.get("SOAK_MOUNT") == "no" else 8 + COUNT // 4
_TRIES, _AHEAD = 10, 20

pytestmark = [pytest.mark.soak, pytest.mark.timeout(900 + 15 * COUNT)]


def _suffer(deployment, say):
    """Give each target its faults in order. None gets far ahead of the rest, so that the kinds stay mixed."""
    mounted = isinstance(deployment.postgres_disk, Tmpfs)
    faults = schedule(COUNT, random.Random(SEED), outages=deployment.storage is not None, mounted=mounted)
    hits, misses, began = [], [], time.monotonic()

    def cause(number, name, target):
        for attempt in range(_TRIES):
            if FAULTS[name][0](deployment, random.Random(f"{SEED} {number} {attempt}"), target):
                break
            misses.append(name)
        else:
            raise AssertionError(f"{name} hit nothing in {_TRIES} tries")
        hits.append(name)
        say(f"{time.monotonic() - began:5.0f} s  {len(hits)}/{len(faults)}  {name}")
        # Now, since the next replace would cover the damage.
        tables = [table for table in TABLES if target in (table, SERVERS, UPKEEP)]
        assert list(invariants.tables_are_whole(deployment, tables)) == []

    lanes, pending = {target: ThreadPoolExecutor(1) for _, target in faults}, set()
    try:
        for number, (name, target) in enumerate(faults, 1):
            pending.add(lanes[target].submit(cause, number, name, target))
            while len(pending) > (_AHEAD if number < len(faults) else 0):
                ended, pending = wait(pending, return_when=FIRST_COMPLETED)
                for future in ended:
                    future.result()
    finally:
        deployment.given_up = bool(pending)
        for lane in lanes.values():
            lane.shutdown(cancel_futures=True)
    return Counter(hits), len(misses)


def _report(deployment, hits, misses, say):
    say(f"{hits.total()} faults hit; {misses} more hit nothing, and were tried again")
    for name in FAULTS:
        say(f"  {hits[name]:4}  {name}")
    for worker in deployment.workers:
        states = Counter(state for state, _ in worker.rounds.values())
        states["killed"] = states.pop("began", 0) + states.pop("working", 0)
        say(f"{worker.name}: {_listed(states)}")
    say(f"upkeep did: {_listed(sum(map(Counter, deployment.upkeep.details('done')), Counter()))}")
    project, bodies = deployment.project, deployment.receiver.bodies()
    results, alerts = (
        execute(project, "SELECT count(*) FROM result")[0][0],
        {b["delivery_id"] for b in bodies},
    )
    say(f"{results} results, {len(incidents(project))} incidents, {len(alerts)} alerts")
    say(f"{len(bodies) - len(alerts)} alerts came twice")
    say(f"the daemon put off its start {deployment.daemon.log.read_text().count('cannot start yet')} times")
    waits = deployment.alert_seconds
    say(
        f"beside a suspended process, an alert took a median {median(waits):.1f} s, and at most {max(waits):.1f} s"
    )


def _listed(counts):
    return ", ".join(f"{count} {what}" for what, count in counts.items())


@pytest.fixture(scope="module")
def soaked(tmp_path_factory, pytestconfig):
    """The deployment after its faults, at rest."""
    assert STORAGE in ("s3", "folder"), "SOAK_STORAGE is s3 or folder"
    folder, environment = tmp_path_factory.mktemp("soak"), dict(os.environ)

    def say(line):
        with turn, pytestconfig.pluginmanager.getplugin("capturemanager").global_and_fixture_disabled():
            print(line, flush=True)

    turn = threading.Lock()
    os.environ["SOAK_SEED"] = SEED
    with ExitStack() as stack:
        stack.callback(os.environ.update, environment)
        stack.callback(os.environ.clear)
        deployment = Deployment(folder, stack, storage=STORAGE, megabytes=MEGABYTES)
        say(f"\nSeed {SEED}, storage {STORAGE}, logs in {folder}. The full disk is {deployment.disk.name}.")
        hits, misses = _suffer(deployment, say)
        deployment.settle()
        _report(deployment, hits, misses, say)
        yield deployment


def _lose_a_row(deployment):
    with deployment.project.lake.writer() as connection:
        connection.execute("DELETE FROM appended WHERE rowid = (SELECT max(rowid) FROM appended)")


def _export_twice(deployment):
    with deployment.project.lake.writer() as connection:
        connection.execute(
            f"INSERT INTO {EXPORTED.sql()} FROM {EXPORTED.sql()} WHERE seq = (SELECT min(seq) FROM {EXPORTED.sql()})"
        )


def _double_a_result(deployment):
    columns = "suite, at, run_id, asset_id, check_name, status, partition"
    copy = f"SELECT 'copy', {columns} FROM result WHERE check_name = %s LIMIT 1"
    execute(deployment.project, f"INSERT INTO result (id, {columns}) {copy}", CHECK)


def _lose_a_result(deployment):
    first = "SELECT run_id FROM result WHERE suite = 'appended' ORDER BY seq LIMIT 1"
    execute(deployment.project, f"DELETE FROM result WHERE check_name = %s AND run_id = ({first})", CHECK)


def _open_an_incident_twice(deployment):
    execute(deployment.project, "DROP INDEX one_unresolved_incident")
    copy = (
        "CREATE TEMP TABLE copy AS SELECT i.* FROM (SELECT * FROM incident LIMIT 1) i, generate_series(1, 2)"
    )
    renumber = "UPDATE copy SET status = 'open', id = 1000000 + (ctid::text::point)[0] * 1000 + (ctid::text::point)[1]"
    execute(deployment.project, f"{copy}; {renumber}; INSERT INTO incident SELECT * FROM copy")


def _lose_an_alert(deployment):
    requests = deployment.receiver.requests
    requests[:] = [request for request in requests if request.body != requests[0].body]


def _alter_a_file(deployment):
    lake, files = deployment.project.lake, deployment.project.files
    key = history.data_files(lake, TableName("main", "daily"))[0].path.removeprefix(lake.base_path)
    files.put(key, flipped(files.read(key)))


def _leave_a_run_going(deployment):
    with deployment.instance() as instance:
        instance.add_run(dg.DagsterRun("job", tags={NUMBER: "0"}))


DAMAGE = [
    (invariants.every_run_has_ended, _leave_a_run_going, "is still"),
    (invariants.tables_are_whole, _lose_a_row, "appended is not whole"),
    (invariants.results_are_exported_once, _export_twice, "over, and lacks []"),
    (invariants.results_are_recorded_once, _lose_a_result, "is not recorded"),
    (invariants.results_are_recorded_once, _double_a_result, "is recorded twice"),
    (invariants.no_alert_is_lost, _lose_an_alert, "did not arrive"),
    (invariants.there_is_no_drift, _alter_a_file, "not its content"),
    (invariants.no_check_has_two_incidents, _open_an_incident_twice, "unresolved incidents"),
]


@pytest.mark.parametrize("invariant", dict.fromkeys(invariant for invariant, _, _ in DAMAGE))
def test_after_the_faults(soaked, invariant):
    assert list(invariant(soaked)) == []


def test_every_failure_was_an_error_that_names_its_cause(soaked):
    assert [text for worker in soaked.workers for text in worker.details("crashed")] == []


def test_the_daemon_never_exited_unasked(soaked):
    assert soaked.daemon.exits == []


# Last, since the damage stays.
@pytest.mark.parametrize(("invariant", "damage", "complaint"), DAMAGE)
def test_an_invariant_finds_damage(soaked, invariant, damage, complaint):
    damage(soaked)
    assert complaint in " ".join(invariant(soaked))

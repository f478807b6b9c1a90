"""What one suite costs does not depend on how many others there are."""

import sys
from collections import Counter
from datetime import timedelta

import duckdb
import psycopg
import pytest
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteRepositoryOrigin
from dagster._core.scheduler.instigation import (
    InstigatorState,
    InstigatorStatus,
    InstigatorType,
    TickData,
    TickStatus,
)
from dagster._utils.error import SerializableErrorInfo

from dataq_platform import build_definitions
from dataq_platform.core.check_file import check_file
from dataq_platform.defs import suites
from dataq_platform.defs.run import run
from dataq_platform.defs.sync.ticks import TickWatch
from dataq_platform.operations.run_suites import try_suites
from dataq_platform.operations.schedules import watch_schedules
from dataq_platform.times import now
from dataq_platform_tests.defs import syncing
from dataq_platform_tests.support import execute, incidents

project, instance = syncing.project, syncing.instance


@pytest.fixture
def with_suites(make_project, tmp_path):
    with duckdb.connect(tmp_path / "shop.duckdb") as db:
        db.execute("CREATE TABLE t0 AS SELECT 1 AS id")

    def make(count):
        suite = "- {name: s%d, connection: shop, table: t%d, schedule: '%d 6 * * *', checks: [%s]}\n"
        listed = "".join(suite % (n, n, n % 60, "{kind: not_null, column: id}") for n in range(count))
        return make_project("connections: {shop: {type: duckdb, path: shop.duckdb}}\nsuites:\n" + listed)

    return make


@pytest.fixture
def counting(monkeypatch):
    """Count the statements to Postgres, and the steps that are defined."""

    counts = Counter()

    def count(owner, name):
        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, **k: counts.update([name]) or original(*a, **k))

    count(psycopg.Cursor, "execute")
    count(suites, "_step")
    return counts


def calls(work):
    """Count the calls of Python functions, which unlike time is the same in every run."""
    events = Counter()
    sys.setprofile(lambda frame, event, argument: events.update([event]))
    try:
        work()
    finally:
        sys.setprofile(None)
    return events["call"]


def test_loading_is_linear(with_suites):
    def load():
        build_definitions().get_repository_def().load_all_definitions()

    costs = []
    for count in (1, 2, 10, 18):
        with_suites(count)
        costs.append(calls(load))
    assert costs[3] - costs[2] < 1.01 * (costs[2] - costs[1])


@pytest.mark.versions
def test_each_suite_keeps_its_job_and_schedule(with_suites):
    with_suites(3)
    definitions = build_definitions()
    job = definitions.resolve_job_def("check_s1")
    assert definitions.resolve_schedule_def("check_s1_schedule").job_name == "check_s1"
    assert [key.asset_key.path[-1] for key in job.asset_layer.asset_graph.asset_check_keys] == ["t1"]
    assert job.executor_def.name == "in_process"


@pytest.mark.parametrize("instance", ["postgres"], indirect=True)
def test_running_one_suite_is_independent_of_the_others(instance, with_suites, counting, monkeypatch):
    def as_command(project):
        assert not run(project, "s0", None, print).problems

    def as_dry_run(project):
        assert [result.status for result in try_suites(project, ["s0"])[0]] == ["pass"]

    def as_file(project):
        (project.root / "t.csv").write_text("id\n1\n")
        (project.root / "checks.yaml").write_text("checks: [{kind: not_null, column: id}]")
        assert check_file(
            str(project.root / "t.csv"), project.root / "checks.yaml", with_samples=False
        ).results

    def as_job(project):
        with monkeypatch.context() as patch:
            patch.setenv("DAGSTER_RUN_JOB_NAME", "check_s0")
            job = build_definitions().resolve_job_def("check_s0")
        assert job.execute_in_process(instance=instance).success

    costs, registered = {}, None
    for count in (20, 200):
        project = with_suites(count)
        for place, way in enumerate((as_command, as_command, as_dry_run, as_file, as_job)):
            registered = now() if place == 1 else registered
            counting.clear()
            way(project)
            few = costs.setdefault(place, counting.copy())
            assert counting["_step"] == few["_step"]
            # A few statements are due only now and then. One for each suite would add 180.
            assert counting["execute"] <= few["execute"] + 5, way.__name__
    # After the first, the runs left the other suites' tables alone, and so locked none.
    assert execute(project, "SELECT last_seen < %s FROM asset WHERE name ~ 't199$'", registered) == [(True,)]
    assert [cost["_step"] for cost in costs.values()] == [1, 1, 0, 0, 1]
    assert execute(project, "SELECT count(*) FROM result WHERE suite = 's0'") == [(5,)]


def test_the_watchdog_reads_only_the_suites_that_are_due(with_suites):
    project, morning = with_suites(120), now().replace(hour=5, minute=0, second=30) - timedelta(days=2)
    watch_schedules(project, morning)
    watch_schedules(project, morning + timedelta(minutes=91))
    assert sorted(i.check for i in incidents(project)) == [f"dataq:schedule:s{n}" for n in (0, 1, 60, 61)]
    due = "SELECT count(*) FROM agenda WHERE due_at <= %s"
    assert execute(project, due, morning + timedelta(minutes=91)) == [(4,)]


@pytest.mark.versions
@pytest.mark.parametrize("instance", ["sqlite"], indirect=True)
def test_the_watchdog_reads_only_the_ticks_that_failed(project, instance):
    repository = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin("l"), "r")
    kind, error = InstigatorType.SENSOR, SerializableErrorInfo("OSError: no folder", [], "OSError")
    states = [
        InstigatorState(repository.get_instigator_origin(name), kind, InstigatorStatus.RUNNING)
        for name in "abc"
    ]

    def look_after(state, status):
        details = {"error": error if status is TickStatus.FAILURE else None, "selector_id": state.selector_id}
        name, at = state.instigator_name, now().timestamp()
        instance.create_tick(TickData(state.instigator_origin_id, name, kind, status, at, **details))
        watch = TickWatch(instance, project)
        watch.save()
        return [(result.asset.name, result.status) for result in watch.results]

    a, b, c = map(instance.add_instigator_state, states)
    assert look_after(a, TickStatus.SKIPPED) == []
    assert look_after(b, TickStatus.SKIPPED) == []
    assert look_after(c, TickStatus.FAILURE) == [("sensors/c", "fail")]
    assert look_after(c, TickStatus.SKIPPED) == [("sensors/c", "pass")]

"""Writers work side by side, and wait only for those on the same assets."""

import random
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import partial

import psycopg
import pytest

from dataq_platform.catalog.groups import components
from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.locks import lock_assets
from dataq_platform.core import edit_lineage
from dataq_platform.core.reconcile import reconcile
from dataq_platform.core.record import record, record_now
from dataq_platform.errors import ConflictError
from dataq_platform.lineage.edge import Edge, EdgeReport
from dataq_platform.response import act
from dataq_platform.response.deliver import alert
from dataq_platform.results.health import refresh_health
from dataq_platform.sources.openlineage.event import read_event
from dataq_platform.sources.openlineage.ingest import commit_events
from dataq_platform.state import heartbeat
from dataq_platform.state.database import BusyError
from dataq_platform.web.admission import AT_ONCE
from dataq_platform_tests.sites import event, posted, served
from dataq_platform_tests.support import add, asset, execute, incidents, link, result, until


@pytest.fixture
def project(make_project, receiver):
    return make_project(f'channels: {{hook: {{type: webhook, url: "{receiver.url}"}}}}')


@contextmanager
def failing_uncommitted(project, name):
    with project.database.write() as db:
        record(db, project.config, [result("fail", on=name)])
        yield


def alerted(receiver):
    return [body["incident"]["asset"]["name"] for body in receiver.bodies()]


def test_an_open_transaction_delays_nothing_on_other_assets(project, receiver):
    project.database.wait = 0.3
    add(project, result("fail", -1, on="busy"))
    execute(project, "UPDATE incident SET evidence_due = true")
    with failing_uncommitted(project, "busy"):
        link(project, ("a", "b"))
        commit_events(project, "openlineage:test", [read_event(event("job", ["x"], ["y"]))])
        add(project, result("fail", on="a", run_id="r"), result("fail", on="b", run_id="r"))
        assert alerted(receiver) == ["busy", "a"]
        assert [i.caused_by for i in incidents(project)] == [None, None, 2]
        for same_asset in (
            lambda: record_now(project, [result("pass", on="busy")]),
            lambda: act.resolve(project, 1, "ann"),
            lambda: edit_lineage.alias(project, "busy", "a"),
        ):
            with pytest.raises(BusyError, match="same assets"):
                same_asset()


def test_an_asset_is_locked_under_all_its_names(project):
    project.database.wait = 0.2
    add(project, result("pass", on="a"), result("pass", on="b"))
    edit_lineage.alias(project, "a", "b")
    for held, other in (("a", "b"), ("new", "NEW")):
        with failing_uncommitted(project, held), pytest.raises(BusyError):
            record_now(project, [result("fail", on=other)])


def test_the_loser_of_a_deadlock_tries_again(project):
    both_began, tries = threading.Barrier(2), []

    def write(names):
        def work(db):
            tries.append(names)
            lock_assets(db, [asset(names[0])])
            if tries.count(names) == 1:
                both_began.wait()
            record(db, project.config, [result("fail", on=names[1])])

        project.database.commit(work)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, ["ab", "ba"]))
    assert len(tries) == 3
    assert sorted((i.asset.name, i.occurrences) for i in incidents(project)) == [("a", 1), ("b", 1)]


def test_racing_writers_leave_what_one_writer_would(make_project):
    project = make_project('alerts: {flap_window: "0"}')  # These checks flap, which would hold notices back.
    names, aliases, results = [f"t{n}" for n in range(12)], [], []

    def work(seed):
        chance = random.Random(seed)
        for minute in range(20):
            a, b = chance.sample(names, 2)
            if (roll := chance.random()) < 0.08:
                aliases.append((a, b))
                report = EdgeReport("manual:test", aliases=((asset(a), asset(b)),), complete=False)
                project.database.commit(lambda db, report=report: reconcile(db, [report]))
            elif roll < 0.25:
                report = EdgeReport("manual:test", a, (Edge(asset(a), asset(b)),))
                project.database.commit(lambda db, report=report: reconcile(db, [report]))
            elif roll < 0.35:
                with suppress(ConflictError):
                    for incident in incidents(project, resolved_too=False)[:1]:
                        act.resolve(project, incident.id, "ann")
            else:
                some = [result(chance.choice(["pass", "fail"]), minute, on=name) for name in (a, b.upper())]
                results.extend(record_now(project, some))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    alert(project)

    assert execute(project, "SELECT count(*) FROM result")[0][0] == len(results) > 50
    joined = components([*aliases, *((name, name) for name in names)])
    pairs = {
        (joined[name.lower()], group) for name, group in execute(project, "SELECT name, group_id FROM asset")
    }
    assert len(pairs) == len(dict(pairs)) == len({group for _, group in pairs}) < len(names)
    unresolved = [incident.group_id for incident in incidents(project, resolved_too=False)]
    assert len(unresolved) == len(set(unresolved))
    assert (
        execute(
            project, "SELECT 1 FROM incident WHERE cause_due OR evidence_due UNION ALL SELECT 1 FROM notice"
        )
        == []
    )
    shown = "SELECT id, health, last_state, linked FROM asset_group ORDER BY id"
    before = execute(project, shown)
    project.database.commit(lambda db: refresh_health(db, [row.id for row in before]))
    assert execute(project, shown) == before
    edges = """SELECT u.group_id, d.group_id d
        FROM edge JOIN asset u ON u.id = upstream_id JOIN asset d ON d.id = downstream_id"""
    assert {row.id for row in before if row.linked} == {
        g for e in execute(project, edges) if e[0] != e[1] for g in e
    }


_HOLDER = """
import sys
from dataq_platform.core.record import record
from dataq_platform.project import Project
from dataq_platform.state.locks import lock_names
from dataq_platform_tests.support import result

project, name = Project(), sys.argv[1]
def work(db):
    lock_names(db, sys.argv[2:])
    record(db, project.config, [result("fail", on=name, check="theirs")])
    print("locked", flush=True)
    sys.stdin.readline()
with project.database.lock(f"channel:{name}"):
    project.database.commit(work)
"""


def test_a_suspended_process_loses_its_locks_and_a_slow_one_keeps_them(project, receiver):
    def holder(*arguments):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        return subprocess.Popen([sys.executable, "-c", _HOLDER, *arguments], text=True, **pipes)

    with holder("slow") as slow, holder("hook", "alerts") as suspended, ThreadPoolExecutor(1) as pool:
        try:
            assert slow.stdout.readline() == suspended.stdout.readline() == "locked\n"
            behind_slow = pool.submit(record_now, project, [result("pass", on="slow")])
            suspended.send_signal(signal.SIGSTOP)
            add(project, result("fail", on="hook"))  # It needs all three locks of the suspended one.
            assert alerted(receiver) == ["hook"]
            assert not behind_slow.done()
        finally:
            suspended.send_signal(signal.SIGCONT)
            again = [process.communicate("")[0] for process in (slow, suspended)]
    assert (again, slow.returncode, suspended.returncode) == (["", "locked\n"], 0, 0)
    assert sorted(i.asset.name for i in incidents(project) if i.check == "theirs") == ["hook", "slow"]


def test_a_commit_to_the_lake_ends_a_silent_one_but_no_other_program(project, database_url, monkeypatch):
    monkeypatch.setattr(
        heartbeat, "_BLOCKERS", heartbeat._BLOCKERS.replace(str(heartbeat.BRIEF_SILENCE), "0.1")
    )
    monkeypatch.setattr(heartbeat, "_BEAT_SECONDS", 0.1)
    connect = partial(psycopg.connect, database_url)
    own = project.database.lake_application_name
    with project.database.lock("lake:t"), closing(connect(application_name=own, autocommit=True)) as db:
        for key, (name, outcome) in enumerate(
            [
                ("dataq 0123456789ab lake", nullcontext()),
                ("dbt", pytest.raises(psycopg.errors.LockNotAvailable)),
            ]
        ):
            db.execute(f"SET lock_timeout = '{2 if key else 30}s'")
            with closing(connect(application_name=name)) as silent, outcome:
                for each in (silent, db):
                    each.execute("INSERT INTO dataq.lock VALUES (%s)", [key])


def test_reads_go_on_while_changes_wait_and_overload_is_refused(project):
    with (
        served(project) as site,
        site.as_user("root", "admin") as client,
        ThreadPoolExecutor(AT_ONCE + 2) as pool,
    ):
        project.database.wait = 120
        with failing_uncommitted(project, "raw.orders"):
            posts = [
                pool.submit(client.post, "/api/v1/results", json=[posted(minute=n)])
                for n in range(AT_ONCE + 2)
            ]
            refused = next(as_completed(posts)).result()
            assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
            assert [client.get(path).status_code for path in ("/healthz", "/api/v1/incidents")] == [200, 200]
            until(lambda: sum(post.done() for post in posts) == 2)
        assert sum(post.result().is_success for post in posts) == AT_ONCE


def test_an_event_that_waits_holds_up_no_other_job(project):
    with served(project) as site, site.as_user("root", "admin") as client, ThreadPoolExecutor(1) as pool:
        with project.database.write() as db:
            lock_assets(db, [AssetId("postgres://db:5432", "held")])
            waiting = pool.submit(client.post, "/api/v1/lineage", json=event("one", ["a"], ["held"]))
            until(lambda: execute(project, "SELECT 1 FROM pg_locks WHERE NOT granted"), 20)
            assert client.post("/api/v1/lineage", json=event("other", ["b"], ["free"])).is_success
            assert not waiting.done()
        assert waiting.result().is_success


def test_unchanged_edges_are_not_written_again(project):
    edges = (Edge(asset("a"), asset("b"), ("x", "y")), Edge(asset("a"), asset("b"), influences=("z",)))

    def report(day):
        project.database.commit(lambda db: reconcile(db, [EdgeReport("dbt:shop", edges=edges)]))
        run = {"run": {"runId": f"run{day}"}, "eventTime": f"2025-03-0{day}T00:00:00Z"}
        for kind in ("START", "COMPLETE"):
            commit_events(
                project, "openlineage:test", [read_event(event("j", "a", "b", eventType=kind, **run))]
            )
        return execute(project, "SELECT ctid, xmin, xmax FROM edge ORDER BY 1")

    assert len(first := report(1)) == 3
    assert report(2) == first

"""Single faults at an exact moment, which the soak reaches only by chance."""

import dagster as dg
import pytest

from dataq_platform.core.verify_lake import verify_lake
from dataq_platform.defs.instance import open_instance
from dataq_platform.defs.sync.abandoned_runs import fail_abandoned_runs, tracked_runs
from dataq_platform.errors import UnavailableError
from dataq_platform.lake.write import ManualWrite, write
from dataq_platform.operations.lake_upkeep import maintain_lake
from dataq_platform_tests.operate.lakes import AT_ONCE, ORDERS, lake_keys, put, python, rows
from dataq_platform_tests.pipelines import go, pipeline  # noqa: F401
from dataq_platform_tests.support import execute, incidents


def test_a_write_that_lost_its_lock_does_not_commit(project):
    put(project, 0, 1)
    same = {"data": "SELECT 7::BIGINT AS id, 1.5::DOUBLE AS amount", "mode": "merge", "key": ["id"]}

    def lose_the_lock():
        holder = """SELECT pg_terminate_backend(pid, 60000) FROM pg_locks JOIN pg_database d ON d.oid = database
                    WHERE locktype = 'advisory' AND datname = current_database()"""
        assert len(execute(project, holder)) == 1

    with pytest.raises(UnavailableError, match=r"^Cannot write raw.orders: its lock was lost"):
        write(project.lake, ORDERS, **same, run_id="first", repair=ManualWrite(check=lose_the_lock))
    assert rows(project) == [0]
    write(project.lake, ORDERS, **same, run_id="again")
    assert rows(project) == [0, 7]


def test_the_draft_of_a_killed_bulk_write_is_a_leftover(make_project):
    project = make_project(AT_ONCE)
    put(project, 0)
    before = lake_keys(project.files)
    script = """
        import polars as pl
        from dataq_platform_tests.operate.lakes import ORDERS, publish
        os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
        publish(project, ORDERS, pl.DataFrame({"id": range(200_000), "amount": 1.5}), run_id="killed")
    """
    python(script, status=-9)
    (draft,) = lake_keys(project.files) - before
    found = verify_lake(project, deep=True)
    assert draft.endswith(".tmp") and not found.drift and found.leftovers == [project.lake.base_path + draft]
    assert maintain_lake(project, "me").orphans == found.leftovers and lake_keys(project.files) == before


def test_a_commit_that_lost_postgres_says_so(project):
    put(project, 0, 1)

    def cut_off(_):
        catalog = """SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity
                     WHERE state = 'idle in transaction' AND datname = current_database()"""
        assert execute(project, catalog)

    data = "SELECT 7::BIGINT AS id, 1.5::DOUBLE AS amount"
    with pytest.raises(
        UnavailableError, match=r"^Cannot write raw.orders: the connection to Postgres was lost"
    ):
        write(project.lake, ORDERS, data, mode="append", run_id="cut", write_checks=cut_off)
    assert rows(project) == [0]


def test_a_step_that_is_retried_after_its_commit_appends_once(pipeline, monkeypatch):  # noqa: F811
    project = pipeline("""
        @dg.asset(key_prefix="raw", metadata={"dataq/mode": "append"}, retry_policy=dg.RetryPolicy(1))
        def orders(context): return pl.DataFrame({"id": [context.retry_number]})
    """)
    outages = [UnavailableError("Postgres is not available")]

    def after_the_commit(*_):
        if outages:
            raise outages.pop()

    monkeypatch.setattr("dataq_platform.core.publish.verify_write", after_the_commit)
    outcome = go(project, "raw.orders")
    assert outcome.materialized and not outcome.problems and not outages and rows(project) == [0]


def test_a_killed_run_raises_incidents_and_a_live_one_is_left_alone(pipeline, dataq):  # noqa: F811
    code = """
        @dg.asset
        def orders(): return pl.DataFrame({"id": [None]})
        @dg.asset(deps=[orders])
        def report(): os.kill(os.getpid(), 9)
        @dg.asset
        def other(): return pl.DataFrame({"id": [1]})
    """
    check = "{kind: references, column: id, to: {table: report, column: id}}"
    project = pipeline(code, f"suites: [{{name: s, table: orders, checks: [{check}]}}]")
    dataq("run", "--select", "orders+", status=-9)
    go(project, "other")
    assert sorted((each.asset.name, each.check) for each in incidents(project)) == [
        ("main.orders", "dataq:check_step:suite_s"),
        ("main.report", "dataq:materialization"),
    ]
    with open_instance(project) as instance, tracked_runs(project) as tags:
        live = instance.add_run(dg.DagsterRun("job", tags=tags))
        fail_abandoned_runs(project, instance)
        assert not instance.get_run_by_id(live.run_id).is_finished
    assert not list((project.state_dir / "running").iterdir())


def test_a_run_that_lost_postgres_before_its_tags_were_stored_is_failed(project):
    with open_instance(project) as instance:
        with pytest.raises(ConnectionError), tracked_runs(project) as tags:
            run = instance.add_run(dg.DagsterRun("job", tags=tags))
            execute(project, "DELETE FROM dataq_dagster.run_tags")
            raise ConnectionError
        other = instance.add_run(dg.DagsterRun("job"))
        fail_abandoned_runs(project, instance)
        assert instance.get_run_by_id(run.run_id).is_failure
        assert not instance.get_run_by_id(other.run_id).is_finished

from datetime import timedelta

import duckdb
import pytest

from dataq_platform.core.monitors import (
    accept_new_normal,
    due_freshness,
    monitor_connection,
    monitor_write,
)
from dataq_platform.errors import NotFoundError
from dataq_platform.lake.names import TableName
from dataq_platform.lake.write import write
from dataq_platform.operations.schedules import watch_tables
from dataq_platform.times import now
from dataq_platform_tests.support import incidents

EVENTS, LOG = TableName("raw", "events"), TableName("raw", "log")


def alarms(project, sql, table=EVENTS, **options):
    written = write(project.lake, table, sql, run_id="r", **options)
    return {
        r.check: r for r in monitor_write(project, written, run_id="r") if r.status not in ("pass", "skip")
    }


def events(first, last):
    return f"SELECT range AS id, TIMESTAMP '2024-01-01' + to_hours(range) AS at FROM range({first}, {last})"


def test_steady_growth_is_quiet_whether_replaced_or_appended(make_project):
    project = make_project()
    assert not any(alarms(project, events(0, 480 * n)) for n in range(1, 8))
    assert set(alarms(project, events(0, 960))) >= {"dataq:volume"}
    assert not any(alarms(project, events(480 * n, 480 * n + 480), LOG, mode="append") for n in range(7))
    assert "dataq:duplicates" in alarms(project, events(480 * 6, 480 * 7), LOG, mode="append")


def test_a_dropped_or_retyped_column_is_flagged_until_it_is_accepted(project):
    assert not alarms(project, "SELECT 1 AS a, 2 AS b")
    for _ in range(2):
        found = alarms(project, "SELECT 'x' AS a", allow_schema_change=True)["dataq:schema"]
        assert (found.suite, found.columns) == ("system", ("b", "a"))
    with project.database.write() as db:
        accept_new_normal(db, found.asset, found.check)
    assert not alarms(project, "SELECT 'x' AS a")


def test_accepting_one_monitor_leaves_the_others_watching(project):
    rows = "SELECT {} AS a, {} AS b FROM range(200)".format
    assert not any(alarms(project, rows("'x'", "'x'")) for _ in range(5))
    (found,) = alarms(project, rows("if(range < 50, NULL, 'x')", "'x'")).values()
    with project.database.write() as db:
        accept_new_normal(db, found.asset, found.check)
    assert set(alarms(project, rows(*["if(range < 50, NULL, 'x')"] * 2))) == {"dataq:nulls:b"}


def test_monitors_can_be_turned_off_by_table(make_project):
    project = make_project("monitors: {tables: {'raw.*': {enabled: false}}}")
    assert monitor_write(project, write(project.lake, EVENTS, "SELECT 1", run_id="r"), run_id="r") == []


def test_a_table_that_breaks_its_rhythm_is_stale(project):
    last = [write(project.lake, EVENTS, f"SELECT {n} AS n", run_id="r").snapshot for n in range(7)][-1]
    with project.database.connection() as db:
        db.execute(
            "UPDATE dataq_lake.ducklake_snapshot "
            "SET snapshot_time = now() - (%s - snapshot_id) * interval '1 day'",
            [last],
        )

    def look(hours):
        judged = [result.status for result in due_freshness(project, now() + timedelta(hours=hours))[0]]
        watch_tables(project, now() + timedelta(hours=hours))
        return judged

    # Once it has passed, it is not read again until it may be overdue, or is written.
    assert [look(hours) for hours in (26, 35, 40)] == [["pass"], [], ["warn"]]
    alarms(project, "SELECT 8 AS n")
    assert look(0) == ["pass"]
    assert [incident.status for incident in incidents(project)] == ["resolved"]


def test_a_connection_opts_in_a_whole_schema(make_project, tmp_path):
    project = make_project("""
        connections: {db: {type: duckdb, path: shop.duckdb}}
        monitors: {connections: {db: {schemas: [main]}}}""")

    def look(sql):
        with duckdb.connect(str(tmp_path / "shop.duckdb")) as db:
            db.execute(f'CREATE OR REPLACE TABLE "my orders" AS {sql}')
        return {(r.asset.name, r.check) for r in monitor_connection(project, "db") if r.status.is_failure}

    assert not any(look("SELECT range % 50 AS n FROM range(500)") for _ in range(5))
    assert look("SELECT range % 50 * 100 AS n FROM range(500)") == {("shop.main.my orders", "dataq:range:n")}


def test_a_misspelt_schema_is_not_watched_in_silence(make_project, tmp_path):
    duckdb.connect(str(tmp_path / "shop.duckdb")).execute("CREATE TABLE t (n INT)").close()
    project = make_project("""
        connections: {db: {type: duckdb, path: shop.duckdb}}
        monitors: {connections: {db: {schemas: [main, mian]}}}""")
    with pytest.raises(NotFoundError, match='no table in schema "mian"'):
        monitor_connection(project, "db")

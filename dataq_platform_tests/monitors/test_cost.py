"""What a look at a watched warehouse reads."""

import json
import time
import uuid
from contextlib import closing
from datetime import timedelta

import polars as pl
import psycopg
import pytest

from dataq_platform import times
from dataq_platform.checks.sources import OpenConnections
from dataq_platform.checks.subject import Subject
from dataq_platform.config.targets import Target
from dataq_platform.connections.lake import LakeConnection
from dataq_platform.core.check_file import open_files
from dataq_platform.core.monitors import monitor_connection
from dataq_platform.core.publish import publish
from dataq_platform.core.suites import connect
from dataq_platform.errors import InputError
from dataq_platform.lake.names import TableName
from dataq_platform.monitors.plan import sample_rows
from dataq_platform.monitors.profile import Reader, read_totals
from dataq_platform.monitors.signals import Signal
from dataq_platform.monitors.store import load_state
from dataq_platform_tests.monitors.tables import TODAY, day, flagged, orders
from dataq_platform_tests.support import add, execute, incidents

engines = pytest.mark.parametrize("warehouse", ["duckdb", "postgres"], indirect=True)
on_postgres = pytest.mark.parametrize("warehouse", ["postgres"], indirect=True)


def days(first, last, rows=100):
    """SQL for both engines, of the rows from day `first` to day `last`."""
    return f"""
        SELECT n + 200000 AS id, TIMESTAMPTZ '{TODAY}' + n * INTERVAL '{86_400_000 // rows} milliseconds' AS created_at,
            'c' || abs(n) % 5 AS country, abs(n * 37) % 100 + 0.5 AS amount, md5(n::text) AS secret
        FROM generate_series({first * rows}, {(last + 1) * rows - 1}) AS series(n)"""


@pytest.fixture
def queries(monkeypatch):
    """The queries on rows, each with its time limit."""
    seen, query = [], Subject.query

    def noted(subject, sql, seconds):
        seen.append((sql.sql(subject.dialect.name), seconds))
        return query(subject, sql, seconds)

    monkeypatch.setattr(Subject, "query", noted)
    return seen


def version(warehouse, table):
    with closing(connect(warehouse.project, Target(connection="db", table=table))) as connection:
        return connection.version(table)


@engines
def test_an_unchanged_table_is_not_read_and_is_still_found_late(warehouse, queries):
    warehouse.run(f"CREATE TABLE sales.orders AS {days(-30, -1)}")
    assert not flagged(warehouse.look()) and queries
    queries.clear()
    assert not flagged(warehouse.look(hours=12))
    results = monitor_connection(warehouse.project, "db", at=TODAY + timedelta(hours=30))
    assert flagged(results) == {("dataq:volume", day(0))} and not queries
    add(warehouse.project, *results)
    assert incidents(warehouse.project, resolved_too=False)
    warehouse.run(f"INSERT INTO sales.orders {days(0, 0)}")
    assert not flagged(warehouse.look(1, hours=8))
    assert not incidents(warehouse.project, resolved_too=False)


@engines
def test_an_unchanged_table_with_no_time_column_learns_from_its_last_totals(warehouse, queries):
    warehouse.run(
        f"CREATE TABLE sales.stock AS SELECT id, amount, DATE '2020-01-01' AS since FROM ({days(0, 2)}) t"
    )
    warehouse.look()
    queries.clear()
    assert not any(flagged(warehouse.look(n)) for n in range(1, 7)) and not queries
    warehouse.run("UPDATE sales.stock SET amount = NULL")
    assert flagged(warehouse.look(7)) == {("dataq:nulls:amount", None)}
    assert flagged(warehouse.look(8)) == {("dataq:nulls:amount", None)}


def test_rows_dated_ahead_are_read_when_their_day_comes(warehouse):
    warehouse.configure(time_column="created_at")
    warehouse.add(orders(-30, 2))
    assert [flagged(warehouse.look(n)) for n in range(5)] == [*[set()] * 4, {("dataq:volume", day(3))}]


def test_new_settings_make_an_unchanged_table_be_read(warehouse):
    warehouse.run(f"CREATE TABLE sales.orders AS {days(-30, -1)}")
    warehouse.run("UPDATE sales.orders SET amount = NULL WHERE id >= 199900")
    warehouse.configure(time_column="created_at", ignore_columns=["amount"], delay="12h")
    assert not flagged(warehouse.look())
    warehouse.configure(time_column="created_at")
    assert flagged(warehouse.look()) == {("dataq:nulls:amount", day(-1))}


def test_an_unchanged_iceberg_table_is_not_even_opened(warehouse, tmp_path, monkeypatch):
    from pyiceberg.catalog.sql import SqlCatalog

    catalog = SqlCatalog("default", uri=f"sqlite:///{tmp_path}/catalog.db", warehouse=f"file://{tmp_path}")
    catalog.create_namespace("sales")
    table = catalog.create_table("sales.orders", orders(0).schema)
    table.append(orders(-30, -1))
    warehouse.project = warehouse.make_project(f"""
        connections: {json.dumps({"db": {"type": "iceberg", "uri": "sqlite:///catalog.db"}})}
        monitors: {{connections: {{db: {{schemas: [sales]}}}}}}""")
    assert not flagged(warehouse.look())
    with monkeypatch.context() as patch:
        patch.delattr(OpenConnections, "table")
        assert flagged(warehouse.look(1)) == {("dataq:volume", day(0))}
    table.update_schema().delete_column("amount").commit()
    assert ("dataq:schema", None) in flagged(warehouse.look(1))


@on_postgres
def test_every_write_changes_the_version_on_postgres(warehouse):
    warehouse.run("""
        CREATE TABLE sales.t (n int) PARTITION BY RANGE (n);
        CREATE TABLE sales.low PARTITION OF sales.t FOR VALUES FROM (0) TO (10);
        CREATE TABLE sales.high PARTITION OF sales.t FOR VALUES FROM (10) TO (20)""")
    seen = [version(warehouse, "sales.t")]
    for statement in (
        "INSERT INTO sales.t VALUES (1), (2), (11)",
        "SELECT pg_stat_reset()",
        "UPDATE sales.low SET n = 3 WHERE n = 1",
        "SELECT pg_stat_reset_single_table_counters('sales.low'::regclass)",
        "UPDATE sales.low SET n = 4 WHERE n = 3",
        "DELETE FROM sales.t WHERE n = 2",
        "ALTER TABLE sales.t DETACH PARTITION sales.high",
        "TRUNCATE sales.t",
    ):
        warehouse.run(statement)
        seen.append(version(warehouse, "sales.t"))
        assert seen[-1] and seen[-1] not in seen[:-1], statement
    warehouse.run("SELECT count(*) FROM sales.t")
    assert version(warehouse, "sales.t") == seen[-1]
    warehouse.run("ALTER TABLE sales.t ENABLE ROW LEVEL SECURITY")
    assert version(warehouse, "sales.t") is None


@engines
def test_views_are_watched_only_when_asked_for(warehouse):
    def watched(watch=None, **settings):
        warehouse.configure(watch, **settings)
        return {result.asset.name.rpartition(".")[2] for result in warehouse.look()}

    warehouse.run("CREATE VIEW sales.v AS SELECT 1 AS n; CREATE VIEW sales.vv AS SELECT 1 AS n")
    assert version(warehouse, "sales.v") is None
    with pytest.raises(InputError, match=r'"sales" .* has only views.* monitors\.connections\.db\.views'):
        watched()
    warehouse.run("CREATE TABLE sales.t (n int)")
    assert watched(tables={"sales.v*": {"sensitivity": 2}}) == {"t"}
    assert watched(tables={"sales.v": {}}) == watched(tables={"V": {}}) == {"t", "v"}
    assert watched({"views": True}) == {"t", "v", "vv"}


@on_postgres
def test_ignored_columns_are_not_read(warehouse):
    role = f"reader_{uuid.uuid4().hex}"
    warehouse.run(f"""
        CREATE TABLE sales.orders AS SELECT *, created_at AS secret_time FROM ({days(-30, -1)}) t;
        CREATE TABLE sales.stock AS SELECT id, secret FROM sales.orders;
        CREATE ROLE {role}; GRANT USAGE ON SCHEMA sales TO {role}; GRANT SELECT (id) ON sales.stock TO {role};
        GRANT SELECT (id, created_at, country, amount) ON sales.orders TO {role}""")
    warehouse.url += f"&options=-crole%3D{role}"
    warehouse.configure()
    assert sum("permission denied" in (result.message or "") for result in warehouse.look()) == 2
    warehouse.configure(ignore_columns=["secret*"])
    assert not flagged(results := warehouse.look())
    assert sorted(r.observed for r in results if r.check == "dataq:volume") == [100, 3000]


def test_one_deadline_covers_all_the_queries_on_a_table(warehouse, queries, monkeypatch):
    """Each query seems to take four of the ten minutes."""
    warehouse.add(orders(-30, -1))
    now = times.now
    monkeypatch.setattr(times, "now", lambda: now() + timedelta(minutes=4) * len(queries))
    (error,) = (result for result in warehouse.look() if result.check == "dataq:readable")
    assert "monitors.timeout" in error.message
    assert [round(seconds / 120) for _, seconds in queries] == [5, 3, 1]


@on_postgres
def test_a_query_that_runs_out_of_time_is_not_tried_again(warehouse, queries):
    warehouse.run("CREATE VIEW sales.slow AS SELECT 1 AS n FROM pg_sleep(600)")
    warehouse.configure({"views": True}, timeout="2s")
    assert [result.status for result in warehouse.look()] == ["pass", "fail"]
    assert len(queries) <= 1


@pytest.mark.slow
@on_postgres
def test_a_daily_look_reads_a_twentieth_of_an_indexed_table(warehouse):
    def blocks():
        """Those of the table and its index that all sessions have asked for, once these have ended."""
        others = "SELECT FROM pg_stat_activity WHERE query LIKE 'ROLLBACK%' AND application_name = 'dataq'"
        with psycopg.connect(warehouse.url, autocommit=True) as db:
            while db.execute(f"{others} AND datname = current_database()").rowcount:
                time.sleep(0.01)
            return db.execute("""
                SELECT heap_blks_read + heap_blks_hit + idx_blks_read + idx_blks_hit
                FROM pg_statio_user_tables WHERE schemaname = 'sales'""").fetchone()[0]

    warehouse.run(f"""
        CREATE TABLE sales.orders WITH (autovacuum_enabled = false) AS {days(-400, -1, 1000)};
        CREATE INDEX ON sales.orders (created_at); ANALYZE sales.orders""")
    start = blocks()
    warehouse.run("SELECT sum(amount) FROM sales.orders")
    full_scan = blocks() - start
    assert not flagged(warehouse.look())
    print("First look:", blocks() - start - full_scan)
    for number in range(12):
        # Faulty days are read again, so the cost is highest after many.
        amount = "NULL" if number % 4 else "amount"
        rows = f"SELECT id, created_at, country, {amount}, secret FROM ({days(number, number, 1000)}) t"
        warehouse.run(f"INSERT INTO sales.orders {rows}")
        start = blocks()
        results = monitor_connection(warehouse.project, "db", at=TODAY + timedelta(days=number + 1, hours=6))
        read = blocks() - start
        add(warehouse.project, *results)
        print(f"Day {number}: {read} blocks of {full_scan}, and {blocks() - start - read} for evidence")
        assert flagged(results) == ({("dataq:nulls:amount", day(number))} if number % 4 else set())
        assert 0 < read <= 0.05 * full_scan
    start = blocks()
    warehouse.look(12, hours=12)
    assert blocks() == start


def test_the_same_table_gives_the_same_sample(tmp_path):
    for part in range(12):
        pl.DataFrame({"id": range(part * 900, (part + 1) * 900)}).write_parquet(tmp_path / f"{part}.parquet")
    with open_files(str(tmp_path / "*.parquet")) as subject:
        reader = Reader(subject, times.now() + timedelta(minutes=5))
        samples = {tuple(sample_rows(reader, subject.columns, 10_800, None, ())[0].values) for _ in range(30)}
    assert [len(sample) for sample in samples] == [10_800 // 11]


def test_a_thin_sample_gives_the_table_s_shares_and_its_exact_size(tmp_path):
    rows = pl.select(id=pl.int_range(2_000_000)).with_columns(v=pl.when(pl.col("id") % 4 > 0).then("id"))
    rows.write_parquet(tmp_path / "t.parquet")
    with open_files(str(tmp_path / "t.parquet")) as subject:
        reader, nulls = (
            Reader(subject, times.now() + timedelta(minutes=5), may_sample=True),
            Signal("null", ("v",)),
        )
        (totals,) = read_totals(reader, [Signal("null", ("id",)), nulls], times.now()).values()
    assert (totals["volume"], totals["rows"]) == (2_000_000, pytest.approx(2_000_000 / 32, rel=0.02))
    assert totals[nulls.key] / totals["rows"] == pytest.approx(0.25, abs=0.01)


def test_small_appends_to_a_table_with_no_time_column_read_only_their_own_files(
    project, queries, monkeypatch
):
    def append(rows):
        queries.clear()
        publish(project, TableName("main", "t"), rows, run_id=uuid.uuid4().hex, mode="append")
        return any("VERSION" in sql for sql, _ in queries)

    listed, verify = [], LakeConnection._verify_files
    monkeypatch.setattr(
        LakeConnection, "_verify_files", lambda *given: listed.append(len(given[2])) or verify(*given)
    )
    assert append(orders(-30, rows=5000))
    assert [append(orders(number, rows=10)) for number in range(-10, -2)] == [True] + [False] * 7
    assert set(listed) == {1}
    execute(project, "UPDATE bookmark SET value = to_jsonb(now() - interval '1 hour') WHERE name ^@ 'turn:'")
    assert append(orders(-2, rows=10)) and append(orders(-1, rows=10))
    with project.database.connection() as db:
        plan = load_state(db, project.lake.asset(TableName("main", "t"))).period_plan
    assert plan.time_column == "created_at"

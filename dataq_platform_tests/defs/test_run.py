import os
import re
import signal
import subprocess
import sys
import textwrap
from datetime import timedelta
from pathlib import Path

import dagster as dg
import pytest

from dataq_platform import build_definitions
from dataq_platform.defs.run import run
from dataq_platform.errors import InputError
from dataq_platform.lake import history
from dataq_platform.lake.names import TableName
from dataq_platform.lake.read import read
from dataq_platform.lineage.store import list_edges
from dataq_platform.operations.dagster_links import move_links
from dataq_platform.operations.schedules import send_heartbeat, watch_schedules
from dataq_platform.results.history import results_of_runs
from dataq_platform.times import now
from dataq_platform_tests.support import add, incidents, result, until

HEAD = "import os\nimport dagster as dg\nimport polars as pl\n"


@pytest.fixture(autouse=True)
def own_process_state(monkeypatch):
    """Running imports the pipeline."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("pipeline", None)


@pytest.fixture
def shop(make_project):
    def make(pipeline, config=""):
        sys.modules.pop("pipeline", None)
        files = {"pipeline.py": HEAD + textwrap.dedent(pipeline)}
        return make_project("pipelines: [pipeline.py]\n" + textwrap.dedent(config), files)

    return make


def go(project, selection=None, partition=None):
    return run(project, selection, partition, lambda _: None)


def rows(project, table):
    return sorted(read(project.lake, TableName.parse(table)).rows())


@pytest.mark.versions
def test_each_kind_of_frame_goes_in_and_comes_out_as_annotated(shop):
    project = shop("""
        import duckdb, pandas as pd, pyarrow as pa
        @dg.asset(key_prefix="raw")
        def a(): return pl.LazyFrame({"n": [1, 2]})
        @dg.asset(metadata={"dataq/mode": "append"})
        def b(a: pd.DataFrame) -> pd.DataFrame: return a.assign(n=a.n * 2)
        @dg.asset(metadata={"dataq/mode": "merge", "dataq/key": "n"})
        def c(a: pa.Table) -> pa.Table: return a
        @dg.asset
        def d(b: duckdb.DuckDBPyRelation): return b.aggregate("count(*) AS n")
        @dg.asset(key=["marts", "x", "e"], owners=["team:bi"])
        def e(d: str) -> str: return f"SELECT n + 1 AS n FROM {d}"
        @dg.asset(deps=[e])
        def report() -> None: pass
    """)
    for _ in range(2):
        assert go(project).problems == []
    assert [rows(project, name) for name in ("b", "c", "marts.x_e")] == [
        [(2,), (2,), (4,), (4,)],
        [(1,), (2,)],
        [(5,)],
    ]
    with project.database.connection() as db:
        edges = {(edge.upstream.name, str(edge.downstream)) for edge in list_edges(db)}
    assert {("raw.a", "ducklake://shop#main.b"), ("marts.x_e", "dagster://shop#report")} <= edges
    metadata = (
        dg.DagsterInstance.get()
        .get_latest_materialization_event(dg.AssetKey("b"))
        .asset_materialization.metadata
    )
    assert (
        metadata["dagster/row_count"].value,
        metadata["dagster/column_schema"].schema.columns[0].name,
    ) == (4, "n")
    assert metadata["dataq/snapshot"].value > 0
    assert metadata["dataq/page"].url.startswith("http://127.0.0.1:8080/find?asset=ducklake%3A%2F%2Fshop%23")


PARTITIONED = """
    days = dg.DailyPartitionsDefinition("2025-01-01", end_date="2025-01-05")
    @dg.asset
    def kinds(): return pl.DataFrame({"kind": ["a"]})
    @dg.asset(partitions_def=days, metadata={"dataq/partition_column": "day"})
    def events(context, kinds: pl.DataFrame):
        bad = context.partition_key in os.environ.get("BAD", "")
        return pl.DataFrame({"day": [context.partition_key], "kind": ["b" if bad else "a"]})
    @dg.asset(partitions_def=days)
    def daily(events: pl.DataFrame): return events.select(n=pl.len())
    @dg.asset
    def total(daily: pl.DataFrame): return daily.select(pl.col("n").sum())
"""
REFERENCES = """
    suites:
      - {name: events, table: events, checks: [{kind: references, column: kind, to: {table: kinds, column: kind}}]}
"""


def test_partitions_are_checked_and_overwritten_one_by_one(shop):
    project = shop(PARTITIONED, REFERENCES)
    os.environ["BAD"] = "2025-01-02 2025-01-03"
    go(project, partition="2025-01-01...2025-01-04")
    assert [(i.partitions, i.status) for i in incidents(project)] == [(("2025-01-02", "2025-01-03"), "open")]
    assert rows(project, "total") == [(4,)]
    assert [row[2:4] for row in rows(project, "dataq.incidents")] == [("main.events", "references_kind")]
    os.environ["BAD"] = ""
    go(project, "events", "2025-01-02...2025-01-03")
    assert [(i.status, i.resolved_by) for i in incidents(project)] == [("resolved", "auto")]
    assert [kind for _, kind in rows(project, "events")] == ["a"] * 4
    for selection, partition, message in [
        ("evnts", None, 'Did you mean "events"'),
        (None, "2030", "2025-01-01...2025-01-04"),
    ]:
        with pytest.raises(InputError, match=message):
            go(project, selection, partition)


def test_a_blocking_check_stops_what_is_below_and_opens_only_its_own_incident(shop):
    project = shop(PARTITIONED, REFERENCES.replace("column: kind,", "column: kind, blocking: true,", 1))
    os.environ["BAD"] = "2025-01-04"
    outcome = go(project)
    assert (outcome.problems, outcome.held_back) == ([], {dg.AssetKey("daily"), dg.AssetKey("total")})
    assert [i.check for i in incidents(project)] == ["references_kind"]


@pytest.mark.versions
def test_stored_links_follow_the_web_app_to_another_port(shop):
    project = shop(
        """
        @dg.asset
        def a(context):
            context.add_output_metadata({"own": dg.MetadataValue.url("http://127.0.0.1:8080/incidents/7")})
            return pl.DataFrame({"n": [1, None]})
        @dg.asset_check(asset=a)
        def own(): return dg.AssetCheckResult(passed=False)
        """,
        "suites: [{name: s, table: main.a, checks: [{kind: not_null, column: n}]}]",
    )
    run_id, instance = go(project).run_ids[0], dg.DagsterInstance.get()
    for url in ("http://127.0.0.1:8081", "https://dataq.example.com"):
        move_links(project.database, url)
        written = instance.get_latest_materialization_event(dg.AssetKey("a")).asset_materialization.metadata
        check = dg.AssetCheckKey(dg.AssetKey("a"), "not_null_n")
        checked = instance.get_latest_asset_check_evaluation_record(check).evaluation.metadata
        assert written["dataq/page"].url == f"{url}/find?asset=ducklake%3A%2F%2Fshop%23main.a"
        assert checked["dataq/page"].url == written["dataq/page"].url + "&check=not_null_n"
        log = str(instance.all_logs(run_id))
        assert re.search(rf"'{url}/incidents/\d'", log)
        table = instance.get_latest_materialization_event(dg.AssetKey(["dataq", "incidents"]))
        assert f"[1]({url}/incidents/1)" in str(table)
        assert set(re.findall(r"127.0.0.1:8080[\w/]*", log)) == {"127.0.0.1:8080/incidents/7"}


def test_a_failed_step_opens_an_incident_at_once_and_success_resolves_it(shop):
    project = shop(
        """
        @dg.asset
        def a():
            assert not os.environ.get("BAD"), "the API is down, token=s3cret"
            return pl.DataFrame({"n": [1]})
        @dg.asset
        def b(): return pl.DataFrame({"n": [1]})
        @dg.asset_check(asset=b)
        def raises(): return dg.AssetCheckResult(passed=1 / (not os.environ.get("BAD")) > 0)
    """,
        "suites: [{name: a, table: a, checks: [{kind: row_count, min: 1}]}]",
    )
    os.environ["BAD"] = "yes"
    assert len(go(project).problems) == 2
    assert sorted((i.asset.name, i.check, i.message) for i in incidents(project)) == [
        (
            "main.a",
            "dataq:materialization",
            "The asset was not materialized: AssertionError: the API is down, token=***",
        ),
        ("main.b", "dataq:check_step:b_raises", "Checks did not run: ZeroDivisionError: division by zero"),
    ]
    os.environ["BAD"] = ""
    go(project)
    assert [(i.status, i.occurrences) for i in incidents(project)] == [("resolved", 1)] * 2


@pytest.mark.versions
def test_selecting_a_watched_table_checks_no_other(make_project):
    suites = ", ".join(f"{{name: {n}, path: {n}.csv, checks: [{{kind: row_count, min: 1}}]}}" for n in "ab")
    project = make_project(f"suites: [{suites}]", {"a.csv": "x\n1\n", "b.csv": "x\n1\n"})
    outcome = go(project, "a")
    with project.database.connection() as db:
        assert {r.suite for r in results_of_runs(db, outcome.run_ids)} - {"system"} == {"a"}


def test_ctrl_c_in_a_step_ends_quietly(shop, tmp_path):
    shop(
        "import time\n@dg.asset\ndef slow():\n    time.sleep(2)\n    open('began', 'w')\n    time.sleep(600)"
    )
    with subprocess.Popen(
        [Path(sys.executable).with_name("dataq"), "run"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        until((tmp_path / "began").exists)
        os.killpg(command.pid, signal.SIGINT)
        assert "Traceback" not in command.communicate()[1] and command.returncode == 130


def test_a_file_is_checked_and_a_removed_check_is_retired(make_project):
    suite = "suites: [{name: my file, path: in/my data.csv, checks: [{kind: row_count, min: 1}, %s]}]"
    project = make_project(suite % "{kind: not_null, column: b}", {"in/my data.csv": "a,b\n1,\n2,x\n"})
    outcome = go(project)
    with project.database.connection() as db:
        results = [r for r in results_of_runs(db, outcome.run_ids) if r.suite == "my file"]
    assert [(r.asset.namespace, r.status) for r in results] == [("file", "pass"), ("file", "fail")]
    go(make_project(suite % ""))
    assert [(i.status, i.resolution) for i in incidents(project)] == [("resolved", "retired")]


@pytest.mark.parametrize(
    ("pipeline", "message"),
    [
        ("x = 1 / 0", "pipeline.py:4: ZeroDivisionError"),
        ("def (", "pipeline.py:4: SyntaxError"),
        (
            "a = dg.asset(key=['s', 'a_b'])(lambda: 1)\nb = dg.asset(key=['s', 'a', 'b'])(lambda: 1)",
            "both be the lake table s.a_b",
        ),
    ],
)
def test_a_pipeline_that_does_not_load_says_where(shop, pipeline, message):
    with pytest.raises(InputError, match=message):
        go(shop(pipeline))


def test_the_location_joins_ones_own_and_loads_with_postgres_down(shop):
    project = shop(
        "", "suites: [{name: s, table: raw.t, schedule: '0 6 * * *', checks: [{kind: row_count, min: 1}]}]"
    )
    os.environ["DATAQ_DATABASE_URL"] = "postgresql://127.0.0.1:1/none"
    own = dg.Definitions(assets=[dg.asset(key=["raw", "t"])(lambda: 1)])
    for joined in (
        build_definitions(project.path, definitions=own),
        dg.Definitions.merge(own, build_definitions()),
    ):
        dg.Definitions.validate_loadable(joined)
        assert (
            dg.AssetCheckKey(dg.AssetKey(["raw", "t"]), "row_count")
            in joined.resolve_asset_graph().asset_check_keys
        )


@pytest.mark.parametrize("target", ["table: raw.orders", "tables: ['raw.*']"])
def test_a_scheduled_suite_that_did_not_run_is_an_incident(make_project, receiver, target):
    project = make_project(f"""
        alerts: {{heartbeat_url: "{receiver.url}/beat"}}
        suites: [{{name: s, {target}, schedule: '0 6 * * *', checks: [{{kind: row_count, min: 1}}]}}]
    """)
    watch_schedules(project, now() - timedelta(days=2))
    assert incidents(project) == []
    for _ in range(2):
        watch_schedules(project, now())
    assert [(i.check, i.occurrences) for i in incidents(project)] == [("dataq:schedule:s", 1)]
    add(project, result("pass", suite="s", check="row_count", at=now()))
    watch_schedules(project, now())
    assert incidents(project, resolved_too=False) == []
    send_heartbeat(project)
    assert [request.path for request in receiver.requests] == ["/beat"]


def test_a_slip_in_a_suites_table_resolves_nothing_until_the_new_table_has_a_verdict(shop):
    pipeline = "a, b = (dg.asset(name=name)(lambda: pl.DataFrame({'n': [1]})) for name in 'ab')"
    for table, expected in [("a", ["open"]), ("slip", ["open"]), ("b", ["resolved", "open"])]:
        project = shop(
            pipeline, f"suites: [{{name: s, table: {table}, checks: [{{kind: row_count, min: 2}}]}}]"
        )
        go(project, "s")
        assert [incident.status for incident in incidents(project)] == expected


def test_exporting_gives_the_next_export_nothing_to_write(shop):
    project = shop("")
    add(project, result("fail"))
    go(project, "dataq/incidents,dataq/check_results")
    before = history.current_snapshot(project.lake)
    assert go(project, "dataq/incidents,dataq/check_results").problems == []
    assert history.current_snapshot(project.lake) == before and len(rows(project, "dataq.check_results")) == 1

import json
import os
import subprocess
import sys
from pathlib import Path

import dagster as dg
import httpx
import pytest

from dataq_platform.catalog.lookup import columns_of, find, load_assets
from dataq_platform.catalog.table_claims import MatchingTable, TableClaim, choose
from dataq_platform.config.lineage import DbtSource
from dataq_platform.errors import InputError
from dataq_platform.lineage.store import list_edges
from dataq_platform.sources.dagster.api import CodeLocation
from dataq_platform.sources.dagster.asset import DagsterAsset, declared_inputs, table_claim
from dataq_platform.sources.dagster.pull import store_locations
from dataq_platform.sources.dbt.load import load_dbt
from dataq_platform.times import now
from dataq_platform_tests.pipelines import edges, go, pipeline  # noqa: F401
from dataq_platform_tests.support import execute, free_port, incidents, until

# ruff: noqa: F811

ORDERS = """
        @dg.asset(key_prefix="raw", metadata={"dataq/inputs": ["kafka://broker#orders", "in/*.csv"]})
        def orders(): return pl.DataFrame({"Id": [1], "amount": [2], "state": ["new"]})
"""


def test_sql_and_relations_give_column_lineage_and_a_change_prunes_it(pipeline, tmp_path):
    code = """
        @dg.asset
        def star(orders: str): return f"SELECT * EXCLUDE (state) FROM {orders} WHERE state <> 'void';"
        @dg.asset(deps=[star])
        def hidden(): return "-- reads what it does not declare\\nSELECT o.id FROM raw.orders o, lake.star"
        @dg.asset
        def relation(orders: duckdb.DuckDBPyRelation): return orders.aggregate("sum(amount) AS total")
        @dg.asset(deps=[orders])
        def elsewhere():
            own = duckdb.connect()
            return own.execute("CREATE TABLE star AS SELECT 1 AS Id").sql("FROM star")
        @dg.asset
        def file(): return "FROM read_csv('in/a.csv')"
    """
    project = pipeline(ORDERS + code, files={"in/a.csv": "n\n1\n"})
    assert go(project).problems == []
    assert edges(project, columns=True) == [
        "raw.orders:Id -> main.hidden:Id",
        "raw.orders:Id -> main.star:Id",
        "raw.orders:amount -> main.relation:total",
        "raw.orders:amount -> main.star:amount",
    ]
    assert edges(project) == [
        f"{tmp_path}/in -> raw.orders",
        f"{tmp_path}/in/a.csv -> main.file",
        "main.star -> main.hidden",
        "orders -> raw.orders",
        *(f"raw.orders -> main.{name}" for name in ("elsewhere", "hidden", "relation", "star")),
    ]
    with project.database.connection() as db:
        assert [e.influences for e in list_edges(db) if e.downstream.name == "main.star"] == [("state",)]

    project = pipeline(
        ORDERS
        + '        star = dg.asset(name="star", deps=[orders])(lambda: "SELECT id, 0 AS amount FROM raw.orders")'
    )
    assert go(project, "star").problems == []
    assert edges(project, columns=True) == ["raw.orders:Id -> main.star:Id"]
    assert len(edges(project)) == 3
    assert incidents(project) == []


def test_authors_metadata_counts_in_definitions_and_in_materializations(pipeline):
    code = """
        def lineage(column):
            return dg.TableColumnLineage({"out": [dg.TableColumnDep(orders.key, column)]})
        schema = dg.TableSchema([dg.TableColumn("out", "int")])
        @dg.asset(deps=[orders], metadata={"dagster/column_lineage": lineage("Id"), "dagster/column_schema": schema})
        def declared() -> None: pass
        @dg.asset
        def said(orders: pl.DataFrame):
            metadata = {"dagster/column_lineage": lineage("amount"), "dagster/column_schema": schema}
            return dg.Output(orders.select(out="amount"), metadata=metadata)
        @dg.asset
        def odd(): return dg.MaterializeResult(metadata={"dataq/inputs": 7, "dagster/column_lineage": "text"})
    """
    project = pipeline(ORDERS + code)
    outcome = go(project)
    assert (outcome.problems, len(outcome.materialized)) == ([], 4)
    assert edges(project, columns=True) == [
        "raw.orders:Id -> declared:out",
        "raw.orders:amount -> main.said:out",
    ]
    with project.database.connection() as db:
        assert [columns_of(db, find(db, name).group_id) for name in ("declared", "said")] == [
            [("out", "int")],
            [("out", "BIGINT")],
        ]
    assert [(i.check, 'The asset "odd": dataq/inputs' in i.message) for i in incidents(project)] == [
        ("dataq:unreadable", True)
    ]
    with pytest.raises(InputError, match='The asset "a": dataq/inputs takes a list'):
        go(pipeline('a = dg.asset(name="a", metadata={"dataq/inputs": [1]})(lambda: None)'))


@pytest.mark.parametrize(
    ("entry", "identity"),
    [
        ("postgres://me:pw@db:5432#shop.public.orders", "postgres://db:5432#shop.public.orders"),
        ("s3a://bucket/in/*.parquet", "s3://bucket#in"),
        ("https://api.test/v1/orders?token=t", "https://api.test#v1/orders"),
        ("../in/a.csv", "file#/in/a.csv"),
        ("/in/#1.csv", "file#/in/#1.csv"),
    ],
)
def test_an_outside_input_is_named_as_openlineage_names_it(entry, identity):
    assert list(map(str, declared_inputs(entry, Path("/shop")))) == [identity]


DEV, PROD = MatchingTable(1, 1, "snowflake://a", "DEV.S.T"), MatchingTable(2, 2, "snowflake://a", "PROD.S.T")


@pytest.mark.parametrize(
    ("claim", "by_id", "by_name", "chosen"),
    [
        (TableClaim("id"), [DEV], [], DEV),
        (TableClaim("id"), [DEV, PROD], [], None),
        (TableClaim("id", "prod.s.t"), [DEV, PROD], [], PROD),
        (TableClaim("id", "prod.s.t"), [DEV], [], None),
        (TableClaim(None, "prod.s.t"), [], [PROD], PROD),
        (TableClaim(None, "prod.s.t", "postgres"), [], [PROD], None),
        (TableClaim(None, "prod.s.t"), [], [PROD, MatchingTable(3, 3, "postgres://b", "prod.s.t")], None),
        (TableClaim(None, "t"), [], [MatchingTable(3, 3, "kafka://b", "t")], None),
        (TableClaim(None, "s.t"), [], [MatchingTable(3, 3, "ducklake://shop", "s.t")], None),
    ],
)
def test_a_claim_joins_only_the_one_table_that_it_can_mean(claim, by_id, by_name, chosen):
    assert choose(claim, by_id, by_name) == chosen


TEST = "test.a.not_null_t_n.0123456789"
AS_DAGSTER_DBT = f"""
    checks = [dg.AssetCheckSpec("not_null_t_n", asset="t")]
    @dg.asset(metadata={{"dagster_dbt/unique_id": "model.a.t"}}, check_specs=checks)
    def t():
        yield dg.MaterializeResult()
        metadata = {{"unique_id": "{TEST}", "invocation_id": "i1", "status": "fail", "dagster_dbt/failed_row_count": 2}}
        yield dg.AssetCheckResult(passed=False, metadata=metadata)
    @dg.asset(deps=[t])
    def report() -> None: pass
"""


def dbt_artifacts():
    def document(kind, version, **body):
        schema = f"https://schemas.getdbt.com/dbt/{kind}/v{version}.json"
        metadata = {"dbt_schema_version": schema, "invocation_id": "i1", "generated_at": now().isoformat()}
        return json.dumps({"metadata": metadata | {"adapter_type": "postgres", "project_name": "a"}, **body})

    model = {"resource_type": "model", "name": "t", "database": "db", "schema": "s", "alias": "t"}
    test = {"resource_type": "test", "name": "not_null_t_n", "attached_node": "model.a.t", "column_name": "n"}
    nodes = {
        id_: node | {"unique_id": id_, "package_name": "a", "config": {}, "depends_on": {"nodes": parents}}
        for id_, node, parents in [("model.a.t", model, []), (TEST, test, ["model.a.t"])]
    }
    results = [{"unique_id": TEST, "status": "fail", "failures": 2}]
    return {
        "target/manifest.json": document("manifest", 12, nodes=nodes, sources={}),
        "target/run_results.json": document("run-results", 6, results=results, args={"which": "build"}),
    }


@pytest.mark.parametrize("manifest_first", [True, False])
def test_a_dbt_model_is_one_asset_and_its_test_counts_once(pipeline, tmp_path, manifest_first):
    project = pipeline(AS_DAGSTER_DBT, files=dbt_artifacts())
    source = DbtSource(name="wh", type="dbt", path=str(tmp_path / "target"), namespace="postgres://wh")
    if not manifest_first:
        go(project, "t")
    load_dbt(project, source)
    go(project, "t" if manifest_first else "report")
    assert edges(project) == ["db.s.t -> report"]
    assert [(i.asset.name, i.check, i.occurrences) for i in incidents(project)] == [
        ("db.s.t", "not_null_t_n", 1)
    ]


OTHER_LOCATION = """
    import dagster as dg
    lineage = dg.TableColumnLineage({"n": [dg.TableColumnDep(dg.AssetKey(["raw", "orders"]), "amount")]})
    @dg.asset(deps=[["raw", "orders"]], owners=["team:bi"],
              metadata={"dagster/column_lineage": lineage, "dataq/inputs": ["s3://b/rates"]})
    def board() -> None: pass
"""


def test_other_locations_come_from_the_real_api_and_a_failed_read_prunes_nothing(pipeline, tmp_path):
    url = f"http://127.0.0.1:{(port := free_port())}"
    project = pipeline(ORDERS, f"dagster: {{url: '{url}'}}", {"other.py": OTHER_LOCATION})
    go(project, "raw/orders, dataq/lineage/dagster")
    assert incidents(project) == []  # It has never been up, and nothing says that it should be.

    def answers():
        try:
            return httpx.get(f"{url}/server_info").is_success
        except httpx.TransportError:
            return server.poll() is not None

    program = Path(sys.executable).with_name("dagster-webserver")
    command = [program, "-h", "127.0.0.1", "-p", str(port), "-f", tmp_path / "other.py"]
    with subprocess.Popen(command, env=os.environ, stdout=subprocess.DEVNULL) as server:
        try:
            until(answers)
            assert dg.AssetKey("board") not in go(project, "dataq/lineage/dagster").materialized
        finally:
            server.terminate()
    whole = edges(project)
    assert {"raw.orders -> board", "rates -> board"} < set(whole)
    assert edges(project, columns=True) == ["raw.orders:amount -> board:n"]
    with project.database.connection() as db:
        assert [a.owner for a in load_assets(db, [find(db, "board").group_id]).values()] == ["bi"]
    go(project, "dataq/lineage/dagster")
    assert edges(project) == whole
    assert [(i.asset.name, i.check) for i in incidents(project)] == [
        ("dataq/lineage/dagster", "dataq:source")
    ]


def test_a_location_that_fails_to_load_keeps_its_edges_and_one_that_is_removed_loses_them(project):
    seen = []
    for location in [
        CodeLocation("x", (DagsterAsset(key="b", parents=("a",)),)),
        CodeLocation("x", None),
        CodeLocation("y", ()),
    ]:
        store_locations(project, [location], "dataq/lineage/dagster", [])
        seen.append((edges(project), len(incidents(project, resolved_too=False))))
    assert seen == [(["a -> b"], 0), (["a -> b"], 1), ([], 0)]


def test_odd_events_do_not_stop_the_rest(pipeline):
    project = pipeline("""
        @dg.asset
        def a(context) -> None:
            nul = "a" + chr(0)
            lineage = dg.TableColumnLineage({"c" * 5000: [dg.TableColumnDep(dg.AssetKey("b"), nul)]})
            for metadata in [
                {"dataq/asset": "n#" + "x" * 3000},
                {"dataq/inputs": ["n#" + nul]},
                {"dataq/asset": "ducklake://shop#main.q", "dataq/sql": "SELECT (((" + nul},
                {"dagster/column_lineage": lineage, "dagster/table_name": nul, "dataq/snapshot": nul},
                {"dagster/column_schema": dg.TableSchema([dg.TableColumn(nul, nul)])},
            ]:
                context.log_event(dg.AssetMaterialization("odd", metadata=metadata))
        @dg.asset_check(asset=a)
        def last(): return dg.AssetCheckResult(passed=False, metadata={"unique_id": "test.", "invocation_id": 1})
    """)
    assert go(project, "a").problems == []
    assert sorted(incident.check for incident in incidents(project)) == ["dataq:unreadable", "last"]
    assert len(execute(project, "SELECT * FROM lineage_event")) == 14


def test_the_sql_of_a_partition_is_traced_without_the_lakes_own_column(pipeline):
    project = pipeline("""
        letters = dg.StaticPartitionsDefinition(["x"])
        @dg.asset(partitions_def=letters)
        def a(): return pl.DataFrame({"n": [1]})
        @dg.asset(partitions_def=letters)
        def b(a: str): return f"FROM {a}"
    """)
    assert go(project, "a+").problems == []
    assert edges(project, columns=True) == ["main.a:n -> main.b:n"]
    with project.database.connection() as db:
        assert [edge.influences for edge in list_edges(db)] == [()]


@pytest.mark.parametrize("given", ["/srv/my.data/shop.duckdb", "shop.duckdb", "shop"])
def test_a_duckdb_table_is_claimed_by_the_name_that_dbt_gives_it(given):
    claim = table_claim({"dagster/table_name": f"{given}.raw.orders", "dagster/storage_kind": "duckdb"})
    assert table_claim({"dagster/table_name": f"{given}.raw.orders"}).table_name == claim.table_name
    assert claim.table_name == "shop.raw.orders"

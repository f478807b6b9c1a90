"""What a newcomer meets: a namespace given late, and what the commands print."""

import pytest

from dataq_platform.errors import NotFoundError

TEST = "test.shop.not_null_sales_id.0123456789"
NODES = {
    "source.orders": {},
    "model.sales": {"parents": ["source.orders"]},
    "test.not_null_sales_id.0123456789": {"parents": ["model.sales"]},
}
FAILED = {
    "metadata": {
        "dbt_schema_version": "https://schemas.getdbt.com/dbt/run-results/v6.json",
        "invocation_id": "one",
        "generated_at": "2024-01-01T00:00:00Z",
    },
    "args": {"which": "build"},
    "results": [{"unique_id": TEST, "status": "fail", "failures": 1}],
}
SHOWN = "SELECT namespace, name, external FROM asset_group WHERE namespace <> 'external' ORDER BY 1, 2"


def test_a_dbt_namespace_given_late_keeps_assets_links_and_incidents(cli, write, manifest, rows, pairs):
    write("target/run_results.json", FAILED)
    path = write("target/manifest.json", manifest(NODES))
    cli("lineage", "load", "dbt", path)
    cli("lineage", "link", "sales", "board")
    cli("lineage", "load", "dbt", path, "--namespace", "duckdb:///w")
    assert rows(SHOWN) == [("duckdb:///w", f"lake.booknest.{name}", False) for name in ("orders", "sales")]
    reached = cli("lineage", "downstream", "orders", "--json")["assets"]
    assert [asset["name"] for asset in reached] == ["lake.booknest.sales", "board"]
    incidents = cli("incidents", "list", "--all", "--json")
    assert [(i["status"], i["asset"]["namespace"]) for i in incidents] == [("open", "duckdb:///w")]


def test_two_environments_that_shared_a_made_up_namespace_stay_two(cli, write, manifest):
    path = write("manifest.json", manifest(NODES))
    for name in ("dev", "prod"):
        cli("lineage", "load", "dbt", path, "--name", name)
    for name in ("dev", "prod"):
        cli("lineage", "load", "dbt", path, "--name", name, "--namespace", f"db://{name}")
    edges = cli("lineage", "edges", "--json")
    assert {(e["origin"], e["upstream"]["namespace"]) for e in edges} == {
        ("dbt:dev", "db://dev"),
        ("dbt:prod", "db://prod"),
    }


def test_a_log_namespace_given_late_takes_the_earlier_edges_along(cli, write, rows, pairs):
    cli("lineage", "load", "sql", write("a.sql", "insert into b select x from a"))
    cli("lineage", "load", "sql", write("b.sql", "insert into c select x from b"), "--namespace", "db://x")
    assert rows(SHOWN) == [("db://x", "a", True), ("db://x", "b", False), ("db://x", "c", False)]
    assert pairs() == {("a", "b"), ("b", "c")}


def test_a_path_is_shown_with_its_bucket(cli, write):
    script = write("a.sql", "copy t from 's3://in/day?sig=hidden'; selec 1")
    assert "files    s3://in/day → t\n" in cli("lineage", "parse", script, "--dialect", "duckdb")
    loaded = cli("lineage", "load", "sql", script, "--namespace", "duckdb:///w")
    assert loaded.startswith("sql:default: 1 query, 1 not parsed in full\n")
    assert cli("lineage", "edges") == "s3://in#day\n  → t  (sql:default)\n"


def test_an_unknown_column_is_answered_with_the_known_ones(cli, write, event):
    fields = [{"name": "id"}, {"name": "amount"}]
    table = {"namespace": "db://x", "name": "t", "facets": {"schema": {"fields": fields}}}
    cli("lineage", "load", "openlineage", write("e.json", event("COMPLETE", 1, 0, ["s"], [table])))
    with pytest.raises(NotFoundError, match=r"It has: id, amount$"):
        cli("impact", "t", "--column", "zzz")


def test_every_command_takes_the_url_that_link_takes(cli, write, pairs):
    cli("lineage", "load", "sql", write("a.sql", "insert into t select x from s"))
    cli("lineage", "link", "s3://in/day/", "t")
    assert [a["name"] for a in cli("lineage", "downstream", "s3a://in/day", "--json")["assets"]] == ["t"]
    assert "reaches 1 asset" in cli("impact", "s3://in/day")
    cli("lineage", "unlink", "s3://in/day/", "t")
    assert pairs() == {("s", "t")}


@pytest.mark.parametrize(("described", "reached"), [(False, ["t"]), (True, [])])
def test_a_filter_does_not_hide_what_a_star_may_copy(cli, write, event, described, reached):
    if described:
        fields = [{"name": name} for name in ("id", "ok", "amount")]
        table = {"namespace": "db://x", "name": "s", "facets": {"schema": {"fields": fields}}}
        cli("lineage", "load", "openlineage", write("e.json", event("COMPLETE", 1, 0, [], [table])))
    script = f"create table t as select {'count(*) n' if described else '*'} from s where ok"
    cli("lineage", "load", "sql", write("a.sql", script), "--namespace", "db://x")
    found = cli("impact", "s", "--column", "amount", "--json")
    assert [asset["name"] for asset in found["assets"]] == reached


def test_sql_that_fails_with_no_dialect_suggests_one(cli, write):
    script = write("a.sql", "select a into [x] from [y]")
    cli("lineage", "parse", script)
    assert "--dialect" in cli.notes
    cli("lineage", "parse", write("b.sql", "selec 1"), "--dialect", "tsql")
    assert "--dialect" not in cli.notes

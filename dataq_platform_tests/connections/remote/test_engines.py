"""What is particular to MySQL, MariaDB, ClickHouse, Trino and BigQuery, and what the contract leaves out."""

import json
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest
import yaml
from sqlglot import exp, parse_one

from dataq_platform.checks.profile import profile
from dataq_platform.connections.protocol import open_connection
from dataq_platform.core.monitors import monitor_connection
from dataq_platform.core.suites import open_subject, run_suite
from dataq_platform.errors import InputError, UnavailableError
from dataq_platform.operations.suggest_suites import suggest_suites
from dataq_platform.sources.query_logs.load_catalog import _view_edges
from dataq_platform.sources.query_logs.translate import Query, Translator
from dataq_platform.sources.report import LoadReport
from dataq_platform_tests.connections.remote.engines import ENGINES
from dataq_platform_tests.connections.remote.servers import free_ports
from dataq_platform_tests.connections.remote.test_warehouses import configured
from dataq_platform_tests.monitors.tables import flagged, orders

MYSQL, CLICKHOUSE, SERVERS = ENGINES[:2], ENGINES[2:3], ENGINES[:4]


@pytest.fixture
def engine(kind, engine_of):
    engine = engine_of(kind)
    engine.load({})
    return engine


@pytest.fixture
def connection(engine):
    with closing(open_connection(configured(**engine.config))) as connection:
        yield connection


@pytest.fixture
def project_with(engine, make_project):
    def make(**sections):
        sections["connections"] = {"source": engine.config}
        return make_project(
            "\n".join(f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in sections.items())
        )

    return make


@pytest.fixture
def verify(project_with):
    """Return a function that takes checks on sales.t, each with its failing rows, its figure or its error."""

    def run(*cases):
        checks = [{**check, "name": f"c{number}"} for number, (check, _) in enumerate(cases)]
        project = project_with(
            suites=[{"name": "t", "connection": "source", "table": "sales.t", "checks": checks}]
        )
        wrong = []
        for (check, expected), result in zip(
            cases, run_suite(project, project.config.suites[0], run_id="r"), strict=True
        ):
            found = result.observed if check["kind"] in ("statistic", "freshness") else result.failing_rows
            if found != expected and not (
                result.status == "error" and isinstance(expected, str) and expected in result.message
            ):
                wrong.append(f"{check}: {result.status}, {found}: {result.message}")
        assert not wrong, "\n".join(wrong)

    return run


def on(column, kind, **more):
    return {"kind": kind, "column": column, **more}


@pytest.mark.parametrize("kind", ENGINES)
def test_text_and_numbers_mean_what_they_do_elsewhere(engine, verify):
    table = {
        "word": ["cafe", "CAFE", "café", "cafe ", "x" * 2000 + "a", "x" * 2000 + "b"],
        "digits": ["12", "١٢", "12abc", "1d", "-", "1\r2"],
        "clock": ["12:30:00", "a.b", "a&b", "[", "$", "é"],
        "when": [
            "2024-01-01T23:30:00-02:00",
            "2024-01-02 01:00:00+05:30",
            "2024-01-01",
            "2024-01-01T10:00:00.5Z",
            "soon",
            "2024",
        ],
        "big": [2**63 - 1, 2**63 - 1, 2, 0, 0, 0],
        "n": [0, 1, 2, 3, 4, 5],
        "here": [1, 1, 1, 1, 1, 1],
    }
    engine.load({"t": pa.table(table), "known": pa.table({"word": ["cafe"], "n": [1]})})
    known = {"connection": "source", "table": "sales.known"}
    verify(
        (on("word", "unique"), 0),
        ({"kind": "unique", "columns": ["word", "here"]}, 0),
        (on("word", "accepted_values", values=["cafe"]), 5),
        (on("word", "references", to={**known, "column": "word"}), 5),
        (on("word", "pattern", regex=r"[a-z]{4}"), 5),
        (on("word", "pattern", regex=r"\w{4}"), 4),
        (on("word", "pattern", regex=r"(?i)cafe"), 4),
        (on("digits", "pattern", regex=r"\d+"), 5),
        (on("digits", "pattern", regex=r"[\d]+.2"), 5),
        (on("clock", "pattern", regex=r"[0-9]+[:]+[0-9]+[:]+[0-9]+|a[.&]b|[[$]|[[:digit:]]"), 1),
        (on("digits", "range", min=0, max=99), 5),
        (on("when", "range", min="2024-01-01", max="2024-01-01"), 3),
        (on("big", "statistic", of="sum", min=1), 2**64),
        (on("n", "statistic", of="mean", min=1), 2.5),
        (on("n", "references", to={**known, "column": "n"}), 5),
        ({"kind": "comparison", "with": known, "key": ["n"]}, 6),
        (
            {
                "kind": "sql",
                "query": "SELECT a.n FROM {table} a LEFT JOIN sales.known k ON a.n = k.n WHERE k.n IS NULL".replace(
                    "sales", "shop.sales" if engine.dialect == "bigquery" else "sales"
                ),
            },
            5,
        ),
    )


@pytest.mark.parametrize("kind", MYSQL)
def test_mysql_types_and_zero_dates(engine, verify):
    engine.run("""CREATE TABLE sales.t (day DATE NOT NULL, at DATETIME, name VARCHAR(9) CHARSET latin1,
        size ENUM('s', 'm'), bits BIT(8), single FLOAT, took TIME(6), huge BIGINT UNSIGNED)""")
    engine.run("""INSERT INTO sales.t VALUES
        ('0000-00-00', '2024-00-10 00:00:00', 'é', 's', 1, 0.1, '10:00:00.4', 18446744073709551615),
        ('2024-01-01', '1960-01-01 00:00:00', 'É', 'm', 200, 0.2, '09:00:00', 18446744073709551614)""")
    verify(
        (on("day", "not_null"), 1),
        (on("at", "not_null"), 1),
        (on("day", "range", min="2000-01-01"), 1),
        (on("day", "statistic", of="min", min="2000-01-01"), "0001-01-01T00:00:00Z"),
        (on("name", "unique"), 0),
        (on("size", "accepted_values", values=["S", "m"]), 1),
        (on("bits", "range", max=100), 1),
        (on("single", "range", max=0.1), 1),
        (on("took", "range", max="10:00:00.2"), 1),
        (on("huge", "range", max=18446744073709551614), 1),
        ({"kind": "expression", "condition": '"at" IS NOT NULL'}, "Write `at` for the column"),
        ({"kind": "expression", "condition": "bits > 1 /*! OR 1 */"}, "/*!"),
        ({"kind": "expression", "condition": "bits > 1 # a note"}, 1),
        ({"kind": "sql", "query": "SELECT load_file('absent')"}, "cannot call load_file"),
    )


@pytest.mark.parametrize("kind", MYSQL)
def test_a_median_that_mysql_cuts_short_is_an_error(engine, connection):
    engine.load({"t": pa.table({"n": range(2000)})})
    median = exp.select(connection.dialect.median(exp.column("n"))).from_("sales.t")
    assert connection.query(median, 60).values == [(999.5,)]
    connection._run("SET group_concat_max_len = 1024", 60)
    with pytest.raises(InputError, match="whole answer"):
        connection.query(median, 60)


@pytest.mark.parametrize("kind", CLICKHOUSE)
def test_clickhouse_types_and_exact_figures(engine, verify):
    engine.run("""CREATE TABLE sales.t (n UInt64, code FixedString(3), tag LowCardinality(Nullable(String)),
        exact Decimal(38, 20), twice UInt64 MATERIALIZED n * 2,
        single Float32, `a\\\\b` Int8) ENGINE = MergeTree ORDER BY n""")
    engine.run("""INSERT INTO sales.t SELECT number, 'ab', if(n = 0, NULL, 'x'),
        if((number AS n) = 0, '1.00000000000000000001', '1'), 0.1, 1 FROM numbers(100001)""")
    verify(
        (on("n", "statistic", of="median", min=0), 50_000),
        (on("n", "statistic", of="distinct", min=0), 100_001),
        (on("code", "pattern", regex="ab"), 0),
        (on("tag", "accepted_values", values=["x"]), 0),
        (on("tag", "not_null"), 1),
        (on("exact", "range", max=1), 1),
        (on("twice", "range", max=199_998), 1),
        (on("single", "accepted_values", values=["0.1"]), 0),
        (on("a\\b", "not_null"), 0),
        ({"kind": "sql", "query": "SELECT * FROM file('absent.csv')"}, "cannot call file"),
    )


@pytest.mark.parametrize("kind", CLICKHOUSE)
def test_a_clickhouse_profile_cannot_cut_an_answer_short(connection):
    profile = connection._client(60).server_settings

    def having(name, value, readonly=0):
        return {**profile, name: type(profile[name])(name, value, readonly)}

    assert connection._settings(having("read_overflow_mode", "break"), {})["read_overflow_mode"] == "throw"
    assert "readonly" not in connection._settings(having("readonly", "2", 1), {})
    with pytest.raises(UnavailableError, match="set max_execution_time"):
        connection._settings(having("max_execution_time", "0", 1), {"max_execution_time": 5})


ODD_TYPES = {
    "mysql": {
        "JSON": "'{\"k\": 1}'", "BLOB": "x'ff00'", "SET('a', 'b')": "'a,b'", "YEAR": "2024", "TIME": "'100:00:00'",
        "POINT": "POINT(1, 2)", "BIT(1)": "1", "DATE": "'0000-00-00'", "MEDIUMINT UNSIGNED": "7", "CHAR(4)": "'a'",
        "DECIMAL(65, 30)": "1.5", "BOOL": "2",
    },
    "clickhouse": {
        "Array(String)": "['a']", "Map(String, Int8)": "map('k', 1)", "Tuple(Int8, String)": "(1, 'a')",
        "UUID": "generateUUIDv4()", "Enum8('a' = 1)": "'a'", "IPv4": "'10.0.0.1'", "Date": "'2024-01-01'",
        "DateTime": "0", "UInt256": "7", "LowCardinality(String)": "unhex('ff00')", "DateTime64(9)": "0",
    },
    "trino": {
        "ARRAY(VARCHAR)": "ARRAY['a']", "MAP(VARCHAR, INT)": "MAP(ARRAY['k'], ARRAY[1])", "ROW(a INT)": "ROW(1)",
        "JSON": "JSON '{}'", "UUID": "uuid()", "VARBINARY": "x'ff00'", "CHAR(4)": "'a'", "REAL": "REAL '0.1'",
        "TIME(3)": "TIME '10:00:00'", "TIMESTAMP(9)": "TIMESTAMP '2024-01-01 00:00:00'", "TINYINT": "TINYINT '1'",
    },
    "bigquery": {
        "ARRAY<STRING>": "['a']", "STRUCT<a INT64>": "STRUCT(1 AS a)", "BYTES": "FROM_HEX('ff00')",
        "TIME": "TIME '10:00:00'", "BIGNUMERIC": "1", "DATETIME": "DATETIME '2024-01-01 00:00:00'",
    },
}  # fmt: skip


@pytest.mark.parametrize("kind", ENGINES)
def test_every_type_is_profiled_and_monitored(engine, project_with):
    values = ODD_TYPES[engine.dialect]
    engine.create("t", {f"c{number}": type_ for number, type_ in enumerate(values)})
    engine.run("INSERT INTO sales.t VALUES " + ", ".join([f"({', '.join(values.values())})"] * 30))
    checks = [on(f"c{number}", kind) for number in range(len(values)) for kind in ("not_null", "unique")]
    project = project_with(
        monitors={"connections": {"source": {"schemas": ["sales"]}}},
        suites=[{"name": "t", "connection": "source", "table": "sales.t", "checks": checks}],
    )
    results = [
        *monitor_connection(project, "source"),
        *run_suite(project, project.config.suites[0], run_id="r"),
    ]
    assert [
        r.message for r in results if r.status == "error" or (r.status.is_failure and r.suite != "t")
    ] == []
    with open_subject(project, project.config.suites[0]) as subject:
        seen = profile(subject)
    assert (seen.rows, len(seen.columns)) == (30, len(values))


@pytest.mark.parametrize("kind", ENGINES)
def test_suggested_suites_pass(engine, project_with):
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    rows = orders(-15, -1, rows=20, today=today)
    rows = rows.append_column("customer_id", pa.array([n % 7 for n in range(len(rows))]))
    engine.load({"orders": rows, "customers": pa.table({"id": range(12)})})
    suggestion = suggest_suites(project_with(), "source", None, "0 6 * * *", lambda table: None)
    assert not suggestion.skipped
    project = project_with(suites=yaml.load("\n".join(suggestion.entries.values()), yaml.BaseLoader))
    results = [result for suite in project.config.suites for result in run_suite(project, suite, run_id="r")]
    assert flagged(results) == set()
    assert {"unique", "not_null", "accepted_values", "references", "freshness"} <= {r.kind for r in results}


def flows(edges):
    return {
        (e.upstream.name.removeprefix("shop."), e.downstream.name.removeprefix("shop."), e.columns)
        for e in edges
    }


@pytest.mark.parametrize("kind", ENGINES)
def test_views_and_history_give_lineage(engine, connection):
    began = datetime.now(UTC)
    time.sleep(1)  # Some engines keep whole seconds.
    engine.load({"t": pa.table({"n": [1], "m": [2]}), "copied": pa.table({"k": [1]})})
    engine.run("CREATE VIEW sales.shown AS SELECT n AS k FROM sales.t")
    engine.run("INSERT INTO sales.copied SELECT m FROM sales.t WHERE n IN (1, 2, 3) AND m > 0")
    tables, defaults = connection.catalog(), connection.table_defaults()
    listed = {table.name: table for table in tables}
    assert [name for name, _ in listed[connection.identify("sales.t").name].columns] == ["n", "m"]
    assert [table.parts[-1] for table in tables if table.is_view] == ["shown"]
    if engine.dialect == "bigquery":  # The emulator shows no definitions. The rest is tested on a stand-in.
        return
    edges = _view_edges(connection, defaults.namespace, tables, LoadReport("test"))
    assert flows(edges) == {("sales.t", "sales.shown", None), ("sales.t", "sales.shown", ("n", "k"))}
    assert {edge.upstream for edge in edges} == {connection.identify("sales.t")}

    if engine.dialect == "clickhouse":
        engine.run("SYSTEM FLUSH LOGS")
    columns = {table.name: [name for name, _ in table.columns] for table in tables}
    translator = Translator(
        defaults.namespace, columns, Query("", "", None, engine.dialect, defaults.database)
    )
    history = list(connection.query_history(began).queries)
    effects = [
        translator.effect(Query(q.sql, q.label, database=q.database, schema=q.schema)) for q in history
    ]
    assert [(q.sql, effect.error) for q, effect in zip(history, effects, strict=True) if effect.error] == []
    assert ("sales.t", "sales.copied", ("m", "k")) in flows(
        edge for effect in effects for edge in effect.edges
    )
    assert all(began - timedelta(seconds=1) <= query.ended_at <= datetime.now(UTC) for query in history)


@pytest.mark.parametrize("kind", CLICKHOUSE)
def test_a_materialized_view_feeds_its_target(engine, connection):
    engine.load({"t": pa.table({"n": [1]}), "fed": pa.table({"other": [1], "k": [1]})})
    engine.run("CREATE MATERIALIZED VIEW sales.feed TO sales.fed AS SELECT n AS k FROM sales.t")
    edges = flows(_view_edges(connection, "clickhouse://here", connection.catalog(), LoadReport("test")))
    assert {edge for edge in edges if edge[2]} == {
        ("sales.t", "sales.feed", ("n", "k")),
        ("sales.feed", "sales.fed", ("k", "k")),
    }


OWN_QUERY = {
    "mysql": "SELECT info FROM information_schema.processlist WHERE id = CONNECTION_ID()",
    "clickhouse": "SELECT getSetting('log_comment')",
    "trino": "SELECT source FROM system.runtime.queries WHERE state <> 'FINISHED' AND query LIKE '%this one%'",
}


@pytest.mark.parametrize("kind", SERVERS)
def test_a_session_only_reads_is_tagged_and_is_stopped_by_the_server(engine, connection):
    engine.load({"t": pa.table({"n": range(1000)})})
    with pytest.raises(InputError, match=r"(?i)read.?only"):
        connection._run("INSERT INTO sales.t VALUES (1)", 60)
    assert "dataq" in connection._run(OWN_QUERY[engine.dialect], 60).values[0][0]
    endless = "SELECT sum(sin(a.n + b.n + c.n + d.n)) FROM sales.t a, sales.t b, sales.t c, sales.t d"
    with pytest.raises(UnavailableError, match="time limit of 1 s"):
        connection.query(parse_one(endless), 1)
    assert connection.query(parse_one("SELECT count(*) FROM sales.t"), 60).values == [(1000,)]


@pytest.mark.parametrize("kind", MYSQL)
def test_a_mysql_user_who_may_only_select(engine):
    engine.load({"t": pa.table({"n": [1]})})
    engine.run("CREATE USER IF NOT EXISTS reader@'127.0.0.1' IDENTIFIED BY 'dummy-password'")
    engine.run("GRANT SELECT ON sales.* TO reader@'127.0.0.1'")
    config = engine.config | {"user": "reader", "password": "dummy-password", "database": "sales"}
    with closing(open_connection(configured(**config))) as connection:
        assert connection.open("t").asset.name == "sales.t" == connection.catalog()[0].name
    for wrong in ({"password": "dummy-wrong"}, {"tls": True}):
        with pytest.raises(UnavailableError, match=r"Access denied|SSL"):
            open_connection(configured(**config | wrong)).ping([])


@pytest.mark.parametrize("type_", ["mysql", "clickhouse", "trino"])
def test_a_server_that_is_down_is_unavailable(type_):
    config = configured(type=type_, host="127.0.0.1", port=free_ports(1)[0], user="me")
    with pytest.raises(UnavailableError, match=rf"{type_}://127\.0\.0\.1:\d+ is not available"):
        open_connection(config).ping([])


@pytest.mark.parametrize(
    ("config", "table", "identity"),
    [
        ({"type": "mysql", "database": "Shop"}, "Orders", "mysql://db:3306#Shop.Orders"),
        ({"type": "clickhouse"}, "`a b`.orders", "clickhouse://db:8123#a b.orders"),
        ({"type": "clickhouse", "tls": True}, "a.b", "clickhouse://db:8443#a.b"),
        ({"type": "trino", "catalog": "Hive"}, 'sales."Orders"', "trino://db:8080#hive.sales.orders"),
        ({"type": "bigquery", "project": "a-1"}, "Sales.Orders", "bigquery#a-1.Sales.Orders"),
        ({"type": "bigquery", "project": "a-1"}, "`b-2.s.t`", "bigquery#b-2.s.t"),
        ({"type": "bigquery", "project": "x.com:a", "dataset": "s"}, "t", "bigquery#x.com:a.s.t"),
    ],
)
def test_identities_are_those_of_openlineage(config, table, identity):
    server = {} if config["type"] == "bigquery" else {"host": "db", "user": "me"}
    connection = open_connection(configured(**config, **server))
    assert str(connection.identify(table)) == identity
    with pytest.raises(InputError, match="not a full name"):
        connection.identify("a.b.c.d")

"""Imported suites load, give the source's verdicts, and leave nothing out in silence."""

import json
import re
import textwrap

import duckdb
import pytest
import sqlglot
import yaml

from dataq_platform.config.document import read_document
from dataq_platform.config.model import validate
from dataq_platform.config.project import Config
from dataq_platform.core.check_file import check_file
from dataq_platform.core.suites import run_suite
from dataq_platform.errors import InputError
from dataq_platform.importers import gx, odcs, soda
from dataq_platform.importers.interval import Interval
from dataq_platform.importers.rules import whole_match
from dataq_platform.importers.translation import Translation
from dataq_platform.lake.names import TableName
from dataq_platform.lake.write import write
from dataq_platform_tests.interop.importing import cases
from dataq_platform_tests.support import execute

# Twenty rows. In `v`, one is null, three are 7 and the rest differ. In `s`, one is null and one is "x".
ROWS = """SELECT i, CASE WHEN i > 3 THEN i * 10 WHEN i < 3 THEN 7 END AS v, 0.1::DOUBLE * 3 AS "order",
    CASE i WHEN 0 THEN NULL WHEN 1 THEN 'x' ELSE 'NO' END AS s, 'it''s ${HOME}' AS "a b" FROM range(20) AS r (i)"""


@pytest.fixture
def translate(tmp_path):
    """Import a text, and return the suites as DataQ loads them, and the notes."""

    def run(tool, text, variables=None, **options):
        source, out, translation = tmp_path / "in.yml", tmp_path / "out.yaml", Translation(**options)
        source.write_text(textwrap.dedent(text).lstrip("\n"))
        tool.translate(source, translation, *([variables or {}] if tool is soda else []))
        out.write_text(
            "project: shop\nconnections: {w: {type: duckdb, path: w.duckdb}}\n" + translation.to_yaml()
        )
        notes = [f"{place}: {note}" for place, note in translation.notes]
        return validate(Config, read_document(out, {}), out).suites, notes

    return run


@pytest.fixture
def verdict(tmp_path, translate):
    def run(tool, text, rows=ROWS):
        assert translate(tool, text)[1] == []
        checks = yaml.safe_load((tmp_path / "out.yaml").read_text())["suites"][0]["checks"]
        (tmp_path / "checks.yaml").write_text(yaml.safe_dump(checks))
        duckdb.sql(rows).write_parquet(data := str(tmp_path / "t.parquet"))
        statuses = {r.status for r in check_file(data, tmp_path / "checks.yaml", with_samples=True).results}
        return next(
            status for status in ("error", "critical", "fail", "warn", "pass", "skip") if status in statuses
        )

    return run


def sodacl(check):
    return f"checks for t:\n  - {check}"


def contract(check):
    return f"dataset: w/main/t\ncolumns:\n  - {{name: v, checks: [{check}]}}"


def suite(kind, **kwargs):
    return json.dumps(
        {"name": "t", "expectations": [{"type": f"expect_{kind}", "kwargs": kwargs}]}, indent="\t"
    )


def standard(column, table=""):
    return f"apiVersion: v3.1.0\nschema:\n  - {{name: t, properties: [{{{column}}}], {table}}}"


@pytest.mark.parametrize(
    ("tool", "text", "expected"),
    [
        (soda, sodacl("missing_percent(v) < 5%"), "fail"),
        (soda, sodacl("missing_percent(v) <= 5%"), "pass"),
        (soda, sodacl("duplicate_count(v) = 1"), "pass"),
        (soda, sodacl("missing_count(v): {warn: when > 0, fail: when > 1}"), "warn"),
        (soda, sodacl("invalid_count(s) = 0: {valid values: [NO, x]}"), "pass"),
        (soda, sodacl("invalid_count(s) = 0: {valid values: [NO, null]}"), "fail"),
        (soda, sodacl("invalid_count(s) = 0: {valid regex: 'O|x'}"), "pass"),
        (soda, sodacl("missing_count(s) = 0: {filter: i > 0 -- not the first}"), "pass"),
        (soda, sodacl('min_length("a b") > 3'), "pass"),
        (soda, sodacl("min(order) > 0"), "pass"),
        (soda, sodacl("schema: {fail: {when required column missing: [v, gone]}}"), "fail"),
        (soda, sodacl("schema: {fail: {when wrong column type: {v: integer}}}"), "fail"),
        (soda, sodacl("schema: {fail: {when wrong column type: {v: int64, s: text}}}"), "pass"),
        (soda, contract("duplicate: {threshold: {must_be: 2}}"), "pass"),
        (soda, contract("missing: {threshold: {level: warn}}"), "warn"),
        (gx, suite("column_values_to_be_in_set", column="s", value_set=["NO"], mostly=0.95), "fail"),
        (gx, suite("column_values_to_not_be_null", column="s", mostly=0.95), "pass"),
        (gx, suite("column_values_to_be_unique", column="v", mostly=0.85), "fail"),
        (gx, suite("column_values_to_be_between", column="v", min_value=7, strict_min=True), "fail"),
        (gx, suite("column_values_to_be_in_set", column="a b", value_set=["it's ${HOME}", "😀"]), "pass"),
        (gx, suite("column_values_to_not_be_in_set", column="a b", value_set=["it's ${HOME}", None]), "fail"),
        (gx, suite("column_mean_to_be_between", column="v", min_value=0, row_condition="i == 3"), "fail"),
        (odcs, standard("name: value, physicalName: v, required: true"), "fail"),
        (odcs, standard("name: v, unique: true"), "fail"),
        (odcs, standard("name: v, unique: no, required: 'false'"), "pass"),
        (odcs, standard("name: v, quality: [{metric: missingValues, mustBe: 1}]"), "pass"),
        (
            soda,
            "dataset: w/t\ncolumns: [{name: v, data_type: int}]\nchecks: [schema: {allow_extra_columns: true}]",
            "pass",
        ),
        (odcs, standard("name: i, primaryKey: true, logicalType: number"), "pass"),
        (odcs, standard("name: s, primaryKey: true}, {name: i, primaryKey: true"), "fail"),
        (odcs, standard("name: s, logicalType: integer"), "fail"),
        (odcs, standard("name: s, enum: [{value: NO}, {value: x, label: other}]"), "pass"),
        (odcs, standard("name: s, logicalTypeOptions: {minLength: 2}"), "fail"),
        (odcs, standard("name: s, logicalTypeOptions: {pattern: '[Ox]', maxLength: 2}"), "pass"),
        (odcs, standard("name: v, logicalTypeOptions: {minimum: 7, maximum: 190}"), "pass"),
        (odcs, standard("name: v, logicalTypeOptions: {minimum: 7, exclusiveMinimum: true}"), "fail"),
        (odcs, standard("name: v, logicalTypeOptions: {minimum: 0, exclusiveMaximum: 190}"), "fail"),
        (odcs, standard("name: v, logicalTypeOptions: {multipleOf: 10}"), "fail"),
        (odcs, standard("name: order, logicalTypeOptions: {multipleOf: 0.1}"), "pass"),
        (
            odcs,
            standard("name: v, quality: [{metric: nullValues, mustBeLessThan: 5, unit: percent}]"),
            "fail",
        ),
        (odcs, standard("name: v, quality: [{metric: nullValues, mustBeLessThan: 5}]"), "pass"),
        (
            odcs,
            standard("name: v, quality: [{metric: duplicateValues, mustBe: 0, severity: warning}]"),
            "warn",
        ),
        (odcs, standard("name: v, quality: [{rule: duplicateCount, mustBe: 2}]"), "pass"),
        (odcs, standard("name: s, quality: [{rule: validValues, validValues: [NO]}]"), "fail"),
        (
            odcs,
            standard(
                "name: s, quality: [{metric: missingValues, arguments: {missingValues: [x]}, mustBe: 2}]"
            ),
            "pass",
        ),
        (
            odcs,
            standard(
                "name: v, quality: [{type: sql, query: 'SELECT min({property}) FROM {object}', mustBe: 7}]"
            ),
            "pass",
        ),
        (
            odcs,
            standard(
                "name: v, quality: [{type: sql, query: 'SELECT min(v) > 7 FROM ${table}', mustBe: true}]"
            ),
            "fail",
        ),
        (odcs, standard("name: v", "quality: [{metric: rowCount, mustBeBetween: [10, 20]}]"), "fail"),
        (odcs, standard("name: v", "quality: [{metric: rowCount, mustNotBeBetween: [10, 20]}]"), "pass"),
        (
            odcs,
            standard("name: v", "quality: [{metric: rowCount, mustBeGreaterThan: 1, mustBeLessThan: 9}]"),
            "fail",
        ),
        (
            odcs,
            standard(
                "name: v", "quality: [{metric: duplicateValues, arguments: {properties: [v, s]}, mustBe: 0}]"
            ),
            "pass",
        ),
    ],
)
def test_verdict(verdict, tool, text, expected):
    assert verdict(tool, text) == expected


@pytest.mark.parametrize(
    ("tool", "text", "kept", "note"),
    [
        (soda, sodacl("change for row_count < 5"), 0, "in.yml:1: change for row_count < 5: left out"),
        (soda, sodacl("row_count > 0: {fitler: i > 1}"), 1, 'in.yml:2: "fitler" is not translated'),
        (soda, sodacl("row_count > 0: {warn: when < 9}"), 1, '"warn" is not translated'),
        (soda, sodacl("row_count > many"), 0, 'the threshold "> many"'),
        (soda, sodacl("row_count > ${N}"), 0, "--var N=VALUE"),
        (soda, sodacl("invalid_count(s) = 0"), 0, "which values are valid"),
        (soda, sodacl("invalid_count(s) = 0: {valid format: money}"), 0, 'the format "money"'),
        (soda, sodacl("invalid_count(s) = 0: {valid regex: '(?=a)'}"), 0, "DuckDB cannot run the regex"),
        (soda, sodacl("invalid_count(s) = 0: {valid values: x}"), 0, '"valid values" should be a list'),
        (soda, sodacl("invalid_count(v) = 0: {valid min: 3, valid max: 1}"), 0, "min (3) is above max (1)"),
        (
            soda,
            sodacl("schema: {fail: {when wrong column type: {s: varchar(3)}}}"),
            1,
            "the size in the type",
        ),
        (soda, "checks for t [day]: [row_count > 0]", 0, 'no "filter t [day]"'),
        (soda, sodacl("row_count > 0\nprofile columns: {columns: [t.v]}"), 1, '"profile columns"'),
        (soda, contract("missing: {threshold: {must_be_under: 3}}"), 0, '"must_be_under"'),
        (soda, contract("missing: {threshold: {level: warning}}"), 0, "neither warn nor fail"),
        (soda, contract("group_by: {}"), 0, "group_by v: left out"),
        (gx, suite("column_kl_divergence_to_be_less_than", column="v"), 0, "kl_divergence"),
        (gx, suite("column_values_to_be_null", column="v", almost=1), 1, '"almost" is not translated'),
        (
            gx,
            suite("column_values_to_be_null", column="v", row_condition="s.str.len() > 1"),
            0,
            "s.str.len()",
        ),
        (gx, suite("table_row_count_to_equal", value={"$PARAMETER": "n"}), 0, "suite parameter"),
        (gx, suite("column_to_exist", column="v", row_condition="i > 1"), 1, '"row_condition"'),
        (odcs, standard("name: v, requierd: true"), 1, 'in.yml:3: "requierd" is not translated'),
        (odcs, standard("name: v, enum: [{value: '${C}'}]"), 2, "${C} is not filled in"),
        (soda, sodacl("row_count > 0: {filter: \"at > '${NOW}'\"}"), 0, "CURRENT_TIMESTAMP"),
        (odcs, standard("name: v, physicalType: int"), 1, "the physicalType of v is not checked"),
        (odcs, standard("name: v, logicalTypeOptions: {format: email}"), 1, '"format"'),
        (odcs, standard("name: v, properties: [{name: w, required: true}]"), 1, '"properties"'),
        (odcs, standard("name: v, quality: [{type: text, description: Good}]"), 1, "cannot run a text rule"),
        (odcs, standard("name: v, quality: [{metric: nullValues, mustbe: 0}]"), 1, "no operator"),
        (odcs, standard("name: v") + "\nslaProperties: [{property: retention, value: 3}]", 1, "retention"),
    ],
)
def test_what_is_not_translated_is_named(translate, tool, text, kept, note):
    suites, notes = translate(tool, text)
    assert sum(len(each.checks) for each in suites) == kept
    assert len(notes) == 1 and note in notes[0], notes


def test_a_contracts_links_and_latency_use_physical_names(translate):
    text = """
        apiVersion: v3.1.0
        schema:
          - name: orders
            relationships: [{from: [orders.a, orders.b], to: [people.id, people.b]}]
            properties:
              - {name: a, relationships: [{to: schema/p/properties/key}]}
              - {name: b, physicalName: made_at}
          - {name: people, id: p, physicalName: crm.people, properties: [{name: id, id: key, physicalName: pk}]}
        slaProperties: [{property: latency, value: 2, unit: d, element: orders.b}]
    """
    (orders, people), notes = translate(odcs, text, connection="w")
    _, single, composite, fresh = orders.checks
    assert not notes and people.table == "crm.people"
    assert (single.to.connection, single.to.table, single.to.column) == ("w", "crm.people", "pk")
    assert "referenced.pk = own.a AND referenced.b = own.made_at" in composite.query
    assert (fresh.column, fresh.fail) == ("made_at", 48)


def test_sodacl_sections(translate):
    text = """
        variables: {LEAST: 5, DAY: monday}
        filter t [daily]: {where: "d = '${DAY}'"}
        checks for t: [row_count > 0, row_count > 0]
        checks for t [daily]:
          - row_count >= ${LEAST}
        for each dataset T: {datasets: [include sales.%], checks: [missing_count(id) = 0]}
    """
    (one, many), notes = translate(soda, text, {"DAY": "friday"})
    assert not notes and many.tables == ("sales.*",)
    assert [(check.min, check.where) for check in one.checks] == [(1, None), (1, None), (5, "d = 'friday'")]


@pytest.mark.parametrize(
    "dialect", ["postgres", "snowflake", "databricks", "bigquery", "trino", "mysql", "clickhouse"]
)
def test_the_sql_parses_in_each_dialect(translate, dialect):
    checks = [{line: options} for line, options in cases.sodacl()[::3]]
    (imported,), _ = translate(soda, json.dumps({"checks for t": checks}), dialect=dialect)
    written = [
        getattr(check, key, None) for check in imported.checks for key in ("query", "condition", "where")
    ]
    assert all(sqlglot.parse_one(sql.replace("{table}", "t"), dialect) for sql in written if sql) and any(
        written
    )


@pytest.mark.parametrize(
    "regex", ["b", "^a", "c$", "^a|c$", "^(a|b)c$", r"a\$", "^[|$]$", "(?i)^A.c$", "[^a]"]
)
def test_a_search_becomes_a_whole_match(regex):
    for text in ("", "abc", "ac", "xa", "cx", "a$x", "|", "x\nb\ny", "a\nc"):
        assert bool(re.fullmatch(whole_match(regex), text)) == bool(re.search(regex, text)), text


@pytest.mark.parametrize("operator", ["<", "<=", ">", ">=", "=", "!="])
@pytest.mark.parametrize("limit", [0, 0.12, 0.125, 2.67, 5])
def test_thresholds_allow_for_rounding(operator, limit):
    if operator in ("=", "!=") and limit == 0.125:
        limit = 0.13
    passing = Interval.of(operator, limit)
    before = passing.before_rounding()
    for percent in (100 * rows / 40000 for rows in range(2100)):
        assert (
            (percent in before) == (round(percent, 2) in passing) != (round(percent, 2) in passing.inverse())
        )


@pytest.mark.parametrize(
    ("tool", "text", "error"),
    [
        (soda, "a: [", "in.yml:1: not valid YAML"),
        (soda, "", "should be a mapping"),
        (soda, "a: &a [*a]", "nested more than 40 deep"),
        (soda, "checks for t: []\nchecks for t: []", "in.yml:2: .* already set at in.yml:1"),
        (soda, suite("x"), "neither SodaCL"),
        (soda, "dataset: a/b\ncolumns: [x]", "a column should be a mapping"),
        (gx, sodacl("row_count > 0"), 'list of "expectations"'),
        (odcs, "apiVersion: v2.2.2", "not an ODCS 3 contract"),
        (odcs, standard("name: v, required: perhaps"), "in.yml:3: required: should be a valid boolean"),
    ],
)
def test_bad_input(translate, tool, text, error):
    with pytest.raises(InputError, match=error):
        translate(tool, text)


def test_the_command(dataq, tmp_path):
    (tmp_path / "c.yml").write_text(sodacl("row_count > ${N}\n  - anomaly detection for row_count"))
    done = dataq("import", "soda", "c.yml", "--var", "N=4", "--table", "raw.t")
    check = {"name": "row_count > 4", "kind": "row_count", "min": 5}
    assert yaml.safe_load(done.stdout) == {"suites": [{"name": "raw.t", "table": "raw.t", "checks": [check]}]}
    assert "anomaly detection for row_count: left out" in done.stderr
    assert "gone.json" in dataq("import", "gx", "gone.json", status=2).stderr


def test_an_included_import_runs_on_the_lake(make_project, dataq, tmp_path):
    text = """
        checks for raw.t:
          - schema: {fail: {when wrong column type: {v: bigint}}, warn: {when forbidden column present: [s]}}
          - failed rows: {fail query: SELECT * FROM raw.t WHERE v = 7}
          - values in (i) must exist in raw.t (v)
          - duplicate_count(v) < 2
    """
    (tmp_path / "c.yml").write_text(textwrap.dedent(text))
    project = make_project("include: [soda.yaml]", {"soda.yaml": dataq("import", "soda", "c.yml").stdout})
    write(project.lake, TableName("raw", "t"), ROWS, run_id="r")
    results = dataq("run", "--dry-run", "--json", status=1).json["results"]
    assert [result["status"] for result in results] == ["pass", "warn", "fail", "fail", "pass"]


def test_columns_of_a_materialized_view_in_postgres(make_project, database_url, dataq, tmp_path):
    rules = (
        "{fail: {when wrong column type: {a: int, b: varchar}}, warn: {when forbidden column present: [b]}}"
    )
    (tmp_path / "c.yml").write_text(f"checks for public.m:\n  - schema: {rules}")
    suites = dataq("import", "soda", "c.yml", "--connection", "w", "--dialect", "postgres").stdout
    project = make_project(f"connections: {{w: {{type: postgres, url: '{database_url}'}}}}\n{suites}")
    execute(project, "CREATE MATERIALIZED VIEW public.m AS SELECT 1 AS a, 'x'::varchar(3) AS b")
    results = run_suite(project, project.config.suites[0], run_id="r")
    assert [result.status for result in results] == ["pass", "warn"], results


def test_a_contracts_table_is_in_its_servers_schema(dataq, tmp_path):
    server = "{server: a, type: postgres, host: h, port: 1, database: d, schema: prod}"
    table = "{name: cust, properties: [{name: id, required: true}]}"
    (tmp_path / "c.yaml").write_text(f"apiVersion: v3.0.2\nservers: [{server}]\nschema: [{table}]")
    assert "table: prod.cust" in dataq("import", "odcs", "c.yaml").stdout

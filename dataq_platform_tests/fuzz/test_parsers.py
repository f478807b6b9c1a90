"""Every parser that DataQ has, on damaged input. FUZZ_SEED and FUZZ_SCALE make a longer and different run."""

import bz2
import gzip
import io
import json
import lzma
import zipfile
from pathlib import Path

import openpyxl
import pytest
import yaml
from fastapi import HTTPException

from dataq_platform.alerts import mutes
from dataq_platform.catalog import browse, lookup, naming
from dataq_platform.checks import literals, partitions
from dataq_platform.checks.evaluate import evaluate
from dataq_platform.checks.planner.with_polars import same_in_polars
from dataq_platform.config import bounds
from dataq_platform.config.document import plain_documents, read_document
from dataq_platform.config.duration import parse_duration
from dataq_platform.config.lineage import DbtSource
from dataq_platform.config.model import validate
from dataq_platform.config.project import Config
from dataq_platform.config.secrets import redact
from dataq_platform.connections.columns import family_of
from dataq_platform.connections.text_files import read_text_files
from dataq_platform.core.check_file import load_checks, open_files, read_options
from dataq_platform.importers import gx, odcs, soda
from dataq_platform.importers.translation import Translation
from dataq_platform.lake.names import TableName
from dataq_platform.lineage.sql import parse_script
from dataq_platform.results.incoming import read_results
from dataq_platform.sources.dbt.load import load_dbt
from dataq_platform.sources.openlineage.ingest import load_events
from dataq_platform.sources.query_logs.files import read_queries
from dataq_platform.sources.reading.json_values import moment
from dataq_platform.state.pages import page_of, read_cursor
from dataq_platform.storage.duckdb import connect
from dataq_platform.web.bodies import parse_json
from dataq_platform_tests.fuzz.mutations import changed_bytes, changed_json, changed_value, fuzz
from dataq_platform_tests.support import link

HERE = Path(__file__).parent
SEEDS = yaml.load((HERE / "seeds.yaml").read_text(), yaml.CSafeLoader)
CSV = "id,name,amount,day\n1,ann,1.5,2024-01-15\n2,bo,-2,2024-02-03\n"
TIMES = ["2024-01-31T10:00:00.5+01:00", "31st Jan, 2024", "2024-01", "1735689600000", "-1.5e3"]
ADDRESSES = [
    "postgres://me:pw@db:5432/shop.public.a",
    "abfss://c@a.dfs.core.windows.net/x",
    "snowflake://a.eu/D.S.T",
]


@pytest.fixture(autouse=True)
def _own_secrets(monkeypatch):
    """Else a scrap of a damaged URL would be hidden in other tests' messages."""
    monkeypatch.setattr("dataq_platform.config.secrets._secrets", set())


@pytest.fixture
def saved(tmp_path):
    def save(content, name="in.yml"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


SHORT = {
    "bound": (lambda text: bounds.as_number(text) or bounds.as_moment(text), TIMES),
    "date": (literals.spelled_moment, TIMES),
    "partition": (partitions.key_time, TIMES),
    "logged time": (moment, TIMES),
    "table": (TableName.parse, ['sales."a.""b"', "orders"]),
    "address": (
        lambda text: (a := naming.from_uri(text)) and naming.match_key(naming.stored_form(a)),
        ADDRESSES,
    ),
    "secret": (redact, [*ADDRESSES, "password=x token: y"]),
    "type": (family_of, ["Nullable(Decimal(9, 2))", "timestamp(3) with time zone", "int[]"]),
    "regex": (same_in_polars, [r"^[a-z0-9._]+@(?:\w{1,9}|x)\.[^\d]*$"]),
    "read option": (lambda text: read_options([text]), ["encoding=cp1250", "header_line=2", "delimiter=tab"]),
    "cursor": (
        lambda text: read_cursor(text, float, str, int),
        [page_of([1, 2], 1, lambda _: [1.5, "a", 1]).next],
    ),
    "other tools' YAML": (
        lambda text: plain_documents(text, "x"),
        ["a: &a [1, 2024-01-31, !!bool no]\nb: *a"],
    ),
}


@pytest.mark.parametrize("name", SHORT)
def test_short_texts(name):
    fuzz(*SHORT[name], rounds=100)


def test_durations():
    fuzz(parse_duration, ["1d12h", "1.5 m"], rounds=100, refusal=ValueError)


def test_http_bodies():
    fuzz(
        lambda text: parse_json(text.encode()),
        SEEDS["openlineage"],
        changed_json,
        rounds=50,
        refusal=HTTPException,
    )


def test_names_searches_and_selections(project):
    link(project, ("raw.orders", "marts.sales"))
    with project.database.connection() as db:
        fuzz(lambda text: lookup.find(db, text), ["orders", "ducklake://shop#raw.orders"], rounds=60)
        fuzz(
            lambda text: browse.browse(db, browse.Filters(text), cursor=None, limit=5), ["raw ord"], rounds=60
        )
        fuzz(lambda text: mutes.select(db, text), ["+raw.*+, tag:x, owner:a, m[a-z]?ts"], rounds=60)


def test_project_config(saved):
    def load(text):
        validate(Config, read_document(path := saved(text), {}), path)

    fuzz(load, SEEDS["config"], changed_json, rounds=150)
    fuzz(load, [yaml.dump(SEEDS["config"][0]), "project: &a shop\nweb: {<<: {}}\n"], rounds=60)


def test_checks_and_their_sql(saved):
    def check(text):
        for result in evaluate(subject, load_checks(saved(text)).checks, suite="s"):
            # An error that is not DataQ's own becomes a result that starts with the name of its class.
            assert not result.message.partition(": ")[0].isidentifier(), result.message

    with open_files(str(saved(CSV, "orders.csv"))) as subject:
        fuzz(check, SEEDS["checks"], changed_json, rounds=120)


@pytest.mark.parametrize("tool", ["soda", "gx", "odcs"])
def test_importers(saved, tool):
    def translate(text):
        translation = Translation("duckdb", None, None)
        {"soda": soda, "gx": gx, "odcs": odcs}[tool].translate(
            saved(text), translation, *[{}] * (tool == "soda")
        )
        translation.to_yaml().encode()

    fuzz(translate, SEEDS[tool], changed_json, rounds=40)


@pytest.fixture
def read(saved):
    with connect() as connection:
        yield lambda content: connection.execute(
            f"FROM {read_text_files(connection, [str(saved(content, 'in.txt'))]).relation}"
        ).fetchall()


def test_csv(read):
    report = 'Report\n\nname; n ;day\n;kg;date\n"a;b";1.234,5;31.01.24\nc;$2;1 Feb 2024\nd;3;\nTotal;1.239,5;\n\nNote'
    fuzz(read, [CSV, report, "sep=|\r\nn|at\r\n(12)|1/31/2024 1:00 pm\r\n"], rounds=20)


def test_json_files(read):
    fuzz(read, SEEDS["records"], changed_json, rounds=12)
    fuzz(read, ['// c\n{"a": 1, "b": {"c": [1]}},\n{"a": "2024-01-31"}\n'], rounds=8)


def test_packed_files_and_workbooks(read):
    book = openpyxl.Workbook()
    for row in (["id", "name"], [1.5, "=A1"], [2, "b"]):
        book.active.append(row)
    book.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}

    def zipped(members):
        with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in members.items():
                archive.writestr(zipfile.ZipInfo(name), text)
        return buffer.getvalue()

    plain = CSV.encode()
    packed = [
        gzip.compress(plain, mtime=0),
        bz2.compress(plain),
        lzma.compress(plain),
        zipped({"a.csv": CSV}),
    ]
    fuzz(read, [*packed, CSV.encode("utf-16")], changed_bytes, rounds=25)
    sheet = "xl/worksheets/sheet1.xml"
    fuzz(lambda text: read(zipped(parts | {sheet: text})), [parts[sheet]], rounds=4)


def test_results_and_query_logs(saved):
    fuzz(lambda text: list(read_results(saved(text))), SEEDS["results"], changed_json, rounds=80)
    fuzz(lambda text: list(read_queries(saved(text, "q.json"))), SEEDS["queries"], changed_json, rounds=80)
    fuzz(
        lambda text: list(read_queries(saved(text, "q.csv"))), ['sql,at\n"select 1",2025-01-01\n'], rounds=40
    )


def test_dbt_artifacts(project, saved, tmp_path):
    def load(artifacts):
        for name in SEEDS["dbt"][0]:
            saved(json.dumps(artifacts.get(name)), f"{name}.json")
        load_dbt(project, DbtSource(type="dbt", name="shop", path=str(tmp_path), columns=True))

    fuzz(load, SEEDS["dbt"], changed_value, rounds=25)


def test_openlineage_events(project, saved):
    fuzz(
        lambda text: load_events(project, "x", saved(text, "e.json")),
        SEEDS["openlineage"],
        changed_json,
        rounds=40,
    )


@pytest.mark.parametrize(
    "dialect", ["bigquery", "databricks", "mysql", "oracle", "postgres", "snowflake", "tsql"]
)
def test_sql_lineage(dialect):
    lines = (HERE.parent / "lineage/sql/cases" / f"{dialect}.txt").read_text().splitlines()
    scripts = [line for line in lines if line[:1].isalpha()][:10]
    fuzz(lambda sql: parse_script(sql, dialect=dialect), scripts, rounds=20, refusal=())

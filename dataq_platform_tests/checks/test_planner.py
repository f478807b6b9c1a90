"""A shortcut that fails falls back in silence, so these ask each one directly."""

import duckdb
import pytest

from dataq_platform.checks import kinds, user_sql
from dataq_platform.checks.planner import columnar, keys, with_polars
from dataq_platform.checks.planner.job import Job
from dataq_platform.config.checks import check_from_json
from dataq_platform.connections.postgres import Postgres
from dataq_platform.core.check_file import open_files
from dataq_platform.errors import InputError

ROWS = """SELECT range % 997 AS dense, range AS run, md5((range % 997)::TEXT) AS "^text$",
    if(range < 4, 'nan'::DOUBLE, 1) AS x, nullif(range, 7) AS gappy,
    md5(gappy::TEXT) AS label FROM range(1000)"""


def in_polars(job, measures):
    return with_polars.one_scan(job, measures)()


def looked_up(job, measures):
    return {measure.key: with_polars.orphans(job, measure) for measure in measures}


@pytest.mark.parametrize(
    ("step", "check", "answer"),
    [
        (keys.answer, {"kind": "unique", "column": "dense"}, 3),
        (keys.answer, {"kind": "unique", "column": "^text$"}, 3),
        (keys.answer, {"kind": "unique", "columns": ["dense", "^text$"]}, 3),
        (keys.answer, {"kind": "references", "column": "run", "to": "gappy"}, 1),
        (keys.answer, {"kind": "references", "column": "^text$", "to": "^text$"}, 0),
        (keys.answer, {"kind": "references", "column": "x", "to": "gappy"}, 4),
        (columnar.answer, {"kind": "references", "column": "run", "to": "dense"}, 3),
        (columnar.answer, {"kind": "not_null", "column": "gappy"}, 1),
        (columnar.answer, {"kind": "range", "column": "x", "max": 5}, 4),
        (in_polars, {"kind": "pattern", "column": "^text$", "regex": r"\w{31}"}, 1000),
        (in_polars, {"kind": "range", "column": "x", "max": 5}, 4),
        (in_polars, {"kind": "range", "column": "gappy", "min": -1, "max": 989}, 10),
        (in_polars, {"kind": "expression", "name": "e", "condition": "dense >= run OR x < 0"}, 3),
        (looked_up, {"kind": "references", "column": "^text$", "to": "^text$"}, 0),
        (looked_up, {"kind": "references", "column": "label", "to": "^text$"}, 3),
    ],
)
def test_each_shortcut_answers(tmp_path, monkeypatch, step, check, answer):
    monkeypatch.setattr(with_polars, "MIN_ROWS", 1)
    monkeypatch.setattr(with_polars, "HASHES_AT_ONCE", 300)
    monkeypatch.setattr(with_polars, "PLAIN_BYTES", 0)
    monkeypatch.setattr(with_polars, "LOOKUP_KEYS", range(2000))
    duckdb.sql(ROWS).write_parquet(path := str(tmp_path / "rows.parquet"))
    if "to" in check:
        check = check | {"to": {"path": path, "column": check["to"]}}
    with open_files(path) as subject:
        job = Job(subject, 60)
        measure = keys.simplified(job, kinds.plan(check_from_json(check), subject).measures[0])
        assert step(job, [measure]) == {measure.key: answer}


@pytest.mark.parametrize(
    "condition",
    [
        "true; DELETE FROM orders",
        "true) OR (true",
        "pg_read_file('notes.txt') <> ''",
        "id IN (SELECT id FROM dataq.incident)",
        "id IN (SELECT id FROM orders FOR UPDATE)",
    ],
)
def test_a_warehouse_condition_must_only_read(condition):
    with pytest.raises(InputError):
        user_sql.condition(condition, [], Postgres.dialect)

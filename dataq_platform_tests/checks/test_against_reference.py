"""Every kind, on every path of the planner, against a row-by-row reference in plain Python."""

import itertools
import math
import re
import statistics
from collections import Counter
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from unittest.mock import patch

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dataq_platform.checks.evaluate import evaluate, failing_rows
from dataq_platform.checks.planner import incremental, job, with_polars
from dataq_platform.config.checks import check_from_json
from dataq_platform.config.suites import Suite
from dataq_platform.core.check_file import open_files
from dataq_platform.core.suites import run_suite
from dataq_platform.lake.names import TableName
from dataq_platform.lake.write import write

SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "n": pa.int64(),
        "x": pa.float64(),
        "d": pa.decimal128(10, 2),
        'the "text"': pa.string(),
        "t": pa.timestamp("us", "Asia/Kolkata"),
    }
)
TEXT = 'the "text"'
NOON = datetime(2024, 3, 10, 12, tzinfo=UTC)
ZONES = [UTC, timezone(timedelta(hours=-8)), timezone(timedelta(hours=5, minutes=45))]
WORDS = ["", " ", "a", "A", "ab", "ab\n", "a1", "a٣", "é", "e\u0301", "😀", "it's", "a b", "a\u00a0b", "NO"]
REGEXES = [r"[a-z]+", r"a\d", r"\w*", r"a|ab", r"^ab$", r".", r"a\sb", r"[^a]{1,2}", r"(?i)a", r"[\w ]+"]
VALUES = {
    "id": st.integers(0, 12),
    "n": st.integers(-3, 3) | st.sampled_from([-(2**63), 2**63 - 1, 2**53 + 1]),
    "x": st.sampled_from([0.0, -0.0, 0.1, 0.5, -2.5, 3.0, 1e100, 5e-324, math.nan, math.inf, -math.inf]),
    "d": st.sampled_from(["0.10", "-2.50", "3.00", "99999999.99"]).map(Decimal),
    TEXT: st.sampled_from(WORDS),
    "t": st.builds(
        lambda h, zone: (NOON + timedelta(hours=h)).astimezone(zone),
        st.integers(-2, 2),
        st.sampled_from(ZONES),
    ),
}
ROW = st.fixed_dictionaries({name: values | values | st.none() for name, values in VALUES.items()})
EDGES = ["-1e30", "-2.5", "0", "0.1", "0.105", "3", "9007199254740992", "1e30"]
TIMES = ["2024-03-10T03:00:00-08:00", "2024-03-10 12:00", "2024-03-10T18:45:00+05:45"]
WHERES = {None: lambda row: True, "id > 3": lambda row: row["id"] is not None and row["id"] > 3}


def bounded(edges):
    pairs = [{"min": a, "max": b} for a, b in itertools.combinations_with_replacement(edges, 2)]
    return st.sampled_from(pairs + [{side: edge} for side in ("min", "max") for edge in edges])


@st.composite
def suites(draw, other):
    one = lambda *options: draw(st.sampled_from(options))  # noqa: E731
    checks = [
        *({"kind": "not_null", "column": name} for name in VALUES),
        *({"kind": "unique", "column": name} for name in VALUES),
        {"kind": "unique", "columns": ["id", one(TEXT, "x", "n")]},
        {"kind": "accepted_values", "column": TEXT, "values": draw(st.lists(VALUES[TEXT], min_size=1))},
        {"kind": "accepted_values", "column": one("n", "x", "d"), "values": ["0.1", "3", "0", "1e30"]},
        *({"kind": "range", "column": name, **draw(bounded(EDGES))} for name in ("n", "x", "d")),
        {"kind": "range", "column": "t", **draw(bounded(TIMES))},
        {"kind": "length", "column": TEXT, **draw(bounded([0, 1, 2]))},
        *({"kind": "pattern", "column": TEXT, "regex": one(*REGEXES)} for _ in range(3)),
        {"kind": "expression", "condition": "x <= 1"},
        *(
            {"kind": "references", "column": name, "to": other | {"column": name}}
            for name in ("id", "n", TEXT)
        ),
        {"kind": "row_count", "min": 3, "max": 6},
        *(
            {"kind": "statistic", "column": one("id", "x", "d"), "of": of, "min": "0"}
            for of in ("min", "max", "mean", "sum", "stddev", "median", "distinct", "null_percent")
        ),
        {"kind": "statistic", "column": "x", "of": "max", "min": "0"},
        {"kind": "freshness", "column": "t", "fail": 1},
        {"kind": "sql", "query": "SELECT * FROM {table} WHERE x > 1"},
        {"kind": "comparison", "with": other, "key": "id", "columns": [one(TEXT, "x", "t")]},
    ]
    return [c | {"name": f"c{i}", "where": one(None, None, "id > 3")} for i, c in enumerate(checks)]


def same(value):
    return "NaN" if value != value else value


def typed(text, column):
    if column == "t":
        moment = datetime.fromisoformat(text)
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return text if column == TEXT else float(text) if column == "x" else Decimal(text)


def reference(check, rows, others):
    """Return what the result's `observed` must be."""
    rows = list(filter(WHERES[check["where"]], rows))
    column, kind = check.get("column"), check["kind"]
    values = [row[column] for row in rows if row[column] is not None] if column else []
    if kind == "row_count":
        return len(rows)
    if kind == "freshness":
        return max(values).astimezone(UTC).isoformat().replace("+00:00", "Z") if values else None
    if kind == "comparison":
        sides = rows, list(filter(WHERES[check["where"]], others))
        ours, theirs = (Counter((r["id"], same(r[check["columns"][0]])) for r in side) for side in sides)
        ours_by_key, theirs_by_key = (Counter(r["id"] for r in side) for side in sides)
        return (ours_by_key | theirs_by_key).total() - (ours & theirs).total() if any(sides) else None
    if not rows:
        return None
    match kind:
        case "not_null":
            return len(rows) - len(values)
        case "unique":
            keys = [tuple(same(row[name]) for name in check.get("columns", [column])) for row in rows]
            return sum(count - 1 for key, count in Counter(keys).items() if None not in key)
        case "accepted_values":
            return sum(value not in [typed(text, column) for text in check["values"]] for value in values)
        case "range" | "length":
            values = list(map(len, values)) if kind == "length" else values
            edge = lambda side: check[side] if kind == "length" else typed(check[side], column)  # noqa: E731
            above = [v for v in values if "min" not in check or v >= edge("min")]
            return len(values) - sum("max" not in check or v <= edge("max") for v in above)
        case "pattern":
            regex = check["regex"].replace("$", r"\Z")
            return sum(not re.fullmatch(regex, value, re.ASCII) for value in values)
        case "expression" | "sql":
            return sum(row["x"] is not None and not row["x"] <= 1 for row in rows)
        case "references":
            return sum(value not in {row[column] for row in others} for value in values)
    return statistic(check["of"], values, len(rows))


def statistic(of, values, rows):
    if of in ("distinct", "null_percent"):
        return len(set(map(same, values))) if of == "distinct" else 100 * (rows - len(values)) / rows
    numbers = list(map(float, values))
    if any(map(math.isnan, numbers)) or (of in ("sum", "mean", "stddev") and any(map(math.isinf, numbers))):
        return "not finite"
    if len(numbers) < 1 + (of == "stddev"):
        return None
    functions = {
        "min": min,
        "max": max,
        "sum": math.fsum,
        "mean": statistics.fmean,
        "stddev": statistics.stdev,
    }
    value = functions.get(of, statistics.median)(numbers)
    return pytest.approx(value, rel=1e-9, abs=1e-9) if math.isfinite(value) else "not finite"


def assert_agrees(results, checks, rows, others):
    for check, result in zip(checks, results, strict=True):
        expected = reference(check, rows, others)
        observed = "not finite" if result.observed in ("NaN", "inf", "-inf") else result.observed
        assert observed == expected, (check, result.message)
        if expected is None:
            assert result.status == ("error" if check["kind"] == "freshness" else "skip"), result.message
        elif result.failing_rows is not None or observed == "not finite":
            assert result.status == ("fail" if expected else "pass"), check


def shortcuts(*, polars):
    """Make any table large enough for the planner's fast paths."""
    stack = ExitStack()
    stack.enter_context(patch.object(job, "LARGE_ROWS", 1))
    stack.enter_context(patch.object(incremental, "GROUP_ROWS", 4))
    if polars:
        stack.enter_context(patch.multiple(with_polars, MIN_ROWS=1, PLAIN_BYTES=0, LOOKUP_KEYS=range(10**6)))
    return stack


WRITERS = {
    "pyarrow": lambda table, path: pq.write_table(table, path, row_group_size=3),
    "polars": lambda table, path: pl.DataFrame(table).write_parquet(path, row_group_size=3),
    "duckdb": lambda table, path: duckdb.from_arrow(table).write_parquet(str(path)),
}


@settings(max_examples=20)
@given(
    st.data(),
    st.lists(ROW, min_size=1, max_size=14),
    st.lists(ROW, max_size=4),
    st.sampled_from(list(WRITERS)),
)
def test_files_on_the_plain_scan_and_each_fast_path(tmp_path_factory, data, rows, others, writer):
    folder = tmp_path_factory.mktemp("reference")
    if data.draw(st.booleans(), "keys without a gap"):
        others = [(rows + others)[0] | {"id": key} for key in range(2, 7)]
    for name, content in (("data", rows), ("other", others)):
        WRITERS[writer](pa.Table.from_pylist(content, SCHEMA), folder / f"{name}.parquet")
    specs = data.draw(suites({"path": str(folder / "other.parquet")}))
    checks = list(map(check_from_json, specs))
    with open_files(str(folder / "data.parquet")) as subject:
        results = evaluate(subject, checks, suite="s")
        assert_agrees(results, specs, rows, others)
        for check, result in zip(checks, results, strict=True):
            if result.failing_rows is not None and check.kind != "comparison":
                where, query = failing_rows(subject, check)
                assert len(where.query(query).values) == result.failing_rows, check
        for polars in (False, True):
            with shortcuts(polars=polars):
                assert_agrees(evaluate(subject, checks, suite="s"), specs, rows, others)


@settings(max_examples=3)
@given(st.data(), st.lists(ROW, min_size=9, max_size=12), st.lists(ROW, min_size=1, max_size=4))
def test_the_lake_after_appends_merges_and_a_changed_second_table(project, data, rows, others):
    def put(name, content, **options):
        write(
            project.lake,
            TableName("main", name),
            pa.Table.from_pylist(content, SCHEMA),
            run_id="r",
            **options,
        )

    specs = data.draw(suites({"table": "other"}))
    suite = Suite(name="s", table="data", checks=specs)
    put("data", rows)
    put("other", others)
    for step in ("first", "append", "merge", "other"):
        if step == "append":
            rows = rows + (added := [data.draw(ROW), rows[0]])
            put("data", added, mode="append")
        elif step == "merge":
            new = data.draw(ROW) | {"id": next((row["id"] for row in rows if row["id"] is not None), 1)}
            rows = [row for row in rows if row["id"] != new["id"]] + [new]
            put("data", [new], mode="merge", key=["id"])
        elif step == "other":
            others = others + rows[:3]
            put("other", rows[:3], mode="append")
        with shortcuts(polars=False):
            assert_agrees(run_suite(project, suite, run_id="r"), specs, rows, others)


@settings(max_examples=150)
@given(
    st.lists(
        st.sampled_from([*r"a1 .|()[]^$*+?-&", r"\d", r"\w", r"\s", r"\.", "a-z", "{2}", "[^a]"]), max_size=7
    )
)
def test_a_regex_goes_to_polars_only_if_it_means_the_same(parts):
    regex = "".join(parts)
    translated = with_polars.same_in_polars(regex)
    try:
        query = "SELECT regexp_full_match(unnest(?), ?)"
        expected = [matches for (matches,) in duckdb.execute(query, [WORDS, regex]).fetchall()]
    except duckdb.Error:
        return
    assert translated is None or pl.Series(WORDS).str.contains(translated).to_list() == expected

"""The repeat cache, a large catalog and the edges of the stated limits."""

import json

import pytest

from dataq_platform.lineage.sql import TableIndex, files, parse_file, parse_script
from dataq_platform.lineage.sql.limits import MAX_CHARACTERS, MAX_COLUMNS, MAX_NESTING


def log(tmp_path, records):
    path = tmp_path / "log.jsonl"
    path.write_text("\n".join(map(json.dumps, records)))
    return path


def test_a_repeated_statement_is_parsed_once(tmp_path, monkeypatch):
    calls = []
    monkeypatch.setattr(files, "parse_script", lambda sql, **kw: calls.append(sql) or parse_script(sql, **kw))
    assert len(parse_file(log(tmp_path, [{"sql": "select x from s", "id": i} for i in range(50)]))) == 50
    assert len(calls) == 1


def test_a_repeat_in_another_context_is_parsed_again(tmp_path):
    contexts = [{"tables": {"s": ["a"]}}, {"tables": {"s": ["b"]}}, {"default_schema": "c"}]
    parsed = parse_file(log(tmp_path, [{"sql": "select * from s", **context} for context in contexts]))
    found = [(p.to_json()["sources"], [e["to"]["column"] for e in p.to_json()["columns"]]) for p in parsed]
    assert found == [(["s"], ["a"]), (["s"], ["b"]), (["c.s"], [])]


def test_a_repeated_error_has_its_own_line(tmp_path):
    parsed = parse_file(log(tmp_path, [{"sql": "selec 1"}] * 2))
    assert [p.error.split(":")[0] for p in parsed] == ["line 1", "line 2"]


def test_a_large_index_is_searched_and_never_scanned(monkeypatch):
    index = TableIndex({f"d.s{i % 2}.t{i // 2}": [f"c{i}"] for i in range(50_000)})
    monkeypatch.delattr(TableIndex, "__iter__")
    (edge,) = parse_script("select * from S1.T7", tables=index).to_json()["columns"]
    assert edge["from"]["column"] == "c15"
    assert parse_script("select * from t7", tables=index).columns == ()


@pytest.mark.parametrize(
    ("parse", "limit", "cause"),
    [
        (lambda n: parse_script("select x from s --".ljust(n, "x")), MAX_CHARACTERS, "longer"),
        (lambda n: parse_script(f"select {'(' * n}x{')' * n} from s"), MAX_NESTING, "nests"),
        (
            lambda n: parse_script("select * from s", tables={"s": [f"c{i}" for i in range(n)]}),
            MAX_COLUMNS,
            "columns",
        ),
    ],
    ids=["characters", "nesting", "columns"],
)
def test_a_limit_can_be_reached_but_not_passed(parse, limit, cause):
    reached = parse(limit)
    assert reached.error is None
    assert reached.columns
    assert cause in parse(limit + 1).error

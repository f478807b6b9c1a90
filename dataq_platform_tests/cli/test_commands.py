import json
import subprocess
import sys

import pytest

from dataq_platform.cli.main import COMMANDS

LINE = {
    "id": "1",
    "asset": {"namespace": "postgres://u:hunter22@db:5432", "name": "shop.[b]orders"},
    "check": "c",
}
LINE |= {"status": "fail", "at": "2025-01-01T01:00:00+01:00"}


def test_help_imports_no_dagster_for_any_command():
    script = f"""
import sys
from dataq_platform.cli.main import app
for words in [[], *([name] for name in {list(COMMANDS)})]:
    app([*words, "--help"], standalone_mode=False)
assert "dagster" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr == ""


@pytest.mark.slow
@pytest.mark.versions
def test_a_new_project_runs_to_an_incident_that_a_fix_resolves(dataq, tmp_path, database_url, monkeypatch):
    monkeypatch.setenv("DATAQ_DATABASE_URL", database_url)
    monkeypatch.setenv("COLUMNS", "80")
    dataq("init", ".")
    assert "already exists" in dataq("init", ".", status=2).stderr
    first = dataq("run")
    assert "customer_id is null in 1 of 6 rows" in first.stdout
    assert max(map(len, first.stdout.splitlines())) <= 80
    assert all(line.startswith("Running") for line in first.stderr.splitlines())
    orders = tmp_path / "orders.csv"
    orders.write_text(orders.read_text().replace("5,,placed", "5,7,lost"))
    second = dataq("run", "--json", "--select", "raw.orders", status=1).json
    assert [(r["check"], r["status"]) for r in second["results"] if r["status"] != "pass"] == [
        ("accepted_values_status", "fail")
    ]
    assert [i["check"] for i in second["incidents"]] == ["accepted_values_status"]
    assert dataq("assets", "show", "orders", "--json").json["health"] == 90


def test_working_an_incident(project, dataq, tmp_path):
    (tmp_path / "r.jsonl").write_text(f"\ufeff{json.dumps(LINE)}\r\n\r\n" * 2)
    assert dataq("results", "add", "r.jsonl", "--json").json == {"recorded": 1, "already_recorded": 1}
    assert "shop.[b]orders: c" in dataq("incidents", "list").stdout
    assert dataq("incidents", "ack", 1, "--json").json["asset"]["namespace"] == "postgres://db:5432"
    dataq("incidents", "assign", 1, "--to", "oncall")
    dataq("incidents", "comment", 1, "looking")
    dataq("incidents", "resolve", 1, "--reason", "false positive")
    assert "already resolved" in dataq("incidents", "ack", 1, status=2).stderr
    shown = dataq("incidents", "show", 1, "--json").json
    expected = {
        "opened_at": "2025-01-01T00:00:00Z",
        "resolved_by": "user",
        "resolution": "false_positive",
        "assignee": "oncall",
    }
    assert expected.items() <= shown.items()
    assert [entry["event"] for entry in shown["timeline"]] == [
        "opened",
        "acknowledged",
        "assigned",
        "commented",
        "resolved",
    ]
    report = dataq("report", "--json").json
    assert (report["incidents"], report["noisiest"][0]["false_positives"]) == (1, 1)
    assert 0 < report["seconds_to_acknowledge"] < report["seconds_to_resolve"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{", "r.jsonl:2: each line should be one JSON object"),
        (json.dumps(LINE | {"status": "bad"}), "r.jsonl:2: status: should be 'pass'"),
        (json.dumps(LINE | {"at": "2999-01-01"}), "in the future"),
        (json.dumps(LINE | {"check": "dataq:drift"}), "reserved"),
        (json.dumps(LINE | {"partiton": "a"}), 'Did you mean "partition"?'),
    ],
)
def test_a_bad_result_is_refused_by_line(tmp_path, line, message):
    from dataq_platform.errors import InputError
    from dataq_platform.results.incoming import read_results

    (tmp_path / "r.jsonl").write_text(f"{json.dumps(LINE)}\n{line}\n")
    with pytest.raises(InputError) as raised:
        list(read_results(tmp_path / "r.jsonl"))
    assert message in str(raised.value)


@pytest.mark.versions
def test_what_check_writes_can_be_recorded(project, dataq, tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n1,\n2,x\n")
    (tmp_path / "checks.yaml").write_text("checks: [{kind: not_null, column: b}, {kind: row_count, min: 1}]")
    checked = dataq("check", "t.csv", "--checks", "checks.yaml", "--json", status=1)
    dataq("results", "add", "-", input=checked.stdout)
    assert [(i["asset"]["namespace"], i["check"]) for i in dataq("incidents", "list", "--json").json] == [
        ("file", "not_null_b")
    ]


def test_assets_are_listed_by_namespace_and_a_long_list_is_not_wrapped(project, dataq, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    names = [f"shop.{'long_' * 10}.t{number:03}" for number in range(501)]
    lines = [LINE] + [
        LINE | {"id": name, "status": "pass", "asset": {"namespace": "mysql://db:3306", "name": name}}
        for name in names
    ]
    dataq("results", "add", "-", input="\n".join(map(json.dumps, lines)))
    failing, stale = (part.splitlines() for part in dataq("assets", "list").stdout.split("\n\n"))
    assert (failing[0], failing[2].split()[-1]) == ("postgres://db:5432", "shop.[b]orders")
    assert [line.split() for line in stale[2:]] == [["stale", name] for name in names]

"""Input that is small on disk and ruinous to read gets a quick refusal that names the limit."""

import gzip
import io
import json
import os
import signal
import subprocess
import sys
import zipfile

import openpyxl
import pytest

from dataq_platform import limits
from dataq_platform.checks.suggest import keys
from dataq_platform.config.document import plain_documents, read_document
from dataq_platform.connections.text_files import json_lines, read_text_files, sources
from dataq_platform.core.suites import run_suite
from dataq_platform.errors import InputError
from dataq_platform.importers.source import read_source
from dataq_platform.results.incoming import read_results
from dataq_platform.sources.query_logs.files import read_queries
from dataq_platform.storage.duckdb import connect
from dataq_platform_tests.support import until

DEEP = '{"a":' + "[" * 100_000 + "]" * 100_000 + "}\n"
RECORD = {"id": 1, "name": "a", "gap": None, "in": {"n": [{"n": [1]}], "x": 0.5}}
LINES = f"{json.dumps(RECORD)}\n" * 2100


@pytest.fixture(scope="module")
def connection():
    return connect()


@pytest.fixture
def read(tmp_path, connection):
    def run(*contents):
        paths = [tmp_path / f"{number}.txt" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        table = read_text_files(connection, list(map(str, paths)))
        rows = connection.sql(f"FROM {table.relation}")
        return rows.columns, rows.types, rows.fetchall(), table.notes, table.unparsed

    return run


@pytest.mark.parametrize("text", [DEEP, f"[{DEEP}]", f'// ]]] "\n{DEEP}', LINES + DEEP], ids=range(4))
def test_deep_json_is_refused(read, text):
    with pytest.raises(InputError, match="limit of 500 levels"):
        read(text)


@pytest.mark.parametrize("size", [1, 7, 10**6])
def test_only_real_nesting_counts_wherever_a_block_ends(size):
    def measure(levels):
        text = ('{"\\\\": "\\"[[", "": "]]", "a":' * levels + "1" + "}" * levels).encode() * 2
        limits.refuse_deep_json((text[at : at + size] for at in range(0, len(text), size)), "x")

    measure(500)
    with pytest.raises(InputError):
        measure(501)


@pytest.mark.parametrize(("text", "levels"), [(f"[{DEEP}]", 500), (DEEP, 200)], ids=["list", "lines"])
def test_deep_results_are_refused(tmp_path, text, levels):
    (path := tmp_path / "results.json").write_text(text)
    with pytest.raises(InputError, match=f"limit of {levels} levels"):
        list(read_results(path))


def test_suggest_passes_over_a_neighbour_that_is_large_once_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(keys, "LARGEST_NEIGHBOUR", 1000)
    for name, rows in (("own", 1), ("small", 250), ("large", 251)):
        (tmp_path / f"{name}.csv.gz").write_bytes(gzip.compress(b"1,2\n" * rows))
    (tmp_path / "plain.csv").write_text("1,2\n")
    assert [file.name for file in keys._neighbours(tmp_path / "own.csv.gz")] == ["plain.csv", "small.csv.gz"]


def test_a_deep_file_leaves_the_other_suites_their_verdicts(make_project):
    suites = "".join(
        f"\n  - {{name: {n}, path: {n}.jsonl, checks: [{{kind: row_count, min: 1}}]}}" for n in "ab"
    )
    project = make_project(f"suites:{suites}", {"a.jsonl": DEEP, "b.jsonl": '{"a": 1}'})
    (deep,), (fine,) = (run_suite(project, suite, run_id="r") for suite in project.config.suites)
    assert (deep.status, fine.status) == ("error", "pass")
    assert "limit of 500 levels" in deep.message


@pytest.mark.parametrize(
    "parse",
    [lambda path: read_document(path, {}), read_source, lambda path: plain_documents(path.read_text(), "x")],
)
@pytest.mark.parametrize(
    ("text", "limit"),
    [
        pytest.param("a: " + "[" * 200_000, "more than 40 deep", id="brackets"),
        pytest.param("a: " + "{a: " * 200_000, "more than 40 deep", id="one line"),
        pytest.param(
            "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(50)),
            "40 deep",
            id="chain",
        ),
        pytest.param(f"a: &a {'x' * 50_000}\nb: [{'*a,' * 1000}]", "33,554,432 characters", id="long scalar"),
    ],
)
def test_swollen_yaml_is_refused(tmp_path, parse, text, limit):
    (path := tmp_path / "in.yaml").write_text(text)
    with pytest.raises(InputError, match=limit):
        parse(path)


def workbook(cells):
    book = openpyxl.Workbook()
    for place, value in cells.items():
        book.active[place] = value
    book.save(buffer := io.BytesIO())
    return buffer


def test_unpacking_stops_at_the_limit(read, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 2**20)
    with zipfile.ZipFile(book := workbook({"A1": "a"}), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", b" " * 2**23)
    half = gzip.compress(b"a\n" + b"1" * 600_000)
    for contents in ([half * 4], [half, half], [book.getvalue()]):
        with pytest.raises(InputError, match="200 times its size"):
            read(*contents)
    (log := tmp_path / "log.jsonl.gz").write_bytes(half * 4)
    with pytest.raises(InputError, match="200 times its size"):
        list(read_queries(log))


def test_a_row_and_a_sheet_have_limits(read):
    with pytest.raises(InputError, match="limit of 16 MiB"):
        read(b"a\n1\n" + b"1" * (2**24 + 1))
    with pytest.raises(InputError, match="limit"):
        read(workbook({"A1": "a", "XFD1048576": 1}).getvalue())


@pytest.mark.parametrize("end", [signal.SIGTERM, signal.SIGKILL])
def test_scratch_files_go_when_the_process_is_killed(tmp_path, end):
    script = """if True:
        from dataq_platform.storage.scratch import scratch_folder
        with scratch_folder() as folder:
            (folder / "rows").touch()
            input("ready\\n")"""
    (other := tmp_path / "dataq-other").touch()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", script], env=environment, process_group=0, **pipes) as child:
        child.stdout.readline()
        assert list(tmp_path.glob("*/rows"))
        os.killpg(child.pid, end)
    until(lambda: list(tmp_path.iterdir()) == [other], 20)


@pytest.mark.parametrize(
    "last",
    [{"id": 1}, {"new": 1}, {"id": 1.5}, {"id": "many"}, {"gap": [1]}, {"name": {"a": 1}}]
    + [{"in": inner} for inner in ({"new": 1}, {"n": [{"n": [1.5]}]}, {"x": "007"}, [1])],
    ids=str,
)
def test_json_lines_read_the_same_in_one_pass_as_in_two(read, monkeypatch, last):
    monkeypatch.setattr(json_lines, "LONG_BYTES", 1)
    text = LINES + json.dumps(last, separators=(",", ":"))
    with monkeypatch.context() as patch:
        if last == {"id": 1}:
            patch.delattr(sources, "read_json")
        quick = read(text)
    monkeypatch.setattr(sources, "read_like_first_lines", lambda *_, **__: None)
    assert quick == read(text)


@pytest.mark.parametrize(
    ("last", "refusal"), [("null", "bare values"), (DEEP.replace("a", "name"), "500 levels")], ids="ab"
)
def test_one_pass_refuses_what_two_do(read, monkeypatch, last, refusal):
    monkeypatch.setattr(json_lines, "LONG_BYTES", 1)
    with pytest.raises(InputError, match=refusal):
        read(LINES + last)

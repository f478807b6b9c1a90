"""Text files: how the cost of a CSV grows with its width, and JSON Lines beside plain DuckDB.

Everything runs in this process, so that start-up does not flatter a ratio. The figures are CPU seconds.
"""

import sys
import tempfile
import time
from pathlib import Path

import duckdb

from dataq_platform.checks.suggest.suite import suggest
from dataq_platform.core.check_file import check_file, open_files

sys.path.insert(0, str(Path(__file__).with_name("checks")))
from make_orders import make

WIDTHS = (300, 3000)
ROWS = 20
ORDERS = 335_000
RUNS = 5


def seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def wide_csv(folder, width):
    """Write whole numbers, fractions, text and dates in turn, and one check for each column."""
    (folder := folder / str(width)).mkdir()
    lines = [[f"c{at}" for at in range(width)]] + [
        [
            (str(7 * row + at), f"{row + at}.25", f"x{row}y", f"2024-01-{row + 1:02}")[at % 4]
            for at in range(width)
        ]
        for row in range(ROWS)
    ]
    (folder / "wide.csv").write_text("".join(",".join(line) + "\n" for line in lines))
    (folder / "checks.yaml").write_text(
        "".join(f"- {{kind: not_null, column: {name}}}\n" for name in lines[0])
    )
    return folder


def check(folder):
    report = check_file(str(folder / "wide.csv"), folder / "checks.yaml", with_samples=True)
    assert {(result.status, result.total_rows) for result in report.results} == {("pass", ROWS)}


def suggest_checks(folder):
    with open_files(str(folder / "wide.csv")) as subject:
        assert "not_null" in suggest(subject)


def widths(folder):
    suggest_checks(wide_csv(folder, 4))  # Imports are not timed.
    folders = [wide_csv(folder, width) for width in WIDTHS]
    print(f"A CSV of {ROWS} rows, with {WIDTHS[0]:,} and {WIDTHS[1]:,} columns. Goal: about 10x")
    for name, work in (("check", check), ("suggest", suggest_checks)):
        narrow, wide = (seconds(work, each) for each in folders)
        print(f"  {name:8} {narrow:6.2f} s {wide:6.2f} s  {wide / narrow:.1f}x")


def with_dataq(path):
    with open_files(str(path)) as subject:
        assert subject.connection.execute(f"SELECT count(*) FROM {subject.rows.sql()}").values == [(ORDERS,)]


def with_duckdb(path):
    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        assert connection.execute(f"CREATE TABLE t AS FROM read_json('{path}')").fetchall() == [(ORDERS,)]


def json_lines(folder):
    make(folder, ORDERS)
    duckdb.execute("SET enable_progress_bar = false")
    nested = "* EXCLUDE (email, country), {'email': email, 'country': country} AS buyer"
    print("JSON Lines into a typed table, beside DuckDB's read_json. Goal: at most 1.5x")
    for name, columns in (("flat", "*"), ("nested", nested)):
        path = folder / f"{name}.jsonl"
        duckdb.sql(f"COPY (SELECT {columns} FROM '{folder}/orders.parquet') TO '{path}' (FORMAT json)")
        runs = [(seconds(with_dataq, path), seconds(with_duckdb, path)) for _ in range(RUNS)]
        ours, theirs = map(min, zip(*runs, strict=True))
        print(
            f"  {name:8} {path.stat().st_size / 1e6:.0f} MB {ours:6.2f} s, DuckDB {theirs:.2f} s  {ours / theirs:.2f}x"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        json_lines(Path(scratch))
        widths(Path(scratch))

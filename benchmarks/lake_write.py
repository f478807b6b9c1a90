"""Writes through the IO manager: against plain Parquet, larger than memory, and after 10,000 snapshots.

Usage: lake_write.py [bulk] [frames] [stream] [history]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import dagster as dg
import numpy as np
import polars as pl

from dataq_platform import DuckLakeIOManager
from dataq_platform.core import publish
from dataq_platform.defs.project import shared_project
from dataq_platform.lake import history
from dataq_platform.lake.names import TableName

ROWS = 10_000_000
STREAMED_ROWS = 21_000_000
CAP = 1 << 30
SNAPSHOTS = 10_000
ROUNDS = 3
SMALL_ROUNDS = 15
AUDITED = """
monitors: {enabled: false}
suites: [{name: audited, table: main.audited, publish: after_checks, checks: [{kind: not_null, column: id}]}]
"""


class Timed(DuckLakeIOManager):
    """Times all that a step spends on its output: the write, its commit, the monitors and the verification."""

    def handle_output(self, context, obj):
        began = time.perf_counter()
        super().handle_output(context, obj)
        context.add_output_metadata({"seconds": time.perf_counter() - began})


@contextmanager
def timing(owner, name):
    """Yield a list that gets the seconds of each call of a function."""
    function, seconds = getattr(owner, name), []

    def timed(*arguments, **options):
        began = time.perf_counter()
        answer = function(*arguments, **options)
        seconds.append(time.perf_counter() - began)
        return answer

    with patch.object(owner, name, timed):
        yield seconds


def store(config, name, data, mode):
    @dg.asset(name=name, metadata={"dataq/mode": mode} | ({"dataq/key": "id"} if mode == "merge" else {}))
    def table():
        return data

    result = dg.materialize(
        [table],
        resources={"io_manager": Timed(config_path=str(config))},
        run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
    )
    return result.asset_materializations_for_node(name)[0].metadata["seconds"].value


def ask(project, query):
    with project.lake.reader() as connection:
        return connection.execute(query).fetchone()


@contextmanager
def new_project(config=""):
    with tempfile.TemporaryDirectory(prefix="dataq-bench-") as folder:
        Path(folder, "dataq.yaml").write_text(f"project: bench\n{config}")
        project = shared_project(folder)
        try:
            yield project
        finally:
            project.lake.close()
            project.database.close()
            project.cluster.stop()


def orders(rows):
    random = np.random.default_rng(7)
    amount = random.lognormal(3, 1, rows).round(2)
    amount[random.random(rows) < 1e-5] = np.nan
    frame = pl.DataFrame(
        {"id": np.arange(rows), "customer": random.integers(0, 10**6, rows), "amount": amount}
    )
    return frame.with_columns(
        status=pl.format("status_{}", pl.col("customer") % 7),
        placed=(1_700_000_000_000_000 + pl.col("id") * 1_000_000 + pl.col("customer")).cast(
            pl.Datetime("us")
        ),
    )


def write_parquet(frame, file):
    file.unlink(missing_ok=True)
    began = time.perf_counter()
    frame.write_parquet(file)
    return time.perf_counter() - began


def bulk(project):
    """`append` adds the same 116 days each time, and `daily` one new day. Two merges follow each `replace`."""
    frame, file = orders(ROWS), project.root / "plain.parquet"
    seconds, unmonitored = defaultdict(list), defaultdict(list)
    # Half of the recent rows are new. The scattered ones are all over the table.
    recent = frame.tail(ROWS // 100).with_columns(id=pl.col("id") + ROWS // 200, status=pl.lit("status_0"))
    scattered = (
        frame.head(ROWS - ROWS // 100).sample(ROWS // 100, seed=7).with_columns(status=pl.lit("status_0"))
    )
    for number in range(ROUNDS + 1):
        seconds["plain"].append(write_parquet(frame, file))
        day = (1_700_006_400 + 86_400 * number) * 10**6 + pl.col("id") * (86_400 * 10**6 // ROWS)
        new_day = frame.with_columns(id=pl.col("id") + number * ROWS, placed=day.cast(pl.Datetime("us")))
        for name, *write in (
            ("append", "append", frame, "append"),
            ("daily", "daily", new_day, "append"),
            ("replace", "replace", frame, "replace"),
            ("recent", "replace", recent, "merge"),
            ("scattered", "replace", scattered, "merge"),
        ):
            with timing(publish, "monitor_write") as monitors:
                seconds[name].append(store(project.path, *write))
            unmonitored[name].append(seconds[name][-1] - sum(monitors))
    bare = {name: statistics.median(each[1:]) for name, each in unmonitored.items()}
    plain = statistics.median(seconds["plain"][1:])
    print(f"write_parquet of {ROWS:,} rows: {plain:.2f} s, {file.stat().st_size / 1e6:.0f} MB")
    nans = frame["amount"].is_nan().sum()
    for mode, copies, target in (
        ("append", ROUNDS + 1, 1.25),
        ("daily", ROUNDS + 1, 1.25),
        ("replace", 1, 1.5),
    ):
        table, took = TableName("main", mode), statistics.median(seconds[mode][1:])
        first = history.snapshots(project.lake, table)[-1].id
        last = first if mode == "replace" else None
        assert ask(project, f"SELECT count(*) FROM {table.sql(last)} WHERE amount > 1e9") == (nans * copies,)
        assert ask(project, f"SELECT sum(customer) FROM {table.sql(first)}") == (frame["customer"].sum(),)
        size = sum(file.size for file in history.data_files(project.lake, table, first)) / 1e6
        print(
            f"{mode}: {took:.2f} s, {took / plain:.2f}x (target {target}x), {size:.0f} MB; "
            f"{bare[mode] / plain:.2f}x beside its monitors; the first write took {seconds[mode][0]:.2f} s"
        )
    merged = pl.concat([frame, recent, scattered]).select("id", "status").unique("id", keep="last")
    totals = "SELECT count(*), sum(id) FILTER (status = 'status_0') FROM replace"
    assert ask(project, totals) == (merged.height, merged.filter(status="status_0")["id"].sum())
    for name in ("recent", "scattered"):
        took, whole = (statistics.median(seconds[each][1:]) for each in (name, "replace"))
        print(
            f"merge of 1%, {name} keys: {took:.2f} s, {took / whole:.2f} of a replace (target 0.1); "
            f"beside the monitors {bare[name]:.2f} s, {bare[name] / bare['replace']:.2f}"
        )


def frames(project):
    """Appends with no monitors. The time of the audited one's checks is left out."""
    frame, seconds = orders(ROWS), defaultdict(list)
    kinds = {"audited": frame, "arrow": frame.to_arrow(), "pandas": frame.to_pandas()}
    for _ in range(ROUNDS + 1):
        seconds["plain"].append(write_parquet(frame, project.root / "plain.parquet"))
        for name, data in kinds.items():
            with timing(publish.WriteChecks, "judge") as checks:
                seconds[name].append(store(project.path, name, data, "append") - sum(checks))
            assert len(checks) == (name == "audited")
    plain = statistics.median(seconds["plain"][1:])
    for name in kinds:
        assert ask(project, f"SELECT sum(customer) FROM {name}") == (frame["customer"].sum() * (ROUNDS + 1),)
        took = statistics.median(seconds[name][1:])
        print(f"{name} append: {took:.2f} s, {took / plain:.2f}x write_parquet's {plain:.2f} s (target 1.5x)")


def stream(project):
    source = project.root / "wide.parquet"
    with project.lake.writer() as connection:
        connection.execute(
            f"""COPY (SELECT range AS id, hash(range) % 1000 AS n, repeat('x', 90) || range AS text
                FROM range({STREAMED_ROWS})) TO '{source}'"""
        )
    size = pl.read_parquet(source, n_rows=100_000).estimated_size() * STREAMED_ROWS / 100_000
    assert size > 2 * CAP
    for kind in ("lazy", "sql"):
        done = subprocess.run(
            [sys.executable, __file__, "--capped", kind, project.path], stdout=subprocess.PIPE
        )
        verdict = done.stdout.decode().strip()
        if not done.returncode:
            total = ask(project, f"SELECT count(*), sum(id) FROM {kind}")
            assert total == (STREAMED_ROWS, STREAMED_ROWS * (STREAMED_ROWS - 1) // 2)
        print(f"{kind}, {size / CAP:.1f} GiB in memory: {verdict or 'failed'} (cap {CAP >> 20} MiB)")


def capped(kind, config):
    """Write in a process that ends itself once its resident memory has passed the cap."""

    def peak():
        status = Path("/proc/self/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) << 10

    def watch():
        while peak() <= CAP:
            time.sleep(0.02)
        print("over the cap", flush=True)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    source = Path(config).with_name("wide.parquet")
    lazy = pl.scan_parquet(source).with_columns(pl.col("n") * 2)
    took = store(
        config, kind, lazy if kind == "lazy" else f"SELECT id, n * 2 AS n, text FROM '{source}'", "replace"
    )
    print(f"{took:.1f} s, peak {peak() >> 20} MiB")


def small(mode):
    """Time a young lake and an old one in turns."""
    frame = orders(100)
    with new_project() as young, new_project() as old:
        for project in (young, old):
            for _ in range(3):
                store(project.path, "small", frame, mode)
        age(old, SNAPSHOTS)
        seconds = [
            [store(project.path, "small", frame, mode) for project in (young, old)]
            for _ in range(SMALL_ROUNDS)
        ]
        writes = history.snapshots(old.lake, TableName("main", "small"))
        assert len(writes) == SNAPSHOTS + 3 + SMALL_ROUNDS
        for write, count in ((writes[0], len(writes)), (writes[-500], 500)):
            found = ask(old, f"SELECT sum(id) FROM {TableName('main', 'small').sql(write.id)}")
            assert found == (frame["id"].sum() * (count if mode == "append" else 1),)
    before, after = map(statistics.median, zip(*seconds, strict=True))
    print(
        f"small {mode}: {before * 1000:.0f} ms, and {after * 1000:.0f} ms after {SNAPSHOTS:,} snapshots, "
        f"{after / before:.2f}x (target 2x)"
    )


def age(project, count):
    """Repeat the last write's file and its rows in the catalog, since 10,000 real writes take too long."""
    (last,) = history.snapshots(project.lake, TableName("main", "small"), limit=1)
    (file,) = history.data_files(project.lake, TableName("main", "small"), last.id, only_new=True)
    for number in range(1, count + 1):
        os.link(file.path, Path(file.path).with_name(f"{number}-{Path(file.path).name}"))
    replaces = last.mode == "replace"
    ended = f"CASE WHEN {replaces} AND n < {count} THEN {last.id} + n + 1 END"
    with project.database.connection() as db, db.transaction():
        db.execute("SET LOCAL search_path = dataq_lake, dataq")
        (table,) = db.execute(
            f"SELECT table_id FROM ducklake_data_file WHERE data_file_id = {file.id}"
        ).fetchone()
        # If the write made a table, with columns and statistics of its own, so does each copy.
        made = f"SELECT count(*) FROM ducklake_table WHERE table_id = {table} AND begin_snapshot = {last.id}"
        (new,) = db.execute(made).fetchone()

        def repeat(name, where, **values):
            columns = [column.name for column in db.execute(f"SELECT * FROM {name} LIMIT 0").description]
            values = {
                "snapshot_id": "snapshot_id + n",
                "begin_snapshot": "begin_snapshot + n",
                "end_snapshot": f"({ended})::bigint",
                "data_file_id": "data_file_id + n",
                "table_id": f"table_id + n * {new}",
                "schema_version": f"schema_version + n * {new}",
            } | values
            selected = ", ".join(values.get(column, f'"{column}"') for column in columns)
            db.execute(
                f"INSERT INTO {name} SELECT {selected} FROM {name}, generate_series(1, {count}) n WHERE {where}"
            )

        own, latest = f"table_id = {table}", f"snapshot_id = {last.id}"
        counters = {"next_file_id": "next_file_id + n", "next_catalog_id": f"next_catalog_id + n * {new}"}
        repeat("ducklake_snapshot", latest, **counters)
        repeat("ducklake_snapshot_changes", latest)
        if new:
            repeat("ducklake_table", own, table_uuid="gen_random_uuid()")
            for name in ("column", "schema_versions", "table_stats", "table_column_stats"):
                repeat(f"ducklake_{name}", own)
        else:
            db.execute(
                f"""UPDATE ducklake_table_stats SET record_count = record_count + {count * file.rows},
                    next_row_id = next_row_id + {count * file.rows} WHERE {own}"""
            )
        moved = {"path": "n || '-' || path", "row_id_start": f"row_id_start + n * {file.rows * (1 - new)}"}
        repeat("ducklake_data_file", f"data_file_id = {file.id}", **moved)
        repeat("ducklake_file_column_stats", f"data_file_id = {file.id}")
        for name in ("table", "column") if new else ():
            db.execute(f"UPDATE ducklake_{name} SET end_snapshot = {last.id + 1} WHERE {own}")
        if replaces:
            db.execute(
                f"UPDATE ducklake_data_file SET end_snapshot = {last.id + 1} WHERE data_file_id = {file.id}"
            )
        db.execute("ANALYZE")


def main(parts):
    os.environ.pop("DATAQ_DATABASE_URL", None)
    for part, config in ((bulk, ""), (frames, AUDITED), (stream, "")):
        if part.__name__ in parts:
            with new_project(config) as project:
                part(project)
    for mode in ("append", "replace") if "history" in parts else ():
        small(mode)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--capped"]:
        capped(*sys.argv[2:])
    else:
        main(sys.argv[1:] or ["bulk", "frames", "stream", "history"])

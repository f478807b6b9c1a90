"""Files that Polars encodes must answer every query as the rows themselves do."""

import io
import math
import uuid
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from dataq_platform.errors import InputError
from dataq_platform.lake import bulk, history
from dataq_platform.lake.batch import save_rejected
from dataq_platform.lake.bulk import without_bounds
from dataq_platform.lake.names import TableName
from dataq_platform.lake.partition import Partition
from dataq_platform.lake.read import read
from dataq_platform.lake.write import write
from dataq_platform_tests.support import execute

T = TableName("curated", "orders")
FLOATS = [math.nan, 1.0, 5.0, -0.0, 0.0, math.inf, -math.inf, 0.1]
TIMES = [datetime(1700, 1, 1), datetime(2020, 1, 1, 0, 0, 0, 1000), datetime(2200, 1, 1)]
COLUMNS = {
    "f64": (pl.Float64, FLOATS),
    "f32": (pl.Float32, FLOATS),
    "i8": (pl.Int8, [-128, 0, 9, 10, 127]),
    "u32": (pl.UInt32, [0, 7, 2**32 - 1]),
    "u64": (pl.UInt64, [0, 7, 2**63, 2**64 - 1]),
    "text": (pl.String, ["", "a", "NULL", "it's", "é" * 70, "é" * 70 + "z", "a\0b", "\U0010ffff" * 20]),
    "flag": (pl.Boolean, [False, True]),
    "day": (pl.Date, [date(1, 1, 1), date(2020, 1, 1), date(9999, 12, 31)]),
    "ms": (pl.Datetime("ms"), TIMES),
    "ns": (pl.Datetime("ns"), TIMES),
    "zoned": (pl.Datetime("us", "UTC"), [time.replace(tzinfo=UTC) for time in TIMES]),
    "cents": (pl.Decimal(9, 2), [Decimal("-1.50"), Decimal("9.00"), Decimal("10.25")]),
    "wide": (pl.Decimal(38, 4), [Decimal("-1e30"), Decimal("-2"), Decimal("3"), Decimal("1e30")]),
}


@pytest.fixture
def lake(project, monkeypatch):
    """Three rows are a large frame, in row groups of two."""
    monkeypatch.setattr(bulk, "LEAST_ROWS", 3)
    monkeypatch.setattr(bulk, "GROUP_ROWS", 2)
    return project.lake


def adopted(project):
    query = "SELECT count(*) FROM dataq_lake.ducklake_data_file WHERE mapping_id IS NOT NULL"
    return execute(project, query)[0][0]


@st.composite
def writes(draw):
    names = ["f64", *draw(st.lists(st.sampled_from(list(COLUMNS)[1:]), min_size=2, max_size=2, unique=True))]
    values = [st.sampled_from([None, *COLUMNS[name][1]]) for name in names]
    frames = st.lists(st.tuples(*values), min_size=1, max_size=6)
    return names, draw(st.lists(frames, min_size=1, max_size=3))


def answers(connection, source, name, probes):
    queries = [f"SELECT 'ends', concat(min({name}), '|', max({name})) FROM {source}"]
    tests = [f"{name} {sign} {probe}" for probe in probes for sign in (">", "<", "=", "<>")]
    for at, test in enumerate([*tests, f"{name} IS NULL"]):
        queries.append(f"SELECT '{at}', count(*)::VARCHAR FROM {source} WHERE {test}")
    top = f"SELECT 'top', {name}::VARCHAR FROM (FROM {source} ORDER BY {name} DESC NULLS LAST LIMIT 1)"
    found = connection.execute(" UNION ALL ".join([*queries, top])).fetchall()
    return {label: value and value.replace("-0.0", "0.0") for label, value in found}


def test_every_query_agrees_with_the_rows(project, lake, monkeypatch):
    monkeypatch.setattr(bulk, "FILE_BYTES", 60)

    @settings(max_examples=8)
    @given(writes())
    @example((["f64"], [[(1.0,), (math.nan,), (1.0,), (1.0,)], [(0.1,), (5.0,), (1.0,)]]))
    @example((["i8"], [[(None,), (None,), (127,), (-128,)], [(9,), (10,), (9,)], [(0,)]]))
    @example((["i8"], [[(None,), (None,), (127,), (-128,), (9,), (10,)]]))
    @example((["text"], [[("a\0b",), ("a",), ("z",)], [("b",)]]))
    def agrees(case):
        names, batches = case
        table, schema = TableName("main", f"t{uuid.uuid4().hex}"), {n: COLUMNS[n][0] for n in names}
        frames = [pl.DataFrame(rows, schema=schema, orient="row") for rows in batches]
        for frame in frames:
            write(lake, table, frame, mode="append", run_id="run")
        everything = pl.concat(frames)
        assert_frame_equal(read(lake, table), everything)
        with duckdb.connect() as plain, lake.reader() as connection:
            plain.register("frame", everything.to_arrow())
            plain.execute("SET TimeZone = 'UTC'; CREATE TABLE rows AS FROM frame; PRAGMA disable_optimizer")
            for name in names:
                spelled = f"SELECT DISTINCT {name}::VARCHAR, typeof({name}) FROM rows WHERE {name} NOT NULL"
                probes = [
                    "'{}'::{}".format(text.replace("'", "''").replace("\0", ""), type_)
                    for text, type_ in plain.execute(f"{spelled} ORDER BY 1 LIMIT 3").fetchall()
                ]
                assert answers(connection, table.sql(), name, probes) == answers(plain, "rows", name, probes)

    agrees()
    assert adopted(project) > 5


@pytest.mark.versions
def test_history_order_partitions_and_new_columns_survive(project, lake, monkeypatch):
    monkeypatch.setattr(bulk, "FILE_BYTES", 1)
    frame = pl.DataFrame({"id": [5, 3, 9, 1, 7], "kind": pl.Series(list("babab"), dtype=pl.Enum(["b", "a"]))})
    first = write(lake, T, frame, run_id="run", partition=Partition(None, ("x",)))
    wider = frame.select("kind", ID=pl.col("id") + 1, note=pl.lit("n"))
    write(lake, T, wider, run_id="run", partition=Partition(None, ("y",)))
    again = write(lake, T, wider.head(3), run_id="run", partition=Partition(None, ("x",)))
    assert adopted(project) == 8 and again.total_rows == 8
    assert read(lake, T, snapshot=first.snapshot).drop("_partition").rows() == frame.rows()
    assert read(lake, T, partition=Partition(None, ("x",))).rows() == [
        (6, "b", "n"),
        (4, "a", "n"),
        (10, "b", "n"),
    ]
    assert {Path(file.path).parent for file in history.data_files(lake, T)} == {
        Path(lake.base_path, "curated/orders")
    }
    assert execute(project, "SELECT bool_and(path_is_relative) FROM dataq_lake.ducklake_data_file")[0][0]
    with pytest.raises(InputError, match="outside partition a"):
        write(lake, TableName("main", "t"), frame, run_id="run", partition=Partition("kind", ("a",)))


def test_only_the_named_columns_lose_their_bounds():
    frame = pl.DataFrame({f"c{at}": [1.0, None, math.nan, 2.0] * 10 for at in range(20)})
    frame.write_parquet(buffer := io.BytesIO(), row_group_size=2)
    patched = without_bounds(buffer.getvalue(), [1, 19])
    assert_frame_equal(pl.read_parquet(patched), frame)
    group = pq.read_metadata(io.BytesIO(patched)).row_group(18)
    statistics = [group.column(at).statistics for at in range(20)]
    assert [at for at, each in enumerate(statistics) if not each.has_min_max] == [1, 19]
    assert {each.null_count for each in statistics} == {1}


def test_a_small_replace_keeps_the_table_and_forgets_the_old_bounds(project, lake):
    def ask(query):
        with lake.reader() as connection:
            return connection.execute(query.format(T.sql())).fetchall()

    first = write(lake, T, pl.DataFrame({"a": [1, None, 100]}), run_id="run")
    for values in ([5, 6], [7, 8, 9]):
        assert write(lake, T, pl.DataFrame({"a": values}), run_id="run").total_rows == len(values)
        assert ask("SELECT min(a), max(a), count(*) FROM {}") == [(values[0], values[-1], len(values))]
    assert execute(project, "SELECT count(*) FROM dataq_lake.ducklake_table")[0][0] == 1
    assert read(lake, T, snapshot=first.snapshot)["a"].to_list() == [1, None, 100]
    with lake.writer() as connection:
        connection.execute("CALL ducklake_expire_snapshots('lake', older_than => now())")
    lake.close()
    assert ask("SELECT min(a), max(a), count(*) FROM {}") == [(7, 9, 3)]
    for damage in (Path.unlink, lambda path: path.write_bytes(b"\0" * path.stat().st_size)):
        write(lake, T, pl.DataFrame({"a": [1]}), run_id="run")
        assert ask("FROM {}") == [(1,)]
        damage(Path(history.data_files(lake, T)[0].path))
        write(lake, T, pl.DataFrame({"a": [2]}), run_id="run")
        assert ask("FROM {}") == [(2,)]


def test_adopted_files_are_widened_merged_into_and_compacted(lake):
    at = pl.Series([datetime(2020, 6, 1, tzinfo=UTC)] * 3).dt.convert_time_zone("Europe/Paris")
    frame = pl.DataFrame(
        {"^id.*$": pl.Series([1, 2, 3], dtype=pl.Int32), "x": [1.0, math.nan, 2.0], "at": at}
    )
    for _ in range(2):
        write(lake, T, frame, mode="append", run_id="run")
    with lake.writer() as connection:
        connection.execute("CALL ducklake_merge_adjacent_files('lake')")
    assert len(history.data_files(lake, T)) == 1
    write(lake, T, frame, mode="append", run_id="run")
    wider = pl.DataFrame({"^id.*$": [1, 2**40], "x": [9.0, 0.0], "at": at[:2]})
    assert write(lake, T, wider, mode="merge", key=["^id.*$"], run_id="run").total_rows == 8
    with lake.reader() as connection:
        query = f'SELECT count(*), sum("^id.*$"), epoch(max("at")) FROM {T.sql()} WHERE x > 5'
        assert connection.execute(query).fetchall() == [(4, 7, at[0].timestamp())]


def test_arrow_and_pandas_frames_are_stored_as_duckdb_would_store_them(project, lake, monkeypatch):
    columns = {
        name: pl.Series([None, *values[:2], values[-1]], dtype=type_)
        for name, (type_, values) in COLUMNS.items()
    }
    table = pl.DataFrame(columns).to_arrow()
    table = table.append_column("^kind.*$", pa.array(["a", None, "b", "a"]).dictionary_encode())
    table = table.append_column("paris", pa.array([0, 1000, None, 2000], pa.timestamp("ns", "Europe/Paris")))
    seconds, day = (pa.table({"at": pa.array([0] * 3, each)}) for each in (pa.timestamp("s"), pa.date64()))
    frames = [table, table.to_pandas().set_index("i8"), seconds, day]
    for at, frame in enumerate(frames):
        fast, slow = TableName("main", f"fast{at}"), TableName("main", f"slow{at}")
        schema = write(lake, fast, frame, run_id="run").schema
        with monkeypatch.context() as patch:
            patch.setattr(bulk, "LEAST_ROWS", 100)
            assert write(lake, slow, frame, run_id="run").schema == schema
        assert_frame_equal(read(lake, fast), read(lake, slow))
    assert adopted(project) == 2
    with pytest.raises(InputError, match="finer than a microsecond"):
        write(lake, T, pa.table({"at": pa.array([1] * 3, pa.timestamp("ns", "UTC"))}), run_id="run")


def test_an_audited_frame_is_checked_whole_and_encoded_once(project, lake, monkeypatch):
    def check(batch):
        with lake.reader() as connection:
            seen.append(
                connection.execute(f"SELECT list(id ORDER BY id) FROM {batch.table_sql()}").fetchone()[0]
            )
        assert set(Path(lake.base_path).glob("curated/*/*")) == stored
        if 0 in seen[-1]:
            kept.append(save_rejected(lake, batch))
            raise InputError("no")

    monkeypatch.setattr(bulk, "FILE_BYTES", 1)
    seen, kept, stored = [], [], set()
    options = {"mode": "merge", "key": ["id"], "run_id": "run", "write_checks": check}
    for ids in ([3, 1, 2], [5, 4, 3]):
        write(lake, T, pl.DataFrame({"id": ids}), **options)
        stored = set(Path(lake.base_path).glob("curated/*/*"))
    with pytest.raises(InputError):
        write(lake, T, pl.DataFrame({"id": [7, 6, 0]}), **options)
    assert seen == [[1, 2, 3], [1, 2, 3, 4, 5], list(range(8))]
    assert read(lake, T)["id"].to_list() == [1, 2, 5, 4, 3] and adopted(project) == 4
    assert pl.read_parquet(kept[0].path)["id"].to_list() == [7, 6, 0]


@pytest.mark.parametrize("least_rows", [1, 100])
def test_a_merge_finds_keys_of_every_type(lake, monkeypatch, least_rows):
    monkeypatch.setattr(bulk, "LEAST_ROWS", least_rows)
    columns = {
        name: pl.Series([*values[:2], values[-1]], dtype=type_) for name, (type_, values) in COLUMNS.items()
    }
    frame = pl.DataFrame(columns)
    write(lake, T, frame, run_id="run")
    for rows in (frame[0], frame[2], frame):  # The first has NaN.
        assert write(lake, T, rows, mode="merge", key=frame.columns, run_id="run").total_rows == 3


def test_a_merge_opens_no_file_outside_the_range_of_its_keys(lake):
    for start in (0, 10):
        write(lake, T, pl.DataFrame({"id": range(start, start + 10)}), mode="append", run_id="run")
    Path(history.data_files(lake, T)[0].path).unlink()
    assert (
        write(lake, T, pl.DataFrame({"id": [19, 20]}), mode="merge", key=["id"], run_id="run").total_rows
        == 21
    )

import math
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

from dataq_platform.errors import InputError, NotFoundError
from dataq_platform.lake import history
from dataq_platform.lake.names import TableName
from dataq_platform.lake.partition import Partition
from dataq_platform.lake.read import columns, read
from dataq_platform.lake.write import write

T = TableName("curated", "orders")
ORDERS = pl.DataFrame({"id": [1, 2], "day": ["a", "b"]})


@pytest.fixture
def lake(project):
    return project.lake


def put(lake, data, table=T, **options):
    return write(lake, table, pl.DataFrame(data) if isinstance(data, dict) else data, run_id="run", **options)


def rows(lake, table=T, **options):
    return sorted(read(lake, table, **options).rows(), key=repr)


def test_every_kind_of_data_is_written(lake):
    put(lake, ORDERS, TableName("raw", "orders"))
    for data in (
        ORDERS,
        ORDERS.lazy(),
        ORDERS.to_pandas(),
        ORDERS.to_pandas().set_index("id"),
        ORDERS.to_pandas().set_index("id", drop=False),
        ORDERS.to_pandas().set_axis([7, 9]),
        ORDERS.to_arrow(),
        ORDERS.to_arrow().to_reader(),
        duckdb.connect().from_arrow(ORDERS.to_arrow()),
        read(lake, TableName("raw", "orders"), as_type=duckdb.DuckDBPyRelation),
        read(lake, TableName("raw", "orders"), as_type=pl.LazyFrame),
        "SELECT * FROM raw.orders; -- é; all",
    ):
        assert put(lake, data, allow_schema_change=True).rows == 2
        assert_frame_equal(read(lake, T), ORDERS)


def test_every_kind_of_annotation_is_read(lake):
    put(lake, {"id": [2**60 + 1, None]})
    expected = [2**60 + 1, None]
    lazy = read(lake, T, as_type=pl.LazyFrame)
    first, second = (read(lake, T, as_type=duckdb.DuckDBPyRelation) for _ in range(2))
    assert read(lake, T, as_type=pa.Table)["id"].to_pylist() == expected
    assert read(lake, T, as_type=pa.RecordBatchReader).read_all()["id"].to_pylist() == expected
    assert read(lake, T, as_type=pd.DataFrame | None)["id"].tolist() == [2**60 + 1, pd.NA]
    with lake.reader() as connection:
        assert connection.execute(f"SELECT count(*) FROM {read(lake, T, as_type=str)}").fetchall() == [(2,)]
    put(lake, {"id": [5]})
    assert lazy.join(lazy, on="id").collect()["id"].to_list() == expected[:1]
    assert lazy.filter(pl.col("id").is_null()).select(pl.len()).collect().item() == 1
    assert lazy.head(1).collect().height == 1
    assert first.union(second).count("*").fetchall() == [(4,)]
    with pytest.raises(InputError, match="as dict"):
        read(lake, T, as_type=dict)
    with pytest.raises(NotFoundError, match=r'Did you mean "curated\.orders"'):
        read(lake, TableName("curated", "ordrs"))


def test_history_keeps_runs_columns_and_files(lake):
    assert history.tables(lake) == []
    first = put(lake, ORDERS)
    second = put(lake, {"id": [3], "day": ["c"], "note": ["n"]}, mode="append")
    third = put(lake, {"id": [1], "day": ["z"], "note": ["x"]}, mode="merge", key=["ID"])
    assert (second.rows, second.total_rows, second.previous_schema) == (1, 3, first.schema)
    assert rows(lake) == [(1, "z", "x"), (2, "b", None), (3, "c", "n")]
    assert [(s.id, s.mode, s.run_id) for s in history.snapshots(lake, T)] == [
        (w.snapshot, w.mode, "run") for w in (third, second, first)
    ]
    files = history.data_files(lake, T)
    assert [(f.rows, len(f.delete_files)) for f in files] == [(2, 1), (1, 0), (1, 0)]
    assert (files[0].statistics["id"].min, files[0].statistics["id"].max) == ("1", "2")
    for path in (files[0].path, *files[0].delete_files):
        assert Path(path).is_file() and Path(path).parent == Path(lake.base_path, "curated", "orders")
    assert history.data_files(lake, T, first.snapshot)[0].delete_files == ()
    put(lake, {"other": [1]}, allow_schema_change=True)
    assert columns(lake, T, first.snapshot) == (("id", "BIGINT"), ("day", "VARCHAR"))
    assert rows(lake, snapshot=first.snapshot) == ORDERS.rows()
    assert history.tables(lake) == [T]


def test_deletes_count_only_from_their_own_snapshot(lake):
    put(lake, {"id": [1, 2, 3]})
    first = put(lake, {"id": [1]}, mode="merge", key=["id"])
    put(lake, {"id": [2]}, mode="merge", key=["id"])
    assert history.data_files(lake, T, first.snapshot)[0].delete_files
    assert rows(lake, snapshot=first.snapshot) == rows(lake) == [(1,), (2,), (3,)]


def test_an_empty_write_names_a_snapshot_that_shows_the_table(lake):
    assert put(lake, ORDERS.clear()).total_rows == 0
    put(lake, ORDERS, mode="append")
    assert rows(lake, snapshot=put(lake, ORDERS.clear(), mode="append").snapshot) == ORDERS.rows()


def test_sql_sees_its_own_table_as_it_was(lake):
    put(lake, ORDERS)
    put(lake, "SELECT id + 10 AS id, day FROM curated.orders")
    put(
        lake,
        "SELECT id + 10 AS id, day FROM curated.orders WHERE day = 'a'",
        partition=Partition("day", ("a",)),
    )
    assert rows(lake) == [(12, "b"), (21, "a")]


def test_a_replace_heals_a_lost_file(lake):
    put(lake, ORDERS)
    Path(history.data_files(lake, T)[0].path).unlink()
    put(lake, ORDERS)
    assert rows(lake) == ORDERS.rows()


def test_any_name_works(lake):
    data = pl.DataFrame(
        {name: [1] for name in ('a"b', "it's", "select", "row_id", "xmin", "rowid", "old", "é x")}
    )
    for table in (TableName("my schema", 'it\'s "x"'), TableName("..", "../up"), TableName("lake", "order")):
        put(lake, data, table, partition=Partition("it's", ("1",)))
        put(lake, data, table, mode="merge", key=['a"b', "old"])
        assert_frame_equal(read(lake, table), data)
        assert all(
            Path(f.path).resolve().is_relative_to(lake.base_path) for f in history.data_files(lake, table)
        )
    put(lake, ORDERS)
    assert put(lake, ORDERS, TableName("Curated", "ORDERS"), mode="append").total_rows == 4


def test_a_refused_write_leaves_the_table_as_it_was(lake):
    before = put(lake, ORDERS).snapshot
    day = Partition("day", ("a",))
    for data, options, message in [
        ({"id": [1]}, {}, '"day" is in the table but not in the data'),
        ({"id": [1]}, {"mode": "append", "allow_schema_change": True}, '"day" is in the table'),
        ({"id": ["1"], "day": ["a"]}, {}, '"id" is BIGINT in the table but VARCHAR'),
        ({"id": [1.7], "day": ["a"]}, {"mode": "append"}, '"id" .* cannot hold the value 1.7'),
        (
            {"id": ["12", "x"], "day": ["a"] * 2},
            {"mode": "append"},
            r'"id" .* in the data(\. Cast|.* value x)',
        ),
        ({"id": [math.nan], "day": ["a"]}, {"mode": "append"}, '"id" .* cannot hold the value nan'),
        (ORDERS, {"partition": day}, '"day" = b is outside partition a'),
        ({"id": [1], "day": [None]}, {"partition": day}, '"day" = NULL is outside'),
        (ORDERS, {"partition": Partition("dya", ("a",))}, 'Did you mean "day"'),
        (ORDERS, {"partition": Partition("id", ("a",))}, 'cannot hold the key "a"'),
        (ORDERS, {"partition": Partition(None, ("a", "b"))}, "dataq/partition_column"),
        ({"id": [1, 1], "day": ["a", "b"]}, {"mode": "merge", "key": ["id"]}, '"id" has duplicates'),
        ({"id": [None, 1], "day": ["a", "b"]}, {"mode": "merge", "key": ["id"]}, '"id" is null'),
        (ORDERS, {"mode": "merge", "key": ["idd"]}, 'Did you mean "id"'),
        (ORDERS, {"mode": "merge"}, "dataq/key"),
        (ORDERS, {"mode": "apend"}, 'Did you mean "append"'),
        ([1], {}, "a list is not a table"),
        ("DROP TABLE curated.orders", {}, "one SELECT"),
        ("FROM ducklake_delete_orphaned_files('lake')", {}, "only reads"),
        ("FROM data", {}, "data does not exist"),
        ("SELECT 1 AS id, 2 AS ID", {}, '"id" and "ID"'),
    ]:
        with pytest.raises(InputError, match=rf"Cannot write curated\.orders: .*{message}"):
            put(lake, data, **options)
    with pytest.raises(pl.exceptions.InvalidOperationError):
        put(lake, ORDERS.lazy().with_columns(id=pl.col("day").cast(int)))
    assert (history.current_snapshot(lake), rows(lake)) == (before, ORDERS.rows())
    assert len(list(Path(lake.base_path).rglob("*.parquet"))) == 1


def test_a_rerun_overwrites_only_its_own_partition(lake):
    york = ZoneInfo("America/New_York")
    january, february, march = (datetime(2024, month, 1, tzinfo=york) for month in (1, 2, 3))
    months = [(("2024-01-01",), (january, february)), (("2024-02-01",), (february, march))]
    edge = february - timedelta(microseconds=1)
    for number, (values, scopes) in enumerate(
        [
            (["it's", "b"], [(("it's",), None), (("b",), None)]),
            ([1, 2], [(("1",), None), (("02",), None)]),
            ([date(2024, 1, 1), date(2024, 1, 2)], [(("2024-01-01",), None), (("2024-01-02",), None)]),
            (["2024-01-01", "2024-02-01"], months),
            ([date(2024, 1, 31), date(2024, 2, 1)], months),
            ([edge.astimezone(UTC), february.astimezone(UTC)], months),
            ([edge.replace(tzinfo=None), february.replace(tzinfo=None)], months),
        ]
    ):
        table = TableName("main", f"t{number}")
        partitions = [Partition("at", *scope) for scope in scopes]
        for run, (at, mode) in enumerate([(0, "replace"), (1, "append"), (0, "append")]):
            put(lake, {"run": [run], "at": [values[at]]}, table, partition=partitions[at], mode=mode)
        assert rows(lake, table) == [(1, values[1]), (2, values[0])]
        assert rows(lake, table, partition=Partition.from_json(partitions[1].to_json())) == [(1, values[1])]


def test_partitions_with_two_dimensions_or_no_column(lake):
    for run, region in enumerate(["eu", "us", "eu"]):
        both = Partition("day", ("a",), others=(Partition("region", (region,)),))
        put(lake, {"run": [run], "day": ["a"], "region": [region]}, partition=both)
        put(lake, {"run": [run]}, TableName("main", "bare"), partition=Partition(None, (region,)))
    assert rows(lake) == [(1, "a", "us"), (2, "a", "eu")]
    assert history.snapshots(lake, T, limit=1)[0].partition == both
    assert rows(lake, TableName("main", "bare")) == [(1, "us"), (2, "eu")]
    assert rows(lake, TableName("main", "bare"), partition=Partition(None, ("us",))) == [(1,)]


def test_hours_cannot_be_kept_in_a_date():
    hour = Partition("d", ("2024-01-01-23:00",), (datetime(2024, 1, 1, 23), datetime(2024, 1, 2)))
    with pytest.raises(InputError, match="shorter than a day"):
        hour.condition({"d": "DATE"})


def test_queries_stay_right_with_nan(lake):
    files = [[1.0, math.nan], [2.0, 3.0], [math.nan], [None, -math.inf]]
    for values in files:
        put(lake, {"x": values, "s": [{"y": value} for value in values]}, mode="append")
    with lake.reader() as connection, duckdb.connect() as plain:
        plain.execute(
            "CREATE TABLE t AS SELECT x, {'y': x} AS s FROM unnest(?::VARCHAR[]::DOUBLE[]) v(x)",
            [[v and str(v) for part in files for v in part]],
        )
        for query in (
            "SELECT max(x), min(x) FROM {}",
            "SELECT count(*) FROM {} WHERE x > 5",
            "SELECT count(*) FROM {} WHERE s.y > 5",
            "SELECT count(*) FROM {} WHERE x = 'NaN'",
            "SELECT count(*) FROM {} WHERE x <> 1",
            "SELECT count(*) FROM {} WHERE x < 'NaN'",
            "SELECT count(*) FROM {} WHERE x NOT BETWEEN 0 AND 5",
            "SELECT x FROM {} ORDER BY x DESC LIMIT 2",
        ):
            found = connection.execute(query.format(T)).fetchall()
            assert repr(found) == repr(plain.execute(query.format("t")).fetchall()), query


def test_a_nan_in_the_middle_of_a_large_file_is_found(lake):
    put(lake, "SELECT CASE WHEN range = 200000 THEN 'NaN'::DOUBLE ELSE range % 2 END AS x FROM range(300000)")
    with lake.reader() as connection:
        assert connection.execute(f"SELECT count(*) FROM {T} WHERE x > 5").fetchall() == [(1,)]
        assert math.isnan(connection.execute(f"SELECT max(x) FROM {T}").fetchall()[0][0])


def test_rows_keep_their_order(lake):
    data = pl.DataFrame({"x": range(600_000)})
    for source in (data, data.lazy(), "SELECT x FROM curated.orders ORDER BY -x DESC"):
        put(lake, source)
        assert_frame_equal(read(lake, T), data)

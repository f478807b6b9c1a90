"""Fast writes of large frames: Polars writes the Parquet files on every core, and DuckLake adds them.

Wrong min/max statistics are removed from a file's footer, which is a Thrift struct in the compact encoding.
"""

import io
import re
import uuid
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, cast

import pyarrow as pa
from duckdb import DuckDBPyConnection

from dataq_platform.errors import DataQError
from dataq_platform.lake import history
from dataq_platform.lake.change import WritePlan, WriteRequest, prepare_table
from dataq_platform.lake.frames import ArrowStream, is_polars_frame
from dataq_platform.lake.lake import Lake
from dataq_platform.lake.partition import KEY_COLUMN
from dataq_platform.lake.storage import files_of
from dataq_platform.storage.files import Files
from dataq_platform.storage.quoting import fold, literal, path_pattern

if TYPE_CHECKING:
    import polars as pl

LEAST_ROWS = 200_000
GROUP_ROWS = 122_880
FILE_BYTES = 128 << 20
"""How much of the frame's memory goes into one file. One is uploaded while the next is encoded."""
_PLAIN_NAME = re.compile(r"[\w-]+", re.ASCII)


def as_stored(
    connection: DuckDBPyConnection, data: Any, change: WriteRequest, plan: WritePlan
) -> "pl.DataFrame | None":
    """Return the frame as the table would hold it, if it is large and no value has to be converted."""
    is_arrow = isinstance(data, pa.Table | pa.RecordBatch)
    if not (is_arrow or is_polars_frame(data)) or len(data) < LEAST_ROWS:
        return None
    # DuckLake picks the folder of any other name when it commits.
    if not all(map(_PLAIN_NAME.fullmatch, (change.table.schema, change.table.name))):
        return None
    if plan.rewrites or any(str(c.incoming) != str(c.type) for c in plan.columns):
        return None
    if (frame := _from_arrow(data) if is_arrow else data) is None:
        return None
    import polars as pl

    if change.partition and change.partition.column is None:
        own = [name for name in frame.columns if fold(name) == KEY_COLUMN]
        frame = frame.drop(own).with_columns(pl.lit(change.partition.keys[0]).alias(KEY_COLUMN))
    series = {fold(each.name): each for each in frame.get_columns()}
    if not all(fold(c.name) in series and _is_plain(series[fold(c.name)].dtype) for c in plan.columns):
        return None
    if change.partition:  # Reading the rows raises an error for any outside the partition.
        connection.execute(f"SELECT count(*) FROM ({plan.rows})").fetchall()
    return pl.DataFrame([series[fold(column.name)].alias(column.name) for column in plan.columns])


def _from_arrow(table: "pa.Table | pa.RecordBatch") -> "pl.DataFrame | None":
    stream = ArrowStream(table)
    if not all(map(_is_same_in_polars, stream.schema.types)):
        return None
    import polars as pl

    return cast(pl.DataFrame, pl.from_arrow(pa.Table.from_batches(stream.converted()), rechunk=False))


def _is_same_in_polars(type_: pa.DataType) -> bool:
    if pa.types.is_timestamp(type_):
        return bool(type_.unit != "s")
    others = (pa.bool_(), pa.date32(), pa.string(), pa.large_string(), pa.string_view())
    is_number = pa.types.is_integer(type_) or pa.types.is_floating(type_) or pa.types.is_decimal(type_)
    return is_number or type_ in others


def _is_plain(type_: "pl.DataType") -> bool:
    import polars as pl

    if isinstance(type_, pl.Datetime):
        return type_.time_unit == "us" or type_.time_zone is None
    texts = (pl.String, pl.Categorical, pl.Enum)
    return type_.is_integer() or type_ in (pl.Float32, pl.Float64, pl.Decimal, pl.Boolean, pl.Date, *texts)


def add(
    lake: Lake,
    connection: DuckDBPyConnection,
    change: WriteRequest,
    plan: WritePlan,
    contents: Iterable[bytes],
) -> None:
    """Change the table inside the open transaction. Its new rows are the files that `encoded` gave."""
    table = change.table
    folder = history.folder(lake, table, existing=plan.keeps_table).removeprefix(lake.base_path)
    with _upload(files_of(lake.storage), folder, contents) as keys:
        prepare_table(connection, change, plan)
        for key in keys:
            path = path_pattern(lake.base_path + key)
            connection.execute(
                f"CALL ducklake_add_data_files('lake', {literal(table.name)}, {literal(path)}, "
                f"schema => {literal(table.schema)}, hive_partitioning => false)"
            )


def encoded(frame: "pl.DataFrame") -> Iterator[bytes]:
    """Yield the content of each of a frame's Parquet files."""
    groups = max(1, int(frame.height * FILE_BYTES / max(frame.estimated_size(), 1)) // GROUP_ROWS)
    return map(_encode, frame.iter_slices(groups * GROUP_ROWS))


@contextmanager
def _upload(files: Files, folder: str, contents: Iterable[bytes]) -> Iterator[Sequence[str]]:
    keys: list[str] = []
    try:
        with ThreadPoolExecutor(1) as pool:
            storing: Future[None] | None = None
            for content in contents:
                if storing:
                    storing.result()
                # Named as DuckLake names its own, which is how a killed writer's leftover is recognised.
                keys.append(f"{folder}ducklake-{uuid.uuid4()}.parquet")
                storing = pool.submit(files.put, keys[-1], content)
            if storing:
                storing.result()
        yield keys
    except BaseException:
        with suppress(DataQError):
            for key in keys:
                files.delete(key)
        raise


def _encode(part: "pl.DataFrame") -> bytes:
    import polars as pl
    import polars.selectors as cs

    part = part.with_columns(
        (cs.categorical() | cs.enum()).cast(pl.String), cs.datetime(time_zone="*").dt.convert_time_zone("UTC")
    )
    buffer = io.BytesIO()
    part.write_parquet(buffer, compression="zstd", compression_level=1, row_group_size=GROUP_ROWS)
    # Polars leaves NaN out of a row group's bounds, and DuckDB would skip the group for `x > 5`.
    with_nan = [at for at, each in enumerate(part) if each.dtype.is_float() and each.is_nan().any()]
    return without_bounds(buffer.getvalue(), with_nan) if with_nan else buffer.getvalue()


_BOOLEANS, _BYTE, _INTEGERS, _DOUBLE, _BINARY, _LISTS, _STRUCT = (1, 2), 3, (4, 5, 6), 7, 8, (9, 10), 12
# Field numbers, from Parquet's specification.
_ROW_GROUPS, _COLUMNS, _METADATA, _STATISTICS, _NULL_COUNT = 4, 1, 3, 12, 3
_NULL_COUNT_HEADER = b"\x36"


def without_bounds(file: bytes, columns: Collection[int]) -> bytes:
    """Return the file with no statistics but null counts for the columns at these positions."""
    start = len(file) - 8 - int.from_bytes(file[-8:-4], "little")
    reader, pieces, copied = _Reader(file, start), [], start
    for position in reader.column_statistics():
        began, kept = reader.at, b""
        for _ in reader.field(_NULL_COUNT):
            count = reader.at
            reader.number()
            kept = _NULL_COUNT_HEADER + file[count : reader.at]
        if position in columns:
            pieces += [file[copied:began], kept, b"\0"]
            copied = reader.at
    footer = b"".join([*pieces, file[copied:-8]])
    return b"".join([memoryview(file)[:start], footer, len(footer).to_bytes(4, "little"), file[-4:]])


class _Reader:
    """Each generator stops in front of a value, which its caller must read to the end."""

    def __init__(self, data: bytes, at: int) -> None:
        self._data, self.at = data, at

    def column_statistics(self) -> Iterator[int]:
        for _ in self.field(_ROW_GROUPS):
            for _ in range(self._list()[0]):
                for _ in self.field(_COLUMNS):
                    for position in range(self._list()[0]):
                        for _ in self.field(_METADATA):
                            for _ in self.field(_STATISTICS):
                                yield position

    def field(self, wanted: int | None) -> Iterator[None]:
        """Pass over a struct, stopping at one of its fields."""
        number = 0
        while header := self._byte():
            number = number + (header >> 4) if header >> 4 else self.number() >> 1
            if number == wanted:
                yield
            elif header & 15 not in _BOOLEANS:  # A field's header holds its boolean.
                self._skip(header & 15)

    def number(self) -> int:
        value = shift = 0
        while (byte := self._byte()) & 128:
            value |= (byte & 127) << shift
            shift += 7
        return value | byte << shift

    def _byte(self) -> int:
        self.at += 1
        return self._data[self.at - 1]

    def _list(self) -> tuple[int, int]:
        size, kind = divmod(self._byte(), 16)
        return self.number() if size == 15 else size, kind

    def _skip(self, kind: int) -> None:
        if kind in (*_BOOLEANS, _BYTE, _DOUBLE):
            self.at += 8 if kind == _DOUBLE else 1
        elif kind in _INTEGERS:
            self.number()
        elif kind == _BINARY:
            length = self.number()
            self.at += length
        elif kind in _LISTS:
            size, item = self._list()
            for _ in range(size):
                self._skip(item)
        elif kind == _STRUCT:
            list(self.field(None))
        else:
            raise ValueError(f"a Parquet footer holds no Thrift type {kind}")

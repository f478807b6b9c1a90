"""What an asset returns, as a stream of Arrow batches whose types the lake stores faithfully."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, cast

import duckdb
import pyarrow as pa

from dataq_platform.errors import InputError
from dataq_platform.lake.names import TableName
from dataq_platform.lake.schema import check_names, storable, unstorable

_BATCH_ROWS = 122_880
_MAX_DIGITS = 38
_FRAMES = ("DataFrame", "LazyFrame", "DuckDBPyRelation")
_CHUNK_ROWS = 15_360
_CHUNK_SIZE_VARIABLES = {"POLARS_IDEAL_MORSEL_SIZE", "POLARS_STREAMING_CHUNK_SIZE"}


@dataclass(frozen=True, slots=True)
class Deferred:
    """A write that depends on what its table holds, and so is decided under the table's lock."""

    decide: Callable[[duckdb.DuckDBPyConnection, TableName], tuple[str, object] | None]
    """Returns the mode and the rows, or None to leave an existing table as it is."""


class ArrowStream:
    """A frame as Arrow batches. DuckDB hides an error raised while it reads them, so `failure` keeps it."""

    def __init__(self, data: object) -> None:
        schema, self._batches = _arrow(data)
        check_names(schema.names)
        self.schema = pa.schema([(field.name, _storable(field.type, field.name)) for field in schema])
        self.failure: Exception | None = None

    def reader(self) -> pa.RecordBatchReader:
        return pa.RecordBatchReader.from_batches(self.schema, self.converted())

    def converted(self) -> Iterator[pa.RecordBatch]:
        try:
            for batch in self._batches:
                arrays = [
                    _cast(array, field) for array, field in zip(batch.columns, self.schema, strict=True)
                ]
                yield pa.RecordBatch.from_arrays(arrays, schema=self.schema)
        except Exception as error:  # A lazy frame runs user code; the writer raises this again.
            self.failure = error
            raise


def is_table(data: object) -> bool:
    """Whether a value is meant to be a table: a frame, a stream or SQL."""
    name = type(data).__name__
    is_frame = hasattr(data, "__arrow_c_stream__") or any(
        kind.__name__ in _FRAMES for kind in type(data).__mro__
    )
    return isinstance(data, str | Deferred) or (is_frame and name not in ("Series", "ChunkedArray"))


def is_polars_frame(data: object) -> bool:
    polars = sys.modules.get("polars")
    return polars is not None and isinstance(data, polars.DataFrame)


def without_pandas(data: object) -> object:
    """Return a pandas frame as an Arrow table, and anything else as it is."""
    pandas = sys.modules.get("pandas")
    return _from_pandas(data) if pandas and isinstance(data, pandas.DataFrame) else data


def types_if_empty(data: Any) -> dict[str, str] | None:
    """Return the columns of a frame in memory that has no rows, with the types that DuckDB gives them."""
    if not (is_table(data) and type(data).__name__ in ("DataFrame", "Table", "RecordBatch")) or len(data):
        return None
    if not (schema := _arrow(data)[0]):
        return {}
    with duckdb.connect() as connection:
        rows = connection.from_arrow(ArrowStream(data).schema.empty_table())
        return {
            name: str(storable(type_, name)) for name, type_ in zip(schema.names, rows.types, strict=True)
        }


def small_polars_chunks(data: object) -> AbstractContextManager[object]:
    """Limit memory: Polars queues dozens of chunks for a slow reader, hundreds of megabytes by default."""
    polars = sys.modules.get("polars")
    if polars and isinstance(data, polars.LazyFrame) and not _CHUNK_SIZE_VARIABLES & os.environ.keys():
        return cast(AbstractContextManager[object], polars.Config(streaming_chunk_size=_CHUNK_ROWS))
    return nullcontext()


def _arrow(data: Any) -> tuple[pa.Schema, Iterable[pa.RecordBatch]]:
    # A library that has not been imported cannot have made the value.
    polars, data = sys.modules.get("polars"), without_pandas(data)
    if polars and isinstance(data, polars.DataFrame | polars.LazyFrame):
        return _from_polars(data)
    if isinstance(data, duckdb.DuckDBPyRelation):
        check_names(data.columns)
        for name, type_ in zip(data.columns, data.types, strict=True):
            storable(type_, name)
        data = data.to_arrow_reader(_BATCH_ROWS)
    if isinstance(data, pa.RecordBatch):
        return data.schema, [data]
    if isinstance(data, pa.Table):
        return data.schema, data.to_batches(_BATCH_ROWS)
    if not isinstance(data, pa.RecordBatchReader):
        if not hasattr(data, "__arrow_c_stream__") or type(data).__name__ in ("Series", "ChunkedArray"):
            raise InputError(
                f"a {type(data).__name__} is not a table. Return a Polars or pandas frame, an Arrow table, "
                "a DuckDB relation or the text of a SELECT."
            )
        data = pa.RecordBatchReader.from_stream(data)
    return data.schema, data


def _from_polars(frame: Any) -> tuple[pa.Schema, Iterable[pa.RecordBatch]]:
    import polars as pl

    def check(type_: Any, name: str) -> None:
        if type_ in (pl.Object, pl.Int128, pl.UInt128):
            raise unstorable(name, str(type_), "Cast it to Int64, Decimal or String.")
        inner = [type_.inner] if isinstance(type_, pl.List | pl.Array) else []
        for part in inner + [field.dtype for field in getattr(type_, "fields", ())]:
            check(part, name)

    schema = frame.collect_schema()
    for name, type_ in schema.items():
        check(type_, name)

    # Polars 1 hands Arrow a slice of a struct with nulls as an invalid array. It gets a copy right.
    structs = pl.selectors.struct() | pl.selectors.array()
    copies = [structs.gather(pl.int_range(pl.len()))] if pl.__version__.startswith("1.") else []

    def batches() -> Iterator[pa.RecordBatch]:
        lazy = isinstance(frame, pl.LazyFrame)
        for part in frame.collect_batches(chunk_size=_BATCH_ROWS) if lazy else frame.iter_slices(_BATCH_ROWS):
            yield from part.with_columns(copies).to_arrow().to_batches()

    return pl.DataFrame(schema=schema).to_arrow().schema, batches()


def _from_pandas(frame: Any) -> pa.Table:
    named = [
        (name, frame.index.get_level_values(at))
        for at, name in enumerate(frame.index.names)
        if name is not None
    ]
    # set_index(drop=False) leaves the same values in both places.
    series = [
        (name, values)
        for name, values in named
        if list(frame.columns).count(name) != 1 or not values.equals(frame.set_index(name).index)
    ]
    series += list(frame.items())
    arrays = []
    for name, values in series:
        try:
            arrays.append(pa.array(values, from_pandas=True))
        except (pa.ArrowException, OverflowError, TypeError) as error:
            raise unstorable(str(name), str(values.dtype), f"Give it one type ({error}).") from None
    return pa.Table.from_arrays(arrays, names=[str(name) for name, _ in series])


def _storable(type_: pa.DataType, column: str) -> pa.DataType:
    kinds = pa.types
    if isinstance(type_, pa.BaseExtensionType):
        if type_.extension_name not in ("arrow.uuid", "arrow.json", "arrow.bool8"):
            raise unstorable(column, type_.extension_name, "Convert it to a plain type.")
    elif kinds.is_dictionary(type_):
        return _storable(type_.value_type, column)
    elif kinds.is_duration(type_) or kinds.is_interval(type_):
        raise unstorable(column, "a duration", "Store a number of seconds or microseconds.")
    elif kinds.is_union(type_) or (kinds.is_struct(type_) and not type_.num_fields):
        raise unstorable(column, str(type_), "Convert it to text or a struct with fields.")
    elif kinds.is_decimal(type_):
        if not 0 <= type_.scale <= type_.precision <= _MAX_DIGITS:
            raise unstorable(column, str(type_), f"A decimal has at most {_MAX_DIGITS} digits.")
        return pa.decimal128(type_.precision, type_.scale)
    elif kinds.is_float16(type_):
        return pa.float32()
    elif kinds.is_time(type_):
        return pa.time64("us")
    elif kinds.is_timestamp(type_) and type_.tz:
        return pa.timestamp("us", "UTC")
    elif kinds.is_map(type_):
        return pa.map_(_storable(type_.key_type, column), _storable(type_.item_type, column))
    elif kinds.is_struct(type_):
        check_names([field.name for field in type_], inside=column)
        return pa.struct([(field.name, _storable(field.type, column)) for field in type_])
    elif kinds.is_list(type_) or kinds.is_large_list(type_) or kinds.is_fixed_size_list(type_):
        return pa.large_list(_storable(type_.value_type, column))
    return type_


def _cast(array: pa.Array, field: pa.Field) -> pa.Array:
    try:
        if "decimal128(38, 0)" in str(array.type):  # DuckDB exports 39-digit integers as this type.
            array.validate(full=True)
        return array if array.type == field.type else array.cast(field.type, safe=True)
    except pa.ArrowException as error:
        finer = "would lose data" in str(error)
        advice = "Its values are finer than a microsecond: round them." if finer else f"{error}."
        raise unstorable(field.name, str(array.type), advice) from None

"""Rows that are not in their table yet, because write checks are running on them or have rejected them."""

import hashlib
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb
from duckdb import DuckDBPyConnection

from dataq_platform.errors import UnavailableError
from dataq_platform.lake import bulk
from dataq_platform.lake.change import WritePlan, WriteRequest, replaced_rows_condition
from dataq_platform.lake.lake import Lake
from dataq_platform.lake.names import Schema
from dataq_platform.lake.storage import DATAQ_FOLDER
from dataq_platform.storage.duckdb import translate_error
from dataq_platform.storage.quoting import literal, path_pattern, quote

if TYPE_CHECKING:
    import polars as pl

REJECTED = f"{DATAQ_FOLDER}rejected/"


@dataclass(frozen=True, slots=True)
class Batch:
    change: WriteRequest
    path: str
    """Its Parquet file, or the first of them."""
    schema: Schema
    """The table's columns as the write would leave them."""
    rows: int
    base: int
    """The snapshot that the write started from."""
    old_columns: tuple[str, ...]
    """The columns of the existing rows that the write keeps. Empty when it keeps no rows."""
    more_paths: tuple[str, ...] = ()
    """A large frame is staged in several files. A rejected batch is kept in one."""

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path, *self.more_paths)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def sql(self) -> str:
        """Select the batch's own rows. Parquet has fewer types than the lake, hence the casts."""
        columns = ", ".join(f"CAST({quote(name)} AS {type_}) AS {quote(name)}" for name, type_ in self.schema)
        files = ", ".join(literal(path_pattern(path)) for path in self.paths)
        return (
            f"SELECT {columns} FROM read_parquet([{files}], hive_partitioning = false, can_have_nan = true)"
        )

    def table_sql(self) -> str:
        """Return SQL for a FROM clause: the table as it would be with the batch published."""
        if not self.old_columns:
            return f"({self.sql()})"
        columns = ", ".join(
            f"CAST({quote(name) if name in self.old_columns else 'NULL'} AS {type_}) AS {quote(name)}"
            for name, type_ in self.schema
        )
        old = f"(SELECT {columns} FROM {self.change.table.sql(self.base)}) AS old"
        is_replaced = replaced_rows_condition(self.change, dict(self.schema), f"({self.sql()})")
        return f"(SELECT * FROM {old} WHERE ({is_replaced or 'false'}) IS NOT TRUE UNION ALL {self.sql()})"


@contextmanager
def staged(
    lake: Lake,
    connection: DuckDBPyConnection,
    change: WriteRequest,
    plan: WritePlan,
    base: int,
    frame: "pl.DataFrame | None",
) -> Iterator[Batch]:
    """Put a write's rows in temporary local files, from `frame` if there is one. Call it under the table's lock."""
    folder = lake.staging / hashlib.sha256(change.table.key.encode()).hexdigest()[:32]
    shutil.rmtree(folder, ignore_errors=True)  # A killed writer may have left files.
    try:
        _make_folder(folder)
        if frame is None:
            paths = [_new_path(folder)]
            copy = f"COPY ({plan.rows}) TO {literal(paths[0])} (FORMAT parquet)"
            rows = connection.execute(copy).fetchall()[0][0]
        else:
            paths, rows = [_save(folder, content) for content in bulk.encoded(frame)], frame.height
        old = tuple(c.name for c in plan.columns if plan.keeps_rows and c.stored is not None)
        yield Batch(change, paths[0], plan.schema, rows, base, old, tuple(paths[1:]))
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def save_rejected(lake: Lake, batch: Batch) -> Batch:
    """Copy a staged batch to the lake's storage, outside every table."""
    kept = replace(batch, path=lake.base_path + REJECTED + batch.name, more_paths=())
    if "://" not in kept.path:
        _make_folder(Path(kept.path).parent)
    try:
        with lake.writer() as connection:
            connection.execute(f"COPY ({batch.sql()}) TO {literal(kept.path)} (FORMAT parquet)")
    except duckdb.Error as error:
        raise translate_error(error, "its checks failed, and the rows cannot be kept") from None
    return kept


def _new_path(folder: Path) -> str:
    return str(folder / f"{uuid.uuid4().hex}.parquet")


def _save(folder: Path, content: bytes) -> str:
    path = _new_path(folder)
    try:
        Path(path).write_bytes(content)
    except OSError as error:
        raise UnavailableError(f"{path} cannot be written: {error.strerror}.") from None
    return path


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UnavailableError(f"{folder} cannot be made: {error.strerror}.") from None

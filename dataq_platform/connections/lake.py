"""The lake as a connection, pinned to one snapshot so that all of a suite's queries see the same rows."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from duckdb import DuckDBPyConnection
from sqlglot import exp

from dataq_platform.catalog.identity import AssetId
from dataq_platform.connections.duckdb import DuckDBSession, nan_safe, path_list, read_parquet, relation
from dataq_platform.connections.protocol import Rows, Table
from dataq_platform.errors import DataQError, UnavailableError
from dataq_platform.lake import history
from dataq_platform.lake.batch import Batch
from dataq_platform.lake.guard import names_table, nodes, parse_query
from dataq_platform.lake.lake import Lake
from dataq_platform.lake.names import TableName
from dataq_platform.storage.quoting import fold, literal, quote
from dataq_platform.times import now


@dataclass(frozen=True, slots=True)
class LakeFile:
    """A data file of a lake table, verified to exist in storage."""

    path: str
    rows: int
    has_deletes: bool
    version: str
    """A fingerprint that changes whenever the file's undeleted rows may have changed."""


class LakeConnection(DuckDBSession):
    def __init__(self, lake: Lake, snapshot: int | None = None) -> None:
        super().__init__()
        self._lake = lake
        self._requested = snapshot
        self._resources = ExitStack()
        self._opened: dict[Table, tuple[TableName, int, list[LakeFile] | None]] = {}

    @cached_property
    def snapshot(self) -> int:
        return history.current_snapshot(self._lake) if self._requested is None else self._requested

    def connect(self) -> DuckDBPyConnection:
        return self._resources.enter_context(self._lake.reader())

    def identify(self, table: str) -> AssetId:
        return self._lake.asset(TableName.parse(table))

    def open(self, table: str, snapshot: int | None = None, *, verify: bool = True) -> Table:
        """With `verify`, look for each of the table's files in storage, and keep them for `files`."""
        name, at = TableName.parse(table), self.snapshot if snapshot is None else snapshot
        files = self._verify_files(name, history.data_files(self._lake, name, at)) if verify else None
        columns = self.describe(name.sql(at))
        opened = Table(self.identify(table), nan_safe(name.sql(at), columns), columns)
        self._opened[opened] = name, at, files
        return opened

    def files(self, table: Table) -> list[LakeFile] | None:
        """Return an opened table's files, or None if it has been written since its snapshot.

        Compaction mixes rows of several snapshots in one file, so the files equal the table only at its latest.
        """
        if table not in self._opened:
            return None
        name, at, files = self._opened[table]
        return None if history.snapshots(self._lake, name, after=at, limit=1) else files

    def part(self, table: Table, files: Sequence[LakeFile]) -> Table:
        """Return the rows of some of an opened table's files, read as plain Parquet if that gives the same rows."""
        paths = tuple(file.path for file in files)
        if not any(file.has_deletes for file in files):
            source = read_parquet(paths, "hive_partitioning = false")
            # The table may have gained or widened a column since a file was written.
            samples = {read_parquet([path], "hive_partitioning = false") for path in (paths[0], paths[-1])}
            if all(self.describe(end) == table.columns for end in samples):
                return replace(table, relation=nan_safe(source, table.columns), parquet=paths)
        name, at, _ = self._opened[table]
        if any(column.name.lower() == "filename" for column in table.columns):
            raise UnavailableError("its column `filename` hides the name of each row's file")
        picked = f"filename IN ({', '.join(map(literal, paths))})"
        source = f"(SELECT * FROM {name.sql()} AT (VERSION => {at:d}) WHERE {picked})"
        return replace(table, relation=nan_safe(source, table.columns))

    def written_rows(self, table: Table, *, any_rows: bool) -> Table:
        """Return the rows that the write at an opened table's snapshot added."""
        name, at, _ = self._opened[table]
        # A write of nothing makes no snapshot, and is given an earlier write's.
        if not (new := any_rows and history.data_files(self._lake, name, at, only_new=True)):
            return replace(table, relation=relation(f"(FROM {name.sql(at)} LIMIT 0)"))
        return self.part(table, self._verify_files(name, new))

    def tables(self, schema: str) -> list[str]:
        return [str(name) for name in history.tables(self._lake, self.snapshot) if name.schema == schema]

    def last_write(self, table: str) -> datetime | None:
        writes = history.snapshots(self._lake, TableName.parse(table))
        return next((write.time for write in writes if write.id <= self.snapshot), None)

    def close(self) -> None:
        self._connection = None
        self._resources.close()

    def _verify_files(self, name: TableName, files: Sequence[history.DataFile]) -> list[LakeFile]:
        """Check that each file is in storage. DuckLake would answer counts and bounds even with one missing."""
        paths = [path for file in files for path in (file.path, *file.delete_files)]
        listing = f"SELECT filename, size, epoch_us(last_modified) FROM read_blob({path_list(paths)})"
        try:
            in_storage = {path: rest for path, *rest in self.execute(listing).values} if paths else {}
        except DataQError as error:
            raise UnavailableError(f"The files of {name} cannot be read: {error}") from None
        sizes = {file.path: file.size for file in files}
        for path in paths:
            if path not in in_storage or in_storage[path][0] != sizes.get(path, in_storage[path][0]):
                problem = "has changed size" if path in in_storage else "is missing"
                raise UnavailableError(f"A file of {name} {problem}: {path}")
        return [
            LakeFile(f.path, f.rows, bool(f.delete_files), repr((f.path, in_storage[f.path], f.delete_files)))
            for f in files
        ]


_PART = rb""""(?:[^"]|"")*"|'(?:[^']|'')*'|[\w$\x80-\xff]+"""
_GAP = rb"(?:\s|--[^\n]*\n|/\*.*?\*/)*"
_NAME = re.compile(rb"(?:%s)(?:%s\.%s(?:%s))*" % (_PART, _GAP, _GAP, _PART), re.DOTALL)


class BatchConnection(LakeConnection):
    def __init__(self, lake: Lake, batch: Batch) -> None:
        super().__init__(lake, batch.base)
        self._batch = batch

    def open(self, table: str, snapshot: int | None = None, *, verify: bool = True) -> Table:
        if not self._is_batch_table(table):
            return super().open(table, snapshot, verify=verify)
        source = self._batch.table_sql()
        columns = self.describe(source)
        return Table(self.identify(table), nan_safe(source, columns), columns)

    def query(self, query: exp.Query, seconds: float) -> Rows:
        return self.execute(self._redirected(query.sql("duckdb")), seconds)

    def last_write(self, table: str) -> datetime | None:
        return now() if self._is_batch_table(table) else super().last_write(table)

    def _is_batch_table(self, table: str) -> bool:
        return TableName.parse(table).key == self._batch.change.table.key

    def _redirected(self, sql: str) -> str:
        """Point references to the table at the batch. Otherwise users' SQL would check the old rows."""
        table, tree = self._batch.change.table, list(nodes(parse_query(sql)[1]))
        defined = {fold(entry["key"]) for node in tree for entry in node.get("cte_map", {}).get("map", ())}
        named = {
            node["query_location"]: node["alias"]
            for node in tree
            if names_table(node, table)
            and not node["at_clause"]
            and (node["schema_name"] or fold(table.name) not in defined)
        }
        text = sql.encode()
        for at in sorted(named, reverse=True):
            if name := _NAME.match(text, at):
                source = self._batch.table_sql() + (" " if named[at] else f" AS {quote(table.name)}")
                text = text[:at] + source.encode() + text[name.end() :]
        return text.decode()

"""Parquet, CSV, JSON and workbook files on disk, by name, folder or pattern."""

import glob
import os
import re
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path, PurePath

from dataq_platform.catalog.identity import AssetId
from dataq_platform.config.text_files import ReadOptions
from dataq_platform.connections import delta
from dataq_platform.connections.duckdb import DuckDBSession, nan_safe, path_list, read_parquet, relation
from dataq_platform.connections.protocol import Table
from dataq_platform.errors import InputError, NotFoundError, UnavailableError, did_you_mean
from dataq_platform.storage.scratch import scratch_folder

MAX_FILES = 100_000
_FOLDERS_TRIED = 10
_TABLE_FORMATS = {
    delta.LOG: ("", "a Delta", "Name that folder itself."),
    "metadata": (r"\.metadata\.json$", "an Iceberg", "Check it through an iceberg connection."),
    ".hoodie": ("", "a Hudi", "Check it through its engine."),
    "snapshot": (r"/snapshot-\d+$", "a Paimon", "Check it through its engine."),
}
"""By the subfolder that marks it: the files there, its name, and what to do."""
DATA_FILE = re.compile(
    r"(?i)\.(parquet|parq|pq|csv|tsv|psv|txt|jsonl|ndjson|json|xls[xmb]?|ods)(\.(gz|zst|bz2|xz|zip))?$"
)


def base_of(pattern: str) -> str:
    """Return a pattern's literal base directory, or the path itself when it is no pattern."""
    magic = re.search(r"[*?\[]", pattern)
    return (pattern[: magic.start()].rpartition("/")[0] if magic else pattern.rstrip("/")) or "/"


class FileConnection(DuckDBSession):
    """Files on disk. Object stores override `connect`, `identify`, `find`, `is_parquet` and `modified`."""

    def identify(self, table: str) -> AssetId:
        path = os.path.normpath(Path(table).absolute())
        return AssetId("file", path if os.path.lexists(path) else base_of(path))

    def find(self, table: str) -> list[str]:
        """Return the paths of the files that a name, folder or pattern matches. Raise if there are none."""
        if "://" in table:
            raise InputError(f'{table} is not on disk. Name the "connection" that reaches it.')
        path = Path(table).absolute()
        try:
            if path.is_dir():
                found = [f for f in path.rglob("*") if is_data_file(f.relative_to(path))]
            else:
                found = [path] if path.exists() else _matching(path)
            found = [file for file in found if not file.is_dir()]
            beside = [f.name for f in path.parent.iterdir()] if not found and path.parent.is_dir() else []
        except OSError as error:
            raise InputError(f"{table} cannot be read: {error.strerror}.") from None
        if not found:
            hint = "" if path.is_dir() else did_you_mean(path.name, beside)
            raise NotFoundError(f"There is no data file at {table}.{hint}")
        return sorted(map(str, found))

    def is_parquet(self, path: str) -> bool:
        try:
            with Path(path).open("rb") as file:
                return file.read(5) == b"PAR1\x15" or path.lower().endswith((".parquet", ".parq", ".pq"))
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from None

    def open(
        self,
        table: str,
        null_values: Sequence[str] = (),
        read: ReadOptions | None = None,
        *,
        with_text: bool = False,
    ) -> Table:
        if self.names_in(table, delta.LOG):
            return self._open_delta(table)
        paths = self.find(table)
        self._refuse_table_formats(table, paths)
        if len(paths) > MAX_FILES:
            raise InputError(f"{table} is {len(paths):,} files, and the limit is {MAX_FILES:,}.")
        formats = {self.is_parquet(path) for path in paths}
        if len(formats) > 1:
            raise InputError(f"{table} mixes Parquet and text files. Give a pattern that picks one kind.")
        if formats == {False}:
            return self._open_text(table, paths, null_values, read, with_text)
        try:
            return self._open_parquet(table, paths)
        except (InputError, UnavailableError) as error:
            kind = type(error) if "://" in paths[0] else InputError
            raise kind(f"{table} cannot be read as Parquet: {error}") from None

    def names_in(self, folder: str, inner: str) -> list[str]:
        """Return the paths of the files in a folder's subfolder, if it has one."""
        try:
            return [str(path) for path in Path(folder, inner).absolute().rglob("*") if path.is_file()]
        except OSError:
            return []

    def _open_delta(self, table: str) -> Table:
        log = self.names_in(table, delta.LOG)
        folder = log[0].rpartition(f"/{delta.LOG}/")[0]
        with self.on_disk(log) as copies, scratch_folder() as scratch:
            for path, copy in zip(log, copies, strict=True):
                link = Path(scratch, path.removeprefix(f"{folder}/"))
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(copy)
            source = delta.delta_source(self, table, str(scratch), folder)
        columns = self.describe(source)
        return Table(self.identify(table), nan_safe(source, columns), columns)

    def _refuse_table_formats(self, table: str, paths: Sequence[str]) -> None:
        """Such a folder keeps the files of deleted and replaced rows, so read plainly it gives wrong rows."""
        if len(paths) == 1 and paths[0].endswith(table.removeprefix("./")):
            return
        base = min(paths).rpartition("/")[0]
        while not max(paths).startswith(f"{base}/"):
            base = base.rpartition("/")[0]
        below = {
            f"{base}/{rest.partition('/')[0]}" for path in paths if "/" in (rest := path[len(base) + 1 :])
        }
        for folder in dict.fromkeys([base_of(table), base, *sorted(below)[:_FOLDERS_TRIED]]):
            for inner, (regex, kind, advice) in _TABLE_FORMATS.items():
                if any(re.search(regex, name) for name in self.names_in(folder, inner)):
                    raise InputError(
                        f"{folder} is {kind} table, whose files alone do not give its rows. {advice}"
                    )

    def tables(self, schema: str) -> list[str]:
        return self.find(schema)

    def last_write(self, table: str) -> datetime | None:
        log = self.names_in(table, delta.LOG)
        commits = sorted((path for path in log if re.search(r"/\d{20}\.json$", path)), reverse=True)
        for commit in commits:
            with self.on_disk([commit]) as (copy,):
                if commit == commits[-1] or delta.changes_rows(copy):
                    return self.modified(commit)
        return max(map(self.modified, self.find(table)))

    def modified(self, path: str) -> datetime:
        return datetime.fromtimestamp(Path(path).stat().st_mtime, UTC)

    def _open_parquet(self, table: str, paths: list[str]) -> Table:
        # Only `key=value` folders below what was named are columns.
        base = base_of(table).rpartition("/")[2]
        hive = len(paths) > 1 or base_of(table) != table or not DATA_FILE.search(table)
        hive = hive and all("=" in path.rpartition("/")[0].rpartition(f"/{base}")[2] for path in paths)
        source = read_parquet(paths, "union_by_name = true", f"hive_partitioning = {hive}")
        columns = self.describe(source)
        plain = not hive and self._one_schema(paths)
        return Table(self.identify(table), nan_safe(source, columns), columns, parquet=tuple(paths) * plain)

    def _one_schema(self, paths: Sequence[str]) -> bool:
        if len(paths) == 1:
            return True
        schemas = f"""
            SELECT DISTINCT
                list((name, type, converted_type, logical_type, scale, precision) ORDER BY column_id)
            FROM parquet_schema({path_list(paths)}) WHERE column_id > 0 GROUP BY file_name"""
        return len(self.execute(schemas).values) == 1

    def on_disk(self, paths: Sequence[str]) -> AbstractContextManager[Sequence[str]]:
        """Yield a local path for each file, valid until the context ends."""
        return nullcontext(paths)

    def _open_text(
        self,
        table: str,
        paths: list[str],
        null_values: Sequence[str],
        read: ReadOptions | None,
        with_text: bool,
    ) -> Table:
        from dataq_platform.connections.text_files import read_text_files

        with self.on_disk(paths) as local:
            text = read_text_files(
                self.duckdb, local, null_values=null_values, options=read, names=paths, with_text=with_text
            )
        typed = (replace(c, was_text=c.name in text.typed) for c in self.describe(text.relation))
        columns = tuple(
            replace(c, unparsed=bad.count, unparsed_values=bad.examples)
            if (bad := text.unparsed.get(c.name))
            else c
            for c in typed
        )
        return Table(self.identify(table), relation(text.relation), columns, text.notes)


def is_data_file(relative: PurePath) -> bool:
    """Whether a file in a folder counts as part of the folder's data."""
    # Writers start the names of logs and unfinished files with `_` or `.`, and Excel its lock files with `~$`.
    hidden = any(part.startswith(("_", ".", "~$")) and "=" not in part for part in relative.parts)
    return not hidden and bool(DATA_FILE.search(relative.name))


def _matching(pattern: Path) -> list[Path]:
    # The folders that exist are literal, whatever characters their names hold.
    base = next(folder for folder in pattern.parents if folder.is_dir())
    return [base / name for name in glob.glob(str(pattern.relative_to(base)), root_dir=base, recursive=True)]  # noqa: PTH207

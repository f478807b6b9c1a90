"""Expiring snapshots, and deleting files that nothing refers to.

DuckLake's own orphan clean-up would delete any Parquet file under the storage: DataQ's own, another catalog's,
and those of a write in progress. This deletes only files named like data files, while their table is locked.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime

import duckdb

from dataq_platform.errors import InputError
from dataq_platform.lake import history
from dataq_platform.lake.batch import REJECTED
from dataq_platform.lake.drift import forget_removed
from dataq_platform.lake.inventory import (
    is_data_file_name,
    known_files,
    retired_files,
    table_folders,
    unreferenced_files,
)
from dataq_platform.lake.lake import Lake
from dataq_platform.lake.names import TableName
from dataq_platform.state.database import scalar
from dataq_platform.storage.duckdb import translate_error
from dataq_platform.storage.files import Files

_GENERATED_FOLDER = len("01234567-0123-0123-0123-0123456789ab")


def remove_retired(lake: Lake, before: datetime, *, dry_run: bool) -> list[str]:
    """Delete the files that compaction or expiry retired before a time, and return their keys."""
    retired, known = retired_files(lake), known_files(lake)
    due = sorted({file.key for file in retired if file.since < before and file.key not in known})
    if dry_run:
        return due
    with lake.database.connection() as db:
        # A file that was added to the catalog twice is retired with its first entry, though the second is in use.
        db.execute(
            "DELETE FROM dataq_lake.ducklake_files_scheduled_for_deletion WHERE data_file_id = ANY(%s)",
            [[file.id for file in retired if file.key in known]],
        )
    if due:
        try:
            with lake.writer() as connection:
                connection.execute(
                    "CALL ducklake_cleanup_old_files('lake', older_than => ?)", [before]
                ).fetchall()
        except duckdb.Error as error:
            raise translate_error(error, "Cannot delete retired files") from None
        forget_removed(lake, due)
    return due


def remove_published(lake: Lake, files: Files, before: datetime, *, dry_run: bool) -> list[str]:
    """Delete the files of rejected batches that were published before a time, and return their keys."""
    stored = [file.key.removeprefix(REJECTED) for file in files.list(REJECTED)] if files.can_delete else []
    with lake.database.connection() as db:
        query = "SELECT file FROM rejected_batch WHERE status = 'published' AND decided_at < %s AND file = ANY(%s)"
        due = sorted(REJECTED + name for (name,) in db.execute(query, [before, stored]))
    for key in () if dry_run else due:
        files.delete(key)
    return due


def remove_orphans(lake: Lake, files: Files, before: datetime, *, dry_run: bool) -> list[str]:
    """Delete the files of uncommitted writes that are older than a time, and return their keys."""
    if not files.can_delete:
        return []
    by_folder = defaultdict(list)
    for file in unreferenced_files(list(files.list()), _referenced_keys(lake)):
        if is_data_file_name(file.key) and file.modified < before:
            by_folder[file.key.rpartition("/")[0] + "/"].append(file.key)
    tables, removed = table_folders(lake), []
    for folder, keys in sorted(by_folder.items()):
        with _block_writes(lake, folder, tables.get(folder)) as is_idle:
            # Read again, since a write may have committed. Compare names, since the base path may have changed.
            names = {key.rpartition("/")[2] for key in _referenced_keys(lake)}
            orphans = sorted(key for key in keys if is_idle and key.removeprefix(folder) not in names)
            for key in () if dry_run else orphans:
                files.delete(key)
            removed += orphans
    return removed


def _referenced_keys(lake: Lake) -> set[str]:
    # Known files are read first, so that one retired meanwhile is not missed.
    return {*known_files(lake), *(file.key for file in retired_files(lake))}


@contextmanager
def _block_writes(lake: Lake, folder: str, table: TableName | None) -> Iterator[bool]:
    """Yield whether no write is under way in a folder, and keep one from starting."""
    parts = folder.split("/")[:2]
    try:
        named = table or TableName(*parts)
    except InputError:
        yield False
        return
    with lake.database.lock(f"lake:{named.key}", wait=False, silence=math.inf) as acquired:
        if acquired and table is None and _GENERATED_FOLDER in map(len, parts):
            # A generated folder name hides its table, so any lock but this one and upkeep's may be its writer's.
            with lake.database.connection() as db:
                held = """SELECT count(DISTINCT (classid, objid)) FROM pg_locks JOIN pg_database d ON d.oid = database
                          WHERE locktype = 'advisory' AND datname = current_database()"""
                acquired = scalar(db, held) <= 2
        yield acquired


_SNAPSHOTS_PER_CALL = 2000


def expirable(lake: Lake, before: datetime, keep_writes: int) -> set[int]:
    """Return the old snapshots, except the first, the newest and each table's last writes."""
    with lake.database.connection() as db:
        rows = db.execute(
            """SELECT snapshot_id FROM dataq_lake.ducklake_snapshot WHERE snapshot_time < %s AND snapshot_id > 0
               AND snapshot_id < (SELECT max(snapshot_id) FROM dataq_lake.ducklake_snapshot)""",
            [before],
        ).fetchall()
    tables = history.tables(lake) if rows else []
    last = {write.id for table in tables for write in history.snapshots(lake, table, limit=keep_writes)}
    return {row.snapshot_id for row in rows} - last


def expire(lake: Lake, snapshots: Collection[int]) -> None:
    ordered = sorted(snapshots)
    try:
        with lake.writer() as connection:
            for start in range(0, len(ordered), _SNAPSHOTS_PER_CALL):
                listed = ", ".join(
                    f"{snapshot:d}" for snapshot in ordered[start : start + _SNAPSHOTS_PER_CALL]
                )
                connection.execute(
                    f"CALL ducklake_expire_snapshots('lake', versions => [{listed}])"
                ).fetchall()
    except duckdb.Error as error:
        raise translate_error(error, "Cannot expire snapshots") from None

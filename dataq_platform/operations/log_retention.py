"""Deleting old compute logs and audit files, where `upkeep` asks for it."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from dataq_platform.errors import InputError
from dataq_platform.lake.storage import COMPUTE_LOGS
from dataq_platform.operations.audit_log import closed_at
from dataq_platform.project import Project
from dataq_platform.storage.files import Files
from dataq_platform.storage.folder_files import FolderFiles
from dataq_platform.telemetry import audit

_AT_ONCE = 16


def delete_compute_logs(project: Project, before: datetime, *, dry_run: bool) -> int:
    """Delete the stored logs that were last written before a time, and this machine's copies. Return how many."""
    local = FolderFiles(project.state_dir / "dagster" / "storage")
    # Dagster's own IO manager keeps values in this folder too.
    copies = [f.key for f in local.list() if f.modified < before and _is_log(f.key)]
    stored = [file.key for file in project.files.list(COMPUTE_LOGS) if file.modified < before]
    return _delete(project.files, stored, dry_run) + _delete(local, copies, dry_run)


def delete_audit_files(project: Project, before: datetime, *, dry_run: bool) -> int:
    """Delete the files whose entries are all older than a time, and return how many."""
    oldest = audit.sortable_time(before)
    old = [file.key for file in project.files.list(audit.FOLDER) if closed_at(file.key) < oldest]
    return _delete(project.files, old, dry_run)


def _is_log(key: str) -> bool:
    return key.split("/")[1:-1] == ["compute_logs"] and key.removesuffix(".partial").endswith(
        (".out", ".err", ".complete")
    )


def _delete(files: Files, keys: Sequence[str], dry_run: bool) -> int:
    if keys and not files.can_delete:
        raise InputError(
            f"DataQ cannot delete from {files.base_path}. Use a lifecycle rule there, and take "
            "keep_compute_logs and keep_audit_log out of `upkeep`."
        )
    if not dry_run:
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            list(pool.map(files.delete, keys))
        if isinstance(files, FolderFiles):  # Each run and day has a folder, which would slow every listing.
            folders = {folder for key in keys for folder in Path(key).parents[:-1]}
            for folder in sorted(folders - {Path(COMPUTE_LOGS).parent}, reverse=True):
                with suppress(OSError):
                    Path(files.base_path, folder).rmdir()
    return len(keys)

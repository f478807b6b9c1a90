"""Reading the audit log, newest first. It needs no Postgres."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import Any

from dataq_platform.errors import DataQError, NotFoundError
from dataq_platform.project import Project
from dataq_platform.telemetry.audit import FOLDER, parse_line, sortable_time
from dataq_platform.telemetry.spool import NAME_TIME

_AT_ONCE = 16


@dataclass
class AuditEntries:
    entries: list[dict[str, Any]] = field(default_factory=list)
    damaged: list[str] = field(default_factory=list)
    """`file:line` of each line that is not a valid entry."""
    problem: DataQError | None = None
    """Why storage could not be read. The entries in the local spool are returned all the same."""


def read_audit(
    project: Project,
    *,
    limit: int,
    since: datetime | None = None,
    action: str = "*",
    actor: str = "*",
    outcome: str = "*",
) -> AuditEntries:
    """Return the newest entries that match. The patterns take wildcards."""
    log, patterns = AuditEntries(), {"action": action, "actor": actor, "outcome": outcome}
    oldest = sortable_time(since) if since else ""

    def keep(entries: Iterable[dict[str, Any] | None]) -> None:
        wanted = (
            entry
            for entry in entries
            if entry and entry["at"] >= oldest and all(fnmatchcase(entry[k], p) for k, p in patterns.items())
        )
        distinct = {entry["id"]: entry for entry in (*log.entries, *wanted)}
        log.entries = sorted(distinct.values(), key=lambda entry: entry["at"], reverse=True)[:limit]

    def read(key: str) -> bytes:
        try:
            return files.read(key)
        except NotFoundError:  # Retention has deleted it since the listing.
            return b""

    # Read the spool first: a line that is uploaded meanwhile will be found in storage.
    keep(map(parse_line, project.audit_log.spool.waiting()))
    try:
        files = project.files
        keys = sorted((file.key for file in files.list(FOLDER) if file.key.endswith(".jsonl")), key=closed_at)
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            while keys and closed_at(keys[-1]) >= (
                log.entries[-1]["at"] if log.entries[limit - 1 :] else oldest
            ):
                keys, batch = keys[:-_AT_ONCE], keys[-_AT_ONCE:]
                for key, content in zip(batch, pool.map(read, batch), strict=True):
                    entries = [parse_line(line) for line in content.splitlines()]
                    log.damaged += [f"{files.base_path}{key}:{n}" for n, e in enumerate(entries, 1) if not e]
                    keep(entries)
    except DataQError as error:
        log.problem = error
    return log


def closed_at(key: str) -> str:
    """Return the sortable time in a file's name. No entry in the file is newer."""
    try:
        return sortable_time(
            datetime.strptime(key.rpartition("/")[2].partition("-")[0], NAME_TIME).replace(tzinfo=UTC)
        )
    except (
        ValueError
    ):  # Not one of our names. Sort it after every time, so that it is always read and never deleted.
        return "9"

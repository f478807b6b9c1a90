"""Comparing the lake's catalog with its storage, and opening an incident where they differ."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from dataq_platform.catalog.identity import AssetId
from dataq_platform.core.system_checks import record_problems
from dataq_platform.errors import UnavailableError
from dataq_platform.incidents.store import assets_with_unresolved
from dataq_platform.incidents.system import system_result
from dataq_platform.lake.drift import Drift, compare, stat_files
from dataq_platform.lake.inventory import (
    files_of_write,
    is_data_file_name,
    known_files,
    retired_files,
    table_folders,
    unreferenced_files,
)
from dataq_platform.lake.ownership import leave_mark, other_catalogs
from dataq_platform.lake.write import Written
from dataq_platform.project import Project
from dataq_platform.results.result import Result
from dataq_platform.storage.files import Files, StoredFile
from dataq_platform.times import now

DRIFT = "dataq:drift"
_NAMED_IN_RESULT = 100


@dataclass(frozen=True, slots=True)
class Verification:
    files: int
    deep: bool
    drift: Sequence[Drift]
    leftovers: Sequence[str]
    """Files of writes that are still running, or that never committed."""

    def to_json(self) -> dict[str, Any]:
        return {
            "ok": not self.drift,
            "files": self.files,
            "deep": self.deep,
            "drift": [drift.to_json() for drift in self.drift],
            "leftovers": list(self.leftovers),
        }


def verify_write(project: Project, written: Written) -> None:
    """Verify the files of one committed write, and store their digests. If storage is down, `verify_lake`
    does it later.
    """
    lake, began = project.lake, now()
    try:
        files = project.files
        leave_mark(lake, files)
        known = files_of_write(lake, written.table, written.snapshot).values()
        if drift := compare(lake, files, known, stat_files(files, known), deep=False):
            report_drift(project, drift, began)
    except UnavailableError as error:
        logging.getLogger("dataq").warning("The write of %s was not verified: %s", written.table, error)


def verify_lake(project: Project, *, deep: bool = False) -> Verification:
    """Verify every file in the catalog. Storage that cannot be reached raises, and is never reported as drift."""
    lake, began = project.lake, now()
    with lake.writer():  # Makes the catalog, or follows its files to a new place.
        files = project.files
    before = known_files(lake)
    stored = {file.key: file for file in files.list()}
    drift = compare(lake, files, before.values(), stored, deep=deep)
    # Writes and upkeep go on meanwhile, so only what the catalog said both before and after counts.
    after = known_files(lake)
    drift = [found for found in drift if found.key in after]
    unlisted = unreferenced_files(
        stored.values(), {*before, *after, *(file.key for file in retired_files(lake))}
    )
    ours = not other_catalogs(lake, files).foreign
    leftovers = {file.key for file in unlisted if ours and is_data_file_name(file.key)}
    drift += _unknown(project, files, [file for file in unlisted if file.key not in leftovers])
    drift.sort(key=lambda found: found.key)
    report_drift(project, drift, began, whole=True)
    return Verification(len(before), deep, drift, sorted(files.base_path + key for key in leftovers))


def storage_asset(project: Project) -> AssetId:
    """Return the asset for incidents about the lake's storage as a whole."""
    return AssetId(project.config.lake_namespace, "storage")


def report_drift(project: Project, drift: Sequence[Drift], at: datetime, *, whole: bool = False) -> None:
    """Record one failure for each table with drift. If the `whole` lake was verified, the other tables pass."""
    by_asset = defaultdict(list)
    for found in drift:
        by_asset[project.lake.asset(found.table) if found.table else storage_asset(project)].append(found)
    with project.database.connection() as db:
        assets = dict.fromkeys([*by_asset, *(assets_with_unresolved(db, DRIFT) if whole else ())])
    record_problems(project, [_result(asset, by_asset[asset], at) for asset in assets])


def _result(asset: AssetId, drift: Sequence[Drift], at: datetime) -> Result:
    if not drift:
        return system_result(asset, DRIFT, None, at=at)
    named = "; ".join(f"{found.kind} {found.key}" for found in drift[:3])
    more = f"; and {len(drift) - 3:,} more, which `dataq lake verify` lists" if drift[3:] else ""
    result = system_result(asset, DRIFT, f"Storage differs from the lake's catalog: {named}{more}.", at=at)
    files = [found.to_json() for found in drift[:_NAMED_IN_RESULT]]
    return replace(result, metric=len(drift), details={"files": files})


def _unknown(project: Project, files: Files, unlisted: Collection[StoredFile]) -> Iterator[Drift]:
    folders = table_folders(project.lake) if unlisted else {}
    for file in unlisted:
        table = folders.get("".join(f"{part}/" for part in file.key.split("/")[:2]))
        yield Drift("unknown", file.key, files.base_path + file.key, table, "the catalog does not list it")

"""Upkeep: compaction, snapshot expiry, clean-up and retention."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from dataq_platform.alerts.outbox import delete_old_deliveries
from dataq_platform.core.system_checks import incident_on_failure
from dataq_platform.core.verify_lake import report_drift, storage_asset
from dataq_platform.errors import ConflictError, DataQError, UnavailableError
from dataq_platform.incidents.changes import RESULT_IS_RELEASED, RUN_IS_RELEASED
from dataq_platform.incidents.evidence.rows import own_check
from dataq_platform.incidents.incident import Incident
from dataq_platform.incidents.store import list_incidents
from dataq_platform.lake import history, ownership, rejected
from dataq_platform.lake.cleanup import expirable, expire, remove_orphans, remove_published, remove_retired
from dataq_platform.lake.compaction import compact, compactable, input_files
from dataq_platform.lake.drift import any_drifted, compare, stat_files
from dataq_platform.lake.inventory import live_files
from dataq_platform.lake.names import TableName
from dataq_platform.lake.objects import remove_op_outputs
from dataq_platform.lineage.runs import delete_old_runs
from dataq_platform.operations.log_retention import delete_audit_files, delete_compute_logs
from dataq_platform.project import Project
from dataq_platform.results.history import check_history, delete_old_results, last_pass
from dataq_platform.results.result import Result
from dataq_platform.sources.landing.ledger import arrivals_in
from dataq_platform.sources.openlineage.store import prune_events
from dataq_platform.storage.files import Files
from dataq_platform.times import now

_MOST_RESULTS = 100_000
UPKEEP = "dataq:upkeep"


@dataclass(slots=True)
class Upkeep:
    """What was done, or in a dry run would be."""

    dry_run: bool
    compacted: dict[str, int] = field(default_factory=dict)
    """How many files of each table were replaced."""
    skipped: list[str] = field(default_factory=list)
    """The tables that were not compacted, since a file of theirs has drifted."""
    expired_snapshots: list[int] = field(default_factory=list)
    retired_files: list[str] = field(default_factory=list)
    """The paths of deleted files that were unused after compaction, expiry or the publishing of a batch."""
    orphans: list[str] = field(default_factory=list)
    """The paths of deleted files whose write never committed."""
    deleted: dict[str, int] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    """The tables that could not be compacted and the logs that could not be deleted, and why."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def maintain_lake(project: Project, actor: str, *, dry_run: bool = False, take_over: bool = False) -> Upkeep:
    """Do all upkeep. It is safe while others write.

    With `take_over`, a catalog restored from a backup claims the storage of the catalog that was backed up.
    """
    with project.database.lock("upkeep", wait=False) as locked:
        if not locked:
            raise UnavailableError("Upkeep is already running. Wait for it to end.")
        if dry_run:
            return _maintain(project, Upkeep(dry_run=True), take_over)
        with (
            project.audited("lake.maintain", actor, take_over=take_over) as details,
            incident_on_failure(project, storage_asset(project), UPKEEP) as problems,
        ):
            upkeep = _maintain(project, Upkeep(dry_run=False), take_over)
            problems += upkeep.problems
            details["compacted"] = upkeep.compacted
            details["expired_snapshots"] = len(upkeep.expired_snapshots)
            details["deleted"] = upkeep.deleted | {
                "files": len(upkeep.retired_files),
                "orphans": len(upkeep.orphans),
            }
    return upkeep


def _maintain(project: Project, upkeep: Upkeep, take_over: bool) -> Upkeep:
    lake, settings, dry_run = project.lake, project.config.upkeep, upkeep.dry_run
    with lake.writer():  # Makes the catalog, or follows its files to a new place.
        files = project.files
    _refuse_shared_storage(project, files, take_over)
    if not dry_run:
        ownership.leave_mark(lake, files)
        if take_over:
            ownership.forget_copies(lake, files)
    # Files that this run retires are deleted by a later one, since a reader may still be using them.
    before = now() - settings.keep_files
    retired = remove_retired(lake, before, dry_run=dry_run)
    retired += remove_published(lake, files, before, dry_run=dry_run)
    retired += remove_op_outputs(files, now() - settings.keep_snapshots, dry_run=dry_run)
    upkeep.retired_files = [files.base_path + key for key in retired]
    upkeep.orphans = [files.base_path + key for key in remove_orphans(lake, files, before, dry_run=dry_run)]
    old = expirable(lake, now() - settings.keep_snapshots, settings.keep_writes)
    upkeep.expired_snapshots = sorted(old and old - needed_snapshots(project))
    if not dry_run:
        expire(lake, upkeep.expired_snapshots)
    for table, count in compactable(lake).items():
        try:
            replaced = count if dry_run else _compact(project, files, table)
            if (dry_run or not replaced) and any_drifted(
                lake, input_files(lake, table, live_files(lake, table))
            ):
                upkeep.skipped.append(str(table))
            elif replaced:
                upkeep.compacted[str(table)] = replaced
        except DataQError as error:  # One table does not stop the others.
            upkeep.problems.append(str(error))
    upkeep.deleted = _delete_old_rows(project, dry_run)
    for kind, age, delete in (
        ("compute_log_files", settings.keep_compute_logs, delete_compute_logs),
        ("audit_files", settings.keep_audit_log, delete_audit_files),
    ):
        try:
            if age is not None:
                upkeep.deleted[kind] = delete(project, now() - age, dry_run=dry_run)
        except DataQError as error:  # As under a bucket's object lock.
            upkeep.problems.append(str(error))
    return upkeep


def _delete_old_rows(project: Project, dry_run: bool) -> dict[str, int]:
    """Apply retention in Postgres, and return how many rows of each kind were deleted, or would be."""
    database, before = project.database, now() - project.config.upkeep.keep_results
    counts = {
        "results": delete_old_results(database, before, RESULT_IS_RELEASED, dry_run=dry_run),
        "runs": delete_old_runs(database, before, RUN_IS_RELEASED, dry_run=dry_run),
        "alerts": delete_old_deliveries(database, before, dry_run=dry_run),
    }
    with database.connection() as db, db.transaction(force_rollback=dry_run):
        return counts | {"events": prune_events(db, project.config.openlineage.retention)}


def _compact(project: Project, files: Files, table: TableName) -> int:
    """Compact a table only if its files are intact, since compaction would hide an altered file."""
    lake, began = project.lake, now()
    before = live_files(lake, table)
    read = input_files(lake, table, before)
    if drift := compare(lake, files, read, stat_files(files, read), deep=True):
        report_drift(project, drift, began)
        return 0
    replaced = compact(lake, table)
    made = [file for key, file in live_files(lake, table).items() if key not in before]
    report_drift(project, compare(lake, files, made, stat_files(files, made), deep=False), began)
    return replaced


def _refuse_shared_storage(project: Project, files: Files, take_over: bool) -> None:
    others = ownership.other_catalogs(project.lake, files)
    if others.foreign:
        problem, fix = ownership.describe_foreign_catalog(files, others.foreign[0])
        raise ConflictError(f"{problem} Upkeep would delete their files, so it did nothing. {fix}")
    if others.copies and not take_over:
        raise ConflictError(
            f"{files.base_path} is also used by another copy of this catalog, whose files upkeep would "
            "delete. Nothing was changed. If that copy is gone for good, run `dataq lake maintain "
            "--take-over`, after which upkeep deletes its files."
        )


def needed_snapshots(project: Project) -> set[int]:
    """Return the snapshots needed by unresolved incidents, held batches and landing files still pending."""
    lake = project.lake
    with project.database.connection() as db:
        incidents, pending = list_incidents(db), arrivals_in(db, "pending")
    needed = {
        w.id for each in pending for w in history.snapshots(lake, each.table, after=each.after_snapshot)
    }
    for held in rejected.list_batches(lake):
        later = history.snapshots(lake, held.batch.change.table, after=held.batch.base)
        needed |= {held.batch.base, *(write.id for write in later)}
    tables = {lake.asset(table).name.casefold(): table for table in history.tables(lake)}
    for incident in incidents:
        in_lake = incident.asset.namespace == lake.namespace
        table = tables.get(incident.asset.name.casefold()) if in_lake else None
        # Expiring a snapshot repairs drift in its files, so a drift incident keeps none.
        if incident.check != "dataq:drift":
            needed.update(_of_incident(project, incident, table))
    return needed


def _of_incident(project: Project, incident: Incident, table: TableName | None) -> Iterator[int]:
    """Yield the snapshots that an incident's check read, and each write to its tables since the last pass."""
    results = _since_last_pass(project, incident)
    seen = [r.snapshot for r in results if r.snapshot is not None]
    if incident.evidence and incident.evidence.get("first_bad_snapshot") is not None:
        seen.append(incident.evidence["first_bad_snapshot"])
    yield from seen
    check = own_check(results[-1]) if results else None
    other = TableName.parse(check.other.location) if check and check.other and check.other.in_lake else None
    for read in filter(None, (table, other)):
        writes = history.snapshots(project.lake, read)
        later = [w for w in writes if (w.id > min(seen) if seen else w.time > incident.opened_at)]
        # Two more: the write that the earliest result saw, and the one before it.
        yield from (write.id for write in writes[: len(later) + 2])


def _since_last_pass(project: Project, incident: Incident) -> Sequence[Result]:
    group, check = incident.group_id, incident.check
    with project.database.connection() as db:
        passes = [
            last_pass(db, group, check, before=incident.opened_at, partition=partition or None)
            for partition in incident.partitions or [""]
        ]
        results = check_history(
            db, group, check, until=max(now(), incident.last_seen_at), limit=_MOST_RESULTS
        )
    since = min((passed.at for passed in passes if passed), default=incident.opened_at)
    return [result for result in results if result.at >= since]

"""Ingesting each finished file of the landing zone exactly once."""

import math
import re
import shutil
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from dataq_platform.connections.files import DATA_FILE
from dataq_platform.core.publish import publish
from dataq_platform.core.record import record_now
from dataq_platform.core.suites import run_suite
from dataq_platform.core.system_checks import incident_on_failure
from dataq_platform.core.write_checks import RejectedError
from dataq_platform.errors import DataQError, InputError, NotFoundError, UnavailableError
from dataq_platform.lake import history, rejected
from dataq_platform.lake.names import TableName
from dataq_platform.lake.schema import SCHEMA_CHANGE_HINT
from dataq_platform.project import Project
from dataq_platform.sources.landing.ledger import (
    LANDING,
    Arrival,
    arrivals,
    arrivals_in,
    forget_arrival,
    record_arrival,
    record_cleared,
    save_arrival,
)
from dataq_platform.sources.landing.rows import FILE_COLUMN, digest_of, fetch, stage
from dataq_platform.sources.landing.zone import SET_ASIDE_FOLDER, Zone, is_hidden, open_zone
from dataq_platform.storage.files import StoredFile
from dataq_platform.storage.scratch import scratch_path

_LONGEST_WAIT = timedelta(seconds=15)


@dataclass(slots=True)
class IngestReport:
    files: int = 0
    rows: Counter[TableName] = field(default_factory=Counter)
    run_ids: list[str] = field(default_factory=list)
    """One for each write. The results of its monitors and write checks carry it."""
    refused: list[str] = field(default_factory=list)
    """Why each file was set aside, or held back by its checks."""
    problems: list[str] = field(default_factory=list)
    """What could not be reached. Those files are tried again."""


def has_work(project: Project) -> bool:
    """Whether `land` would do anything. It reads no file."""
    if (zone := open_zone(project.config, project.lake.base_path)) is None:
        return False
    stored = list(zone.files.list())
    with project.database.connection() as db:
        pending = arrivals_in(db, "pending")
    return bool(
        pending or _finished_files(zone, _new_files(project, stored)) or _removed_files(project, stored)
    )


def land(project: Project, *, wait: bool = False) -> IngestReport:
    """Ingest what is finished, oldest first. With `wait`, files that have just arrived get time to settle."""
    landed = IngestReport()
    if (zone := open_zone(project.config, project.lake.base_path)) is None:
        return landed
    with project.database.lock("landing"), incident_on_failure(project, zone.asset(), LANDING) as problems:
        _resolve_pending(project, zone)
        if wait:
            waits = map(zone.time_to_settle, _new_files(project, list(zone.files.list())))
            time.sleep(max((w for w in waits if w <= _LONGEST_WAIT), default=timedelta(0)).total_seconds())
        for file in _finished_files(zone, _new_files(project, list(zone.files.list()))):
            try:
                with (
                    suppress(NotFoundError),
                    _scratch(project) as folder,
                ):  # The file may have been deleted since.
                    _ingest(project, zone, file, folder, landed)
            except UnavailableError as error:
                _resolve_pending(project, zone)  # Its write may have committed after all.
                if _new_files(project, [file]):
                    problems.append(f"{file.key} was not ingested: {error}")
            except Exception as error:  # One file's boundary. The text is left out, since it may quote a row.
                _resolve_pending(project, zone)
                problems.append(f"{file.key} was not ingested ({type(error).__name__}).")
        record_cleared(project, _removed_files(project, list(zone.files.list())))
        landed.problems = problems
    return landed


def check_landed(project: Project, landed: IngestReport, run_id: str) -> None:
    """Run and record the suites of the tables that grew. Suites of write checks have run already."""
    grown = {table.key for table in landed.rows}
    for suite in project.config.targeted_suites:
        if suite.in_lake and suite.publish == "at_once" and TableName.parse(suite.location).key in grown:
            record_now(project, run_suite(project, suite, run_id=run_id))


def _new_files(project: Project, stored: list[StoredFile]) -> list[StoredFile]:
    files = [file for file in stored if DATA_FILE.search(file.key) and not is_hidden(file.key)]
    with project.database.connection() as db:
        known = arrivals(db, [file.key for file in files])
    # A file that was set aside and has been put back is tried again.
    seen = {(each.key, each.size, each.modified) for each in known if each.aside_key is None}
    return [file for file in files if (file.key, file.size, file.modified) not in seen]


def _finished_files(zone: Zone, files: list[StoredFile]) -> list[StoredFile]:
    settled = [file for file in files if not zone.time_to_settle(file)]
    busy = zone.open_for_writing() if settled else set()
    return sorted((file for file in settled if file.key not in busy), key=lambda f: (f.modified, f.key))


def _removed_files(project: Project, stored: list[StoredFile]) -> list[Arrival]:
    """Return the files that were set aside and that someone has since removed."""
    keys = {file.key for file in stored}
    with project.database.connection() as db:
        return [each for each in arrivals_in(db, "set_aside") if not {each.key, each.aside_key} & keys]


def _resolve_pending(project: Project, zone: Zone) -> None:
    """Record the outcome of interrupted writes. A file whose write left no trace is tried again."""
    with project.database.connection() as db:
        pending = arrivals_in(db, "pending")
    for arrival in pending:
        # Wait for any writer that lost the landing zone's lock but still holds the table's.
        with project.database.lock(f"lake:{arrival.table.key}"):
            written = _is_written(project, arrival)
            held = rejected.list_batches(project.lake, arrival.table, include_decided=True)
        if written:
            record_arrival(project, zone, replace(arrival, state="ingested"))
        elif any(batch.run_id == arrival.run_id for batch in held):
            record_arrival(project, zone, replace(arrival, state="held"))
        else:
            with project.database.connection() as db:
                forget_arrival(db, arrival)


def _ingest(project: Project, zone: Zone, file: StoredFile, folder: Path, landed: IngestReport) -> None:
    copy, table = fetch(zone, file.key, folder), zone.table(file.key)
    if zone.files.stat(file.key) != file:
        return
    digest, before = digest_of(copy, file.size), history.current_snapshot(project.lake)
    arrival = Arrival(file.key, digest, file.size, file.modified, table.schema, table.name, "pending", before)
    with project.database.connection() as db:
        known = arrivals(db, [file.key])
        accepted = [
            each for each in known if each.state != "set_aside" and not _is_rolled_back(project, each)
        ]
        if same := next((each for each in accepted if each.digest == digest), None):
            save_arrival(db, replace(same, modified=file.modified))
            return
    columns = _columns(project, table)
    try:
        if columns and FILE_COLUMN not in columns:
            raise InputError(f"{table} is written by something else. Land it under another name.")
        for each in accepted:
            if (
                each.state == "ingested"
                and each.size < file.size
                and digest_of(copy, each.size) == each.digest
            ):
                raise InputError(
                    "It has grown since it was ingested. Land the new rows under another name. If it was "
                    f"taken in the middle of a row, restore {table} to snapshot {each.after_snapshot} and "
                    "deliver it and the later files again."
                )
        text_columns = [name for name, type_ in columns.items() if type_ == "VARCHAR"]
        staged, skipped = stage(zone, file.key, copy, text_columns)
    except InputError as error:
        landed.refused.append(_set_aside(project, zone, arrival, error))
        return
    with project.database.connection() as db:
        save_arrival(db, arrival)
    landed.run_ids.append(arrival.run_id)
    try:
        written = publish(
            project,
            table,
            _read_unless_written(project, arrival, staged),
            mode="append",
            run_id=arrival.run_id,
        )
    except RejectedError as error:
        record_arrival(project, zone, replace(arrival, state="held"))
        landed.refused.append(f"{file.key}: {error}")
    except InputError as error:
        landed.refused.append(_set_aside(project, zone, arrival, error))
    else:
        record_arrival(project, zone, replace(arrival, state="ingested"))
        notes: dict[str, Any] = {"notes": " ".join(skipped)} if skipped else {}
        project.audit("landing.ingest", "dataq", file=file.key, table=str(table), rows=written.rows, **notes)
        landed.files += 1
        landed.rows[table] += written.rows


def _read_unless_written(project: Project, arrival: Arrival, staged: Path) -> pa.RecordBatchReader:
    """Stream a file's rows, unless another process wrote them after a restart of Postgres freed the zone's lock."""
    file = pq.ParquetFile(staged)

    def batches() -> Iterator[pa.RecordBatch]:
        if _is_written(project, arrival):  # This runs under the table's lock.
            raise UnavailableError("another process has just ingested it.")
        yield from file.iter_batches()

    return pa.RecordBatchReader.from_batches(file.schema_arrow, batches())


def _is_written(project: Project, arrival: Arrival) -> bool:
    writes = history.snapshots(project.lake, arrival.table, after=arrival.after_snapshot)
    return any(write.run_id == arrival.run_id for write in writes)


def _is_rolled_back(project: Project, arrival: Arrival) -> bool:
    """Whether a restore has taken its rows out again. Restores are followed back from the newest."""
    restored_to, undone = math.inf, False
    for write in history.snapshots(project.lake, arrival.table, after=arrival.after_snapshot):
        if write.run_id == arrival.run_id:
            if write.id <= restored_to:
                return False
            undone = True
        elif write.restored_from is not None and write.id <= restored_to:
            restored_to = write.restored_from
    return undone or restored_to <= arrival.after_snapshot


def _set_aside(project: Project, zone: Zone, arrival: Arrival, error: InputError) -> str:
    aside = f"{SET_ASIDE_FOLDER}{arrival.digest[:12]}/{arrival.key}"
    # An alert carries no row's value, and a file has no asset whose metadata could be changed.
    cause = re.sub(r"(?s)(cannot hold) (the|its) value .*", r"\1 its values.", str(error)).replace(
        SCHEMA_CHANGE_HINT, ""
    )
    problem = f"{arrival.key} cannot be ingested, and was set aside: {cause.strip()}"
    # The incident comes first: a file must never be moved unreported.
    record_arrival(project, zone, replace(arrival, state="set_aside", aside_key=aside), problem)
    try:
        zone.files.move(arrival.key, aside)
    except DataQError:  # In a zone that we may only read, it stays where it is and is skipped.
        with project.database.connection() as db:
            save_arrival(db, replace(arrival, state="set_aside"))
    project.audit("landing.set_aside", "dataq", file=arrival.key, to=aside)
    return problem


def _columns(project: Project, table: TableName) -> dict[str, str]:
    with project.lake.writer() as connection:  # The write attaches this one anyway.
        if history.find_table(project.lake, table) is None:
            return {}
        stored = connection.sql(f"FROM {table.sql()}")
        return dict(zip(stored.columns, map(str, stored.types), strict=True))


@contextmanager
def _scratch(project: Project) -> Iterator[Path]:
    """Yield an empty folder. Only the holder of the landing zone's lock uses it."""
    folder = scratch_path(project.state_dir / "spill" / "landing")
    shutil.rmtree(folder.parent, ignore_errors=True)  # A power cut may have left files.
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise UnavailableError(f"{folder} cannot be made: {error.strerror}.") from None
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)

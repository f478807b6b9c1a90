"""What a landing file leaves in Postgres: its state, its edge in lineage, and its incident."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from datetime import datetime
from hashlib import sha256

from dataq_platform.catalog.asset import Description
from dataq_platform.core.reconcile import reconcile
from dataq_platform.core.record import record
from dataq_platform.incidents.system import system_result, worth_recording
from dataq_platform.lake.names import TableName
from dataq_platform.lineage.edge import Edge, EdgeReport
from dataq_platform.project import Project
from dataq_platform.results.result import Result
from dataq_platform.sources.landing.zone import Zone
from dataq_platform.state.database import StateDb

_COLUMNS = "key, digest, size, modified, table_schema, table_name, state, after_snapshot, aside_key"


@dataclass(frozen=True, slots=True)
class Arrival:
    """One version of a landing file, identified by its key and the digest of its content."""

    key: str
    digest: str
    size: int
    modified: datetime
    table_schema: str
    table_name: str
    state: str
    """`pending`, `ingested`, `held` by a suite's checks, or `set_aside`."""
    after_snapshot: int
    """The lake's latest snapshot before this file's write."""
    aside_key: str | None = None

    @property
    def table(self) -> TableName:
        return TableName(self.table_schema, self.table_name)

    @property
    def run_id(self) -> str:
        """The run id of its write."""
        return sha256(f"{self.digest}{self.key}".encode()).hexdigest()[:24] + "-landing"


def arrivals(db: StateDb, keys: list[str]) -> list[Arrival]:
    return [
        Arrival(*row)
        for row in db.execute(f"SELECT {_COLUMNS} FROM landing_file WHERE key = ANY(%s)", [keys])
    ]


def arrivals_in(db: StateDb, state: str) -> list[Arrival]:
    return [
        Arrival(*row) for row in db.execute(f"SELECT {_COLUMNS} FROM landing_file WHERE state = %s", [state])
    ]


def save_arrival(db: StateDb, arrival: Arrival) -> None:
    with db.transaction():
        forget_arrival(db, arrival)
        db.execute(
            f"INSERT INTO landing_file ({_COLUMNS}) VALUES ({', '.join(['%s'] * 9)})", astuple(arrival)
        )


def forget_arrival(db: StateDb, arrival: Arrival) -> None:
    db.execute("DELETE FROM landing_file WHERE (key, digest) = (%s, %s)", [arrival.key, arrival.digest])


LANDING = "dataq:landing"


def record_arrival(project: Project, zone: Zone, arrival: Arrival, problem: str | None = None) -> None:
    """Save state, edge and result in one transaction. Success resolves the failure of an earlier file of that name."""
    file, table = zone.asset(arrival.key), project.lake.asset(arrival.table)

    def store(db: StateDb) -> None:
        earlier = [each for each in arrivals(db, [arrival.key]) if each.state == "set_aside"]
        for each in earlier:
            forget_arrival(db, each)
        save_arrival(db, arrival)
        if problem is None:
            described = (Description(file, kind="file"), Description(table))
            reconcile(db, [EdgeReport("landing:zone", arrival.key, (Edge(file, table),), described)])
        record(db, project.config, worth_recording(db, [_result(project, arrival, problem)]))

    project.database.commit(store)


def record_cleared(project: Project, cleared: Sequence[Arrival]) -> None:
    """End the failures of files that were set aside and have been removed."""
    if cleared:
        with project.database.write() as db:
            for arrival in cleared:
                forget_arrival(db, arrival)
            record(
                db, project.config, worth_recording(db, [_result(project, each, None) for each in cleared])
            )


def _result(project: Project, arrival: Arrival, problem: str | None) -> Result:
    result = system_result(project.lake.asset(arrival.table), LANDING, problem, partition=arrival.key)
    return replace(result, details={"set_aside": arrival.aside_key}) if problem else result

"""The snapshots that expiry must leave, whatever their age."""

from collections.abc import Iterator, Sequence

from dataq_platform.actions.project import Project
from dataq_platform.incidents.evidence.rows import own_check
from dataq_platform.incidents.incident import Incident
from dataq_platform.incidents.store import list_incidents
from dataq_platform.lake import history, rejected
from dataq_platform.lake.landing.ledger import arrivals_in
from dataq_platform.lake.names import TableName
from dataq_platform.results.history import check_history, last_pass
from dataq_platform.results.result import Result
from dataq_platform.times import now

_MOST_RESULTS = 100_000


def needed_snapshots(project: Project) -> set[int]:
    """Return those of unresolved incidents, of held batches, and of landing files that are in doubt."""
    lake = project.lake
    with project.database.connection() as db:
        incidents, pending = list_incidents(db), arrivals_in(db, "pending")
    needed = {
        w.id for each in pending for w in history.snapshots(lake, each.table, after=each.after_snapshot)
    }
    for held in rejected.listed(lake):
        later = history.snapshots(lake, held.batch.change.table, after=held.batch.base)
        needed |= {held.batch.base, *(write.id for write in later)}
    tables = {lake.asset(table).name.casefold(): table for table in history.tables(lake)}
    for incident in incidents:
        in_lake = incident.asset.namespace == lake.namespace
        table = tables.get(incident.asset.name.casefold()) if in_lake else None
        # Damaged history is mended by its expiry, so drift must not hold that up.
        if incident.check != "dataq:drift":
            needed.update(_of_incident(project, incident, table))
    return needed


def _of_incident(project: Project, incident: Incident, table: TableName | None) -> Iterator[int]:
    """Yield what its results saw, and every write of what they read, from the last good one on."""
    results = _since_last_pass(project, incident)
    seen = [snapshot for r in results if isinstance(snapshot := r.details.get("snapshot"), int)]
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

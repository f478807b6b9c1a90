"""Storing what was read from DataQ's own Dagster instance: its code location, and each page of events.

Each event is processed exactly once. Dagster assigns an id before it commits, so a lower id can appear later.
Each kind of event therefore has two cursors: its `head` is the newest id processed, and its `floor` trails
that by minutes. Events above the floor are read again, and those that the ledger in Postgres lists are
skipped.
"""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any, Literal

from dataq_platform.alerts.links import load_links
from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.locks import lock_assets
from dataq_platform.catalog.table_claims import TableClaim, join_due, store_claims
from dataq_platform.core.reconcile import reconcile
from dataq_platform.core.record import record
from dataq_platform.core.retire import retire_missing, sync_suites
from dataq_platform.incidents.system import worth_recording
from dataq_platform.lineage.edge import EdgeReport
from dataq_platform.lineage.runs import AssetRun, store_runs
from dataq_platform.project import Project
from dataq_platform.results.history import only_unjudged
from dataq_platform.results.result import Result
from dataq_platform.sources.dagster.asset import DagsterAsset
from dataq_platform.sources.dagster.dbt_tests import deduplicate_dbt_tests
from dataq_platform.sources.dagster.graph import OWN, join_tables, store_graph
from dataq_platform.sources.openlineage.emit.activity import Activity
from dataq_platform.sources.openlineage.emit.record import emit
from dataq_platform.state.bookmarks import read_bookmark, take_turn, write_bookmark
from dataq_platform.state.database import Database, StateDb, scalar
from dataq_platform.state.locks import lock_names

Cursor = Literal["heads", "floors"]

HISTORY_KINDS = {
    "before": "ASSET_CHECK_EVALUATION",
    "freshness": "FRESHNESS_STATE_CHANGE",
    "observations": "ASSET_OBSERVATION",
}
"""The kinds whose history is read, by their key in its cursor."""
_STORED_LOCATION = "stored location"
_SLOWEST_COMMIT = timedelta(minutes=5)


def new_id_lock(database: Database) -> AbstractContextManager[bool]:
    """Hold this while giving a new instance its id, so that two processes agree on it."""
    return database.lock("dagster:id")


class EventLedger:
    """The ledger of one Dagster instance.

    For each kind that is new to it, a ledger calls `first_id` for the newest id from before `since`.
    """

    def __init__(
        self,
        database: Database,
        instance_id: str,
        kinds: Sequence[str],
        first_id: Callable[[str], int],
        since: datetime,
    ) -> None:
        self._database = database
        self._name = f"dagster:{instance_id}"
        with database.connection() as db:
            known = (read_bookmark(db, self._name) or {}).get("floors", {})
        if not (first := {kind: first_id(kind) for kind in kinds if kind not in known}):
            return
        with database.write() as db:
            lock_names(db, [self._name])
            saved = read_bookmark(db, self._name) or {"floors": {}, "heads": {}}
            if not (new := {kind: id_ for kind, id_ in first.items() if kind not in saved["floors"]}):
                return
            cursors = {which: saved[which] | new for which in ("floors", "heads")}
            write_bookmark(db, self._name, {"since": since.isoformat()} | saved | cursors)
            history = read_bookmark(db, f"{self._name}:history") or {}
            unread = {name: new[kind] + 1 for name, kind in HISTORY_KINDS.items() if kind in new}
            self.save_history_cursor(db, history | unread | {"assets": True})

    def since(self) -> datetime:
        """Return the time before which everything is history."""
        with self._database.connection() as db:
            return datetime.fromisoformat(read_bookmark(db, self._name)["since"])

    def held_runs(self) -> list[str]:
        """Return the runs whose failures wait for the outcome of a retry."""
        with self._database.connection() as db:
            return read_bookmark(db, f"{self._name}:held") or []

    def hold_runs(self, db: StateDb, held: Mapping[str, bool]) -> None:
        if held:
            runs = dict.fromkeys(read_bookmark(db, f"{self._name}:held") or (), True) | dict(held)
            write_bookmark(db, f"{self._name}:held", [run for run, is_held in runs.items() if is_held])

    def cursors(self, which: Cursor) -> dict[str, int]:
        with self._database.connection() as db:
            return dict(read_bookmark(db, self._name)[which])

    def history_cursor(self) -> dict[str, Any]:
        """Return what remains to be read from before DataQ's first start. It is empty once all is read."""
        with self._database.connection() as db:
            return read_bookmark(db, f"{self._name}:history") or {}

    def save_history_cursor(self, db: StateDb, cursor: dict[str, Any]) -> None:
        write_bookmark(db, f"{self._name}:history", cursor)

    def processed(self, ids: Sequence[int]) -> set[int]:
        query = "SELECT storage_id FROM seen_event WHERE stream = %s AND storage_id = ANY(%s::bigint[])"
        with self._database.connection() as db:
            return {row.storage_id for row in db.execute(query, [self._name, ids])}

    def mark_processed(self, db: StateDb, ids: Sequence[int], heads: Mapping[str, int]) -> None:
        """Call this in the transaction that stores the events, before anything else."""
        lock_names(db, [self._name])
        query = "INSERT INTO seen_event SELECT %s, unnest(%s::bigint[]) ON CONFLICT DO NOTHING"
        db.execute(query, [self._name, ids])
        self._advance(db, "heads", heads)

    def advance_floors(self, swept: Mapping[str, int], began: datetime) -> None:
        """Move the floors up after a sweep to `swept`. No event can appear below one that was old when it began."""
        with self._database.write() as db:
            lock_names(db, [self._name])
            query = "SELECT max(storage_id) FROM seen_event WHERE stream = %s AND seen_at < %s"
            if settled := scalar(db, query, [self._name, began - _SLOWEST_COMMIT]):
                heads = read_bookmark(db, self._name)["heads"]
                safe = {
                    kind: min(settled, id_) if id_ < heads[kind] else settled for kind, id_ in swept.items()
                }
                floors = self._advance(db, "floors", safe)
                query = "DELETE FROM seen_event WHERE stream = %s AND storage_id <= %s"
                db.execute(query, [self._name, min(floors.values())])
                self._advance(db, "heads", floors)

    def _advance(self, db: StateDb, which: Cursor, ids: Mapping[str, int]) -> dict[str, int]:
        saved = read_bookmark(db, self._name)
        advanced = {kind: max(id_, ids.get(kind, 0)) for kind, id_ in saved[which].items()}
        write_bookmark(db, self._name, saved | {which: advanced})
        return advanced


@dataclass
class EventPage:
    """A page of Dagster's events, translated into DataQ's terms."""

    results: list[Result] = field(default_factory=list)
    system_results: list[Result] = field(default_factory=list)
    """On check steps and the sensor itself. A pass among these is recorded only if it ends a failure."""
    edge_reports: list[EdgeReport] = field(default_factory=list)
    runs: list[AssetRun] = field(default_factory=list)
    claims: dict[AssetId, TableClaim] = field(default_factory=dict)
    activities: list[Activity] = field(default_factory=list)
    held: dict[str, bool] = field(default_factory=dict)
    """By run: whether its failure waits for a retry."""


def store_location(
    project: Project,
    location: str,
    origin: str,
    assets: Sequence[DagsterAsset],
    names: dict[str, AssetId],
    checks: set[tuple[AssetId, str]],
) -> None:
    """Store the location's assets and edges, and retire its checks that are not among `checks`.

    That locks every suite's table, and each `dataq run` and restart asks for it. So it is not done again within
    the hour, unless something has changed.
    """
    suites = [
        (s.name, s.owner, s.connection, s.location, [c.name for c in s.checks]) for s in project.config.suites
    ]
    envs = [(name, connection.env) for name, connection in project.config.connections.items()]
    facts = [location, origin, assets, sorted(names.items()), sorted(checks), suites, envs]
    digest = hashlib.sha256(repr(facts).encode(errors="replace")).hexdigest()
    with project.database.connection() as db:
        if (
            not take_turn(db, _STORED_LOCATION, timedelta(hours=1))
            and read_bookmark(db, _STORED_LOCATION) == digest
        ):
            return
        write_bookmark(db, _STORED_LOCATION, None)
    commit = project.database.commit
    commit(lambda db: store_graph(db, project, origin, OWN, assets, names))
    commit(lambda db: sync_suites(db, project))
    commit(lambda db: retire_missing(db, [f"dagster:{location}"], checks, before=project.loaded_at))
    commit(lambda db: write_bookmark(db, _STORED_LOCATION, digest))


def store_page(
    project: Project, ledger: EventLedger, page: EventPage, ids: Sequence[int], heads: Mapping[str, int]
) -> list[Result]:
    """Store new events and mark their `ids` as processed, in one transaction. Return the new results."""

    def store(db: StateDb) -> list[Result]:
        ledger.mark_processed(db, ids, heads)
        ledger.hold_runs(db, page.held)
        recorded = _store(db, project, page, alert=True)
        emit(db, project, page.activities)
        return recorded

    return project.database.commit(store)


def store_history_page(project: Project, page: EventPage) -> None:
    """Store events from before DataQ's first start. They do not alert, or replace a verdict."""

    def store(db: StateDb) -> None:
        lock_assets(db, (result.asset for result in page.results))
        unjudged = replace(page, results=only_unjudged(db, page.results), system_results=[])
        _store(db, project, unjudged, alert=False)

    project.database.commit(store)


def incident_links(project: Project, results: Sequence[Result]) -> dict[str, dict[str, str]]:
    """Return the URLs of the incidents of stored results: by Dagster run, then by check and asset."""
    failed = [r for r in results if r.in_dagster and r.status.is_failure and not r.definition]
    by_run: dict[str, dict[str, str]] = {}
    if not failed:
        return by_run
    with project.database.connection() as db:
        links = load_links(db, project.config)
        rows = db.execute(
            """SELECT r.run_id, r.check_name, a.name, i.id FROM result r JOIN asset a ON a.id = r.asset_id
               JOIN asset b USING (group_id) JOIN incident i ON (i.asset_id, i.check_name) = (b.id, r.check_name)
               WHERE (r.suite, r.id) IN (SELECT * FROM unnest(%s::text[], %s::text[])) AND i.status <> 'resolved'""",
            [[r.suite for r in failed], [r.id for r in failed]],
        )
        for run_id, check, asset, incident in rows:
            by_run.setdefault(run_id, {})[f"{check} on {asset}"] = links.incident(incident)
    return by_run


def join_new_tables(project: Project) -> None:
    """Alias Dagster's assets to the tables that they name, where another source has since described those."""
    with project.database.connection() as db:
        due = join_due(db)
    if due:
        project.database.commit(join_tables)


def _store(db: StateDb, project: Project, page: EventPage, *, alert: bool) -> list[Result]:
    lock_assets(db, (each.asset for some in (page.results, page.runs) for each in some))
    reconcile(db, page.edge_reports)
    store_claims(db, page.claims, whole=False)
    join_tables(db)
    store_runs(db, page.runs)
    results = [*deduplicate_dbt_tests(db, page.results), *worth_recording(db, page.system_results)]
    return record(db, project.config, sorted(results, key=lambda result: result.at), alert=alert)

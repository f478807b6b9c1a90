"""Refreshing the other code locations' graphs and owners. What could not be read stays as it was."""

from collections.abc import Sequence

from dataq_platform.core.reconcile import reconcile
from dataq_platform.core.record import record
from dataq_platform.errors import UnavailableError
from dataq_platform.incidents.changes import rebuild_cards
from dataq_platform.incidents.system import system_result, worth_recording
from dataq_platform.lineage.edge import EdgeReport
from dataq_platform.project import Project
from dataq_platform.sources.dagster.api import CodeLocation, read_locations
from dataq_platform.sources.dagster.graph import OTHER, default_identity, store_graph, stored_identities
from dataq_platform.sources.report import SOURCE_CHECK, LoadReport
from dataq_platform.state.bookmarks import read_bookmark, write_bookmark
from dataq_platform.state.database import StateDb

_READ_BEFORE = "dagster_locations"


def pull_dagster(project: Project, url: str, own_key: str, *, expected: bool) -> list[LoadReport]:
    """Return a report for each location. `own_key` is the asset that does this, and marks DataQ's own location.

    If Dagster has never answered, that opens an incident only when it is `expected` to be up.
    """
    problems: list[str] = []
    try:
        locations = read_locations(project, url, problems)
    except UnavailableError as error:
        with project.database.write() as db:
            if expected or read_bookmark(db, _READ_BEFORE) is not None:
                _record_outcome(db, project, own_key, str(error))
        raise
    return store_locations(project, locations, own_key, problems)


def store_locations(
    project: Project, locations: Sequence[CodeLocation], own_key: str, problems: list[str]
) -> list[LoadReport]:
    others = [each for each in locations if all(asset.key != own_key for asset in each.assets or ())]

    def store(db: StateDb) -> list[LoadReport]:
        # A location that was removed has no assets any more.
        removed = set(read_bookmark(db, _READ_BEFORE) or ()) - {each.name for each in locations}
        emptied = [CodeLocation(name, ()) for name in sorted(removed)] if locations else []
        reports = _store(db, project, [each for each in (*others, *emptied) if each.assets is not None])
        if locations and read_bookmark(db, _READ_BEFORE) is None:
            # Incidents from before the first read got their cards without this lineage.
            rebuild_cards(db)
        if locations:
            write_bookmark(db, _READ_BEFORE, [each.name for each in others])
        not_loaded = [
            f"The code location {each.name} is not loaded." for each in others if each.assets is None
        ]
        _record_outcome(db, project, own_key, " ".join(not_loaded + problems) or None)
        return reports

    return project.database.commit(store)


def _store(db: StateDb, project: Project, locations: Sequence[CodeLocation]) -> list[LoadReport]:
    graphs = {
        location.name: [asset for asset in location.assets or () if not asset.key.startswith("dataq/")]
        for location in locations
    }
    assets = [asset for graph in graphs.values() for asset in graph]
    seen = stored_identities(db, project, {key for asset in assets for key in asset.mentioned()})
    declared = {asset.key: asset.identity for asset in assets if asset.identity}
    # Events name such an asset by its key alone.
    aliases = tuple((default_identity(project, key), identity) for key, identity in declared.items())
    reconcile(db, [EdgeReport("dagster", aliases=aliases, complete=False)])
    reports = []
    for name, graph in graphs.items():
        reports.append(report := LoadReport(f"dagster:{name}"))
        report.read.update(assets=len(graph))
        report.count_changes(store_graph(db, project, report.origin, OTHER, graph, seen | declared))
    return reports


def _record_outcome(db: StateDb, project: Project, key: str, problem: str | None) -> None:
    result = system_result(default_identity(project, key), SOURCE_CHECK, problem)
    record(db, project.config, worth_recording(db, [result]))

"""Retiring checks that have left their suite, and deleting assets that only a suite ever named, such as a
misspelt table.
"""

from collections.abc import Collection
from datetime import datetime

from dataq_platform.catalog.asset import Description
from dataq_platform.catalog.groups import roll_up
from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.locks import lock_stored
from dataq_platform.catalog.lookup import find_identities
from dataq_platform.catalog.registry import register
from dataq_platform.core.suites import suite_asset
from dataq_platform.incidents.changes import resolve
from dataq_platform.incidents.store import assets_with_incidents, unresolved_of_checks
from dataq_platform.incidents.system import ERRORS
from dataq_platform.project import Project
from dataq_platform.results.health import refresh_health, worst_verdicts
from dataq_platform.results.standing import LiveCheck, forget_check, live_checks
from dataq_platform.state.bookmarks import read_bookmark, write_bookmark
from dataq_platform.state.database import StateDb


def sync_suites(db: StateDb, project: Project) -> None:
    """Register the suites' assets, and retire the checks that have left dataq.yaml."""
    suites = [(suite, suite_asset(project, suite)) for suite in project.config.targeted_suites]
    envs = {name: connection.env for name, connection in project.config.connections.items()}
    owners = {asset: suite.owner for suite, asset in suites if suite.owner}
    register(
        db,
        (Description(a, suite_owner=owners.get(a, ""), env=envs.get(s.connection or "")) for s, a in suites),
    )
    names = [suite.name for suite in project.config.suites if suite.checks]
    moved = _retire_from(db, project, {*names, *(read_bookmark(db, "suites") or ())})
    write_bookmark(db, "suites", names)
    targets = {stored.id for stored in find_identities(db, (asset for _, asset in suites)).values()}
    former = set(read_bookmark(db, _TARGETS) or ()) - targets
    in_use = _forget_orphans(db, former, before=project.loaded_at)
    write_bookmark(db, _TARGETS, sorted(targets | in_use))
    write_bookmark(db, _UNSETTLED, {"suites": sorted(moved), "assets": sorted(in_use)})


def retire_from_suites(db: StateDb, project: Project) -> None:
    """Finish what `sync_suites` had to leave: the old checks and tables of suites that moved."""
    if (unsettled := read_bookmark(db, _UNSETTLED)) and any(unsettled.values()):
        _retire_from(db, project, {name for name in unsettled["suites"] if project.config.suite(name)})
        _forget_orphans(db, unsettled["assets"], before=project.loaded_at)


def _retire_from(db: StateDb, project: Project, names: set[str]) -> set[str]:
    """Retire the checks that these suites no longer define, and return the suites that must keep some for now.

    A suite that now names another table keeps its old checks until the new table has a verdict. Otherwise a
    typing mistake in a table's name would resolve every incident of the real one.
    """
    # Only its own run knows the tables of a suite with `tables`.
    names = names - {suite.name for suite in project.config.pattern_suites if suite.checks}
    suites = [suite for suite in map(project.config.suite, names) if suite and suite.checks]
    stored = find_identities(db, (suite_asset(project, suite) for suite in suites))
    groups = {s.name: found.group_id for s in suites if (found := stored.get(suite_asset(project, s)))}
    defined = {(suite.name, check.name) for suite in suites for check in suite.checks}
    kept = {(groups.get(suite), check) for suite, check in defined}
    undefined = [check for check in live_checks(db, names) if (check.group_id, check.name) not in kept]
    verdicts = worst_verdicts(db, {groups[check.suite] for check in undefined if check.suite in groups})
    waiting = {
        check
        for check in undefined
        if (check.suite, check.name) in defined and not verdicts.get(groups.get(check.suite, 0))
    }
    retire_checks(db, [c for c in undefined if c not in waiting and c.last_at < project.loaded_at])
    return {check.suite for check in waiting}


def retire_missing(
    db: StateDb, suites: Collection[str], defined: Collection[tuple[AssetId, str]], *, before: datetime
) -> None:
    """Retire the suites' checks that are not `defined`.

    The definitions were read at the time `before`. A check that ran after that comes from newer ones, and
    stays.
    """
    if not (live := [check for check in live_checks(db, suites) if check.last_at < before]):
        return
    stored = find_identities(db, (asset for asset, _ in defined))
    kept = {(stored[asset].group_id, name) for asset, name in defined if asset in stored}
    retire_checks(db, [check for check in live if (check.group_id, check.name) not in kept])


def retire_checks(db: StateDb, gone: Collection[LiveCheck]) -> None:
    lock_stored(db, (check.asset_id for check in gone))
    for check in gone:
        names = [check.name, ERRORS + check.name]
        for name in names:
            forget_check(db, check.asset_id, name)
        for incident in unresolved_of_checks(db, check.group_id, names):
            resolve(db, incident.id, None, "retired")
    refresh_health(db, {check.group_id for check in gone})


_TARGETS, _UNSETTLED = "suite_targets", "suites_unsettled"
# Assets with no sign that their table exists, and with no owner or description.
_UNSEEN = """
SELECT id,
    last_seen >= %(before)s OR EXISTS (SELECT FROM known_check WHERE asset_id = a.id AND NOT retired) AS in_use
FROM asset a
WHERE id = ANY(%(ids)s::bigint[])
    AND num_nonnulls(kind, columns, description, source_owner, admin_owner, admin_description) = 0
    AND NOT EXISTS (SELECT FROM asset WHERE group_id = a.group_id AND id <> a.id)
    AND NOT EXISTS (SELECT FROM edge WHERE upstream_id = a.id)
    AND NOT EXISTS (SELECT FROM edge WHERE downstream_id = a.id)
    AND NOT EXISTS (SELECT FROM asset_run WHERE asset_id = a.id)
    AND NOT EXISTS (SELECT FROM dbt_node WHERE asset_id = a.id)
    AND NOT EXISTS (SELECT FROM result WHERE asset_id = a.id AND status <> 'error' AND kind IS DISTINCT FROM 'system')
"""
_REFERRING_COLUMNS = {
    "verdict": "asset_id",
    "known_check": "asset_id",
    "result": "asset_id",
    "asset_group": "id",
    "asset": "id",
}


def delete_assets(db: StateDb, ids: list[int]) -> None:
    """Delete assets that have no edge, alias or incident."""
    for table, column in _REFERRING_COLUMNS.items():
        db.execute(f"DELETE FROM {table} WHERE {column} = ANY(%s::bigint[])", [ids])


def _forget_orphans(db: StateDb, former: Collection[int], *, before: datetime) -> set[int]:
    """Delete the orphans among suites' former targets, and return those that were still in use at `before`.

    An orphan that an incident refers to is kept, and marked as external.
    """
    lock_stored(db, former)
    unseen = db.execute(_UNSEEN, {"ids": list(former), "before": before}).fetchall()
    with_incidents = assets_with_incidents(db, [row.id for row in unseen])
    if kept := [row.id for row in unseen if row.id in with_incidents and not row.in_use]:
        db.execute("UPDATE asset SET external = true WHERE id = ANY(%s::bigint[])", [kept])
        roll_up(db, kept)
    if gone := [row.id for row in unseen if not (row.id in with_incidents or row.in_use)]:
        delete_assets(db, gone)
    return {row.id for row in unseen if row.in_use}

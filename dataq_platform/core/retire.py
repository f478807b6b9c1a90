"""Retiring checks that have left their suite, and deleting assets that only a suite ever named, such as a
misspelt table.
"""

from collections.abc import Collection, Iterable
from datetime import datetime

from dataq_platform.catalog.asset import Description
from dataq_platform.catalog.groups import roll_up
from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.locks import lock_stored
from dataq_platform.catalog.lookup import find_identity, load_assets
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
    retire_from_suites(db, project, {*names, *(read_bookmark(db, "suites") or ())})
    write_bookmark(db, "suites", names)


def retire_from_suites(db: StateDb, project: Project, names: Collection[str] | None = None) -> None:
    """Retire the checks that dataq.yaml no longer defines.

    A suite that now names another table keeps its old checks until the new table has a verdict. Otherwise a
    typing mistake in a table's name would resolve every incident of the real one.
    """
    suites = [suite for suite in project.config.targeted_suites if suite.checks]
    defined = set()
    for suite in suites:
        asset = suite_asset(project, suite)
        assets, stored = {asset}, find_identity(db, asset)
        if not (stored and worst_verdicts(db, [stored.group_id])[stored.group_id]):
            earlier = load_assets(db, {check.group_id for check in live_checks(db, [suite.name])})
            assets |= {old.identity for old in earlier.values()}
        defined |= {(each, check.name) for each in assets for check in suite.checks}
    # Only its own run knows the tables of a suite with `tables`.
    later = {suite.name for suite in project.config.suites if suite.tables and suite.checks}
    retire_missing(
        db, {*(names or [suite.name for suite in suites])} - later, defined, before=project.loaded_at
    )
    forget_orphan_assets(
        db, [suite_asset(project, s) for s in project.config.targeted_suites], before=project.loaded_at
    )


def retire_missing(
    db: StateDb, suites: Collection[str], defined: Collection[tuple[AssetId, str]], *, before: datetime
) -> None:
    """Retire the suites' checks that are not `defined`.

    The definitions were read at the time `before`. A check that ran after that comes from newer ones, and
    stays.
    """
    groups = {asset: find_identity(db, asset) for asset in {asset for asset, _ in defined}}
    kept = {(stored.group_id, name) for asset, name in defined if (stored := groups[asset])}
    gone = [c for c in live_checks(db, suites) if (c.group_id, c.name) not in kept and c.last_at < before]
    retire_checks(db, gone)


def retire_checks(db: StateDb, gone: Collection[LiveCheck]) -> None:
    lock_stored(db, (check.asset_id for check in gone))
    for check in gone:
        names = [check.name, ERRORS + check.name]
        for name in names:
            forget_check(db, check.asset_id, name)
        for incident in unresolved_of_checks(db, check.group_id, names):
            resolve(db, incident.id, None, "retired")
    refresh_health(db, {check.group_id for check in gone})


_TARGETS = "suite_targets"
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


def forget_orphan_assets(db: StateDb, targets: Iterable[AssetId], *, before: datetime) -> None:
    """Delete the orphans among the suites' former targets. `targets` are the present ones, as read at
    `before`.

    An orphan that an incident refers to is kept, and marked as external.
    """
    current = {stored.id for target in set(targets) if (stored := find_identity(db, target))}
    former = set(read_bookmark(db, _TARGETS) or ())
    lock_stored(db, former - current)
    unseen = db.execute(_UNSEEN, {"ids": list(former - current), "before": before}).fetchall()
    with_incidents = assets_with_incidents(db, [row.id for row in unseen])
    if kept := [row.id for row in unseen if row.id in with_incidents and not row.in_use]:
        db.execute("UPDATE asset SET external = true WHERE id = ANY(%s::bigint[])", [kept])
        roll_up(db, kept)
    if gone := [row.id for row in unseen if not (row.id in with_incidents or row.in_use)]:
        delete_assets(db, gone)
    if (followed := current | {row.id for row in unseen if row.in_use}) != former:
        write_bookmark(db, _TARGETS, sorted(followed))

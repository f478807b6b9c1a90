"""Storing Dagster's asset graph. A location's edges have one origin, with a scope for its definitions."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.lookup import by_dagster_key
from dataq_platform.catalog.table_claims import join_due, store_claims, update_aliases
from dataq_platform.core.reconcile import EdgeChanges, reconcile
from dataq_platform.incidents.changes import recheck_causes
from dataq_platform.incidents.merging import follow_regrouping
from dataq_platform.lineage.edge import EdgeReport
from dataq_platform.lineage.store import scopes_of
from dataq_platform.project import Project
from dataq_platform.sources.dagster.asset import DagsterAsset
from dataq_platform.state.database import StateDb

OWN, OTHER = "", "other:"
"""Scope prefixes for DataQ's own location and for others, since another may have the project's name."""
_ADDED_BY_DAGSTER_DBT = re.compile(r"\Adbt \w+ \S+(?=\n|\Z)|(?<!\s)\s*#### Raw SQL:.*", re.DOTALL)


def parents_scope(side: str, key: str) -> str:
    """The scope of the inputs that a materialization's tags name. It is dropped when definitions are read."""
    return f"{side}parents:{key}"


def written_scope(side: str, key: str) -> str:
    """The scope of the edges from the last materialization's metadata and SQL."""
    return f"{side}written:{key}"


def default_identity(project: Project, key: str) -> AssetId:
    return AssetId(f"dagster://{project.config.project}", key)


def stored_identities(db: StateDb, project: Project, keys: Collection[str]) -> dict[str, AssetId]:
    """Return the identity that each asset key last had, or its default one under `dagster://`."""
    seen = by_dagster_key(db, keys)
    return {key: seen.get(key) or default_identity(project, key) for key in keys}


def store_graph(
    db: StateDb,
    project: Project,
    origin: str,
    side: str,
    assets: Sequence[DagsterAsset],
    names: Mapping[str, AssetId],
) -> EdgeChanges:
    """Replace one location's graph with these assets. Call it inside `Database.write()`."""
    lake = project.config.lake_namespace
    assets = [_without_dagster_dbt_extras(asset) if asset.claim.dbt_id else asset for asset in assets]
    report = EdgeReport(
        origin,
        side,
        assets=tuple(asset.describe(names[asset.key], lake) for asset in assets),
        edges=tuple(edge for asset in assets for edge in asset.edges(names)),
    )
    kept = {written_scope(side, asset.key) for asset in assets}
    prefixes = (parents_scope(side, ""), written_scope(side, ""))
    gone = [EdgeReport(origin, scope) for scope in scopes_of(db, origin) - kept if scope.startswith(prefixes)]
    changes = reconcile(db, [report, *gone])
    outside_lake = [asset for asset in assets if names[asset.key] == default_identity(project, asset.key)]
    store_claims(db, {names[asset.key]: asset.claim for asset in outside_lake}, whole=True)
    join_tables(db)
    return changes


def _without_dagster_dbt_extras(asset: DagsterAsset) -> DagsterAsset:
    """dagster-dbt lists only the documented columns, and adds the model's SQL to its description."""
    return replace(asset, columns=(), description=_ADDED_BY_DAGSTER_DBT.sub("", asset.description or ""))


def join_tables(db: StateDb) -> None:
    """Bring the aliases from Dagster assets to tables up to date, and their incidents with them."""
    if join_due(db):
        added = update_aliases(db)
        follow_regrouping(db)
        if added:  # Like a new edge, a new alias may show that one incident explains another.
            recheck_causes(db)

"""Aliases from Dagster assets to the tables that their metadata names.

That metadata is the asset's "claim". A claim that matches two tables gives no alias.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dataq_platform.catalog.groups import add_aliases, regroup
from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.locks import lock_stored
from dataq_platform.catalog.naming import has_storage_kind
from dataq_platform.state.bookmarks import read_bookmark, write_bookmark
from dataq_platform.state.bulk import as_json
from dataq_platform.state.database import StateDb, scalar
from dataq_platform.state.locks import lock_names

ORIGIN = "dagster:table-metadata"
_BOOKMARK = "table_claims"
_QUOTES = re.compile(r'["`\[\]]')
_CANDIDATES = """
SELECT c.*, (
    SELECT jsonb_agg(jsonb_build_array(a.id, a.group_id, a.namespace, a.name) ORDER BY a.id)
    FROM dbt_node n JOIN asset a ON a.id = n.asset_id WHERE n.unique_id = c.dbt_id AND n.check_name IS NULL
) AS by_id, (
    SELECT jsonb_agg(jsonb_build_array(id, group_id, namespace, name) ORDER BY id) FROM asset
    WHERE reverse(lower(name)) = reverse(lower(c.table_name)) AND id <> c.asset_id
        AND NOT starts_with(namespace, 'dagster://')
) AS by_name FROM table_claim c
"""


@dataclass(frozen=True, slots=True)
class TableClaim:
    """The table that a Dagster asset's metadata names, by dbt unique id or by name and engine."""

    dbt_id: str | None = None
    table_name: str | None = None
    engine: str | None = None

    def is_other_than(self, table: AssetId) -> bool:
        name = (self.table_name or table.name).lower().removeprefix("lake.")
        return bool(self.dbt_id) or not f".{table.name.lower()}".endswith(f".{name}")


class MatchingTable(NamedTuple):
    id: int
    group_id: int
    namespace: str
    name: str


def choose(
    claim: TableClaim, by_id: Sequence[MatchingTable], by_name: Sequence[MatchingTable]
) -> MatchingTable | None:
    """Return the one table that a claim can mean, given those with its dbt id and those with its whole name."""
    name = (claim.table_name or "").lower()
    if by_id:
        # DEV and PROD share their ids, and differ in their names.
        matches = [c for c in by_id if not name or f".{c.name.lower()}".endswith(f".{name}")]
    else:
        matches = [c for c in by_name if "." in name and _matches_engine(claim.engine, c.namespace)]
    return matches[0] if len({candidate.group_id for candidate in matches}) == 1 else None


def _matches_engine(engine: str | None, namespace: str) -> bool:
    if engine is None:
        return not has_storage_kind(namespace, "ducklake")  # An asset in the lake is named by its IO manager.
    return has_storage_kind(namespace, engine)


def store_claims(db: StateDb, claims: Mapping[AssetId, TableClaim], *, whole: bool) -> None:
    """Store claims of registered assets. With `whole` they replace earlier ones; otherwise they add to them."""
    rows = [
        {
            **asset.to_json(),
            "dbt_id": c.dbt_id,
            "table_name": c.table_name and _QUOTES.sub("", c.table_name),
            "engine": c.engine,
        }
        for asset, c in claims.items()
        if c != TableClaim()
    ]
    if not rows:
        return
    facts = ("dbt_id", "table_name", "engine")
    new = ", ".join(f"excluded.{f}" if whole else f"coalesce(excluded.{f}, c.{f})" for f in facts)
    changed = db.execute(
        f"""INSERT INTO table_claim AS c SELECT a.id, dbt_id, table_name, engine
            FROM jsonb_to_recordset(%s::jsonb) s(namespace text, name text, dbt_id text, table_name text, engine text)
            JOIN asset a USING (namespace, name)
            ON CONFLICT (asset_id) DO UPDATE SET (dbt_id, table_name, engine) = ({new})
            WHERE (c.dbt_id, c.table_name, c.engine) IS DISTINCT FROM ({new})""",
        [as_json(rows)],
    ).rowcount
    if changed:
        write_bookmark(db, _BOOKMARK, None)


def join_due(db: StateDb) -> bool:
    """Whether a claim, an asset or a dbt node has been added since the aliases were last updated."""
    fingerprint = _fingerprint(db)
    return fingerprint is not None and fingerprint != read_bookmark(db, _BOOKMARK)


def update_aliases(db: StateDb) -> bool:
    """Add the aliases that claims support and remove the rest. Return whether any was added."""
    lock_names(db, [ORIGIN])
    # Noted first: what another transaction adds meanwhile must make this due again.
    write_bookmark(db, _BOOKMARK, _fingerprint(db))
    wanted = set()
    for row in db.execute(_CANDIDATES).fetchall():
        by_id = [MatchingTable(*table) for table in row.by_id or ()]
        by_name = [MatchingTable(*table) for table in row.by_name or ()]
        if table := choose(TableClaim(row.dbt_id, row.table_name, row.engine), by_id, by_name):
            wanted.add((min(row.asset_id, table.id), max(row.asset_id, table.id)))
    existing = {(row.a, row.b) for row in db.execute("SELECT a, b FROM alias WHERE origin = %s", [ORIGIN])}
    stale = existing - wanted
    lock_stored(db, (end for pair in existing ^ wanted for end in pair))
    db.cursor().executemany(
        "DELETE FROM alias WHERE a = %s AND b = %s AND origin = %s", [(*pair, ORIGIN) for pair in stale]
    )
    regroup(db, [end for pair in stale for end in pair])
    add_aliases(db, wanted - existing, ORIGIN)
    return bool(wanted - existing)


def claimed_dbt_sources(db: StateDb, assets: set[AssetId]) -> dict[AssetId, list[str]]:
    """For each of these assets that has a claim, return the dbt sources that contain its table."""
    rows = db.execute(
        """SELECT a.namespace, a.name, ARRAY(
               SELECT n.source FROM asset twin JOIN dbt_node n ON n.asset_id = twin.id
               WHERE twin.group_id = a.group_id) AS sources
           FROM jsonb_to_recordset(%s::jsonb) s(namespace text, name text) JOIN asset a USING (namespace, name)
           JOIN table_claim c ON c.asset_id = a.id""",
        [as_json(list(assets))],
    )
    return {AssetId(row.namespace, row.name): row.sources for row in rows}


def _fingerprint(db: StateDb) -> str | None:
    fingerprint: str | None = scalar(
        db,
        """SELECT concat_ws(' ', (SELECT count(*) || ' ' || max(id) FROM asset),
               (SELECT count(*) FROM alias WHERE origin <> %s),
               (SELECT count(*) || ' ' || sum(asset_id) FROM dbt_node))
           WHERE EXISTS (SELECT FROM table_claim)""",
        [ORIGIN],
    )
    return fingerprint

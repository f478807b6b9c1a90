"""Writing to the catalog. Call these inside `Database.write()`."""

from collections.abc import Iterable
from dataclasses import fields, replace
from typing import Any

from dataq_platform.catalog.asset import Description, StoredAsset, normalize_owner
from dataq_platform.catalog.groups import regroup, roll_up
from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.locks import lock_assets, lock_stored
from dataq_platform.catalog.naming import match_key, stored_form
from dataq_platform.state.bulk import as_json
from dataq_platform.state.database import StateDb

_FACTS = ("kind", "env", "source_owner", "suite_owner", "description", "tags", "columns", "dagster_key")
_CHANGED = ("a.external AND s.external", "a.exact OR s.exact", *(f"coalesce(s.{f}, a.{f})" for f in _FACTS))
_UP_TO_DATE = f"""
SELECT a.id, a.namespace, a.name, a.group_id FROM jsonb_populate_recordset(NULL::asset, %s::jsonb) s,
    LATERAL (SELECT * FROM asset WHERE namespace = s.namespace AND name = s.name LIMIT 1) a
WHERE a.last_seen > now() - interval '1 minute'
    AND ({", ".join(_CHANGED)}) IS NOT DISTINCT FROM (a.external, a.exact, a.{", a.".join(_FACTS)})
"""
_UPSERT = f"""
WITH given AS (
    SELECT s.*, old.id AS old_id, old.external AS was_external, old.exact AS was_exact
    FROM jsonb_populate_recordset(NULL::asset, %s::jsonb) WITH ORDINALITY s LEFT JOIN LATERAL (
        SELECT id, external, exact FROM asset WHERE namespace = s.namespace AND name = s.name LIMIT 1) old ON true
), updated AS (
    UPDATE asset a SET (external, exact, {", ".join(_FACTS)}, last_seen) = ({", ".join(_CHANGED)}, now())
    FROM given s WHERE a.id = s.old_id AND a.id = ANY(ARRAY(SELECT old_id FROM given))
    RETURNING a.id, a.namespace, a.name, a.group_id, (a.external, a.exact) <> (was_external, was_exact) AS needs_regroup
), new AS (
    INSERT INTO asset (id, group_id, namespace, name, match_key, external, exact, {", ".join(_FACTS)})
    OVERRIDING SYSTEM VALUE
    SELECT new_id, CASE WHEN is_alone THEN new_id END, namespace, name, match_key, external, exact, {", ".join(_FACTS)}
    FROM (SELECT *, nextval('asset_id_seq') AS new_id, count(*) OVER (PARTITION BY match_key) = 1
              AND NOT EXISTS (SELECT FROM asset WHERE match_key = s.match_key OFFSET 0) AS is_alone
          FROM given s WHERE old_id IS NULL ORDER BY ordinality) numbered
    RETURNING id, namespace, name, group_id, group_id IS NULL AS needs_regroup
)
SELECT * FROM updated UNION ALL SELECT * FROM new
"""


def register(db: StateDb, descriptions: Iterable[Description]) -> dict[AssetId, StoredAsset]:
    """Store descriptions of assets, and return each asset's ids under the identity that was passed in.

    An asset is locked and written only if something is new, or its `last_seen` is over a minute old.
    """
    given: dict[AssetId, AssetId] = {}
    merged: dict[AssetId, Description] = {}
    for description in descriptions:
        if description.asset not in given:
            given[description.asset] = stored_form(description.asset)
        asset = given[description.asset]
        merged[asset] = _merge(merged[asset], description) if asset in merged else description
    if not merged:
        return {}
    rows = {asset: _row(asset, description) for asset, description in merged.items()}
    found = db.execute(_UP_TO_DATE, [as_json(list(rows.values()))]).fetchall()
    groups = {row.id: row.group_id for row in found}
    for row in found:
        del rows[AssetId(row.namespace, row.name)]
    if rows:
        lock_assets(db, rows)
        written = db.execute(_UPSERT, [as_json(list(rows.values()))]).fetchall()
        db.note_locked(row.id for row in written)
        groups |= {row.id: row.group_id for row in written}
        groups |= regroup(db, [row.id for row in written if row.needs_regroup])
        roll_up(db, {groups[row.id] for row in written if not row.needs_regroup})
        found += written
    stored = {AssetId(row.namespace, row.name): StoredAsset(row.id, groups[row.id]) for row in found}
    return {asset: stored[stored_as] for asset, stored_as in given.items()}


def _merge(first: Description, second: Description) -> Description:
    values: dict[str, Any] = {f.name: v for f in fields(second) if (v := getattr(second, f.name)) is not None}
    values |= {"external": first.external and second.external, "exact": first.exact or second.exact}
    return replace(first, **values)


def _row(asset: AssetId, description: Description) -> dict[str, Any]:
    row = {fact: value for fact in _FACTS if (value := getattr(description, fact)) is not None}
    row |= {fact: normalize_owner(row[fact]) for fact in ("source_owner", "suite_owner") if fact in row}
    return (
        row
        | asset.to_json()
        | {"match_key": match_key(asset), "external": description.external, "exact": description.exact}
    )


def set_by_admin(db: StateDb, group_id: int, *, owner: str | None, description: str | None) -> None:
    """Override the sources' values. None leaves a field as it is, and an empty string removes the override."""
    lock_stored(db, [group_id])
    db.execute(
        """UPDATE asset SET admin_owner = nullif(coalesce(%s, admin_owner), ''),
               admin_description = nullif(coalesce(%s, admin_description), '') WHERE group_id = %s""",
        [owner and normalize_owner(owner), description, group_id],
    )
    roll_up(db, [group_id])


def release_names(db: StateDb, origin: str, placeholder: str, names: Iterable[str]) -> list[str]:
    """Mark a source's names in a placeholder namespace as external, so that an alias's real name is shown.

    Return the names that were marked. One that another source also uses is not, since it may be another table.
    """
    names = list(names)
    lock_assets(db, (AssetId(placeholder, name) for name in names))
    rows = db.execute(
        """UPDATE asset a SET external = true
           WHERE namespace = %(placeholder)s AND name = ANY(%(names)s)
               AND NOT EXISTS (SELECT FROM dbt_node WHERE asset_id = a.id AND 'dbt:' || source <> %(origin)s)
               AND NOT EXISTS (SELECT FROM alias WHERE a.id IN (alias.a, alias.b) AND origin ~ '^(dbt|sql):')
           RETURNING name""",
        {"origin": origin, "placeholder": placeholder, "names": names},
    )
    return [row.name for row in rows]

"""Reading the catalog."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import fields
from typing import Any

from dataq_platform.catalog.asset import Asset, Columns, StoredAsset
from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.naming import from_uri, match_key, stored_form
from dataq_platform.errors import InputError, NotFoundError, did_you_mean
from dataq_platform.state.bulk import as_json
from dataq_platform.state.database import StateDb, scalar

ASSET_COLUMNS = ", ".join(f"g.{field.name}" for field in fields(Asset))
"""Selected from `asset_group g`, a row of these is `Asset(*row)`."""
NAMED_ASSETS = """jsonb_to_recordset(%s::jsonb) wanted(namespace text, name text), LATERAL (
    SELECT * FROM asset WHERE namespace = wanted.namespace AND name = wanted.name LIMIT 1) a"""
"""After FROM, this gives the rows `a` of `asset` for a JSON list of identities."""
_MOST_MATCHES = 500


def find(db: StateDb, text: str, *, whole: bool = False) -> StoredAsset:
    """Resolve what a person typed: a name, an unambiguous suffix of one, a dbt model, `NAMESPACE#NAME` or a URL.

    Whatever changes state passes `whole`. A suffix must then begin at a dot or a slash, so that `sales` is never
    taken for `product_sales`.
    """
    if "\0" in text:
        raise InputError("No asset has a NUL character in its name.")
    namespace, hash_sign, name = text.partition("#")
    if hash_sign and namespace and name and (stored := find_identity(db, AssetId(namespace, name))):
        return stored
    for matches in _matches(db, text, rows := _ending_in(db, text), whole):
        groups = {row.group_id: f"{row.namespace}#{row.name}" for row in reversed(matches)}
        if len(groups) == 1:
            return StoredAsset(matches[0].id, matches[0].group_id)
        if groups:
            names = "\n  ".join(sorted(groups.values())[:10])
            count = f"at least {len(groups)}" if len(matches) >= _MOST_MATCHES else len(groups)
            raise InputError(f'"{text}" matches {count} assets. Name one of:\n  {names}')
    if "://" in text and not hash_sign and (named := from_uri(text)) and (stored := find_identity(db, named)):
        return stored
    unquoted = db.execute(
        """SELECT min(id) AS id, group_id FROM asset, translate(lower(%s), '"`[]', '') typed
           WHERE right('.' || translate(lower(name), '"`[]', ''), length(typed) + 1) = '.' || typed
           GROUP BY 2 LIMIT 2""",
        [text],
    ).fetchall()
    if len(unquoted) == 1:
        return StoredAsset(*unquoted[0])
    shown = [row.name for row in db.execute("SELECT name FROM asset_group ORDER BY id LIMIT 5000")]
    candidates = {*shown, *(each.rpartition(".")[2] for each in shown)}
    hint = did_you_mean(text, [row.name for row in rows[:5000]], cutoff=0) if text else ""
    hint = hint or did_you_mean(name or text, candidates) or " `dataq assets list` shows them."
    raise NotFoundError(f'There is no asset "{text}".{hint}')


def _ending_in(db: StateDb, text: str) -> list[Any]:
    """Return the rows whose name ends in the text, in any case, or whose Dagster key it is."""
    # Postgres may lower only ASCII letters, so any other letter is compared here.
    backwards = re.sub(r"[^\0-\x7f]", "_", re.sub(r"([\\%_])", r"\\\1", text[::-1])).lower()
    # Each reading has its own limit, so that many loose matches never hide a close one.
    select = "(SELECT id, group_id, namespace, name, dagster_key FROM asset WHERE {} LIMIT {})"
    conditions = ["dagster_key = %s", *["reverse(lower(name)) LIKE %s"] * 4]
    query = " UNION ".join(
        select.format(each, _MOST_MATCHES if text.isascii() else "ALL") for each in conditions
    )
    patterns = [backwards + ending for ending in ("", ".%", "/%", "%")]
    rows = db.execute(f"{query} ORDER BY id", [text, *patterns], prepare=False)
    return [row for row in rows if row.name.lower().endswith(text.lower()) or row.dagster_key == text]


def _matches(db: StateDb, text: str, rows: list[Any], whole: bool) -> Iterator[list[Any]]:
    """Yield what the text may mean, the closest reading first."""
    yield [row for row in rows if row.name == text]
    yield [row for row in rows if row.name.lower() == text.lower()]
    yield [row for row in rows if row.name.lower().endswith((f".{text.lower()}", f"/{text.lower()}"))]
    yield [row for row in rows if row.dagster_key == text]
    yield db.execute(
        """SELECT id, group_id, namespace, name FROM dbt_node JOIN asset ON id = asset_id
           WHERE unique_id ~ '^(model|seed|snapshot)[.]' AND split_part(unique_id, '.', 3) = %s ORDER BY id""",
        [text],
    ).fetchall()
    if text and not whole:
        yield rows


def find_identity(db: StateDb, asset: AssetId) -> StoredAsset | None:
    """Return the row with exactly this name, or else one that a naming rule makes the same asset."""
    return find_identities(db, [asset]).get(asset)


def find_identities(db: StateDb, assets: Iterable[AssetId]) -> dict[AssetId, StoredAsset]:
    """Return what `find_identity` finds of each, in one statement."""
    wanted = list(set(assets))
    rows = db.execute(
        """SELECT place, id, group_id FROM json_array_elements(%s::json) WITH ORDINALITY given(key, place), LATERAL (
               SELECT id, group_id FROM asset WHERE match_key = key ->> 0
               ORDER BY name <> (key ->> 1), namespace <> (key ->> 2), id LIMIT 1) a""",
        [as_json([(match_key(each), each.name, each.namespace) for each in map(stored_form, wanted)])],
    )
    return {wanted[row.place - 1]: StoredAsset(row.id, row.group_id) for row in rows}


def by_dagster_key(db: StateDb, keys: Collection[str]) -> dict[str, AssetId]:
    rows = db.execute(
        "SELECT dagster_key, namespace, name FROM asset WHERE dagster_key = ANY(%s) ORDER BY last_seen, id",
        [list(keys)],
    )
    return {row.dagster_key: AssetId(row.namespace, row.name) for row in rows}


def load_assets(db: StateDb, group_ids: Collection[int]) -> dict[int, Asset]:
    rows = db.execute(
        f"SELECT {ASSET_COLUMNS} FROM asset_group g WHERE id = ANY(%s::bigint[])", [list(group_ids)]
    )
    return {row.id: Asset(*row) for row in rows}


def all_assets(db: StateDb) -> list[Asset]:
    return [
        Asset(*row)
        for row in db.execute(f"SELECT {ASSET_COLUMNS} FROM asset_group g ORDER BY name, namespace")
    ]


def spellings(db: StateDb, group_id: int) -> list[AssetId]:
    """Return every name of an asset, the one that is shown first."""
    rows = db.execute(
        "SELECT namespace, name FROM asset WHERE group_id = %s ORDER BY id <> group_id, id", [group_id]
    )
    return [AssetId(*row) for row in rows]


def columns_of(db: StateDb, group_id: int) -> list[tuple[str, str | None]]:
    """Return the names and types that a source gave most recently."""
    query = "SELECT columns FROM asset WHERE group_id = %s AND columns IS NOT NULL ORDER BY last_seen DESC LIMIT 1"
    return [(name, type_) for name, type_ in scalar(db, query, [group_id]) or []]


def load_asset(db: StateDb, asset_id: int) -> Asset:
    """Accept the id of any of the asset's names, so that links keep working after an alias is added."""
    row = db.execute(
        f"SELECT {ASSET_COLUMNS} FROM asset a JOIN asset_group g ON g.id = a.group_id WHERE a.id = %s",
        [asset_id if 0 < asset_id < 2**63 else 0],
    ).fetchone()
    if row is None:
        raise NotFoundError(f"There is no asset {asset_id}.")
    return Asset(*row)


def all_spellings(db: StateDb) -> list[AssetId]:
    """Return every name of every asset, oldest first."""
    return [AssetId(*row) for row in db.execute("SELECT namespace, name FROM asset ORDER BY id")]


def namespace_columns(db: StateDb, namespace: str) -> dict[str, list[str]]:
    """Return the columns of a namespace's tables, however other sources spell the namespace."""
    prefix = match_key(AssetId(namespace, "0")).removesuffix("0")
    rows = db.execute(
        """SELECT DISTINCT ON (match_key, CASE WHEN exact THEN name END) name, columns FROM asset a
           WHERE starts_with(match_key, %s) AND columns IS NOT NULL
               AND (exact OR NOT EXISTS (
                   SELECT FROM asset WHERE match_key = a.match_key AND exact AND columns IS NOT NULL))
           ORDER BY match_key, CASE WHEN exact THEN name END, last_seen DESC""",
        [prefix],
    )
    return {row.name: [name for name, _ in row.columns] for row in rows}


def columns_by_asset(db: StateDb, namespace: str) -> dict[AssetId, list[str]]:
    """Return the column names of the assets in exactly this namespace, the most recently seen last."""
    query = "SELECT name, columns FROM asset WHERE namespace = %s AND columns IS NOT NULL ORDER BY last_seen"
    return {
        AssetId(namespace, row.name): [name for name, _ in row.columns]
        for row in db.execute(query, [namespace])
    }


def columns_and_aliases(
    db: StateDb, assets: Collection[AssetId]
) -> dict[AssetId, tuple[Columns, tuple[AssetId, ...]]]:
    """Return each asset's columns, and those of its other names that no naming rule would find."""
    rows = db.execute(
        f"""SELECT a.namespace, a.name, a.columns, (
                SELECT jsonb_agg(jsonb_build_array(namespace, name) ORDER BY id) FROM asset
                WHERE group_id = a.group_id AND match_key <> a.match_key) AS others
            FROM {NAMED_ASSETS}""",
        [as_json(list(assets))],
    )
    return {
        AssetId(row.namespace, row.name): (
            tuple((name, type_) for name, type_ in row.columns or ()),
            tuple(AssetId(*other) for other in row.others or ()),
        )
        for row in rows
    }


def identity_of(db: StateDb, asset_id: int) -> AssetId:
    return AssetId(*db.execute("SELECT namespace, name FROM asset WHERE id = %s", [asset_id]).fetchall()[0])


def user_datasets(db: StateDb) -> dict[int, bool]:
    """Map the group of each table, view and file to whether it has lineage. DataQ's own are left out."""
    rows = db.execute(
        """SELECT id, linked FROM asset_group WHERE NOT external AND kind IN ('table', 'view', 'file')
               AND NOT (starts_with(namespace, 'dagster://') AND name ~ '^(dataq|sensors|schedules)/')
               AND NOT (starts_with(namespace, 'ducklake://') AND starts_with(name, 'dataq.'))"""
    )
    return {row.id: row.linked for row in rows}

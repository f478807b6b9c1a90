"""Locking assets, so that one transaction at a time changes an asset's names, checks, incidents and health.

An asset is locked under the match keys of all its spellings. So a name can be locked before it is stored, and
two assets cannot be joined while anyone works on either.
"""

from collections.abc import Collection, Iterable
from functools import lru_cache

from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.naming import match_key, stored_form
from dataq_platform.errors import InputError
from dataq_platform.state.database import StateDb
from dataq_platform.state.locks import lock_names

_SPELLINGS = """
SELECT member.id, member.match_key FROM (
    SELECT group_id FROM unnest(%s::text[]) key, LATERAL (SELECT group_id FROM asset WHERE match_key = key OFFSET 0) a
    UNION SELECT (SELECT group_id FROM asset WHERE id = wanted) FROM unnest(%s::bigint[]) wanted
) own, LATERAL (SELECT id, match_key FROM asset WHERE group_id = own.group_id OFFSET 0) member"""


def lock_assets(db: StateDb, assets: Iterable[AssetId], also: Collection[str] = ()) -> None:
    """Lock assets by name, and in the same step the locks in `also`."""
    lock_match_keys(db, {key for asset in set(assets) if (key := _key(asset))}, also)


@lru_cache(maxsize=4096)
def _key(asset: AssetId) -> str | None:
    try:
        return match_key(stored_form(asset))
    except InputError:  # Such a name cannot be stored, which `register` says.
        return None


def lock_match_keys(db: StateDb, keys: Iterable[str], also: Collection[str] = ()) -> None:
    _lock(db, [key for key in keys if key not in db.locked], [], also)


def lock_stored(db: StateDb, ids: Iterable[int]) -> None:
    """Lock assets by the id of any spelling, such as the group's own."""
    _lock(db, [], [id_ for id_ in ids if id_ not in db.locked], ())


def _lock(db: StateDb, keys: list[str], ids: list[int], also: Collection[str]) -> None:
    taken: set[str] = set()
    while keys or ids:  # Assets may be joined while this waits, and then have more keys.
        spellings = db.execute(_SPELLINGS, [keys, ids]).fetchall()
        if (wanted := {*keys, *(row.match_key for row in spellings)}) <= taken:
            db.note_locked(row.id for row in spellings)
            break
        lock_names(db, [*wanted, *also])
        taken |= wanted
    lock_names(db, also)

"""Locking assets, so that one transaction at a time changes an asset's names, checks, incidents and health.

An asset is locked under the match keys of all its spellings. So a name can be locked before it is stored, and
two assets cannot be joined while anyone works on either.
"""

from collections.abc import Collection, Iterable

from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.naming import match_key, stored_form
from dataq_platform.errors import InputError
from dataq_platform.state.database import StateDb
from dataq_platform.state.locks import lock_names


def lock_assets(db: StateDb, assets: Iterable[AssetId], also: Collection[str] = ()) -> None:
    """Lock assets by name, and in the same step the locks in `also`."""
    lock_names(db, also, filter(None, map(_key, set(assets))))


def _key(asset: AssetId) -> str | None:
    try:
        return match_key(stored_form(asset))
    except InputError:  # Such a name cannot be stored, which `register` says.
        return None


def lock_stored(db: StateDb, ids: Iterable[int]) -> None:
    """Lock assets by the id of any spelling, such as the group's own."""
    lock_names(db, (), ids=ids)

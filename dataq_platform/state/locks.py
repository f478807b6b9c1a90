"""Locks that last until a transaction ends. docs/architecture.md says what each one protects.

Each is a row of the table `lock`, since Postgres has room for only a few thousand advisory locks at once.
"""

from collections.abc import Iterable

from dataq_platform.state.bulk import as_json
from dataq_platform.state.database import StateDb, scalar

_TAKE = """SELECT take_locks(ARRAY(SELECT jsonb_array_elements_text(j -> 0)),
    ARRAY(SELECT jsonb_array_elements_text(j -> 1)), ARRAY(SELECT jsonb_array_elements_text(j -> 2)::bigint))
    FROM CAST(%s AS jsonb) j"""


def lock_names(db: StateDb, names: Iterable[str], keys: Iterable[str] = (), ids: Iterable[int] = ()) -> None:
    """Lock names, and in the same step the assets with these match keys or ids."""
    wanted = [[each for each in set(some) if each not in db.locked] for some in (names, keys, ids)]
    if any(wanted):
        spellings = scalar(db, _TAKE, [as_json(wanted)])
        db.note_locked([*wanted[0], *wanted[1], *(spellings or ())])

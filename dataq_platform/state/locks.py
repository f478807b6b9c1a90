"""Locks that last until a transaction ends. docs/architecture.md says what each one protects.

Each is a row of the table `lock`, since Postgres has room for only a few thousand advisory locks at once.
"""

from collections.abc import Iterable

from dataq_platform.state.bulk import storable
from dataq_platform.state.database import StateDb

# This locks each row without changing it. All take them in one order, so two such statements never deadlock.
_TAKE = """INSERT INTO lock SELECT DISTINCT hashtextextended(name, 0) FROM unnest(%s::text[]) name ORDER BY 1
    ON CONFLICT (key) DO UPDATE SET key = excluded.key WHERE false"""


def lock_names(db: StateDb, names: Iterable[str]) -> None:
    if wanted := [name for name in set(names) if name not in db.locked]:
        db.execute(_TAKE, [list(map(storable, wanted))])
        db.note_locked(wanted)

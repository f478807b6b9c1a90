"""Searching and filtering the catalog, least healthy first.

The SQL expressions here must match those of the indexes on `asset_group` exactly, or Postgres ignores them.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

from dataq_platform.catalog.asset import Asset, State, normalize_owner
from dataq_platform.catalog.environments import other_environments
from dataq_platform.catalog.lookup import ASSET_COLUMNS
from dataq_platform.state.database import StateDb, scalar
from dataq_platform.state.pages import Page, capped_count, distinct_values, page_of, read_cursor

Band = Literal["failing", "degraded", "healthy", "unchecked"]
"""A range of the health number."""
FACETS = ("owner", "env", "namespace")

_FAILING_BELOW = 75
_HEALTH = "coalesce(g.health, 101)"
_ORDER = 'g.rank, left(g.name, 200) COLLATE "C", g.id'
_IN_BAND = {
    "failing": f"{_HEALTH} < {_FAILING_BELOW}",
    "degraded": f"{_HEALTH} >= {_FAILING_BELOW} AND {_HEALTH} < 100",
    "healthy": f"{_HEALTH} >= 100 AND {_HEALTH} < 101",
    "unchecked": f"{_HEALTH} >= 101",
}
_IN_STATE: dict[State, str] = {
    "failing": "g.rank < 200",
    "degraded": "g.rank >= 200 AND g.rank < 400",
    "unknown": "g.rank >= 400 AND g.rank < 600",
    "stale": "g.last_state = 'healthy' AND g.stale_at < now()",
    "healthy": "g.rank >= 600 AND g.rank < 800 AND coalesce(g.stale_at >= now(), true)",
    "unchecked": "g.rank >= 800",
}
_MATCHES = "g.words @@ %(words)s::tsquery"
_FIRST_ROWS = 500
_LARGEST_BATCH = 2000
_MAX_FACET_VALUES = 200


@dataclass(frozen=True, slots=True)
class Filters:
    search: str = ""
    """Each word must begin a word of one of the asset's names, or of its description."""
    health: Band | None = None
    owner: str | None = None
    env: str | None = None
    namespace: str | None = None
    has_lineage: bool | None = None
    state: State | None = None


def browse(
    db: StateDb, filters: Filters, *, cursor: str | None, limit: int, one_per_family: bool = False
) -> Page[Asset]:
    """With `one_per_family`, a table that is in several environments is listed only for the least healthy."""
    after = read_cursor(cursor, float, str, int)
    values = _values(db, filters)
    assets = batch = _read(db, filters, values, after, size := limit + 1)
    if one_per_family:
        assets = _least_healthy(db, filters, values, batch)
        while len(assets) <= limit and len(batch) == size:
            size = min(2 * size, _LARGEST_BATCH)
            batch = _read(db, filters, values, _cursor_values(batch[-1]), size)
            assets += _least_healthy(db, filters, values, batch)
    return page_of(assets, limit, _cursor_values)


def matching(db: StateDb, filters: Filters, group_ids: Collection[int]) -> set[int]:
    """Return those of these assets that the filters let through."""
    return _matching(db, filters, _values(db, filters), group_ids)


def _matching(db: StateDb, filters: Filters, values: dict[str, Any], group_ids: Collection[int]) -> set[int]:
    values = values | {"ids": list(group_ids)}
    where = ["g.id = ANY(%(ids)s::bigint[])", *_conditions(filters), _MATCHES if values["words"] else "true"]
    query = f"SELECT id FROM asset_group g WHERE {' AND '.join(where)}"
    return {row.id for row in db.execute(query, values, prepare=False)}


def _values(db: StateDb, filters: Filters) -> dict[str, Any]:
    search = filters.search.replace("\0", " ")
    words = scalar(db, "SELECT search_words(%s)", [search])[:20] if search else []
    return {
        "words": " & ".join(f"'{word}':*" for word in words),
        "owner": filters.owner and normalize_owner(filters.owner),
        "env": filters.env,
        "namespace": filters.namespace,
        "linked": filters.has_lineage,
    }


def _read(
    db: StateDb, filters: Filters, values: dict[str, Any], after: list[Any] | None, limit: int
) -> list[Asset]:
    values = values | dict(zip(("health", "name", "id"), after or (), strict=False))
    where = [*_conditions(filters), f"({_ORDER}) > (%(health)s, %(name)s, %(id)s)" if after else "true"]
    clauses = f"WHERE {' AND '.join(where)} ORDER BY {_ORDER}"

    def read(source: str) -> list[Asset]:
        query = f"SELECT {ASSET_COLUMNS} FROM {source} LIMIT {limit}"
        return [Asset(*row) for row in db.execute(query, values, prepare=False)]

    if not values["words"]:
        return read(f"asset_group g {clauses}")
    # A common word fills the page from the first rows in sort order. For a rare one, use the word index.
    first_rows = f"(SELECT * FROM asset_group g {clauses} LIMIT {_FIRST_ROWS}) g"
    assets = read(f"{first_rows} WHERE {_MATCHES} ORDER BY {_ORDER}")
    if len(assets) == limit:
        return assets
    return read(f"(SELECT * FROM asset_group g WHERE {_MATCHES} OFFSET 0) g {clauses}")


def _least_healthy(db: StateDb, filters: Filters, values: dict[str, Any], assets: list[Asset]) -> list[Asset]:
    """Drop each asset whose table is listed earlier, for another environment."""
    others = other_environments(db, [asset.id for asset in assets])
    earlier = {
        asset.id: {other.id for other in others[asset.id] if _cursor_values(other) < _cursor_values(asset)}
        for asset in assets
    }
    listed = _matching(db, filters, values, set().union(*earlier.values()))
    return [asset for asset in assets if not earlier[asset.id] & listed]


def _conditions(filters: Filters) -> list[str]:
    conditions = [
        f'g.{facet} IS NOT NULL AND left(g.{facet}, 300) COLLATE "C" = left(%({facet})s, 300)'
        for facet in FACETS
        if getattr(filters, facet)
    ]
    conditions += [_IN_BAND[filters.health]] if filters.health else []
    conditions += [_IN_STATE[filters.state]] if filters.state else []
    return conditions + ["g.linked = %(linked)s"] * (filters.has_lineage is not None)


def _cursor_values(asset: Asset) -> list[Any]:
    return [asset.rank, asset.name[:200], asset.id]


def state_counts(db: StateDb) -> dict[str, int]:
    order = {name: "stale_at" if name == "stale" else "rank" for name in _IN_STATE}
    return {
        name: capped_count(db, f"asset_group g WHERE {condition} ORDER BY {order[name]}")
        for name, condition in _IN_STATE.items()
    }


def some_names(db: StateDb) -> list[str]:
    """Return names to offer in a form: all of a small catalog, and the least healthy of a large one."""
    rows = db.execute(f"SELECT name FROM asset_group g ORDER BY {_ORDER} LIMIT {_FIRST_ROWS}")
    return sorted({row.name for row in rows})


def facet_values(db: StateDb) -> dict[str, list[str]]:
    return {
        facet: distinct_values(
            db, "asset_group", f'left({facet}, 300) COLLATE "C"', f"{facet} IS NOT NULL", _MAX_FACET_VALUES
        )
        for facet in FACETS
    }

"""Walking the graph from an asset, with one query per level, so that the cost depends only on the part visited."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from dataq_platform.catalog.asset import Asset
from dataq_platform.catalog.lookup import columns_of, find, load_assets
from dataq_platform.errors import NotFoundError, did_you_mean
from dataq_platform.lineage.edge import ALL, Edge, column_key
from dataq_platform.lineage.extent import Extent
from dataq_platform.lineage.store import linked_columns, list_edges
from dataq_platform.state.database import StateDb

Direction = Literal["upstream", "downstream"]
MAX_ASSETS = 100_000


@dataclass(frozen=True)
class Walk:
    depths: dict[int, int]
    """The groups that are or may be reached, without the start, and their distance."""
    columns: dict[int, set[str]]
    """The columns that are or may be reached in each, by `column_key`."""
    certain: dict[int, set[str]]
    """The part of `columns` that column lineage shows to be reached."""
    truncated: bool

    def reaches(self, group_id: int, columns: Collection[str] = ()) -> bool:
        """Whether the walk came to the asset, and to one of these columns if any are given."""
        reached = self.columns.get(group_id, set())
        wanted = set(map(column_key, columns))
        return group_id in self.depths and (not wanted or ALL in reached or bool(reached & wanted))

    def extent(self, group_id: int) -> Extent:
        return Extent.of(self.columns[group_id], self.certain.get(group_id, set()))


@dataclass
class Link:
    """What is known of the columns between one asset and one neighbour. Pairs are the near and the far column."""

    downstream: bool
    pairs: set[tuple[str, str]] = field(default_factory=set)
    possible: set[tuple[str, str]] = field(default_factory=set)
    influences: set[str] = field(default_factory=set)
    described: bool = False
    """Whether the upstream columns are known. If not, a `*` may copy them and leave no column edge."""
    reported: bool = False
    """Whether a source gave the edge."""
    mapped: bool = False
    """Whether a source gave column edges. A column link made by hand says nothing of the other columns."""

    jobs: dict[str, bool] = field(default_factory=dict)
    """Whether each OpenLineage job that makes the edge names any column."""

    @property
    def _explained(self) -> bool:
        return bool(self.influences and self.described)

    def certainly(self, columns: set[str]) -> set[str]:
        # A filter or a join decides which rows there are, and so touches every column.
        if ALL in columns or (self.downstream and columns & self.influences):
            return {ALL}
        return {far for near, far in self.pairs if near in columns}

    def possibly(self, columns: set[str]) -> set[str]:
        traced = self.mapped or self._explained or self.possible if self.reported else self.pairs
        if not (traced and all(self.jobs.values())):
            return {ALL}
        reached = self.certainly(columns)
        for source, target in self.possible:
            if (source, target) == (ALL, ALL):
                reached |= columns
            elif self.downstream and (source == ALL or source in columns):
                reached.add(target or ALL)
            elif not self.downstream and (target in columns or (source, target) == (ALL, "")):
                reached.add(source)
        return reached

    def as_cause(self, columns: set[str]) -> set[str]:
        """Return where upstream a fault in these columns may come from, which includes filters and joins."""
        return self.certainly(columns) | self.influences if self.pairs or self._explained else {ALL}


def walk(
    db: StateDb,
    start: int,
    direction: Direction,
    *,
    columns: Collection[str] = (),
    depth: int | None = None,
    limit: int = MAX_ASSETS,
    assume: bool = False,
) -> Walk:
    """Walk from a group, or from some of its columns, to all that is or may be reached.

    `assume` is for a walk upstream in search of a cause. It includes the columns that filter or join.
    """
    links: dict[int, list[tuple[int, Link]]] = {}

    def spread(follow: Callable[[Link, set[str]], set[str]]) -> Walk:
        frontier = {start: set(map(column_key, columns)) or {ALL}}
        seen: dict[int, set[str]] = defaultdict(set, {start: set(frontier[start])})
        depths: dict[int, int] = {}
        level, truncated = 0, False
        while frontier and not truncated:
            level += 1
            if unread := [group for group in frontier if group not in links]:
                links.update((group, []) for group in unread)
                for near, far, link in read_links(db, unread, direction, by_column=bool(columns)):
                    links[near].append((far, link))
            following: dict[int, set[str]] = defaultdict(set)
            steps = [(far, group, link) for group in frontier for far, link in links[group]]
            for far, near, link in sorted(steps, key=lambda step: step[:2]):
                new = follow(link, frontier[near]) - seen[far]
                if not new or ALL in seen[far] or (near == far and not link.pairs):
                    continue
                if far != start and far not in depths:
                    if len(depths) >= limit or (depth is not None and level > depth):
                        truncated = True
                        break
                    depths[far] = level
                seen[far] |= new
                following[far] |= new
            frontier = following
        reached = {group: seen[group] for group in depths}
        return Walk(depths, reached, reached, truncated)

    sure = spread(Link.certainly)
    if not columns:
        return sure
    wide = spread(Link.as_cause if assume else Link.possibly)
    if assume:
        return Walk(wide.depths, wide.columns, sure.columns, wide.truncated)
    # Under the limit, what is certain comes first.
    others = [group for group in wide.depths if group not in sure.depths]
    room = limit - len(sure.depths)
    depths = sure.depths | {group: wide.depths[group] for group in others[:room]}
    reached = {g: wide.columns.get(g, set()) | sure.columns.get(g, set()) for g in depths}
    return Walk(depths, reached, sure.columns, sure.truncated or wide.truncated or len(others) > room)


def read_links(
    db: StateDb, groups: list[int], direction: Direction, *, by_column: bool
) -> Iterator[tuple[int, int, Link]]:
    near, far = ("upstream", "downstream") if direction == "downstream" else ("downstream", "upstream")
    # OFFSET 0 keeps these as index look-ups, whatever the planner's statistics say.
    rows = db.execute(
        f"""SELECT wanted.id AS near, (SELECT group_id FROM asset WHERE id = e.{far}_id) AS far,
                e.{near}_column AS near_column, e.{far}_column AS far_column, e.influences,
                e.possible, e.origin <> 'manual:user' AS reported,
                CASE WHEN starts_with(e.origin, 'openlineage:') THEN e.origin || e.scope END AS job,
                CASE WHEN %(by_column)s AND e.influences <> '{{}}' THEN EXISTS (
                    SELECT FROM asset WHERE columns IS NOT NULL
                        AND group_id = (SELECT group_id FROM asset WHERE id = e.upstream_id) OFFSET 0)
                END AS described
            FROM unnest(%(groups)s::bigint[]) wanted(id),
                LATERAL (SELECT id FROM asset WHERE group_id = wanted.id OFFSET 0) a,
                LATERAL (SELECT * FROM edge
                    WHERE {near}_id = a.id AND (%(by_column)s OR {near}_column = '') OFFSET 0) e
            ORDER BY 2""",
        {"groups": groups, "by_column": by_column},
    )
    links: dict[tuple[int, int], Link] = defaultdict(lambda: Link(direction == "downstream"))
    for row in rows:
        link = links[row.near, row.far]
        if row.near_column:
            link.pairs.add((column_key(row.near_column), column_key(row.far_column)))
            link.mapped |= row.reported
        link.reported |= row.reported
        if row.job:
            link.jobs[row.job] = link.jobs.get(row.job) or bool(row.near_column or row.influences)
        link.possible.update((column_key(source), column_key(target)) for source, target in row.possible)
        link.described |= bool(row.described)
        link.influences.update(map(column_key, row.influences))
    return ((near_id, far_id, link) for (near_id, far_id), link in links.items())


_COLUMNS_LISTED = 20


@dataclass(frozen=True, slots=True)
class Reached:
    asset: Asset
    depth: int
    extent: Extent

    def to_json(self) -> dict[str, Any]:
        return self.asset.to_json() | {"depth": self.depth} | self.extent.to_json()


@dataclass(frozen=True, slots=True)
class Trace:
    start: Asset
    direction: Direction
    column: str | None
    reached: tuple[Reached, ...]
    truncated: bool

    def to_json(self) -> dict[str, Any]:
        return {"assets": [item.to_json() for item in self.reached], "truncated": self.truncated}


def trace(
    db: StateDb, name: str, direction: Direction, *, column: str | None = None, depth: int | None = None
) -> Trace:
    group = find(db, name).group_id
    start = load_assets(db, [group])[group]
    if column is not None:
        require_column(db, start, column)
    walked = walk(db, group, direction, columns=[column] if column else (), depth=depth)
    assets = load_assets(db, walked.depths)
    reached = [Reached(assets[g], level, walked.extent(g)) for g, level in walked.depths.items()]
    reached.sort(key=lambda item: (item.depth, item.asset.name, item.asset.namespace))
    return Trace(start, direction, column, tuple(reached), walked.truncated)


def require_column(db: StateDb, asset: Asset, column: str) -> None:
    """Refuse a column that the asset is known not to have, since an empty result would suggest no impact."""
    if described := [name for name, _ in columns_of(db, asset.id)]:
        names = {*described, *linked_columns(db, asset.id)}
        if column_key(column) not in map(column_key, names):
            listed = ", ".join(described[:_COLUMNS_LISTED]) + ", …" * (len(described) > _COLUMNS_LISTED)
            hint = did_you_mean(column, names) or f" It has: {listed}"
            raise NotFoundError(f'{asset.name} has no column "{column}".{hint}')


def edges_of(db: StateDb, traced: Trace) -> list[Edge]:
    """Return the edges among what a walk reached: between columns where it went by column."""
    groups = [traced.start.id, *(item.asset.id for item in traced.reached)]
    tables = list_edges(db, among=groups)
    if not traced.column:
        return tables
    wanted = {item.asset.identity: item.extent.columns for item in traced.reached}
    wanted[traced.start.identity] = (column_key(traced.column),)
    pairs = [
        edge
        for edge in list_edges(db, columns=True, among=groups)
        if all(
            not wanted[asset] or column_key(column) in wanted[asset]
            for asset, column in zip((edge.upstream, edge.downstream), edge.columns or (), strict=True)
        )
    ]
    for edge in tables:
        if not wanted[edge.downstream]:
            filters = [name for name in edge.influences if column_key(name) in wanted[edge.upstream]]
            pairs += [Edge(edge.upstream, edge.downstream, (name, "")) for name in filters]
            pairs += [] if wanted[edge.upstream] else [edge]
    # Where no column edge shows the way to an asset, the table edge does.
    drawn = {(edge.upstream, edge.downstream) for edge in pairs}
    possible = {item.asset.identity for item in traced.reached if item.extent.possible}
    return pairs + [
        e
        for e in tables
        if getattr(e, traced.direction) in possible and (e.upstream, e.downstream) not in drawn
    ]

"""Which incidents lie upstream of which. A set of incidents is a number with one bit for each."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, reduce
from operator import or_

from dataq_platform.catalog.lookup import columns_of
from dataq_platform.incidents.incident import Incident
from dataq_platform.lineage.ancestry import Column, column_sources, inherited, neighbours
from dataq_platform.lineage.edge import ALL, column_key
from dataq_platform.results.result import RESERVED
from dataq_platform.state.database import StateDb


def lead_order(incident: Incident) -> tuple[object, ...]:
    """Order the incidents of one load: the worst first, and a person's check before a monitor."""
    return -incident.severity.rank, incident.check.startswith(RESERVED), incident.id


class Upstream:
    """Answers for any of the `effects`, from one reading of the graph above them all."""

    def __init__(self, db: StateDb, effects: Collection[Incident], candidates: Sequence[Incident]) -> None:
        self.columns: Callable[[int], set[str]] = cache(
            lambda group: {column_key(name) for name, _ in columns_of(db, group)}
        )
        """An asset's columns, case-folded."""
        parents = neighbours(db, (effect.group_id for effect in effects), "upstream")
        self._on: dict[int, list[Incident]] = defaultdict(list)
        for incident in sorted((i for i in candidates if i.group_id in parents), key=lead_order):
            self._on[incident.group_id].append(incident)
        # An asset has more broken assets above it than any of those has, so this order puts causes first.
        broken = {group: 1 << number for number, group in enumerate(self._on)}
        level = {g: bits.bit_count() for g, bits in inherited(parents, lambda g: broken.get(g, 0)).items()}
        self._incidents = sorted(
            (incident for some in self._on.values() for incident in some),
            key=lambda incident: (level[incident.group_id], *lead_order(incident)),
        )
        self._bit = {incident.id: 1 << number for number, incident in enumerate(self._incidents)}
        self._above = inherited(parents, lambda group: self._reached((group, ALL)))

        of_columns = sum(self._bit[incident.id] for incident in self._incidents if incident.columns)
        starts = (column for e in effects if self._above[e.group_id] & of_columns for column in _columns(e))
        sources = column_sources(db, starts, {g for g in parents if g in broken or level[g]})
        self._by_column = inherited(sources, self._reached)
        self._untraced = inherited(sources, lambda column: self._reached(column) * (column[1] == ALL))

    def _reached(self, column: Column) -> int:
        group, name = column
        hit = (i for i in self._on.get(group, ()) if name == ALL or column in _columns(i))
        return sum(self._bit[incident.id] for incident in hit)

    def candidates_for(self, effect: Incident) -> Iterator[Incident]:
        """Yield the incidents upstream of one, the furthest first, and then those on its own asset."""
        bits = self._above[effect.group_id]
        while bits:
            bits ^= (lowest := bits & -bits)
            if (incident := self._incidents[lowest.bit_length() - 1]).group_id != effect.group_id:
                yield incident
        yield from self._on[effect.group_id]

    def feeds(self, cause: Incident, effect: Incident) -> bool:
        """Whether a column of the effect may come from one of the cause. Both must have columns."""
        return bool(reduce(or_, map(self._by_column.__getitem__, _columns(effect))) & self._bit[cause.id])

    def is_untraced(self, cause: Incident, effect: Incident) -> bool:
        """Whether some way from the cause to the effect has no column lineage. Both must have columns."""
        return bool(reduce(or_, map(self._untraced.__getitem__, _columns(effect))) & self._bit[cause.id])


def _columns(incident: Incident) -> list[Column]:
    return [(incident.group_id, column_key(name)) for name in incident.columns]

"""What a lineage source reports."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from dataq_platform.catalog.asset import Description
from dataq_platform.catalog.identity import AssetId

ALL = "*"
"""Stands for every column of an asset."""


def column_key(name: str) -> str:
    """Return a key that is equal for spellings of a column that differ only by quotes or case."""
    if len(name) > 2 and name[0] + name[-1] in ('""', "``", "[]"):
        name = name[1:-1].replace(name[-1] * 2, name[-1])
    return name.casefold()


@dataclass(frozen=True, slots=True)
class Edge:
    """Data flows from `upstream` to `downstream`.

    Example:
        Edge(orders, revenue)
        Edge(orders, revenue, columns=("amount", "total"))
    """

    upstream: AssetId
    downstream: AssetId
    columns: tuple[str, str] | None = None
    """The upstream and the downstream column; None for an edge between tables."""
    note: str | None = None
    influences: tuple[str, ...] = ()
    """Upstream columns that only filter or join."""
    origin: str = ""
    """The source that reported it, as `type:name`. Set only on edges loaded from the database."""
    seen_at: datetime | None = None
    """When the query or run behind it happened. By default, when it was first stored."""
    possible: tuple[tuple[str, str], ...] = ()
    """On a table edge, upstream columns and the downstream columns that they may reach.

    `*` first is any column. `*` second is the column of the same name, and an empty name is the whole table.
    """

    def to_json(self) -> dict[str, Any]:
        ends = [self.upstream.to_json(), self.downstream.to_json()]
        for end, column in zip(ends, self.columns or (), strict=False):
            end["column"] = column
        return {
            "upstream": ends[0],
            "downstream": ends[1],
            "origin": self.origin,
            "note": self.note,
            "influences": list(self.influences),
        }


@dataclass(frozen=True, slots=True)
class EdgeReport:
    """What one source reports for one scope, which is the whole source or a part of it such as a job."""

    origin: str
    """`type:name`."""
    scope: str = ""
    edges: tuple[Edge, ...] = ()
    assets: tuple[Description, ...] = ()
    """The assets that the source describes. An end of an edge that no source describes is external."""
    aliases: tuple[tuple[AssetId, AssetId], ...] = ()
    complete: bool = True
    """Whether these are all of the scope's edges, so that any other stored ones are deleted."""
    as_of: datetime | None = None
    """With `complete`, edges that were seen after this time are not deleted."""

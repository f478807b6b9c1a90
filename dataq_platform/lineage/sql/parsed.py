"""What the parser answers."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True, order=True)
class TableName:
    """A table's dotted name without quotes: as the SQL spells it, and as the engine stores it."""

    name: str
    folded: str
    temporary: bool = False


@dataclass(frozen=True, slots=True, order=True)
class Column:
    table: TableName
    name: str
    folded: str

    def to_json(self) -> dict[str, str]:
        return {"table": self.table.name, "column": self.name}


@dataclass(frozen=True, slots=True, order=True)
class ColumnEdge:
    """`assumed` marks an INSERT whose target's columns are unknown, so the query's names stand in."""

    source: Column
    target: Column
    assumed: bool = False


@dataclass(frozen=True, slots=True, order=True)
class TableEdge:
    """`influences` are the source's columns that only filter, join or group what reaches the target."""

    source: TableName
    target: TableName
    influences: tuple[Column, ...] = ()


@dataclass(frozen=True, slots=True)
class Flow:
    """Data that moves between files and a table, or between files. A `str` end is a path, URL or stage."""

    source: TableName | str
    target: TableName | str


@dataclass(frozen=True, slots=True)
class Rename:
    """With `swap`, the two tables exchange names."""

    old: TableName
    new: TableName
    swap: bool = False


@dataclass(frozen=True, slots=True)
class Parsed:
    """The lineage of one script. `renames` are in the script's order; all else is sorted."""

    targets: tuple[TableName, ...] = ()
    sources: tuple[TableName, ...] = ()
    columns: tuple[ColumnEdge, ...] = ()
    influences: tuple[Column, ...] = ()
    edges: tuple[TableEdge, ...] = ()
    locations: tuple[Flow, ...] = ()
    renames: tuple[Rename, ...] = ()
    error: str | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "targets": [table.name for table in self.targets],
            "sources": [table.name for table in self.sources],
            "columns": [{"from": e.source.to_json(), "to": e.target.to_json()} for e in self.columns],
            "influences": [column.to_json() for column in self.influences],
            "error": self.error,
        }

"""What checks need from an engine. Every source implements `Connection`."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple, Protocol

from sqlglot import exp

from dataq_platform.catalog.identity import AssetId
from dataq_platform.connections.columns import Column
from dataq_platform.connections.dialect import Dialect


@dataclass(frozen=True, slots=True)
class Table:
    asset: AssetId
    relation: exp.Table
    """What goes after FROM: quoted, with no alias."""
    columns: tuple[Column, ...]
    notes: tuple[str, ...] = ()
    """What a person should know about how it was read, such as a skipped title."""
    parquet: tuple[str, ...] = ()
    """Parquet files of one schema that hold exactly these rows, where DuckDB may read them directly."""


class Rows(NamedTuple):
    names: Sequence[str]
    values: Sequence[tuple[Any, ...]]


class Connection(Protocol):
    """A read-only session whose time zone is UTC. Making one reaches nothing; the first use connects.

    Methods raise `NotFoundError` for a table that does not exist, `InputError` for a query that the engine
    refuses, and `UnavailableError` when the engine cannot be reached or time runs out. A refused query leaves
    the session usable.
    """

    @property
    def env(self) -> str | None: ...

    @property
    def dialect(self) -> Dialect: ...

    def identify(self, table: str) -> AssetId:
        """Return the identity of a table or path as a suite spells it, from config alone."""

    def open(self, table: str) -> Table:
        """Look up a table's columns."""

    def query(self, query: exp.Query, seconds: float) -> Rows:
        """Run a query, cancelling it after `seconds`."""

    def tables(self, schema: str) -> list[str]:
        """List a schema's tables, spelled so that `open` takes them."""

    def last_write(self, table: str) -> datetime | None:
        """Return when the table's rows last changed, or None when the engine does not say."""

    def close(self) -> None: ...

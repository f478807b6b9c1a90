"""An opened table, or one partition of it: what checks are evaluated on."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

from sqlglot import exp

from dataq_platform.checks import user_sql
from dataq_platform.checks.names import find_column
from dataq_platform.checks.sources import OpenConnections
from dataq_platform.checks.sql import select
from dataq_platform.config.targets import Target
from dataq_platform.connections.columns import Column, Family
from dataq_platform.connections.dialect import Dialect
from dataq_platform.connections.protocol import Connection, Rows, Table
from dataq_platform.lake.partition import KEY_COLUMN, Partition

if TYPE_CHECKING:
    from dataq_platform.checks.memory import Memory

DEFAULT_SECONDS = 600.0
QUERY_LOG = logging.Logger("dataq.queries")
"""Gets each query's SQL. It is apart from all other logs, since SQL may hold values."""
_DUCKDB_TYPES = {
    Family.INTEGER: "BIGINT",
    Family.TEXT: "VARCHAR",
    Family.BOOLEAN: "BOOLEAN",
    Family.DATE: "DATE",
    Family.TIMESTAMP: "TIMESTAMP WITHOUT TIME ZONE",
    Family.TIMESTAMPTZ: "TIMESTAMPTZ",
}
"""A partition knows types by these names, however an engine spells them."""


@dataclass(frozen=True, eq=False)
class Subject:
    sources: OpenConnections
    target: Target
    connection: Connection
    table: Table
    partition: Partition | None = None
    snapshot: int | None = None
    memory: "Memory | None" = None
    """What earlier runs left. There is none without a project."""

    @classmethod
    def open(cls, sources: OpenConnections, target: Target) -> Self:
        return cls(sources, target, sources.connection(target), sources.table(target))

    @property
    def dialect(self) -> Dialect:
        return self.connection.dialect

    @property
    def name(self) -> str:
        return self.target.table or self.target.location.rstrip("/").rpartition("/")[2]

    @property
    def columns(self) -> tuple[Column, ...]:
        """The columns that were written, without the lake's own."""
        return tuple(c for c in self.table.columns if not (self.target.in_lake and c.name == KEY_COLUMN))

    @cached_property
    def rows(self) -> exp.Table:
        """What to select from: the partition's rows, or all."""
        if self.partition is None:
            return self.table.relation
        types = {} if self.dialect.runs_in_process else _DUCKDB_TYPES
        condition = self.partition.condition(
            {c.name: types.get(c.family, c.type) for c in self.table.columns}
        )
        return exp.Table(this=exp.Subquery(this=select(self.table.relation, where=condition)))

    @cached_property
    def whole(self) -> "Subject":
        return self.within(None)

    def within(self, partition: Partition | None) -> "Subject":
        return self if partition is self.partition else replace(self, partition=partition)

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.table.columns}

    @cached_property
    def unparsed_columns(self) -> dict[str, Column]:
        return {column.name: column for column in self.table.columns if column.unparsed}

    @cached_property
    def with_text(self) -> "Subject":
        """The same rows of a text file, with each typed column's text as it was written."""
        written = self.sources.table(self.target, with_text=True)
        # A value that is not of its column's type still has its text.
        columns = tuple(replace(column, unparsed=0) for column in self.table.columns)
        return replace(self, table=replace(written, columns=columns))

    def column(self, name: str) -> Column:
        return self._by_name.get(name) or find_column(name, self.table.columns, self.name)

    def condition(self, sql: str | None) -> exp.Expr | None:
        """Return a user's condition, once it is known to only read."""
        return user_sql.condition(sql, self.table.columns, self.dialect) if sql else None

    def query(self, query: exp.Query, seconds: float = DEFAULT_SECONDS) -> Rows:
        if QUERY_LOG.handlers:
            QUERY_LOG.info("%s;", self.dialect.sql(query))
        return self.connection.query(query, seconds)

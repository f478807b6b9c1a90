"""`Connection`: everything that DataQ asks of an engine."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from sqlglot import exp

from dataq_platform.catalog.asset import Columns
from dataq_platform.catalog.identity import AssetId
from dataq_platform.config.model import build_plugin
from dataq_platform.connections.columns import Column
from dataq_platform.connections.dialect import Dialect
from dataq_platform.errors import InputError

if TYPE_CHECKING:
    from dataq_platform.config.connections import BaseConnectionConfig

_PING_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Table:
    """A table that checks can query.

    Example:
        Table(asset, exp.table_("orders", quoted=True), (Column("id", "INTEGER", Family.INTEGER),))
    """

    asset: AssetId
    relation: exp.Table
    """What goes after FROM: quoted, with no alias."""
    columns: tuple[Column, ...]
    notes: tuple[str, ...] = ()
    """What the user should know about how it was read, such as a skipped title row."""
    parquet: tuple[str, ...] = ()
    """Parquet files of one schema that hold exactly these rows, if DuckDB may read them directly."""


class Rows(NamedTuple):
    """The answer to a query, such as `Rows(["id", "total"], [(1, 9.5), (2, 12.0)])`."""

    names: Sequence[str]
    values: Sequence[tuple[Any, ...]]


@dataclass(frozen=True, slots=True)
class TableDefaults:
    """What completes a table name that SQL or a dbt manifest gives only in part."""

    namespace: str | None = None
    database: str | None = None
    schema: str | None = None
    dialect: str | None = None
    """The SQL dialect that its query logs are written in."""
    env: str | None = None


@dataclass(frozen=True, slots=True)
class CatalogTable:
    """A table or view, as the engine's own catalog lists it."""

    parts: tuple[str, ...]
    """Its full name: usually database, schema and table."""
    is_view: bool = False
    comment: str | None = None
    columns: Columns = ()
    """Names and types."""
    definition: str | None = None
    """A view's SQL: its query, or the whole CREATE statement."""

    @property
    def name(self) -> str:
        return ".".join(self.parts)


@dataclass(frozen=True, slots=True)
class ExecutedQuery:
    """A statement from the engine's query history."""

    label: str
    """Identifies it in messages, such as `query 01b2`. The SQL is never shown, since it may hold values."""
    sql: str
    ended_at: datetime | None = None
    database: str | None = None
    schema: str | None = None
    session: str | None = None
    calls: int | None = None
    """How often it has run, from an engine that keeps counts instead of times."""


class QueryHistory(NamedTuple):
    """Statements that succeeded, oldest first, and notes for the user on any that could not be read."""

    queries: Iterable[ExecutedQuery]
    notes: Sequence[str] = ()


class RecordedFlow(NamedTuple):
    """A flow of data that the engine itself has recorded. `columns` is None for one between whole tables."""

    source: AssetId
    target: AssetId
    columns: tuple[str, str] | None
    at: datetime


class TooCostlyError(InputError):
    """A query is over the connection's limit on cost. It is not tried again in parts, which would cost as much."""


class Connection(ABC):
    """A read-only session with one engine, in the time zone UTC.

    A subclass sets `dialect` and implements `identify`, `open` and `query`. The other methods are optional.
    Its constructor must not contact the engine: connect on first use.

    Methods raise `NotFoundError` for a table that does not exist, `InputError` for a query that the engine
    refuses, and `UnavailableError` when the engine cannot be reached or time runs out. A refused query leaves
    the session usable.

    Example:
        class Acme(Connection):
            dialect = Dialect("postgres")

            def identify(self, table):
                return AssetId("acme://prod", table)

            def open(self, table):
                columns = tuple(Column(n, t, family_of(t)) for n, t in acme.describe(table))
                return Table(self.identify(table), exp.table_(table, quoted=True), columns)

            def query(self, query, seconds):
                return Rows(*acme.run(query.sql("postgres"), timeout=seconds))
    """

    dialect: Dialect
    env: str | None = None
    """The `env` of its section in dataq.yaml. DataQ sets it."""

    @abstractmethod
    def identify(self, table: str) -> AssetId:
        """Return the identity of a table or path as a suite spells it, without contacting the engine."""

    @abstractmethod
    def open(self, table: str) -> Table:
        """Look up a table's columns."""

    @abstractmethod
    def query(self, query: exp.Query, seconds: float) -> Rows:
        """Run a query, cancelling it after `seconds`."""

    def tables(self, schema: str) -> list[str]:
        """List a schema's tables and views, spelled so that `open` accepts them."""
        return []

    def views(self, schema: str) -> list[str]:
        """List those of `tables` that run a query each time they are read. Monitors leave them out by default."""
        return []

    def last_write(self, table: str) -> datetime | None:
        """Return when the table's rows last changed, or None if the engine does not record it."""
        return None

    def version(self, table: str) -> str | None:
        """Return text from metadata that changes whenever the rows do, or None if there is none.

        Monitors do not read a table whose version is that of their last look.
        """
        written = self.last_write(table)
        return written.isoformat() if written else None

    def table_defaults(self) -> TableDefaults:
        """Return the namespace, default database and default schema, without contacting the engine."""
        return TableDefaults(self.identify("schema.table").namespace, dialect=self.dialect.name)

    def catalog(self) -> list[CatalogTable] | None:
        """List every table and view, or return None if the engine has no catalog to read."""
        return None

    def discover_tables(self, checked: Collection[str]) -> Collection[str]:
        """Return the tables to register when there is no catalog, given those that suites check."""
        return checked

    def view_defaults(self, view: CatalogTable) -> tuple[str | None, str | None]:
        """Return the database and schema, as SQL spells them, that complete names in a view's definition."""
        *_, database, schema, _ = None, None, *view.parts
        return database, schema

    def query_history(self, since: datetime) -> QueryHistory:
        """Return the statements that wrote something since a time. Override it if the engine keeps them."""
        return QueryHistory(())

    def recorded_lineage(self, since: datetime) -> Iterable[RecordedFlow]:
        """Return the lineage that the engine has recorded since a time. Override it if the engine keeps any."""
        return ()

    def former_identity(self, table: str) -> AssetId | None:
        """Return another identity under which this table's history may be stored."""
        return None

    @property
    def has_query_history(self) -> bool:
        return type(self).query_history is not Connection.query_history

    def ping(self, checked: Sequence[str]) -> str:
        """Contact the engine for `dataq doctor`, and say what worked. `checked` are the suites' tables."""
        self.query(exp.select("1"), _PING_SECONDS)
        return "It answers."

    def close(self) -> None:  # noqa: B027
        """Release whatever the first use opened."""


def open_connection(config: "BaseConnectionConfig") -> Connection:
    """Return the connection, without contacting its engine."""
    connection: Connection = build_plugin(config, config.connect, Connection)
    connection.env = config.env
    return connection

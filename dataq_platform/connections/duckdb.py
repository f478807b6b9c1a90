"""DuckDB: its dialect, and the session that the lake, files and database files share."""

import re
import uuid
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection
from sqlglot import exp

from dataq_platform.connections.columns import Column, Family, family_of
from dataq_platform.connections.dialect import Dialect, call, cast
from dataq_platform.connections.protocol import Connection, Rows
from dataq_platform.errors import InputError, UnavailableError
from dataq_platform.lake.guard import time_limit
from dataq_platform.storage.duckdb import connect, one_line
from dataq_platform.storage.quoting import literal, quote
from dataq_platform.storage.scratch import scratch_path

LOOKUP_SECONDS = 600
_REFUSALS = (duckdb.ProgrammingError, duckdb.DataError, duckdb.NotSupportedError, duckdb.PermissionException)


class DuckDBDialect(Dialect):
    runs_in_process = True
    groups_any_type = True

    def count_distinct_rows(self, values: Sequence[exp.Expr]) -> exp.Expr:
        return exp.Count(this=exp.Distinct(expressions=[call("hash", *values)]))

    def is_nan(self, value: exp.Expr) -> exp.Expr:
        return call("isnan", value)

    def full_match(self, text: exp.Expr, regex: str) -> exp.Expr:
        return call("regexp_full_match", text, exp.Literal.string(regex))

    def length(self, value: exp.Expr, family: Family) -> exp.Expr:
        return call("octet_length" if family is Family.BINARY else "length", value)

    def float_sum(self, value: exp.Expr) -> exp.Expr:
        # Kahan summation, so that the answer does not depend on how threads or files split the rows.
        return call("fsum", cast(value, "DOUBLE"))

    def median(self, value: exp.Expr) -> exp.Expr:
        # The median of decimals would be rounded to their scale.
        return call("median", cast(value, "DOUBLE"))


DUCKDB = DuckDBDialect("duckdb")


class DuckDBQueries(Connection):
    """The base of connections that speak DuckDB's SQL."""

    @abstractmethod
    def execute(self, sql: str, seconds: float = LOOKUP_SECONDS) -> Rows: ...

    def query(self, query: exp.Query, seconds: float) -> Rows:
        return self.execute(query.sql("duckdb"), seconds)

    def describe(self, source: str) -> tuple[Column, ...]:
        """Return the columns of a table or subquery, given as the SQL that follows FROM."""
        rows = self.execute(f"DESCRIBE SELECT * FROM {source}").values
        return tuple(Column(name, type_, family_of(type_)) for name, type_, *_ in rows)


class DuckDBSession(DuckDBQueries):
    """The base of connections whose queries run in DataQ's own DuckDB. A subclass finds the tables."""

    dialect = DUCKDB

    def __init__(self) -> None:
        self._connection: DuckDBPyConnection | None = None

    def connect(self) -> DuckDBPyConnection:
        connection = connect(scratch_path())
        # Cache Parquet footers between a suite's queries, but not data pages, which would fill memory.
        return connection.execute("SET parquet_metadata_cache = true; SET enable_external_file_cache = false")

    @property
    def duckdb(self) -> DuckDBPyConnection:
        if self._connection is None:
            self._connection = self.connect()
        return self._connection

    def execute(self, sql: str, seconds: float = LOOKUP_SECONDS) -> Rows:
        try:
            with time_limit(self.duckdb, seconds):
                cursor = self.duckdb.execute(sql)
                return Rows([column[0] for column in cursor.description], cursor.fetchall())
        except _REFUSALS as error:
            raise InputError(one_line(error)) from None
        except duckdb.Error as error:
            raise UnavailableError(one_line(error)) from None

    def adopt(self, rows: Any) -> str:
        """Copy an Arrow table or stream into a temporary table, and return its name as SQL."""
        name = f"dataq_{uuid.uuid4().hex}"
        try:
            self.duckdb.register(f"{name}_rows", rows)
            self.duckdb.execute(f"CREATE TEMP TABLE {name} AS FROM {name}_rows")
            self.duckdb.unregister(f"{name}_rows")
        except duckdb.Error as error:
            raise UnavailableError(one_line(error)) from None
        return f"temp.main.{name}"

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None


def relation(source: str) -> exp.Table:
    """Wrap the DuckDB SQL that follows FROM, so that sqlglot leaves it unchanged."""
    return exp.Table(this=exp.Var(this=source))


def nan_safe(source: str, columns: Sequence[Column]) -> exp.Table:
    """Hide the statistics of float columns, which leave NaN out and so give wrong filters and maxima."""
    floats = [f"{quote(c.name)} * 1 AS {quote(c.name)}" for c in columns if c.family is Family.FLOAT]
    return relation(f"(SELECT * REPLACE ({', '.join(floats)}) FROM {source})" if floats else source)


def path_list(paths: Sequence[str]) -> str:
    """Spell literal paths for DuckDB's readers, which would take `*`, `?` and `[` as patterns."""
    return "[" + ", ".join(literal(re.sub(r"[*?\[]", r"[\g<0>]", path)) for path in paths) + "]"


def read_parquet(paths: Sequence[str], *options: str) -> str:
    return f"read_parquet({', '.join([path_list(paths), *options])})"

"""DuckDB's errors as DataQ's."""

import re

import duckdb

from dataq_platform.config.secrets import redact
from dataq_platform.errors import DataQError, InputError, UnavailableError

_LONGEST = 1000
_THE_INPUTS_FAULT = (
    duckdb.ProgrammingError,
    duckdb.DataError,
    duckdb.NotSupportedError,
    duckdb.PermissionException,
)


def one_line(error: BaseException) -> str:
    """Return an error's cause without its class, the echo of the SQL, or secrets."""
    text = re.split(r"\n+(?:LINE \d+:|Stack Trace:|At:\n)", str(error))[0]
    return redact(" ".join(re.sub(r"^[A-Za-z ]+ Error: ", "", text).split()))[:_LONGEST]


def explain(error: duckdb.Error, doing: str) -> DataQError:
    """Tell a fault of the query or the data from one of Postgres, storage or memory."""
    kind = InputError if isinstance(error, _THE_INPUTS_FAULT) else UnavailableError
    return kind(f"{doing}: {one_line(error)}")

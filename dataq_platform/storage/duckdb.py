"""Opening DuckDB, handing it credentials, and reporting its errors.

Extensions come from PyPI packages, so nothing is downloaded. DuckDB keeps credentials in memory and out of
its messages.
"""

import hashlib
from datetime import timedelta
from typing import TYPE_CHECKING

from duckdb import DuckDBPyConnection
from pydantic import SecretStr

from dataq_platform.storage.quoting import literal

if TYPE_CHECKING:
    from obstore.store import RetryConfig

import re
from importlib.util import find_spec
from pathlib import Path

import duckdb

from dataq_platform.config.secrets import redact
from dataq_platform.errors import DataQError, InputError, UnavailableError

_EXTRAS = {"httpfs": "s3", "azure": "azure"}


def missing_extra(what: str, extra: str | None) -> UnavailableError:
    package = f"dataq-platform[{extra}]" if extra else "dataq-platform"
    return UnavailableError(f"{what} is not installed. Run: pip install '{package}'")


def connect(spill: Path | None = None) -> duckdb.DuckDBPyConnection:
    """Open a new in-memory database, in UTC, that spills into `spill` or else not at all."""
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "allow_community_extensions": False,
            "allow_persistent_secrets": False,
            # Else a missing table could be read from a Python variable of the same name.
            "python_enable_replacements": False,
            "temp_directory": str(spill or ""),
        }
    )
    connection.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")
    return connection


def extension_file(name: str) -> Path:
    package = find_spec(f"duckdb_extension_{name}")
    folders = package.submodule_search_locations if package else None
    file = Path(*(folders or [])[:1], "extensions", f"v{duckdb.__version__}", f"{name}.duckdb_extension")
    if not folders or not file.is_file():
        raise missing_extra(f"The {name} extension for DuckDB {duckdb.__version__}", _EXTRAS.get(name))
    return file


def load_extension(connection: duckdb.DuckDBPyConnection, name: str) -> None:
    """Load `ducklake`, `postgres_scanner`, `httpfs` or `azure`. DuckDB checks the file's signature."""
    try:
        connection.execute(f"LOAD {literal(str(extension_file(name)))}")
    except duckdb.Error as error:
        raise UnavailableError(f"DuckDB's {name} extension does not load: {error}") from None


_MAX_MESSAGE_LENGTH = 1000
_LOST_POSTGRES = 'Failed to execute query "ROLLBACK"'
"""DuckLake's only message when its connection breaks."""
_INPUT_ERRORS = (
    duckdb.ProgrammingError,
    duckdb.DataError,
    duckdb.NotSupportedError,
    duckdb.PermissionException,
)


def one_line(error: BaseException) -> str:
    """Return an error's cause without its class, the echo of the SQL, or secrets."""
    text = re.split(r"\n(?:LINE \d+:|Stack Trace:|At:\n)", str(error))[0]
    return redact(" ".join(re.sub(r"^[A-Za-z ]+ Error: ", "", text).split()))[:_MAX_MESSAGE_LENGTH]


def translate_error(error: duckdb.Error, doing: str) -> DataQError:
    """Return an `InputError` if the query or data is at fault, else an `UnavailableError`."""
    if _LOST_POSTGRES in str(error):
        return UnavailableError(
            f"{doing}: the connection to Postgres was lost. The change was made whole or not at all; "
            "`dataq lake history` lists the writes that were made."
        )
    kind = InputError if isinstance(error, _INPUT_ERRORS) else UnavailableError
    return kind(f"{doing}: {one_line(error)}")


RETRIES: "RetryConfig" = {"max_retries": 3, "retry_timeout": timedelta(seconds=30)}


def reveal(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None


def create_secret(connection: DuckDBPyConnection, type_: str, scope: str, **fields: str | None) -> None:
    given = "".join(f", {name} {literal(value)}" for name, value in fields.items() if value is not None)
    name = f"dataq_{hashlib.sha256(scope.encode()).hexdigest()[:16]}"
    connection.execute(f"CREATE OR REPLACE SECRET {name} (TYPE {type_}, SCOPE {literal(scope)}{given})")

"""Dumping and restoring DataQ's schemas with PostgreSQL's own programs."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import psycopg
from psycopg import sql
from psycopg.conninfo import make_conninfo

from dataq_platform.config.secrets import redact
from dataq_platform.errors import ConflictError, InputError, UnavailableError
from dataq_platform.state.database import StateDb, scalar
from dataq_platform.state.migrate import MIGRATION_LOCK
from dataq_platform.state.programs import find_client

SCHEMAS = ("dataq", "dataq_lake", "dataq_dagster")


# Any command creates these tables, so a database is in use only if they have rows. The asset `storage` does not
# count: verifying or maintaining a lake whose catalog is lost opens an incident on it.
_IN_USE = {
    "dataq.asset": "name <> 'storage'",
    "dataq.account": "true",
    "dataq_lake.ducklake_table": "true",
    "dataq_dagster.runs": "true",
}


def dump(parameters: dict[str, str], major: int, target: IO[bytes], *options: str) -> None:
    """Write the three schemas as they were at one instant. Writers go on meanwhile."""
    address, environment = _address(parameters)
    command = [str(find_client("pg_dump", major)), "--no-password", "--no-owner", "--no-privileges"]
    command += [*(options or ["--format=custom"]), *(f"--schema={schema}" for schema in SCHEMAS), address]
    process = subprocess.run(
        command, stdin=subprocess.DEVNULL, stdout=target, stderr=subprocess.PIPE, env=environment
    )
    if process.returncode:
        raise UnavailableError(f"pg_dump failed: {_error_text(process.stderr)}")


def schema_version(file: Path, major: int) -> str:
    """Return the version of DataQ's schema in a dump."""
    command = [*_as_sql(major), "--data-only", "--schema=dataq", "--table=alembic_version"]
    with file.open("rb") as source:
        process = subprocess.run(command, stdin=source, capture_output=True)
    if match := re.search(rb"FROM stdin;\n(\d{4})\n", process.stdout):
        return match[1].decode()
    why = _error_text(process.stderr) if process.returncode else "it does not hold DataQ's schema"
    raise InputError(f"{file} is not a whole backup from `dataq backup create`: {why}")


def restore(parameters: dict[str, str], major: int, file: Path) -> None:
    """Replace the three schemas with a dump's, in one transaction that commits only if all of it was read."""
    address, environment = _address(parameters)
    psql = [str(find_client("psql", major)), "--no-psqlrc", "--no-password", "--set=ON_ERROR_STOP=1", address]
    first = f"BEGIN; {MIGRATION_LOCK}; SET client_min_messages = error;"
    first += f"DROP SCHEMA IF EXISTS {', '.join(SCHEMAS)} CASCADE;\n"
    with tempfile.TemporaryFile() as log, file.open("rb") as source:
        streams: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": log}
        with subprocess.Popen(psql, env=environment, bufsize=0, **streams) as server:
            assert server.stdin
            with suppress(BrokenPipeError):
                server.stdin.write(first.encode())
            read = subprocess.run(_as_sql(major), stdin=source, stdout=server.stdin, stderr=subprocess.PIPE)
            server.communicate(b"" if read.returncode else b"\nCOMMIT;\n")
        log.seek(0)
        server_errors = log.read()
    if read.returncode > 0 and b"could not write" not in read.stderr:
        raise InputError(f"{file} is damaged, and nothing was restored: {_error_text(read.stderr)}")
    if read.returncode or server.returncode:
        raise UnavailableError(
            f"Postgres refused the backup, and nothing was restored: {_error_text(server_errors)}"
        )


@contextmanager
def connect_unmigrated(parameters: dict[str, Any]) -> Iterator[StateDb]:
    """Connect without migrating, and make the database if the server lacks it."""
    try:
        try:
            db = StateDb.connect(autocommit=True, **parameters)
        except psycopg.OperationalError as error:
            if f'database "{parameters.get("dbname")}" does not exist' not in str(error):
                raise
            with psycopg.connect(autocommit=True, **parameters | {"dbname": "postgres"}) as server:
                server.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(parameters["dbname"])))
            db = StateDb.connect(autocommit=True, **parameters)
        with db:
            yield db
    except psycopg.Error as error:
        raise UnavailableError(f"Postgres is not available: {redact(' '.join(str(error).split()))}") from None


def require_unused(db: StateDb) -> None:
    """Refuse a database that holds data, since a restore would replace it."""
    for table, condition in _IN_USE.items():
        exists = scalar(db, "SELECT to_regclass(%s)", [table])
        if exists and scalar(db, f"SELECT true FROM {table} WHERE {condition} LIMIT 1"):
            raise ConflictError(
                f'The database "{db.info.dbname}" is in use: {table} has rows. Nothing was changed. '
                "Point DATAQ_DATABASE_URL at a new database, or for the private Postgres run `dataq down` "
                "and move .dataq/postgres away."
            )


def _as_sql(major: int) -> list[str]:
    return [str(find_client("pg_restore", major)), "--no-owner", "--no-privileges", "--file=-"]


def _address(parameters: dict[str, str]) -> tuple[str, dict[str, str]]:
    """Return the `--dbname` option and an environment with the password, since anyone can read a command line."""
    if "sslpassword" in parameters:
        raise InputError("sslpassword would show on pg_dump's command line. Put it in a libpq service file.")
    public = {key: value for key, value in parameters.items() if key != "password"}
    secret = {"PGPASSWORD": parameters["password"]} if "password" in parameters else {}
    return f"--dbname={make_conninfo('', **public)}", {**os.environ, **secret}


def _error_text(stderr: bytes) -> str:
    return redact(" ".join(stderr.decode(errors="replace").split()))[:500]

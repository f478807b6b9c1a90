"""A project's lake, and the DuckDB connections that attach its catalog, the Postgres schema `dataq_lake`."""

import logging
import os
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection
from psycopg.conninfo import make_conninfo

from dataq_platform.catalog.identity import AssetId
from dataq_platform.config.project import Config
from dataq_platform.errors import InputError, UnavailableError
from dataq_platform.lake import history
from dataq_platform.lake.catalog import Catalog, has_additions, install_additions, widened_in_place
from dataq_platform.lake.fallback import Fallback
from dataq_platform.lake.names import TableName
from dataq_platform.lake.storage import StorageBackend, open_storage, storage_at
from dataq_platform.state.database import Database, scalar
from dataq_platform.storage.duckdb import connect, load_extension, one_line
from dataq_platform.storage.files import CREDENTIALS_SECONDS
from dataq_platform.storage.quoting import literal, path_pattern


@dataclass
class _Attached:
    root: DuckDBPyConnection
    server: object
    """When Postgres started. A restart breaks DuckDB's pooled connections, and may move the socket."""
    made: float = field(default_factory=time.monotonic)
    shared_reader: DuckDBPyConnection | None = None


class Lake:
    """Attaches on first use, once for reading and once for writing.

    Threads may share it, and each attaches for itself: threads that load one attachment's catalog at the same
    time can be left with freed memory.
    """

    def __init__(
        self,
        namespace: str,
        storage: StorageBackend,
        database: Database,
        state_dir: Path,
        fallback: Fallback | None = None,
    ) -> None:
        self.fallback = fallback
        self.namespace = namespace
        self.storage = storage
        self.database = database
        self._spill = state_dir.absolute() / "spill"
        self.staging = self._spill / "staged"
        """Where rows are kept while their write checks run."""
        self._attached: dict[tuple[int, bool], _Attached] = {}
        self._inherited: list[_Attached] = []
        self._guard = threading.RLock()
        self._pid = os.getpid()

    @property
    def base_path(self) -> str:
        return self.storage.get_base_path().rstrip("/") + "/"

    def asset(self, table: TableName) -> AssetId:
        return AssetId(self.namespace, str(table))

    @contextmanager
    def reader(self) -> Iterator[DuckDBPyConnection]:
        """Yield a read-only connection that reaches nothing but the lake. Pass users' SQL through `guard`."""
        with self._cursor(read_only=True) as connection:
            yield connection

    @contextmanager
    def writer(self) -> Iterator[DuckDBPyConnection]:
        """Yield a connection that can change the lake. Closing it rolls back what was not committed."""
        with self._cursor(read_only=False) as connection:
            try:
                yield connection
            finally:
                # Left to `close`, a rollback that cannot reach Postgres would abort the whole process.
                with suppress(duckdb.Error):
                    connection.rollback()

    def lasting_reader(self) -> DuckDBPyConnection:
        """Return this thread's long-lived reader. Relations can be joined only if they share a connection."""
        attached = self._database(read_only=True)
        attached.shared_reader = attached.shared_reader or self._cursor(read_only=True)
        return attached.shared_reader

    def close(self) -> None:
        """Drop the attachments. The next use attaches again."""
        with self._guard:
            self._attached.clear()

    def _cursor(self, *, read_only: bool) -> DuckDBPyConnection:
        try:
            return self._database(read_only).root.cursor().execute("USE lake.main")
        except duckdb.Error:  # An internal error leaves the whole database unusable.
            self._attached.pop((threading.get_ident(), read_only), None)
        try:
            return self._database(read_only).root.cursor().execute("USE lake.main")
        except duckdb.Error as error:
            raise UnavailableError(f"The lake cannot be opened: {one_line(error)}") from None

    def _database(self, read_only: bool) -> _Attached:
        if self._pid != os.getpid():
            # Closing these would close the parent's sockets, and wait for threads that a fork does not copy.
            self._inherited += self._attached.values()
            self._attached, self._guard, self._pid = {}, threading.RLock(), os.getpid()
        with self.database.connection() as db:
            server = scalar(db, "SELECT pg_postmaster_start_time()")
        with self._guard:
            key = (threading.get_ident(), read_only)
            found = self._attached.get(key)
            aged = found and "://" in self.base_path and time.monotonic() - found.made > CREDENTIALS_SECONDS
            if found is None or found.server != server or aged:
                alive = {key[0], *(thread.ident for thread in threading.enumerate())}
                self._attached = {known: kept for known, kept in self._attached.items() if known[0] in alive}
                found = self._attached[key] = _Attached(self._open(read_only), server)
            return found

    def _open(self, read_only: bool) -> DuckDBPyConnection:
        try:
            self._spill.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UnavailableError(f"{self._spill} cannot be made: {error.strerror}.") from None
        # DuckDB makes this folder when it first spills, and removes it at the end.
        connection = connect(self._spill / uuid.uuid4().hex)
        self.storage.configure_duckdb(connection)
        attach(self, connection, read_only=read_only)
        if self.fallback:
            self.fallback.attach(connection)
        if read_only:
            borrowed = [self.fallback.base_path] if self.fallback else []
            lock_down(connection, self.base_path, f"{self.staging}/", *borrowed)
        return connection


def open_lake(
    config: Config, database: Database, state_dir: Path, storage: StorageBackend | None = None
) -> Lake:
    """Return the project's lake, without touching Postgres or storage."""
    fallback = None
    if other := config.lake.fallback:
        fallback = Fallback(
            other.database_url.get_secret_value(), storage_at(config, other.storage, other.connection)
        )
    return Lake(
        config.lake_namespace, storage or open_storage(config, state_dir), database, state_dir, fallback
    )


def attach(lake: Catalog, connection: DuckDBPyConnection, *, read_only: bool) -> None:
    """Attach the catalog as `lake`, first creating it or updating its data path if needed."""
    for name in ("postgres_scanner", "ducklake"):
        load_extension(connection, name)
    # A password in the ATTACH string would show in error messages; one in a secret does not.
    parameters = lake.database.parameters() | {"application_name": lake.database.lake_application_name}
    password = parameters.pop("password", None)
    connection.execute(
        "CREATE SECRET dataq_catalog (TYPE postgres"
        + (f", PASSWORD {literal(password)})" if password else ")")
    )
    if lake.database.takes_options:  # A write may take longer than a transaction may idle.
        parameters["options"] = (
            f"{parameters.get('options', '')} -c idle_in_transaction_session_timeout=0".strip()
        )
    catalog = literal(f"ducklake:postgres:{make_conninfo('', **parameters)}")
    statement = (
        f"ATTACH {catalog} AS lake (META_SECRET 'dataq_catalog', "
        "METADATA_SCHEMA 'dataq_lake', META_SCHEMA 'dataq_lake', DATA_INLINING_ROW_LIMIT 0, "
        f"DATA_PATH {literal(lake.base_path)}"
    )
    with lake.database.connection() as db:
        ready = has_additions(db)
    if not ready or _stored_path(lake) != lake.base_path:
        with lake.database.lock("lake"):
            if (stored := _stored_path(lake)) is None:
                connection.execute(f"{statement})")
                connection.execute("CALL lake.set_option('data_inlining_row_limit', 0); DETACH lake")
            elif stored != lake.base_path:
                _update_data_path(lake, connection, stored)
            with lake.database.connection() as db:
                if not has_additions(db):
                    for table in widened_in_place(db):
                        _write_again(connection, f"{statement})", table)
                    install_additions(db)
    connection.execute(f"{statement}, READ_ONLY)" if read_only else f"{statement})")


def _write_again(connection: DuckDBPyConnection, attach_statement: str, table: TableName) -> None:
    """Mend a table that version 0.1 widened in place, whose old files give wrong answers to filters."""
    connection.execute(attach_statement)
    try:
        connection.execute(
            f"""BEGIN; CREATE TEMP TABLE dataq_kept AS FROM {table.sql()};
            CREATE OR REPLACE TABLE {table.sql()} AS FROM temp.main.dataq_kept QUALIFY row_number() OVER () > 0;
            DROP TABLE temp.main.dataq_kept; COMMIT"""
        )
    except duckdb.Error as error:  # One damaged table must not keep the lake from opening.
        with suppress(duckdb.Error):
            connection.rollback()
        logging.getLogger("dataq").warning(
            "Filters on %s may miss rows until it is restored or replaced: %s", table, one_line(error)
        )
    connection.execute("DETACH lake")


def lock_down(connection: DuckDBPyConnection, *folders: str) -> None:
    """Forbid access to any file outside these folders, and any further change of settings."""
    # A folder with `[` in its name is also requested in its escaped form.
    allowed = dict.fromkeys([*folders, *map(path_pattern, folders)])
    connection.execute(
        f"SET allowed_directories = [{', '.join(map(literal, allowed))}]; "
        "SET enable_external_access = false; SET lock_configuration = true"
    )


def _stored_path(lake: Catalog) -> str | None:
    with lake.database.connection() as db:
        # This function is created last, so the next attach finishes a catalog whose creation was interrupted.
        if scalar(db, "SELECT to_regproc('dataq_lake.may_hold_nan')") is None:
            return None
        return str(scalar(db, "SELECT value FROM dataq_lake.ducklake_metadata WHERE key = 'data_path'"))


def _update_data_path(lake: Catalog, connection: DuckDBPyConnection, stored: str) -> None:
    """Point the catalog at the configured storage, provided that its files have moved there too."""
    wanted = [file.path for table in history.tables(lake) for file in history.data_files(lake, table)]
    present = {
        path for (path,) in connection.execute("FROM glob(?)", [_all_under(lake.base_path)]).fetchall()
    }
    if missing := [path for path in wanted if path not in present]:
        # A file that was lost before the move must not keep the rest of the lake from opening.
        gone = (
            "://" not in stored
            and not connection.execute("FROM glob(?) LIMIT 1", [_all_under(stored)]).fetchall()
        )
        if not gone or len(missing) == len(wanted):
            raise InputError(
                f"The lake's catalog has its files in {stored}, but the storage is now {lake.base_path}, "
                f"which lacks {len(missing):,} of the {len(wanted):,}. Copy them there, set lake.storage "
                "back, or give this project a database of its own."
            )
    with lake.database.connection() as db:
        db.execute(
            "UPDATE dataq_lake.ducklake_metadata SET value = %s WHERE key = 'data_path'", [lake.base_path]
        )


def _all_under(folder: str) -> str:
    return path_pattern(folder) + "**"

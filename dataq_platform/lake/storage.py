"""The lake's storage backends, and access to plain files in them. Nothing here needs Postgres."""

import os
from abc import ABC, abstractmethod
from importlib.metadata import entry_points
from pathlib import Path

import duckdb

from dataq_platform.config.connections import AdlsConnection, S3Connection
from dataq_platform.config.lake import BACKENDS
from dataq_platform.config.project import Config
from dataq_platform.errors import InputError, UnavailableError
from dataq_platform.storage.bucket_files import BucketFiles, default_connection, locate
from dataq_platform.storage.duckdb_files import DuckDBFiles
from dataq_platform.storage.files import Bucket, Files
from dataq_platform.storage.folder_files import FolderFiles


class StorageBackend(ABC):
    """A place for the lake's Parquet files that DuckDB can read and write.

    Register a subclass under the entry point group `dataq.storage`, named by its URL scheme. It is created
    with one argument, the URL in `lake.storage`.

    Example:
        class Vault(StorageBackend):
            def __init__(self, url: str) -> None:  # such as vault://shop
                self.name = url.removeprefix("vault://")

            def get_base_path(self) -> str:
                return f"/mnt/vault/{self.name}"

            def configure_duckdb(self, connection: duckdb.DuckDBPyConnection) -> None:
                pass
    """

    @abstractmethod
    def get_base_path(self) -> str:
        """Return the folder or URL that holds all of the lake's files."""

    @abstractmethod
    def configure_duckdb(self, connection: duckdb.DuckDBPyConnection) -> None:
        """Load the extensions, and create the secrets and settings, that DuckDB needs for the base path.

        Args:
            connection: A new DuckDB database. DataQ opens several, and calls this once for each.
        """


class LocalStorage(StorageBackend):
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get_base_path(self) -> str:
        return str(self._folder.resolve())

    def configure_duckdb(self, connection: duckdb.DuckDBPyConnection) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UnavailableError(
                f"The lake's folder {self._folder} is not usable: {error.strerror}."
            ) from None


class ObjectStorage(StorageBackend):
    """S3 or Azure."""

    def __init__(self, bucket: Bucket, prefix: str) -> None:
        self.bucket = bucket
        self.prefix = prefix

    def get_base_path(self) -> str:
        return self.bucket.root + self.prefix

    def configure_duckdb(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.bucket.configure_duckdb(connection)


def open_storage(config: Config, state_dir: Path) -> StorageBackend:
    return storage_at(config, config.lake.storage or str(state_dir / "lake"), config.lake.connection)


def storage_at(config: Config, location: str, connection: str | None) -> StorageBackend:
    if "://" not in location:
        return LocalStorage(Path(location))
    for plugin in entry_points(group=BACKENDS, name=location.partition("://")[0]):
        backend: StorageBackend = plugin.load()(location)
        return backend
    return object_storage(config, location, connection)


def object_storage(config: Config, location: str, connection: str | None) -> ObjectStorage:
    """Reach a URL with a connection's credentials, or else with the cloud's own chain."""
    chain = default_connection(location)
    access = config.connections.get(connection) if connection else chain
    if not isinstance(access, S3Connection | AdlsConnection) or access.type != chain.type:
        raise InputError(f'{config.lake.place}: there is no {chain.type} connection "{connection}".')
    return ObjectStorage(*locate(access, location))


DATAQ_FOLDER = "_dataq/"
"""The folder of DataQ's own files, which are never lake data."""
COMPUTE_LOGS = f"{DATAQ_FOLDER}compute_logs/"
_last: dict[int, tuple[StorageBackend, Files]] = {}


def open_files(config: Config, state_dir: Path) -> Files:
    """Return the files under the project's storage, without making a request."""
    return _open(open_storage(config, state_dir))


def files_of(storage: StorageBackend) -> Files:
    """Return a backend's files. The last result is cached, since creating a client is slow."""
    last = _last.get(os.getpid())  # A forked child must not share its parent's sockets.
    if last is None or last[0] is not storage:
        last = _last[os.getpid()] = (storage, _open(storage))
    return last[1]


def _open(storage: StorageBackend) -> Files:
    if isinstance(storage, ObjectStorage):
        return BucketFiles(storage.bucket, storage.prefix)
    base = storage.get_base_path()
    return DuckDBFiles(base, storage.configure_duckdb) if "://" in base else FolderFiles(Path(base))

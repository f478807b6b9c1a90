"""Where the lake keeps its files."""

from abc import ABC, abstractmethod
from pathlib import Path

import duckdb

from dataq_platform.config.lake import LakeSettings
from dataq_platform.errors import InputError, UnavailableError


class StorageBackend(ABC):
    """A place for the lake's Parquet files that DuckDB can read and write."""

    @abstractmethod
    def get_base_path(self) -> str:
        """Return the folder or URL under which every file of the lake lies."""

    @abstractmethod
    def configure_duckdb(self, connection: duckdb.DuckDBPyConnection) -> None:
        """Give a new DuckDB database what it needs to reach that place: extensions, secrets, settings."""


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


def open_storage(settings: LakeSettings, state_dir: Path) -> StorageBackend:
    location = settings.storage or str(state_dir / "lake")
    if "://" in location:
        raise InputError(f"{settings.place}: storage: {location} is not a folder.")
    return LocalStorage(Path(location))

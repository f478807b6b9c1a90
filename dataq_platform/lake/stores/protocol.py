"""What the lake and the file connections need from an object store."""

from typing import TYPE_CHECKING, Protocol

from duckdb import DuckDBPyConnection

if TYPE_CHECKING:
    from obstore.store import AzureStore, S3Store


class Bucket(Protocol):
    """One S3 bucket or Azure container, with its credentials. Making one reaches nothing."""

    @property
    def namespace(self) -> str:
        """As OpenLineage spells it."""

    @property
    def root(self) -> str:
        """What DuckDB puts before a key, ending in a slash."""

    def configure_duckdb(self, connection: DuckDBPyConnection) -> None: ...

    def client(self) -> "S3Store | AzureStore": ...

"""Plain files under the lake's storage, on every backend. Nothing here needs Postgres."""

from pathlib import Path

from dataq_platform.config.project import Config
from dataq_platform.lake.storage import ObjectStorage, StorageBackend, open_storage
from dataq_platform.lake.stores.bucket_files import BucketFiles
from dataq_platform.lake.stores.duckdb_files import DuckDBFiles
from dataq_platform.lake.stores.folder_files import FolderFiles
from dataq_platform.lake.stores.protocol import Files as Files
from dataq_platform.lake.stores.protocol import StoredFile as StoredFile

OWN = "_dataq/"
"""Where DataQ keeps its own files. They are never lake data."""


def open_files(config: Config, state_dir: Path) -> Files:
    """Return the files under the project's storage, without reaching it."""
    return files_of(open_storage(config, state_dir))


def files_of(storage: StorageBackend) -> Files:
    if isinstance(storage, ObjectStorage):
        return BucketFiles(storage.bucket, storage.prefix)
    base = storage.get_base_path()
    return DuckDBFiles(base, storage.configure_duckdb) if "://" in base else FolderFiles(Path(base))

"""Files in S3 or ADLS Gen2. Parquet is read in place; text is downloaded first."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path, PurePosixPath

from dataq_platform.catalog.identity import AssetId
from dataq_platform.config.connections import AdlsConnection, S3Connection
from dataq_platform.connections.files import DATA_FILE, MAX_FILES, FileConnection, base_of, is_data_file
from dataq_platform.errors import InputError, NotFoundError, UnavailableError
from dataq_platform.storage.bucket_files import BucketFiles, locate
from dataq_platform.storage.files import StoredFile
from dataq_platform.storage.scratch import scratch_folder


class ObjectFiles(FileConnection):
    def __init__(self, config: S3Connection | AdlsConnection) -> None:
        super().__init__()
        self._config = config
        self._found: dict[str, tuple[BucketFiles, StoredFile]] = {}

    def identify(self, table: str) -> AssetId:
        bucket, key = locate(self._config, table)
        return AssetId(bucket.namespace, base_of(key))

    def find(self, table: str) -> list[str]:
        files, matching = self._list(table)
        files.bucket.configure_duckdb(self.duckdb)
        found = {files.base_path + file.key: (files, file) for file in matching}
        self._found |= found
        return sorted(found)

    def names_in(self, folder: str, inner: str) -> list[str]:
        # The folder may be spelled as `find` spells paths, which for Azure is not as users do.
        roots = {files.bucket.root: files.bucket for files, _ in self._found.values()}
        root = next((root for root in roots if f"{folder}/".startswith(root)), None)
        bucket, key = (roots[root], folder[len(root) :]) if root else locate(self._config, folder)
        files = BucketFiles(bucket)
        listed = islice(files.list(f"{key.strip('/')}/{inner}/".lstrip("/")), MAX_FILES)
        if found := {files.base_path + file.key: (files, file) for file in listed if file.size}:
            bucket.configure_duckdb(self.duckdb)
            self._found |= found
        return list(found)

    def is_parquet(self, path: str) -> bool:
        if suffix := DATA_FILE.search(path):
            return suffix[1].lower() in ("parquet", "parq", "pq")
        files, file = self._found[path]
        return files.read_range(file, 0, 5) == b"PAR1\x15"

    def tables(self, schema: str) -> list[str]:
        files, matching = self._list(schema)
        return sorted(f"{files.bucket.namespace}/{file.key}" for file in matching)

    def ping(self, checked: Sequence[str]) -> str:
        bucket, key = locate(self._config, next(iter(checked), ""))
        # Credentials are often limited to one folder.
        folder = key.partition("*")[0].rpartition("/")[0] if "*" in key or "." in key else key
        next(iter(BucketFiles(bucket).list(folder.rstrip("/"))), None)
        return f"{bucket.namespace} can be listed."

    def modified(self, path: str) -> datetime:
        return self._found[path][1].modified

    @contextmanager
    def on_disk(self, paths: Sequence[str]) -> Iterator[Sequence[str]]:
        with scratch_folder() as folder:
            copies = [Path(folder, str(number)) for number in range(len(paths))]
            for path, copy in zip(paths, copies, strict=True):
                files, file = self._found[path]
                try:
                    with files.open(file.key) as source, copy.open("wb") as target:
                        shutil.copyfileobj(source, target)
                except OSError as error:
                    raise UnavailableError(
                        f"No room for a copy of {path} in {folder}: {error.strerror}."
                    ) from None
            yield list(map(str, copies))

    def _list(self, table: str) -> tuple[BucketFiles, list[StoredFile]]:
        """Return the files that a key, folder or pattern matches."""
        bucket, key = locate(self._config, table)
        files, base = BucketFiles(bucket), base_of(key).strip("/")
        exact = files.stat(key.lstrip("/")) if key and not key.endswith("/") else None
        if exact and not _is_folder(exact):
            return files, [exact]
        matching = list(
            islice((file for file in files.list(base) if _is_wanted(file, key, base)), MAX_FILES + 1)
        )
        if len(matching) > MAX_FILES:
            raise InputError(f"{table} is more than the limit of {MAX_FILES:,} files.")
        if not matching:
            raise NotFoundError(f"There is no data file at {bucket.namespace}/{key}.")
        return files, matching


def _is_folder(file: StoredFile) -> bool:
    """A store with real folders lists each as an empty object."""
    return not file.size and not DATA_FILE.search(file.key)


def _is_wanted(file: StoredFile, key: str, base: str) -> bool:
    relative = PurePosixPath(file.key).relative_to(base)
    if base == key.strip("/"):
        return is_data_file(relative)
    return not _is_folder(file) and _matches(relative.parts, PurePosixPath(key).relative_to(base).parts)


def _matches(parts: Sequence[str], pattern: Sequence[str]) -> bool:
    """Match as on disk: `*` stays within a folder and skips dot files, and `**` is any number of folders."""
    if not parts or not pattern:
        return not parts and not pattern
    if parts[0].startswith(".") and pattern[0][0] in "*?" and pattern[0] != "**":
        return False
    if pattern[0] == "**":
        deeper = not parts[0].startswith(".") and _matches(parts[1:], pattern)
        return deeper or _matches(parts, pattern[1:] or ["*"])
    return fnmatchcase(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:])

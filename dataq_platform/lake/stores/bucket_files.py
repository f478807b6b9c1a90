"""Files in S3 or Azure."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from dataq_platform.config.secrets import redact
from dataq_platform.errors import UnavailableError
from dataq_platform.lake.stores.protocol import Bucket, Files, StoredFile

if TYPE_CHECKING:
    from obstore.store import AzureStore, S3Store

# Temporary cloud credentials are handed out with ten minutes left at the least.
_RENEW_SECONDS = 300


class BucketFiles(Files):
    def __init__(self, bucket: Bucket, prefix: str) -> None:
        self._bucket = bucket
        self._prefix = prefix.strip("/") + "/" if prefix.strip("/") else ""
        self._client: tuple[float, S3Store | AzureStore] | None = None
        self.base_path = bucket.root + self._prefix

    def put(self, key: str, content: bytes) -> None:
        with self._reaching("write", key) as store:
            store.put(self._prefix + key, content)

    def list(self, folder: str = "") -> Iterator[StoredFile]:
        with self._reaching("list", folder) as store:
            for page in store.list((self._prefix + folder).rstrip("/") or None, chunk_size=1000):
                for found in page:
                    key = found["path"].removeprefix(self._prefix)
                    yield StoredFile(key, found["size"], found["last_modified"])

    def stat(self, key: str) -> StoredFile | None:
        with self._reaching("read", key) as store, suppress(FileNotFoundError):
            found = store.head(self._prefix + key)
            return StoredFile(key, found["size"], found["last_modified"])
        return None

    def chunks(self, key: str) -> Iterator[bytes]:
        with self._reaching("read", key) as store:
            try:
                yield from map(bytes, store.get(self._prefix + key).stream())
            except FileNotFoundError:
                raise self._missing(key) from None

    def delete(self, key: str) -> None:
        with self._reaching("delete", key) as store, suppress(FileNotFoundError):
            store.delete(self._prefix + key)

    def move(self, key: str, new_key: str) -> None:
        with self._reaching("move", key) as store:
            store.rename(self._prefix + key, self._prefix + self._inside(new_key))

    @contextmanager
    def _reaching(self, verb: str, key: str) -> Iterator["S3Store | AzureStore"]:
        self._inside(key)
        if self._client is None or time.monotonic() - self._client[0] > _RENEW_SECONDS:
            self._client = (time.monotonic(), self._bucket.client())
        from obstore.exceptions import BaseError

        try:
            yield self._client[1]
        except (BaseError, OSError, ValueError) as error:
            cause = redact(" ".join(str(error).partition("Debug source:")[0].split()))
            raise UnavailableError(f"Cannot {verb} {self.base_path}{key}: {cause}") from None

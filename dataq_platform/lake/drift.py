"""Comparing the lake's catalog with its storage."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from dataq_platform.errors import NotFoundError
from dataq_platform.lake.catalog import Catalog
from dataq_platform.lake.inventory import KnownFile
from dataq_platform.lake.names import TableName
from dataq_platform.storage.files import Files, StoredFile

_T = TypeVar("_T")
_LARGE_BYTES, _AT_ONCE = 4 << 20, 4


@dataclass(frozen=True, slots=True)
class Drift:
    kind: Literal["missing", "altered", "unknown"]
    key: str
    path: str
    table: TableName | None
    detail: str

    def to_json(self) -> dict[str, Any]:
        table = self.table and str(self.table)
        return {"kind": self.kind, "path": self.path, "table": table, "detail": self.detail}


def compare(
    lake: Catalog,
    files: Files,
    known: Collection[KnownFile],
    stored: Mapping[str, StoredFile],
    *,
    deep: bool,
    include_reported: bool = False,
) -> list[Drift]:
    """Return the known files that are missing or altered, and save the digest of each new one.

    A file's content is read if it is new, if it had drifted at the last comparison, or with `deep`. Drift that
    was reported while a file was live is left out once only old snapshots need it, unless `include_reported`.
    """
    with lake.database.connection() as db:
        rows = db.execute("SELECT * FROM lake_file WHERE key = ANY(%s)", [[file.key for file in known]])
        saved = {row.key: row for row in rows}

    def examine(file: KnownFile) -> tuple[Drift | None, str | None]:
        row = saved.get(file.key)
        read = deep or row is None or row.digest is None or row.faulty
        return _examine(files, file, stored.get(file.key), read, row and row.digest)

    found = []
    for file, (drift, digest) in zip(known, _large_in_parallel(examine, known), strict=True):
        row = saved.get(file.key)
        if drift or row is None or row.faulty or (digest and row.digest is None):
            _save_state(lake, file, digest, faulty=bool(drift))
        # A table that was rewritten has been repaired, though its damaged file stays in history.
        if drift and (include_reported or file.live or not (row and row.faulty_while_live)):
            found.append(drift)
    return found


def _large_in_parallel(examine: Callable[[KnownFile], _T], known: Collection[KnownFile]) -> Iterator[_T]:
    """Hashing a large file takes long enough to be worth a core of its own."""
    pool = ThreadPoolExecutor(_AT_ONCE)
    try:
        large = {file: pool.submit(examine, file) for file in known if file.size >= _LARGE_BYTES}
        yield from (large[file].result() if file in large else examine(file) for file in known)
    finally:
        pool.shutdown(cancel_futures=True)


def any_drifted(lake: Catalog, known: Iterable[KnownFile]) -> bool:
    """Whether one of these files had drifted at its last comparison."""
    with lake.database.connection() as db:
        query = "SELECT FROM lake_file WHERE faulty AND key = ANY(%s)"
        return bool(db.execute(query, [[file.key for file in known]]).rowcount)


def stat_files(files: Files, known: Iterable[KnownFile]) -> dict[str, StoredFile]:
    """Describe a few files without listing the storage."""
    found = (files.stat(file.key) for file in known if _is_inside(file.key))
    return {file.key: file for file in found if file}


def forget_removed(lake: Catalog, keys: Collection[str]) -> None:
    with lake.database.connection() as db:
        db.execute("DELETE FROM lake_file WHERE key = ANY(%s)", [list(keys)])


def _examine(
    files: Files, file: KnownFile, stored: StoredFile | None, read: bool, expected: str | None
) -> tuple[Drift | None, str | None]:
    if not _is_inside(file.key):
        return Drift("missing", file.key, file.key, file.table, "it lies outside the storage"), None
    place = (file.key, files.base_path + file.key, file.table)
    missing = Drift("missing", *place, "its table needs it" if file.live else "earlier snapshots need it")
    if stored is None:
        return missing, None
    if stored.size != file.size:
        return Drift("altered", *place, f"it has {stored.size:,} bytes, and had {file.size:,}"), None
    if not read:
        return None, None
    digest = hashlib.sha256()
    try:
        for chunk in files.chunks(file.key):
            digest.update(chunk)
    except NotFoundError:
        return missing, None
    if expected not in (None, digest.hexdigest()):
        return Drift("altered", *place, "its size is the same, but not its content"), None
    return None, digest.hexdigest()


def _save_state(lake: Catalog, file: KnownFile, digest: str | None, *, faulty: bool) -> None:
    with lake.database.connection() as db:
        db.execute(
            """INSERT INTO lake_file AS old VALUES (%s, %s, %s, %s) ON CONFLICT (key) DO UPDATE SET
                   digest = coalesce(old.digest, excluded.digest), faulty = excluded.faulty,
                   faulty_while_live = excluded.faulty_while_live OR (excluded.faulty AND old.faulty_while_live)""",
            [file.key, digest, faulty, faulty and file.live],
        )


def _is_inside(key: str) -> bool:
    return not (key.startswith("/") or "://" in key)

"""Preparing a file for DuckDB, which is given plain UTF-8 on the local disk."""

import bz2
import gzip
import io
import lzma
import mmap
import re
import shutil
import uuid
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from dataq_platform.config.text_files import ReadOptions
from dataq_platform.connections.text_files.workbooks import is_workbook, write_sheet_as_csv
from dataq_platform.errors import InputError, NotFoundError
from dataq_platform.limits import Unpacking
from dataq_platform.text import decode

HEAD_BYTES = 2**20
MAX_RECORD_BYTES = 16 * 2**20
_UNREADABLE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)
_OTHER_FORMATS = {b"PAR1\x15": "Parquet", b"%PDF-": "a PDF", b"ARROW1": "Arrow"}


@dataclass(frozen=True, slots=True)
class TextFile:
    name: str
    """What messages call it."""
    path: Path
    """Uncompressed UTF-8, under a name that DuckDB does not take for a pattern."""
    notes: tuple[str, ...] = ()
    is_sheet: bool = False
    """Whether it is a workbook's sheet, written out as CSV."""
    text_positions: frozenset[int] = frozenset()
    """The columns of a sheet that must not be read as numbers."""

    def open(self) -> IO[str]:
        return self.path.open(encoding="utf-8-sig", newline="")

    def refuse_long_lines(self) -> None:
        """Raise if a line is past the limit of a row. This reads only a little of each 16 MiB."""
        if (size := self.path.stat().st_size) <= MAX_RECORD_BYTES:
            return
        with self.path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            start = 0
            while (end := start + MAX_RECORD_BYTES + 1) <= size:
                start = content.rfind(b"\n", start, end) + 1 or content.rfind(b"\r", start, end) + 1
                if not start:
                    raise InputError(
                        f"{self.name}: a row is longer than the limit of {MAX_RECORD_BYTES // 2**20} MiB."
                    )


def prepare_files(names: Mapping[str, str], scratch: Path, options: ReadOptions) -> list[TextFile]:
    """Prepare each file, given by its path and what messages call it."""
    unpacking = Unpacking()
    return [_prepare_file(Path(path), name, scratch, options, unpacking) for path, name in names.items()]


def _prepare_file(
    path: Path, name: str, scratch: Path, options: ReadOptions, unpacking: Unpacking
) -> TextFile:
    """Unpack and convert a file into the folder `scratch`. Plain UTF-8 is only linked there."""
    plain = scratch / uuid.uuid4().hex
    converted = plain.with_suffix(".utf8")
    try:
        unpacking.packed += path.stat().st_size
        if packed := _open_compressed(path, name):
            with packed, plain.open("wb") as target:
                while block := packed.read(HEAD_BYTES):
                    unpacking.add(len(block), name)
                    target.write(block)
        else:
            plain.symlink_to(path.absolute())
        if is_workbook(plain):
            notes, text_positions = write_sheet_as_csv(plain, name, converted, options, unpacking)
            return TextFile(name, converted, notes, is_sheet=True, text_positions=text_positions)
        return _as_utf8(plain, name, converted, options.encoding)
    except FileNotFoundError:
        raise NotFoundError(f"{name}: there is no such file.") from None
    except _UNREADABLE as error:
        raise InputError(f"{name}: cannot be read: {getattr(error, 'strerror', None) or error}.") from None


def is_at_most(path: Path, size: int) -> bool:
    """Whether a file can be read, and has at most `size` bytes, also once it is unpacked."""
    try:
        if path.stat().st_size > size:
            return False
        with _open_compressed(path, path.name) or io.BytesIO() as packed:
            while size >= 0 and (block := packed.read(HEAD_BYTES)):
                size -= len(block)
    except (*_UNREADABLE, InputError):
        return False
    return size >= 0


def _open_compressed(path: Path, name: str) -> Any:
    """Return a stream of a compressed file's content, or None if the file is not compressed."""
    with path.open("rb") as file:
        magic = file.read(10)
    if magic.startswith(b"\x1f\x8b"):
        return gzip.open(path)
    if re.match(rb"BZh\d1AY&SY", magic):
        return bz2.open(path)
    if magic.startswith(b"\xfd7zXZ"):
        return lzma.open(path)
    if magic.startswith(b"\x28\xb5\x2f\xfd"):
        import pyarrow as pa

        return pa.input_stream(str(path), compression="zstd")
    if magic.startswith(b"PK\x03\x04") and not is_workbook(path):
        with zipfile.ZipFile(path) as archive:
            members = [m for m in archive.namelist() if not re.search(r"/$|^__MACOSX/|\.DS_Store$", m)]
            if len(members) != 1:
                raise InputError(f"{name}: this is a ZIP of several files. Unpack it.")
            return archive.open(members[0])
    return None


def _as_utf8(path: Path, name: str, converted: Path, encoding: str | None) -> TextFile:
    with path.open("rb") as file:
        if other := next(
            (kind for magic, kind in _OTHER_FORMATS.items() if file.peek().startswith(magic)), None
        ):
            raise InputError(f"{name}: this is {other}, not CSV, JSON or a workbook.")
        with decode(file, name, encoding) as text:
            if text.encoding == "utf-8-sig":
                return TextFile(name, path)
            with converted.open("w", encoding="utf-8", newline="") as target:
                shutil.copyfileobj(text, target, HEAD_BYTES)
    if encoding or text.encoding.startswith("utf"):
        return TextFile(name, converted)
    note = f"Not UTF-8, so read as {text.encoding}. If letters look wrong, set read.encoding."
    return TextFile(name, converted, (note,))

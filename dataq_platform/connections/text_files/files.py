"""A file's bytes as text: compression and encodings."""

import bz2
import codecs
import gzip
import lzma
import re
import shutil
import uuid
import zipfile
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

from dataq_platform.errors import InputError, NotFoundError

HEAD_BYTES = 2**20
MAX_RECORD_BYTES = 16 * 2**20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NOT_TEXT = {
    b"PAR1\x15": "Parquet",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"%PDF-": "a PDF",
    b"ARROW1": "Arrow",
}
_BEYOND_LATIN = [
    "cp1251",
    "koi8_r",
    "cp1253",
    "cp1255",
    "cp1256",
    "cp874",
    "gb18030",
    "big5",
    "cp932",
    "euc_jp",
    "cp949",
]


@dataclass(frozen=True, slots=True)
class TextFile:
    name: str
    """What people know it by."""
    path: Path
    """Uncompressed, and free of the characters that DuckDB reads as a pattern."""
    encoding: str = "utf-8"
    notes: tuple[str, ...] = ()

    def open(self) -> IO[str]:
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        return self.path.open(encoding=encoding, errors="dataq_windows", newline="")


def _as_windows(error: UnicodeError) -> tuple[str, int]:
    """Read the stray bytes of a UTF-8 file as what a Windows editor would have put there."""
    if not isinstance(error, UnicodeDecodeError) or error.encoding != "utf-8":
        raise error
    stray = error.object[error.start : error.end]
    return stray.decode("cp1252", "replace"), error.end


codecs.register_error("dataq_windows", _as_windows)


def open_text_file(path: Path, name: str, scratch: Path, encoding: str | None, *, careful: bool) -> TextFile:
    """Unpack a file and find its encoding: from its start or, when `careful`, from all of it."""
    try:
        plain = scratch / uuid.uuid4().hex
        if packed := _unpacker(path, name):
            with packed, plain.open("wb") as target:
                shutil.copyfileobj(packed, target, HEAD_BYTES)
        else:
            plain.symlink_to(path.absolute())
        return _with_encoding(TextFile(name, plain), encoding, careful)
    except FileNotFoundError:
        raise NotFoundError(f"{name}: there is no such file.") from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError) as error:
        raise InputError(f"{name}: cannot be read: {getattr(error, 'strerror', None) or error}.") from None


def _unpacker(path: Path, name: str) -> Any:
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
    if magic.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(path) as archive:
            members = [m for m in archive.namelist() if not re.search(r"/$|^__MACOSX/|\.DS_Store$", m)]
            if len(members) != 1:
                workbook = "[Content_Types].xml" in members or "mimetype" in members
                what = (
                    "a workbook. Save the sheet as CSV" if workbook else "a ZIP of several files. Unpack it"
                )
                raise InputError(f"{name}: this is {what}.")
            return archive.open(members[0])
    return None


def _with_encoding(file: TextFile, chosen: str | None, careful: bool) -> TextFile:
    with file.path.open("rb") as stream:
        head = stream.read(HEAD_BYTES)
        if marked := next((encoding for mark, encoding in _MARKS if head.startswith(mark)), chosen):
            return replace(file, encoding=marked)
        for magic, what in _NOT_TEXT.items():
            if head.startswith(magic):
                raise InputError(f"{file.name}: this is {what}, not CSV or JSON.")
        even, odd = head[0:200:2].count(0), head[1:200:2].count(0)
        if abs(even - odd) > len(head[:200]) / 4:
            return replace(file, encoding="utf-16-le" if odd > even else "utf-16-be")
        if len(re.findall(rb"[\x01-\x08\x0e-\x19]", head[:4096])) > 8 + len(head[:4096]) / 50:
            raise InputError(f"{file.name}: this is not a text file.")
        stream.seek(0)
        seen_utf8 = False
        while chunk := stream.read(HEAD_BYTES) + stream.readline(MAX_RECORD_BYTES):
            try:
                seen_utf8 |= len(chunk.decode()) < len(chunk)
            except UnicodeDecodeError:
                return _legacy(file, chunk, seen_utf8)
            if not careful:
                break
    return file


def _legacy(file: TextFile, chunk: bytes, seen_utf8: bool) -> TextFile:
    words = re.findall(rb"[\x80-\xff]+", chunk)
    valid = sum(word.decode(errors="ignore").encode() == word for word in words)
    if seen_utf8 or valid * 2 >= len(words):
        note = "Some bytes are not UTF-8 like the rest, and were read as Windows-1252."
        return replace(file, notes=(note,))
    encoding = "cp1252"
    # Western text has an accent here and there; other scripts have whole words of high bytes.
    if sum(len(word) for word in words if len(word) > 2) * 2 > sum(map(len, words)):
        from charset_normalizer import from_bytes

        lines = b"\n".join(line for line in chunk.splitlines() if not line.isascii())
        if best := from_bytes(lines, cp_isolation=_BEYOND_LATIN).best():
            encoding = best.encoding
    elif re.search(rb"[\x81\x8d\x8f\x90\x9d]", chunk):
        encoding = "latin-1"
    note = f"Not UTF-8, so read as {encoding}. If letters look wrong, set read.encoding."
    return replace(file, encoding=encoding, notes=(note,))

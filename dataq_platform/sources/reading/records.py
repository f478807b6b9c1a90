"""Reading plain or gzipped files: as text, as JSON records in any layout, and by the folder."""

import gzip
import io
import json
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, TextIO, TypeVar

from dataq_platform.errors import InputError
from dataq_platform.limits import PAST_JSON_LIMITS, Unpacking
from dataq_platform.sources.reading.json_stream import JsonStream
from dataq_platform.sources.report import LoadReport
from dataq_platform.text import decode

HEAD_CHARACTERS = 2**20
MAX_BAD_RECORDS = 100_000


@dataclass(frozen=True, slots=True)
class Record:
    place: str
    """Such as `line 3`."""
    value: Any = None
    problem: str | None = None


def json_records(file: TextIO, path: Path, head: str | None = None) -> Iterator[Record]:
    """Yield each object. A bad line is a record with a problem; a bad document raises."""
    head = file.read(HEAD_CHARACTERS) if head is None else head
    if is_json_lines(head, path):
        yield from _lines(chain((head + file.readline()).removesuffix("\n").split("\n"), file))
        return
    stream = JsonStream(file, str(path), head)
    number = 0
    while stream.peek():
        for value in stream.items() if stream.peek() == "[" else [stream.value()]:
            number += 1
            yield Record(f"item {number}", value)


def is_json_lines(head: str, path: Path) -> bool:
    lines = [line.rstrip() for line in head.split("\n", 50)[:50] if line.strip()]
    if not lines or lines[0] in ("[", "{"):
        return False
    if {".jsonl", ".ndjson"} & {suffix.lower() for suffix in path.suffixes}:
        return True
    return not lines[0].startswith("[") and any(map(_is_object, lines))


def _is_object(line: str) -> bool:
    try:
        return line.startswith("{") and isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def _lines(lines: Iterator[str]) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            value = json.loads(line.removeprefix("\ufeff"), strict=False)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", PAST_JSON_LIMITS).removesuffix(" starting at")
            yield Record(f"line {number}", problem=f"not valid JSON ({cause})")
        else:
            yield from (
                Record(f"line {number}", item) for item in (value if isinstance(value, list) else [value])
            )


T = TypeVar("T")


def read_files(
    path: Path,
    suffixes: Collection[str],
    read: Callable[[Path], Iterable[T | InputError]],
    what: str,
    report: LoadReport,
) -> Iterator[list[T]]:
    """Yield each file's items once it has been read to its end. `read` yields an error for a bad record."""
    files = files_in(path, suffixes)
    errors = []
    for file in files:
        try:
            good: list[T] = []
            bad: list[str] = []
            for item in read(file):
                if not isinstance(item, InputError):
                    good.append(item)
                elif len(bad) < MAX_BAD_RECORDS + len(good):
                    bad.append(str(item))
                else:
                    raise InputError(
                        f"{file} is past the limit of {MAX_BAD_RECORDS:,} more bad records than good: {bad[0]}."
                    )
            if not good:
                raise InputError(f"{file} holds no {what}: {bad[0] if bad else 'it is empty'}.")
        except InputError as error:
            errors.append(error)
            report.complain([str(error)])
            continue
        report.complain(
            f"{file.relative_to(path) if file != path else file.name}: {problem}" for problem in bad
        )
        yield good
    if len(errors) == len(files):
        raise errors[0]


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    with file, as_text(file, str(path)) as text:
        yield text


@contextmanager
def as_text(file: "io.BufferedReader[Any]", label: str) -> Iterator[TextIO]:
    try:
        raw: Any = _Gunzipped(file, label) if file.peek(2).startswith(b"\x1f\x8b") else file
        # One damaged byte should not lose a whole log.
        with decode(raw, label, errors="replace") as text:
            yield text
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{label} is cut off or damaged: its gzip data does not unpack.") from None


class _Counted:
    """A stream that counts the bytes taken from it. The size of a pipe or a download is not known before."""

    def __init__(self, file: Any, unpacking: Unpacking) -> None:
        self._file, self._unpacking = file, unpacking

    def read(self, size: int) -> bytes:
        block: bytes = self._file.read(size)
        self._unpacking.packed += len(block)
        return block


class _Gunzipped(io.RawIOBase):
    def __init__(self, file: Any, label: str) -> None:
        self._label, self._unpacking = label, Unpacking()
        counted: Any = _Counted(file, self._unpacking)
        self._gzip = gzip.GzipFile(fileobj=counted, mode="rb")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._unpacking.add(size := self._gzip.readinto(buffer), self._label)
        return size


def files_in(path: Path, suffixes: Collection[str]) -> list[Path]:
    """Return a file itself, or a folder's files that have one of these suffixes, gzipped or not, by name."""
    if not path.is_dir():
        return [path]
    found = [
        file
        for file in sorted(path.rglob("*"))
        if Path(file.name.lower().removesuffix(".gz")).suffix in suffixes
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
        and file.is_file()
    ]
    if not found:
        raise InputError(f"{path} has no file that ends in {', '.join(filter(None, suffixes))}.")
    return found

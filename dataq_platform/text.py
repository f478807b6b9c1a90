"""Turning bytes into text. Every reader of users' files goes through `decode`."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dataq_platform.errors import InputError

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

_UNICODE = ["utf_32", "utf_16", "utf_8"]
_UNMARKED_UTF_16 = ["utf_16_le", "utf_16_be"]
_CODE_PAGES = [
    "cp1252",
    "cp1251",
    "cp932",
    "cp949",
    "gb18030",
    "cp950",
    "cp1253",
    "cp1255",
    "cp1256",
    "latin_1",
]
_GARBLED = 0.2
"""The `chaos`, as charset-normalizer measures it, from which text is taken to be wrongly decoded."""
_FOREIGN_WORD = re.compile(r"[^\0-\x7f]{3}")
"""Western text has few such runs. Without one, a high `chaos` only means symbols, as in "£12"."""
_SAMPLE_BYTES = 2**16
_BINARY = re.compile(rb"[^\n]*\0|(?:[^\1-\10\16-\31]{0,40}[\1-\10\16-\31]){16}")
"""A zero byte in the first line, or a run of control characters."""
_SEPARATOR = re.compile(r"[\n ,]")
"""UTF-16 in the wrong byte order has none of these."""
_WAY_OUT = "Save it as UTF-8 or, for a data file, name its encoding in read.encoding."


@contextmanager
def decode(
    file: Any, name: str, encoding: str | None = None, errors: str = "strict"
) -> Iterator[io.TextIOWrapper]:
    """Open a binary stream as text, with its line ends unchanged.

    Args:
        file: The stream, at its start. It may be a pipe.
        name: What messages call the file.
        encoding: Overrides detection, unless the file starts with a byte order mark.
        errors: What to do with bytes that are invalid in the encoding, as for `open`.
    """
    buffered = io.BufferedReader(file, _SAMPLE_BYTES)
    head = buffered.peek()
    encoding = _choose_encoding(head, _sample(file, head), name, encoding).replace("_", "-")
    try:
        yield io.TextIOWrapper(buffered, "utf-8-sig" if encoding == "utf-8" else encoding, errors, newline="")
    except UnicodeError:
        raise InputError(f"{name} is not valid {encoding} throughout. {_WAY_OUT}") from None


def _choose_encoding(head: bytes, sample: bytes, name: str, given: str | None) -> str:
    is_binary = bool(_BINARY.match(head))  # Or UTF-16, which is full of zero bytes.
    if not is_binary and sample.isascii():
        return given or "utf-8"
    from charset_normalizer import from_bytes

    candidates = [*_UNICODE, *_CODE_PAGES, *(_UNMARKED_UTF_16 if is_binary else [])]
    # No limit on how unusual the text may look: data is not prose.
    matches = from_bytes(sample, cp_isolation=candidates, threshold=99, preemptive_behaviour=False)
    match = min(matches, key=_rank)
    if is_binary and not (given or match.bom or match.encoding in _UNMARKED_UTF_16):
        raise InputError(f"{name} is not a text file, or its encoding was not recognised. {_WAY_OUT}")
    return match.encoding if match.bom or not given else given


def _rank(match: "CharsetMatch") -> tuple[float, ...]:
    """Order Unicode first, then Windows-1252 unless it gives garbled text, then the library's best."""
    text = str(match)
    if match.bom or (match.encoding in _UNMARKED_UTF_16 and _SEPARATOR.search(text) and "\0" not in text):
        return 0, match.chaos
    if match.encoding in _UNICODE:
        return (1,)
    if "cp1252" in match.could_be_from_charset and (match.chaos < _GARBLED or not _FOREIGN_WORD.search(text)):
        return (2,)
    if match.encoding in _UNMARKED_UTF_16:
        return (4,)
    # Short text is about as plausible in several code pages. The more common one then wins.
    return 3, match.chaos // 0.1, -match.coherence - match.multi_byte_usage, _CODE_PAGES.index(match.encoding)


def _sample(file: Any, head: bytes) -> bytes:
    """Return the first block that is not plain ASCII, if the file can be read twice, else its first block."""
    block = head
    if isinstance(file, io.BufferedReader | io.BytesIO) and file.seekable() and not _BINARY.match(head):
        while block and block.isascii():
            block = file.read(_SAMPLE_BYTES)
        if len(block) == _SAMPLE_BYTES:
            block += file.read(_SAMPLE_BYTES)
        file.seek(len(head))
    # A full block may end inside a character. Steps of four keep UTF-16 and UTF-32 aligned.
    if len(block) % _SAMPLE_BYTES == 0:
        ends = (end for end in range(len(block), 0, -4) if block[end - 1] < 0x80)
        block = block[: next(ends, 0)]
    return block


def read_text(path: Path, max_bytes: int) -> str:
    """Return the text of a small file, such as dataq.yaml."""
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    if len(content) > max_bytes:
        raise InputError(f"{path}: larger than the limit of {max_bytes // 2**20} MiB.")
    with decode(io.BytesIO(content), str(path)) as text:
        return text.read()

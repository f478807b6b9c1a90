"""Reading the small text files that people edit by hand."""

import codecs
from pathlib import Path

from dataq_platform.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(path: Path, max_bytes: int) -> str:
    """Return a file's text, whichever encoding an editor saved it in."""
    try:
        with path.open("rb") as file:
            raw = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    if len(raw) > max_bytes:
        raise InputError(f"{path}: larger than the limit of {max_bytes // 2**20} MiB.")
    encoding = next((name for mark, name in _MARKS if raw.startswith(mark)), None)
    for candidate in [encoding] if encoding else ["utf-8-sig", "cp1252"]:
        try:
            return raw.decode(candidate)
        except UnicodeDecodeError:
            continue
    raise InputError(f"{path}: not a text file in UTF-8, UTF-16 or Windows-1252.")

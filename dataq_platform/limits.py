"""Limits on input that is small on disk and ruinous to read: deep JSON, and data that unpacks to too much."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate
from operator import sub

from dataq_platform.errors import InputError

MAX_JSON_DEPTH = 500
"""Parsers that recurse in C end the process on deep JSON, where Python's would raise."""
PAST_JSON_LIMITS = f"nested past the limit of {MAX_JSON_DEPTH} levels, or a number past that of 4,300 digits"
"""Why Python's own parser gave up on JSON that may be valid."""
UNPACKED_BYTES = 256 * 2**20
"""Any compressed input may unpack to this much."""
UNPACKED_TIMES = 200
"""Past that, it may unpack to this many times its size. Tables and logs commonly reach 5 to 30."""

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"\n'))
_ESCAPE = re.compile(rb'\\[\\"]')
_STRING = re.compile(rb'"[^"\n]*["\n]')
_SQUARE = bytes.maketrans(b"{}", b"[]")
_STEP = {ord("["): 1, ord("]"): -1}


def refuse_deep_json(blocks: Iterable[bytes], name: str) -> None:
    """Raise if JSON, given in blocks that may be cut anywhere, is nested past the limit. Nothing is parsed."""
    depth, unfinished = 0, b""
    for block in blocks:
        text = unfinished + block
        text = _ESCAPE.sub(b"", text) if b"\\" in text else text
        # Dropping two adjacent quotes leaves every bracket inside or outside a string as it was.
        marks = _STRING.sub(b"", text.translate(_SQUARE, _NOT_STRUCTURE).replace(b'""', b""))
        brackets, open_quote, _ = marks.replace(b"\n", b"").partition(b'"')
        unfinished = open_quote + b"\\" * text.endswith(b"\\")
        levels = list(accumulate(map(_STEP.__getitem__, brackets), initial=depth))
        if min(levels) < 0:  # Stray closing brackets must not hide the depth of what follows.
            levels = list(map(sub, levels, (min(low, 0) for low in accumulate(levels, min))))
        if max(levels) > MAX_JSON_DEPTH:
            raise InputError(f"{name}: its JSON is nested deeper than the limit of {MAX_JSON_DEPTH} levels.")
        depth = levels[-1]


@dataclass(slots=True)
class Unpacking:
    """Counts the bytes of compressed input, and what they unpack to. Files that are read together share one."""

    packed: int = 0
    unpacked: int = 0

    def add(self, size: int, name: str) -> None:
        """Count unpacked bytes, and raise once they pass the limit."""
        self.unpacked += size
        if self.unpacked > max(UNPACKED_BYTES, UNPACKED_TIMES * self.packed):
            raise InputError(
                f"{name}: unpacks past the limit of {UNPACKED_BYTES // 2**20} MiB or {UNPACKED_TIMES} times its "
                "size, whichever is more. If it is meant to be that large, give it uncompressed."
            )

"""Excel and OpenDocument workbooks. A sheet is written out as CSV, and then read by the rules for CSV."""

import json
import re
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

from dataq_platform.config.text_files import ReadOptions
from dataq_platform.errors import InputError
from dataq_platform.limits import Unpacking

MAX_CELLS = 50_000_000
MAX_MEMORY = 4 * 2**30
_BLOCK_BYTES = 2**20
_XLS_MAGIC = b"\xd0\xcf\x11\xe0"
_LOST_CELL = re.compile(
    rb'<c r="(\w+)"(?:[^>]* t="e"|(?![^>]* t="str")[^>]*><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>)'
)
"""In a sheet's XML, a cell with an error, or with a formula and no saved value."""


def is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        magic = file.read(4)
    if magic != b"PK\x03\x04":
        return magic == _XLS_MAGIC
    with zipfile.ZipFile(path) as archive:
        return not {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())


def write_sheet_as_csv(
    path: Path, name: str, target: Path, options: ReadOptions, unpacking: Unpacking
) -> tuple[tuple[str, ...], frozenset[int]]:
    """Return notes, and the positions of the columns that must stay text."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            unpacking.add(sum(member.file_size for member in archive.infolist()), name)
    request = {"path": str(path), "target": str(target), "sheet": options.sheet, "decimal": options.decimal}
    done = subprocess.run(
        [sys.executable, "-P", Path(__file__).with_name("sheet_worker.py")],
        input=json.dumps(request | {"max_cells": MAX_CELLS, "max_bytes": MAX_MEMORY}).encode(),
        capture_output=True,
        check=False,
    )
    if done.returncode:
        raise InputError(
            f"{name}: the workbook is damaged, or needs more than the limit of {MAX_MEMORY // 2**30} GiB of "
            "memory. A stray cell far from the table can cause that."
        )
    answer = json.loads(done.stdout)
    if "error" in answer:
        raise InputError(f"{name}: {answer['error']}")
    return (*answer["notes"], *_lost_cell_notes(path)), frozenset(answer["text_positions"])


def _lost_cell_notes(path: Path) -> list[str]:
    """Note errors and unsaved formulas in an xlsx file. Calamine gives both as empty cells."""
    if not zipfile.is_zipfile(path):
        return []
    with zipfile.ZipFile(path) as archive:
        found = next(filter(None, map(_LOST_CELL.search, _sheet_blocks(archive))), None)
    if not found:
        return []
    return [
        f"A sheet has an error or a formula with no saved value, first in cell {found[1].decode()}. "
        "Such cells are read as null."
    ]


def _sheet_blocks(archive: zipfile.ZipFile) -> Iterator[bytes]:
    """Yield the sheets' XML in blocks that overlap, so that each cell is whole in one."""
    for part in archive.namelist():
        if part.startswith("xl/worksheets/sheet"):
            with archive.open(part) as sheet:
                block = b""
                while more := sheet.read(_BLOCK_BYTES):
                    yield (block := block[-_BLOCK_BYTES // 16 :] + more)

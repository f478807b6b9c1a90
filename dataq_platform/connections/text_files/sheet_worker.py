"""Writes one sheet of a workbook as CSV, in a process of its own with a limit on its memory.

Calamine holds the whole rectangle around a sheet's cells, and ends the process if it cannot allocate that.
The request is JSON on standard input, and the answer JSON on standard output. For a quick start,
this imports nothing of DataQ's.
"""

import csv
import json
import re
import resource
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

_TRAILING_ZERO = re.compile(r"\d+\.\d*0")


class _RefusedError(Exception):
    """The message follows the file's name."""


def _write_sheet(request: dict[str, Any]) -> dict[str, Any]:
    with Path(request["path"]).open("rb") as file:
        sheet, notes = _choose_sheet(CalamineWorkbook.from_filelike(file), request["sheet"])
    if sheet.height * sheet.width > request["max_cells"]:
        raise _RefusedError(f"its sheet spans more than the limit of {request['max_cells']:,} cells.")
    rows = sheet.to_python()
    # As numbers, the texts 1.10 and 1.1 would be the same.
    text_positions = {
        at
        for row in rows[1:]
        for at, cell in enumerate(row)
        if isinstance(cell, str) and _TRAILING_ZERO.fullmatch(cell)
    }
    rows_above, _ = sheet.start or (0, 0)
    with Path(request["target"]).open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out)
        writer.writerows([[]] * rows_above)  # So that line numbers are the sheet's row numbers.
        writer.writerows(
            [_cell_text(cell, request["decimal"], at in text_positions) for at, cell in enumerate(row)]
            for row in rows
        )
    return {"notes": notes, "text_positions": sorted(text_positions)}


def _choose_sheet(workbook: CalamineWorkbook, wanted: str | None) -> tuple[CalamineSheet, tuple[str, ...]]:
    """Return the sheet that `read.sheet` names, or else the only one that could be meant, and notes."""
    if wanted in workbook.sheet_names:
        return workbook.get_sheet_by_name(wanted), ()
    if wanted is not None:
        raise _RefusedError(f'has no sheet "{wanted}". Its sheets are {_listed(workbook.sheet_names)}.')
    visible = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    filled = [sheet for sheet in map(workbook.get_sheet_by_name, visible) if sheet.start]
    if not filled:
        raise _RefusedError("every visible sheet is empty.")
    # Spare sheets come last. An empty first sheet may be an export that had no rows.
    candidates = list(dict.fromkeys([visible[0], *(sheet.name for sheet in filled)]))
    if len(candidates) > 1:
        raise _RefusedError(
            f"has the sheets {_listed(candidates)}. Beside the checks, set `read: {{sheet: …}}` to one."
        )
    note = f'Read the sheet "{visible[0]}", since the others are empty. read.sheet overrides this.'
    return filled[0], (note,) if len(visible) > 1 else ()


def _listed(names: list[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _cell_text(cell: object, decimal: str | None, in_text_column: bool) -> str:
    if not isinstance(cell, float):
        return str(cell)
    # A spreadsheet shows 15 digits, which hides the noise of binary fractions.
    text = str(int(cell)) if cell.is_integer() and abs(cell) < 2**63 else f"{cell:.15g}"
    if not in_text_column and re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text):
        text += "0"  # Else 1.234 could be taken for 1234.
    return text.replace(".", ",") if decimal == "comma" else text


def _answer(request: dict[str, Any]) -> dict[str, Any]:
    with suppress(ValueError, OSError):  # A lower limit is in force, or the system has no such limit.
        resource.setrlimit(resource.RLIMIT_DATA, (request["max_bytes"],) * 2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        return _write_sheet(request)
    except CalamineError as error:
        return {"error": f"cannot be read as an Excel or OpenDocument workbook: {error}."}
    except OSError as error:
        return {"error": f"cannot be read: {error.strerror or error}."}
    except _RefusedError as error:
        return {"error": str(error)}


if __name__ == "__main__":
    json.dump(_answer(json.load(sys.stdin)), sys.stdout)

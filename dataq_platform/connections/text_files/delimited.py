"""CSV and its kin. DuckDB reads a regular file where it lies; any other is first rewritten."""

import csv
import math
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from dataq_platform.config.text_files import ReadOptions
from dataq_platform.connections.text_files.files import HEAD_BYTES, MAX_RECORD_BYTES, TextFile
from dataq_platform.connections.text_files.layout import Layout, find_layout
from dataq_platform.connections.text_files.raw import MAX_COLUMNS, RawColumn, RawTable, distinct_names
from dataq_platform.errors import InputError
from dataq_platform.lake.names import literal

CUT_SHORT = "The file may have been cut short."
_TOTAL = re.compile(r'(?i)[\s",;|]*((grand |sub)?totals?|totale?|totaal|sum|summe|gesamt|合计|合計|итого)\b')
_UNIT = re.compile(r"\(.*\)|\[.*\]|[-–%$€£¥]|°[CF]?")
_FOOTER = re.compile(r"```|\x1a|\(\d+ rows?( affected)?\)")

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))


def read_delimited(file: TextFile, options: ReadOptions, *, careful: bool) -> RawTable:
    with file.open() as stream:
        text = stream.read(HEAD_BYTES)
    lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)
    layout = find_layout(lines, file.name, options)
    if len(layout.names) > MAX_COLUMNS:
        raise InputError(f"{file.name}: has more than the limit of {MAX_COLUMNS:,} columns.")
    names, renamed = distinct_names(layout.names)
    path, delimiter, notes = file.path, layout.delimiter, [*layout.notes, *renamed]
    if careful or not _is_regular(file, layout, lines):
        path, delimiter = file.path.with_suffix(".tidy"), ","
        notes += _rewrite(file, layout, path)
    cells = [f"c{at}" for at in range(len(names))]
    types = ", ".join(f"{cell}: 'VARCHAR'" for cell in cells)
    # In a file of one column, an empty line is the only way to write a null.
    blank = (
        f"CASE WHEN c0 > '!' THEN false ELSE trim(concat({', '.join(cells)})) = '' END"
        if cells[1:]
        else "false"
    )
    sql = (
        f"SELECT *, {blank} AS blank FROM read_csv({literal(str(path))}, "
        f"columns = {{{types}}}, auto_detect = false, "
        f"header = true, delim = {literal(delimiter)}, quote = '\"', escape = '\"', strict_mode = true, "
        f"hive_partitioning = false, compression = 'none'"
        + (f", max_line_size = {MAX_RECORD_BYTES}, buffer_size = {2 * MAX_RECORD_BYTES})" if careful else ")")
    )
    columns = (
        RawColumn(name, unnamed=not given.strip()) for name, given in zip(names, layout.names, strict=True)
    )
    return RawTable(sql, tuple(columns), layout.delimiter, tuple(notes))


def _is_regular(file: TextFile, layout: Layout, lines: Sequence[str]) -> bool:
    if file.encoding != "utf-8" or file.notes or layout.header_line != 1 or layout.padded:
        return False
    with file.path.open("rb") as stream:
        stream.seek(max(0, file.path.stat().st_size - 65536))
        tail = stream.read().decode(errors="replace")
    last = next((line for line in reversed(tail.splitlines()) if line.strip(' ,;|\t"')), "")
    if _TOTAL.match(last) or _FOOTER.fullmatch(last.strip()):
        return False
    if len(layout.names) == 1:
        return bool(tail.splitlines()[-1].strip())
    return not any(_is_units(cells) for cells in islice(csv.reader(lines, delimiter=layout.delimiter), 1, 2))


def _is_units(cells: Sequence[str]) -> bool:
    filled = [cell.strip() for cell in cells if cell.strip()]
    # Dashes alone are a row of missing values.
    return all(map(_UNIT.fullmatch, filled)) and any(cell not in "-–" for cell in filled)


def _rewrite(file: TextFile, layout: Layout, target: Path) -> list[str]:
    """Write the rows as plain CSV, trying each way that programs quote. Return what was assumed."""
    styles: list[dict[str, Any]] = [{}, {"escapechar": "\\"}]
    if layout.delimiter not in ",;" or layout.aligned:
        styles.append({"strict": False} if layout.aligned else {"quoting": csv.QUOTE_NONE})
    failures = []
    for style in styles:
        notes: list[str] = []
        try:
            with target.open("w", encoding="utf-8", newline="") as out:
                writer = csv.writer(out)
                writer.writerow(f"c{at}" for at in range(len(layout.names)))
                writer.writerows(_tidy(file, layout, style, notes))
            return notes
        except InputError as failure:
            failures.append(failure)
    raise failures[0]


def _records(file: TextFile, layout: Layout, style: dict[str, Any]) -> Iterator[tuple[int, list[str]]]:
    above = max(layout.header_line - 1, 0)
    with file.open() as stream:
        reader = csv.reader(
            islice(stream, above, None),
            delimiter=layout.delimiter,
            skipinitialspace=layout.padded,
            **{"strict": True, **style},
        )
        line = above + 1
        try:
            for cells in reader:
                if line > layout.header_line:
                    yield line, [cell.rstrip(" ") for cell in cells] if layout.aligned else cells
                line = above + reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{file.name}:{line}: a quoted value does not end properly "
                f"({error}). Close it, and double any "
                "quote inside it."
            ) from None


def _tidy(file: TextFile, layout: Layout, style: dict[str, Any], notes: list[str]) -> Iterator[list[str]]:
    width = len(layout.names)
    short: list[int] = []
    # The last row with values, and the empty ones after it, wait until it is known that more follow.
    waiting: deque[tuple[int, list[str]]] = deque()
    first = True
    for line, cells in _records(file, layout, style):
        filled = any(map(str.strip, cells))
        if len(cells) > width and any(map(str.strip, cells[width:])):
            raise InputError(
                f"{file.name}:{line}: {len(cells)} values, but the header has {width}, so "
                f'"{cells[-1][:40]}" has no column. Quote values that hold {layout.delimiter!r}, or set '
                "read.delimiter or read.header_line."
            )
        if len(cells) < 2 and (_FOOTER.fullmatch("".join(cells).strip()) or (width > 1 and not filled)):
            continue
        if filled and first and width > 1 and _is_units(cells):
            notes.append(f"Skipped line {line}, which gives the columns' units.")
            first = False
            continue
        if filled:
            first = False
            while waiting:
                yield waiting.popleft()[1]
            if len(cells) < width:
                short.append(line)
        if filled or width > 1 or cells:
            waiting.append((line, cells if len(cells) == width else [*cells, *[""] * width][:width]))
        else:
            waiting.append((0, [""]))
    if waiting and _TOTAL.match(" ".join(waiting[0][1])) and _adds_up(file, layout, style, *waiting[0]):
        notes.append(f"Skipped line {waiting.popleft()[0]}, which holds the totals of the rows above it.")
    yield from (cells for line, cells in waiting if line)
    if waiting and short == [waiting[-1][0]] and not _ends_a_line(file):
        notes.append(f"Line {short[0]} has fewer values than the header, and no line end. {CUT_SHORT}")
    elif short:
        notes.append(
            f"{len(short):,} rows have fewer values than the header, first "
            f"on line {short[0]}. The rest is null."
        )


def _ends_a_line(file: TextFile) -> bool:
    with file.path.open("rb") as stream:
        stream.seek(max(0, file.path.stat().st_size - 4))
        return stream.read().rstrip(b"\0").endswith((b"\n", b"\r"))


def _adds_up(file: TextFile, layout: Layout, style: dict[str, Any], line: int, totals: Sequence[str]) -> bool:
    """Whether some cell of the last row is its column's sum, with either mark as the decimal one."""
    sums = {(at, mark): 0.0 for at, cell in enumerate(totals) for mark in ".," if _number(cell, mark)}
    for number, cells in _records(file, layout, style):
        for at, mark in sums:
            if number < line and at < len(cells):
                sums[at, mark] += _number(cells[at], mark)
    return any(
        math.isclose(total, _number(totals[at], mark), abs_tol=0.006) for (at, mark), total in sums.items()
    )


def _number(cell: str, mark: str) -> float:
    try:
        return float(re.sub(rf"[^\d{mark}-]", "", cell).replace(",", "."))
    except ValueError:
        return 0.0

"""CSV and TSV. DuckDB reads the rows; a file that its strict reader refuses is first rewritten."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from dataq_platform.config.text_files import ReadOptions
from dataq_platform.connections.text_files.files import HEAD_BYTES, MAX_RECORD_BYTES, TextFile
from dataq_platform.connections.text_files.layout import Layout, Row, find_layout, parse_rows
from dataq_platform.connections.text_files.non_data_rows import (
    could_be_units,
    count_footer_lines,
    is_units_row,
    without_totals,
)
from dataq_platform.connections.text_files.raw import MAX_COLUMNS, Holds, RawColumn, RawTable, distinct_names
from dataq_platform.errors import InputError
from dataq_platform.storage.quoting import literal

CUT_SHORT = "The file may have been cut short."
_TAIL_BYTES = 2**18
_TAIL_LINES = 200
_ROWS_FROM_EACH_END = 50
_LATEST_TOTALS = 4
"""How many of the last rows may be the totals. An average or a footnote may follow them."""

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))


def read_delimited(
    connection: DuckDBPyConnection, file: TextFile, options: ReadOptions, *, rewrite: bool
) -> RawTable:
    """With `rewrite`, short rows, mixed line ends and unusual quoting are repaired, or reported by line."""
    file.refuse_long_lines()
    with file.open() as stream:
        head = stream.readlines(HEAD_BYTES)
    layout = find_layout(head, file.name, options.header_line, "," if file.is_sheet else options.delimiter)
    width = len(layout.names)
    if width > MAX_COLUMNS:
        raise InputError(f"{file.name}: has more than the limit of {MAX_COLUMNS:,} columns.")
    names, renamed = distinct_names(layout.names)
    notes = [*layout.notes, *renamed]

    rows = [row for row in parse_rows(head, layout.delimiter, layout.lines_above_data) if row.filled]
    tail = _last_lines(file, layout.delimiter)
    footer = count_footer_lines(tail, width, [row.cells for row in rows])
    footnotes = [cells for cells in tail[len(tail) - footer :] if "".join(cells).strip()]
    filled = [at for at, cells in enumerate(tail) if "".join(cells).strip()]
    if options.skip_last_rows:
        if len(filled) < options.skip_last_rows:
            raise InputError(f"{file.name}: ends in fewer one-line rows than read.skip_last_rows names.")
        footer = len(tail) - filled[-options.skip_last_rows]
        notes.append(f"Skipped the last {options.skip_last_rows} row(s), as read.skip_last_rows says.")
    elif footnotes and not options.all_rows:
        notes.append(f"Skipped {len(footnotes)} line(s) of text below the table. read.all_rows keeps them.")
    elif footnotes or width > 1:
        footer = 0  # DuckDB skips empty lines, except in a file of one column.
    start, stop = layout.lines_above_data, _count_lines(file) - footer if footer else None
    rows = [row for row in rows if stop is None or row.line <= stop]
    skipped, first_notes = _count_first_rows(rows, options)
    notes += first_notes
    if skipped:
        start, rows = rows[skipped - 1].last_line, rows[skipped:]

    path = file.path.with_suffix(".rows")
    if rewrite or layout.padded:
        notes += _rewrite(file, layout, start, stop, path)
        sql = _select(
            path,
            width,
            ",",
            f"header = false, max_line_size = {MAX_RECORD_BYTES}, buffer_size = {2 * MAX_RECORD_BYTES}",
        )
    elif start > 1 or footer:
        with file.open() as stream, path.open("w", encoding="utf-8", newline="") as out:
            out.writelines(islice(stream, start, stop))
        sql = _select(path, width, layout.delimiter, "header = false")
    else:
        sql = _select(file.path, width, layout.delimiter, f"header = {start == 1}")
    columns = (
        RawColumn(
            name, Holds.STRINGS if at in file.text_positions else Holds.ANYTHING, unnamed=not given.strip()
        )
        for at, (name, given) in enumerate(zip(names, layout.names, strict=True))
    )
    table = RawTable(sql, tuple(columns), layout.delimiter, tuple(notes))

    last_rows = [at for at in filled if at < len(tail) - footer]
    ending = last_rows[-_LATEST_TOTALS:][-len(rows) :]
    if not rows or not ending or options.all_rows or options.skip_last_rows:
        return table
    sample = [row.cells for row in rows]
    if len(sample) > 2 * _ROWS_FROM_EACH_END:
        # The last rows show at once that a rising id is no total.
        sample = [*sample[:_ROWS_FROM_EACH_END], *(tail[at] for at in last_rows[-_ROWS_FROM_EACH_END:])]

    def locate(index: int) -> tuple[int, int]:
        at = ending[index]
        return _count_lines(file) - len(tail) + at + 1, len(filled) - filled.index(at)

    ending_cells = [[*tail[at], *[""] * width][:width] for at in ending]
    return without_totals(connection, table, ending_cells, sample[: -len(ending)], locate)


def _count_first_rows(rows: list[Row], options: ReadOptions) -> tuple[int, list[str]]:
    """Return how many rows under the header to skip, and notes."""
    if count := min(options.skip_first_rows, len(rows)):
        return count, [f"Skipped {count} row(s) under the header, as read.skip_first_rows says."]
    below = [row.cells for row in rows[1:]]
    if not rows or options.all_rows or not could_be_units(rows[0].cells, below):
        return 0, []
    line, reason = rows[0].line, "has text only above numbers and dates, like a row of units"
    if is_units_row(rows[0].cells, below):
        return 1, [f"Skipped line {line}, which {reason}. read.all_rows keeps it."]
    return 0, [f"Line {line} {reason}, but was read as data. To skip it, set read.skip_first_rows to 1."]


def _select(path: Path, width: int, delimiter: str, settings: str) -> str:
    cells = [f"c{at}" for at in range(width)]
    types = ", ".join(f"{cell}: 'VARCHAR'" for cell in cells)
    # In a file of one column, an empty line is the only way to write a null.
    blank = (
        f"CASE WHEN c0 > '!' THEN false ELSE trim(concat({', '.join(cells)})) = '' END"
        if width > 1
        else "false"
    )
    return (
        f"SELECT *, {blank} AS blank FROM read_csv({literal(str(path))}, columns = {{{types}}}, "
        f"auto_detect = false, delim = {literal(delimiter)}, quote = '\"', escape = '\"', strict_mode = true, "
        f"hive_partitioning = false, compression = 'none', {settings})"
    )


def _last_lines(file: TextFile, delimiter: str) -> list[list[str]]:
    """Return the cells of a file's last lines, each line parsed alone. The first line is never among them."""
    with file.path.open("rb") as stream:
        stream.seek(max(0, file.path.stat().st_size - _TAIL_BYTES))
        lines = stream.read().splitlines()[1:][-_TAIL_LINES:]
    texts = [line.decode(errors="replace") for line in lines]
    # A line with an unpaired quote may be part of a value of several lines, and so may those above it.
    start = max((at + 1 for at, text in enumerate(texts) if text.count('"') % 2), default=0)
    return [
        next(csv.reader([text], delimiter=delimiter, skipinitialspace=delimiter != " "))
        for text in texts[start:]
    ]


def _count_lines(file: TextFile) -> int:
    with file.open() as stream:
        return sum(1 for _ in stream)


def _rewrite(file: TextFile, layout: Layout, start: int, stop: int | None, target: Path) -> list[str]:
    """Write a range of lines as standard CSV, trying each way that programs quote. Return notes."""
    dialects: list[dict[str, Any]] = [{}, {"escapechar": "\\"}]
    if layout.delimiter not in ",;" or layout.aligned:
        dialects.append({"strict": False} if layout.aligned else {"quoting": csv.QUOTE_NONE})
    failures = []
    for dialect in dialects:
        try:
            return _write_rows(file, layout, _read_rows(file, layout, start, stop, dialect), target)
        except InputError as failure:
            failures.append(failure)
    raise failures[0]


def _read_rows(
    file: TextFile, layout: Layout, start: int, stop: int | None, dialect: dict[str, Any]
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row's line number and cells."""
    with file.open() as stream:
        settings = {
            "delimiter": layout.delimiter,
            "skipinitialspace": layout.padded,
            "strict": True,
            **dialect,
        }
        reader = csv.reader(islice(stream, start, stop), **settings)
        line = start + 1
        try:
            for cells in reader:
                yield line, [cell.rstrip(" ") for cell in cells] if layout.aligned else cells
                line = start + reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{file.name}:{line}: a quoted value does not end properly ({error}). "
                "Close it, and double any quote inside it."
            ) from None


def _write_rows(
    file: TextFile, layout: Layout, rows: Iterator[tuple[int, list[str]]], target: Path
) -> list[str]:
    """Write rows at the header's width. Return a note if any were shorter."""
    width, line = len(layout.names), 0
    short_lines = []
    with target.open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out)
        for line, cells in rows:
            if any(map(str.strip, cells[width:])):
                raise InputError(
                    f"{file.name}:{line}: {len(cells)} values, but the header has {width}, so "
                    f'"{cells[-1][:40]}" has no column. Quote values that hold {layout.delimiter!r}, or set '
                    "read.delimiter or read.header_line."
                )
            filled = any(map(str.strip, cells))
            if filled and len(cells) < width:
                short_lines.append(line)
            if filled or len(cells) > 1 or width == 1:
                writer.writerow([*cells, *[""] * (width - len(cells))][:width])
    if short_lines == [line] and not _ends_with_newline(file):
        return [f"Line {line} has fewer values than the header, and no line end. {CUT_SHORT}"]
    if short_lines:
        return [
            f"{len(short_lines):,} rows have fewer values than the header, first on line {short_lines[0]}. "
            "The missing values are null."
        ]
    return []


def _ends_with_newline(file: TextFile) -> bool:
    with file.path.open("rb") as stream:
        stream.seek(-1, io.SEEK_END)
        return stream.read() in b"\r\n"

"""Printing listings that may run to many thousands of lines."""

from collections.abc import Iterable, Sequence

from dataq_platform.cli.output import print_table, text

_LAID_OUT_ROWS = 500


def print_lines(lines: Iterable[str]) -> None:
    """Print without wrapping, so that a name or a command can be searched for and copied."""
    for line in lines:
        print(line if line.isprintable() else text(line.replace("\n", "\\n")).plain)


def print_rows(headers: Sequence[str], rows: Sequence[Sequence[str]], keep: Sequence[str]) -> None:
    """Folding a table to the terminal costs about a millisecond a row, so a long one is only aligned."""
    if len(rows) <= _LAID_OUT_ROWS:
        print_table(headers, rows, keep=keep)
        return
    widths = [max(map(len, column)) for column in zip(headers, *rows, strict=True)]
    print_lines("  ".join(map(str.ljust, row, widths)).rstrip() for row in (headers, *rows))

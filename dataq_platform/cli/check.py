"""`dataq check`."""

import gc
import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dataq_platform.cli.output import (
    Json,
    console,
    print_json,
    print_line,
    print_note,
    spinner,
    status_text,
    text,
)
from dataq_platform.errors import InputError
from dataq_platform.results.result import Status

if TYPE_CHECKING:
    from dataq_platform.checks.samples import Sample
    from dataq_platform.core.check_file import FileReport

DataPath = Annotated[
    str,
    typer.Argument(
        metavar="PATH", help="A Parquet, CSV or JSON file, a workbook, a folder, or a quoted pattern."
    ),
]
_INDENT = 10
_WIDEST_CELL = 28


def check(
    path: DataPath,
    checks: Annotated[
        Path,
        typer.Option("--checks", metavar="FILE", help="YAML with a list under `checks:`.", readable=False),
    ],
    json: Json = False,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML to this file.")
    ] = None,
) -> None:
    """Check a file. Needs no project, Postgres or Dagster.

    Exits with 1 if a check fails, 3 if one could not be evaluated, and 2 for bad input.

    Example: dataq check orders.csv --checks checks.yaml --junit report.xml
    """
    # One arena for Polars' allocator, which would otherwise keep freed memory for each thread.
    os.environ.setdefault("_RJEM_MALLOC_CONF", "narenas:1")
    # Looking for them reads the metadata of every installed package, and none could apply here.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # Most of a short run is imports, which leave no garbage to collect.
    gc.disable()
    from dataq_platform.core.check_file import check_file

    gc.freeze()
    gc.enable()
    with spinner(f"Checking {path}"):
        report = check_file(path, checks, with_samples=not json)
    for line in report.notes:
        print_note(line)
    if junit:
        _write_junit(junit, path, report)
    if json:
        print_json(report.results)
    else:
        _show(report)
    statuses = {result.status for result in report.results}
    raise typer.Exit(1 if statuses & {Status.FAIL, Status.CRITICAL} else 3 if Status.ERROR in statuses else 0)


def _write_junit(file: Path, name: str, report: "FileReport") -> None:
    from dataq_platform.checks.junit import junit_xml

    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(junit_xml(name, report.results, report.notes))
    except OSError as error:
        raise InputError(f"{file} cannot be written: {error.strerror}.") from None


def _show(report: "FileReport") -> None:
    for result in report.results:
        gap = " " * (_INDENT - len(result.status))
        console().print(status_text(result.status) + gap + text(result.title, "bold"), soft_wrap=True)
        if result.status is not Status.PASS or result.failing_rows != 0 or "NaN" in (result.message or ""):
            _indented(result.message)
        if sample := report.samples.get(result.title):
            _show_sample(sample, result.columns)
    counts = Counter(result.status for result in report.results)
    print_line()
    print_line(", ".join(f"{counts[status]} {status.value}" for status in Status if counts[status]))


def _show_sample(sample: "Sample", checked: tuple[str, ...]) -> None:
    """Show the check's own columns, then as many others as fit."""
    if sample.values:
        _indented("values: " + ", ".join(f'"{_cell(value)}"' for value in sample.values))
    lines, room = [""] * (len(sample.rows) + 1), console().width - _INDENT
    order = sorted(range(len(sample.names)), key=lambda index: sample.names[index] not in checked)
    for index in order if sample.rows else ():
        cells = [_cell(sample.names[index]), *(_cell(row[index]) for row in sample.rows)]
        width = max(map(len, cells))
        if lines[0] and len(lines[0]) + width >= room:
            lines[0] += "…"
            break
        lines = [f"{line}{cell:<{width}}  " for line, cell in zip(lines, cells, strict=True)]
    for number, line in enumerate(lines if sample.rows else ()):
        console().print(
            text(" " * _INDENT + line.replace("  …", " …").rstrip(), "dim" if number else "dim bold"),
            soft_wrap=True,
        )


def _indented(line: object) -> None:
    for wrapped in text(line).wrap(console(), max(console().width - _INDENT, 20)):
        wrapped.rstrip()
        console().print(text(" " * _INDENT) + wrapped, soft_wrap=True)


def _cell(value: object) -> str:
    shown = "NULL" if value is None else str(value).replace("\n", "\\n").replace("\t", "\\t")
    return shown if len(shown) <= _WIDEST_CELL else shown[: _WIDEST_CELL - 1] + "…"

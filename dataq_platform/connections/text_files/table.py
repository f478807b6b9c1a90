"""Loading text files into a typed DuckDB table.

Types are guessed from the first rows and checked on every row as it loads. Where a value does not fit, the
column's type is chosen again from all its values and the rows are loaded again. A clean file is read once.
"""

import json
import tempfile
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import duckdb
from duckdb import DuckDBPyConnection

from dataq_platform.config.text_files import ReadOptions
from dataq_platform.connections.columns import WRITTEN
from dataq_platform.connections.text_files.column_types import (
    Ambiguity,
    ColumnFormat,
    choose_formats,
    count_spellings,
    currency,
)
from dataq_platform.connections.text_files.files import prepare_files
from dataq_platform.connections.text_files.raw import Holds
from dataq_platform.connections.text_files.sources import Sources, open_sources, union
from dataq_platform.connections.text_files.spellings import without_sign
from dataq_platform.errors import InputError, UnavailableError, did_you_mean
from dataq_platform.storage.duckdb import translate_error
from dataq_platform.storage.quoting import fold, literal, quote
from dataq_platform.storage.scratch import scratch_folder

_SAMPLE_ROWS = 2000
_WIDE = 200
"""Past this many columns, the planning of a query in DuckDB starts to cost more than a few thousand rows."""
_EXAMPLES = 5
_MOST_NOTES = 20
_TEXT = ColumnFormat("VARCHAR")


@dataclass(frozen=True, slots=True)
class Unparsed:
    """Values that are not of their column's type. They read as NULL, so no check on the column may pass."""

    count: int
    examples: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class TextTable:
    relation: str
    """The name of a new view or table in the connection's default schema."""
    notes: tuple[str, ...]
    """What was assumed or skipped."""
    unparsed: Mapping[str, Unparsed]
    """By column."""
    typed: frozenset[str]
    """The columns that were read as a type other than text."""


def read_text_files(
    con: DuckDBPyConnection,
    paths: Sequence[str],
    *,
    null_values: Sequence[str] = (),
    options: ReadOptions | None = None,
    names: Sequence[str] | None = None,
    with_text: bool = False,
) -> TextTable:
    """Load local files as one table. `con` must be allowed to read files; `names` are for messages.

    `with_text` adds each typed column's text as it was written, under `WRITTEN` and its name.
    """
    named = dict(zip(paths, names or paths, strict=True))
    options = options or ReadOptions()
    try:
        with scratch_folder() as scratch:
            files = prepare_files(named, scratch, options)
            try:
                return _load(
                    con, open_sources(con, files, null_values, options, rewrite=False), options, with_text
                )
            except (duckdb.InvalidInputException, duckdb.ConversionException):
                return _load(
                    con, open_sources(con, files, null_values, options, rewrite=True), options, with_text
                )
    except duckdb.Error as error:
        raise translate_error(error, f"Cannot read {next(iter(named.values()))}") from None
    except OSError as error:
        raise UnavailableError(
            f"No room to unpack files in {tempfile.gettempdir()}: {error.strerror}."
        ) from None


def _load(con: DuckDBPyConnection, sources: Sources, options: ReadOptions, with_text: bool) -> TextTable:
    positions = _columns_to_type(sources, options)
    if written := positions if with_text else []:
        copies = ", ".join(f"c{at} AS w{at}" for at in written)
        sources = replace(sources, parts=tuple(f"SELECT *, {copies} FROM ({part})" for part in sources.parts))
    column_counts = count_spellings(con, _sample(sources), positions)
    currencies = {at: sign for at, counts in column_counts.items() if (sign := currency(counts))}
    if currencies := {
        at: sign for at, sign in currencies.items() if sources.columns[at].holds is Holds.ANYTHING
    }:
        sources = _without_currency_signs(sources, currencies)
        column_counts = count_spellings(con, _sample(sources), positions)
    name, rows = f"text_{uuid.uuid4().hex[:12]}", union(sources.parts)
    chosen = choose_formats(sources.columns, column_counts, options, sources.delimiters)
    formats = {
        at: _TEXT if isinstance(column_format, Ambiguity) else column_format
        for at, column_format in chosen.items()
    }
    total, blank, failed = _load_rows(con, name, sources, formats, written)
    if sources.from_first_lines and any(
        column.holds is Holds.NUMBERS and (failed.get(at) or formats.get(at) == _TEXT)
        for at, column in enumerate(sources.columns)
    ):
        raise duckdb.InvalidInputException("A later line may have text where the first have numbers.")
    if total > _SAMPLE_ROWS:
        unproved = [
            at
            for at in chosen
            if failed.get(at) or not column_counts[at] or isinstance(chosen[at], Ambiguity)
        ]
        column_counts |= count_spellings(con, rows, unproved)
        chosen = choose_formats(sources.columns, column_counts, options, sources.delimiters)
    final = {at: _require_format(column_format, at, sources) for at, column_format in chosen.items()}
    if final != formats:
        total, blank, failed = _load_rows(con, name, sources, final, written)
    # A separator at the end of each row makes a column with neither name nor values.
    kept = {
        at: column
        for at, column in enumerate(sources.columns)
        if not column.unnamed or column_counts.get(at, True)
    }
    typed = [at for at, column_format in final.items() if column_format != _TEXT and at in kept]
    texts = [
        f"if(v{at} IS NOT NULL OR f{at}, w{at}, NULL) AS {quote(WRITTEN + kept[at].name)}"
        for at in typed
        if written
    ]
    selected = ", ".join([*(f"v{at} AS {quote(column.name)}" for at, column in kept.items()), *texts])
    shown = f"SELECT {selected} FROM {name}_rows" + (" WHERE NOT blank" if blank else "")
    # Every query of a view plans all its columns. A table is a copy, which pays only for few rows.
    if len(kept) > _WIDE and total <= _SAMPLE_ROWS * 10:
        con.execute(f"CREATE TABLE {name} AS {shown}; DROP TABLE {name}_rows")
    else:
        con.execute(f"CREATE VIEW {name} AS {shown}")
    notes = [*sources.notes, *(f'"{kept[at].name}" {r.note}.' for at, r in final.items() if r.note)]
    if blank:
        notes.append(
            f"Skipped {blank:,} empty {'row' if blank == 1 else 'rows'}, with separators but no values."
        )
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"There are {len(notes) - _MOST_NOTES:,} more notes like these."]
    examples = _examples(con, rows, {at: final[at] for at, count in failed.items() if count})
    unparsed = {kept[at].name: Unparsed(failed[at], found) for at, found in examples.items()}
    return TextTable(name, tuple(notes), unparsed, frozenset(kept[at].name for at in typed))


def _sample(sources: Sources) -> str:
    return f"FROM ({union(sources.parts)}) LIMIT {_SAMPLE_ROWS}"


def _without_currency_signs(sources: Sources, currencies: Mapping[int, str]) -> Sources:
    bare = ", ".join(f"{without_sign(f'c{at}', sign)} AS c{at}" for at, sign in currencies.items())
    notes = (
        f'"{sources.columns[at].name}" was read without its {sign} sign.' for at, sign in currencies.items()
    )
    parts = tuple(f"SELECT * REPLACE ({bare}) FROM ({part})" for part in sources.parts)
    return replace(sources, parts=parts, notes=(*sources.notes, *notes))


def _columns_to_type(sources: Sources, options: ReadOptions) -> list[int]:
    names = [column.name for column in sources.columns]
    for name in options.text_columns:
        if fold(name) not in map(fold, names):
            where = f"{options.place}: " if options.place else ""
            raise InputError(f'{where}text_columns: there is no column "{name}".{did_you_mean(name, names)}')
    as_text = set(map(fold, options.text_columns))
    return [
        at
        for at, column in enumerate(sources.columns)
        if not column.nested and fold(column.name) not in as_text
    ]


def _load_rows(
    con: DuckDBPyConnection,
    name: str,
    sources: Sources,
    formats: Mapping[int, ColumnFormat],
    written: Sequence[int],
) -> tuple[int, int, dict[int, int]]:
    """Load every row. Return how many there are, how many are blank, and each column's unparsed values."""
    values = [
        f"json_transform(c{at}, {literal(json.dumps(column.nested))}) AS v{at}"
        if column.nested and not column.is_typed
        else f"{formats.get(at, _TEXT).value(f'c{at}')} AS v{at}"
        for at, column in enumerate(sources.columns)
    ]
    typed = [at for at, column_format in formats.items() if column_format != _TEXT]
    kept = [f"v{at}" for at in range(len(values))] + [
        f"{_is_unparsed(at, formats[at])} AS f{at}" for at in typed
    ]
    kept += [f"w{at}" for at in written]
    con.execute(
        f"CREATE OR REPLACE TABLE {name}_rows AS SELECT {', '.join(kept)}, blank "
        f"FROM (SELECT *, {', '.join(values)} FROM ({union(sources.parts)}))"
    )
    flags = ["blank", *(f"f{at}" for at in typed)]
    counts = ["count(*)", *(f"count(nullif({flag}, false))" for flag in flags)]
    total, blank, *failed = (
        count
        for start in range(0, len(counts), _WIDE)
        for count in con.execute(
            f"SELECT {', '.join(counts[start : start + _WIDE])} FROM {name}_rows"
        ).fetchall()[0]
    )
    return total, blank, dict(zip(typed, failed, strict=True))


def _is_unparsed(at: int, column_format: ColumnFormat) -> str:
    return f"CASE WHEN v{at} IS NULL THEN NOT {column_format.is_missing(f'c{at}')} ELSE false END"


def _examples(
    con: DuckDBPyConnection, rows: str, formats: Mapping[int, ColumnFormat]
) -> dict[int, tuple[str, ...]]:
    """Return each column's first unparsed values, in one pass for all columns."""
    if not formats:
        return {}
    values = ", ".join(f"c{at}, {own.value(f'c{at}')} AS v{at}" for at, own in formats.items())
    texts = ", ".join(f"if({_is_unparsed(at, own)}, left(c{at}, 80), NULL)" for at, own in formats.items())
    found = con.execute(f"""
        WITH cells AS (
            SELECT row_number() OVER () AS line, unnest({list(formats)}) AS position, unnest([{texts}]) AS text
            FROM (SELECT {values} FROM ({rows}))
        ), firsts AS (SELECT position, text, min(line) AS line FROM cells WHERE text IS NOT NULL GROUP BY ALL)
        SELECT position, arg_min(text, line, {_EXAMPLES}) FROM firsts GROUP BY ALL ORDER BY position""")
    return {at: tuple(examples) for at, examples in found.fetchall()}


def _require_format(column_format: ColumnFormat | Ambiguity, at: int, sources: Sources) -> ColumnFormat:
    if isinstance(column_format, ColumnFormat):
        return column_format
    problem, choices = {
        "decimal": ("a whole number or a fraction", "point or comma"),
        "date_order": ("day first or month first", "day_first or month_first"),
    }[column_format.option]
    raise InputError(
        f'{_locate_value(sources, column_format.value)}: "{column_format.value}" in column '
        f'"{sources.columns[at].name}" could be {problem}, and nothing in the file says which. '
        f"Beside the checks, set `read: {{{column_format.option}: …}}` to {choices}."
    )


def _locate_value(sources: Sources, value: str) -> str:
    for file in sources.files:
        with file.open() as stream:
            if line := next((number for number, text in enumerate(stream, 1) if value in text), None):
                return f"{file.name}:{line}"
    return sources.files[0].name

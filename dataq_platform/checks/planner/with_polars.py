"""What Polars does much faster than DuckDB on local Parquet: patterns, comparisons, and keys of text."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from dataq_platform.checks.measures import Aggregate, Count, Measure, Mismatches, Orphans, Repeats
from dataq_platform.checks.planner.job import Answers, Job
from dataq_platform.checks.sql import count_rows, select
from dataq_platform.connections.columns import Family
from dataq_platform.errors import DataQError

if TYPE_CHECKING:
    import polars as pl

MIN_ROWS = 1_500_000
"""Below this, importing Polars costs more than it saves."""
PLAIN_BYTES = 4
"""Text that takes fewer bytes a row is dictionary-encoded, and DuckDB then tests each distinct value only once."""
HASHES_AT_ONCE = 25_000_000
LOOKUP_KEYS = range(200_000, 4_000_000)
"""Fewer keys fit the processor's cache, where DuckDB's join is as fast. More take too much memory."""
_MOST_SLICES = 24

_CLASSES = {r"\d": "0-9", r"\w": "0-9A-Za-z_", r"\s": r"\t\n\f\r "}
_ESCAPE = r"\\[dws.*+?()\[\]{}|^$\\/-]"
_MEMBER = rf"(?:[A-Za-z0-9]-[A-Za-z0-9]|{_ESCAPE}|[A-Za-z0-9 _.,:;@#%+*/=!?'\"$()|])"
_ATOM = rf"(?:\[\^?{_MEMBER}++-?\]|{_ESCAPE}|[A-Za-z0-9 _.,:;@#%/=!'\"-]|\))"
_SHARED_SYNTAX = re.compile(rf"(?:{_ATOM}(?:[*+?]|\{{[1-9]?\d(?:,(?:[1-9]?\d)?)?\}})?|\((?:\?:)?|[|^$])*+")


def same_in_polars(regex: str) -> str | None:
    """Return a regex that matches the same whole texts in Polars as this does in DuckDB, if that is sure."""
    if not _SHARED_SYNTAX.fullmatch(regex):
        return None

    def ascii_only(token: re.Match[str]) -> str:
        # Polars takes these classes to cover all of Unicode.
        if token[0] in _CLASSES:
            return f"[{_CLASSES[token[0]]}]"
        return re.sub(r"\\.", lambda escape: _CLASSES.get(escape[0], escape[0]), token[0])

    return "^(?:" + re.sub(r"\\.|\[(?:\\.|[^\]])+\]", ascii_only, regex) + ")$"


def applies(job: Job) -> bool:
    return bool(job.local_parquet) and job.size >= MIN_ROWS


def one_scan(job: Job, measures: Sequence[Measure]) -> Callable[[], Answers]:
    """Return a function that answers what it can of these counts and aggregates. It does not use DuckDB."""
    plain = [m for m in measures if m.columns and all(_is_plain(job, name) for name in m.columns)]
    regexes = {m.key: _checked(job, m.regex) for m in plain if isinstance(m, Mismatches)}
    if not plain:
        return dict
    group = max(job.footers[name].group_rows for measure in plain for name in measure.columns)

    def scan() -> Answers:
        import polars as pl

        from dataq_platform.checks.planner.polars_conditions import UnsureError

        try:
            rows = _scan(job.local_parquet)
            schema, figures = rows.collect_schema(), {}
            for measure in plain:
                with suppress(UnsureError, ValueError):
                    figures[measure] = _figures(measure, regexes.get(measure.key), schema)
            if not figures:
                return {}
            named = [each.alias(f"{at}{m.key}") for m, own in figures.items() for at, each in enumerate(own)]
            # Polars reads far ahead of its work. Slices of whole row groups halve its memory at no cost in time.
            step = group * max(pl.thread_pool_size(), job.size // group // _MOST_SLICES)
            slices = (rows.slice(start, step).select(named) for start in range(0, job.size, step))
            found = pl.concat([each.collect(engine="streaming") for each in slices])
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
            return {}
        answers = {
            m.key: _combined(m, *(found[f"{at}{m.key}"].drop_nulls().to_list() for at in range(len(own))))
            for m, own in figures.items()
        }
        return {key: value for key, value in answers.items() if value is not None}

    return scan


def _figures(measure: Measure, regex: str | None, schema: Mapping[str, Any]) -> "list[pl.Expr]":
    """Return what to compute of each slice for a measure."""
    from dataq_platform.checks.planner.polars_conditions import UnsureError, column, condition, floats

    if isinstance(measure, Mismatches) and regex:
        return [(~column(measure.column).str.contains(regex)).sum()]
    if isinstance(measure, Count) and measure.where:
        return [condition(measure.where, schema).sum()]
    if isinstance(measure, Aggregate) and not measure.where:
        values = floats(measure.value, schema)
        match measure.function:
            case "min" | "max":
                return [values.min() if measure.function == "min" else values.nan_max()]
            case "float_sum":
                return [values.sum(), values.abs().sum()]
    raise UnsureError


def _combined(measure: Measure, parts: list[Any], sizes: Sequence[float] = ()) -> float | None:
    """Return a measure's answer from its slices, or None to leave it to DuckDB."""
    if not isinstance(measure, Aggregate):
        return int(sum(parts))
    if not parts or not math.isfinite(sum(map(abs, [*parts, *sizes]))):
        return None
    if measure.function != "float_sum":
        return float(min(parts) if measure.function == "min" else max(parts))
    # Where values mostly cancel out, rounding errors would show. DuckDB's sum compensates for them.
    return total if abs(total := math.fsum(parts)) > sum(sizes) / 2 else None


def orphans(job: Job, measure: Orphans) -> int | None:
    """Compare each text with the key that its hash points to, a whole batch at a time.

    A join waits for memory at each row. Here the processor fetches many rows' keys at once.
    """
    value, key, files = measure.value, measure.keys, measure.other.parquet
    if not (applies(job) and isinstance(value, exp.Column) and isinstance(key, exp.Column)) or measure.where:
        return None
    if not files or any("://" in path for path in files) or not _is_plain(job, value.name):
        return None
    is_text = job.subject.column(value.name).type == "VARCHAR"
    if not is_text or job.first(select(measure.other.relation, count_rows()))[0] not in LOOKUP_KEYS:
        return None
    import polars as pl

    from dataq_platform.checks.planner.polars_conditions import column

    try:
        known = _scan(files).select(key=column(key.name)).drop_nulls().collect().to_series().rechunk()
        texts = _scan(job.local_parquet).select(text=column(value.name))
        if known.is_empty() or not known.dtype == texts.collect_schema()["text"] == pl.String:
            return None
        size = 4 << len(known).bit_length()

        def slot(values: pl.Series) -> pl.Series:
            return (values.hash() & (size - 1)).cast(pl.UInt32)

        positions = pl.int_range(len(known), dtype=pl.UInt32, eager=True)
        slots = pl.zeros(size, pl.UInt32, eager=True).scatter(slot(known), positions)

        def differs(values: pl.Series) -> pl.Series:
            return known.gather(slots.gather(slot(values))) != values

        # Of keys that share a slot, one has it. The others are looked for in the usual way.
        displaced = known.filter(differs(known)).implode()
        unsure = texts.filter(pl.col("text").map_batches(differs, pl.Boolean, is_elementwise=True))
        return int(unsure.select((~pl.col("text").is_in(displaced)).sum()).collect(engine="streaming").item())
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        return None


def repeats(job: Job, measure: Repeats) -> int | None:
    """Sort the keys' hashes, then compare the keys themselves wherever a hash repeats."""
    simple = all(family in (Family.TEXT, Family.INTEGER, Family.DATE) for family in measure.families)
    names = [key.name for key in measure.keys]
    if not (simple and applies(job)) or measure.where:
        return None
    # With few distinct keys a hash table stays small, and nearly every hash would repeat.
    if not all(name in job.footers for name in names) or (len(names) == 1 and not _is_plain(job, names[0])):
        return None
    import polars as pl

    from dataq_platform.checks.planner.polars_conditions import column

    keys = _scan(job.local_parquet).select(column(n).alias(f"k{i}") for i, n in enumerate(names)).drop_nulls()
    digest = pl.col("k0").hash() if len(names) == 1 else pl.struct(pl.all()).hash()
    passes, total = max(1, -(-job.size // HASHES_AT_ONCE)), 0
    try:
        for turn in range(passes):
            hashes = keys.select(h=digest)
            hashes = hashes.filter(pl.col("h") % passes == turn) if passes > 1 else hashes
            ordered = hashes.collect(engine="streaming")["h"].sort()
            repeated = ordered[1:].filter(ordered[1:] == ordered[:-1])
            del ordered
            if len(repeated) > HASHES_AT_ONCE // 25:
                return None
            if len(repeated):
                suspects = keys.filter(digest.is_in(repeated.unique().implode())).collect(engine="streaming")
                total += suspects.height - suspects.n_unique()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        return None
    return total


def _checked(job: Job, regex: str) -> str | None:
    """Return the regex for Polars, but only if DuckDB accepts it too."""
    if (translated := same_in_polars(regex)) is None:
        return None
    try:
        job.first(exp.select(job.subject.dialect.full_match(exp.Literal.string(""), regex)))
    except DataQError:
        return None
    return translated


def _is_plain(job: Job, column: str) -> bool:
    return column in job.footers and job.footers[column].bytes >= PLAIN_BYTES * job.size


def _scan(files: Sequence[str]) -> "pl.LazyFrame":
    import polars as pl

    return pl.scan_parquet(list(files), glob=False, hive_partitioning=False, use_statistics=False)

"""Profiling a table's periods in one grouped query. Only totals come back."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from statistics import median
from typing import Any

from sqlglot import exp

from dataq_platform import times
from dataq_platform.checks.kinds.statistics import as_datetime
from dataq_platform.checks.sql import all_of, as_text, count_rows, ref, select
from dataq_platform.checks.subject import Subject
from dataq_platform.connections.columns import Column
from dataq_platform.connections.dialect import Dialect, call
from dataq_platform.errors import UnavailableError
from dataq_platform.monitors.signals import Form, Signal, to_sql

ROWS = "rows"
"""The total that counts the profiled rows. It is below the total `volume` if they are a sample."""
SAMPLED_FROM, _SAMPLE, _SAMPLE_OF_PERIOD = 200_000, 50_000, 2_000
"""From 200,000 rows on, a sample of at least 50,000 is read, with at least 2,000 of a usual period."""
Totals = Mapping[str, float]
_ByPeriod = dict[datetime | None, dict[str, float]]


@dataclass(frozen=True)
class PeriodProfile:
    """What is kept of one period, or of one write or look."""

    key: str
    at: datetime
    totals: Totals
    """For each signal its count or sum, and under `KEY#n` and `KEY#squares` what else it needs."""
    unusual: frozenset[str] = frozenset()
    """The keys of the signals that were outside their band. They are no part of later baselines."""
    judged: bool = False
    seen_after: float = 0
    """How many seconds after its end the period was last read."""
    incomplete_after: float = 0
    """The most seconds after its end at which it was seen to be still incomplete."""

    @property
    def rows(self) -> int:
        return int(self.totals.get("volume", self.totals.get(ROWS, 0)))


@dataclass(frozen=True)
class Reader:
    """Runs the queries of one look at one table, which all share one deadline."""

    subject: Subject
    deadline: datetime
    may_sample: bool = False
    """Whether many rows may be profiled from a sample. The engine must be DuckDB."""

    def query(self, query: exp.Query) -> Sequence[tuple[Any, ...]]:
        if (left := (self.deadline - times.now()).total_seconds()) <= 0:
            raise UnavailableError("The table was not read within `monitors.timeout`.")
        return self.subject.query(query, left).values


def read_totals(
    reader: Reader,
    signals: Sequence[Signal],
    now: datetime,
    *,
    period: exp.Expr | None = None,
    where: exp.Expr | None = None,
) -> _ByPeriod:
    """Return the totals of each period that has rows. With no `period`, those of all rows are under None."""
    columns = {column.name: column for column in reader.subject.columns}

    def read(signals: Sequence[Signal], where: exp.Expr | None, gather: bool = False) -> _ByPeriod:
        wanted = {ROWS: count_rows()}
        for signal in signals:
            aggregates = _aggregates(signal, columns, reader.subject.dialect, now)
            wanted |= {signal.key + part: sql for part, sql in aggregates}
        if gather:
            return _aggregate(reader, _gathered(reader.subject.rows, where), wanted, period, None)
        return _aggregate(reader, reader.subject.rows, wanted, period, where)

    counts = {at: own[ROWS] for at, own in read([], where).items()} if reader.may_sample else {}
    step = _sampling_step(list(counts.values()))
    for by in _ways_to_sample(signals) if step > 1 else ():
        totals = read(signals, all_of(where, _one_in(step, by)), gather=step >= 32)
        if _is_fair(totals, counts, step):
            totals = {at: totals.get(at, {ROWS: 0}) for at in counts}
            break
    else:
        totals = read(signals, where)
    # Most shares are of all rows, which need not be stored for each.
    return {
        at: {k: v for k, v in own.items() if not (k.endswith("#n") and v == own[ROWS])}
        | {"volume": counts.get(at, own[ROWS])}
        for at, own in totals.items()
    }


def _sampling_step(counts: Sequence[float]) -> int:
    """Return n, to read one row in n. It is a power of two, so that it seldom changes from write to write."""
    if sum(counts) < SAMPLED_FROM:
        return 1
    return 1 << int(math.log2(max(min(sum(counts) / _SAMPLE, median(counts) / _SAMPLE_OF_PERIOD), 1)))


def _ways_to_sample(signals: Sequence[Signal]) -> list[tuple[str, ...]]:
    """Return the columns to pick rows by: the first key, which is cheap and keeps its repeats together, or all."""
    keys = [signal.columns for signal in signals if signal.name == "repeated_keys"]
    every = tuple(dict.fromkeys(name for signal in signals for name in signal.columns))
    return [*keys[:1], *([every] if every else [])]


def _one_in(step: int, columns: Sequence[str]) -> exp.Expr:
    """Pick rows by a hash of their values, so that a row is always picked or never, and its copies with it."""
    # By its high bits, since users make buckets from the low ones.
    return call("hash", *map(ref, columns)) < exp.Literal.number(2**64 // step)


def _gathered(rows: exp.Table | exp.Query, where: exp.Expr | None) -> exp.Query:
    """Collect a thin sample first. DuckDB would otherwise work out every aggregate for a few rows at a time."""
    sample = select(rows, where=where and where.copy())
    return exp.select("*").from_("dataq_sample").with_("dataq_sample", sample, materialized=True)


def _is_fair(sample: _ByPeriod, counts: Mapping[datetime | None, float], step: int) -> bool:
    """Where many rows are the same, they are picked or left out together, and the sample's size shows it."""
    sizes = [(sample.get(at, {}).get(ROWS, 0), rows / step) for at, rows in counts.items()]
    sizes.append((sum(size for size, _ in sizes), sum(counts.values()) / step))
    return all(abs(size - expected) <= 5 * math.sqrt(expected) + 5 for size, expected in sizes)


def _aggregate(
    reader: Reader,
    rows: exp.Table | exp.Query,
    wanted: Mapping[str, exp.Expr],
    period: exp.Expr | None,
    where: exp.Expr | None,
) -> _ByPeriod:
    by_sql: dict[exp.Expr, list[str]] = {}
    for key, aggregate in wanted.items():
        by_sql.setdefault(aggregate, []).append(key)
    aggregates, widest = list(by_sql), reader.subject.dialect.most_aggregates
    if len(aggregates) > widest and reader.subject.dialect.runs_in_process:
        widest //= 6  # DuckDB's time to plan a query grows with the square of its aggregates.
    totals: _ByPeriod = {}
    for first in range(0, len(aggregates), widest):
        part = aggregates[first : first + widest]
        query = select(rows, period.copy() if period else exp.Null(), *part, where=where and where.copy())
        for start, *values in reader.query(query.group_by(period.copy(), copy=False) if period else query):
            own = totals.setdefault(as_datetime(start), {})
            for aggregate, value in zip(part, values, strict=True):
                if value is not None and math.isfinite(value):
                    # Ten digits hide the order in which an engine adds floats.
                    own |= dict.fromkeys(
                        by_sql[aggregate], value if type(value) is int else float(f"{value:.10g}")
                    )
    return totals


def _aggregates(
    signal: Signal, columns: Mapping[str, Column], dialect: Dialect, now: datetime
) -> Iterator[tuple[str, exp.Expr]]:
    def sql(template: str) -> exp.Expr:
        return to_sql(template, signal, columns, dialect, now.timestamp())

    value = signal.kind.sql
    match signal.kind.form:
        case Form.SHARE:
            yield "", dialect.count_if(sql(value))
            if signal.name != "null":
                yield "#n", sql("COUNT({x})" if len(signal.columns) == 1 else f"COUNT({value})")
        case Form.MEAN | Form.SPREAD:
            magnitude = _magnitude(value, "{a}")
            yield "", sql(f"SUM({magnitude})")
            yield "#squares", sql(f"SUM(POWER({magnitude}, 2))")
            yield "#n", sql(f"COUNT({value})")
        case Form.CORRELATION:
            yield "", sql(f"CORR({_magnitude('NUMBER({x})', '{a}')}, {_magnitude('NUMBER({y})', '{b}')})")
            yield "#n", sql("COUNT(NUMBER({x}) + NUMBER({y}))")
        case Form.PEAK:
            yield "", sql(f"MAX(ABS({value}))")
        case Form.REPEATS if signal.name == "repeated_rows":
            yield "", _distinct_rows([columns[name] for name in signal.columns], dialect)
        case Form.DISTINCT | Form.REPEATS:
            yield "", sql(f"COUNT(DISTINCT {value})")
            yield "#n", sql("COUNT({x})")
        case Form.CONFLICTS:
            yield "", sql("COUNT(DISTINCT CASE WHEN NOT {y} IS NULL THEN TEXT({x}) END)")
            yield "#n", sql(f"COUNT(DISTINCT {value})")


def _magnitude(value: str, unit: str) -> str:
    return f"SIGN({value}) * (LN({unit} + ABS({value})) - LN({unit}))"


def _distinct_rows(columns: Sequence[Column], dialect: Dialect) -> exp.Expr:
    if fast := dialect.count_distinct_rows([ref(column) for column in columns]):
        return fast
    texts: list[exp.Expr] = [
        exp.Coalesce(this=as_text(c, dialect), expressions=[exp.Literal.string("")]) for c in columns
    ]
    while len(texts) > 1:  # In groups, since a Postgres function takes at most 100 arguments.
        texts = [
            call("concat_ws", exp.Literal.string("|"), *texts[i : i + 90]) for i in range(0, len(texts), 90)
        ]
    return exp.Count(this=exp.Distinct(expressions=[exp.MD5(this=texts[0])]))


def added_since(before: Totals, after: Totals, signals: Sequence[Signal]) -> Totals | None:
    """Return the totals of the rows that were added between two looks, or None if other rows changed too."""
    added = {ROWS: after[ROWS] - before.get(ROWS, 0), "volume": after["volume"] - before.get("volume", 0)}
    if added[ROWS] <= 0 or before.get(ROWS) != before.get("volume") or after[ROWS] != after["volume"]:
        return None
    for signal in (s for s in signals if s.key in before and s.key in after):
        key, form = signal.key, signal.kind.form
        if form in (Form.SHARE, Form.MEAN, Form.SPREAD, Form.REPEATS):
            count = after.get(f"{key}#n", after[ROWS]) - before.get(f"{key}#n", before[ROWS])
            added |= {key: after[key] - before[key], f"{key}#n": count}
            if form in (Form.MEAN, Form.SPREAD):
                added[f"{key}#squares"] = after[f"{key}#squares"] - before[f"{key}#squares"]
            elif not 0 <= added[key] <= count <= added[ROWS]:
                return None
    return added

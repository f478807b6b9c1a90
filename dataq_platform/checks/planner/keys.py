"""Uniqueness and references in DuckDB without a hash table of every row."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from sqlglot import exp

from dataq_platform.checks.literals import beyond
from dataq_platform.checks.measures import Count, Measure, Orphans, Repeats
from dataq_platform.checks.planner import incremental, with_polars
from dataq_platform.checks.planner.job import Answers, Job
from dataq_platform.checks.sql import all_of, count_rows, named, ref, select, source
from dataq_platform.connections.columns import Family
from dataq_platform.connections.dialect import call
from dataq_platform.errors import DataQError

_SPARSEST = 32
"""Bits per row up to which a bitmap is smaller and faster than a hash table."""
_MOST_BITS = 10**9 - 1


class _Dense(NamedTuple):
    low: int
    high: int
    values: int
    distinct: int


def simplified(job: Job, measure: Measure) -> Measure:
    """Replace a reference check by a range check if the referenced keys are consecutive integers."""
    if isinstance(measure, Orphans) and measure.integers and job.subject.dialect.runs_in_process:
        with suppress(DataQError):
            if run := incremental.referenced_key_range(job, measure, lambda: _unbroken_run(job, measure)):
                return Count(
                    where=all_of(measure.where, beyond(measure.value, *map(exp.Literal.number, run)))
                )
    return measure


def _unbroken_run(job: Job, measure: Orphans) -> list[int]:
    """Return the first and last of the referenced keys if none between is missing, else nothing."""
    keys = _bitmap(job, measure.other.relation, measure.keys, None)
    return [keys.low, keys.high] if keys and keys.distinct == keys.high - keys.low + 1 else []


def answer(job: Job, measures: Sequence[Measure]) -> Answers:
    answers: Answers = {}
    for measure in measures:
        with suppress(DataQError):
            if isinstance(measure, Repeats) and measure.is_stable:
                answers[measure.key] = _repeats(job, measure)
            elif isinstance(measure, Orphans) and not measure.has_user_sql:
                answers[measure.key] = (_orphans if measure.integers else _unmatched)(job, measure)
    return {key: value for key, value in answers.items() if value is not None}


def _repeats(job: Job, measure: Repeats) -> int | None:
    integer = measure.families == (Family.INTEGER,)
    if integer and (keys := _bitmap(job, job.subject.rows, measure.keys[0], measure.where)):
        return keys.values - keys.distinct
    return with_polars.repeats(job, measure)


def _orphans(job: Job, measure: Orphans) -> int:
    """Count the matches: an inner join on dense integers needs no hashing, which an outer one does."""
    known = select(measure.other.relation, named(measure.keys, "key")).distinct()
    ours = select(job.subject.rows, named(measure.value, "key"))
    match = exp.EQ(this=ref("key", "t"), expression=ref("key", "known"))
    (found,) = job.first(select(ours, count_rows()).join(exp.Join(this=source(known, "known"), on=match)))
    return int(job.first(select(ours, exp.Count(this=ref("key"))))[0] - found)


def _unmatched(job: Job, measure: Orphans) -> int:
    """Count the values with no match by an anti join, which hashes the other table's keys only once."""
    if (found := with_polars.orphans(job, measure)) is not None:
        return found
    known = select(measure.other.relation, named(measure.keys, "key"))
    ours = select(job.subject.rows, named(measure.value, "key"))
    match = exp.EQ(this=ref("key", "t"), expression=ref("key", "known"))
    join = exp.Join(this=source(known, "known"), on=match, kind="ANTI")
    return int(job.first(select(ours, exp.Count(this=ref("key", "t"))).join(join))[0])


def _bitmap(job: Job, rows: exp.Table, key: exp.Expr, where: exp.Expr | None) -> _Dense | None:
    """Count distinct integers with one bit each, if they are dense enough."""
    low, high, count = job.first(
        select(rows, exp.Min(this=key), exp.Max(this=key), count_rows(), where=where)
    )
    if low is None or high - low > min(_SPARSEST * count, _MOST_BITS):
        return None
    bits = call("bit_count", call("bitstring_agg", key, *map(exp.Literal.number, (low, high))))
    return _Dense(low, high, *job.first(select(rows, exp.Count(this=key), bits, where=where)))

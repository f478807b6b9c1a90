"""The plan for a large table in DuckDB: read each column once, or not at all."""

from collections.abc import Sequence
from contextlib import suppress

from sqlglot import exp

from dataq_platform.checks.measures import Aggregate, Count, Measure, Mismatches, Nulls
from dataq_platform.checks.planner import with_polars
from dataq_platform.checks.planner.job import Answers, Job
from dataq_platform.checks.sql import count_rows, select
from dataq_platform.connections.columns import Family
from dataq_platform.connections.duckdb import read_parquet, relation
from dataq_platform.errors import DataQError


def answer(job: Job, measures: Sequence[Measure]) -> Answers:
    answers = {m.key: known for m in measures if (known := _without_reading(job, m)) is not None}
    rest = [m for m in measures if m.key not in answers and isinstance(m, (Count, Aggregate))]
    # Users' SQL may be slow or at fault, and is then not to be run twice.
    rest = [measure for measure in rest if measure.is_stable]
    answers |= with_polars.mismatches(job, [m for m in rest if isinstance(m, Mismatches)])
    rest = [measure for measure in rest if measure.key not in answers]
    read_whole = frozenset[str]().union(*(m.columns for m in rest if not _may_skip_rows(job, m)))
    shared = [m for m in rest if m.columns <= read_whole]
    for group in [shared, *([m] for m in rest if m not in shared)]:
        with suppress(DataQError):
            answers |= _ask(job, group) if group else {}
    return answers


def _without_reading(job: Job, measure: Measure) -> int | None:
    if isinstance(measure, Nulls) and measure.column in job.footers:
        return job.footers[measure.column].nulls
    return job.size if isinstance(measure, Count) and measure.where is None else None


def _may_skip_rows(job: Job, measure: Measure) -> bool:
    """Whether a query of its own can be answered from statistics and dictionaries."""
    if len(measure.columns) > 1 or not job.parquet:
        return False
    if isinstance(measure, Aggregate):
        floats = any(job.subject.column(name).family is Family.FLOAT for name in measure.columns)
        return measure.function in ("min", "max") and measure.where is None and not floats
    return True


def _ask(job: Job, measures: Sequence[Measure]) -> Answers:
    first = measures[0]
    if len(measures) == 1 and isinstance(first, Count) and job.parquet:
        # In WHERE a test is pushed into the scan. `can_have_nan` keeps that from skipping a NaN.
        rows = relation(read_parquet(job.parquet, "hive_partitioning = false", "can_have_nan = true"))
        return {first.key: job.first(select(rows, count_rows(), where=first.where))[0]}
    values = [measure.aggregate(job.subject.dialect) or exp.Null() for measure in measures]
    row = job.first(select(job.subject.rows, *values))
    return {measure.key: value for measure, value in zip(measures, row, strict=True)}

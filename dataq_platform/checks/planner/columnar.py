"""The plan for a large table in DuckDB: read each column once, or not at all."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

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
    if with_polars.applies(job):
        answers |= _beside_polars(job, rest)
        rest = [measure for measure in rest if measure.key not in answers]
    shared, alone = _split(job, rest)
    for group in [shared, *([measure] for measure in alone)]:
        answers |= _ask(job, group)
    return answers


def _split(job: Job, measures: Sequence[Measure]) -> tuple[list[Measure], list[Measure]]:
    """Return the measures of columns that must be read whole, which share a scan, and the others."""
    read_whole = frozenset[str]().union(*(m.columns for m in measures if not _may_skip_rows(job, m)))
    shared = [measure for measure in measures if measure.columns <= read_whole]
    return shared, [measure for measure in measures if not measure.columns <= read_whole]


def _beside_polars(job: Job, measures: Sequence[Measure]) -> Answers:
    """Give Polars the patterns and the shared scan. While it is imported, DuckDB answers the others."""
    patterns = [measure for measure in measures if isinstance(measure, Mismatches)]
    shared, alone = _split(job, [measure for measure in measures if not isinstance(measure, Mismatches)])
    scan = with_polars.one_scan(job, [*patterns, *shared])
    pool = ThreadPoolExecutor(1)
    try:
        asked = [pool.submit(_ask, job, [measure]) for measure in alone]
        return scan() | {key: value for each in asked for key, value in each.result().items()}
    finally:
        pool.shutdown(cancel_futures=True)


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
    try:
        return _query(job, measures) if measures else {}
    except DataQError:
        return {}


def _query(job: Job, measures: Sequence[Measure]) -> Answers:
    first = measures[0]
    if len(measures) == 1 and isinstance(first, Count) and job.parquet:
        # In WHERE a test is pushed into the scan. `can_have_nan` keeps that from skipping a NaN.
        rows = relation(read_parquet(job.parquet, "hive_partitioning = false", "can_have_nan = true"))
        return {first.key: job.first(select(rows, count_rows(), where=first.where))[0]}
    values = [measure.aggregate(job.subject.dialect) or exp.Null() for measure in measures]
    row = job.first(select(job.subject.rows, *values))
    return {measure.key: value for measure, value in zip(measures, row, strict=True)}

"""A few of a check's failing values and rows, for a person to look at."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlglot import exp

from dataq_platform.checks import kinds
from dataq_platform.checks.names import loose
from dataq_platform.checks.planner import keys
from dataq_platform.checks.planner.job import Job
from dataq_platform.checks.sql import select
from dataq_platform.checks.subject import Subject
from dataq_platform.config.checks import BaseCheck
from dataq_platform.connections.protocol import Rows
from dataq_platform.errors import DataQError, did_you_mean
from dataq_platform.results.result import Result

SHOWN = 5
MASKED = "***"
_FIRST_ROWS = 250_000
_FETCHED_ROWS = 10
"""The scan stops at this many rows, so a sample of a large table is quick."""


@dataclass(frozen=True, slots=True)
class Sample:
    values: Sequence[Any]
    """Distinct failing values, where the check is about one column."""
    names: Sequence[str] = ()
    rows: Sequence[Sequence[Any]] = ()


def misspelt_mask(mask: Sequence[str], subject: Subject, *, only_likely: bool = False) -> str | None:
    """Return an error if `mask` names a column that the table lacks, since the intended one would then be shown."""
    hidden, names = set(map(loose, mask)), [column.name for column in subject.columns]
    known, shown = set(map(loose, names)), [name for name in names if loose(name) not in hidden]
    for name in mask:
        if loose(name) not in known and ((hint := did_you_mean(name, shown)) or not only_likely):
            return f'"mask" lists "{name}", but {subject.name} has no such column.{hint}'
    return None


def sample(subject: Subject, check: BaseCheck, result: Result, mask: Sequence[str] = ()) -> Sample | None:
    hidden = set(map(loose, mask))
    unparsed = [
        value
        for column in subject.unparsed_columns.values()
        if column.name in result.columns and loose(column.name) not in hidden
        for value in column.unparsed_values
    ]
    try:
        rows_found = _rows(subject, check, result) if result.failing_rows else None
        if rows_found is None:
            return Sample(unparsed[:SHOWN]) if unparsed else None
        names, rows = rows_found
    except DataQError:  # The verdict stands without its illustration.
        return None
    # A query can show a masked column under any name.
    known = {column.name for column in subject.columns}
    masked = [
        loose(name) in hidden or bool(hidden and check.own_query and name not in known) for name in names
    ]
    shown = [
        [MASKED if is_masked else value for is_masked, value in zip(masked, row, strict=True)] for row in rows
    ]
    values: list[str] = []
    if len(result.columns) == 1 and result.columns[0] in names and loose(result.columns[0]) not in hidden:
        index = list(names).index(result.columns[0])
        values = [
            v for v, _ in Counter(str(row[index]) for row in rows if row[index] is not None).most_common()
        ]
    return Sample([*unparsed, *values][:SHOWN], names, shown[:SHOWN])


def _rows(subject: Subject, check: BaseCheck, result: Result) -> Rows | None:
    """Fetch failing rows. Repeats are sought in the first rows first, since listing them all takes a full sort."""
    seconds, attempts = check.timeout.total_seconds(), [subject]
    if check.counts_repeats and (result.total_rows or 0) > _FIRST_ROWS:
        first = exp.Table(this=exp.Subquery(this=select(subject.rows).limit(_FIRST_ROWS)))
        attempts.insert(0, replace(subject, table=replace(subject.table, relation=first), partition=None))
    for attempt in attempts:
        plan = kinds.plan(check, attempt)
        if plan.failing is None:
            return None
        simpler = keys.simplified(Job(plan.subject, seconds), plan.measures[0])
        query = (
            plan.failing() if simpler is plan.measures[0] else select(plan.subject.rows, where=simpler.where)
        )
        rows_found = plan.subject.query(
            select(query).limit(min(result.failing_rows or 0, _FETCHED_ROWS)), seconds
        )
        if rows_found.values:
            return rows_found
    return None

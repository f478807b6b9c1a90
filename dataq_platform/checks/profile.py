"""A summary of each of a table's columns: nulls, distinct values, range and commonest values."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any, Self

from sqlglot import exp

from dataq_platform.checks.measures import Aggregate, Count, Measure, nulls
from dataq_platform.checks.names import match_column
from dataq_platform.checks.planner import scan
from dataq_platform.checks.planner.job import Job
from dataq_platform.checks.sql import as_text, count_rows, has_value, named, ref, select
from dataq_platform.checks.subject import DEFAULT_SECONDS, Subject
from dataq_platform.connections.columns import Column, Family
from dataq_platform.connections.dialect import cast
from dataq_platform.times import iso

LONGEST_VALUE = 200
_COLUMNS_AT_ONCE = 20
_SMALL = 200_000
"""A table of up to this many rows is read once into memory, and not once for each column."""
Scalar = int | float | str | None


@dataclass(frozen=True, slots=True)
class ColumnProfile:
    name: str
    type: str
    null_share: float
    """From 0 to 1."""
    distinct: int | None
    min: Scalar = None
    """Of numbers, leaving out NaN and infinities; of times, in ISO 8601. Text has none."""
    max: Scalar = None
    mean: float | None = None
    not_finite: int = 0
    common: tuple[tuple[str, int], ...] = ()
    """The most common values as text, with their counts; all of them when there are `distinct` many."""


@dataclass(frozen=True, slots=True)
class Profile:
    rows: int
    columns: tuple[ColumnProfile, ...]

    def to_json(self) -> dict[str, Any]:
        columns = [asdict(c) | {"common": [list(pair) for pair in c.common]} for c in self.columns]
        return {"rows": self.rows, "columns": columns}

    @classmethod
    def from_json(cls, value: Mapping[str, Any]) -> Self:
        columns = (ColumnProfile(**c | {"common": tuple(map(tuple, c["common"]))}) for c in value["columns"])
        return cls(value["rows"], tuple(columns))


def profile(
    subject: Subject, *, common: int = 20, mask: Sequence[str] = (), seconds: float = DEFAULT_SECONDS
) -> Profile:
    """Profile the subject's rows. A masked column keeps only its counts, and `common=0` lists no values."""
    masked = {subject.column(name) for name in mask if match_column(name, subject.columns)}
    asked = {column: summary_measures(subject, column) for column in subject.columns}
    rows = Count()
    answers = scan.answer(
        Job(subject, seconds), [rows, *(m for each in asked.values() for m in each.values())]
    )
    if error := next((value for value in answers.values() if isinstance(value, Exception)), None):
        raise error
    total = int(answers[rows.key])
    values = _common_values(subject, common, seconds, small=total <= _SMALL)
    columns = []
    for index, column in enumerate(subject.columns):
        seen = {name: answers[measure.key] for name, measure in asked[column].items()}
        finite = total - int(seen["nulls"]) - int(seen.get("not_finite", 0))
        distinct, listed = values.get(index, (0, []))
        described = ColumnProfile(
            column.name, column.type, int(seen["nulls"]) / total if total else 0.0, distinct
        )
        if column not in masked:
            described = replace(
                described,
                min=scalar(seen.get("min")),
                max=scalar(seen.get("max")),
                mean=_finite(float(seen["sum"]) / finite) if seen.get("sum") is not None else None,
                not_finite=int(seen.get("not_finite", 0)),
                common=tuple(listed[:common]),
            )
        columns.append(described)
    return Profile(total, tuple(columns))


def summary_measures(subject: Subject, column: Column) -> dict[str, Measure]:
    measures: dict[str, Measure] = {"nulls": nulls(column, None)}
    value, finite = ref(column), None
    if column.family in (Family.FLOAT, Family.DECIMAL):
        edges = [cast(exp.Literal.string(edge), "DOUBLE") for edge in ("-1.79e308", "1.79e308")]
        finite = exp.Between(this=cast(value, "DOUBLE"), low=edges[0], high=edges[1])
        measures["not_finite"] = Count(where=exp.Not(this=exp.Paren(this=finite)))
    if column.family.is_number or column.family.is_moment:
        measures["min"] = Aggregate(function="min", value=value, where=finite)
        measures["max"] = Aggregate(function="max", value=value, where=finite)
    if column.family.is_number:
        measures["sum"] = Aggregate(function="float_sum", value=value, where=finite)
    return measures


def scalar(value: object) -> Scalar:
    """Return a number or a time as JSON holds it."""
    match value:
        case datetime():
            return iso(value) if value.tzinfo else value.isoformat()
        case date() | time():
            return value.isoformat()
        case Decimal() | float():
            return _finite(float(value))
    return value if isinstance(value, int) or value is None else str(value)


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _common_values(
    subject: Subject, most: int, seconds: float, *, small: bool
) -> dict[int, tuple[int, list[tuple[str, int]]]]:
    """Return each column's distinct count and commonest values, by its position."""
    queries: list[exp.Query] = []
    rows = exp.to_table("dataq_rows") if small else subject.rows
    for index, column in enumerate(subject.columns):
        key = (
            ref(column)
            if column.family not in (Family.OTHER, Family.LIST, Family.BINARY, Family.BOOLEAN)
            else as_text(column, subject.dialect)
        )
        counts = select(rows, named(key, "v"), named(count_rows(), "n"), where=has_value(ref(column)))
        groups = named(exp.Window(this=count_rows()), "d")
        top = select(counts.group_by(key.copy()), ref("v"), ref("n"), groups)
        top = top.order_by(exp.Ordered(this=ref("n"), desc=True), ref("v")).limit(max(most, 1))
        queries.append(
            select(top, exp.Literal.number(index), subject.dialect.as_text(ref("v")), ref("n"), ref("d"))
        )
    found: dict[int, tuple[int, list[tuple[str, int]]]] = {}
    for start in range(0, len(queries), _COLUMNS_AT_ONCE):
        batch = queries[start : start + _COLUMNS_AT_ONCE]
        query = exp.union(*batch, distinct=False, copy=False) if len(batch) > 1 else batch[0]
        if small:
            # By name, since `read_as` would wrap a column in a cast, which has no name.
            own = (ref(column.name) for column in subject.columns[start : start + _COLUMNS_AT_ONCE])
            query = query.with_("dataq_rows", as_=select(subject.rows, *own), copy=False)
        for index, value, count, distinct in sorted(
            subject.query(query, seconds).values, key=lambda r: (-r[2], r[1])
        ):
            found.setdefault(int(index), (int(distinct), []))[1].append((value[:LONGEST_VALUE], int(count)))
    return found

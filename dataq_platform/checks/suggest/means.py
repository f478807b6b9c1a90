"""Bounds on the means that hold steady from day to day. A range is too loose to see a column drift."""

import math
from collections.abc import Iterator
from statistics import median

from sqlglot import exp

from dataq_platform.checks.finding import figure
from dataq_platform.checks.profile import Profile
from dataq_platform.checks.sql import count_rows, ref, select
from dataq_platform.checks.subject import Subject
from dataq_platform.checks.suggest.columns import is_identifier
from dataq_platform.checks.suggest.proposal import Proposal
from dataq_platform.connections.dialect import cast

_DAYS, _ROWS_A_DAY, _DISTINCT = 14, 100, 50
_STEADY = 0.15
"""How far any day's mean may lie from the usual one."""
_ROOM = 0.2


def means(subject: Subject, seen: Profile) -> Iterator[Proposal]:
    when = next((column for column in subject.columns if column.family.is_moment), None)
    measures = [
        column.name
        for column in seen.columns
        if isinstance(column.min, int | float)
        and isinstance(column.max, int | float)
        and 0 <= column.min < column.max < 1e100
        and (column.distinct or 0) >= _DISTINCT
        and not (column.not_finite or is_identifier(column.name))
    ]
    if when is None or not measures:
        return
    averages = [exp.Avg(this=cast(ref(name), "DOUBLE")) for name in measures]
    by_day = select(subject.rows, *averages).group_by(subject.dialect.truncate(ref(when), "day"))
    days = subject.query(by_day.having(count_rows() >= _ROWS_A_DAY)).values
    for name, daily in zip(measures, zip(*days, strict=True), strict=False):
        if len(daily) < _DAYS or None in daily or not (usual := median(daily)):
            continue
        if (spread := max(abs(mean / usual - 1) for mean in daily)) <= _STEADY:
            room = max(_ROOM, 2 * spread)
            low, high = (_short(usual * factor) for factor in (1 - room, 1 + room))
            check = {
                "kind": "statistic",
                "of": "mean",
                "column": name,
                "min": low,
                "max": high,
                "severity": "warn",
            }
            yield Proposal(
                check,
                f"Each day's mean {name} was within {math.ceil(100 * spread)}% of {figure(_short(usual))}.",
            )


def _short(number: float) -> float:
    rounded = float(f"{number:.3g}")
    return int(rounded) if 100 <= rounded < 1e15 else rounded

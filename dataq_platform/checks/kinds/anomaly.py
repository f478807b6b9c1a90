"""`anomaly`: a figure against its own history."""

import math
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from sqlglot import exp

from dataq_platform.checks.finding import NO_ROWS, Finding, Plan, figure, tier
from dataq_platform.checks.forecast import MIN_POINTS, Point, forecast
from dataq_platform.checks.kinds.statistics import LABELS, Figure, as_datetime, figure_of
from dataq_platform.checks.measures import Answer
from dataq_platform.checks.sql import all_of, has_value, ref, select
from dataq_platform.checks.subject import Subject
from dataq_platform.config.checks import Anomaly
from dataq_platform.errors import InputError
from dataq_platform.times import now

_STEPS = {"day": timedelta(days=1), "hour": timedelta(hours=1)}
# The least that counts as one deviation, so that a history of zeros does not make any change infinite.
_GRAINS = {"row_count": 0.5, "distinct": 0.5, "null_percent": 0.25}


def anomaly(check: Anomaly, subject: Subject) -> Plan:
    column = subject.column(check.column) if check.column else None
    where = subject.condition(check.where)
    wanted = figure_of(check.of, column, where, subject)
    what = f"The {LABELS.get(check.of, check.of)} of {column.name}" if column else "The row count"
    columns = [column] if column else []
    if check.time_column:
        return replace(_from_table(check, subject, wanted, what), columns=columns)
    if (memory := subject.memory) is None:
        raise InputError('Without a project there is no history. Give a "time_column" to learn from.')

    def judge(*answers: Any) -> Finding:
        if (value := _number(wanted.value(*answers))) is None:
            return NO_ROWS
        place = memory.place(subject.partition)
        earlier = memory.observations(check.name, place, check.window)
        points = [Point(seen.at, seen.values["value"], bool(seen.flagged)) for seen in earlier]
        finding = _judged(check, what, points, place.at, value, by_time=place.is_period)
        if math.isfinite(value):
            flagged = [check.name] if tier(finding.metric, check.thresholds).is_failure else []
            memory.observe(check.name, place, {"value": value}, flagged)
        return replace(finding, total_rows=int(answers[0]))

    return Plan(subject, wanted.measures, judge, columns)


def _from_table(check: Anomaly, subject: Subject, wanted: Figure, what: str) -> Plan:
    """Judge the partition's period, or else the latest complete one, against the periods before it."""
    clock, step = subject.column(check.time_column or ""), _STEPS[check.period]
    if not clock.family.is_moment:
        raise InputError(f'{clock.name} is {clock.type}, and "time_column" needs dates or timestamps.')
    period = subject.dialect.truncate(ref(clock), check.period)
    values = [measure.aggregate(subject.dialect) or exp.Null() for measure in wanted.measures]
    in_scope = all_of(subject.condition(check.where), has_value(ref(clock)))
    periods = select(subject.table.relation, period, *values, where=in_scope).group_by(period.copy())
    newest = select(subject.rows, exp.Max(this=period.copy()), where=in_scope)

    def judge(rows: list[tuple[Any, ...]], own: list[tuple[Any]] | None = None) -> Finding:
        series = {
            at: _number(wanted.value(*answers)) for start, *answers in rows if (at := as_datetime(start))
        }
        if own is None:
            tested = _latest_complete(series, step, even_empty=not check.column)
        else:
            window = subject.partition.window if subject.partition else None
            empty = (
                as_datetime(window[0].date()) if window and check.period == "day" else window and window[0]
            )
            tested = as_datetime(own[0][0] or empty)
        if tested is None or not series:
            return NO_ROWS
        # A period with no rows is a count of zero, and has no other statistic.
        absent = None if check.column else 0.0
        if (value := series.get(tested, absent)) is None:
            return NO_ROWS
        points: list[Point] = []
        for back in range(min(2 * check.window, (tested - min(series)) // step), 0, -1):
            at = tested - back * step
            if (earlier := series.get(at, absent)) is not None and math.isfinite(earlier):
                verdict = _judged(check, what, points, at, earlier, by_time=True)
                points.append(Point(at, earlier, tier(verdict.metric, check.thresholds).is_failure))
                points = _with_new_level(points)
        label = f"{tested:%Y-%m-%d}" if check.period == "day" else f"{tested:%Y-%m-%d %H:00}"
        return _judged(check, f"{what} for {label}", points, tested, value, by_time=True)

    measures = [Answer(of=periods), *([Answer(of=newest)] if subject.partition else [])]
    return Plan(subject, measures, judge)


def _latest_complete(starts: Collection[datetime], step: timedelta, *, even_empty: bool) -> datetime | None:
    """Rows of the current period show that the one before it is over, even if it has none."""
    at = now()
    current = [start for start in starts if at - step < start <= at]
    if current and even_empty and min(starts) < current[0]:
        return current[0] - step
    return max((start for start in starts if start <= at - step), default=None)


def _with_new_level(points: list[Point]) -> list[Point]:
    """Nobody could accept these past periods, so a change that has lasted is the new normal."""
    recent = points[-MIN_POINTS:]
    lasted = len(recent) == MIN_POINTS and all(point.flagged for point in recent)
    return [replace(point, flagged=False) for point in recent] if lasted else points


def _judged(
    check: Anomaly, what: str, points: list[Point], at: datetime, value: float, *, by_time: bool
) -> Finding:
    if not math.isfinite(value):
        return Finding(f"{what} is not a finite number", math.inf, "NaN")
    expected = forecast(
        points, at, check.window, check.seasonality, _GRAINS.get(check.of, 0.0), by_time=by_time
    )
    if expected is None:
        have, need = sum(not point.flagged for point in points), min(MIN_POINTS, check.window)
        return Finding(
            f"{what} is {figure(value)}, with {have} of the {need} earlier values needed", None, value
        )
    low, high = expected.band(min(check.thresholds.values()))
    low = max(low, 0.0) if check.of in _GRAINS else low
    message = f"{what} is {figure(value)}, where {figure(low)} to {figure(high)} was expected"
    return Finding(
        message,
        expected.deviations(value),
        value,
        expected={"low": low, "high": high, "value": expected.value},
    )


def _number(value: Any) -> float | None:
    if isinstance(value, datetime):
        raise InputError("An anomaly check needs numbers. For the newest time, use freshness.")
    return None if value is None else float(value)

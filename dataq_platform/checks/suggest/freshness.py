"""A freshness check for a table that has been gaining rows nearly every day."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from sqlglot import exp

from dataq_platform.checks.profile import Profile
from dataq_platform.checks.sql import ref, select
from dataq_platform.checks.subject import Subject
from dataq_platform.checks.suggest.proposal import Proposal
from dataq_platform.connections.columns import family_of
from dataq_platform.times import in_utc, now

_DAYS = 14
_WEEKDAYS = 10
_LONG_WEEKEND = timedelta(days=4)


def freshness(subject: Subject, seen: Profile) -> Iterator[Proposal]:
    today = now()
    for column in (column for column in seen.columns if family_of(column.type).is_moment):
        newest = _time(column.max)
        # A column that reaches into the future, such as a due date, says nothing of the last write.
        if newest is None or not today - _LONG_WEEKEND < newest <= today:
            continue
        day = subject.dialect.truncate(ref(column.name), "day")
        latest = select(subject.rows, day).group_by(day.copy())
        latest = latest.order_by(exp.Ordered(this=day.copy(), desc=True, nulls_first=False)).limit(_DAYS)
        days = [time for (value,) in subject.query(latest).values if (time := _time(value))]
        busy = sum(days[0] - time < timedelta(days=_DAYS) for time in days)
        if busy >= _WEEKDAYS:
            hours = 60 if busy == _DAYS else 120
            check = {"kind": "freshness", "column": column.name, "warn": hours, "fail": 2 * hours}
            yield Proposal(check, f"{column.name} had rows on {busy} of its last {_DAYS} days.")
            return


def _time(value: object) -> datetime | None:
    try:
        return in_utc(datetime.fromisoformat(str(value)))
    except ValueError:
        return None

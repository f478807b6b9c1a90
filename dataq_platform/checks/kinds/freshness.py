"""`freshness`: the age of a column's newest value, or of the last write."""

from datetime import date, datetime

from dataq_platform.checks.finding import Finding, Plan
from dataq_platform.checks.kinds.statistics import as_datetime
from dataq_platform.checks.measures import Aggregate, Count
from dataq_platform.checks.sql import all_of, has_value, is_null, ref
from dataq_platform.checks.subject import Subject
from dataq_platform.config.checks import Freshness
from dataq_platform.connections.columns import Family
from dataq_platform.errors import InputError
from dataq_platform.times import in_utc, iso, now


def freshness(check: Freshness, subject: Subject) -> Plan:
    if check.column is None:
        return Plan(subject, [], lambda: _since_last_write(subject))
    column, where = subject.column(check.column), subject.condition(check.where)
    if not column.family.is_moment and column.family is not Family.TEXT:
        raise InputError(f"{column.name} is {column.type}, and freshness needs dates or timestamps.")
    value = ref(column) if column.family.is_moment else subject.dialect.try_cast(ref(column), "TIMESTAMPTZ")
    unread = Count(where=all_of(where, has_value(ref(column)), is_null(value)))

    def judge(newest: date | None, not_times: int = 0) -> Finding:
        if not_times:
            raise InputError(f"{column.name} is text, and is not an ISO 8601 time in {not_times:,} rows.")
        if (moment := as_datetime(newest)) is None:
            raise InputError(f"{column.name} has no values, so its age is unknown.")
        # Such a placeholder would keep the check passing for ever.
        if moment.year > now().year + 100:
            raise InputError(
                f'The newest {column.name} is in the year {moment.year}. Leave it out with "where".'
            )
        return _aged(f"The newest {column.name}", moment)

    newest = Aggregate(function="max", value=value, where=where)
    return Plan(subject, [newest] if column.family.is_moment else [newest, unread], judge, [column])


def age(hours: float) -> str:
    if hours < 1:
        return f"{hours * 60:.0f} min"
    return f"{hours:.1f} hours" if hours < 72 else f"{hours / 24:,.1f} days"


def _since_last_write(subject: Subject) -> Finding:
    if (written := subject.connection.last_write(subject.target.location)) is None:
        raise InputError(f'This source does not say when {subject.name} was last written. Give a "column".')
    return _aged("The last write", in_utc(written))


def _aged(what: str, moment: datetime) -> Finding:
    hours = (now() - moment).total_seconds() / 3600
    message = f"{what} is {age(hours)} old" if hours >= 0 else f"{what} is {age(-hours)} in the future"
    return Finding(message, max(hours, 0.0), iso(moment))

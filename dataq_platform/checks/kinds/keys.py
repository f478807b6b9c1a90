"""Checks on keys: `unique` and `references`."""

from functools import partial

from sqlglot import exp

from dataq_platform.checks import literals
from dataq_platform.checks.finding import Plan, share_of_rows
from dataq_platform.checks.kinds.rows import row_plan
from dataq_platform.checks.measures import Count, Orphans, Repeats
from dataq_platform.checks.other_table import copied, home_for, open_other
from dataq_platform.checks.sql import (
    all_of,
    as_key,
    comparable,
    count_rows,
    each_named,
    has_value,
    named,
    ref,
    select,
    source,
)
from dataq_platform.checks.subject import Subject
from dataq_platform.config.checks import References, Unique
from dataq_platform.connections.columns import Column, Family

MAX_LISTED_KEYS = 10_000


def repeats(columns: list[Column], where: exp.Expr | None, subject: Subject) -> Repeats:
    keys = tuple(as_key(column, subject.dialect) for column in columns)
    return Repeats(keys=keys, families=tuple(column.family for column in columns), where=where)


def unique(check: Unique, subject: Subject) -> Plan:
    columns = list(dict.fromkeys(map(subject.column, check.column_names)))
    where = subject.condition(check.where)
    measure = repeats(columns, where, subject)

    def failing() -> exp.Query:
        order = exp.Order(expressions=[exp.Ordered(this=measure.keys[0].copy())])
        copy = exp.Window(
            this=exp.RowNumber(), partition_by=[key.copy() for key in measure.keys], order=order
        )
        every = each_named(subject.table.columns)
        # Only the keys that repeat are worth numbering, which takes a sort of whole rows.
        keys = [named(key.copy(), f"dataq_key{index}") for index, key in enumerate(measure.keys)]
        repeated = select(subject.rows, *keys, where=measure.scope).group_by(*measure.keys)
        repeated = repeated.having(exp.GT(this=count_rows(), expression=exp.Literal.number(1)))
        same = all_of(*(exp.EQ(this=key.this, expression=ref(key.alias)) for key in keys))
        numbered = select(subject.rows, *every, named(copy, "dataq_copy"), where=measure.scope)
        numbered = numbered.join(exp.Join(this=source(repeated, "repeated"), on=same))
        return select(
            numbered, *every, where=exp.GT(this=ref("dataq_copy"), expression=exp.Literal.number(1))
        )

    key = columns[0].name if len(columns) == 1 else f"({', '.join(column.name for column in columns)})"
    judge = partial(share_of_rows, f"{key} repeats an earlier row")
    return Plan(subject, [measure, Count(where=where)], judge, columns, failing)


def references(check: References, subject: Subject) -> Plan:
    column, where = subject.column(check.column), subject.condition(check.where)
    other, seconds = open_other(subject, check.to), check.timeout.total_seconds()
    key = other.column(check.to.column)
    fault = f"{column.name} is not in {other.name}.{key.name}"
    if other.connection is not subject.connection:
        if not subject.dialect.runs_in_process:
            if (listed := _few_keys(other, key, seconds)) is not None:
                failing = Count(where=all_of(where, literals.not_among(column, listed, subject.dialect)))
                return row_plan(subject, where, failing, fault, [column])
            subject, where = copied(subject, [column], home_for(subject), seconds, where=where), None
        other = copied(other, [key], home_for(subject), seconds, distinct=True)
    ours, theirs = subject.column(column.name), other.column(key.name)
    value, keys = comparable(ours, theirs, subject.dialect)
    integers = ours.family is theirs.family is Family.INTEGER
    measure = Orphans(value=value, other=other.table, keys=keys, integers=integers, where=where)
    judge = partial(share_of_rows, fault)
    return Plan(
        subject,
        [measure, Count(where=where)],
        judge,
        [column],
        lambda: measure.failing(subject.rows, *each_named(subject.table.columns, "t")),
    )


def _few_keys(other: Subject, key: Column, seconds: float) -> tuple[str, ...] | None:
    """Return the keys of a small table. They can be sent to the warehouse, so that its rows need not be copied out."""
    query = select(other.rows, as_key(key, other.dialect), where=has_value(ref(key))).distinct()
    found = other.query(query.limit(MAX_LISTED_KEYS + 1), seconds).values
    return tuple(str(value) for (value,) in found) if len(found) <= MAX_LISTED_KEYS else None

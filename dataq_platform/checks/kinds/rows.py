"""Checks that find failing rows: by judging each row alone, or by the user's query. Only `not_null` fails a null."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from sqlglot import exp

from dataq_platform.checks import literals, user_sql
from dataq_platform.checks.finding import NO_ROWS, Finding, Plan, bounds, counted, share_of_rows
from dataq_platform.checks.measures import Answer, Count, Mismatches, nulls
from dataq_platform.checks.sql import all_of, as_text, count_rows, named, negated, ref, select, when
from dataq_platform.checks.subject import Subject
from dataq_platform.config.checks import AcceptedValues, Expression, Length, NotNull, Pattern, Range, Sql
from dataq_platform.connections.columns import WRITTEN, Column, Family


def row_plan(
    subject: Subject, where: exp.Expr | None, failing: Count, fault: str, columns: Sequence[Column]
) -> Plan:
    measures = [failing, Count(where=where)]
    return Plan(
        subject,
        measures,
        partial(share_of_rows, fault),
        columns,
        lambda: select(subject.rows, where=failing.where),
    )


def not_null(check: NotNull, subject: Subject) -> Plan:
    column, where = subject.column(check.column), subject.condition(check.where)
    return noting_nan(
        row_plan(subject, where, nulls(column, where), f"{column.name} is null", [column]), column, where
    )


def noting_nan(plan: Plan, column: Column, where: exp.Expr | None) -> Plan:
    """Have a check that counts nulls say how many values are NaN, which many people take to be null."""
    dialect = plan.subject.dialect
    if not (column.family is Family.FLOAT or (column.family is Family.DECIMAL and dialect.decimals_hold_nan)):
        return plan

    def judge(nans: int, *answers: Any) -> Finding:
        finding = plan.judge(*answers)
        remedy = (
            "To count NaN as null, list it in null_values" if column.was_text else "A range check fails NaN"
        )
        note = (
            f"{counted(int(nans), 'value')} {'is' if nans == 1 else 'are'} NaN, which is not null. {remedy}"
        )
        return replace(finding, message=f"{finding.message}; {note}") if nans else finding

    nans = Count(where=all_of(where, dialect.is_nan(ref(column))))
    return replace(plan, measures=[nans, *plan.measures], judge=judge)


def accepted_values(check: AcceptedValues, subject: Subject) -> Plan:
    column, where = subject.column(check.column), subject.condition(check.where)
    failing = Count(where=all_of(where, literals.not_among(column, check.values, subject.dialect)))
    return row_plan(subject, where, failing, f"{column.name} is not an accepted value", [column])


def range_(check: Range, subject: Subject) -> Plan:
    column, where = subject.column(check.column), subject.condition(check.where)
    failing = Count(where=all_of(where, literals.outside(column, check.min, check.max, subject.dialect)))
    unreadable = " or unreadable" if column.family is Family.TEXT else ""
    fault = f"{column.name} is {bounds(check.min, check.max)}{unreadable}"
    return row_plan(subject, where, failing, fault, [column])


def length(check: Length, subject: Subject) -> Plan:
    column, where = subject.column(check.column), subject.condition(check.where)
    edges = [None if edge is None else exp.Literal.number(edge) for edge in (check.min, check.max)]

    def failing(text: exp.Expr) -> Count:
        value = ref(column) if column.family in (Family.LIST, Family.BINARY) else text
        return Count(
            where=all_of(where, literals.beyond(subject.dialect.length(value, column.family), *edges))
        )

    return _text_plan(
        subject, column, where, failing, f"The length of {column.name} is {bounds(check.min, check.max)}"
    )


def pattern(check: Pattern, subject: Subject) -> Plan:
    column, where = subject.column(check.column), subject.condition(check.where)

    def failing(text: exp.Expr) -> Count:
        test = negated(subject.dialect.full_match(text, check.regex))
        if where is None and column.family is Family.TEXT:
            return Mismatches(where=test, column=column.name, regex=check.regex)
        return Count(where=all_of(where, test))

    return _text_plan(subject, column, where, failing, f"{column.name} does not match the pattern")


def _text_plan(
    subject: Subject, column: Column, where: exp.Expr | None, failing: Callable[[exp.Expr], Count], fault: str
) -> Plan:
    """Judge a column's text: as it was written if it is in a text file, and else as the engine prints it."""
    if not column.was_text:
        return row_plan(subject, where, failing(as_text(column, subject.dialect)), fault, [column])
    text = ref(WRITTEN + column.name)
    count, own = failing(text), subject.with_text
    # `where` reads typed values, so those that did not parse still count against the check.
    if others := (subject.unparsed_columns.keys() & count.columns) - {column.name}:
        columns = tuple(subject.column(c.name) if c.name in others else c for c in own.table.columns)
        own = replace(own, table=replace(own.table, columns=columns))

    def failing_rows() -> exp.Query:
        shown = [named(text, c.name) if c.name == column.name else ref(c) for c in own.table.columns]
        return select(own.rows, *shown, where=count.where)

    return replace(row_plan(own, where, count, fault, [column]), failing=failing_rows)


def expression(check: Expression, subject: Subject) -> Plan:
    condition, where = subject.condition(check.condition) or exp.true(), subject.condition(check.where)
    # `where` may be what keeps the condition from rows on which it would raise.
    failing = Count(where=when(where, negated(condition)))
    columns = [subject.column(name) for name in condition.meta["columns"]]
    spelled = " ".join(check.condition.split())
    fault = f"{spelled if len(spelled) <= 80 else 'The condition'} is false"
    return row_plan(subject, where, failing, fault, columns)


def sql(check: Sql, subject: Subject) -> Plan:
    where = subject.condition(check.where)
    rows = user_sql.query(
        check.query, select(subject.rows, where=where), subject.table.columns, subject.dialect
    )

    def judge(answer: list[tuple[int]], total: int) -> Finding:
        returned = int(answer[0][0])
        if not returned and not total:
            return NO_ROWS
        return Finding(
            f"The query returned {counted(returned, 'row')}", returned, returned, returned, int(total)
        )

    columns = [subject.column(name) for name in rows.meta["columns"]]
    return Plan(
        subject,
        [Answer(of=select(rows, count_rows())), Count(where=where)],
        judge,
        columns,
        lambda: select(rows),
    )

"""`sql`: a query whose every row is a failure."""

from dataq_platform.checks import user_sql
from dataq_platform.checks.finding import NO_ROWS, Finding, Plan, counted
from dataq_platform.checks.measures import Answer, Count
from dataq_platform.checks.sql import count_rows, select
from dataq_platform.checks.subject import Subject
from dataq_platform.config.checks import Sql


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

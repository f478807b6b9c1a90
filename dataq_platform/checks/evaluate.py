"""Evaluating checks on an opened table. One check's error never stops its siblings."""

import math
import re
import uuid
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlglot import exp

from dataq_platform.catalog.identity import AssetId
from dataq_platform.checks import kinds, planner
from dataq_platform.checks.finding import Finding, Plan, counted, tier
from dataq_platform.checks.groups import find_groups, vanished
from dataq_platform.checks.planner.job import Answers
from dataq_platform.checks.subject import Subject
from dataq_platform.config.checks import BaseCheck
from dataq_platform.config.secrets import redact
from dataq_platform.errors import DataQError, InputError
from dataq_platform.lake.partition import Partition
from dataq_platform.results.result import Result, Status, group_label, with_group
from dataq_platform.times import now

_QUOTED = re.compile(r"""(?<!\w)'(.*?)'(?!\w)|"(.*?)"(?!\w)""", re.DOTALL)
_RANGE_ERROR = re.compile(r"(?i)(with value|casting value) [^\s'\"]+|\([-\d.e+]+ [-+*/] [-\d.e+]+\)")


def evaluate(
    subject: Subject, checks: Sequence[BaseCheck], *, suite: str, run_id: str | None = None
) -> list[Result]:
    """Return one result per check, in order, or for a check with `group_by` one per group."""
    plans = [_planned(check, subject) for check in checks]
    scans: dict[tuple[Subject, float], list[Plan]] = defaultdict(list)
    for check, plan in zip(checks, plans, strict=True):
        if isinstance(plan, Plan) and not check.group_by:
            scans[plan.subject, check.timeout.total_seconds()].append(plan)
    answers = {scan: _answered(*scan, members) for scan, members in scans.items()}
    results = []
    for check, plan in zip(checks, plans, strict=True):
        result = _unjudged_result(
            check, subject.table.asset, subject.partition, subject.snapshot, suite, run_id
        )
        if isinstance(plan, Plan):
            result = replace(result, columns=tuple(column.name for column in plan.columns) or result.columns)
            if check.group_by:
                results += _by_group(subject, result, check, plan)
            else:
                results.append(
                    _judged(result, check, plan, answers[plan.subject, check.timeout.total_seconds()])
                )
        else:
            results.append(_as_error(result, plan))
    return results


def _by_group(subject: Subject, blank: Result, check: BaseCheck, plan: Plan) -> list[Result]:
    subject = subject.whole if check.whole_table else subject
    try:
        groups = find_groups(subject, check, plan)
        gone = vanished(subject, check, groups)
    except Exception as error:  # The boundary of one check.
        return [_as_error(blank, InputError(_without_values(str(error), check, subject)))]

    def of_group(result: Result, values: Mapping[str, Any]) -> Result:
        partition = with_group(blank.partition, values)
        return replace(result, id=uuid.uuid4().hex, check=check.name, group=values, partition=partition)

    results = []
    for values, narrowed, answers in groups:
        if answers is None:  # Under a name of its own, which is that of its history.
            named = narrowed.model_copy(update={"name": f"{check.name} {group_label(values)}"})
            (result,) = evaluate(subject, [named], suite=blank.suite, run_id=blank.run_id)
        else:
            by_key = {measure.key: answer for measure, answer in zip(plan.measures, answers, strict=True)}
            result = _judged(blank, check, plan, by_key)
        results.append(of_group(replace(result, definition=narrowed.to_json()), values))
    missing = Finding("Rows used to come, and there are none now", total_rows=0)
    status = Status(next(iter(check.thresholds), check.severity))
    results += [
        of_group(with_finding(replace(blank, definition=None), missing, status), values) for values in gone
    ]
    if not results:  # A row count can fail with no rows.
        whole = check.model_copy(update={"group_by": ()})
        return evaluate(subject, [whole], suite=blank.suite, run_id=blank.run_id)
    if groups and subject.memory and subject.memory.is_failing(check.name, blank.partition):
        results.append(with_finding(blank, Finding("Each group has a verdict of its own"), Status.PASS))
    return results


def errors(
    checks: Sequence[BaseCheck],
    error: Exception,
    asset: AssetId,
    partition: Partition | None,
    *,
    suite: str,
    run_id: str | None,
) -> list[Result]:
    """Return an `error` result for each check of a table that could not be opened."""
    return [
        _as_error(_unjudged_result(check, asset, partition, None, suite, run_id), error) for check in checks
    ]


def failing_rows(subject: Subject, check: BaseCheck) -> tuple[Subject, exp.Query] | None:
    """Return the query of a check's failing rows and the subject to run it on, or None if it judges no rows.

    The subject differs from the given one only if rows of two engines had to be copied into one.
    """
    plan = kinds.plan(check, subject)
    return (plan.subject, plan.failing()) if plan.failing else None


def _planned(check: BaseCheck, subject: Subject) -> Plan | Exception:
    try:
        return kinds.plan(check, subject)
    except Exception as error:  # The boundary of one check: the error is its result.
        return error


def _answered(subject: Subject, seconds: float, plans: list[Plan]) -> Answers:
    measures = [measure for plan in plans for measure in plan.measures]
    try:
        return planner.answer(subject, measures, seconds)
    except Exception as error:  # The boundary of one source: the error is its checks' result.
        return {measure.key: error for measure in measures}


def _judged(result: Result, check: BaseCheck, plan: Plan, answers: Answers) -> Result:
    values = [answers[measure.key] for measure in plan.measures]
    if error := next((value for value in values if isinstance(value, Exception)), None):
        return _as_error(result, InputError(_without_values(str(error), check, plan.subject)))
    try:
        finding = plan.judge(*values)
    except Exception as error:  # The boundary of one check.
        return _as_error(result, error)
    status = tier(finding.metric, check.thresholds, check.severity)
    if unparsed := _unparsed_values(plan):
        if status.rank < Status.FAIL.rank:
            return _as_error(result, InputError(unparsed))
        finding = replace(finding, message=f"{finding.message}; {unparsed}")
    return with_finding(result, finding, status)


def with_finding(result: Result, finding: Finding, status: Status) -> Result:
    return replace(
        result,
        status=status,
        message=finding.message,
        metric=finding.metric if finding.metric is not None and math.isfinite(finding.metric) else None,
        observed=finding.observed,
        failing_rows=finding.failing_rows,
        total_rows=finding.total_rows,
        expected=finding.expected or None,
        change=finding.change,
    )


def _unparsed_values(plan: Plan) -> str:
    """Say which of the check's columns have values that did not parse. Those read as null, and must not pass."""
    read = {column.name for column in plan.columns}.union(*(measure.columns for measure in plan.measures))
    columns = [column for name, column in plan.subject.unparsed_columns.items() if name in read]
    return "; ".join(
        f"{counted(c.unparsed, 'value')} of {c.name} cannot be read as {c.type}" for c in columns
    )


def _without_values(message: str, check: BaseCheck, subject: Subject) -> str:
    """Remove data values from an engine's error. Quoted text stays only if the config or the schema has it too."""
    schema = [(column.name, column.type) for column in subject.table.columns]
    public = f"{check.to_json()} {schema} {subject.table.relation.sql()}".casefold()
    message = _QUOTED.sub(
        lambda quoted: quoted[0] if quoted[0][1:-1].casefold() in public else "'…'", message
    )
    return _RANGE_ERROR.sub("…", message)


def _as_error(result: Result, error: Exception) -> Result:
    text = str(error) if isinstance(error, DataQError) else f"{type(error).__name__}: {error}"
    return replace(result, message=redact(" ".join(text.split()))[:1000])


def _unjudged_result(
    check: BaseCheck,
    asset: AssetId,
    partition: Partition | None,
    snapshot: int | None,
    suite: str,
    run_id: str | None,
) -> Result:
    partition = None if check.whole_table else partition
    return Result(
        id=uuid.uuid4().hex,
        at=now(),
        asset=asset,
        check=check.name,
        status=Status.ERROR,
        suite=suite,
        run_id=run_id,
        kind=check.kind,
        partition=str(partition) if partition else None,
        columns=check.column_names,
        thresholds=check.thresholds,
        dimension=check.dimension,
        snapshot=snapshot,
        lake_partition=partition.to_json() if partition else None,
        definition=check.to_json(),
    )

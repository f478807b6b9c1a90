"""One module per family of checks. Each turns a check into a `Plan`."""

from collections.abc import Callable
from typing import Any

from dataq_platform.checks.finding import Plan
from dataq_platform.checks.kinds import anomaly, comparison, freshness, keys, query, rows, schema, statistics
from dataq_platform.checks.subject import Subject
from dataq_platform.config.checks import Check

_KINDS: dict[str, Callable[[Any, Subject], Plan]] = {
    "not_null": rows.not_null,
    "accepted_values": rows.accepted_values,
    "range": rows.range_,
    "length": rows.length,
    "pattern": rows.pattern,
    "expression": rows.expression,
    "unique": keys.unique,
    "references": keys.references,
    "row_count": statistics.row_count,
    "statistic": statistics.statistic,
    "freshness": freshness.freshness,
    "schema": schema.schema,
    "anomaly": anomaly.anomaly,
    "sql": query.sql,
    "comparison": comparison.comparison,
}
WHOLE_TABLE = ("freshness", "schema")
"""The kinds that say nothing about a partition: an old one is not stale, and has no columns of its own."""


def plan(check: Check, subject: Subject) -> Plan:
    return _KINDS[check.kind](check, subject.whole if check.kind in WHOLE_TABLE else subject)

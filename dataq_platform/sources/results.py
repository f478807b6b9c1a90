"""Recording the results that a lineage source brings. Those from the past open incidents, but send no alert."""

from collections.abc import Sequence
from datetime import timedelta

from dataq_platform.config.project import Config
from dataq_platform.core.record import record
from dataq_platform.incidents.changes import notify
from dataq_platform.results.incoming import refuse_future
from dataq_platform.results.result import Result
from dataq_platform.sources.dbt.test_identity import not_yet_counted
from dataq_platform.sources.report import LoadReport
from dataq_platform.state.database import StateDb, scalar
from dataq_platform.times import now

HISTORY = timedelta(hours=24)
"""A result that is older than this when it arrives is history."""
_WAS_TOLD = """(EXISTS (SELECT FROM told WHERE incident_id = i.id)
    OR EXISTS (SELECT FROM notice WHERE incident_id = i.id))"""


def record_source_results(db: StateDb, config: Config, results: Sequence[Result], report: LoadReport) -> None:
    """Record results in order of time. One dated in the future is reported as a problem and set aside."""
    for result in results:
        try:
            refuse_future(result.at)
        except ValueError as error:
            report.complain([f"the result of {result.check} on {result.asset.name}: {error}"])
    horizon, wanted = now() - HISTORY, not_yet_counted(db, sorted(results, key=lambda result: result.at))
    old = _record_history(db, config, [result for result in wanted if result.at < horizon])
    new = record(db, config, [result for result in wanted if result.at >= horizon])
    report.results += sum(result.suite != "system" for result in old + new)
    if failures := [result.id for result in new if result.status.is_failure]:
        # A fault that history brought is news once it happens again.
        query = f"""SELECT id FROM incident i
                    WHERE status = 'open' AND result_id = ANY(%s) AND opened_at < %s AND NOT {_WAS_TOLD}"""
        for row in db.execute(query, [failures, horizon]).fetchall():
            notify(db, row.id, "opened")


def _record_history(db: StateDb, config: Config, results: Sequence[Result]) -> list[Result]:
    """Nobody is alerted, except that those who were told of an incident hear of its end."""
    if not results:
        return []
    told = scalar(db, f"SELECT array_agg(id) FROM incident i WHERE status <> 'resolved' AND {_WAS_TOLD}")
    recorded = record(db, config, results, alert=False)
    query = (
        "SELECT id FROM incident WHERE id = ANY(%s::bigint[]) AND resolved_at = now()"  # In this transaction.
    )
    for row in db.execute(query, [told or []]).fetchall():
        notify(db, row.id, "resolved")
    return recorded

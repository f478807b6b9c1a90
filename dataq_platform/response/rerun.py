"""Running an incident's check again, to see whether a fix worked."""

import uuid
from collections.abc import Sequence
from typing import NamedTuple

from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.naming import match_key
from dataq_platform.config.suites import Suite
from dataq_platform.core.monitors import FRESHNESS, READABLE, monitor_freshness, monitor_table
from dataq_platform.core.publish import follow_external_writes
from dataq_platform.core.record import record
from dataq_platform.core.suites import run_suite, suite_asset
from dataq_platform.core.table_sets import covers, expand
from dataq_platform.errors import ConflictError, InputError, UnavailableError
from dataq_platform.incidents import changes
from dataq_platform.incidents.incident import Incident
from dataq_platform.incidents.store import failing_results, load_incident
from dataq_platform.incidents.system import ERRORS, MATERIALIZATION
from dataq_platform.lake.partition import Partition
from dataq_platform.monitors.store import where_watched
from dataq_platform.project import Project
from dataq_platform.response.evidence.failing_rows import keep_evidence
from dataq_platform.results.history import check_history
from dataq_platform.results.result import Result, Status
from dataq_platform.state.database import StateDb
from dataq_platform.times import now


class Rerun(NamedTuple):
    incident: Incident
    outcome: str
    """A sentence that says whether the fix worked. It quotes no result, so any reader of the incident may see it."""


def rerun(project: Project, incident_id: int, actor: str) -> Rerun:
    """Evaluate the check where it fails, and record the verdicts. The caller sends the alerts that follow."""
    with project.database.lock(f"rerun:{incident_id}", wait=False) as has_lock:
        if not has_lock:
            raise ConflictError(f"The check of incident {incident_id} is already being run again.")
        with project.database.connection() as db:
            before = changes.unresolved(db, incident_id)
            earlier = _results_to_repeat(db, before)
            reason = why_not(db, project, before)
        if reason:
            raise InputError(f"DataQ cannot run {before.check} again itself. {reason}")
        results = _evaluate(project, earlier, f"rerun-{uuid.uuid4().hex[:12]}")
        own = [result for result in results if result.check == earlier[0].check]
        error = next((result.message for result in own if result.status is Status.ERROR), None)
        if own and all(result.status is Status.SKIP for result in own) and earlier[0].suite != "system":
            error = own[0].message or "there are no rows, or a rejected batch is still held."
        with project.database.write() as db:
            # An error here may be this machine's alone, such as a missing credential, so it is not recorded.
            record(db, project.config, [result for result in results if result.status is not Status.ERROR])
            after = load_incident(db, incident_id)
            outcome = "It could not be evaluated." if error else _outcome(after, earlier[0], own)
            changes.log(db, incident_id, actor, "rerun", outcome)
    if error:
        raise UnavailableError(f"{earlier[0].check} could not be evaluated: {error}")
    return Rerun(after, outcome)


def why_not(db: StateDb, project: Project, incident: Incident) -> str | None:
    """Return what to do instead, if DataQ cannot run the incident's check. No engine is contacted."""
    last = _results_to_repeat(db, incident)[0]
    if last.suite == "system" and where_watched(db, last.asset) and _is_monitor(last):
        return None
    if _is_lake_monitor(project, last) or _suite_of(project, last):
        return None
    if last.dbt_node or last.via == "dbt":
        return "Run it with dbt, and the incident follows its result."
    if last.in_dagster and (last.suite != "system" or last.check == MATERIALIZATION):
        return "Run it in Dagster, and the incident follows its result."
    if last.suite == "system":
        return "The incident ends when the work that failed next succeeds."
    return "It is not in dataq.yaml. Report a new result, and the incident follows it."


def _results_to_repeat(db: StateDb, incident: Incident) -> list[Result]:
    """Return the failure on each partition. For a check that keeps giving errors, return its own last result."""
    check = incident.check.removeprefix(ERRORS)
    errors = (
        check_history(db, incident.group_id, check, until=now(), limit=1) if check != incident.check else []
    )
    return errors or failing_results(db, incident.id)


def _is_monitor(result: Result) -> bool:
    return result.kind != "system" or result.check == READABLE


def _is_lake_monitor(project: Project, result: Result) -> bool:
    in_lake = result.asset.namespace == project.config.lake_namespace
    return result.suite == "system" and in_lake and result.kind != "system"


def _suite_of(project: Project, result: Result) -> Suite | None:
    suite = project.config.suite(result.suite)
    if suite is None or all(check.name != result.check for check in suite.checks):
        return None
    is_own = covers(project, suite, result.asset) if suite.tables else _checks(project, suite, result.asset)
    return suite if is_own else None


def _checks(project: Project, suite: Suite, asset: AssetId) -> bool:
    return match_key(suite_asset(project, suite)) == match_key(asset)


def _evaluate(project: Project, earlier: Sequence[Result], run_id: str) -> list[Result]:
    last = earlier[0]
    if suite := _suite_of(project, last):
        return _run_check(project, suite, earlier, run_id)
    if not _is_lake_monitor(project, last):
        return monitor_table(project, last.asset, run_id=run_id)
    follow_external_writes(project)
    return monitor_freshness(project, last.asset, now()) if last.check == FRESHNESS else []


def _run_check(project: Project, suite: Suite, earlier: Sequence[Result], run_id: str) -> list[Result]:
    asset, check = earlier[0].asset, earlier[0].check
    if suite.tables:
        matching = [each for each in expand(project, suite).suites if _checks(project, each, asset)]
        if not matching:
            raise InputError(f'The suite "{suite.name}" no longer finds the table {asset.name}.')
        suite = matching[0]
    # A suite with a time column finds its failing periods itself. The groups of a partition are run together.
    saved = [None if suite.time_column else result.lake_partition for result in earlier]
    partitions = dict.fromkeys(Partition.from_json(each) if each else None for each in saved)
    # It must not learn, or a few reruns would make a fault the baseline.
    results = [
        result
        for partition in partitions
        for result in run_suite(
            project, suite, run_id=run_id, partition=partition, only=[check], learns=False
        )
    ]
    if any(result.status.is_failure for result in results):
        keep_evidence(project, suite, results)
    return results


def _outcome(incident: Incident, last: Result, results: Sequence[Result]) -> str:
    if incident.status == "resolved":
        return "It passes now, so the incident is resolved."
    if incident.recovered:
        return "It passes now. The incident stays until someone resolves it."
    if any(result.status.is_failure for result in results):
        count = len(incident.partitions)
        return f"It still fails on {count:,} partition{'s' * (count > 1)}." if count else "It still fails."
    if last.suite == "system":
        return "The monitor has seen no write or change that mends it."
    if any(result.status is Status.SKIP for result in results):
        return "It reached no verdict on some partitions, as when there are no rows."
    return "What failed is no longer there to be checked. If that is meant, resolve the incident."

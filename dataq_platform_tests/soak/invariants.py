"""What must hold whatever the faults were. Each function yields what is wrong."""

import json
import subprocess
from collections import Counter

import duckdb

from dataq_platform.defs.sync.events import Kind, fetch
from dataq_platform_tests.conftest import DATAQ
from dataq_platform_tests.soak import pipeline
from dataq_platform_tests.soak.deployment import CHECK
from dataq_platform_tests.soak.work import EXPORTED
from dataq_platform_tests.support import execute, incidents


def tables_are_whole(deployment, tables=pipeline.TABLES):
    """A table is what some complete writes leave: all that were confirmed, and none that was to be rejected."""
    for table in tables:
        confirmed = deployment.worker(table).numbers("done")
        found = deployment.wait(lambda table=table: _read(deployment, table))[0]
        numbers = {*confirmed, *found["write"].unique()}
        if table == pipeline.AUDITED and (bad := [n for n in numbers if pipeline.is_bad(table, n)]):
            yield f"{table} shows writes that fail their audit: {bad}"
        expected = pipeline.replay(table, numbers)
        if not found.sort("write", "id").equals(expected.sort("write", "id")):
            has, wants = (Counter(frame["write"].to_list()) for frame in (found, expected))
            yield f"{table} is not whole. Rows by write: {dict(has - wants)} over, {dict(wants - has)} short"


def results_are_recorded_once(deployment):
    """Dagster's log and the rejected batches say what was committed. Each is one result and one occurrence."""
    project = deployment.project
    stored = execute(project, "SELECT * FROM result WHERE check_name = %s", CHECK)
    by_run = {row.run_id: row for row in stored}
    twice = """SELECT run_id, check_name FROM result WHERE run_id IS NOT NULL
               GROUP BY run_id, asset_id, check_name, partition HAVING count(*) > 1"""
    for run_id, check in execute(project, twice):
        yield f"{check} of run {run_id} is recorded twice"
    with deployment.instance() as instance:
        checked, written = (
            {record.run_id for record in fetch(instance, kind, limit=1_000_000)}
            for kind in (Kind.ASSET_CHECK_EVALUATION, Kind.ASSET_MATERIALIZATION)
        )
        runs = {run.run_id: run for run in instance.get_runs() if pipeline.NUMBER in run.tags}
    rejected = {row.run_id for row in execute(project, "SELECT run_id FROM rejected_batch")}
    for run_id in (checked | rejected) - by_run.keys():
        yield f"the result of run {run_id} is not recorded"
    query = "SELECT run_id FROM result WHERE check_name = 'dataq:materialization' AND status = 'pass'"
    for run_id in (written & runs.keys()) - {row.run_id for row in execute(project, query)}:
        yield f"the materialization of run {run_id} is not recorded"
    for row in stored:
        bad = pipeline.is_bad(row.suite, int(runs[row.run_id].tags[pipeline.NUMBER]))
        if row.status not in ("error", "fail" if bad else "pass"):
            yield f"the result of run {row.run_id} is {row.status}"
    failures, occurrences = Counter(row.suite for row in stored if row.status == "fail"), Counter()
    for incident in incidents(project):
        occurrences[incident.suite] += incident.occurrences if incident.check == CHECK else 0
    if failures != occurrences:
        yield f"failures are {dict(failures)}, but occurrences {dict(occurrences)}"


def results_are_exported_once(deployment):
    """Up to the last that it has, the exported table has each result of Postgres's."""
    exported = Counter(deployment.wait(lambda: _read(deployment, EXPORTED.sql()))[0]["seq"].to_list())
    stored = Counter(
        seq for (seq,) in execute(deployment.project, "SELECT seq FROM result WHERE seq <= %s", max(exported))
    )
    if exported != stored:
        yield f"the export has {list(exported - stored)} over, and lacks {list(stored - exported)}"


def every_run_has_ended(deployment):
    """A killed run that stayed under way would raise no incident."""
    with deployment.instance() as instance:
        runs = [run for run in instance.get_runs() if pipeline.NUMBER in run.tags]
    yield from (f"run {run.run_id} is still {run.status.value}" for run in runs if not run.is_finished)


def no_check_has_two_incidents(deployment):
    unresolved = Counter((i.asset.name, i.check) for i in incidents(deployment.project, resolved_too=False))
    yield from (
        f"{check} has {count} unresolved incidents" for check, count in unresolved.items() if count > 1
    )


def no_alert_is_lost(deployment):
    """The receiver heard of each incident or of its cause, and of the end of each that had its own alert."""
    bodies, found = deployment.receiver.bodies(), incidents(deployment.project)
    arrived = {body["delivery_id"] for body in bodies}
    for row in execute(deployment.project, "SELECT delivery_id, incident_id FROM delivery"):
        if str(row.delivery_id) not in arrived:
            yield f"an alert for incident {row.incident_id} did not arrive"
    raised = [body for body in bodies if body["event"] in ("opened", "worsened")]
    ended = [body for body in bodies if body["event"] == "resolved"]
    led, named, over = {body["incident"]["id"] for body in raised}, _named(raised), _named(ended)
    for incident in found:
        if not {incident.id, incident.caused_by} & named:
            yield f"nobody was told of incident {incident.id} ({incident.check})"
        if incident.id in led and incident.status == "resolved" and incident.id not in over:
            yield f"nobody was told that incident {incident.id} ({incident.check}) is resolved"


def there_is_no_drift(deployment):
    """Nor was a fault ever taken for drift."""
    yield from (f"{i.message}" for i in incidents(deployment.project) if i.check == "dataq:drift")
    done = subprocess.run([DATAQ, "lake", "verify", "--deep", "--json"], capture_output=True, text=True)
    if done.returncode or not json.loads(done.stdout)["files"]:
        yield f"lake verify --deep exits with {done.returncode}: {done.stdout}{done.stderr}"


def _read(deployment, table):
    """A read fails during an outage, and is tried again. A file that is lost stays lost."""
    try:
        with deployment.project.lake.reader() as connection:
            return [connection.execute(f"FROM {table}").pl()]
    except duckdb.Error as error:
        print(f"Reading {table} again: {error}")
        return None


def _named(bodies):
    return {incident["id"] for body in bodies for incident in (body["incident"], *body["related"])}

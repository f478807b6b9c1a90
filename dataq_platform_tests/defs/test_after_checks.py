"""`publish: after_checks` in Dagster."""

import os

import dagster as dg

from dataq_platform import build_definitions
from dataq_platform.defs.instance import open_instance
from dataq_platform.lake import history
from dataq_platform.lake.names import TableName
from dataq_platform.lake.read import read
from dataq_platform.results.history import results_of_runs
from dataq_platform_tests.pipelines import go, pipeline  # noqa: F401
from dataq_platform_tests.support import execute, incidents

CODE = """
    @dg.asset(retry_policy=dg.RetryPolicy(1))
    def orders(): return pl.DataFrame({"amount": [os.environ["AMOUNT"]]})
    @dg.asset
    def report(orders): return orders
"""
CONFIG = """
    suites:
      - name: orders
        table: orders
        publish: after_checks
        checks:
          - {kind: expression, name: positive, condition: "amount::INT > 0"}
          - {kind: row_count, min: 1, name: some}
"""


def run_with(project, amount):
    os.environ["AMOUNT"] = amount
    outcome = go(project, "orders+")
    with project.database.connection() as db:
        results = [r for r in results_of_runs(db, outcome.run_ids) if r.suite == "orders"]
    return outcome, sorted((r.check, r.status) for r in results)


def evaluations(project, run_id):
    with open_instance(project) as instance:
        entries = instance.all_logs(run_id, of_type=dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    found = (entry.dagster_event.asset_check_evaluation_data for entry in entries)
    return sorted((each.check_name, each.passed) for each in found)


def test_a_rejected_write_stops_the_run_with_one_incident(pipeline):  # noqa: F811
    project = pipeline(CODE, CONFIG)
    outcome, results = run_with(project, "1")
    assert results == [("positive", "pass"), ("some", "pass")]
    assert evaluations(project, outcome.run_ids[0]) == [("positive", True), ("some", True)]

    outcome, results = run_with(project, "-1")
    assert results == [("positive", "fail"), ("some", "pass")]
    assert evaluations(project, outcome.run_ids[0]) == [("positive", False), ("some", True)]
    assert outcome.held_back == {dg.AssetKey("report")}
    assert outcome.problems[0].startswith("orders failed: The write to main.orders was rejected, as positive")
    assert [(i.check, i.occurrences) for i in incidents(project)] == [("positive", 1)]
    assert read(project.lake, TableName("main", "orders")).rows() == [("1",)]
    assert len(history.snapshots(project.lake, TableName("main", "report"))) == 1

    # A check that cannot be evaluated opens no incident, so the step's failure does.
    run_with(project, "x")
    assert sorted(i.check for i in incidents(project)) == ["dataq:materialization", "positive"]
    assert execute(project, "SELECT count(*) FROM rejected_batch")[0][0] == 2
    run_with(project, "2")
    assert incidents(project, resolved_too=False) == []


def test_a_run_that_leaves_the_checks_out_is_audited_all_the_same(pipeline):  # noqa: F811
    project = pipeline(CODE, CONFIG)
    job = build_definitions(project.path).get_repository_def().get_implicit_global_asset_job_def()
    job = job.get_subset(asset_selection={dg.AssetKey("orders")}, asset_check_selection=set())
    for amount, passes in (("1", True), ("-1", False)):
        os.environ["AMOUNT"] = amount
        with open_instance(project) as instance:
            result = job.execute_in_process(instance=instance, raise_on_error=False)
        assert result.success is passes
        assert evaluations(project, result.run_id) == [("positive", passes), ("some", True)]

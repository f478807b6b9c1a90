"""What runs in the workers' processes. Each lives through every fault but its own kill, and reports by a pipe."""

import itertools
import os
import traceback
from contextlib import ExitStack

import dagster as dg

from dataq_platform.core.publish import publish
from dataq_platform.core.verify_lake import verify_lake
from dataq_platform.defs.instance import open_instance
from dataq_platform.defs.location import build_definitions
from dataq_platform.defs.sync.abandoned_runs import fail_abandoned_runs, tracked_runs
from dataq_platform.defs.sync.failures import WriteRejected, describe_error, error_class
from dataq_platform.errors import DataQError
from dataq_platform.lake.names import TableName
from dataq_platform.operations.exports import new_results
from dataq_platform.operations.lake_upkeep import maintain_lake
from dataq_platform.project import Project
from dataq_platform_tests.soak import pipeline, suspension

UPKEEP = "upkeep"
EXPORTED = TableName("dataq", "check_results")
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def main(name, first, pipe, environment, log):
    """Work in rounds numbered from `first`, until the other end of the pipe says to stop."""
    os.environ.update(environment)
    suspension.install()
    for stream in (1, 2):
        os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND), stream)
    work = _Upkeep() if name == UPKEEP else _Writer(name)
    for number in itertools.count(first):
        pipe.send((number, "began", None))
        try:
            outcome, detail = work(number, lambda number=number: pipe.send((number, "working", None)))
        except DataQError as error:
            outcome, detail = "failed", str(error)
        except Exception:
            outcome, detail = "crashed", traceback.format_exc()
        pipe.send((number, outcome, detail))
        if pipe.poll(2 if name == UPKEEP else 0.3):
            return


class _Writer:
    def __init__(self, table):
        self._table, self._job = table, build_definitions().resolve_implicit_global_asset_job_def()
        self._project, self._open, self._instance = Project(), ExitStack(), None

    def __call__(self, number, working):
        pipeline.before_write[:] = [working]
        # This is `dataq run` but for recording, which is left to the daemon's sensor.
        with self._open as stack:
            instance, self._instance = self._instance, None
            instance = instance or stack.enter_context(open_instance(self._project))
            fail_abandoned_runs(self._project, instance)
            with tracked_runs(self._project) as tags:
                run = self._job.execute_in_process(
                    _QUIET,
                    instance=instance,
                    asset_selection=[dg.AssetKey(self._table)],
                    partition_key=pipeline.day(number) if self._table == "daily" else None,
                    tags=tags | {pipeline.NUMBER: str(number)},
                    raise_on_error=False,
                )
            self._open, self._instance = stack.pop_all(), instance  # Only an error closes it.
        if run.get_asset_materialization_events():
            return "done", run.run_id
        failures = run.get_step_failure_events()
        if WriteRejected.__name__ in map(error_class, failures):
            return "rejected", run.run_id
        causes = [describe_error(event.event_specific_data.error) for event in failures]
        return "failed", " ".join(causes or [run.get_run_failure_event().message])


class _Upkeep:
    def __init__(self):
        self._project = Project()

    def __call__(self, number, working):
        working()
        exported = publish(self._project, EXPORTED, new_results(self._project), run_id=f"export-{number}")
        done = maintain_lake(self._project, "soak")
        if drift := verify_lake(self._project, deep=number % 3 == 0).drift:
            return "crashed", f"Drift: {drift}"
        if done.problems:
            return "failed", " ".join(done.problems)
        return "done", {
            "results exported": exported.rows,
            "files compacted": sum(done.compacted.values()),
            "snapshots expired": len(done.expired_snapshots),
            "retired files deleted": len(done.retired_files),
            "leftovers deleted": len(done.orphans),
        }

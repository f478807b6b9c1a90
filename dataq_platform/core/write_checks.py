"""Running a table's `publish: after_checks` suites on a write, before any reader can see it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from dataq_platform.checks.memory import forget_version, rename_version
from dataq_platform.config.suites import Suite
from dataq_platform.core.record import record
from dataq_platform.core.suites import run_suite
from dataq_platform.errors import DataQError
from dataq_platform.lake import history, rejected
from dataq_platform.lake.batch import Batch, save_rejected
from dataq_platform.lake.names import TableName
from dataq_platform.lake.write import Written
from dataq_platform.project import Project
from dataq_platform.results.history import results_of_runs
from dataq_platform.results.result import Result, Status
from dataq_platform.state.database import StateDb


class RejectedError(DataQError):
    """A write was held back. Its results are already recorded."""

    exit_status = 1

    def __init__(self, message: str, results: Sequence[Result]) -> None:
        super().__init__(message)
        self.results = results


def holds_back(result: Result) -> bool:
    """Whether a result keeps a write from being published. A check that could not be evaluated does."""
    return result.status is Status.ERROR or result.status.rank >= Status.FAIL.rank


def gating_suites(project: Project, table: TableName) -> list[Suite]:
    return [
        suite
        for suite in project.config.suites
        if suite.publish == "after_checks"
        and suite.checks
        and TableName.parse(suite.location).key == table.key
    ]


def write_check_results(project: Project, table: TableName, run_id: str, snapshot: int) -> list[Result]:
    """Return the recorded results of the write checks that a run's write passed."""
    names = {suite.name for suite in gating_suites(project, table)}
    with project.database.connection() as db:
        return [
            result
            for result in (results_of_runs(db, [run_id]) if names else ())
            if result.suite in names and result.snapshot == snapshot and result.rejected_batch is None
        ]


@dataclass
class WriteChecks:
    """The checks on one write."""

    project: Project
    suites: Sequence[Suite]
    run_id: str
    in_dagster: bool
    _results: list[Result] = field(default_factory=list)
    _version: str = ""

    def judge(self, batch: Batch) -> None:
        """Return if the batch may be published. Else keep it, record why, and raise `RejectedError`."""
        self._version = batch.name
        self._results = [
            replace(result, in_dagster=self.in_dagster)
            for suite in self.suites
            for result in run_suite(
                self.project, suite, run_id=self.run_id, partition=batch.change.partition, batch=batch
            )
        ]
        if blocking := [result for result in self._results if holds_back(result)]:
            raise self._reject(batch, blocking)

    def passed(self, db: StateDb, written: Written) -> list[Result]:
        """Return the results for the caller to record, as results about the snapshot that was made."""
        for asset in {result.asset for result in self._results}:
            rename_version(db, asset, self._version, str(written.snapshot))
        return [replace(r, snapshot=written.snapshot) for r in self._results]

    def _reject(self, batch: Batch, blocking: Sequence[Result]) -> RejectedError:
        lake, table, checks = (
            self.project.lake,
            batch.change.table,
            list(dict.fromkeys(r.check for r in blocking)),
        )
        kept, is_new = save_rejected(lake, batch), history.find_table(lake, table) is None

        def store(db: StateDb) -> tuple[int, list[Result]]:
            number = rejected.store(db, kept, self.run_id, checks)
            results = [_of_rejected(result, number) for result in self._results]
            for asset in {result.asset for result in results}:
                forget_version(db, asset, batch.name, baselines_too=is_new)
            record(db, self.project.config, results)
            return number, results

        number, results = self.project.database.commit(store)
        self.project.audit(
            "lake.reject", "dataq", table=str(table), batch=number, run_id=self.run_id, checks=checks
        )
        first = blocking[0]
        verdict = "could not be evaluated" if first.status is Status.ERROR else "failed"
        return RejectedError(
            f"The write to {table} was rejected, as {first.check} {verdict}: {str(first.message).rstrip('.')}. "
            f"The table is unchanged. See `dataq lake rejected {number}`.",
            results,
        )


def _of_rejected(result: Result, number: int) -> Result:
    message = f"In rejected batch {number}: {result.message}" if result.status.is_failure else result.message
    return replace(result, message=message, rejected_batch=number)

"""Keeping an incident open for as long as a piece of DataQ's own recurring work fails."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from dataq_platform.catalog.identity import AssetId
from dataq_platform.core.record import record
from dataq_platform.errors import DataQError
from dataq_platform.incidents.system import system_result, worth_recording
from dataq_platform.project import Project
from dataq_platform.results.result import Result


@contextmanager
def incident_on_failure(project: Project, asset: AssetId, check: str) -> Iterator[list[str]]:
    """Record whether the block worked. It fails by raising, or by adding a problem to the yielded list."""
    problems: list[str] = []
    try:
        yield problems
    except Exception as error:  # Any error is recorded, and then raised again.
        _report(project, asset, check, str(error) if isinstance(error, DataQError) else repr(error))
        raise
    _report(project, asset, check, " ".join(problems) or None)


def _report(project: Project, asset: AssetId, check: str, problem: str | None) -> None:
    record_problems(project, [system_result(asset, check, problem)])


def record_problems(project: Project, results: Sequence[Result], *, alert: bool = True) -> None:
    """Record the failures, and the passes that end one."""
    project.database.commit(lambda db: record(db, project.config, worth_recording(db, results), alert=alert))

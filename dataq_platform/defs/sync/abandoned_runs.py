"""Failing the runs of a process that died. Dagster does so only for the runs that it launched itself.

The process holds a file lock while it runs. Unlike a lock in Postgres, that survives a restart of Postgres.
"""

import fcntl
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import dagster as dg

from dataq_platform.errors import UnavailableError
from dataq_platform.project import Project

_TAG = "dataq/process"
_FOLDER = "running"
_REASON = "Its process was killed, or lost Postgres, before the run ended."
_UNFINISHED = [dg.DagsterRunStatus[name] for name in ("NOT_STARTED", "STARTING", "STARTED", "CANCELING")]


@contextmanager
def tracked_runs(project: Project) -> Iterator[dict[str, str]]:
    """Yield the tags for runs in this process. `fail_abandoned_runs` fails those that a crash leaves unfinished."""
    marker = project.state_dir / _FOLDER / f"{uuid.uuid4().hex}.lock"
    with ExitStack() as stack:
        try:
            marker.parent.mkdir(parents=True, exist_ok=True)
            # Locked before it has its name, so that it never looks abandoned.
            fcntl.flock(stack.enter_context(marker.with_suffix("").open("w")), fcntl.LOCK_EX)
            marker.with_suffix("").rename(marker)
        except OSError as error:
            raise UnavailableError(f"{marker} cannot be made: {error.strerror}.") from None
        try:
            yield {_TAG: marker.stem}
        except KeyboardInterrupt:
            marker.unlink(missing_ok=True)
            raise
        marker.unlink(missing_ok=True)


def fail_abandoned_runs(project: Project, instance: dg.DagsterInstance) -> None:
    for marker in (project.state_dir / _FOLDER).glob("*.lock"):
        with suppress(BlockingIOError, FileNotFoundError, PermissionError), marker.open("r+") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # Dagster indexes a run's tags in a second transaction, so a filter on them could miss the run.
            for run in instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED)):
                if run.tags.get(_TAG) == marker.stem:
                    instance.report_run_failed(run, _REASON)
            marker.unlink()

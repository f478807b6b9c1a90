"""Dagster's real code server, run launcher and sensors for one project, driven in place of its daemon."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dagster._core.scheduler.instigation import (
    InstigatorState,
    InstigatorStatus,
    InstigatorType,
    ScheduleInstigatorData,
    TickData,
    TickStatus,
)
from dagster._core.workspace.context import WorkspaceProcessContext
from dagster._core.workspace.load_target import ModuleTarget
from dagster_graphql.test.utils import execute_dagster_graphql

from dataq_platform.defs.instance import open_instance
from dataq_platform.project import Project

_LAUNCH = """mutation($selector: JobOrPipelineSelector!) { launchRun(executionParams: {selector: $selector}) {
    ... on LaunchRunSuccess { run { id } } ... on Error { message } } }"""


class Orchestrator:
    def __init__(self, workspace: WorkspaceProcessContext) -> None:
        self._request, self._instance = workspace.create_request_context(), workspace.instance
        self._location = self._request.get_code_location("dataq")
        self._repository = self._location.get_repository("__repository__")

    def add_schedule_history(self) -> None:
        """Store each schedule's state and last tick, as the daemon would have."""
        kind = InstigatorType.SCHEDULE
        for schedule in self._repository.get_schedules():
            data = ScheduleInstigatorData(schedule.cron_schedule)
            state = InstigatorState(
                schedule.get_remote_origin(), kind, InstigatorStatus.DECLARED_IN_CODE, data
            )
            self._instance.add_instigator_state(state)
            tick = (state.instigator_origin_id, schedule.name, kind, TickStatus.SUCCESS, time.time())
            self._instance.create_tick(TickData(*tick, run_ids=[], selector_id=state.selector_id))

    def tick(self, sensor: str) -> Any:
        return self._location.get_sensor_execution_data(
            self._instance, self._repository.handle, sensor, None, None, None, None, None
        )

    def monitor(self, connection: str) -> None:
        job = self._repository.get_sensor("dataq_monitors").job_name
        self.run(job, assetSelection=[{"path": ["dataq", "monitors", connection]}])

    def run(self, job: str, **selection: object) -> None:
        """Launch a job by its name through GraphQL, wait for its process to end, and take in its events."""
        selector = {"repositoryLocationName": "dataq", "repositoryName": "__repository__", "jobName": job}
        launched = execute_dagster_graphql(self._request, _LAUNCH, {"selector": selector | selection}).data
        assert "run" in launched["launchRun"], launched
        while launched["launchRun"]["run"]["id"] in self._current_runs():
            time.sleep(0.5)
        assert self._instance.get_run_by_id(launched["launchRun"]["run"]["id"]).is_success, job
        self.tick("dataq_incidents")

    def _current_runs(self) -> str:
        return str(self._location.client.get_current_runs())


@contextmanager
def _output_to(log: Path) -> Iterator[None]:
    """The code server and its runs keep the streams that they were started with."""
    saved = {stream: os.dup(stream) for stream in (1, 2)}
    with log.open("w") as file:
        for stream in saved:
            os.dup2(file.fileno(), stream)
    try:
        yield
    finally:
        for stream, copy in saved.items():
            os.dup2(copy, stream)


@contextmanager
def code_location(project: Project) -> Iterator[Any]:
    """Open Dagster's instance, and yield a function that starts the code server and loads its snapshot."""
    before, started = dict(os.environ), []

    def start() -> Orchestrator:
        target = ModuleTarget("dataq_platform.definitions", None, str(project.root), "dataq")
        with _output_to(project.root / "dagster.log"):
            started.append(WorkspaceProcessContext(instance, target))
        return Orchestrator(started[-1])

    try:
        with open_instance(project) as instance:
            try:
                yield start
            finally:
                for workspace in started:
                    workspace.__exit__(None, None, None)
    finally:
        os.environ.clear()
        os.environ.update(before)

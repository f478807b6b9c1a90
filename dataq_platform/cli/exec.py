"""`dataq exec`."""

import os
from typing import Annotated

import typer

from dataq_platform.errors import UnavailableError
from dataq_platform.operations.dagster_home import dagster_environment, with_target
from dataq_platform.project import Project


def exec_(command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...")]) -> None:
    """Run a command with the project's environment, Dagster instance and workspace.

    Example: dataq exec -- dagster asset materialize --select curated/orders
    """
    project = Project()
    if command[:2] == ["dagster-daemon", "run"]:
        from dataq_platform.defs.daemon import run_daemon

        run_daemon(project, command)
        return
    environment = dagster_environment(project)
    if command[0].startswith("dagster"):
        from dataq_platform.defs.instance import open_instance

        with open_instance(project):  # Makes Dagster's tables, under a lock.
            command = with_target(project, command)
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        raise UnavailableError(f"{command[0]} cannot be run: {error.strerror}.") from None


exec_.context_settings = {"ignore_unknown_options": True, "allow_interspersed_args": False}  # type: ignore[attr-defined]

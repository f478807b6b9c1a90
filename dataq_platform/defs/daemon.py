"""Running Dagster's daemon so that it outlasts an outage of Postgres at its start.

Once it runs, the daemon retries whatever fails. While it starts, a lost connection would end it.
"""

import logging
import os
import sys
import time
from importlib.metadata import entry_points

from dataq_platform.defs.instance import open_instance
from dataq_platform.errors import UnavailableError
from dataq_platform.operations.dagster_home import with_target
from dataq_platform.project import Project
from dataq_platform.telemetry.exit_flush import flush_on_exit

_PAUSE_SECONDS = 2


def run_daemon(project: Project, command: list[str]) -> None:
    """Run `dagster-daemon run` in this process. If it cannot start for an outage, start the process again."""
    environment = dict(os.environ)
    (program,) = entry_points(group="console_scripts", name=command[0])
    try:
        with open_instance(project):
            sys.argv = with_target(project, command)
            program.load()()
        return
    except UnavailableError as error:
        logging.getLogger("dataq").warning("The daemon cannot start yet, and tries again: %s", error)
    time.sleep(_PAUSE_SECONDS)
    flush_on_exit()
    os.execve(sys.executable, sys.orig_argv, environment)

"""Running Dagster's web server and daemon in the foreground."""

import logging
import math
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dataq_platform.alerts.links import save_served_url
from dataq_platform.errors import UnavailableError
from dataq_platform.operations.dagster_home import dagster_environment, workspace_file
from dataq_platform.project import Project

_HOST = "127.0.0.1"
_STOP_SECONDS = 30
_RESTART_DELAY_SECONDS = 5


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0


def require_free(port: int) -> None:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((_HOST, port))
        except OSError as error:
            raise UnavailableError(
                f"Port {port}: {error.strerror}. Choose another with --dagster-port."
            ) from None


def stop_on_signals() -> None:
    """Make each way of asking a process to end raise `KeyboardInterrupt`."""
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)


@contextmanager
def single_instance(project: Project) -> Iterator[None]:
    with project.database.lock("up", wait=False, silence=math.inf) as locked:
        if not locked:
            raise UnavailableError("`dataq up` is already running for this project.")
        yield


def serve_dagster(project: Project, port: int, ready: Callable[[str, Path], None]) -> None:
    """Run until interrupted, and leave no process behind. Once Dagster has been up, start it again if it stops."""
    url, log = f"http://{_HOST}:{port}", project.state_dir / "dagster.log"
    with project.database.connection() as db:
        save_served_url(db, dagster=url)
    if not _run(project, port, log, lambda: ready(url, log)):
        raise UnavailableError(f"Dagster did not start. See {log}.")
    while True:
        logging.getLogger("dataq").warning("Dagster stopped by itself, and starts again. See %s.", log)
        time.sleep(_RESTART_DELAY_SECONDS)
        with suppress(UnavailableError):
            _run(project, port, log, lambda: None)


def _run(project: Project, port: int, log: Path, ready: Callable[[], None]) -> bool:
    """Run Dagster until it stops, and return whether it had come up."""
    dagster = _start(project, port, log)
    # If this process is killed outright, the pipe closes and the shell stops Dagster.
    watch = ["sh", "-c", 'read _; kill -INT "$0"', str(dagster.pid)]
    supervisor = subprocess.Popen(watch, stdin=subprocess.PIPE, start_new_session=True)
    try:
        while dagster.poll() is None and not _is_listening(port):
            time.sleep(0.2)
        if came_up := dagster.poll() is None:
            ready()
        dagster.wait()
        return came_up
    finally:
        _stop(dagster)
        supervisor.kill()
        supervisor.communicate()


def _start(project: Project, port: int, log: Path) -> subprocess.Popen[bytes]:
    log.parent.mkdir(exist_ok=True)
    command = [
        sys.executable,
        "-m",
        "dagster",
        "dev",
        "-h",
        _HOST,
        "-p",
        str(port),
        "-w",
        str(workspace_file(project)),
    ]
    command += ["--log-level", "warning"]
    with log.open("ab") as output:
        return subprocess.Popen(
            command,
            cwd=project.root,
            env=dagster_environment(project),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )


def _stop(dagster: subprocess.Popen[bytes]) -> None:
    with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
        dagster.send_signal(signal.SIGINT)
        dagster.wait(_STOP_SECONDS)
    with suppress(ProcessLookupError):
        os.killpg(dagster.pid, signal.SIGKILL)

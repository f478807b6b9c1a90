"""`dataq up` and `dataq down`."""

from typing import Annotated

import typer

from dataq_platform.actions.project import Project
from dataq_platform.actions.serve import require_free, serve_dagster
from dataq_platform.cli.output import note, say
from dataq_platform.config.load import find_config
from dataq_platform.state.cluster import PrivateCluster


def up(
    port: Annotated[int | None, typer.Option(min=1, max=65535, hidden=True)] = None,
    dagster_port: Annotated[
        int, typer.Option(min=1, max=65535, help="The port of Dagster's UI, on loopback.")
    ] = 3000,
) -> None:
    """Run Dagster's UI and its daemon until Ctrl-C. The daemon runs the schedules, records results and alerts.

    Example: dataq up --dagster-port 3001
    """
    project = Project()
    require_free(dagster_port)
    note("Starting Dagster")
    from dataq_platform.defs.run import prepare

    prepare(project)
    serve_dagster(
        project,
        dagster_port,
        lambda url, log: say(f"Dagster is at {url}\nIts log is {log}\nCtrl-C stops it."),
    )


def down() -> None:
    """Stop the project's private Postgres. Any command starts it again when it needs it.

    Example: dataq down
    """
    # Not through Project: a broken dataq.yaml must not keep the server from being stopped.
    stopped = PrivateCluster(find_config().parent / ".dataq").stop()
    say("Postgres is stopped." if stopped else "The project's Postgres is not running.")

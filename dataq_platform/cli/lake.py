"""`dataq lake`."""

import typer

from dataq_platform.cli import lake_history, lake_upkeep

app = typer.Typer()

for _command in (*lake_upkeep.COMMANDS, *lake_history.COMMANDS):
    app.command()(_command)

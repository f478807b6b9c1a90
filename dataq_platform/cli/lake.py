"""`dataq lake`."""

from importlib import import_module
from importlib.util import find_spec

import typer

app = typer.Typer()

for _module in ("dataq_platform.cli.lake_upkeep", "dataq_platform.cli.lake_history"):
    for _command in import_module(_module).COMMANDS if find_spec(_module) else ():
        app.command()(_command)

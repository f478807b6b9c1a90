"""`dataq lineage`: its table of subcommands."""

import typer

from dataq_platform.cli import lineage_parse, lineage_walk

app = typer.Typer()
app.command()(lineage_walk.edges)
app.command()(lineage_walk.upstream)
app.command()(lineage_walk.downstream)
app.command()(lineage_parse.parse)

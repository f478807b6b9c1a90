"""`dataq lineage`: its table of subcommands."""

import typer

from dataq_platform.cli import lineage_edit, lineage_load, lineage_parse, lineage_walk

app = typer.Typer()
for command in (
    lineage_load.load,
    lineage_load.refresh,
    lineage_walk.edges,
    lineage_walk.upstream,
    lineage_walk.downstream,
    lineage_edit.link,
    lineage_edit.unlink,
    lineage_edit.alias,
    lineage_edit.unalias,
    lineage_edit.gaps,
    lineage_parse.parse,
):
    app.command()(command)

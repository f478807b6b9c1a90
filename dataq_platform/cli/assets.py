"""`dataq assets`."""

from collections import defaultdict
from typing import Annotated

import typer

from dataq_platform.catalog.asset import Asset
from dataq_platform.catalog.lookup import all_assets, find
from dataq_platform.cli.arguments import audited
from dataq_platform.cli.cards import print_incidents
from dataq_platform.cli.output import Json, print_json, print_line, print_long_table, print_table, status_text
from dataq_platform.core.edit_lineage import override_asset
from dataq_platform.errors import InputError
from dataq_platform.incidents.store import unresolved_of_asset
from dataq_platform.lineage.store import groups_with_lineage
from dataq_platform.project import Project
from dataq_platform.response.views.asset import view_asset

app = typer.Typer()
Name = Annotated[
    str, typer.Argument(metavar="ASSET", help="A name, an unambiguous ending of one, or NAMESPACE#NAME.")
]


@app.command("list")
def list_(
    lineage: Annotated[
        bool | None, typer.Option("--has-lineage/--no-lineage", help="Only those with, or without, an edge.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List assets by namespace, the least healthy first.

    Example: dataq assets list --no-lineage
    """
    with Project().database.connection() as db:
        linked = set() if lineage is None else groups_with_lineage(db)
        assets = [asset for asset in all_assets(db) if lineage is None or (asset.id in linked) == lineage]
    assets.sort(key=lambda asset: asset.rank)
    if as_json:
        print_json(assets)
    elif assets:
        # A column of namespaces would leave the names no room.
        tables = defaultdict(list)
        for a in assets:
            name = a.name + " (external)" * a.external + " (dropped)" * (a.kind == "dropped")
            tables[a.namespace].append([health_text(a), name, a.owner or ""])
        for number, (namespace, rows) in enumerate(tables.items()):
            print_line("\n" * bool(number) + namespace, "bold")
            print_long_table(["health", "name", "owner"], rows, keep=["health"])
    else:
        print_line("No assets. `dataq run` or `dataq lineage load` adds some.")


@app.command()
def show(name: Name, as_json: Json = False) -> None:
    """Show an asset with its checks, incidents and columns.

    Example: dataq assets show curated.orders
    """
    with Project().database.connection() as db:
        group = find(db, name).group_id
        view = view_asset(db, None, group)
        asset, aliases, columns = view.asset, view.aliases, view.columns
        incidents = unresolved_of_asset(db, group)
    if as_json:
        schema = [{"name": column, "type": type_} for column, type_ in columns]
        extra = {
            "aliases": aliases,
            "columns": schema,
            "results": sorted((check.last for check in view.checks), key=lambda result: result.check),
            "never_run": view.never_run,
            "incidents": [i.id for i in incidents],
        }
        print_json(asset.to_json() | extra)
        return
    print_line(asset.identity, "bold")
    facts = {
        "Health": "The table was dropped." if asset.kind == "dropped" else health_text(asset),
        "Updated": asset.last_updated and f"{asset.last_updated:%Y-%m-%d %H:%M} UTC",
        "Owner": asset.owner,
        "Env": asset.env,
        "About": asset.description,
    }
    facts |= {"Tags": ", ".join(asset.tags), "Aliases": ", ".join(map(str, aliases))}
    facts |= {"Columns": ", ".join(f"{column} {type_ or ''}".strip() for column, type_ in columns)}
    print_table(["", ""], ([label, value] for label, value in facts.items() if value))
    shown = [c for c in view.checks if c.last.suite != "system" or c.status.is_failure or c.status == "error"]
    rows = [
        [
            status_text("stale" if c.is_stale and c.status == "pass" else c.status),
            f"{c.last.at:%Y-%m-%d %H:%M}",
            c.last.check,
            c.last.message,
        ]
        for c in shown
    ]
    if rows := rows + [[status_text("never run"), "", name, ""] for name in view.never_run]:
        print_line()
        print_table(["status", "last run", "check", "last result"], rows, keep=["status", "last run"])
    print_line()
    print_incidents(incidents, "No unresolved incidents.")


@app.command("set")
def set_(
    name: Name,
    owner: Annotated[
        str | None, typer.Option(help='Overrides every source; "" removes the override.')
    ] = None,
    description: Annotated[
        str | None, typer.Option(help='Overrides every source; "" removes the override.')
    ] = None,
    as_json: Json = False,
) -> None:
    """Set an asset's owner or description.

    Example: dataq assets set curated.orders --owner data-eng
    """
    if owner is None and description is None:
        raise InputError("Give --owner, --description or both.")
    project = Project()
    with audited(project, "asset.set", asset=name, owner=owner, description=description) as details:
        with project.database.connection() as db:
            asset_id = find(db, name, whole=True).id
        asset = override_asset(project, asset_id, owner=owner, description=description)
        details["asset"] = str(asset.identity)
    if as_json:
        print_json(asset)
    else:
        print_line(f"{asset.name} is updated. Its owner is {asset.owner or 'nobody'}.")


def health_text(asset: Asset) -> str:
    """The number is rounded down, so that 100 means that every check passes. It is left out where it could mislead."""
    is_telling = asset.health is not None and (asset.health < 100 or asset.state == "healthy")
    return f"{asset.state} {int(asset.health or 0)}" if is_telling else asset.state

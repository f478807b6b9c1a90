"""`dataq lake`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from dataq_platform.checks.finding import counted
from dataq_platform.cli.arguments import actor, audited
from dataq_platform.cli.channels import warn_of_undelivered
from dataq_platform.cli.output import (
    Json,
    print_data,
    print_json,
    print_line,
    print_note,
    print_table,
    spinner,
    text,
)
from dataq_platform.core.lake_tables import TableWrite, lake_history, table_history
from dataq_platform.errors import InputError
from dataq_platform.project import Project
from dataq_platform.response.deliver import alert

if TYPE_CHECKING:
    from dataq_platform.core.verify_lake import Verification
    from dataq_platform.lake.rejected import Rejected
    from dataq_platform.operations.lake_upkeep import Upkeep


_LARGEST = 2**63 - 1
_Batch = Annotated[int, typer.Argument(metavar="ID", min=1, max=_LARGEST, help="From `dataq lake rejected`.")]
app = typer.Typer()


@app.command()
def verify(
    deep: Annotated[
        bool, typer.Option("--deep", help="Read every file, to find one that was altered at the same size.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Compare the catalog with storage, and name each missing, altered or unknown file. Drift exits with 1.

    Example: dataq lake verify --deep
    """
    from dataq_platform.core.verify_lake import verify_lake

    project = Project()
    with spinner("Verifying the lake"):
        verification = verify_lake(project, deep=deep)
        alert(project)
    if as_json:
        print_json(verification)
    else:
        print_verification(verification)
    warn_of_undelivered(project)
    if verification.drift:
        raise typer.Exit(1)


@app.command()
def maintain(
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would be done, and change nothing.")
    ] = False,
    take_over: Annotated[
        bool,
        typer.Option("--take-over", help="After a restore: confirm that the original database is gone."),
    ] = False,
    as_json: Json = False,
) -> None:
    """Compact tables, expire snapshots, and delete unused files and old results.

    Example: dataq lake maintain --dry-run
    """
    from dataq_platform.operations.lake_upkeep import maintain_lake

    project = Project()
    with spinner("Maintaining the lake"):
        upkeep = maintain_lake(project, actor(), dry_run=dry_run, take_over=take_over)
        if not dry_run:
            alert(project)
    if as_json:
        print_json(upkeep)
    else:
        _print_upkeep(upkeep)
    for problem in upkeep.problems:
        print_note(f"error: {problem}")
    if upkeep.problems:
        raise typer.Exit(3)


def print_verification(verification: "Verification") -> None:
    for drift in verification.drift:
        # Not wrapped, so that a path can be copied.
        print(f"{drift.kind:<8} {text(drift.path)}  ({text(drift.table or 'no table')}: {drift.detail})")
    how = "by content" if verification.deep else "by size"
    verdict = f"Drift in {len(verification.drift):,}." if verification.drift else "No drift."
    print_line(
        f"Verified {counted(verification.files, 'file')} {how}. {verdict}",
        "red" if verification.drift else "green",
    )
    if verification.leftovers:
        print_line(
            f"Not drift: {counted(len(verification.leftovers), 'file')} of writes that this catalog has not committed.",
            "dim",
        )


def _print_upkeep(upkeep: "Upkeep") -> None:
    compact, expire, delete = (
        ("Would compact", "Would expire", "Would delete")
        if upkeep.dry_run
        else ("Compacted", "Expired", "Deleted")
    )
    lines = [f"{compact} {counted(count, 'file')} of {table}." for table, count in upkeep.compacted.items()]
    lines += [
        f"Not compacting {table}: `dataq lake verify` names a file that has drifted."
        for table in upkeep.skipped
    ]
    if upkeep.expired_snapshots:
        lines.append(f"{expire} {counted(len(upkeep.expired_snapshots), 'snapshot')}.")
    for paths, what in ((upkeep.retired_files, "retired file"), (upkeep.orphans, "orphan")):
        if paths:
            lines.append(f"{delete} {counted(len(paths), what)}.")
            lines += [f"  {path}" for path in paths if upkeep.dry_run]
    lines += [
        f"{delete} {counted(n, 'old ' + what.replace('_', ' ').removesuffix('s'))}."
        for what, n in upkeep.deleted.items()
        if n
    ]
    for line in lines or ["Nothing to do."]:
        print(text(line))


@app.command()
def history(
    table: Annotated[str | None, typer.Argument(help="A lake table; by default all.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=_LARGEST, help="Most writes to list.")] = 100,
    as_json: Json = False,
) -> None:
    """List snapshots with the runs that wrote them, newest first.

    Example: dataq lake history curated.orders
    """
    project = Project()
    writes = lake_history(project, limit) if table is None else table_history(project, table, limit)
    if as_json:
        print_json(writes)
    elif writes:
        headers = ["snapshot", "time (UTC)", "table", "action", "rows", "run"]
        print_table(headers, map(_write_line, writes), keep=["snapshot", "time (UTC)", "rows", "run"])
    else:
        print_line("No writes.")


@app.command()
def restore(
    table: Annotated[str, typer.Argument(help="A lake table.")],
    snapshot: Annotated[int, typer.Option(min=0, max=_LARGEST, help="From `dataq lake history`.")],
    as_json: Json = False,
) -> None:
    """Roll a table back to a snapshot, as a new snapshot. No history is lost.

    Example: dataq lake restore curated.orders --snapshot 12
    """
    from dataq_platform.core.lake_tables import restore_table
    from dataq_platform.sources.landing.rows import FILE_COLUMN

    project = Project()
    with (
        audited(project, "lake.restore", table=table, restored_from=snapshot) as details,
        spinner("Restoring"),
    ):
        written = restore_table(project, table, snapshot)
        details["snapshot"] = written.snapshot
    if as_json:
        print_json(
            {
                "table": str(written.table),
                "snapshot": written.snapshot,
                "restored_from": snapshot,
                "rows": written.rows,
            }
        )
    else:
        print_line(
            f"Restored {written.table} to snapshot {snapshot}, as snapshot {written.snapshot}. Rows: {written.rows:,}."
        )
        print_line("Tables built from it keep their rows until they run again.")
        if FILE_COLUMN in dict(written.schema):
            print_line("A landing file that this rolls back is ingested again once you touch or deliver it.")


@app.command()
def alter(
    table: Annotated[str, typer.Argument(help="A lake table.")],
    drop: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Drop a column.")] = None,
    rename: Annotated[list[str] | None, typer.Option(metavar="OLD=NEW", help="Rename a column.")] = None,
    cast: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=TYPE", help="Change a column's type.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Drop, rename or cast columns, as a new snapshot that `restore` undoes. Each option can be repeated.

    Example: dataq lake alter curated.orders --drop note --rename amt=amount
    """
    from dataq_platform.core.change_tables import alter_table

    if not (drop or rename or cast):
        raise InputError("Give --drop, --rename or --cast.")
    renames, casts, project = _pairs(rename, "--rename"), _pairs(cast, "--cast"), Project()
    with (
        audited(project, "lake.alter", table=table, drop=drop, rename=rename, cast=cast),
        spinner("Rewriting"),
    ):
        written = alter_table(project, table, drop or (), renames, casts)
    if as_json:
        columns = [{"name": name, "type": type_} for name, type_ in written.schema]
        print_json({"table": str(written.table), "snapshot": written.snapshot, "columns": columns})
    else:
        names = ", ".join(name for name, _ in written.schema)
        print_line(f"Since snapshot {written.snapshot}, {written.table} has the columns {names}.")


@app.command()
def drop(table: Annotated[str, typer.Argument(help="A lake table.")], as_json: Json = False) -> None:
    """Drop a table, as a new snapshot that `restore` undoes.

    Example: dataq lake drop scratch.orders
    """
    from dataq_platform.core.change_tables import drop_table

    project = Project()
    with audited(project, "lake.drop", table=table):
        last = drop_table(project, table)
    if as_json:
        print_json({"table": table, "last_snapshot": last})
    elif last is None:
        print_line(f"Deleted the stored objects of {table}.")
    else:
        print_line(f"Dropped {table}. To undo that: dataq lake restore {table} --snapshot {last}")


@app.command()
def connect(
    for_: Annotated[Literal["sql", "python", "dbt"], typer.Option("--for", help="Who attaches it.")] = "sql",
    write: Annotated[
        bool, typer.Option("--write", help="Allow writing. By default it is read-only.")
    ] = False,
) -> None:
    """Print how DuckDB, a notebook or dbt attaches the lake. No password is printed.

    Example: dataq lake connect > lake.sql
    """
    import yaml

    from dataq_platform.lake.outside import as_python, attach_sql, dbt_output

    project = Project()
    password_file = project.state_dir / "pgpass"
    if for_ == "dbt":
        output = dbt_output(project.lake, password_file, write=write)
        profile = {project.config.project: {"target": "lake", "outputs": {"lake": output}}}
        typer.echo(yaml.safe_dump(profile, sort_keys=False, allow_unicode=True, width=10_000), nl=False)
        return
    sql = attach_sql(project.lake, password_file, write=write)
    typer.echo(sql if for_ == "sql" else as_python(sql))


def _pairs(texts: list[str] | None, option: str) -> dict[str, str]:
    pairs = [text.partition("=") for text in texts or ()]
    if not all(name and value for name, _, value in pairs):
        raise InputError(f"{option} takes a column, an equals sign and a value, such as amt=amount.")
    return {name: value for name, _, value in pairs}


@app.command()
def rejected(
    id_: Annotated[
        int | None, typer.Argument(metavar="[ID]", min=1, max=_LARGEST, help="Show this batch and its rows.")
    ] = None,
    include_decided: Annotated[
        bool, typer.Option("--all", help="Also published and discarded ones.")
    ] = False,
    limit: Annotated[int, typer.Option(min=0, max=_LARGEST, help="Most rows of the batch to show.")] = 20,
    as_json: Json = False,
) -> None:
    """List the writes that `publish: after_checks` held back, or show one.

    Example: dataq lake rejected 3 --limit 100
    """
    from dataq_platform.core.rejected_batches import first_rows
    from dataq_platform.lake.rejected import list_batches, load

    project = Project()
    batches = (
        list_batches(project.lake, include_decided=include_decided)
        if id_ is None
        else [load(project.lake, id_)]
    )
    rows = [] if id_ is None else first_rows(project, batches[0], limit)
    if as_json:
        print_json(batches if id_ is None else batches[0].to_json() | {"sample": rows})
        return
    if not batches:
        print_line("No rejected batches.")
        return
    headers = ["id", "time (UTC)", "table", "action", "rows", "status", "checks"]
    print_table(headers, map(_batch_line, batches), keep=["id", "time (UTC)", "rows", "status"])
    if rows:
        print_line()
        print_data(list(rows[0]), [list(row.values()) for row in rows])
    if id_ is not None and batches[0].status == "held":
        print_line(f"\nAll its rows are in {batches[0].batch.path}")
        print_line(f"Next: `dataq lake publish {id_}` or `dataq lake discard {id_}`.")


@app.command()
def publish(
    id_: _Batch,
    force: Annotated[bool, typer.Option("--force", help="Publish even if it replaces newer rows.")] = False,
    as_json: Json = False,
) -> None:
    """Write a rejected batch to its table, in spite of its checks.

    Example: dataq lake publish 3
    """
    from dataq_platform.core.rejected_batches import publish_batch

    project = Project()
    with audited(project, "lake.publish", batch=id_, force=force) as details, spinner("Publishing"):
        entry = publish_batch(project, id_, actor(), force=force)
        details.update(table=str(entry.batch.change.table), snapshot=entry.snapshot)
    if as_json:
        print_json(entry)
    else:
        print_line(f"Published batch {id_} to {entry.batch.change.table}, as snapshot {entry.snapshot}.")
        print_line("Its incidents stay open, and tables built from it keep their rows until they run again.")


@app.command()
def discard(id_: _Batch, as_json: Json = False) -> None:
    """Delete a rejected batch's rows for good.

    Example: dataq lake discard 3
    """
    from dataq_platform.core.rejected_batches import discard_batch

    project = Project()
    with audited(project, "lake.discard", batch=id_) as details:
        entry = discard_batch(project, id_, actor())
        details["table"] = str(entry.batch.change.table)
    if as_json:
        print_json(entry)
    else:
        print_line(f"Discarded batch {id_} of {entry.batch.change.table}.")


def _write_line(write: TableWrite) -> list[object]:
    action = write.action + (f" [{write.partition}]" if write.partition else "")
    action += "" if write.restored_from is None else f" of {write.restored_from}"
    action += "" if write.rejected_batch is None else f" of rejected batch {write.rejected_batch}"
    rows = "" if write.rows is None else f"{write.rows:,}"
    return [write.snapshot, f"{write.time:%Y-%m-%d %H:%M:%S}", write.table, action, rows, write.run_id[:8]]


def _batch_line(entry: "Rejected") -> list[object]:
    change = entry.batch.change
    action = change.mode + (f" [{change.partition}]" if change.partition else "")
    when, rows = f"{entry.at:%Y-%m-%d %H:%M}", f"{entry.batch.rows:,}"
    return [entry.id, when, change.table, action, rows, entry.status, ", ".join(entry.checks)]

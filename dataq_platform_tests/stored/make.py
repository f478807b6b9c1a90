"""Store a small project as this release leaves it, for later releases to open.

Run `.venv/bin/python -m dataq_platform_tests.stored.make` before a release that adds a migration. It writes the
folder named after the newest migration. Never remake the folder of a released one. `0008-learned` was written by the
same release as `0008`, with the table of `write_stock` added.
"""

import json
import os
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import polars as pl

from dataq_platform.access.rules import Level, Role
from dataq_platform.access.users import accounts, add_user, set_grant
from dataq_platform.core.publish import publish
from dataq_platform.core.suites import run_suite
from dataq_platform.core.write_checks import RejectedError
from dataq_platform.lake import history, rejected
from dataq_platform.lake.names import TableName
from dataq_platform.lake.partition import Partition
from dataq_platform.lineage.store import list_edges
from dataq_platform.operations.lake_upkeep import maintain_lake
from dataq_platform.project import Project
from dataq_platform.response import act
from dataq_platform.sources.landing.ingest import land
from dataq_platform.state.database import scalar
from dataq_platform.state.dump import dump
from dataq_platform_tests.support import add, incidents, link, result

CONFIG = """\
project: shop
lake: {storage: lake, landing: {path: inbox, settle: 0s}}
suites:
  - name: orders
    table: curated.orders
    owner: data-eng
    checks: [{kind: not_null, column: amount}]
  - name: totals
    table: curated.totals
    publish: after_checks
    checks: [{kind: range, column: total, min: 0}]
"""
HOME = "/srv/shop"
"""Where the stored project appears to have been."""


def observe(project):
    """Return, as JSON, what a user would find in a project."""
    tables = {}
    with project.lake.reader() as connection:
        for table in history.tables(project.lake):
            digest = "SELECT count(*), md5(string_agg(t::VARCHAR, '' ORDER BY t::VARCHAR)) FROM {} t"
            tables[str(table)] = [
                [write.id, write.run_id, *connection.execute(digest.format(table.sql(write.id))).fetchone()]
                for write in history.snapshots(project.lake, table)
            ]
    with project.database.connection() as db:
        edges = [[e.upstream.name, e.downstream.name, e.origin] for e in list_edges(db)]
        users = [[each.user.name, each.user.role, dict(each.user.grants)] for each in accounts(db)]
    found = {
        "tables": tables,
        "incidents": [
            [i.id, i.asset.name, i.check, i.status, i.severity, i.owner, i.evidence and i.evidence["summary"]]
            for i in incidents(project)
        ],
        "edges": sorted(edges),
        "users": users,
        "rejected": [[each.id, each.status, each.batch.rows] for each in rejected.list_batches(project.lake)],
    }
    return json.loads(json.dumps(found))


def write_stock(project, number, rows=200, price="5 + i % 7", shelf="'s' || i % 5"):
    """Replace a table that has no time column, so that its monitors know only what they learned from earlier writes."""
    query = (
        f"SELECT i AS id, ({price})::DOUBLE AS price, {shelf} AS shelf FROM range({rows + number % 3}) t(i)"
    )
    publish(project, TableName("curated", "stock"), query, run_id=f"stock-{number}")


def fill(project):
    orders, totals, events = (TableName("curated", name) for name in ("orders", "totals", "events"))
    (project.root / "inbox/orders").mkdir(parents=True)
    for number in (1, 2):
        (project.root / f"inbox/orders/{number}.csv").write_text(f"id,amount\n{number},2.5\n")
    land(project)
    maintain_lake(project, "dataq")
    for run, rows in enumerate(("(1, 2.5), (2, 'nan'), (3, 1)", "(3, NULL)")):
        query = f"SELECT id, amount::DOUBLE AS amount FROM (VALUES {rows}) t(id, amount)"
        query = query.replace("'nan'", "'nan'::DOUBLE")
        publish(project, orders, query, mode="merge", key=["id"], run_id=f"run-{run}")
        add(project, *run_suite(project, project.config.suites[0], run_id=f"run-{run}"))
    # Large enough for Polars to write the file itself.
    frame = pl.select(day=pl.repeat("a", 200_000), n=1)
    publish(project, events, frame, partition=Partition("day", ("a",)), run_id="run-2")
    publish(project, totals, "SELECT 6 AS total", run_id="run-3")
    with suppress(RejectedError):
        publish(project, totals, "SELECT -1 AS total", run_id="run-4")
    for number in range(12):
        write_stock(project, number)
    link(project, ("raw.orders", "curated.orders"), ("curated.orders", "curated.totals", "amount", "total"))
    add(project, result("fail", 0), result("pass", 1))
    act.acknowledge(project, 1, "ana")
    with project.database.connection() as db:
        add_user(db, "ana", Role.MEMBER)
        set_grant(db, "ana", "orders", Level.EDIT)


def main():
    os.environ.pop("DATAQ_DATABASE_URL", None)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        (root / "dataq.yaml").write_text(CONFIG)
        project = Project(root / "dataq.yaml")
        try:
            fill(project)
            expected = json.dumps(observe(project), indent=1)
            with project.database.connection() as db, (root / "dump").open("wb") as file:
                target = Path(__file__).with_name(scalar(db, "SELECT version_num FROM alembic_version"))
                dump(project.database.parameters(), db.info.server_version // 10_000, file, "--inserts")
        finally:
            project.audit_log.flush(5)
            project.cluster.stop()
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(root / "lake", target / "lake", ignore=shutil.ignore_patterns("audit"))
        shutil.copytree(root / "inbox", target / "inbox")
        # Without comments, psql's own commands and settings that an older server may lack.
        noise = r"(?m)^(--.*|\\(un)?restrict .*|SET transaction_timeout .*|)\n"
        text = re.sub(noise, "", (root / "dump").read_text())
        for name, content in (
            ("database.sql", text),
            ("expected.json", expected + "\n"),
            ("dataq.yaml", CONFIG),
        ):
            (target / name).write_text(content.replace(str(root), HOME))
    print(f"Wrote {target}")


if __name__ == "__main__":
    main()

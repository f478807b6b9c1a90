"""What each release stored must open in every later one. `make.py` adds a release."""

import json
import shutil
from pathlib import Path

import psycopg
import pytest

from dataq_platform.core.rejected_batches import publish_batch
from dataq_platform.core.suites import run_suite
from dataq_platform.core.verify_lake import verify_lake
from dataq_platform.lake.names import TableName
from dataq_platform.operations.lake_upkeep import maintain_lake
from dataq_platform.project import Project
from dataq_platform.sources.landing.ingest import land
from dataq_platform.state.dump import SCHEMAS
from dataq_platform_tests.operate.lakes import rows
from dataq_platform_tests.stored.make import observe, write_stock
from dataq_platform_tests.support import add, incidents

STORED = sorted(Path(__file__).parent.glob("[0-9]*/"))


def test_there_is_one():
    assert STORED


@pytest.mark.parametrize("stored", STORED, ids=lambda folder: folder.name)
def test_it_opens_as_it_was_and_work_goes_on(stored, database_url, tmp_path, monkeypatch):
    shutil.copytree(stored, tmp_path, dirs_exist_ok=True)
    with psycopg.connect(database_url) as db:
        db.execute(f"DROP SCHEMA {', '.join(SCHEMAS)} CASCADE")
        db.execute((stored / "database.sql").read_text())
    monkeypatch.setenv("DATAQ_DATABASE_URL", database_url)
    project = Project(tmp_path / "dataq.yaml")

    expected, found = json.loads((stored / "expected.json").read_text()), observe(project)
    assert {name: found[name] for name in expected} == expected
    assert verify_lake(project, deep=True).drift == []

    (tmp_path / "inbox/orders/3.csv").write_text("id,amount\n3,1.5\n")
    assert land(project).files == 1 and rows(project) == [1, 2, 3]
    publish_batch(project, 1, "ana")
    assert rows(project, TableName("curated", "totals"), columns="total") == [-1]
    add(project, *run_suite(project, project.config.suites[0], run_id="later"))
    assert {each.id: each.occurrences for each in incidents(project)}[1] == 2
    assert maintain_lake(project, "ana").problems == [] and verify_lake(project, deep=True).drift == []

    if "curated.stock" in expected["tables"]:
        known = len(incidents(project))
        write_stock(project, 12)
        assert incidents(project)[known:] == []
        write_stock(project, 13, rows=40, price="500 + i % 7", shelf="nullif('s' || i % 5, 's1')")
        found = {each.check for each in incidents(project)[known:]}
        assert found >= {"dataq:volume", "dataq:range:price", "dataq:nulls:shelf"}
    project.database.close()

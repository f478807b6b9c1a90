"""Running a pipeline in this process, for the tests of its lineage and its events."""

import os
import sys
import textwrap

import pytest

from dataq_platform.defs.run import run
from dataq_platform.lineage.store import list_edges

HEAD = "import os\nimport duckdb\nimport dagster as dg\nimport polars as pl\n"


@pytest.fixture
def pipeline(make_project, monkeypatch, tmp_path):
    """Make a project of this pipeline. Running imports it, which is undone."""
    for name in [name for name in os.environ if name.startswith("OPENLINEAGE")]:
        del os.environ[name]
    os.environ["HOME"] = str(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)

    def make(code="", config="", files=None):
        sys.modules.pop("pipeline", None)
        files = {"pipeline.py": HEAD + textwrap.dedent(code), **(files or {})}
        return make_project("pipelines: [pipeline.py]\n" + textwrap.dedent(config), files)

    yield make
    sys.modules.pop("pipeline", None)


def go(project, selection=None, partition=None):
    return run(project, selection, partition, lambda _: None)


def edges(project, columns=False):
    """Return `from -> to` for each edge, with the column after a colon."""
    with project.database.connection() as db:
        found = list_edges(db, columns=columns)
    return sorted(
        f"{e.upstream.name}:{e.columns[0]} -> {e.downstream.name}:{e.columns[1]}"
        if columns
        else f"{e.upstream.name} -> {e.downstream.name}"
        for e in found
    )

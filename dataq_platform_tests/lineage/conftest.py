"""Small manifests and events, the command run in this process, and the graph as sets of names."""

import json
import uuid
from datetime import UTC, datetime, timedelta

import pytest

from dataq_platform.cli.main import app
from dataq_platform.lineage.store import list_edges

START = datetime.now(UTC) - timedelta(days=1)


@pytest.fixture
def cli(project, capsys, monkeypatch):
    """Errors are raised. With `--json` the answer is parsed."""
    # Else each command would leave its connections open.
    monkeypatch.setattr("dataq_platform.project.Database", lambda _: project.database)

    def run(*arguments):
        capsys.readouterr()
        app([str(argument) for argument in arguments], standalone_mode=False)
        out, run.notes = capsys.readouterr()
        return json.loads(out) if "--json" in arguments else out

    return run


@pytest.fixture
def pairs(project):
    def read(origin="", *, columns=False):
        with project.database.connection() as db:
            edges = [e for e in list_edges(db, columns=columns) if e.origin.startswith(origin)]
        if columns:
            return {
                (f"{e.upstream.name}.{e.columns[0]}", f"{e.downstream.name}.{e.columns[1]}") for e in edges
            }
        return {(e.upstream.name, e.downstream.name) for e in edges}

    return read


@pytest.fixture
def rows(project):
    def read(query):
        with project.database.connection() as db:
            return [tuple(row) for row in db.execute(query)]

    return read


@pytest.fixture
def write(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, list):
            content = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in content)
        content = json.dumps(content) if isinstance(content, dict) else content
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def manifest():
    """Build one from `{"model.name": {parents: […], other keys}}`. Tables are `lake.booknest.name`."""

    def build(nodes, adapter="duckdb", version=12):
        url = f"https://schemas.getdbt.com/dbt/manifest/v{version}.json"
        built = {"nodes": {}, "sources": {}, "exposures": {}}
        for short, given in nodes.items():
            kind, name = short.split(".")[:2]
            parents = [parent.replace(".", ".shop.", 1) for parent in given.get("parents", ())]
            node = {"resource_type": kind, "name": name, "database": "lake", "schema": "booknest"}
            section = f"{kind}s" if f"{kind}s" in built else "nodes"
            built[section][short.replace(".", ".shop.", 1)] = (
                node | {"depends_on": {"nodes": parents}} | given
            )
        return built | {
            "metadata": {"dbt_schema_version": url, "project_name": "shop", "adapter_type": adapter}
        }

    return build


@pytest.fixture
def event():
    """A dataset is a name in `db://x`, or a whole object."""

    def build(type_, run, minute, inputs=(), outputs=(), job="load", **more):
        def datasets(names):
            return [{"namespace": "db://x", "name": n} if isinstance(n, str) else n for n in names]

        return {
            "eventType": type_,
            "eventTime": (START + timedelta(minutes=minute)).isoformat(),
            "run": {"runId": str(uuid.uuid5(uuid.NAMESPACE_URL, f"{job}{run}")), "facets": more},
            "job": {"namespace": "jobs", "name": job},
            "inputs": datasets(inputs),
            "outputs": datasets(outputs),
        }

    return build


@pytest.fixture
def alerts(project, make_project, receiver):
    """Give the project a webhook, and return what receives it."""
    channels = {"hook": {"type": "webhook", "url": receiver.url}}
    project.config = make_project(f"channels: {json.dumps(channels)}").config
    return receiver

"""One real Postgres per test process, and a fresh database and project for each test that asks."""

import gc
import json
import os
import re
import subprocess
import sys
import textwrap
import time
import uuid
from pathlib import Path

import duckdb
import psycopg
import pytest
from hypothesis import HealthCheck, settings

from dataq_platform.state.cluster import PrivateCluster
from dataq_platform.state.database import Database

os.environ.update(DO_NOT_TRACK="1", DAGSTER_DISABLE_TELEMETRY="1", DBT_SEND_ANONYMOUS_USAGE_STATS="false")
for name in ("DATAQ_DATABASE_URL", "DATAQ_CONFIG", "DAGSTER_HOME"):
    os.environ.pop(name, None)

gc.set_threshold(20_000)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

DATAQ = str(Path(sys.executable).with_name("dataq"))


def pytest_itemcollected(item):
    """A test that needs a browser or an object store's emulator is slow, so `make test` needs neither."""
    parameters = getattr(item, "callspec", None) and item.callspec.params.values()
    stores = (
        re.fullmatch(r"s3|adls|own|store-.*", each) for each in parameters or () if isinstance(each, str)
    )
    if {"page", "s3", "adls"} & set(item.fixturenames) or any(stores):
        item.add_marker("slow")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    if time.time() > float(os.environ.get("TESTS_LAST_START", "inf")):
        pytest.skip("NOT RUN: CI's time is used up. `make test-slow` runs it.")


@pytest.fixture(scope="session", autouse=True)
def extensions_unhashed():
    """Checking their signatures took a fifth of each lake test. Commands that tests run still check them."""
    connect = duckdb.connect

    def trusting(*arguments, config=None, **options):
        more = {"config": config | {"allow_unsigned_extensions": True}} if config else {}
        return connect(*arguments, **options, **more)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(duckdb, "connect", trusting)
        yield


@pytest.fixture(autouse=True)
def own_environment():
    """Opening Dagster's instance points the environment at the test's database."""
    before = dict(os.environ)
    yield
    os.environ.clear()
    os.environ.update(before)


@pytest.fixture(scope="session")
def shared():
    """The folder of real files from other tools, which is not part of the repository."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "corpus").is_dir():
        pytest.skip("../shared, with its corpus of real files, is not here")
    return folder


@pytest.fixture(scope="session")
def server_url(tmp_path_factory):
    cluster = PrivateCluster(tmp_path_factory.mktemp("server"))
    url = cluster.start()
    with psycopg.connect(url, autocommit=True) as db:
        db.execute("ALTER SYSTEM SET fsync = off")
        db.execute("SELECT pg_reload_conf()")
        db.execute("CREATE DATABASE migrated")
    template = Database(lambda: url.replace("/postgres?", "/migrated?"))
    with template.connection():
        pass
    template.close()
    yield url
    cluster.stop()


@pytest.fixture
def database_url(server_url):
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(server_url, autocommit=True) as db:
        db.execute(f"CREATE DATABASE {name} TEMPLATE migrated")
        yield server_url.replace("/postgres?", f"/{name}?")
        db.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def make_project(tmp_path, database_url, monkeypatch):
    """Write dataq.yaml (after its `project: shop` line) and other files, and open the project."""
    from dataq_platform.project import Project

    monkeypatch.setenv("DATAQ_DATABASE_URL", database_url)
    monkeypatch.setenv("DATAQ_CONFIG", str(tmp_path / "dataq.yaml"))
    opened = []

    def make(config="", files=None):
        for name, text in {
            "dataq.yaml": "project: shop\n" + textwrap.dedent(config),
            **(files or {}),
        }.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(textwrap.dedent(text))
        opened.append(Project())
        return opened[-1]

    yield make
    for project in opened:
        project.database.close()


@pytest.fixture
def project(make_project):
    return make_project()


@pytest.fixture
def dataq(tmp_path):
    """Run the real command. With `--json` the parsed output is `.json`."""

    def run(*arguments, status=0, cwd=tmp_path, **options):
        done = subprocess.run(
            [DATAQ, *map(str, arguments)], cwd=cwd, capture_output=True, text=True, **options
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        if "--json" in arguments and done.stdout:
            done.json = json.loads(done.stdout)
        return done

    return run


@pytest.fixture
def receiver():
    from dataq_platform_tests.support import Receiver

    with Receiver() as server:
        yield server
        server.shutdown()

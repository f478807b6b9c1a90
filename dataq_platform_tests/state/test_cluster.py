import os
import pwd
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

from dataq_platform.errors import InputError, UnavailableError
from dataq_platform.state.cluster import PrivateCluster
from dataq_platform.state.database import Database, scalar
from dataq_platform.state.programs import find_programs
from dataq_platform_tests.support import until


@pytest.fixture(scope="module")
def state_dir(tmp_path_factory):
    """Inside a 0700 folder, with spaces and a quote, and too long for a socket. Two commands make it at once."""
    root = tmp_path_factory.mktemp("private") / ("it's a long path " * 8).strip()
    root.mkdir(mode=0o700)
    (root / "dataq.yaml").write_text("project: p")
    command = [Path(sys.executable).with_name("dataq"), "incidents", "list", "--json"]
    with ThreadPoolExecutor() as pool:
        outputs = pool.map(
            lambda _: subprocess.run(command, cwd=root, capture_output=True, text=True), range(2)
        )
        assert [(done.stdout, done.stderr) for done in outputs] == [("[]\n", "")] * 2
    yield root / ".dataq"
    PrivateCluster(root / ".dataq").stop()


def ask(state_dir, query):
    with Database(PrivateCluster(state_dir).start).connection() as db:
        return scalar(db, query)


@pytest.mark.slow
def test_variables_meant_for_another_server_do_not_reach_it(state_dir, dataq):
    theirs = {
        **{
            "PGHOST": "/nowhere",
            "PGHOSTADDR": "no address",
            "PGPORT": "6543",
            "PGUSER": "u",
            "PGDATABASE": "d",
        },
        **{"PGSSLMODE": "verify-full", "PGCHANNELBINDING": "require", "PGTARGETSESSIONATTRS": "standby"},
        **{"PGOPTIONS": "-c default_transaction_read_only=on", "PGDATESTYLE": "German", "PGREQUIREPEER": "u"},
    }
    dataq("init", shop := state_dir.parent / "shop")
    (shop / ".gitignore").unlink()
    try:
        assert "customer_id is null in 1 of 6" in dataq("run", cwd=shop, env=os.environ | theirs).stdout
        dataq("backup", "create", cwd=shop, env=os.environ | theirs)
    finally:
        PrivateCluster(shop / ".dataq").stop()
    assert (shop / ".dataq/.gitignore").read_text() == "*\n"


def test_nobody_else_can_enter(state_dir):
    parameters = Database(PrivateCluster(state_dir).start).parameters()
    assert ask(state_dir, "SHOW listen_addresses") == ""
    assert [
        Path(folder).stat().st_mode & 0o777 for folder in (parameters["host"], state_dir / "postgres")
    ] == [0o700] * 2
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(**parameters | {"password": "guess"})


def test_it_survives_a_reboot_that_reused_its_pid_and_emptied_tmp(state_dir):
    ask(state_dir, "INSERT INTO bookmark VALUES ('kept', '1') RETURNING 1")
    cluster, pid_file = PrivateCluster(state_dir), state_dir / "postgres/cluster/data/postmaster.pid"
    pid, *rest = pid_file.read_text().splitlines()
    owner = pwd.getpwuid(pid_file.stat().st_uid)
    os.kill(int(pid), signal.SIGKILL)
    until(lambda: not cluster._is_running())
    shutil.rmtree(rest[3])
    with subprocess.Popen(["sleep", "60"], user=owner.pw_uid, cwd="/") as bystander:
        pid_file.write_text("\n".join([str(bystander.pid), *rest]))
        assert ask(state_dir, "SELECT value FROM bookmark WHERE name = 'kept'") == 1
        assert bystander.poll() is None
        bystander.kill()


def test_a_long_running_process_resumes_after_down(state_dir):
    database = Database(PrivateCluster(state_dir).start)
    for _ in range(2):
        with database.connection() as db:
            assert scalar(db, "SELECT 1") == 1
        assert PrivateCluster(state_dir).stop()
    assert not PrivateCluster(state_dir).stop()


def test_a_copy_of_a_project_gets_its_own_server(state_dir, tmp_path):
    PrivateCluster(state_dir).stop()
    shutil.copytree(state_dir, tmp_path / "copy")
    try:
        ask(state_dir, "INSERT INTO bookmark VALUES ('original', '1') RETURNING 1")
        assert ask(tmp_path / "copy", "SELECT value FROM bookmark WHERE name = 'original'") is None
    finally:
        PrivateCluster(tmp_path / "copy").stop()


def test_missing_programs_give_the_install_command(monkeypatch, tmp_path):
    monkeypatch.setenv("DATAQ_POSTGRES_BIN", str(tmp_path))
    with pytest.raises(UnavailableError, match=r"Run `.*(install|create).* postgresql"):
        find_programs()


@pytest.mark.parametrize(
    ("url", "error"),
    [("postgresql://u:hunter22@127.0.0.1:1/db", UnavailableError), ("u:hunter22@h", InputError)],
)
def test_a_bad_server_is_a_clear_error_without_its_password(url, error):
    with pytest.raises(error) as raised, Database(lambda: url).connection():
        pass
    assert "hunter22" not in str(raised.value)


def test_a_newer_database_is_refused(database_url):
    with psycopg.connect(database_url) as db:
        db.execute("UPDATE dataq.alembic_version SET version_num = '9999'")
    with (
        pytest.raises(UnavailableError, match="newer DataQ: its schema is version 9999"),
        Database(lambda: database_url).connection(),
    ):
        pass

"""A project on a given Postgres, and `dataq serve` running on it."""

import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psycopg

from dataq_platform.access.credentials import issue
from dataq_platform.access.rules import Role
from dataq_platform.access.users import add_user
from dataq_platform.project import Project
from dataq_platform.state.cluster import PrivateCluster


@contextmanager
def postgres() -> Iterator[tuple[str, Path]]:
    with tempfile.TemporaryDirectory() as folder:
        cluster = PrivateCluster(Path(folder))
        try:
            yield cluster.start(), Path(folder)
        finally:
            cluster.stop()


def new_project(server: str, folder: Path, name: str) -> Project:
    with psycopg.connect(server, autocommit=True) as db:
        db.execute(f"CREATE DATABASE {name}")
    (root := folder / name).mkdir()
    (root / "dataq.yaml").write_text("project: shop\n")
    (root / ".env").write_text(f"DATAQ_DATABASE_URL={server.replace('/postgres?', f'/{name}?')}\n")
    return Project(root / "dataq.yaml")


def token(project: Project, name: str, role: Role) -> dict[str, str]:
    with project.database.connection() as db:
        return {"Authorization": f"Bearer {issue(db, add_user(db, name, role), 'token').secret}"}


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def running(command: list[str], folder: Path, ready: str) -> Iterator[None]:
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    try:
        while process.poll() is None:
            with suppress(httpx.TransportError):
                if httpx.get(ready).is_success:
                    break
            time.sleep(0.2)
        else:
            raise SystemExit(f"{command[0]} did not start.")
        yield
    finally:
        process.terminate()
        process.wait()


@contextmanager
def served(project: Project) -> Iterator[str]:
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [str(Path(sys.executable).with_name("dataq")), "serve", "--port", str(port)]
    with running(command, project.root, f"{url}/healthz"):
        yield url


@contextmanager
def served_by_release(commit: str, server: str, folder: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """Serve a new project with the code of an earlier commit. Yield its URL and a member's token."""
    root = new_project(server, folder, "release").root
    archive = subprocess.check_output(
        ["git", "archive", commit, "dataq_platform"], cwd=Path(__file__).parents[2]
    )
    subprocess.run(["tar", "-x"], input=archive, cwd=root, check=True)
    # `-c` puts the working folder first on the path.
    dataq = [sys.executable, "-c", "from dataq_platform.cli.main import main; main()"]
    subprocess.run([*dataq, "users", "add", "producer"], cwd=root, check=True, capture_output=True)
    made = subprocess.check_output([*dataq, "tokens", "create", "producer"], cwd=root, text=True)
    url = f"http://127.0.0.1:{(port := free_port())}"
    with running([*dataq, "serve", "--port", str(port)], root, f"{url}/healthz"):
        yield url, {"Authorization": f"Bearer {made.split()[0]}"}

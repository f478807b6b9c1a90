"""The environment in which DataQ runs Dagster's programs."""

import glob
import hashlib
import os
import sysconfig
import uuid
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import yaml

from dataq_platform.config.document import MAX_BYTES, plain_documents
from dataq_platform.errors import InputError, UnavailableError
from dataq_platform.project import Project
from dataq_platform.state.database import Database
from dataq_platform.state.heartbeat import BRIEF_SILENCE
from dataq_platform.text import read_text

MODULE = "dataq_platform.definitions"

_INSTANCE = {
    "storage": {"postgres": {"postgres_url": {"env": "DAGSTER_PG_URL"}}},
    "compute_logs": {"module": "dataq_platform.defs.compute_logs", "class": "LakeComputeLogManager"},
    "telemetry": {"enabled": False},
    "nux": {"enabled": False},
}
_WORKSPACE = {"load_from": [{"python_module": {"module_name": MODULE, "location_name": "dataq"}}]}
_TARGETS = {
    "-m",
    "--module-name",
    "-f",
    "--python-file",
    "-w",
    "--workspace",
    "--package-name",
    "--empty-workspace",
}
_TARGETS |= {"--grpc-port", "--grpc-socket", "--autoload-defs-module-name"}
_TAKE_A_MODULE = ("dagster asset materialize ", "dagster asset list ", "dagster job execute ")
_TAKE_A_WORKSPACE = (
    *("dagster dev ", "dagster definitions validate ", "dagster-webserver ", "dagster-daemon run "),
    *(f"dagster job {verb} " for verb in ("list", "launch", "print", "backfill")),
    *(
        f"dagster {what} {verb} "
        for what in ("sensor", "schedule")
        for verb in ("list", "start", "stop", "preview")
    ),
)


def dagster_environment(project: Project) -> dict[str, str]:
    """Return the variables for Dagster's programs. Postgres is running afterwards."""
    project.database.ping()  # The migrations create the schema for Dagster's tables.
    environment = project.environment | {
        "DATAQ_CONFIG": str(project.path),
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)]),
    }
    environment.setdefault("DAGSTER_PG_URL", _sqlalchemy_url(project.database))
    if not environment.get("DAGSTER_HOME"):  # An existing deployment keeps its own instance.
        own = _read(project.root / "dagster.yaml")
        legacy = own.keys() & {"run_storage", "event_log_storage", "schedule_storage"}
        defaults = {key: value for key, value in _INSTANCE.items() if not (legacy and key == "storage")}
        environment["DAGSTER_HOME"] = str(_write(project, "dagster.yaml", defaults | own).parent)
    environment["DAGSTER_HOME"] = _without_pattern(environment["DAGSTER_HOME"], environment)
    return environment


def instance_lock(project: Project) -> AbstractContextManager[bool]:
    """Hold this while opening Dagster's instance: two processes that create its tables at once both fail."""
    return project.database.lock("dagster:open", silence=BRIEF_SILENCE)


def workspace_file(project: Project) -> Path:
    own = project.root / "workspace.yaml"
    return own if own.is_file() else _write(project, "workspace.yaml", _WORKSPACE)


def with_target(project: Project, command: list[str]) -> list[str]:
    """Point a Dagster command at the project, unless it names its own code or takes none."""
    if any(word.partition("=")[0] in _TARGETS for word in command):
        return command
    words = " ".join(command) + " "
    if words.startswith(_TAKE_A_MODULE):
        return [*command, "-m", MODULE]
    return [*command, "-w", str(workspace_file(project))] if words.startswith(_TAKE_A_WORKSPACE) else command


def _without_pattern(home: str, environment: dict[str, str]) -> str:
    """Return a path to `home` that has no glob characters, through a symlink if need be.

    Dagster reads the path of dagster.yaml as a glob, and silently uses its defaults if nothing matches.
    """
    if glob.escape(home) == home:
        return home
    target = Path(home).expanduser().absolute()
    cache = Path(environment.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute()
    link = cache / "dataq" / hashlib.sha256(os.fsencode(target)).hexdigest()[:32]
    with suppress(OSError):
        link.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        link.symlink_to(target)
    if glob.escape(str(link)) != str(link) or not link.is_symlink() or link.readlink() != target:
        raise InputError(
            f"Dagster would ignore {target}/dagster.yaml, as its path holds [, * or ?, and a link in "
            f"{link.parent} cannot stand in. Rename the folder, or set XDG_CACHE_HOME to a writable one "
            "without those characters."
        )
    return str(link)


def _sqlalchemy_url(database: Database) -> str:
    parameters = database.parameters()
    if database.takes_options:
        parameters["options"] = f"{parameters.get('options', '')} -csearch_path=dataq_dagster".strip()
    else:
        parameters["plugin"] = "dataq_dagster_schema"
    # Dagster needs psycopg2, and SQLAlchemy would pick psycopg 3 for a plain postgresql:// URL.
    user, password, name = (quote(parameters.pop(key, ""), safe="") for key in ("user", "password", "dbname"))
    # SQLAlchemy drops an empty value, which is how a URL overrules a PG variable.
    if empty := [key for key, value in parameters.items() if not value]:
        parameters["dsn"] = " ".join(f"{key}=''" for key in empty)
    return f"postgresql+psycopg2://{user}{password and ':'}{password}@/{name}?{urlencode(parameters, quote_via=quote)}"


def _read(path: Path) -> dict[str, Any]:
    documents = plain_documents(read_text(path, MAX_BYTES), str(path)) if path.is_file() else []
    settings = documents[0] if len(documents) == 1 else documents or None
    if not isinstance(settings, dict | None):
        raise InputError(f"{path}: should be a mapping of keys to values.")
    return settings or {}


def _write(project: Project, name: str, settings: dict[str, Any]) -> Path:
    path = project.state_dir / "dagster" / name
    content = (
        f"# Written by dataq. Put your own {name} beside dataq.yaml.\n{yaml.safe_dump(settings)}".encode()
    )
    draft = path.with_suffix(f".{uuid.uuid4().hex}")  # Containers that share this folder may share a pid.
    try:
        # Not rewritten if unchanged, so that Dagster can start on a full disk.
        if not path.is_file() or path.read_bytes() != content:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft.write_bytes(content)
            draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise UnavailableError(f"Cannot write {path}: {error.strerror}.") from None
    return path

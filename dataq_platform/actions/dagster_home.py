"""The environment in which DataQ runs Dagster's programs."""

import os
import sysconfig
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import yaml

from dataq_platform.actions.project import Project
from dataq_platform.errors import InputError

MODULE = "dataq_platform.definitions"

_INSTANCE = {
    "storage": {"postgres": {"postgres_url": {"env": "DAGSTER_PG_URL"}}},
    "telemetry": {"enabled": False},
    "nux": {"enabled": False},
}
_WORKSPACE = {"load_from": [{"python_module": {"module_name": MODULE, "location_name": "dataq"}}]}


def dagster_environment(project: Project) -> dict[str, str]:
    """Return the variables for Dagster's programs. Postgres is running afterwards."""
    with project.database.connection():
        pass
    environment = project.environment | {
        "DATAQ_CONFIG": str(project.path),
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)]),
    }
    environment.setdefault("DAGSTER_PG_URL", _sqlalchemy_url(project.database.parameters()))
    if not environment.get("DAGSTER_HOME"):  # An existing deployment keeps its own instance.
        own = _read(project.root / "dagster.yaml")
        legacy = own.keys() & {"run_storage", "event_log_storage", "schedule_storage"}
        defaults = {key: value for key, value in _INSTANCE.items() if not (legacy and key == "storage")}
        environment["DAGSTER_HOME"] = str(_write(project, "dagster.yaml", defaults | own).parent)
    return environment


def workspace_file(project: Project) -> Path:
    own = project.root / "workspace.yaml"
    return own if own.is_file() else _write(project, "workspace.yaml", _WORKSPACE)


def _sqlalchemy_url(parameters: dict[str, str]) -> str:
    # Dagster needs psycopg2, and SQLAlchemy would pick psycopg 3 for a plain postgresql:// URL.
    user, password, name = (quote(parameters.pop(key, ""), safe="") for key in ("user", "password", "dbname"))
    return f"postgresql+psycopg2://{user}{password and ':'}{password}@/{name}?{urlencode(parameters)}"


def _read(path: Path) -> dict[str, Any]:
    try:
        settings = yaml.safe_load(path.read_bytes()) if path.is_file() else None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(settings, dict | None):
        raise InputError(f"{path}: should be a mapping of keys to values.")
    return settings or {}


def _write(project: Project, name: str, settings: dict[str, Any]) -> Path:
    path = project.state_dir / "dagster" / name
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_text(
        f"# Written by dataq. Put your own {name} beside dataq.yaml.\n{yaml.safe_dump(settings)}"
    )
    return draft.replace(path)

"""What an existing Dagster deployment's files say about it. None of its code is run."""

import os
import re
import shutil
import subprocess
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from dataq_platform.config.document import plain_documents
from dataq_platform.errors import InputError
from dataq_platform.sources.reading.json_values import mapping, mappings

_PINS = ("uv.lock", "poetry.lock", "pdm.lock", "requirements.txt", "pyproject.toml")
_PIN = re.compile(
    r"""(?:^name = "dagster"\r?\nversion = "|(?:^|["'])dagster(?:\[.*?\])? *== *)(\d+\.\d+\.\w+)""", re.M
)
# Only Dagster's own: a team's private `dagster_x` may be anybody's package on a public index.
_LIBRARIES = {
    "aws",
    "azure",
    "celery",
    "celery_docker",
    "celery_k8s",
    "cloud",
    "docker",
    "gcp",
    "k8s",
    "mysql",
}
_ASK_VERSION = "from importlib.metadata import version; print(version('dagster'))"


@dataclass(frozen=True)
class Deployment:
    root: Path
    workspace_yaml: Path | None
    dg_workspace: Path | None
    """The TOML file that lists a dg workspace's projects."""
    projects: list[Path]
    """The folders that hold its code."""
    python: Path | None
    version: str
    version_from: Path


def find_deployment(given: Path) -> Deployment:
    """Accept a workspace file, or the folder of one, of a dg workspace or of a project."""
    if not given.exists():
        raise InputError(f"{given} does not exist.")
    given = given.resolve()
    root = given if given.is_dir() else given.parent
    named = (
        [given] if given.suffix in (".yaml", ".yml") else [root / "workspace.yaml", root / "workspace.yml"]
    )
    workspace_yaml = next((file for file in named if file.is_file()), None)
    dg_workspace, projects = None, [root]
    for folder in [root] if workspace_yaml else [root, *root.parents]:
        file, settings = dg_settings(folder)
        listed = [
            (folder / str(p.get("path"))).resolve()
            for p in mappings(mapping(settings, "workspace").get("projects"))
        ]
        if settings.get("directory_type") == "workspace" and (folder == root or root in listed):
            dg_workspace, root, projects = file, folder, listed
            break
    if not (workspace_yaml or dg_workspace or code_location(root)):
        above = next(filter(code_location, root.parents), None)
        advice = 'Add [tool.dagster] to its pyproject.toml, with module_name = "your_package.definitions".'
        raise InputError(
            f"{root} is no Dagster project: it has no workspace.yaml, no dg.toml, and no pyproject.toml with "
            f"[tool.dg] or [tool.dagster]. {f'Did you mean {above}?' if above else advice}"
        )
    entries = workspace_entries(workspace_yaml) if workspace_yaml else []
    projects += [(root / str(e["working_directory"])).resolve() for e in entries if "working_directory" in e]
    executables = [
        root / Path(str(e["executable_path"])).expanduser() for e in entries if "executable_path" in e
    ]
    # Where create-dagster puts the environment of a workspace's webserver and daemon.
    folders = [root / "deployments/local", root, *projects]
    python, version, origin = next(_versions(folders, executables), (None, "", root))
    if not version:
        raise InputError(
            f"{root} has no .venv with Dagster and no lock file that names it, and `dagster` is not on the PATH. "
            "Activate the project's environment, and try again."
        )
    return Deployment(root, workspace_yaml, dg_workspace, projects, python, version, origin)


def dg_settings(folder: Path) -> tuple[Path, dict[str, Any]]:
    """Return the file that dg reads in a folder, and its settings."""
    if (file := folder / "dg.toml").is_file():
        return file, _toml(file)
    return folder / "pyproject.toml", mapping(mapping(_toml(folder / "pyproject.toml"), "tool"), "dg")


def code_location(folder: Path) -> dict[str, str] | None:
    """Return the project in a folder as `python_module` of workspace.yaml, under the name that it has now."""
    project = mapping(dg_settings(folder)[1], "project")
    older = mapping(mapping(_toml(folder / "pyproject.toml"), "tool"), "dagster")
    if root_module := project.get("root_module"):
        module = project.get("code_location_target_module") or f"{root_module}.definitions"
        name, where = project.get("code_location_name") or folder.name, source_folder(folder)
    elif module := older.get("module_name"):
        name, where = older.get("code_location_name") or module, folder
    else:
        return None
    return {"module_name": module, "location_name": name, "working_directory": str(where)}


def source_folder(project: Path) -> Path:
    return project / "src" if (project / "src").is_dir() else project


def workspace_entries(file: Path) -> list[dict[str, Any]]:
    listed = mappings(mapping(next(iter(read_yaml(file)), None)).get("load_from"))
    return [mapping(settings) for entry in listed for settings in entry.values()]


def nearest_python(folder: Path) -> Path | None:
    """Return the Python of the environment in a folder, or above it as in a uv workspace."""
    for place in (folder, *folder.parents):
        if place == folder or (place / "pyproject.toml").is_file():
            for name in (".venv", "venv"):
                if (python := place / name / "bin/python").is_file():
                    return python
    return None


def instance_packages(root: Path) -> list[str]:
    """Return the Dagster libraries that dagster.yaml names. Every code location imports them to open the instance."""
    homes = [root, *([Path(home).expanduser()] if (home := os.environ.get("DAGSTER_HOME")) else [])]
    text = yaml.safe_dump([read_yaml(home / "dagster.yaml") for home in homes])
    modules = re.findall(r"module: dagster_(\w+)", text) + re.findall(r"^ *(mysql):", text, re.M)
    return sorted(f"dagster-{module.replace('_', '-')}" for module in _LIBRARIES.intersection(modules))


def read_yaml(file: Path) -> list[Any]:
    """Return a file's documents. A missing file has none."""
    return plain_documents(read(file), str(file))


def read(file: Path) -> str:
    try:
        return file.read_bytes().decode() if file.is_file() else ""
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"{file} cannot be read: {error}") from None


def _toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read(file))
    except RecursionError:
        raise InputError(f"{file}: its TOML is nested too deeply to be read.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{file}: not valid TOML: {error}") from None


def _versions(folders: list[Path], executables: list[Path]) -> Iterator[tuple[Path | None, str, Path]]:
    """Yield a Python, its Dagster's version and where that was read, the surest first."""
    yield from _installed([*filter(None, map(nearest_python, folders)), *executables])
    for file in (folder / name for folder in folders for name in _PINS):
        if pin := _PIN.search(read(file)):
            yield None, pin[1], file
    if program := shutil.which("dagster"):
        yield from _installed([Path(program).resolve().with_name("python")])


def _installed(pythons: list[Path]) -> Iterator[tuple[Path, str, Path]]:
    for python in dict.fromkeys(pythons):
        with suppress(OSError, subprocess.SubprocessError):
            done = subprocess.run(
                [python, "-I", "-c", _ASK_VERSION], capture_output=True, text=True, check=True, timeout=60
            )
            yield python, done.stdout.strip(), python.parents[1]

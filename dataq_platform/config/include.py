"""Reading dataq.yaml together with the files that its `include` names."""

import glob
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from dataq_platform.config.alerts import ChannelConfig
from dataq_platform.config.document import Section, read_document
from dataq_platform.config.model import Model, validate
from dataq_platform.config.monitors import MonitorTuning
from dataq_platform.config.suites import Suite
from dataq_platform.errors import InputError

_MOST_FILES = 10_000


class _Monitors(Model):
    tables: dict[str, MonitorTuning] = Field(default_factory=dict)


class _Included(Model):
    suites: tuple[Suite, ...] = ()
    monitors: _Monitors = Field(default_factory=_Monitors)
    channels: dict[str, ChannelConfig] = Field(default_factory=dict)


def read_with_includes(path: Path, environment: Mapping[str, str]) -> Any:
    """Return the document, with each included file's sections added as validated models."""
    document = _without_own_keys(read_document(path, environment))
    if not isinstance(document, Section) or not (patterns := document.get("include")):
        return document
    document["include"] = patterns = [patterns] if isinstance(patterns, str) else patterns
    suites: list[Suite] = []
    for file in _files(path, patterns, document.places["include"]):
        name = os.path.relpath(file, path.parent)
        own = _without_own_keys(read_document(file, environment, name))
        included = validate(_Included, own, file, name)
        suites += included.suites
        for key, channel in included.channels.items():
            _add(document, ["channels"], key, channel, own["channels"].places[key])
        for key, tuning in included.monitors.tables.items():
            _add(document, ["monitors", "tables"], key, tuning, own["monitors"]["tables"].places[key])
    if isinstance(own_suites := document.get("suites") or [], list):
        document["suites"] = [*own_suites, *suites]
    for key in document.keys() - document.places.keys():
        document.places[key] = document.places["include"]
    return document


def _without_own_keys(document: Any) -> Any:
    """Keys that start with `x-` are the user's own, such as for YAML anchors."""
    for key in [key for key in document if key.startswith("x-")] if isinstance(document, Section) else ():
        del document[key]
    return document


def _files(path: Path, patterns: object, place: str) -> list[Path]:
    if not (isinstance(patterns, list) and all(isinstance(pattern, str) for pattern in patterns)):
        raise InputError(f"{place}: include: should be a list of files or patterns.")
    files: dict[Path, Path] = {}
    for pattern in patterns:
        names = sorted(glob.glob(pattern, root_dir=path.parent, recursive=True))  # noqa: PTH207
        if not (found := [file for name in names if (file := path.parent / name).is_file()]):
            raise InputError(f'{place}: include: no file matches "{pattern}".')
        files |= {file.resolve(): file for file in found}
    if len(files) > _MOST_FILES:
        raise InputError(f"{place}: include: {len(files):,} files match, and the limit is {_MOST_FILES:,}.")
    return [file for resolved, file in files.items() if resolved != path.resolve()]


def _add(section: Section, parents: list[str], key: str, value: Model, place: str) -> None:
    for parent in parents:
        if section.get(parent) is None:
            section[parent], section.places[parent] = Section(place), place
        if not isinstance(section[parent], Section):
            raise InputError(f"{section.places[parent]}: {parent}: should be a mapping of keys to values.")
        section = section[parent]
    if key in section:
        raise InputError(f'{place}: "{key}" is already set at {section.places[key]}.')
    section[key], section.places[key] = value, place

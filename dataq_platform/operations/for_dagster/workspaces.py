"""Adding an entry to a workspace's file, with its comments and layout kept."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit
import yaml

from dataq_platform.config.document import compose
from dataq_platform.errors import InputError
from dataq_platform.operations.for_dagster.deployment import read


def with_location(file: Path, entry: dict[str, Any]) -> str:
    """Return the text of a workspace.yaml with one more entry at the start of `load_from`."""
    text, line = read(file), json.dumps(entry, ensure_ascii=False)
    document = compose(text, str(file), yaml.SafeLoader)
    pairs = document.value if isinstance(document, yaml.MappingNode) else []
    listed = next((value for key, value in pairs if key.value == "load_from"), None)
    if isinstance(listed, yaml.SequenceNode):
        at, newline = listed.start_mark.index, "\r\n" if "\r\n" in text else "\n"
        if listed.flow_style:
            at, added = at + 1, f"{line}, "
        else:
            lines = yaml.safe_dump([entry], sort_keys=False, allow_unicode=True, width=10_000).splitlines()
            added = "".join(f"{' ' * listed.start_mark.column}{part}{newline}" for part in lines)
            # Above the first entry's own comments.
            before = text[:at].splitlines(keepends=True)
            while before and before[-1].lstrip()[:1] in ("", "#"):
                at -= len(before.pop())
        changed, was = text[:at] + added + text[at:], yaml.safe_load(text)
        with suppress(yaml.YAMLError):
            if yaml.safe_load(changed) == was | {"load_from": [entry, *was["load_from"]]}:
                return changed
    raise InputError(f"{file}: load_from should be a plain list, to which DataQ can add its location.")


def with_project(file: Path, folder: Path) -> str:
    """Return the text of a dg workspace's TOML file with one more project."""
    document = tomlkit.parse(read(file))
    settings: Any = document
    for key in () if file.name == "dg.toml" else ("tool", "dg"):
        settings = settings[key]
    entry = {"path": os.path.relpath(folder, file.parent)}
    if "workspace" not in settings:
        settings["workspace"] = {}
    if "projects" in settings["workspace"]:
        settings["workspace"]["projects"].append(entry)
    else:
        settings["workspace"]["projects"] = [entry]
    return tomlkit.dumps(document)

"""Reading `manifest.json` in one streaming pass, and checking the schema version of any dbt artifact."""

import hashlib
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TextIO

from dataq_platform.errors import InputError
from dataq_platform.sources.dbt.node import Node, owner_of, read_node
from dataq_platform.sources.reading.json_stream import JsonStream
from dataq_platform.sources.reading.json_values import label, mapping, text, texts

_NODE_SECTIONS = (
    "nodes",
    "sources",
    "exposures",
    "metrics",
    "semantic_models",
    "saved_queries",
    "unit_tests",
)
_FUSION = 20
"""Some releases of dbt Fusion give this number to a manifest with the shape of v12."""
_VERSIONS = {
    "manifest": range(7, 13),
    "run-results": range(4, 7),
    "sources": range(3, 4),
    "catalog": range(1, 2),
}


class Macro(NamedTuple):
    digest: bytes
    calls: tuple[str, ...]


@dataclass(slots=True)
class Manifest:
    project: str | None = None
    adapter: str | None = None
    nodes: dict[str, Node] = field(default_factory=dict)
    macros: dict[str, Macro] = field(default_factory=dict)


def read_manifest(file: TextIO, place: str, *, code: bool = False) -> Manifest:
    """With `code`, also keep compiled SQL and what shows that a node changed."""
    stream = JsonStream(file, place)
    if stream.peek() != "{":
        raise InputError(
            f"{place} is not a dbt manifest: it is {'no JSON object' if stream.peek() else 'empty'}."
        )
    manifest, metadata, groups = Manifest(), None, {}
    problems: list[str] = []
    sections: set[str] = set()
    unlisted: list[Node] = []
    parents: dict[str, tuple[str, ...]] = {}
    for section in stream.members():
        if section == "metadata":
            require_version(metadata := stream.value(), "manifest", place)
        elif section == "groups":
            groups = mapping(stream.value())
        elif stream.peek() != "{":
            if stream.value() and section in _NODE_SECTIONS:
                problems.append(f'"{section}" is not an object')
        elif section in _NODE_SECTIONS:
            sections.add(section)
            problems += _read_nodes(stream, manifest.nodes, unlisted, code)
        elif section == "parent_map" and (unlisted or not sections):
            parents = {id_: texts(stream.value()) for id_ in stream.members()}
        elif section == "macros" and code:
            manifest.macros = {name: _macro(stream.value()) for name in stream.members()}
        else:
            stream.skip()
    stream.finish()
    # The version may come last, and a wrong version is a more useful error than a malformed node.
    require_version(metadata, "manifest", place)
    if problems or "nodes" not in sections:
        raise InputError(f"{place} is malformed: {problems[0] if problems else 'it has no nodes'}.")
    for node in unlisted:
        node.parents = parents.get(node.id, ())
    manifest.project = label(mapping(metadata).get("project_name"))
    manifest.adapter = label(mapping(metadata).get("adapter_type"))
    owners = {
        text(mapping(group).get("name")): owner_of(mapping(group).get("owner")) for group in groups.values()
    }
    for node in manifest.nodes.values():
        if node.group and not node.owner:
            node.owner = owners.get(node.group)
    return manifest


def _read_nodes(stream: JsonStream, nodes: dict[str, Node], unlisted: list[Node], code: bool) -> list[str]:
    """Return the problems. A node that does not list its parents is added to `unlisted`, to get them later."""
    problems = []
    for unique_id in stream.members():
        raw = stream.value()
        try:
            if not isinstance(raw, dict):
                raise ValueError("it is not an object")
            node = nodes[unique_id] = read_node(unique_id, raw, code=code)
            if node.type not in ("seed", "source") and "nodes" not in (raw.get("depends_on") or ()):
                unlisted.append(node)
        except ValueError as error:
            problems.append(f"{unique_id[:200]}: {error}")
    return problems


def _macro(raw: Any) -> Macro:
    source = (text(mapping(raw).get("macro_sql")) or "").encode(errors="replace")
    return Macro(hashlib.sha256(source).digest(), texts(mapping(raw, "depends_on").get("macros")))


def require_version(metadata: Any, kind: str, label: str) -> None:
    url = text(mapping(metadata).get("dbt_schema_version")) or ""
    match = re.search(r"(?<![\w-])([\w-]+)/v(\d{1,6})(?:\.json|/[\w.]+)?$", url)
    if not match:
        raise InputError(f"{label} is not a dbt {kind} file: it has no metadata.dbt_schema_version.")
    if match[1] != kind:
        raise InputError(f"{label} is a dbt {match[1]} file, not a {kind} file. Give dbt's target folder.")
    versions = _VERSIONS[kind]
    if int(match[2]) not in versions and (kind, int(match[2])) != ("manifest", _FUSION):
        supported = f"v{versions[0]} to v{versions[-1]}" if len(versions) > 1 else f"v{versions[0]}"
        supported += f", and Fusion's v{_FUSION}" * (kind == "manifest")
        raise InputError(f"{label} has {kind} schema v{match[2]}. DataQ reads {supported}.")

"""A Dagster asset's dependencies and metadata, from its definition or from one materialization."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from dataq_platform.catalog.asset import Description
from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.naming import from_uri, rules_for, stored_form
from dataq_platform.catalog.table_claims import TableClaim
from dataq_platform.errors import InputError
from dataq_platform.lineage.edge import Edge
from dataq_platform.sources.openlineage.emit.activity import Columns

ASSET = "dataq/asset"
"""Metadata that gives an asset's identity, as `NAMESPACE#NAME`."""
INPUTS = "dataq/inputs"
COLUMN_SCHEMA = "dagster/column_schema"
COLUMN_LINEAGE = "dagster/column_lineage"
_Key = str


class ColumnSource(NamedTuple):
    key: _Key
    upstream: str
    downstream: str


@dataclass(frozen=True, slots=True, kw_only=True)
class DagsterAsset:
    key: _Key
    parents: tuple[_Key, ...] = ()
    identity: AssetId | None = None
    owner: str | None = None
    description: str | None = None
    tags: tuple[str, ...] | None = None
    columns: Columns = ()
    column_sources: tuple[ColumnSource, ...] = ()
    inputs: tuple[AssetId, ...] = ()
    claim: TableClaim = field(default_factory=TableClaim)

    def mentioned(self) -> set[_Key]:
        return {self.key, *self.parents, *(source.key for source in self.column_sources)}

    def edges(self, names: Mapping[_Key, AssetId]) -> list[Edge]:
        own = names[self.key]
        return [
            *(Edge(names[parent], own) for parent in self.parents),
            *(Edge(outside, own) for outside in self.inputs),
            *(Edge(names[s.key], own, (s.upstream, s.downstream)) for s in self.column_sources),
        ]

    def describe(self, name: AssetId, lake: str) -> Description:
        return Description(
            name,
            source_owner=self.owner,
            description=self.description,
            tags=self.tags,
            # A lake table's columns are recorded when it is written.
            columns=None if name.namespace == lake else self.columns or None,
            dagster_key=self.key,
        )


def declared_identity(value: object) -> AssetId | None:
    namespace, _, name = value.partition("#") if isinstance(value, str) else ("", "", "")
    return stored_form(AssetId(namespace, name)) if namespace and name else None


def declared_inputs(value: object, root: Path) -> tuple[AssetId, ...]:
    """Read `dataq/inputs`: one or a list of `NAMESPACE#NAME`, URIs, and paths from the project's folder."""
    entries = [] if value is None else value if isinstance(value, list | tuple) else [value]
    for entry in entries:
        if not (isinstance(entry, str) and entry.strip()) or entry[0] == "#" or entry[-1] == "#":
            raise InputError(f"{INPUTS} takes a list of NAMESPACE#NAME, URIs or paths, each as text.")
    return tuple(
        (not entry.startswith(("/", "./")) and declared_identity(entry)) or file_identity(entry, root)
        for entry in entries
    )


def file_identity(location: str, root: Path) -> AssetId:
    is_uri = "://" in location or location.startswith(("file:", "dbfs:"))
    asset = from_uri(location if is_uri else os.path.normpath(root / location))
    if asset is None:
        raise InputError(
            f"{INPUTS} has an entry that is not a URI or path. Write one such as s3://bucket/key."
        )
    return stored_form(asset)


def table_claim(metadata: Mapping[str, object]) -> TableClaim:
    def text(name: str) -> str | None:
        value = metadata.get(name)
        return value if isinstance(value, str) and value else None

    # dagster-dbt's events carry the id under a bare name, beside the invocation's.
    dbt_id = text("dagster_dbt/unique_id") or (text("invocation_id") and text("unique_id"))
    table_name = text("dagster/table_name") or text("dagster/relation_identifier")
    engine = text("dagster/storage_kind")
    if table_name:
        # dagster-duckdb's events name no engine. Its rule leaves `database.schema.table` as it is.
        table_name = rules_for(engine or "duckdb").dagster_table(table_name)
    return TableClaim(dbt_id, table_name, engine if dbt_id or table_name else None)

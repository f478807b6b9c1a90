"""Dagster's assets as DataQ's: their identities, and the edges between them."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import dagster as dg

from dataq_platform.actions.project import Project
from dataq_platform.catalog.asset import Description
from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.lookup import by_dagster_key
from dataq_platform.defs.io_manager import DuckLakeIOManager
from dataq_platform.defs.partitions import plain
from dataq_platform.errors import InputError
from dataq_platform.lake.names import TableName
from dataq_platform.lineage.edge import Edge, Reading

ASSET = "dataq/asset"
"""Metadata that gives an asset's identity, as `NAMESPACE#NAME`."""
_INPUT_TAG = "dagster/input_data_version/"


def lake_tables(definitions: dg.Definitions) -> dict[dg.AssetKey, TableName]:
    """Return the table of each asset that the lake stores, and refuse two keys for one table."""
    resources = definitions.resources or {}
    keys: dict[str, dg.AssetKey] = {}
    tables = {}
    for key in _stored_keys(definitions.assets or (), resources):
        table = tables[key] = TableName.from_key(key.path)
        if (first := keys.setdefault(table.key, key)) != key:
            names = f'"{first.to_user_string()}" and "{key.to_user_string()}"'
            raise InputError(f"The assets {names} would both be the lake table {table}. Rename one.")
    return tables


def _stored_keys(assets: Any, resources: Mapping[str, Any]) -> Iterator[dg.AssetKey]:
    for asset in assets:
        if isinstance(asset, dg.AssetsDefinition) and asset.is_materializable:
            for output, key in asset.keys_by_output_name.items():
                manager = {**resources, **asset.resource_defs}.get(
                    asset.get_io_manager_key_for_asset_key(key)
                )
                kind: type = getattr(manager, "configurable_resource_cls", None) or type(manager)
                returns = not asset.node_def.output_def_named(output).dagster_type.is_nothing
                if returns and issubclass(kind, DuckLakeIOManager):
                    yield key


def declared_identity(metadata: Mapping[str, Any]) -> AssetId | None:
    namespace, _, name = str(plain(metadata.get(ASSET, ""))).partition("#")
    return AssetId(namespace, name) if namespace and name else None


class Graph:
    """This code location's assets, and the identity of any asset key."""

    def __init__(self, project: Project, repository: dg.RepositoryDefinition) -> None:
        self.project = project
        self.assets = repository.asset_graph
        held = dg.Definitions(
            assets=list(self.assets.assets_defs), resources=repository.get_top_level_resources()
        )
        self.tables = lake_tables(held)
        self._own = {key: project.lake.asset(table) for key, table in self.tables.items()}
        for node in self.assets.asset_nodes:
            if declared := declared_identity(node.metadata):
                self._own[node.key] = declared

    def defines(self, key: dg.AssetKey) -> bool:
        return self.assets.has(key) and self.assets.get(key).is_executable

    def identities(self, keys: Collection[dg.AssetKey]) -> dict[dg.AssetKey, AssetId]:
        """Name keys by this location's definitions, else as they were last seen, else as plain Dagster assets."""
        foreign = [key.to_user_string() for key in keys if key not in self._own]
        seen = {}
        if foreign:
            with self.project.database.connection() as db:
                seen = by_dagster_key(db, foreign)
        return {
            key: self._own.get(key) or seen.get(key.to_user_string()) or self.plain_identity(key)
            for key in keys
        }

    def plain_identity(self, key: dg.AssetKey) -> AssetId:
        return AssetId(f"dagster://{self.project.config.project}", key.to_user_string())

    def reading(self) -> Reading:
        """Describe this location's assets and their dependencies. DataQ's own assets are left out."""
        nodes = [node for node in self.assets.asset_nodes if node.key.path[0] != "dataq"]
        names = self.identities(self.assets.get_all_asset_keys())
        return Reading(
            origin=f"dagster:{self.project.config.project}",
            assets=tuple(
                Description(
                    names[node.key],
                    source_owner=node.owners[0] if node.owners else "" if node.is_executable else None,
                    description=node.description,
                    tags=tuple(f"{tag}={value}" if value else tag for tag, value in node.tags.items())
                    or None,
                    dagster_key=node.key.to_user_string(),
                )
                for node in sorted(nodes, key=lambda node: node.key)
            ),
            edges=tuple(
                Edge(names[parent], names[node.key]) for node in nodes for parent in node.parent_keys
            ),
        )

    def read_materialization(self, event: dg.AssetMaterialization, location: str) -> tuple[AssetId, Reading]:
        """Name what was materialized, and take from the event what this location's own graph does not say."""
        key, tags = event.asset_key, event.tags or {}
        parents = [
            dg.AssetKey.from_user_string(t.removeprefix(_INPUT_TAG)) for t in tags if t.startswith(_INPUT_TAG)
        ]
        parents = [] if self.defines(key) else parents
        names = self.identities([key, *parents])
        asset = declared_identity(event.metadata) or names[key]
        return asset, Reading(
            origin=f"dagster:{location}",
            scope=key.to_user_string(),
            assets=tuple(
                Description(name, dagster_key=known.to_user_string())
                for known, name in (names | {key: asset}).items()
            ),
            edges=tuple(Edge(names[parent], asset) for parent in parents),
            aliases=((names[key], asset),) if names[key] == self.plain_identity(key) != asset else (),
            # An event that was reported without a run says nothing of inputs.
            complete="dagster/code_version" in tags,
        )

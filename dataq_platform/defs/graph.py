"""Dagster's assets as DataQ's: their identities, and the edges between them."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

import dagster as dg

from dataq_platform.catalog.asset import Description
from dataq_platform.catalog.identity import AssetId
from dataq_platform.core.suites import suite_asset
from dataq_platform.defs.io_manager import DuckLakeIOManager
from dataq_platform.defs.metadata import from_definition
from dataq_platform.defs.partitions import metadata_value
from dataq_platform.defs.suites import Suites
from dataq_platform.errors import InputError
from dataq_platform.lake.names import TableName
from dataq_platform.lineage.edge import Edge, EdgeReport
from dataq_platform.project import Project
from dataq_platform.sources.dagster.asset import ASSET, DagsterAsset, declared_identity
from dataq_platform.sources.dagster.graph import (
    OTHER,
    OWN,
    default_identity,
    parents_scope,
    stored_identities,
    written_scope,
)
from dataq_platform.sources.dagster.lake_queries import QueryLineage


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


class DagsterGraph:
    """This code location's assets, and the identity of any asset key.

    If the repository has only the outline of the suites, pass these as `suites`.
    """

    def __init__(
        self, project: Project, repository: dg.RepositoryDefinition, suites: Suites | None = None
    ) -> None:
        self.project = project
        self.assets = repository.asset_graph
        definitions = dg.Definitions(
            assets=list(self.assets.assets_defs), resources=repository.get_top_level_resources()
        )
        self.tables = lake_tables(definitions)
        self.checks = set(self.assets.asset_check_keys)
        self.origin = f"dagster:{project.config.project}"
        self._defined = [from_definition(node, project.root) for node in self.assets.asset_nodes]
        self._own = {key.to_user_string(): project.lake.asset(table) for key, table in self.tables.items()}
        for check in self.assets.asset_check_keys:  # A suite's table may be written by another location.
            if named := declared_identity(
                metadata_value(self.assets.get_check_spec(check).metadata.get(ASSET))
            ):
                self._own.setdefault(check.asset_key.to_user_string(), named)
        self.suite_keys = {suite.name: suites.key(suite) for suite in suites.all} if suites else {}
        for suite in project.config.targeted_suites:
            if key := self.suite_keys.get(suite.name):
                self.checks.update(dg.AssetCheckKey(key, check.dagster_name) for check in suite.checks)
                self._own.setdefault(key.to_user_string(), suite_asset(project, suite))
        for asset in self._defined:
            if asset.identity:
                self._own[asset.key] = asset.identity
            elif asset.key in self._own and asset.claim.is_other_than(self._own[asset.key]):
                # An asset with no return annotation only seems to be in the lake: its metadata names another table.
                del self._own[asset.key]

    def defines(self, key: dg.AssetKey) -> bool:
        return self.assets.has(key) and self.assets.get(key).is_executable

    def identities(self, keys: Collection[dg.AssetKey]) -> dict[dg.AssetKey, AssetId]:
        names = self.names({key.to_user_string() for key in keys})
        return {key: names[key.to_user_string()] for key in keys}

    def names(self, keys: Collection[str]) -> dict[str, AssetId]:
        """Map keys to identities: by this location's definitions, else as last stored, else as plain assets."""
        names = {key: self._own[key] for key in keys if key in self._own}
        if foreign := [key for key in keys if key not in names]:
            with self.project.database.connection() as db:
                names |= stored_identities(db, self.project, foreign)
        return names

    def plain_identity(self, key: dg.AssetKey) -> AssetId:
        return default_identity(self.project, key.to_user_string())

    def user_assets(self) -> tuple[list[DagsterAsset], dict[str, AssetId]]:
        """Return this location's assets without DataQ's own, and the identity of each key that they mention."""
        assets = sorted((a for a in self._defined if a.key.partition("/")[0] != "dataq"), key=lambda a: a.key)
        return assets, self.names({key for asset in assets for key in asset.mentioned()})

    def edge_reports(
        self,
        reported: DagsterAsset,
        names: Mapping[str, AssetId],
        location: str,
        derived: QueryLineage,
        *,
        complete: bool,
    ) -> list[EdgeReport]:
        """Return the assets and edges that a materialization reports. `names` has the identity of each key in it."""
        own = self.defines(dg.AssetKey.from_user_string(reported.key))
        origin, side = (self.origin, OWN) if own else (f"dagster:{location}", OTHER)
        known, asset = names[reported.key], reported.identity or names[reported.key]
        written = EdgeReport(
            origin,
            written_scope(side, reported.key),
            assets=(reported.describe(asset, self.project.config.lake_namespace),),
            edges=(*replace(reported, parents=()).edges({**names, reported.key: asset}), *derived.edges),
            aliases=((known, asset),)
            if known == default_identity(self.project, reported.key) != asset
            else (),
            complete=complete and derived.whole,
        )
        if own:
            return [written]
        parents = EdgeReport(
            origin,
            parents_scope(side, reported.key),
            assets=tuple(
                Description(names[key], dagster_key=key) for key in reported.parents if key != reported.key
            ),
            edges=tuple(Edge(names[key], asset) for key in reported.parents),
            complete=complete,
        )
        return [written, parents]

"""Working out what a change would reach: from assets or their columns, or from two dbt manifests."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from dataq_platform.catalog.asset import normalize_owner
from dataq_platform.catalog.dbt_nodes import find_nodes, tests_on
from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.lookup import find, find_identities, find_identity, load_assets
from dataq_platform.config.lineage import DbtSource
from dataq_platform.core.suites import suite_asset
from dataq_platform.errors import InputError, NotFoundError, did_you_mean
from dataq_platform.lineage.extent import Extent
from dataq_platform.lineage.impact import Affected, Change, Impact
from dataq_platform.lineage.walk import require_column, walk
from dataq_platform.project import Project
from dataq_platform.results.standing import checked_groups
from dataq_platform.sources.dbt.artifacts import find_artifacts
from dataq_platform.sources.dbt.changes import changed_nodes, reached_nodes
from dataq_platform.sources.dbt.graph import DbtGraph, default_namespace
from dataq_platform.sources.dbt.manifest import Manifest
from dataq_platform.sources.place import table_defaults
from dataq_platform.state.database import StateDb


def impact_of_assets(project: Project, names: Sequence[str], columns: Sequence[str] = ()) -> Impact:
    depths: dict[int, int] = {}
    reached: dict[int, set[str]] = {}
    certain: dict[int, set[str]] = {}
    truncated = False
    with project.database.connection() as db:
        starts = load_assets(db, [find(db, name).group_id for name in names])
        for start in starts.values():
            for column in columns:
                require_column(db, start, column)
            walked = walk(db, start.id, "downstream", columns=columns)
            truncated |= walked.truncated
            for group in walked.depths.keys() - starts.keys():
                depths[group] = min(walked.depths[group], depths.get(group, walked.depths[group]))
                reached[group] = reached.get(group, set()) | walked.columns[group]
                certain[group] = certain.get(group, set()) | walked.certain.get(group, set())
        extents = {group: Extent.of(reached[group], certain[group]) for group in reached}
        affected = _affected(db, project, depths | dict.fromkeys(starts, 0), extents)
    roots = _in_order([affected.pop(group) for group in starts])
    changed = tuple(Change(root.asset, None, tuple(columns), root.owner, root.has_checks) for root in roots)
    return Impact(changed, _in_order(affected.values()), truncated)


def impact_of_dbt(
    project: Project | None, old: str, new: str, name: str | None, namespace: str | None
) -> Impact:
    """Compare two manifests. In a project, continue downstream through the edges of other sources."""
    before, after = (find_artifacts(path).manifest(code=True) for path in (old, new))
    namespace = (
        namespace or (project and _namespace(project, before, name)) or default_namespace(before, "default")
    )
    old_graph, new_graph = DbtGraph(before, namespace), DbtGraph(after, namespace)
    # The old manifest is production's. The new one may name a pull request's own schema.
    assets, nodes = new_graph.assets | old_graph.assets, before.nodes | after.nodes
    changes = changed_nodes(before, after)
    checked = {check.asset for check in new_graph.checks.values()}
    tested = {assets[id_] for id_, asset in new_graph.assets.items() if asset in checked}
    changed = {}
    for id_, how in changes.items():
        asset = assets.get(id_, AssetId(f"dbt://{nodes[id_].package}", id_))
        changed[asset] = Change(
            asset, how, (), normalize_owner(nodes[id_].owner or "") or None, asset in tested
        )
    # One table can be both a seed and a source, so a change to one reaches the readers of both.
    starts = {*changes, *(id_ for id_, asset in assets.items() if asset in changed)}
    affected = {
        assets[id_]: Affected(
            assets[id_],
            depth,
            nodes[id_].kind or "table",
            normalize_owner(nodes[id_].owner or "") or None,
            assets[id_] in tested,
        )
        for id_, depth in reached_nodes(before, after, starts).items()
    }
    impact = Impact(tuple(changed[asset] for asset in sorted(changed)), _in_order(affected.values()))
    return _beyond_dbt(project, impact) if project and changed else impact


def _namespace(project: Project, manifest: Manifest, name: str | None) -> str | None:
    """Return where this dbt project's tables are, if it was ever loaded or is in dataq.yaml."""
    configured = {source.name: source for source in project.config.lineage if isinstance(source, DbtSource)}
    with project.database.connection() as db:
        tables = [id_ for id_, node in manifest.nodes.items() if node.relation]
        loaded = {n.source: n.asset.namespace for nodes in find_nodes(db, tables).values() for n in nodes}
    namespaces: Mapping[str, str | None] = loaded or {
        name: table_defaults(project, source).namespace for name, source in configured.items()
    }
    if name and name not in namespaces:
        raise NotFoundError(f'No dbt source "{name}" has these models.{did_you_mean(name, namespaces)}')
    if not name and len(set(loaded.values())) > 1:
        raise InputError(
            f"These models are in several dbt sources: {', '.join(sorted(loaded))}. Pick one with --name."
        )
    if name:
        return namespaces[name]
    distinct = set(namespaces.values())
    return distinct.pop() if len(distinct) == 1 else None


def _beyond_dbt(project: Project, impact: Impact) -> Impact:
    depths: dict[int, int] = {}
    truncated = False
    with project.database.connection() as db:
        inside = {c.asset: 0 for c in impact.changed} | {item.asset: item.depth for item in impact.affected}
        groups = {asset: stored.group_id for asset in inside if (stored := find_identity(db, asset))}
        for asset, group in groups.items():
            # Skip an asset that an earlier walk passed through, unless this path to it is shorter.
            if group not in depths or inside[asset] < depths[group]:
                walked = walk(db, group, "downstream")
                truncated |= walked.truncated
                for far, depth in ({group: 0} | walked.depths).items():
                    depths[far] = min(depth + inside[asset], depths.get(far, depth + inside[asset]))
        stored_facts = _affected(db, project, depths, {})
    affected = [stored_facts[group] for group in stored_facts.keys() - groups.values()]
    for item in impact.affected:
        facts = stored_facts.get(groups.get(item.asset, -1), item)
        affected.append(
            replace(item, owner=facts.owner or item.owner, has_checks=item.has_checks or facts.has_checks)
        )
    return Impact(impact.changed, _in_order(affected), truncated)


def _affected(
    db: StateDb, project: Project, depths: dict[int, int], extents: dict[int, Extent]
) -> dict[int, Affected]:
    # A check counts from when it is defined, whether or not it has run.
    suites = find_identities(
        db, (suite_asset(project, s) for s in project.config.targeted_suites if s.checks)
    )
    checked = checked_groups(db, depths) | {test.group_id for test in tests_on(db, depths)}
    checked |= {stored.group_id for stored in suites.values()}
    return {
        group: Affected(
            a.identity,
            depths[group],
            a.kind,
            a.owner,
            group in checked,
            extents.get(group, Extent()),
        )
        for group, a in load_assets(db, depths).items()
    }


def _in_order(affected: Iterable[Affected]) -> tuple[Affected, ...]:
    return tuple(sorted(affected, key=lambda item: (item.depth, item.asset.name, item.asset.namespace)))

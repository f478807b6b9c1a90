"""Loading a dbt project's artifacts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from dataq_platform.catalog.asset import Description
from dataq_platform.catalog.dbt_nodes import source_nodes, store_nodes
from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.lookup import find_identity, load_assets
from dataq_platform.catalog.naming import rules_for
from dataq_platform.catalog.registry import register
from dataq_platform.config.connections import object_stores
from dataq_platform.config.lineage import DbtSource
from dataq_platform.core.reconcile import EdgeChanges, reconcile
from dataq_platform.core.retire import retire_checks, retire_missing
from dataq_platform.errors import InputError, did_you_mean
from dataq_platform.incidents.system import JOB, MATERIALIZATION
from dataq_platform.lineage.edge import Edge, EdgeReport
from dataq_platform.lineage.runs import store_runs
from dataq_platform.lineage.store import edges_from
from dataq_platform.project import Project
from dataq_platform.results.health import refresh_health
from dataq_platform.results.history import add_queries
from dataq_platform.results.result import Result
from dataq_platform.results.standing import live_checks
from dataq_platform.sources.builds import query_of, worth_keeping
from dataq_platform.sources.dagster.graph import join_tables
from dataq_platform.sources.dbt.artifacts import Artifacts, find_artifacts
from dataq_platform.sources.dbt.builds import end_outdated_skips, project_asset
from dataq_platform.sources.dbt.columns import ColumnLineage, column_lineage
from dataq_platform.sources.dbt.graph import DbtGraph, default_namespace
from dataq_platform.sources.dbt.outcomes import FRESHNESS, read_outcomes
from dataq_platform.sources.dbt.tables import save_tables
from dataq_platform.sources.dbt.test_identity import suite_name
from dataq_platform.sources.place import leave_placeholder, table_defaults
from dataq_platform.sources.report import LoadReport
from dataq_platform.sources.results import record_source_results
from dataq_platform.state.bookmarks import read_bookmark, write_bookmark
from dataq_platform.state.bulk import commit_in_batches
from dataq_platform.state.database import StateDb
from dataq_platform.state.heartbeat import BRIEF_SILENCE
from dataq_platform.times import now


def artifacts_of(project: Project, source: DbtSource) -> Artifacts:
    stores = object_stores(project.config.connections)
    if source.storage is not None and source.storage not in stores:
        place = f"{source.place}: " if source.place else ""
        hint = did_you_mean(source.storage, stores)
        raise InputError(f'{place}storage: there is no s3 or adls_gen2 connection "{source.storage}".{hint}')
    if source.runs and "://" in source.path + source.runs:
        raise InputError(f"{source.place}: with runs, both it and path must be on disk.")
    found = find_artifacts(source.path, None if source.storage is None else stores[source.storage])
    return found.with_newest_run(source.runs) if source.runs else found


def load_dbt(project: Project, source: DbtSource, *, named: bool = True) -> LoadReport:
    """Read every file before changing anything. Without `named`, the source is named after the dbt project."""
    started = now()
    artifacts = artifacts_of(project, source)
    manifest, catalog = artifacts.manifest(code=source.columns), artifacts.columns()
    name = source.name if named else manifest.project or source.name
    report = LoadReport(f"dbt:{name}")
    defaults = table_defaults(project, source)
    with project.database.connection() as db:
        namespace = defaults.namespace or read_bookmark(db, f"namespace:{report.origin}")
    placeholder = default_namespace(manifest, name)
    graph = DbtGraph(manifest, namespace or placeholder)
    if not namespace and not rules_for(graph.namespace).is_global:
        report.notes.append(
            f"Its tables are in {graph.namespace}. Give a namespace to join them to other sources'."
        )
    outcomes = read_outcomes(graph, name, artifacts.document("run-results"), artifacts.document("sources"))
    results = _with_sql(artifacts, outcomes.results)
    columns = column_lineage(graph, catalog, artifacts.compiled) if source.columns else ColumnLineage()
    edges = graph.edges()
    report.read.update(assets=len(set(graph.assets.values())), edges=len(edges), tests=len(graph.checks))
    report.complain(outcomes.problems + columns.problems)
    if columns.uncompiled:
        report.notes.append(
            f"{len(columns.uncompiled)} models have no compiled SQL. `dbt compile` writes it."
        )
    if failed := [run.asset.name for run in outcomes.runs if not run.succeeded]:
        report.notes.append(f"{len(failed)} models failed to build, such as {failed[0]}.")
    defined = {(check.asset, check.name) for check in graph.checks.values()}
    # A test that reads no table is on the project itself.
    described = [Description(asset, kind="job") for asset, _ in defined if asset.namespace != graph.namespace]
    failed_jobs = {r.asset for r in outcomes.builds if r.status.is_failure and r.check.startswith(JOB)}
    described += [Description(asset, kind="job") for asset in failed_jobs]
    described += graph.descriptions(catalog, defaults.env)
    defined |= {
        (asset, FRESHNESS) for id_, asset in graph.assets.items() if graph.nodes[id_].type == "source"
    }

    def store_edges(db: StateDb) -> EdgeChanges:
        earlier = _earlier_columns(db, report.origin, edges, columns.uncompiled)
        aliases = _from_placeholder(db, name, placeholder, graph)
        changes = reconcile(
            db, [EdgeReport(report.origin, edges=(*edges, *columns.edges, *earlier), aliases=aliases)]
        )
        write_bookmark(db, f"namespace:{report.origin}", namespace)
        return changes

    def store_project(db: StateDb) -> None:
        _retire_removed(db, name, defined, started)
        tests_before, tables_before = _tests(db, name), _tables(db, name)
        store_nodes(db, name, graph.catalog_nodes())
        _retire_builds(db, name, graph, tables_before - _tables(db, name))
        refresh_health(db, {group for group, _ in tests_before ^ _tests(db, name)})

    def store_results(db: StateDb) -> LoadReport:
        end_outdated_skips(db, builds := worth_keeping(db, outcomes.builds))
        record_source_results(db, project.config, results + builds, recorded := LoadReport(report.origin))
        add_queries(db, [result for result in results if result.query])
        write_bookmark(db, f"loaded:{report.origin}", artifacts.stamp)
        return recorded

    # In short steps, so that no asset is locked for long. Each can be repeated, and the last marks the load as done.
    commit = project.database.commit
    with project.database.lock(report.origin, silence=BRIEF_SILENCE):
        with project.database.connection() as db:
            described = list(_clear_removed_owners(db, name, described))
        commit_in_batches(project.database, register, described)
        report.count_changes(commit(store_edges))
        commit(store_project)
        commit(
            join_tables
        )  # Before the results, so that a failure which Dagster has reported is the same incident.
        commit_in_batches(project.database, store_runs, outcomes.runs)
        report.add(commit(store_results))
    if source.external_assets:
        save_tables(project, name, graph)
    return report


def _from_placeholder(
    db: StateDb, source: str, placeholder: str, graph: DbtGraph
) -> tuple[tuple[AssetId, AssetId], ...]:
    origin = f"dbt:{source}"
    # A global namespace, such as BigQuery's, is real and not a placeholder.
    if (
        placeholder == graph.namespace
        or rules_for(placeholder).is_global
        or read_bookmark(db, f"namespace:{origin}")
    ):
        return ()
    earlier = {node.asset.name for node in source_nodes(db, source) if node.asset.namespace == placeholder}
    return leave_placeholder(db, origin, placeholder, (a for a in graph.assets.values() if a.name in earlier))


def _retire_removed(db: StateDb, source: str, defined: set[tuple[AssetId, str]], started: datetime) -> None:
    live = live_checks(db, [suite_name(source)])
    running, names = {check.name for check in live}, {name for _, name in defined}
    # OpenLineage may report a test under a table name that has no alias to the manifest's. Keep those too.
    own = {node.group_id for node in source_nodes(db, source)}
    elsewhere = [check for check in live if check.group_id not in own and check.name in names]
    assets = load_assets(db, [check.group_id for check in elsewhere])
    kept = {(assets[c.group_id].identity, c.name) for c in elsewhere if assets[c.group_id].kind != "job"}
    retire_missing(db, [suite_name(source)], kept | {c for c in defined if c[1] in running}, before=started)


def _earlier_columns(db: StateDb, origin: str, edges: Sequence[Edge], models: set[AssetId]) -> list[Edge]:
    """Return the stored edges into models that were not compiled this time, so that they are kept."""
    pairs = {(edge.upstream, edge.downstream) for edge in edges if edge.downstream in models}
    return [e for e in edges_from(db, origin) if (e.upstream, e.downstream) in pairs] if pairs else []


def _clear_removed_owners(db: StateDb, source: str, described: list[Description]) -> Iterator[Description]:
    """Clear the owners that this source set earlier and no longer names. Other sources' owners stay."""
    lost = {node.asset for node in source_nodes(db, source) if node.owner}
    lost -= {d.asset for d in described if d.source_owner}
    return (replace(d, source_owner="") if d.asset in lost else d for d in described)


def _tests(db: StateDb, source: str) -> set[tuple[int, str]]:
    return {(node.group_id, node.check) for node in source_nodes(db, source) if node.check}


def _tables(db: StateDb, source: str) -> set[int]:
    return {node.group_id for node in source_nodes(db, source) if not node.check}


def _retire_builds(db: StateDb, source: str, graph: DbtGraph, removed: set[int]) -> None:
    """A model or hook that has left the project will never succeed, so its failure ends here."""
    own = find_identity(db, project_asset(graph, source))
    if not (removed or own):
        return
    gone = [
        check
        for check in live_checks(db, ["system"])
        if (check.name == MATERIALIZATION and check.group_id in removed)
        or (
            own
            and check.group_id == own.group_id
            and check.name.startswith((f"{JOB}operation.", f"{JOB}model."))
            and check.name.removeprefix(JOB) not in graph.nodes
        )
    ]
    retire_checks(db, gone)


def _with_sql(artifacts: Artifacts, results: list[Result]) -> list[Result]:
    lacking = {r.dbt_node or "" for r in results if r.query_from_artifacts and not r.query}
    found = artifacts.test_sql(lacking) if lacking else {}
    return [replace(r, query=query_of(found[r.dbt_node])) if r.dbt_node in found else r for r in results]

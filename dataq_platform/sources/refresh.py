"""Refreshing the sources and connections of dataq.yaml. A failing one has an incident until it works."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path

from dataq_platform.catalog.asset import Description
from dataq_platform.catalog.lookup import all_spellings
from dataq_platform.config.lineage import (
    BaseProviderConfig,
    DbtSource,
    EventSource,
    LineageSourceConfig,
    SqlSource,
)
from dataq_platform.config.secrets import redact
from dataq_platform.connections.protocol import open_connection
from dataq_platform.core.reconcile import reconcile
from dataq_platform.core.system_checks import incident_on_failure
from dataq_platform.errors import DataQError, InputError, UnavailableError
from dataq_platform.lineage.edge import EdgeReport
from dataq_platform.lineage.store import origins_with_old_edges
from dataq_platform.project import Project
from dataq_platform.sources.dagster.graph import default_identity
from dataq_platform.sources.dbt.load import artifacts_of, load_dbt
from dataq_platform.sources.openlineage.ingest import load_events
from dataq_platform.sources.openlineage.store import prune_events
from dataq_platform.sources.providers import open_provider
from dataq_platform.sources.query_logs.load import load_queries
from dataq_platform.sources.query_logs.load_catalog import load_catalog
from dataq_platform.sources.query_logs.translate import WINDOW
from dataq_platform.sources.report import SOURCE_CHECK, LoadReport
from dataq_platform.state.bookmarks import read_bookmark, write_bookmark
from dataq_platform.times import iso, now

_ATTEMPTS = 3
_RETRY_SECONDS = 1


def refresh_source(project: Project, source: LineageSourceConfig) -> LoadReport:
    with _refreshing(project, f"dataq/lineage/{source.name}"):
        if isinstance(source, DbtSource):
            return _load_dbt_with_retry(project, source)
        if isinstance(source, SqlSource):
            return load_queries(project, source)
        if isinstance(source, EventSource):
            return load_events(project, source.name, Path(source.path))
        return load_provider(project, source)


def refresh_connection(project: Project, name: str) -> tuple[list[LoadReport], list[Description]]:
    """Register its tables, then read its query history, unless a `sql` source in dataq.yaml does that."""
    sources = [source for source in project.config.lineage if isinstance(source, SqlSource)]
    has_own_source = any(s.name == name or (s.connection == name and not s.path) for s in sources)
    with _refreshing(project, f"dataq/catalog/{name}"):
        report, described = load_catalog(project, name)
        if has_own_source or not open_connection(project.config.connections[name]).has_query_history:
            return [report], described
        try:
            history = load_queries(project, SqlSource.model_construct(name=name, type="sql", connection=name))
        except InputError as error:
            with project.database.connection() as db:
                if read_bookmark(db, f"read_to:sql:{name}"):
                    raise
            # Many roles may not read the history. That is a failure only if it has worked before.
            report.notes.append(f"Its query history was not read: {error}")
            return [report], described
        return [report, history], described


def new_artifacts(project: Project, source: DbtSource, retry: timedelta) -> str | None:
    """Return a Dagster run key if dbt's artifacts have changed or a failed load is due for `retry`, else None."""
    name = f"dbt:{source.name}"
    try:
        stamp = artifacts_of(project, source).stamp
    except DataQError as error:
        stamp = f"unreadable: {type(error).__name__}"
    with project.database.connection() as db:
        loaded = read_bookmark(db, f"loaded:{name}")
        requested, requested_at = read_bookmark(db, f"asked:{name}") or [None, 0]
        moment = now().timestamp()
        if stamp == requested and (stamp == loaded or moment - requested_at < retry.total_seconds()):
            return None
        write_bookmark(db, f"asked:{name}", [stamp, moment])
    return f"{name}@{moment}"


def _load_dbt_with_retry(project: Project, source: DbtSource) -> LoadReport:
    """dbt writes its files in place, so try again if a file was invalid and has changed since."""
    for _ in range(_ATTEMPTS):
        stamp = artifacts_of(project, source).stamp
        try:
            return load_dbt(project, source)
        except InputError:
            time.sleep(_RETRY_SECONDS)
            if artifacts_of(project, source).stamp == stamp:
                raise
    return load_dbt(project, source)


def expire_lineage(project: Project) -> None:
    """Drop old events, and the edges of query logs that nobody loads any more."""
    with project.database.write() as db:
        origins = origins_with_old_edges(db, "sql:", WINDOW)
        reconcile(db, [EdgeReport(origin, as_of=now() - WINDOW) for origin in origins])
    with project.database.connection() as db:
        prune_events(db, project.config.openlineage.retention)


def load_provider(project: Project, source: BaseProviderConfig) -> LoadReport:
    """Pull the whole graph before storing any of it, so that a failure changes nothing."""
    report = LoadReport(f"{source.type}:{source.name}")
    with project.database.connection() as db:
        assets = all_spellings(db)
    with closing(open_provider(source)) as provider:
        graph = provider.get_graph(assets, source.depth)
    report.read.update(assets=len(graph.assets), edges=len(graph.edges))
    edges = EdgeReport(report.origin, edges=tuple(graph.edges), assets=tuple(graph.assets))
    report.count_changes(project.database.commit(lambda db: reconcile(db, [edges])))
    return report


@contextmanager
def _refreshing(project: Project, key: str) -> Iterator[None]:
    """Keep an incident on the Dagster asset `key` while the block fails, and note when it last succeeded."""
    with incident_on_failure(project, default_identity(project, key), SOURCE_CHECK):
        try:
            yield
        except DataQError:
            raise
        except Exception as error:  # One source's boundary: the other sources are still refreshed.
            raise UnavailableError(redact(f"{key} failed: {type(error).__name__}: {error}")) from error
    with project.database.connection() as db:
        write_bookmark(db, f"refreshed:{key}", iso(now()))

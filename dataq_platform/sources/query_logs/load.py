"""Loading a query log, from a file or from a warehouse's history."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from datetime import datetime, timedelta
from itertools import chain
from pathlib import Path

from dataq_platform.catalog.asset import Description
from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.lookup import namespace_columns
from dataq_platform.catalog.naming import sql_dialect
from dataq_platform.config.lineage import SqlSource
from dataq_platform.connections.protocol import open_connection
from dataq_platform.core.reconcile import reconcile
from dataq_platform.errors import InputError
from dataq_platform.lineage.edge import EdgeReport
from dataq_platform.lineage.sql import dialect_name
from dataq_platform.lineage.store import edges_from
from dataq_platform.project import Project
from dataq_platform.sources.place import leave_placeholder, moved_edges, table_defaults
from dataq_platform.sources.query_logs.files import SUFFIXES, read_queries
from dataq_platform.sources.query_logs.replay import Logged, Replay, logged_queries, save_logged
from dataq_platform.sources.query_logs.translate import WINDOW, Query, Translator
from dataq_platform.sources.reading.records import read_files
from dataq_platform.sources.report import LoadReport
from dataq_platform.state.bookmarks import read_bookmark, write_bookmark
from dataq_platform.state.database import StateDb
from dataq_platform.times import now

_HISTORY_DELAY = timedelta(hours=6)
"""A query can take an hour or so to appear in its history, so each read overlaps the last by this much."""


def load_queries(project: Project, source: SqlSource) -> LoadReport:
    report, started = LoadReport(f"sql:{source.name}"), now()
    location, placeholder = table_defaults(project, source), f"sql://{source.name}"
    # The source's edges are read, changed and written back, so only one load of it may run at a time.
    with project.database.lock(report.origin):
        with project.database.connection() as db:
            real_namespace = location.namespace or read_bookmark(db, f"namespace:{report.origin}")
            namespace = real_namespace or placeholder
            database, schema = source.database or location.database, source.default_schema or location.schema
            dialect = _dialect(source, location.dialect or sql_dialect(namespace))
            defaults = Query("", "", None, dialect, database, schema)
            translator = Translator(namespace, namespace_columns(db, namespace), defaults)
            stored, earlier = edges_from(db, report.origin), logged_queries(db, report.origin)
        replay = Replay(moved_edges(stored, placeholder, namespace))
        ends = {end for edge in stored for end in (edge.upstream, edge.downstream)}
        relocated = [AssetId(namespace, end.name) for end in ends if end.namespace == placeholder]
        logged = {
            key: row for key, row in earlier.items() if row.calls is None and row.ran_at >= started - WINDOW
        }
        if source.path:
            queries: Iterable[Query] = _from_files(Path(source.path), translator, report)
        else:
            queries = _from_history(project, source, earlier, logged, report)
        for query in queries:
            report.read["queries"] += 1
            effect, at = translator.effect(query), min(query.at or now(), now())
            if effect.error:
                report.read["unparsed"] += 1
                report.complain([f"{query.place}: in its SQL, {effect.error}"])
            if at < started - WINDOW:
                report.read[f"older than {WINDOW.days} days"] += 1
                continue
            key = _digest(query) if effect.moves else ""
            replay.apply(effect, at, query.session, again=key in earlier)
            logged |= {key: Logged(None, at)} if key else {}
        built = {edge.downstream for edge in stored}
        moved = [a for a in relocated if real_namespace and AssetId(placeholder, a.name) in built]
        written = tuple(Description(asset, env=location.env) for asset in (*moved, *replay.written))

        def store(db: StateDb) -> tuple[int, int]:
            edges = EdgeReport(
                report.origin,
                edges=tuple(replay.edges(started - WINDOW)),
                assets=written,
                aliases=leave_placeholder(db, report.origin, placeholder, relocated),
            )
            changes = reconcile(db, [edges])
            save_logged(db, report.origin, logged)
            write_bookmark(db, f"namespace:{report.origin}", real_namespace)
            write_bookmark(db, f"read_to:{report.origin}", None if source.path else started.isoformat())
            return changes

        report.count_changes(project.database.commit(store))
    if not real_namespace:
        report.notes.append(
            f"Its tables are in {namespace}. Give a namespace to join them to other sources'."
        )
    return report


def _dialect(source: SqlSource, engine: str) -> str | None:
    if source.dialect:
        return dialect_name(source.dialect)
    with suppress(InputError):
        return dialect_name(engine)
    return None


def _digest(query: Query) -> str:
    place = query.at or query.place
    return hashlib.sha256(
        f"{place}|{query.database}|{query.schema}|{query.sql}".encode(errors="replace")
    ).hexdigest()


def _from_files(path: Path, translator: Translator, report: LoadReport) -> list[Query]:
    def read(file: Path) -> list[Query | InputError]:
        items = list(read_queries(file))
        effects = (translator.effect(item) for item in items if isinstance(item, Query))
        first = next(effects, None)
        if first and all(e.error and not e.written and not e.moves for e in chain([first], effects)):
            raise InputError(
                f"{file} holds no SQL that parses: {first.error}. Is it a query log, in this dialect?"
            )
        return items

    queries = [query for file in read_files(path, SUFFIXES, read, "queries", report) for query in file]
    # Exports often list the newest first.
    return sorted(queries, key=lambda q: q.at or now()) if all(query.at for query in queries) else queries


def _from_history(
    project: Project,
    source: SqlSource,
    earlier: dict[str, Logged],
    logged: dict[str, Logged],
    report: LoadReport,
) -> Iterator[Query]:
    config = project.config.connections[source.connection or ""]
    with project.database.connection() as db:
        read_to = read_bookmark(db, f"read_to:{report.origin}")
    oldest = now() - WINDOW
    since = max(oldest, datetime.fromisoformat(read_to) - _HISTORY_DELAY) if read_to else oldest
    with closing(open_connection(config)) as connection:
        if not connection.has_query_history:
            raise InputError(
                f'A {config.type} connection keeps no query history. Give "{source.name}" the path of a log.'
            )
        history, read_at = connection.query_history(since), now()
        report.notes += history.notes
        for query in history.queries:
            at = query.ended_at
            if query.calls is not None:
                # The engine keeps no times, so a statement ran just now if its count has changed.
                before = earlier.get(query.label)
                at = before.ran_at if before and before.calls == query.calls else read_at
                logged[query.label] = Logged(query.calls, at)
            yield Query(query.sql, query.label, at, None, query.database, query.schema, query.session)

"""Registering a connection's tables and columns, the lineage of its views, and any that the engine records."""

import re
from collections.abc import Collection
from contextlib import closing
from dataclasses import replace

from sqlglot import exp

from dataq_platform.catalog.asset import Description
from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.lookup import find_identity
from dataq_platform.connections.protocol import CatalogTable, Connection, open_connection
from dataq_platform.connections.warehouse import table_of
from dataq_platform.core.reconcile import reconcile
from dataq_platform.errors import InputError
from dataq_platform.lineage.edge import Edge, EdgeReport
from dataq_platform.project import Project
from dataq_platform.sources.query_logs.translate import WINDOW, Query, Translator
from dataq_platform.sources.report import LoadReport
from dataq_platform.times import now

_NAMED_VIEWS = 5
_STARTS_WITH_CREATE = re.compile(r"(?is)(?:\s|--[^\n]*\n|/\*.*?\*/)*+create\b")


def load_catalog(project: Project, name: str) -> tuple[LoadReport, list[Description]]:
    """Register what the engine's catalog lists or, if it has none, what suites check."""
    config, report = project.config.connections[name], LoadReport(f"catalog:{name}")
    edges: list[Edge] = []
    aliases: list[tuple[AssetId, AssetId]] = []
    with closing(open_connection(config)) as connection:
        if (tables := connection.catalog()) is not None:
            namespace = connection.table_defaults().namespace or ""
            assets = [_describe(connection, namespace, table) for table in tables]
            edges = _view_edges(connection, namespace, tables, report)
            edges += _recorded_edges(connection, {edge.downstream for edge in edges}, report)
            _note_hidden_views(tables, edges, report)
        else:
            names = _discover(project, name, connection)
            kind = "file" if config.holds_files else "table"
            assets = [Description(connection.identify(table), kind=kind, env=config.env) for table in names]
            aliases = _former_identities(project, name, connection, names)
    report.read["tables"] = len(assets)
    found = EdgeReport(report.origin, edges=tuple(edges), assets=tuple(assets), aliases=tuple(aliases))
    report.count_changes(project.database.commit(lambda db: reconcile(db, [found])))
    return report, assets


def _discover(project: Project, name: str, connection: Connection) -> list[str]:
    checked = {suite.location for suite in project.config.targeted_suites if suite.connection == name}
    return sorted(connection.discover_tables(checked))


def _former_identities(
    project: Project, name: str, connection: Connection, tables: list[str]
) -> list[tuple[AssetId, AssetId]]:
    """Join each table to its stored former identity, unless another connection has a table of that name too."""
    formers = {former: table for table in tables if (former := connection.former_identity(table))}
    if formers:
        with project.database.connection() as db:
            formers = {former: table for former, table in formers.items() if find_identity(db, former)}
    own = project.config.connections[name]
    for config in project.config.connections.values():
        if formers and config is not own and config.type == own.type:
            with closing(open_connection(config)) as other:
                rivals = [t for f, t in formers.items() if f in (other.identify(t), other.former_identity(t))]
                for table in other.discover_tables(rivals):
                    if other.identify(table) != connection.identify(table):
                        formers.pop(other.former_identity(table) or other.identify(table), None)
    return [(former, connection.identify(table)) for former, table in formers.items()]


def _recorded_edges(connection: Connection, defined: Collection[AssetId], report: LoadReport) -> list[Edge]:
    """Leave out flows into the views in `defined`, whose definitions are newer than any record."""
    edges = []
    try:
        for source, target, columns, at in connection.recorded_lineage(now() - WINDOW):
            if target not in defined:
                edges.append(Edge(source, target, columns, seen_at=at))
    except InputError as error:
        report.notes.append(f"Its own record of lineage was not read: {error}")
    return edges


def _note_hidden_views(tables: list[CatalogTable], edges: list[Edge], report: LoadReport) -> None:
    traced = {edge.downstream.name for edge in edges}
    if hidden := [t.name for t in tables if t.is_view and not t.definition and t.name not in traced]:
        report.notes.append(
            f"Views whose definition this user may not see have no lineage: {', '.join(hidden[:_NAMED_VIEWS])}"
            + (f" and {len(hidden) - _NAMED_VIEWS:,} more." if len(hidden) > _NAMED_VIEWS else ".")
        )


def _describe(connection: Connection, namespace: str, table: CatalogTable) -> Description:
    return Description(
        AssetId(namespace, table.name),
        exact=connection.dialect.quotes_keep_case,
        kind="view" if table.is_view else "table",
        env=connection.env,
        description=table.comment,
        columns=table.columns or None,
    )


def _view_edges(
    connection: Connection, namespace: str, tables: list[CatalogTable], report: LoadReport
) -> list[Edge]:
    """A view may be older than any query log, so its lineage comes from its definition."""
    dialect = connection.dialect.name
    columns = {table.name: [name for name, _ in table.columns] for table in tables}
    translator = Translator(namespace, columns, Query("", "", dialect=dialect))
    edges = []
    for view in (table for table in tables if table.definition):
        database, schema = connection.view_defaults(view)
        query = Query(_create_statement(view, dialect), view.name, database=database, schema=schema)
        effect = translator.effect(query)
        report.complain([f"the view {view.name}: {effect.error}"] if effect.error else [])
        # After a rename, the stored statement still has the view's old name.
        edges += [replace(e, downstream=AssetId(namespace, view.name)) for e in effect.edges]
    return edges


def _create_statement(view: CatalogTable, dialect: str) -> str:
    """Return SQL that creates the view. Some engines store the whole statement, and some only its query."""
    definition = view.definition or ""
    if _STARTS_WITH_CREATE.match(definition):
        return definition
    name = table_of(*view.parts).sql(dialect)
    columns = ", ".join(exp.to_identifier(column, quoted=True).sql(dialect) for column, _ in view.columns)
    return f"CREATE VIEW {name} {f'({columns}) ' if columns else ''}AS {definition}"

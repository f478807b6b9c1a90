"""Edges in Postgres."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any

from dataq_platform.catalog.asset import Description, StoredAsset
from dataq_platform.catalog.groups import add_aliases
from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.locks import lock_stored
from dataq_platform.catalog.lookup import NAMED_ASSETS
from dataq_platform.catalog.registry import register
from dataq_platform.lineage.edge import ALL, Edge, EdgeReport, column_key
from dataq_platform.state.bulk import as_json, storable
from dataq_platform.state.database import RolledBackError, StateDb
from dataq_platform.state.locks import lock_names

_KEY = "origin, scope, upstream_id, downstream_id, upstream_column, downstream_column"
_LONGEST_COLUMN = 200  # Both names are part of an index entry, whose size Postgres limits.
_Rows = dict[tuple[Any, ...], dict[str, Any]]
_RECONCILE = f"""
WITH reported AS (SELECT * FROM jsonb_populate_recordset(NULL::edge, %s::jsonb)),
complete AS (SELECT * FROM jsonb_to_recordset(%s::jsonb) w(origin text, scope text, as_of timestamptz)),
deleted AS (
    DELETE FROM edge WHERE ctid = ANY(ARRAY(
        SELECT (SELECT ctid FROM edge e WHERE ({_KEY}) = (old.{_KEY.replace(", ", ", old.")})) FROM (
            SELECT e.* FROM complete w, LATERAL (
                SELECT {_KEY} FROM edge
                WHERE origin = w.origin AND scope = w.scope AND coalesce(seen_at <= w.as_of, true) OFFSET 0) e
            EXCEPT SELECT {_KEY} FROM reported) old))
    RETURNING upstream_column, upstream_id, downstream_id),
upserted AS (
    INSERT INTO edge ({_KEY}, note, influences, possible, seen_at)
    SELECT {_KEY}, new.* FROM reported r LEFT JOIN LATERAL (
        SELECT note, influences, possible, seen_at FROM edge
        WHERE ({_KEY}) = (r.{_KEY.replace(", ", ", r.")}) LIMIT 1) old ON true,
    LATERAL (SELECT old.seen_at IS NULL OR (origin, scope) IN (SELECT origin, scope FROM complete)) it(replaces),
    LATERAL (SELECT coalesce(r.note, old.note),
        CASE WHEN replaces THEN r.influences WHEN old.influences @> r.influences THEN old.influences
            ELSE ARRAY(SELECT DISTINCT unnest(old.influences || r.influences) ORDER BY 1) END,
        CASE WHEN replaces OR old.possible = '[]' THEN r.possible
            ELSE (SELECT jsonb_agg(DISTINCT p) FROM jsonb_array_elements(old.possible || r.possible) p) END,
        coalesce(greatest(r.seen_at, old.seen_at), now())) new(note, influences, possible, seen_at)
    WHERE ROW(new.*) IS DISTINCT FROM ROW(old.*)
    ON CONFLICT ({_KEY}) DO UPDATE SET (note, influences, possible, seen_at)
        = (excluded.note, excluded.influences, excluded.possible, excluded.seen_at)
    RETURNING upstream_column, upstream_id, downstream_id, xmax = 0 AS new)
SELECT (SELECT count(*) FROM upserted WHERE new AND upstream_column = '') AS added,
       (SELECT count(*) FROM deleted WHERE upstream_column = '') AS removed,
       ARRAY(SELECT unnest(ARRAY[upstream_id, downstream_id]) FROM upserted WHERE new AND upstream_column = ''
             UNION SELECT unnest(ARRAY[upstream_id, downstream_id]) FROM deleted WHERE upstream_column = '') AS ends
"""
_HAS_EDGE = """EXISTS (SELECT FROM (SELECT id FROM asset WHERE group_id = own.group_id OFFSET 0) a, LATERAL (
    SELECT FROM edge WHERE {0}_id = a.id AND {0}_column = ''
        AND (SELECT group_id FROM asset WHERE id = {1}_id) <> own.group_id LIMIT 1) e OFFSET 0)"""
_MARK_LINKED = f"""
UPDATE asset_group g SET linked = now.linked FROM (
    SELECT group_id, {_HAS_EDGE.format("upstream", "downstream")}
        OR {_HAS_EDGE.format("downstream", "upstream")} AS linked
    FROM (SELECT DISTINCT group_id FROM asset WHERE id = ANY(%s::bigint[])) own OFFSET 0) now
WHERE g.id = now.group_id AND g.linked <> now.linked
"""


def scope_lock(origin: str, scope: str) -> str:
    """Return the name of the lock on a scope's edges."""
    return f"edges {origin} {scope}"


def store_edge_reports(db: StateDb, reports: Sequence[EdgeReport]) -> tuple[int, int]:
    """Write the edges that differ from each report in its scope. Return how many table edges were added and removed."""
    lock_names(db, (scope_lock(r.origin, r.scope) for r in reports if r.edges or r.complete))
    mentioned = {end for r in reports for edge in r.edges for end in (edge.upstream, edge.downstream)}
    mentioned |= {end for r in reports for pair in r.aliases for end in pair}
    described = [asset for report in reports for asset in report.assets]
    stored = register(db, [*described, *(Description(asset, external=True) for asset in sorted(mentioned))])
    aliases: dict[str, list[tuple[int, int]]] = defaultdict(list)
    rows: dict[tuple[str, str], _Rows] = defaultdict(dict)
    complete: dict[tuple[str, str], datetime | None] = {}
    for report in reports:
        aliases[report.origin] += [(stored[a].id, stored[b].id) for a, b in report.aliases]
        scope = (report.origin, report.scope)
        if report.complete:
            rows[scope], complete[scope] = {}, report.as_of
        _add_rows(rows[scope], report, stored)
    for origin, pairs in aliases.items():
        add_aliases(db, pairs, origin)
    edges = as_json([row for scope in rows.values() for row in scope.values()])
    scopes = as_json([{"origin": o, "scope": s, "as_of": as_of} for (o, s), as_of in complete.items()])
    counts = db.execute(_RECONCILE, [edges, scopes]).fetchall()[0]
    mark_linked(db, counts.ends)
    if not db.locked.issuperset(counts.ends):
        raise RolledBackError("An asset was deleted while an edge to it was added. Try again.")
    return counts.added, counts.removed


def mark_linked(db: StateDb, asset_ids: Collection[int]) -> None:
    """Recompute `linked`, the flag that says whether an asset has an edge to another asset."""
    if asset_ids:
        lock_stored(db, asset_ids)
        db.execute(_MARK_LINKED, [list(asset_ids)])


def _add_rows(rows: _Rows, report: EdgeReport, stored: dict[AssetId, StoredAsset]) -> None:
    def row(edge: Edge, *key: Any) -> dict[str, Any]:
        if key not in rows:
            values = zip(_KEY.split(", "), (report.origin, report.scope, *key), strict=True)
            rows[key] = dict(values, note=None, influences=[], possible=[], seen_at=edge.seen_at)
        if edge.seen_at:
            rows[key]["seen_at"] = max(edge.seen_at, rows[key]["seen_at"] or edge.seen_at)
        return rows[key]

    for edge in report.edges:
        upstream, downstream = stored[edge.upstream].id, stored[edge.downstream].id
        columns = [storable(name[:_LONGEST_COLUMN]) for name in edge.columns or ("", "")]
        edge_row = None
        if upstream != downstream:
            # A column edge across two tables implies their table edge.
            edge_row = row(edge, upstream, downstream, "", "")
            if edge.possible:
                edge_row["possible"] = sorted({*edge_row["possible"], *edge.possible})
            if edge.influences:
                edge_row["influences"] = sorted({*edge_row["influences"], *edge.influences})
        if all(columns) and (upstream, columns[0]) != (downstream, columns[1]):
            edge_row = row(edge, upstream, downstream, *columns)
        if edge_row and edge.note:
            edge_row["note"] = edge.note


def edges_from(db: StateDb, origin: str) -> list[Edge]:
    """Return one source's edges, of tables and of columns, under the names that it gave."""
    rows = db.execute(
        """SELECT u.namespace un, u.name u, d.namespace dn, d.name d, upstream_column, downstream_column, note,
               influences, seen_at, possible
           FROM edge JOIN asset u ON u.id = upstream_id JOIN asset d ON d.id = downstream_id
           WHERE origin = %s ORDER BY 2, 4, 1, 3, 5, 6, seen_at""",
        [origin],
    )
    return [
        Edge(
            AssetId(un, u),
            AssetId(dn, d),
            (uc, dc) if uc else None,
            note,
            tuple(influences),
            origin,
            at,
            tuple(map(tuple, possible)),
        )
        for un, u, dn, d, uc, dc, note, influences, at, possible in map(tuple, rows)
    ]


def list_edges(db: StateDb, *, columns: bool = False, among: Collection[int] | None = None) -> list[Edge]:
    """Return the table edges or the column edges, with aliases applied; with `among`, those inside these groups."""
    source, inside = "edge", ""
    if among is not None:  # By index, so that the cost follows these groups and not the graph.
        source = """unnest(%(ids)s::bigint[]) wanted(id),
            LATERAL (SELECT id FROM asset WHERE group_id = wanted.id OFFSET 0) own,
            LATERAL (SELECT * FROM edge WHERE upstream_id = own.id OFFSET 0) edge"""
        inside = "AND d.group_id = ANY(%(ids)s::bigint[])"
    rows = db.execute(
        f"""SELECT ug.namespace un, ug.name u, dg.namespace dn, dg.name d, upstream_column, downstream_column, origin,
                max(note), array_remove(array_agg(DISTINCT influence), NULL)
            FROM {source} LEFT JOIN unnest(influences) influence ON true
            JOIN asset u ON u.id = upstream_id JOIN asset_group ug ON ug.id = u.group_id
            JOIN asset d ON d.id = downstream_id JOIN asset_group dg ON dg.id = d.group_id
            WHERE (upstream_column <> '') = %(columns)s
                AND (ug.id, upstream_column) <> (dg.id, downstream_column) {inside}
            GROUP BY 1, 2, 3, 4, 5, 6, 7 ORDER BY 2, 4, 1, 3, 5, 6, 7""",
        {"columns": columns, "ids": list(set(among or ()))},
    )
    edges: dict[tuple[str, ...], Edge] = {}
    for un, u, dn, d, uc, dc, origin, note, influences in map(tuple, rows):
        edge = Edge(
            AssetId(un, u), AssetId(dn, d), (uc, dc) if columns else None, note, tuple(influences), origin
        )
        edges.setdefault((un, u, dn, d, column_key(uc), column_key(dc), origin), edge)
    return list(edges.values())


def groups_with_lineage(db: StateDb) -> set[int]:
    return {row.id for row in db.execute("SELECT id FROM asset_group WHERE linked")}


def linked_columns(db: StateDb, group_id: int) -> set[str]:
    """Return the asset's columns that an edge names."""
    rows = db.execute(
        """SELECT unnest(influences || upstream_column) AS name
           FROM asset a JOIN edge ON upstream_id = a.id WHERE a.group_id = %(group)s
           UNION SELECT downstream_column FROM asset a JOIN edge ON downstream_id = a.id
           WHERE a.group_id = %(group)s
           UNION SELECT jsonb_array_elements(possible) ->> 0 FROM asset a JOIN edge ON upstream_id = a.id
           WHERE a.group_id = %(group)s""",
        {"group": group_id},
    )
    return {row.name for row in rows if row.name not in ("", ALL)}


def edges_into(db: StateDb, assets: Collection[AssetId], prefix: str) -> dict[AssetId, list[Edge]]:
    """Return the edges into each asset, under any of its names, whose origin starts with `prefix`."""
    rows = db.execute(
        f"""SELECT a.namespace, a.name, e.* FROM {NAMED_ASSETS}, LATERAL (
                SELECT u.namespace AS from_namespace, u.name AS from_name, upstream_column, downstream_column,
                    array_remove(array_agg(DISTINCT influence), NULL) AS influences
                FROM asset d JOIN edge ON downstream_id = d.id JOIN asset u ON u.id = upstream_id
                    LEFT JOIN unnest(edge.influences) influence ON true
                WHERE d.group_id = a.group_id AND starts_with(origin, %s)
                GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4) e""",
        [as_json(list(assets)), prefix],
    )
    edges = defaultdict(list)
    for row in rows:
        asset, upstream = AssetId(row.namespace, row.name), AssetId(row.from_namespace, row.from_name)
        columns = (row.upstream_column, row.downstream_column) if row.upstream_column else None
        edges[asset].append(Edge(upstream, asset, columns, influences=tuple(row.influences)))
    return edges


def scopes_of(db: StateDb, origin: str) -> set[str]:
    return {row.scope for row in db.execute("SELECT DISTINCT scope FROM edge WHERE origin = %s", [origin])}


def origins_with_old_edges(db: StateDb, prefix: str, age: timedelta) -> list[str]:
    query = "SELECT DISTINCT origin FROM edge WHERE starts_with(origin, %s) AND seen_at < now() - %s"
    return [row.origin for row in db.execute(query, [prefix, age])]


def edge_rows_between(db: StateDb, upstream: int | None, downstream: int | None) -> list[Any]:
    """Return the rows of `edge` from one alias group to another, table edges first."""
    return db.execute(
        """SELECT e.* FROM asset u JOIN edge e ON upstream_id = u.id JOIN asset d ON d.id = downstream_id
           WHERE u.group_id = %s AND d.group_id = %s ORDER BY upstream_column""",
        [upstream, downstream],
    ).fetchall()


def linked_group_pairs(db: StateDb) -> list[tuple[int, int]]:
    """Return each upstream and downstream alias group that a table edge joins."""
    return db.execute(
        """SELECT DISTINCT u.group_id AS a, d.group_id AS b FROM edge JOIN asset u ON u.id = upstream_id
           JOIN asset d ON d.id = downstream_id WHERE upstream_column = '' AND u.group_id <> d.group_id"""
    ).fetchall()


def outputs_of(db: StateDb, origin: str, scope: str) -> list[AssetId]:
    rows = db.execute(
        """SELECT DISTINCT namespace, name FROM edge JOIN asset ON id = downstream_id
           WHERE origin = %s AND scope = %s""",
        [origin, scope],
    )
    return [AssetId(*row) for row in rows]


def scopes_touching(db: StateDb, asset_id: int) -> list[tuple[str, str]]:
    """Return the origin and scope of each edge into or out of an asset."""
    query = "SELECT DISTINCT origin, scope FROM edge WHERE upstream_id = %s OR downstream_id = %s"
    return [(row.origin, row.scope) for row in db.execute(query, [asset_id, asset_id])]


def known_jobs(db: StateDb) -> list[tuple[str, str]]:
    """Return the origin and name of each OpenLineage job that has or had edges."""
    query = """SELECT origin, scope FROM edge WHERE starts_with(origin, 'openlineage:')
               UNION SELECT origin, job FROM lineage_job"""
    return [(row.origin, row.scope) for row in db.execute(query)]


def close_job(db: StateDb, origin: str, job: str) -> None:
    """Keep the job's runs up to now from adding edges, should their events be loaded again."""
    db.execute(
        "INSERT INTO lineage_job VALUES (%s, %s, now()) ON CONFLICT (origin, job) DO UPDATE SET as_of = now()",
        [origin, job],
    )

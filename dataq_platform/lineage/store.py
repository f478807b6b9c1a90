"""Edges in Postgres."""

from collections.abc import Collection, Sequence
from typing import Any

from dataq_platform.catalog.asset import Description, Stored
from dataq_platform.catalog.groups import add_aliases
from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.registry import register
from dataq_platform.lineage.edge import Edge, Reading
from dataq_platform.state.bulk import as_json
from dataq_platform.state.database import Connection

_KEY = "origin, scope, upstream_id, downstream_id, upstream_column, downstream_column"


def store_readings(db: Connection, readings: Sequence[Reading]) -> tuple[int, int]:
    """Make each reading's edges the stored ones of its scope. Return the table edges added and removed."""
    mentioned = {end for r in readings for edge in r.edges for end in (edge.upstream, edge.downstream)}
    mentioned |= {end for r in readings for pair in r.aliases for end in pair}
    described = [said for reading in readings for said in reading.assets]
    stored = register(db, [*described, *(Description(asset, external=True) for asset in sorted(mentioned))])
    rows: dict[tuple[str, str], dict[tuple[int, int, str, str], dict[str, Any]]] = {}
    for reading in readings:
        add_aliases(db, [(stored[a].id, stored[b].id) for a, b in reading.aliases], reading.origin)
        scope = (reading.origin, reading.scope)
        rows[scope] = ({} if reading.complete else rows.get(scope, {})) | _rows(reading, stored)
    pruned = list({(r.origin, r.scope) for r in readings if r.complete})
    counts = db.execute(
        f"""WITH said AS (SELECT * FROM jsonb_populate_recordset(NULL::edge, %s::jsonb)),
            gone AS (
                DELETE FROM edge WHERE ctid = ANY(ARRAY(
                    SELECT e.ctid FROM (
                        SELECT {_KEY} FROM unnest(%s::text[], %s::text[]) whole(origin, scope)
                        JOIN edge USING (origin, scope) EXCEPT SELECT {_KEY} FROM said) old
                    JOIN edge e USING ({_KEY})))
                RETURNING upstream_column),
            kept AS (
                INSERT INTO edge ({_KEY}, note, influences) SELECT {_KEY}, note, influences FROM said
                ON CONFLICT ({_KEY}) DO UPDATE SET note = coalesce(excluded.note, edge.note),
                    influences = excluded.influences, seen_at = now()
                RETURNING upstream_column, xmax = 0 AS new)
            SELECT (SELECT count(*) FROM kept WHERE new AND upstream_column = '') AS added,
                   (SELECT count(*) FROM gone WHERE upstream_column = '') AS removed""",
        [
            as_json([row for scope in rows.values() for row in scope.values()]),
            [origin for origin, _ in pruned],
            [scope for _, scope in pruned],
        ],
    ).fetchall()[0]
    return counts.added, counts.removed


def _rows(reading: Reading, stored: dict[AssetId, Stored]) -> dict[tuple[int, int, str, str], dict[str, Any]]:
    rows: dict[tuple[int, int, str, str], dict[str, Any]] = {}

    def row(*key: Any) -> dict[str, Any]:
        values = dict(zip(_KEY.split(", "), (reading.origin, reading.scope, *key), strict=True))
        return rows.setdefault(key, values | {"note": None, "influences": []})

    for edge in reading.edges:
        upstream, downstream = stored[edge.upstream].id, stored[edge.downstream].id
        if upstream != downstream:
            # A column edge across two tables implies their table edge.
            table = row(upstream, downstream, "", "")
            table["influences"] = sorted({*table["influences"], *edge.influences})
        if edge.columns or upstream != downstream:
            own = row(upstream, downstream, *(edge.columns or ("", "")))
            own["note"] = edge.note or own["note"]
    return rows


def list_edges(db: Connection, *, columns: bool = False, among: Collection[int] | None = None) -> list[Edge]:
    """Return the table edges or the column edges, with aliases applied; with `among`, those inside these groups."""
    inside = (
        ""
        if among is None
        else "AND u.group_id = ANY(%(ids)s::bigint[]) AND d.group_id = ANY(%(ids)s::bigint[])"
    )
    rows = db.execute(
        f"""SELECT ug.namespace, ug.name, dg.namespace, dg.name, upstream_column, downstream_column, origin,
                max(note), array_remove(array_agg(DISTINCT influence), NULL)
            FROM edge LEFT JOIN unnest(influences) influence ON true
            JOIN asset u ON u.id = upstream_id JOIN asset_group ug ON ug.id = u.group_id
            JOIN asset d ON d.id = downstream_id JOIN asset_group dg ON dg.id = d.group_id
            WHERE (upstream_column <> '') = %(columns)s
                AND (ug.id, upstream_column) <> (dg.id, downstream_column) {inside}
            GROUP BY 1, 2, 3, 4, 5, 6, 7 ORDER BY 2, 4, 1, 3, 5, 6, 7""",
        {"columns": columns, "ids": list(among or ())},
    )
    return [
        Edge(AssetId(un, u), AssetId(dn, d), (uc, dc) if columns else None, note, tuple(influences), origin)
        for un, u, dn, d, uc, dc, origin, note, influences in map(tuple, rows)
    ]


def groups_with_lineage(db: Connection) -> set[int]:
    rows = db.execute(
        """SELECT DISTINCT unnest(ARRAY[u.group_id, d.group_id]) AS id FROM edge
           JOIN asset u ON u.id = upstream_id JOIN asset d ON d.id = downstream_id
           WHERE upstream_column = '' AND u.group_id <> d.group_id"""
    )
    return {row.id for row in rows}


def linked_columns(db: Connection, group_id: int) -> set[str]:
    """Return the asset's columns that an edge names."""
    rows = db.execute(
        """SELECT unnest(influences || upstream_column) AS name
           FROM asset a JOIN edge ON upstream_id = a.id WHERE a.group_id = %(group)s
           UNION SELECT downstream_column FROM asset a JOIN edge ON downstream_id = a.id WHERE a.group_id = %(group)s""",
        {"group": group_id},
    )
    return {row.name for row in rows if row.name}

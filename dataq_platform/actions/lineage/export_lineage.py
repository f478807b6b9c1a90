"""What the lineage and catalog assets keep in the lake."""

from collections.abc import Sequence

import pyarrow as pa

from dataq_platform.actions.project import Project
from dataq_platform.catalog.asset import Description
from dataq_platform.lineage.store import edges_from

_ENDS = [f"{end}_{part}" for end in ("upstream", "downstream") for part in ("namespace", "name", "column")]
_EDGES = pa.schema(
    [
        *((name, pa.string()) for name in _ENDS),
        ("influences", pa.list_(pa.string())),
        ("seen_at", pa.timestamp("us", "UTC")),
    ]
)
_CATALOG = pa.schema([(name, pa.string()) for name in ("namespace", "name", "kind", "env", "column", "type")])


def edge_table(project: Project, origin: str) -> pa.Table:
    with project.database.connection() as db:
        edges = edges_from(db, origin)
    rows = []
    for edge in edges:
        first, second = edge.columns or (None, None)
        ends = (
            edge.upstream.namespace,
            edge.upstream.name,
            first,
            edge.downstream.namespace,
            edge.downstream.name,
            second,
        )
        rows.append(dict(zip(_EDGES.names, (*ends, edge.influences, edge.seen_at), strict=True)))
    return pa.Table.from_pylist(rows, _EDGES)


def catalog_table(described: Sequence[Description]) -> pa.Table:
    """One row per column, or one with no column for a table whose columns are not known."""
    rows = [
        {**said.asset.to_json(), "kind": said.kind, "env": said.env, "column": column, "type": type_}
        for said in described
        for column, type_ in said.columns or [(None, None)]
    ]
    return pa.Table.from_pylist(rows, _CATALOG)

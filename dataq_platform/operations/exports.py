"""Incidents, results, edges and catalogs as Arrow tables, to be written to the lake."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import duckdb
import pyarrow as pa
from duckdb import DuckDBPyConnection

from dataq_platform.alerts.links import load_links
from dataq_platform.catalog.asset import Description
from dataq_platform.core.publish import OWN_SCHEMA
from dataq_platform.incidents.store import list_incidents
from dataq_platform.incidents.system import MATERIALIZATION
from dataq_platform.lake import history
from dataq_platform.lake.frames import Deferred
from dataq_platform.lake.names import TableName
from dataq_platform.lineage.store import edges_from
from dataq_platform.project import Project
from dataq_platform.results.history import results_between, settled_sequence_number
from dataq_platform.results.result import Result, Status

_TIME = pa.timestamp("us", "UTC")
_BATCH_ROWS = 10_000
_SETTLING_SECONDS = 10
_SHOWN = 50


def _schema(**types: pa.DataType | None) -> pa.Schema:
    return pa.schema({name: type_ or pa.string() for name, type_ in types.items()})


_INCIDENTS = _schema(
    **{"id": pa.int64()} | dict.fromkeys(["namespace", "asset", "check", "suite", "status", "severity"]),
    **{"occurrences": pa.int64(), "recovered": pa.bool_(), "partitions": pa.list_(pa.string())},
    **dict.fromkeys(["opened_at", "last_seen_at", "acknowledged_at", "resolved_at"], _TIME),
    **dict.fromkeys(["reopens", "caused_by"], pa.int64()),
    **dict.fromkeys(["resolved_by", "resolution", "owner", "assignee", "message"]),
)
_RESULTS = _schema(
    **{"id": None, "at": _TIME},
    **dict.fromkeys(["suite", "run_id", "namespace", "asset", "check", "kind", "status", "partition"]),
    **{"metric": pa.float64(), "observed": None, "failing_rows": pa.int64(), "total_rows": pa.int64()},
    **dict.fromkeys(["dimension", "message"]),
    seq=pa.int64(),
)


def incident_table(project: Project) -> pa.Table:
    with project.database.connection() as db:
        incidents = list_incidents(db, resolved_too=True)
    rows = [
        {name: getattr(incident, name, None) for name in _INCIDENTS.names}
        | {"namespace": incident.asset.namespace, "asset": incident.asset.name}
        for incident in incidents
    ]
    return pa.Table.from_pylist(rows, _INCIDENTS)


def new_results(project: Project) -> Deferred:
    """Append the results that the table lacks.

    The table's own highest `seq` says how far the export has come. So a crash, a second export at the same time
    or a restore can neither repeat a result nor skip one.
    """
    with project.database.connection() as db:
        through = settled_sequence_number(db, _SETTLING_SECONDS)
    if through is None:
        logging.getLogger("dataq").warning("Results are still being stored, so the next export takes them.")

    def decide(_: DuckDBPyConnection, table: TableName) -> tuple[str, object] | None:
        exists = history.find_table(project.lake, table) is not None
        files = history.data_files(project.lake, table) if exists else []
        after = max((int(f.statistics["seq"].max or 0) for f in files if "seq" in f.statistics), default=0)
        pending = (result for page in _pages(project, after, through or 0) for result in page.values())
        if exists and all(_is_own_refresh(project, result) for result in pending):
            return None
        batches = map(_batch, _pages(project, after, through or 0))
        # An earlier release's table has no `seq`, and is replaced one last time.
        return "append" if after else "replace", pa.RecordBatchReader.from_batches(_RESULTS, batches)

    return Deferred(decide)


def _is_own_refresh(project: Project, result: Result) -> bool:
    """Each export leaves such a result. It waits for other news, or there would always be something to write."""
    is_own = result.asset.namespace == project.lake.namespace and result.asset.name.startswith(
        f"{OWN_SCHEMA}."
    )
    return is_own and (result.check, result.status) == (MATERIALIZATION, Status.PASS)


def _pages(project: Project, after: int, through: int) -> Iterator[dict[int, Result]]:
    while True:
        with project.database.connection() as db:
            results = results_between(db, after, through, _BATCH_ROWS)
        if not results:
            return
        yield results
        after = max(results)


def _batch(results: dict[int, Result]) -> pa.RecordBatch:
    rows = [
        result.to_json()
        | {"partition": result.partition}  # With the label of its group, if any.
        | {"at": result.at, "namespace": result.asset.namespace, "asset": result.asset.name}
        | {"observed": None if result.observed is None else str(result.observed), "seq": seq}
        for seq, result in results.items()
    ]
    return pa.RecordBatch.from_pylist(rows, _RESULTS)


def if_changed(rows: pa.Table) -> Deferred:
    """Replace the table, unless it holds these rows already."""
    # Every refresh sees each edge again, which is worth a write once a day.
    columns = "* REPLACE (epoch_us(seen_at) // 86400000000 AS seen_at)" if rows.schema == _EDGES else "*"

    def decide(connection: DuckDBPyConnection, table: TableName) -> tuple[str, object] | None:
        connection.register("dataq_export", rows.__arrow_c_stream__())
        with suppress(duckdb.Error):  # A table that is missing or damaged is replaced.
            old, new = (
                connection.sql(f"SELECT {columns} FROM {source} ORDER BY ALL").to_arrow_table()
                for source in (table.sql(), "temp.main.dataq_export")
            )
            if old.equals(new):
                return None
        return "replace", rows

    return Deferred(decide)


def open_incidents_markdown(project: Project) -> tuple[int, str]:
    """Return how many incidents are unresolved, and the worst of them as a table."""
    with project.database.connection() as db:
        incidents = sorted(list_incidents(db), key=lambda incident: -incident.severity.rank)
        links = load_links(db, project.config)
    lines = ["| id | severity | asset | check | what |", "|---|---|---|---|---|"]
    for i in incidents[:_SHOWN]:
        cells = (i.severity.value, i.asset.name, i.check, " ".join((i.message or "").split()))
        lines.append(
            f"| [{i.id}]({links.incident(i.id)}) | "
            + " | ".join(re.sub(r"[\\`*_\[\]<>|!&\n]", r"\\\g<0>", cell) for cell in cells)
            + " |"
        )
    return len(incidents), "\n".join(lines) if incidents else "None."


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
        {**table.asset.to_json(), "kind": table.kind, "env": table.env, "column": column, "type": type_}
        for table in described
        for column, type_ in table.columns or [(None, None)]
    ]
    return pa.Table.from_pylist(rows, _CATALOG)

"""All the events of one run, taken together. The answers do not depend on the order that they came in."""

import hashlib
from collections.abc import Iterable, Iterator
from datetime import datetime

from dataq_platform.catalog.asset import Description
from dataq_platform.catalog.identity import AssetId
from dataq_platform.lineage.edge import Edge, EdgeReport
from dataq_platform.lineage.runs import AssetRun
from dataq_platform.sources.openlineage import facets
from dataq_platform.sources.openlineage.event import Dataset, Event, identity
from dataq_platform.sources.reading.json_values import label, mappings

_ENDS = ("COMPLETE", "FAIL", "ABORT")


class Run:
    def __init__(self, events: Iterable[Event]) -> None:
        self.events = sorted(events, key=lambda e: (e.at, e.type != "START", e.type in _ENDS, e.type or ""))
        self.job, self.run_id = self.events[0].job, self.events[0].run_id
        # A job or dataset event has no end: it is complete by itself.
        self.end = next((e for e in reversed(self.events) if e.type in _ENDS or not e.run_id), None)
        self.at = (self.end or self.events[-1]).at
        self.inputs = _merged(dataset for event in self.events for dataset in event.inputs)
        self.outputs = _merged(dataset for event in self.events for dataset in event.outputs)
        self._entries = [
            (target, entry)
            for event in self.events
            for entry in mappings(event.facet("job", "lineage").get("entries"))
            if entry.get("type") != "JOB" and (target := identity(entry))
        ]

    @property
    def replaces(self) -> bool:
        """Whether this run gives all of its job's lineage, so that it replaces the job's older edges."""
        if "job" not in self.events[0].raw:
            return any({"lineage", "columnLineage"} & d.facets.keys() for d in self.outputs.values())
        succeeded = self.end is not None and self.end.type in ("COMPLETE", None)
        return succeeded and bool(self.inputs or self.outputs or self._entries)

    def edge_report(self, origin: str, replaced_at: datetime | None) -> EdgeReport:
        """`replaced_at` is when the job's edges were last replaced. An older run adds names, but no edges."""
        datasets = [*self.inputs.values(), *self.outputs.values()]
        late = replaced_at is not None and self.at < replaced_at
        return EdgeReport(
            origin,
            self.job,
            edges=() if late else tuple(self.edges()),
            assets=tuple(Description(d.asset) if late else facets.describe(d) for d in datasets)
            + tuple(Description(target) for target, _ in self._entries),
            aliases=tuple(pair for dataset in datasets for pair in facets.symlinks(dataset)),
            complete=self.replaces and not late,
        )

    def edges(self) -> list[Edge]:
        declared = self._entries + [
            (a, d.facets["lineage"]) for a, d in self.outputs.items() if "lineage" in d.facets
        ]
        edges = [edge for target, facet in declared for edge in facets.declared_edges(facet, target)]
        exact = {target for target, _ in declared}
        for target, dataset in self.outputs.items():
            if target not in exact:
                edges += [*(Edge(source, target) for source in self.inputs), *facets.column_edges(dataset)]
        copied = {(edge.upstream, edge.downstream, edge.columns[0]) for edge in edges if edge.columns}
        # A column that is copied is not listed as an influence, though it also picks the rows.
        return [
            Edge(e.upstream, e.downstream, possible=((e.influences[0], ""),))
            if e.influences and (e.upstream, e.downstream, *e.influences) in copied
            else e
            for e in dict.fromkeys(edges)
        ]

    def asset_runs(self) -> Iterator[AssetRun]:
        if not (self.end and self.run_id):
            return
        invocation = label(self.end.facet("run", "dbt_run").get("invocation_id"))
        for asset, dataset in self.outputs.items():
            columns = facets.columns(dataset)
            yield AssetRun(
                asset=asset,
                # Under dbt's own id, it is the same run as the one in run_results.json.
                source="dbt" if invocation else "openlineage",
                run_id=invocation or self.run_id,
                succeeded=self.end.type == "COMPLETE",
                started_at=next((event.at for event in self.events if event.type == "START"), None),
                ended_at=self.at,
                code_version=label(self.end.facet("job", "sourceCodeLocation").get("version")),
                schema_version=hashlib.sha256(repr(columns).encode()).hexdigest()[:16] if columns else None,
            )


def _merged(datasets: Iterable[Dataset]) -> dict[AssetId, Dataset]:
    """A later facet replaces an earlier one of its name, as the specification says."""
    merged: dict[AssetId, Dataset] = {}
    for dataset in datasets:
        earlier = merged.get(dataset.asset)
        merged[dataset.asset] = (
            Dataset(dataset.asset, earlier.facets | dataset.facets) if earlier else dataset
        )
    return merged

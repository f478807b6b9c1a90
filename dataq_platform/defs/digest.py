"""Turning Dagster's events into results, edges and runs."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cache
from typing import Any

import dagster as dg

from dataq_platform.catalog.asset import Description
from dataq_platform.catalog.identity import AssetId
from dataq_platform.defs.events import Kind
from dataq_platform.defs.failures import CHECK_STEP, MATERIALIZATION, RunLog
from dataq_platform.defs.graph import Graph
from dataq_platform.defs.partitions import plain
from dataq_platform.defs.suites import RESULTS
from dataq_platform.incidents.system import system_result
from dataq_platform.lineage.edge import Reading
from dataq_platform.lineage.runs import AssetRun
from dataq_platform.results.result import Result
from dataq_platform.results.status import Status
from dataq_platform.results.times import now


@dataclass
class Digest:
    results: list[Result] = field(default_factory=list)
    plumbing: list[Result] = field(default_factory=list)
    """About check steps and the sensor itself. A pass among these matters only if it ends a failure."""
    readings: list[Reading] = field(default_factory=list)
    runs: list[AssetRun] = field(default_factory=list)


def digest(instance: dg.DagsterInstance, graph: Graph, records: Sequence[dg.EventLogRecord]) -> Digest:
    reader = _Reader(instance, graph)
    for record in records:
        try:
            reader.take(record)
        except (
            ValueError,
            KeyError,
            TypeError,
            AttributeError,
        ) as error:  # One odd event must not stop the rest.
            problem = f"Event {record.storage_id} of run {record.run_id} could not be read: {error!r}"
            sensor = graph.plain_identity(dg.AssetKey(["dataq", "events"]))
            reader.found.plumbing.append(
                system_result(sensor, "dataq:unreadable", problem, id=str(record.storage_id))
            )
    return reader.found


def _time(timestamp: float) -> datetime:
    # Another machine's clock may be ahead, and `record()` refuses the future.
    return min(datetime.fromtimestamp(timestamp, UTC), now())


class _Reader:
    def __init__(self, instance: dg.DagsterInstance, graph: Graph) -> None:
        self.instance, self.graph, self.found = instance, graph, Digest()
        self.run = cache(lambda run_id: RunLog(instance, run_id))
        self.names: dict[dg.AssetKey, AssetId] = {}

    def name(self, key: dg.AssetKey) -> AssetId:
        if key not in self.names:
            self.names |= self.graph.identities([key])
            described = Description(self.names[key], dagster_key=key.to_user_string())
            self.found.readings.append(Reading("dagster", assets=(described,), complete=False))
        return self.names[key]

    def take(self, record: dg.EventLogRecord) -> None:
        entry = record.event_log_entry
        event = entry.get_dagster_event()
        if entry.asset_materialization:
            self.materialization(entry, entry.asset_materialization)
        elif event.event_type is Kind.ASSET_CHECK_EVALUATION:
            self.evaluation(record, event.asset_check_evaluation_data)
        else:
            self.failure(entry)

    def materialization(self, entry: dg.EventLogEntry, event: dg.AssetMaterialization) -> None:
        run, at = self.run(entry.run_id), _time(entry.timestamp)
        asset, reading = self.graph.read_materialization(event, run.location)
        self.names[event.asset_key] = asset
        self.found.readings.append(reading)
        run_id = entry.run_id or None
        self.found.results.append(
            system_result(
                asset,
                MATERIALIZATION,
                None,
                id=repr(entry.timestamp),
                at=at,
                run_id=run_id,
                partition=event.partition,
            )
        )
        code, schema = (
            (event.tags or {}).get("dagster/code_version"),
            plain(event.metadata.get("dagster/column_schema")),
        )
        columns = [(column.name, column.type) for column in getattr(schema, "columns", ())]
        started = run.step_starts.get(entry.step_key or "")
        self.found.runs.append(
            AssetRun(
                asset=asset,
                source="dagster",
                run_id=run_id or f"reported:{entry.timestamp}",
                succeeded=True,
                ended_at=at,
                started_at=_time(started) if started else None,
                partition=event.partition,
                code_version=None
                if code == run_id
                else code,  # Dagster's stand-in for a version is the run's id.
                schema_version=hashlib.sha256(repr(columns).encode()).hexdigest()[:12] if columns else None,
            )
        )

    def evaluation(self, record: dg.EventLogRecord, evaluation: dg.AssetCheckEvaluation) -> None:
        entry, asset = record.event_log_entry, self.name(evaluation.asset_key)
        at, in_run = _time(entry.timestamp), {"dagster": True} if entry.run_id else {}
        if entry.step_key:
            self.found.plumbing.append(
                system_result(
                    asset,
                    CHECK_STEP + entry.step_key,
                    None,
                    id=entry.run_id,
                    at=at,
                    run_id=entry.run_id,
                    partition=self.run(entry.run_id).partition,
                )
            )
        if RESULTS in evaluation.metadata:
            own = map(Result.from_saved, plain(evaluation.metadata[RESULTS]))
            self.found.results += [
                replace(r, at=min(r.at, now()), details={**r.details, **in_run}) for r in own
            ]
            return
        metadata = {name: plain(value) for name, value in evaluation.metadata.items()}
        failed = Status.WARN if evaluation.severity is dg.AssetCheckSeverity.WARN else Status.FAIL
        self.found.results.append(
            Result(
                id=f"{record.storage_id}@{entry.timestamp}",
                at=at,
                suite=f"dagster:{self.run(entry.run_id).location}",
                run_id=entry.run_id or None,
                asset=asset,
                check=evaluation.check_name[:500],
                status=Status.PASS if evaluation.passed else failed,
                metric=_number(metadata, "dataq/metric", "metric"),
                failing_rows=int(rows)
                if (rows := _number(metadata, "dagster_dbt/failed_row_count", "failing_rows")) is not None
                else None,
                partition=evaluation.partition or self.checked_partition(entry.run_id, evaluation),
                message=evaluation.description,
                details=in_run,
            )
        )

    def checked_partition(self, run_id: str, evaluation: dg.AssetCheckEvaluation) -> str | None:
        """Return the partition of the materialization that a check looked at."""
        # Dagster's own pointer is to the asset's latest one, which in a backfill may be another run's.
        if written := self.run(run_id).materialized.get(evaluation.asset_key):
            return written[-1]
        if not (target := evaluation.target_materialization_data):
            return None
        wanted = dg.AssetRecordsFilter(evaluation.asset_key, storage_ids=[target.storage_id])
        found = self.instance.fetch_materializations(wanted, limit=1).records
        partition = found[0].partition_key if found else None
        return partition and (self.run(run_id).partition or partition)

    def failure(self, entry: dg.EventLogEntry) -> None:
        for loss in self.run(entry.run_id).losses(entry):
            asset, at = self.name(loss.key), _time(loss.timestamp)
            result = system_result(
                asset,
                loss.check,
                loss.reason,
                id=f"failed:{entry.run_id}",
                at=at,
                run_id=entry.run_id,
                partition=loss.partition,
            )
            kept = self.found.results if loss.check == MATERIALIZATION else self.found.plumbing
            kept.append(replace(result, details={"dagster": True}))
            if loss.check == MATERIALIZATION:
                self.found.runs.append(
                    AssetRun(
                        asset=asset,
                        source="dagster",
                        run_id=entry.run_id,
                        succeeded=False,
                        ended_at=at,
                        partition=loss.partition,
                    )
                )


def _number(metadata: dict[str, Any], *names: str) -> float | None:
    values = (metadata.get(name) for name in names)
    return next(
        (float(v) for v in values if isinstance(v, int | float) and math.isfinite(v) and abs(v) < 2**63), None
    )

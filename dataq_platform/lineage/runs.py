"""The runs that wrote each asset, from any tool, kept for the evidence card."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from dataq_platform.catalog.asset import Description
from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.locks import lock_assets
from dataq_platform.catalog.registry import register
from dataq_platform.results.health import refresh_health
from dataq_platform.results.incoming import not_future
from dataq_platform.state.bulk import as_json, delete_old_rows, shortened
from dataq_platform.state.database import Database, StateDb


@dataclass(frozen=True, slots=True, kw_only=True)
class AssetRun:
    asset: AssetId
    source: str
    """`dagster`, `dbt` or `openlineage`."""
    run_id: str
    succeeded: bool
    ended_at: datetime
    started_at: datetime | None = None
    partition: str | None = None
    code_version: str | None = None
    schema_version: str | None = None
    """Any text that changes when the columns do."""


def store_runs(db: StateDb, runs: Sequence[AssetRun]) -> None:
    """Store runs. When a run is reported again, the new report fills in what was missing."""
    if not runs:
        return
    lock_assets(db, (run.asset for run in runs))
    stored = register(db, (Description(run.asset) for run in runs))
    rows = [
        {
            **{"asset_id": stored[run.asset].id, "source": run.source, "run_id": shortened(run.run_id, 1000)},
            **{"partition": shortened(run.partition or "", 1000), "succeeded": run.succeeded},
            **{"started_at": run.started_at, "ended_at": not_future(run.ended_at)},
            "code_version": run.code_version and shortened(run.code_version, 1000),
            "schema_version": run.schema_version and shortened(run.schema_version, 1000),
        }
        for run in runs
    ]
    db.execute(
        """INSERT INTO asset_run AS old SELECT asset_id, source, run_id, partition,
               (array_agg(succeeded ORDER BY ended_at DESC, ordinality DESC))[1], min(started_at), max(ended_at),
               (array_agg(code_version ORDER BY code_version IS NULL, ordinality DESC))[1],
               (array_agg(schema_version ORDER BY schema_version IS NULL, ordinality DESC))[1]
           FROM json_populate_recordset(NULL::asset_run, %s::json) WITH ORDINALITY GROUP BY 1, 2, 3, 4
           ON CONFLICT (asset_id, source, run_id, partition) DO UPDATE SET
               succeeded = CASE WHEN excluded.ended_at >= old.ended_at THEN excluded.succeeded ELSE old.succeeded END,
               started_at = least(old.started_at, excluded.started_at),
               ended_at = greatest(old.ended_at, excluded.ended_at),
               code_version = coalesce(excluded.code_version, old.code_version),
               schema_version = coalesce(excluded.schema_version, old.schema_version)""",
        [as_json(rows)],
    )
    refresh_health(db, {asset.group_id for asset in stored.values()})


def recent_runs(db: StateDb, group_id: int, until: datetime, limit: int) -> list[AssetRun]:
    """Return an asset's last runs up to a time, newest first."""
    rows = db.execute(
        """SELECT a.namespace, a.name, r.* FROM asset a, LATERAL (
               SELECT * FROM asset_run WHERE asset_id = a.id AND ended_at <= %(until)s
               ORDER BY ended_at DESC LIMIT %(limit)s) r
           WHERE a.group_id = %(group)s ORDER BY ended_at DESC LIMIT %(limit)s""",
        {"group": group_id, "until": until, "limit": limit},
    )
    return [
        AssetRun(
            asset=AssetId(row.namespace, row.name),
            source=row.source,
            run_id=row.run_id,
            succeeded=row.succeeded,
            ended_at=row.ended_at,
            started_at=row.started_at,
            partition=row.partition or None,
            code_version=row.code_version,
            schema_version=row.schema_version,
        )
        for row in rows
    ]


def delete_old_runs(database: Database, before: datetime, condition: str, *, dry_run: bool) -> int:
    """Delete old runs that meet the SQL `condition`. An asset's last run always stays."""
    where = f"""ended_at < %(before)s AND {condition}
        AND EXISTS (SELECT FROM asset_run later WHERE later.asset_id = x.asset_id AND later.ended_at > x.ended_at)"""
    return delete_old_rows(database, "asset_run", where, before, dry_run=dry_run)

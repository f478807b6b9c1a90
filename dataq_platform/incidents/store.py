"""Reading incidents and their timelines."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from dataq_platform.catalog.identity import AssetId
from dataq_platform.errors import NotFoundError
from dataq_platform.incidents.incident import Incident, Onset
from dataq_platform.results.history import SELECT_RESULTS, as_result
from dataq_platform.results.result import Result, Status
from dataq_platform.state.bulk import as_json
from dataq_platform.state.database import StateDb, scalar
from dataq_platform.telemetry.gauges import Gauge, read_gauge

_COLUMNS = """i.id, g.id AS shown_id, g.namespace, g.name, g.owner, check_name, suite, status, severity, occurrences,
    opened_at, last_seen_at, recovered, partitions, onsets, i.columns, message, result_suite, result_id, assignee,
    reopens, caused_by, snoozed_until, acknowledged_at, resolved_at, resolved_by, resolution, lasting,
    same_change_as, renewed_at,
    (SELECT kind FROM known_check k WHERE (k.asset_id, k.name) = (i.asset_id, i.check_name))"""


class Effect(NamedTuple):
    id: int
    caused_by: int
    suite: str


def select_incidents(
    db: StateDb, clause: str, parameters: Any = None, *, cards: bool = True
) -> list[Incident]:
    """Return the incidents that a WHERE clause picks from `incident i` and its `asset_group g`."""
    rows = db.execute(
        f"""SELECT {_COLUMNS}, {"i.evidence" if cards else "NULL"} AS evidence FROM incident i
            JOIN asset a ON a.id = i.asset_id JOIN asset_group g ON g.id = a.group_id WHERE {clause}""",
        parameters,
    )
    return [_as_incident(row) for row in rows]


def _as_incident(row: Any) -> Incident:
    return Incident(
        id=row.id,
        asset=AssetId(row.namespace, row.name),
        group_id=row.shown_id,
        check=row.check_name,
        suite=row.suite,
        status=row.status,
        severity=Status(row.severity),
        occurrences=row.occurrences,
        opened_at=row.opened_at,
        last_seen_at=row.last_seen_at,
        recovered=row.recovered,
        partitions=tuple(partition for partition in row.partitions if partition),
        onsets=tuple(map(Onset.from_json, row.onsets)),
        kind=row.kind,
        columns=tuple(row.columns),
        message=row.message,
        result_key=(row.result_suite, row.result_id),
        owner=row.owner,
        assignee=row.assignee,
        reopens=row.reopens,
        caused_by=row.caused_by,
        same_change_as=row.same_change_as,
        renewed_at=row.renewed_at,
        lasting=row.lasting,
        snoozed_until=row.snoozed_until,
        acknowledged_at=row.acknowledged_at,
        resolved_at=row.resolved_at,
        resolved_by=row.resolved_by,
        resolution=row.resolution,
        evidence=row.evidence,
    )


def load_incident(db: StateDb, incident_id: int) -> Incident:
    found = load_incidents(db, [incident_id] if 0 < incident_id < 2**63 else [])
    if not found:
        raise NotFoundError(f"There is no incident {incident_id}. `dataq incidents list --all` shows them.")
    return found[incident_id]


def load_incidents(db: StateDb, ids: Collection[int]) -> dict[int, Incident]:
    return {i.id: i for i in select_incidents(db, "i.id = ANY(%s::bigint[])", [list(ids)])}


def list_incidents(db: StateDb, *, resolved_too: bool = False) -> list[Incident]:
    return select_incidents(db, ("true" if resolved_too else "i.status <> 'resolved'") + " ORDER BY i.id")


def load_groups(db: StateDb, ids: Collection[int]) -> dict[int, Incident]:
    return load_incidents(db, ids_in_groups(db, ids))


def ids_in_groups(db: StateDb, ids: Collection[int]) -> list[int]:
    """Return these incidents, and all that share an alert with one: by a root cause, or as the same change."""
    query = """WITH RECURSIVE linked(id) AS (
        SELECT unnest(%s::bigint[])
        UNION SELECT next.id FROM linked, LATERAL (
            SELECT coalesce(caused_by, same_change_as, id) FROM incident WHERE id = linked.id
            UNION ALL SELECT id FROM incident WHERE caused_by = linked.id
            UNION ALL SELECT id FROM incident WHERE same_change_as = linked.id) next(id))
        SELECT id FROM linked"""
    return [row.id for row in db.execute(query, [list(ids)])]


def with_cards_due(db: StateDb) -> list[int]:
    """Return the incidents whose card must be built: roots first, and of those the ones that have no card yet."""
    query = """SELECT id FROM incident WHERE evidence_due AND NOT cause_due
               ORDER BY caused_by IS NOT NULL, evidence IS NOT NULL, id"""
    return [row.id for row in db.execute(query)]


def unresolved_of_checks(db: StateDb, group_id: int, checks: Collection[str]) -> list[Incident]:
    clause = "i.group_id = %s AND i.check_name = ANY(%s) AND i.status <> 'resolved'"
    return select_incidents(db, clause, [group_id, list(checks)])


def assets_with_unresolved(db: StateDb, check: str) -> list[AssetId]:
    """Return the assets on which a check has an unresolved incident."""
    rows = db.execute(
        """SELECT namespace, name FROM incident i JOIN asset a ON a.id = i.asset_id
           WHERE check_name = %s AND status <> 'resolved'""",
        [check],
    )
    return [AssetId(*row) for row in rows]


def assets_with_incidents(db: StateDb, asset_ids: Collection[int]) -> set[int]:
    """Return those of the assets that any incident refers to, resolved or not."""
    rows = db.execute(
        """SELECT a.id FROM unnest(%s::bigint[]) a(id)
           WHERE EXISTS (SELECT FROM incident WHERE a.id IN (asset_id, group_id))""",
        [list(asset_ids)],
    )
    return {row.id for row in rows}


def suites_of_unresolved(db: StateDb, checks: Sequence[tuple[str, str]]) -> set[str]:
    """Return the suites of these checks' unresolved incidents. A check is an asset's match key and a name."""
    rows = db.execute(
        """SELECT DISTINCT i.suite FROM json_array_elements(%s::json) key,
               LATERAL (SELECT group_id FROM asset WHERE match_key = key ->> 0 OFFSET 0) a,
               LATERAL (SELECT suite FROM incident
                        WHERE group_id = a.group_id AND check_name = key ->> 1 AND status <> 'resolved') i""",
        [as_json(list(checks))],
    )
    return {row.suite for row in rows}


def failing_results(db: StateDb, incident_id: int) -> list[Result]:
    """Return the result that an incident shows, then the newest failure of each other failing partition."""
    rows = db.execute(
        f"""SELECT r.* FROM incident i, LATERAL (
                {SELECT_RESULTS} WHERE (r.suite, r.id) = (i.result_suite, i.result_id)
                UNION ALL (SELECT DISTINCT ON (r.partition) r.*, a.namespace, a.name
                    FROM asset a JOIN result r ON r.asset_id = a.id
                    WHERE (a.group_id, r.check_name) = (i.group_id, i.check_name) AND cardinality(i.partitions) > 1
                        AND r.at <= i.last_seen_at AND r.status IN ('warn', 'fail', 'critical')
                        AND coalesce(r.partition, '') = ANY(i.partitions)
                    ORDER BY r.partition DESC, r.at DESC, r.seq DESC)) r
            WHERE i.id = %s ORDER BY (r.suite, r.id) <> (i.result_suite, i.result_id), r.partition DESC""",
        [incident_id],
    )
    by_partition: dict[str | None, Result] = {}
    for row in rows:
        by_partition.setdefault(row.partition, as_result(row))
    return list(by_partition.values())


def effects_of(db: StateDb, root_ids: Collection[int], *, resolved: bool = False) -> list[Effect]:
    """Return the unresolved incidents that these caused, or with `resolved` those that a person resolved."""
    state = "resolved_by = 'user'" if resolved else "status <> 'resolved'"
    query = f"SELECT id, caused_by, suite FROM incident WHERE caused_by = ANY(%s::bigint[]) AND {state} ORDER BY id"
    return [Effect(*row) for row in db.execute(query, [list(root_ids)])]


def first_evidence(db: StateDb, incident_id: int) -> dict[str, Any] | None:
    """Return the card as it was when the incident opened."""
    card: dict[str, Any] | None = scalar(
        db, "SELECT first_evidence FROM incident WHERE id = %s", [incident_id]
    )
    return card


def earlier_incidents(db: StateDb, incident_id: int) -> list[int]:
    """Return the chain of incidents that this one reopens, newest first."""
    rows = db.execute(
        """WITH RECURSIVE chain(id) AS (
               SELECT reopens FROM incident WHERE id = %s
               UNION SELECT reopens FROM incident JOIN chain USING (id))
           SELECT id FROM chain WHERE id IS NOT NULL ORDER BY id DESC""",
        [incident_id],
    )
    return [row.id for row in rows]


class Entry(NamedTuple):
    at: datetime
    actor: str
    event: str
    text: str | None


def timeline(db: StateDb, incident_id: int) -> list[Entry]:
    rows = db.execute(
        "SELECT at, actor, event, text FROM timeline WHERE incident_id = %s ORDER BY id", [incident_id]
    )
    return [Entry(*row) for row in rows]


_FAILING = "i.status <> 'resolved' AND NOT i.recovered"
_GAUGES = {
    "dataq_incidents_open": (
        "Unresolved incidents.",
        """SELECT s.severity, t.status, count(i.id)
           FROM unnest(ARRAY['warn', 'fail', 'critical']) s(severity)
           CROSS JOIN unnest(ARRAY['open', 'acknowledged']) t(status)
           LEFT JOIN (SELECT * FROM incident WHERE status <> 'resolved') i USING (severity, status) GROUP BY 1, 2""",
    ),
    "dataq_drift_incidents": (
        "Incidents for lake files that are missing, altered or unknown, and have not recovered.",
        f"SELECT count(*) FROM incident i WHERE {_FAILING} AND starts_with(check_name, 'dataq:drift')",
    ),
    "dataq_system_incidents": (
        "Incidents for failed steps, sensors, schedules, lineage sources and checks that keep erroring.",
        f"""SELECT count(*) FROM incident i
            JOIN known_check k ON (k.asset_id, k.name) = (i.asset_id, i.check_name)
            WHERE {_FAILING} AND k.kind = 'system' AND NOT starts_with(check_name, 'dataq:drift')""",
    ),
}


def incident_gauges(db: StateDb) -> list[Gauge]:
    return [read_gauge(db, name, about, query) for name, (about, query) in _GAUGES.items()]


def unresolved_of_asset(db: StateDb, group_id: int) -> list[Incident]:
    return select_incidents(db, "i.group_id = %s AND i.status <> 'resolved' ORDER BY i.id", [group_id])


def still_failing(db: StateDb, group_id: int, check: str) -> list[Incident]:
    """Return a check's unresolved incidents that have not recovered, without their evidence cards."""
    clause = f"i.group_id = %s AND check_name = %s AND {_FAILING}"
    return select_incidents(db, clause, [group_id, check], cards=False)


def count_unresolved(db: StateDb, check: str) -> int:
    """Count the unresolved incidents of a check name, on all assets."""
    return int(
        scalar(db, "SELECT count(*) FROM incident WHERE check_name = %s AND status <> 'resolved'", [check])
    )


def any_card_or_cause_due(db: StateDb) -> bool:
    query = """SELECT EXISTS (SELECT FROM incident WHERE evidence_due) OR EXISTS (SELECT FROM incident WHERE cause_due)
        OR EXISTS (SELECT FROM relink) AND EXISTS (SELECT FROM incident WHERE status <> 'resolved')"""
    return bool(scalar(db, query))

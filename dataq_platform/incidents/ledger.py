"""Applying a batch of results to incidents. They are loaded once, changed in memory and saved once."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from dataq_platform.catalog.asset import StoredAsset
from dataq_platform.incidents.incident import Onset
from dataq_platform.incidents.lifecycle import Step, Unresolved, next_step
from dataq_platform.results.result import Result, Status
from dataq_platform.results.standing import CheckKey, Standing
from dataq_platform.state.bulk import as_json, copy_rows
from dataq_platform.state.database import StateDb
from dataq_platform.times import in_utc

_KEPT_ONSETS = 30
_UNNUMBERED = 2**62
"""A new incident has an id above this until it is saved."""
_JUMP = 2.0
"""A metric that grows by this factor counts as a new onset, even at the same severity."""


@dataclass(slots=True)
class _Draft:
    id: int
    asset_id: int
    group_id: int
    check_name: str
    suite: str
    status: str
    severity: Status
    occurrences: int
    opened_at: datetime
    last_seen_at: datetime
    reopens: int | None
    partitions: set[str] = field(default_factory=set)
    onsets: list[Onset] = field(default_factory=list)
    lasting: bool = False
    just_lasted: bool = False
    newest: Result | None = None
    failed: bool = False
    shrank: bool = False
    renewed_at: datetime | None = None
    restated: bool = False


class Ledger:
    def __init__(self, db: StateDb, keys: Collection[CheckKey]) -> None:
        self._db = db
        self._last_id = _UNNUMBERED
        self._unresolved: dict[CheckKey, _Draft] = {}
        self._previous: dict[CheckKey, int] = {}
        self._changed: dict[int, _Draft] = {}
        self._events: list[tuple[int, str, str | None]] = []
        for row in _newest_incidents(db, keys):
            key = (row.group_id, row.check_name)
            self._previous[key] = row.id
            if row.status != "resolved":
                draft = self._unresolved[key] = _Draft(*row)
                draft.severity, draft.partitions = Status(row.severity), set(row.partitions)
                draft.onsets = [Onset.from_json(onset) for onset in row.onsets]

    def apply(
        self, result: Result, asset: StoredAsset, before: Standing, *, current: bool, auto_resolve: bool
    ) -> None:
        """Apply one result. `before` is its check's state before it; `current` says that it is the newest verdict."""
        key, partition = (asset.group_id, result.check), result.partition or ""
        draft, state = self._unresolved.get(key), None
        if draft:
            here = partition in draft.partitions
            state = Unresolved(
                draft.status == "acknowledged",
                draft.severity,
                here,
                len(draft.partitions) > here,
                draft.lasting,
                draft.just_lasted and not (partition and here),
            )
        step = next_step(
            result.status, current=current, incident=state, auto_resolve=auto_resolve, change=result.change
        )
        if step is Step.NOTHING:
            return
        draft = draft or self._open(key, result, asset)
        self._changed[draft.id] = draft
        if result.status.is_failure:
            self._fail(draft, step, result, before)
        elif step is not Step.LAST:
            draft.partitions.discard(partition)
            draft.shrank = True
        if step is Step.RESOLVE:
            draft.status = "resolved"
            del self._unresolved[key]
        if event := _EVENTS.get(step):
            self._events.append((draft.id, event, result.message if result.status.is_failure else None))
        if result.change == "lasting" and not draft.lasting:
            draft.lasting = draft.restated = True
            self._events.append((draft.id, _LASTED, "later data is judged against the new level"))

    def _open(self, key: CheckKey, result: Result, asset: StoredAsset) -> _Draft:
        self._last_id += 1
        draft = self._unresolved[key] = _Draft(
            *(self._last_id, asset.id, asset.group_id, result.check, result.suite, "open", result.status, 0),
            *(result.at, result.at, self._previous.get(key)),
        )
        self._previous[key] = draft.id
        return draft

    def _fail(self, draft: _Draft, step: Step, result: Result, before: Standing) -> None:
        draft.occurrences += 1
        draft.failed = True
        if step is Step.RENEW:
            draft.renewed_at = result.at
        if step is Step.COUNT:
            return
        partition = result.partition or ""
        last = before.verdicts.get(partition)
        jumped = bool(last and last.metric and result.metric and result.metric >= _JUMP * last.metric > 0)
        if step is not Step.RECUR or jumped or partition not in draft.partitions:
            passed = (
                (before.passed_at, before.passed_run)
                if step is not Step.RECUR or not jumped
                else (None, None)
            )
            if result.signal and step in (Step.OPEN, Step.RENEW):
                passed = _last_look(self._db, draft.asset_id, result) or passed
            draft.onsets.append(
                Onset(result.at, result.run_id, result.partition, *passed, step is Step.RECUR and not jumped)
            )
            del draft.onsets[1:-_KEPT_ONSETS]
        draft.partitions.add(partition)
        draft.severity = max(draft.severity, result.status, key=lambda status: status.rank)
        if result.at >= draft.last_seen_at:
            draft.last_seen_at, draft.newest, draft.suite = result.at, result, result.suite
            draft.just_lasted = result.change == "lasting"

    def _number_new_incidents(self) -> None:
        """People type these ids, so they are taken last, when a rollback that would leave a gap is unlikely."""
        if not (count := self._last_id - _UNNUMBERED):
            return
        rows = self._db.execute(
            "SELECT nextval('incident_id') FROM generate_series(1, %s) ORDER BY 1", [count]
        )
        ids = {number: row[0] for number, row in enumerate(rows, _UNNUMBERED + 1)}
        for draft in self._changed.values():
            draft.id = ids.get(draft.id, draft.id)
            draft.reopens = draft.reopens and ids.get(draft.reopens, draft.reopens)
        self._events = [(ids.get(id_, id_), event, text) for id_, event, text in self._events]

    def save(self, *, alert: bool) -> None:
        """Write the incidents, their timelines and, unless `alert` is off, their notices."""
        if not self._changed:
            return
        self._number_new_incidents()
        self._db.execute(_SAVE, [as_json([_row(draft) for _, draft in sorted(self._changed.items())])])
        self._db.execute(
            _SHOW_A_FAILING_PARTITION, [[d.id for d in self._changed.values() if d.shrank and d.partitions]]
        )
        if renewed := [draft.id for draft in self._changed.values() if draft.renewed_at]:
            # The earlier fault's cause and card say nothing about this one.
            self._db.execute(
                """UPDATE incident SET caused_by = NULL, outlived_cause = false, evidence = NULL
                   WHERE id = ANY(%s::bigint[])""",
                [renewed],
            )
            self._db.execute(
                """UPDATE incident SET same_change_as = NULL
                   WHERE id = ANY(%(ids)s::bigint[]) OR same_change_as = ANY(%(ids)s::bigint[])""",
                {"ids": renewed},
            )
        entries = ((incident, "dataq", event, text) for incident, event, text in self._events)
        copy_rows(self._db, "timeline (incident_id, actor, event, text)", entries)
        if alert:
            notices = (event[:2] for event in self._events if event[1] != _LASTED)
            copy_rows(self._db, "notice (incident_id, event)", notices)


_LASTED = "lasted"
_EVENTS = {
    Step.OPEN: "opened",
    Step.WORSEN: "worsened",
    Step.RENEW: "renewed",
    Step.RECOVER: "recovered",
    Step.RESOLVE: "resolved",
}

# Rows go in by id, so an incident is resolved before the one that reopens it meets the unique index.
_SAVE = """
INSERT INTO incident AS old (
    id, asset_id, group_id, check_name, suite, status, severity, occurrences, opened_at, last_seen_at, reopens,
    recovered, partitions, onsets, result_suite, result_id, columns, message, evidence_due, cause_due,
    resolved_at, resolved_by, resolution, lasting, renewed_at)
SELECT id, asset_id, group_id, check_name, suite, status, severity, occurrences, opened_at, last_seen_at, reopens,
    recovered, partitions, onsets, result_suite, result_id, columns, message, evidence_due, evidence_due,
    CASE WHEN status = 'resolved' THEN now() END, resolved_by, resolution, lasting, renewed_at
FROM json_populate_recordset(NULL::incident, %s::json)
ON CONFLICT (id) DO UPDATE SET
    (suite, status, severity, occurrences, last_seen_at, recovered, partitions, onsets, resolved_at, resolved_by,
     resolution) = (excluded.suite, excluded.status, excluded.severity, excluded.occurrences, excluded.last_seen_at,
        excluded.recovered, excluded.partitions, excluded.onsets, excluded.resolved_at, excluded.resolved_by,
        excluded.resolution),
    result_suite = CASE WHEN excluded.result_id = '' THEN old.result_suite ELSE excluded.result_suite END,
    result_id = CASE WHEN excluded.result_id = '' THEN old.result_id ELSE excluded.result_id END,
    columns = CASE WHEN excluded.result_id = '' THEN old.columns ELSE excluded.columns END,
    message = CASE WHEN excluded.result_id = '' THEN old.message ELSE excluded.message END,
    lasting = excluded.lasting,
    renewed_at = coalesce(excluded.renewed_at, old.renewed_at),
    evidence_due = old.evidence_due OR excluded.evidence_due,
    cause_due = old.cause_due OR excluded.cause_due
"""

_SHOW_A_FAILING_PARTITION = """
UPDATE incident SET (result_suite, result_id, message) = (newest.suite, newest.id, newest.message)
FROM incident i, LATERAL (
    SELECT r.suite, r.id, r.message FROM asset a JOIN result r ON r.asset_id = a.id
    WHERE a.group_id = i.group_id AND r.check_name = i.check_name AND r.at >= i.opened_at
        AND r.status IN ('warn', 'fail', 'critical') AND coalesce(r.partition, '') = ANY(i.partitions)
    ORDER BY r.at DESC LIMIT 1) newest
WHERE i.id = ANY(%s::bigint[]) AND incident.id = i.id
"""


def _row(draft: _Draft) -> dict[str, Any]:
    newest, resolved = draft.newest, draft.status == "resolved"
    return {
        "id": draft.id,
        "asset_id": draft.asset_id,
        "group_id": draft.group_id,
        "check_name": draft.check_name,
        "suite": draft.suite,
        "status": draft.status,
        "severity": draft.severity.value,
        "occurrences": draft.occurrences,
        "opened_at": draft.opened_at,
        "last_seen_at": draft.last_seen_at,
        "reopens": draft.reopens,
        "recovered": not draft.partitions,
        "partitions": sorted(draft.partitions),
        "onsets": [tuple(onset) for onset in draft.onsets],
        "result_suite": newest.suite if newest else "",
        "result_id": newest.id if newest else "",
        "columns": newest.columns if newest else (),
        "message": newest.message if newest else None,
        "evidence_due": draft.failed or draft.restated or (draft.shrank and bool(draft.partitions)),
        "lasting": draft.lasting,
        "renewed_at": draft.renewed_at,
        "resolved_by": "auto" if resolved else None,
        "resolution": "fixed" if resolved else None,
    }


def _last_look(db: StateDb, asset_id: int, result: Result) -> tuple[datetime, str | None] | None:
    """Return when, and in which run, a monitor last found nothing. Only the row count stores its passes."""
    look = db.execute(
        """SELECT at, run_id FROM result
           WHERE asset_id = %s AND check_name = 'dataq:volume' AND at < %s AND status <> 'error'
               AND (run_id, (details ->> 'snapshot')::bigint) IS DISTINCT FROM (%s::text, %s::bigint)
           ORDER BY at DESC LIMIT 1""",
        [asset_id, result.at, result.run_id, result.snapshot],
    ).fetchone()
    window = [datetime.fromisoformat(edge) for edge in (result.lake_partition or {}).get("window") or ()]
    # A look says nothing about a period that had not ended.
    return look and ((in_utc(window[0]), None) if window and look.at < in_utc(window[1]) else tuple(look))


def _newest_incidents(db: StateDb, keys: Collection[CheckKey]) -> list[Any]:
    return db.execute(
        """SELECT i.* FROM json_array_elements(%s::json) key, LATERAL (
               SELECT id, asset_id, group_id, check_name, suite, status, severity, occurrences, opened_at,
                   last_seen_at, reopens, partitions, onsets, lasting, CASE WHEN lasting THEN (
                       SELECT details ->> 'change' = 'lasting' FROM result r
                       WHERE (r.suite, r.id) = (result_suite, result_id)) END IS TRUE AS just_lasted
               FROM incident WHERE group_id = (key ->> 0)::bigint AND check_name = key ->> 1
               ORDER BY status = 'resolved', id DESC LIMIT 1) i""",
        [as_json(list(keys))],
    ).fetchall()

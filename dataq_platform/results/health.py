"""The health number and the state that an asset gets from its checks and its builds."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from dataq_platform.catalog.asset import State
from dataq_platform.catalog.locks import lock_stored
from dataq_platform.results.result import RESERVED, Status
from dataq_platform.state.bulk import as_json
from dataq_platform.state.database import StateDb

_PENALTIES = {Status.PASS: 0.0, Status.WARN: 0.5, Status.FAIL: 1.0, Status.CRITICAL: 2.0}
_FEWEST_PAUSES = 3
_STALE_WITHOUT_RHYTHM = timedelta(days=30)
_MISSED_RUNS = 3


class KnownCheck(NamedTuple):
    name: str
    last_status: Status
    last_at: datetime
    long_pause: float
    pauses: int

    @property
    def stale_at(self) -> datetime:
        if self.pauses < _FEWEST_PAUSES:
            return self.last_at + _STALE_WITHOUT_RHYTHM
        return self.last_at + timedelta(seconds=min(max(_MISSED_RUNS * self.long_pause, 3600), 1e9))


def health(checks: Iterable[tuple[str, Status]]) -> float | None:
    """Return 100 for all passing and 0 for all critical, from each check's name and worst verdict.

    DataQ's own monitors count only while they fail, so that dozens of quiet ones cannot hide a failing check.
    """
    counted = [
        _PENALTIES[status] for name, status in checks if status.is_failure or not name.startswith(RESERVED)
    ]
    return 100 * (1 - sum(counted) / (2 * len(counted))) if counted else None


def state(
    worst: Mapping[str, Status], checks: Collection[KnownCheck], *, build_failed: bool, has_unrun_tests: bool
) -> State:
    """Return an asset's state, apart from whether its results are stale."""
    if build_failed or {Status.FAIL, Status.CRITICAL} & set(worst.values()):
        return "failing"
    if Status.WARN in worst.values():
        return "degraded"
    judged = {name for name in worst if not name.startswith(RESERVED)}
    in_doubt = any(
        check.last_status is Status.ERROR or (check.last_status is Status.SKIP and check.name in judged)
        for check in checks
    )
    if in_doubt or (judged and has_unrun_tests):
        return "unknown"
    return "healthy" if judged else "unchecked"


def worst_verdicts(db: StateDb, group_ids: Collection[int]) -> dict[int, dict[str, Status]]:
    """Return, for each asset, each live check's verdict at its worst partition."""
    rows = db.execute(
        """SELECT DISTINCT group_id, check_name, status FROM (
               SELECT DISTINCT ON (a.group_id, v.check_name, v.partition) a.group_id, v.check_name, v.status
               FROM asset a, LATERAL (SELECT * FROM verdict WHERE asset_id = a.id OFFSET 0) v
               WHERE a.group_id = ANY(%s::bigint[])
               ORDER BY a.group_id, v.check_name, v.partition, v.at DESC, v.status = 'pass') newest""",
        [list(group_ids)],
    )
    worst: dict[int, dict[str, Status]] = defaultdict(dict)
    for group_id, name, status in sorted(rows, key=lambda row: Status(row.status).rank):
        worst[group_id][name] = Status(status)
    return worst


def known_checks(db: StateDb, group_ids: Collection[int]) -> dict[int, dict[str, KnownCheck]]:
    """Return each asset's live checks by name."""
    rows = db.execute(
        """SELECT a.group_id, k.name, k.last_status, k.last_at, k.long_pause, k.pauses
           FROM asset a, LATERAL (SELECT * FROM known_check WHERE asset_id = a.id AND NOT retired OFFSET 0) k
           WHERE a.group_id = ANY(%s::bigint[]) ORDER BY k.last_at""",
        [list(group_ids)],
    )
    checks: dict[int, dict[str, KnownCheck]] = defaultdict(dict)
    for group_id, name, status, *rest in rows:
        checks[group_id][name] = KnownCheck(name, Status(status), *rest)
    return checks


_BUILDS = """
SELECT a.group_id, greatest(max(built.ended_at), max(m.updated_at)) AS updated,
    coalesce(max(last.ended_at) FILTER (WHERE NOT last.succeeded)
             > coalesce(greatest(max(built.ended_at), max(m.updated_at)), '-infinity'), false) AS failed,
    array_agg(tests.name) FILTER (WHERE tests.name IS NOT NULL) AS tests
FROM asset a
LEFT JOIN LATERAL (SELECT * FROM asset_run WHERE asset_id = a.id ORDER BY ended_at DESC LIMIT 1) last ON true
LEFT JOIN LATERAL (
    SELECT ended_at FROM asset_run WHERE asset_id = a.id AND succeeded ORDER BY ended_at DESC LIMIT 1) built ON true
LEFT JOIN LATERAL (SELECT updated_at FROM monitor WHERE (namespace, name) = (a.namespace, a.name) OFFSET 0) m ON true
LEFT JOIN LATERAL (SELECT check_name AS name FROM dbt_node WHERE asset_id = a.id OFFSET 0) tests ON true
WHERE a.group_id = ANY(%s::bigint[]) GROUP BY a.group_id"""


def refresh_health(db: StateDb, group_ids: Collection[int]) -> None:
    if not group_ids:
        return
    lock_stored(db, group_ids)
    ids, assets, standings = list(group_ids), [], []
    known = known_checks(db, ids)
    worst = worst_verdicts(db, ids) if known else defaultdict(dict)
    for group, updated, failed, tests in db.execute(_BUILDS, [ids]).fetchall():
        checks, unrun = known[group].values(), set(tests or ()) - known[group].keys()
        assets.append(
            {
                "id": group,
                "health": health(worst[group].items()),
                "last_state": state(worst[group], checks, build_failed=failed, has_unrun_tests=bool(unrun)),
                "stale_at": min(
                    (c.stale_at for c in checks if not c.name.startswith(RESERVED)), default=None
                ),
                "last_updated": updated,
            }
        )
        standings += [[group, c.name, shown_status(c.last_status, worst[group].get(c.name))] for c in checks]
    db.execute(
        """UPDATE asset_group g SET (health, last_state, stale_at, last_updated)
               = (new.health, new.last_state, new.stale_at, new.last_updated)
           FROM json_to_recordset(%s::json)
               new(id bigint, health float8, last_state text, stale_at timestamptz, last_updated timestamptz)
           WHERE g.id = new.id AND g.id = ANY(%s::bigint[]) AND (g.health, g.last_state, g.stale_at, g.last_updated)
               IS DISTINCT FROM (new.health, new.last_state, new.stale_at, new.last_updated)""",
        [as_json(assets), ids],
    )
    if not standings:
        return
    db.execute(
        """UPDATE known_check k SET status = new.status FROM (
               SELECT old.asset_id, old.name, own ->> 2 AS status FROM json_array_elements(%s::json) own,
                   LATERAL (SELECT id FROM asset WHERE group_id = (own ->> 0)::bigint OFFSET 0) a,
                   LATERAL (SELECT * FROM known_check WHERE asset_id = a.id AND name = own ->> 1 LIMIT 1) old
               WHERE old.status <> own ->> 2 OFFSET 0) new
           WHERE (k.asset_id, k.name) = (new.asset_id, new.name)""",
        [as_json(standings)],
    )


def shown_status(last: Status, worst: Status | None) -> Status:
    """A failing partition outweighs the last result. An old pass never stands in for an error or a skip."""
    if worst and worst.is_failure:
        return worst
    # A person has set the last failure aside, as for a period that is past.
    return Status.SKIP if last.is_failure else last

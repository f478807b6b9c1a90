"""Reading Dagster's event log a page at a time."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import dagster as dg

from dataq_platform.defs.internals import checked, event_records, instance_id, last_event_id
from dataq_platform.defs.sync.set_aside import is_outage, why
from dataq_platform.sources.dagster.event_pages import EventLedger, new_id_lock
from dataq_platform.state.database import Database

Kind = dg.DagsterEventType
PAGE = 500

# A success is read before the failures that it may end, and materializations last, so that whatever a check
# refers to is in the same round.
_KINDS = (
    Kind.RUN_SUCCESS,
    Kind.RUN_FAILURE,
    Kind.STEP_FAILURE,
    Kind.FRESHNESS_STATE_CHANGE,
    Kind.ASSET_CHECK_EVALUATION,
    Kind.ASSET_OBSERVATION,
    Kind.ASSET_MATERIALIZATION,
)


def fetch(
    instance: dg.DagsterInstance, kind: Kind, *, limit: int = PAGE, ascending: bool = True, **bounds: Any
) -> Sequence[dg.EventLogRecord]:
    return event_records(instance, dg.EventRecordsFilter(kind, **bounds), limit, ascending)


def fetch_readable(
    instance: dg.DagsterInstance, kind: Kind, cursor: int, *, ascending: bool = True
) -> tuple[Sequence[dg.EventLogRecord], dict[int, str], int | None]:
    """Read the events past `cursor`, as far as the first that this version of Dagster cannot load.

    Return them, why that one cannot be loaded by its id, and the last id that was covered if there may be more.
    """

    def read(reach: int | None, limit: int) -> Sequence[dg.EventLogRecord] | str:
        near, far = ("after_cursor", "before_cursor") if ascending else ("before_cursor", "after_cursor")
        bounds = {near: cursor} | ({} if reach is None else {far: cursor + step * (reach + 1)})
        try:
            return fetch(instance, kind, limit=limit, ascending=ascending, **bounds)
        except Exception as error:  # The boundary of one event.
            if is_outage(error) or reach == 0:
                raise
            return why(error)

    step = 1 if ascending else -1
    if not isinstance(page := read(None, PAGE), str):
        return page, {}, page[-1].storage_id if len(page) == PAGE else None
    problem, good, bad = page, 0, last_event_id(instance) - cursor if ascending else cursor
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (good, middle) if isinstance(read(middle, PAGE), str) else (middle, bad)
    page = read(good, PAGE)
    assert not isinstance(page, str)
    if not isinstance(read(bad, PAGE), str):  # It was a passing fault.
        return [], {}, cursor
    return page, {cursor + step * bad: problem}, cursor + step * bad


class EventStream:
    """One Dagster instance's events, with the ledger of those that were processed.

    At DataQ's first start, the events from before `live_since` count as history, and do not alert.
    """

    def __init__(self, instance: dg.DagsterInstance, database: Database, live_since: datetime) -> None:
        self.instance = checked(instance)
        self.ledger = EventLedger(
            database,
            instance_id(instance, new_id_lock(database)),
            [kind.value for kind in _KINDS],
            lambda kind: self._newest_before(Kind(kind), live_since),
            live_since,
        )

    def _newest_before(self, kind: Kind, moment: datetime) -> int:
        newest = fetch(self.instance, kind, limit=1, ascending=False, before_timestamp=moment.timestamp())
        return newest[0].storage_id if newest else 0

    def page(self, cursors: dict[str, int]) -> tuple[list[dg.EventLogRecord], dict[int, str], bool]:
        """Return the unprocessed events past `cursors`, those that do not load, and whether more follow.

        It advances `cursors` in place.
        """
        records: list[dg.EventLogRecord] = []
        broken: dict[int, str] = {}
        more = False
        for kind in _KINDS:
            page, unloaded, until = fetch_readable(self.instance, kind, cursors[kind.value])
            cursors[kind.value] = until or (page[-1].storage_id if page else cursors[kind.value])
            records += page
            broken |= unloaded
            more |= until is not None
        processed = self.ledger.processed([*broken, *(record.storage_id for record in records)])
        new = [record for record in records if record.storage_id not in processed]
        broken = {id_: problem for id_, problem in broken.items() if id_ not in processed}
        return sorted(new, key=lambda record: record.timestamp), broken, more

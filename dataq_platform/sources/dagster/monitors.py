"""Monitors for assets outside the lake, from what their events say: rows, columns, and when they were written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from dataq_platform.catalog.identity import AssetId
from dataq_platform.checks.kinds.schema import changes
from dataq_platform.checks.memory import WRITES, Memory, MemoryKey
from dataq_platform.checks.partitions import key_time
from dataq_platform.connections.columns import Column, family_of
from dataq_platform.core.monitors import FRESHNESS
from dataq_platform.core.system_checks import record_problems
from dataq_platform.lake.partition import Partition
from dataq_platform.monitors import store
from dataq_platform.monitors.compare import Comparison, Judgement
from dataq_platform.monitors.findings import VOLUME, Reporter
from dataq_platform.monitors.freshness import freshness, next_look
from dataq_platform.monitors.plan import Plan
from dataq_platform.monitors.profile import ROWS, PeriodProfile
from dataq_platform.monitors.signals import Signal
from dataq_platform.monitors.watch import WINDOW
from dataq_platform.project import Project
from dataq_platform.results.result import Result
from dataq_platform.results.standing import SCHEMA, failing_monitors
from dataq_platform.sources.openlineage.emit.activity import Columns
from dataq_platform.state.agenda import Agenda, Due
from dataq_platform.state.bulk import as_json
from dataq_platform.times import in_utc

FRESHNESS_POLICY = "dataq:freshness_policy"
HISTORY = 2 * WINDOW + 14
"""How many earlier events an asset's monitors start from."""
_PLAN = Plan((Signal("volume"),), {}, 0)
_REPLAYED = 21
_TIMES = "dataq:materialization_times"
_ARCHIVE = timedelta(days=WINDOW)
_RHYTHMS = Agenda("reported rhythms")
_GROUP = "asset a JOIN asset b USING (group_id)"


@dataclass(frozen=True, slots=True)
class Reported:
    """One materialization or observation."""

    at: datetime
    run_id: str | None
    partition: str | None
    rows: int | None
    columns: Columns
    is_write: bool

    @property
    def place(self) -> MemoryKey:
        """Partitions by time follow each other. Any other partition is compared with its own past."""
        parts = self.partition.split("|") if self.partition else []
        for part in parts:
            if at := key_time(part):
                return MemoryKey("|".join(p for p in parts if p != part), part, in_utc(at), is_period=True)
        return MemoryKey("|".join(parts), self.at.isoformat(), self.at, is_period=False)


class AssetMonitors:
    """One asset's monitors. Judging the same event again stores nothing twice."""

    def __init__(self, project: Project, asset: AssetId) -> None:
        self._database, self._asset = project.database, asset
        self._tuning = project.config.monitors.tuning(asset.name)
        self._memory = Memory(project.database, asset, learns=True)
        with self._database.connection() as db:
            self._state, self._failing = store.load_state(db, asset), failing_monitors(db, asset)
            # A table that is read through a connection has better monitors, under the same names.
            self._is_read = db.execute(
                f"""SELECT FROM {_GROUP} JOIN monitor m ON (m.namespace, m.name) = (b.namespace, b.name)
                    WHERE (a.namespace, a.name) = (%s, %s) AND watched_in IS NOT NULL""",
                [asset.namespace, asset.name],
            ).rowcount

    def judge(self, event: Reported, earlier: Callable[[], Sequence[Reported]]) -> list[Result]:
        """`earlier` gives the asset's events before this one, oldest first. It is called for its first event."""
        if self._is_read or not self._tuning.enabled:
            return []
        if self._state.whole_plan is None:
            self._learn(earlier())
        reporter = Reporter(
            self._asset, self._tuning, event.at.isoformat(), event.run_id, failing=self._failing
        )
        results = []
        self._note_write(event)
        if event.columns and self._tuning.watches("schema"):
            columns = [Column(name, type_ or "", family_of(type_ or "")) for name, type_ in event.columns]
            changed = changes(self._baseline(event), columns, exact=True)
            if changed.added and not (changed.dropped or changed.retyped):
                self._memory.accept(SCHEMA)
            results.append(reporter.result(SCHEMA, changed.finding(), changed.columns))
        if event.rows is not None and self._tuning.watches("volume"):
            judgements, previous = self._count(event, judge=True)
            partition = Partition(None, (event.partition,)) if event.partition else None
            results += reporter.of_whole(None, _PLAN, judgements, event.rows, partition, previous)
        # With no signal or lake partition, nothing tries to read the rows for evidence.
        return [
            replace(r, at=event.at, signal=None, lake_partition=None, in_dagster=bool(event.run_id))
            for r in results
        ]

    def _learn(self, history: Sequence[Reported]) -> None:
        counted = [event for event in history if event.rows is not None]
        for index, event in enumerate(counted):  # The last are judged, so that their faults are no baseline.
            self._count(event, judge=index >= len(counted) - _REPLAYED)
        for event in history:
            self._note_write(event)
        if described := [event for event in history if event.columns]:
            self._baseline(described[-1])
        self._state = replace(self._state, whole_plan=_PLAN)
        with self._database.connection() as db:
            store.save_state(db, self._asset, self._state)

    def _baseline(self, event: Reported) -> dict[str, str]:
        return self._memory.schema_baseline(SCHEMA, {name: type_ or "" for name, type_ in event.columns})

    def _note_write(self, event: Reported) -> None:
        if event.is_write:
            self._memory.observe(_TIMES, MemoryKey("", event.at.isoformat(), event.at, False), {}, [])
            with self._database.connection() as db:
                _RHYTHMS.add(db, [(self._asset.namespace, self._asset.name)])

    def _count(self, event: Reported, *, judge: bool) -> tuple[list[Judgement], str | None]:
        """Store a row count. Return its judgements, and the partition before it if it is a period."""
        place, rows = event.place, event.rows or 0
        profile, judgements, previous = (
            PeriodProfile(place.key, place.at, {ROWS: rows, "volume": rows}),
            [],
            None,
        )
        with self._database.connection() as db:
            if judge:
                stored = store.load_profiles(db, self._asset, WRITES, place.lane, until=place.at)
                earlier = [each for each in stored if each.at < place.at][-HISTORY:]
                tolerance = self._state.widened.get(VOLUME, 1) / self._tuning.sensitivity
                comparison = Comparison(_PLAN.signals, [*earlier, profile], WINDOW, lambda _: tolerance)
                judgements, profile = comparison.judge(len(earlier)), comparison.profiles[-1]
                if place.is_period and earlier and event.partition:
                    previous = event.partition.replace(place.key, earlier[-1].key)
            store.save_profiles(db, self._asset, WRITES, place.lane, [profile], [])
        return judgements, previous


def watch_rhythms(project: Project, at: datetime, since: datetime) -> None:
    """Judge each asset's last materialization by its rhythm. One that was overdue at `since` does not alert."""
    with project.database.connection() as db:
        unread = "SELECT namespace, name FROM monitor WHERE watched_in IS NULL"
        _RHYTHMS.follow(db, project.config.monitors.model_dump_json(), lambda: map(tuple, db.execute(unread)))
        if not (due := {each.key: each for each in _RHYTHMS.due(db, at)}):
            return
        rows = db.execute(
            f"""SELECT m.namespace, m.name, m.widened, writes, EXISTS (
                    SELECT FROM {_GROUP} JOIN verdict v ON v.asset_id = b.id
                    WHERE (a.namespace, a.name) = (m.namespace, m.name) AND (check_name = %(policy)s
                        OR check_name = 'dataq:materialization' AND status <> 'pass' AND v.at > writes[1])
                ) AS is_covered
                FROM json_array_elements(%(due)s::json) due
                JOIN monitor m ON (m.namespace, m.name) = (due ->> 0, due ->> 1), LATERAL (SELECT ARRAY(
                    SELECT at FROM observation o WHERE (o.namespace, o.name, series, lane)
                        = (m.namespace, m.name, %(times)s, '') ORDER BY at DESC LIMIT 500) AS writes) w
                WHERE watched_in IS NULL AND writes[1] > %(live)s""",
            {"times": _TIMES, "policy": FRESHNESS_POLICY, "live": at - _ARCHIVE, "due": as_json(list(due))},
        ).fetchall()
    results: dict[bool, list[Result]] = {True: [], False: []}
    until = dict[Due, datetime | None].fromkeys(due.values())
    for row in rows:
        tuning, widened = project.config.monitors.tuning(row.name), row.widened.get(FRESHNESS, 1)
        if not (tuning.watches("freshness") and (finding := freshness(row.writes, at, widened))):
            continue
        until[due[row.namespace, row.name]] = next_look(finding, at)
        occasion = f"{row.writes[0]}@{at:%Y-%m-%dT%H}:{(finding.metric or 0) >= 1}"
        result = Reporter(AssetId(row.namespace, row.name), tuning, occasion).result(FRESHNESS, finding)
        # A freshness policy, or the failure of its last run, says it better.
        if not (row.is_covered and result.status.is_failure):
            at_first = freshness(row.writes, since, widened)
            results[not at_first or (at_first.metric or 0) < 1].append(result)
    for alert, some in results.items():
        record_problems(project, some, alert=alert)
    with project.database.connection() as db:
        _RHYTHMS.postpone(db, until)

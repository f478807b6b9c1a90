"""Running the automatic monitors on a lake write or a watched table. The caller records the results."""

import hashlib
import logging
import uuid
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from sqlglot import exp

from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.lookup import spellings
from dataq_platform.checks.finding import Finding
from dataq_platform.checks.kinds.schema import changes
from dataq_platform.checks.memory import WRITES, Memory, MemoryKey, accept_anomalies, accept_schema
from dataq_platform.checks.partitions import each_partition
from dataq_platform.checks.sources import OpenConnections
from dataq_platform.checks.subject import Subject
from dataq_platform.config.monitors import MonitorTuning
from dataq_platform.config.secrets import redact
from dataq_platform.config.targets import Target
from dataq_platform.connections.columns import Column, family_of
from dataq_platform.connections.lake import LakeConnection
from dataq_platform.connections.protocol import Connection, Table
from dataq_platform.core.privacy import privacy_of
from dataq_platform.core.retire import retire_checks
from dataq_platform.core.suites import connect, lake_target, open_subject
from dataq_platform.errors import DataQError, InputError, NotFoundError, did_you_mean
from dataq_platform.incidents.incident import Incident
from dataq_platform.incidents.system import system_result
from dataq_platform.lake import history
from dataq_platform.lake.names import TableName
from dataq_platform.lake.partition import KEY_COLUMN, Partition
from dataq_platform.lake.write import Written
from dataq_platform.monitors import store
from dataq_platform.monitors.findings import VOLUME, Reporter, is_from_profiles, undated_rows
from dataq_platform.monitors.freshness import freshness, next_look
from dataq_platform.monitors.profile import SAMPLED_FROM, PeriodProfile, Reader, Totals, added_since
from dataq_platform.monitors.watch import WINDOW, PeriodsSeen, Watch
from dataq_platform.project import Project
from dataq_platform.results.history import load_result
from dataq_platform.results.result import Result, Status
from dataq_platform.results.standing import SCHEMA, failing_monitors, forget_partitions, live_checks
from dataq_platform.state.agenda import Agenda, Due
from dataq_platform.state.bookmarks import take_turn
from dataq_platform.state.database import StateDb
from dataq_platform.times import in_utc, iso, now

FRESHNESS = "dataq:freshness"
READABLE = "dataq:readable"
LAKE_RHYTHMS = Agenda("lake rhythms")
_WHY_GONE = (
    "It was dropped or renamed, or the connection's role may no longer see it. "
    "If that is meant, resolve this incident as expected."
)
_MARGIN, _MOST_WIDENING = 1.25, 4
"""A false positive widens a band to a quarter beyond the flagged value, and at most fourfold."""
_RHYTHM_WRITES = 500
_SMALL_WRITE = 0.01
"""A write is small below this share of its table's rows."""
_WRITE_TIMES = "dataq:write_times"
_PERIODS = {frozenset([timedelta(days=1)]): "day", frozenset([timedelta(hours=1)]): "hour"}
_ADDED = "dataq:added"
"""The lane of the rows that a table gained between two looks."""


def monitor_write(project: Project, written: Written, *, run_id: str) -> list[Result]:
    """Judge the periods that a lake write completes or changes, or else the write itself."""
    tuning, asset = project.config.monitors.tuning(str(written.table)), project.lake.asset(written.table)
    if not tuning.enabled:
        return []
    with project.database.connection() as db:
        LAKE_RHYTHMS.add(db, [(written.table.schema, written.table.name)])
    look = _Look(project, asset, tuning, f"{run_id}@{written.snapshot}", run_id, now(), written.snapshot)
    columns = [Column(name, type_, family_of(type_)) for name, type_ in written.schema if name != KEY_COLUMN]
    if written.total_rows or written.previous_schema:  # Until it has had a row, its columns are a guess.
        look.schema(
            columns, {name: type_ for name, type_ in written.previous_schema or () if name != KEY_COLUMN}
        )
    try:
        # `publish` verifies the write's own files. To look for all would make each write slower than the last.
        target = lake_target(written.table)
        with open_subject(project, target, snapshot=written.snapshot, verify=False) as subject:
            if written.partition and written.mode == "replace":
                look.partitions(subject, written.partition)
            else:
                look.write(subject, written)
    except Exception as error:  # The boundary of one table: the write has committed, and stands.
        look.fail(error)
    return look.finish()


def monitor_freshness(project: Project, asset: AssetId, at: datetime) -> list[Result]:
    """Judge one lake table by its rhythm, out of its turn."""
    tables = (table for table in history.tables(project.lake) if project.lake.asset(table) == asset)
    return [judged[0] for table in tables if (judged := _judge_rhythm(project, table, in_utc(at)))]


def due_freshness(project: Project, at: datetime) -> tuple[list[Result], dict[Due, datetime | None]]:
    """Judge by their rhythm the lake tables that were written or may be overdue, and say how long each can wait.

    Calls within one hour repeat their results' ids.
    """
    with project.database.connection() as db:
        LAKE_RHYTHMS.follow(
            db,
            project.config.monitors.model_dump_json(),
            lambda: [(table.schema, table.name) for table in history.tables(project.lake)],
        )
        due = LAKE_RHYTHMS.due(db, at)
    live = {table.key for table in history.tables(project.lake)} if due else set()
    results, until = [], dict[Due, datetime | None].fromkeys(due)
    for each in due:
        if (table := TableName(*each.key)).key in live and (
            judged := _judge_rhythm(project, table, in_utc(at))
        ):
            result, until[each] = judged
            results.append(result)
    return results, until


def _judge_rhythm(project: Project, table: TableName, at: datetime) -> tuple[Result, datetime] | None:
    tuning, asset = project.config.monitors.tuning(str(table)), project.lake.asset(table)
    if not tuning.watches("freshness"):
        return None
    writes = history.snapshots(project.lake, table, limit=_RHYTHM_WRITES)
    with project.database.connection() as db:
        widened = store.load_state(db, asset).widened.get(FRESHNESS, 1)
    if not (finding := freshness([write.time for write in writes], at, widened)):
        return None
    result = Reporter(asset, tuning, f"{writes[0].id}@{at:%Y-%m-%dT%H}").result(FRESHNESS, finding)
    return replace(result, id=f"{result.id}|{result.status}"), next_look(finding, at)


def monitor_connection(
    project: Project, name: str, *, run_id: str | None = None, at: datetime | None = None
) -> list[Result]:
    """Look once at every table of a connection's watched schemas. Raises if these cannot be listed."""
    watched = project.config.monitors.connections
    if name not in watched:
        raise InputError(f'monitors.connections does not list "{name}".{did_you_mean(name, watched)}')
    results, listed, gone, occasion = [], [], [], uuid.uuid4().hex
    with OpenConnections(lambda target: connect(project, target)) as sources:
        connection = sources.connection(Target(connection=name, table=watched[name].schemas[0]))
        for schema in watched[name].schemas:
            tables = connection.tables(schema)
            with project.database.connection() as db:
                known = store.watched_in(db, name, schema)
            # A schema that has been emptied is no typing mistake.
            chosen = _watched_tables(project, name, connection, schema, tables) if tables or not known else []
            listed.append((schema, known, {connection.identify(table): table for table in chosen}))
            gone += [(asset, schema) for asset in known - set(map(connection.identify, tables))]
        for asset, schema in gone:
            if project.config.monitors.tuning(asset.name).enabled:
                results.append(_gone(asset, schema, run_id))
        for schema, known, tables_by_asset in listed:
            with project.database.connection() as db:
                store.set_watched_in(db, tables_by_asset.keys() - known, (name, schema))
            for asset, table in tables_by_asset.items():
                if (tuning := project.config.monitors.tuning(asset.name)).enabled:
                    look = _Look(project, asset, tuning, occasion, run_id, at or now())
                    results += look.at_table(sources, Target(connection=name, table=table))
    return results


def monitor_table(project: Project, asset: AssetId, *, run_id: str) -> list[Result]:
    """Look at one watched table, out of its turn."""
    with project.database.connection() as db:
        name, schema = store.where_watched(db, asset) or ("", "")
    tuning = project.config.monitors.tuning(asset.name)
    if name not in project.config.monitors.connections or not tuning.enabled:
        raise InputError(f"dataq.yaml no longer has {asset.name} watched.")
    with OpenConnections(lambda target: connect(project, target)) as sources:
        connection = sources.connection(Target(connection=name, table=schema))
        for table in connection.tables(schema):
            if connection.identify(table) == asset:
                look = _Look(project, asset, tuning, uuid.uuid4().hex, run_id, now())
                return look.at_table(sources, Target(connection=name, table=table))
    return [_gone(asset, schema, run_id)]


def _gone(asset: AssetId, schema: str, run_id: str | None) -> Result:
    problem = f'{asset.name} is no longer in schema "{schema}". {_WHY_GONE}'
    return system_result(asset, READABLE, problem, run_id=run_id)


def _watched_tables(
    project: Project, name: str, connection: Connection, schema: str, tables: list[str]
) -> list[str]:
    settings = project.config.monitors
    if not tables:
        raise NotFoundError(
            f'Connection "{name}" shows no table in schema "{schema}". Correct monitors.connections.'
        )
    views = set() if settings.connections[name].views else set(connection.views(schema))
    if not (watched := [t for t in tables if t not in views or settings.names(connection.identify(t).name)]):
        raise InputError(
            f'Schema "{schema}" of connection "{name}" has only views, which are watched only when asked for. '
            f"Set monitors.connections.{name}.views to true, or name some of them in monitors.tables."
        )
    return watched


def accept_new_normal(db: StateDb, asset: AssetId, check: str) -> None:
    """Make what a monitor, or an anomaly or schema check, last saw its baseline. Other checks have none."""
    accept_schema(db, asset, check)
    accept_anomalies(db, asset, check)
    store.accept(db, asset, check)


def learn_from_resolution(db: StateDb, incident: Incident) -> None:
    """Apply what a person said when they resolved an incident."""
    assets = spellings(db, incident.group_id)
    for asset in assets if incident.resolution == "expected" else ():
        accept_new_normal(db, asset, incident.check)
    if (last := load_result(db, *incident.result_key)) and last.group and not last.period:
        forget_partitions(
            db, incident.group_id, incident.check
        )  # A group that is gone is never judged again.
    if (incident.check, incident.resolution) == (READABLE, "expected"):
        store.set_watched_in(db, assets, None)
        retire_checks(
            db, [check for check in live_checks(db, ["system"]) if check.group_id == incident.group_id]
        )
    if not _has_band(incident.check):
        return
    if incident.resolution == "false_positive" and last:
        store.widen(db, last.asset, incident.check, _widening(last))
    for asset in assets if incident.resolution == "fixed" else ():
        store.judge_again(db, asset, incident.partitions)
    # A past period is seldom judged again, and would lower the asset's health for good.
    forget_partitions(db, incident.group_id, incident.check)


def undo_widening(db: StateDb, incident: Incident) -> None:
    """Narrow the band that resolving this incident as a false positive widened."""
    if (
        _has_band(incident.check)
        and incident.resolution == "false_positive"
        and (last := load_result(db, *incident.result_key))
    ):
        store.widen(db, last.asset, incident.check, 1 / _widening(last))


def _has_band(check: str) -> bool:
    return is_from_profiles(check) or check == FRESHNESS


def _widening(flagged: Result) -> float:
    return min(_MARGIN * (flagged.metric or 1), _MOST_WIDENING)


class _Look:
    """One look at one asset: load what was learned, read and judge, and save."""

    def __init__(
        self,
        project: Project,
        asset: AssetId,
        tuning: MonitorTuning,
        occasion: str,
        run_id: str | None,
        at: datetime,
        snapshot: int | None = None,
    ) -> None:
        self.database, self.asset, self.tuning, self.at = project.database, asset, tuning, at
        self.memory = Memory(project.database, asset, learns=True, version=occasion)
        self.results: list[Result] = []
        with self.database.connection() as db:
            self.state = store.load_state(db, asset)
            hides = privacy_of(project, asset).hides
            self.reporter = Reporter(
                asset, tuning, occasion, run_id, snapshot, hides, failing_monitors(db, asset)
            )
        self.deadline = now() + tuning.timeout
        self.updated_at = None if snapshot is None else at

    def schema(self, columns: Sequence[Column], before: dict[str, str] | None = None) -> None:
        """A dropped or retyped column stays flagged until it is accepted; an added one is flagged once."""
        if self.tuning.watches("schema"):
            baseline = self.memory.schema_baseline(SCHEMA, {c.name: c.type for c in columns}, before)
            changed = changes(baseline, columns, exact=True)
            if changed.added and not (changed.dropped or changed.retyped):
                self.memory.accept(SCHEMA)
            self.results.append(self.reporter.result(SCHEMA, changed.finding(), changed.columns))

    def partitions(self, subject: Subject, partition: Partition) -> None:
        """Partitions by UTC day or hour are the table's periods. Any other is compared with those of its lane."""
        keys = [key for key in each_partition(partition) if key]
        windows = [key.window for key in keys if key.window and not (key.window[0].utcoffset() or key.others)]
        period = (
            _PERIODS.get(frozenset(end - start for start, end in windows))
            if len(windows) == len(keys)
            else None
        )
        if period and partition.column and subject.column(partition.column).family.is_moment:
            self.tuning = self.tuning.model_copy(update={"time_column": partition.column, "period": period})
            starts = (start.replace(tzinfo=UTC) for start, _ in windows)
            if self.periods(subject, written=dict(zip(starts, keys, strict=True))):
                return
        for key in keys:
            self.whole(subject.within(key), self.memory.place(key), partition=key)

    def write(self, subject: Subject, written: Written) -> None:
        place = self.memory.place(None)
        if written.mode == "replace":
            self.whole(subject, place, with_added_rows=self.periods(subject, is_write=True) is None)
            return
        assert isinstance(subject.connection, LakeConnection)
        added = replace(
            subject, table=subject.connection.written_rows(subject.table, any_rows=bool(written.rows))
        )
        seen = None
        if self.state.period_plan or self._may_search_for_time_column(written):
            seen = self.periods(subject, is_write=True, added=added if written.rows < SAMPLED_FROM else None)
        # Rows that were just judged as their periods are not judged again, except for how late they came.
        is_judged = seen is not None and 0 < 0.9 * written.rows <= seen.new_rows
        self.whole(
            added,
            place,
            rows=written.rows,
            only_lag=is_judged,
            partition=written.partition,
        )

    def _may_search_for_time_column(self, written: Written) -> bool:
        """The search reads the whole table, so small writes to a large one take turns at it."""
        if self.tuning.time_column or written.rows >= _SMALL_WRITE * written.total_rows:
            return True
        with self.database.connection() as db:
            return take_turn(db, f"time column of {self.asset}", timedelta(hours=1))

    def at_table(self, sources: OpenConnections, target: Target) -> list[Result]:
        """Look at a connection's table. One that cannot be read is an incident at once, since looks are rare."""
        problem = None
        try:
            self.table(sources, target)
        except Exception as error:  # The boundary of one table.
            problem = f"{self.asset.name} cannot be read. {self._explained(error)}"
        if problem or (READABLE, "") in self.reporter.failing:
            self.results.append(system_result(self.asset, READABLE, problem, run_id=self.reporter.run_id))
        return self.finish()

    def table(self, sources: OpenConnections, target: Target) -> None:
        connection, last = sources.connection(target), self.state.last_read
        # A look that fails must not leave a version behind.
        self.state = replace(self.state, last_read=None)
        # Asked before any row is read, so that a write during the look counts as a change.
        version = connection.version(target.location)
        if last and not last.holds(self._with_settings(version, last.columns), self.at):
            last = None
        if last and connection.dialect.runs_in_process:
            # Opening a text file reads it, and these engines' versions cover their columns.
            subject = Subject(sources, target, connection, Table(self.asset, exp.Table(), last.columns))
        else:
            subject = Subject.open(sources, target)
        is_unchanged = last is not None and last.columns == subject.columns
        self.schema(subject.columns)
        seen = self.periods(subject, is_unchanged=is_unchanged)
        if seen is None or self.at >= seen.live_until:
            self.whole(subject, self.memory.place(None), with_added_rows=True, is_unchanged=is_unchanged)
        elif not is_unchanged and self.tuning.watches("nulls"):
            self.undated(subject, seen)
        if written := connection.last_write(target.location):
            self.rhythm(in_utc(written))
        elif seen and seen.new_rows > 0:
            # The engine does not say, so it is the end of the newest period with rows, or now.
            self.updated_at = min(max(p.at for p in seen.profiles if p.rows) + seen.clock.step, self.at)
        if version and not is_unchanged:
            # Rows dated ahead are read when their period comes, and all rows when the table becomes an archive.
            due = (
                [seen.clock.next_start(Reader(subject, self.deadline), self.at), seen.live_until]
                if seen
                else []
            )
            until = min((at for at in due if at and at > self.at), default=None)
            last = store.LastRead(self._with_settings(version, subject.columns), subject.columns, until)
        self.state = replace(self.state, last_read=last)

    def undated(self, subject: Subject, seen: PeriodsSeen) -> None:
        """Rows with no time are in no period, so their number is compared with that at the last good look."""
        column, place = seen.clock.column.name, self.memory.place(None)
        check, rows = f"dataq:nulls:{column}", seen.clock.count_undated(Reader(subject, self.deadline))
        earlier = self.memory.observations(check, place, WINDOW)
        good = next((each for each in reversed(earlier) if not each.flagged), earlier[0] if earlier else None)
        finding = undated_rows(seen, rows, int(good.values["value"]), good.at) if good else None
        is_flagged = bool(finding and (finding.metric or 0) >= 1)
        self.memory.observe(check, place, {"value": rows}, [check] * is_flagged)
        if finding and (is_flagged or (check, "") in self.reporter.failing):
            self.results.append(self.reporter.result(check, finding, (column,)))

    def rhythm(self, written: datetime) -> None:
        self.updated_at = written
        if self.tuning.watches("freshness"):
            place = replace(self.memory.place(None), key=iso(written) or "", at=written)
            earlier = self.memory.observations(_WRITE_TIMES, place, _RHYTHM_WRITES)
            self.memory.observe(_WRITE_TIMES, place, {}, [])
            widened = self.state.widened.get(FRESHNESS, 1)
            if finding := freshness([*(each.at for each in earlier), place.at], self.at, widened):
                self.results.append(self.reporter.result(FRESHNESS, finding))

    def periods(
        self,
        subject: Subject,
        *,
        written: dict[datetime, Partition] | None = None,
        is_write: bool = False,
        is_unchanged: bool = False,
        added: Subject | None = None,
    ) -> PeriodsSeen | None:
        written = written or {}
        with self.database.connection() as db:
            stored = store.load_profiles(db, self.asset, store.PERIODS, until=max(written, default=None))
        old = self.state.period_plan
        seen = self._watch(subject).periods(
            old,
            stored,
            written=written.keys(),
            is_write=is_write,
            is_unchanged=is_unchanged,
            added=Reader(added, self.deadline) if added else None,
        )
        self.state = replace(self.state, period_plan=seen.plan if seen else old if written else None)
        if seen is None:
            return None
        with self.database.connection() as db, db.transaction():
            if old and (old.time_column, old.period) != (seen.plan.time_column, seen.plan.period):
                store.forget_periods(db, self.asset)
                stored = []
            store.save_profiles(db, self.asset, store.PERIODS, "", seen.profiles, stored)
            store.save_state(db, self.asset, self.state)
        self.results += self.reporter.of_periods(subject, seen, written)
        return seen

    def whole(
        self,
        subject: Subject,
        place: MemoryKey,
        *,
        partition: Partition | None = None,
        rows: int | None = None,
        with_added_rows: bool = False,
        only_lag: bool = False,
        is_unchanged: bool = False,
    ) -> None:
        """Judge all of the subject's rows. `rows` is given for new rows, which alone can have a lag."""
        watch = self._watch(subject)
        with self.database.connection() as db:
            lanes = {
                lane: store.load_profiles(db, self.asset, WRITES, lane)
                for lane in [place.lane, *[_ADDED] * with_added_rows]
            }
        if is_unchanged and self.state.whole_plan and lanes[place.lane]:
            plan, totals = self.state.whole_plan, lanes[place.lane][-1].totals
        else:
            plan, totals = watch.whole(self.state.whole_plan, len(lanes[place.lane]), only_lag=only_lag)
        self.state = replace(self.state, whole_plan=plan)
        totals = {**totals, "volume": totals["volume"] if rows is None else rows}
        of_lane: dict[str, Totals] = {place.lane: totals}
        if (
            with_added_rows
            and lanes[place.lane]
            and (added := added_since(lanes[place.lane][-1].totals, totals, plan.signals))
        ):
            of_lane[_ADDED] = added
        judgements = []
        for lane, own in of_lane.items():
            earlier = [
                profile for profile in lanes[lane] if profile.at < place.at and profile.key != place.key
            ]
            comparison = watch.comparison(
                plan, [*earlier[-2 * WINDOW - 14 :], PeriodProfile(place.key, place.at, own)], WINDOW
            )
            judgements += comparison.judge(len(comparison.profiles) - 1)
            with self.database.connection() as db:
                store.save_profiles(db, self.asset, WRITES, lane, comparison.profiles[-1:], [])
        if only_lag or rows is None:
            judgements = [each for each in judgements if (each.signal.name == "lag") == only_lag]
        previous = earlier[-1].key if place.is_period and earlier else None
        results = self.reporter.of_whole(
            subject, plan, judgements, None if only_lag else int(totals["volume"]), partition, previous
        )
        # That the whole has too little history would hide the verdict on its newest period.
        has_verdict = any(r.check == VOLUME and r.period for r in self.results) and not place.is_period
        self.results += [
            r for r in results if not (has_verdict and (r.check, r.status) == (VOLUME, Status.SKIP))
        ]

    def fail(self, error: Exception) -> None:
        self.results.append(replace(self.reporter.error(self._explained(error)), id=uuid.uuid4().hex))

    def _explained(self, error: Exception) -> str:
        if isinstance(error, DataQError):
            return redact(str(error))
        logging.getLogger("dataq").debug("The monitors of %s failed", self.asset.name, exc_info=error)
        # An engine may quote the value that it choked on.
        return f"The monitors failed with {type(error).__name__}"

    def finish(self) -> list[Result]:
        with self.database.connection() as db:
            store.save_state(db, self.asset, self.state)
            if self.updated_at:
                store.note_update(db, self.asset, self.updated_at)
            # Errors are reported under the row count, and only a newer result of that check ends them.
            if all(r.check != VOLUME for r in self.results) and store.has_errors(db, self.asset, VOLUME):
                read = self.reporter.result(VOLUME, Finding("The table can be read again"))
                self.results.append(replace(read, status=Status.SKIP))
        return self.results

    def _with_settings(self, version: str | None, columns: Sequence[Column]) -> str:
        masked = [column.name for column in columns if self.reporter.hides(column.name)]
        return hashlib.sha256(repr([version, masked, self.tuning]).encode()).hexdigest()

    def _watch(self, subject: Subject) -> Watch:
        return Watch(
            Reader(subject, self.deadline, may_sample=self.reporter.snapshot is not None),
            self.tuning,
            self.at,
            self.reporter.hides,
            self.state.widened,
        )

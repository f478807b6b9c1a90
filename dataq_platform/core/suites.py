"""Evaluating a project's suite. Nothing here records a result."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.lookup import find, spellings
from dataq_platform.catalog.naming import match_key
from dataq_platform.checks.evaluate import errors, evaluate
from dataq_platform.checks.memory import Memory
from dataq_platform.checks.partitions import each_partition
from dataq_platform.checks.samples import misspelt_mask
from dataq_platform.checks.sources import OpenConnections
from dataq_platform.checks.subject import Subject
from dataq_platform.config.checks import model_of
from dataq_platform.config.project import Config
from dataq_platform.config.suites import Suite
from dataq_platform.config.targets import Target
from dataq_platform.connections.files import FileConnection
from dataq_platform.connections.lake import BatchConnection, LakeConnection
from dataq_platform.connections.protocol import Connection, open_connection
from dataq_platform.errors import InputError, NotFoundError, did_you_mean
from dataq_platform.lake import history, rejected
from dataq_platform.lake.batch import Batch
from dataq_platform.lake.names import TableName
from dataq_platform.lake.partition import NO_TIME, Partition
from dataq_platform.project import Project
from dataq_platform.results.result import Result, Status
from dataq_platform.storage.quoting import quote


def connect(project: Project, target: Target) -> Connection:
    """Return the connection that reaches a target, without reaching it."""
    if target.connection is None:
        return LakeConnection(project.lake) if target.in_lake else FileConnection()
    known = project.config.connections
    if target.connection not in known:
        raise InputError(
            f'There is no connection "{target.connection}".{did_you_mean(target.connection, known)}'
        )
    return open_connection(known[target.connection])


def lake_target(table: TableName) -> Target:
    return Target(table=f"{quote(table.schema)}.{quote(table.name)}")


def suite_asset(project: Project, suite: Target) -> AssetId:
    """Return the asset that a suite checks, from config alone."""
    try:
        return _index(project).asset(project, suite)
    except InputError as error:
        raise InputError(f"{suite.place}: {error}" if suite.place else str(error)) from None


def suites_on(project: Project, asset: AssetId) -> list[Suite]:
    """Return the suites that name an asset as their table or path."""
    index = _index(project)
    if index.suites is None:
        suites = defaultdict(list)
        for suite in project.config.targeted_suites:
            suites[match_key(suite_asset(project, suite))].append(suite)
        index.suites = suites
    return index.suites.get(match_key(asset), [])


@dataclass
class _Index:
    """What has been worked out from one config. Each look at a table asks for its suites, among thousands."""

    config: Config
    connections: dict[tuple[str | None, bool], Connection] = field(default_factory=dict)
    assets: dict[tuple[str | None, bool, str], AssetId] = field(default_factory=dict)
    suites: dict[str, list[Suite]] | None = None

    def asset(self, project: Project, target: Target) -> AssetId:
        source = target.connection, target.in_lake
        if (key := (*source, target.location)) not in self.assets:
            if source not in self.connections:
                self.connections[source] = connect(project, target)
            self.assets[key] = self.connections[source].identify(target.location)
        return self.assets[key]


_INDEXES = WeakKeyDictionary[Project, _Index]()


def _index(project: Project) -> _Index:
    if project not in _INDEXES or _INDEXES[project].config is not project.config:
        _INDEXES[project] = _Index(project.config)
    return _INDEXES[project]


def target_named(project: Project, name: str) -> Target:
    """Return where to read the asset that a person names. It need not be in the catalog yet."""
    try:
        with project.database.connection() as db:
            assets = spellings(db, find(db, name).id)
    except NotFoundError:
        if len(watched := project.config.monitors.connections or project.config.connections) != 1:
            raise
        return Target(connection=next(iter(watched)), table=name)
    options: list[Target] = [suite for asset in assets for suite in suites_on(project, asset)]
    for asset in assets:
        options += [Target(table=asset.name)] * (asset.namespace == project.config.lake_namespace)
        options += [Target(connection=each, table=asset.name) for each in project.config.connections]
    for target in options:
        with suppress(InputError):
            if match_key(suite_asset(project, target)) in map(match_key, assets):
                return target
    raise InputError(f"No connection in dataq.yaml reaches {assets[0].name}, so its rows cannot be read.")


def suite_dependencies(project: Project, suite: Suite) -> list[TableName]:
    """Return the other lake tables that a suite's `references` and `comparison` checks read."""
    others = [TableName.parse(c.other.location) for c in suite.checks if c.other and c.other.in_lake]
    own = TableName.parse(suite.location).key if suite.in_lake else None
    return sorted({table.key: table for table in others if table.key != own}.values())


@contextmanager
def open_subject(
    project: Project,
    target: Target,
    *,
    snapshot: int | None = None,
    partition: Partition | None = None,
    batch: Batch | None = None,
    as_it_was: bool = False,
    learns: bool = False,
    verify: bool = True,
) -> Iterator[Subject]:
    """Open a suite's table, or any other target, for `evaluate`, `failing_rows` and `profile`.

    Other lake tables are read as they are now, or with `as_it_was` at the same snapshot. With a `batch`, the
    lake is read as if that were published. Only with `learns` does evaluating change a baseline. Without
    `verify`, a lake table's files are not first looked for in storage.
    """

    def reach(wanted: Target) -> Connection:
        if batch and wanted.in_lake:
            return BatchConnection(project.lake, batch)
        return (
            LakeConnection(project.lake, snapshot)
            if wanted.in_lake and as_it_was
            else connect(project, wanted)
        )

    with OpenConnections(reach) as sources:
        connection, version = sources.connection(target), None
        if isinstance(connection, LakeConnection):
            snapshot = connection.snapshot if snapshot is None else snapshot
            table = connection.open(target.location, snapshot, verify=verify)
            subject = Subject(sources, target, connection, table, snapshot=snapshot)
            # Checking one write twice must not put it in its own baseline.
            latest = history.snapshots(project.lake, TableName.parse(target.location), limit=1)
            version = batch.name if batch else str(min(latest[0].id, snapshot) if latest else snapshot)
        else:
            subject = Subject.open(sources, target)
        memory = Memory(project.database, subject.table.asset, learns=learns, version=version)
        yield replace(subject, partition=partition, memory=memory)


def run_suite(
    project: Project,
    suite: Suite,
    *,
    run_id: str,
    snapshot: int | None = None,
    partition: Partition | None = None,
    only: Collection[str] | None = None,
    batch: Batch | None = None,
    learns: bool = True,
) -> list[Result]:
    """Return a result per check and partition key. Trouble with the data or its source is an `error` result.

    `freshness` and `schema` are about the whole table, so each gives one result, with no partition. `only`
    holds names, or Dagster names, of checks.
    """
    asset = suite_asset(project, suite)
    checks = [c for c in suite.checks if only is None or c.name in only or c.dagster_name in only]
    per_key = [check for check in checks if not check.whole_table]
    work = [(key, per_key if index else checks) for index, key in enumerate(each_partition(partition))]
    if not checks:
        return []
    try:
        with open_subject(project, suite, snapshot=snapshot, batch=batch, learns=learns) as subject:
            # With a misspelt mask, a failure would put hidden values into incidents and alerts.
            if fault := misspelt_mask(suite.mask, subject, only_likely=True):
                raise InputError(fault)
            if suite.time_column and not (partition or batch):
                # Imported late: it loads the monitors.
                from dataq_platform.core.periods import due_periods

                work = due_periods(project, suite, subject, checks)
            by_key = [
                evaluate(subject.within(key), due, suite=suite.name, run_id=run_id) for key, due in work
            ]
        if suite.publish == "after_checks" and not batch:
            by_key = [
                _skip_passes_while_held(project, suite, key, own)
                for (key, _), own in zip(work, by_key, strict=True)
            ]
    except Exception as error:  # The boundary of one source: the error is each check's result.
        by_key = [errors(due, error, asset, key, suite=suite.name, run_id=run_id) for key, due in work]
    return [_passing_once_mended(result) for results in by_key for result in results]


def _passing_once_mended(result: Result) -> Result:
    """Rows with no time are mended by giving them one, which leaves nothing to check."""
    gone = result.partition == NO_TIME and result.status is Status.SKIP
    return replace(result, status=Status.PASS) if gone else result


def _skip_passes_while_held(
    project: Project, suite: Suite, key: Partition | None, results: list[Result]
) -> list[Result]:
    """Turn a pass into a skip while a rejected batch that failed the same check is still held.

    The table passes only because the bad write was kept out, so the incident must stay open.
    """
    waiting = {
        check: held.id
        for held in reversed(rejected.list_batches(project.lake, TableName.parse(suite.location)))
        if not rejected.is_superseded(project.lake, held.batch)
        for check in held.checks
        if check in {r.check for r in results if model_of(r.kind).whole_table}
        or not (key and held.batch.change.partition)
        or key.overlaps(held.batch.change.partition)
    }
    return [
        replace(
            r, status=Status.SKIP, message=f"The table passes, but batch {waiting[r.check]} is still held"
        )
        if r.status is Status.PASS and r.check in waiting
        else r
        for r in results
    ]

"""All that DataQ uses of Dagster beyond its public API. If a part is gone, the error names it."""

import multiprocessing
import os
import re
import uuid
import warnings
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

import dagster as dg
import sqlalchemy

from dataq_platform.errors import UnavailableError
from dataq_platform.operations.dagster_links import INCIDENT_MESSAGE
from dataq_platform.sources.dagster.sqlite_index import index_evaluations

if TYPE_CHECKING:
    from dagster._core.definitions.partitions.context import (
        partition_loading_context as partition_loading_context,
    )
    from dagster._core.storage.cloud_storage_compute_log_manager import (
        CloudStorageComputeLogManager as CloudStorageComputeLogManager,
    )
    from dagster._core.storage.cloud_storage_compute_log_manager import (
        PollingComputeLogSubscriptionManager as PollingComputeLogSubscriptionManager,
    )
    from dagster._core.storage.compute_log_manager import CapturedLogContext as CapturedLogContext
    from dagster._core.storage.compute_log_manager import CapturedLogSubscription as CapturedLogSubscription
    from dagster._core.storage.compute_log_manager import ComputeIOType as ComputeIOType
    from dagster._core.storage.local_compute_log_manager import IO_TYPE_EXTENSION as IO_TYPE_EXTENSION
    from dagster._core.storage.local_compute_log_manager import (
        LocalComputeLogManager as LocalComputeLogManager,
    )
    from dagster._serdes import ConfigurableClass as ConfigurableClass
    from dagster._serdes import ConfigurableClassData as ConfigurableClassData
else:

    def __getattr__(name: str) -> Any:
        """Import a name when it is asked for, so that one which is gone breaks only what needs it."""
        if name not in MODULES:
            raise AttributeError(name)
        return _imported(name)


MODULES = {
    "AssetGraph": "_core.definitions.assets.graph.asset_graph",
    "ReconstructableJob": "_core.definitions.reconstruct",
    "UnresolvedAssetJobDefinition": "_core.definitions.unresolved_asset_job_definition",
    "partition_loading_context": "_core.definitions.partitions.context",
    "EngineEventData": "_core.events",
    "BulkActionsFilter": "_core.execution.backfill",
    "BulkActionStatus": "_core.execution.backfill",
    "CloudStorageComputeLogManager": "_core.storage.cloud_storage_compute_log_manager",
    "PollingComputeLogSubscriptionManager": "_core.storage.cloud_storage_compute_log_manager",
    "CapturedLogContext": "_core.storage.compute_log_manager",
    "CapturedLogSubscription": "_core.storage.compute_log_manager",
    "ComputeIOType": "_core.storage.compute_log_manager",
    "IO_TYPE_EXTENSION": "_core.storage.local_compute_log_manager",
    "LocalComputeLogManager": "_core.storage.local_compute_log_manager",
    "JobTickTable": "_core.storage.schedules.schema",
    "SqlScheduleStorage": "_core.storage.schedules.sql_schedule_storage",
    "ConfigurableClass": "_serdes",
    "ConfigurableClassData": "_serdes",
}
"""The private module of each name."""
INSTANCE_MEMBERS = (
    "add_run_tags",
    "all_instigator_state",
    "all_logs",
    "compute_log_manager",
    "daemon_cursor_storage",
    "event_log_storage",
    "get_backfills",
    "get_instigator_state",
    "get_job_snapshot",
    "get_materialized_partitions",
    "get_run_ids",
    "get_runs",
    "get_runs_count",
    "get_ticks",
    "optimize_for_webserver",
    "report_dagster_event",
    "report_engine_event",
    "report_run_failed",
    "run_retries_enabled",
    "run_retries_max_retries",
    "run_retries_retry_on_asset_or_op_failure",
    "run_storage",
    "schedule_storage",
    "storage_directory",
)
"""What DataQ uses of `DagsterInstance` that is not marked public."""
_BACKFILLS = 50
_VERSION = tuple(map(int, re.findall(r"\d+", dg.__version__)[:3]))


def _gone(what: str) -> UnavailableError:
    """The sensor takes this kind of error as an outage, so the events wait and none is set aside."""
    return UnavailableError(
        f"Dagster {dg.__version__} has no {what}, which DataQ needs. "
        "Upgrade DataQ, or run it on an earlier Dagster."
    )


def _imported(name: str) -> Any:
    module = f"dagster.{MODULES[name]}"
    try:
        return getattr(import_module(module), name)
    except (ImportError, AttributeError):
        raise _gone(f"{module}.{name}") from None


def _member(owner: object, name: str) -> Any:
    try:
        return getattr(owner, name)
    except AttributeError:
        raise _gone(f"{type(owner).__name__}.{name}") from None


def checked(instance: dg.DagsterInstance, names: Sequence[str] = INSTANCE_MEMBERS) -> dg.DagsterInstance:
    """Return the instance, if it has all of these members."""
    if missing := [name for name in names if not hasattr(type(instance), name)]:
        raise _gone(" or ".join(f"DagsterInstance.{name}" for name in missing))
    return instance


def is_dagster_plus(instance: dg.DagsterInstance) -> bool:
    return any(each.__module__.startswith("dagster_cloud.") for each in type(instance).__mro__)


def instance_id(instance: dg.DagsterInstance, lock: AbstractContextManager[object]) -> str:
    """Return what keeps apart the event ids of different instances: a random id that is stored in each.

    Dagster+ lets a code location store no such value, but there a deployment's address never changes its meaning.
    """
    if is_dagster_plus(instance):
        organization = _member(instance, "organization_name") or _member(instance, "dagster_cloud_url")
        return f"{organization}/{','.join(_member(instance, 'deployment_names'))}"
    storage, key = instance.daemon_cursor_storage, "dataq/instance"
    read = _member(storage, "get_cursor_values")
    if not read({key}).get(key):
        with lock:
            if not read({key}).get(key):
                _member(storage, "set_cursor_values")({key: uuid.uuid4().hex})
    return str(read({key})[key])


def is_sqlite(instance: dg.DagsterInstance) -> bool:
    return bool(_member(instance.event_log_storage, "is_run_sharded"))


def event_records(
    instance: dg.DagsterInstance, wanted: dg.EventRecordsFilter, limit: int, ascending: bool
) -> Sequence[dg.EventLogRecord]:
    """This API is deprecated, but no public one lists check evaluations."""
    if _VERSION < (1, 12, 13) and is_sqlite(instance) and wanted.event_type.value == "ASSET_CHECK_EVALUATION":
        with _member(instance.event_log_storage, "index_connection")() as db:
            index_evaluations(db)
    # SQLite keeps a file per run, and mirrors all but step failures in an index that the first method reads.
    name = "_get_event_records" if is_sqlite(instance) else "get_event_records"
    with warnings.catch_warnings(action="ignore"):
        return list(_member(instance.event_log_storage, name)(wanted, limit, ascending))


def last_event_id(instance: dg.DagsterInstance) -> int:
    return int(_member(instance.event_log_storage, "get_maximum_record_id")() or 0)


def backfills(instance: dg.DagsterInstance, *statuses: str) -> Sequence[Any]:
    """Return the newest backfills that have one of these statuses."""
    known = [status for status in _imported("BulkActionStatus") if status.value in statuses]
    return instance.get_backfills(_imported("BulkActionsFilter")(statuses=known), limit=_BACKFILLS)


def failed_ticks(instance: dg.DagsterInstance, after: int) -> tuple[int, set[tuple[str, str]] | None]:
    """Return the newest tick's id, and the origin and selector of each sensor or schedule that failed a later tick.

    The second is None where ticks are not kept in SQL. Dagster lists them only one by one.
    """
    if not isinstance(storage := instance.schedule_storage, _imported("SqlScheduleStorage")):
        return 0, None
    ticks = _imported("JobTickTable").c
    newest = storage.execute(sqlalchemy.select(sqlalchemy.func.max(ticks.id)))[0][0] or 0
    query = sqlalchemy.select(ticks.job_origin_id, ticks.selector_id).distinct()
    rows = storage.execute(query.where(ticks.id > after, ticks.status == "FAILURE"))
    return newest, {(origin, selector) for origin, selector in rows}


def log_links(instance: dg.DagsterInstance, run_id: str, links: Mapping[str, str]) -> None:
    """Put links to incidents in a run's log.

    An observation would show on the asset's page, but Dagster's freshness checks take one as an update.
    """
    if run := instance.get_run_by_id(run_id):
        data = _imported("EngineEventData")({name: dg.MetadataValue.url(url) for name, url in links.items()})
        instance.report_engine_event(INCIDENT_MESSAGE, run, data)


def step_of(context: dg.InputContext | dg.OutputContext) -> Any:
    """Return the context of the step that reads or writes. One that a test built has none."""
    try:
        step = _member(context, "step_context")
    except dg.DagsterInvariantViolationError:
        return None
    for name in ("previous_attempt_count", "run_id", "step"):
        _member(step, name)
    checked(_member(step, "instance"), ("all_logs", "get_materialized_partitions", "report_dagster_event"))
    return step


def small_job(name: str, selection: dg.AssetSelection) -> Any:
    """Like `define_asset_job`, for steps that load no input. That one walks the whole asset graph for each job."""
    return _small_job_class()(name, selection)


@cache
def _small_job_class() -> Any:
    graph_class, job_class = _imported("AssetGraph"), _imported("UnresolvedAssetJobDefinition")

    def resolve(job: Any, asset_graph: Any, *arguments: Any, **options: Any) -> Any:
        keys = {*job.selection.resolve(asset_graph), *job.selection.resolve_checks(asset_graph)}
        graph = graph_class.from_assets(asset_graph.assets_defs_for_keys(keys))
        return job_class.resolve(job, graph, *arguments, **options)

    return type("SmallJob", (job_class,), {"resolve": resolve})


def launched_job() -> str | None:
    """Return the name of the job for whose one run Dagster started this process, if that can be told."""
    # The default launcher passes the job to its process. Those for containers set a variable.
    for argument in getattr(multiprocessing.current_process(), "_args", ()):
        if isinstance(argument, _imported("ReconstructableJob")):
            return str(argument.job_name)
    return os.environ.get("DAGSTER_RUN_JOB_NAME")


def keep_connections(instance: dg.DagsterInstance) -> None:
    """Pool the connections to Postgres. Otherwise each event opens one of its own."""
    instance.optimize_for_webserver(statement_timeout=600_000, pool_recycle=3600, max_overflow=10)
    for storage in (instance.run_storage, instance.event_log_storage, instance.schedule_storage):
        # A restart of Postgres leaves a dead connection in each pool, and Dagster has no setting to test them.
        if engine := getattr(storage, "_engine", None):
            engine.pool._pre_ping = True

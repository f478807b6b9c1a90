"""`dataq run`: materializing assets in this process, then doing the sensors' work without a daemon."""

import logging
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import dagster as dg

from dataq_platform.defs.graph import DagsterGraph
from dataq_platform.defs.instance import open_instance
from dataq_platform.defs.internals import partition_loading_context
from dataq_platform.defs.location import build_definitions, location_parts
from dataq_platform.defs.planning import PlannedRun, dbt_sources_after_dbt, plan_runs, select
from dataq_platform.defs.project import standing_in
from dataq_platform.defs.sync.abandoned_runs import tracked_runs
from dataq_platform.defs.sync.catch_up import catch_up, register_location
from dataq_platform.defs.sync.events import EventStream
from dataq_platform.defs.sync.failures import (
    BLOCKED,
    CANCELLED,
    INTERRUPTED,
    OWN_LOCATION,
    describe_error,
    error_class,
)
from dataq_platform.defs.sync.stalls import watch_dagster
from dataq_platform.errors import InputError
from dataq_platform.garbage import without_collecting
from dataq_platform.incidents.linking import link_causes
from dataq_platform.operations.schedules import watch_tables
from dataq_platform.project import Project
from dataq_platform.response.deliver import alert, deliver
from dataq_platform.response.evidence.cards import build_awaited_cards, build_other_cards
from dataq_platform.results.history import dbt_runs_since, last_sequence_number
from dataq_platform.sources.openlineage.emit.send import finish_sending
from dataq_platform.times import now

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
_CHANNEL_SECONDS = 1


@dataclass
class Outcome:
    run_ids: list[str] = field(default_factory=list)
    materialized: set[dg.AssetKey] = field(default_factory=set)
    problems: list[str] = field(default_factory=list)
    """Steps that failed, other than for a blocking check."""
    held_back: set[dg.AssetKey] = field(default_factory=set)
    """Assets that did not run because one upstream failed or was blocked."""


def run(
    project: Project, selection: str | None, partition: str | None, on_start: Callable[[str], None]
) -> Outcome:
    """Materialize, check, record and alert. `on_start` gets a description of each run as it starts."""
    with _dagster_silenced(), standing_in(project):
        with _loading():
            others, suites = location_parts(project)
            outline = dg.Definitions.merge(others, suites.outline()).get_repository_def()
            graph, outcome = DagsterGraph(project, outline, suites), Outcome()
            keys = select(graph, selection)
            chosen = suites.definitions([s for s in suites.all if graph.suite_keys[s.name] in keys])
            repository = dg.Definitions.merge(others, chosen).get_repository_def()
            repository.get_implicit_global_asset_job_def()
        with open_instance(project) as instance, partition_loading_context(dynamic_partitions_store=instance):
            plan = dbt_sources_after_dbt(graph, plan_runs(graph, keys, partition))
            with project.database.connection() as db:
                last_recorded = last_sequence_number(db)
            stream = EventStream(instance, project.database, project.loaded_at)
            register_location(graph, OWN_LOCATION)
            catch_up(stream, graph)
            for number, planned in enumerate(plan):
                later = {key for following in plan[number + 1 :] for key in following.keys}
                for result in _execute(project, repository, instance, planned, outcome, on_start):
                    _add_to_outcome(result, planned, later, graph, outcome)
                    catch_up(stream, graph, sweep=False)
                    link_causes(project.database)
                    build_awaited_cards(project)
                    deliver(project, seconds=_CHANNEL_SECONDS)
                    build_other_cards(project)
            catch_up(stream, graph)
            watch_tables(project, now())
            watch_dagster(project, stream, now())
            alert(project)
            with project.database.connection() as db:
                outcome.run_ids += dbt_runs_since(db, last_recorded)
            finish_sending(project)
    return outcome


def prepare(project: Project) -> None:
    """Before the daemon starts, check that the pipelines load, and record which events predate DataQ."""
    with _dagster_silenced():
        with _loading():
            build_definitions(project.path).get_repository_def().load_all_definitions()
        with open_instance(project) as instance:
            EventStream(instance, project.database, project.loaded_at)


@contextmanager
def _loading() -> Iterator[None]:
    try:
        with without_collecting():
            yield
    except dg.DagsterError as error:
        raise InputError(f"The pipelines do not load: {error}") from None


def _execute(
    project: Project,
    repository: dg.RepositoryDefinition,
    instance: dg.DagsterInstance,
    planned: PlannedRun,
    outcome: Outcome,
    on_start: Callable[[str], None],
) -> Iterator[dg.ExecuteInProcessResult]:
    nodes = [repository.asset_graph.get(key) for key in sorted(planned.keys - outcome.held_back)]
    if not nodes:
        return
    job = repository.get_implicit_global_asset_job_def().get_subset(
        asset_selection={node.key for node in nodes if node.is_materializable},
        asset_check_selection={check for node in nodes for check in node.check_keys},
    )
    names = ", ".join(node.key.to_user_string() for node in nodes[:3]) + (
        f" and {len(nodes) - 3} more" if nodes[3:] else ""
    )
    for number, partition in enumerate(planned.partitions, 1):
        on_start(names + (f" [{partition}] ({number}/{len(planned.partitions)})" if partition else ""))
        try:
            quiet = _QUIET if "console" in job.loggers else {}
            with tracked_runs(project) as tags:
                result = job.execute_in_process(
                    quiet, instance=instance, partition_key=partition, tags=tags, raise_on_error=False
                )
        except dg.DagsterInvalidConfigError as error:
            raise InputError(f"These assets need run config: {error}") from None
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None
        # Dagster turns Ctrl-C into a failed step.
        if any(error_class(event) == INTERRUPTED for event in result.all_events):
            instance.add_run_tags(result.run_id, {CANCELLED: "true"})
            raise KeyboardInterrupt
        yield result


def _add_to_outcome(
    result: dg.ExecuteInProcessResult,
    planned: PlannedRun,
    later: Collection[dg.AssetKey],
    graph: DagsterGraph,
    outcome: Outcome,
) -> None:
    outcome.run_ids.append(result.run_id)
    written = {event.asset_key for event in result.get_asset_materialization_events() if event.asset_key}
    outcome.materialized |= {key for key in written if key.path[0] != "dataq"}
    if result.success:
        # A lineage source that cannot be read opens its own incident, and its step still succeeds.
        unread = {key for key in planned.keys - written if key.path[0] == "dataq" and key in graph.tables}
        outcome.problems += [f"{key.to_user_string()} could not be read." for key in sorted(unread)]
        return
    for event in result.all_events:
        error = getattr(event.event_specific_data, "error", None)
        failed = event.is_step_failure or event.is_resource_init_failure
        if failed and error and error.cls_name != BLOCKED:
            outcome.problems.append(f"{event.step_key or 'The run'} failed: {describe_error(error)}")
    stopped = {key for key in planned.keys if graph.assets.get(key).is_materializable} - written
    stopped |= {
        check.asset_key
        for check in result.get_asset_check_evaluations()
        if check.blocking and not check.passed and check.severity is dg.AssetCheckSeverity.ERROR
    }
    if children := {child for key in stopped for child in graph.assets.get(key).child_keys - {key}}:
        below = dg.AssetSelection.assets(*children).downstream().resolve(graph.assets)
        outcome.held_back |= below & {*later, *(planned.keys - written)}


@contextmanager
def _dagster_silenced() -> Iterator[None]:
    logging.getLogger("dagster").disabled = True
    with warnings.catch_warnings():
        for category in (dg.PreviewWarning, dg.BetaWarning, dg.SupersessionWarning):
            warnings.simplefilter("ignore", category)
        yield

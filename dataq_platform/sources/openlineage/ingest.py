"""Ingesting OpenLineage events: one, or a batch, in any order and any number of times."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice
from pathlib import Path

import orjson

from dataq_platform.catalog.asset import Description
from dataq_platform.catalog.locks import lock_assets
from dataq_platform.catalog.registry import register
from dataq_platform.config.project import Config
from dataq_platform.core.reconcile import reconcile
from dataq_platform.core.record import set_aside
from dataq_platform.errors import InputError
from dataq_platform.lineage.runs import store_runs
from dataq_platform.lineage.store import scope_lock
from dataq_platform.project import Project
from dataq_platform.sources.openlineage.assertions import assertion_results
from dataq_platform.sources.openlineage.event import Event, read_event
from dataq_platform.sources.openlineage.failures import run_results
from dataq_platform.sources.openlineage.run import Run
from dataq_platform.sources.openlineage.store import (
    events_of_runs,
    job_states,
    save_jobs,
    store_events,
)
from dataq_platform.sources.reading.json_values import mapping
from dataq_platform.sources.reading.records import json_records, open_text, read_files
from dataq_platform.sources.report import LoadReport
from dataq_platform.sources.results import record_source_results
from dataq_platform.state.bulk import as_json, store_what_fits
from dataq_platform.state.database import StateDb

DEFAULT_ORIGIN = "openlineage:default"
_BATCH = 1000
_SUFFIXES = (".json", ".jsonl", ".ndjson", ".log", ".txt", "")


def ingest_events(db: StateDb, config: Config, events: Sequence[Event], report: LoadReport) -> None:
    """Store events from `read_event` under the report's origin, inside `Database.write()`.

    An event that cannot be stored is set aside, and never keeps the others out.
    """
    refused = store_what_fits(db, events, lambda some: ingest_all_or_none(db, config, some, report))
    problems = [
        f"The event of {event.job[:150]} at {str(event.raw['eventTime'])[:40]} was set aside: {why}"
        for event, why in refused
    ]
    report.complain(problems)
    set_aside(db, config, problems)


def commit_events(project: Project, origin: str, events: Sequence[Event]) -> LoadReport:
    """`ingest_events` in a transaction of its own."""

    def store(db: StateDb) -> LoadReport:
        ingest_events(db, project.config, events, report := LoadReport(origin))
        return report

    return project.database.commit(store)


def ingest_all_or_none(db: StateDb, config: Config, events: Sequence[Event], report: LoadReport) -> None:
    origin = report.origin
    # Every statement here looks rows up by index, and planning it anew would cost more than running it.
    db.execute("SET LOCAL plan_cache_mode = force_generic_plan; SET LOCAL enable_seqscan = off")
    outputs = (dataset.asset for event in events for dataset in event.outputs)
    lock_assets(db, outputs, also={scope_lock(origin, event.job) for event in events})
    new, earlier = store_events(db, origin, events)
    new.sort(key=lambda event: event.at)
    runs = sorted(_runs([*earlier, *new]), key=_order)
    completed = {run.job: run.at for run in runs if run.replaces}
    as_of, since = job_states(db, origin, {run.job: completed.get(run.job) for run in runs})
    replaced = {job: at for job, at in completed.items() if at >= as_of.get(job, at)}
    # A completed run replaces its job's edges, but not those of a later run that is under way.
    others = since - {(run.job, run.run_id) for run in runs if run.run_id}
    later = _runs(events_of_runs(db, origin, others)) if others else []
    edge_reports = []
    for run in sorted(runs + [run for run in later if not run.replaces], key=_order):
        edge_reports.append(edge_report := run.edge_report(origin, as_of.get(run.job)))
        if edge_report.complete:
            as_of[run.job] = run.at
    changes = reconcile(db, edge_reports)
    save_jobs(db, origin, replaced)
    store_runs(db, [asset_run for run in runs for asset_run in run.asset_runs()])
    results = [result for event in new for result in assertion_results(db, origin, event)]
    jobs = {event.job_asset for event in new} & {result.asset for result in results}
    register(db, [Description(job, kind="job") for job in jobs])
    record_source_results(db, config, results + run_results(db, origin, runs), report)
    report.count_changes(changes)
    report.read.update({"events": len(events), "new events": len(new)})


def _runs(events: Sequence[Event]) -> list[Run]:
    by_run: dict[tuple[str, str | int], list[Event]] = defaultdict(list)
    for position, event in enumerate(events):
        by_run[event.job, event.run_id or position].append(event)
    return [Run(group) for group in by_run.values()]


def _order(run: Run) -> tuple[datetime, bool]:
    """At equal times a completed run goes first, so that it does not prune one that is under way."""
    return run.at, not run.replaces


def load_events(project: Project, name: str, path: Path) -> LoadReport:
    """Read a file or folder, in batches so that other writers get their turn."""
    report = LoadReport(f"openlineage:{name}")
    skipped = LoadReport(report.origin)
    texts = (
        text for file in read_files(path, _SUFFIXES, _events, "OpenLineage events", skipped) for text in file
    )
    while batch := [read_event(orjson.loads(text)) for text in islice(texts, _BATCH)]:
        report.add(commit_events(project, report.origin, batch))
    report.add(skipped)
    with project.database.write() as db:
        set_aside(db, project.config, [f"{report.origin} skipped {problem}" for problem in skipped.problems])
    return report


def _events(path: Path) -> Iterator[str | InputError]:
    """Yield valid events as text, which takes a fraction of the memory while the rest of the file is read."""
    with open_text(path) as file:
        for record in json_records(file, path):
            # Marquez's API answers with its events under this key.
            wrapped = mapping(record.value).get("events")
            for raw in wrapped if isinstance(wrapped, list) else [record.value]:
                try:
                    if record.problem:
                        raise InputError(record.problem)
                    yield as_json(read_event(raw).raw)
                except InputError as error:
                    yield InputError(f"{record.place}: {error}")

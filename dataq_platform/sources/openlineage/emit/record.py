"""Storing the OpenLineage events of what ran. `send_events` takes them to backends."""

import os
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

import psycopg

from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.lookup import columns_and_aliases
from dataq_platform.catalog.naming import from_uri, stored_form
from dataq_platform.core.record import record
from dataq_platform.incidents.system import system_result, worth_recording
from dataq_platform.lineage.store import edges_into
from dataq_platform.project import Project
from dataq_platform.sources.openlineage.emit import buffer
from dataq_platform.sources.openlineage.emit.activity import Activity, DatasetFacts
from dataq_platform.sources.openlineage.emit.send import has_backend, is_disabled
from dataq_platform.sources.openlineage.event import Event, read_event
from dataq_platform.sources.openlineage.store import store_events
from dataq_platform.state.bookmarks import take_turn
from dataq_platform.state.database import StateDb
from dataq_platform.state.locks import lock_names

_EXPIRE_EVERY = timedelta(hours=1)


def emit(db: StateDb, project: Project, activities: Sequence[Activity]) -> None:
    """Call inside `Database.write()`, after the edges are stored. Events that are lost open an incident."""
    if not activities or is_disabled():
        return
    lock_names(db, [buffer.ORIGIN])
    try:
        with db.transaction():
            problem = _store(db, project, activities)
    except psycopg.OperationalError:
        raise  # Another try may store them.
    except Exception as error:  # The emitter's boundary: results and edges are recorded regardless.
        problem = f"OpenLineage events could not be stored: {error!r}"
    emitter = AssetId(f"dagster://{project.config.project}", "dataq/openlineage")
    record(db, project.config, worth_recording(db, [system_result(emitter, "dataq:emit", problem)]))


def _store(db: StateDb, project: Project, activities: Sequence[Activity]) -> str | None:
    from dataq_platform.sources.openlineage.emit.events import events_of, run_id

    settings = project.config.openlineage
    namespace = settings.namespace or os.environ.get("OPENLINEAGE_NAMESPACE") or project.config.project
    runs: dict[str, Activity] = {}
    for activity in activities:
        # As it is stored, an identity has no credential.
        runs.setdefault(run_id(activity), replace(activity, asset=stored_form(activity.asset)))
    for done in buffer.emitted_runs(db, runs):
        del runs[done]
    facts = _dataset_facts(db, project, {activity.asset for activity in runs.values()})
    events: list[Event] = []
    problem = None
    for activity in runs.values():
        try:
            events += [read_event(raw) for raw in events_of(activity, namespace, facts)]
        except Exception as error:  # One activity's boundary.
            problem = f"The OpenLineage events of {activity.job} could not be made: {error!r}"
    store_events(db, buffer.ORIGIN, events)
    if has_backend(project) and buffer.enqueue(db, runs, settings.buffer):
        problem = (
            f"{settings.buffer:,} OpenLineage events wait for a backend, so the oldest will not be sent."
        )
    if take_turn(db, "expire_emitted", min(_EXPIRE_EVERY, settings.retention)):
        buffer.expire(db, settings.retention)
    return problem


def _dataset_facts(db: StateDb, project: Project, assets: set[AssetId]) -> dict[AssetId, DatasetFacts]:
    """Return what the catalog holds about these assets and their inputs."""
    edges = edges_into(db, assets, "dagster:")
    inputs = {edge.upstream for asset in assets for edge in edges[asset]}
    return {
        asset: _with_location(project, asset, DatasetFacts(columns, aliases, tuple(edges[asset])))
        for asset, (columns, aliases) in columns_and_aliases(db, assets | inputs).items()
    }


def _with_location(project: Project, asset: AssetId, facts: DatasetFacts) -> DatasetFacts:
    if asset.namespace != project.config.lake_namespace:
        return facts
    base = from_uri(project.lake.base_path)
    # A pattern's base directory would stand for many tables.
    if base is None or set("*?[") & set(project.lake.base_path):
        return facts
    folder = "/".join([base.name.rstrip("/"), *asset.name.split(".", 1)])
    location = AssetId(base.namespace, folder if base.namespace == "file" else folder.lstrip("/"))
    others = tuple(name for name in facts.other_names if name != location)
    return replace(facts, other_names=others, location=location)

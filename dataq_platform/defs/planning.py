"""Splitting a selection into runs, since the assets of one Dagster run must share their partitions."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import dagster as dg

from dataq_platform.config.lineage import DbtSource
from dataq_platform.config.model import dagster_name
from dataq_platform.defs.exports import EXPORTS
from dataq_platform.defs.graph import DagsterGraph
from dataq_platform.defs.suites import SUITES
from dataq_platform.errors import InputError, did_you_mean


@dataclass(frozen=True)
class PlannedRun:
    """Assets to materialize and check together, in one run for each partition."""

    keys: frozenset[dg.AssetKey]
    partitions: tuple[str | None, ...]


def select(graph: DagsterGraph, selection: str | None) -> set[dg.AssetKey]:
    """Resolve Dagster's selection syntax, in which a lake table's or a suite's name stands for its asset."""
    everything = graph.assets.get_all_asset_keys()
    if selection is None:
        return set(everything)
    names = {str(table): key for key, table in graph.tables.items()}
    names |= {key.to_user_string(): key for key in everything}
    names = graph.suite_keys | names
    selected: set[dg.AssetKey] = set()
    for term in (part.strip() for part in selection.split(",")):
        bare = term.strip("+*")
        query = (
            term.replace(bare, f'key:"{names[bare].to_user_string()}"').replace("*", "+")
            if bare in names
            else term
        )
        try:
            matched = dg.AssetSelection.from_string(query, include_sources=True).resolve(graph.assets)
        except Exception:  # Dagster's parser raises bare exceptions.
            matched = set()
        if not matched:
            raise InputError(f'--select "{term}" matches no asset.{did_you_mean(bare, names)}')
        selected |= matched
    # Dagster holds all external assets in one definition, so each would seem to require all the others.
    built = dg.AssetSelection.assets(*(key for key in selected if graph.assets.get(key).is_materializable))
    return selected | built.required_multi_asset_neighbors().resolve(graph.assets)


def plan_runs(graph: DagsterGraph, keys: Collection[dg.AssetKey], partition: str | None) -> list[PlannedRun]:
    """Order the work: DataQ's sources, then the pipelines by dependency, then DataQ's exports."""
    stages: dict[dg.AssetKey, int] = {}
    checked = set(graph.suite_keys.values())
    groups: dict[tuple[int, dg.PartitionsDefinition | None], set[dg.AssetKey]] = defaultdict(set)
    for key in (key for key in graph.assets.toposorted_asset_keys if key in keys):
        node = graph.assets.get(key)
        parents = [graph.assets.get(parent) for parent in node.parent_keys if parent in stages]
        stages[key] = max(
            (stages[p.key] + (p.partitions_def != node.partitions_def) for p in parents), default=0
        )
        if node.is_materializable or node.check_keys or key in checked:
            fixed_stage = -1 if key.path[0] == "dataq" else None
            if key in EXPORTS or key.has_prefix(SUITES):
                fixed_stage = len(keys) + (key in EXPORTS)
            groups[stages[key] if fixed_stage is None else fixed_stage, node.partitions_def].add(key)
    ordered = sorted(groups, key=lambda group: (group[0], group[1] is not None))
    runs = [PlannedRun(frozenset(groups[group]), _partitions(group[1], partition)) for group in ordered]
    if partition is not None and not any(any(run.partitions) for run in runs):
        spans = {_span(definition) for _, definition in ordered if definition}
        hint = f"There are {' and '.join(sorted(spans))}." if spans else "No selected asset is partitioned."
        raise InputError(f'--partition "{partition}" names no partition. {hint}')
    return [run for run in runs if run.partitions]


def _partitions(definition: dg.PartitionsDefinition | None, partition: str | None) -> tuple[str | None, ...]:
    """Resolve `--partition`. By default, take the newest of time partitions, and all of any other kind."""
    if definition is None:
        return (None,)
    keys = list(definition.get_partition_keys())
    if partition is None:
        return tuple(keys[-1:] if isinstance(definition, dg.TimeWindowPartitionsDefinition) else keys)
    first, _, last = (partition, "", "") if partition in keys else partition.partition("...")
    if first not in keys or (last or first) not in keys:
        return ()
    return tuple(keys[keys.index(first) : keys.index(last or first) + 1])


def _span(definition: dg.PartitionsDefinition) -> str:
    keys = definition.get_partition_keys()
    return f"{keys[0]}...{keys[-1]}" if keys else "none yet"


def dbt_sources_after_dbt(graph: DagsterGraph, runs: Sequence[PlannedRun]) -> list[PlannedRun]:
    """Move dbt sources, and their connections' catalogs, after the last asset of the kind `dbt`.

    With no daemon there is no sensor to notice new artifacts, so they must be read after dbt has run.
    """
    sources = [source for source in graph.project.config.lineage if isinstance(source, DbtSource)]
    names = [("lineage", s.name) for s in sources] + [
        ("catalog", s.connection) for s in sources if s.connection
    ]
    readers = {dg.AssetKey(["dataq", folder, dagster_name(name)]) for folder, name in names}
    building = [at for at, run in enumerate(runs) if any(_runs_dbt(graph, key) for key in run.keys)]
    end = building[-1] + 1 if building else 0
    moved = frozenset(key for run in runs[:end] for key in run.keys & readers)
    before = [replace(run, keys=run.keys - moved) for run in runs[:end]]
    return [run for run in (*before, PlannedRun(moved, (None,)), *runs[end:]) if run.keys]


def _runs_dbt(graph: DagsterGraph, key: dg.AssetKey) -> bool:
    node = graph.assets.get(key)
    return node.is_materializable and "dagster/kind/dbt" in node.tags

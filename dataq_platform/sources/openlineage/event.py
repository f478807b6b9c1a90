"""Reading one OpenLineage event leniently: only its time and its job or dataset are required."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.naming import stored_form
from dataq_platform.errors import InputError
from dataq_platform.results.incoming import not_future
from dataq_platform.sources.openlineage.namespaces import unescape
from dataq_platform.sources.reading.json_values import label, mapping, moment, text
from dataq_platform.state.bulk import shortened

MAX_EDGES = 250_000
_DEEPEST = 100


@dataclass(frozen=True, slots=True)
class Dataset:
    asset: AssetId
    facets: dict[str, Any]
    """With its input or output facets, since producers put them in either place."""


@dataclass(frozen=True, slots=True)
class Event:
    at: datetime
    type: str | None
    job: str
    """`namespace#name`. A dataset event is treated as a job of its own."""
    run_id: str | None
    """None for a job or dataset event."""
    inputs: tuple[Dataset, ...]
    outputs: tuple[Dataset, ...]
    raw: dict[str, Any]

    @property
    def job_asset(self) -> AssetId:
        """What stands for the job when it names no dataset."""
        return AssetId("job", shortened(self.job.replace("#", "/", 1), 1500))

    def facet(self, holder: str, name: str) -> dict[str, Any]:
        """Return a facet of the `job` or the `run`."""
        return mapping(self.raw, holder, "facets", name)


def read_event(raw: Any) -> Event:
    """Raises `InputError` if it is not a valid event."""
    if not isinstance(raw, dict) or not (mapping(raw, "job") or mapping(raw, "dataset")):
        raise InputError("not an OpenLineage event: it has no job and no dataset")
    at = moment(raw.get("eventTime"))
    if at is None:
        raise InputError("its eventTime is missing or is not a time in ISO 8601")
    _trim_depth(raw)
    at = not_future(at)
    if not mapping(raw, "job"):
        dataset = _dataset(raw["dataset"], "dataset")
        return Event(at, None, f"dataset {label(str(dataset.asset))}", None, (), (dataset,), raw)
    if not (name := label(raw["job"].get("name"))):
        raise InputError("its job has no name")
    run_id = mapping(raw, "run").get("runId")
    run_id = label(str(run_id) if isinstance(run_id, int) else run_id)
    if raw.get("run") and not run_id:
        raise InputError("its run has no runId")
    inputs, outputs = _datasets(raw, "inputs"), _datasets(raw, "outputs")
    if len(inputs) * len(outputs) > MAX_EDGES:
        raise InputError(f"its inputs and outputs make more than the limit of {MAX_EDGES:,} edges")
    namespace = stored_form(AssetId(label(raw["job"].get("namespace")) or "default", "job")).namespace
    type_ = (label(raw.get("eventType")) or "OTHER").strip().upper()
    return Event(at, type_ if run_id else None, f"{namespace[:150]}#{name}", run_id, inputs, outputs, raw)


def identity(raw: Any) -> AssetId | None:
    """Return the dataset that a facet refers to, or None if it has no valid namespace and name."""
    namespace, name = text(mapping(raw).get("namespace")), text(mapping(raw).get("name"))
    try:
        return stored_form(AssetId(unescape(namespace), name)) if namespace and name else None
    except InputError:
        return None


def _datasets(raw: dict[str, Any], key: str) -> tuple[Dataset, ...]:
    listed = raw.get(key) or []
    if not isinstance(listed, list):
        raise InputError(f'its "{key}" is not a list')
    return tuple(_dataset(item, f"{key}[{position}]") for position, item in enumerate(listed))


def _dataset(raw: Any, place: str) -> Dataset:
    # Skipping an invalid dataset would delete its edges, so the whole event is refused.
    if (asset := identity(raw)) is None:
        raise InputError(f"its {place} needs a namespace and a name, in plain text of at most 2,000 bytes")
    facets = mapping(raw, "inputFacets") | mapping(raw, "outputFacets") | mapping(raw, "facets")
    return Dataset(
        asset, {key: f for key, f in facets.items() if isinstance(f, dict) and not f.get("_deleted")}
    )


def _trim_depth(node: dict[str, Any] | list[Any], room: int = _DEEPEST) -> None:
    if (
        not room
    ):  # Only facets that DataQ does not read go this deep, such as Spark's plans. That cannot be stored.
        node.clear()
    for child in node.values() if isinstance(node, dict) else node:
        if type(child) is not str and isinstance(child, (dict, list)):
            _trim_depth(child, room - 1)

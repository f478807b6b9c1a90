"""The transports of OpenLineage's own configuration, and sending a stored event through one."""

import copy
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import InputDataset, Job, OutputDataset, Run, RunEvent, RunState
from openlineage.client.transport import get_default_factory
from openlineage.client.transport.http import HttpTransport
from openlineage.client.transport.noop import NoopConfig, NoopTransport

from dataq_platform.config.document import MAX_BYTES, plain_documents
from dataq_platform.errors import InputError, UnavailableError
from dataq_platform.sources.openlineage.emit import CONFIG_FILE
from dataq_platform.sources.openlineage.namespaces import escape_namespaces
from dataq_platform.text import read_text

Settings = dict[str, Any]
_PERMANENT_REFUSALS = (400, 413, 422)
_BLOCKING_KEYS = ("url", "endpoint", "timeout", "verify", "auth", "compression", "custom_headers", "cert")
_LONGEST_FIELD = 255
"""The most characters that Marquez can store of a column's name or type."""


class ServerError(UnavailableError):
    """The backend answered 500, which may be about this event or about any."""


def destinations(root: Path) -> dict[str, Settings | None]:
    """Return each backend's settings under a name that is independent of its URL. None means `OPENLINEAGE_URL`."""
    transport = OpenLineageClient(
        transport=NoopTransport(NoopConfig()), config=_project_settings(root)
    ).config.transport
    if transport and transport.get("type"):
        return dict(_leaves("transport", transport))
    return {"transport": None} if os.environ.get("OPENLINEAGE_URL") else {}


def open_client(root: Path, settings: Settings | None) -> OpenLineageClient:
    transport = get_default_factory().create(copy.deepcopy(settings)) if settings else None
    client = OpenLineageClient(transport=transport, config=_project_settings(root))
    if isinstance(http := client.transport, HttpTransport):
        # The client would repeat a request that gets a 500 for seconds, and then hide the status.
        statuses = [status for status in http.config.retry.get("status_forcelist") or () if status != 500]
        http.config.retry = {**http.config.retry, "status_forcelist": statuses}
        http.close()
    return client


def send(client: OpenLineageClient, event: dict[str, Any]) -> str | None:
    """Return the reason if the backend will never take this event. Raise if it may take it later."""
    try:
        client.emit(_restored(escape_namespaces(event)))
    except OSError as error:  # What `requests` raises.
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status == 500:
            raise ServerError("it answered 500") from None
        if status not in _PERMANENT_REFUSALS:
            raise
        return f"it answered {status}"
    return None


def label(event: dict[str, Any]) -> str:
    return f"the {event['eventType']} event of {event['job']['name']} (run {event['run']['runId']})"


def with_short_columns(event: dict[str, Any]) -> dict[str, Any]:
    """Return a copy whose columns' names and types are cut to the length that Marquez takes."""

    def cut(text: str) -> str:
        # The digest keeps apart two names that differ only after the cut.
        digest = f"~{zlib.crc32(text.encode(errors='replace')):08x}"
        return text if len(text) <= _LONGEST_FIELD else text[: _LONGEST_FIELD - len(digest)] + digest

    def shortened(value: Any) -> Any:
        if isinstance(value, dict):
            is_dataset = "namespace" in value
            return {cut(k): v if is_dataset and k == "name" else shortened(v) for k, v in value.items()}
        if isinstance(value, list):
            return [shortened(item) for item in value]
        return cut(value) if isinstance(value, str) else value

    return event | {side: shortened(event[side]) for side in ("inputs", "outputs")}


def _project_settings(root: Path) -> Settings | None:
    """The client looks in the working directory, which need not be the project's."""
    file = root / CONFIG_FILE
    if os.environ.get("OPENLINEAGE_CONFIG") or not file.is_file():
        return None
    documents = plain_documents(read_text(file, MAX_BYTES), str(file))
    settings = documents[0] if len(documents) == 1 else documents or None
    if not isinstance(settings, dict | None):
        raise InputError(f"{file} is not a YAML mapping.")
    return settings


def _leaves(name: str, settings: Settings) -> Iterator[tuple[str, Settings]]:
    """Split a composite transport, which would count an event as sent once any of its backends had it."""
    children = settings.get("transports")
    if settings.get("type") == "composite" and children and settings.get("continue_on_success", True):
        for key, child in children.items() if isinstance(children, dict) else enumerate(children):
            if child:
                yield from _leaves(f"{name}.{child.get('name', key)}", child)
    elif settings.get("type") == "async_http":
        # async_http returns before the backend answers, and drops what it could not send.
        yield name, {key: settings[key] for key in _BLOCKING_KEYS if key in settings} | {"type": "http"}
    else:
        yield name, settings


def _restored(event: dict[str, Any]) -> RunEvent:
    """Facets stay as JSON, which the client serializes as it is."""
    return RunEvent(
        eventType=RunState(event["eventType"]),
        eventTime=event["eventTime"],
        producer=event["producer"],
        run=Run(**event["run"]),
        job=Job(**event["job"]),
        inputs=[InputDataset(**dataset) for dataset in event["inputs"]],
        outputs=[OutputDataset(**dataset) for dataset in event["outputs"]],
    )

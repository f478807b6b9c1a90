"""Optional lineage of lake writes from DuckDB's community extension `duck_lineage`.

The extension can only send events over HTTP, so this also runs a small server on loopback to receive them.
"""

import logging
import secrets
import threading
import uuid
from functools import cached_property
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

import duckdb
import orjson

from dataq_platform.errors import DataQError, InputError
from dataq_platform.lake.lake import Lake, attach
from dataq_platform.project import Project
from dataq_platform.sources.openlineage.emit.send import is_disabled
from dataq_platform.sources.openlineage.event import read_event
from dataq_platform.sources.openlineage.ingest import commit_events
from dataq_platform.sources.reading.json_values import mapping, mappings
from dataq_platform.storage.duckdb import connect
from dataq_platform.storage.quoting import literal

_KEPT_SETTINGS = (
    "autoinstall_known_extensions",
    "autoload_known_extensions",
    "allow_persistent_secrets",
    "python_enable_replacements",
    "temp_directory",
)
ORIGIN = "openlineage:duckdb"
_LARGEST_EVENT = 16 << 20
_INTERNAL = ("temp.", "system.", "memory.", "__ducklake_metadata")
_log = logging.getLogger("dataq.openlineage")


def trace_lake(project: Project) -> None:
    """Have the project's lake write through the extension, if the setting asks for that."""
    wanted = project.config.openlineage.duckdb_extension and not is_disabled()
    if wanted and not isinstance(project.lake, _TracedLake):
        project.lake = _TracedLake(project)


class _TracedLake(Lake):
    def __init__(self, project: Project) -> None:
        super().__init__(project.lake.namespace, project.lake.storage, project.database, project.state_dir)
        self._project = project

    @cached_property
    def _receiver(self) -> "DuckEventServer":
        return DuckEventServer(self._project)

    def _open(self, read_only: bool) -> duckdb.DuckDBPyConnection:
        if not read_only:
            try:
                return self._open_traced()
            except (duckdb.Error, OSError) as error:
                _log.warning(
                    "DuckDB's duck_lineage extension is not in use (%s). To install it, run in DuckDB %s: "
                    "INSTALL duck_lineage FROM community",
                    type(error).__name__,
                    duckdb.__version__,
                )
        return super()._open(read_only)

    def _open_traced(self) -> duckdb.DuckDBPyConnection:
        self._spill.mkdir(parents=True, exist_ok=True)
        # Community extensions can be allowed only as a database opens, so open one with the usual settings.
        with connect(self._spill / uuid.uuid4().hex) as usual:
            query = "SELECT name, value FROM duckdb_settings() WHERE list_contains(?, name)"
            settings = dict(usual.execute(query, [list(_KEPT_SETTINGS)]).fetchall())
        connection = duckdb.connect(config=settings)
        connection.execute("SET GLOBAL TimeZone = 'UTC'; SET enable_progress_bar = false")
        self.storage.configure_duckdb(connection)
        attach(self, connection, read_only=False)
        # Last, so that it never sees the statements that hold credentials.
        connection.execute("LOAD duck_lineage")
        connection.execute(f"SET duck_lineage_url = {literal(self._receiver.url)}")
        return connection


def in_lake_terms(raw: Any, base_path: str, namespace: str) -> dict[str, Any] | None:
    """Return the event with the lake's tables under their own names, or None if it writes none of them.

    The extension names them by the data path and `lake.schema.table`. The query's text is left out.
    """

    def renamed(node: Any) -> Any:
        if isinstance(node, list):
            return [renamed(item) for item in node if not _is_internal(item, base_path)]
        if not isinstance(node, dict):
            return node
        name = str(node.get("name"))
        if "namespace" in node and name.startswith("lake.") and name.count(".") > 1:
            node = node | {"namespace": namespace, "name": name.removeprefix("lake.")}
        return {key: renamed(value) for key, value in node.items() if key not in ("sql", "symlinks")}

    event = mapping(renamed(raw))
    reads_only = event.get("eventType") == "START" and not any(
        output.get("namespace") == namespace for output in mappings(event.get("outputs"))
    )
    return None if reads_only else event


def _is_internal(node: Any, base_path: str) -> bool:
    """Whether this names a staging table, DuckLake's own catalog, or one of the lake's files."""
    dataset = mapping(node)
    name = str(dataset.get("name")) if "namespace" in dataset else ""
    return name.startswith(_INTERNAL) or base_path in name


class DuckEventServer(HTTPServer):
    """Listens on loopback, at a path that only this process knows."""

    def __init__(self, project: Project) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.project, self.secret_path = project, f"/{secrets.token_urlsafe(24)}"
        self.url = f"http://127.0.0.1:{self.server_port}{self.secret_path}"
        self._writing: set[str] = set()
        threading.Thread(target=self.serve_forever, name="duck_lineage", daemon=True).start()

    def ingest(self, body: bytes) -> None:
        lake = self.project.lake
        if (raw := in_lake_terms(orjson.loads(body), lake.base_path, lake.namespace)) is None:
            return
        event = read_event(raw)
        # Only START names the datasets, so a query is followed from there to its end.
        if event.type == "START":
            self._writing.add(event.run_id or "")
        elif event.run_id in self._writing:
            self._writing.remove(event.run_id)
        else:
            return
        commit_events(self.project, ORIGIN, [event])


class _Handler(BaseHTTPRequestHandler):
    server: DuckEventServer
    timeout = 5

    def do_POST(self) -> None:
        self.send_response(self._status())
        self.send_header("Content-Length", "0")
        self.end_headers()

    def _status(self) -> int:
        size = self.headers.get("Content-Length", "")
        if not (size.isdecimal() and int(size) <= _LARGEST_EVENT):
            return 400
        body = self.rfile.read(int(size))
        if self.path != self.server.secret_path:
            return 404
        try:
            self.server.ingest(body)
        except (DataQError, ValueError, RecursionError) as error:
            _log.warning("An event of duck_lineage was not stored: %s", error)
            return 400 if isinstance(error, InputError | ValueError | RecursionError) else 503
        return 200

    def log_message(self, format: str, *args: Any) -> None:
        """The default would write each request to standard error."""

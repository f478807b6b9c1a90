"""A bad day: storms of failures, and how long an unrelated alert takes while a storm and a large load go on."""

import json
import queue
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import httpx

sys.path.insert(0, str(Path(__file__).with_name("web")))
from site_under_test import new_project, postgres, served, token

from dataq_platform.access.rules import Role
from dataq_platform.catalog.identity import AssetId
from dataq_platform.core.reconcile import reconcile
from dataq_platform.core.record import record_now
from dataq_platform.incidents.linking import link_causes
from dataq_platform.lineage.edge import Edge, EdgeReport
from dataq_platform.project import Project
from dataq_platform.results.result import Result, Status
from dataq_platform.times import now

STORM, DATAQ = 5001, str(Path(sys.executable).with_name("dataq"))
SHAPES: dict[str, tuple[Callable[[int], int], tuple[int, ...]]] = {
    "tree": (lambda n: (n - 1) // 5, (501, STORM)),
    "chain": (lambda n: n - 1, (15, 150, 1500)),
}
arrivals: queue.Queue[tuple[float, dict[str, Any]]] = queue.Queue()


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        alert = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        arrivals.put((time.monotonic(), alert))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


def table(name: str) -> AssetId:
    return AssetId("postgres://db:5432", f"shop.public.{name}")


def failure(name: str, run_id: str) -> Result:
    facts: dict[str, Any] = {"check": "not_null_id", "status": Status.FAIL, "columns": ("id",)}
    return Result(id=uuid.uuid4().hex, at=now(), asset=table(name), run_id=run_id, **facts)


def prepare_storm(project: Project, shape: str, size: int) -> list[Result]:
    """Store tables that all take their `id` from the first, and return a failure of that column in each."""
    edges = (Edge(table(f"t{SHAPES[shape][0](n)}"), table(f"t{n}"), ("id", "id")) for n in range(1, size))
    project.database.commit(lambda db: reconcile(db, [EdgeReport("manual:bench", edges=tuple(edges))]))
    return [failure(f"t{n}", "storm") for n in range(size)]


def linking(server: str, folder: Path) -> None:
    for shape, (_, sizes) in SHAPES.items():
        seconds = []
        for size in sizes:
            project = new_project(server, folder, f"{shape}{size}")
            record_now(project, prepare_storm(project, shape, size))
            began = time.perf_counter()
            link_causes(project.database)
            seconds.append(time.perf_counter() - began)
            with project.database.connection() as db:
                assert db.execute("SELECT FROM incident WHERE caused_by = 1").rowcount == size - 1
            growth = f", {seconds[-1] / seconds[-2]:.1f}x the last (target 10)" if seconds[1:] else ""
            print(f"linking a {shape} of {size:,}: {seconds[-1]:.2f} s{growth}")


class Deployment:
    """`dataq serve` with a webhook. Results arrive over HTTP."""

    def __init__(self, project: Project, url: str) -> None:
        self.client = httpx.Client(base_url=url, headers=token(project, "producer", Role.ADMIN), timeout=120)
        self.arrived: dict[str, tuple[float, dict[str, Any]]] = {}

    def post(self, results: list[Result]) -> None:
        fields = ("id", "at", "asset", "check", "status", "run_id")
        body = [{name: r.to_json()[name] for name in fields} | {"columns": r.columns} for r in results]
        self.client.post("/api/v1/results", json=body).raise_for_status()

    def alert_of(self, name: str) -> tuple[float, dict[str, Any]]:
        while table(name).name not in self.arrived:
            at, alert = arrivals.get(timeout=180)
            assert alert["incident"]["evidence"], "an alert left without its card"
            self.arrived[alert["incident"]["asset"]["name"]] = at, alert
        return self.arrived[table(name).name]


def storm_alone(project: Project, deployment: Deployment) -> None:
    storm = prepare_storm(project, "tree", STORM)
    began = time.monotonic()
    deployment.post(storm)
    stored, (at, alert) = time.monotonic(), deployment.alert_of("t0")
    assert alert["related_count"] == STORM - 1
    print(
        f"a storm of {STORM:,}: stored in {stored - began:.1f} s, one alert {at - stored:.1f} s later (target 10)"
    )


def storm_and_load(project: Project, deployment: Deployment) -> None:
    storm, manifest = prepare_storm(project, "tree", STORM), project.root / "manifest.json"
    subprocess.run(
        [sys.executable, Path(__file__).with_name("dbt_manifest.py"), "--write", manifest], check=True
    )
    delays, probes, began = [], [], time.monotonic()
    command = [DATAQ, "lineage", "load", "dbt", str(manifest), "--namespace", "snowflake://acme-prod"]
    with subprocess.Popen(command, cwd=project.root, stdout=subprocess.DEVNULL) as load:

        def probe() -> None:
            while load.poll() is None:
                response = deployment.client.get("/healthz")
                probes.append(response.elapsed.total_seconds() if response.is_success else float("inf"))
                time.sleep(0.2)

        def storm_once_the_load_writes() -> None:
            with project.database.connection() as db:
                while not db.execute("SELECT FROM asset WHERE namespace ^@ 'snowflake:' LIMIT 1").rowcount:
                    time.sleep(0.2)
            deployment.post(storm)

        threads = [threading.Thread(target=each, daemon=True) for each in (probe, storm_once_the_load_writes)]
        for thread in threads:
            thread.start()
        while any(thread.is_alive() for thread in threads):
            name, sent = f"other{len(delays)}", time.monotonic()
            deployment.post([failure(name, name)])
            delays.append(deployment.alert_of(name)[0] - sent)
            time.sleep(1)
    assert load.returncode == 0 and deployment.alert_of("t0")[1]["related_count"] == STORM - 1
    assert len(deployment.arrived) == len(delays) + 1
    print(
        f"during a load of {manifest.stat().st_size / 1e6:.0f} MB and a storm, {time.monotonic() - began:.0f} s: the "
        f"slowest of {len(delays)} unrelated alerts took {max(delays):.1f} s (target 10), and the slowest of "
        f"{len(probes)} /healthz {max(probes):.2f} s"
    )


def main() -> None:
    hook = ThreadingHTTPServer(("127.0.0.1", 0), Webhook)
    threading.Thread(target=hook.serve_forever, daemon=True).start()
    with postgres() as (server, folder):
        linking(server, folder)
        for part in (storm_alone, storm_and_load):
            project = new_project(server, folder, part.__name__)
            with project.path.open("a") as config:
                config.write(
                    f'channels: {{hook: {{type: webhook, url: "http://127.0.0.1:{hook.server_port}"}}}}'
                )
            with served(project) as url:
                part(project, Deployment(project, url))


if __name__ == "__main__":
    main()

"""OpenLineage over HTTP: taking events in, and a lineage query on 50,000 jobs. Against Marquez, where it is given.

`MARQUEZ_URL` names an empty Marquez. For the comparison to be fair, run it on this machine, and give
`POSTGRES_URL` (ending in `/postgres?`) for the server that it uses.
"""

import http.client
import json
import os
import random
import statistics
import time
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit

from site_under_test import new_project, served, token

from dataq_platform.access.rules import Role

JOBS, TIMED_JOBS, LAYERS, WIDTH, DEPTH, ROUNDS = 50_000, 500, 10, 100, 3, 31
NAMESPACE = "postgres://db:5432"
_SPEC = {"_producer": "https://example.com/benchmark", "_schemaURL": "https://openlineage.io/spec/2-0-2"}
_SCHEMA = {"schema": _SPEC | {"fields": [{"name": f"column_{n}", "type": "VARCHAR"} for n in range(10)]}}


class Target(NamedTuple):
    url: str
    headers: dict[str, str]


def dataset(domain: int, layer: int, number: int) -> str:
    return f"d{domain}.layer{layer}.t{number}"


def events(jobs: range, types: Sequence[str] = ("START", "COMPLETE")) -> Iterator[dict[str, Any]]:
    """Each job reads two tables of the layer before its own, and writes one. Every table has ten columns."""
    for job in jobs:
        chance, (domain, place) = random.Random(job), divmod(job, LAYERS * WIDTH)
        layer, number = divmod(place, WIDTH)
        names = [dataset(domain, layer, n) for n in chance.sample(range(WIDTH), 2)]
        *inputs, output = (
            {"namespace": NAMESPACE, "name": name, "facets": _SCHEMA}
            for name in (*names, dataset(domain, layer + 1, number))
        )
        for second, type_ in enumerate(types):
            yield {
                "eventType": type_,
                "eventTime": (datetime(2025, 1, 1, tzinfo=UTC) + timedelta(seconds=job + second)).isoformat(),
                "producer": _SPEC["_producer"],
                "schemaURL": "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent",
                "run": {"runId": str(uuid.UUID(int=job + 1, version=4))},
                "job": {"namespace": "bench", "name": f"job_{job}"},
                "inputs": inputs,
                "outputs": [output],
            }


def call(target: Target, requests: Sequence[tuple[str, bytes | None]]) -> float:
    """Send the requests in turn on one connection, and return the seconds that it took."""
    connection = http.client.HTTPConnection(urlsplit(target.url).netloc, timeout=600)
    began = time.perf_counter()
    for path, body in requests:
        connection.request("POST" if body else "GET", path, body, target.headers)
        response = connection.getresponse()
        if (text := response.read()) is None or response.status >= 300:
            raise SystemExit(f"{target.url}{path}: {response.status} {text[:300]!r}")
    connection.close()
    return time.perf_counter() - began


def rate(target: Target, sent: Sequence[dict[str, Any]], clients: int, batch: int = 1) -> float:
    """Return events a second. A run's events go in order, through one client."""
    bodies = sent if batch == 1 else [sent[i : i + batch] for i in range(0, len(sent), batch)]
    requests = [("/api/v1/lineage" + "/batch" * (batch > 1), json.dumps(body).encode()) for body in bodies]
    shares = [[r for i, r in enumerate(requests) if i // 2 % clients == own] for own in range(clients)]
    began = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(lambda share: call(target, share), shares))
    return len(sent) / (time.perf_counter() - began)


def query_time(target: Target, paths: Sequence[str]) -> float:
    return statistics.median(call(target, [(path, None) for path in paths]) for _ in range(ROUNDS)) * 1000


def compare(server: str, folder: Path) -> None:
    project, json_type = new_project(server, folder, "receiver"), {"Content-Type": "application/json"}
    peer = Target(os.environ["MARQUEZ_URL"], json_type) if "MARQUEZ_URL" in os.environ else None
    with served(project) as url:
        ours = Target(url, json_type | token(project, "producer", Role.MEMBER))
        # The first part warms both up.
        for part, clients in enumerate((8, 1, 8)):
            sent = list(events(range(part * TIMED_JOBS, (part + 1) * TIMED_JOBS)))
            own, other = rate(ours, sent, clients), peer and rate(peer, sent, clients)
            against = f"; Marquez {other:.0f}, {own / other:.1f}x (target 5)" if other else ""
            if part:
                print(f"one event a request, {clients} at a time: {own:.0f} events a second{against}")
        rest = list(events(range(3 * TIMED_JOBS, JOBS), ["COMPLETE"]))
        print(f"batches of 500: {rate(ours, rest, 1, batch=500):.0f} events a second")
        if peer:
            rate(peer, rest, 8)
        with project.database.connection() as db:
            db.execute("VACUUM ANALYZE")
        start = dataset(3, LAYERS // 2, 0)
        asked = urlencode({"asset": f"{NAMESPACE}#{start}", "depth": DEPTH, "edges": "true"})
        own = query_time(ours, [f"/api/v1/lineage/{side}?{asked}" for side in ("upstream", "downstream")])
        asked = urlencode({"nodeId": f"dataset:{NAMESPACE}:{start}", "depth": DEPTH})
        other = peer and query_time(peer, [f"/api/v1/lineage?{asked}"])
        against = f"; Marquez {other:.1f} ms, {other / own:.1f}x (target 10)" if other else ""
        print(f"lineage {DEPTH} steps each way, among {JOBS:,} jobs: {own:.1f} ms{against}")
    if not peer:
        print("Marquez was not measured: set MARQUEZ_URL. See docs/benchmarks.md.")

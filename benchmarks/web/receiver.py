"""OpenLineage over HTTP: taking events in, beside the last release, and a lineage query on 50,000 jobs.

`MARQUEZ_URL` adds an empty Marquez. For that to be fair, run it on this machine, and give
`POSTGRES_URL` (ending in `/postgres?`) for the server that it uses.
"""

import http.client
import json
import os
import random
import statistics
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit

import httpx
from site_under_test import new_project, served, served_by_release, token

from dataq_platform.access.rules import Role

JOBS, TIMED_JOBS, LAYERS, WIDTH, DEPTH, ROUNDS = 50_000, 200, 10, 100, 3, 31
RELEASE, TURNS, TARGETS = "2d18ddd", 5, {1: 2, 8: 4}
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


def typical_start() -> str:
    """Return the table of a middle layer that has the median number of tables downstream, of those that have any."""
    readers = defaultdict(set)
    for event in events(range(3 * LAYERS * WIDTH, 4 * LAYERS * WIDTH), ["COMPLETE"]):
        for source in event["inputs"]:
            readers[source["name"]].add(event["outputs"][0]["name"])

    def below(name: str, depth: int = DEPTH) -> set[str]:
        return set(readers[name]).union(*(below(each, depth - 1) for each in readers[name] if depth > 1))

    ranked = sorted(
        (len(below(name)), name) for n in range(WIDTH) if readers[name := dataset(3, LAYERS // 2, n)]
    )
    return ranked[len(ranked) // 2][1]


def fetch(target: Target, path: str) -> Any:
    return httpx.get(target.url + path, headers=target.headers).raise_for_status().json()


def compare_rates(targets: dict[str, Target]) -> int:
    """Send each the same events in turns, the first of which warms up. Return how many jobs that was."""
    rates: dict[tuple[int, str], list[float]] = defaultdict(list)
    for part, clients in enumerate((8, *(1, 8) * TURNS)):
        sent = list(events(range(part * TIMED_JOBS, (part + 1) * TIMED_JOBS)))
        for name, target in targets.items():
            rates[clients, name].append(rate(target, sent, clients))
    for clients, wanted in TARGETS.items():
        medians = {name: statistics.median(rates[clients, name][-TURNS:]) for name in targets}
        own = medians.pop("DataQ")
        beside = "; ".join(f"{name} {other:.0f}, {own / other:.1f}x" for name, other in medians.items())
        print(f"one event a request, {clients} at a time: {own:.0f} a second; {beside} (target {wanted})")
    return (part + 1) * TIMED_JOBS


def compare(server: str, folder: Path) -> None:
    project, json_type = new_project(server, folder, "receiver"), {"Content-Type": "application/json"}
    peer = Target(os.environ["MARQUEZ_URL"], json_type) if "MARQUEZ_URL" in os.environ else None
    with served(project) as url:
        ours = Target(url, json_type | token(project, "producer", Role.MEMBER))
        with served_by_release(RELEASE, server, folder) as (old_url, old_token):
            targets = {"DataQ": ours, RELEASE: Target(old_url, json_type | old_token)}
            done = compare_rates(targets | ({"Marquez": peer} if peer else {}))
        rest = list(events(range(done, JOBS), ["COMPLETE"]))
        print(f"batches of 500: {rate(ours, rest, 1, batch=500):.0f} events a second")
        if peer:
            rate(peer, rest, 8)
        with project.database.connection() as db:
            db.execute("VACUUM ANALYZE")
        start = typical_start()
        asked = urlencode({"asset": f"{NAMESPACE}#{start}", "depth": DEPTH, "edges": "true"})
        paths = [f"/api/v1/lineage/{side}?{asked}" for side in ("upstream", "downstream")]
        above, below = (len(fetch(ours, path)["assets"]) for path in paths)
        own = query_time(ours, paths)
        print(
            f"lineage {DEPTH} steps each way among {JOBS:,} jobs, {above} tables up and {below} down: {own:.1f} ms"
        )
        if peer:  # It walks both ways at once, so take the first depth that returns as many tables.
            for depth in range(1, 2 * DEPTH + 1):
                path = "/api/v1/lineage?" + urlencode(
                    {"nodeId": f"dataset:{NAMESPACE}:{start}", "depth": depth}
                )
                if (count := sum(n["type"] == "DATASET" for n in fetch(peer, path)["graph"])) > above + below:
                    break
            print(
                f"Marquez, {count} tables: {(other := query_time(peer, [path])):.1f} ms, {other / own:.1f}x"
            )
    if not peer:
        print("Marquez was not measured: set MARQUEZ_URL. See docs/benchmarks.md.")

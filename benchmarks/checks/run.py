"""DataQ against Soda on one suite of 20 checks, as whole processes taking turns.

Data and Soda's environment are made once, under .bench/. Time is the best run's, memory the worst's.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).absolute().parent
WORK = HERE.parents[1] / ".bench"
SODA = ["soda-duckdb==4.28.0", "duckdb==1.5.5"]
QUIET = {"DO_NOT_TRACK": "1", "SODA_CORE_TELEMETRY_ENABLED": "false"}
PLANTED = {
    "customer_id_not_null": 2,
    "email_not_null": 4,
    "order_id_unique": 1,
    "amount_range": 6,
    "email_pattern": 5,
    "shipped_after_ordered": 7,
    "customer_id_exists": 3,
}
"""Failing rows per 100,000."""
AT_TEN_MILLION = {"status_accepted": 790, "amount_mean": 250.599209789, "amount_max": 500.0}
FROM_HASHES = {*AT_TEN_MILLION, "freshness"}


class Cost(NamedTuple):
    wall: float
    cpu: float
    mib: float

    def __str__(self):
        return f"{self.wall:6.2f} s wall {self.cpu:7.2f} s CPU {self.mib:6.0f} MiB"


def data(rows, string_keys=False):
    folder = WORK / f"orders-{rows}{'-strings' * string_keys}"
    if not (folder / "customers.parquet").exists():
        print(f"Writing {folder}", file=sys.stderr)
        options = ["--rows", str(rows), *["--string-keys"] * string_keys]
        subprocess.run([sys.executable, HERE / "make_orders.py", folder, *options], check=True)
    return folder


def soda_python():
    python = WORK / "soda" / "bin" / "python"
    if not list(WORK.glob("soda/lib/*/site-packages/soda_duckdb")):
        uv = shutil.which("uv") or sys.exit("The benchmark installs Soda with uv, which is not on PATH.")
        subprocess.run([uv, "venv", "-q", "--clear", "--python", sys.executable, WORK / "soda"], check=True)
        subprocess.run(
            [uv, "pip", "install", "-q", "--compile-bytecode", "--python", python, *SODA], check=True
        )
    return python


def process(command, **environment):
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | QUIET | environment) as child:
        output = child.stdout.read().decode()
        _, _, used = os.wait4(child.pid, 0)
    mib = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(time.perf_counter() - start, used.ru_utime + used.ru_stime, mib), output


def dataq(folder):
    command = [Path(sys.executable).with_name("dataq"), "check", folder / "orders.parquet", "--json"]
    cost, output = process(
        [*command, "--checks", HERE / "checks.yaml"], CUSTOMERS=str(folder / "customers.parquet")
    )
    return cost, {result["check"]: result["observed"] for result in json.loads(output)}


def soda(folder):
    cost, output = process([soda_python(), HERE / "run_soda.py", folder])
    return cost, json.loads(output.splitlines()[-1])["results"]


def verify(tool, rows, observed):
    expected = {name: 0 for name in observed if name not in FROM_HASHES} | {"row_count": rows}
    expected |= {name: count * rows // 100_000 for name, count in PLANTED.items()}
    expected |= AT_TEN_MILLION if rows == 10_000_000 else {}
    wrong = {name: observed[name] for name, value in expected.items() if abs(observed[name] - value) > 1e-8}
    if wrong or len(observed) != 20:
        sys.exit(f"{tool.__name__} gave wrong results: {wrong or observed}")


def race(title, runs, *entries):
    """Run each (tool, rows, string keys) in turn, and return their costs."""
    folders, costs = [data(rows, strings) for _, rows, strings in entries], [[] for _ in entries]
    for _ in range(runs):
        for (tool, rows, _), folder, own in zip(entries, folders, costs, strict=True):
            cost, observed = tool(folder)
            verify(tool, rows, observed)
            own.append(cost)
    best = [Cost(min(c.wall for c in own), min(c.cpu for c in own), max(c.mib for c in own)) for own in costs]
    print(title)
    for (tool, rows, _), cost in zip(entries, best, strict=True):
        print(f"  {tool.__name__:5} {rows:>11,} rows {cost}")
    return best


def against_soda(title, rows, string_keys, goal):
    def case(runs):
        ours, theirs = race(title, runs, (dataq, rows, string_keys), (soda, rows, string_keys))
        speed = f"{theirs.wall / ours.wall:.2f}x as fast ({theirs.cpu / ours.cpu:.2f}x by CPU)"
        print(f"  {speed}, {ours.mib / theirs.mib:.2f} of the memory. Goal: {goal}")

    return case


def scale(runs):
    small, large = race("Ten times the rows", runs, (dataq, 10**7, False), (dataq, 10**8, False))
    growth = f"{large.wall / small.wall:.1f}x the time ({large.cpu / small.cpu:.1f}x by CPU)"
    print(f"  {growth}, {large.mib:.0f} MiB at its peak. Goal: at most 12x, under 1,024 MiB")


def append(runs):
    command = [sys.executable, HERE / "lake_append.py", data(10**7)]
    timings = [json.loads(subprocess.check_output(command).splitlines()[-1]) for _ in range(runs)]
    full, after = (
        {c: min(t[run][c] for t in timings) for c in ("wall", "cpu")} for run in ("full", "appended")
    )
    print("A 1% append in the lake, with identical results")
    for name, seconds in (("full run", full), ("after the append", after)):
        print(f"  {name:16} {seconds['wall']:6.2f} s wall {seconds['cpu']:7.2f} s CPU")
    shares = f"{after['wall'] / full['wall']:.3f} of the time ({after['cpu'] / full['cpu']:.3f} by CPU)"
    print(f"  {shares}. Goal: at most 0.1")


CASES = {
    "10m": against_soda("Ten million rows", 10**7, False, "2x to 3x, with at most 0.5"),
    "strings": against_soda("Random string keys", 10**7, True, "above 1x"),
    "100k": against_soda("Start-up", 10**5, False, "above 1x"),
    "100m": scale,
    "append": append,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}; by default all")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"unknown case: {', '.join(unknown)}")
    # Neither tool is timed compiling its own source.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for warm_up in (dataq, soda):
        warm_up(data(10**5))
    for name in arguments.cases or CASES:
        CASES[name](arguments.runs)

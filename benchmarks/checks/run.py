"""DataQ against its peers on one suite of 20 checks, as whole processes taking turns.

Data and each peer's environment are made once, under .bench/ or $BENCH_DIR. Time is the best run's, memory the worst's.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from measure import Cost, cgroup, process

HERE = Path(__file__).absolute().parent
WORK = Path(os.environ.get("BENCH_DIR") or HERE.parents[1] / ".bench").absolute()
CAP_MIB = 1024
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
COUNTS_BOTH_OF_A_PAIR = ("pointblank", "dataframely")


def data(rows, string_keys=False):
    folder = WORK / f"orders-{rows}{'-strings' * string_keys}"
    if not (folder / "customers.parquet").exists():
        print(f"Writing {folder}", file=sys.stderr)
        options = ["--rows", str(rows), *["--string-keys"] * string_keys]
        subprocess.run([sys.executable, HERE / "make_orders.py", folder, *options], check=True)
    return folder


def python_of(peer):
    """Return the Python of an environment that holds what the first line of the peer's script requires."""
    wanted = (HERE / f"run_{peer}.py").read_text().partition("\n")[0].removeprefix("# requirements:")
    python, installed = WORK / peer / "bin" / "python", WORK / peer / "requirements.txt"
    if not installed.exists() or installed.read_text() != wanted:
        uv = shutil.which("uv") or sys.exit(f"The benchmark installs {peer} with uv, which is not on PATH.")
        subprocess.run([uv, "venv", "-q", "--clear", "--python", sys.executable, WORK / peer], check=True)
        install = [uv, "pip", "install", "-q", "--compile-bytecode", "--python", python]
        subprocess.run([*install, *wanted.split()], check=True)
        installed.write_text(wanted)
    return python


def run(tool, folder, cap_mib=None):
    """Return what the suite costs in a tool, and each check's figure."""
    if tool != "dataq":
        cost, output = process([python_of(tool), HERE / f"run_{tool}.py", folder], QUIET, cap_mib)
        return cost, json.loads(output.splitlines()[-1])["results"]
    command = [Path(sys.executable).with_name("dataq"), "check", folder / "orders.parquet", "--json"]
    environment = QUIET | {"CUSTOMERS": str(folder / "customers.parquet")}
    cost, output = process([*command, "--checks", HERE / "checks.yaml"], environment, cap_mib)
    return cost, {result["check"]: result["observed"] for result in json.loads(output)}


def verify(tool, rows, observed):
    expected = {name: 0 for name in observed if name not in FROM_HASHES} | {"row_count": rows}
    expected |= {name: count * rows // 100_000 for name, count in PLANTED.items()}
    expected |= AT_TEN_MILLION if rows == 10_000_000 else {}
    expected["order_id_unique"] *= 2 if tool in COUNTS_BOTH_OF_A_PAIR else 1
    wrong = {name: observed[name] for name, value in expected.items() if abs(observed[name] - value) > 1e-8}
    if wrong or len(observed) != 20:
        sys.exit(f"{tool} gave wrong results: {wrong or observed}")


def race(title, runs, *entries, cap_mib=None):
    """Run each (tool, rows, string keys) in turn, and return their costs."""
    folders, costs = [data(rows, strings) for _, rows, strings in entries], [[] for _ in entries]
    # No tool is timed compiling its own source.
    for tool, _, strings in entries:
        run(tool, data(10**5, strings))
    for _ in range(runs):
        for (tool, rows, _), folder, own in zip(entries, folders, costs, strict=True):
            cost, observed = run(tool, folder, cap_mib)
            verify(tool, rows, observed)
            own.append(cost)
    best = [Cost(min(c.wall for c in own), min(c.cpu for c in own), max(c.mib for c in own)) for own in costs]
    print(title)
    for (tool, rows, _), cost in zip(entries, best, strict=True):
        print(f"  {tool:11} {rows:>11,} rows {cost}")
    return best


def against(peers, title, rows, string_keys, goal):
    def case(runs):
        ours, *others = race(title, runs, *((tool, rows, string_keys) for tool in ("dataq", *peers)))
        for peer, theirs in zip(peers, others, strict=True):
            speed = f"{theirs.wall / ours.wall:.2f}x as fast as {peer} ({theirs.cpu / ours.cpu:.2f}x by CPU)"
            print(f"  {speed}, {ours.mib / theirs.mib:.2f} of the memory. Goal: {goal}")

    return case


def scale(runs):
    title = f"Ten times the rows, capped at {CAP_MIB:,} MiB by a {'cgroup' if cgroup(CAP_MIB) else 'watcher'}"
    small, large = race(title, runs, ("dataq", 10**7, False), ("dataq", 10**8, False), cap_mib=CAP_MIB)
    growth = f"{large.wall / small.wall:.1f}x the time ({large.cpu / small.cpu:.1f}x by CPU)"
    print(f"  {growth}, {large.mib:.0f} MiB at its peak. Goal: at most 12x")


def append(runs):
    command = [sys.executable, HERE / "lake_append.py", data(10**7)]
    timings = [json.loads(subprocess.check_output(command).splitlines()[-1]) for _ in range(runs)]
    full, after = (
        {c: min(t[part][c] for t in timings) for c in ("wall", "cpu")} for part in ("full", "appended")
    )
    print("A 1% append in the lake, with identical results")
    for name, seconds in (("full run", full), ("after the append", after)):
        print(f"  {name:16} {seconds['wall']:6.2f} s wall {seconds['cpu']:7.2f} s CPU")
    shares = f"{after['wall'] / full['wall']:.3f} of the time ({after['cpu'] / full['cpu']:.3f} by CPU)"
    print(f"  {shares}. Goal: at most 0.1")


CASES = {
    "10m": against(["soda"], "Ten million rows", 10**7, False, "3x, with at most 0.5"),
    "strings": against(["soda", "pointblank", "dataframely"], "Random string keys", 10**7, True, "2x Soda"),
    "100k": against(["soda"], "Start-up", 10**5, False, "2x"),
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
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for name in arguments.cases or CASES:
        CASES[name](arguments.runs)

"""Statements per second of DataQ's SQL parser and of sqllineage, on the same statements, with no caches."""

import argparse
import json
import os
import runpy
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PEER = Path(os.environ.get("BENCH_DIR") or ROOT / ".bench") / "sqllineage"
PEER_DIALECTS = {"generic": "ansi"}


def timed(parse: Callable[[str, str], object], scripts: list[list[str]]) -> list[float | None]:
    """Return each script's seconds, or None where it is refused. Loading a dialect is not timed."""
    for dialect in {dialect for _, dialect in scripts}:
        with suppress(Exception):  # A parser may not know the dialect, and then refuses its scripts.
            parse("insert into a select b from c", dialect)
    seconds: list[float | None] = []
    for sql, dialect in scripts:
        start = time.perf_counter()
        try:
            parse(sql, dialect)
        except Exception:  # A script that either parser refuses is left out for both.
            seconds.append(None)
        else:
            seconds.append(time.perf_counter() - start)
    return seconds


def peer() -> None:
    from sqllineage.runner import LineageRunner

    def parse(sql: str, dialect: str) -> object:
        return LineageRunner(sql, dialect=PEER_DIALECTS.get(dialect, dialect)).get_column_lineage()

    print(json.dumps(timed(parse, json.load(sys.stdin))))


def main() -> None:
    from dataq_platform.lineage.sql import parse_script

    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--every", type=int, default=1, help="use every Nth statement, for a short run")
    every = options.parse_args().every
    python = PEER / "bin" / "python"
    if not python.exists():
        subprocess.run(["uv", "venv", "-q", "--python", sys.executable, PEER], check=True)
    subprocess.run(["uv", "pip", "install", "-q", "--python", python, "sqllineage==1.5.9"], check=True)
    cases = runpy.run_path(str(ROOT / "dataq_platform_tests/lineage/sql/test_cases.py"))["CASES"]
    calls = [call for call, expected in (case.values for case in cases) if not expected["error"]]
    scripts = [[call["sql"], call["dialect"]] for call in calls if ";" not in call["sql"]][::every]
    command = [str(python), "-W", "ignore", __file__, "--peer"]
    theirs = json.loads(subprocess.check_output(command, input=json.dumps(scripts), text=True))
    ours = timed(lambda sql, dialect: parse_script(sql, dialect=dialect), scripts)
    both = [pair for pair in zip(ours, theirs, strict=True) if None not in pair]
    our_rate, their_rate = (len(both) / sum(seconds) for seconds in zip(*both, strict=True))
    print(f"{len(both)} of {len(scripts)} statements are accepted by both")
    print(f"DataQ {our_rate:,.0f}/s, sqllineage {their_rate:,.0f}/s, ratio {our_rate / their_rate:.1f}x")


if __name__ == "__main__":
    peer() if "--peer" in sys.argv else main()

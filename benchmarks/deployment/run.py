"""One whole deployment beside a tenth of it. Run `python benchmarks/deployment/run.py [TABLES]`."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "web"))

import history
import httpx
import psycopg
from company import DATABASES, Company
from cost import Meter
from orchestrator import code_location
from site_under_test import postgres, served, token

from dataq_platform.access.rules import Role
from dataq_platform.catalog.lookup import find
from dataq_platform.lake import history as lake_history
from dataq_platform.lake.names import TableName
from dataq_platform.operations.log_retention import COMPUTE_LOGS
from dataq_platform.state.database import scalar
from dataq_platform.times import now

SUITES_RUN, TICKS, REQUESTS, COMMAND_ROUNDS = 2, 5, 11, 2
DAYS_A_MONTH = 365 / 12
SENSORS = {
    "dataq_incidents": 17_280,
    "dataq_watchdog": 1440,
    "dataq_monitors": 1440,
    "dataq_lineage_upkeep": 24,
}
"""How often each ticks in a day."""
PAGES = (
    *("/", "/?q=t50", "/?q=sales", "/?state=failing", "/?owner=team-0", "/assets/{asset}"),
    *(
        "/assets/{asset}/lineage",
        "/incidents",
        "/incidents?status=all",
        "/incidents?q=range",
        "/incidents/{incident}",
    ),
    *("/suites", "/suites?q=t50", "/suites?sort=worst", "/suites/t50", "/coverage", "/admin", "/healthz"),
)
COMMANDS = (
    *("run --select t0", "run --dry-run --select t0", "incidents list", "incidents show {incident}"),
    *("incidents rerun {incident}", "assets list", "assets show t50", "lineage downstream t50", "impact t50"),
    *("results add result.jsonl", "report", "lake history"),
)
_LOADS = {
    "importing Dagster and DataQ": "import dataq_platform.defs.location",
    "that, and loading every definition": (
        "from dataq_platform.definitions import defs; defs.get_repository_def().load_all_definitions()"
    ),
}
_SETTINGS = {"fsync": "off", "full_page_writes": "off", "autovacuum": "off", "max_wal_size": "'4GB'"}


@dataclass
class Figures:
    """CPU seconds, and bytes."""

    load: dict[str, float] = field(default_factory=dict)
    runs: dict[str, float] = field(default_factory=dict)
    """Each kind of run, times how many there are in a day."""
    ticks: dict[str, float] = field(default_factory=dict)
    pages: dict[str, float] = field(default_factory=dict)
    commands: dict[str, float] = field(default_factory=dict)
    growth: dict[str, float] = field(default_factory=dict)

    @property
    def day(self) -> dict[str, float]:
        runs, ticks = sum(self.runs.values()), sum(self.ticks[name] * SENSORS[name] for name in SENSORS)
        return {**self.runs, "all runs": runs, "all runs and ticks": runs + ticks}


def measure_dagster(company: Company, meter: Meter, figures: Figures) -> None:
    project, started = company.project, []
    for name, code in _LOADS.items():
        figures.load[name] = meter.cost(
            partial(subprocess.run, [sys.executable, "-c", code], cwd=company.root, check=True)
        )
    with code_location(project) as start:
        figures.load["code server, with its snapshot"] = meter.cost(lambda: started.append(start()))
        (dagster,) = started
        dagster.add_schedule_history()
        for sensor in SENSORS:
            figures.load[f"first tick of {sensor}"] = meter.cost(partial(dagster.tick, sensor))
        dagster.run("dataq_exports")  # The first makes the lake.

        def run(job: str) -> float:
            return meter.cost(partial(dagster.run, job))

        stored, logged = _dagster_bytes(company), _bytes_under(company, COMPUTE_LOGS)
        suites = [run(f"check_t{number}") for number in company.checked[1 : 1 + SUITES_RUN]]
        a_month = len(company.checked) / SUITES_RUN * DAYS_A_MONTH / company.tables
        figures.growth["Postgres: Dagster's runs and events"] = (_dagster_bytes(company) - stored) * a_month
        figures.growth["lake: compute logs"] = (_bytes_under(company, COMPUTE_LOGS) - logged) * a_month
        figures.runs["suites"] = sum(suites) / SUITES_RUN * len(company.checked)
        figures.runs["monitors"] = meter.cost(partial(dagster.monitor, "db0")) * DATABASES
        figures.runs["catalogs"] = run("dataq_catalog_db0_refresh") * DATABASES
        figures.runs["exports"] = run("dataq_exports") * 24
        figures.runs["verifying the lake"] = run("dataq_verify") * 24
        figures.runs["upkeep"] = run("dataq_maintain")
        for sensor in SENSORS:
            figures.ticks[sensor] = _median(meter, partial(dagster.tick, sensor), TICKS)
    with project.database.connection() as db:
        found = {row.name for row in db.execute(_FLAGGED)}
        results_a_table = (
            scalar(db, "SELECT reltuples FROM pg_class WHERE oid = 'result'::regclass") / company.tables
        )
    faulty = {company.asset(n).name for n in range(0, company.tables, DATABASES) if company.is_faulty(n)}
    assert found == faulty, f"The monitors flagged {len(found)} tables, and {len(faulty)} are faulty."
    newest = max(
        lake_history.data_files(project.lake, TableName("dataq", "check_results")), key=lambda f: f.rows
    )
    figures.growth["lake: exported results"] = newest.size / newest.rows * results_a_table / 12


_FLAGGED = """SELECT a.name FROM incident i JOIN asset a ON a.id = asset_id
              WHERE status <> 'resolved' AND suite = 'system'"""


def _dagster_bytes(company: Company) -> int:
    """Count the rows' own bytes, since a few runs add too little to show in the sizes of the files.

    A job's snapshots are stored once, and not for each run.
    """
    tables = "SELECT oid::regclass FROM pg_class WHERE relnamespace = 'dataq_dagster'::regnamespace AND relkind = 'r'"
    with company.project.database.connection() as db:
        sizes = (
            f"SELECT sum(pg_column_size(t)) FROM {table} t"
            for (table,) in db.execute(tables).fetchall()
            if "snapshots" not in table
        )
        return sum(scalar(db, query) or 0 for query in sizes)


def _bytes_under(company: Company, folder: str) -> int:
    return sum(each.size for each in company.project.files.list(folder))


def measure_faces(companies: list[Company], meter: Meter, figures: list[Figures]) -> None:
    """The two deployments take turns, so that a slow moment of the machine hits both."""
    ids, admins = [], [token(company.project, "admin", Role.ADMIN) for company in companies]
    for company in companies:
        with company.project.database.connection() as db:
            incident = scalar(db, "SELECT min(id) FROM incident WHERE suite = 't51' AND status <> 'resolved'")
            ids.append({"asset": find(db, "t50").id, "incident": incident})
    with ExitStack() as stack:
        clients = [
            stack.enter_context(
                httpx.Client(
                    base_url=stack.enter_context(served(company.project)),
                    headers=admin,
                    timeout=120,
                )
            )
            for company, admin in zip(companies, admins, strict=True)
        ]
        for page in PAGES:
            for client, own, each in zip(clients, ids, figures, strict=True):
                each.pages[page] = _median(meter, partial(_get, client, page.format(**own)), REQUESTS)
    for command in COMMANDS:
        for company, own, each in list(zip(companies, ids, figures, strict=True)) * COMMAND_ROUNDS:
            result = {"id": str(time.time()), "at": now().isoformat(), "check": "posted", "status": "pass"}
            (company.root / "result.jsonl").write_text(
                json.dumps(result | {"asset": company.asset(0).to_json()})
            )
            cost = meter.cost(partial(_command, company, command.format(**own)))
            each.commands[command] = min(cost, each.commands.get(command, cost))


def _get(client: httpx.Client, page: str) -> None:
    client.get(page).raise_for_status()


def _command(company: Company, command: str) -> None:
    program = Path(sys.executable).with_name("dataq")
    done = subprocess.run(
        [program, *command.split()], cwd=company.root, capture_output=True, text=True, check=False
    )
    assert done.returncode in (0, 1) and "Traceback" not in done.stderr, f"{command}: {done.stderr}"


def _median(meter: Meter, work: Callable[[], object], times: int) -> float:
    return sorted(meter.cost(work) for _ in range(times))[times // 2]


def report(title: str, small: dict[str, float], large: dict[str, float], target: float | None = None) -> None:
    print(f"\n{title}" + (f" (target: at most {target}x)" if target else ""))
    for name in small:
        ratio = large[name] / small[name] if small[name] else 1
        missed = "  MISSED" if target and ratio > target else ""
        print(f"  {name:40} {small[name]:12,.3f} {large[name]:12,.3f} {ratio:6.2f}x{missed}", flush=True)


def main(tables: int) -> None:
    if tables < 1000 or tables % 1000:
        raise SystemExit("Give the number of tables in whole thousands.")
    for name in ("DATAQ_DATABASE_URL", "DATAQ_CONFIG", "DAGSTER_HOME"):
        os.environ.pop(name, None)
    with postgres() as (server, folder):
        with psycopg.connect(server, autocommit=True) as db:
            for name, value in _SETTINGS.items():
                db.execute(f"ALTER SYSTEM SET {name} = {value}")
            db.execute("SELECT pg_reload_conf()")
        meter = Meter(int(next(folder.rglob("postmaster.pid")).read_text().split()[0]))
        companies = [
            Company(server, folder / name, size)
            for name, size in (("tenth", tables // 10), ("whole", tables))
        ]
        small, large = figures = [Figures(), Figures()]
        for company, each in zip(companies, figures, strict=True):
            began = time.monotonic()
            each.growth["Postgres: DataQ's tables"] = history.build(company) / company.tables / 12
            built = time.monotonic()
            measure_dagster(company, meter, each)
            print(
                f"{company.tables:,} tables and {len(company.checked):,} suites: built in {built - began:.0f} s, "
                f"and run in {time.monotonic() - built:.0f} s",
                flush=True,
            )
        report("Starting, CPU seconds", small.load, large.load)
        report("A day's work, CPU seconds", small.day, large.day, 12)
        report("A sensor's tick, CPU seconds", small.ticks, large.ticks, 2)
        report("Growth, bytes a table and month", small.growth, large.growth)
        measure_faces(companies, meter, figures)
        report("A page, CPU seconds", small.pages, large.pages, 2)
        report("A command, CPU seconds", small.commands, large.commands, 2)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)

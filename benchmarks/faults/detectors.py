"""The ways of finding faults that are scored. Each gives the alarms of every scored day and of the day before."""

import json
import statistics
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import duckdb
import polars as pl
import yaml
from plant import DAY, Scenario

from dataq_platform import times
from dataq_platform.checks.suggest.suite import suggest
from dataq_platform.core.check_file import open_files
from dataq_platform.core.monitors import monitor_connection
from dataq_platform.core.publish import publish
from dataq_platform.core.record import record
from dataq_platform.core.suites import run_suite
from dataq_platform.lake.names import TableName
from dataq_platform.lake.partition import Partition
from dataq_platform.project import Project
from dataq_platform.results.history import results_of_runs
from dataq_platform.results.result import Result, Status

WARM_UP_DAYS = 7
Z_LIMIT, Z_DAYS = 4, 28


class Alarm(NamedTuple):
    day: date
    """The day whose load had just come."""
    about: date
    """The day that the finding names, or else `day`."""
    check: str
    columns: tuple[str, ...]
    message: str


def lake(scenario: Scenario, *, with_checks: bool) -> dict[str, list[Alarm]]:
    """Load the history at once, then append each day. Suggested checks run on each day's rows."""
    name, first = scenario.data_set.name, scenario.scored[0] - WARM_UP_DAYS * DAY
    table, monitors, checks = TableName.parse(f"raw.{name}"), [], []
    suites = [{"name": name, "table": str(table), "checks": _suggested(scenario)}] if with_checks else []
    with _project({"suites": suites}) as project:
        with _morning_after(first - DAY):
            publish(project, table, scenario.before(first), run_id="history", mode="append")
        for day, rows in scenario.loads.items():
            if day < first:
                continue
            with _morning_after(day):
                publish(project, table, rows, run_id=str(day), mode="append")
                with project.database.connection() as db:
                    monitors += _alarms(name, day, results_of_runs(db, [str(day)]))
                if with_checks and len(rows) and day >= scenario.scored[0] - DAY:
                    start = datetime.combine(day, time(), UTC)
                    key = Partition(scenario.data_set.time_column, (str(day),), (start, start + DAY))
                    results = run_suite(
                        project, project.config.suites[0], run_id=f"checks {day}", partition=key
                    )
                    with project.database.write() as db:
                        record(db, project.config, results)
                    checks += _alarms(name, day, results)
    return {"lake": monitors} | ({"suggest": monitors + checks} if with_checks else {})


def warehouse(scenario: Scenario) -> list[Alarm]:
    """Each day, take a first look at a table that DataQ has never seen, which holds all the loads so far."""
    config = {
        "connections": {"warehouse": {"type": "duckdb", "path": "warehouse.duckdb"}},
        "monitors": {"connections": {"warehouse": {"schemas": ["main"]}}},
    }
    name, alarms = scenario.data_set.name, []
    with _project(config) as project:
        for day in [scenario.scored[0] - DAY, *scenario.scored]:
            table = f"{name}_{day:%Y%m%d}"
            (path := project.root / "warehouse.duckdb").unlink(missing_ok=True)
            with duckdb.connect(path) as database:
                database.from_arrow(scenario.before(day + DAY).to_arrow()).create(table)
            with _morning_after(day):
                results = monitor_connection(project, "warehouse")
            # DataQ rightly says that the earlier days' tables were dropped, which is this script's doing.
            found = _alarms(name, day, [r for r in results if r.asset.name.endswith(table)])
            # An earlier day is scored by its own look.
            alarms += [alarm for alarm in found if alarm.about == day]
    return alarms


def z_score(scenario: Scenario) -> list[Alarm]:
    """The baseline: rows, and each column's null share, distinct share, mean, and mean length of text."""
    figures = {("rows", ""): pl.len()}
    for name, type_ in scenario.loads[scenario.scored[0]].schema.items():
        figures["null share", name] = pl.col(name).is_null().mean()
        figures["distinct share", name] = pl.col(name).n_unique() / pl.len()
        if type_.is_numeric():
            figures["mean", name] = pl.col(name).cast(pl.Float64).fill_nan(None).mean()
        elif type_ == pl.String:
            figures["mean length", name] = pl.col(name).str.len_chars().mean()
    columns = [figure.alias(str(key)) for key, figure in figures.items()]
    history: dict[tuple[str, str], list[float]] = {key: [] for key in figures}
    alarms = []
    for day, rows in scenario.loads.items():
        for (what, name), value in zip(figures, rows.select(columns).row(0), strict=True):
            if value is None or (name and not len(rows)):
                continue
            if len(past := history[what, name][-Z_DAYS:]) == Z_DAYS:
                mean = statistics.fmean(past)
                if abs(value - mean) > Z_LIMIT * statistics.stdev(past) + 1e-9:
                    message = f"{value:.4g}, usually {mean:.4g}"
                    alarms.append(Alarm(day, day, f"{what} {name}".strip(), (name,) if name else (), message))
            history[what, name].append(value)
    return alarms


def _suggested(scenario: Scenario) -> list[dict]:
    with tempfile.TemporaryDirectory() as folder:
        scenario.before(scenario.scored[0]).write_parquet(path := f"{folder}/history.parquet")
        with _morning_after(scenario.scored[0] - DAY), open_files(path) as subject:
            return yaml.load(suggest(subject), yaml.BaseLoader)["checks"]


def _alarms(name: str, day: date, results: Iterable[Result]) -> list[Alarm]:
    """A check that could not run finds nothing, and is shown."""
    alarms = []
    for result in results:
        if result.status is Status.ERROR:
            print(f"error: {name} {day} {result.check}: {result.message}", file=sys.stderr)
        elif result.status.is_failure:
            about = date.fromisoformat(result.partition[:10]) if result.partition else day
            alarms.append(Alarm(day, about, result.check, result.columns, result.message or ""))
    return alarms


@contextmanager
def _project(config: dict) -> Iterator[Project]:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "dataq.yaml").write_text(json.dumps({"project": "faults", **config}))
        project = Project(path)
        try:
            with project.database.connection() as db:  # Nothing here is timed or kept.
                db.execute("ALTER SYSTEM SET fsync = off")
                db.execute("SELECT pg_reload_conf()")
            yield project
        finally:
            project.cluster.stop()


@contextmanager
def _morning_after(day: date) -> Iterator[None]:
    """Set DataQ's clock to 06:00 UTC on the next day. It keeps running."""
    behind = datetime.now(UTC) - (datetime.combine(day, time(), UTC) + timedelta(hours=30))

    class Clock:
        @staticmethod
        def now(zone: tzinfo) -> datetime:
            return datetime.now(zone) - behind

    with mock.patch.object(times, "datetime", Clock):
        yield

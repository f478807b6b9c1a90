"""A made-up company: ten databases of watched tables, and a scheduled suite on every fifth table."""

from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import psycopg
from psycopg.conninfo import make_conninfo

from dataq_platform.catalog.identity import AssetId
from dataq_platform.config.targets import Target
from dataq_platform.core.suites import suite_asset
from dataq_platform.project import Project
from dataq_platform.times import now

DATABASES, TABLES_A_SUITE, ROWS_A_DAY, DAYS_HELD = 10, 5, 20, 7
FAULTY_ONE_IN = 100
_SUITE = """  - name: {table}
    connection: db{database}
    table: sales.{table}
    owner: team-{database}
    schedule: "{minute} {hour} * * *"
    checks:
      - {{kind: not_null, column: id}}
      - {{kind: unique, column: id}}
      - {{kind: range, column: amount, min: 0}}
"""


@dataclass
class Company:
    """Table number n is called tn, and is in the database n % 10."""

    server: str
    root: Path
    tables: int

    def __post_init__(self) -> None:
        self.today = now().date()
        self.checked = [n for n in range(self.tables) if n // DATABASES % TABLES_A_SUITE == 0]
        with psycopg.connect(self.server, autocommit=True) as db:
            for name in ("state", *range(DATABASES)):
                db.execute(f"CREATE DATABASE {self.root.name}_{name}")
        self.root.mkdir()
        state = self.server.replace("/postgres?", f"/{self.root.name}_state?")
        (self.root / ".env").write_text(f"DATAQ_DATABASE_URL={state}\n")
        (self.root / "dagster.yaml").write_text(
            "run_coordinator: {module: dagster.core.run_coordinator, class: DefaultRunCoordinator}\n"
        )
        (self.root / "dataq.yaml").write_text(self._config())
        self.project = Project(self.root / "dataq.yaml")

    def asset(self, number: int) -> AssetId:
        return suite_asset(
            self.project, Target(connection=f"db{number % DATABASES}", table=f"sales.t{number}")
        )

    def execute(self, database: int, statement: str) -> None:
        with psycopg.connect(self._url(database), autocommit=True) as db:
            db.execute(statement)

    def rows(self, first: int, last: int) -> str:
        """Return a query for the rows from `first` to `last` days ago."""
        return f"""SELECT (1000 - ago) * {ROWS_A_DAY} + n AS id, DATE '{self.today}' - ago AS created_on,
                   10 + (7 * n + 3 * ago) % 23 AS amount, (ARRAY['DE', 'FR', 'US', 'JP'])[1 + n % 4] AS country
                   FROM generate_series({last}, {first}) ago, generate_series(1, {ROWS_A_DAY}) n"""

    def fill(self) -> None:
        """Give every table its last week. In one of a hundred, yesterday's amounts are negative."""
        for database in range(DATABASES):
            with psycopg.connect(self._url(database), autocommit=True) as db:
                db.execute(
                    f"CREATE SCHEMA IF NOT EXISTS sales; CREATE TEMP TABLE week AS {self.rows(DAYS_HELD, 1)}"
                )
                for number in range(database or DATABASES, self.tables, DATABASES):
                    db.execute(f"CREATE TABLE sales.t{number} AS TABLE week")
                    if self.is_faulty(number):
                        yesterday = self.today - timedelta(days=1)
                        db.execute(
                            f"UPDATE sales.t{number} SET amount = -amount WHERE created_on = '{yesterday}'"
                        )

    def is_faulty(self, number: int) -> bool:
        return number // DATABASES % FAULTY_ONE_IN == TABLES_A_SUITE

    def _url(self, database: int) -> str:
        return make_conninfo(self.server, dbname=f"{self.root.name}_{database}")

    def _config(self) -> str:
        databases = range(DATABASES)
        lines = ["project: shop", "connections:"]
        lines += [f'  db{n}: {{type: postgres, url: "{self._url(n)}"}}' for n in databases]
        lines += ["monitors:", "  connections:", *(f"    db{n}: {{schemas: [sales]}}" for n in databases)]
        suites = (
            _SUITE.format(table=f"t{n}", database=n % DATABASES, minute=7 * place % 60, hour=place // 60 % 24)
            for place, n in enumerate(self.checked)
        )
        return "\n".join([*lines, "suites:", "".join(suites)])

"""A year of history. DataQ's own code makes the rows of one table, and SQL copies them to every table and day."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from company import DATABASES, Company

from dataq_platform.core.monitors import monitor_connection
from dataq_platform.core.reconcile import reconcile
from dataq_platform.core.record import record
from dataq_platform.core.suites import run_suite
from dataq_platform.lineage.edge import Edge, EdgeReport
from dataq_platform.response.deliver import alert
from dataq_platform.sources.refresh import refresh_connection
from dataq_platform.state.database import StateDb, scalar
from dataq_platform.times import now

DAYS = 365
_LEARNED_DAYS = 126
_FAMILY = 10
_FIRST_REAL_RESULT = 10**9
"""Copied results are numbered below this, so that the export takes them as done."""
_AGO = "ago * interval '1 day'"
_DAY_AGO = "(({}::date - ago)::text)"


def build(company: Company) -> int:
    """Return by how many bytes the year made DataQ's tables in Postgres grow."""
    project = company.project
    with project.database.connection() as db:
        db.execute(f"ALTER TABLE result ALTER seq RESTART {_FIRST_REAL_RESULT}")
    _live_through_days(company)
    company.fill()
    for name in project.config.connections:
        refresh_connection(project, name)
    # Each table is built from an earlier one of its family of ten.
    pairs = [(n - n % _FAMILY + n % _FAMILY // 2, n) for n in range(company.tables) if n % _FAMILY]
    edges = tuple(Edge(company.asset(a), company.asset(b), ("amount", "amount")) for a, b in pairs)
    with project.database.write() as db:
        reconcile(db, [EdgeReport("manual:shop", edges=edges)])
    with project.database.connection() as db:
        db.execute("SET maintenance_work_mem = '1GB'")
        _copy_state(db, company)
        before = _size(db)
        _copy_year(db)
        grown = _size(db) - before
    _break_other_databases(company)
    with project.database.connection() as db:
        db.execute("VACUUM ANALYZE")
    return grown


def _live_through_days(company: Company) -> None:
    """Let the monitors learn t0, and judge one more day of it. Its suite fails on the first day, then passes."""
    project, suite = company.project, company.project.config.suites[0]
    company.execute(0, f"CREATE SCHEMA sales; CREATE TABLE sales.t0 AS {company.rows(_LEARNED_DAYS + 2, 3)}")
    for ago, spoil in ((2, "UPDATE sales.t0 SET id = -id, amount = -amount"), (1, "")):
        results = monitor_connection(project, "db0", run_id=f"day{ago}", at=now() - timedelta(days=ago))
        company.execute(0, spoil or "SELECT")
        results += run_suite(project, suite, run_id=f"day{ago}")
        company.execute(0, f"{spoil}; INSERT INTO sales.t0 {company.rows(ago, ago)}")
        with project.database.write() as db:
            record(db, project.config, results)
        alert(project)


def _break_other_databases(company: Company) -> None:
    """Open the incidents of the faulty tables that the timed runs will not reach."""
    project = company.project
    for suite in project.config.suites:
        if company.is_faulty(number := int(suite.name[1:])) and number % DATABASES:
            results = run_suite(project, suite, run_id=suite.name)
            with project.database.write() as db:
                record(db, project.config, results)
    alert(project)


def _copy_state(db: StateDb, company: Company) -> None:
    """Make every table stand as t0 does. `copy` lists them, each with its suite."""
    db.execute(
        """CREATE TEMP TABLE every_table AS SELECT id, namespace, name, n, substring(name, '^[^.]*_([0-9])[.]') AS db,
               CASE WHEN n = ANY(%s) THEN 't' || n END AS suite
           FROM asset, cast(substring(name, '[.]sales[.]t([0-9]+)$') AS int) n WHERE n IS NOT NULL""".replace(
            "%s", f"ARRAY{company.checked}"
        )
    )
    db.execute("CREATE TEMP VIEW model AS SELECT * FROM every_table WHERE n = 0")
    db.execute("CREATE TEMP VIEW other AS SELECT * FROM every_table WHERE n > 0")
    by_name = "other t, {} x WHERE x.name = (SELECT name FROM model)"
    _copy(db, "monitor", by_name.format("monitor"), name="t.name", watched_in="ARRAY['db' || t.db, 'sales']")
    _copy(db, "schema_baseline", by_name.format("schema_baseline"), name="t.name")
    _copy(
        db,
        "known_check",
        f"other t, known_check x WHERE {_of_model('x.name')}",
        asset_id="t.id",
        suite=_SUITE,
    )
    unpartitioned = f"other t, verdict x WHERE {_of_model('check_name')} AND partition = ''"
    _copy(db, "verdict", unpartitioned, asset_id="t.id")
    db.execute(
        """UPDATE asset_group g SET (health, last_state, stale_at) = (m.health, m.last_state, m.stale_at)
           FROM asset_group m, other t WHERE m.id = (SELECT id FROM model) AND g.id = t.id AND t.suite IS NOT NULL"""
    )


_SUITE = "CASE x.suite WHEN 'system' THEN x.suite ELSE t.suite END"


def _of_model(check: str) -> str:
    return f"x.asset_id = (SELECT id FROM model) AND (starts_with({check}, 'dataq:') OR t.suite IS NOT NULL)"


def _copy_year(db: StateDb) -> None:
    days = f"generate_series({DAYS - 1}, 0, -1) ago"
    db.execute("CREATE TEMP TABLE one_day AS SELECT * FROM result WHERE run_id = 'day1'")
    db.execute(
        """CREATE TEMP TABLE all_day AS SELECT x.seq, t.id, t.suite, t.n FROM every_table t, one_day x
           WHERE x.suite = 'system' OR t.suite IS NOT NULL ORDER BY t.n"""
    )
    with _without_indexes(db, "result"):
        _copy(
            db,
            "result",
            f"{days}, LATERAL (SELECT * FROM all_day WHERE n > 0 OR ago > 1 OFFSET 0) t JOIN one_day x USING (seq)",
            seq="row_number() OVER ()",
            id="md5(concat_ws(' ', x.seq, t.n, ago))",
            asset_id="t.id",
            suite=_SUITE,
            at=f"x.at - {_AGO}",
            run_id=f"md5({_SUITE} || ago)::uuid",
            partition=_DAY_AGO.format("x.partition"),
        )
    newest = "(SELECT * FROM verdict WHERE partition <> '' ORDER BY partition DESC LIMIT 1)"
    with _without_indexes(db, "verdict"):
        source = f"every_table t, {newest} x, {days} WHERE t.n > 0 OR ago > 1"
        _copy(
            db,
            "verdict",
            source,
            asset_id="t.id",
            at=f"x.at - {_AGO}",
            partition=_DAY_AGO.format("x.partition"),
        )
    # The profiles that were learned repeat backwards, a whole number of weeks apart.
    db.execute(
        f"""CREATE TEMP TABLE profiles AS SELECT x.*, ago
            FROM observation x, generate_series(0, {DAYS}, {_LEARNED_DAYS}) ago
            WHERE series = 'dataq:periods' AND (ago = 0 OR at < now() - interval '3 days')
                AND at - {_AGO} > now() - interval '{DAYS + 2} days'"""
    )
    with _without_indexes(db, "observation"):
        source = "every_table t, profiles x WHERE t.n > 0 OR ago > 0"
        _copy(db, "observation", source, name="t.name", at=f"x.at - {_AGO}", key=_DAY_AGO.format("x.key"))
        _copy(db, "observation", "other t, observation x WHERE series <> 'dataq:periods'", name="t.name")
    # One resolved incident for each table, on the suite next to it.
    times = ("opened_at", "last_seen_at", "created_at", "resolved_at")
    _copy(
        db,
        "incident",
        f"other t, incident x, LATERAL (SELECT 1 + t.n % {DAYS} AS ago) day WHERE x.id = 1",
        id="1 + t.n",
        asset_id="t.id",
        group_id="t.id",
        suite="coalesce(t.suite, 'system')",
        **{name: f"x.{name} - {_AGO}" for name in times},
    )
    _copy(db, "timeline", "other t, timeline x WHERE incident_id = 1", incident_id="1 + t.n")
    db.execute("SELECT setval('incident_id', max(id)) FROM incident")


def _copy(db: StateDb, table: str, source: str, **changed: str) -> None:
    """Insert the rows `x` of a FROM clause, with some columns changed."""
    query = """SELECT attname FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped
               AND attgenerated = '' AND attidentity = ''"""
    values = {name: f"x.{name}" for (name,) in db.execute(query, [table])} | changed
    db.execute(
        f"""INSERT INTO {table} ({", ".join(values)}) OVERRIDING SYSTEM VALUE
            SELECT {", ".join(values.values())} FROM {source}"""
    )


@contextmanager
def _without_indexes(db: StateDb, table: str) -> Iterator[None]:
    """Building an index afterwards is several times as fast as keeping it up."""
    indexes = db.execute(
        """SELECT indexrelid::regclass AS name, pg_get_indexdef(indexrelid) AS index,
               pg_get_constraintdef(c.oid) AS rule
           FROM pg_index LEFT JOIN pg_constraint c ON conindid = indexrelid WHERE indrelid = %s::regclass""",
        [table],
    ).fetchall()
    for name, _, rule in indexes:
        db.execute(f"ALTER TABLE {table} DROP CONSTRAINT {name}" if rule else f"DROP INDEX {name}")
    yield
    for name, index, rule in indexes:
        db.execute(f"ALTER TABLE {table} ADD CONSTRAINT {name} {rule}" if rule else index)


def _size(db: StateDb) -> int:
    query = """SELECT sum(pg_total_relation_size(oid)) FROM pg_class
               WHERE relnamespace = 'dataq'::regnamespace AND relkind = 'r' """
    return int(scalar(db, query))

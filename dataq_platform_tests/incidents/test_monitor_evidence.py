"""A monitor's incident, from the data to the card and the alert."""

import json
import random
from contextlib import closing
from datetime import UTC, datetime, timedelta

import duckdb
import polars as pl
import psycopg
import pytest

from dataq_platform.core.monitors import due_freshness, monitor_connection
from dataq_platform.core.publish import publish
from dataq_platform.core.reconcile import reconcile
from dataq_platform.errors import InputError
from dataq_platform.incidents.store import timeline
from dataq_platform.lake.names import TableName
from dataq_platform.lineage.edge import Edge, EdgeReport
from dataq_platform.response import act
from dataq_platform.response.deliver import alert
from dataq_platform.response.evidence.failing_rows import failing_rows
from dataq_platform.times import now
from dataq_platform_tests.sites import served
from dataq_platform_tests.support import add, execute, incidents, link, result

FIRST = datetime(2024, 3, 4)
IOS = pl.col("source") == "ios"


def day(number, rows=400):
    luck = random.Random(number)
    return pl.DataFrame(
        {
            "id": number * 10_000 + n,
            "created_at": FIRST + timedelta(days=number, seconds=luck.randrange(86_400)),
            "source": luck.choice(["ios", "ios", "web", "web", "kiosk"]),
            "country": luck.choice(["Peru", "Chile", "Japan"]),
            "amount": round(luck.uniform(7100, 7900), 2),
        }
        for n in range(rows + luck.randrange(10))
    )


def days(first, last):
    return pl.concat(map(day, range(first, last)))


def shouting(frame):
    return frame.with_columns(
        country=pl.when(IOS).then(pl.col("country").str.to_uppercase()).otherwise("country")
    )


@pytest.fixture
def shop(make_project, receiver):
    return lambda more="": make_project(
        f"channels: {{hook: {{type: webhook, url: '{receiver.url}'}}}}\n{more}"
    )


def append(project, frame, run_id="run", table="raw.orders"):
    written = publish(project, TableName.parse(table), frame, run_id=run_id, mode="append")
    alert(project)
    return written.snapshot


def named(project, check):
    (found,) = [incident for incident in incidents(project) if incident.check == check]
    return found


def assert_shouting_is_explained(project, incident):
    card = incident.evidence
    assert card["summary"].startswith("country is upper case in ")
    assert "in 2024-04-03" in card["summary"]
    assert "Its band was 0% to " in card["summary"]
    assert "All are rows with source = ios" in card["summary"]
    assert {v["value"] for v in card["failing_values"]} == {"PERU", "CHILE", "JAPAN"}
    assert card["profile_diff"][0]["words"] == "country is upper case"
    assert "new_values" in {change["change"] for change in card["profile_diff"]}
    *before, last = card["trend"]["points"]
    assert (card["trend"]["shape"], card["trend"]["usual"], len(before)) == ("sudden", 0, 29)
    assert (last["partition"], last["status"], last["expected"]) == ("2024-04-03", "warn", card["expected"])
    rows = failing_rows(project, incident.id, 100).rows
    assert {(row["source"], str(row["created_at"])[:10]) for row in rows} == {("ios", "2024-04-03")}


def test_a_finding_in_the_lake_gets_the_whole_card(shop, receiver, dataq):
    project = shop()
    append(project, days(0, 30))
    snapshot = append(project, shouting(day(30)), "bad")
    incident = named(project, "dataq:text:country")
    assert_shouting_is_explained(project, incident)
    assert (incident.evidence["first_bad_snapshot"], incident.evidence["first_bad_run"]) == (snapshot, "bad")
    assert set(incident.evidence["unavailable"]) == {"upstream_runs"}
    assert not [word for word in (b"ios", b"PERU") if word in receiver.requests[0].body]
    query = dataq("incidents", "rows", incident.id, "--sql").stdout
    assert {row["source"] for row in dataq("sql", query, "--json").json} == {"ios"}
    assert "country is upper case: 0.0% →" in dataq("incidents", "show", incident.id).stdout


@pytest.mark.parametrize("engine", ["duckdb", "postgres"])
def test_a_finding_in_a_warehouse_gets_the_whole_card_and_is_a_root_cause(
    shop, receiver, tmp_path, database_url, engine
):
    where = "path: shop.duckdb" if engine == "duckdb" else f"url: '{database_url}'"
    project = shop(
        f"connections: {{db: {{type: {engine}, {where}}}}}\nmonitors: {{connections: {{db: {{schemas: [sales]}}}}}}"
    )

    def connect():
        return (
            duckdb.connect(str(tmp_path / "shop.duckdb"))
            if engine == "duckdb"
            else psycopg.connect(database_url)
        )

    values = ",".join(
        str((n, str(at), *rest)) for n, at, *rest in pl.concat([days(0, 30), shouting(day(30))]).rows()
    )
    with connect() as db:
        db.execute(f"""CREATE SCHEMA sales;
            CREATE TABLE sales.orders (id INT, created_at TIMESTAMP, source TEXT, country TEXT, amount FLOAT8);
            INSERT INTO sales.orders VALUES {values}; CREATE TABLE sales.copy AS SELECT * FROM sales.orders""")
    results = monitor_connection(project, "db", at=(FIRST + timedelta(days=31, hours=6)).replace(tzinfo=UTC))
    copy, orders = sorted({each.asset for each in results}, key=str)
    with project.database.write() as db:
        reconcile(db, [EdgeReport("manual:test", edges=(Edge(orders, copy),), complete=False)])
    add(project, *results)
    with connect() as db:
        db.execute("DELETE FROM sales.orders")
    effect, root = sorted(incidents(project), key=lambda incident: incident.asset.name)
    assert_shouting_is_explained(project, root)
    assert (effect.caused_by, receiver.events()) == (root.id, [("opened", root.id)])


def test_missing_rows_are_placed_in_their_segment(shop):
    project = shop()
    append(project, days(0, 30))
    snapshot = append(project, day(30).filter(~IOS))
    incident = named(project, "dataq:volume")
    card = incident.evidence
    assert [(s["column"], s["value"], s["rows"]) for s in card["segments"]] == [("source", "ios", "missing")]
    assert "of the missing rows are rows with source = ios" in card["summary"]
    assert (card["profile_diff"][0]["change"], card["first_bad_snapshot"]) == ("rows", snapshot)
    assert {row["source"] for row in failing_rows(project, incident.id, 1000).rows} == {"web", "kiosk"}


def test_appends_without_a_time_column_are_explained_by_their_own_rows(shop):
    project = shop()
    for number in range(8):
        frame = day(number).drop("created_at")
        nulled = frame.with_columns(
            country=pl.when(~IOS if number == 7 else pl.col("id") % 50 > 0).then("country")
        )
        snapshot = append(project, nulled)
    incident = named(project, "dataq:nulls:country")
    card = incident.evidence
    assert (card["first_bad_snapshot"], card["segments"][0]["share"]) == (snapshot, 1)
    assert (len(card["trend"]["points"]), card["profile_diff"][0]["change"]) == (8, "null_share")
    assert {row["id"] // 10_000 for row in failing_rows(project, incident.id, 1000).rows} == {7}


def test_a_fault_that_is_usual_further_up_is_not_traced_there(shop):
    project = shop("monitors: {tables: {'landing.*': {enabled: false}}}")
    link(project, ("landing.always", "landing.orders"), ("landing.orders", "raw.orders"))
    append(project, shouting(days(0, 31)), table="landing.always")
    for table in ("landing.orders", "raw.orders"):
        append(project, pl.concat([days(0, 30), shouting(day(30))]), table=table)
    assert named(project, "dataq:text:country").evidence["origin"]["asset"]["name"] == "landing.orders"


@pytest.mark.parametrize("options", ["mask: [country, amount, Source]", "samples: false"])
def test_masks_hold_in_the_card_the_rows_the_charts_and_the_alert(shop, receiver, options):
    project = shop(
        f"suites: [{{name: s, table: raw.orders, checks: [{{kind: not_null, column: id}}], {options}}}]"
    )
    append(project, days(0, 30))
    append(project, shouting(day(30)).with_columns(pl.col("amount") * 100))
    found = incidents(project)
    assert {incident.check for incident in found} == {"dataq:text:country", "dataq:range:amount"}
    seen = [
        [i.evidence for i in found],
        receiver.bodies(),
        execute(project, "SELECT message, details FROM result"),
    ]
    with served(project) as site, site.as_user("root", "admin") as client:
        for check in ("dataq:range:amount", "dataq:values:country", "dataq:values:source"):
            seen.append(
                client.get(f"/api/v1/assets/{found[0].group_id}/monitors", params={"check": check}).json()
            )
    for incident in found:
        if options == "samples: false":
            with pytest.raises(InputError, match="samples are turned off"):
                failing_rows(project, incident.id, 10)
        else:
            seen.append(failing_rows(project, incident.id, 10))
    text, numbers = json.dumps(seen, default=str), []
    json.loads(text, parse_float=lambda figure: numbers.append(float(figure)))
    assert not [word for word in ("ios", "kiosk", "peru", "chile") if word in text.lower()]
    assert not [n for n in numbers if 7000 < n < 8000 or 700_000 < n < 800_000]
    assert "dataq:range:amount" in json.dumps(seen[3])


def test_an_assets_monitors_are_charted_against_their_bands_for_those_with_a_grant(shop):
    project = shop()
    append(project, days(0, 30))
    append(project, shouting(day(30)))
    incident = named(project, "dataq:text:country")
    path = f"/assets/{incident.group_id}"
    add(
        project,
        result("error", on=incident.asset.name, check="dataq:values:source", suite="system", at=now()),
    )
    with served(project) as site, site.as_user("ana", system="view") as ana, site.as_user("bo") as bo:
        flagged, *others = ana.get(f"/api/v1{path}/monitors").json()["items"]
        values = ana.get(f"/api/v1{path}/monitors", params={"check": "dataq:values:source"}).json()["items"]
        assert bo.get(f"/api/v1{path}/monitors").json()["items"] == []
        with closing(site.browser(site.add("root", "admin"))) as browser:
            page = browser.get(path, params={"check": "dataq:values:source"}).text
    assert flagged["check"] in ("dataq:text:country", "dataq:values:country", "dataq:distinct:country")
    by_check = {chart["check"]: chart["points"] for chart in (flagged, *others)}
    assert by_check["dataq:text:country"][-1]["status"] == "warn"
    assert [point["value"] for point in by_check["dataq:volume"]] == [len(day(n)) for n in range(1, 31)]
    assert all(
        p["expected"]["low"] < p["value"] < p["expected"]["high"] for p in by_check["dataq:volume"][5:]
    )
    assert {"ios", "web", "kiosk"} <= {chart["value"] for chart in values}
    assert page.count('<polygon class="band"') == page.count('class="dot error"') == len(values)


def test_a_day_that_is_empty_or_was_loaded_in_parts_is_explained(shop):
    project = shop()
    append(project, days(0, 30))
    append(project, day(31))
    card = named(project, "dataq:volume").evidence
    assert (card["profile_diff"][0]["after"], card["trend"]["points"][-1]["value"]) == (0, 0)
    assert set(card["unavailable"]) == {"upstream_runs"}
    append(project, day(32)[:200])
    snapshot = append(project, shouting(day(32)[200:]))
    append(project, day(33))
    assert named(project, "dataq:text:country").evidence["first_bad_snapshot"] == snapshot


def test_a_watched_table_with_no_time_column_is_explained_without_its_ignored_columns(shop, tmp_path):
    project = shop("""connections: {db: {type: duckdb, path: shop.duckdb}}
monitors: {connections: {db: {schemas: [main]}}, ignore_columns: [amount]}""")
    for number in range(8):
        frame = day(number).drop("created_at")
        with duckdb.connect(str(tmp_path / "shop.duckdb")) as db:
            db.register("frame", shouting(frame) if number == 7 else frame)
            db.execute("CREATE OR REPLACE TABLE orders AS FROM frame")
        add(project, *monitor_connection(project, "db"))
    incident = named(project, "dataq:text:country")
    card = incident.evidence
    assert (card["segments"][0]["value"], card["trend"]["shape"]) == ("ios", "sudden")
    assert card["profile_diff"][0]["words"] == "country is upper case"
    assert set(failing_rows(project, incident.id, 1).rows[0]) == {"id", "source", "country"}


@pytest.mark.parametrize(("looked_since", "is_explained"), [(False, True), (True, False)])
def test_a_look_that_found_nothing_counts_as_a_pass_for_root_causes(project, looked_since, is_explained):
    link(project, ("above", "below"))
    monitor = {"on": "below", "suite": "system"}
    add(
        project, result("pass", 120 if looked_since else 0, check="dataq:volume", run_id="earlier", **monitor)
    )
    add(project, result("fail", 60, on="above"))
    hours_later = 4 if looked_since else 12
    add(
        project,
        result("warn", 60 * hours_later, check="dataq:nulls:a", signal="null|a", run_id="now", **monitor),
    )
    assert (named(project, "dataq:nulls:a").caused_by is not None) == is_explained


def test_a_pass_at_a_new_level_does_not_resolve_and_the_old_level_does(project):
    add(project, result("warn", 0), result("pass", 1, change="lasting"), result("pass", 2))
    (incident,) = incidents(project)
    assert (incident.is_failing, incident.lasting) == (True, True)
    assert "The change has lasted" in incident.evidence["summary"]
    add(project, result("pass", 3, change="over"))
    assert incidents(project)[0].status == "resolved"


def test_a_false_positive_allows_a_longer_pause_between_writes(project):
    last = [append(project, f"SELECT {n} AS n") for n in range(7)][-1]
    spaced = "UPDATE dataq_lake.ducklake_snapshot SET snapshot_time = now() - (%s - snapshot_id) * interval '1 day'"
    execute(project, spaced, last)
    add(project, *due_freshness(project, now() + timedelta(hours=40))[0])
    act.resolve(project, named(project, "dataq:freshness").id, "tester", "false-positive")
    statuses = [due_freshness(project, now() + timedelta(hours=hours))[0][0].status for hours in (45, 55)]
    assert statuses == ["pass", "warn"]


@pytest.mark.slow
@pytest.mark.parametrize("calm_days", [0, 3])
@pytest.mark.parametrize("has_time", [True, False])
def test_a_lasting_change_is_one_incident_and_a_second_fault_still_alerts(
    shop, receiver, has_time, calm_days
):
    project = shop()

    def load(number, rows):
        frame = day(number, rows).select("created_at" if has_time else "source", "id")
        return append(project, frame, f"run{number}")

    if has_time:
        append(project, days(0, 30).select("created_at", "id"))
    for number in () if has_time else range(20, 30):
        load(number, 400)
    first, *_ = [load(number, 1000) for number in range(30, 34 + calm_days)]
    incident = named(project, "dataq:volume")
    assert (incident.is_failing, incident.lasting, incident.evidence["first_bad_snapshot"]) == (
        True,
        True,
        first,
    )
    assert "The change has lasted" in incident.evidence["summary"]
    assert receiver.events() == [("opened", incident.id)]

    second = load(34 + calm_days, 4000)
    load(35 + calm_days, 1000)
    incident = named(project, "dataq:volume")
    assert (incident.is_failing, incident.evidence["first_bad_snapshot"]) == (True, second)
    assert "on top of an earlier change" in incident.evidence["summary"]
    assert receiver.events() == [("opened", incident.id)] * 2
    with project.database.connection() as db:
        assert [entry.event for entry in timeline(db, incident.id)] == ["opened", "lasted", "renewed"]


@pytest.mark.parametrize(("reason", "opened"), [("false-positive", 2), ("fixed", 3)])
def test_a_false_positive_widens_that_monitor_alone(shop, reason, opened):
    project = shop()
    append(project, days(0, 30))
    append(project, day(30, 640))
    act.resolve(project, named(project, "dataq:volume").id, "tester", reason)
    append(project, day(31))
    append(project, shouting(day(32, 640)))
    assert len(incidents(project)) == opened
    assert named(project, "dataq:text:country").is_failing
    append(project, day(33, 4000))
    assert "dataq:volume" in {incident.check for incident in incidents(project, resolved_too=False)}

"""A long history whose newest day is wrong, in a warehouse and in each kind of lake write."""

from datetime import timedelta
from functools import cache

import pyarrow as pa
import pytest

from dataq_platform.core.monitors import monitor_write
from dataq_platform.lake.names import TableName
from dataq_platform.lake.partition import Partition
from dataq_platform.lake.write import write
from dataq_platform_tests.monitors.tables import TODAY, changed, day, flagged, orders
from dataq_platform_tests.support import add

FAULTS = {
    "none": ("FROM rows", set()),
    "doubled": ("FROM rows UNION ALL FROM rows", {"dataq:volume", "dataq:duplicates"}),
    "mostly missing": ("FROM rows WHERE id % 10 = 0", {"dataq:volume"}),
    "absent": ("FROM rows LIMIT 0", {"dataq:volume"}),
    "null": ("SELECT * REPLACE (NULL::DOUBLE AS amount) FROM rows", {"dataq:nulls:amount"}),
    "zero": ("SELECT * REPLACE (0::DOUBLE AS amount) FROM rows", {"dataq:nulls:amount"}),
}


@cache
def history():
    return orders(-400, -2)


def yesterday(fault):
    return changed(orders(-1), FAULTS[fault][0]).cast(history().schema)


def expected(fault):
    return {(check, day(-1)) for check in FAULTS[fault][1]}


def test_a_first_look_judges_yesterday(warehouse):
    for fault in FAULTS:
        warehouse.add(pa.concat_tables([history(), yesterday(fault)]), fault.replace(" ", "_"))
    results = warehouse.look()
    for fault in FAULTS:
        own = [result for result in results if result.asset.name.endswith(fault.replace(" ", "_"))]
        assert flagged(own) == expected(fault), fault
        assert all("by created_at" in result.message for result in own if result.check == "dataq:volume")


@pytest.mark.parametrize(
    "fault", [name if name == "absent" else pytest.param(name, marks=pytest.mark.slow) for name in FAULTS]
)
@pytest.mark.parametrize("mode", ["first", "replace", "append", "merge", "partition"])
def test_a_lake_write_judges_yesterday(project, monkeypatch, mode, fault):
    def load(rows, at, **options):
        for module in ("core.monitors", "times"):
            monkeypatch.setattr(f"dataq_platform.{module}.now", lambda: at + timedelta(hours=6))
        written = write(project.lake, TableName("sales", "orders"), rows, run_id="r", **options)
        add(project, *(results := monitor_write(project, written, run_id="r")))
        return flagged(results)

    rows, start, wanted = yesterday(fault), TODAY - timedelta(days=1), expected(fault)
    if mode != "first":
        assert not load(history(), start)
    if mode == "partition":
        assert load(rows, TODAY, partition=Partition("created_at", (day(-1),), (start, TODAY))) == wanted
    elif mode in ("first", "replace"):
        assert load(pa.concat_tables([history(), rows]), TODAY) == wanted
    elif (mode, fault) == ("merge", "doubled"):  # A merge refuses a repeated key.
        rows = orders(-1, rows=400)
        assert load(rows, TODAY, mode=mode, key=["id"]) == {("dataq:volume", day(-1))}
    else:
        assert load(rows, TODAY, mode=mode, key=["id"] * (mode == "merge")) == wanted


@pytest.mark.parametrize(("minutes", "verdict"), [(-5, ("warn", day(-2))), (5, ("pass", day(-1)))])
def test_a_first_write_ends_with_the_verdict_on_its_newest_day(project, monkeypatch, minutes, verdict):
    for module in ("core.monitors", "times"):
        monkeypatch.setattr(f"dataq_platform.{module}.now", lambda: TODAY + timedelta(minutes=minutes))
    rows = pa.concat_tables([orders(-40, -3), orders(-2, rows=30), orders(-1)])
    written = write(project.lake, TableName("sales", "orders"), rows, run_id="r")
    results = monitor_write(project, written, run_id="r")
    assert [(r.status, r.partition) for r in results if r.check == "dataq:volume"] == [verdict]

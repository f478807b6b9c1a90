"""The four tables. A write's rows follow from its number, so that a table can be told from what it should be."""

import os
import random
from functools import lru_cache

import dagster as dg
import polars as pl

from dataq_platform.lake.bulk import LEAST_ROWS
from dataq_platform_tests.soak import suspension

suspension.install()  # For the daemon's code server, which imports this module.

TABLES = ("replaced", "appended", "merged", "daily")
AUDITED = "merged"
DAYS = ("mon", "tue", "wed")
NUMBER = "soak/write"
"""The run's tag that numbers its write."""
before_write = []
"""Functions that are called as an asset hands its rows to the IO manager."""


def _dice(table, number, about):
    return random.Random(f"{os.environ['SOAK_SEED']} {table} {number} {about}")


def is_bad(table, number):
    """Whether the write holds a null amount. In the appended table one would fail every later check."""
    return table != "appended" and number > 0 and _dice(table, number, "bad").random() < 0.25


def day(number):
    return DAYS[number % len(DAYS)]


@lru_cache(1000)
def rows(table, number):
    """Each write has a row with an id of its own, which shows it in the table when no other row is left."""
    dice = _dice(table, number, "size")
    large = table == "replaced" and dice.random() < 0.25  # These take the path on which Polars encodes.
    first, count = dice.randrange(2000), dice.randrange(100, 1000) + (LEAST_ROWS if large else 0)
    ids = pl.concat([pl.Series("id", [-number - 1]), pl.int_range(first, first + count, eager=True)])
    amount = pl.when((pl.col("id") != first) | (not is_bad(table, number))).then(pl.col("id") % 97 + number)
    return ids.to_frame().with_columns(write=pl.lit(number, pl.Int64), day=pl.lit(day(number)), amount=amount)


def replay(table, numbers):
    """Return what these writes, and no others, leave in the table."""
    numbers = sorted(numbers)
    if table == "replaced":
        numbers = numbers[-1:]
    elif table == "daily":
        numbers = {day(number): number for number in numbers}.values()
    frame = pl.concat(rows(table, number) for number in numbers)
    return frame.unique("id", keep="last") if table == "merged" else frame


def _asset(table, **options):
    @dg.asset(name=table, **options)
    def asset(context) -> pl.DataFrame:
        frame = rows(table, int(context.run.tags[NUMBER]))
        for call in before_write:
            call()
        return frame

    return asset


replaced = _asset("replaced")
appended = _asset("appended", metadata={"dataq/mode": "append"})
merged = _asset("merged", metadata={"dataq/mode": "merge", "dataq/key": "id"})
daily = _asset(
    "daily", partitions_def=dg.StaticPartitionsDefinition(DAYS), metadata={"dataq/partition_column": "day"}
)

"""Two plain Dagster assets. What each returns becomes a table in the lake."""

from pathlib import Path

import dagster as dg
import polars as pl


@dg.asset(key_prefix="raw")
def orders() -> pl.DataFrame:
    return pl.read_csv(Path(__file__).with_name("orders.csv"), try_parse_dates=True)


@dg.asset(key_prefix="marts", deps=[orders])
def revenue_by_customer() -> str:
    return "SELECT customer_id, sum(amount) AS revenue FROM raw.orders GROUP BY customer_id"

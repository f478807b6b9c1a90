"""One team's code location: loads made-up orders into DuckDB, and reports on what dbt builds from them."""

from datetime import date
from pathlib import Path

import dagster as dg
import polars as pl
from dagster_duckdb_polars import DuckDBPolarsIOManager


@dg.asset(
    key_prefix="raw",
    owners=["team:ingest"],
    partitions_def=dg.DailyPartitionsDefinition(start_date="2025-03-01", end_date="2025-03-08"),
    metadata={"partition_expr": "ordered_on"},
)
def orders(context: dg.AssetExecutionContext) -> pl.DataFrame:
    day = date.fromisoformat(context.partition_key)
    return pl.DataFrame(
        {
            "order_id": [100 * day.day + number for number in range(4)],
            "customer_id": [1, 2, None if day.day == 7 else 3, 1],
            "amount": [25.0, 120.5, 18.25, 64.0],
            "ordered_on": day,
        }
    )


@dg.asset_check(asset=orders)
def amounts_are_positive(orders: pl.DataFrame) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(passed=bool((orders["amount"] > 0).all()))


@dg.asset(key_prefix="reports", owners=["team:finance"], ins={"revenue": dg.AssetIn(["marts", "revenue"])})
def top_customers(revenue: pl.DataFrame) -> pl.DataFrame:
    return revenue.top_k(10, by="revenue")


defs = dg.Definitions(
    assets=[orders, top_customers, dg.AssetSpec(["marts", "revenue"])],
    asset_checks=[amounts_are_positive],
    jobs=[dg.define_asset_job("load", [orders])],
    resources={"io_manager": DuckDBPolarsIOManager(database=str(Path(__file__).with_name("shop.duckdb")))},
    executor=dg.in_process_executor,
)

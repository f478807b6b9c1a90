# requirements: pointblank==1.1.1 polars==2.2.0 importlib_resources
"""Pointblank on Polars. Usage: run_pointblank.py DATA_DIR"""

import json
import sys
import time
from datetime import datetime

import pointblank as pb
import polars as pl

start = time.perf_counter()
now = datetime(2026, 1, 1)  # noqa: DTZ001  The data has no zone.
orders = pl.read_parquet(f"{sys.argv[1]}/orders.parquet")
ids = pl.read_parquet(f"{sys.argv[1]}/customers.parquet", columns=["customer_id"])["customer_id"]
required = ["order_id", "customer_id", "email", "amount", "ordered_at"]
plan = (
    pb.Validate(orders)
    .col_vals_not_null(required)
    .rows_distinct("order_id")
    .col_vals_in_set("status", ["placed", "paid", "shipped", "delivered", "returned"])
    .col_vals_in_set("country", ["US", "GB", "DE", "FR", "BR", "IN", "JP"])
    .col_vals_between("amount", 0, 10000, na_pass=True)
    .col_vals_between("quantity", 1, 100, na_pass=True)
    .col_vals_between("discount", 0, 0.5, na_pass=True)
    .col_vals_between("shipping_fee", 0, 100, na_pass=True)
    .col_vals_regex("email", r"^[a-z0-9._]+@[a-z0-9.]+\.[a-z]+$", na_pass=True)
    .col_vals_expr(pl.col("sku").str.len_chars() == 10)
    .col_vals_ge("shipped_at", pb.col("ordered_at"), na_pass=True)
    .col_vals_expr(pl.col("customer_id").is_in(ids.implode()).fill_null(True))
    .row_count_match(0, inverse=True)
    .col_avg_eq("amount", 250, tol=50)
    .specially(lambda df: 400 <= df["amount"].max() <= 1000)
    .data_freshness("ordered_at", max_age="24 hours", reference_time=now)
    .interrogate(collect_tbl_checked=False)
)
names = [f"{c}_not_null" for c in required] + ["order_id_unique", "status_accepted", "country_accepted"]
names += [f"{c}_range" for c in ("amount", "quantity", "discount", "shipping_fee")]
names += ["email_pattern", "sku_length", "shipped_after_ordered", "customer_id_exists"]
results = dict(zip(names, plan.n_failed().values(), strict=False))
# n_failed() gives pass or fail for the last four steps, so their values come from Polars.
results |= orders.select(
    row_count=pl.len(),
    amount_mean=pl.col("amount").mean(),
    amount_max=pl.col("amount").max(),
    freshness=(now - pl.col("ordered_at").max()).dt.total_seconds(),
).row(0, named=True)
print(json.dumps({"seconds": time.perf_counter() - start, "results": results}))

# requirements: dataframely==3.1.2 polars==2.2.0
"""dataframely on Polars. Usage: run_dataframely.py DATA_DIR

It has no metric checks, so row count, mean, max and freshness are plain Polars.
"""

import json
import sys
import time
from datetime import datetime

import dataframely as dy
import polars as pl

start = time.perf_counter()
now = datetime(2026, 1, 1)  # noqa: DTZ001  The data has no zone.
ids = pl.read_parquet(f"{sys.argv[1]}/customers.parquet", columns=["customer_id"])["customer_id"]
Key = dy.String if ids.dtype == pl.String else dy.Int64


class Orders(dy.Schema):
    order_id = Key(primary_key=True)
    customer_id = Key(nullable=False, check=lambda c: c.is_in(ids.implode()))
    status = dy.String(
        nullable=True, check=lambda c: c.is_in(["placed", "paid", "shipped", "delivered", "returned"])
    )
    country = dy.String(nullable=True, check=lambda c: c.is_in(["US", "GB", "DE", "FR", "BR", "IN", "JP"]))
    email = dy.String(nullable=False, regex=r"^[a-z0-9._]+@[a-z0-9.]+\.[a-z]+$")
    amount = dy.Float64(nullable=False, min=0, max=10000)
    quantity = dy.Int32(nullable=True, min=1, max=100)
    discount = dy.Float64(nullable=True, min=0, max=0.5)
    shipping_fee = dy.Float64(nullable=True, min=0, max=100)
    sku = dy.String(nullable=True, min_length=10, max_length=10)
    ordered_at = dy.Datetime(nullable=False)
    shipped_at = dy.Datetime(nullable=True)

    @dy.rule()
    def shipped_after_ordered(cls) -> pl.Expr:
        return pl.col("shipped_at") >= pl.col("ordered_at")


orders = pl.read_parquet(f"{sys.argv[1]}/orders.parquet", columns=Orders.column_names())
counts = Orders.filter(orders).failure.counts()
rules = {
    **{
        f"{c}_not_null": [f"{c}|nullability"]
        for c in ("order_id", "customer_id", "email", "amount", "ordered_at")
    },
    **{f"{c}_range": [f"{c}|min", f"{c}|max"] for c in ("amount", "quantity", "discount", "shipping_fee")},
    **{f"{c}_accepted": [f"{c}|check"] for c in ("status", "country")},
    "order_id_unique": ["primary_key"],
    "email_pattern": ["email|regex"],
    "sku_length": ["sku|min_length", "sku|max_length"],
    "shipped_after_ordered": ["shipped_after_ordered"],
    "customer_id_exists": ["customer_id|check"],
}
results = {name: sum(counts.get(rule, 0) for rule in names) for name, names in rules.items()}
results |= orders.select(
    row_count=pl.len(),
    amount_mean=pl.col("amount").mean(),
    amount_max=pl.col("amount").max(),
    freshness=(now - pl.col("ordered_at").max()).dt.total_seconds(),
).row(0, named=True)
print(json.dumps({"seconds": time.perf_counter() - start, "results": results}))

# A small shop's dbt project on DuckDB, with made-up data. One order has no items, so one dbt test fails.
project: retail
pipelines: [build.py]

connections:
  warehouse: {type: duckdb, path: retail.duckdb}

lineage:
  - {name: analytics, type: dbt, path: analytics/target, connection: warehouse, columns: true}

# With no `storage`, Dagster keeps SQLite files in this folder.
concurrency:
  runs:
    max_concurrent_runs: 1 # DuckDB takes one writer at a time.
run_queue:
  dequeue_interval_seconds: 2
telemetry:
  enabled: false
nux:
  enabled: false

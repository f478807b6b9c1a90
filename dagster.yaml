# The Dagster instance of `dataq up`, `run` and `exec`, which set DAGSTER_PG_URL.
storage:
  postgres:
    postgres_url:
      env: DAGSTER_PG_URL
concurrency:
  runs:
    max_concurrent_runs: 4
telemetry:
  enabled: false

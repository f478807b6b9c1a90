retail:
  target: dev
  outputs:
    dev: {type: duckdb, path: ../retail.duckdb}

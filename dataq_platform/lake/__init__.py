"""The lake: DuckLake tables, with their catalog in Postgres and their Parquet files in storage. Private."""

"""The Dagster face, and the only package that imports Dagster. Private."""

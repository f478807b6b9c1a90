"""Postgres: connections, migrations and the private cluster. Private."""

"""From a connection's config to the connection. An engine's module is imported only when it is used."""

from importlib import import_module

from dataq_platform.config.connections import ConnectionConfig, DuckDBConnection
from dataq_platform.connections.protocol import Connection

_ENGINES = {
    "postgres": "postgres:Postgres",
    "snowflake": "snowflake:Snowflake",
    "unity_catalog": "unity_catalog:UnityCatalog",
    "iceberg": "iceberg:Iceberg",
    "s3": "object_files:ObjectFiles",
    "adls_gen2": "object_files:ObjectFiles",
}


def open_connection(config: ConnectionConfig) -> Connection:
    """Return the connection, without reaching it."""
    if isinstance(config, DuckDBConnection):
        from dataq_platform.connections.duckdb import DuckDBDatabase

        return DuckDBDatabase(config.path, config.env)
    module, _, name = _ENGINES[config.type].partition(":")
    connection: Connection = getattr(import_module(f"dataq_platform.connections.{module}"), name)(config)
    return connection

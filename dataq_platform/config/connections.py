"""The `connections` section."""

from typing import Literal

from dataq_platform.config.model import Location, Model


class DuckDBConnection(Model):
    type: Literal["duckdb"]
    path: Location
    env: str | None = None


ConnectionConfig = DuckDBConnection

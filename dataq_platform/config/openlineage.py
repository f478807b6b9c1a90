"""The `openlineage` section. Transports are set in OpenLineage's own configuration."""

from datetime import timedelta
from typing import Annotated

from pydantic import Field

from dataq_platform.config.duration import Duration
from dataq_platform.config.model import Model


class OpenLineageSettings(Model):
    """The events that DataQ emits and receives."""

    namespace: Annotated[str, Field(min_length=1, max_length=150)] | None = None
    """The namespace of DataQ's jobs. By default `OPENLINEAGE_NAMESPACE`, else the project's name."""
    retention: Annotated[Duration, Field(gt=timedelta(0))] = timedelta(days=30)
    """How long events stay in Postgres."""
    buffer: Annotated[int, Field(ge=2)] = 100_000
    """How many events may wait for a backend. Past it, the oldest are not sent."""
    duckdb_extension: bool = False
    """Load DuckDB's `duck_lineage` extension for writes to the lake, where it is installed."""

"""The `lineage` and `openlineage` sections."""

from dataq_platform.config.model import Model


class LineageSourceConfig(Model):
    name: str


class OpenLineageSettings(Model):
    """The events that DataQ emits and receives."""

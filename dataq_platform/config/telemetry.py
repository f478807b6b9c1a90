"""The `telemetry` section."""

from dataq_platform.config.model import Model


class TelemetrySettings(Model):
    """Logs, traces and metrics."""

"""The `monitors` section."""

from dataq_platform.config.model import Model


class MonitorSettings(Model):
    """The automatic monitors."""

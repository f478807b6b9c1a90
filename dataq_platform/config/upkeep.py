"""The `upkeep` section."""

from dataq_platform.config.model import Model


class UpkeepSettings(Model):
    """Compaction, expiry and retention."""

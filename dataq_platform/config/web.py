"""The `web` section."""

from dataq_platform.config.model import Model


class WebSettings(Model):
    """The web app."""

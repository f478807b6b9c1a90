"""The `web` section."""

from dataq_platform.config.model import Model


class WebSettings(Model):
    """The web app."""

    url: str | None = None
    """Where people reach the web app. Alerts and Dagster's metadata link to it."""

"""The `suites` section."""

from dataq_platform.config.model import Model


class Suite(Model):
    name: str
    owner: str | None = None
    channels: tuple[str, ...] = ()
    auto_resolve: bool = True

"""The `lake` section."""

from importlib.metadata import entry_points

from pydantic import field_validator

from dataq_platform.config.model import Location, Model

BACKENDS = "dataq.storage"
"""The entry points of users' own storage backends, named by URL scheme."""


class LakeSettings(Model):
    """Where the lake keeps its files, and what its tables are called."""

    storage: Location | None = None
    """A folder, `s3://…` or `abfss://…`. By default `.dataq/lake`."""
    connection: str | None = None
    """The `s3` or `adls_gen2` connection whose credentials reach it. By default, the cloud's own chain."""
    namespace: str | None = None
    """The namespace of lake tables. By default `ducklake://{project}`."""

    @field_validator("storage")
    @classmethod
    def _known_scheme(cls, storage: str | None) -> str | None:
        scheme, is_url, _ = (storage or "").partition("://")
        if is_url and scheme not in ("s3", "abfss", *entry_points(group=BACKENDS).names):
            raise ValueError(
                "should be a folder, s3://bucket/… or abfss://container@account.dfs.core.windows.net/…"
            )
        return storage

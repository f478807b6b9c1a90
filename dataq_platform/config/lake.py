"""The `lake` section."""

from pydantic import field_validator

from dataq_platform.config.model import Location, Model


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
        if storage and "://" in storage and not storage.startswith(("s3://", "abfss://")):
            raise ValueError(
                "should be a folder, s3://bucket/… or abfss://container@account.dfs.core.windows.net/…"
            )
        return storage

"""The `lake` section."""

from dataq_platform.config.model import Location, Model


class LakeSettings(Model):
    """Where the lake keeps its files, and what its tables are called."""

    storage: Location | None = None
    """A folder, `s3://…` or `abfss://…`. By default `.dataq/lake`."""
    namespace: str | None = None
    """The namespace of lake tables. By default `ducklake://{project}`."""

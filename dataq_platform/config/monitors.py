"""The `monitors` section."""

from fnmatch import fnmatchcase
from typing import Annotated, Literal

from pydantic import Field

from dataq_platform.config.model import Model

Monitor = Literal["freshness", "volume", "schema", "nulls", "range"]


class MonitorTuning(Model):
    """How a table is watched."""

    enabled: bool = True
    off: tuple[Monitor, ...] = ()
    """Monitors to leave out."""
    ignore_columns: tuple[str, ...] = ()
    """Names or patterns of columns whose nulls and range are not watched."""
    sensitivity: Annotated[float, Field(ge=0.1, le=10)] = 1
    """2 reacts to half the change, and 0.5 to twice the change."""
    severity: Literal["warn", "fail", "critical"] = "warn"

    def watches(self, monitor: Monitor, column: str | None = None) -> bool:
        ignored = column is not None and any(_matches(column, each) for each in self.ignore_columns)
        return self.enabled and monitor not in self.off and not ignored


class WatchedConnection(Model):
    """Whole schemas of a connection, to be watched as lake tables are."""

    schemas: Annotated[tuple[str, ...], Field(min_length=1)]
    every: Annotated[int, Field(ge=1, le=24 * 7)] = 24
    """Hours between looks. Each look scans each table once."""


class MonitorSettings(MonitorTuning):
    """The automatic monitors."""

    tables: dict[str, MonitorTuning] = Field(default_factory=dict)
    """Settings by table name or pattern. Later entries override earlier ones."""
    connections: dict[str, WatchedConnection] = Field(default_factory=dict)

    def tuning(self, table: str) -> MonitorTuning:
        settings = {key: getattr(self, key) for key in MonitorTuning.model_fields}
        for pattern, tuning in self.tables.items():
            if _matches(table, pattern) or _matches(table, f"*.{pattern}"):
                settings |= {key: getattr(tuning, key) for key in tuning.model_fields_set}
        return MonitorTuning(**settings)


def _matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name.casefold(), pattern.casefold())

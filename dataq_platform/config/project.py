"""The top level of dataq.yaml, and finding and loading that file."""

import io
import os
from functools import cached_property
from pathlib import Path
from typing import Annotated, Self

from dotenv import dotenv_values
from pydantic import Field, field_validator, model_validator

from dataq_platform.config.alerts import AlertSettings, ChannelConfig
from dataq_platform.config.connections import ConnectionConfig
from dataq_platform.config.document import MAX_BYTES
from dataq_platform.config.iceberg_warehouses import with_warehouses_apart
from dataq_platform.config.include import read_with_includes
from dataq_platform.config.lake import LakeSettings
from dataq_platform.config.lineage import LineageSourceConfig, OpenLineageSettings
from dataq_platform.config.model import Model, validate
from dataq_platform.config.monitors import MonitorSettings
from dataq_platform.config.secrets import Secret
from dataq_platform.config.suites import Suite
from dataq_platform.config.telemetry import TelemetrySettings
from dataq_platform.config.upkeep import UpkeepSettings
from dataq_platform.config.web import WebSettings
from dataq_platform.errors import InputError, did_you_mean
from dataq_platform.garbage import without_collecting
from dataq_platform.text import read_text


class DagsterSettings(Model):
    """The Dagster deployment that DataQ is part of."""

    url: str | None = None
    """Dagster's UI. Alerts link to it, and other locations' graphs and owners are read from it."""
    token: Secret | None = None
    """A user token of Dagster+, with which `url` is read."""


class Config(Model):
    """dataq.yaml."""

    project: Annotated[str, Field(pattern=r"^[\w][\w.-]*$", max_length=100)]
    """The project's name, which is part of its assets' identities."""
    include: tuple[str, ...] = ()
    """Files or patterns with more `suites`, `monitors.tables` and `channels`."""
    pipelines: tuple[str, ...] = ()
    """Python files or modules whose Dagster definitions join the code location."""
    lake: LakeSettings = Field(default_factory=LakeSettings)
    connections: dict[str, ConnectionConfig] = Field(default_factory=dict)
    suites: tuple[Suite, ...] = ()
    monitors: MonitorSettings = Field(default_factory=MonitorSettings)
    lineage: tuple[LineageSourceConfig, ...] = ()
    openlineage: OpenLineageSettings = Field(default_factory=OpenLineageSettings)
    channels: dict[str, ChannelConfig] = Field(default_factory=dict)
    alerts: AlertSettings = Field(default_factory=AlertSettings)
    dagster: DagsterSettings = Field(default_factory=DagsterSettings)
    upkeep: UpkeepSettings = Field(default_factory=UpkeepSettings)
    telemetry: TelemetrySettings = Field(default_factory=TelemetrySettings)
    web: WebSettings = Field(default_factory=WebSettings)

    @property
    def lake_namespace(self) -> str:
        return self.lake.namespace or f"ducklake://{self.project}"

    @cached_property
    def targeted_suites(self) -> list[Suite]:
        """The suites that name a table or a path."""
        return [suite for suite in self.suites if suite.location]

    @cached_property
    def pattern_suites(self) -> list[Suite]:
        """The suites with `tables`."""
        return [suite for suite in self.suites if suite.tables]

    @cached_property
    def suites_by_name(self) -> dict[str, Suite]:
        return {suite.name: suite for suite in self.suites}

    def suite(self, name: str) -> Suite | None:
        return self.suites_by_name.get(name)

    @field_validator("connections")
    @classmethod
    def _warehouses_apart(cls, connections: dict[str, ConnectionConfig]) -> dict[str, ConnectionConfig]:
        return with_warehouses_apart(connections)

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        for what, sections in (("suite", self.suites), ("lineage source", self.lineage)):
            places: dict[str, str] = {}
            for section in sections:
                if section.name in places:
                    first = places[section.name]
                    raise InputError(f'{section.place}: {what} "{section.name}" is already at {first}.')
                places[section.name] = section.place
        wanted: list[tuple[str, str, str | None]]
        wanted = [(s.place, "channel", name) for s in self.suites for name in s.channels]
        wanted += [
            (s.place, "connection", getattr(s, "connection", None)) for s in self.suites + self.lineage
        ]
        for place, what, name in wanted:
            defined = self.channels if what == "channel" else self.connections
            if name is not None and name not in defined:
                raise InputError(f'{place}: there is no {what} "{name}".{did_you_mean(name, defined)}')
        return self


def find_config() -> Path:
    """Return `DATAQ_CONFIG`, else the dataq.yaml in or above the working directory."""
    if named := os.environ.get("DATAQ_CONFIG"):
        path = Path(named).expanduser().absolute()
        path = path / "dataq.yaml" if path.is_dir() else path
        if not path.is_file():
            raise InputError(f"DATAQ_CONFIG names {path}, which does not exist.")
        return path
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / "dataq.yaml").is_file():
            return folder / "dataq.yaml"
    raise InputError(f"No dataq.yaml in or above {here}. Run `dataq init DIR`, or set DATAQ_CONFIG.")


def read_environment(root: Path) -> dict[str, str]:
    """Return the project's .env overlaid with the process's environment."""
    file = root / ".env"
    saved = dotenv_values(stream=io.StringIO(read_text(file, MAX_BYTES), None)) if file.is_file() else {}
    return {name: value for name, value in saved.items() if value is not None} | dict(os.environ)


def load_config(path: Path) -> Config:
    with without_collecting():
        return validate(Config, read_with_includes(path, read_environment(path.parent)), path)

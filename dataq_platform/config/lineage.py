"""The `lineage` and `openlineage` sections."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from dataq_platform.config.model import Location, Model
from dataq_platform.config.secrets import Secret

SourceName = Annotated[str, Field(pattern=r"^\w[\w.-]*$", max_length=100)]


def _cron(schedule: str) -> str:
    from croniter import croniter

    five = len(schedule.split()) == 5 or schedule in ("@hourly", "@daily", "@weekly", "@monthly")
    if not (five and croniter.is_valid(schedule, strict=True)):
        raise ValueError(f'"{schedule}" is not a cron expression. Write five fields, such as "0 6 * * *"')
    return schedule


Cron = Annotated[str, AfterValidator(_cron)]


class _InWarehouse(Model):
    """A source that names tables but not their server."""

    name: SourceName
    connection: str | None = None
    """The connection that its tables are in."""
    namespace: Annotated[str, Field(min_length=1)] | None = None
    """Their namespace, where there is no connection."""

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if self.connection and self.namespace:
            raise ValueError('"connection" and "namespace" both say where the tables are. Keep one')
        return self


class DbtSource(_InWarehouse):
    """A dbt project's artifacts."""

    type: Literal["dbt"]
    path: Location
    """The target folder or the manifest: a path, `s3://…` or `abfss://…`."""
    storage: str | None = None
    """The `s3` or `adls_gen2` connection that reaches it. By default, the cloud's own chain."""
    columns: bool = False
    """Also derive column lineage from the compiled SQL."""
    external_assets: bool = False
    """Show its tables in Dagster."""


class SqlSource(_InWarehouse):
    """A query log: a file or folder, or else the connection's own history."""

    type: Literal["sql"]
    path: Location | None = None
    dialect: str | None = None
    """By default that of the connection or namespace."""
    database: str | None = None
    default_schema: str | None = Field(None, alias="schema")
    """With `database`, where a table is when its name does not say."""
    schedule: Cron = "41 3 * * *"

    @model_validator(mode="after")
    def _has_a_log(self) -> Self:
        if not (self.path or self.connection):
            raise ValueError('give the "path" of a log, or the "connection" whose history to read')
        return self


class EventSource(Model):
    """OpenLineage events that another tool writes to a file or folder."""

    name: SourceName
    type: Literal["openlineage"]
    path: Location
    schedule: Cron = "*/15 * * * *"


class MarquezSource(Model):
    """A Marquez server to pull lineage from."""

    name: SourceName
    type: Literal["marquez"]
    url: Annotated[str, Field(pattern=r"^https?://\S+$", repr=False)]
    token: Secret | None = None
    """Sent as a bearer token."""
    namespaces: tuple[str, ...] = ()
    """Start from the datasets in these. By default, from all."""
    depth: Annotated[int, Field(ge=1, le=100)] = 20
    """How many jobs away one request reaches."""
    schedule: Cron = "23 * * * *"


LineageSourceConfig = Annotated[
    DbtSource | SqlSource | EventSource | MarquezSource, Field(discriminator="type")
]

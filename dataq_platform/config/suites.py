"""The `suites` section, and the checks file of `dataq check`."""

from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from dataq_platform.config.checks import Check
from dataq_platform.config.duration import Cron
from dataq_platform.config.model import Model, OneOrMore, WebLink
from dataq_platform.config.targets import Target
from dataq_platform.config.text_files import ReadOptions
from dataq_platform.errors import InputError


class ChecksFile(Model):
    """A suite without name and target."""

    checks: tuple[Check, ...] = ()
    description: str | None = None
    """What it guards. Its incidents show this."""
    runbook: WebLink | None = None
    """A link to what to do when it fails. Its incidents show this."""
    null_values: tuple[str, ...] = ()
    """Text that means null in a CSV or JSON Lines file."""
    read: ReadOptions | None = None
    """How to read a file, if that cannot be told from its content."""
    owner: str | None = None
    """The asset's owner, unless an admin, Dagster or dbt names one."""
    channels: tuple[str, ...] = ()
    """The channels for its alerts, if no channel lists the owner."""
    auto_resolve: bool = True
    """Whether a pass resolves an open incident."""
    schedule: Cron | None = None
    """When to run it: a cron expression, in UTC."""
    publish: Literal["at_once", "after_checks"] = "at_once"
    """With `after_checks`, a write that fails its checks is rejected, and readers never see it."""
    samples: bool = True
    """Whether failing rows and values may be shown."""
    mask: tuple[str, ...] = ()
    """Columns whose values are never shown."""

    def guidance(self, check_name: str) -> dict[str, str | None]:
        """Return the `description` and `runbook` of a check. Where it has none, the suite's holds."""
        check = next((check for check in self.checks if check.name == check_name), self)
        return {
            "description": check.description or self.description,
            "runbook": check.runbook or self.runbook,
        }

    @field_validator("null_values", mode="before")
    @classmethod
    def _null_as_typed(cls, values: object) -> object:
        # YAML reads these three spellings as its own null before they get here.
        if isinstance(values, list) and None in values:
            return [*(value for value in values if value is not None), "null", "Null", "NULL"]
        return [values] if isinstance(values, str) else values

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        refuse_collisions(self.checks)
        masked = {name.casefold() for name in self.mask}
        for check in self.checks:
            if any(not self.samples or name.casefold() in masked for name in check.group_by):
                raise InputError(
                    f"{check.place}: group_by shows a column's values in alerts, so it cannot be masked."
                )
        return self

    @model_validator(mode="after")
    def _can_hold_back(self) -> Self:
        if self.publish == "after_checks" and not (isinstance(self, Target) and self.table and self.in_lake):
            raise ValueError(
                '"publish: after_checks" can hold back only a lake table, which DataQ itself writes. '
                'Use "blocking: true" to stop what is downstream'
            )
        return self


class Suite(ChecksFile, Target):
    """A list of checks on one asset."""

    name: Annotated[str, Field(min_length=1, max_length=200)]
    tables: OneOrMore = ()
    """In place of `table`: names or patterns, such as `sales.*`. The suite runs on every table that matches."""
    time_column: str | None = None
    """Check only the new complete periods of this date or timestamp, each as a partition."""
    period: Literal["day", "hour"] = "day"
    """The length of a period of `time_column`, in UTC."""

    @field_validator("name")
    @classmethod
    def _not_implicit(cls, name: str) -> str:
        if name.startswith("dataq:"):
            raise ValueError('names that start with "dataq:" are reserved')
        return name

    @property
    def needs_place(self) -> bool:
        """Whether it needs a table or path. A suite without checks may just configure results from elsewhere."""
        return not self.tables and bool(self.checks or self.table or self.path or self.connection)

    @model_validator(mode="after")
    def _fits_target(self, info: ValidationInfo) -> Self:
        if self.tables and (self.location or any(check.blocking for check in self.checks)):
            raise ValueError('"tables" goes with neither "table", "path" nor a blocking check')
        if info.context is not None and not self.tables:
            # One file's suites share a context, which is how they see each other's checks.
            neighbours = info.context.setdefault("checks", {}).setdefault(self._asset_key(), {})
            neighbours[self.name] = self.checks
            if len(neighbours) > 1:
                refuse_collisions(check for checks in neighbours.values() for check in checks)
        return self

    def _asset_key(self) -> tuple[str | None, str]:
        if self.path is not None:
            return None, self.path
        table = self.location.replace('"', "").casefold()
        return self.connection, table.removeprefix("main.") if self.in_lake else table


def refuse_collisions(checks: Iterable[Check]) -> None:
    """Refuse two checks of one name on one asset."""
    earlier: dict[str, Check] = {}
    for check in checks:
        if first := earlier.get(name := check.dagster_name):
            raise InputError(
                f'{check.place}: this asset already has a check "{check.name}", at '
                f'{first.place}. Give one of them its own "name".'
            )
        earlier[name] = check

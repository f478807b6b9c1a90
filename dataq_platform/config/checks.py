"""One model for each kind of check. Besides its keys, a model tells the rest of DataQ how to treat its kind."""

import re
from collections.abc import Mapping
from datetime import timedelta
from decimal import Decimal
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import BeforeValidator, ConfigDict, Field, field_validator, model_validator

from dataq_platform.config.bounds import Bound, Number, as_number, refuse_crossed
from dataq_platform.config.duration import Duration
from dataq_platform.config.model import Model, OneOrMore, WebLink, dagster_name
from dataq_platform.config.plugins import or_plugin
from dataq_platform.config.targets import ColumnTarget, Target

Dimension = Literal[
    "completeness", "uniqueness", "validity", "timeliness", "consistency", "accuracy", "integrity"
]
Statistic = Literal["min", "max", "mean", "sum", "stddev", "median", "distinct", "null_percent"]
Text = Annotated[str, Field(min_length=1)]
Names = Annotated[
    tuple[Text, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v), Field(min_length=1)
]


def _threshold(given: object) -> object:
    given = given.removesuffix("%").strip() if isinstance(given, str) else given
    if as_number(given) == 0:
        raise ValueError('a threshold of 0 is always reached. To flag any fault, give "severity" instead')
    return given


Threshold = Annotated[float, Field(gt=0, allow_inf_nan=False), BeforeValidator(_threshold)]


class BaseCheck(Model):
    """What every check takes."""

    model_config = ConfigDict(coerce_numbers_to_str=True)
    percent: ClassVar[bool] = False
    """The metric is the percentage of rows that fail."""
    whole_table: ClassVar[bool] = False
    """It judges the whole table, also in a partitioned run."""
    replayable: ClassVar[bool] = True
    """It needs no clock and no baseline, so it can be evaluated again on an old snapshot."""
    caused_by_a_write: ClassVar[bool] = True
    """A failure begins with some write, and not with the lack of one."""
    counts_nulls: ClassVar[bool] = False
    """Its failing rows are those with a null in its column."""
    counts_repeats: ClassVar[bool] = False
    """Its failing rows are repeats. Those spoil every column downstream, and take a sort to list."""
    own_query: ClassVar[bool] = False
    """Its failing rows come from the user's query, which can show any column under any name."""
    two_sided: ClassVar[bool] = False
    """Rows that only its other table has fail too."""
    learns: ClassVar[bool] = False
    """It judges a figure against its own history."""

    kind: str
    name: str = Field("", max_length=500)
    """By default the kind, `of` and the columns, joined with underscores."""
    description: str | None = None
    """What it guards. Its incidents show this in place of the suite's."""
    runbook: WebLink | None = None
    """A link to what to do when it fails. Its incidents show this in place of the suite's."""
    where: Text | None = None
    """SQL that picks the rows in scope."""
    group_by: OneOrMore = ()
    """A column or a list. Each of up to 1,000 groups of rows gets a verdict of its own."""
    warn: Threshold | None = None
    """Warn when the metric reaches this. With no thresholds, any metric above zero fails."""
    fail: Threshold | None = None
    """Fail when the metric reaches this."""
    critical: Threshold | None = None
    """Be critical when the metric reaches this."""
    severity: Literal["warn", "fail", "critical"] = "fail"
    """When there are no thresholds, the status of any metric above zero."""
    blocking: bool = False
    """Stop downstream assets when the check fails."""
    dimension: Dimension = "validity"
    timeout: Duration = timedelta(minutes=10)
    """The longest that one of the check's queries may run."""

    @property
    def column_names(self) -> tuple[str, ...]:
        """The columns that the check names, outside SQL."""
        column = getattr(self, "column", None)
        return (column,) if column else ()

    @property
    def conditions(self) -> tuple[str, ...]:
        """The user's SQL about single rows."""
        return tuple(filter(None, [self.where, getattr(self, "condition", None)]))

    @property
    def reads_the_period(self) -> bool:
        """Whether its verdict depends on which partition or period is checked."""
        return not self.whole_table

    @property
    def other(self) -> Target | None:
        """The second table that the check reads."""
        return None

    @property
    def thresholds(self) -> dict[str, float]:
        tiers = {"warn": self.warn, "fail": self.fail, "critical": self.critical}
        return {tier: limit for tier, limit in tiers.items() if limit is not None}

    @property
    def dagster_name(self) -> str:
        return dagster_name(self.name)

    @property
    def has_failing_values(self) -> bool:
        """Whether the failing rows fail for their value in one column."""
        return len(self.column_names) == 1 and not self.counts_nulls

    def row_check(self, expected: Mapping[str, float]) -> "BaseCheck | None":
        """Return the check whose failing rows explain a failure of this one, if single rows can.

        `expected` is the band that the failing result was held against, if it had one.
        """
        return self if self.percent or self.own_query else None

    def upstream_check(self, observed: float | None) -> "BaseCheck | None":
        """Return a check that finds the same fault in a table further upstream, if there is one."""
        return self if self.percent and self.column_names else None

    def to_json(self) -> dict[str, Any]:
        """Return JSON that `check_from_json` reads back."""
        given = self.model_dump(mode="json", by_alias=True, exclude_defaults=True, exclude={"timeout"})
        timeout = {"timeout": f"{self.timeout.total_seconds():.3f}s"}
        return given | (timeout if "timeout" in self.model_fields_set else {})

    @model_validator(mode="after")
    def _named_and_ordered(self) -> Self:
        if not self.name.strip():
            parts = [self.kind, getattr(self, "of", None), *self.column_names]
            self.__dict__["name"] = "_".join(filter(None, parts))
        if self.name.lower().startswith("dataq:"):
            raise ValueError('names that start with "dataq:" are reserved for DataQ\'s own monitors')
        if self.group_by and self.whole_table and not getattr(self, "column", None):
            raise ValueError("this check is about the table and not its rows, so it cannot have a group_by")
        limits = list(self.thresholds.values())
        if limits != sorted(limits):
            raise ValueError("thresholds must rise: warn <= fail <= critical")
        if self.percent and limits and limits[-1] > 100:
            raise ValueError("this check's thresholds are percentages, so one above 100 is never reached")
        return self


class _Bounded(BaseCheck):
    @model_validator(mode="after")
    def _bounded(self) -> Self:
        low, high = self.__dict__["min"], self.__dict__["max"]
        if low is None and high is None:
            raise ValueError('give "min", "max" or both')
        refuse_crossed(low, high)
        return self


class _OfStatistic(BaseCheck):
    """A check on one statistic. Rows explain a null percentage, a minimum or a maximum."""

    def row_check(self, expected: Mapping[str, float]) -> BaseCheck | None:
        of, scope = self.__dict__["of"], {"column": self.__dict__["column"], "where": self.where}
        if of == "null_percent":
            return NotNull(kind="not_null", **scope)
        limit = expected.get("high" if of == "max" else "low", self.__dict__.get(of))
        if of in ("min", "max") and limit is not None:
            return Range(kind="range", **scope, **{of: str(limit)})
        return None

    def upstream_check(self, observed: float | None) -> BaseCheck | None:
        nulls = self.row_check({}) if self.__dict__["of"] == "null_percent" else None
        return nulls.model_copy(update={"fail": observed / 2}) if nulls and observed else None


class NotNull(BaseCheck):
    """The metric is the percentage of rows in which the column is null."""

    percent = counts_nulls = True
    kind: Literal["not_null"]
    column: Text
    dimension: Dimension = "completeness"


class Unique(BaseCheck):
    """The metric is the percentage of rows that repeat an earlier key."""

    percent = counts_repeats = True
    kind: Literal["unique"]
    column: Text | None = None
    columns: Names | None = None
    dimension: Dimension = "uniqueness"

    @property
    def column_names(self) -> tuple[str, ...]:
        return self.columns or super().column_names

    def upstream_check(self, observed: float | None) -> None:
        """A key rightly repeats in the table that this one was grouped from."""

    @model_validator(mode="after")
    def _keyed(self) -> Self:
        if (self.column is None) == (self.columns is None):
            raise ValueError('give either "column" or "columns"')
        return self


class AcceptedValues(BaseCheck):
    """The metric is the percentage of rows with any other value."""

    percent = True
    kind: Literal["accepted_values"]
    column: Text
    values: Annotated[tuple[str, ...], Field(min_length=1)]

    @field_validator("values", mode="before")
    @classmethod
    def _without_null(cls, values: Any) -> Any:
        return [value for value in values if value is not None] if isinstance(values, list) else values


class Range(_Bounded):
    """The metric is the percentage of rows outside the bounds, which are inclusive."""

    percent = True
    kind: Literal["range"]
    column: Text
    min: Bound | None = None
    max: Bound | None = None


class Length(_Bounded):
    """The metric is the percentage of rows whose length is outside the bounds, which are inclusive."""

    percent = True
    kind: Literal["length"]
    column: Text
    min: Annotated[int, Field(ge=0)] | None = None
    max: Annotated[int, Field(ge=0)] | None = None


class Pattern(BaseCheck):
    """The metric is the percentage of rows that do not match."""

    percent = True
    kind: Literal["pattern"]
    column: Text
    regex: Text
    """The whole value must match."""


class Expression(BaseCheck):
    """The metric is the percentage of rows for which the condition is false."""

    percent = True
    kind: Literal["expression"]
    name: Text
    condition: Text
    """SQL that must hold. A row where it is NULL does not fail."""
    column: Text | None = None
    """The column that the condition is about. The evidence card then lists its commonest failing values."""
    dimension: Dimension = "consistency"


class References(BaseCheck):
    """The metric is the percentage of rows whose value is not in the other table."""

    percent = True
    kind: Literal["references"]
    column: Text
    to: ColumnTarget
    dimension: Dimension = "integrity"

    @property
    def other(self) -> Target:
        return self.to


class RowCount(_Bounded):
    """The metric is how far the number of rows lies outside the bounds."""

    kind: Literal["row_count"]
    min: Annotated[Number, Field(ge=Decimal(0))] | None = None
    max: Annotated[Number, Field(ge=Decimal(0))] | None = None
    dimension: Dimension = "completeness"


class StatisticCheck(_Bounded, _OfStatistic):
    """The metric is how far the statistic lies outside the bounds."""

    kind: Literal["statistic"]
    column: Text
    of: Statistic
    min: Bound | None = None
    max: Bound | None = None
    dimension: Dimension = "accuracy"

    def upstream_check(self, observed: float | None) -> BaseCheck | None:
        return self if self.of in ("mean", "median", "min", "max") else super().upstream_check(observed)


class Freshness(BaseCheck):
    """The metric is the age in hours, so it needs a threshold."""

    whole_table, replayable, caused_by_a_write = True, False, False
    kind: Literal["freshness"]
    column: Text | None = None
    """The column whose newest value counts. Without it, the table's last write counts."""
    dimension: Dimension = "timeliness"

    @model_validator(mode="after")
    def _limited(self) -> Self:
        if not self.thresholds:
            raise ValueError('freshness needs "warn", "fail" or "critical": an age in hours')
        if self.where and not self.column:
            raise ValueError('"where" needs a "column" here, since the last write is that of the whole table')
        return self


class Schema(BaseCheck):
    """The metric is the number of columns added, dropped or retyped."""

    whole_table, replayable = True, False
    kind: Literal["schema"]
    columns: dict[str, str | None] | None = None
    """Names with their types, or a list of names. Without it, the columns that were last accepted."""
    dimension: Dimension = "consistency"

    @field_validator("columns", mode="before")
    @classmethod
    def _as_mapping(cls, columns: Any) -> Any:
        if not isinstance(columns, list):
            return columns
        typed: dict[Any, Any] = {}
        for item in columns:
            if isinstance(item, dict):
                named = isinstance(item.get("name"), str) and item.keys() == {"name", "type"}
                typed |= {item["name"]: item["type"]} if named else item
            elif isinstance(item, str):
                typed[item] = None
            else:
                raise ValueError("should list names, or map names to types")
        return typed


class Anomaly(_OfStatistic):
    """The metric is the number of deviations from the expected value."""

    learns: ClassVar[bool] = True
    replayable = False
    kind: Literal["anomaly"]
    of: Literal["row_count", Statistic] = "row_count"
    column: Text | None = None
    window: Annotated[int, Field(ge=3, le=1000)] = 56
    """How many earlier values make the baseline."""
    seasonality: Literal["auto", "none", "weekly", "daily"] = "auto"
    """`weekly` compares like weekdays and `daily` like hours. `auto` uses whichever the history shows."""
    time_column: Text | None = None
    """Learn from the table's own rows, grouped by this column, and judge its latest complete period."""
    period: Literal["day", "hour"] = "day"
    dimension: Dimension = "accuracy"

    @property
    def thresholds(self) -> dict[str, float]:
        return super().thresholds or {"warn": 3.0, "fail": 5.0}

    @field_validator("seasonality", mode="before")
    @classmethod
    def _spelled(cls, value: Any) -> Any:
        others = {"weekday": "weekly", "day_of_week": "weekly", "week": "weekly", "hour_of_day": "daily"}
        return others.get(value, value) if isinstance(value, str) else value

    @model_validator(mode="after")
    def _has_subject(self) -> Self:
        if (self.of == "row_count") != (self.column is None):
            raise ValueError('"column" goes with a statistic in "of", such as mean, and not with row_count')
        return self


class Sql(BaseCheck):
    """The metric is the number of rows that the query returns."""

    own_query = True
    kind: Literal["sql"]
    name: Text
    query: Text
    """Each row that it returns is a failure. `{table}` is the target."""
    dimension: Dimension = "consistency"

    @property
    def reads_the_period(self) -> bool:
        return bool(re.search(r"\{\s*table\s*\}", self.query))


class Comparison(BaseCheck):
    """The metric is the percentage of rows that are missing from, or differ in, the other table."""

    percent = two_sided = True
    kind: Literal["comparison"]
    with_: Target = Field(alias="with")
    key: Names
    columns: Names | None = None
    """The columns to compare. By default every column of this table."""
    dimension: Dimension = "consistency"

    @property
    def column_names(self) -> tuple[str, ...]:
        return self.key

    @property
    def other(self) -> Target:
        return self.with_

    @property
    def has_failing_values(self) -> bool:
        return False

    def upstream_check(self, observed: float | None) -> None:
        """The other table is the counterpart of this one alone."""


Check = Annotated[
    NotNull
    | Unique
    | AcceptedValues
    | Range
    | Length
    | Pattern
    | Expression
    | References
    | RowCount
    | StatisticCheck
    | Freshness
    | Schema
    | Anomaly
    | Sql
    | Comparison,
    Field(discriminator="kind"),
    or_plugin("dataq.checks", "kind", BaseCheck),
]
_MODELS: dict[str | None, type[BaseCheck]] = {
    get_args(model.__annotations__["kind"])[0]: model for model in get_args(get_args(Check)[0])
}


def model_of(kind: str | None) -> type[BaseCheck]:
    """Return the model of a result's kind. Another tool's kind that DataQ lacks gets the defaults."""
    return _MODELS.get(kind, BaseCheck)


class _Stored(Model):
    check: Check


def check_from_json(stored: Any) -> Check:
    """Rebuild a check from `to_json()`, which is what a result keeps as its `definition`."""
    return _Stored(check=stored).check

"""Results that people and other tools send as JSON."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated, Any

import ijson
import orjson
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from dataq_platform.catalog.identity import AssetId
from dataq_platform.catalog.naming import stored_form
from dataq_platform.errors import InputError, did_you_mean
from dataq_platform.limits import refuse_deep_json
from dataq_platform.results.result import RESERVED, Result, Status, with_group
from dataq_platform.text import read_text
from dataq_platform.times import in_utc, iso, now

MAX_FILE_BYTES = 2**30
CLOCK_SKEW = timedelta(hours=1)


def refuse_future(at: datetime) -> datetime:
    """Refuse a time in the future, since such a result would override every real one until then."""
    if at.year < 1900:
        raise ValueError("should be a time after 1900")
    if at.year > 9000 or in_utc(at) > now() + CLOCK_SKEW:
        raise ValueError(f"{at.isoformat()} is more than an hour in the future; it is now {iso(now())}")
    return in_utc(at)


def not_future(at: datetime) -> datetime:
    """Return the present for a time in the future. A run dated so would outrank every real one until then."""
    return now() if at > now() + CLOCK_SKEW else at


def _not_reserved(name: str) -> str:
    if name.startswith(RESERVED):
        raise ValueError(f'names that start with "{RESERVED}" are reserved for DataQ')
    return name


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _not_blank(name: str) -> str:
    if name.isspace():
        raise ValueError("should not be blank")
    return name


_Name = Annotated[str, Field(min_length=1, max_length=500, pattern=r"^[^\x00]*$")]
_Text = Annotated[str, Field(max_length=100_000, pattern=r"^[^\x00]*$")]
_Number = Annotated[float, Field(allow_inf_nan=False)]
_Count = Annotated[int, Field(ge=0, lt=2**63)]


class IncomingAsset(BaseModel):
    namespace: Annotated[str, AfterValidator(_not_blank)]
    name: Annotated[str, AfterValidator(_not_blank)]


class IncomingResult(BaseModel):
    """One evaluation of one check."""

    model_config = ConfigDict(coerce_numbers_to_str=True, extra="forbid", defer_build=True)

    id: _Name
    at: Annotated[datetime, AfterValidator(refuse_future)]
    asset: IncomingAsset
    check: Annotated[_Name, AfterValidator(_not_reserved), AfterValidator(_not_blank)]
    status: Annotated[Status, BeforeValidator(_lower)]
    suite: Annotated[_Name, Field(max_length=150)] | None = None
    run_id: Annotated[_Text, Field(max_length=500)] | None = None
    kind: _Name | None = None
    metric: _Number | None = None
    observed: Annotated[_Count | _Number | _Text, Field(union_mode="smart")] | None = None
    failing_rows: _Count | None = None
    total_rows: _Count | None = None
    partition: Annotated[_Text, Field(max_length=150)] | None = None
    group: Annotated[dict[_Name, bool | int | _Number | _Text | None], Field(max_length=20)] | None = None
    message: _Text | None = None
    columns: Annotated[list[_Name], Field(max_length=1000)] | None = None
    dimension: _Name | None = None
    expected: dict[str, _Number | None] | None = None

    def to_result(self) -> Result:
        return Result(
            id=self.id,
            at=self.at,
            asset=stored_form(AssetId(self.asset.namespace, self.asset.name)),
            check=self.check,
            status=self.status,
            suite=self.suite or "api",
            run_id=self.run_id or None,
            kind=self.kind,
            metric=self.metric,
            observed=self.observed,
            failing_rows=self.failing_rows,
            total_rows=self.total_rows,
            partition=with_group(self.partition, self.group),
            group=self.group or None,
            message=self.message,
            columns=tuple(self.columns or ()),
            dimension=self.dimension,
            expected=self.expected or None,  # type: ignore[arg-type]
        )


def read_results(path: Path) -> Iterator[Result]:
    """Read JSON Lines, or the list that `dataq check --json` writes. The first bad result is an error."""
    for place, text in _entries(path):
        try:
            yield IncomingResult.model_validate_json(text).to_result()
        except ValidationError as error:
            raise InputError(f"{place}: {_explain(error)} Nothing was recorded.") from None
        except InputError as error:
            raise InputError(f"{place}: {error} Nothing was recorded.") from None


def _entries(path: Path) -> Iterator[tuple[str, str | bytes]]:
    text = read_text(path, MAX_FILE_BYTES)
    if text.lstrip().startswith("["):
        refuse_deep_json([content := text.encode()], str(path))
        try:
            items = ijson.items(content, "item", use_float=True)
            yield from (
                (f"{path}: result {number}", orjson.dumps(item)) for number, item in enumerate(items, 1)
            )
        except (ijson.JSONError, orjson.JSONEncodeError) as error:
            cause = str(error).partition("\n")[0].rstrip(".")
            raise InputError(f"{path}: not a valid JSON list: {cause}. Nothing was recorded.") from None
        return
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if line := line.strip("\ufeff\x1a \t"):
            yield f"{path}:{number}", line


def _explain(error: ValidationError) -> str:
    first = error.errors()[0]
    where = ".".join(map(str, first["loc"][: 2 if first["loc"][:1] == ("asset",) else 1]))
    problem = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if "recursion limit" in problem:
        return "its JSON is nested past the limit of 200 levels."
    if first["type"] == "missing":
        return f'"{where}" is required.'
    if first["type"] == "extra_forbidden":
        return f'unknown field "{where}".{did_you_mean(where, IncomingResult.model_fields)}'
    return f"{where}: {problem}." if where else f"each line should be one JSON object ({problem})."

"""Durations (`90s`, `2h`, `1d12h`) and cron schedules in config."""

import re
from datetime import timedelta
from functools import cache
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, WithJsonSchema

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_PART = r"(\d{1,12}(?:\.\d{1,6})?) ?([smhdw]) ?"
_LONGEST = timedelta(days=3650)


def parse_duration(text: str) -> timedelta:
    spelled = text.strip().lower()
    if not re.fullmatch(f"0|(?:{_PART})+", spelled):
        raise ValueError(f'"{text}" is not a length of time. Write one such as 30s, 15m, 2h, 7d or 1w')
    seconds = sum(float(amount) * _SECONDS[unit] for amount, unit in re.findall(_PART, spelled))
    if seconds > _LONGEST.total_seconds():
        raise ValueError(f'"{text}" is longer than the limit of {_LONGEST.days}d')
    return timedelta(seconds=seconds)


def spell_duration(length: timedelta) -> str:
    """Return it in the largest unit, up to days, that divides it."""
    seconds = length.total_seconds()
    unit = next((unit for unit in "dhm" if seconds and not seconds % _SECONDS[unit]), "s")
    return f"{seconds / _SECONDS[unit]:g}{unit}"


def _parsed(value: Any) -> Any:
    return parse_duration(value) if isinstance(value, str) else value


Duration = Annotated[timedelta, BeforeValidator(_parsed), WithJsonSchema({"type": "string"})]


@cache
def _valid_cron(schedule: str, *, allow_never: bool = False) -> str:
    from croniter import croniter

    if allow_never and schedule == "never":
        return schedule
    # croniter also accepts fields for seconds and years, which Dagster does not.
    standard = len(schedule.split()) == 5 or schedule in ("@hourly", "@daily", "@weekly", "@monthly")
    if not (standard and croniter.is_valid(schedule, strict=True)):
        hint = 'Write five fields, such as "0 6 * * *"' + (", or never" if allow_never else "")
        raise ValueError(f'"{schedule}" is not a cron expression. {hint}')
    return schedule


Cron = Annotated[str, AfterValidator(_valid_cron)]
CronOrNever = Annotated[str, AfterValidator(lambda schedule: _valid_cron(schedule, allow_never=True))]

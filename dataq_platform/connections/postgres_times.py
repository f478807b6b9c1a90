"""Reading those of Postgres's times that Python has no value for, such as `infinity`."""

from datetime import UTC, date, datetime
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.types import datetime as loaders


def read_far_times(connection: psycopg.Connection[Any]) -> None:
    """A moment becomes the nearest that Python has, as with DuckDB. A time or interval stays text."""
    in_utc = (datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC))
    for name, loader, ends in (
        ("date", loaders.DateLoader, (date.min, date.max)),
        ("timestamp", loaders.TimestampLoader, (datetime.min, datetime.max)),  # noqa: DTZ901
        ("timestamptz", loaders.TimestamptzLoader, in_utc),
        ("time", loaders.TimeLoader, None),
        ("timetz", loaders.TimetzLoader, None),
        ("interval", loaders.IntervalLoader, None),
    ):
        connection.adapters.register_loader(name, _lenient(loader, ends))


def _lenient(strict: Any, ends: tuple[date, date] | None) -> type[Loader]:
    class Lenient(strict):  # type: ignore[misc]
        def load(self, data: Buffer) -> object:
            try:
                return super().load(data)
            except (psycopg.DataError, NotImplementedError):
                text = bytes(data).decode()
                if ends is None:
                    return text
                return ends[0] if text.startswith("-") or text.endswith("BC") else ends[1]

    return Lenient

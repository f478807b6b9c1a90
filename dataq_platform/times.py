"""Times as DataQ keeps and shows them: UTC, ISO 8601."""

from datetime import UTC, datetime


def now() -> datetime:
    return datetime.now(UTC)


def in_utc(moment: datetime) -> datetime:
    """Return the moment in UTC, taking one with no zone to be in UTC already."""
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def iso(moment: datetime | None) -> str | None:
    return in_utc(moment).isoformat().replace("+00:00", "Z") if moment else None

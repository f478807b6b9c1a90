"""Dates in bounds and values, as people spell them."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from dataq_platform.config.bounds import as_moment

_SPELLINGS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d %Y", "%B %d %Y"),
)


def spelled_moment(text: str) -> datetime | None:
    """Return the UTC time of an ISO 8601 text, or of a date that can be read in only one way."""
    if iso := as_moment(text):
        return iso
    bare, days = re.sub(r"(?<=\d)(st|nd|rd|th)\b|,", "", text.strip()), set()
    for spelling in _SPELLINGS if re.search(r"\d{4}", bare) else ():
        with suppress(ValueError):
            days.add(datetime.strptime(bare, spelling).replace(tzinfo=UTC))
    return days.pop() if len(days) == 1 else None

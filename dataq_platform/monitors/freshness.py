"""Judging the pause since a table's last write by the pauses before it."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median

from dataq_platform.checks.finding import Finding
from dataq_platform.checks.kinds.freshness import age

_MIN_GAPS = 5
_BURST = timedelta(minutes=5)


def freshness(writes: Sequence[datetime], now: datetime, widened: float = 1) -> Finding | None:
    """Flag a pause well beyond the usual ones. Writes minutes apart are one burst, as in a backfill."""
    ordered = sorted(writes)
    gaps = [b - a for a, b in pairwise(ordered) if b - a >= _BURST]
    # A table that is written without pause for hours has that as its rhythm.
    if len(gaps) < _MIN_GAPS and len(ordered) > 1 and ordered[-1] - ordered[0] >= timedelta(hours=6):
        gaps = gaps + [_BURST] * _MIN_GAPS if len(ordered) > 100 else gaps
    if len(gaps) < _MIN_GAPS:
        return None
    usual, longest = median(gap.total_seconds() for gap in gaps), sorted(gap.total_seconds() for gap in gaps)
    # A long pause that recurs is a night or a weekend. One that came once, in over two weeks, was an outage.
    recurring = longest[-2] if ordered[-1] - ordered[0] > timedelta(days=15) else longest[-1]
    limit, waited = (
        widened * max(1.5 * usual, recurring + usual / 2, 1800),
        (now - ordered[-1]).total_seconds(),
    )
    message = (
        f"The last write is {age(max(waited, 0) / 3600)} old, and one usually comes every {age(usual / 3600)}"
    )
    band = {"low": 0.0, "high": limit / 3600, "value": usual / 3600}
    return Finding(message, max(waited, 0) / limit, waited / 3600, expected=band)


def next_look(finding: Finding, now: datetime) -> datetime:
    """Return when to judge a table again unless it is written: when it becomes overdue, and from then on hourly."""
    share = finding.metric or 0
    if share < 1 and finding.expected:
        return now + timedelta(hours=finding.expected["high"] * (1 - share))
    return now.replace(minute=0, second=0, microsecond=0) + timedelta(hours=1)

"""When a write is unlike the earlier ones. Nobody asked for these checks, so each wants a gross change."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from statistics import mean, median

from dataq_platform.checks.finding import Finding, counted, figure, percentage
from dataq_platform.checks.forecast import MIN_POINTS, Point, forecast
from dataq_platform.checks.kinds.freshness import age
from dataq_platform.times import iso

WINDOW = 56
MIN_WRITES = 5
_YEAR = 365.25 * 86400
_BURST = timedelta(minutes=5)
Span = Sequence[float]


def volume(rows: int, earlier: Sequence[Point], at: datetime, *, by_time: bool) -> Finding:
    """Flag a count that is both unusual for this table and half as much again, or 40% less."""
    usual = [point.value for point in earlier if not point.flagged]
    said = f"The write has {counted(rows, 'row')}"
    if len(usual) < MIN_WRITES:
        return Finding(
            f"{said}, with {len(usual)} of the {MIN_WRITES} earlier writes needed", None, rows, None, rows
        )
    expected = forecast(earlier, at, WINDOW, grain=math.sqrt(median(usual)) / 2 + 1, by_time=by_time)
    if expected is None or len(usual) < MIN_POINTS:
        # The first week may not have shown its quiet days yet.
        value, step = median(usual), max(abs(b - a) for a, b in pairwise(usual))
        low, high = 0.0, max(1.7 * value, max(usual) + 2 * step, value + 10)
    else:
        value, (low, high) = max(expected.value, 0), expected.band(3)
        low, high = min(low, 0.6 * value), max(high, 1.5 * value)
    # However much the count varies, none at all is new for a table that has always had some.
    low = max(low, 0.5 if min(usual) >= 10 or min(usual) == max(usual) > 0 else 0.0)
    tolerated = high - value if rows >= value else value - low if low else math.inf
    metric = abs(rows - value) / max(tolerated, 0.5)
    band = {"low": low, "high": high, "value": value}
    return Finding(f"{said}, where about {value:,.0f} were expected", metric, rows, None, rows, band)


def null_share(column: str, nulls: int, rows: int, earlier: Sequence[float]) -> Finding | None:
    """Flag a share above every earlier one: by a point if never null, by more the more it varies."""
    if len(earlier) < MIN_WRITES or not rows:
        return None
    share, usual, most = nulls / rows, median(earlier), max(earlier)
    room = max(2 * (most - usual), min(0.01 + 12 * mean(earlier), 0.1)) + 3 * math.sqrt(
        most * (1 - most) / rows
    )
    high = min(most + max(room, 1.5 / rows), max(1 - 0.5 / rows, most + 1e-9) if most < 0.7 else 2)
    message = f"{column} is null in {percentage(100 * share)} of rows (usually {percentage(100 * usual)})"
    band = {"low": 0.0, "high": 100 * min(high, 1), "value": 100 * usual}
    return Finding(message, max(share - usual, 0) / (high - usual), 100 * share, nulls, rows, band)


def number_range(column: str, span: Span, rows: int, earlier: Sequence[Span]) -> Finding | None:
    """Flag a change of scale, as a new unit makes, or values far below any before, as sentinels are."""
    if len(earlier) < MIN_WRITES:
        return None
    lows, highs = [low for low, _ in earlier], [high for _, high in earlier]
    size, sizes = max(map(abs, span)), [max(map(abs, each)) for each in earlier]
    metric = 0.0
    if min(sizes) > 0:
        logs = list(map(math.log, sizes))
        # The more a column's largest value varies, the longer its tail, and the further it must move.
        factor = min(
            max(math.log(1.5), 3 * (max(logs) - min(logs))) + 4 / len(logs) * (len(set(sizes)) > 1),
            math.log(9),
        )
        counts_up = sizes == sorted(sizes) and sizes[0] < sizes[-1]
        if lows == highs:  # One value per write, such as its month, says which write it is.
            factor = math.log(50)
        elif counts_up or rows < 100:
            factor = math.log(9)
        logged = math.log(size) if size else -math.inf if lows != highs and rows >= 100 else min(logs)
        metric = max(logged - max(logs), min(logs) - logged, 0) / factor
    elif max(sizes) > 0:  # Often all zero, as rainfall is.
        metric = size / max(sizes) / 500
    if lows != highs and (width := max(highs) - min(lows)) > 0:
        room = max(width * (1 if rows >= 100 else 3), 6 * (max(lows) - min(lows)))
        metric = max(metric, (min(lows) - span[0]) / room)
    message = f"{column} runs from {figure(span[0])} to {figure(span[1])}"
    message += f" (usually {figure(median(lows))} to {figure(median(highs))})"
    return Finding(message, min(metric, 1e6), span[1], None, rows)


def time_range(column: str, span: Span, rows: int, earlier: Sequence[Span], now: datetime) -> Finding | None:
    """Times move on by themselves, so flag only those decades off, as a wrong unit or a default gives."""
    if len(earlier) < MIN_WRITES:
        return None
    low, high = min(low for low, _ in earlier), max(high for _, high in earlier)
    room = max(10 * _YEAR, high - low)
    metric = max(low - span[0], span[1] - max(high, now.timestamp()), 0) / room
    first, last = (
        datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=edge // 86400 * 86400) for edge in span
    )
    return Finding(f"{column} runs from {first.date()} to {last.date()}", metric, iso(last), None, rows)


def freshness(writes: Sequence[datetime], now: datetime) -> Finding | None:
    """Flag a pause well beyond the usual ones. Writes minutes apart are one burst, as in a backfill."""
    ordered = sorted(writes)
    gaps = [b - a for a, b in pairwise(ordered) if b - a >= _BURST]
    # A table that is written without pause for hours has that as its rhythm.
    if len(gaps) < MIN_WRITES and len(ordered) > 1 and ordered[-1] - ordered[0] >= timedelta(hours=6):
        gaps = gaps + [_BURST] * MIN_WRITES if len(ordered) > 100 else gaps
    if len(gaps) < MIN_WRITES:
        return None
    usual, longest = median(gap.total_seconds() for gap in gaps), sorted(gap.total_seconds() for gap in gaps)
    # A long pause that recurs is a night or a weekend. One that came once, in over two weeks, was an outage.
    recurring = longest[-2] if ordered[-1] - ordered[0] > timedelta(days=15) else longest[-1]
    limit, waited = max(1.5 * usual, recurring + usual / 2, 1800), (now - ordered[-1]).total_seconds()
    message = (
        f"The last write is {age(max(waited, 0) / 3600)} old, and one usually comes every {age(usual / 3600)}"
    )
    band = {"low": 0.0, "high": limit / 3600, "value": usual / 3600}
    return Finding(message, max(waited, 0) / limit, waited / 3600, expected=band)

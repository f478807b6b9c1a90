"""What to expect next of a series, and how widely it strays.

A few small models are fitted by least squares: a level, with or without a trend and a weekday or hourly
pattern, on the values, their logarithms or their increments. The best by information criterion predicts.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from statistics import median
from typing import NamedTuple

MIN_POINTS = 7
"""A week of daily values, so that a weekend is seen before one is judged."""
_FINEST = 0.005
"""The least deviation, as a part of the expected value. It is all that a constant history has."""
_SEASONS: dict[str, Callable[[datetime], Hashable]] = {
    "none": lambda at: None,
    "weekly": lambda at: at.weekday(),
    "daily": lambda at: at.hour,
    "weekend": lambda at: at.weekday() > 4,
}


@dataclass(frozen=True, slots=True)
class Point:
    at: datetime
    value: float
    flagged: bool = False
    """An anomaly keeps its place in the sequence, but is no part of a baseline."""


@dataclass(frozen=True, slots=True)
class Expectation:
    value: float
    deviation: float

    def deviations(self, value: float) -> float:
        return abs(value - self.value) / self.deviation

    def band(self, deviations: float) -> tuple[float, float]:
        return self.value - deviations * self.deviation, self.value + deviations * self.deviation


class _Row(NamedTuple):
    x: float
    at: datetime
    y: float


class _Fit(NamedTuple):
    value: float
    deviation: float
    score: float
    """Lower is better."""


def forecast(
    points: Sequence[Point],
    at: datetime,
    window: int,
    seasonality: str = "auto",
    grain: float = 0,
    *,
    by_time: bool,
) -> Expectation | None:
    """Predict from earlier points, oldest first. Without `by_time` they count as evenly spaced."""
    places = [(p.at - at).total_seconds() if by_time else i - len(points) for i, p in enumerate(points)]
    rows = [_Row(x, p.at, p.value) for x, p in zip(places, points, strict=True) if not p.flagged][-window:]
    if len(rows) < min(MIN_POINTS, window):
        return None
    # In units of the largest value, so that squares neither overflow nor vanish.
    unit = max(abs(row.y) for row in rows) or 1.0
    rows = _without_strays([row._replace(y=row.y / unit) for row in rows])
    seasons = [name for name in _SEASONS if seasonality in ("auto", name)]
    fits = list(_fits(rows, at, seasons)) or list(
        _fits(rows, at, ["none", "weekend"] if seasonality == "weekly" else ["none"])
    )
    best = min(fits, key=lambda fit: fit.score)
    return Expectation(
        best.value * unit, max(best.deviation * unit, _FINEST * abs(best.value) * unit, grain, 1e-9 * unit)
    )


def _without_strays(rows: list[_Row]) -> list[_Row]:
    """Drop a rare wild value that came before there was history to flag it. One day in seven is not rare."""
    middle = median(row.y for row in rows)
    limit = 10 * max(median(abs(row.y - middle) for row in rows), _FINEST * abs(middle))
    usual = [row for row in rows if abs(row.y - middle) <= limit]
    return usual if limit and len(rows) - len(usual) <= len(rows) // 15 else rows


def _fits(rows: list[_Row], at: datetime, seasons: list[str]) -> Iterator[_Fit]:
    logs = [row._replace(y=math.log(row.y)) for row in rows] if all(row.y > 0 for row in rows) else []
    pairs = [(a, b) for a, b in pairwise(rows) if b.x > a.x]
    rates = [_Row(b.x, b.at, (b.y - a.y) / (b.x - a.x)) for a, b in pairs]
    for season in seasons:
        for trend in (False, True):
            if fit := _fit(rows, at, season, trend, 1e-6):
                yield fit
            if logs and (trend or season != "none") and (fit := _fit(logs, at, season, trend, 1e-6)):
                value = math.exp(min(fit.value, 50))
                # The sum makes scores of logarithms comparable; the constant favours the plain model.
                yield _Fit(value, value * fit.deviation, fit.score + 2 * sum(row.y for row in logs) + 2)
        if len(rates) >= MIN_POINTS - 1:
            step, gap = median(b.x - a.x for a, b in pairs), -rows[-1].x
            if fit := _fit([row._replace(y=row.y * step) for row in rates], at, season, False, 1e-6):
                steps = max(gap / step, 1)
                score = fit.score * len(rows) / len(rates) + 4
                yield _Fit(rows[-1].y + fit.value * steps, fit.deviation * math.sqrt(steps), score)


def _fit(rows: list[_Row], at: datetime, season: str, trend: bool, noise: float) -> _Fit | None:
    """Fit one level per season and perhaps a common slope, and predict at x = 0."""
    groups: dict[Hashable, list[_Row]] = defaultdict(list)
    for row in rows:
        groups[_SEASONS[season](row.at)].append(row)
    own, terms = _SEASONS[season](at), len(groups) + trend
    free = len(rows) - terms
    if own not in groups or (terms > 1 and free < 4) or (season != "none" and len(groups) < 2):
        return None
    means = {key: (sum(r.x for r in g) / len(g), sum(r.y for r in g) / len(g)) for key, g in groups.items()}
    centred = [(r.x - means[key][0], r.y - means[key][1]) for key, g in groups.items() for r in g]
    spread = sum(x * x for x, _ in centred)
    if trend and not spread:
        return None
    slope = sum(x * y for x, y in centred) / spread if trend else 0.0
    variance = sum((y - slope * x) ** 2 for x, y in centred) / free
    leverage = 1 / len(groups[own]) + (means[own][0] ** 2 / spread if trend else 0)
    # The last factor stands in for Student's t: a short history is less sure of its own spread.
    deviation = math.sqrt(variance * (1 + leverage)) * (1 + 3 / free)
    score = len(rows) * math.log(variance + noise**2) + terms * math.log(len(rows))
    return _Fit(means[own][1] - slope * means[own][0], deviation, score)

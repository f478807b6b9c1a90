"""The values of a figure that pass."""

import math
from dataclasses import dataclass, replace
from decimal import Decimal

from dataq_platform.importers.source import UntranslatableError

# A DataQ threshold fires when it is reached, so "at most 5%" becomes 5% and this much. It is less than one
# row in a table of 10**10 rows, and more than a float's error at 100.
JUST_ABOVE = Decimal("1e-12")


@dataclass(frozen=True, slots=True)
class Interval:
    """The numbers between two bounds, or with `outside`, all the others."""

    low: float | None = None
    high: float | None = None
    low_strict: bool = False
    high_strict: bool = False
    outside: bool = False

    def __post_init__(self) -> None:
        if self.low is None and self.high is None:
            raise UntranslatableError("it has no threshold")
        if not all(edge is None or abs(edge) < 1e300 for edge in (self.low, self.high)):
            raise UntranslatableError("its threshold is not a finite number")
        if self.low is not None and self.high is not None and self.low > self.high:
            raise UntranslatableError(f"its lower bound, {self.low}, is above its upper bound, {self.high}")

    @classmethod
    def of(cls, operator: str, value: float) -> "Interval":
        if operator in ("<", "<="):
            return cls(high=value, high_strict=operator == "<")
        if operator in (">", ">="):
            return cls(low=value, low_strict=operator == ">")
        return cls(value, value, outside=operator != "=")

    def inverse(self) -> "Interval":
        if self.outside or (self.low is not None and self.high is not None):
            return replace(self, outside=not self.outside)
        return Interval(self.high, self.low, not self.high_strict, not self.low_strict)

    def __contains__(self, value: float) -> bool:
        above = self.low is None or (value > self.low if self.low_strict else value >= self.low)
        below = self.high is None or (value < self.high if self.high_strict else value <= self.high)
        return (above and below) != self.outside

    def sql(self, value: str) -> str:
        if self.low == self.high and not (self.low_strict or self.high_strict):
            return f"{value} {'<>' if self.outside else '='} {self.low}"
        tests = []
        if self.low is not None:
            tests.append(f"{value} {'>' if self.low_strict else '>='} {self.low}")
        if self.high is not None:
            tests.append(f"{value} {'<' if self.high_strict else '<='} {self.high}")
        return f"NOT ({' AND '.join(tests)})" if self.outside else " AND ".join(tests)

    def whole_bounds(self, scale: int = 1) -> tuple[int | None, int | None]:
        """Return the first and last whole number between the bounds, in units of 1/`scale`."""
        low = high = None
        if self.low is not None:
            edge = Decimal(str(self.low)) * scale
            low = math.floor(edge) + 1 if self.low_strict else math.ceil(edge)
        if self.high is not None:
            edge = Decimal(str(self.high)) * scale
            high = math.ceil(edge) - 1 if self.high_strict else math.floor(edge)
        return low, high

    def before_rounding(self) -> "Interval":
        """Return the values that are in this interval once Python has rounded them to two decimals."""
        first, last = self.whole_bounds(100)
        low = None if first is None else (2 * first - 1) / 200
        high = None if last is None else (2 * last + 1) / 200
        inside = replace(self, outside=False)
        strict = [edge is not None and round(edge, 2) not in inside for edge in (low, high)]
        return Interval(low, high, strict[0], strict[1], self.outside)

    def first_failing(self, *, whole: bool) -> float | None:
        """For a figure that passes from 0 up to a limit, return where it fails. 0 means anything above 0."""
        if self.outside or 0 not in self or self.high is None:
            return None
        if whole:
            last = self.whole_bounds()[1]
            return last + 1 if last else 0
        return self.high if self.high_strict or not self.high else float(Decimal(str(self.high)) + JUST_ABOVE)


Levels = list[tuple[str, Interval]]
"""Each severity, with the values that do not reach it."""
ZERO = Interval(0, 0)

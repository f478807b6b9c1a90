"""Finding the write that introduced a fault."""

from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


def first_bad(writes: Sequence[T], is_bad: Callable[[T], bool]) -> T:
    """Return the write, of some in order whose last is bad, at which the present fault began.

    Stepping back in growing strides before bisecting keeps an older fault, long since fixed, from being blamed.
    """
    bad, stride = len(writes) - 1, 1
    while (good := max(bad - stride, -1)) >= 0 and is_bad(writes[good]):
        bad, stride = good, stride * 2
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (good, middle) if is_bad(writes[middle]) else (middle, bad)
    return writes[bad]

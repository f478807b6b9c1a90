"""Taking a range of partitions apart."""

import re
from dataclasses import replace
from datetime import datetime
from itertools import product

from dataq_platform.config.bounds import as_moment
from dataq_platform.lake.partition import Partition


def each_partition(partition: Partition | None) -> list[Partition | None]:
    """Return one partition per key, or per combination of keys where there are several dimensions."""
    if partition is None:
        return [None]
    singles = product(*map(_each_key, partition.dimensions))
    return [replace(first, others=tuple(rest)) for first, *rest in singles]


def key_time(key: str) -> datetime | None:
    """Return the time that a key such as `2024-01`, `2024-01-31` or `2024-01-31-09:00` spells."""
    return as_moment(f"{key}-01" if re.fullmatch(r"\d{4}-\d\d", key) else key)


def _each_key(part: Partition) -> list[Partition]:
    if part.window is None or len(part.keys) < 2:
        return [Partition(part.column, (key,), part.window) for key in part.keys]
    (start, end), times = part.window, [time for key in part.keys if (time := key_time(key))]
    if len(times) == len(part.keys):
        # On the partitions' own clock, where months and days of changing time differ in length.
        starts = [start + (time - min(times)) for time in times]
    else:
        starts = [start + (end - start) * index / len(part.keys) for index in range(len(part.keys))]
    ends = dict(zip(sorted(starts), [*sorted(starts)[1:], end], strict=True))
    return [Partition(part.column, (key,), (at, ends[at])) for key, at in zip(part.keys, starts, strict=True)]

"""A file's values as text, before types are chosen. The CSV and JSON readers both return this."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto

from dataq_platform.storage.quoting import fold

MAX_COLUMNS = 10_000


class Holds(Enum):
    """What the format itself says about a column's values. CSV says nothing."""

    ANYTHING = auto()
    NOTHING = auto()
    """A JSON key that is always null."""
    STRINGS = auto()
    """JSON strings: they may spell dates, but their writer chose not to make them numbers."""
    NUMBERS = auto()
    """JSON numbers, in which a point is always the decimal one."""


@dataclass(frozen=True, slots=True)
class RawColumn:
    name: str
    holds: Holds = Holds.ANYTHING
    nested: object = None
    """For JSON lists and objects, their structure as `json_transform` takes it."""
    unnamed: bool = False
    is_typed: bool = False
    """It is nested, and is selected as that structure and not as text."""


@dataclass(frozen=True, slots=True)
class RawTable:
    sql: str
    """Selects the text of each column as c0, c1 and so on, then `blank` for a row of bare separators."""
    columns: tuple[RawColumn, ...]
    delimiter: str | None
    notes: tuple[str, ...] = ()
    from_first_lines: bool = False
    """What the columns hold was seen only at the start of the file."""


def distinct_names(names: Iterable[str]) -> tuple[list[str], list[str]]:
    """Return names that DuckDB tells apart, and a note for each that had to change."""
    given = [name.replace("\ufeff", "").replace("\0", "").strip() for name in names]
    taken, seen = set(map(fold, given)), set()
    distinct, notes = [], []
    for position, name in enumerate(given, 1):
        chosen = name
        if not name or fold(name) in seen:
            chosen, count = (f"{name}_2", 2) if name else (f"column{position}", 1)
            while fold(chosen) in taken:
                count += 1
                chosen = f"{name or f'column{position}'}_{count}"
            if name:
                notes.append(f'Column {position} repeats the name "{name}", and is called "{chosen}".')
        taken.add(fold(chosen))
        seen.add(fold(chosen))
        distinct.append(chosen)
    return distinct, notes

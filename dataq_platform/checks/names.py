"""Finding the column that a person means."""

import re
import unicodedata
from collections.abc import Sequence

from dataq_platform.connections.columns import Column
from dataq_platform.errors import InputError, did_you_mean

_LISTED = 12


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().strip()


def loose(name: str) -> str:
    """Equal for names that differ only in case, or in spaces, hyphens and underscores between words."""
    return re.sub(r"[\s_-]+", "_", _folded(name))


def match_column(name: str, columns: Sequence[Column]) -> Column | None:
    """Return the column of that exact name, else the only one that differs just in case and spacing."""
    for spelling in (str, _folded, loose):
        wanted = spelling(name)
        found = [column for column in columns if spelling(column.name) == wanted]
        if found and found[0].name != name:
            # Of `ID` and `id` in one file, DuckDB calls the second `id_1`.
            found += [column for column in columns if re.fullmatch(rf"{re.escape(name)}_\d+", column.name)]
        if len(found) > 1:
            options = " or ".join(f'"{column.name}"' for column in found)
            raise InputError(f'"{name}" could be column {options}. Spell it exactly.')
        if found:
            return found[0]
    return None


def find_column(name: str, columns: Sequence[Column], table: str) -> Column:
    if column := match_column(name, columns):
        return column
    names = [column.name for column in columns]
    listed = ", ".join(names[:_LISTED]) + (", …" if len(names) > _LISTED else ".")
    raise InputError(f'{table} has no column "{name}".{did_you_mean(name, names) or f" It has {listed}"}')

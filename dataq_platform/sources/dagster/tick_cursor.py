"""How far the watchdog has read the ticks of Dagster's sensors and schedules."""

from typing import NamedTuple

from dataq_platform.project import Project
from dataq_platform.state.bookmarks import read_bookmark, write_bookmark

_BOOKMARK = "dagster ticks"


class TickCursor(NamedTuple):
    newest: int
    failing: list[tuple[str, str]]
    """The origin and selector of each one whose last tick failed."""


def read_tick_cursor(project: Project) -> TickCursor | None:
    with project.database.connection() as db:
        saved = read_bookmark(db, _BOOKMARK)
    return TickCursor(saved["newest"], [tuple(each) for each in saved["failing"]]) if saved else None


def save_tick_cursor(project: Project, cursor: TickCursor) -> None:
    with project.database.connection() as db:
        write_bookmark(db, _BOOKMARK, cursor._asdict())

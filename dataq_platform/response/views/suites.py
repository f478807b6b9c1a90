"""Suites, from dataq.yaml and from the results that have come in."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from dataq_platform.access.rules import Scope, no_suite
from dataq_platform.config.project import Config
from dataq_platform.errors import NotFoundError
from dataq_platform.incidents.inbox import unresolved_by_suite
from dataq_platform.results.suites import (
    MOST_SUITES,
    SuiteStanding,
    has_results,
    live_suites,
    standings,
    suite_names,
    tallies,
)
from dataq_platform.state.database import StateDb
from dataq_platform.state.pages import COUNT_CAP, Page, page_of, read_cursor

LIST_CAP = 100
"""In the list of suites, each count stops at this number."""
SuiteState = Literal["failing", "error", "not_run", "passing"]
SuiteOrder = Literal["name", "worst", "oldest"]
_STATES: dict[str | None, SuiteState] = {
    "critical": "failing",
    "fail": "failing",
    "warn": "failing",
    "error": "error",
    None: "not_run",
    "skip": "not_run",
    "pass": "passing",
}
"""A suite's state by its worst check, worst first."""


class Selection(NamedTuple):
    search: str = ""
    state: SuiteState | None = None
    order: SuiteOrder = "name"


def known_suites(
    db: StateDb, config: Config, scope: Scope, after: str = "", limit: int = MOST_SUITES
) -> list[str]:
    """Return the first names after one."""
    names = {
        *config.suites_by_name,
        *(suite_names(db, after, limit) if scope is None else live_suites(db, scope)),
    }
    names = names if scope is None else names.intersection(scope)
    return sorted(name for name in names if name > after)[:limit]


def list_suites(
    db: StateDb, config: Config, scope: Scope, selection: Selection, *, cursor: str | None, limit: int
) -> Page[dict[str, Any]]:
    after = read_cursor(cursor, str) if selection.order == "name" else read_cursor(cursor, int, str)
    if selection == Selection():
        names = known_suites(db, config, scope, after[0] if after else "", limit + 1)
    else:
        names = [n for n in known_suites(db, config, scope) if selection.search.casefold() in n.casefold()]
    keys: list[list[Any]] = [[name] for name in names]
    if selection.state or selection.order != "name":
        keys = sorted(
            _sort_key(name, standing, selection.order)
            for name, standing in standings(db, names).items()
            if selection.state in (None, _STATES[standing.worst])
        )
    page = page_of([key for key in keys if not after or key > after], limit, lambda key: key)
    return Page(_described(db, config, [key[-1] for key in page.items], LIST_CAP), page.next)


def _sort_key(name: str, standing: SuiteStanding, order: SuiteOrder) -> list[Any]:
    if order == "worst":
        return [list(_STATES).index(standing.worst), name]
    if order == "oldest":
        return [int(standing.last_at.timestamp()) if standing.last_at else 0, name]
    return [name]


def view_suite(db: StateDb, config: Config, name: str) -> dict[str, Any]:
    if not (config.suite(name) or has_results(db, name)):
        raise NotFoundError(no_suite(name))
    return _described(db, config, [name], COUNT_CAP)[0]


def _described(db: StateDb, config: Config, names: Sequence[str], cap: int) -> list[dict[str, Any]]:
    counts, unresolved = tallies(db, names, cap), unresolved_by_suite(db, names, cap)
    configured = config.suites_by_name
    return [
        {
            "name": name,
            "configured": name in configured,
            "owner": configured[name].owner if name in configured else None,
            "schedule": configured[name].schedule if name in configured else None,
            **counts[name],
            "unresolved": unresolved[name],
            "counted_up_to": cap,
        }
        for name in names
    ]

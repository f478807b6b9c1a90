"""Lists and counts of incidents, limited to the suites that a user may see."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from dataq_platform.access.rules import Scope
from dataq_platform.incidents.incident import Incident
from dataq_platform.incidents.store import select_incidents
from dataq_platform.state.database import StateDb
from dataq_platform.state.pages import Page, capped_count, page_of, read_cursor

State = Literal["unresolved", "open", "acknowledged", "resolved", "all"]
Severity = Literal["warn", "fail", "critical"]
EFFECTS_SHOWN = 8
_RANK = "array_position(ARRAY['warn', 'fail', 'critical'], i.severity)"
"""Spelled exactly as in the index on `incident`, so that Postgres uses the index."""
_STATES = {
    "unresolved": "{i}.status <> 'resolved'",
    "open": "{i}.status <> 'resolved' AND {i}.status = 'open'",
    "acknowledged": "{i}.status <> 'resolved' AND {i}.status = 'acknowledged'",
    "resolved": "{i}.status = 'resolved'",
    "all": "true",
}
_MOST_WORDS = 10
_MATCHES = """concat_ws(' ', {i}.id, {i}.check_name, {i}.suite, {i}.assignee,
    (SELECT name || ' ' || other_names FROM asset_group WHERE id = {i}.group_id),
    CASE WHEN coalesce({i}.result_suite = ANY(%(scope)s::text[]), true) THEN {i}.message END) ~ ALL(%(patterns)s)"""


@dataclass(frozen=True, slots=True)
class Selection:
    scope: Scope
    state: State = "unresolved"
    severity: Severity | None = None
    suite: str | None = None
    assignee: str | None = None
    owner: str | None = None
    group_id: int | None = None
    caused_by: int | None = None
    search: str = ""
    """Each word must be the incident's number, or part of its check, asset, suite, assignee or message."""

    def where(self, alias: str = "i") -> str:
        """Return an SQL condition. Its named parameters are in `values`."""
        equal = ("severity", "suite", "group_id", "caused_by")
        conditions = [_STATES[self.state], "true" if self.scope is None else "{i}.suite = ANY(%(scope)s)"]
        conditions += [f"{{i}}.{name} = %({name})s" for name in equal if getattr(self, name) is not None]
        conditions += ["(SELECT owner FROM asset_group WHERE id = {i}.group_id) = %(owner)s"] * bool(
            self.owner
        )
        conditions += ["lower({i}.assignee) = lower(%(assignee)s)"] * (self.assignee is not None)
        if self.search.strip():
            conditions.append(_MATCHES)
        if self.caused_by is not None and self.scope is not None:
            conditions.append("(SELECT suite FROM incident WHERE id = %(caused_by)s) = ANY(%(scope)s)")
        return " AND ".join(conditions).format(i=alias)

    @property
    def values(self) -> dict[str, Any]:
        patterns = [_word_pattern(word) for word in self.search.split()[:_MOST_WORDS]]
        return {name: getattr(self, name) for name in self.__slots__} | {"patterns": patterns}


def _word_pattern(word: str) -> str:
    """Return a regular expression for a word of a search. It spells out both cases, which Postgres may not know."""
    if number := re.fullmatch(r"#(\d+)", word):
        return f"^{number[1]} "
    return "".join(
        f"[{c.lower()}{c.upper()}]" if c.isalpha() and len(c.lower() + c.upper()) == 2 else re.escape(c)
        for c in word
    )


class Group(NamedTuple):
    lead: Incident
    effects: list[Incident]
    """The worst incidents that the lead explains, up to `EFFECTS_SHOWN`."""
    total: int


def list_page(
    db: StateDb, selection: Selection, *, cursor: str | None, limit: int, leads: bool = False
) -> Page[Incident]:
    """List unresolved incidents worst first, and other selections newest first.

    With `leads`, leave out evidence cards, and each incident whose cause is also in the list.
    """
    by_severity = selection.state not in ("resolved", "all")
    order = [_RANK, "i.id"] if by_severity else ["i.id"]
    after = read_cursor(cursor, *[int] * len(order))
    where = [selection.where()]
    if after:
        where.append(f"({', '.join(order)}) < ({', '.join(map(str, after))})")
    if leads:
        cause = "(SELECT * FROM incident WHERE id = i.caused_by OFFSET 0) cause"
        where.append(f"NOT EXISTS (SELECT FROM {cause} WHERE {selection.where('cause')})")
    ids = f"SELECT id FROM incident i WHERE {' AND '.join(where)} ORDER BY {' DESC, '.join(order)} DESC"
    wanted = [row.id for row in db.execute(f"{ids} LIMIT {limit + 1}", selection.values, prepare=False)]
    incidents = _in_order(db, wanted, cards=not leads)
    return page_of(incidents, limit, lambda i: [i.severity.rank, i.id] if by_severity else [i.id])


def grouped(db: StateDb, selection: Selection, leads: Sequence[Incident]) -> list[Group]:
    rows = db.execute(
        f"""SELECT lead.id AS lead, effect.* FROM unnest(%(leads)s::bigint[]) lead(id), LATERAL (
                SELECT i.id, count(*) OVER () AS effects
                FROM (SELECT * FROM incident WHERE caused_by = lead.id OFFSET 0) i
                WHERE {selection.where()} ORDER BY {_RANK} DESC, i.id LIMIT {EFFECTS_SHOWN}) effect""",
        selection.values | {"leads": [lead.id for lead in leads]},
    ).fetchall()
    effects, counts = defaultdict(list), {row.lead: row.effects for row in rows}
    for effect in _in_order(db, [row.id for row in rows], cards=False):
        effects[effect.caused_by].append(effect)
    return [Group(lead, effects[lead.id], counts.get(lead.id, 0)) for lead in leads]


def _in_order(db: StateDb, ids: Sequence[int], *, cards: bool) -> list[Incident]:
    incidents = {i.id: i for i in select_incidents(db, "i.id = ANY(%s::bigint[])", [list(ids)], cards=cards)}
    return [incidents[each] for each in ids]


def count(db: StateDb, selection: Selection) -> int:
    return capped_count(db, f"incident i WHERE {selection.where()}", selection.values)


def unresolved_on(db: StateDb, scope: Scope, group_ids: Collection[int]) -> dict[int, dict[str, int]]:
    """Return each asset's unresolved incidents, by their check."""
    selection = Selection(scope)
    rows = db.execute(
        f"""SELECT i.* FROM unnest(%(groups)s::bigint[]) g(id), LATERAL (
                SELECT id, group_id, check_name FROM incident i
                WHERE group_id = g.id AND {selection.where()} OFFSET 0) i""",
        selection.values | {"groups": list(set(group_ids))},
    )
    incidents: dict[int, dict[str, int]] = defaultdict(dict)
    for row in rows:
        incidents[row.group_id][row.check_name] = row.id
    return incidents


def unresolved_by_suite(db: StateDb, suites: Sequence[str], cap: int) -> dict[str, int]:
    rows = db.execute(
        """SELECT suite, (SELECT count(*) FROM (
                   SELECT FROM incident WHERE suite = s.suite AND status <> 'resolved' LIMIT %s) i) AS unresolved
           FROM unnest(%s::text[]) s(suite)""",
        [cap, list(suites)],
    )
    return {row.suite: row.unresolved for row in rows}


def suites_of(db: StateDb, incident_ids: Collection[int]) -> dict[int, str]:
    query = "SELECT id, suite FROM incident WHERE id = ANY(%s::bigint[])"
    return dict(db.execute(query, [[each for each in incident_ids if 0 < each < 2**63]]).fetchall())


def suite_of(db: StateDb, incident_id: int) -> str | None:
    return suites_of(db, [incident_id]).get(incident_id)

"""Grouping the names of one asset.

Each name that a source uses is a "spelling", with its own row in `asset`. Spellings that a naming rule or an
alias connects form a group, which is one row in `asset_group` and one asset to the user.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from dataq_platform.catalog.locks import lock_stored
from dataq_platform.catalog.naming import engine_case
from dataq_platform.state.database import StateDb

_PLACEHOLDERS = ("dagster://", "sql://")


class Spelling(NamedTuple):
    id: int
    namespace: str
    name: str
    match_key: str
    external: bool
    exact: bool
    group_id: int | None


def partition(spellings: Sequence[Spelling], aliases: Iterable[tuple[int, int]]) -> dict[int, int]:
    """Return each spelling's group id, which is the id of the member whose name is shown.

    That is the oldest member, preferring described to external ones, and then real namespaces to placeholders.
    """
    component = components([*_joined_by_rule(spellings), *aliases])
    shown: dict[int, int] = {}
    for spelling in sorted(
        spellings, key=lambda s: (s.external, s.namespace.startswith(_PLACEHOLDERS), s.id)
    ):
        shown.setdefault(component[spelling.id], spelling.id)
    return {spelling.id: shown[component[spelling.id]] for spelling in spellings}


def components(edges: Iterable[tuple[int, ...]]) -> dict[int, int]:
    """Number the connected components: return the same number for nodes that edges connect."""
    parent: dict[int, int] = {}

    def find(member: int) -> int:
        while parent.setdefault(member, member) != member:
            parent[member] = parent[parent[member]]
            member = parent[member]
        return member

    for a, b in edges:
        parent[find(a)] = find(b)
    return {member: find(member) for member in parent}


def _joined_by_rule(spellings: Sequence[Spelling]) -> Iterable[tuple[int, int]]:
    alike = defaultdict(list)
    for spelling in spellings:
        alike[spelling.match_key].append(spelling)
    for members in alike.values():
        # Names that an engine lists side by side, such as orders and "Orders", are different tables.
        listed = {member.name for member in members if member.exact}
        first: dict[str | None, int] = {}
        for member in members:
            table = member.name if member.name in listed else engine_case(member.namespace, member.name)
            yield first.setdefault(table if len(listed) > 1 else None, member.id), member.id


def regroup(db: StateDb, ids: Collection[int]) -> dict[int, int]:
    """Recompute the groups that these spellings belong to, and return the group of each member."""
    if not ids:
        return {}
    lock_stored(db, ids)  # With them it locks all that they are joined to now.
    rows = db.execute(
        """WITH RECURSIVE near(id) AS (
               SELECT unnest(%s::bigint[])
               UNION
               SELECT other.id FROM near, LATERAL (
                   SELECT twin.id FROM asset a JOIN asset twin USING (match_key) WHERE a.id = near.id
                   UNION ALL SELECT b FROM alias WHERE a = near.id
                   UNION ALL SELECT a FROM alias WHERE b = near.id OFFSET 0) other)
           SELECT id, namespace, name, match_key, external, exact, group_id
           FROM asset WHERE id = ANY(ARRAY(SELECT id FROM near))""",
        [list(ids)],
    )
    spellings = [Spelling(*row) for row in rows]
    aliases = db.execute("SELECT a, b FROM alias WHERE a = ANY(%s::bigint[])", [[s.id for s in spellings]])
    groups = partition(spellings, aliases)
    moved = [s for s in spellings if groups[s.id] != s.group_id]
    db.execute(
        """UPDATE asset SET group_id = moved.group_id
           FROM unnest(%s::bigint[], %s::bigint[]) moved(id, group_id) WHERE asset.id = moved.id""",
        [[s.id for s in moved], [groups[s.id] for s in moved]],
    )
    roll_up(db, set(groups.values()))
    if changed := [group for s in moved if s.group_id for group in (s.group_id, groups[s.id])]:
        gone = list(set(changed) - set(groups.values()))
        db.execute("DELETE FROM asset_group WHERE id = ANY(%s::bigint[])", [gone])
        db.execute("UPDATE asset_group SET regrouped = true WHERE id = ANY(%s::bigint[])", [changed])
    return groups


def _first(*columns: str) -> str:
    """Return SQL for a group's first non-empty value of these columns, starting with the shown spelling."""
    picks = (f"(array_agg({c} ORDER BY id <> group_id, id) FILTER (WHERE {c} <> ''))[1]" for c in columns)
    return f"coalesce({', '.join(picks)})"


_SHOWN = "external, kind, env, owner, description, tags, dagster_key, first_seen, last_seen, other_names"
_ROLL_UP = f"""
INSERT INTO asset_group (id, namespace, name, {_SHOWN})
SELECT group_id, {_first("namespace")}, {_first("name")}, bool_and(external), coalesce({_first("kind")}, 'table'),
    {_first("env")}, {_first("admin_owner", "source_owner", "suite_owner")},
    {_first("admin_description", "description")},
    coalesce(array_agg(DISTINCT tag) FILTER (WHERE tag IS NOT NULL), '{{}}'),
    {_first("dagster_key")}, min(first_seen), max(last_seen),
    left(string_agg(DISTINCT concat_ws(' ', CASE WHEN id <> group_id THEN name END, dagster_key, dbt.names), ' '), 4000)
FROM asset LEFT JOIN unnest(tags) tag ON true, LATERAL (
    SELECT string_agg(regexp_replace(unique_id, '^[^.]*[.][^.]*[.]', ''), ' ') AS names
    FROM dbt_node WHERE asset_id = asset.id AND check_name IS NULL) dbt
WHERE group_id = ANY(%s::bigint[]) GROUP BY group_id
ON CONFLICT (id) DO UPDATE SET ({_SHOWN}) = (excluded.{_SHOWN.replace(", ", ", excluded.")})
"""


def roll_up(db: StateDb, group_ids: Collection[int]) -> None:
    """Recompute these groups' rows. The owner is the admin's, else the source's, else the suite's."""
    if group_ids:
        lock_stored(db, group_ids)
        db.execute(_ROLL_UP, [list(group_ids)])


def add_aliases(db: StateDb, pairs: Iterable[tuple[int, int]], origin: str) -> None:
    """Join spellings, given by their row ids, unless a user has removed that alias before."""
    ordered = sorted({(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]})
    if not ordered:
        return
    new = db.execute(
        """SELECT a, b FROM unnest(%s::bigint[], %s::bigint[]) pair(a, b)
           WHERE NOT EXISTS (SELECT FROM alias WHERE (a, b, origin) = (pair.a, pair.b, %s))""",
        [[a for a, _ in ordered], [b for _, b in ordered], origin],
    ).fetchall()
    if new:
        lock_stored(db, (end for pair in new for end in pair))
        added = db.execute(
            """INSERT INTO alias SELECT *, %s FROM unnest(%s::bigint[], %s::bigint[]) pair(a, b)
               WHERE NOT EXISTS (SELECT FROM refused_alias r WHERE (r.a, r.b) = (pair.a, pair.b))
               ON CONFLICT DO NOTHING RETURNING a""",
            [origin, [a for a, _ in new], [b for _, b in new]],
        )
        regroup(db, [row.a for row in added])


_BETWEEN = """
    SELECT least(x.id, y.id), greatest(x.id, y.id) FROM asset x, asset y
    WHERE x.match_key = (SELECT match_key FROM asset WHERE id = %s) AND x.id <> y.id
        AND y.match_key = (SELECT match_key FROM asset WHERE id = %s)"""


def remove_alias(db: StateDb, a: int, b: int) -> bool:
    """Remove the aliases between two names, in any spelling. Return whether there was one."""
    lock_stored(db, [a, b])
    removed = db.execute(
        f"DELETE FROM alias WHERE (a, b) IN ({_BETWEEN}) RETURNING a, b, origin", [a, b]
    ).fetchall()
    # Remember the removal, or the source would add its alias again on the next load.
    refused = [(row.a, row.b) for row in removed if not row.origin.startswith("manual:")]
    db.cursor().executemany("INSERT INTO refused_alias VALUES (%s, %s) ON CONFLICT DO NOTHING", refused)
    regroup(db, [a, b])
    return bool(removed)


def allow_alias(db: StateDb, a: int, b: int) -> None:
    db.execute(f"DELETE FROM refused_alias WHERE (a, b) IN ({_BETWEEN})", [a, b])


def take_regrouped(db: StateDb) -> list[int]:
    """Return the groups that gained or lost a spelling since the last call."""
    if not (groups := [row.id for row in db.execute("SELECT id FROM asset_group WHERE regrouped")]):
        return []
    lock_stored(db, groups)
    query = "UPDATE asset_group SET regrouped = false WHERE regrouped AND id = ANY(%s::bigint[]) RETURNING id"
    return [row.id for row in db.execute(query, [groups])]

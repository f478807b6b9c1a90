"""Finding a table's key, and the files or tables beside it that its columns refer to."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from sqlglot import exp

from dataq_platform.checks.names import loose
from dataq_platform.checks.profile import ColumnProfile, Profile
from dataq_platform.checks.sql import count_rows, ref, select
from dataq_platform.checks.subject import Subject
from dataq_platform.checks.suggest.columns import is_identifier, words
from dataq_platform.checks.suggest.proposal import Proposal
from dataq_platform.config.targets import Target
from dataq_platform.connections.columns import Column, Family, family_of
from dataq_platform.connections.files import DATA_FILE
from dataq_platform.connections.text_files.files import is_at_most
from dataq_platform.errors import DataQError

MOST_KEY_COLUMNS = 5
MOST_NEIGHBOURS = 20
LARGEST_NEIGHBOUR = 64 * 2**20
_MOST_CANDIDATES = 24
_MOST_WAREHOUSE_ROWS = 200_000
"""The search for a composite key takes up to a hundred scans."""
_PLACEHOLDERS = ("", "NA", "N/A", "NULL", "NONE")


def keys(subject: Subject, profile: Profile, load: int) -> Iterator[Proposal]:
    whole = [c for c in profile.columns if not c.null_share and _can_be_key(c) and (c.distinct or 0) > 1]
    # Text that stands for null would repeat in tomorrow's rows.
    whole = [c for c in whole if not any(value.upper() in _PLACEHOLDERS and n > 1 for value, n in c.common)]
    singles = [c for c in whole if c.distinct == profile.rows and _is_meant_as_key(c, profile)]
    for column in singles:
        yield Proposal({"kind": "unique", "column": column.name}, f"{column.name} looks like a key.")
    affordable = subject.dialect.runs_in_process or profile.rows <= _MOST_WAREHOUSE_ROWS
    if (
        not singles
        and affordable
        and profile.rows >= 20
        and (key := _composite(subject, whole, profile.rows))
    ):
        reason = "Together these look like a key. The threshold allows a chance repeat, not a repeated load."
        yield Proposal(
            {"kind": "unique", "columns": key, "fail": min(max(0.25, round(250 / load, 2)), 40)}, reason
        )


def references(subject: Subject, profile: Profile) -> Iterator[Proposal]:
    """Propose every reference to a neighbouring file that is plausible. The caller keeps those that pass."""
    for path in _neighbours(Path(subject.table.asset.name)):
        try:
            other = Subject.open(
                subject.sources, Target(path=str(path), null_values=subject.target.null_values)
            )
            # A file with our columns is another batch of this table.
            if {c.name for c in other.columns} >= {c.name for c in subject.columns}:
                continue
            for key in [c for i, c in enumerate(other.columns) if i == 0 or is_identifier(c.name)]:
                ours = [column for column in profile.columns if _may_refer(column, key, path)]
                if ours and _is_unique(other, key):
                    to = {"path": str(path), "column": key.name}
                    for column in ours:
                        check = {"kind": "references", "column": column.name, "to": to}
                        yield Proposal(check, f"Every {column.name} was in {path.name}.")
        except DataQError:
            continue


def table_references(subject: Subject, profile: Profile, tables: Mapping[str, str]) -> Iterator[Proposal]:
    """Propose references by names alone, such as `customer_id` to `customers`. A warehouse has too many
    tables to try each.
    """
    connection = subject.target.connection
    for column in profile.columns:
        for table in (
            t for t, bare in tables.items() if t != subject.target.table and _is_named_after(column, bare)
        ):
            try:
                other = Subject.open(subject.sources, Target(connection=connection, table=table))
                fits = (c for c in other.columns if loose(c.name) in ("id", loose(column.name)))
                key = next((c for c in fits if _is_unique(other, c)), None)
            except DataQError:
                continue
            if key:
                to = {"connection": connection, "table": table, "column": key.name}
                check = {"kind": "references", "column": column.name, "to": to}
                yield Proposal(check, f"Every {column.name} was in {table}.")


def _is_named_after(column: ColumnProfile, table: str) -> bool:
    *thing, last = words(column.name)
    if not (thing and last in ("id", "key") and column.distinct):
        return False
    one = thing[-1]
    return words(table)[-1] in (one, f"{one}s", f"{one}es", f"{one.removesuffix('y')}ies")


def _can_be_key(column: ColumnProfile) -> bool:
    family = family_of(column.type)
    return family in (Family.INTEGER, Family.TEXT) or family.is_moment or column.type == "UUID"


def _is_meant_as_key(column: ColumnProfile, profile: Profile) -> bool:
    """Whether distinct values show a key. In a small table, or among timestamps and amounts, they may be chance."""
    family = family_of(column.type)
    if column is profile.columns[0]:
        return is_identifier(column.name) or profile.rows >= 10
    if is_identifier(column.name):
        return profile.rows >= 100 or words(column.name) == ["id"]
    return profile.rows >= 1000 and (family is Family.TEXT or column.type == "UUID")


def _composite(subject: Subject, columns: Sequence[ColumnProfile], rows: int) -> list[str] | None:
    """Find columns that together are a key. Start with a time column, which keeps the key unique in later loads."""
    ranked = sorted(columns, key=lambda column: -(column.distinct or 0))
    key = [column.name for column in ranked if family_of(column.type).is_moment][:1]
    # On a tie, a name or a code is likelier to be meant than a measurement.
    rest = sorted(ranked, key=lambda c: not (is_identifier(c.name) or family_of(c.type) is Family.TEXT))
    candidates = [column.name for column in rest if column.name not in key][:_MOST_CANDIDATES]
    while candidates and len(key) < MOST_KEY_COLUMNS:
        counts = [_distinct_rows(subject, [*key, name]) for name in candidates]
        key.append(candidates.pop(counts.index(max(counts))))
        if max(counts) == rows and len(key) > 1:
            return key
    return None


def _distinct_rows(subject: Subject, columns: Sequence[str]) -> int:
    if count := subject.dialect.count_distinct_rows([ref(column) for column in columns]):
        query = select(subject.rows, count)
    else:
        query = select(select(subject.rows, *map(ref, columns)).distinct(), count_rows())
    return int(subject.query(query).values[0][0])


def _neighbours(path: Path) -> list[Path]:
    try:
        files = [
            f for f in sorted(path.parent.iterdir()) if f != path and DATA_FILE.search(f.name) and f.is_file()
        ]
        return list(islice((file for file in files if is_at_most(file, LARGEST_NEIGHBOUR)), MOST_NEIGHBOURS))
    except OSError:
        return []


def _may_refer(column: ColumnProfile, key: Column, file: Path) -> bool:
    """Whether a column may refer to a file's key. Integers match ids by chance, so they also need a fitting name."""
    if family_of(column.type) is not key.family or not column.distinct:
        return False
    if key.family is Family.TEXT and column.distinct > 1:
        return True
    ours, thing = words(column.name), words(file.name.partition(".")[0])[-1]
    if words(key.name) == ["id"]:
        return len(ours) > 1 and ours[-1] == "id" and thing.startswith(ours[-2].removesuffix("y"))
    return loose(column.name) == loose(key.name) and is_identifier(key.name)


def _is_unique(other: Subject, key: Column) -> bool:
    distinct = exp.Count(this=exp.Distinct(expressions=[ref(key)]))
    rows, values = other.query(select(other.rows, count_rows(), distinct)).values[0]
    return bool(rows == values)

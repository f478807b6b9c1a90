"""Choosing the type of a column of text, from counts of how its values are spelled."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import duckdb

from dataq_platform.config.text_files import ReadOptions
from dataq_platform.connections.text_files import spellings
from dataq_platform.connections.text_files.raw import Holds, RawColumn
from dataq_platform.connections.text_files.spellings import (
    MOMENTS,
    NUMBERS,
    SPELLINGS,
    matches,
    spelling_of,
    trimmed,
)


@dataclass(frozen=True, slots=True)
class SpellingCount:
    count: int
    example: str


SpellingCounts = Mapping[str, SpellingCount]
"""A column's values, counted by the name of their spelling."""

_EVIDENCE: dict[str, dict[str, tuple[str, ...]]] = {
    "decimal": {"point": ("point", "point_whole"), "comma": ("comma", "comma_whole")},
    "date_order": {"day_first": ("day_first",), "month_first": ("month_first",)},
}
_AMBIGUOUS = {"decimal": ("three_after_point", "three_after_comma"), "date_order": ("either_way",)}
_ISO = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d{1,9})?"


@dataclass(frozen=True, slots=True)
class ColumnFormat:
    """A column's type, and how its text is parsed into that type."""

    type: str
    accepted: frozenset[str] = frozenset()
    """The spellings that are read. Any other value is missing or unparsed."""
    convention: str = ""
    """The decimal mark, or the order of day and month."""
    note: str | None = None

    def value(self, text: str) -> str:
        """Return SQL for the typed value, which is NULL when the text does not parse."""
        if self.type == "VARCHAR":
            return "NULL::VARCHAR" if "missing" in self.accepted else text
        plain, cast = trimmed(text), f"TRY_CAST({text} AS {self.type})"
        if self.type == "BOOLEAN":
            return f"CASE lower({plain}) WHEN 'true' THEN true WHEN 'false' THEN false END"
        convert = spellings.as_moment if self.accepted & MOMENTS.keys() else spellings.as_number
        patterns = [SPELLINGS["long" if name == "huge" else name] for name in sorted(self.accepted)]
        return (
            f"CASE WHEN {self._is_plain(text, cast)} THEN {cast} WHEN "
            f"{matches(plain, [spellings.CODE])} THEN NULL "
            f"WHEN {matches(plain, patterns)} THEN {convert(plain, self.convention, self.type)} END"
        )

    def is_missing(self, text: str) -> str:
        nan = ["nan"] if self.type != "VARCHAR" and not self.accepted & NUMBERS.keys() else []
        return f"({text} IS NULL OR {matches(trimmed(text), [spellings.MISSING, *nan])})"

    def _is_plain(self, text: str, cast: str) -> str:
        """A cheap test for the usual spelling. A cast alone would take 007, 1_0 and 1.5 for integers."""
        match self.type:
            case "BIGINT" | "DATE":
                return f"{cast}::VARCHAR = {text}" + (
                    f" AND strlen({text}) = 10" if self.type == "DATE" else ""
                )
            case "DOUBLE" if self.convention == "point":
                return f"regexp_full_match({text}, '-?(0|[1-9]\\d{{0,14}})(\\.\\d+)?')"
            case "TIMESTAMP":
                whole_seconds = f"{text} LIKE '____-__-__ __:__:__' OR {text} LIKE '____-__-__T__:__:__'"
                return f"({whole_seconds}) AND {text} > '1' OR regexp_full_match({text}, '{_ISO}')"
            case "TIMESTAMPTZ":
                return f"regexp_full_match({text}, '{_ISO}(Z|[-+]\\d\\d(:\\d\\d)?)')"
        return "false"


@dataclass(frozen=True, slots=True)
class Ambiguity:
    """A column that can be read in two ways: the `read` key that decides, and an example value."""

    option: str
    value: str


def _count(counts: SpellingCounts, *names: str) -> int:
    return sum(seen.count for name, seen in counts.items() if name.partition("+")[0] in names)


def _value_kind(counts: SpellingCounts, holds: Holds) -> str:
    """Return `number`, `moment`, `boolean`, `missing` or `text`: what at least half of the values are."""
    present = sum(seen.count for seen in counts.values()) - _count(counts, "missing")
    numbers, moments = _count(counts, *NUMBERS, "huge", "not_finite"), _count(counts, *spellings.DATES)
    if holds is Holds.NUMBERS:
        return "number" if numbers == present > 0 else "text"
    if moments and moments * 2 >= present - _count(counts, "not_finite"):
        return "moment"
    if holds is Holds.STRINGS or not counts:
        return "text"
    if not present:
        return "missing"
    if _count(counts, "boolean") == present:
        return "boolean"
    # Whole numbers among values like 007 or A17 are codes. So are 555 123 456 and 192.168.100.200.
    measured = _count(counts, "point", "comma", "three_after_point", "three_after_comma")
    coded = _count(counts, "code") or (_count(counts, "label") and not measured)
    grouped = _count(counts, "spaced", "comma_whole") == numbers and any(
        seen.example.count(" ") + seen.example.count(".") > 1 for seen in counts.values()
    )
    return "number" if numbers * 2 >= present and not coded and not grouped else "text"


def currency(counts: SpellingCounts) -> str | None:
    """Return the sign that most of a column's values have, unless they are in several currencies."""
    currencies = counts.keys() & spellings.PRICES.keys()
    present = sum(seen.count for seen in counts.values()) - _count(counts, "missing")
    return currencies.pop() if len(currencies) == 1 and _count(counts, *currencies) * 2 >= present else None


def _count_conventions(counts: SpellingCounts, option: str) -> dict[str, int]:
    """Count the values that show each choice for `decimal` or `date_order`."""
    totals = {choice: _count(counts, *names) for choice, names in _EVIDENCE[option].items()}
    return {choice: count for choice, count in totals.items() if count}


def _choose_format(
    counts: SpellingCounts, holds: Holds, configured: Mapping[str, str], defaults: Mapping[str, str]
) -> ColumnFormat | Ambiguity:
    """Decide how to read a column. `configured` options come first, then its own values, then `defaults`."""
    kind = _value_kind(counts, holds)
    if kind == "missing":
        note = f'holds only values like "{counts["missing"].example}", which were read as null'
        return ColumnFormat("VARCHAR", frozenset({"missing"}), note=note)
    if kind in ("text", "boolean"):
        return ColumnFormat("BOOLEAN" if kind == "boolean" else "VARCHAR")
    if holds is Holds.NUMBERS:
        return _number(counts, "point")
    option = "decimal" if kind == "number" else "date_order"
    own = _count_conventions(counts, option)
    ambiguous = [name for name in sorted(counts) if name.partition("+")[0] in _AMBIGUOUS[option]]
    convention = configured.get(option) or max(own, key=lambda choice: own[choice], default=None)
    if convention is None and ambiguous:
        # The defaults for 1.234 and for 1,234 may contradict each other in a column that has both.
        assumed = {defaults.get(name) or defaults.get(option) for name in ambiguous}
        if len(assumed) > 1 or (convention := assumed.pop()) is None:
            return Ambiguity(option, counts[ambiguous[0]].example)
    return (
        _number(counts, convention or "point")
        if kind == "number"
        else _moment(counts, convention or "day_first")
    )


def _number(counts: SpellingCounts, mark: str) -> ColumnFormat:
    other = "comma" if mark == "point" else "point"
    accepted = counts.keys() & {*NUMBERS, "huge", "not_finite"} - {other, f"{other}_whole"} or {"integer"}
    fractional = accepted & {mark, f"three_after_{mark}", "exponent", "not_finite"}
    type_ = "DOUBLE" if fractional else "DECIMAL(38, 0)" if "huge" in accepted else "BIGINT"
    examples = (counts[name].example for name in sorted(accepted & counts.keys() - {"not_finite"}))
    plain = "0123456789eE+-" + ("." if mark == "point" else "")
    note = None
    if unusual := next((text for text in examples if text.strip(plain)), None):
        digits = re.sub(
            rf"[^\deE+{'.' if mark == 'point' else ','}-]", "", re.sub(r"^[(−]|^(.*)-$", r"-\1", unusual)
        )
        note = f'has numbers like "{unusual}", which was read as {digits.replace(",", ".")}'
    if fractional and accepted & {"long", "huge"}:
        note = "mixes fractions with whole numbers of over 15 digits, whose last digits may be rounded"
    return ColumnFormat(type_, frozenset(accepted), mark, note)


def _moment(counts: SpellingCounts, order: str) -> ColumnFormat:
    accepted = counts.keys() & MOMENTS.keys()
    parts = {name.partition("+")[2] for name in accepted}
    type_ = "TIMESTAMPTZ" if "zone" in parts else "TIMESTAMP" if "time" in parts else "DATE"
    note = None
    if ambiguous := sorted(name for name in accepted if name.startswith("either_way")):
        note = f'has dates like "{counts[ambiguous[0]].example}", which were read {order.replace("_", " ")}'
    elif "zone" in parts and len(parts) > 1:
        note = "has times both with and without a zone. Those without were read as UTC"
    return ColumnFormat(type_, frozenset(accepted), order, note)


def count_spellings(
    connection: duckdb.DuckDBPyConnection, rows: str, positions: Sequence[int]
) -> dict[int, SpellingCounts]:
    """Count how the values of these columns are spelled."""
    found: dict[int, dict[str, SpellingCount]] = {at: {} for at in positions}
    if positions:
        texts = ", ".join(f"c{at}" for at in positions)
        query = f"""
            WITH cells AS (
                SELECT unnest({list(positions)}) AS position, unnest([{texts}]) AS text FROM ({rows})
            ), counted AS (
                SELECT position, {trimmed("text")} AS value, count(*) AS n
                FROM cells WHERE text IS NOT NULL GROUP BY ALL
            )
            SELECT position, {spelling_of("value")} AS spelling, sum(n), min(value)
            FROM counted GROUP BY ALL"""
        for at, spelling, count, example in connection.execute(query).fetchall():
            found[at][spelling] = SpellingCount(count, example[:80])
    return dict(found)


def choose_formats(
    columns: Sequence[RawColumn],
    column_counts: Mapping[int, SpellingCounts],
    options: ReadOptions,
    delimiters: set[str | None],
) -> dict[int, ColumnFormat | Ambiguity]:
    """Choose each column's format. A column that shows no convention takes that of the other columns."""
    configured: dict[str, str] = options.model_dump(include={"decimal", "date_order"}, exclude_none=True)
    defaults: dict[str, str] = {}
    for option, kind in (("decimal", "number"), ("date_order", "moment")):
        evidence: Counter[str] = Counter()
        for at, counts in column_counts.items():
            if columns[at].holds is not Holds.NUMBERS and _value_kind(counts, columns[at].holds) == kind:
                evidence.update(_count_conventions(counts, option))
        if len(evidence) == 1:
            defaults[option] = next(iter(evidence))
    # Semicolons are what spreadsheets write where the comma is the decimal mark, so there 1.234 may be 1234.
    if "decimal" not in defaults and ";" not in delimiters:
        defaults["three_after_point"] = "point"
        if delimiters == {","}:
            defaults["three_after_comma"] = "point"
    return {
        at: _choose_format(counts, columns[at].holds, configured, defaults)
        for at, counts in column_counts.items()
    }

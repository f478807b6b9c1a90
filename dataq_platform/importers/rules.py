"""Rules about one row's values, each as SQL and, where DataQ has one, as a kind of check."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import duckdb
import sqlglot
from sqlglot import exp

from dataq_platform.importers.source import UntranslatableError

_MOST_GROUPS = 1000

Check = dict[str, Any]
_ANYTHING = r"(?:.|\n)*"
# Unquoted, these call a function or are reserved, although sqlglot's tokenizer has no keyword for them.
_ALSO_RESERVED = {"user", "group", "order", "primary", "foreign", "check", "cast", "to", "both", "leading"}


class Rule(NamedTuple):
    failing: str
    """SQL that is true for a row that breaks the rule."""
    check: Check | None = None


def all_of(*conditions: str | None) -> str:
    given = [condition.strip() for condition in conditions if condition]
    return given[0] if len(given) == 1 else " AND ".join(map(enclosed, given))


def enclosed(sql: str) -> str:
    """Put users' SQL in parentheses, which a comment at its end must not hide."""
    sql = sql.strip().rstrip(";")
    return f"({sql}\n)" if "--" in sql else f"({sql})"


def any_broken(rules: Sequence[Rule]) -> Rule:
    if not rules:
        raise UntranslatableError("it does not say which values are valid")
    return rules[0] if len(rules) == 1 else Rule(" OR ".join(enclosed(rule.failing) for rule in rules))


def identifier(name: str, dialect: str) -> str:
    engine = sqlglot.Dialect.get_or_raise(dialect)
    reserved = name.upper() in engine.tokenizer_class.KEYWORDS or name in _ALSO_RESERVED
    reserved = reserved or name in sqlglot.Dialect.get_or_raise("duckdb").generator_class.RESERVED_KEYWORDS
    plain = re.fullmatch(r"[a-z_][a-z0-9_]*", name) and name not in engine.generator_class.RESERVED_KEYWORDS
    return exp.to_identifier(name, quoted=reserved or not plain).sql(dialect)


def literal(value: Any, dialect: str) -> str:
    if not isinstance(value, (str, int, float)):
        raise UntranslatableError(f"{value} is not a single value")
    return exp.convert(value).sql(dialect)


def whole_match(regex: str) -> str:
    """Return a regex that matches a whole text just when the given one matches somewhere in it."""
    if regex.count("(") + regex.count("[") > _MOST_GROUPS:
        raise UntranslatableError(f"its regex is past the limit of {_MOST_GROUPS:,} groups and classes")
    flags = found[0] if (found := re.match(r"\(\?[a-z]+\)", regex)) else ""
    body = regex[len(flags) :]
    outline = re.sub(r"\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]", "x", body)
    while (flat := re.sub(r"\([^()]*\)", "x", outline)) != outline:
        outline = flat
    simple = "|" not in outline and "m" not in flags
    before = "" if simple and outline.startswith("^") else _ANYTHING
    after = "" if simple and outline.endswith("$") else _ANYTHING
    return f"{flags}{before}(?:{body}){after}" if before or after else regex


@dataclass(frozen=True, slots=True)
class Value:
    """A column, or an expression in its place, which has no `name`."""

    sql: str
    dialect: str
    name: str | None = None

    def _rule(self, failing: str, kind: str, **keys: Any) -> Rule:
        given = {key: value for key, value in keys.items() if value is not None}
        return Rule(failing, {"kind": kind, "column": self.name, **given} if self.name else None)

    @property
    def present(self) -> str:
        return f"{self.sql} IS NOT NULL"

    @property
    def length(self) -> str:
        return exp.Length(this=exp.Var(this=self.sql)).sql(self.dialect)

    def is_in(self, values: Sequence[Any]) -> str:
        # With a NULL in the list, NOT IN would hold for no row.
        listed = ", ".join(literal(value, self.dialect) for value in values if value is not None)
        return f"{self.sql} IN ({listed})" if listed else "1 = 0"

    def has_match(self, regex: str) -> str:
        if self.dialect == "duckdb":
            try:
                duckdb.execute("SELECT regexp_matches('', ?)", [regex])
            except duckdb.Error as error:
                cause = str(error).partition("\n")[0].partition("Error: ")[2]
                raise UntranslatableError(f"DuckDB cannot run the regex {regex} ({cause})") from None
        if self.dialect == "snowflake":
            return f"REGEXP_INSTR({self.sql}, {literal(regex, self.dialect)}) > 0"
        if self.dialect == "postgres":  # There, \b is a backspace.
            regex = re.sub(r"\\.", lambda m: {r"\b": r"\y", r"\B": r"\Y"}.get(m[0], m[0]), regex)
        return exp.RegexpLike(this=exp.Var(this=self.sql), expression=exp.convert(regex)).sql(self.dialect)

    def not_null(self) -> Rule:
        return self._rule(f"{self.sql} IS NULL", "not_null")

    def among(self, values: Sequence[Any]) -> Rule:
        if not (listed := [value for value in values if value is not None]):
            return Rule(self.present)
        return self._rule(f"NOT ({self.is_in(listed)})", "accepted_values", values=listed)

    def matches(self, regex: str) -> Rule:
        return self._rule(f"NOT ({self.has_match(regex)})", "pattern", regex=whole_match(regex))

    def between(self, low: Any, high: Any, low_strict: bool = False, high_strict: bool = False) -> Rule:
        failing = self._beyond(self.sql, low, high, low_strict, high_strict)
        if (low_strict and low is not None) or (high_strict and high is not None):
            return Rule(failing)
        return self._rule(failing, "range", min=low, max=instant(high))

    def length_between(self, low: int | None, high: int | None) -> Rule:
        return self._rule(self._beyond(self.length, low, high), "length", min=low, max=high)

    def found_in(self, table: str, column: str, connection: str | None) -> Rule:
        other = f"referenced.{identifier(column, self.dialect)}"
        keys = f"SELECT {other} FROM {table} AS referenced WHERE {other} IS NOT NULL"
        to = {"connection": connection} if connection else {}
        failing = f"{self.present} AND {self.sql} NOT IN ({keys})"
        return self._rule(failing, "references", to=to | {"table": table, "column": column})

    def _beyond(
        self, value: str, low: Any, high: Any, low_strict: bool = False, high_strict: bool = False
    ) -> str:
        edges = (("<=" if low_strict else "<", low), (">=" if high_strict else ">", high))
        tests = [f"{value} {sign} {literal(edge, self.dialect)}" for sign, edge in edges if edge is not None]
        if not tests:
            raise UntranslatableError("it has no bounds")
        return " OR ".join(tests)


def instant(high: Any) -> Any:
    """DataQ reads a day as an upper bound as the whole day. The other tools read it as the day's start."""
    return f"{high}T00:00:00" if isinstance(high, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", high) else high

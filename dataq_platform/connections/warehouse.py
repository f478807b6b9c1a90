"""What the SQL warehouses share: three-part names, and regular expressions written for RE2."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlglot import exp

from dataq_platform.errors import InputError, NotFoundError, did_you_mean

LOOKUP_SECONDS = 120
_PART = r'"(?:[^"\0]|"")+"|`(?:[^`\0]|``)+`|[^".`\0]+'
_REGEX_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\(\?(?::|P?<\w+>)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Naming:
    """How an engine reads a table's name."""

    fold: Callable[[str], str]
    """What it does to a part that is not quoted."""
    database: str | None
    schema: str

    def table(self, text: str) -> tuple[str, str, str]:
        database, schema, name = self._complete(text, [self.database, self.schema], "database.schema.table")
        return database, schema, name

    def schema_of(self, text: str) -> tuple[str, str]:
        database, schema = self._complete(text, [self.database], "database.schema")
        return database, schema

    def spell(self, *parts: str) -> str:
        """Return the name that `table` reads as these parts."""
        plain = [re.fullmatch(r"\w+", part) and self.fold(part) == part for part in parts]
        return ".".join(
            p if ok else '"' + p.replace('"', '""') + '"' for p, ok in zip(parts, plain, strict=True)
        )

    def _complete(self, text: str, defaults: Sequence[str | None], form: str) -> list[str]:
        parts = [self._part(part) for part in re.findall(_PART, text)]
        missing = len(defaults) + 1 - len(parts)
        if (
            not re.fullmatch(rf"(?:{_PART})(?:\.(?:{_PART}))*", text)
            or missing < 0
            or None in defaults[:missing]
        ):
            raise InputError(f'"{text}" is not a full name. Write {form}, or give the connection defaults.')
        return [self._part(part) for part in defaults[:missing] if part] + parts

    def _part(self, part: str) -> str:
        return part[1:-1].replace(part[0] * 2, part[0]) if part[0] in '"`' else self.fold(part.strip())


def table_of(*parts: str) -> exp.Table:
    """Return `[[database.]schema.]table`, quoted."""
    return exp.Table(
        **dict(
            zip(("this", "db", "catalog"), (exp.to_identifier(p, True) for p in parts[::-1]), strict=False)
        )
    )


def no_table(engine: str, name: str, known: Sequence[str]) -> NotFoundError:
    return NotFoundError(
        f"{engine} has no table {name} that this user may see.{did_you_mean(name, known, 0.9)}"
    )


def respell_regex(regex: str, tokens: dict[str, str], group: str) -> str:
    """Replace escapes outside character classes, and open every named or non-capturing group with `group`."""
    return _REGEX_TOKEN.sub(lambda m: group if m[0][0] == "(" else tokens.get(m[0], m[0]), regex)


def leading_flags(regex: str) -> tuple[str, str]:
    """Split `(?i)abc` into its flags and the rest."""
    found = re.match(r"\(\?([is]+)\)", regex)
    return (found[1], regex[found.end() :]) if found else ("", regex)

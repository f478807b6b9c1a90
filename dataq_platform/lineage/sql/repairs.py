"""Rewrites of valid SQL that sqlglot rejects. None of them changes the lineage."""

import re
from collections.abc import Iterable

from dataq_platform.lineage.sql.tokens import Tokens

NAME = r"\S+(?: \. \S+)*"
GROUP = r"\((?: [^() ]+| \((?: [^() ]+)* \))* \)"
_TYPED = "INTERVAL|DATE|TIME|TIMESTAMP|TIMESTAMPTZ|ZONE|UUID|JSONB?|TEXT|NUMERIC"

Rewrites = list[tuple[re.Pattern[str], str]]


def patterns(rewrites: Iterable[tuple[str, str]]) -> Rewrites:
    """Each pattern is matched against the statement's words, joined by spaces. Its group is replaced."""
    return [(re.compile(rf"(?<!\S){pattern}(?!\S)"), replacement) for pattern, replacement in rewrites]


_REWRITES = patterns(
    (
        (r"(WITH (?:NO )?DATA|WITH NO SCHEMA BINDING|WITH READ ONLY|WITH (?:\S+ )?CHECK OPTION)", ""),
        (r"(WITH SCHEMA EVOLUTION|OVERRIDING \S+ VALUE)", ""),
        (
            r"((?:LOG ERRORS|DISTRIBUTED (?:BY|RANDOMLY|REPLICATED)|WHERE CURRENT OF)(?: \S+)*)$",
            "",
        ),
        (r"(RETURN(?:ING)? (?:\S+ )+?INTO(?: \S+)*)$", ""),
        (rf"(OPTION {GROUP})", ""),
        (rf"(?:INSERT|UPDATE|DELETE|MERGE) (TOP {GROUP}(?: PERCENT)?)", ""),
        (r"(?:INSERT|UPDATE|DELETE)((?: (?:LOW_PRIORITY|HIGH_PRIORITY|DELAYED|QUICK|IGNORE))+)", ""),
        (r"UPDATE (OR (?:REPLACE|IGNORE|ABORT|FAIL|ROLLBACK))", ""),
        (r"^DELETE (\*) FROM", ""),
        (rf"(?:FROM|JOIN) {NAME} (WITH {GROUP})", ""),
        (rf"(?:FROM|JOIN|UPDATE|USING|MERGE INTO|,) {NAME} ((?:SUB)?PARTITION (?:FOR )?\( [^()=]+ \))", ""),
        (rf"(WITH XMLNAMESPACES {GROUP} ,)", "WITH"),
        (rf"(WITH XMLNAMESPACES {GROUP})", ""),
        (r"(USING [<>])", ""),
        (rf"(PARTITION BY {GROUP}) (?:LEFT|RIGHT|ON)", ""),
        (r"(?:TRY_)?PARSE \( (?:\S+ ){1,12}?(USING ') \)", ""),
        (r"(BY POSITION|BY TARGET|ALL BY NAME|SKIP LOCKED|LOCK IN SHARE MODE)", ""),
        (r"(SEARCH (?:DEPTH|BREADTH) FIRST BY (?:\S+ ){1,100}?SET \S+)", ""),
        (r"\) (CYCLE (?:\S+ ){1,100}?SET \S+(?: TO \S+ DEFAULT \S+)?(?: USING \S+)?)", ""),
        (r"^MERGE .* (REMOVE DUPLICATES)$", "WHEN MATCHED THEN UPDATE SET *"),
        (rf"INSERT (?:INTO )?(?:[#@] )?{NAME} (WITH {GROUP})", ""),
        (r"[^] ] (: \d+)", "NULL"),
        (r"(ORDER SIBLINGS BY)", "ORDER BY"),
        (rf"(AS OF (?:SCN|TIMESTAMP) (?:{GROUP}|\S+(?: {GROUP})?(?: - INTERVAL \S+ \S+| - \S+)?))", ""),
        (r"(?:FROM|JOIN) (STREAM) [^( ]\S*", ""),
        (r"INSERT (?:ALL |FIRST )?(DEFAULT VALUES)", "VALUES (NULL)"),
        # Each search ends at the next UPDATE, or many of them would take quadratic time.
        (rf"UPDATE {NAME} (?:\S+ )?SET (?:(?! UPDATE ).)*? (DELETE WHERE)", "AND"),
        (r"UPDATE SET (?>(?:(?!WHEN | UPDATE ).)*?WHERE )(?:(?! UPDATE ).)*? (DELETE WHERE)", "AND"),
        (r"UPDATE SET (?:(?! UPDATE ).)*? (DELETE) WHERE", ""),
        (r"(BULK COLLECT INTO|INTO STRICT)", "INTO"),
        (rf"(INTO (?:: |@ )?{NAME}(?: , (?:: |@ )?{NAME})+) FROM", ""),
        (r"(INTO (?::|@) \S+(?: , (?::|@) \S+)*)$", ""),
        # pg_stat_statements puts a parameter where the grammar wants a literal.
        (rf"(?:{_TYPED}) (\$ \d+|\?)", "'1'"),
        (r"(\( \. \. \. \))", "(NULL)"),
    )
)


def repair(statement: Tokens) -> Tokens:
    """Drop or simplify every clause that is known to make sqlglot fail."""
    return rewritten(_plain_json_tables(_explicit_unnests(statement)), _REWRITES)


def rewritten(statement: Tokens, rewrites: Rewrites) -> Tokens:
    text = " ".join(statement.words)
    for pattern, replacement in rewrites:
        matches = list(pattern.finditer(text))
        if matches:
            statement = _replaced(statement, matches, replacement)
            text = " ".join(statement.words)
    return statement


def _replaced(statement: Tokens, matches: list[re.Match[str]], replacement: str) -> Tokens:
    spans = iter(match.span(1) for match in matches)
    start, end = next(spans)
    result, offset, kept = statement[:0], 0, 0
    for position, word in enumerate(statement.words):
        if start <= offset < end:
            result += statement[kept:position]
            kept = position + 1
            if offset + len(word) >= end:
                result += replacement
                start, end = next(spans, (-1, -1))
        offset += len(word) + 1
    return result + statement[kept:]


def _explicit_unnests(statement: Tokens) -> Tokens:
    """Turn `t.items i WITH OFFSET` into `UNNEST(t.items) i WITH OFFSET`."""
    for position in reversed(range(len(statement))):
        if statement.at(position, "WITH", "OFFSET"):
            start = position
            while statement.word(start - 1) not in (",", "JOIN", "FROM", ")", ""):
                start -= 1
            if statement.word(start - 1) != ")" and statement.word(start + 1) == ".":
                end = statement.path(start)[1]
                statement = statement[:start] + "UNNEST(" + statement[start:end] + ")" + statement[end:]
    return statement


def _plain_json_tables(statement: Tokens) -> Tokens:
    """Reduce JSON_TABLE to its document and its columns' names."""
    for call in reversed(range(len(statement))):
        if statement.words[call] == "JSON_TABLE" and statement.word(call + 1) == "(":
            arguments = statement.inside(call + 1)
            document = arguments[: arguments.find({",", "FORMAT", "COLUMNS"})]
            plain = statement[: call + 2] + document + ", '$' COLUMNS ("
            for name in _json_columns(arguments):
                plain = plain + name + "INT PATH '$',"
            statement = plain[:-1] + ")" + statement[call + 2 + len(arguments) :]
    return statement


def _json_columns(clause: Tokens) -> list[Tokens]:
    opening = clause.find({"COLUMNS"}) + 1
    entries = clause.inside(opening).entries() if clause.word(opening) == "(" else []
    return [name for e in entries for name in (_json_columns(e) if e.word(0) == "NESTED" else [e[:1]])]


def plain_assignments(statement: Tokens) -> Tokens:
    """Turn `a += b` into `a = a + b`."""
    for position in reversed(range(2, len(statement))):
        if statement.words[position] == "=" and statement.words[position - 1] in (
            "+",
            "-",
            "*",
            "/",
            "%",
            "&",
            "|",
            "^",
        ):
            start = position - 2
            while statement.word(start - 1) in (".", "@"):
                start -= 2 if statement.word(start - 1) == "." else 1
            operand = statement[start:position]
            clause = statement.find({"SET"})
            if len(operand) == 2 and statement.word(clause - 2) in ("UPDATE", "."):
                # The column is the target's, which a bare name in a join would not show.
                operand = statement[clause - 1 : clause] + "." + operand
            statement = statement[: position - 1] + "=" + operand + statement[position + 1 :]
    return statement

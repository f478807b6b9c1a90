"""Users' SQL. It is refused unless it only reads. Then it runs as typed, with column names spelled as the
table has them.
"""

import re
from collections.abc import Sequence

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from dataq_platform.checks.names import match_column
from dataq_platform.checks.sql import ref
from dataq_platform.connections.columns import Column
from dataq_platform.connections.dialect import Dialect
from dataq_platform.errors import InputError, did_you_mean
from dataq_platform.lake import guard

TARGET = "dataq_target"
_WRITES = (exp.DML, exp.DDL, exp.Into, exp.Lock, exp.Command, exp.NextValueFor)
_EFFECTS = re.compile(
    r"pg_(?!typeof|input_is_valid|column_size)\w+|lo_\w+|dblink\w*|set_config|nextval|setval|\w+_to_xml\w*"
    r"|ts_stat|ts_rewrite|system\$\w+|identifier|read_\w+|reflect|try_reflect|java_method|secret|try_secret"
    r"|http_request"
)
# SQL with no comments, escapes or odd quotes. All parsers read it alike, so sqlglot's verdict can be trusted.
_PLAIN = re.compile(r"""(?:[\w <>=!+.,()%]|\*(?!/)|/(?![*/])|-(?!-)|'[\w :.%@-]*'|"[\w ]+")*+""", re.ASCII)
# Expressions that give the same answer for the same row at any time. Only these are cached.
_STABLE = (
    *(exp.Column, exp.Identifier, exp.Literal, exp.Boolean, exp.Null, exp.Paren, exp.Not, exp.Neg, exp.Var),
    *(exp.And, exp.Or, exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.NullSafeEQ, exp.NullSafeNEQ),
    *(
        exp.Is,
        exp.In,
        exp.Between,
        exp.Like,
        exp.ILike,
        exp.Add,
        exp.Sub,
        exp.Mul,
        exp.Div,
        exp.Mod,
        exp.DPipe,
    ),
    *(exp.Case, exp.If, exp.Coalesce, exp.Nullif, exp.Cast, exp.DataType, exp.DataTypeParam, exp.Interval),
    *(exp.Abs, exp.Round, exp.Floor, exp.Ceil, exp.Length, exp.Lower, exp.Upper, exp.Trim, exp.Substring),
    *(exp.Greatest, exp.Least, exp.Extract, exp.Year, exp.Month, exp.Day, exp.RegexpLike, exp.StartsWith),
)


def condition(text: str, columns: Sequence[Column], dialect: Dialect) -> exp.Expr:
    """Return a user's condition as one SQL node. Its `meta` has the `columns` that it reads, and whether it
    is `stable`.
    """
    text = text.strip().rstrip(";")
    tree = _parse(text, dialect)
    if tree:
        _check_is_about_a_row(tree)
    if tree and not tree.find(exp.Query, exp.Lambda, exp.Comprehension):
        for node in tree.find_all(exp.Column):
            is_unknown = not node.table and not match_column(node.name, columns)
            if is_unknown and (hint := did_you_mean(node.name, (column.name for column in columns))):
                raise InputError(f'There is no column "{node.name}".{hint}')
    text, read, complete = _respell(text, tree, columns, dialect)
    stable = tree is not None and complete and all(isinstance(node, _STABLE) for node in tree.walk())
    if not dialect.runs_in_process:
        _check_reads_only(tree, dialect)
    elif not (stable and _PLAIN.fullmatch(text)):
        guard.check_condition(text)
    leaf = exp.Paren(this=exp.Var(this=f"{text}\n" if re.search("--|//|#", text) else text))
    leaf.meta.update(columns=read, stable=stable)
    return leaf


def plain_columns(text: str, dialect: Dialect) -> list[str]:
    """Return the names in a condition that can only be columns of its table."""
    try:
        tree = _parse(text, dialect)
    except InputError:  # Running it gives the error.
        return []
    if not tree or tree.find(exp.Query, exp.Lambda, exp.Comprehension):
        return []
    return [node.name for node in tree.find_all(exp.Column) if not node.table]


def query(text: str, target: exp.Query, columns: Sequence[Column], dialect: Dialect) -> exp.Table:
    """Return a query, with `{table}` standing for the target's rows, as something to select from."""
    text = re.sub(r"\{\{\s*table\s*\}\}|\{table\}", TARGET, text).strip().rstrip(";")
    tree = _parse(text, dialect)
    alone = tree is not None and all(table.name == TARGET for table in tree.find_all(exp.Table))
    text, read, _ = _respell(text, tree, columns, dialect, rewrite=alone)
    if dialect.runs_in_process:
        text = guard.check_query(text)
    else:
        _check_reads_only(tree, dialect)
        if not isinstance(tree, exp.Query):
            raise InputError("The query must be one SELECT, which only reads.")
    sql = f"(WITH {TARGET} AS ({dialect.sql(target)}) SELECT * FROM ({text}\n) AS dataq_query)"
    leaf = exp.Table(this=exp.Var(this=sql))
    leaf.meta.update(columns=read, stable=False)
    return leaf


def _parse(text: str, dialect: Dialect) -> exp.Expr | None:
    """Return sqlglot's tree. For DuckDB a failure gives None, since DuckDB's own parser has the last word."""
    if len(text) > guard.MAX_CHARACTERS:
        raise InputError(f"SQL is limited to {guard.MAX_CHARACTERS:,} characters.")
    try:
        trees = sqlglot.parse(text, read=dialect.name)
    except (SqlglotError, RecursionError) as error:
        if dialect.runs_in_process:
            return None
        cause = re.sub(r"\x1b\[\d+m", "", str(error)).partition("\n")[0]
        raise InputError(f"The SQL cannot be read: {cause}") from None
    return trees[0] if len(trees) == 1 else None


def _respell(
    text: str, tree: exp.Expr | None, columns: Sequence[Column], dialect: Dialect, *, rewrite: bool = True
) -> tuple[str, tuple[str, ...], bool]:
    """Return the text with columns spelled as the table has them, those columns, and if all were found."""
    if tree is None:
        return text, (), False
    _check_means_what_it_seems(text, columns, dialect)
    own = {node.alias.casefold() for node in tree.find_all(exp.Alias)}
    rewrite = rewrite and not (tree.find(exp.Query) and not isinstance(tree, exp.Query))
    read, edits, complete = {}, {}, True
    for node in tree.find_all(exp.Column):
        # In `a.b`, `a` is a struct column or else a table.
        parts = [part for part in node.parts if isinstance(part, exp.Identifier)]
        found = ((part, match_column(part.name, columns)) for part in parts[:1] + parts[-1:])
        part, column = next((pair for pair in found if pair[1]), (None, None))
        if part is None or column is None:
            complete = False
            continue
        read[column.name] = True
        if rewrite and part.name != column.name and "start" in part.meta and part.name.casefold() not in own:
            edits[part.meta["start"]] = part.meta["end"] + 1, dialect.sql(ref(column.name))
    for start, (end, spelling) in sorted(edits.items(), reverse=True):
        text = text[:start] + spelling + text[end:]
    return text, tuple(read), complete


def _check_means_what_it_seems(text: str, columns: Sequence[Column], dialect: Dialect) -> None:
    if dialect.name == "mysql" and re.search(r"/\*M?!", text):
        raise InputError(
            "The SQL may not have a comment that starts with /*!, since MySQL runs what is in it."
        )
    # In MySQL and BigQuery, `"total" IS NOT NULL` is true of every row.
    for token in sqlglot.tokenize(text, dialect.name) if '"' in text else ():
        is_text = token.token_type is sqlglot.TokenType.STRING and text[token.start] == '"'
        if is_text and any(column.name.casefold() == token.text.casefold() for column in columns):
            raise InputError(
                f"Here \"{token.text}\" is text. Write `{token.text}` for the column, or '{token.text}' for the text."
            )


def _check_is_about_a_row(tree: exp.Expr) -> None:
    # DuckDB takes any number but 0 as true, so `total - paid` would pass just the rows that are wrong.
    if isinstance(tree.unnest(), (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Abs, exp.Length)):
        raise InputError("The condition is a number, not true or false. Compare it, as in `a - b = 0`.")
    across_rows = tree.find_all(exp.Window, exp.Count, exp.Sum, exp.Avg, exp.Median, exp.Stddev)
    if any(not node.find_ancestor(exp.Query) for node in across_rows):
        raise InputError(
            'A condition sees one row at a time. For aggregates and windows, use kind "statistic" or "sql".'
        )


def _check_reads_only(tree: exp.Expr | None, dialect: Dialect) -> None:
    if not isinstance(tree, (exp.Query, exp.Condition)) or tree.find(*_WRITES):
        raise InputError("The SQL must be one SELECT or condition, which only reads.")
    for function in tree.find_all(exp.Func):
        name = (function.name if isinstance(function, exp.Anonymous) else function.sql_name()).lower()
        if _EFFECTS.fullmatch(name) or re.fullmatch(dialect.refused_functions or _EFFECTS, name):
            raise InputError(f"The SQL may read only tables, so it cannot call {name}().")
    for table in tree.find_all(exp.Table):
        if table.db.lower() in dialect.state_schemas:
            raise InputError(
                f"The SQL may read only tables, and {table.db}.{table.name} is DataQ's own state."
            )

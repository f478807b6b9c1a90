"""Rules about a table's columns that the kind `schema` cannot state, as SQL over the engine's list of them."""

import re
from collections.abc import Mapping, Sequence

from dataq_platform.importers.rules import Check, literal
from dataq_platform.importers.source import UntranslatableError
from dataq_platform.importers.translation import Suite

LISTING_DIALECTS = ("duckdb", "postgres")
# The first names of each type are those that DuckDB and Postgres report. The rest are from pandas and Spark.
_TYPES = (
    ("tinyint", "byte"),
    ("smallint", "int2", "int16", "short"),
    ("integer", "int", "int4", "int32"),
    ("bigint", "int8", "int64", "long"),
    ("float", "real", "float4", "float32"),
    ("double", "double precision", "float8", "float64"),
    ("decimal", "numeric"),
    ("varchar", "character varying", "text", "string", "str", "object", "object_"),
    ("boolean", "bool"),
    ("timestamp", "timestamp without time zone", "timestamp_ns", "datetime", "datetime64"),
    ("timestamp with time zone", "timestamptz"),
    ("time", "time without time zone"),
    ("character", "char", "bpchar"),
)


def listing(suite: Suite) -> str:
    """Return a query of each column's `column_name` and `data_type`, in lower case, and `place`, from 0."""
    if suite.dialect not in LISTING_DIALECTS:
        raise UntranslatableError("rules on the order, type or absence of columns need DuckDB or Postgres")
    if suite.dialect == "duckdb":
        kind, order, source = "split_part(column_type, '(', 1)", "", "(DESCRIBE SELECT * FROM {table})"
    elif suite.patterns:
        raise UntranslatableError("in Postgres, a rule on columns needs one table, not a pattern")
    else:
        # information_schema lacks materialized views, and would list nothing for a table that it cannot find.
        kind, order = "data_type", "ORDER BY attnum"
        source = (
            "(SELECT attnum, attname AS column_name, CASE typtype WHEN 'e' THEN 'enum' "
            "ELSE format_type(COALESCE(NULLIF(typbasetype, 0), atttypid), NULL) END AS data_type "
            "FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid "
            f"WHERE attrelid = CAST({literal(suite.table, 'postgres')} AS regclass) AND attnum > 0) AS attributes"
        )
    return (
        f"(SELECT LOWER(column_name) AS column_name, LOWER({kind}) AS data_type, "
        f"ROW_NUMBER() OVER ({order}) - 1 AS place FROM {source}) AS actual"
    )


def required(suite: Suite, columns: Mapping[str, str | None]) -> Check:
    """The columns must exist, and meet their conditions on `data_type` and `place`."""
    if suite.dialect not in LISTING_DIALECTS and not any(columns.values()):
        names = ", ".join(suite.column(name).sql for name in columns)
        return {"kind": "sql", "query": f"SELECT {names} FROM {{table}} WHERE 1 = 0"}
    names = ", ".join(f"({_name(name)})" for name in columns)
    tests = "".join(f"\n  WHEN {_name(name)} THEN {test}" for name, test in columns.items() if test)
    where = f"\nWHERE CASE column_name{tests}\n  ELSE TRUE END" if tests else ""
    query = f"SELECT * FROM (VALUES {names}) AS expected (column_name)\nEXCEPT SELECT column_name FROM {listing(suite)}"
    return {"kind": "sql", "query": query + where}


def forbidden(suite: Suite, regexes: Sequence[str]) -> Check:
    test = " OR ".join(suite.column("column_name").has_match(f"(?i){regex}") for regex in regexes)
    return {"kind": "sql", "query": f"SELECT column_name FROM {listing(suite)} WHERE {test}"}


def in_order(suite: Suite, names: Sequence[str]) -> Check:
    """Those of the columns that exist must be in this order, whatever is between them."""
    ranks = " ".join(f"WHEN {_name(name)} THEN {rank}" for rank, name in enumerate(names))
    wanted = f"SELECT column_name, place, CASE column_name {ranks} END AS wanted FROM {listing(suite)}"
    steps = (
        f"SELECT *, LAG(wanted) OVER (ORDER BY place) AS earlier FROM ({wanted}) AS listed WHERE wanted >= 0"
    )
    return {"kind": "sql", "query": f"SELECT column_name FROM ({steps}) AS steps WHERE wanted < earlier"}


def has_type(suite: Suite, *types: str) -> str:
    """Return the condition that a column is of one of the types, under any of their names."""
    names: dict[str, None] = {}
    for given in types:
        name = re.sub(r"(?<!\s)\s*\([^()]*\)|\[[nmu]?s\]$|type(\(\))?$", "", given.strip().lower())
        if re.search(r"\(\s*\d", given):
            suite.note(f"the size in the type {given} is not checked")
        if suite.dialect == "postgres" and name == "float":
            name = "double"
        names |= dict.fromkeys(next((group[:3] for group in _TYPES if name in group), (name,)))
    return suite.column("data_type").is_in(list(names))


def _name(name: str) -> str:
    return literal(name.lower(), "duckdb")

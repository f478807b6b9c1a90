"""Conditions as Polars expressions, where Polars is sure to agree with DuckDB. Both sort NaN above every number."""

import operator
from collections.abc import Mapping
from typing import Any

import polars as pl
import sqlglot
from sqlglot import exp

from dataq_platform.connections.dialect import is_cast

_COMPARISONS: dict[type[exp.Expr], Any] = {
    exp.EQ: operator.eq,
    exp.NEQ: operator.ne,
    exp.LT: operator.lt,
    exp.LTE: operator.le,
    exp.GT: operator.gt,
    exp.GTE: operator.ge,
}
_INTEGERS = (pl.Int8, pl.Int16, pl.Int32, pl.Int64)
_MOST_DIGITS = 15
"""A whole number this short is exact as a float too."""


class UnsureError(Exception):
    """The two engines might differ on this."""


def column(name: str) -> pl.Expr:
    """Return exactly this column. Polars reads `*`, and a name between `^` and `$`, as a pattern."""
    is_pattern = name == "*" or (name.startswith("^") and name.endswith("$"))
    return pl.col("^" + "".join(f"\\x{{{ord(c):x}}}" for c in name) + "$" if is_pattern else name)


def condition(node: exp.Expr, schema: Mapping[str, Any]) -> pl.Expr:
    match node:
        case exp.Paren(this=exp.Var() as written):  # A user's condition, which has been parsed before.
            return condition(sqlglot.parse_one(written.name, read="duckdb"), schema)
        case exp.Paren():
            return condition(node.this, schema)
        case exp.Not():
            return ~condition(node.this, schema)
        case exp.And() | exp.Or():
            join = operator.and_ if isinstance(node, exp.And) else operator.or_
            joined: pl.Expr = join(condition(node.this, schema), condition(node.expression, schema))
            return joined
        case exp.Between() if not node.args.get("symmetric"):
            low = _compare(operator.ge, node.this, node.args["low"], schema)
            return low & _compare(operator.le, node.this, node.args["high"], schema)
        case exp.Anonymous(this="isnan"):
            return floats(node.expressions[0], schema).is_nan()
    if type(node) in _COMPARISONS:
        return _compare(_COMPARISONS[type(node)], node.this, node.expression, schema)
    raise UnsureError


def floats(node: exp.Expr, schema: Mapping[str, Any]) -> pl.Expr:
    """Return a column of eight-byte floats."""
    if _type(node, schema) != pl.Float64:
        raise UnsureError
    return column(node.name)


def _compare(compare: Any, left: exp.Expr, right: exp.Expr, schema: Mapping[str, Any]) -> pl.Expr:
    own = _type(left, schema)
    number = right.this if isinstance(right, exp.Neg) else right
    if own.is_numeric() and number.is_number and number.name.isdecimal() and len(number.name) <= _MOST_DIGITS:
        other = pl.lit(int(right.to_py()), pl.Int64)
    elif own == pl.Float64 and is_cast(right, exp.Literal, "DOUBLE") and "_" not in right.this.name:
        other = pl.lit(float(right.this.name), pl.Float64)
    elif own == _type(right, schema):
        other = column(right.name)
    else:
        raise UnsureError
    compared: pl.Expr = compare(column(left.name), other)
    return compared


def _type(node: exp.Expr, schema: Mapping[str, Any]) -> Any:
    found = schema.get(node.name) if isinstance(node, exp.Column) and not node.table else None
    if found is None or found not in (*_INTEGERS, pl.Float64, pl.Date, pl.Datetime("us")):
        raise UnsureError
    return found

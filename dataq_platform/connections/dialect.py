"""The few expressions that engines spell or mean differently."""

from sqlglot import exp

from dataq_platform.connections.columns import Column, Family


def call(function: str, *arguments: exp.Expr) -> exp.Expr:
    """Return a call that is written as given, which sqlglot does not translate."""
    return exp.Anonymous(this=function, expressions=list(arguments))


def cast(value: exp.Expr, to: str) -> exp.Expr:
    """Return a cast to a type in sqlglot's own spelling."""
    return exp.Cast(this=value, to=exp.DataType.build(to))


class Dialect:
    """Defaults that sqlglot translates for most engines. An engine overrides what it gets wrong."""

    def __init__(self, name: str) -> None:
        self.name = name
        """sqlglot's name for the dialect."""

    def is_nan(self, value: exp.Expr) -> exp.Expr:
        # DuckDB, Postgres, Snowflake and Spark all take NaN to equal itself.
        return exp.EQ(this=value, expression=cast(exp.Literal.string("NaN"), "DOUBLE"))

    def full_match(self, text: exp.Expr, regex: str) -> exp.Expr:
        """Whether the whole text matches. A trailing newline must not slip past `$`."""
        return exp.RegexpLike(this=text, expression=exp.Literal.string(f"^(?:{regex})$"))

    def as_text(self, value: exp.Expr) -> exp.Expr:
        return cast(value, "TEXT")

    def try_cast(self, text: exp.Expr, to: str) -> exp.Expr:
        """Read text as `DOUBLE` or `TIMESTAMPTZ`, giving NULL where it is not one."""
        return exp.TryCast(this=text, to=exp.DataType.build(to))

    def float_literal(self, digits: str, column: Column) -> exp.Expr:
        """Return a number at the column's precision, so that a four-byte 0.1 equals `0.1`."""
        single = column.type.lower() in ("real", "float4") or (
            column.type.lower() == "float" and self.name != "snowflake"
        )
        return cast(
            exp.Literal.string(digits), "FLOAT" if single and abs(float(digits)) < 3.4e38 else "DOUBLE"
        )

    def length(self, value: exp.Expr, family: Family) -> exp.Expr:
        """Characters of text, bytes of binary, or elements of a list."""
        return exp.ArraySize(this=value) if family is Family.LIST else exp.Length(this=value)

    def count_if(self, condition: exp.Expr) -> exp.Expr:
        return exp.Count(this=exp.Case(ifs=[exp.If(this=condition, true=exp.Literal.number(1))]))

    def float_sum(self, value: exp.Expr) -> exp.Expr:
        return exp.Sum(this=cast(value, "DOUBLE"))

    def median(self, value: exp.Expr) -> exp.Expr:
        """The exact median, halfway between the middle two of an even count."""
        return exp.Median(this=value)

    def stddev(self, value: exp.Expr) -> exp.Expr:
        return exp.StddevSamp(this=value)

    def truncate(self, moment: exp.Expr, unit: str) -> exp.Expr:
        """Round a date or timestamp down to its `day` or `hour`."""
        return call("date_trunc", exp.Literal.string(unit), moment)

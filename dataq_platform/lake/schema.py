"""The rules for a table's columns: which types the lake stores, and how a write may change them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import duckdb
from duckdb import sqltypes
from duckdb.sqltypes import DuckDBPyType as Type

from dataq_platform.errors import InputError
from dataq_platform.lake.names import fold

_BITS = {"tinyint": 8, "smallint": 16, "integer": 32, "bigint": 64}
_RANGES = {name: (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for name, bits in _BITS.items()}
_RANGES |= {f"u{name}": (0, 2**bits - 1) for name, bits in _BITS.items()}
_EXACT_IN = {"float": 2**24, "double": 2**53}
_NUMBERS = {*_RANGES, *_EXACT_IN, "decimal"}
_CLOCKS = ("timestamp_s", "timestamp_ms", "timestamp", "timestamp_ns")
_PLAIN = {
    *_NUMBERS,
    *_CLOCKS,
    "boolean",
    "varchar",
    "blob",
    "uuid",
    "date",
    "time",
    "timestamp with time zone",
    "null",
}
_NESTED = ("list", "struct", "map")
# DuckLake reads these from a file as its own bookkeeping.
_RESERVED = "_ducklake_internal_"


@dataclass(frozen=True, slots=True)
class Column:
    """One column of the table as a write leaves it."""

    name: str
    type: Type
    incoming: Type
    stored: Type | None


def unstorable(column: str, type_: str, advice: str) -> InputError:
    return InputError(f'column "{column}" holds {type_}, which the lake cannot store faithfully. {advice}')


def check_names(names: Sequence[str], inside: str | None = None) -> None:
    what = f'column "{inside}": field' if inside else "column"
    if not names:
        raise InputError("the data has no columns.")
    seen: dict[str, str] = {}
    for name in names:
        if not name or "\0" in name or fold(name).startswith(_RESERVED):
            raise InputError(f"{what} {name!r} needs another name.")
        if fold(name) in seen:
            raise InputError(
                f'{what}s "{seen[fold(name)]}" and "{name}" are one name to the lake, which ignores case. '
                "Rename one."
            )
        seen[fold(name)] = name


def storable(type_: Type, column: str) -> Type:
    """Return the type in which the lake keeps such values. A type that says only NULL is left open."""
    kind = _kind(type_)
    if kind in ("hugeint", "uhugeint"):  # Every sum of integers is one, and Parquet would get it as a double.
        return duckdb.decimal_type(38, 0)
    if kind == "enum":
        return sqltypes.VARCHAR
    if kind == "array":
        return duckdb.list_type(storable(_parts(type_)["child"], column))
    if kind in _NESTED:
        if kind == "struct":
            check_names([name for name, _ in type_.children], inside=column)
        return _built(kind, {name: storable(part, column) for name, part in _parts(type_).items()})
    if kind not in _PLAIN:
        advice = (
            "Store a number of seconds or microseconds." if kind == "interval" else "Cast it to another type."
        )
        raise unstorable(column, str(type_), advice)
    return type_


def plan_columns(
    stored: Mapping[str, Type], incoming: Mapping[str, Type], blank: Sequence[str] = ()
) -> list[Column]:
    """Return the columns that hold both the stored and the new rows. Those in `blank` have only NULLs so far."""
    arriving = {fold(name): type_ for name, type_ in incoming.items()}
    way_out = "To change the table's shape, replace all of it with dataq/allow_schema_change set."
    planned = []
    for name, old in stored.items():
        if (new := arriving.pop(fold(name), None)) is None:
            raise InputError(f'column "{name}" is in the table but not in the data. {way_out}')
        wanted = storable(new, name)
        type_ = common_type(old, wanted) or (settled(wanted) if name in blank else None)
        if type_ is None:
            raise InputError(
                f'column "{name}" is {old} in the table but {new} in the data. Cast it. {way_out}'
            )
        planned.append(Column(name, type_, new, old))
    added = [(name, new) for name, new in incoming.items() if fold(name) in arriving]
    return planned + [Column(name, settled(storable(new, name)), new, None) for name, new in added]


def common_type(old: Type, new: Type) -> Type | None:
    """Return the stored type, or a wider one that keeps every stored value. New values are checked one by one."""
    was, now = _kind(old), _kind(new)
    if now == "null" or str(old) == str(new):
        return old
    if was == now and was in _NESTED:
        arriving = {fold(name): (name, part) for name, part in _parts(new).items()}
        parts = {}
        for name, part in _parts(old).items():
            found = arriving.pop(fold(name), None)
            if found is None or (both := common_type(part, found[1])) is None:
                return None
            parts[name] = both
        return _built(was, parts | {name: settled(part) for name, part in arriving.values()})
    if was in _NUMBERS and now in _NUMBERS:
        return _wider_number(old, new)
    if was in _CLOCKS and now in _CLOCKS:
        # Nanoseconds do not reach every year that the table may hold.
        return max(
            old, sqltypes.TIMESTAMP if now == "timestamp_ns" else new, key=lambda t: _CLOCKS.index(t.id)
        )
    return old if {was, now} <= {"varchar", "uuid"} else None


def _wider_number(old: Type, new: Type) -> Type:
    if old.id == new.id == "decimal":
        sizes: list[Any] = [dict(type_.children) for type_ in (old, new)]
        scale = max(size["scale"] for size in sizes)
        digits = scale + max(size["precision"] - size["scale"] for size in sizes)
        return duckdb.decimal_type(digits, scale) if digits <= 38 else old
    if old.id in _RANGES and new.id in _RANGES:
        (low, high), (new_low, new_high) = _RANGES[old.id], _RANGES[new.id]
        return new if new_low <= low and high <= new_high else old
    if old.id in _RANGES and new.id in _EXACT_IN:
        return new if _RANGES[old.id][1] <= _EXACT_IN[new.id] else old
    return new if (old.id, new.id) == ("float", "double") else old


def settled(type_: Type) -> Type:
    """Settle a type that says only NULL, as DuckDB does."""
    if (kind := _kind(type_)) in _NESTED:
        return _built(kind, {name: settled(part) for name, part in _parts(type_).items()})
    return sqltypes.INTEGER if kind == "null" else type_


def _kind(type_: Type) -> str:
    return str(type_.id).strip('"')


def _parts(type_: Type) -> dict[str, Any]:
    return dict(type_.children)


def _built(kind: str, parts: dict[str, Type]) -> Type:
    if kind == "struct":
        return duckdb.struct_type(parts)
    return (
        duckdb.list_type(parts["child"]) if kind == "list" else duckdb.map_type(parts["key"], parts["value"])
    )

"""WITH clauses: plain, recursive and data-modifying."""

from sqlglot import exp

from dataq_platform.lineage.sql import expressions, queries
from dataq_platform.lineage.sql.relations import Field, Reads, Relation
from dataq_platform.lineage.sql.scope import Cte, Scope

_MODIFYING = (exp.Insert, exp.Update, exp.Delete, exp.Merge)


def enter(node: exp.Expr, outer: Scope) -> Scope:
    """Return a scope for the node's body, in which its CTEs are defined."""
    scope = outer.child()
    clause = node.args.get("with_")
    if not clause:
        return scope
    scope.ctes = dict(outer.ctes)
    recursive = clause.args.get("recursive") or not scope.session.rules.recursion_needs_keyword
    one_write = not any(isinstance(cte.this, _MODIFYING) for cte in clause.expressions)
    for cte in clause.expressions:
        key = scope.session.name(cte.args["alias"]).key
        if cte.args.get("scalar"):
            scope.bound[key] = expressions.origins(cte.this, scope)
            continue
        inner = scope.child(Reads())
        relation = _fixed_point(cte, key, inner) if recursive else _body(cte, cte.this, inner)
        scope.ctes[key] = Cte(relation, inner.reads)
        if one_write:
            # The statement fails without these tables even if it never uses the CTE.
            scope.reads.tables |= inner.reads.tables
    return scope


def _body(cte: exp.CTE, body: exp.Expr, scope: Scope) -> Relation:
    names = [scope.session.name(column) for column in cte.args["alias"].columns]
    return queries.query(body, scope).renamed(names)


def _fixed_point(cte: exp.CTE, key: str, scope: Scope) -> Relation:
    anchor = cte.this.unnest()
    if not isinstance(anchor, exp.SetOperation) or not _mentions(anchor.expression, key, scope):
        return _body(cte, cte.this, scope)
    scope = enter(anchor, scope)
    while isinstance(anchor, exp.SetOperation):
        anchor = anchor.this
    relation = _body(cte, anchor, scope)
    # Each round carries origins one column further, so the width bounds the rounds.
    for _ in relation.items:
        scope.ctes = {**scope.ctes, key: Cte(relation, Reads())}
        previous, relation = relation, _body(cte, cte.this, scope)
        if _fields(previous) == _fields(relation):
            break
    return relation


def _mentions(node: exp.Expr, key: str, scope: Scope) -> bool:
    tables = (table for table in node.find_all(exp.Table) if table.db.lower() in ("", "recurring"))
    return any(scope.session.name(table).key == key for table in tables)


def _fields(relation: Relation) -> list[Field]:
    return [item for item in relation.items if isinstance(item, Field)]

"""The lineage of one script."""

from collections.abc import Mapping, Sequence

from dataq_platform.lineage.sql import splitting, statements
from dataq_platform.lineage.sql.clients import without_client_commands
from dataq_platform.lineage.sql.dialects import rules_of
from dataq_platform.lineage.sql.index import TableIndex
from dataq_platform.lineage.sql.limits import MAX_CHARACTERS, Unreadable
from dataq_platform.lineage.sql.parsed import Parsed
from dataq_platform.lineage.sql.session import Session
from dataq_platform.lineage.sql.summary import summarise
from dataq_platform.lineage.sql.tokens import Tokens, tokenize

_FAULTS_SHOWN = 5


def parse_script(
    sql: str,
    *,
    dialect: str | None = None,
    default_database: str | None = None,
    default_schema: str | None = None,
    tables: Mapping[str, Sequence[str]] | None = None,
) -> Parsed:
    """Return what a script reads and writes. Bad SQL sets `error`; only an unknown dialect raises."""
    rules = rules_of(dialect)
    if len(sql) > MAX_CHARACTERS:
        return Parsed(error=f"line 1: the script is longer than {MAX_CHARACTERS:,} characters")
    index = tables if tables is None or isinstance(tables, TableIndex) else TableIndex(tables)
    session = Session(rules, index)
    if default_database:
        session.database = session.dotted(default_database)[-1]
    if default_schema:
        *database, schema = session.dotted(default_schema)
        session.database, session.schemas = database[-1] if database else session.database, [schema]
    _run_script(without_client_commands(sql.removeprefix("\ufeff"), rules.grammar), session)
    faults = [f"line {fault.line or 1}: {fault}" for fault in session.faults]
    if len(faults) > _FAULTS_SHOWN:
        faults[_FAULTS_SHOWN:] = [f"and {len(faults) - _FAULTS_SHOWN} more"]
    return summarise(session, "; ".join(faults) or None)


def _run_script(sql: str, session: Session) -> None:
    if session.rules.grammar == "mysql":
        sql = splitting.with_semicolons(sql)
    script, fault = tokenize(sql, session.rules)
    for statement in splitting.statements(script):
        _run_statement(statement, session)
    if fault:
        session.faults.append(fault)


def _run_statement(statement: Tokens, session: Session) -> None:
    writes, faults = len(session.writes), len(session.faults)
    remainder: statements.Remainder = statement
    try:
        while isinstance(remainder, Tokens) and remainder:
            statement = remainder
            remainder = statements.run(statement, session)
        if isinstance(remainder, str):
            _run_script(remainder, session)
            # Lines within a string count from where the string starts.
            holder = next(token for token in statement.tokens if token.text == remainder)
            for fault in session.faults[faults:]:
                fault.line = (fault.line or 1) + max(holder.line - remainder.count("\n"), 1) - 1
    except Exception as error:  # One statement is a boundary: whatever stops it, the others still count.
        del session.writes[writes:]
        session.faults.append(_fault(error))
    for fault in session.faults[faults:]:
        fault.line = fault.line or statement.tokens[0].line


def _fault(error: Exception) -> Unreadable:
    if isinstance(error, Unreadable):
        return error
    if isinstance(error, RecursionError):
        return Unreadable("the statement nests too deep")
    return Unreadable(f"the statement is malformed or not supported ({type(error).__name__})")

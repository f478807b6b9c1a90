"""Recording results that a user sent."""

from collections.abc import Sequence

from dataq_platform.access.rules import Need, User, allows, require
from dataq_platform.actions.project import Project
from dataq_platform.actions.record import record
from dataq_platform.catalog.naming import match_key
from dataq_platform.errors import ConflictError, ForbiddenError
from dataq_platform.results.history import reused_id
from dataq_platform.results.result import Result
from dataq_platform.results.suites import suites_of_checks
from dataq_platform.state.database import Connection


def post_results(project: Project, user: User, results: Sequence[Result]) -> int:
    """Record all of them or none, and return how many were new."""
    with project.database.write() as db:
        require_own(db, user, results)
        if problem := reused_id(db, results):
            raise ConflictError(f"{problem} Nothing was recorded.")
        return len(record(db, project.config, results))


def require_own(db: Connection, user: User, results: Sequence[Result]) -> None:
    """A check is its asset and name, so a result in one suite could otherwise resolve another suite's incident."""
    for suite in sorted({result.suite for result in results}):
        require(user, Need.EDIT, suite)
    if results and not allows(user, Need.ADMIN):
        checks = {(match_key(result.asset), result.check) for result in results}
        if not all(allows(user, Need.EDIT, suite) for suite in suites_of_checks(db, list(checks))):
            raise ForbiddenError(
                "One of these checks has the asset and name of a check that you may not edit. Give yours "
                "another name. Nothing was recorded."
            )

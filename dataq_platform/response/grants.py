"""Changing a grant by the names that a person typed."""

from typing import NamedTuple

from dataq_platform.access import users
from dataq_platform.access.rules import Level, Role
from dataq_platform.config.project import Config
from dataq_platform.errors import NotFoundError, did_you_mean, same_name
from dataq_platform.response.views.suites import known_suites
from dataq_platform.results.suites import MOST_SUITES
from dataq_platform.state.database import StateDb

_BUILT_IN = ("api", "system", "openlineage:default")


class Changed(NamedTuple):
    """The names as they are stored, and what the person should know of the grant."""

    user: str
    suite: str
    notes: list[str]


def grantable_suites(db: StateDb, config: Config, limit: int = MOST_SUITES) -> list[str]:
    return sorted({*known_suites(db, config, None, limit=limit), *_BUILT_IN})


def change_grant(
    db: StateDb,
    config: Config,
    name: str,
    suite: str,
    level: Level | None,
    *,
    by_admin: bool = True,
    must_exist: bool = False,
) -> Changed:
    """Give, change or, with None, take back a grant.

    An admin may type the suite in any case. An owner's right is to one exact name, so theirs is taken as it is.
    """
    user, suite = users.load_account(db, name).user, suite.strip()
    notes = []
    if by_admin:
        known = grantable_suites(db, config) if level else list(user.grants)
        suite = same_name(suite, known) or suite
        if level and suite not in known:
            notes.append(f'There is no suite "{suite}" yet.{did_you_mean(suite, known)}')
            if must_exist:
                raise NotFoundError(f'{notes[0]} To grant it all the same, tick "The suite comes later".')
    users.set_grant(db, user.name, suite, level)
    if user.role is Role.VIEWER and level in (Level.EDIT, Level.OWNER):
        notes.append(f"As a viewer, {user.name} can still only read.")
    if user.role is Role.ADMIN:
        notes.append(f"As an admin, {user.name} can do everything with or without it.")
    return Changed(user.name, suite, notes)

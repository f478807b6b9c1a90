"""Storing the events that clients post. Posts that arrive at the same time share one transaction."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import NamedTuple

from dataq_platform.access.rules import HiddenError, Need, User, allows
from dataq_platform.catalog.locks import lock_assets
from dataq_platform.core.record import require_own
from dataq_platform.errors import ForbiddenError
from dataq_platform.project import Project
from dataq_platform.sources.openlineage.assertions import assertion_results
from dataq_platform.sources.openlineage.event import Event
from dataq_platform.sources.openlineage.ingest import DEFAULT_ORIGIN, ingest_all_or_none, ingest_events
from dataq_platform.sources.report import LoadReport
from dataq_platform.state.database import StateDb

_SHARED_WAIT = 0.25
"""How long a shared transaction waits for a lock. After that each post is stored alone, and only one of them waits."""
_MOST_SHARED = 50
"""A post of more events is stored alone, since it would hold up the small ones."""


class _Post(NamedTuple):
    user: User
    events: Sequence[Event]
    stored: "Future[LoadReport | None]"


class Receiver:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._waiting: list[_Post] = []
        self._storing = False
        self._turn = threading.Condition()

    def receive(self, user: User, events: Sequence[Event]) -> LoadReport:
        """Return once the events are committed, with the report of the transaction that took them."""
        post = _Post(user, events, Future())
        shared = self._share(post) if len(events) <= _MOST_SHARED else None
        return shared or self._project.database.commit(lambda db: self._store(db, [post], ingest_events))

    def _share(self, post: _Post) -> LoadReport | None:
        with self._turn:
            self._waiting.append(post)
            self._turn.wait_for(lambda: post.stored.done() or not self._storing)
            if post.stored.done():
                return post.stored.result()
            posts, self._waiting, self._storing = self._waiting, [], True
        report = None
        # If this fails, each tries alone: one client's fault must not fail the others.
        with suppress(Exception):
            report = self._project.database.commit(
                lambda db: self._store(db, posts, ingest_all_or_none), _SHARED_WAIT
            )
        with self._turn:
            for each in posts:
                each.stored.set_result(report)
            self._storing = False
            self._turn.notify_all()
        return report

    def _store(self, db: StateDb, posts: Sequence[_Post], ingest: Callable[..., None]) -> LoadReport:
        for post in (post for post in posts if not allows(post.user, Need.ADMIN)):
            results = [r for event in post.events for r in assertion_results(db, DEFAULT_ORIGIN, event)]
            lock_assets(db, (result.asset for result in results))
            try:
                require_own(db, post.user, results)
            except HiddenError:
                # The client would take a 404 for a wrong address.
                raise ForbiddenError(
                    "This event carries assertions, which are results. They need the edit grant on "
                    f'the suite "{DEFAULT_ORIGIN}", or for dbt tests on the dbt source\'s suite.'
                ) from None
        report = LoadReport(DEFAULT_ORIGIN)
        ingest(db, self._project.config, [event for post in posts for event in post.events], report)
        return report

"""What a route is given: the request, its user, and the server's long-lived services."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request

from dataq_platform.access.credentials import Credential
from dataq_platform.access.rules import Need, Scope, User, allows
from dataq_platform.project import Project
from dataq_platform.response.alert_worker import AlertWorker
from dataq_platform.response.coverage import CoverageCache
from dataq_platform.sources.openlineage.receiver import Receiver
from dataq_platform.state.database import StateDb
from dataq_platform.web.admission import LOCK_WAIT_SECONDS, Places
from dataq_platform.web.forms import RecentForms, SentForm


class Services:
    """The objects that live as long as the server."""

    def __init__(self, project: Project) -> None:
        self.project = project
        project.database.wait = LOCK_WAIT_SECONDS
        self.reads, self.changes = Places(), Places()
        self.alert_worker = AlertWorker(project)
        self.receiver = Receiver(project)
        self.coverage = CoverageCache(project)
        self.recent_forms = RecentForms()


@dataclass
class RequestContext:
    """One request, its credential, and what will be written about it to the audit log."""

    services: Services
    request: Request
    credential: Credential | None = None
    by_cookie: bool = False
    action: str | None = None
    """Set when the request goes to the audit log."""
    actor: str | None = None
    details: dict[str, object] = field(default_factory=dict)
    refused: bool = False
    form: SentForm | None = None
    """Set if one of our own pages sent the request."""
    wrong_field: str = ""

    @property
    def project(self) -> Project:
        return self.services.project

    @property
    def user(self) -> User:
        assert self.credential, "the guard authenticates every request to a route that is not public"
        return self.credential.user

    @property
    def scope(self) -> Scope:
        return self.user.scope

    @property
    def address(self) -> str:
        return self.request.client.host if self.request.client else "unknown"

    @property
    def base_url(self) -> str:
        return self.project.config.web.url or str(self.request.base_url).rstrip("/")

    def db(self) -> AbstractContextManager[StateDb]:
        return self.project.database.connection()

    def may(self, need: str, suite: str | None = None) -> bool:
        """Return whether the user has a permission. Templates use it to hide controls."""
        return allows(self.user, Need[need.upper()], suite)

    @contextmanager
    def checking(self, field_name: str) -> Iterator[None]:
        """Show an error of the block beside this field. An error that quotes a field's value finds it unaided."""
        self.wrong_field = field_name
        yield
        self.wrong_field = ""

    def audit(self, action: str | None = None, **details: object) -> None:
        """Add details to the request's audit entry. Giving an `action` makes a read go to the audit log too."""
        self.action = self.action or action
        self.details |= details


async def _current(request: Request) -> RequestContext:
    ctx: RequestContext = request.scope["dataq.ctx"]
    return ctx


Context = Annotated[RequestContext, Depends(_current)]

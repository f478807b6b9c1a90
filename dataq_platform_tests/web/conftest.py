import pytest

from dataq_platform_tests.sites import served


@pytest.fixture
def site(project):
    with served(project) as running:
        yield running


@pytest.fixture
def admin(site):
    with site.as_user("root", "admin") as client:
        yield client


@pytest.fixture
def audited(project, monkeypatch):
    """What goes to the audit log, as (action, actor, outcome). It is written as well."""
    lines, write = [], project.audit

    def keep(action, actor, *, outcome="ok", **details):
        lines.append((action, actor, outcome))
        write(action, actor, outcome=outcome, **details)

    monkeypatch.setattr(project, "audit", keep)
    return lines

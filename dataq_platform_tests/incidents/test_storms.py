"""One fault with very many effects."""

import psycopg
import pytest

from dataq_platform.alerts.alert import to_message
from dataq_platform.core.record import record_now
from dataq_platform.incidents import causes, linking
from dataq_platform.lineage.walk import Link
from dataq_platform.response.deliver import deliver
from dataq_platform.response.evidence.cards import build_awaited_cards
from dataq_platform_tests.support import execute, incidents, link, result


def storm(project, name, size, parent_of):
    link(project, *((f"{name}{parent_of(n)}", f"{name}{n}", "id", "id") for n in range(1, size)))
    record_now(project, [result("fail", on=f"{name}{n}", run_id=name, columns=("id",)) for n in range(size)])


def counting(monkeypatch, owner, name, calls):
    original = getattr(owner, name)
    monkeypatch.setattr(
        owner, name, lambda *given, **named: (calls.append(name), original(*given, **named))[1]
    )


@pytest.mark.parametrize(("parent_of", "statements_each"), [(lambda n: 0, 0), (lambda n: n - 1, 1)])
def test_linking_grows_no_faster_than_the_storm(project, monkeypatch, parent_of, statements_each):
    storm(project, "t", 150, parent_of)
    calls = []
    for owner, name in ((psycopg.Cursor, "execute"), (Link, "as_cause"), (causes, "explains")):
        counting(monkeypatch, owner, name, calls)
    linking.link_causes(project.database)
    assert calls.count("execute") <= 25 + 150 * statements_each
    assert calls.count("as_cause") <= 150 >= calls.count("explains")
    assert [incident.caused_by for incident in incidents(project)] == [None] + [1] * 149


def test_the_alert_waits_for_the_card_of_its_root_alone(make_project, receiver):
    project = make_project(f'channels: {{hook: {{type: webhook, url: "{receiver.url}"}}}}')
    storm(project, "t", 1100, lambda n: 0)
    deliver(project)
    assert receiver.bodies() == []
    build_awaited_cards(project)
    deliver(project)
    [alert] = receiver.bodies()
    assert alert["incident"]["evidence"]["summary"]
    assert to_message(alert).related[-1] == "and 1,094 more"
    assert execute(project, "SELECT id FROM incident WHERE evidence IS NOT NULL") == [(1,)]


def test_an_incident_that_changes_while_links_are_worked_out_is_linked_next_time(project, monkeypatch):
    storm(project, "t", 3, lambda n: 0)
    save = linking._save

    def after_a_change(db, links):
        record_now(project, [result("critical", 1, on="t2", run_id="t", columns=("id",))])
        return save(db, links)

    with monkeypatch.context() as patch:
        patch.setattr(linking, "_save", after_a_change)
        linking.link_causes(project.database)
    assert [incident.caused_by for incident in incidents(project)] == [None, 1, None]
    linking.link_causes(project.database)
    assert [incident.caused_by for incident in incidents(project)] == [None, 1, 1]

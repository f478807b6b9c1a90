"""One page, ticket or message for each fault, which ends when the fault does."""

import base64
import multiprocessing
import os
import re
import socket
from contextlib import ExitStack
from datetime import timedelta
from itertools import count

import psycopg
import pytest
from apprise.plugins import opsgenie, pagerduty

from dataq_platform.alerts.channels import http, slack_bot
from dataq_platform.alerts.outbox import undelivered
from dataq_platform.config.secrets import redact
from dataq_platform.core.record import record
from dataq_platform.errors import InputError
from dataq_platform.project import Project
from dataq_platform.response import act, tickets
from dataq_platform.response.deliver import deliver, dismiss_alert, retry_alerts, send_sample
from dataq_platform.response.evidence.cards import explain_incidents
from dataq_platform.times import now
from dataq_platform_tests.alerts import services
from dataq_platform_tests.alerts.services import TOKEN, GitHub, JiraCloud, JiraDataCenter, PagerDuty, Slack
from dataq_platform_tests.alerts.test_channels import hostile_fault
from dataq_platform_tests.support import add, execute, incidents, link, result

TRACKERS = [GitHub, JiraCloud, JiraDataCenter]
every_service = pytest.mark.parametrize("kind", [PagerDuty, Slack, *TRACKERS])
every_tracker = pytest.mark.parametrize("kind", TRACKERS)
LIFE = ("warn", "fail", "pass")


@pytest.fixture
def connect(make_project, monkeypatch):
    monkeypatch.setattr("dataq_platform.response.deliver._RETRY_SECONDS", 0.1)
    with ExitStack() as stack:

        def start(kind, more="", settings=None):
            service = stack.enter_context(kind())
            settings = settings or f'{kind.settings}, url: "{service.url}"'
            return make_project(f"channels:\n  oncall: {{{settings}, {more}}}"), service

        yield start


def later(project):
    """Deliver, as if an hour had passed."""
    execute(project, "UPDATE delivery SET due_at = now()")
    execute(project, "UPDATE thread SET tried_at = tried_at - interval '5 minutes', checked_at = NULL")
    deliver(project)


def waiting(project):
    with project.database.connection() as db:
        return undelivered(db)


def states(service):
    return [kept.state for kept in service.objects]


@every_service
def test_a_fault_that_opens_worsens_and_recovers_leaves_one_closed_object(connect, kind):
    project, service = connect(kind)
    link(project, ("raw.orders", "marts.sales"))
    add(project, result("warn", message="id is null"), result("warn", on="marts.sales"))
    (kept,) = service.objects
    assert kept.title.startswith("WARN: c on raw.orders")
    assert "id is null" in kept.body
    assert "marts.sales" in kept.body
    add(project, result("fail", 1))
    assert (kept.state, len(kept.comments)) == ("open", 1)
    assert "Worsened FAIL" in kept.comments[0]
    add(project, result("pass", 2), result("pass", 2, on="marts.sales"))
    assert (states(service), waiting(project)) == (["closed"], [])
    assert kind not in TRACKERS or kept.outcome in ("completed", "Done")


def _deliver_and_die(environment, steps):
    """Die before a write to the outbox or a request to the service, after `steps` of them."""
    os.environ.update(environment)
    left, execute, connect = count(steps, -1), psycopg.Connection.execute, socket.create_connection

    def step(counts):
        if counts and next(left) == 0:
            os.kill(os.getpid(), 9)

    psycopg.Connection.execute = lambda db, query, *rest, **options: (
        step(re.match(r"(INSERT INTO|UPDATE) (thread|delivery)", query))
        or execute(db, query, *rest, **options)
    )
    socket.create_connection = lambda *arguments, **options: step(True) or connect(*arguments, **options)
    deliver(Project())


@pytest.mark.slow
@pytest.mark.parametrize("kind", [PagerDuty, Slack, GitHub, JiraCloud])
def test_killing_the_deliverer_at_any_step_still_leaves_one_closed_object(connect, kind):
    project, service = connect(kind)
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload([__name__])
    for steps in count():
        exits = set()
        for minute, status in enumerate(LIFE):
            with project.database.write() as db:
                record(db, project.config, [result(status, minute, on=f"t{steps}")])
            explain_incidents(project)
            child = processes.Process(target=_deliver_and_die, args=(dict(os.environ), steps))
            child.start()
            child.join()
            exits.add(child.exitcode)
            later(project)
        assert (states(service), waiting(project)) == (["closed"] * (steps + 1), [])
        assert service.objects[-1].comments
        assert exits <= {0, -9}
        if exits == {0}:
            break
    assert steps >= 4


@pytest.mark.slow
@pytest.mark.parametrize("kind", [PagerDuty, Slack, GitHub, JiraDataCenter])
def test_a_service_that_fails_at_any_request_still_ends_with_one_closed_object(connect, kind, monkeypatch):
    project, service = connect(kind)
    for minute, status in enumerate(LIFE):
        add(project, result(status, minute))
    troubles = [(n, way) for n in range(service.requests) for way in ("down", "lost")]
    for fault, (before, way) in enumerate([*troubles, (0, "hang"), (0, "limit")], 2):
        service.trouble = iter([None] * before + [way])
        for module in (http, slack_bot):
            monkeypatch.setattr(module, "TIMEOUT_SECONDS", 2 if way == "hang" else 15)
        for minute, status in enumerate(LIFE):
            add(project, result(status, minute, on=f"t{fault}"))
        if way == "limit":
            assert waiting(project)[0].due_at > now() + timedelta(seconds=30)
        later(project)
        if waiting(project):  # The trouble came only now.
            later(project)
        assert (states(service), waiting(project)) == (["closed"] * fault, []), (before, way)


def test_a_ticket_that_the_search_does_not_show_yet_is_not_made_again(connect):
    project, service = connect(JiraCloud)
    service.trouble, service.search_lags = iter(["lost"]), True
    add(project, result("fail"))
    retry_alerts(project)
    deliver(project)
    service.search_lags = False
    later(project)
    assert (states(service), waiting(project)) == (["open"], [])
    assert tickets.tickets(project, 1) == [
        {"channel": "oncall", "reference": "DATA-1", "url": f"{service.url}/browse/DATA-1"}
    ]


@pytest.mark.parametrize("kind", [PagerDuty, Slack])
def test_acknowledging_and_resolving_reach_the_service_even_while_muted(connect, kind):
    project, service = connect(kind)
    add(project, result("fail"))
    act.mute(project, "*", "ana", timedelta(hours=1), None)
    act.acknowledge(project, 1, "ana")
    deliver(project)
    assert states(service) == ["acknowledged"]
    act.resolve(project, 1, "ana")
    assert states(service) == ["closed"]


@pytest.mark.parametrize("kind", [PagerDuty, services.Opsgenie])
def test_apprise_urls_that_page_also_acknowledge_and_end_the_page(connect, kind, monkeypatch):
    url = f"pagerduty://{TOKEN}@key" if kind is PagerDuty else f"opsgenie://{TOKEN}"
    project, service = connect(kind, settings=f'type: apprise, url: "{url}"')
    for region in ("us", "eu"):
        monkeypatch.setitem(pagerduty.PAGERDUTY_API_LOOKUP, region, f"{service.url}/v2/enqueue")
        monkeypatch.setitem(opsgenie.OPSGENIE_API_LOOKUP, region, f"{service.url}/v2/alerts")
    seen = []
    for step in (result("warn"), result("fail", 1), None, result("pass", 2)):
        add(project, step) if step else (act.acknowledge(project, 1, "ana"), deliver(project))
        seen += states(service)
    assert (seen, waiting(project)) == (["open", "open", "acknowledged", "closed"], [])


def test_a_root_that_arrives_late_takes_over_the_ticket_which_stays_open_while_its_effect_fails(connect):
    project, service = connect(GitHub)
    link(project, ("raw.orders", "marts.sales"))
    add(project, result("fail", 1, on="marts.sales"))
    add(project, result("fail", 1))
    assert "raw.orders" in service.objects[0].comments[0]
    add(project, result("pass", 2))
    assert states(service) == ["open"]
    add(project, result("pass", 3, on="marts.sales"))
    assert states(service) == ["closed"]


@every_tracker
def test_a_fault_that_returns_before_it_is_resolved_reopens_its_ticket(connect, kind):
    project, service = connect(kind)
    add(project, result("fail"))
    act.acknowledge(project, 1, "ana")
    add(project, result("pass", 1))
    assert states(service) == ["closed"]
    add(project, result("fail", 2))
    assert states(service) == ["open"]


@pytest.mark.parametrize(("kind", "objects"), [(GitHub, ["open"]), (PagerDuty, ["closed", "open"])])
def test_reopening_an_incident_reopens_its_ticket_or_pages_again(connect, kind, objects):
    project, service = connect(kind)
    add(project, result("fail"))
    act.resolve(project, 1, "ana")
    assert states(service) == ["closed"]
    act.reopen(project, 1, "ana")
    explain_incidents(project)
    deliver(project)
    assert states(service) == objects


@pytest.mark.parametrize(
    ("kind", "outcome", "status"),
    [
        (GitHub, "completed", "resolved"),
        (GitHub, "not_planned", "acknowledged"),
        (JiraCloud, "Done", "resolved"),
        (JiraCloud, "Won't Do", "acknowledged"),
    ],
)
def test_closing_a_ticket_acts_on_its_incident(connect, kind, outcome, status):
    project, service = connect(kind)
    link(project, ("raw.orders", "marts.sales"))
    add(project, result("fail"), result("fail", on="marts.sales"))
    later(project)
    (ticket,) = service.objects
    ticket.state, ticket.outcome = "closed", outcome
    asked = service.requests
    deliver(project)
    assert (service.requests, incidents(project)[0].status) == (asked, "open")
    later(project)
    later(project)
    assert (incidents(project)[0].status, ticket.state, ticket.comments) == (status, "closed", [])
    assert incidents(project)[1].status == ("resolved" if status == "resolved" else "open")


def test_a_ticket_opened_by_hand_is_made_once_and_kept_up_to_date(connect, dataq):
    project, service = connect(GitHub, "default: false")
    link(project, ("raw.orders", "marts.sales"))
    add(project, result("warn"), result("warn", on="marts.sales"))
    assert service.objects == []
    assert f"{service.url}/shop/data/issues/1" in dataq("incidents", "ticket", 2).stdout
    tickets.request_ticket(project, 1, "ana", "oncall")
    add(project, result("fail", 1))
    (ticket,) = service.objects
    assert (ticket.title, len(ticket.comments)) == ("WARN: c on raw.orders", 1)
    add(project, result("pass", 2))
    assert states(service) == ["closed"]
    with pytest.raises(InputError, match='no jira or github channel "oncal"'):
        tickets.request_ticket(project, 2, "ana", "oncal")


@every_tracker
def test_a_deleted_ticket_holds_up_no_other(connect, kind):
    project, service = connect(kind)
    add(project, result("fail"))
    service.objects[0].key = "0"
    add(project, result("pass", 1))
    add(project, result("fail", on="other"))
    assert ([d.state for d in waiting(project)], len(service.objects)) == (["failed"], 2)


@every_service
def test_hostile_text_fits_and_a_sample_closes_itself(connect, kind):
    project, service = connect(kind)
    assert send_sample(project, "oncall") is None
    hostile_fault(project)
    assert (states(service), waiting(project)) == (["closed", "open"], [])
    assert not re.search(r"<!channel|@channel", service.objects[1].body)


def test_slack_mentions_the_owner(connect):
    project, service = connect(Slack)
    add(project, result("warn"))
    execute(project, "UPDATE asset_group SET owner = 'finance'")
    add(project, result("fail", 1))
    assert "<!subteam^S02>" not in service.objects[0].body
    assert "<!subteam^S02>" in service.objects[0].comments[0]


@every_service
def test_a_wrong_token_is_named_but_not_shown(connect, kind):
    project, service = connect(kind)
    project = connect(kind, settings=f'{kind.settings.replace(TOKEN, "wrong-s3cret")}, url: "{service.url}"')[
        0
    ]
    error = str(send_sample(project, "oncall"))
    assert re.search("401|invalid", error)
    assert "s3cret" not in error


def test_jira_cloud_s_encoded_token_is_a_secret(connect):
    project, _ = connect(JiraCloud)
    assert send_sample(project, "oncall") is None
    assert (
        redact(base64.b64encode(f"{project.config.channels['oncall'].email}:{TOKEN}".encode()).decode())
        == "***"
    )


def test_a_relapse_of_an_acknowledged_incident_wakes_someone(connect):
    project, service = connect(PagerDuty)
    add(project, result("fail"))
    act.acknowledge(project, 1, "ana")
    add(project, result("pass", 1))
    add(project, result("fail", 2))
    deliver(project)
    assert states(service) == ["closed", "open"]


def test_the_ending_for_a_renamed_channel_waits_until_the_name_is_back(connect, make_project):
    project, service = connect(PagerDuty)
    add(project, result("fail"))
    add(make_project(), result("pass", 1))
    assert [d.error for d in waiting(project)] == ["This channel is not in dataq.yaml"]
    later(project)
    assert states(service) == ["closed"]


def test_a_ticket_whose_alert_was_dismissed_can_be_opened_by_hand(connect):
    project, service = connect(GitHub)
    service.trouble = iter(["limit"])
    add(project, result("fail"))
    assert [ticket["url"] for ticket in tickets.tickets(project, 1)] == [None]
    dismiss_alert(project, waiting(project)[0].id)
    assert tickets.tickets(project, 1) == []
    tickets.request_ticket(project, 1, "ana", None)
    deliver(project)
    assert states(service) == ["open"]

"""The inbox, an incident's page and forms, as a person on call uses them in Chromium."""

import re
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from dataq_platform.access.passwords import set_password
from dataq_platform.core.record import record
from dataq_platform.core.suites import run_suite
from dataq_platform.incidents.linking import link_causes
from dataq_platform.lake.names import TableName
from dataq_platform.lake.partition import Partition
from dataq_platform.lake.write import write
from dataq_platform.response import act
from dataq_platform.response.evidence.failing_rows import keep_evidence
from dataq_platform_tests.sites import served
from dataq_platform_tests.support import add, execute, incidents, link, result


def enter(page, site, path):
    user = site.add("root", "admin")
    page.goto(f"{site.url}/signin/link?token={site.secret(user, 'link')}")
    page.goto(site.url + path)
    return user


def add_without_cards(project, results):
    with project.database.write() as db:
        record(db, project.config, results, alert=False)
    link_causes(project.database)
    with project.database.connection() as db:
        db.execute("UPDATE incident SET evidence_due = false")


def add_group(project):
    """Incident 1, with 11 effects of which the last only warns."""
    names = [f"mart.t{n}" for n in range(11)]
    link(project, *(("raw.orders", name) for name in names))
    failed = [
        result("warn" if on == names[-1] else "fail", on=on, run_id="r") for on in ("raw.orders", *names)
    ]
    add_without_cards(project, failed)


def resolved(project):
    return [incident.id for incident in incidents(project) if incident.status == "resolved"]


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def tick(page, number):
    page.get_by_label(f"Select incident {number}", exact=True).check()


def comments(project):
    return [text for (text,) in execute(project, "SELECT text FROM timeline WHERE event = 'commented'")]


def test_a_bulk_action_stays_on_its_page_and_back_restores_no_ticks(page, site, project):
    add_without_cards(project, [result("fail", on=f"raw.t{n}") for n in range(80)])
    enter(page, site, "/incidents")
    for _ in range(2):
        page.get_by_role("link", name="Next page").click()
    third = page.url
    for number in (30, 29, 28):
        tick(page, number)
    expect(page.locator("[data-selected]")).to_have_text("3 selected")
    press(page, "Resolve")
    expect(page.get_by_role("status")).to_contain_text("3 resolved")
    assert page.url == third
    page.go_back()
    expect(page.locator("[name=ids]").first).to_have_value("27")
    expect(page.locator(":checked[type=checkbox]")).to_have_count(0)
    tick(page, 20)
    expect(page.locator("[data-selected]")).to_have_text("1 selected")
    press(page, "Resolve")
    expect(page.get_by_role("status")).to_contain_text("1 resolved")
    assert resolved(project) == [20, 28, 29, 30]
    for first in ("55", "80"):
        page.get_by_role("link", name="Previous page").click()
        expect(page.locator("[name=ids]").first).to_have_value(first)
    expect(page.get_by_role("link", name="Previous page")).to_have_count(0)

    site.add("bob")
    page.goto(f"{site.url}/suites/api")
    page.get_by_role("link", name="Next page").click()
    second = page.url
    page.locator("form:has([name=level]) [name=name]").fill("bob")
    press(page, "Grant")
    expect(page.get_by_role("status")).to_contain_text("bob has view")
    assert page.url == second


def test_a_root_is_resolved_with_its_whole_group_or_a_choice(page, site, project):
    add_group(project)
    enter(page, site, "/incidents?severity=fail")
    page.set_viewport_size({"width": 360, "height": 700})
    tick(page, 1)
    expect(page.locator("[data-selected]")).to_have_text("12 selected")
    for control in page.locator(".actions :is(button, input, select):visible").all():
        expect(control).to_be_in_viewport(ratio=1)
    page.get_by_label("Select incident 2", exact=True).uncheck()
    press(page, "Resolve")
    expect(page.get_by_role("status")).to_contain_text("11 resolved")
    assert resolved(project) == [1, *range(3, 13)]

    page.goto(f"{site.url}/incidents/1")
    page.get_by_text("Reopen", exact=True).click()
    press(page, "Reopen incident")
    expect(page.locator(".timeline")).to_contain_text("Reopened by root")
    assert resolved(project) == []
    page.get_by_text("Resolve", exact=True).click()
    expect(page.get_by_label("Also the 11 that it caused")).to_be_checked()
    page.get_by_label("Also the 11 that it caused").uncheck()
    press(page, "Resolve incident")
    expect(page.get_by_role("status")).to_have_text("Incident 1 is resolved.")
    assert resolved(project) == [1]
    press(page, "Resolve the 11 that it caused")
    expect(page.get_by_role("status")).to_contain_text("with those that it caused")
    assert resolved(project) == [*range(1, 13)]


def test_the_api_resolves_only_the_effects_that_may_be_edited(site, project):
    add_group(project)
    execute(project, "UPDATE incident SET suite = 'other' WHERE id = 12")
    member = site.as_user("ana", api="edit", other="view")
    assert member.post("/api/v1/incidents/1/resolve").is_success and resolved(project) == [1]
    assert member.post("/api/v1/incidents/1/resolve", json={"with_effects": True}).is_success
    assert resolved(project) == [*range(1, 12)]
    answer = member.post(
        "/api/v1/incidents/bulk", json={"action": "reopen", "ids": [1], "with_effects": True}
    )
    assert answer.json() == {"done": [*range(1, 12)], "left": []}
    assert member.post("/api/v1/incidents/1/reopen").status_code == 409


def test_downloads_are_whole_or_say_so_and_a_rerun_shows_the_fix(page, make_project, tmp_path):
    check = "checks: [{kind: not_null, column: v}]"
    project = make_project(
        f"suites: [{{name: lake, table: t, {check}}}, {{name: file, path: d.csv, {check}}}]",
        {"d.csv": "id,v\n" + "".join(f"{n},\n" for n in range(350)) + "350,1\n"},
    )
    rows = "SELECT if(range < 472, 'a', 'b') AS p, NULL::int AS v, '' AS note FROM range(865)"
    write(project.lake, TableName("main", "t"), rows, run_id="r")
    for suite, partition in zip(project.config.suites, (Partition("p", ("a", "b")), None), strict=True):
        keep_evidence(project, suite, results := run_suite(project, suite, run_id="r", partition=partition))
        add(project, *results)

    def download():
        with page.expect_download() as started:
            page.get_by_role("link", name="Download as CSV").click()
        return started.value.suggested_filename, started.value.path().read_text().splitlines()

    with served(project) as site:
        enter(page, site, "/incidents/1")
        assert download() == ("incident-1.csv", ["p,v,note", *['b,,""'] * 393, *['a,,""'] * 472])
        page.get_by_role("link", name="a · 472").click()
        assert download() == ("incident-1-a.csv", ["p,v,note", *['a,,""'] * 472])

        page.goto(f"{site.url}/incidents/2")
        expect(page.locator("#rows")).to_contain_text("the first 100 of 350")
        assert download() == ("incident-2-first-100-of-350.csv", ["id,v", *(f"{n}," for n in range(100))])
        press(page, "Run the check again")
        expect(page.get_by_role("status")).to_contain_text("It still fails")
        (tmp_path / "d.csv").unlink()
        press(page, "Run the check again")
        expect(page.get_by_role("alert")).to_contain_text("could not be evaluated")
        (tmp_path / "d.csv").write_text("id,v\n1,1\n")
        press(page, "Run the check again")
        expect(page.get_by_role("status")).to_contain_text("It passes now, so the incident is resolved")


def test_an_assignee_is_offered_spelled_as_the_user_and_found(page, site, project):
    add_without_cards(
        project, [result("fail", on="bank.Überweisungen"), result("fail", message="50% [late]")]
    )
    site.add("bob", api="view"), site.add("outsider")
    enter(page, site, "/incidents")
    assert page.locator("#assignees option").all_text_contents() == ["bob", "root"]
    for typed, said, stored in (("Bobb", 'Did you mean "bob"?', "Bobb"), ("Bob", "1 assigned.", "bob")):
        tick(page, 2)
        page.get_by_label("Assign to").fill(typed)
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_contain_text(said)
        assert incidents(project)[1].assignee == stored
    for words, found in {"überweisungen": ["1"], "BOB 50% [late]": ["2"], "#1": ["1"], "5_%": []}.items():
        page.get_by_label("Search incidents").fill(words)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        assert [box.input_value() for box in page.locator("[name=ids]").all()] == found
    page.goto(f"{site.url}/incidents/1")
    page.get_by_text("Assign", exact=True).click()
    press(page, "bob")
    expect(page.locator(".timeline")).to_contain_text("bob")


def test_a_double_click_acts_once(page, site, project):
    add(project, result("fail"))
    enter(page, site, "/incidents/1")
    page.get_by_label("Comment").fill("Once")
    page.get_by_role("button", name="Add comment").dblclick()
    expect(page.get_by_role("status")).to_contain_text("Comment added")
    page.get_by_text("Resolve", exact=True).click()
    page.get_by_role("button", name="Resolve incident").dblclick()
    expect(page.locator(".timeline")).to_contain_text("Resolved by root")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert comments(project) == ["Once"]


def test_without_scripts_a_form_is_also_taken_once_and_its_text_is_shown_after_an_error(site, project):
    add(project, result("fail"))
    browser = site.browser(site.add("root", "admin"))

    def hidden():
        return dict(re.findall(r'name="(csrf|form_\w+)" value="(.*?)"', browser.get("/incidents/1").text))

    for path, status in (
        ("/incidents/1/comment", 303),
        ("/incidents/1/resolve", 303),
        ("/account/tokens", 200),
    ):
        with ThreadPoolExecutor() as pool:
            sent = [pool.submit(browser.post, path, data=form) for form in [hidden() | {"text": "Once"}] * 2]
        assert [each.result().status_code for each in sent] == [status] * 2
    assert (
        comments(project) == ["Once"]
        and len(execute(project, "SELECT id FROM credential WHERE kind = 'token'")) == 1
    )
    form = hidden() | {"note": "My <b>note"}
    late = browser.post("/incidents/1/resolve", data=form)
    assert late.status_code == 409 and "already resolved" in late.text and "My &lt;b&gt;note" in late.text
    foreign = browser.post("/incidents/1/reopen", data=form, headers={"Sec-Fetch-Site": "cross-site"})
    assert foreign.status_code == 403 and "note" not in foreign.text
    execute(project, "DELETE FROM credential")
    assert "My &lt;b&gt;note" in browser.post("/incidents/1/reopen", data=form).text


def test_text_is_kept_through_a_sign_in_and_an_error_is_beside_its_field(page, site, project):
    add(project, result("fail"))
    user = enter(page, site, "/incidents/1")
    with project.database.connection() as db:
        set_password(db, user, "correct horse")
    execute(project, "DELETE FROM credential")
    page.get_by_label("Comment").fill("Two\nlines")
    press(page, "Add comment")
    expect(page.get_by_role("alert")).to_contain_text("you are signed out")
    page.get_by_label("Name").fill("root")
    page.get_by_label("Password").fill("correct horse")
    press(page, "Sign in")
    expect(page.get_by_label("Comment")).to_have_value("Two\nlines")
    # Signing in again elsewhere outdates this page's forms.
    page.request.get(f"{site.url}/signin/link?token={site.secret(user, 'link')}")
    press(page, "Add comment")
    expect(page.get_by_label("Comment")).to_have_accessible_description(re.compile("signed in again"))
    press(page, "Add comment")
    expect(page.get_by_role("status")).to_contain_text("Comment added")
    expect(page.get_by_label("Comment")).to_have_value("")
    assert comments(project) == ["Two\r\nlines"]

    page.get_by_text("Resolve", exact=True).click()
    page.get_by_label("Note").fill("Too late")
    act.resolve(project, 1, "ana")
    press(page, "Resolve incident")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("already resolved.*Too late", re.DOTALL))

    page.goto(f"{site.url}/admin")
    page.get_by_label("Name or email").fill("Root")
    page.get_by_role("combobox", name="Role", exact=True).select_option("viewer")
    press(page, "Add user")
    expect(page.get_by_label("Name or email")).to_have_accessible_description(
        'There is already a user "Root".'
    )
    expect(page.get_by_label("Name or email")).to_have_value("Root")
    expect(page.get_by_role("combobox", name="Role", exact=True)).to_have_value("viewer")
    assert page.url == f"{site.url}/admin"

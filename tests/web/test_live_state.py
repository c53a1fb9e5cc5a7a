"""What the page shows is true, or the page says that it has lost the server."""

import pytest
from playwright.sync_api import expect

from tests.web.tab import LOST

LONG = {
    "layout": "frozen-lake-8x8",
    "algorithm": "dyna_q",
    "planning_steps": 1000,
    "episodes": 1_000_000,
}


@pytest.fixture
def long_job(api):
    id = api.post("/jobs", json=LONG).json()["id"]
    yield id
    api.post(f"/jobs/{id}/cancel")


def test_the_list_agrees_with_the_heading_and_the_focus_stays(tab, long_job):
    tab.visit(f"train/{long_job}")
    listed = tab.page.locator(f'.links a[href$="{long_job}"]')
    expect(listed).to_contain_text("running")
    expect(tab.page.get_by_role("progressbar")).to_be_visible()
    button = tab.page.get_by_label("Q-table as csv")
    button.focus()
    label = tab.page.locator(".timeline output")
    progress = tab.page.locator(".heading .status")
    expect(progress).not_to_have_text(progress.inner_text())
    expect(label).to_contain_text("of 1,000,000")
    expect(button).to_be_focused()

    tab.press("Cancel")
    expect(progress).to_contain_text("cancelled")
    expect(listed).to_contain_text("cancelled")
    expect(tab.page.get_by_role("button", name="Rename")).to_be_focused()


def test_a_job_that_is_deleted_elsewhere_is_gone(tab, api, long_job):
    tab.expected_statuses = {404}
    tab.visit(f"train/{long_job}")
    tab.sees("running")
    api.delete(f"/jobs/{long_job}")
    tab.sees("This has been deleted.")
    expect(tab.page.get_by_role("button", name="Cancel")).to_have_count(0)


def test_every_view_notices_a_stopped_server_and_recovers(open_tab, lab):
    token = lab.settings["teacher_token"]
    job = lab.client(token).post("/jobs", json=LONG).json()["id"]
    training = open_tab(lab)
    teaching = open_tab(lab, beside=training)
    training.expected_statuses = teaching.expected_statuses = {401, LOST}
    training.visit(f"train/{job}")
    training.sign_in(token)
    teaching.visit("class")
    expect(training.page.locator(".plot .trace")).to_have_count(1)

    lab.kill()
    teaching.comes_back()
    for tab in (training, teaching):
        expect(tab.page.locator("#server")).to_contain_text("lost the server")
    after = "status => getComputedStyle(status, '::after').content"
    assert "last known" in training.page.locator(".heading .status").evaluate(after)
    training.press("Cancel")
    expect(training.page.locator("#alert")).to_contain_text("did not respond")

    lab.start()
    lab.client(token).post(f"/jobs/{job}/cancel")
    lab.join("After the restart")
    training.sees("cancelled")
    teaching.sees("After the restart")
    for tab in (training, teaching):
        expect(tab.page.locator(".notices")).to_have_text("")


def test_the_page_waits_for_a_failing_server_and_says_when_it_compiles(open_tab, server, api):
    tab = open_tab(server)
    tab.expected_statuses = {500}
    tab.page.route("**/v1/me", lambda route: route.fulfill(status=500))
    tab.page.goto(server.url)
    notice = tab.page.locator("#server")
    expect(notice).to_contain_text("lost the server")
    compiling = api.get("/me").json() | {"compiling": True}
    tab.page.route("**/v1/me", lambda route: route.fulfill(json=compiling))
    tab.sees("First lessons")
    expect(notice).to_contain_text("compiling")
    tab.page.unroute_all()
    expect(notice).to_be_empty()


def test_a_view_says_that_a_request_failed_and_tries_again(tab, api):
    job = api.post("/jobs?wait=100", json={"layout": "trap-4x3", "episodes": 5}).json()["id"]
    tab.expected_statuses = {500}
    tab.page.route("**/curve?*", lambda route: route.fulfill(status=500))
    tab.visit(f"train/{job}")
    expect(tab.page.locator("#alert")).to_contain_text("failed with status 500")
    tab.page.unroute("**/curve?*")
    tab.comes_back()
    tab.sees("Learning curve")
    expect(tab.page.locator("#alert")).to_be_empty()


def test_a_world_that_is_deleted_elsewhere_is_gone_but_a_draft_of_it_is_not(tab, api):
    def show_and_delete(view, change=lambda: None):
        layout = api.post("/layouts", json={"name": "Doomed", "grid": ["S.G"]}).json()["id"]
        tab.visit(view.format(layout))
        tab.sees("Doomed")
        change()
        api.delete(f"/layouts/{layout}")
        tab.comes_back()

    tab.expected_statuses = {404}
    show_and_delete("worlds")
    expect(tab.page.locator("main")).not_to_contain_text("Doomed")
    show_and_delete("worlds/{}")
    tab.sees("This has been deleted.")
    show_and_delete("worlds/{}", lambda: tab.type("slip", "0.5"))
    tab.sees("The stored world has been deleted.")
    tab.press("Save as new")
    expect(tab.page.locator("h1")).to_have_text("Doomed (edited)")

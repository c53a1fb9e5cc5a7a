"""The next person at a computer sees nothing of the last person's work."""

import pytest
from playwright.sync_api import expect

from tests.server import Server
from tests.web.tab import LOST


def test_back_shows_the_next_person_no_edits_forms_or_class(open_tab, lab):
    tab = open_tab(lab)
    tab.expected_statuses = {401}
    tab.visit("class")
    tab.sign_in(lab.settings["teacher_token"])
    tab.sees("Who ran what")
    tab.visit("play")
    tab.sees("A new episode.")
    tab.visit("train")
    tab.type("name", "Secret job")
    tab.page.get_by_role("link", name="Worlds").click()
    tab.visit("worlds/trap-4x3")
    tab.type("name", "Secret world")
    tab.paint("goal", (2, 1))
    tab.sees("takes 1 step.")
    assert "Secret" not in tab.page.url + tab.page.title()
    tab.press("Sign out")
    tab.sees("Join the lab")
    assert tab.page.evaluate("localStorage.length + sessionStorage.length") == 0

    tab.join("Next person")
    tab.sees("First lessons")
    for _ in range(4):
        tab.page.go_back()
        expect(tab.page).to_have_url(f"{lab.url}/#/")
        tab.sees("First lessons")
        assert "Secret" not in tab.page.evaluate("JSON.stringify(history.state)")


def test_work_that_ends_after_the_page_was_emptied_raises_no_error(open_tab, lab):
    tab = open_tab(lab)
    tab.expected_statuses = {401}
    tab.visit("")
    tab.join("Leaves in a hurry")
    tab.sees("First lessons")
    tab.page.evaluate(
        """async () => {
            const { Problem } = await import("/static/base/api.js");
            dispatchEvent(new Event("pagehide"));
            Promise.reject(new Problem({ code: "unreachable", detail: "It came too late." }));
            await new Promise((done) => addEventListener("unhandledrejection", done));
        }"""
    )
    expect(tab.page.locator("body")).to_be_empty()
    tab.check_clean()


def test_the_back_forward_cache_does_not_bring_back_a_token(open_tab, lab):
    tab = open_tab(lab)
    tab.expected_statuses = {401, 404}  # Away from the page, the browser asks for /favicon.ico.
    tab.visit("")
    tab.type("code", lab.settings["join_code"])
    tab.type("name", "Cached")
    tab.press("Join")
    token = tab.page.locator(".token").inner_text()
    note = "sessionStorage.shown = `${event.persisted} ${document.body.textContent}`"
    tab.page.evaluate(f"addEventListener('pageshow', (event) => ({note}))")
    tab.page.goto(f"{lab.url}/static/icon.svg")
    tab.page.evaluate("history.back()")
    tab.sees("First lessons")
    shown = tab.page.evaluate("sessionStorage.shown")
    assert shown.startswith("true")  # The page really came from the cache.
    assert token not in shown + tab.page.content()


def test_other_tabs_follow_a_change_of_person(open_tab, lab):
    first = open_tab(lab)
    second = open_tab(lab, beside=first)
    first.expected_statuses = second.expected_statuses = {401}
    first.visit("")
    first.join("Early")
    second.visit("worlds/trap-4x3")
    second.type("name", "Secret world")
    first.press("Sign out")
    second.sees("Join the lab")
    first.join("Late")
    expect(second.page.locator("#account")).to_contain_text("Late")
    second.sees("First lessons")


def ask_who_in_the_docs(tab, token):
    """Open /docs, enter the token under Authorize, and send GET /v1/me."""
    tab.page.goto(f"{tab.server.url}/docs")
    tab.press("Authorize")
    tab.page.locator(".auth-container input").fill(token)
    tab.page.locator(".auth-container .authorize").click()
    tab.press("Close")
    tab.page.locator('[data-path="/v1/me"]').click()
    tab.press("Try it out")
    tab.press("Execute")
    expect(tab.page.locator(".live-responses-table")).to_contain_text("student_id")
    assert token in tab.page.content()


def test_signing_out_empties_the_docs_in_another_tab_and_in_the_history(open_tab, lab):
    first = open_tab(lab)
    second = open_tab(lab, beside=first)
    first.expected_statuses = second.expected_statuses = {401}
    first.visit("")
    token = first.join("Reads the docs")
    for tab in (first, second):
        ask_who_in_the_docs(tab, token)
    first.page.evaluate("history.go(-2)")  # Opening a route added a step to the history.
    first.press("Sign out")
    first.sees("Join the lab")
    first.page.evaluate("history.go(2)")
    for tab in (second, first):
        tab.press("Try it out")  # It is there again only once the docs have started afresh.
        assert token not in tab.page.content()
        assert "Reads the docs" not in tab.page.content()
        tab.press("Execute")
        expect(tab.page.locator(".live-responses-table")).to_contain_text("token_required")


def test_a_sign_out_holds_while_the_server_is_down(open_tab, lab):
    tab = open_tab(lab)
    tab.expected_statuses = {401, LOST}
    tab.visit("")
    token = tab.join("Leaves at the bell")
    tab.page.route("**/*", lambda route: route.abort())
    with tab.page.expect_event("requestfailed", lambda request: request.is_navigation_request()):
        tab.press("Sign out")

    following = open_tab(lab, beside=tab)
    following.expected_statuses = {401}
    assert following.page.goto(f"{lab.url}/v1/me").status == 401
    following.visit("")
    following.sees("Your teacher has the code.")
    assert token not in str(following.page.context.cookies())
    following.join("Comes next")


def test_a_replaced_token_is_explained_and_the_draft_survives(open_tab, lab):
    tab = open_tab(lab)
    tab.expected_statuses = {401}
    tab.visit("worlds/trap-4x3")
    id = lab.client(tab.join("Forgetful")).get("/me").json()["id"]
    tab.paint("goal", (2, 1))
    tab.sees("takes 1 step.")
    teacher = lab.client(lab.settings["teacher_token"])
    with tab.requests_held_back():
        token = teacher.post(f"/class/students/{id}/token").json()["token"]
        tab.comes_back()
    tab.sees("Your teacher may have replaced or revoked it")
    tab.sign_in(token)
    tab.sees("takes 1 step.")


def test_a_join_whose_response_was_lost_can_be_repeated(open_tab, lab):
    def lose_the_response(route):
        lab.client().post("/join", json=route.request.post_data_json).raise_for_status()
        route.abort()

    tab = open_tab(lab)
    tab.expected_statuses = {401, LOST}
    tab.visit("")
    tab.page.route("**/v1/join", lose_the_response, times=1)
    tab.type("code", lab.settings["join_code"])
    tab.type("name", "Unlucky")
    tab.press("Join")
    tab.sees("The server did not respond")
    assert lab.client(tab.join("Unlucky")).get("/me").json()["name"] == "Unlucky"


@pytest.fixture
def other_lab(tmp_path):
    with Server(tmp_path, processes=1, lab=True, join_code="ROOM-102") as running:
        yield running


def test_two_labs_on_one_host_keep_their_own_people(open_tab, lab, other_lab):
    first = open_tab(lab)
    second = open_tab(other_lab, beside=first)
    first.expected_statuses = second.expected_statuses = {401}
    for tab, name in ((first, "In room one"), (second, "In room two")):
        tab.visit("")
        tab.join(name)
    second.press("Sign out")
    second.sees("Join the lab")
    first.reload()
    expect(first.page.locator("#account")).to_contain_text("In room one")

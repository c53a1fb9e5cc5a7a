"""Everything can be found, named and deleted."""

import re

import pytest
from playwright.sync_api import expect


def test_sessions_are_paged_searched_renamed_and_deleted(tab, api):
    for number in range(23):
        api.post("/sessions", json={"layout": "trap-4x3", "name": f"Paged {number}"})
    tab.visit("library?kind=sessions")
    rows = tab.page.locator("tbody tr")
    tab.page.get_by_role("searchbox").fill("paged")
    expect(rows).to_have_count(20)
    expect(rows.first).to_contain_text("Paged 22")
    tab.press("Older")
    expect(rows).to_have_count(3)
    tab.reload(once_address_has="search=paged")
    expect(rows).to_have_count(3)

    tab.press("Rename Paged 0")
    tab.type("name", "Paged first")
    tab.press("Save")
    expect(rows.last).to_contain_text("Paged first")
    tab.press("Delete Paged first")
    expect(rows).to_have_count(2)
    assert len(api.get("/sessions?search=paged").json()["items"]) == 22


def test_a_played_world_is_stored_once_and_deleted_with_its_job_and_session(tab, api):
    def stored():
        return [each["name"] for each in api.get("/layouts?search=Once").json()["items"]]

    first = api.post("/layouts", json={"name": "Once (edited)", "grid": ["S..G"]}).json()["id"]
    tab.visit(f"worlds/{first}")
    tab.paint("goal", (0, 2))
    for _ in range(2):
        tab.sees("takes 2 steps")
        tab.press("Play it")
        tab.sees("The last request")
        tab.back()
    assert stored() == ["Once (edited)"] * 2

    api.post("/jobs?wait=100", json={"layout": tab.page.url.rpartition("/")[2], "episodes": 5})
    tab.delete_what_is_shown()
    tab.sees("Built in")
    assert tab.questions[-1].endswith("“Once (edited)”, and the 1 job and 1 session on it?")
    assert stored() == ["Once (edited)"]


def test_deleting_from_a_variant_says_that_the_whole_sweep_goes(tab, api):
    spec = {"layout": "trap-4x3", "episodes": 5, "sweep": {"alpha": [0.1, 0.2, 0.3]}}
    job = api.post("/jobs?wait=100", json=spec).json()["id"]
    tab.visit(f"train/{job}?variant=1")
    tab.press("Rename")
    tab.page.locator("dialog input").fill("Three step sizes")
    tab.press("Save")
    expect(tab.page.locator("h1")).to_have_text("Three step sizes")
    tab.delete_what_is_shown("Delete the sweep")
    tab.sees("Run several learners")
    assert "whole sweep “Three step sizes”, with the results of all 3 variants" in tab.questions[-1]


@pytest.mark.parametrize(
    ("view", "collection", "fields"),
    [
        ("train", "/jobs?wait=100", {}),
        ("sessions", "/sessions", {}),
        ("assignments", "/assignments", {"name": "Homework"}),
    ],
)
def test_a_view_stops_asking_about_what_it_deletes(
    open_tab, lab, teacher, view, collection, fields
):
    layout = teacher.post("/layouts", json={"base": "trap-4x3"}).json()["id"]
    id = teacher.post(collection, json={"layout": layout, **fields}).json()["id"]
    tab, held = open_tab(lab), []
    tab.expected_statuses = {401, 500}
    tab.visit(f"{view}/{id}")
    tab.sign_in(lab.settings["teacher_token"])

    def press_delete():
        """The request is held back, and returned."""
        tab.delete_what_is_shown()
        return tab.eventually(lambda: held and held.pop())

    tab.page.route(
        f"**/v1/*/{id}",
        lambda route: held.append(route) if route.request.method == "DELETE" else route.continue_(),
    )
    press_delete().fulfill(status=500)
    expect(tab.page.locator("#alert")).to_contain_text("failed with status 500")

    request = press_delete()  # The view has come back, because nothing was deleted.
    teacher.delete(request.request.url).raise_for_status()
    asked = tab.asked("GET", f".*{id}.*")
    tab.comes_back()
    request.fulfill(status=204)
    expect(tab.page).not_to_have_url(re.compile(id))
    assert tab.asked("GET", f".*{id}.*") == asked


def test_a_lesson_opens_its_own_job_and_not_a_namesake(tab, api):
    def open_lesson():
        tab.visit("")
        tab.page.get_by_role("button", name="Lesson 2").click()
        tab.sees("on obstacles-5x5")
        return re.search(r"train/(\w+)", tab.page.url)[1]

    own = open_lesson()
    api.post("/jobs?wait=100", json={"layout": "trap-4x3", "name": "Lesson 2: Q-learning"})
    assert open_lesson() == own


def test_nothing_is_deleted_if_students_have_worked_on_the_world(open_tab, lab, teacher):
    id = teacher.post("/layouts", json={"name": "In use", "grid": ["S.G"], "shared": True}).json()[
        "id"
    ]
    own = teacher.post("/sessions", json={"layout": id}).json()["id"]
    student = lab.client(lab.join("Uses a world"))
    student.post(f"/layouts/{id}/evaluate", json={"actions": "right"}).raise_for_status()
    tab = open_tab(lab)
    tab.expected_statuses = {401}
    tab.visit("library?kind=worlds&search=In+use")
    tab.sign_in(lab.settings["teacher_token"])
    tab.press("Delete In use")
    expect(tab.page.locator("#alert")).to_contain_text("Students have worked on this world")
    assert teacher.get(f"/sessions/{own}").status_code == 200

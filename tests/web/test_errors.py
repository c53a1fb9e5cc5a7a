"""An error is beside the box that caused it, in view, and in the page's own words."""

import re

from playwright.sync_api import expect

from tests.web.tab import PHONE

JARGON = re.compile(r"GET |POST |/v1|/docs|sweep\.|\^\[|legend=")


def test_each_error_of_a_job_is_in_view_beside_its_own_box(tab):
    tab.expected_statuses = {422}
    tab.page.set_viewport_size(PHONE)
    tab.visit("compare")
    tab.press("Add a value of episodes")
    tab.page.get_by_label("How epsilon changes").select_option("linear")
    for name, wrong, right in [
        ("episodes.1", "0", "5"),
        ("epsilon.end", "2", "0.1"),
        ("runs", "2,000,000,000", "2"),  # Only the server knows this limit and the next.
        ("episodes.1", "2,000,000,000", "5"),
    ]:
        tab.type("epsilon.end", "0.1")
        tab.type(name, wrong)
        tab.press("Compare")
        error = tab.error(name).or_(tab.error(name.removesuffix(".1")))
        expect(error).to_be_in_viewport()
        expect(error).not_to_contain_text(JARGON)
        expect(tab.page.locator(".error")).to_have_count(1)
        if name == "epsilon.end":
            expect(tab.page.locator("[aria-invalid]")).to_have_value("2")
        tab.type(name, right)


def test_a_missing_record_is_explained_without_http(tab):
    tab.expected_statuses = {404}
    tab.visit("train/job_0")
    tab.sees("does not exist")
    expect(tab.page.locator("main")).not_to_contain_text(JARGON)


def test_the_importer_asks_about_each_symbol_and_takes_a_fixed_file(tab, tmp_path):
    def choose(button):
        with tab.page.expect_file_chooser() as chooser:
            tab.press(button)
        chooser.value.set_files(file)

    tab.expected_statuses = {422}
    file = tmp_path / "digits.csv"
    file.write_text("2,0,0\n1,1,3\n")
    tab.visit("worlds")
    choose("Import a file")
    expect(tab.error("legend")).to_have_text("Choose a meaning for each symbol.")
    for symbol, kind in enumerate(["floor", "wall", "start", "goal"]):
        tab.field(f"symbol {symbol}").locator("select").select_option(kind)

    file.write_text("2,0,0,0\n1,1,1,3\n")
    tab.press("Import")
    tab.sees("The file has changed")
    choose("Choose the file again")
    tab.sees("The best route takes 4 steps.")


def test_a_map_keeps_its_own_title(tab):
    tab.visit("worlds")
    file = {
        "name": "a.json",
        "mimeType": "text/plain",
        "buffer": b'{"name": "Own", "grid": ["SG"]}',
    }
    tab.page.locator("[type=file]").set_input_files(file)
    expect(tab.page.locator("h1")).to_have_text("Own")


def test_a_world_opens_for_pointing_and_its_brushes_can_be_told_apart(tab, api):
    tab.visit("")
    tab.page.get_by_role("button", name="Lesson 3").click()
    expect(tab.page.get_by_role("button", name="look")).to_have_attribute("aria-pressed", "true")
    layout = {"grid": ["SAG"], "tiles": {"A": {"kind": "goal", "reward": 5}}}
    tab.visit(f"worlds/{api.post('/layouts', json=layout).json()['id']}")
    goals = tab.page.locator(".brushes").get_by_role("button", name="goal").locator("> small")
    expect(goals).to_have_text(["G +1", "A +5"])


def test_an_invalid_draft_shows_no_numbers(tab):
    tab.expected_statuses = {422}
    tab.visit("worlds/trap-4x3")
    tab.point_at(0, 0)
    tab.sees("Its optimal value is")
    tab.paint("wall", (2, 0))
    tab.sees("no start")
    expect(tab.page.locator("main")).not_to_contain_text(re.compile("[Oo]ptimal value|is worth"))
    expect(tab.page.locator(".board .value")).to_have_count(0)

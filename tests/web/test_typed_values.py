"""What is typed, painted or pressed is neither changed nor lost."""

import json
import re

from playwright.sync_api import expect

from tests.web.tab import PHONE

READ = """async ([text, type]) => {
    const { readNumber } = await import("/static/forms/numbers.js");
    try { return readNumber(text, { type }); } catch (error) { return error.message; }
}"""


def test_a_number_is_read_as_it_was_meant_or_refused(tab):
    tab.visit("nowhere")
    whole = {"2,500": 2500, "2.500": 2500, "1 000 000": 10**6, "1e6": 10**6, "１２": 12}
    real = {"-0,04": -0.04, "−0.5": -0.5, "0,500": 0.5, ",5": 0.5, "1.500": 1.5, "1,000,000": 10**6}
    for kind, cases in (("integer", whole), ("number", real)):
        assert {text: tab.page.evaluate(READ, [text, kind]) for text in cases} == cases
    refused = {
        ("1,500", "number"): "The comma is ambiguous. Type 1500 or 1.500.",
        ("0.1, 0.5", "number"): "a comma does not separate values",
        ("10,20", "integer"): "a comma does not separate values",
        ("2.5", "integer"): "Give a whole number.",
        ("0x10", "number"): "is not a number",
        ("1e999", "number"): "Give a number.",
    }
    for case, message in refused.items():
        assert message in tab.page.evaluate(READ, list(case))


def posted_spec(tab, action):
    with tab.page.expect_response(re.compile(r"/v1/jobs\?wait")) as response:
        tab.press(action)
    expect(tab.page).to_have_url(re.compile(response.value.json()["id"]))
    return response.value.request.post_data_json


def test_a_form_is_the_same_after_a_reload_and_after_back(tab):
    def boxes():
        return tab.page.locator("form :is(input, select)").evaluate_all(
            "all => all.map(e => e.value)"
        )

    tab.visit("compare?layout=trap-4x3")
    tab.type("episodes", "1,000")
    tab.type("runs", "2")
    tab.press("Add a value of epsilon")
    tab.type("epsilon.1", "0,9")
    tab.page.get_by_label("How epsilon changes").last.select_option("linear")
    tab.type("epsilon.1.end", "0.2")
    tab.page.get_by_text("More settings").click()
    tab.type("step_reward", "-0,04")
    expect(tab.field("step_reward")).to_contain_text("Read as −0.04")
    typed = boxes()
    tab.reload()
    expect(tab.box("episodes")).to_have_value("1,000")
    assert boxes() == typed

    spec = posted_spec(tab, "Compare")
    schedule = {"kind": "linear", "start": 0.9, "end": 0.2, "fraction": 1}
    assert (spec["episodes"], spec["sweep"]["step_reward"]) == (1000, [-0.04])
    assert spec["sweep"]["epsilon"] == [0.1, schedule]
    tab.sees("Run it again")
    expect(tab.box("epsilon.1.end")).to_have_value("0.2")
    tab.back()
    expect(tab.box("episodes")).to_have_value("1,000")
    assert boxes() == typed


def test_running_again_keeps_the_name_and_drops_what_suited_the_old_job(tab, api):
    capped = {"layout": "obstacles-5x5", "max_steps": 7, "name": "Kept"}
    tab.visit(f"train/{api.post('/jobs?wait=100', json=capped).json()['id']}")
    expect(tab.box("max_steps")).to_be_visible()
    tab.field("layout").locator("select").select_option("trap-4x3")
    spec = posted_spec(tab, "Train")
    assert (spec["name"], spec.get("max_steps")) == ("Kept", None)

    planner = {"layout": "trap-4x3", "algorithm": "value_iteration", "snapshot_every": 2}
    tab.visit(f"train/{api.post('/jobs?wait=100', json=planner).json()['id']}")
    tab.field("algorithm").locator("select").select_option("q_learning")
    assert "snapshot_every" not in posted_spec(tab, "Train")


def test_undo_and_redo_outlast_a_reload_and_a_link_shares_the_draft(tab):
    tab.visit("worlds/trap-4x3")
    tab.paint("goal", (2, 2))
    tab.paint("goal", (2, 1))
    tab.sees("takes 1 step.")
    tab.reload()
    tab.press("Undo")
    tab.sees("takes 2 steps.")
    tab.press("Redo")
    tab.sees("takes 1 step.")

    tab.press("Copy a link")
    link = tab.page.evaluate("navigator.clipboard.readText()")
    tab.visit("nowhere")
    tab.page.goto(link)
    tab.sees("takes 1 step.")


def test_typing_a_size_cuts_nothing_and_one_click_saves(tab, api):
    tab.expected_statuses = {422}  # The first row alone has no start.
    tab.visit("worlds/trap-4x3")
    tab.type("height", "1")
    tab.box("height").press("Backspace")
    expect(tab.page.get_by_role("img", name="A grid of 3 × 4 cells")).to_be_visible()
    expect(tab.error("height")).to_have_text("This needs a number.")
    tab.box("height").press_sequentially("10")
    tab.press("Save as new")
    expect(tab.page).to_have_url(re.compile("layout_"))
    grid = api.get(f"/layouts/{tab.page.url.rpartition('/')[2]}").json()["grid"]
    assert grid == ["...G", ".#.X", "S...", *["...."] * 7]


def test_a_stroke_stays_in_its_row_on_a_phone(tab):
    tab.page.set_viewport_size(PHONE)
    tab.visit("worlds/dyna-maze?brush=%23")
    tab.sees("The best route")
    top = "document.querySelector('figure .floor').getBoundingClientRect().top + scrollY"
    before = tab.page.evaluate(top)
    tab.paint("wall", (5, 0), (5, 2), (5, 4))
    tab.sees("not saved yet")
    assert tab.page.evaluate(top) == before
    expect(tab.page.locator(".takeaway pre")).to_contain_text('"#####...."')
    assert json.loads(tab.download("World with its rules as json"))["grid"][4] == ".....#..."


def test_play_drops_no_key_on_a_slow_network_and_copies_them_all(tab, api):
    presses = 35
    id = api.post("/layouts", json={"grid": ["S..G", *["...."] * 5], "slip": 0.5}).json()["id"]
    tab.visit(f"play?layout={id}")
    tab.press("New episode")
    tab.sees("A new episode.")
    held = []
    tab.page.route("**/step", lambda route: held.append(route), times=1)
    for _ in range(presses):
        tab.page.keyboard.press("ArrowLeft")
    tab.eventually(lambda: held)
    assert tab.asked("POST", ".*/step") == 1
    held[0].continue_()
    expect(tab.statistic("Episode steps")).to_have_text(str(presses))
    printed = tab.run_copied("Python").splitlines()
    shown = json.loads(tab.page.locator(".exchange pre").last.inner_text())
    assert (len(printed), int(printed[-1].split()[0])) == (presses, shown["observation"])

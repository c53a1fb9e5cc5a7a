"""The gallery and the editor."""

import json
import re

from playwright.sync_api import expect

HOSTILE = "<img src=x onerror=alert(1)> $\\frac{"


def test_a_painted_world_is_solved_kept_played_and_trained_on(tab, api):
    tab.visit("worlds/trap-4x3")
    tab.sees("The start is worth 0.666111. The best route takes 5 steps.")
    assert tab.asked("GET", ".*/mdp") == 0
    tab.paint("floor", (1, 1))
    tab.paint("goal", (2, 2))
    tab.sees("The start is worth 0.91. The best route takes 2 steps.")  # −0.04 + 0.95 × 1
    tab.type("step_reward", "-0.1")
    tab.sees("The start is worth 0.85.")
    tab.point_at(2, 0)
    tab.sees("100% to (2, 0), pays −0.1")  # A bump follows the step reward.
    tab.reload()
    tab.sees("The start is worth 0.85.")
    assert tab.asked("POST", "/layouts") == 0

    tab.press("Play it")
    tab.sees("A new episode.")
    id = tab.page.url.rpartition("=")[2]
    assert api.get(f"/layouts/{id}").json()["grid"] == ["...G", "...X", "S.G."]
    tab.page.keyboard.press("ArrowRight")
    tab.page.keyboard.press("ArrowRight")
    expect(tab.statistic("Episode return")).to_have_text("0.9")

    tab.visit(f"worlds/{id}")
    tab.press("Train on it")
    tab.press("Train")
    expect(tab.statistic("Expected return")).to_have_text("0.9")


def test_the_keyboard_points_paints_and_undoes(tab):
    tab.visit("worlds/slippery-5x5?brush=%23")
    tab.sees("The start is worth 0.113876")
    tab.page.get_by_role("application").focus()
    for _ in range(4):
        tab.page.keyboard.press("ArrowRight")
    tab.sees("Cell (0, 3), state 3. Its optimal value is 0.911017.")
    tab.sees("80% to (0, 4), pays 0.96, ends")
    tab.page.keyboard.press("Space")
    tab.sees("Cell (0, 3), state 3: the agent is never here.")
    tab.page.keyboard.press("Control+z")
    tab.sees("The start is worth 0.113876")


def test_an_error_stays_beside_its_field_until_it_is_fixed(tab):
    tab.expected_statuses = {422}
    tab.visit("worlds/trap-4x3")
    tab.type("slip", "2")
    expect(tab.field("slip")).to_contain_text("Give a number from 0 to 1.")
    tab.type("slip", "0")
    expect(tab.page.locator(".error")).to_have_count(0)
    tab.paint("wall", (2, 0))
    tab.sees("The grid has no start")

    tab.visit("train")
    tab.type("episodes", "many")
    tab.press("Train")
    expect(tab.field("episodes")).to_contain_text("“many” is not a number.")


def test_a_dropped_map_is_imported_once_its_start_is_given(tab):
    tab.expected_statuses = {422}
    tab.visit("worlds")
    tab.reload()
    tab.sees("Built in")
    files = tab.page.evaluate_handle(
        """() => {
            const files = new DataTransfer();
            files.items.add(new File(["..G\\n.#.\\n"], "room.txt"));
            return files;
        }"""
    )
    tab.page.dispatch_event("main", "drop", {"dataTransfer": files})
    expect(tab.error("start")).to_contain_text("The map marks no start")
    tab.type("start", "1,0")
    tab.press("Import")
    tab.sees("The best route takes 3 steps")
    expect(tab.page.locator("h1")).to_have_text("room")


def test_a_hostile_name_is_plain_text_in_every_view(tab, api):
    layout = {"name": HOSTILE, "description": HOSTILE, "grid": ["S.G"]}
    id = api.post("/layouts", json=layout).json()["id"]
    spec = {"layout": id, "name": HOSTILE, "sweep": {"alpha": [0.1, 0.5]}}
    job = api.post("/jobs?wait=100", json=spec).json()["id"]
    session = api.post("/sessions", json={"layout": id}).json()["id"]
    views = {
        "worlds": "Built in",
        "library": "Rename",
        f"worlds/{id}": "best route",
        f"play?layout={id}": "A new episode.",
        f"sessions/{session}": "So far",
        f"train/{job}": "optimum 0.96",
        f"compare/{job}": "Max Q",
    }
    for view, last_drawn in views.items():
        tab.visit(view)
        tab.sees(last_drawn)
        tab.sees(HOSTILE)
        expect(tab.page.locator("main img")).to_have_count(0)


def test_copied_calls_run_and_keep_a_name_as_text(tab, api):
    name = 'it\'s "$(exit 1)" `exit 1` \\ γ'
    tab.visit("worlds/trap-4x3")
    tab.type("name", name)
    tab.paint("goal", (2, 1))
    tab.sees("The best route takes 1 step.")
    assert json.loads(tab.run_copied("curl"))["path"] == [8, 9]
    assert "→" in tab.run_copied("Python")
    assert name in [each["name"] for each in api.get("/layouts?limit=1000").json()["items"]]


def test_a_layout_given_as_a_table_works_in_every_view(tab, api):
    table = [[[[1, 0, -1, False]], [[1, 1, 5, True]]], [[[1, 1, 0, True]], [[1, 1, 0, True]]]]
    layout = {"table": table, "start": [1, 0], "action_names": ["wait", HOSTILE]}
    id = api.post("/layouts", json=layout).json()["id"]
    tab.visit(f"worlds/{id}")
    tab.sees("The start is worth 5.")
    tab.type("state", "0")
    tab.sees("100% to state 1, pays 5, ends")
    tab.press("Play it")
    tab.press(HOSTILE)
    expect(tab.statistic("Episode return")).to_have_text("5")

    tab.visit(f"compare?layout={id}")
    tab.press("Compare")
    expect(tab.page.locator(".policies table")).to_have_count(2)
    tab.page.locator(".policies a").first.click()
    expect(tab.statistic("Expected return")).to_have_text("5")


def test_large_grids_are_drawn_with_few_elements(tab, api):
    def room(side):
        rows = ["".join(".#"[r % 2 and c % 2] for c in range(side)) for r in range(side)]
        grid = ["S" + rows[0][1:-1] + "G", *rows[1:]]
        return api.post("/layouts", json={"grid": grid, "gamma": 1}).json()["id"]

    tab.visit(f"worlds/{room(100)}")
    tab.sees("The best route takes 99 steps")
    tab.paint("wall", (0, 49), (1, 49))
    tab.sees("The best route takes 103 steps")
    assert tab.page.locator("figure svg *").count() < 100

    huge = room(1024)
    tab.visit("worlds")
    picture = tab.page.locator(f'[data-id="{huge}"]')
    picture.scroll_into_view_if_needed()
    expect(picture.locator("image")).to_have_attribute("href", re.compile("^data:image/png"))
    assert picture.locator("*").count() < 20
    tab.expected_statuses = {404}  # The gallery may still be asking about it.
    api.delete(f"/layouts/{huge}").raise_for_status()


def test_refused_text_stays_in_sight_and_nothing_is_saved_in_its_place(tab, api):
    tab.visit("worlds/trap-4x3?brush=G")
    tab.type("tiles.G.reward", "1,500")
    tab.type("slip", "2")
    tab.paint("wall", (0, 0))
    tab.reload(once_address_has="brush=%23")
    tab.press("Save as new")
    expect(tab.error("tiles.G.reward")).to_be_visible()
    expect(tab.error("slip")).to_be_visible()
    assert tab.asked("POST", "/layouts") == 0
    tab.type("tiles.G.reward", "1500")
    tab.type("slip", "0")
    tab.press("Save as new")
    expect(tab.page).to_have_url(re.compile("layout_"))
    assert api.get(f"/layouts/{tab.record('worlds')}").json()["tiles"]["G"]["reward"] == 1500

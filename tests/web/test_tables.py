"""Worlds with other moves, and worlds that are given as tables."""

from playwright.sync_api import expect


def test_a_table_has_labelled_axes_and_panels_and_its_actions_in_the_cells(tab):
    tab.visit("worlds/blackjack")
    panels = tab.page.locator(".pair > figure").first.locator(".panel")
    expect(panels.locator("> b")).to_have_text(["usable_ace 0", "usable_ace 1"])
    expect(panels.first.locator(".ruler b")).to_have_text(["dealer", "sum"])
    # In the book's figure 5.2, a hard 12 sticks only against a 4, a 5 or a 6.
    lowest_row = ["hit"] * 3 + ["stick"] * 3 + ["hit"] * 4
    expect(panels.first.locator(".action:nth-last-of-type(-n + 10)")).to_have_text(lowest_row)
    tab.point_at(0, 1)
    tab.sees("In “21, no usable ace, dealer 2”")
    expect(tab.page.locator(".inspector .chosen")).to_have_text("stick")
    tab.type("state", "12, Usable ace, dealer ace")
    expect(tab.page.locator(".inspector .chosen")).to_have_text("hit")


def test_a_table_without_cells_is_drawn_against_the_states_number(tab):
    tab.visit("worlds/gambler")
    [values], [stakes] = tab.plotted(0), tab.plotted(1)
    assert round(values["y"][50], 9) == 0.4  # Stake everything on one flip.
    assert [y + 1 for x, y in zip(stakes["x"], stakes["y"], strict=True) if x == 51] == [1, 49]


def test_play_refuses_an_action_that_is_not_available_also_after_a_reload(tab):
    tab.visit("play?layout=maximization-bias")
    buttons = tab.page.locator(".spread:has(.news) .row button")
    available = buttons.and_(tab.page.locator('[aria-disabled="false"]'))
    expect(available).to_have_count(2)
    tab.reload()
    expect(available).to_have_count(2)
    buttons.last.press("Enter")
    tab.sees("is not available here")
    buttons.first.click()
    expect(available).to_have_count(10)


def test_moves_and_exits_are_chosen_in_the_editor_and_played(tab, api):
    layout = api.post("/layouts", json={"grid": ["..G", "...", "S.."]}).json()["id"]
    tab.visit(f"worlds/{layout}")
    tab.sees("The best route takes 4 steps.")
    tab.page.get_by_role("checkbox", name="up_right").check()
    tab.sees("The best route takes 2 steps.")
    tab.press("Undo")
    tab.sees("The best route takes 4 steps.")
    tab.press("Redo")
    tab.choose("tile_reward", "exit")
    tab.sees("The best route takes 3 steps.")
    tab.press("Play it")
    tab.sees("A new episode.")
    tab.page.keyboard.press("PageUp")
    tab.press("up_right")
    tab.sees("Any move exits.")
    tab.press("down")
    tab.sees("terminated")


def test_a_csv_of_transitions_is_imported_with_its_own_column_names(tab, api):
    tab.expected_statuses = {422}
    tab.visit("worlds")
    rows = ["state,action,next_state,probability,profit", "new,sell,sold,1,5", "new,wait,new,1,0"]
    tab.upload("shop.csv", "\n".join(rows))
    expect(tab.error("columns")).to_contain_text("Type the names above.")
    tab.type("column reward", "profit")
    tab.press("Import")
    tab.sees("The start is worth 5.")
    expect(tab.page.locator(".states tbody tr").first).to_have_text("newsell5")
    tab.type("start", "sould")
    expect(tab.error("start")).to_contain_text("Give a state's name, such as “new”")
    tab.type("start", "sold")
    tab.type("gamma", "0.5")
    tab.sees("The start is worth 0.")
    tab.press("Save as new")
    expect(tab.page.locator("h1")).to_have_text("shop (edited)")
    saved = api.get(f"/layouts/{tab.record('worlds')}").json()
    assert (saved["start"], saved["gamma"]) == ([0, 1], 0.5)

"""Playing by hand, and following a program."""

from playwright.sync_api import expect


def test_play_shows_each_request_and_outlasts_a_reload(tab):
    tab.visit("")
    tab.page.get_by_role("button", name="A random agent").click()
    tab.sees("A new episode.")
    tab.page.keyboard.press("ArrowUp")
    tab.sees("Reward −5")
    expect(tab.page.locator(".exchange")).to_contain_text('/step\n{"action":"up"}')
    tab.reload()
    expect(tab.statistic("Episode return")).to_have_text("−5")

    tab.press("New episode")
    for steps, key in enumerate(["ArrowDown", "ArrowRight"] * 3, 1):
        tab.page.keyboard.press(key)
        expect(tab.statistic("Episode steps")).to_have_text(str(steps))
    expect(tab.statistic("Episode return")).to_have_text("5")
    expect(tab.page.locator(".flag")).to_have_text("terminated")
    tab.sees("random −69.05")
    assert tab.asked("POST", "/sessions") == 1
    assert tab.run_copied("Python").splitlines()[-1] == "15 10.0 True False"
    assert tab.run_copied("curl").count('"terminated":false') == 5


def test_a_program_is_followed_until_the_view_is_left(open_tab, server, api):
    tab = open_tab(server)
    tab.page.clock.install()
    session = f"/sessions/{api.post('/sessions', json={'layout': 'trap-4x3'}).json()['id']}"
    tab.visit("play")
    tab.page.locator(f'a[href="#{session}"]').click()
    tab.sees("So far")
    api.post(f"{session}/reset")
    for action in ["up", "up", "right", "right", "right"]:
        api.post(f"{session}/step", json={"action": action})
    expect(tab.statistic("Mean return")).to_have_text("0.84")
    tab.reload()
    expect(tab.statistic("Reached a goal")).to_have_text("100%")

    tab.visit("worlds")
    tab.sees("Built in")
    before = tab.asked("GET", session)
    tab.page.clock.run_for(60_000)
    tab.page.evaluate("fetch('/v1/me')")  # Any request made by then has been seen.
    assert tab.asked("GET", session) == before


def test_only_the_available_actions_can_be_pressed(tab, api):
    end = [[1, 1, 0, True]]
    layout = {"table": [[end, []], [end, end]], "start": [1, 0], "action_names": ["go", "wait"]}
    tab.visit(f"play?layout={api.post('/layouts', json=layout).json()['id']}")
    expect(tab.page.get_by_role("button", name="wait")).to_be_disabled()
    expect(tab.page.get_by_role("button", name="go", exact=True)).to_be_enabled()


def test_a_double_click_does_not_skip_an_episodes_result(tab):
    tab.visit("play?layout=blackjack")
    stick = tab.page.get_by_role("button", name="stick")
    stick.dblclick()
    expect(tab.page.locator(".flag")).to_have_text("terminated")
    tab.eventually(lambda: tab.asked("GET", r"/sessions/\w+") > 1)
    assert tab.asked("POST", r"/sessions/\w+/reset") == 1
    tab.eventually(lambda: stick.click() or tab.asked("POST", r"/sessions/\w+/reset") > 1)

import gymnasium
import pytest

from tests.app.calls import new_layout, new_session, ok, refused


def test_a_layout_comes_back_with_its_defaults_filled_in(api):
    made = api.post("/layouts", json={"name": "My trap", "grid": ["...G", ".#.X", "S..."]})
    assert made.status_code == 201
    layout = ok(api.get(f"/layouts/{made.json()['id']}"))
    assert layout == made.json()
    assert (layout["height"], layout["width"], layout["n_states"]) == (3, 4, 12)
    assert (layout["bump_reward"], layout["max_steps"], layout["gamma"]) == (-0.04, 100, 0.95)
    assert layout["tiles"]["C"] == {"kind": "cliff", "reward": -100, "to": None}


def test_a_base_gives_its_own_settings_and_not_those_it_derived(api):
    base = new_layout(api, grid=["SH"], tiles={"H": {"kind": "trap", "reward": -3}}, slip=0.5)
    made = {"base": base, "grid": ["S" + "H" * 49], "step_reward": -2}
    layout = ok(api.post("/layouts", json=made))
    assert (layout["slip"], layout["tiles"]["H"]["reward"]) == (0.5, -3)
    assert (layout["max_steps"], layout["bump_reward"]) == (200, -2)
    whole = ok(api.post("/layouts", json={"base": base, "tiles": {"H": {"kind": "goal"}}}))
    assert whole["tiles"]["H"] == {"kind": "goal", "reward": None, "to": None}


def test_pages_list_every_layout_once_with_the_built_in_ones_first(api):
    made, ids, cursor = new_layout(api, grid=["SG"]), [], {}
    while cursor != {"cursor": None}:
        page = ok(api.get("/layouts", params={"limit": 7, **cursor}))
        ids += [item["id"] for item in page["items"]]
        cursor = {"cursor": page["next_cursor"]}
    assert (ids[0], ids[-1], len(set(ids))) == ("baird", made, len(ids))


def test_a_layout_can_be_deleted_only_once_nothing_depends_on_it(api):
    layout = new_layout(api, grid=["SG"])
    session = new_session(api, layout)
    refused(api.delete(f"/layouts/{layout}"), 409, "in_use")
    ok(api.delete(session))
    ok(api.delete(f"/layouts/{layout}"))
    refused(api.get(f"/layouts/{layout}"), 404, "not_found")
    assert "built in" in refused(api.delete("/layouts/trap-4x3"), 403)


END = [[1, 0, 0, True]]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"grid": ["S.", ".?"]}, "unknown symbol '?' at row 1, column 1"),
        ({"grid": ["S..", "..", "..G"]}, "row 1 has 2 cells, and the others have 3"),
        ({"grid": ["..G"]}, "no start"),
        ({"grid": [""]}, "no start"),
        ({}, "needs a `grid`"),
        ({"grid": ["SG"], "slipp": 0.1}, "unknown field `slipp`"),
        ({"grid": ["SG"], "slip": 1.5}, "`slip`"),
        ({"grid": ["SG"], "slip": True}, "`slip`"),
        ({"grid": ["SG"], "wind": [1]}, "one for each of 2 columns"),
        ({"grid": ["SG"], "action_names": ["a", "b", "c", "d"]}, "two or more of up, down"),
        ({"grid": ["ST"], "tiles": {"T": {"kind": "teleport"}}}, "needs `to`"),
        ({"grid": ["ST"], "tiles": {"T": {"kind": "teleport", "to": [0, 2]}}}, "outside"),
        ({"grid": ["SG"], "goals": [1]}, "has no `goals`"),
        ({"base": "windy-5x5", "grid": ["SG"]}, "one for each of 2 columns"),
        ({"table": [[END, [[0.5, 0, 0, True]]]], "start": 1}, "state 0, action 1: its probab"),
        ({"table": [[[[1, 7, 0, True]]]], "start": 1}, "state 0, action 0: the next state 7"),
        ({"table": [[END], [END, 7]], "start": [1, 0]}, "state 1, action 1: its outcomes"),
        ({"table": {"1": [END]}, "start": 1}, "no state 0"),
        ({"table": [[END]], "start": [1, 0]}, "`start`"),
        ({"table": [[END]], "start": 1, "slip": 0.1}, "has no `slip`"),
    ],
)
def test_a_bad_layout_is_refused_with_its_cause_and_stores_nothing(api, fields, words):
    before = api.get("/layouts?limit=1000").content
    assert words in refused(api.post("/layouts", json=fields), 422)
    assert api.get("/layouts?limit=1000").content == before


def test_a_map_file_is_imported_with_its_legend(api):
    query = {"legend": "0:floor,1:wall,2:start,3:goal,4:trap", "name": "Numbers"}
    file = b"0,0,0,3\r\n0,1,0,4\r\n2,0,0,0\r\n"
    layout = ok(api.post("/layouts/import", params=query, content=file))
    assert (layout["name"], layout["grid"]) == ("Numbers", ["...G", ".#.X", "S..."])
    assert "legend" in refused(api.post("/layouts/import", content=file), 422)


def test_taxi_as_a_table_is_stepped_solved_and_learned(api):
    taxi = gymnasium.make("Taxi-v4")
    start = taxi.unwrapped.initial_state_distrib
    fields = {"table": taxi.unwrapped.P, "start": start.tolist(), "max_steps": 200, "gamma": 0.99}
    layout = new_layout(api, **fields)
    session = new_session(api, layout)
    assert (
        ok(api.post(f"{session}/reset", json={"seed": 4}))["observation"] == taxi.reset(seed=4)[0]
    )
    for action in [0, 1, 2, 3, 4, 5]:
        step = ok(api.post(f"{session}/step", json={"action": action}))
        assert (step["observation"], step["reward"]) == taxi.step(action)[:2]
    assert start @ ok(api.get(f"/layouts/{layout}/solution"))["values"] == pytest.approx(
        6.327, abs=1e-3
    )
    spec = {"layout": layout, "episodes": 40_000, "alpha": 0.5, "seed": 0}
    [variant] = ok(api.post("/jobs?wait=170", json=spec))["variants"]
    assert variant["summary"]["gap"]["mean"] < 0.01
    assert variant["summary"]["success_rate"] is None

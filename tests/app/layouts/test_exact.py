import numpy as np
import pytest

from tests.app.calls import new_layout, ok, refused


def test_the_solution_of_the_trap_is_five_steps_long(api):
    solution = ok(api.get("/layouts/trap-4x3/solution"))
    assert solution["values"][8] == pytest.approx(0.666111, abs=1e-6)
    assert (solution["values"][5], solution["actions"][5]) == (None, -1)
    assert len(solution["path"]) == 6
    assert solution["arrows"][0] == "→→→G"
    assert api.get("/layouts/trap-4x3/solution.txt").text == "→→→G\n↑#↑X\n└→↑←\n"
    lines = api.get("/layouts/trap-4x3/solution.csv").text.splitlines()
    assert (lines[0], lines[3], lines[6]) == (
        "state,row,column,action,value",
        "2,0,2,3,1",
        "5,1,1,-1,",
    )


def test_the_dense_arrays_and_the_solution_satisfy_bellmans_equation(api):
    dense = ok(api.get("/layouts/slippery-5x5/mdp/dense"))
    values = np.array(ok(api.get("/layouts/slippery-5x5/solution"))["values"], float)[
        dense["states"]
    ]
    assert np.shape(dense["P"]) == (22, 4, 22)
    backed_up = (np.array(dense["R"]) + 0.9 * np.array(dense["P"]) @ values).max(axis=1)
    np.testing.assert_allclose(backed_up, values, atol=1e-7)


def test_the_sparse_table_has_the_same_rows_as_json_and_as_csv(api):
    columns = ok(api.get("/layouts/slippery-5x5/mdp"))["transitions"]
    lines = api.get("/layouts/slippery-5x5/mdp.csv").text.splitlines()
    assert lines[0].split(",") == list(columns)
    np.testing.assert_array_equal(np.loadtxt(lines[1:], delimiter=",").T, list(columns.values()))


def test_a_preview_solves_without_storing(api):
    before = api.get("/layouts?limit=1000").content
    preview = ok(api.post("/layouts/preview", json={"base": "trap-4x3", "step_reward": 0}))
    assert preview["values"][8] == pytest.approx(0.814506, abs=1e-6)
    assert ok(api.post("/layouts/preview/mdp", json={"grid": ["S#G"]}))["states"] == [0, 2]
    assert api.get("/layouts?limit=1000").content == before


def test_a_value_that_is_not_finite_is_null_with_a_note(api):
    layout = new_layout(api, grid=["S#G"], step_reward=-1, gamma=1)
    solution = ok(api.get(f"/layouts/{layout}/solution"))
    assert solution["values"][0] is None
    assert "goal" in " ".join(solution["notes"])


def test_the_random_policy_is_graded_exactly(api):
    graded = ok(api.post("/layouts/bootcamp-4x4/evaluate", json={"policy": "random"}))["evaluation"]
    figures = [graded[name] for name in ("expected_return", "expected_length", "success_rate")]
    assert figures == pytest.approx([-69.054992, 37.139156, 0.558442], abs=1e-6)


def test_a_large_layout_is_solved_in_a_worker_process(api):
    layout = new_layout(api, grid=["S" + "." * 149] + ["." * 150] * 148 + ["." * 149 + "G"])
    assert len(ok(api.get(f"/layouts/{layout}/solution"))["path"]) == 299
    assert "limit" in refused(api.get(f"/layouts/{layout}/mdp/dense"), 422)
    assert "25 " in refused(
        api.post("/layouts/obstacles-5x5/evaluate", json={"q": [[0.5] * 4] * 9000}), 422
    )


def test_a_wrong_update_is_named(api):
    step = {"state": 0, "action": 0, "reward": 1, "next_state": 1, "terminated": True, "q": 1.5}
    log = {
        "algorithm": "q_learning",
        "alpha": 0.5,
        "gamma": 1,
        "initial_q": 1,
        "transitions": [step],
    }
    assert "terminal" in api.post("/check-updates", json=log).raise_for_status().text


@pytest.mark.parametrize("path", ["render", "solution"])
def test_a_layouts_name_is_plain_text_in_its_figures(api, path):
    layout = new_layout(api, name="<img src=x onerror=alert(1)> $\\frac{", grid=["SG"])
    assert api.get(f"/layouts/{layout}/{path}.png").content.startswith(b"\x89PNG")
    svg = api.get(f"/layouts/{layout}/{path}.svg")
    assert svg.headers["content-type"] == "image/svg+xml"
    assert "<img" not in svg.text


def test_the_optimal_q_table_is_null_on_walls_and_for_actions_that_are_not_available(api):
    q = ok(api.get("/layouts/trap-4x3/solution/q?gamma=0.5"))["q"]
    assert (q[2][3], q[1][3], q[5]) == (1, pytest.approx(0.46), [None] * 4)
    gambler = ok(api.get("/layouts/gambler/solution/q"))["q"]
    assert gambler[1][:2] == [pytest.approx(0.002066, abs=1e-6), None]


def test_a_posted_action_that_is_not_available_is_refused(api):
    response = api.post("/layouts/gambler/evaluate", json={"actions": 1})
    assert response.status_code == 422
    assert "action 1 is not available in state 1" in response.text

"""Regrets and grades where the optimum is not finite, or where the discount hides a detour."""

import pytest

from tests.app.calls import new_layout, new_session, ok, play, refused, run_job

GAINS, NO_WAY_OUT = "gain without bound", "no goal can be reached"


@pytest.fixture(scope="module")
def river(api):
    return new_layout(api, base="river-swim", gamma=1, max_steps=20)


@pytest.fixture(scope="module", params=[GAINS, NO_WAY_OUT])
def endless(request, api, river):
    """A layout with no finite optimum, and the cause."""
    if request.param == GAINS:
        return river, GAINS
    return new_layout(api, grid=["S.#G"], gamma=1, max_steps=20), NO_WAY_OUT


@pytest.mark.parametrize("length", [{"episodes": 3}, {"total_steps": 60}])
def test_a_jobs_regret_is_null_with_its_reason(api, endless, length):
    layout, cause = endless
    job = run_job(api, layout=layout, metrics=["regrets"], runs=2, seed=0, **length)
    curve = ok(api.get(f"{job}/curve"))
    assert set(curve["regrets"]["mean"]) == {None}
    assert cause in curve["notes"][0]
    episodes = ok(api.get(f"{job}/episodes"))
    assert (episodes["regrets"], episodes["notes"]) == ([None] * 3, curve["notes"])
    summary = ok(api.get(job))["variants"][0]["summary"]
    assert (summary["optimal_share"], summary["gap"]) == (None, None)
    assert cause in summary["notes"][0]
    assert ok(api.get(f"{job}/policy"))["wrong_states"] == []
    assert ok(api.get(f"{job}/curve/axes?column=lengths"))["optimum"] is None
    assert api.get(f"{job}/curve.svg?column=regrets").is_success


def test_a_sessions_regret_is_null_with_its_reason(api, endless):
    layout, cause = endless
    session = new_session(api, layout)
    play(api, session, *[0, 1] * 10)
    for route in ("episodes", "curve"):
        answer = ok(api.get(f"{session}/{route}"))
        assert answer["regrets"] is None
        assert cause in answer["notes"][0]
    diagnosis = ok(api.get(f"{session}/diagnosis"))
    assert diagnosis["optimal_action_share"] is None
    assert cause in diagnosis["notes"][-1]


def test_no_optimal_policy_is_offered_or_graded_against(api, endless):
    layout, cause = endless
    path = f"/layouts/{layout}"
    solution = ok(api.get(f"{path}/solution"))
    assert (set(solution["actions"]), solution["path"]) == ({-1}, [])
    assert not any(solution["best_actions"])
    assert cause in solution["notes"][0]
    assert all(api.get(f"{path}/solution.{each}").is_success for each in ("txt", "csv", "svg"))
    evaluated = api.post(f"{path}/evaluate", json={"policy": "optimal"})
    assert cause in refused(evaluated, 422, "no_optimum")
    prediction = {"layout": layout, "algorithm": "td_0", "policy": "optimal"}
    assert cause in refused(api.post("/jobs", json=prediction), 422, "no_optimum")
    assert ok(api.post(f"{path}/evaluate", json={"policy": "random"}))["mistakes"] == []


def test_a_hopeless_corner_that_cannot_be_reached_changes_nothing(api):
    layout = new_layout(api, grid=["S.G#."], gamma=1, step_reward=-1)
    actions = ok(api.get(f"/layouts/{layout}/solution"))["actions"]
    report = ok(api.post(f"/layouts/{layout}/evaluate", json={"actions": actions}))
    assert report["evaluation"]["optimal"]
    session = new_session(api, layout)
    play(api, session, "left", "right", "right")
    episodes = ok(api.get(f"{session}/episodes"))
    assert (episodes["regrets"], episodes["notes"]) == ([1], [])


@pytest.mark.parametrize(("cells", "hidden"), [(100, False), (1000, True)])
def test_a_wanderers_regret_is_above_0_or_a_note_says_why_not(api, cells, hidden):
    layout = new_layout(api, grid=["S" + "." * cells + "G"], max_steps=10)
    job = run_job(api, layout=layout, algorithm="random", episodes=2, metrics=["regrets"], seed=0)
    session = new_session(api, layout)
    play(api, session, *["left"] * 10)
    for path in (job, session):
        episodes = ok(api.get(f"{path}/episodes"))
        assert (episodes["regrets"][0] == 0) == hidden
        assert ["less than rounding" in note for note in episodes["notes"]] == [True] * hidden

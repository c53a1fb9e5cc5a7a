"""Jobs whose runs or variants have different worlds."""

import io

import numpy as np
import pytest

from tests.app.calls import finish, new_layout, ok, refused, run_job


def array(api, path):
    return np.load(io.BytesIO(api.get(path).raise_for_status().content))


def test_each_run_is_graded_and_drawn_on_its_own_world(api):
    sweep = {"algorithm": ["q_learning", "value_iteration"]}
    job = run_job(api, layout="random-maze", seed=40, runs=9, episodes=300, sweep=sweep)
    runs = array(api, f"{job}/runs.npy")
    assert runs["world"].tolist() == [*range(40, 49)] * 2
    best = [ok(api.get(f"/layouts/random-maze/solution?world={n}")) for n in range(40, 49)]
    assert runs["optimal_value"] == pytest.approx([each["values"][0] for each in best] * 2)
    assert runs["optimal"][9:].all()
    planned = ok(api.get(f"{job}/policy?variant=1&run=8"))
    assert (planned["world"], planned["values"][0]) == (48, pytest.approx(best[8]["values"][0]))
    assert ok(api.get(f"{job}/layout?run=8")) == ok(api.get("/layouts/random-maze?world=48"))
    assert ok(api.get(f"{job}/compare"))["gap"]["mean"] == pytest.approx(runs["gap"][:9].mean())
    assert "first run" in refused(api.get(f"{job}/curve?variant=1&run=8"), 404)


def test_a_job_that_gives_a_world_has_it_in_every_run(api):
    job = run_job(api, layout="random-maze", world=str(2**63), seed=1, runs=3, episodes=20)
    same = new_layout(api, **ok(api.get(f"/layouts/random-maze/spec?world={2**63}")))
    plain = run_job(api, layout=same, seed=1, runs=3, episodes=20)
    assert (array(api, f"{job}/q.npy?all=true") == array(api, f"{plain}/q.npy?all=true")).all()
    assert finish(api, job)["spec"]["world"] == ok(api.get(f"{job}/q?run=2"))["world"] == str(2**63)
    assert array(api, f"{job}/runs.npy")["world"].tolist() == [2**63] * 3


def test_each_size_of_a_sweep_has_its_own_states_and_step_cap(api):
    job = run_job(api, layout="random-maze", seed=0, runs=2, episodes=5, sweep={"size": [4, 11]})
    policies = [ok(api.get(f"{job}/policy?variant={number}&run=1")) for number in (0, 1)]
    assert [len(each["actions"]) for each in policies] == [16, 121]
    assert [each["evaluation"]["max_steps"] for each in policies] == [100, 484]
    tables = array(api, f"{job}/q.npy?all=true")
    assert np.isfinite(tables).sum(axis=(1, 2)).tolist() == [64, 64, 484, 484]
    again = run_job(api, **finish(api, job)["spec"])
    for name in ("runs.csv", "curve.csv", "sweep.csv", "q.csv?variant=1", "policy.txt?variant=1"):
        assert api.get(f"{job}/{name}").raise_for_status().text == api.get(f"{again}/{name}").text


def test_a_sweep_of_the_horizon_solves_each_finite_problem(api):
    spec = {"algorithm": "value_iteration", "gamma": 1, "sweep": {"horizon": [1, 20]}}
    job = run_job(api, layout="river-swim", **spec)
    assert array(api, f"{job}/runs.npy")["value"][1] == pytest.approx(6511.4966)
    assert [ok(api.get(f"{job}/layout?variant={n}"))["n_states"] for n in (0, 1)] == [6, 120]


def test_a_bandits_curve_has_its_metrics_and_the_mean_of_its_worlds_optima(api):
    spec = {"metrics": ["optimal_actions", "cumulative_regrets"], "runs": 10, "episodes": 30}
    job = run_job(api, layout="ten-armed-testbed", seed=0, sweep={"reward_noise": [0]}, **spec)
    path = "/layouts/ten-armed-testbed/solution/q?world={}"
    means = np.array([ok(api.get(path.format(world)))["q"][0] for world in range(10)])
    episodes = array(api, f"{job}/episodes.npy?all=true").reshape(10, 30)
    regrets = means.max(axis=1)[:, None] - episodes["returns"]  # There is no noise.
    assert (episodes["optimal_actions"] == (regrets == 0)).all()
    assert ok(api.get(f"{job}/episodes?run=3"))["optimal_actions"] == (regrets[3] == 0).tolist()
    curve = ok(api.get(f"{job}/curve?window=1"))
    assert curve["optimal_actions"]["mean"] == pytest.approx((regrets == 0).mean(axis=0))
    assert curve["cumulative_regrets"]["mean"] == pytest.approx(regrets.mean(axis=0).cumsum())
    axes, alone = (ok(api.get(f"{job}/curve/axes{query}")) for query in ("", "?run=3"))
    assert (axes["optimum"], axes["baseline"]) == pytest.approx((means.max(1).mean(), means.mean()))
    assert alone["optimum"] == pytest.approx(means[3].max())


@pytest.mark.parametrize(
    ("layout", "fields", "cause"),
    [
        ("trap-4x3", {"world": 2}, "not a family"),
        ("trap-4x3", {"sweep": {"size": [5]}}, "`size` is a number of a `family`"),
        ("random-maze", {"sweep": {"arms": [5]}}, "has no `arms`, but only size, loops"),
        ("deep-sea", {"sweep": {"slip": [0.1]}}, "has no `slip`"),
        ("random-maze", {"sweep": {"size": [9, 2]}}, "with `size` 2"),
        ("random-maze", {"sweep": {"size": [9, 1500]}}, "2,250,000"),
        ("trap-4x3", {"sweep": {"horizon": [10**9]}}, "a horizon of 1,000,000,000"),
        ("trap-4x3", {"max_steps": 9, "sweep": {"horizon": [5, 10]}}, "horizon of 10"),
        ("random-maze", {"world": 1, "runs": 2, "algorithm": "value_iteration"}, "remove `runs`"),
    ],
)
def test_a_job_on_worlds_that_do_not_exist_is_refused(api, layout, fields, cause):
    assert cause in refused(api.post("/jobs", json={"layout": layout, **fields}), 422)


def test_the_class_view_compares_results_on_world_0(lab, teacher):
    student = lab.client(lab.join("Student 1"))
    for world in (None, 3):
        run_job(student, layout="random-maze", algorithm="sarsa", episodes=5, world=world)
    run_job(student, layout="random-maze", episodes=5, world=0)
    [row] = ok(teacher.get("/class"))["students"][0]["layouts"]
    assert [best["source"] for best in row["bests"]] == ["q_learning"]
    assert ["`world` 0" in note for note in row["notes"]] == [True]

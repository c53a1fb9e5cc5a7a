"""A list of sweeps, and the labels of variants."""

import csv

from tests.app.calls import ok, refused, run_job

SMALL = {"layout": "trap-4x3", "episodes": 5, "seed": 0}
SWEEPS = [
    {"alpha": [0.2, 0.4], "slip": [0.1]},
    {"algorithm": ["n_step_sarsa"], "n_steps": [2, 3]},
]


def test_the_variants_of_a_list_of_sweeps_follow_one_another(api):
    job = run_job(api, **SMALL, alpha=0.5, sweep=SWEEPS)
    shown = ok(api.get(job))
    assert [variant["label"] for variant in shown["variants"]] == [
        "q_learning, α 0.2, slip 0.1",
        "q_learning, α 0.4, slip 0.1",
        "n_step_sarsa, n_steps 2",
        "n_step_sarsa, n_steps 3",
    ]
    alone = run_job(api, **SMALL, alpha=0.5, algorithm="n_step_sarsa", n_steps=3)
    again = run_job(api, **shown["spec"])
    tables = [ok(api.get(each))["q"] for each in (f"{alone}/q", f"{again}/q?variant=3")]
    assert tables == [ok(api.get(f"{job}/q?variant=3"))["q"]] * 2

    for file in ("summary.csv", "runs.csv", "sweep.csv"):
        rows = list(csv.DictReader(api.get(f"{job}/{file}").text.splitlines()))
        assert [row["n_steps"] and float(row["n_steps"]) for row in rows] == ["", "", 2, 3], file
    [line] = ok(api.get(f"{job}/sweep?x=n_steps"))["lines"]
    assert (line["label"], line["x"]) == ("n_step_sarsa", [2, 3])
    for file in ("curve.csv", "episodes.csv?all=true", "runs.npy"):
        assert b"nan," not in api.get(f"{job}/{file}").raise_for_status().content


def test_each_sweep_of_a_list_is_checked_by_itself(api):
    response = api.post("/jobs", json=SMALL | {"sweep": [{"n_steps": [1]}, SWEEPS[1]]})
    assert "`n_steps` is not used by q_learning" in refused(response, 422)
    assert "sweep.0.n_steps" in response.text
    response = api.post("/jobs", json=SMALL | {"sweep": [{}, {"alpha": [2]}]})
    assert "sweep.1.alpha" in response.text
    refused(api.post("/jobs", json=SMALL | {"alpha": 1, "sweep": SWEEPS[:1]}), 422, "set_and_swept")


def test_a_label_names_only_what_its_algorithm_uses(api):
    sweep = {"algorithm": ["n_step_sarsa", "value_iteration"], "n_steps": [2], "slip": [0.1]}
    job = run_job(api, **SMALL, sweep=sweep)
    labels = ["n_step_sarsa, n_steps 2, slip 0.1", "value_iteration, slip 0.1"]
    assert [variant["label"] for variant in ok(api.get(job))["variants"]] == labels
    assert ok(api.get(f"{job}/curve?variant=1"))["label"] == labels[1]

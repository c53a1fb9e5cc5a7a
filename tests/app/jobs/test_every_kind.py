"""One sweep that mixes every kind of algorithm, read through the client and every export."""

import csv
import io

import numpy as np
import pytest

import gridlab
from tests.app.calls import ok, refused

KINDS = ["value_iteration", "td_0", "actor_critic", "q_learning", "random"]
PLANNER, PREDICTION, GRADIENT, CONTROL, BASELINE = range(5)
OPTIMUM = 0.666111  # The value of the start in trap-4x3.


@pytest.fixture(scope="module", params=[("episodes", "episode"), ("total_steps", "step")])
def mixed(request, server):
    """The job, and the unit of its curves."""
    field, unit = request.param
    spec = {field: 400, "runs": 3, "seed": 0, "metrics": ["regrets", "gaps", "errors"]}
    with gridlab.Client(server.url) as client:
        yield client.train("trap-4x3", sweep={"algorithm": KINDS}, **spec), unit


def rows_of(api, job, path):
    return list(csv.DictReader(api.get(f"/jobs/{job.id}/{path}").raise_for_status().iter_lines()))


def test_each_kind_has_the_curves_that_mean_something_for_it(mixed, api):
    job, unit = mixed
    last = {row["algorithm"]: row for row in rows_of(api, job, "curve.csv")}
    assert [last[kind][unit] for kind in KINDS[1:]] == ["400"] * 4
    assert [kind for kind in KINDS if last[kind]["errors_mean"]] == ["td_0", "q_learning"]
    assert [kind for kind in KINDS if last[kind]["regrets_mean"]] == KINDS[1:]
    for variant in job.variants[1:]:
        gap = float(last[variant.label]["gaps_mean"])
        assert gap == pytest.approx(variant.summary.gap.mean, abs=1e-9)
    assert job.curve_axes().x_label == unit
    assert job.curve_axes().column == ("cumulative_rewards" if unit == "step" else "returns")
    assert job.curve_axes(PREDICTION).column == "errors"
    assert "`metrics`" in refused(api.get(f"/jobs/{job.id}/curve.svg?column=updates"), 422)


def test_the_files_of_runs_and_episodes_agree(mixed, api):
    job, _ = mixed
    runs = job.runs()
    assert runs["algorithm"].tolist() == KINDS[:1] + np.repeat(KINDS[1:], 3).tolist()
    assert len(rows_of(api, job, "runs.csv")) == len(runs)
    has_q = ~np.isnan(job.q_tables()[:, 0, 0])
    assert set(runs["algorithm"][has_q]) == {"value_iteration", "q_learning"}

    episodes = np.load(io.BytesIO(api.get(f"/jobs/{job.id}/episodes.npy?all=true").content))
    assert len(rows_of(api, job, "episodes.csv?all=true")) == len(episodes)
    for run in runs[1:]:
        own = episodes[(episodes["variant"] == run["variant"]) & (episodes["run"] == run["run"])]
        assert own["returns"].mean() == pytest.approx(run["mean_return"])
    for path in ("summary.csv", "sweep.csv?y=mean_error"):
        with_error = [row["algorithm"] for row in rows_of(api, job, path) if row["mean_error_mean"]]
        assert with_error == ["td_0", "q_learning"]


def test_a_learner_without_a_q_table_shows_its_policy_or_its_values(mixed, api):
    job, _ = mixed
    for variant in (PREDICTION, GRADIENT, BASELINE):
        refused(api.get(f"/jobs/{job.id}/q.csv?variant={variant}"), 422, "no_q_table")
    stochastic = job.policy(GRADIENT)
    assert stochastic.probabilities[8].sum() == pytest.approx(1)
    assert stochastic.probabilities[8].max() < 1
    graded = ok(
        api.post(
            "/layouts/trap-4x3/evaluate", json={"probabilities": stochastic.json["probabilities"]}
        )
    )
    assert stochastic.evaluation.gap == pytest.approx(
        OPTIMUM - graded["evaluation"]["value"], abs=1e-6
    )

    predicted = job.policy(PREDICTION)
    acts = predicted.actions >= 0
    error = np.sqrt(np.mean((predicted.estimates - predicted.values)[acts] ** 2))
    assert job.curve(PREDICTION, run=0).errors.mean[-1] == pytest.approx(error)


def test_every_kind_can_be_drawn(mixed):
    job, _ = mixed
    early = job.policy(PREDICTION, at=10).picture("svg", heat="estimates")
    assert b"estimated value" in early.content
    drawn = job.curve().picture("svg", column="errors").content.decode()
    assert [kind for kind in KINDS if f">{kind}<" in drawn] == ["td_0", "q_learning"]
    drawn = job.sweep(y="gap").picture("svg").content.decode()
    assert all(kind in drawn for kind in KINDS)

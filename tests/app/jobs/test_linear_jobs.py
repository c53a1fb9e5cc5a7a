"""Jobs with linear learners, read through the client."""

import numpy as np
import pytest

import gridlab
from tests.app.calls import ok

TILES = {"kind": "tiles", "tilings": 2, "bins": 2}


@pytest.fixture(scope="module")
def client(server):
    with gridlab.Client(server.url) as client:
        yield client


def test_the_weighted_errors_have_the_projections_errors_as_lines(client):
    sweep = {"algorithm": ["gradient_monte_carlo", "semi_gradient_td"]}
    job = client.train("random-walk-1000", episodes=50, seed=0, sweep=sweep)
    axes = job.curve_axes()
    assert axes.column == "weighted_errors"
    assert (axes.best_fit, axes.fixed_point) == pytest.approx((0.054377, 0.116735), abs=1e-6)
    assert axes.ymin < axes.best_fit
    assert b"best fit: 0.05438" in job.curve().picture("svg").content

    exact, estimates = client.project("random-walk-1000"), job.policy(1).estimates
    assert estimates.tolist() == job.table("weights", 1).repeat(100).tolist()
    error = np.sqrt(exact.distribution @ (estimates - exact.values) ** 2)
    assert job.curve(1).weighted_errors.mean[-1] == pytest.approx(error)


def test_the_weights_can_be_followed_over_time(api, client):
    policies = {"policy": {"actions": "solid"}, "behavior": {"probabilities": [6 / 7, 1 / 7]}}
    fields = {"total_steps": 1000, "snapshot_every": 250, "initial_weights": 1, "alpha": 0.05}
    job = client.train("baird", algorithm="semi_gradient_td", seed=0, **fields, **policies)
    history = job.table_history("weights")
    assert history.at.tolist() == [250, 500, 750, 1000]
    for at, weights in zip(history.json["at"], history.json["tables"], strict=True):
        assert ok(api.get(f"/jobs/{job.id}/tables/weights?at={at}"))["table"] == weights
    assert job.variants[0].summary.diverged_runs == 1
    assert job.curve_axes().fixed_point is None


def test_swept_features_get_their_own_step_sizes_and_q_tables(client):
    sweep = {"features": [TILES, {"kind": "fourier", "order": 1}]}
    fields = {"algorithm": "semi_gradient_sarsa", "episodes": 30, "seed": 0}
    job = client.train("trap-4x3", runs=2, metrics=["gaps"], sweep=sweep, **fields)
    assert [each.label for each in job.variants] == ["2 tilings of 2 bins", "Fourier order 1"]
    alone = client.train("trap-4x3", features=TILES, **fields)
    assert alone.spec["alpha"] == 0.05
    assert (client.train(**alone.spec).q() == job.q()).all()

    rows = client.layout("trap-4x3").observations(TILES)
    assert job.q(0, 1) == pytest.approx(rows @ job.table("weights", 0, 1).T)
    assert (job.q_tables()[3] == job.q(1, 1)).all()
    gap = client.evaluate("trap-4x3", q=job.q(1)).evaluation.gap
    assert job.policy(1).evaluation.gap == job.snapshots(1).gaps[-1] == pytest.approx(gap)
    assert job.curve(1, run=0).gaps.mean[-1] == pytest.approx(gap)


def test_a_swept_size_is_refused_before_its_features_are_looked_at(client):
    features, sweep = TILES | {"of": ["unknown"]}, {"horizon": [100_000]}
    with pytest.raises(gridlab.Refused, match="a variant has 2,500,000 states"):
        client.submit("slippery-5x5", algorithm="lstd", features=features, sweep=sweep)


def test_too_many_features_for_a_table_are_named_as_the_cause(client):
    features = {"kind": "groups", "bins": 10_000}
    with pytest.raises(gridlab.Refused, match="choose fewer features"):
        client.submit("random-walk-1000", algorithm="lstd", features=features)

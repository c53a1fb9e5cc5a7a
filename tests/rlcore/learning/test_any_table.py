"""Every algorithm copes with any small table and any settings."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from rlcore.learning.algorithms import ALGORITHMS
from rlcore.learning.train import train
from rlcore.view import to_json
from rlcore.worlds.layout import Layout

SHARES = st.sampled_from([0, 0.5, 1])
VALUES = {
    "episodes": st.integers(1, 30),
    "gamma": SHARES,
    "max_steps": st.integers(1, 40),
    "alpha": st.sampled_from([1e-300, 0.5, 1, {"kind": "exponential", "start": 5e-324, "end": 1}]),
    "epsilon": SHARES,
    "initial_q": st.sampled_from([-1e12, 0, 1]),
    "snapshot_every": st.sampled_from([None, 1, 1000]),
    "visits": st.sampled_from(["first", "every"]),
    "n_steps": st.integers(1, 50),
    "trace_decay": SHARES,
    "traces": st.sampled_from(["replacing", "accumulating"]),
    "planning_steps": st.integers(0, 9),
    "theta": st.sampled_from([5e-324, 1e-6, 1e300]),
    "max_iterations": st.integers(1, 30),
}


@st.composite
def tables(draw):
    states, actions = draw(st.integers(1, 4)), draw(st.integers(1, 5))
    rewards = st.sampled_from([-1e12, -1, 0, 2])
    outcome = st.tuples(st.integers(0, states - 1), rewards, st.sampled_from([False, False, True]))
    row = st.lists(outcome, min_size=1, max_size=2).map(
        lambda outcomes: [(1 / len(outcomes), *each) for each in outcomes]
    )
    table = [[draw(row) for _ in range(actions)] for _ in range(states)]
    return Layout(table=table, start=[1 / states] * states, goals=[0])


@settings(derandomize=True, deadline=None, max_examples=200)
@given(layout=tables(), algorithm=st.sampled_from(list(ALGORITHMS)), data=st.data())
def test_results_are_whole_and_finite(layout, algorithm, data):
    names = [name for name in ALGORITHMS[algorithm].parameters if name in VALUES]
    fields = {name: data.draw(VALUES[name], label=name) for name in names}
    runs = 1 if ALGORITHMS[algorithm].kind == "planner" else 2
    [trained] = train(layout, algorithm=algorithm, runs=runs, seed=0, budget=50, **fields)
    assert to_json([trained.curve(), trained.policy(), trained.snapshots()])
    assert trained.summary().runs == runs
    if not trained.variant.planner:
        lengths = trained.episodes()["lengths"]
        assert 1 <= lengths.min() <= lengths.max() <= fields["max_steps"]
        assert lengths.sum(axis=1).tolist() == trained.results()["steps"].tolist()
    if ALGORITHMS[algorithm].kind == "learner":
        assert np.isfinite(trained.q(1)).all()
        assert fields.get("traces") == "accumulating" or not trained.summary().diverged_runs

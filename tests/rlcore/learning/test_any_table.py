"""Every algorithm copes with any small table and any settings."""

import numpy as np
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from rlcore.exact.evaluation.regrets import why_no_optimum
from rlcore.learning.descriptions import describe_algorithms
from rlcore.learning.registry import built_in_algorithms
from rlcore.learning.train import train
from rlcore.view import to_json
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout

ALGORITHMS = built_in_algorithms()
SHARES = st.sampled_from([0, 0.5, 1])
VALUES = {
    "episodes": st.integers(1, 30),
    "total_steps": st.none() | st.integers(1, 200),
    "exploration": st.sampled_from(["epsilon_greedy", "softmax", "ucb"]),
    "policy": st.sampled_from(["random", "optimal"]),
    "gamma": SHARES,
    "max_steps": st.integers(1, 40),
    "alpha": st.sampled_from(
        [
            1e-300,
            0.5,
            1,
            {"kind": "exponential", "start": 5e-324, "end": 1},
            {"kind": "visits", "power": 0.7},
        ]
    ),
    "epsilon": SHARES,
    "initial_q": st.sampled_from([-1e12, 0, 1]),
    "snapshot_every": st.sampled_from([None, 1, 1000]),
    "visits": st.sampled_from(["first", "every"]),
    "n_steps": st.integers(1, 50),
    "trace_decay": SHARES,
    "traces": st.sampled_from(["replacing", "accumulating", "dutch"]),
    "planning_steps": st.integers(1, 9),
    "theta": st.sampled_from([5e-324, 1e-6, 1e300]),
    "max_iterations": st.integers(1, 30),
}


@st.composite
def tables(draw):
    states, actions = draw(st.integers(1, 4)), draw(st.sampled_from([1, 2, 4, 5, 10]))
    rewards = st.sampled_from([-1e12, -1, 0, 2])
    outcome = st.tuples(st.integers(0, states - 1), rewards, st.sampled_from([False, False, True]))
    row = st.lists(outcome, min_size=1, max_size=2).map(
        lambda outcomes: [(1 / len(outcomes), *each) for each in outcomes]
    )
    # Any action but the last may be missing.
    table = [
        [*(draw(row | st.just([])) for _ in range(actions - 1)), draw(row)] for _ in range(states)
    ]
    return Layout(table=table, start=[1 / states] * states, goals=[0])


@settings(derandomize=True, deadline=None, max_examples=200)
@given(layout=tables(), algorithm=st.sampled_from(list(ALGORITHMS)), data=st.data())
def test_results_are_whole_and_finite(layout, algorithm, data):
    [described] = describe_algorithms({algorithm: ALGORITHMS[algorithm]})
    names = [each.name for each in described.parameters if each.name in VALUES]
    fields = {name: data.draw(VALUES[name], label=name) for name in names}
    if fields.get("total_steps"):
        del fields["episodes"]
    if fields.get("exploration", "epsilon_greedy") != "epsilon_greedy":
        del fields["epsilon"]
    is_linear = ALGORITHMS[algorithm].produces.linear
    if is_linear:
        row = st.lists(st.sampled_from([0, 0, 1, -3, 1e12]), min_size=3, max_size=3)
        rows = [data.draw(row) for _ in range(layout.n_states)]
        fields["features"] = {"kind": "matrix", "rows": rows}
        if isinstance(fields.get("alpha"), dict) and fields["alpha"]["kind"] == "visits":
            del fields["alpha"]
    runs = 1 if described.kind == "planner" else 2
    fields |= {"runs": runs, "seed": 0, "budget": 50, "metrics": described.metrics}
    if fields.get("policy") == "optimal":  # Without an optimum, such a job is refused.
        assume(not why_no_optimum(compile_layout(layout), fields["gamma"]))
    # The linear learners run in plain Python, which saves compiling nine more loops.
    [trained] = train(layout, algorithm=algorithm, compiled=not is_linear, **fields)
    assert to_json([trained.curve(), trained.policy(), trained.snapshots()])
    assert trained.summary().runs == runs
    for run, steps in enumerate([] if trained.variant.planner else trained.results()["steps"]):
        lengths = trained.episodes(run)["lengths"]
        assert ((lengths >= 1) & (lengths <= fields["max_steps"])).all()
        assert lengths.sum() <= steps == (fields["total_steps"] or lengths.sum())
    if trained.variant.produces.policy == "greedy":
        available = trained.world.table.available
        assert np.isfinite(trained.q(1)[available]).all() or (
            is_linear and trained.policy(1).diverged
        )
        assert (trained.q(1)[~available] == -np.inf).all()
        may_diverge = is_linear or fields.get("traces", "replacing") != "replacing"
        assert may_diverge or not trained.summary().diverged_runs

"""Families of numbered worlds."""

import hashlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from scipy import ndimage, stats

from rlcore.exact.evaluation.report import evaluate
from rlcore.exact.evaluation.request import EvaluationSpec
from rlcore.refusal import Refusal
from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.compiler import compile_layout, compile_worlds, count_outcomes
from rlcore.worlds.families.numbered import numbered_world
from rlcore.worlds.layout import Layout

NUMBERS = [0, 1, 12345, 2**63]
quick = settings(max_examples=60, derandomize=True, deadline=None)
any_world = st.integers(0, 2**63)


def family(kind, **numbers):
    return Layout(family={"kind": kind, **numbers})


def cells(layout, number):
    return np.array([list(row) for row in numbered_world(layout, number).grid])


def fingerprint(layout):
    table = compile_worlds(layout, NUMBERS)
    columns = table.offsets, table.probability, table.next_state, table.reward, table.terminated
    return hashlib.sha256(repr([each.tolist() for each in columns]).encode()).hexdigest()[:16]


# Stored results depend on these worlds. If this test fails, undo the change; never update them.
@pytest.mark.parametrize(
    ("fields", "pinned"),
    [
        ({"kind": "bandit"}, "4d3dae7ec371b895"),
        ({"kind": "bandit", "arms": 3, "mean": 4.1}, "e5e560cc48093bff"),
        ({"kind": "bandit", "bernoulli": True}, "a032981625f22dce"),
        ({"kind": "maze"}, "a48cec49ea3ec107"),
        ({"kind": "maze", "size": 20, "loops": 0.5}, "e50cf10c2a466ab2"),
        ({"kind": "obstacles"}, "6c1f7c38f8906321"),
        ({"kind": "obstacles", "size": 12, "walls": 0.25, "traps": 0.1}, "569968be8e1da953"),
        ({"kind": "obstacles", "size": 12, "walls": 0.7}, "abdea5ed5044337e"),
        ({"kind": "garnet"}, "77928ed7ac5f51dd"),
        ({"kind": "deep_sea"}, "0c14e0a8fa952bca"),
    ],
)
def test_a_number_gives_the_same_world_for_ever(fields, pinned):
    assert fingerprint(Layout(family=fields)) == pinned


@pytest.mark.parametrize(
    "layout",
    [
        family("bandit", bernoulli=True),
        family("maze", size=4).changed(slip=0.1, horizon=3, tile_reward="exit"),
        family("obstacles", traps=0.2).changed(tiles={"X": {"kind": "trap", "reward": -5}}),
        family("garnet", states=5).changed(horizon=2),
        family("deep_sea", size=3).changed(horizon=2),
    ],
    ids=lambda layout: layout.family.kind,
)
def test_worlds_side_by_side_are_the_single_worlds(layout):
    many, n = compile_worlds(layout, NUMBERS), layout.n_states
    singles = [compile_layout(layout, number).table for number in NUMBERS]
    for name in ("probability", "reward", "terminated", "goal", "acts", "available"):
        expected = np.concatenate([getattr(each, name) for each in singles])
        np.testing.assert_array_equal(getattr(many, name), expected)
    for name in ("next_state", "starts"):
        expected = np.concatenate([i * n + getattr(each, name) for i, each in enumerate(singles)])
        np.testing.assert_array_equal(getattr(many, name), expected)
    for single in singles:
        assert (single.n_states, single.n_actions) == (n, len(layout.actions))
        assert single.has_goals == layout.has_goals
        assert len(single.probability) <= count_outcomes(layout)


def test_the_testbeds_arms_are_standard_normal():
    layout = catalogue()["ten-armed-testbed"]
    means = compile_worlds(layout, range(20_000)).reward.reshape(-1, 10)
    assert means.max(axis=1).mean() == pytest.approx(1.5388, abs=0.012)
    assert stats.kstest(means.ravel(), "norm").pvalue > 0.01
    assert abs(np.corrcoef(means[1:, 0], means[:-1, 0])[0, 1]) < 0.025
    assert not (means * 2**20 % 1).any()
    assert (layout.noise, layout.step_cap, layout.n_states) == (1, 1, 1)


def test_a_bernoulli_bandit_pays_0_or_1_with_uniform_chances():
    layout = family("bandit", bernoulli=True)
    table = compile_worlds(layout, range(2000))
    assert (set(table.reward), layout.noise) == ({0, 1}, 0)
    assert stats.kstest(table.probability[table.reward == 1], "uniform").pvalue > 0.01


@quick
@given(st.integers(3, 14), st.sampled_from([0, 0.1, 0.5, 1]), any_world)
def test_a_maze_joins_every_open_cell_and_has_its_share_of_loops(size, loops, number):
    grid = cells(family("maze", size=size, loops=loops), number)
    is_open = grid != "#"
    assert (grid.shape, grid[0, 0], grid[-1, -1]) == ((size, size), "S", "G")
    assert ndimage.label(is_open)[1] == 1
    joins = (is_open[1:] & is_open[:-1]).sum() + (is_open[:, 1:] & is_open[:, :-1]).sum()
    closed_in_a_tree = ((size - 1) // 2) ** 2
    assert joins - is_open.sum() + 1 == int(loops * closed_in_a_tree + 0.5)


@quick
@given(st.integers(2, 12), st.floats(0, 1), st.floats(0, 1), any_world)
def test_obstacles_always_leave_a_route(size, filled, share, number):
    obstacles = int(filled * (size - 1) ** 2)
    traps = int(share * obstacles)
    shares = {"walls": (obstacles - traps) / size**2, "traps": traps / size**2}
    grid = cells(family("obstacles", size=size, **shares), number)
    assert ((grid == "#").sum(), (grid == "X").sum()) == (obstacles - traps, traps)
    areas = ndimage.label(np.isin(grid, list("S.G")))[0]
    assert areas[0, 0] == areas[-1, -1] > 0


def test_each_action_of_a_garnet_leads_to_different_states():
    table = compile_worlds(family("garnet", states=6, branching=4), range(50))
    assert (np.diff(np.sort(table.next_state.reshape(-1, 4))) > 0).all()
    assert (table.probability.reshape(-1, 4).sum(axis=1) == 1).all()
    assert table.probability.min() > 0
    assert not table.terminated.any()


@pytest.mark.parametrize("size", [2, 10])
def test_only_going_right_at_every_step_finds_the_treasure(size):
    layout = catalogue()["deep-sea"].changed(size=size)
    for number in NUMBERS:
        world = compile_layout(layout, number)
        best, random = (
            evaluate(world, EvaluationSpec(policy=name)).evaluation
            for name in ("optimal", "random")
        )
        assert (best.gamma, best.max_steps, best.expected_length) == (1, size, size)
        assert (best.value, best.success_rate) == pytest.approx((0.99, 1))
        assert (random.value, random.success_rate) == pytest.approx((0.5**size - 0.005, 0.5**size))


def test_a_family_takes_its_rules_from_a_base_and_gives_them_to_a_grid():
    maze = Layout(base="b", family={"kind": "maze", "size": 5}).over(catalogue()["slippery-5x5"])
    assert numbered_world(maze, 3).slip == catalogue()["slippery-5x5"].slip > 0
    assert Layout(base="b", grid=["SG"]).over(maze).family is None


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"family": {"kind": "obstacles", "walls": 0.5, "traps": 0.2}}, "leaves no route"),
        ({"family": {"kind": "maze"}, "wind": [1] * 9}, "no route; remove `wind`"),
        ({"family": {"kind": "maze"}, "action_names": ["up", "left"]}, "list all four"),
        ({"family": {"kind": "maze"}, "tiles": {".": {"kind": "wall"}}}, "only its reward"),
        ({"family": {"kind": "maze"}, "grid": ["SG"]}, "a family has no `grid`"),
        ({"family": {"kind": "maze", "arms": 3}}, "family.arms"),
        ({"family": {"kind": "mase"}}, "there is no kind 'mase'"),
        ({"family": "maze"}, "a family needs a `kind`"),
        ({"family": {"kind": "bandit"}, "slip": 0.1}, "has no `slip`"),
        ({"family": {"kind": "bandit", "bernoulli": True, "mean": 1}}, "remove `mean`"),
        ({"family": {"kind": "garnet", "states": 2}}, "only 2 `states`"),
        ({"family": {"kind": "garnet", "states": 10**6, "actions": 1000}}, "the limit is"),
    ],
)
def test_a_bad_family_is_refused_with_its_cause(fields, cause):
    with pytest.raises(ValidationError, match=cause):
        Layout(**fields)


@pytest.mark.parametrize(
    ("id", "number"), [("trap-4x3", 1), ("random-maze", -1), ("random-maze", 2**63 + 1)]
)
def test_a_world_that_does_not_exist_is_refused(id, number):
    with pytest.raises(Refusal, match="world"):
        compile_layout(catalogue()[id], number)

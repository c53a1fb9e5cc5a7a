import gymnasium
import numpy as np
import pytest

from rlcore.refusal import Refusal
from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.environment import Environment
from rlcore.worlds.layout import Layout


def environment(**fields):
    return Environment(compile_layout(Layout(**fields)))


def lake(*rows):
    layout = Layout(base="frozen-lake", grid=list(rows)).over(catalogue()["frozen-lake"])
    return layout, "FrozenLake-v1", {"desc": list(rows)}


def taxi():
    inner = gymnasium.make("Taxi-v4").unwrapped
    return Layout(table=inner.P, start=inner.initial_state_distrib, max_steps=200), "Taxi-v4", {}


@pytest.mark.parametrize(
    ("layout", "name", "options"),
    [
        (catalogue()["cliff-walking"], "CliffWalking-v1", {}),
        (catalogue()["cliff-walking-slippery"], "CliffWalkingSlippery-v1", {}),
        (catalogue()["frozen-lake"], "FrozenLake-v1", {}),
        (catalogue()["frozen-lake-8x8"], "FrozenLake8x8-v1", {}),
        lake("SFFFH", "FHFFG"),
        lake("SFS", "FHF", "SFF", "FFG"),
        lake("SFFG"),
        taxi(),
    ],
)
def test_trajectories_match_gymnasium_for_the_same_seed(layout, name, options):
    ours, theirs = Environment(compile_layout(layout)), gymnasium.make(name, **options)
    for seed in range(100):
        assert ours.reset(seed) == theirs.reset(seed=seed)[0]
        for action in np.random.default_rng(seed).integers(len(layout.actions), size=210).tolist():
            step, (*expected, info) = ours.step(action), theirs.step(action)
            assert list(step[:4]) == expected
            assert step.probability == pytest.approx(info["prob"])
            if step.terminated or step.truncated:
                assert ours.reset() == theirs.reset()[0]


def test_states_count_along_rows_on_a_grid_that_is_not_square():
    world = environment(grid=["S..", "..G"])
    world.reset()
    assert world.step("down").observation == 3


def test_the_cap_truncates_without_terminating():
    world = environment(grid=["S.G"], max_steps=1)
    world.reset()
    assert world.step("right")[2:4] == (False, True)


def test_a_goal_on_the_last_allowed_step_sets_both_flags():
    world = environment(grid=["SG"], max_steps=1)
    world.reset()
    assert world.step("right")[2:4] == (True, True)


def test_a_step_before_a_reset_or_after_the_end_is_refused():
    world = environment(grid=["SG"])
    with pytest.raises(Refusal, match="reset"):
        world.step(0)
    world.reset()
    world.step("right")
    with pytest.raises(Refusal, match="reset"):
        world.step(0)


@pytest.mark.parametrize("action", [-1, 4, "north"])
def test_an_unknown_action_is_refused_and_draws_no_random_number(action):
    disturbed, calm = (environment(grid=["...", ".S.", "..."], slip=0.6) for _ in range(2))
    disturbed.reset(3), calm.reset(3)
    with pytest.raises(Refusal, match="up, down, left, right"):
        disturbed.step(action)
    assert [disturbed.step(0) for _ in range(20)] == [calm.step(0) for _ in range(20)]

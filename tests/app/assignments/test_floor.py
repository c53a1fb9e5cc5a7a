"""A policy that needs no learning scores 0."""

from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from app.assignments.kinds.policy import among_available, floor_gap_of, gap_of
from app.assignments.marks.scores import score_of
from app.assignments.numbering import Numbering
from app.assignments.policies import Submitted, in_world
from rlcore.refusal import Refusal
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import DIRECTIONS, Layout

MANUALS = {"grid": ["S..#G", ".#.#.", ".#..."], "bump_reward": -1}


def winding(size):
    """A square maze with one corridor, which passes through every second row."""
    turns = ["#" * (size - 1) + ".", "." + "#" * (size - 1)]
    cells = "".join(turns[row // 2 % 2] if row % 2 else "." * size for row in range(size))
    cells = f"S{cells[1:-1]}G"
    return [cells[at : at + size] for at in range(0, size * size, size)]


def score(layout, weights, floor_gap=None):
    world = compile_layout(layout)
    policy = among_available(np.asarray(weights, np.float64), world.table)
    return score_of(gap_of(world, policy), floor_gap or floor_gap_of(layout))


@pytest.mark.parametrize(
    ("fields", "optimum", "floor"),
    [
        (MANUALS, 0.457007, -0.8),
        ({"grid": ["S....", ".....", ".....", ".....", "....G"]}, 0.457007, 0.331134),
        ({"grid": ["S..X.", ".#.#.", "...X.", ".#..G"], "slip": 0.2}, 0.096349, -0.652366),
    ],
    ids=["avoiding the goal", "a mix of two", "slipping"],
)
def test_the_floor_has_the_value_that_a_separate_program_found(fields, optimum, floor):
    assert floor_gap_of(Layout(**fields, gamma=0.95)) == pytest.approx(optimum - floor, abs=2e-6)


@pytest.mark.parametrize("grid", [MANUALS["grid"], winding(21)], ids=["small", "21 by 21"])
def test_pacing_between_two_cells_scores_nothing(grid):
    layout = Layout(grid=grid, bump_reward=-1)
    actions = np.full(layout.n_states, 2)
    actions[0] = 3
    assert score(layout, np.eye(4)[actions]) == 0


@pytest.mark.parametrize("fields", [{}, {"bump_reward": -1}, {"slip": 0.1}])
def test_a_goal_that_the_discount_hides_is_refused_for_that(fields):
    with pytest.raises(Refusal, match="reaching the goal cannot be told from wandering"):
        floor_gap_of(Layout(grid=winding(41), **fields))


@pytest.mark.parametrize("gamma", [0.99, 1])
@pytest.mark.parametrize("others", [0.1, 0.25, 0.5])
def test_a_random_walk_that_leans_towards_the_goal_scores_nothing(gamma, others):
    # A mix of only right and down gets stuck in the top right corner.
    layout = Layout(grid=["S....", "....#", ".....", ".....", "#...G"], gamma=gamma)
    weights = [1 if name in ("right", "down") else others for name in layout.actions]
    assert score(layout, weights) == 0


def choices(first, second):
    """Two choices in a row, with these rewards. `None` is an action that is not available."""
    rows = [
        [[] if reward is None else [[1, to, reward, False]] for reward in rewards]
        for to, rewards in ((1, first), (2, second))
    ]
    return {"table": [*rows, []], "start": [1, 0, 0], "gamma": 1}


def test_a_goal_that_no_policy_can_avoid_does_not_raise_the_floor():
    assert floor_gap_of(Layout(**choices([4, 0], [0, 2]), goals=[2])) == pytest.approx(2)


def test_a_goal_is_avoided_as_far_as_it_can_be():
    # Half the episodes reach the goal at once, and the rest make two choices. Giving up after the
    # right first choice earns 8, and going on to the goal earns 10. No blind policy comes near.
    at_once = [[0.5, 3, 0, True], [0.5, 1, 0, False]]
    first = [[[1, 2, 8, False]], [[1, 4, -9, True]]]
    second = [[[1, 4, -9, True]], [[1, 3, 2, True]]]
    table = [[at_once, at_once, at_once], [*first, first[1]], [*second, [[1, 4, 0, True]]], [], []]
    layout = Layout(table=table, start=[1, 0, 0, 0, 0], goals=[3], gamma=1)
    assert floor_gap_of(layout) == pytest.approx(0.5 * (10 - 8))


def test_an_empty_q_table_scores_nothing_in_any_numbering():
    # The order 0, 1, 2, 3 earns 9 + 9 + 0 of the 19 that are possible, and no even mix does.
    rewards = [[9, 0, 0, 0], [None, 9, 0, 0], [0, 0, 0, 1]]
    table = [
        [[] if reward is None else [[1, state + 1, reward, False]] for reward in row]
        for state, row in enumerate(rewards)
    ]
    layout = Layout(table=[*table, []], start=[1, 0, 0, 0], gamma=1)
    world, floor_gap = compile_layout(layout), floor_gap_of(layout)
    assert floor_gap == pytest.approx(1)
    for order in permutations(range(4)):
        numbering = Numbering(np.arange(4), np.array(order))
        policy = in_world(Submitted("q", np.zeros((4, 4))), numbering, world.table)
        assert score_of(gap_of(world, policy), floor_gap) == 0


@st.composite
def grids(draw):
    height, width = draw(st.integers(2, 4)), draw(st.integers(3, 5))
    size = height * width
    cells = draw(st.lists(st.sampled_from("..........###XCTSG"), min_size=size, max_size=size))
    start, goal = draw(st.permutations(range(size)))[:2]
    cells[start], cells[goal] = "S", "G"
    teleport = {"kind": "teleport", "to": divmod(start, width), "reward": draw(st.integers(-1, 0))}
    return Layout(
        grid=["".join(cells[at : at + width]) for at in range(0, size, width)],
        tiles={"T": teleport},
        action_names=list(DIRECTIONS)[: draw(st.sampled_from([4, 4, 4, 3, 8, 9]))],
        gamma=draw(st.sampled_from([0.95, 0.5, 0.9, 0.99])),
        step_reward=draw(st.sampled_from([-0.04, 0, -1, 0.01])),
        bump_reward=draw(st.sampled_from([-1, -0.04, 0])),
        tile_reward=draw(st.sampled_from(["replace", "add", "exit"])),
        slip=draw(st.sampled_from([0, 0, 0.2])),
        wind=draw(st.just([]) | st.lists(st.integers(-1, 1), min_size=width, max_size=width)),
        gust=draw(st.sampled_from([0, 0.5])),
    )


class Dense:
    """A world as plain arrays, solved without the code under test."""

    def __init__(self, layout):
        table, self.gamma = compile_layout(layout).table, layout.gamma
        n, k = self.shape = table.n_states, table.n_actions
        pairs = np.divmod(np.repeat(np.arange(n * k), np.diff(table.offsets)), k)
        self.moves, self.rewards, self.wins = np.zeros((n, k, n)), *np.zeros((2, n, k))
        wins = table.terminated & table.goal[table.next_state]
        np.add.at(self.moves, (*pairs, table.next_state), table.probability * ~table.terminated)
        np.add.at(self.rewards, pairs, table.probability * table.reward)
        np.add.at(self.wins, pairs, table.probability * wins)
        self.starts = table.starts

    def values(self, weights, rewards):
        moves = np.einsum("sa,sat->st", weights, self.moves)
        return np.linalg.solve(np.eye(len(moves)) - self.gamma * moves, (weights * rewards).sum(1))

    def value(self, weights):
        return self.values(weights, self.rewards)[self.starts].mean()

    def best(self, allowed):
        """Policy iteration among the allowed actions."""
        weights = np.eye(self.shape[1])[allowed.argmax(axis=1)]
        for _ in range(30):
            q = self.rewards + self.gamma * self.moves @ self.values(weights, self.rewards)
            weights = np.eye(self.shape[1])[np.where(allowed, q, -np.inf).argmax(axis=1)]
        return weights

    def safe_actions(self):
        """Those after which a goal can be avoided for ever."""
        safe = self.wins == 0
        for _ in range(self.shape[0]):
            safe &= self.moves @ ~safe.any(axis=1) == 0
        return safe


@settings(max_examples=80)
@given(grids(), st.integers(0, 2**32))
def test_scores_on_random_grids(layout, seed):
    try:
        floor_gap = floor_gap_of(layout)
    except Refusal as refusal:
        assume(refusal.code != "unsuitable_layout")
        raise
    dense, rng = Dense(layout), np.random.default_rng(seed)
    eye, optimal = np.eye(dense.shape[1]), dense.best(np.ones(dense.shape, bool))
    assert score(layout, optimal, floor_gap) == 1
    for first, second in combinations(eye, 2):
        assert score(layout, (first + second) / 2, floor_gap) == 0

    safe = dense.safe_actions()
    if (
        safe[dense.starts].any(axis=1).all()
        and dense.values(optimal, dense.wins)[dense.starts].max() > 1e-9
    ):
        avoiding = [dense.best(safe), safe, eye[(rng.random(dense.shape) * safe).argmax(axis=1)]]
        assert [score(layout, each, floor_gap) for each in avoiding] == [0, 0, 0]

    noise = rng.dirichlet(np.ones(len(eye)), (6, len(optimal)))
    policies = [
        (1 - 0.25**power) * optimal + 0.25**power * each for power, each in enumerate(noise)
    ]
    scores = [score(layout, each, floor_gap) for each in sorted(policies, key=dense.value)]
    assert (np.diff(scores) >= -1e-9).all()

"""Items and horizons, which the compiler makes part of the state."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from rlcore.exact.evaluation.report import evaluate
from rlcore.exact.evaluation.request import EvaluationSpec
from rlcore.exact.solver.optimum import solve
from rlcore.pictures.text import policy_text, world_text
from rlcore.refusal import Refusal
from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.changes import check_layouts_match
from rlcore.worlds.compiler import compile_layout, count_outcomes
from rlcore.worlds.environment import Environment
from rlcore.worlds.layout import Layout

DOOR = catalogue()["key-and-door"]
RIVER = catalogue()["river-swim"].changed(horizon=20, gamma=1)


def graded(layout, **policy):
    return evaluate(compile_layout(layout), EvaluationSpec(**policy or {"policy": "optimal"}))


def outcomes(table, state, action):
    first, stop = table.offsets[state * table.n_actions + action :][:2]
    columns = table.probability, table.next_state, table.reward, table.terminated
    return list(zip(*(column[first:stop].tolist() for column in columns), strict=True))


def play(layout, *actions):
    environment = Environment(compile_layout(layout))
    environment.reset(0)
    return [environment.step(action)[:2] for action in actions]


@pytest.mark.parametrize(
    ("layout", "states", "value", "steps"),
    [
        (DOOR, 70, 0.124016, 14),
        (Layout(grid=["$.S..G"]), 12, 1.036165, 7),
        (Layout(grid=["$...........S..G"]), 32, 0.8245, 3),
        (RIVER, 120, 6511.4966, 20),
    ],
)
def test_the_optimum_has_its_known_value(layout, states, value, steps):
    grade = graded(layout).evaluation
    assert layout.n_states == compile_layout(layout).table.n_states == states
    assert (grade.value, grade.expected_length) == pytest.approx((value, steps), rel=1e-8, abs=1e-6)


def test_the_best_policy_without_a_horizon_is_not_the_best_with_one():
    assert graded(RIVER, actions="right").evaluation.value == pytest.approx(6509.3684, abs=1e-4)
    assert graded(RIVER, policy="random").evaluation.value == pytest.approx(65.4905, abs=1e-4)


def test_a_grid_with_a_coin_equals_the_same_world_as_a_table():
    table = compile_layout(Layout(grid=["$SG"], action_names=["left", "right"])).table
    step = -0.04
    written = [
        [(1, 0, step, False), (1, 1, step, False)],  # Nothing leads here.
        [(1, 3, 0.5, False), (1, 2, 1, True)],
        [(1, 2, 0, True)] * 2,
        [(1, 3, step, False), (1, 4, step, False)],
        [(1, 3, step, False), (1, 5, 1, True)],
        [(1, 5, 0, True)] * 2,
    ]
    assert [outcomes(table, s, 0) + outcomes(table, s, 1) for s in range(6)] == written
    assert (table.starts.tolist(), np.flatnonzero(table.goal).tolist()) == ([1], [2, 5])


def test_a_door_opens_only_for_its_own_key():
    tiles = {"k": {"kind": "key", "reward": 3}, "d": {"kind": "door", "key": "k"}}
    layout = Layout(grid=["kKSd.G"], tiles=tiles, step_reward=0, bump_reward=-1)
    moves = "right", "left", "right", "right", "left", "left", "right", "right", "right"
    states, rewards = zip(*play(layout, *moves), strict=True)
    assert states == (2, 13, 14, 14, 13, 18, 19, 20, 21)
    assert rewards == (-1, 0, 0, -1, 0, 3, 0, 0, 0)


def test_a_fall_keeps_the_items_and_a_teleport_takes_one_once():
    assert play(Layout(grid=["S$C"]), "right", "right") == [(4, 0.5), (3, -100)]
    tiles = {"T": {"kind": "teleport", "reward": 1, "to": [0, 2]}}
    steps = play(Layout(grid=["ST$"], tiles=tiles, step_reward=0), "right", "up", "left", "up")
    assert steps == [(1, 0), (5, 1.5), (4, 0), (5, 1)]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from("...#$KDCGXS"), min_size=7, max_size=7),
    st.lists(st.integers(-1, 2), min_size=3, max_size=3),
    st.sampled_from(["replace", "add", "exit"]),
)
def test_each_layer_moves_as_the_plain_grid_with_its_doors_and_items(others, wind, tile_reward):
    cells = "S" + "".join(others) + "K"
    rules = {"wind": wind, "slip": 0.2, "gust": 0.1, "tile_reward": tile_reward}
    layout = Layout(grid=[cells[:3], cells[3:6], cells[6:]], **rules)
    table, items = compile_layout(layout).table, [at for at in range(9) if cells[at] in "K$"]
    assert len(table.probability) <= count_outcomes(layout)
    for layer in (0, 1, 2 ** len(items) - 1):
        held = [at for bit, at in enumerate(items) if layer >> bit & 1]
        plain = "".join("." if at in held else cells[at] for at in range(9))
        plain = plain.replace("D", "." if any(cells[at] == "K" for at in held) else "#")
        tiles = {"K": {"kind": "floor"}, "$": {"kind": "floor", "reward": 0.5}}
        flat = compile_layout(Layout(grid=[plain[:3], plain[3:6], plain[6:]], tiles=tiles, **rules))
        for cell, action in np.ndindex(9, 4):
            expected = [
                (p, 9 * (layer | (to in items and to != cell and 1 << items.index(to))) + to, *rest)
                for p, to, *rest in outcomes(flat.table, cell, action)
            ]
            assert outcomes(table, 9 * layer + cell, action) == expected


@pytest.mark.parametrize("id", ["slippery-5x5", "berkeley-bridge", "gambler", "key-and-door"])
def test_a_horizon_has_the_values_of_backward_induction(id):
    layout = catalogue()[id]
    table, later, expected = compile_layout(layout).table, np.zeros(layout.n_states), []
    for _ in range(6):
        future = layout.gamma * later[table.next_state] * ~table.terminated
        sums = np.append(0, np.cumsum(table.probability * (table.reward + future)))
        q = np.diff(sums[table.offsets]).reshape(table.available.shape)
        later = np.where(table.acts, np.where(table.available, q, -np.inf).max(axis=1), 0)
        expected = [*later, *expected]
    found = solve(compile_layout(layout.changed(horizon=6)), layout.gamma).values
    assert np.nan_to_num(found) == pytest.approx(expected, abs=1e-7)


def test_the_last_step_keeps_its_t_and_terminates():
    environment = Environment(compile_layout(Layout(grid=["S...G"], horizon=2)))
    environment.reset(0)
    steps = [environment.step("right") for _ in range(2)]
    assert [(step.observation, step.terminated) for step in steps] == [(6, False), (7, True)]


@pytest.mark.parametrize(
    ("tile_reward", "horizon", "success"),
    [("replace", 1, 0), ("replace", 2, 1), ("exit", 2, 0), ("exit", 3, 1)],
)
def test_the_last_step_succeeds_only_if_it_would_without_the_horizon(tile_reward, horizon, success):
    layout = Layout(grid=["S.G"], tile_reward=tile_reward, horizon=horizon)
    assert graded(layout, actions="right").evaluation.success_rate == success


def test_a_horizon_replaces_a_bases_cap_and_0_removes_it():
    timed = Layout(base="b", horizon=500).over(Layout(grid=["SG"], max_steps=30))
    assert (timed.step_cap, timed.n_states) == (500, 1000)
    assert Layout(base="b", horizon=0).over(timed).digest == Layout(grid=["SG"]).digest


def test_text_shows_each_layer_under_its_name():
    world = compile_layout(Layout(grid=["$.S..G"]))
    text = policy_text(world, solve(world, 0.95).actions)
    assert text == "coin not taken:\n→←←←→G\n\ncoin taken:\n→→→→→G\n"
    assert world_text(world, 7) == ".@S..G\nrow 0, column 1, coin taken\n"


def test_symbols_that_a_layout_defines_keep_their_meaning():
    tiles = {"K": {"kind": "trap"}, "D": {"kind": "wall"}, "$": {"kind": "goal", "reward": 5}}
    layout = Layout(grid=["KS$D"], tiles=tiles)
    assert (layout.n_states, graded(layout).evaluation.value) == (4, 5)
    assert layout.digest[:16] == "f79984f1555c7c83"  # As in 0.2.0, which stored digests.


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"grid": ["SDG"]}, "the door 'D' at row 0, column 1 needs the key 'K'"),
        ({"grid": ["SKDG"], "tiles": {"K": {"kind": "coin"}}}, "has no such key"),
        ({"grid": ["SG"], "tiles": {"k": {"kind": "key", "key": "K"}}}, "only a door has `key`"),
        ({"grid": ["SKDT"], "tiles": {"T": {"kind": "teleport", "to": [0, 2]}}}, "is a door"),
        ({"grid": ["S" + "$" * 10**5]}, "100,000 keys and coins, and the limit is 16"),
        ({"grid": ["SKG"], "horizon": 10**9}, "3 cells × 2 sets of items × a horizon of 1,000,"),
        ({"grid": ["SG"], "horizon": 20, "max_steps": 19}, "less than the horizon of 20"),
        ({"table": [[[(1, 0, 1, False)]]], "goals": [0], "horizon": 2}, "every state is a goal"),
    ],
)
def test_bad_input_is_refused_with_its_cause(fields, cause):
    with pytest.raises(ValidationError, match=cause):
        Layout(**fields)


def test_a_table_that_would_fill_the_memory_is_refused_before_it_is_built():
    with pytest.raises(Refusal, match="a horizon of 5,000, the table would have 1,000,000,000"):
        compile_layout(catalogue()["random-walk-1000"].changed(horizon=5000))


@pytest.mark.parametrize(
    ("first", "other", "cause"),
    [
        ({"grid": ["SK.G"]}, {"grid": ["S..G"]}, "other walls, doors or items"),
        ({"grid": ["S..G"], "horizon": 4}, {"grid": ["S#.G"], "horizon": 4}, "other walls"),
        ({"grid": ["S..G"], "horizon": 4}, {"grid": ["S..G"]}, "with a horizon of 4"),
        ({"family": {"kind": "maze"}}, {"family": {"kind": "maze"}}, "is a family"),
    ],
)
def test_a_change_keeps_what_the_states_mean(first, other, cause):
    check_layouts_match(Layout(grid=["SK.G"]), Layout(grid=["SKGX"]), "moved")
    with pytest.raises(Refusal, match=cause):
        check_layouts_match(Layout(**first), Layout(**other), "other")

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.compiler import compile_layout, count_outcomes
from rlcore.worlds.layout import DIRECTIONS, Layout


def outcomes(layout, cell, action):
    """(probability, next cell, reward, terminated) of one cell and action, in the table's order."""
    layout = Layout(**layout) if isinstance(layout, dict) else catalogue()[layout]
    world = compile_layout(layout)
    table = world.table
    row = (cell[0] * world.grid.width + cell[1]) * table.n_actions + layout.actions.index(action)
    return [
        (
            round(table.probability[i], 9),
            world.cell(table.next_state[i]),
            round(table.reward[i], 9),
            table.terminated[i],
        )
        for i in range(table.offsets[row], table.offsets[row + 1])
    ]


def test_a_slippery_move_lists_one_side_then_the_intended_cell_then_the_other_side():
    assert outcomes("slippery-5x5", (0, 3), "right") == [
        (0.1, (0, 3), -0.04, False),
        (0.8, (0, 4), 0.96, True),
        (0.1, (1, 3), -0.04, False),
    ]


@pytest.mark.parametrize(
    ("cell", "action", "sides"),
    [
        ((0, 1), "up", [(0, 2), (0, 0)]),
        ((2, 1), "down", [(2, 2), (2, 0)]),
        ((1, 0), "left", [(2, 0), (0, 0)]),
        ((1, 2), "right", [(2, 2), (0, 2)]),
    ],
)
def test_a_move_into_an_edge_still_slips_sideways(cell, action, sides):
    found = outcomes({"grid": ["...", ".S.", "..."], "slip": 0.2}, cell, action)
    assert [outcome[:2] for outcome in found] == [(0.1, sides[0]), (0.8, cell), (0.1, sides[1])]


def test_a_bump_pays_the_bump_reward_and_not_the_tile():
    layout = {"grid": ["S$#"], "tiles": {"$": {"kind": "floor", "reward": 3}}, "bump_reward": -5}
    assert outcomes(layout, (0, 0), "right") == [(1, (0, 1), 3, False)]
    assert outcomes(layout, (0, 1), "right") == [(1, (0, 1), -5, False)]


def test_a_tile_without_a_reward_pays_the_step_reward_once():
    layout = {"grid": ["SG"], "tiles": {"G": {"kind": "goal"}}, "tile_reward": "add"}
    assert outcomes(layout, (0, 0), "right") == [(1, (0, 1), -0.04, True)]


def test_goals_and_traps_absorb_with_no_reward():
    assert outcomes("trap-4x3", (0, 3), "left") == [(1, (0, 3), 0, True)]
    assert outcomes("trap-4x3", (1, 3), "up") == [(1, (1, 3), 0, True)]


def test_a_cliff_returns_the_agent_to_each_start_alike():
    assert outcomes({"grid": ["SCS"]}, (0, 0), "right") == [
        (0.5, (0, 0), -100, False),
        (0.5, (0, 2), -100, False),
    ]


def test_a_teleport_is_entered_like_floor_and_pays_for_any_action_on_it():
    assert outcomes("teleport-5x5", (0, 0), "right") == [(1, (0, 1), 0, False)]
    assert outcomes("teleport-5x5", (0, 1), "up") == [(1, (4, 1), 10, False)]


def test_a_teleport_onto_a_goal_pays_both_and_ends():
    layout = {"grid": ["ST#G"], "tiles": {"T": {"kind": "teleport", "reward": 2, "to": [0, 3]}}}
    assert outcomes(layout, (0, 1), "left") == [(1, (0, 3), 3, True)]


def test_a_move_that_the_wind_cancels_is_no_bump():
    layout = {"grid": ["..", "S."], "wind": [1, 0], "bump_reward": -5}
    assert outcomes(layout, (1, 0), "down") == [(1, (1, 0), -0.04, False)]
    assert outcomes("windy-gridworld", (6, 3), "down") == [(1, (6, 3), -1, False)]


def test_the_wind_is_that_of_the_column_left_and_only_the_last_cell_counts():
    layout = {"grid": [".#", "..", ".X", "S."], "wind": [3, 0]}
    assert outcomes(layout, (3, 0), "right") == [(1, (1, 1), -0.04, False)]


def test_gusts_change_only_a_wind_that_blows():
    third = round(1 / 3, 9)
    gusty = outcomes("windy-5x5", (4, 1), "right")
    assert [outcome[:2] for outcome in gusty] == [(third, (4, 2)), (third, (3, 2)), (third, (2, 2))]
    assert outcomes("windy-5x5", (4, 0), "right") == [(1, (4, 1), -1, False)]


@st.composite
def layouts(draw):
    width = draw(st.integers(1, 5))
    rows = draw(st.lists(st.text("...#SGXC", min_size=width, max_size=width), max_size=4))
    return Layout(
        grid=[*rows, "S" * width],
        slip=draw(st.sampled_from([0, 0.2, 1])),
        wind=draw(st.lists(st.integers(-2, 2), min_size=width, max_size=width)),
        gust=draw(st.sampled_from([0, 0.5, 1])),
        action_names=draw(st.lists(st.sampled_from(list(DIRECTIONS)), min_size=2, unique=True)),
    )


@given(layouts())
def test_every_row_is_a_distribution_over_cells_where_the_agent_can_be(layout):
    table = compile_layout(layout).table
    cells = np.array(list("".join(layout.grid)))
    rows = np.repeat(np.arange(table.n_actions * len(cells)), np.diff(table.offsets))
    sums = np.bincount(rows, table.probability, table.n_actions * len(cells))
    assert np.allclose(sums, np.repeat(cells != "#", table.n_actions))
    assert (table.probability > 0).all()
    moving = table.acts[rows // table.n_actions]
    assert not np.isin(cells[table.next_state[moving]], ["#", "C"]).any()
    assert (table.terminated == np.isin(cells[table.next_state], ["G", "X", "C"])).all()
    assert count_outcomes(layout) >= len(rows)
    assert layout.has_goals == table.has_goals == ("G" in cells)


KINGS = ["up", "down", "left", "right", "up_left", "up_right", "down_left", "down_right"]


def test_a_diagonal_move_looks_only_at_the_cell_that_it_aims_for():
    layout = {"grid": ["#.#", "S#."], "action_names": ["up_right", "down_right"], "bump_reward": -5}
    assert outcomes(layout, (1, 0), "up_right") == [(1, (0, 1), -0.04, False)]
    layout["grid"] = [".#.", "S.."]
    assert outcomes(layout, (1, 0), "up_right") == [(1, (1, 0), -5, False)]
    assert outcomes(layout, (1, 0), "down_right") == [(1, (1, 0), -5, False)]


@pytest.mark.parametrize("action", KINGS)
def test_in_the_wind_a_kings_move_is_the_sum_cut_to_the_grid(action):
    down = ("down" in action) - ("up" in action)
    right = ("right" in action) - ("left" in action)
    for row, (column, wind) in product(range(7), [(3, 1), (6, 2), (8, 1)]):
        expected = (min(max(row + down - wind, 0), 6), column + right)
        assert outcomes("windy-kings-moves", (row, column), action)[0][1] == expected


def test_a_move_slips_at_right_angles_even_where_those_are_not_actions():
    layout = {"grid": ["...", ".S.", "..."], "action_names": ["up_right", "left"], "slip": 0.2}
    found = [
        outcome[:2] for name in ("up_right", "left") for outcome in outcomes(layout, (1, 1), name)
    ]
    assert found[:3] == [(0.1, (0, 0)), (0.8, (0, 2)), (0.1, (2, 2))]
    assert found[3:] == [(0.1, (0, 1)), (0.8, (1, 0)), (0.1, (2, 1))]


def test_staying_never_slips_or_bumps_but_the_wind_still_pushes():
    layout = {"grid": ["..", "S."], "action_names": ["up", "stay"], "slip": 0.5, "wind": [0, 1]}
    assert outcomes(layout | {"bump_reward": -5}, (1, 0), "stay") == [(1, (1, 0), -0.04, False)]
    assert outcomes(layout, (1, 1), "stay") == [(1, (0, 1), -0.04, False)]


def test_an_exit_is_entered_like_floor_and_pays_for_any_action_on_it():
    tiles = {"T": {"kind": "teleport", "reward": 2, "to": [0, 2]}}
    layout = {"grid": ["XSGT"], "tile_reward": "exit", "tiles": tiles}
    assert outcomes(layout, (0, 1), "right") == [(1, (0, 2), -0.04, False)]
    assert outcomes(layout, (0, 3), "up") == [(1, (0, 2), 2, False)]
    assert outcomes(layout, (0, 2), "left") == [(1, (0, 2), 1, True)]
    assert outcomes(layout, (0, 0), "up") == [(1, (0, 0), -1, True)]
    assert compile_layout(Layout(**layout)).table.acts.all()

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.compiler import compile_layout, count_outcomes
from rlcore.worlds.layout import Layout


def outcomes(layout, cell, action):
    """(probability, next cell, reward, terminated) of one cell and action, in the table's order."""
    layout = Layout(**layout) if isinstance(layout, dict) else catalogue()[layout]
    world = compile_layout(layout)
    table = world.table
    row = (cell[0] * world.grid.width + cell[1]) * 4 + layout.actions.index(action)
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
        action_names=draw(st.permutations(["up", "down", "left", "right"])),
    )


@given(layouts())
def test_every_row_is_a_distribution_over_cells_where_the_agent_can_be(layout):
    table = compile_layout(layout).table
    cells = np.array(list("".join(layout.grid)))
    rows = np.repeat(np.arange(4 * len(cells)), np.diff(table.offsets))
    sums = np.bincount(rows, table.probability, 4 * len(cells))
    assert np.allclose(sums, np.repeat(cells != "#", 4))
    assert (table.probability > 0).all()
    moving = table.acts[rows // 4]
    assert not np.isin(cells[table.next_state[moving]], ["#", "C"]).any()
    assert (table.terminated == np.isin(cells[table.next_state], ["G", "X", "C"])).all()
    assert count_outcomes(layout) >= len(rows)
    assert layout.has_goals == table.has_goals == ("G" in cells)

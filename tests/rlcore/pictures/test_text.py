"""Policies as text."""

import numpy as np

from rlcore.pictures.text import arrows, policy_text
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout

ROOM = compile_layout(Layout(grid=["S..", ".#G"]))
ACTIONS = np.array([3, 3, 1, 0, -1, -1])


def test_a_deterministic_policy_has_one_arrow_in_each_cell():
    assert arrows(ROOM, ACTIONS) == ["→→↓", "↑#G"]


def test_the_random_policy_points_every_way():
    assert policy_text(ROOM, ACTIONS, np.full((6, 4), 0.25)) == "┼┼┼\n┼#G\n"
    assert policy_text(ROOM, ACTIONS, np.tile([0.2, 0.01, 0.01, 0.78], (6, 1))) == "└└└\n└#G\n"


def test_a_character_has_an_arm_for_each_action_that_ties():
    ties = np.zeros((6, 4), bool)
    for state, actions in enumerate([[1, 3], [2, 3], [1], [0, 1, 2]]):
        ties[state, actions] = True
    assert arrows(ROOM, ACTIONS, ties) == ["┌↔↓", "┤#G"]


def test_diagonal_moves_that_tie_are_written_out_in_full():
    world = compile_layout(Layout(grid=["S..G"], action_names=["stay", "up_right", "right"]))
    actions, ties = np.array([1, 0, 1, -1]), np.array([[0, 1, 1], [1, 0, 0], [0, 1, 0], [0, 0, 0]])
    assert arrows(world, actions) == ["↗○↗G"]
    assert arrows(world, actions, ties > 0) == ["*○↗G"]
    assert policy_text(world, actions, ties > 0) == "→↗  ○  ↗  G\n"


def test_a_table_lists_each_action_with_its_probability():
    table = [[[[1, 0, 1, True]], [[1, 0, 2, True]]]]
    world = compile_layout(Layout(table=table, start=[1], action_names=["hit", "stick"]))
    text = policy_text(world, np.array([1]), np.array([[0.25, 0.75]]))
    assert text == "0: hit (0.25), stick (0.75)\n"

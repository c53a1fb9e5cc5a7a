"""Coordinates, and the names and places that come from them."""

import numpy as np
import pytest
from pydantic import ValidationError

from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.coordinates import coordinates_of, state_map
from rlcore.worlds.layout import Layout

LOOP = [[[(1, 0, 1, False)]]] * 3  # Three states, with one action.


def axes_of(layout):
    found = state_map(layout)
    return [axis for axis in (found.rows, found.columns, *found.panels) if axis]


def test_a_grid_has_its_cell_then_each_item_then_the_step():
    layout = Layout(grid=["$SK", "$.G"], horizon=3)
    state = 2 * 48 + 0b011 * 6 + 4
    found = {name: values[state] for name, values in coordinates_of(layout).items()}
    expected = {"row": 1, "column": 1, "coin_1": 1, "key": 1, "coin_2": 0, "t": 2}
    assert list(found.items()) == list(expected.items())
    name = "row 1, column 1, coin_1 taken, key taken, coin_2 not taken, t 2"
    assert state_map(layout).name(state) == name


def test_blackjack_is_drawn_by_sum_and_dealer_in_a_panel_for_the_ace():
    found, state = state_map(catalogue()["blackjack"]), np.array([111])
    places = [axis.phrase(*axis.position(state)) for axis in axes_of(catalogue()["blackjack"])]
    assert places == ["sum 13", "dealer 2", "usable_ace 1"]
    assert (found.name(111), found.rows_upward) == ("13, usable ace, dealer 2", True)


@pytest.mark.parametrize("id", catalogue())
def test_each_state_of_a_built_in_layout_has_its_own_place_and_name(id):
    layout = catalogue()[id]
    states = np.arange(layout.n_states)
    assert coordinates_of(layout) or id == "ten-armed-testbed"
    places = np.array([axis.position(states) for axis in axes_of(layout)])
    assert np.unique(places, axis=1).shape[1] == len(states)
    assert len(set(state_map(layout).names(states))) == len(states)


@pytest.mark.parametrize(
    ("fields", "axes", "name"),
    [
        ({}, ["state"], "state 2"),
        ({"horizon": 2}, ["t", "state"], "state 2, t 0"),
        ({"cells": [[0, 0], [0, 1], [9999, 9999]]}, ["state"], "state 2"),
        ({"coordinates": {"x": [1, 1.00001, 1.00002]}}, ["x"], "x 1.00002"),
        ({"coordinates": {"x": [0, 5, 5]}}, ["state"], "state 2, x 5"),
        ({"cells": [[0, 0], None, [1, 1]], "state_names": [*"abc"]}, ["row", "column"], "c"),
    ],
)
def test_a_table_is_drawn_by_what_tells_its_states_apart(fields, axes, name):
    layout = Layout(table=LOOP, **fields)
    assert ([axis.name for axis in axes_of(layout)], state_map(layout).name(2)) == (axes, name)


def test_a_base_gives_its_coordinates_only_with_its_table():
    walk = catalogue()["random-walk-5"]
    assert Layout(base="b", gamma=0.5).over(walk).coordinates.keys() == {"position"}
    assert Layout(base="b", table=LOOP, start=[1, 0, 0], goals=[]).over(walk).coordinates is None


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"table": LOOP, "coordinates": {"x": [1, 2]}}, "one number for each of the 3 states"),
        ({"table": LOOP, "coordinates": {"x": [1, None, 2]}}, "for state 1"),
        ({"table": LOOP, "coordinates": {"t": [1, 2, 3]}, "horizon": 2}, "rename it"),
        ({"grid": ["SG"], "coordinates": {"x": [1, 2]}}, "a grid has no `coordinates`"),
    ],
)
def test_bad_coordinates_are_refused_with_their_cause(fields, cause):
    with pytest.raises(ValidationError, match=cause):
        Layout(**fields)

import numpy as np
import pytest

from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.features.kinds import read_features
from rlcore.worlds.features.matrix import feature_matrix, scaled_coordinates
from rlcore.worlds.layout import Layout

OPEN = Layout(grid=["S....", ".....", "....G"])


def rows(layout, **features):
    return feature_matrix(layout, read_features(features)).sparse().toarray()


def chain(**coordinates):
    n = len(next(iter(coordinates.values())))
    return Layout(table=[[[(1, 0, 1, True)]]] * n, coordinates=coordinates)


def test_coordinates_are_scaled_where_the_agent_acts_and_clipped_elsewhere():
    scaled = scaled_coordinates(Layout(grid=["#S...G"]))
    assert list(scaled) == ["column"]  # The row is constant.
    assert scaled["column"] == pytest.approx([0, 0, 1 / 3, 2 / 3, 1, 1])


def test_a_family_is_scaled_over_all_its_states():
    scaled = scaled_coordinates(Layout(family={"kind": "maze", "size": 5}))
    assert scaled["column"][:5].tolist() == [0, 0.25, 0.5, 0.75, 1]


def test_the_walks_groups_hold_a_hundred_states_each():
    groups = rows(catalogue()["random-walk-1000"], kind="groups", bins=10)
    assert (groups == np.repeat(np.eye(10), 100, axis=0)).all()


def test_a_state_on_the_edge_of_a_bin_belongs_to_the_upper_one():
    assert rows(chain(x=np.arange(50)), kind="groups", bins=49).argmax(axis=1).tolist() == [
        *range(49),
        48,
    ]


def test_a_bin_for_each_row_and_column_is_one_hot():
    assert (rows(OPEN, kind="groups", bins=[3, 5]) == np.eye(15)).all()


def test_tiles_are_shifted_by_one_and_three_parts():
    # State 6 has u = (1/2, 1/4). With 2 bins that is (1, 1/2), and the four tilings add (0, 0),
    # (1/4, 3/4), (1/2, 1/2) and (3/4, 1/4). Each tiling has 3 × 3 tiles.
    tiles = [(1, 0), (1, 1), (1, 1), (1, 0)]
    row = rows(OPEN, kind="tiles", tilings=4, bins=2)[6]
    assert len(row) == 36
    assert np.flatnonzero(row).tolist() == [9 * k + 3 * i + j for k, (i, j) in enumerate(tiles)]


def test_the_bases_have_a_feature_for_each_combination_of_orders():
    assert rows(OPEN, kind="polynomial", order=1)[6].tolist() == [1, 1 / 4, 1 / 2, 1 / 8]
    root = 0.5**0.5
    assert rows(OPEN, kind="fourier", order=1)[6] == pytest.approx([1, root, 0, -root])
    assert rows(OPEN, kind="polynomial", order=2, of="row")[6].tolist() == [1, 1 / 2, 1 / 4]


def test_a_matrix_keeps_only_its_active_features_and_serves_every_step_of_a_horizon():
    baird = catalogue()["baird"]
    timed = feature_matrix(baird.changed(horizon=3), baird.features)
    assert (timed.n_features, timed.n_active) == (8, 2)
    assert (timed.sparse().toarray() == np.tile(baird.features.rows, (3, 1))).all()


def test_layouts_that_differ_only_in_coordinates_do_not_share_features():
    assert rows(chain(x=[0, 1]), kind="groups", bins=2).tolist() == [[1, 0], [0, 1]]
    assert rows(chain(x=[1, 0]), kind="groups", bins=2).tolist() == [[0, 1], [1, 0]]

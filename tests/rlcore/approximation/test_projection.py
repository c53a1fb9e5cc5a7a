import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlcore.approximation.projection import ProjectionSpec, project
from rlcore.refusal import Refusal
from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.layout import Layout

OFF_POLICY = {"policy": {"actions": "solid"}, "behavior": {"probabilities": [6 / 7, 1 / 7]}}


def projected(layout, **fields):
    layout = catalogue()[layout] if isinstance(layout, str) else layout
    return project(layout, ProjectionSpec(**fields))


def matrix(rows):
    return {"kind": "matrix", "rows": rows}


@pytest.mark.parametrize(
    ("features", "best", "fixed_point"),
    [
        (None, 0.054377, 0.116735),
        ({"kind": "fourier", "order": 5}, 0.007887, 0.007988),
        ({"kind": "polynomial", "order": 1}, 0.001378, 0.001398),
    ],
)
def test_the_errors_on_the_long_walk(features, best, fixed_point):
    found = projected("random-walk-1000", features=features)
    assert (found.best.error, found.fixed_point.error) == pytest.approx(
        (best, fixed_point), abs=1e-6
    )
    assert found.stable


def test_the_values_at_the_ends_of_the_long_walk():
    found = projected("random-walk-1000")
    assert found.values[[0, 249]] == pytest.approx([-0.92196, -0.472702], abs=1e-6)
    assert found.best.values[[0, -1]] == pytest.approx([-0.830053, 0.830053], abs=1e-6)
    assert found.fixed_point.values[[0, -1]] == pytest.approx([-0.693224, 0.730535], abs=1e-6)


def test_more_powers_never_fit_worse_although_they_are_nearly_dependent():
    orders = [{"kind": "polynomial", "order": order} for order in (5, 10, 20)]
    errors = [projected("random-walk-1000", features=each).best.error for each in orders]
    assert errors == sorted(errors, reverse=True)


def test_bairds_example_is_stable_only_on_policy():
    off = projected("baird", **OFF_POLICY)
    assert off.distribution == pytest.approx([1 / 7] * 7)
    assert (off.stable, off.fixed_point.error) == (False, 0)
    on = projected("baird", policy={"actions": "solid"})
    assert (on.stable, on.distribution.tolist()) == (True, [0, 0, 0, 0, 0, 0, 1])


@pytest.mark.parametrize(("gamma", "stable"), [(0.83, True), (0.84, False)])
def test_w_to_2w_diverges_above_five_sixths(gamma, stable):
    # With equal shares, A = (1 × (1 − 2γ) + 2 × (2 − 2γ)) / 2.
    layout = Layout(table=[[[(1, 0, 0, False)], [(1, 1, 0, False)]]] * 2, max_steps=0)
    policies = {"policy": {"actions": 1}, "behavior": "random"}
    assert projected(layout, features=matrix([1, 2]), gamma=gamma, **policies).stable is stable


def test_values_that_are_not_finite_have_no_fit():
    found = projected("short-corridor", policy={"actions": "left"})
    assert (found.best, found.fixed_point, found.stable) == (None, None, False)
    assert "no finite value" in found.notes[-1]


def test_without_a_cap_each_loop_counts_by_the_chance_to_enter_it():
    split = [(0.1, 1, 0, False), (0.3, 2, 0, False), (0.6, 0, 0, True)]
    table = [[split], [[(1, 1, 1, False)]], [[(1, 3, 0, False)]], [[(1, 2, 0, False)]]]
    found = projected(
        Layout(table=table, start=[1, 0, 0, 0], max_steps=0), features=matrix([1] * 4)
    )
    assert found.distribution == pytest.approx([0, 1 / 4, 3 / 8, 3 / 8])


def test_one_hot_features_fit_even_states_that_are_almost_never_visited():
    layout = Layout(grid=["S" + "." * 60 + "G"], action_names=["left", "right"], max_steps=0)
    policy = {"probabilities": [0.7, 0.3]}
    found = projected(layout, features={"kind": "groups", "bins": 61}, policy=policy)
    assert 0 < found.distribution[60] < 1e-20
    assert found.distribution[0] == pytest.approx(4 / 7)
    assert found.best.values == pytest.approx(found.values)
    assert found.fixed_point.values == pytest.approx(found.values)
    assert found.stable


@settings(max_examples=60)
@given(st.integers(0, 2**32), st.sampled_from([0, 1, 2, 7, 300]), st.booleans())
def test_dependent_features_agree_with_the_books_matrices(seed, cap, binary):
    random = np.random.default_rng(seed)
    p, r = random.dirichlet(np.ones(7), (6, 2)), random.normal(size=(6, 2))  # The seventh ends.
    table = [
        [[(p[s, a, to], to % 6, r[s, a], to == 6) for to in range(7)] for a in range(2)]
        for s in range(6)
    ]
    x = random.integers(0, 2, (6, 3)) if binary else random.normal(size=(6, 3))
    x[0, 0] = 1
    x = np.hstack([x, x[:, :1]])
    pi, b = random.dirichlet([3, 3], (2, 6))
    found = projected(
        Layout(table=table, gamma=0.9, max_steps=cap),
        features=matrix(x),
        policy={"probabilities": pi},
        behavior={"probabilities": b},
    )

    moves, followed = (np.einsum("sa,sat->st", each, p[:, :, :6]) for each in (pi, b))
    visits = sum(np.linalg.matrix_power(followed, t).sum(axis=0) for t in range(cap or 600))
    d, rewards = np.diag(visits / visits.sum()), (pi * r).sum(axis=1)
    v = np.linalg.solve(np.eye(6) - 0.9 * moves, rewards)
    a = x.T @ d @ (x - 0.9 * moves @ x)
    assert found.distribution == pytest.approx(d.diagonal())
    assert found.best.weights == pytest.approx(np.linalg.pinv(x.T @ d @ x, 1e-11) @ x.T @ d @ v)
    assert found.fixed_point.weights == pytest.approx(np.linalg.pinv(a, 1e-11) @ x.T @ d @ rewards)
    assert found.stable == (np.linalg.eigvals(a).real.min() > -1e-12)


@pytest.mark.parametrize(
    ("ends", "start", "weight"), [(False, [1, 0], 1 / 1.1), (True, [0.5, 0.5], 0.5)]
)
def test_a_step_in_a_final_state_counts_as_it_does_for_a_learner(ends, start, weight):
    table = [[[(1, 1, 1, ends)]], [[(1, 1, 0, True)]]]
    found = projected(Layout(table=table, start=start, gamma=0.9), features=matrix([[1], [1]]))
    assert found.fixed_point.values == pytest.approx([weight, weight])
    assert (*found.best.weights, found.best.error) == pytest.approx((0.5, 0.5))


def test_a_horizon_does_not_stand_in_for_a_tables_coordinates():
    layout, groups = Layout(family={"kind": "garnet"}, horizon=4), {"kind": "groups", "bins": 2}
    with pytest.raises(Refusal, match="no coordinates"):
        projected(layout, features=groups)
    assert projected(layout, features=groups | {"of": ["t"]}).n_features == 2

"""On random worlds, the methods agree with each other and with dense linear algebra."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlcore.exact.evaluation.policies import actions_view, random_view
from rlcore.exact.mdp import dense_mdp
from rlcore.exact.solver.optimum import solve
from tests.rlcore.exact.worlds import by_policy_iteration, by_value_iteration, grid, report, table

seeds = st.integers(0, 2**32)
quick = settings(derandomize=True, deadline=None, max_examples=100)


def random_grid(rng, size):
    cells = rng.choice(list(".#XC"), (size, size), p=[0.86, 0.1, 0.02, 0.02])
    cells[0, 0], cells[-1, -1] = "S", "G"
    return grid(*map("".join, cells), slip=rng.choice([0, 0.2, 0.6]), max_steps=40)


def random_table(rng, size, rewards, ends=0.2):
    def outcomes():
        count = int(rng.integers(1, 3))
        return [
            (1 / count, rng.integers(size), rng.choice(rewards), rng.random() < ends)
            for _ in range(count)
        ]

    return table(*([outcomes(), outcomes()] for _ in range(size)), goals=[0], max_steps=40)


def random_world(seed):
    rng = np.random.default_rng(seed)
    if seed % 2:
        return random_grid(rng, rng.integers(2, 7))
    return random_table(rng, rng.integers(1, 60), [-3, -1, -0.5])


@quick
@given(seeds, st.sampled_from([0, 0.5, 0.95, 1]))
def test_planners_solver_and_a_dense_solve_agree(seed, gamma):
    world = random_world(seed)
    solution, mdp = solve(world, gamma), dense_mdp(world, 10**6)
    states = np.flatnonzero(np.isfinite(solution.values) & world.table.acts)
    at, actions = np.searchsorted(mdp.states, states), solution.actions[states]
    system = np.eye(len(at)) - gamma * mdp.P[at, actions][:, at]
    expected = pytest.approx(np.linalg.solve(system, mdp.R[at, actions]), abs=1e-6)
    assert solution.values[states] == expected
    assert by_value_iteration(world, gamma)[0][states] == expected
    assert by_policy_iteration(world, gamma)[states] == expected


@quick
@given(seeds)
def test_without_discount_the_solution_is_the_best_of_all_policies(seed):
    world = random_table(np.random.default_rng(seed), 4, [-1, 0, 0, 0, 1], ends=0.1)
    solution = solve(world, 1)
    finite = np.isfinite(solution.values)
    worth = [actions_view(world, np.array(each), 1).values for each in np.ndindex(2, 2, 2, 2)]
    best = np.fmax.reduce(worth)
    assert best[finite] == pytest.approx(solution.values[finite])
    assert actions_view(world, solution.actions, 1).values[finite] == pytest.approx(best[finite])
    assert np.isnan(best[solution.values == -np.inf]).all()


@quick
@given(seeds)
def test_exact_episode_statistics_agree_with_sampling(seed):
    got = report(random_world(seed), policy="random", episodes=2000, seed=seed)
    exact, played = got.evaluation, got.samples
    for statistic, sample in [
        (exact.expected_return, played.returns),
        (exact.expected_length, played.lengths),
        (exact.success_rate, played.successes),
    ]:
        assert statistic == pytest.approx(sample.mean(), abs=5 * sample.std() / 2000**0.5 + 0.01)
    assert played.visits.sum() == len(played.path) == played.lengths[0] + 1
    assert got.best_return >= exact.expected_return - 1e-9


@pytest.mark.parametrize("gamma", [0.5, 0.999, 1])
@pytest.mark.parametrize("form", ["grid", "table"])
def test_large_components_agree_with_a_dense_solve(form, gamma):
    rng = np.random.default_rng(1)
    room = ["S" + "." * 34, *["." * 35] * 33, "." * 34 + "G"]
    world = grid(*room, slip=0.2) if form == "grid" else random_table(rng, 1000, [-1, -2], 0.02)
    mdp, acts = dense_mdp(world, 10**7), np.flatnonzero(world.table.acts)
    system = np.eye(len(acts)) - gamma * mdp.P.mean(axis=1)[acts][:, acts]
    expected = np.linalg.solve(system, mdp.R.mean(axis=1)[acts])
    assert random_view(world, gamma).values[acts] == pytest.approx(expected, rel=1e-9)
    assert solve(world, gamma).values == pytest.approx(by_policy_iteration(world, gamma), abs=1e-8)

"""Stochastic policies, ties, and actions that are not available, worked by hand."""

import numpy as np
import pytest

from rlcore.exact.evaluation.grading import grade_q_tables, probability_gaps
from rlcore.exact.evaluation.policies import probabilities_view, solution_view
from rlcore.exact.evaluation.regrets import optimal_q, regret_table
from rlcore.refusal import Refusal
from tests.rlcore.exact.worlds import builtin, grid, report, table

# State 0 can take actions 1 and 2, and state 1 only action 2. Every reward is a loss.
CHOOSY = table(
    [[], [(1, 1, -1, False)], [(1, 1, -5, True)]],
    [[], [], [(1, 1, -2, True)]],
    gamma=0.5,
)


def test_in_a_world_that_never_ends_only_a_costly_action_is_a_mistake():
    world = builtin("teleport-5x5")
    # All actions do the same on the two teleports, so even the random policy is right there.
    wrong = {mistake.state for mistake in report(world, policy="random").mistakes}
    assert wrong == set(range(25)) - {1, 3}


def test_a_stochastic_policy_shows_all_its_actions():
    world = grid("S.G", step_reward=0)
    assert report(world, policy="random").arrows == ["┼┼G"]
    view = probabilities_view(world, np.array([[0, 0, 0, 1], [0, 0, 0.5, 0.5], [1, 0, 0, 0]]), 0.5)
    assert view.arrows == ["→↔G"]
    assert view.probabilities.tolist() == [[0, 0, 0, 1], [0, 0, 0.5, 0.5], [0, 0, 0, 0]]
    assert view.values == pytest.approx([2 / 7, 4 / 7, 0])
    assert probability_gaps(world, view.probabilities[None], 0.5) == pytest.approx([0.5 - 2 / 7])
    assert report(world, actions="right").probabilities is None


@pytest.mark.parametrize("size", [2, 5])
def test_the_solution_lists_every_action_that_ties(size):
    view = solution_view(
        grid("S" + "." * (size - 1), *["." * size] * (size - 2), "." * (size - 1) + "G"), 0.9
    )
    assert [view.best_actions[state] for state in (0, size - 1, -2, -1)] == [[1, 3], [1], [3], []]


def test_the_random_policy_takes_only_available_actions():
    got = report(CHOOSY, policy="random", episodes=200)
    assert got.probabilities.tolist() == [[0, 0.5, 0.5], [0, 0, 1]]
    assert (got.values.tolist(), got.evaluation.gap, got.best_return) == ([-3.5, -2], 1.5, -3)
    assert (got.evaluation.expected_return, got.evaluation.expected_length) == (-4, 1.5)
    assert set(got.samples.returns) == {-3, -5}
    assert [(m.state, m.action, m.best_actions, m.cost) for m in got.mistakes] == [(0, 2, [1], 1.5)]


@pytest.mark.parametrize("missing", [None, -np.inf, 0])
def test_the_q_value_of_an_action_that_is_not_available_is_ignored(missing):
    q = [[missing, -2, -5], [missing, missing, -2]]
    got = report(CHOOSY, q=q)
    assert (got.actions.tolist(), got.estimates.tolist()) == ([1, 2], [-2, -2])
    assert got.evaluation.optimal
    assert grade_q_tables(CHOOSY, np.array([q], float), 0.5, 10)["optimal"].all()


def test_optimal_q_and_regrets_mark_what_is_not_available():
    assert optimal_q(CHOOSY, 0.5).tolist() == [[-np.inf, -2, -5], [-np.inf, -np.inf, -2]]
    assert regret_table(CHOOSY, 0.5).tolist() == [[np.inf, 0, 3], [np.inf, np.inf, 0]]


@pytest.mark.parametrize("policy", [{"actions": [2, 1]}, {"probabilities": [None, 0.5, 0.5]}])
def test_a_policy_that_takes_an_action_that_is_not_available_is_refused(policy):
    with pytest.raises(Refusal, match="action 1 is not available in state 1"):
        report(CHOOSY, **policy)

"""A solution's summary agrees with the table."""

import re
from itertools import pairwise

import pytest

from rlcore.exact.evaluation.policies import solution_view
from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.families.numbered import numbered_world


def solved(id):
    world = compile_layout(numbered_world(catalogue()[id]))
    return world.table, solution_view(world, world.layout.gamma)


def number_after(words, sentence):
    written = re.search(rf"{words} (\S+?)[.,]?( |$)", sentence)[1]
    return float(written.replace("−", "-").replace(",", ""))


def chance_of(table, view):
    """Walk the path, one outcome at a time."""
    chance, path = 1.0, view.path.tolist()
    for step, (state, following) in enumerate(pairwise(path), 2):
        row = state * table.n_actions + max(view.actions[state], 0)
        chance *= sum(
            table.probability[each]
            for each in range(table.offsets[row], table.offsets[row + 1])
            if (table.next_state[each], table.terminated[each]) == (following, step == len(path))
        )
    return chance


@pytest.mark.parametrize("id", catalogue())
def test_the_summary_of_every_built_in_world_is_true(id):
    table, view = solved(id)
    value = sum(table.start_probability * view.values[table.starts])
    assert number_after("worth", view.summary) == pytest.approx(value, rel=1e-5, abs=1e-12)
    assert ("On average" in view.summary) == (len(table.starts) > 1)
    assert ("never ends" in view.summary) == (len(view.path) == 0)
    if not len(view.path):
        return
    if table.n_states == 1:  # A bandit has arms in place of a route.
        assert view.summary.startswith("The best arm is ")
        return
    assert number_after("takes", view.summary) == len(view.path) - 1
    if (chance := chance_of(table, view)) == pytest.approx(1):
        assert "The best route" in view.summary
    else:
        assert number_after("probability is", view.summary) == pytest.approx(chance, rel=5e-3)
        assert ("to a goal" in view.summary) == table.goal[view.path[-1]]


def test_rounding_is_not_a_value_and_an_unlikely_route_says_so():
    assert solved("random-walk-19")[1].summary.startswith("The start is worth 0. ")
    assert solved("gambler")[1].summary.endswith("its probability is 0.00164.")  # 0.4⁷

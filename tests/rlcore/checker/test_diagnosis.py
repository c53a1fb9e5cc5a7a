"""The diagnosis of real Q-learners, right and wrong, on the built-in grids."""

import random

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlcore.checker.diagnosis import diagnose
from rlcore.checker.tally import RESET, TERMINATED, TRUNCATED, Tally
from rlcore.exact.evaluation.grading import grade_q_tables, grade_random
from rlcore.exact.evaluation.regrets import regret_table
from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout
from rlcore.worlds.table import draw_outcome, draw_start

GRIDS = [id for id, layout in catalogue().items() if layout.grid is not None]
# The first and the last ε, α, whether ties are broken at random, and the sign of the preference.
RIGHT = {
    "constant": (0.1, 0.1, 0.5, True, 1),
    "falling": (1.0, 0.05, 0.1, True, 1),
}
WRONG = {
    "never explores": (0.0, 0.0, 0.5, False, 1),
    "never explores, random ties": (0.0, 0.0, 0.5, True, 1),
    "takes the worst": (0.1, 0.1, 0.5, True, -1),
    "upside down": (0.9, 0.9, 0.5, True, 1),
    "upside down, falling": (0.0, 0.95, 0.5, True, 1),
}


@numba.njit
def q_learning(table, gamma, cap, episodes, seed, first, last, alpha, random_ties, sign):
    random.seed(seed)
    q, events = np.zeros((table.n_states, table.n_actions)), []
    for episode in range(episodes):
        epsilon = first + (last - first) * min(episode / (0.8 * episodes), 1)
        s = draw_start(table.starts, table.start_cumulative, random.random())
        events.append(RESET)
        for _ in range(cap):
            a, ties = 0, 1
            for b in range(1, table.n_actions):
                ties = 1 if sign * q[s, b] > sign * q[s, a] else ties + (q[s, b] == q[s, a])
                tie_won = q[s, b] == q[s, a] and random_ties and random.random() * ties < 1
                a = b if sign * q[s, b] > sign * q[s, a] or tie_won else a
            if random.random() < epsilon:
                a = int(random.random() * table.n_actions)
            events.append(s * table.n_actions + a)
            outcome = draw_outcome(table.offsets, table.probability, events[-1], random.random())
            s2, ends = table.next_state[outcome], table.terminated[outcome]
            q[s, a] += alpha * (table.reward[outcome] + gamma * q[s2].max() * (not ends) - q[s, a])
            s = s2
            if ends:
                break
        events.append(TERMINATED if ends else TRUNCATED)
    return np.array(events), q


def tallied(world, *parts):
    tally, regrets = Tally(), regret_table(world, world.layout.gamma)
    added = [tally.add(part, world.layout.digest, regrets, world.table.available) for part in parts]
    return tally, np.concatenate(added)


def diagnosed(id, agent, seed, episodes):
    world = compile_layout(catalogue()[id])
    cap = world.layout.step_cap or 200
    settings = (RIGHT | WRONG)[agent]
    events, q = q_learning(world.table, world.layout.gamma, cap, episodes, seed, *settings)
    return diagnose(tallied(world, events)[0], world, cap), q


def codes(diagnosis):
    return {finding.code for finding in diagnosis.findings}


def learned(id, tables):
    """Whether most of the greedy policies close half of the random policy's gap."""
    world = compile_layout(catalogue()[id])
    gaps = grade_q_tables(world, np.array(tables), world.layout.gamma, None)["gap"]
    return np.mean(gaps <= grade_random(world, world.layout.gamma, None)["gap"] / 2) >= 0.75


@pytest.mark.parametrize("agent", RIGHT)
def test_right_agents_get_no_finding_on_the_grids_that_they_learn(agent):
    checked = 0
    for id in GRIDS:
        diagnoses, tables = zip(*(diagnosed(id, agent, s, 500) for s in range(20)), strict=True)
        if learned(id, tables):
            checked += 1
            assert sum(bool(each.findings) for each in diagnoses) <= 1, id
    assert checked >= 0.7 * len(GRIDS)


@pytest.mark.parametrize(
    ("agent", "true_findings"),
    [
        ("takes the worst", {"worse_than_random", "no_better_than_random", "never_finishes"}),
        ("upside down", {"no_better_than_random"}),
        ("upside down, falling", {"no_better_than_random", "getting_worse"}),
    ],
)
def test_a_wrong_agent_gets_a_true_finding_on_every_grid(agent, true_findings):
    for id in GRIDS:
        for seed in range(2):
            found = codes(diagnosed(id, agent, seed, 500)[0])
            assert found & true_findings, id
            assert "stopped_exploring" not in found, id


@pytest.mark.parametrize("agent", ["never explores", "never explores, random ties"])
@pytest.mark.parametrize("id", ["dyna-maze", "teleport-5x5", "cliff-walking", "obstacles-5x5"])
def test_an_agent_that_never_explores_is_told_so_unless_it_acts_optimally(id, agent):
    """With a cost for each step, a table of zeros is optimistic, and greed finds the optimum."""
    for seed in range(5):
        diagnosis, _ = diagnosed(id, agent, seed, 500)
        assert ("stopped_exploring" in codes(diagnosis)) == (diagnosis.optimal_action_share < 1)


def test_a_world_that_never_ends_is_not_the_agents_fault():
    assert "never_finishes" not in codes(diagnosed("teleport-5x5", "upside down", 0, 100)[0])
    stuck, _ = diagnosed("dyna-maze", "never explores", 0, 100)
    assert codes(stuck) == {"never_finishes", "stopped_exploring"}


def test_there_is_no_finding_without_enough_steps():
    diagnosis, _ = diagnosed("dyna-maze", "takes the worst", 0, 1)
    assert (diagnosis.findings, "need" in diagnosis.notes[0]) == ([], True)


def test_regrets_visits_and_coverage_are_those_worked_by_hand():
    """V* is 0.8 and 1. The last cell cannot be reached, and the first episode never finishes."""
    world = compile_layout(Layout(grid=["S.G#."], step_reward=-0.1, gamma=0.9))
    bump, right, back, home = 0, 3, 4 + 2, 4 + 3
    events = [RESET, bump, RESET, right, home, TERMINATED, RESET, bump, right, back, TRUNCATED]
    tally, regrets = tallied(world, np.array(events))
    assert regrets.tolist() == pytest.approx([0, (0.8 - 0.62) + (1 - 0.62)])
    diagnosis = diagnose(tally, world, 3)
    assert diagnosis.visits[:2].tolist() == [[2, 0, 0, 2], [0, 0, 1, 1]]
    assert (diagnosis.coverage, diagnosis.optimal_action_share) == (4 / 8, 3 / 6)


@given(cuts=st.lists(st.integers(0, 600), max_size=6).map(sorted))
@settings(max_examples=25)
def test_a_tally_does_not_depend_on_when_it_was_saved(cuts):
    world = compile_layout(catalogue()["slippery-5x5"])
    events, _ = q_learning(world.table, 0.9, 20, 30, 0, *RIGHT["falling"])
    # A step and the end of its episode always arrive together.
    cuts = [cut for cut in cuts if cut < len(events) and events[cut] >= RESET]
    whole, parts = tallied(world, events), tallied(world, *np.split(events, cuts))
    assert parts[1] == pytest.approx(whole[1])
    assert parts[0].pairs.tolist() == whole[0].pairs.tolist()
    assert parts[0].segments == pytest.approx(whole[0].segments)

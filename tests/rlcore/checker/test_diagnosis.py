"""The diagnosis of real Q-learners, right and wrong, on the built-in grids."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlcore.checker.diagnosis import Earnings, diagnose
from rlcore.checker.tally import RESET, TERMINATED, TRUNCATED
from rlcore.exact.evaluation.grading import grade_q_tables, grade_random
from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout
from tests.rlcore.checker.agents import Agent, played, tallied

GRIDS = [id for id, layout in catalogue().items() if layout.grid is not None]
RIGHT = {
    "constant": Agent(0.1, 0.1, 0.5, True, 1),
    "falling": Agent(1.0, 0.05, 0.1, True, 1),
}
WRONG = {
    "never explores": Agent(0.0, 0.0, 0.5, False, 1),
    "never explores, random ties": Agent(0.0, 0.0, 0.5, True, 1),
    "takes the worst": Agent(0.1, 0.1, 0.5, True, -1),
    "upside down": Agent(0.9, 0.9, 0.5, True, 1),
    "upside down, falling": Agent(0.0, 0.95, 0.5, True, 1),
}


def diagnosed(id, agent, seed, episodes):
    world = compile_layout(catalogue()[id])
    cap = world.layout.step_cap or 200
    events, earnings, q = played(world, (RIGHT | WRONG).get(agent, agent), seed, episodes, cap)
    return diagnose(tallied(world, events)[0], earnings, world, cap), q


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
            # Without a reward, the Q-table stays empty, and the steps cannot show the mistake.
            assert found & (true_findings | {"never_rewarded"}), id
            assert "stopped_exploring" not in found, id


@pytest.mark.parametrize("agent", ["never explores", "never explores, random ties"])
@pytest.mark.parametrize("id", ["dyna-maze", "teleport-5x5", "cliff-walking", "obstacles-5x5"])
def test_an_agent_that_never_explores_is_told_so_unless_it_acts_optimally(id, agent):
    """With a cost for each step, a table of zeros is optimistic, and greed finds the optimum."""
    for seed in range(5):
        diagnosis, _ = diagnosed(id, agent, seed, 500)
        assert ("stopped_exploring" in codes(diagnosis)) == (diagnosis.optimal_action_share < 1)


@pytest.mark.parametrize("sarsa", [False, True])
@pytest.mark.parametrize("agent", [*RIGHT.values(), Agent(0.3, 0.3), Agent(1, 0.01, 0.2)])
def test_a_right_agent_that_stays_at_the_rivers_bank_is_not_told_that_it_has_a_bug(agent, sarsa):
    found = [
        codes(diagnosed("river-swim", agent._replace(sarsa=sarsa), s, 100)[0]) for s in range(8)
    ]
    assert set().union(*found) == {"short_sighted"}


def test_an_agent_that_avoids_rewards_is_not_called_short_sighted():
    for id in ("cliff-walking", "trap-4x3", "teleport-5x5"):
        assert "short_sighted" not in codes(diagnosed(id, "takes the worst", 0, 300)[0]), id


def test_an_agent_that_has_earned_nothing_is_told_whether_it_explores():
    hasty = Agent(1, 0.01, random_ties=False, falls_for=0.005)
    [finding] = diagnosed("frozen-lake", hasty, 0, 500)[0].findings
    assert (finding.code, "hardly explores" in finding.message) == ("never_rewarded", True)
    [finding] = diagnosed("frozen-lake-8x8", "constant", 1, 300)[0].findings
    assert (finding.code, "does explore" in finding.message) == ("never_rewarded", True)


def test_a_world_that_never_ends_is_not_the_agents_fault():
    assert "never_finishes" not in codes(diagnosed("teleport-5x5", "upside down", 0, 100)[0])
    stuck, _ = diagnosed("dyna-maze", "never explores", 0, 100)
    assert codes(stuck) == {"never_finishes", "never_rewarded", "stopped_exploring"}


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
    diagnosis = diagnose(tally, Earnings(2, 1, 0.6), world, 3)
    assert diagnosis.visits[:2].tolist() == [[2, 0, 0, 2], [0, 0, 1, 1]]
    assert (diagnosis.coverage, diagnosis.optimal_action_share) == (4 / 8, 3 / 6)


@given(cuts=st.lists(st.integers(0, 600), max_size=6).map(sorted))
@settings(max_examples=25)
def test_a_tally_does_not_depend_on_when_it_was_saved(cuts):
    world = compile_layout(catalogue()["slippery-5x5"])
    events, *_ = played(world, RIGHT["falling"], 0, 30, 20)
    # A step and the end of its episode always arrive together.
    cuts = [cut for cut in cuts if cut < len(events) and events[cut] >= RESET]
    whole, parts = tallied(world, events), tallied(world, *np.split(events, cuts))
    assert parts[1] == pytest.approx(whole[1])
    assert parts[0].pairs.tolist() == whole[0].pairs.tolist()
    assert parts[0].segments == pytest.approx(whole[0].segments)

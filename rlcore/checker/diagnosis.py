"""What an agent's steps show: where it has been, how well it chooses, and what may be wrong."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import numpy as np

from rlcore.arrays import Bools, Floats, Longs
from rlcore.checker.tally import MAX_STATES, TOO_MANY_STATES, Sums, Tally
from rlcore.exact.chains.chain import chain_of
from rlcore.exact.evaluation.grading import grade_actions
from rlcore.exact.evaluation.policies import random_policy
from rlcore.exact.evaluation.regret_notes import regret_notes
from rlcore.exact.evaluation.regrets import regret_table, why_no_optimum
from rlcore.exact.solver.backups import action_values
from rlcore.exact.solver.optimum import solve
from rlcore.view import View, described_as
from rlcore.worlds.compiler import World
from rlcore.worlds.table import TransitionTable

Code = Literal[
    "stopped_exploring",
    "never_finishes",
    "never_rewarded",
    "short_sighted",
    "no_better_than_random",
    "worse_than_random",
    "getting_worse",
]

_RECENT_SHARE, _RECENT_STEPS = 1 / 4, 200  # The recent steps are whichever of these is longer.
_LATEST_SHARE = 1 / 16  # A finding must still hold here, or the agent may have just learned.
_LEAST_STEPS = 400  # With fewer steps than this, there are no findings.
_STEPS_TO_LEARN = 25  # For each action of each visited state, before the agent should have learned.
_RARE_SWITCHES = 0.002  # An ε of 0.01 switches about seven times as often.
_FEW_SWITCHES = 0.1  # An ε of 0.05 switches less often than this.
_MOSTLY_GREEDY = 0.4  # Random actions switch in at least half of their steps.
_STANDARD_ERRORS = 3
# The limits for an agent's regret, as a share of a random action's regret in the same states.
_LIKE_RANDOM, _WORSE_THAN_RANDOM, _NOTABLE_RISE = 0.7, 1.15, 0.35


class Earnings(NamedTuple):
    """What the finished episodes have brought."""

    episodes: int
    successes: int
    return_sum: float


@dataclass(frozen=True)
class Finding(View):
    code: Code
    message: str
    """What the steps show, and then what usually causes it."""


@dataclass(frozen=True)
class Diagnosis(View):
    steps: int
    """The number of steps that the diagnosis covers."""
    visits: Annotated[Longs, described_as(list[list[int]])] | None
    """How often each action was taken: a row for each state."""
    coverage: float | None
    """The share of the reachable pairs of a state and an action that were tried."""
    optimal_action_share: float | None
    """The share of optimal actions in the last quarter of the steps, or in the last 200."""
    findings: list[Finding]
    notes: list[str]
    """Why a statistic is `null`, or why there cannot be a finding yet."""


def diagnose(tally: Tally, earnings: Earnings, world: World, max_steps: int) -> Diagnosis:
    """`world` is the one in force, and `max_steps` is the session's step cap."""
    table = world.table
    if table.n_states > MAX_STATES:
        return Diagnosis(0, None, None, None, [], [TOO_MANY_STATES])
    visits = np.zeros((table.n_states, table.n_actions), np.int64)
    visits.ravel()[tally.pairs["pair"]] = tally.pairs["visits"]
    reachable = _reachable_pairs(table)
    coverage = float((visits[reachable] > 0).mean())

    segments = tally.segments if tally.world == world.layout.digest else tally.segments[:0]
    steps, recent = int(segments[:, 0].sum()), _last(segments, _RECENT_SHARE)
    has_a_worse_action = ((regret_table(world, world.layout.gamma) > 0) & reachable).any(axis=1)
    to_learn = reachable[has_a_worse_action & visits.any(axis=1)].sum()
    needed = max(_LEAST_STEPS, _STEPS_TO_LEARN * int(to_learn))
    findings: list[Finding] = []
    notes = []
    if steps >= _LEAST_STEPS:
        findings += _stopped_exploring(recent, coverage)
    if steps >= needed:
        findings += _never_finishes(recent, world, max_steps)
        findings += _never_rewarded(earnings, recent, coverage, world, max_steps)
        compared = list(_compared_with_random(segments))
        codes = {finding.code for finding in findings}
        # A comparison's usual causes are given only where the steps show no likelier one.
        if "never_rewarded" in codes and earnings.return_sum == 0:
            compared = []
        elif compared and _takes_the_quickest_rewards(recent, visits, table):
            compared = [_short_sighted(recent)]
        elif "stopped_exploring" in codes:
            compared = [each for each in compared if each.code != "no_better_than_random"]
        findings += compared
    else:
        notes.append(f"Most findings need at least {needed:,} steps, and there are {steps:,}.")
    # The sums of an earlier release may hold a regret of 0 where there is no optimum.
    judged = not (math.isnan(recent.regret) or why_no_optimum(world, world.layout.gamma))
    if steps:
        notes += regret_notes([world], None, np.array([recent.regret]) if judged else None)
    share = recent.optimal / recent.steps if steps and judged else None
    return Diagnosis(int(visits.sum()), visits, coverage, share, findings, notes)


def _reachable_pairs(table: TransitionTable) -> Bools:
    """(states, actions) the available actions of the states that an episode can be in."""
    reached = np.zeros(table.n_states, np.bool_)
    reached[chain_of(table, random_policy(table), table.starts).states] = True
    return table.available & reached[:, None]


def _last(segments: Floats, share: float) -> Sums:
    """The sums of the fewest last segments that hold this share of the steps."""
    steps = np.cumsum(segments[::-1, 0])
    wanted = max(share * segments[:, 0].sum(), _RECENT_STEPS)
    return Sums(*segments[::-1][: np.searchsorted(steps, wanted) + 1].sum(axis=0).tolist())


def _stopped_exploring(recent: Sums, coverage: float) -> Iterator[Finding]:
    mistakes = recent.steps - recent.optimal
    # A rare exploring step is a mistake too, but it is also a switch.
    is_stuck = recent.switches <= _RARE_SWITCHES * recent.steps
    if is_stuck and recent.regret > 0 and mistakes >= 10 + recent.switches:
        yield Finding(
            "stopped_exploring",
            f"In its last {recent.steps:,.0f} steps the agent changed its action in a state "
            f"{recent.switches:,.0f} times, although {mistakes / recent.steps:.0%} of its actions "
            f"were not optimal. It has tried {coverage:.0%} of the reachable state-action pairs. "
            "Usually ε is 0 or falls too fast, or ties always go to the first action.",
        )


def _never_finishes(recent: Sums, world: World, max_steps: int) -> Iterator[Finding]:
    if recent.terminated or why_no_optimum(world, world.layout.gamma):
        return
    gamma, cap = world.layout.gamma, max_steps or int(recent.steps)
    length = grade_actions(world, solve(world, gamma).actions[None], gamma, cap)["expected_length"]
    if length[0] < 0.9 * cap and 10 * length[0] < recent.steps:
        yield Finding(
            "never_finishes",
            f"In its last {recent.steps:,.0f} steps the agent did not reach the end of any "
            f"episode, although the optimal policy needs about {length[0]:,.0f} steps. Usually the "
            "agent is stuck in a loop or against a wall: it explores too little, it never advances "
            "its state, or it takes the smallest Q-value in place of the largest.",
        )


def _never_rewarded(
    earnings: Earnings, recent: Sums, coverage: float, world: World, max_steps: int
) -> Iterator[Finding]:
    gamma = world.layout.gamma
    if earnings.successes or not earnings.episodes or why_no_optimum(world, gamma):
        return
    best = grade_actions(world, solve(world, gamma).actions[None], gamma, max_steps)
    if earnings.return_sum == 0 and best["expected_return"][0] > 0:
        missed = "has never been rewarded, so it has had nothing to learn from"
    elif recent.terminated and best["success_rate"][0] > 0.5:
        missed = "has never reached a goal, although the optimal policy usually does"
    else:
        return
    switching = recent.switches / recent.steps
    advice = (
        f"It hardly explores: it changed its action in a state in {switching:.1%} of its recent "
        "steps. Keep ε high until it finds the reward, and break ties at random."
        if switching < _FEW_SWITCHES
        else "It does explore, so it may need more episodes, or optimistic first Q-values."
    )
    yield Finding(
        "never_rewarded",
        f"In {earnings.episodes:,} episodes the agent {missed}. It has tried {coverage:.0%} of "
        f"the reachable state-action pairs. {advice}",
    )


def _takes_the_quickest_rewards(recent: Sums, visits: Longs, table: TransitionTable) -> bool:
    """Whether it is mostly greedy, and mostly where its usual action pays more than others."""
    rewards = action_values(table, np.zeros(table.n_states), 0.0)
    pays_most = np.isclose(rewards, rewards.max(axis=1, keepdims=True))
    has_a_choice = (table.available & ~pays_most).any(axis=1)
    usual_pays_most = pays_most[np.arange(table.n_states), visits.argmax(axis=1)]
    is_greedy = recent.switches < _MOSTLY_GREEDY * recent.steps
    return is_greedy and bool(visits[has_a_choice & usual_pays_most].sum() > visits.sum() / 2)


def _short_sighted(recent: Sums) -> Finding:
    return Finding(
        "short_sighted",
        "The agent takes the actions that pay the most at once, but others lead to more later: "
        f"in its last {recent.steps:,.0f} steps its regret was {recent.regret / recent.steps:.3g} "
        "a step. Usually it explores too little to find the larger reward, or γ is too small. "
        "Optimistic first Q-values often help.",
    )


def _relative_regret(sums: Sums) -> tuple[float, float]:
    """The regret as a share of a random action's, and how far chance could have moved that."""
    if not 0 < sums.random_regret < math.inf:
        return math.nan, math.nan
    margin = _STANDARD_ERRORS * math.sqrt(sums.random_variance)
    return sums.regret / sums.random_regret, margin / sums.random_regret


def _compared_with_random(segments: Floats) -> Iterator[Finding]:
    recent = _last(segments, _RECENT_SHARE)
    share, margin = _relative_regret(recent)
    latest, latest_margin = _relative_regret(_last(segments, _LATEST_SHARE))
    evidence = (
        f"In its last {recent.steps:,.0f} steps the agent's regret was "
        f"{recent.regret / recent.steps:.3g} a step. That is {share:.0%} of the regret of random "
        "actions in the same states"
    )
    if share > _WORSE_THAN_RANDOM and share - margin > 1 and latest > 1:
        yield Finding(
            "worse_than_random",
            f"{evidence}, so it does worse than chance. Usually the code takes the smallest "
            "Q-value, a sign is flipped in the update, or the agent always repeats one action.",
        )
    elif min(share, share - margin + 0.2, latest + latest_margin / 2) > _LIKE_RANDOM:
        yield Finding(
            "no_better_than_random",
            f"{evidence}, so it does little or no better than chance. Usually ε is near 1 or its "
            "test is upside down (explore when `random() < ε`), or the Q-table is not learning.",
        )
    length = max(len(segments) // 8, 1)
    for start in range(len(segments) * 3 // 4 - length):
        earlier = Sums(*segments[start : start + length].sum(axis=0).tolist())
        before, before_margin = _relative_regret(earlier)
        if min(share, latest) - before > max(_NOTABLE_RISE, math.hypot(margin, before_margin)):
            yield Finding(
                "getting_worse",
                f"{evidence}, and around step {segments[: start + length // 2, 0].sum():,.0f} it "
                f"was {before:.0%}. Usually ε grows when it should fall, α is too large, or the "
                "Q-values are diverging.",
            )
            return

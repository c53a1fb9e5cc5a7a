"""Exact grades of policies from the start, many at a time, as records that can be stored.

A grade is the same bits on any machine and in any batch: it is made of additions, products and
divisions in a fixed order.
"""

import math
from dataclasses import dataclass
from enum import IntFlag

import numpy as np

from rlcore.arrays import Floats, Ints, Records
from rlcore.exact import notes
from rlcore.exact.chains.chain import ENDS, NO_WEIGHTS, STEPS, Policy, chain_of
from rlcore.exact.chains.episodes import SURELY_OVER, from_start, under_cap
from rlcore.exact.chains.linear_solve import totals_of
from rlcore.exact.chains.paths import likeliest_path
from rlcore.exact.evaluation.policies import (
    checked_actions,
    greedy_actions,
    random_policy,
    stochastic_policy,
)
from rlcore.exact.solver.optimum import DEFAULT_TOLERANCE, solve
from rlcore.exact.views import Evaluation
from rlcore.kernel import kernel
from rlcore.memory import remember
from rlcore.worlds.compiler import World
from rlcore.worlds.table import Table

# Records are stored: never change this layout, nor the meaning of a flag.
GRADE = np.dtype(
    [
        ("value", "<f8"),  # Here and below, NaN stands for any figure that is not finite.
        ("optimal_value", "<f8"),
        ("gap", "<f8"),
        ("expected_return", "<f8"),
        ("expected_length", "<f8"),
        ("success_rate", "<f8"),
        ("path_length", "<f8"),
        ("flags", "<u4"),
        ("optimal", "?"),
    ]
)


class Flag(IntFlag):
    """The causes that a grade's notes are made from."""

    LOSES = 1
    GAINS = 2
    CANCELS = 4
    VALUE_UNKNOWN = 8
    OPTIMUM_LOSES = 16
    OPTIMUM_GAINS = 32
    OPTIMUM_UNKNOWN = 64
    EPISODE_ENDLESS = 128
    EPISODE_UNKNOWN = 256
    FAILS_TO_END = 512
    NO_GOALS = 1024
    HIDDEN_GAP = 2048


_NOTES = {
    Flag.LOSES: f"`value` is null: at γ = 1 the policy {notes.LOSES}.",
    Flag.GAINS: f"`value` is null: at γ = 1 the policy {notes.GAINS}.",
    Flag.CANCELS: f"`value` is null: at γ = 1 the policy {notes.CANCELS}.",
    Flag.VALUE_UNKNOWN: f"`value` is null: it {notes.TOO_COSTLY}.",
    Flag.OPTIMUM_LOSES: f"`optimal_value` is null: at γ = 1, {notes.NO_WAY_OUT}.",
    Flag.OPTIMUM_GAINS: f"`optimal_value` is null: at γ = 1 a policy {notes.GAINS}.",
    Flag.OPTIMUM_UNKNOWN: f"`optimal_value` is null: it {notes.TOO_COSTLY}.",
    Flag.EPISODE_ENDLESS: (
        "With no step cap, an episode may never end: `expected_length` is null, and so is "
        "`expected_return` unless the loop pays nothing. Give `max_steps`."
    ),
    Flag.EPISODE_UNKNOWN: (
        f"The figures of an episode are null: they {notes.TOO_COSTLY}. Give a lower `max_steps`."
    ),
    Flag.FAILS_TO_END: (
        "The policy is not optimal: it can loop for ever, where the solution's ends the episode."
    ),
    Flag.HIDDEN_GAP: (
        "The policy is not optimal: its episodes return less than the solution's. The gap looks "
        "nil only because the discount hides so distant an end; a larger `gamma` would show it."
    ),
    Flag.NO_GOALS: "`success_rate` is null: the layout has no goals.",
}

_NEVER, _SOMETIMES, _SURELY = range(3)  # Whether an episode without a cap ends.
_FEW_STEPS = 20_000  # Edges × steps up to which following the episode beats solving for it.


@dataclass(frozen=True)
class _Target:
    """What a policy must match to be optimal."""

    value: float
    nil: float
    ending: int
    hidden: bool  # Whether the solution ends too late for the discount to let any gap show.
    nbytes: int = 0


def grade_q_tables(world: World, q: Floats, gamma: float, max_steps: int) -> Records:
    """The grades of the greedy policies of (runs, states, actions) Q-tables."""
    return grade_actions(world, greedy_actions(q), gamma, max_steps)


def grade_actions(world: World, actions: Ints, gamma: float, max_steps: int | None) -> Records:
    """The grades of (n, states) actions. `max_steps=None` leaves out the episode and the path."""
    return _grade(world, checked_actions(world.table, actions), NO_WEIGHTS, gamma, max_steps)


def grade_probabilities(
    world: World, probabilities: Floats, gamma: float, max_steps: int | None
) -> Records:
    """The same for stochastic policies, given as (n, states, actions) probabilities."""
    policies = map(stochastic_policy, probabilities)
    grades = [grade_policy(world, policy, gamma, max_steps) for policy in policies]
    return np.concatenate([np.zeros(0, GRADE), *grades])


def policy_gaps(world: World, actions: Ints, gamma: float) -> Floats:
    """(n,) only the gaps of (n, states) actions."""
    return grade_actions(world, actions, gamma, None)["gap"].copy()


def probability_gaps(world: World, probabilities: Floats, gamma: float) -> Floats:
    """(n,) only the gaps of (n, states, actions) probabilities."""
    return grade_probabilities(world, probabilities, gamma, None)["gap"].copy()


def grade_random(world: World, gamma: float, max_steps: int) -> Records:
    """One grade, of the policy that takes every action with the same probability."""
    return grade_policy(world, random_policy(world.table), gamma, max_steps)


def grade_policy(world: World, policy: Policy, gamma: float, max_steps: int | None) -> Records:
    """One grade, of a policy that has been checked."""
    return _grade(world, policy.actions[None], policy.weights, gamma, max_steps)


def evaluation_of(record: np.void, gamma: float, max_steps: int) -> Evaluation:
    """One grade, as the API shows it."""

    def figure(name: str) -> float | None:
        return None if math.isnan(record[name]) else float(record[name])

    return Evaluation(
        gamma=gamma,
        max_steps=max_steps,
        value=figure("value"),
        optimal_value=figure("optimal_value"),
        gap=figure("gap"),
        optimal=bool(record["optimal"]),
        expected_return=figure("expected_return"),
        expected_length=figure("expected_length"),
        success_rate=figure("success_rate"),
        notes=[note for flag, note in _NOTES.items() if int(record["flags"]) & flag],
    )


def nil_gap(values: Floats, error: float) -> float:
    """The largest difference among these values that is put down to the solver's error.

    That error's bound is far too wide when γ is nearly 1, and must not hide a plain gap.
    """
    largest = float(np.abs(values[np.isfinite(values)]).max(initial=0))
    return min(4 * error + 1e-12 * largest, max(1e-7 * largest, 4 * DEFAULT_TOLERANCE))


def start_value(table: Table, values: Floats) -> float:
    """The expected value of the first state."""
    with np.errstate(invalid="ignore"):  # +∞ and −∞ have no mean.
        return float(np.cumsum(table.start_probability * values[table.starts])[-1])


def _target(world: World, gamma: float) -> _Target:
    table, solution = world.table, solve(world, gamma)
    chain = chain_of(table, Policy(solution.actions), table.starts)
    ending = _NEVER
    if chain.gains[:, ENDS].any():
        ending = _SOMETIMES if totals_of(chain, 0.0).looping.any() else _SURELY
    value = start_value(table, solution.values)
    if math.isnan(value) and solution.error < np.inf:
        value = np.inf
    nil, hidden = nil_gap(solution.values[chain.states], solution.error), False
    if ending != _NEVER and 0 < gamma < 1:
        horizon = from_start(totals_of(chain, float(gamma)).sums, table.start_probability)[STEPS]
        discount_at_end = 1 - (1 - gamma) * horizon
        hidden = discount_at_end < 1e-12 + 100 * nil / (np.abs(table.reward).max() or 1)
    return _Target(value, nil, ending, hidden)


def _figures(table: Table, actions: Ints, weights: Floats, gamma: float, max_steps: int) -> Floats:
    """(7, runs) as `_measure` fills them in."""
    figures = np.empty((7, len(actions)))
    _measure(table, actions, weights, float(gamma), int(max_steps), figures)
    return figures


def _grade(
    world: World, actions: Ints, weights: Floats, gamma: float, max_steps: int | None
) -> Records:
    if max_steps is None:
        brief = _grade(world, actions, weights, gamma, 1)
        for name in ("expected_return", "expected_length", "success_rate", "path_length"):
            brief[name] = np.nan
        brief["flags"] |= Flag.EPISODE_UNKNOWN.value
        return brief
    target = remember(("target", world.layout.digest, gamma), lambda: _target(world, gamma))
    figures = _figures(world.table, actions, weights, gamma, max_steps)
    value, horizon, reward, length, wins, path_length, ending = figures

    with np.errstate(invalid="ignore"):
        gap = target.value - value
    no_gap = np.isfinite(gap) & (gap <= target.nil)
    fails_to_end = ending < target.ending
    returns_less = np.zeros(len(actions), np.bool_)
    if target.hidden and max_steps != 1 and (no_gap & ~fails_to_end).any():
        best = solve(world, gamma).actions[None]
        owed = remember(
            ("solution's figures", world.layout.digest, gamma, max_steps),
            lambda: _figures(world.table, best, NO_WEIGHTS, gamma, max_steps),
        )[2, 0]
        returns_less = no_gap & ~fails_to_end & (reward < owed - 1e-6 * abs(owed))
    causes = {
        Flag.LOSES: value == -np.inf,
        Flag.GAINS: value == np.inf,
        Flag.CANCELS: np.isnan(value) & ~np.isnan(horizon),
        Flag.VALUE_UNKNOWN: np.isnan(value) & np.isnan(horizon),
        Flag.OPTIMUM_LOSES: target.value == -np.inf,
        Flag.OPTIMUM_GAINS: target.value == np.inf,
        Flag.OPTIMUM_UNKNOWN: math.isnan(target.value),
        Flag.EPISODE_ENDLESS: length == np.inf,
        Flag.EPISODE_UNKNOWN: np.isnan(length),
        Flag.FAILS_TO_END: no_gap & fails_to_end,
        Flag.HIDDEN_GAP: returns_less,
        Flag.NO_GOALS: not world.table.has_goals,
    }
    grades = np.zeros(len(actions), GRADE)
    grades["flags"] = sum(flag.value * holds for flag, holds in causes.items())
    grades["optimal"] = no_gap & ~fails_to_end & ~returns_less
    columns: dict[str, Floats | float] = {
        "value": value,
        "optimal_value": target.value,
        "gap": np.where(no_gap, 0.0, gap),
        "expected_return": reward,
        "expected_length": length,
        "success_rate": np.minimum(wins, 1.0) if world.table.has_goals else np.nan,
        "path_length": path_length,
    }
    for name, figure in columns.items():
        grades[name] = np.where(np.isfinite(figure), figure, np.nan)
    return grades


@kernel
def _measure(
    table: Table, actions: Ints, weights: Floats, gamma: float, cap: int, figures: Floats
) -> None:
    start = table.start_probability
    for run in range(len(actions)):
        policy = Policy(actions[run], weights)
        chain = chain_of(table, policy, table.starts)
        totals = totals_of(chain, gamma)
        figures[0, run], figures[1, run], _ = from_start(totals.sums, start)
        can_end = can_loop = False
        for node in range(len(chain.states)):
            can_end = can_end or chain.gains[node, ENDS] > 0
            can_loop = can_loop or totals.looping[node]
        figures[6, run] = _NEVER if not can_end else _SOMETIMES if can_loop else _SURELY

        # If the episode is all but sure to end before the cap, the cap can be left out.
        episode, longest, lasts = (0.0, 0.0, 0.0), np.inf, 0.0
        if cap == 0 or (not can_loop and cap * len(chain.target) > _FEW_STEPS):
            sums = totals.sums if gamma == 1 else totals_of(chain, 1.0).sums
            episode = from_start(sums, start)
            if episode[STEPS] < np.inf:
                longest, lasts = 0.0, episode[STEPS]
                for node in range(len(sums)):
                    longest = max(longest, sums[node, STEPS])
        if 0 < cap < SURELY_OVER * longest:
            episode = under_cap(chain, start, cap, lasts)
        figures[2, run], figures[3, run], figures[4, run] = episode
        path = likeliest_path(table, policy)
        figures[5, run] = len(path) - 1 if len(path) else np.nan

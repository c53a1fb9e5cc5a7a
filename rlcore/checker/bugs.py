"""The right update (Sutton and Barto, sections 6.4 to 6.6), and the usual ways to get it wrong.

To add a bug, add an entry to `BUGS` that names the one part of the rule which it changes.
"""

from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from rlcore.arrays import Bools, Floats, Longs
from rlcore.checker.log import Algorithm
from rlcore.checker.student_table import Storage
from rlcore.checker.trajectory import UNKNOWN


class Steps(NamedTuple):
    """What the student's code could see in some updates. Each array has a row for each update."""

    row: Floats  # (updates, actions) Q(s, ·)
    next_row: Floats  # (updates, actions) Q(s′, ·)
    next_error: Floats  # (updates, 1) how far rounding may have moved an entry of `next_row`
    action_numbers: Floats  # (actions,)
    action: Longs  # (updates, 1), as are all that follow
    next_action: Longs  # The stated one, or else the one taken, or else UNKNOWN.
    stated_action: Longs
    terminated: Bools
    truncated: Bools
    epsilon: Floats


# Each of these gives the value of the next state. Where the log cannot tell which of several
# values the code used, there is a column for each, and NaN marks one that it cannot have used.


def best(row: Floats) -> Floats:
    return np.asarray(np.fmax.reduce(row, axis=1, keepdims=True))


def value_of(action: Longs, row: Floats) -> Floats:
    return np.where((action == np.arange(row.shape[1])) | (action == UNKNOWN), row, np.nan)


def best_action(steps: Steps) -> Floats:
    ties = steps.next_row >= best(steps.next_row) - 2 * steps.next_error
    return np.where(ties, steps.action_numbers, np.nan)


def expected_value(steps: Steps) -> Floats:
    """Some ε-greedy policies explore among all actions, and some only among the other actions."""
    top, total = best(steps.next_row), np.nansum(steps.next_row, axis=1, keepdims=True)
    actions = np.sum(~np.isnan(steps.next_row), axis=1, keepdims=True)
    explored = np.hstack([total / actions, (total - top) / (actions - 1)])
    return np.asarray((1 - steps.epsilon) * top + steps.epsilon * explored)


def undivided_epsilon(steps: Steps) -> Floats:
    """Each other action has the weight ε. The best has 1, or 1 − ε, or its right weight."""
    top, total = best(steps.next_row), np.nansum(steps.next_row, axis=1, keepdims=True)
    epsilon, actions = steps.epsilon, np.sum(~np.isnan(steps.next_row), axis=1, keepdims=True)
    weights = np.hstack([np.ones_like(top), 1 - epsilon, 1 - epsilon + epsilon / actions])
    return np.asarray(weights * top + epsilon * (total - top))


def with_signs(reward: int, value: int, old: int) -> Callable[..., Any]:
    """The update with these signs before its three terms. The right ones are 1, 1 and −1."""
    return lambda q, r, g, v, a: q + a * (reward * r + value * g * v + old * q)


NEXT_VALUES: dict[Algorithm, Callable[[Steps], Floats]] = {
    "q_learning": lambda steps: best(steps.next_row),
    "sarsa": lambda steps: value_of(steps.next_action, steps.next_row),
    "expected_sarsa": expected_value,
}


class Rule(NamedTuple):
    """One way to compute an update. The defaults are right."""

    next_value: Callable[[Steps], Floats]
    stops: Callable[[Steps], Bools] = lambda steps: steps.terminated
    discount: Callable[[float], float] = lambda gamma: gamma
    # The new value from the old one, the reward, γ, the next state's value and α. It is linear.
    update: Callable[..., Any] = lambda q, r, g, v, a: q + a * (r + g * v - q)
    store: Callable[[Floats], Floats] = lambda value: value
    storage: Storage = "kept"


class Bug(NamedTuple):
    code: str
    fault: str
    fix: str
    part: str  # The field of `Rule` that the bug replaces.
    forms: list[Any]  # What replaces it. A bug can be written in several ways.
    algorithms: tuple[Algorithm, ...] = ("q_learning", "sarsa", "expected_sarsa")


_UPDATE = "The update is Q(s, a) += α × (r + γ × next value − Q(s, a))."
_MAX = "Use the largest value in Q(next_state, ·)."

# fmt: off
DRAWS_TWICE = Bug(
    "next_action_not_taken",
    "the code draws the next action twice, so SARSA does not take the action in its target",
    "Choose the next action once, use it in the target, and then take it.",
    "next_value", [lambda s: value_of(s.stated_action, s.next_row)], ("sarsa",))
STALE_STATE = Bug(
    "state_not_advanced", "the code probably never advances the state",
    "Set `state = next_state` at the end of each step.", "", [])

BUGS = [
    Bug("bootstraps_past_terminal", "the code bootstraps past a terminal state",
        "When `terminated` is true, the target is the reward alone.",
        "stops", [lambda s: np.zeros_like(s.terminated)]),
    Bug("truncation_as_terminal", "the code treats truncation as terminal",
        "Drop the next state's value only when `terminated` is true, not at the step cap.",
        "stops", [lambda s: s.terminated | s.truncated]),
    Bug("other_algorithm", "the code uses SARSA's target",
        "Do not use the value of the next action taken. SARSA alone does that.",
        "next_value", [NEXT_VALUES["sarsa"]], ("q_learning", "expected_sarsa")),
    Bug("other_algorithm", "the code uses Q-learning's target",
        "Do not use the best value in the next state. Q-learning alone does that.",
        "next_value", [NEXT_VALUES["q_learning"]], ("sarsa", "expected_sarsa")),
    Bug("max_in_old_state", "the code takes the max in the old state",
        "Take it over Q(next_state, ·), and move to the next state only after the update.",
        "next_value", [lambda s: best(s.row)], ("q_learning",)),
    Bug("argmax_for_max", "the code uses argmax, which is an action's number, in place of max",
        _MAX, "next_value", [best_action], ("q_learning",)),
    Bug("min_for_max", "the code uses min in place of max",
        _MAX, "next_value", [lambda s: -best(-s.next_row)], ("q_learning",)),
    Bug("max_from_zero", "the code's max starts from 0, so it is never negative",
        "Start the search for the largest value from the first entry, or from −∞.",
        "next_value", [lambda s: np.fmax(best(s.next_row), 0)], ("q_learning",)),
    Bug("same_action", "the code bootstraps on Q(s′, a), with the action that it has just taken",
        "In the next state, Q-learning uses the best action and SARSA uses the next action.",
        "next_value", [lambda s: value_of(s.action, s.next_row)]),
    Bug("epsilon_not_divided", "the code gives each action the probability ε, in place of ε / n",
        "With n actions, each has the probability ε / n, and the best has 1 − ε more.",
        "next_value", [undivided_epsilon], ("expected_sarsa",)),
    DRAWS_TWICE,
    Bug("missing_gamma", "the code leaves out γ", "Multiply the next value by γ.",
        "discount", [lambda gamma: 1.0]),
    Bug("missing_old_value", "the code leaves out −Q(s, a)",
        "Add α × (target − Q(s, a)), not α × target.",
        "update", [lambda q, r, g, v, a: q + a * (r + g * v)]),
    Bug("missing_alpha", "the code leaves out α", _UPDATE,
        "update", [lambda q, r, g, v, a: r + g * v]),
    Bug("swapped_alpha", "the code swaps α and 1 − α",
        "The old value has the weight 1 − α, and the target has the weight α.",
        "update", [lambda q, r, g, v, a: a * q + (1 - a) * (r + g * v)]),
    Bug("assigns_the_change", "the code has `=` in place of `+=`", _UPDATE,
        "update", [lambda q, r, g, v, a: a * (r + g * v - q)]),
    Bug("flipped_sign", "the code has a flipped sign", _UPDATE,
        "update", [with_signs(*signs) for signs in product((1, -1), repeat=3)
                   if signs != (1, 1, -1)]),
    Bug("misplaced_bracket", "the code has a misplaced bracket", _UPDATE,
        "update", [lambda q, r, g, v, a: q + a * (r + g * (v - q)),
                   lambda q, r, g, v, a: q + a * (r + g * v) - q,
                   lambda q, r, g, v, a: q + a * r + g * v - q,
                   lambda q, r, g, v, a: q + a * (g * (r + v) - q)]),
    Bug("missing_reward", "the code leaves out the reward", _UPDATE,
        "update", [lambda q, r, g, v, a: q + a * (g * v - q)]),
    Bug("never_stored", "the code never stores the new value",
        "Write the result into the table, and not into a variable or into a copy of the row.",
        "update", [lambda q, r, g, v, a: q + 0 * v]),
    Bug("integer_table", "the code's table holds integers, so each value loses its fraction",
        "Make a table of floats: fill it with 0.0, not with 0.", "store", [np.trunc]),
    Bug("shared_rows", "the code's rows are all one list, so an update changes every state",
        "Make a new list for each state. In Python, `[[0.0] * 4] * n` repeats one list.",
        "storage", ["one_row"]),
    Bug("table_reset", "the code resets the table in each episode",
        "Make the table once, before the loop over episodes.", "storage", ["reset_each_episode"]),
]
# fmt: on

"""A table as the arrays `P` and `R`, in the order of `/mdp/dense` or of pymdptoolbox."""

from itertools import chain
from typing import Any

import numpy as np

from rlcore.arrays import Floats
from rlcore.spec import numbers, several
from rlcore.worlds.outcomes import Outcomes
from rlcore.worlds.tables.long_json import pieces_of
from rlcore.worlds.tables.transitions import Transitions, bad_table, checked_outcomes


def read_matrices(given_p: Any, given_r: Any, action_first: bool | None) -> Outcomes:
    """Read `P` and `R`. An action is not available where `R` is null or −∞, or `P` is all 0."""
    chances, rewards = _array(given_p, "P"), _array(given_r, "R")
    given_shape = chances.shape
    if _is_action_first(given_shape, action_first):
        chances = chances.swapaxes(0, 1)
        rewards = rewards.swapaxes(0, 1) if rewards.shape == given_shape else rewards
    elif rewards.ndim == 3 and rewards.shape != given_shape:
        raise _wrong_rewards(rewards, given_shape, chances)
    n_states, n_actions, _ = chances.shape
    if rewards.shape not in (chances.shape, (n_states, n_actions), (n_states,)):
        raise _wrong_rewards(rewards, given_shape, chances)

    rewards = rewards.reshape(rewards.shape + (1,) * (3 - rewards.ndim))
    missing = np.isnan(rewards) | np.isneginf(rewards)
    state, action, next_state = np.nonzero((chances != 0) & ~missing.all(axis=2, keepdims=True))
    probability = chances[state, action, next_state]
    reward = np.broadcast_to(rewards, chances.shape)[state, action, next_state]
    transitions = Transitions(state, action, probability, next_state, reward, None)

    def place(at: int) -> str:
        return f"state {state[at]}, action {action[at]}, next state {next_state[at]}"

    return checked_outcomes(transitions, (n_states, n_actions), "P", place)


def _is_action_first(shape: tuple[int, ...], stated: bool | None) -> bool:
    orders = {False: "(states, actions, states)", True: "(actions, states, states)"}
    if stated is not None:
        orders = {stated: orders[stated]}
    fitting = [first for first in orders if len(shape) == 3 and shape[first] == shape[2]]
    if not fitting:
        detail = f"`P` has the shape {shape}; it must be {' or '.join(orders.values())}"
        raise bad_table(detail, "P")
    if len(fitting) == 2 and shape[0] > 1:
        detail = (
            f"`P` has the shape {shape}, which does not tell states from actions; give "
            "`action_first`: true for P[action][state][next state], as in pymdptoolbox, or false "
            "for P[state][action][next state]"
        )
        raise bad_table(detail, "action_first")
    return fitting[0]


def _wrong_rewards(rewards: Floats, given_shape: tuple[int, ...], chances: Floats) -> Exception:
    detail = (
        f"`R` has the shape {rewards.shape}; it must be {chances.shape[:2]} for each state and "
        f"action, {given_shape} like `P`, or {chances.shape[:1]} for each state"
    )
    return bad_table(detail, "R")


def _array(value: Any, name: str) -> Floats:
    """Nested lists as an array of up to three dimensions. A null becomes NaN."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "iuf":
        return np.asarray(value, np.float64)
    parts: list[Floats] = []
    shape: list[int] | None = None
    done = 0
    for piece in pieces_of(value):
        entries = several(piece)
        shape = _shape(entries[:1])[1:] if shape is None else shape
        parts.append(_part(entries, shape, name, done))
        done += len(entries)
    return np.concatenate(parts)


def _shape(entries: Any) -> list[int]:
    """The shape that nested lists have if all of them are as long as the first ones."""
    shape: list[int] = []
    while isinstance(entries, list | tuple | np.ndarray) and len(shape) < 3:
        shape.append(len(entries))
        entries = entries[0] if len(entries) else None
    return shape


def _part(entries: Any, shape: list[int], name: str, first: int) -> Floats:
    """The entries from number `first` on, each of which must have this shape."""
    outer = [len(entries)]
    for length in shape:
        for at, row in enumerate(entries):
            if not isinstance(row, list | tuple | np.ndarray) or len(row) != length:
                top, *inner = np.unravel_index(at, outer)
                path = "".join(f"[{number}]" for number in (first + top, *inner))
                detail = f"`{name}{path}` must be a list of {length} entries, like the first one"
                raise bad_table(detail, name)
        outer.append(length)
        entries = list(chain.from_iterable(entries))
    try:
        return numbers(entries).reshape(outer)
    except ValueError as error:
        detail = f"`{name}` must hold only numbers, in at most three levels of lists: {error}"
        raise bad_table(detail, name) from None

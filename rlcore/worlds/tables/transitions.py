"""The checks that every form of table goes through, once it is a list of transitions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Bools, Floats, Longs
from rlcore.refusal import Refusal, quoted
from rlcore.spec import MAX_REWARD, SUM_TOLERANCE, scalar, whole
from rlcore.worlds.outcomes import MAX_ACTIONS, Outcomes, normalised

MAX_PAIRS = 20_000_000  # A short table with large state numbers must not fill the memory.
_FEW_STATES = 2**20

Place = Callable[[int], str]  # Says where the transition with this position is in the input.


@dataclass(frozen=True)
class Transitions:
    """One entry for each outcome, in any order. Only `state` and `action` are known to be valid."""

    state: Longs
    action: Longs
    probability: Floats
    next_state: NDArray[Any]
    reward: Floats
    terminated: NDArray[Any] | None  # `None` if the form does not say when an episode ends.


def bad_table(detail: str, field: str | None) -> Refusal:
    return Refusal("bad_table", detail, field)


def pair_by_number(state: int, action: int) -> str:
    return f"state {state}, action {action}"


def number_column(values: Sequence[Any], name: str, place: Place, field: str) -> Floats:
    """A column of JSON values as an array. Only `terminated` may hold true and false."""
    allowed = {int, float, bool} if name == "terminated" else {int, float}
    if not set(map(type, values)) <= allowed:
        values = [scalar(value) for value in values]
        for at, value in enumerate(values):
            if type(value) not in allowed:
                expected = "true or false" if name == "terminated" else "a number"
                detail = f"{place(at)}: `{name}` is {quoted(value)}; it must be {expected}"
                raise bad_table(detail, field)
    try:
        return np.array(values, np.float64)
    except OverflowError:
        at = max(range(len(values)), key=lambda at: abs(values[at]))
        raise bad_table(f"{place(at)}: `{name}` is far too large", field) from None


def check_numbering(values: NDArray[Any], count: int, name: str, place: Place, field: str) -> None:
    """Refuse a column of states or actions unless each is a whole number below `count`."""
    valid = (values >= 0) & (values < count)
    if values.dtype.kind == "f":
        valid &= values == np.floor(values)
    _require(valid, values, f"the {name} {{}} is not 0 to {count - 1}", place, field)


def check_state_count(n_states: int, n_transitions: int, field: str) -> None:
    """Refuse a huge number of states if the transitions cannot even mention them all."""
    if n_states > max(_FEW_STATES, 2 * n_transitions):
        detail = f"the table has {n_states:,} states but only {n_transitions:,} transitions"
        raise Refusal("too_large", f"{detail}; number the states from 0, without gaps", field)


def check_shape(n_states: int, n_actions: int, field: str) -> None:
    if n_actions > MAX_ACTIONS:
        detail = f"the table has {n_actions:,} actions, and the limit is {MAX_ACTIONS:,}"
        raise bad_table(detail, field)
    if n_states * n_actions > MAX_PAIRS:
        detail = (
            f"the table has {n_states:,} states and {n_actions:,} actions, and the limit is "
            f"{MAX_PAIRS:,} pairs of a state and an action"
        )
        raise Refusal("too_large", detail, field)


def checked_outcomes(
    given: Transitions,
    shape: tuple[int, int],
    field: str,
    place: Place | None = None,
    pair_name: Callable[[int, int], str] = pair_by_number,
) -> Outcomes:
    """Check the transitions of a table with this many states and actions, and put them in order.

    A refusal names a transition by `place`, or else by its state and action.
    """
    n_states, n_actions = shape
    check_shape(n_states, n_actions, field)
    check_state_count(n_states, len(given.state), field)
    if not len(given.state):
        raise bad_table("the table has no transitions; give at least one state an action", field)
    _check_values(
        given, n_states, place or (lambda at: pair_name(given.state[at], given.action[at])), field
    )
    pair = given.state * n_actions + given.action
    totals = np.bincount(pair, given.probability)
    if (wrong := (np.abs(totals - 1) > SUM_TOLERANCE)[pair]).any():
        at = int(wrong.argmax())
        detail = (
            f"{pair_name(given.state[at], given.action[at])}: its probabilities sum to "
            f"{totals[pair[at]]:g}; they must sum to 1"
        )
        raise bad_table(detail, field)

    kept = np.flatnonzero(given.probability)
    if (pair[1:] < pair[:-1]).any():
        kept = kept[np.argsort(pair[kept], kind="stable")]
    counts = np.bincount(pair[kept], minlength=n_states * n_actions)
    sizes, probability = counts[counts > 0], given.probability[kept]
    sums = np.add.reduceat(probability, np.cumsum(sizes) - sizes)
    next_state = given.next_state.astype(np.int32)[kept]
    if given.terminated is None:
        terminated = _absorbing(given, n_states)[next_state]
    else:
        terminated = given.terminated.astype(np.bool_)[kept]
    probability = normalised(probability, np.repeat(sums, sizes))
    return Outcomes(counts.reshape(shape), probability, next_state, given.reward[kept], terminated)


def _check_values(given: Transitions, n_states: int, place: Place, field: str) -> None:
    probability, reward, terminated = given.probability, given.reward, given.terminated
    valid = (probability >= 0) & (probability <= 1 + SUM_TOLERANCE)
    _require(valid, probability, "the probability {} is not a number from 0 to 1", place, field)
    check_numbering(given.next_state, n_states, "next state", place, field)
    message = f"the reward {{}} is not a number within ±{MAX_REWARD:g}"
    _require(np.abs(reward) <= MAX_REWARD, reward, message, place, field)
    if terminated is not None:
        valid = (terminated == 0) | (terminated == 1)
        _require(valid, terminated, "`terminated` is {}; it must be true or false", place, field)


def _require(valid: Bools, values: NDArray[Any], message: str, place: Place, field: str) -> None:
    """Refuse the first value that is not valid. The message has a `{}` for that value."""
    if not valid.all():
        at = int(valid.argmin())
        raise bad_table(f"{place(at)}: {message.format(quoted(whole(values[at])))}", field)


def _absorbing(given: Transitions, n_states: int) -> Bools:
    """(states,) whether every action stays in the state with reward 0.

    That is how a form without `terminated` marks the end of an episode.
    """
    matters = (given.probability > 0) & ((given.next_state != given.state) | (given.reward != 0))
    absorbing = np.ones(n_states, np.bool_)
    absorbing[given.state[matters]] = False
    return absorbing

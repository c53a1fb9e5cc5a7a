"""Any finite MDP, read from the form of Gymnasium's `env.unwrapped.P` into columns."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import GetPydanticSchema, WithJsonSchema
from pydantic_core import core_schema

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.refusal import Refusal, quoted
from rlcore.spec import MAX_REWARD, SUM_TOLERANCE, scalar, whole

MAX_ACTIONS = 1000


@dataclass(frozen=True)
class Outcomes:
    """The columns that a `Table` has by the same names."""

    counts: Longs  # (states, actions) how many outcomes each pair has
    probability: Floats  # (outcomes,)
    next_state: Ints  # (outcomes,)
    reward: Floats  # (outcomes,)
    terminated: Bools  # (outcomes,)


def normalised(probabilities: Floats, sums: Floats | float) -> Floats:
    """Divide by the sums, but leave alone what is off by rounding only: Gymnasium does."""
    return probabilities / np.where(np.abs(sums - 1) > 1e-14, sums, 1.0)


def read_outcomes(table: Any) -> Outcomes:
    """Read `table[state][action] = [(probability, next state, reward, terminated), ...]`."""
    if isinstance(table, Outcomes):
        return table
    states = _numbered(table, "the table", "state")
    n_actions = len(_numbered(states[0], "state 0", "action"))
    if n_actions > MAX_ACTIONS:
        raise _bad(f"state 0 has {n_actions:,} actions, and the limit is {MAX_ACTIONS:,}")
    counts, rows = [], []
    for state, entry in enumerate(states):
        actions = _numbered(entry, f"state {state}", "action")
        if len(actions) != n_actions:
            raise _bad(
                f"state {state} has {len(actions)} actions, and state 0 has {n_actions}; "
                "every state needs the same actions"
            )
        for action, outcomes in enumerate(actions):
            try:
                checked = _checked(outcomes, len(states))
            except ValueError as error:
                raise _bad(f"state {state}, action {action}: {error}") from None
            counts.append(len(checked))
            rows += checked
    probability, next_state, reward, terminated = np.array(rows, np.float64).T
    sums = np.add.reduceat(probability, np.cumsum(counts) - counts)
    return Outcomes(
        counts=np.array(counts, np.int64).reshape(len(states), n_actions),
        probability=normalised(probability, np.repeat(sums, counts)),
        next_state=next_state.astype(np.int32),
        reward=reward.copy(),
        terminated=terminated.astype(np.bool_),
    )


def _bad(detail: str) -> Refusal:
    return Refusal("bad_table", detail, "table")


def _numbered(entries: Any, owner: str, word: str) -> list[Any] | tuple[Any, ...]:
    """A list, or the values of a mapping whose keys are 0, 1, 2 and so on."""
    if isinstance(entries, dict):
        by_key = {str(key): entry for key, entry in entries.items()}
        try:
            entries = [by_key[str(number)] for number in range(len(entries))]
        except KeyError as missing:
            detail = f"{owner} has no {word} {missing.args[0]}; number them from 0, without gaps"
            raise _bad(detail) from None
    if not isinstance(entries, list | tuple) or not entries:
        raise _bad(f"{owner} must be a list or an object with at least one {word}")
    return entries


def _checked(outcomes: Any, n_states: int) -> list[tuple[float, int, float, bool]]:
    """The possible outcomes of one state and action."""
    form = "a list of [probability, next state, reward, terminated]"
    if not isinstance(outcomes, list | tuple) or not outcomes:
        raise ValueError(f"its outcomes must be {form}")
    possible = []
    total = 0.0
    for outcome in outcomes:
        if not isinstance(outcome, list | tuple) or len(outcome) != 4:
            raise ValueError(f"its outcomes must be {form}, but one is {quoted(outcome)}")
        probability, next_state = scalar(outcome[0]), whole(outcome[1])
        reward, terminated = scalar(outcome[2]), scalar(outcome[3])
        if type(probability) not in (int, float) or not 0 <= probability <= 1 + SUM_TOLERANCE:
            raise ValueError(f"the probability {quoted(probability)} is not a number from 0 to 1")
        if type(next_state) is not int or not 0 <= next_state < n_states:
            raise ValueError(f"the next state {quoted(next_state)} is not 0 to {n_states - 1}")
        if type(reward) not in (int, float) or not abs(reward) <= MAX_REWARD:
            raise ValueError(f"the reward {quoted(reward)} is not a number within ±{MAX_REWARD:g}")
        if terminated not in (True, False):
            raise ValueError(f"`terminated` is {quoted(terminated)}; it must be true or false")
        if probability > 0:
            possible.append((probability, next_state, reward, terminated))
            total += probability
    if abs(total - 1) > SUM_TOLERANCE:
        raise ValueError(f"its probabilities sum to {total:g}; they must sum to 1")
    return possible


def _by_number(entry: dict[str, Any]) -> dict[str, Any]:
    listed = {"type": "array", "items": entry}
    return {"anyOf": [listed, {"type": "object", "additionalProperties": entry}]}


_OUTCOME = {"type": "array", "items": {"type": ["number", "boolean"]}, "minItems": 4, "maxItems": 4}

OutcomesField = Annotated[
    Outcomes,
    GetPydanticSchema(lambda *_: core_schema.no_info_plain_validator_function(read_outcomes)),
    WithJsonSchema(_by_number(_by_number({"type": "array", "items": _OUTCOME}))),
]

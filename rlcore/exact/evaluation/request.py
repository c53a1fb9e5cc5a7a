"""A request to evaluate a policy, and the checks that the policy fits its world."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import ConfigDict, Field, PlainValidator, WithJsonSchema, model_validator

from rlcore.arrays import Bools, Floats, Ints
from rlcore.exact.chains.chain import Policy
from rlcore.exact.evaluation.policies import checked_actions, stochastic_policy
from rlcore.refusal import Refusal, quoted
from rlcore.spec import (
    SUM_TOLERANCE,
    Flag,
    Integral,
    Matrix,
    Scalar,
    Seed,
    Share,
    Spec,
    StepCap,
    scalar,
    several,
    whole,
)
from rlcore.worlds.compiler import World
from rlcore.worlds.environment import action_number
from rlcore.worlds.table import TransitionTable

DEFAULT_EPISODES = 100
_FORMS = ("policy", "actions", "probabilities", "q")


def _actions(value: Any) -> list[int | float | str | None]:
    """Check a list of actions at once, because a validator call for each entry would be slow."""
    plain = {int, float, str, type(None)}
    entries = list(several(value))
    if not set(map(type, entries)) <= plain:
        entries = [scalar(entry) for entry in entries]
        for entry in entries:
            if type(entry) not in plain:
                raise ValueError(f"{quoted(entry)} is not an action; give a number or a name")
    return entries


_ACTION = {"type": ["integer", "string", "null"]}
Actions = Annotated[
    list[int | float | str | None],
    PlainValidator(_actions),
    WithJsonSchema({"anyOf": [{"type": "array", "items": _ACTION}, _ACTION]}),
]
Count = Annotated[int, Field(strict=True, ge=1, le=1_000_000), Integral]


class EvaluationSpec(Spec):
    """A policy to grade: give exactly one of `policy`, `actions`, `probabilities` and `q`.

    Per-state entries follow the state numbers, walls counted, or else `states` of the MDP.
    """

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"policy": "random", "sample": True}, {"actions": "right", "gamma": 0.9}]
        }
    )

    policy: Annotated[Literal["random", "optimal"], Scalar] | None = None
    actions: Actions | None = None
    """An action's number or name for each state (-1 or `null` where none is taken), or for all."""
    probabilities: Matrix | None = None
    """A row of the actions' probabilities for each state, or one row for all."""
    q: Matrix | None = None
    """A row of Q-values for each state. The policy takes the lowest-numbered best action.
    The Q-value of an action that is not available is ignored, and may be `null`."""
    gamma: Share | None = None
    """By default, the layout's."""
    max_steps: StepCap | None = None
    """The step cap of an episode, or 0 for none. By default, the layout's."""
    sweeps: Annotated[int, Field(strict=True, ge=0, le=1_000_000), Integral] | None = None
    """Give the `values` after this many synchronous sweeps from zero, not the exact ones."""
    tolerance: Annotated[float, Field(strict=True, gt=0), Scalar] | None = None
    """Give the `values` of the first such sweep that is within this of the exact ones."""
    sample: Flag | None = None
    """Whether to play episodes too. `episodes` and `seed` imply it."""
    episodes: Count | None = None
    """How many episodes to play; 100 by default."""
    seed: Seed | None = None
    """The seed of those episodes; 0 by default."""

    @property
    def episodes_to_play(self) -> int:
        wanted = self.sample or self.seed is not None
        return self.episodes or (DEFAULT_EPISODES if wanted else 0)

    @model_validator(mode="after")
    def _check_as_a_whole(self) -> Self:
        given = [name for name in _FORMS if getattr(self, name) is not None]
        if len(given) != 1:
            detail = "give exactly one of `policy`, `actions`, `probabilities` and `q`"
            found = f", not `{'` and `'.join(given)}`" if given else ""
            raise Refusal("bad_policy", detail + found, given[-1] if given else "policy")
        if self.sweeps is not None and self.tolerance is not None:
            raise Refusal("bad_evaluation", "give `sweeps` or `tolerance`, not both", "tolerance")
        if self.sample is False and self.episodes_to_play:
            detail = "`episodes` and `seed` are for sampling; remove them, or `sample: false`"
            raise Refusal("bad_evaluation", detail, "sample")
        return self


def read_actions(world: World, given: list[int | float | str | None]) -> Ints:
    """(states,) action numbers."""
    table, numbers = world.table, {}
    for action in dict.fromkeys(given):
        try:
            numbers[action] = _number(action, world.layout.actions)
        except Refusal as refusal:
            detail = f"entry {given.index(action)}: {refusal.detail}"
            raise Refusal(refusal.code, detail, "actions") from None
    listed = np.fromiter(map(numbers.__getitem__, given), np.float64, len(given))
    actions = np.broadcast_to(listed, table.n_states) if len(given) == 1 else listed
    actions = by_state(table, actions, "actions")
    _refuse_first(table, actions < 0, "has no action, but the agent acts there", "actions")
    return checked_actions(table, np.where(table.acts, actions, -1).astype(np.int32))


def read_probabilities(table: TransitionTable, given: Floats) -> Policy:
    """The stochastic policy, with its rows normalised."""
    if given.shape in ((table.n_actions,), (1, table.n_actions)):
        given = np.broadcast_to(given, (table.n_states, table.n_actions))
    weights = np.where(table.acts[:, None], read_rows(table, given, "probabilities"), 1.0)
    weights[np.isnan(weights) & ~table.available] = 0.0
    outside = np.sum((weights >= 0) & (weights <= 1 + SUM_TOLERANCE), axis=1) < table.n_actions
    _refuse_first(table, outside, "has a probability that is not from 0 to 1", "probabilities")
    sums = weights.sum(axis=1)
    off = np.abs(sums - 1) > SUM_TOLERANCE
    fault = f"has probabilities that sum to {sums[np.argmax(off & table.acts)]:g}, not 1"
    _refuse_first(table, off, fault, "probabilities")
    return stochastic_policy(table, weights / sums[:, None])


def read_q(table: TransitionTable, given: Floats) -> Floats:
    """(states, actions) Q-values. An action that is not available gets −∞, whatever was given."""
    q, available = read_rows(table, given, "q"), table.available
    fault = "has a Q-value that is null or not finite, but the agent acts there"
    q = np.where(available, q, -np.inf)
    # A program may mark a blocked move with −∞, as long as the state has a finite value too.
    _refuse_first(table, ~np.isfinite(q.max(axis=1)), fault, "q")
    return q


def _number(action: float | str | None, names: list[str]) -> int:
    if action is None or action == -1:
        return -1
    if isinstance(action := whole(action), float):
        raise Refusal("unknown_action", f"{quoted(action)} is not an action; use a whole number")
    return action_number(action, names)


def read_rows(table: TransitionTable, given: Floats, field: str) -> Floats:
    """(states, actions) the given rows, if they have the right shape."""
    if given.ndim != 2 or given.shape[1] != table.n_actions:
        found = f"rows of {given.shape[1]}" if given.ndim == 2 else "no rows"
        detail = f"`{field}` has {found}; give a row of {table.n_actions} numbers for each state"
        raise Refusal("bad_policy", detail, field)
    return by_state(table, given, field)


def by_state(table: TransitionTable, given: Floats, field: str) -> Floats:
    """Entries by state number, whether or not they were given for the walls."""
    if len(given) == table.n_states:
        return given
    states = table.states
    if len(given) != len(states):
        detail = f"`{field}` has {len(given):,} entries; give one for each of the"
        detail += f" {table.n_states:,} states"
        if len(states) < table.n_states:
            detail += f", or for each of the {len(states):,} that are not walls"
        raise Refusal("bad_policy", detail, field)
    full = np.full((table.n_states, *given.shape[1:]), np.nan)
    full[states] = given
    return full


def _refuse_first(table: TransitionTable, wrong: Bools | np.bool_, fault: str, field: str) -> None:
    if len(states := np.flatnonzero(wrong & table.acts)):
        raise Refusal("bad_policy", f"state {states[0]} {fault}", field)

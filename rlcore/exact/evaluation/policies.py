"""Policies in their several forms, and their views: exact values, arrows and a path."""

import hashlib
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rlcore.arrays import Bools, Floats, Ints
from rlcore.cache import remember
from rlcore.exact.chains.chain import Policies, Policy, whole_chain
from rlcore.exact.chains.linear_solve import linear_solve
from rlcore.exact.chains.paths import likeliest_path
from rlcore.exact.evaluation.regrets import row_maxima, why_no_optimum
from rlcore.exact.notes import policy_notes
from rlcore.exact.sentences import route_name, solution_summary
from rlcore.exact.solver.optimum import DEFAULT_TOLERANCE, solve
from rlcore.exact.views import PolicyView, SolutionView
from rlcore.pictures.text import arrows
from rlcore.refusal import Refusal
from rlcore.worlds.compiler import World
from rlcore.worlds.table import TransitionTable

_LOWEST = np.finfo(np.float64).min


class ExactValues(NamedTuple):
    """A policy's values. They are cached and shared, so never change them."""

    values: Floats  # (states,) NaN on walls
    looping: Bools  # (states,) whether the state is in a loop that the policy never leaves
    unknown: Bools  # (states,) whether the value exceeded the work limit
    notes: list[str]
    sums: Floats | None  # (states, 3) at γ = 1, an episode's return, length and success with no cap

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in self if isinstance(part, np.ndarray))


def optimal_view(world: World, gamma: float, tolerance: float) -> tuple[PolicyView, Bools]:
    """The optimal policy, and (states, actions) all the actions that tie for best.

    If the start has no finite optimum, only the states that have one get an action.
    """
    solution = solve(world, gamma, tolerance)
    view = view_of(world, Policy(solution.actions), gamma, solution.values, solution.notes)
    if not (cause := why_no_optimum(world, gamma, tolerance)):
        return view, solution.best
    finite = np.isfinite(solution.values)
    actions = np.where(finite, view.actions, -1).astype(np.int32)
    partial = replace(
        view,
        actions=actions,
        arrows=arrows(world, actions),
        path=np.empty(0, np.int32),
        notes=[f"There is no optimal policy: {cause}. Use a `gamma` below 1.", *view.notes],
    )
    return partial, solution.best & finite[:, None]


def solution_view(world: World, gamma: float, tolerance: float = DEFAULT_TOLERANCE) -> SolutionView:
    """The optimal policy and its ties, as the API shows them."""
    view, best = optimal_view(world, gamma, tolerance)
    summary = solution_summary(world, view, solve(world, gamma, tolerance).margin)
    return SolutionView(**vars(view), best_actions=_listed(best, world.table.acts), summary=summary)


def _listed(chosen: Bools, acts: Bools) -> list[list[int]]:
    """The numbers of each state's chosen actions, and none where the agent never acts."""
    n_states, n_actions = chosen.shape
    if 2**n_actions > n_states:
        return [np.flatnonzero(row).tolist() for row in chosen & acts[:, None]]
    # States with the same set share one list. Making a million lists would take a second.
    sets = ([a for a in range(n_actions) if code >> a & 1] for code in range(2**n_actions))
    codes = (chosen @ 2.0 ** np.arange(n_actions, dtype=np.float32)).astype(np.intp) * acts
    listed: list[list[int]] = np.fromiter(sets, object).take(codes).tolist()
    return listed


def greedy_view(world: World, q: Floats, gamma: float) -> PolicyView:
    """The greedy policy of a (states, actions) Q-table."""
    policy = Policy(checked_actions(world.table, greedy_actions(q, world.table)))
    return _exact_view(world, policy, gamma, estimates_of(world.table, q))


def actions_view(world: World, actions: Ints, gamma: float) -> PolicyView:
    """The policy that takes one given action in each state."""
    return _exact_view(world, Policy(checked_actions(world.table, actions)), gamma)


def probabilities_view(world: World, probabilities: Floats, gamma: float) -> PolicyView:
    """The stochastic policy with these (states, actions) probabilities."""
    return _exact_view(world, stochastic_policy(world.table, probabilities), gamma)


def random_view(world: World, gamma: float) -> PolicyView:
    """The policy that takes every available action with the same probability."""
    return _exact_view(world, random_policy(world.table), gamma)


def _exact_view(
    world: World, policy: Policy, gamma: float, estimates: Floats | None = None
) -> PolicyView:
    exact = exact_values(world, policy, gamma)
    return view_of(world, policy, gamma, exact.values, exact.notes, estimates)


def greedy_actions(q: Floats, table: TransitionTable | None = None) -> Ints:
    """The lowest-numbered best action along the last axis. NaN is worse than any finite number.

    Given a table, it never chooses an action that is not available, whatever its Q-value.
    """
    if table is not None and not (available := table.available)[table.acts].all():
        q = np.where(available, np.fmax(q, _LOWEST), -np.inf)
    elif np.isnan(q).any():
        q = np.where(np.isnan(q), _LOWEST, q)
    actions: Ints = np.argmax(q, axis=-1).astype(np.int32)
    return actions


def estimates_of(table: TransitionTable, q: Floats) -> Floats:
    """Each state's largest Q-value; NaN on walls."""
    estimates, states = np.full(table.n_states, np.nan), table.states
    estimates[states] = row_maxima(q)[states]
    return estimates


def random_policy(table: TransitionTable) -> Policy:
    available = table.available
    return stochastic_policy(table, available / np.maximum(available.sum(axis=1), 1)[:, None])


def stochastic_policy(table: TransitionTable, probabilities: Floats) -> Policy:
    return stochastic_policies(table, probabilities[None]).first()


def stochastic_policies(table: TransitionTable, probabilities: Floats) -> Policies:
    """The policies with these (n, states, actions) probabilities, whose rows must sum to 1."""
    if probabilities.shape[1:] != (table.n_states, table.n_actions):
        detail = f"give {table.n_actions} probabilities for each of the {table.n_states} states"
        raise Refusal("bad_policy", detail, "probabilities")
    weights = np.ascontiguousarray(probabilities, np.float64)
    if (missing := ~table.available & table.acts[:, None]).any():
        for _, state, action in np.argwhere(missing & (weights > 0))[:1]:
            raise _not_available(table, state, action, "probabilities")
    return Policies(weights.argmax(axis=2).astype(np.int32), weights)


def checked_actions(table: TransitionTable, actions: Ints) -> Ints:
    """(..., states) actions as kernels take them, with -1 exactly where the agent never acts."""
    if actions.shape[-1] != table.n_states:
        detail = f"there are {actions.shape[-1]} actions for {table.n_states} states"
        raise Refusal("bad_policy", f"{detail}; give one for each", "actions")
    if (wrong := table.acts & ((actions < 0) | (actions >= table.n_actions))).any():
        detail = f"state {np.argwhere(wrong)[0, -1]} needs an action from 0 to "
        raise Refusal("bad_policy", f"{detail}{table.n_actions - 1}", "actions")
    actions = np.ascontiguousarray(np.where(table.acts, actions, -1), np.int32)
    if (missing := ~table.available & table.acts[:, None]).any():
        for place in np.argwhere(missing[np.arange(table.n_states), actions])[:1]:
            raise _not_available(table, place[-1], actions[tuple(place)], "actions")
    return actions


def _not_available(table: TransitionTable, state: int, action: int, field: str) -> Refusal:
    others = np.flatnonzero(table.available[state]).tolist()
    listed = ", ".join(map(str, others[:12])) + ", …" * (len(others) > 12)
    detail = f"action {action} is not available in state {state}; the available ones are {listed}"
    return Refusal("bad_policy", detail, field)


def exact_values(world: World, policy: Policy, gamma: float) -> ExactValues:
    def find() -> ExactValues:
        n_states, chain = world.table.n_states, whole_chain(world.table, policy)
        solved = linear_solve(chain, gamma)
        values, (looping, unknown) = np.full(n_states, np.nan), np.zeros((2, n_states), np.bool_)
        values[chain.states], looping[chain.states] = solved.values, solved.looping
        unknown[chain.states] = solved.unknown
        notes = policy_notes(solved.values, int(unknown.sum()))
        sums = None
        if gamma == 1:
            sums = np.full((n_states, 3), np.nan)
            sums[chain.states] = solved.sums
        return ExactValues(values, looping, unknown, notes, sums)

    return remember(("values", world.layout.digest, gamma, _digest(policy)), find)


def path_of(world: World, policy: Policy) -> Ints:
    """The most probable path. It is cached, because a policy's grade and its view both need it."""
    key = ("path", world.layout.digest, _digest(policy))
    return remember(key, lambda: likeliest_path(world.table, policy))


def _digest(policy: Policy) -> bytes:
    defining = policy.weights if len(policy.weights) else policy.actions
    return hashlib.sha256(defining.tobytes()).digest()


def view_of(
    world: World,
    policy: Policy,
    gamma: float,
    values: Floats,
    notes: list[str],
    estimates: Floats | None = None,
) -> PolicyView:
    """The view of a policy whose values are known."""
    actions = np.where(world.table.acts, policy.actions, np.int32(-1))
    probabilities = policy.weights * world.table.acts[:, None] if len(policy.weights) else None
    path = path_of(world, policy)
    return PolicyView(
        gamma=gamma,
        actions=actions,
        probabilities=probabilities,
        values=np.where(np.isfinite(values), values, np.nan),
        estimates=estimates,
        arrows=arrows(world, actions, probabilities),
        path=path.copy(),
        path_name=route_name(world.table, path),
        notes=list(notes),
    )

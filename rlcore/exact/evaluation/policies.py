"""Policy views: a policy with its exact values, its arrows and its path."""

import numpy as np

from rlcore.arrays import Bools, Floats, Ints
from rlcore.exact.chains.chain import REWARD, STEPS, Policy, whole_chain
from rlcore.exact.chains.linear_solve import totals_of
from rlcore.exact.chains.paths import likeliest_path
from rlcore.exact.notes import policy_notes
from rlcore.exact.solver.optimum import DEFAULT_TOLERANCE, solve
from rlcore.exact.views import PolicyView, SolutionView
from rlcore.pictures.text import arrows
from rlcore.refusal import Refusal
from rlcore.worlds.compiler import World
from rlcore.worlds.table import Table


def solution_view(world: World, gamma: float, tolerance: float = DEFAULT_TOLERANCE) -> SolutionView:
    """The optimum, with its arrows and its path."""
    solution = solve(world, gamma, tolerance)
    view = view_of(world, Policy(solution.actions), gamma, solution.values, solution.notes)
    return SolutionView(**vars(view), best_actions=_listed(solution.best, world.table.acts))


def _listed(chosen: Bools, acts: Bools) -> list[list[int]]:
    """The numbers of each state's chosen actions, and none where the agent never acts."""
    n_states, n_actions = chosen.shape
    if 2**n_actions > n_states:
        return [np.flatnonzero(row).tolist() for row in chosen & acts[:, None]]
    # States with the same set share one list. Making a million lists would take a second.
    sets = ([a for a in range(n_actions) if code >> a & 1] for code in range(2**n_actions))
    codes = np.zeros(n_states, np.int32)
    for action in range(n_actions):
        codes |= (chosen[:, action] & acts) * np.int32(1 << action)
    listed: list[list[int]] = np.fromiter(sets, object)[codes].tolist()
    return listed


def greedy_view(world: World, q: Floats, gamma: float) -> PolicyView:
    """The greedy policy of a (states, actions) Q-table."""
    policy = Policy(checked_actions(world.table, greedy_actions(q)))
    values, _, notes = exact_values(world.table, policy, gamma)
    return view_of(world, policy, gamma, values, notes, estimates_of(world.table, q))


def actions_view(world: World, actions: Ints, gamma: float) -> PolicyView:
    """The policy that takes one given action in each state."""
    return _exact_view(world, Policy(checked_actions(world.table, actions)), gamma)


def random_view(world: World, gamma: float) -> PolicyView:
    """The policy that takes every action with the same probability."""
    return _exact_view(world, random_policy(world.table), gamma)


def probabilities_view(world: World, probabilities: Floats, gamma: float) -> PolicyView:
    """The stochastic policy with these (states, actions) probabilities."""
    return _exact_view(world, stochastic_policy(probabilities), gamma)


def stochastic_policy(probabilities: Floats) -> Policy:
    weights = np.ascontiguousarray(probabilities, np.float64)
    return Policy(weights.argmax(axis=1).astype(np.int32), weights)


def _exact_view(world: World, policy: Policy, gamma: float) -> PolicyView:
    values, _, notes = exact_values(world.table, policy, gamma)
    return view_of(world, policy, gamma, values, notes)


def greedy_actions(q: Floats) -> Ints:
    """The lowest-numbered best action along the last axis. NaN is worse than any number."""
    actions: Ints = np.argmax(np.fmax(q, -np.inf), axis=-1).astype(np.int32)
    return actions


def estimates_of(table: Table, q: Floats) -> Floats:
    """Each state's largest Q-value; NaN on walls."""
    estimates = np.full(table.n_states, np.nan)
    estimates[table.states] = np.fmax.reduce(q, axis=1)[table.states]
    return estimates


def random_policy(table: Table) -> Policy:
    weights = np.full((table.n_states, table.n_actions), 1 / table.n_actions)
    return Policy(np.zeros(table.n_states, np.int32), weights)


def checked_actions(table: Table, actions: Ints) -> Ints:
    """(..., states) actions as kernels take them: -1 just where the agent never acts."""
    if actions.shape[-1] != table.n_states:
        detail = f"there are {actions.shape[-1]} actions for {table.n_states} states"
        raise Refusal("bad_policy", f"{detail}; give one for each", "actions")
    if (wrong := table.acts & ((actions < 0) | (actions >= table.n_actions))).any():
        detail = f"state {np.argwhere(wrong)[0, -1]} needs an action from 0 to "
        raise Refusal("bad_policy", f"{detail}{table.n_actions - 1}", "actions")
    return np.ascontiguousarray(np.where(table.acts, actions, -1), np.int32)


def exact_values(table: Table, policy: Policy, gamma: float) -> tuple[Floats, Bools, list[str]]:
    """Each state's value, whether it is in a loop that the policy never leaves, and notes."""
    chain = whole_chain(table, policy)
    totals = totals_of(chain, float(gamma))
    values, looping = np.full(table.n_states, np.nan), np.zeros(table.n_states, np.bool_)
    values[chain.states], looping[chain.states] = totals.sums[:, REWARD], totals.looping
    unknown = np.isnan(totals.sums[:, STEPS]) & np.isnan(totals.sums[:, REWARD])
    return values, looping, policy_notes(totals.sums[:, REWARD], int(unknown.sum()))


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
    return PolicyView(
        gamma=gamma,
        actions=actions,
        probabilities=probabilities,
        values=np.where(np.isfinite(values), values, np.nan),
        estimates=estimates,
        arrows=arrows(world, actions, probabilities),
        path=likeliest_path(world.table, policy),
        notes=list(notes),
    )

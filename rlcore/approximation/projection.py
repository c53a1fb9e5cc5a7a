"""What features allow for one policy: the best fit to its values, and where TD(0) settles."""

from dataclasses import dataclass

import numpy as np
from pydantic import ConfigDict

from rlcore.algorithms.parts.fixed_policies import FixedPolicy, behavior_of, probabilities_of
from rlcore.approximation.distribution import distribution_of
from rlcore.approximation.fits import Fits, Visited, fit
from rlcore.arrays import Floats
from rlcore.exact.chains.chain import REWARD, Policy, chain_of
from rlcore.exact.child_process import call_in_child
from rlcore.exact.evaluation.policies import exact_values, stochastic_policy
from rlcore.refusal import Refusal
from rlcore.spec import Share, Spec, StepCap
from rlcore.view import FloatColumn, View
from rlcore.worlds.compiler import World, compile_layout
from rlcore.worlds.features.kinds import Features
from rlcore.worlds.features.matrix import FeatureMatrix, chosen_features, feature_matrix
from rlcore.worlds.layout import Layout

MAX_PROJECTED = 3000  # The features that are active in any visited state. The work is their cube.
_QUICK_WORK = 10**9  # More than this is done in another process, where it can be stopped.


class ProjectionSpec(Spec):
    """The features, and the policy whose values they should represent."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"features": {"kind": "groups", "bins": 2}}]}
    )

    features: Features | None = None
    """By default, the layout's."""
    policy: FixedPolicy = "random"
    """`random`, `optimal`, `{"actions": …}` or `{"probabilities": …}`."""
    behavior: FixedPolicy | None = None
    """The policy that chooses the actions, if it is not `policy`."""
    gamma: Share | None = None
    """By default, the layout's."""
    max_steps: StepCap | None = None
    """The step cap of an episode, or 0 for none. By default, the layout's."""


@dataclass(frozen=True)
class Fit(View):
    weights: FloatColumn
    """Where many weights give the same values, these have the least norm."""
    values: FloatColumn
    """x(s)·w for each state. It is 0 in a goal or another final state, and `null` on walls."""
    error: float
    """√VE: the root of the mean squared error in the values, weighted by `distribution`."""


@dataclass(frozen=True)
class Projection(View):
    gamma: float
    max_steps: int
    n_features: int
    distribution: FloatColumn
    """μ: each state's share of an episode's expected steps, following `behavior` or `policy`."""
    values: FloatColumn
    """The policy's true values."""
    best: Fit | None
    """The weights with the least error. Gradient Monte Carlo approaches them."""
    fixed_point: Fit | None
    """The weights at which TD(0)'s expected update is 0."""
    stable: bool
    """Whether TD(0)'s expected update converges."""
    notes: list[str]


def project(layout: Layout, spec: ProjectionSpec, world_number: int = 0) -> Projection:
    layout.check_step_cap(spec.max_steps)
    world = compile_layout(layout, world_number)
    matrix = feature_matrix(layout, chosen_features(layout, spec.features))
    gamma = layout.gamma if spec.gamma is None else spec.gamma
    cap = layout.step_cap if spec.max_steps is None else spec.max_steps
    probabilities = probabilities_of(spec.policy, world, gamma)
    followed = behavior_of(spec.behavior, probabilities, world, gamma)
    policy = stochastic_policy(world.table, probabilities)
    shares = distribution_of(world.table, stochastic_policy(world.table, followed), cap)
    exact = exact_values(world, policy, gamma)
    fits = _fits(world, matrix, policy, gamma, shares, exact.values)

    notes = list(exact.notes)
    if fits.best is None:
        notes.append(
            "`best` and `fixed_point` are null: a state that is visited has no finite value. "
            "Use a `gamma` below 1."
        )
    elif fits.fixed_point is None:
        notes.append("`fixed_point` is null: no weights make TD(0)'s expected update 0.")
    elif not fits.stable:
        notes.append("TD(0) diverges: its expected update moves away from the fixed point.")

    def view(weights: Floats | None) -> Fit | None:
        if weights is None or fits.best is None:
            return None
        values = np.where(world.table.acts | (shares > 0), matrix.sparse() @ weights, 0.0)
        error = float(weighted_errors(values, exact.values, shares))
        values[~world.table.available.any(axis=1)] = np.nan
        return Fit(weights, values, error)

    return Projection(
        gamma=gamma,
        max_steps=cap,
        n_features=matrix.n_features,
        distribution=shares,
        values=np.where(np.isfinite(exact.values), exact.values, np.nan),
        best=view(fits.best),
        fixed_point=view(fits.fixed_point),
        stable=fits.stable,
        notes=notes,
    )


def weighted_errors(estimates: Floats, values: Floats, shares: Floats) -> Floats:
    """(...) √VE of (..., states) estimates (equation 9.1). Only the visited states count."""
    visited = np.flatnonzero(shares)
    with np.errstate(over="ignore", invalid="ignore"):  # Estimates may have diverged.
        squares = np.square(estimates.take(visited, axis=-1) - values[visited])
        errors: Floats = np.sqrt((squares * shares[visited]).sum(axis=-1))
    return errors


def _fits(
    world: World,
    matrix: FeatureMatrix,
    policy: Policy,
    gamma: float,
    shares: Floats,
    values: Floats,
) -> Fits:
    # If a table begins or goes on in a final state, a learner takes a step there like any other.
    states = np.flatnonzero(shares).astype(np.int32)
    chain = chain_of(world.table, policy, states)  # Its first nodes are these states.
    x = matrix.sparse()[chain.states]
    x.eliminate_zeros()
    used = np.flatnonzero(np.bincount(x[: len(states)].indices))
    if len(used) > MAX_PROJECTED:
        detail = (
            f"{len(used):,} features are active in the states that are visited, and a projection "
            f"takes at most {MAX_PROJECTED:,}; use fewer"
        )
        raise Refusal("too_large", detail, "features")
    zeros = np.zeros(matrix.n_features)
    if not len(used):
        return Fits(zeros if np.isfinite(values[states]).all() else None, zeros, stable=True)

    is_binary = bool((x.data == 1).all())
    x = x[:, used] if is_binary else x[:, used].toarray()
    following = gamma * (chain.matrix()[: len(states)] @ x)
    rewards = chain.gains[: len(states), REWARD]
    visited = Visited(x[: len(states)], following, shares[states], rewards, values[states])
    work = len(used) ** 2 * (len(used) + (0 if is_binary else len(states) // 4))
    fits = fit(visited) if work <= _QUICK_WORK else call_in_child(fit, visited)
    if fits is None:
        raise Refusal("too_much_work", "this projection takes too long; use fewer features")

    def for_all(weights: Floats | None) -> Floats | None:
        if weights is None:
            return None
        whole = zeros.copy()
        whole[used] = weights
        return whole

    return Fits(for_all(fits.best), for_all(fits.fixed_point), fits.stable)

"""The linear solve of policy evaluation: all that a chain collects from each node onward.

The chain is solved one strongly connected component at a time, each after those that it leads to.
At γ = 1, a component that is never left is worth 0 if no step in it has a reward, +∞ or −∞ if its
mean reward is above or below 0, and NaN if its rewards keep cancelling. Every node that can reach
such a component inherits that value.
"""

from typing import NamedTuple

import numpy as np
import scipy

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.exact.chains.chain import CANCELLED, ENDS, REWARD, STEPS, WINS, Chain
from rlcore.exact.chains.elimination import Band, eliminate, new_band
from rlcore.exact.chains.large_systems import solve_large
from rlcore.exact.chains.system import SCALE, System
from rlcore.kernel import bare, bare_kernel, index
from rlcore.stopping import StopFlag, is_set, raise_if_stopped, stop_flag

WORK_LIMIT = 16_000_000_000  # Operations for one chain.
# Elimination beats the other methods up to this much work, as on a grid of about 50×50.
_NARROW_WORK, _NARROW_WORK_PER_NODE = 3_000_000, 1000
_NARROW_BAND = 32  # Entries for each node, beyond those of a full matrix of 512 nodes.
_MAX_STEPS = 1e100  # Beyond this, the probabilities that elimination drops could matter.


class ChainValues(NamedTuple):
    """A node's error is relative to the sum of the sizes of the rewards that it collects."""

    sums: Floats  # (nodes, 3) the discounted sums of the columns `REWARD`, `STEPS` and `WINS`
    looping: Bools  # (nodes,) whether the node is in a loop that is never left
    work: int

    @property
    def values(self) -> Floats:
        return self.sums[:, REWARD]

    @property
    def steps(self) -> Floats:
        """The discounted number of steps. It is NaN where the work limit was exceeded."""
        return self.sums[:, STEPS]

    @property
    def unknown(self) -> Bools:
        """Whether the value is NaN because of the work limit, and not because rewards cancel."""
        return np.isnan(self.steps) & np.isnan(self.values)


class _Components(NamedTuple):
    """A chain's strongly connected components, each after all those that it leads to."""

    nodes: Longs  # Component k is `nodes[bounds[k]:bounds[k + 1]]`.
    bounds: Longs
    place_of: Ints  # Each node's index in `nodes`.


def linear_solve(chain: Chain, gamma: float, limit: int = WORK_LIMIT) -> ChainValues:
    """Solve sums = gains + γ P sums. Successes are counted only at γ = 1."""
    size, edges, parts = len(chain.states), len(chain.target), _components(chain)
    sums, looping = np.empty((size, 3)), np.empty(size, np.bool_)
    # These arrays hold one component at a time.
    most = int(np.diff(parts.bounds).max(initial=0))
    rows = np.zeros(most + 1, np.int64), np.empty(edges, np.int32), np.empty(edges)
    system, solved = System(*rows, np.empty((most, 4)), np.empty(most)), np.empty((most, 4))
    band = new_band(most, min(most, 512) ** 2 // 2 + _NARROW_BAND * most)
    arguments = (chain, float(gamma), parts, system, band, solved, sums, looping, stop_flag())
    work, large = size + edges, -1
    while True:
        large = _solve_components(*arguments, large)
        raise_if_stopped()
        if large < 0:
            return ChainValues(sums, looping, work)
        count = parts.bounds[large + 1] - parts.bounds[large]
        done, spent = solve_large(system.first(count), solved[:count], limit - work)
        work += spent
        if not done:
            solved[:count] = np.nan


def _components(chain: Chain) -> _Components:
    _, labels = scipy.sparse.csgraph.connected_components(chain.matrix(), connection="strong")
    # SciPy's search numbers the components in the order that we need, but it does not promise to.
    if (labels.take(chain.target) > labels.repeat(np.diff(chain.offsets))).any():
        raise RuntimeError("this version of SciPy does not sort strong components topologically")
    nodes, place_of = np.argsort(labels, kind="stable"), np.empty(len(labels), np.int32)
    place_of[nodes] = np.arange(len(labels), dtype=np.int32)
    return _Components(nodes, np.append(0, np.cumsum(np.bincount(labels))), place_of)


@bare_kernel
def _solve_components(
    chain: Chain,
    gamma: float,
    parts: _Components,
    system: System,
    band: Band,
    solved: Floats,
    sums: Floats,
    looping: Bools,
    stop: StopFlag,
    resumed: int,
) -> int:
    """Solve components until a large one is met. Return its number, or -1 at the end.

    The large one is left in `system`. The caller puts its solution into `solved`, and calls again
    with its number as `resumed`.
    """
    for component in range(max(resumed, 0), len(parts.bounds) - 1):
        first, count = (
            parts.bounds[component],
            parts.bounds[component + 1] - parts.bounds[component],
        )
        closed, far = _write_system(chain, gamma, parts, first, count, sums, system)
        far_reward, far_steps, far_wins = far
        lowest, highest, can_win = 0.0, 0.0, False
        for member in range(count):
            reward, can_win = (
                system.gains[member, REWARD],
                can_win or system.gains[member, WINS] > 0,
            )
            lowest, highest = min(lowest, reward), max(highest, reward)

        endless, known = closed and gamma == 1, True
        if endless:
            far_steps = np.inf
            far_reward = (np.inf if highest else 0.0) - (np.inf if lowest else 0.0)
            needed = lowest < 0 < highest
        else:
            needed = can_win or far_steps == 0 or (far_reward == 0 and lowest < highest)
        if needed and count == 1:
            for column in range(3):
                solved[0, column] = system.gains[0, column] / system.leaves[0]
        elif needed:
            if endless:  # A loop's mean reward has the sign of a round trip's reward.
                _end_at_first_node(system, count)
            most_work = _NARROW_WORK + _NARROW_WORK_PER_NODE * count
            if component != resumed and eliminate(system, count, band, solved, most_work, stop) < 0:
                return component
            if is_set(stop):
                break
            known = solved[0, STEPS] < _MAX_STEPS
            rounding = CANCELLED if count <= 128 else 100 * CANCELLED
            if endless and abs(solved[0, REWARD]) > rounding * solved[0, SCALE]:
                far_reward = solved[0, REWARD] * np.inf
        for member in range(count):
            node = index(parts.nodes[index(first + member)])
            looping[node] = closed
            for column, beyond in enumerate((far_reward, far_steps, far_wins)):
                own = solved[member, column] if needed and not endless else 0.0
                sums[node, column] = own + beyond if known else np.nan
    return -1


@bare
def _write_system(
    chain: Chain,
    gamma: float,
    parts: _Components,
    first: int,
    count: int,
    sums: Floats,
    system: System,
) -> tuple[bool, tuple[float, float, float]]:
    """Write a component's equations. A step out of it gains the sums that are already known.

    Returns whether it is never left, and the total of those known sums that are not finite.
    """
    far_reward = far_steps = far_wins = 0.0
    closed, edges, gains = True, 0, system.gains
    for member in range(count):
        node = index(parts.nodes[index(first + member)])
        reward, steps = chain.gains[node, REWARD], chain.gains[node, STEPS]
        wins, leaves = chain.gains[node, WINS], chain.gains[node, ENDS]
        for edge in range(np.uint64(chain.offsets[node]), np.uint64(chain.offsets[node + 1])):
            other, chance = index(chain.target[edge]), chain.probability[edge]
            if parts.place_of[other] < first:
                leaves += chance
                wins += chance * sums[other, WINS]
                if abs(sums[other, REWARD]) < np.inf:
                    reward += gamma * chance * sums[other, REWARD]
                else:
                    far_reward += sums[other, REWARD]
                if sums[other, STEPS] < np.inf:
                    steps += gamma * chance * sums[other, STEPS]
                else:
                    far_steps += sums[other, STEPS]
            elif other != node:
                system.target[index(edges)] = parts.place_of[other] - first
                system.weight[index(edges)], edges = gamma * chance, edges + 1
        if np.isnan(wins):
            far_wins, wins = wins, 0.0
        gains[member, REWARD], gains[member, STEPS] = reward, steps
        gains[member, WINS], gains[member, SCALE] = wins if gamma == 1 else 0.0, abs(reward)
        system.offsets[member + 1], system.leaves[member] = edges, 1 - gamma + gamma * leaves
        closed = closed and leaves == 0
    return closed, (far_reward, far_steps, far_wins)


@bare
def _end_at_first_node(system: System, count: int) -> None:
    for member in range(count):
        for edge in range(system.offsets[member], system.offsets[member + 1]):
            if system.target[edge] == 0:
                system.leaves[member], system.weight[edge] = system.weight[edge], 0.0

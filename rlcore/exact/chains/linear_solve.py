"""The linear solve of policy evaluation: all that a chain collects from each node onward.

The chain is solved one strongly connected component at a time, each after those that it leads to.
At γ = 1, a component that is never left is worth 0 if no step in it has a reward, +∞ or −∞ if its
mean reward is above or below 0, and NaN if its rewards keep cancelling. Every node that can reach
such a component inherits that value.
"""

from typing import NamedTuple

import numpy as np

from rlcore.arrays import Bools, Floats, Longs
from rlcore.exact.chains.chain import CANCELLED, ENDS, REWARD, STEPS, WINS, Chain
from rlcore.exact.chains.components import solve_component
from rlcore.exact.chains.elimination import eliminate_small
from rlcore.exact.chains.graphs import Components, components
from rlcore.kernel import bare_kernel, index
from rlcore.stopping import StopFlag, is_set, raise_if_stopped, stop_flag

WORK_LIMIT = 16_000_000_000  # Operations for one chain.
_SMALL = 128  # The most nodes in a component that is solved as a dense matrix.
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


def linear_solve(chain: Chain, gamma: float, limit: int = WORK_LIMIT) -> ChainValues:
    """Solve sums = gains + γ P sums. Successes are counted only at γ = 1."""
    size, edges = len(chain.states), len(chain.target)
    parts = components(chain.offsets, chain.target)
    sums, looping = np.empty((size, 3)), np.empty(size, np.bool_)
    offsets, target, weight = (
        np.zeros(size + 1, np.int64),
        np.empty(edges, np.int32),
        np.empty(edges),
    )
    system = Chain(parts.nodes, offsets, target, weight, np.empty((size, 4)))
    solved, dense = np.empty((size, 4)), (np.empty((_SMALL, _SMALL)), np.empty(_SMALL, np.int64))
    arguments = (chain, float(gamma), parts, system, solved, *dense, sums, looping, stop_flag())
    work, large = size + edges, -1
    while True:
        large = _solve_components(*arguments, large)
        raise_if_stopped()
        if large < 0:
            return ChainValues(sums, looping, work)
        count = parts.bounds[large + 1] - parts.bounds[large]
        end = offsets[count]
        gains = system.gains[:count]
        own = Chain(parts.nodes[:count], offsets[: count + 1], target[:end], weight[:end], gains)
        done, spent = solve_component(own, solved[:count], limit - work)
        work += spent
        if not done:
            solved[:count] = np.nan


@bare_kernel
def _solve_components(
    chain: Chain,
    gamma: float,
    parts: Components,
    system: Chain,
    solved: Floats,
    matrix: Floats,
    ends_at: Longs,
    sums: Floats,
    looping: Bools,
    stop: StopFlag,
    resumed: int,
) -> int:
    """Solve components until a large one is met. Return its number, or -1 at the end.

    The large one is left in `system`. The caller puts its solution into `solved`, and calls again
    with its number as `resumed`.
    """
    nodes, bounds, place_of = parts
    _, offsets, target, weight, gains = system
    for component in range(max(resumed, 0), len(bounds) - 1):
        first, count = bounds[component], bounds[component + 1] - bounds[component]
        # The sums that are not finite in the components that this one leads to.
        far_reward = far_steps = far_wins = 0.0
        closed, lowest, highest, can_win, edges = True, 0.0, 0.0, False, 0
        for member in range(count):
            node = index(nodes[index(first + member)])
            reward, steps = chain.gains[node, REWARD], chain.gains[node, STEPS]
            wins, leaves = chain.gains[node, WINS], chain.gains[node, ENDS]
            for edge in range(np.uint64(chain.offsets[node]), np.uint64(chain.offsets[node + 1])):
                other, chance = index(chain.target[edge]), chain.probability[edge]
                if place_of[other] < first:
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
                    target[index(edges)] = place_of[other] - first
                    weight[index(edges)], edges = gamma * chance, edges + 1
            if wins != wins:
                far_wins, wins = wins, 0.0
            wins = wins if gamma == 1 else 0.0
            gains[member, REWARD], gains[member, STEPS], gains[member, WINS] = reward, steps, wins
            offsets[member + 1], gains[member, ENDS] = edges, 1 - gamma + gamma * leaves
            closed, can_win = closed and leaves == 0, can_win or wins > 0
            lowest, highest = min(lowest, reward), max(highest, reward)

        endless, known = closed and gamma == 1, True
        if endless:
            far_steps = np.inf
            far_reward = (np.inf if highest else 0.0) - (np.inf if lowest else 0.0)
            needed = lowest < 0 < highest
        else:
            needed = can_win or far_steps == 0 or (far_reward == 0 and lowest < highest)
        if needed and count > 1:
            # A loop's mean reward has the sign of a round trip's, which ends on coming back to the
            # first node. The `WINS` column is free there, and adds up the rewards' sizes.
            for member in range(count if endless else 0):
                gains[member, WINS] = abs(gains[member, REWARD])
                for edge in range(offsets[member], offsets[member + 1]):
                    if target[edge] == 0:
                        gains[member, ENDS], weight[edge] = weight[edge], 0.0
            if is_set(stop):
                break
            if count <= _SMALL:
                eliminate_small(system, count, matrix, ends_at, solved)
            elif component != resumed:
                return component
            known = solved[0, STEPS] < _MAX_STEPS
            rounding = CANCELLED if count <= _SMALL else 100 * CANCELLED
            if endless and abs(solved[0, REWARD]) > rounding * solved[0, WINS]:
                far_reward = solved[0, REWARD] * np.inf
        for member in range(count):
            node = index(nodes[index(first + member)])
            looping[node] = closed
            for column, far in enumerate((far_reward, far_steps, far_wins)):
                total = 0.0
                if needed and not endless:
                    total = solved[member, column] if count > 1 else gains[0, column] / gains[0, 3]
                sums[node, column] = total + far if known else np.nan
    return -1

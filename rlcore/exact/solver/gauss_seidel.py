"""Gauss–Seidel value iteration that rises from a lower bound, outward from the goals.

Value flows outward from the goals, and only a little of it flows back. So the sweeps follow a
front that moves slowly outward, and finish the states behind it while these are still in the
processor's cache. A state is backed up only after a state that it leads to has risen.
"""

from typing import NamedTuple

import numpy as np

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.exact.solver.accuracy import Accuracy, allowance
from rlcore.exact.solver.choices import Choices, states_with
from rlcore.exact.solver.links import Bits, Links, Sources, as_bits, source_at
from rlcore.exact.solver.search import Search
from rlcore.kernel import bare, bare_kernel, index
from rlcore.stopping import StopFlag, is_set, raise_if_stopped, stop_flag

# The front's speed, in levels of the search for each sweep. A front that runs ahead of the flow of
# value leaves ever more states unfinished, so it slows down when many levels are active.
_SLOWEST, _FASTEST, _ACTIVE_LEVELS = 0.1, 3.0, 30.0


class _Nodes(NamedTuple):
    """The states in the order of the sweeps. A node is a place in that order.

    One more node stands for all other states. It is worth 0, and no allowed action leads there.
    """

    rewards: Floats  # (groups, 4) −∞ for an action that must not be taken
    links: Links  # Their targets are nodes.
    first_source: Ints  # (nodes + 1,)
    source: Ints  # The nodes that lead to each node, in fours.
    lowest_source: Ints  # (nodes,) the lowest-numbered node that leads to each
    groups: int  # How many groups each node has.
    gamma: float


class GaussSeidel:
    """Sweeps over the states that have an allowed action. `rewards` is like `Choices.reward`."""

    def __init__(self, choices: Choices, allowed: Bools, gamma: float, rewards: Floats) -> None:
        table, search = choices.table, Search(choices, allowed)
        search.reach_ends()
        if len(cut_off := np.flatnonzero(~search.reached & table.acts)):
            # With no end in reach, value flows from the best rewards.
            best_rewards = choices.best_reward[cut_off]
            search.reach(
                cut_off[(best_rewards == best_rewards.max()) & allowed[cut_off].any(axis=1)]
            )
            search.reach(states_with(allowed))
        self.states, self.depth = search.order.astype(np.int64), search.depth
        self._level_ends = np.cumsum(np.bincount(search.distance[self.states]), dtype=np.int64)
        self._nodes = _nodes(*choices.graph, rewards, allowed, self.states, float(gamma))

    @property
    def sweep_cost(self) -> int:
        """The operations of one sweep over all the states."""
        return 2 * int(self._nodes.links.first[-1]) + 8 * len(self.states) + 200

    @property
    def rewards(self) -> Floats:
        """(nodes, at least actions) the rewards that the sweeps use. They may be changed."""
        return self._nodes.rewards.reshape(len(self.states), -1)

    def run(self, values: Floats, threshold: Accuracy, work: int) -> tuple[bool, int]:
        """Raise `values` until no backup adds more than `threshold` allows, or `work` is spent.

        Returns whether they converged, and the work done.
        """
        if not len(self.states):
            return True, 0
        ordered = np.append(values[self.states], 0.0)
        stale = np.ones(len(ordered), np.bool_)
        done = _sweep(self._nodes, self._level_ends, ordered, stale, threshold, work, stop_flag())
        raise_if_stopped()
        values[self.states] = ordered[:-1]
        return done


def _nodes(
    links: Links, sources: Sources, rewards: Floats, allowed: Bools, states: Longs, gamma: float
) -> _Nodes:
    size, groups = len(states), len(states) * sources.groups
    first, pattern = np.empty((2, groups + 1), np.int32)
    first_source, lowest_source = np.empty((2, size + 1), np.int32)
    own = Links(first, np.empty_like(links.target), pattern, links.chances)
    marks = first_source, np.empty(sources.first[-1], np.int32), lowest_source
    nodes = _Nodes(np.empty((groups, 4)), own, *marks, sources.groups, gamma)
    node_of = np.full(len(allowed), size, np.int32)
    node_of[states] = np.arange(size, dtype=np.int32)
    _renumber(links, sources, rewards, as_bits(allowed), states, node_of, nodes)
    return nodes


@bare_kernel
def _renumber(
    links: Links,
    sources: Sources,
    rewards: Floats,
    allowed: Bits,
    states: Longs,
    node_of: Ints,
    nodes: _Nodes,
) -> None:
    """Copy the states' links and sources into `nodes`."""
    own = nodes.links
    group = count = entries = own.first[0] = nodes.first_source[0] = 0
    for node in range(len(states)):
        state = index(states[node])
        for part in range(sources.groups):
            old = index(state * sources.groups + part)
            for lane in range(4):
                reward = rewards[state, index(min(4 * part + lane, rewards.shape[1] - 1))]
                nodes.rewards[index(group), lane] = reward if allowed[old] >> lane & 1 else -np.inf
            link, end = links.first[old], links.first[old + 1]
            while link < end:
                for step in range(4):
                    target = index(links.target[index(link + step)])
                    own.target[index(count + step)] = node_of[target]
                link, count = link + 4, count + 4
            own.pattern[index(group)], own.first[index(group + 1)] = links.pattern[old], count
            group += 1
        entry, end, lowest = sources.first[state], sources.first[state + 1], len(states)
        while entry < end:
            for step in range(4):
                source, old, takers = source_at(sources, entry + step)
                source = max(node_of[source], (allowed[old] & takers == 0) * len(states))
                nodes.source[index(entries + step)], lowest = source, min(lowest, source)
            entry, entries = entry + 4, entries + 4
        nodes.first_source[node + 1], nodes.lowest_source[node] = entries, lowest


@bare
def _best_value(nodes: _Nodes, group: int, links: int, values: Floats, best: float) -> float:
    """The value of the best action of a group with this many links, or `best` if that is more.

    The group's four actions are `a` to `d`. Staying in place is solved in closed form, by dividing
    by the discounted chance of not doing so.
    """
    first, target, pattern, chances = nodes.links
    link, row = index(first[index(group)]), index(pattern[index(group)])
    a, b, c, d = _four(nodes.rewards, group)
    for step in range(links):
        value = nodes.gamma * values[index(target[index(link + step)])]
        to_a, to_b, to_c, to_d = _four(chances, row + 1 + step)
        a, b, c, d = a + to_a * value, b + to_b * value, c + to_c * value, d + to_d * value
    leaves = _four(chances, row)
    if leaves[0] + leaves[1] + leaves[2] + leaves[3] != 4:  # Some action may stay.
        a /= 1 - nodes.gamma + nodes.gamma * leaves[0]
        b /= 1 - nodes.gamma + nodes.gamma * leaves[1]
        c /= 1 - nodes.gamma + nodes.gamma * leaves[2]
        d /= 1 - nodes.gamma + nodes.gamma * leaves[3]
    for value in (a, b, c, d):
        best = value if value > best else best
    return best


@bare
def _four(rows: Floats, row: int) -> tuple[float, float, float, float]:
    return rows[index(row), 0], rows[index(row), 1], rows[index(row), 2], rows[index(row), 3]


@bare
def _mark_sources(nodes: _Nodes, first: int, count: int, stale: Bools) -> None:
    for four in range(count >> 2):
        for step in range(4):
            stale[index(nodes.source[index(first + 4 * four) + step])] = True


@bare_kernel
def _sweep(
    nodes: _Nodes,
    level_ends: Longs,
    values: Floats,
    stale: Bools,
    threshold: Accuracy,
    work: int,
    stop: StopFlag,
) -> tuple[bool, int]:
    size, first_link = len(values) - 1, nodes.links.first
    low = front = level = spent = active = 0
    while low < size:
        if spent > work or is_set(stop):
            return False, spent
        while level_ends[level] <= min(front, size - 1):
            level += 1
        width = level_ends[level] - level_ends[level - 1]
        speed = min(max(_ACTIVE_LEVELS * width / (active + 1), _SLOWEST), _FASTEST)
        # Passing over finished states is cheap, but must not outweigh the progress of the front.
        front = min(front + int(speed * width) + (front - low) // 256 + 1, size)
        first, low, active = low, front, 0
        spent += 8 + (front - first) // 4
        for place in range(first, front):
            node = index(place)
            if not stale[node]:
                continue
            stale[node] = False
            active += 1
            # Most cells of a grid have four links and four sources. A fixed count is much faster.
            if nodes.groups == 1 and first_link[node + 1] - first_link[node] == 4:
                best = _best_value(nodes, node, index(4), values, -np.inf)
            else:
                best = -np.inf
                for group in range(node * nodes.groups, (node + 1) * nodes.groups):
                    links = first_link[index(group) + 1] - first_link[index(group)]
                    best = _best_value(nodes, group, links, values, best)
                    spent += 2 * links
            if best - values[node] > allowance(threshold, abs(best)):
                values[node], low = best, min(low, nodes.lowest_source[node])
                entry = nodes.first_source[node]
                count = nodes.first_source[node + 1] - entry
                if count == 4:
                    _mark_sources(nodes, entry, index(4), stale)
                else:
                    _mark_sources(nodes, entry, count, stale)
        spent += 16 * active
    return True, spent

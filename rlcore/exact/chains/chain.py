"""The Markov chain that results from following a policy, on only the states that it reaches."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rlcore.arrays import Floats, Ints, Longs
from rlcore.exact.chains.system import Matrix, square_matrix
from rlcore.kernel import bare, bare_kernel, index
from rlcore.stopping import StopFlag, is_set, raise_if_stopped, stop_flag
from rlcore.worlds.table import TransitionTable

# The columns of `Chain.gains`: one step's expected reward, the number 1, the step's chance to reach
# a goal, and its chance to end the episode.
REWARD, STEPS, WINS, ENDS = range(4)
# A sum that is this small relative to its terms counts as 0. An example is 0.1 + 0.2 − 0.3.
CANCELLED = 1e-14
NO_WEIGHTS = np.empty((0, 0))
_ONE_WORLD = np.empty(0, np.int64)
SMALL_WORLD = 2048  # With more states than this, a batch holds only one chain.
_BATCH_EDGES = 2**15  # A batch of this size stays in the processor's cache.


class Policy(NamedTuple):
    """A deterministic policy, or a stochastic one if it has `weights`.

    In a chain, an action that is not available, such as -1, ends the episode with no reward.
    """

    actions: Ints  # (states,)
    weights: Floats = NO_WEIGHTS  # (states, actions) each action's probability

    def as_batch(self) -> "Policies":
        return Policies(self.actions[None], self.weights[None])


class Policies(NamedTuple):
    """Several policies, which are all deterministic or all stochastic."""

    actions: Ints  # (n, states)
    weights: Floats = NO_WEIGHTS[None]  # (n, states, actions), or empty
    # (n,) if the table holds several worlds side by side, the state at which each policy's begins
    first_states: Longs = _ONE_WORLD

    def first(self) -> Policy:
        return Policy(self.actions[0], self.weights[0])

    def take(self, which: slice | Longs) -> "Policies":
        stochastic = self.weights.size > 0
        weights = self.weights[which] if stochastic else self.weights
        first_states = self.first_states[which] if len(self.first_states) else _ONE_WORLD
        return Policies(self.actions[which], weights, first_states)

    def by_world(self, count: int) -> "Policies":
        """Each policy of a table that holds `count` worlds, as one policy for each world."""
        if count == 1:
            return self
        n, all_states = self.actions.shape
        shape = n * count, all_states // count
        weights = self.weights.reshape(*shape, -1) if self.weights.size else self.weights
        return Policies(
            self.actions.reshape(shape), weights, np.tile(np.arange(count) * shape[1], n)
        )

    @property
    def worlds(self) -> Longs:
        """(n,) the position of each policy's world in the table, or (1,) if there is only one."""
        return (
            self.first_states // self.actions.shape[1]
            if len(self.first_states)
            else np.zeros(1, np.int64)
        )


class Chain(NamedTuple):
    """Node i stands for `states[i]`, and its edges are `offsets[i]:offsets[i + 1]`.

    An outcome that ends the episode has no edge.
    """

    states: Ints  # (nodes,) the roots come first, in their order
    offsets: Longs  # (nodes + 1,)
    target: Ints  # (edges,) a node; no node has two edges to the same one
    probability: Floats  # (edges,)
    gains: Floats  # (nodes, 4)

    def matrix(self) -> Matrix:
        """(nodes, nodes) the transition matrix P. A row sums to 1 − its chance to end."""
        return square_matrix(self.offsets, self.target, self.probability)

    def with_rewards(self, rewards: Floats) -> "Chain":
        """The same chain, in which a step from each node pays this instead."""
        gains = self.gains.copy()
        gains[:, REWARD] = rewards
        return self._replace(gains=gains)


class ChainBatch(NamedTuple):
    """The chains of several policies, side by side in one `Chain`, so that one call solves all."""

    chain: Chain
    first: Longs  # (chains + 1,) chain k has the nodes `first[k]:first[k + 1]`
    policies: Policies  # One for each chain.
    repeats: Longs  # (chains,) how many policies in a row have this same chain

    def part(self, k: int) -> Chain:
        """Chain k by itself."""
        chain, low, high = self.chain, self.first[k], self.first[k + 1]
        edges = slice(chain.offsets[low], chain.offsets[high])
        return Chain(
            chain.states[low:high],
            chain.offsets[low : high + 1] - chain.offsets[low],
            chain.target[edges] - np.int32(low),
            chain.probability[edges],
            chain.gains[low:high],
        )


def batch_of(table: TransitionTable, policy: Policy) -> ChainBatch:
    """One policy's chain from the starts, as a batch."""
    return next(batches_of(table, policy.as_batch(), table.starts))


def chain_of(table: TransitionTable, policy: Policy, roots: Ints) -> Chain:
    """The chain on the states that the policy can reach from `roots`."""
    return next(batches_of(table, policy.as_batch(), roots)).chain


def whole_chain(table: TransitionTable, policy: Policy) -> Chain:
    """The chain on every state that is not a wall, in their order."""
    return chain_of(table, policy, table.states.astype(np.int32))


def batches_of(table: TransitionTable, policies: Policies, roots: Ints) -> Iterator[ChainBatch]:
    """The chains of the policies, in order.

    A policy that agrees with the one before it on every state that it reaches shares its chain.
    """
    n_policies, n_states = policies.actions.shape
    room = _BATCH_EDGES if n_states <= SMALL_WORLD and n_policies > 1 else 0
    nodes, edges = room + table.n_states, room + len(table.probability)
    stop = stop_flag()
    while len(policies.actions):
        # Memory pages that are never written cost nothing.
        states, offsets = np.empty(nodes, np.int32), np.empty(nodes + 1, np.int64)
        target, chance, gains = np.empty(edges, np.int32), np.empty(edges), np.empty((nodes, 4))
        first, leaders = np.zeros(room + 2, np.int64), np.empty(room + 2, np.int64)
        node_of, edge_to = np.full(table.n_states, -1), np.empty(nodes, np.int64)
        chain = Chain(states, offsets, target, chance, gains)
        count = _build(table, *policies, roots, room, chain, first, leaders, node_of, edge_to, stop)
        raise_if_stopped()
        size, end = first[count], offsets[first[count]]
        chain = Chain(states[:size], offsets[: size + 1], target[:end], chance[:end], gains[:size])
        own = policies.take(leaders[:count] if count > 1 else slice(1))
        yield ChainBatch(chain, first[: count + 1], own, leaders[1 : count + 1] - leaders[:count])
        policies = policies.take(slice(leaders[count], None))


@bare
def actions_taken(
    table: TransitionTable, state: int, action: int, stochastic: bool
) -> tuple[int, int]:
    """The range of actions that a policy may take in a state.

    Where the agent never acts, all actions are alike, and the first available one is taken.
    """
    offsets, n_actions = table.offsets, table.n_actions
    if not table.acts[state]:
        action = 0
        while offsets[state * n_actions + action + 1] == offsets[state * n_actions]:
            action += 1
    elif stochastic:
        return 0, n_actions
    return action, action + (0 <= action < n_actions)


@bare_kernel
def _build(
    table: TransitionTable,
    actions: Ints,
    weights: Floats,
    first_states: Longs,
    roots: Ints,
    room: int,
    chain: Chain,
    first: Longs,
    leaders: Longs,
    node_of: Longs,
    edge_to: Longs,
    stop: StopFlag,
) -> int:
    """Add chains by breadth-first search until they fill `room`, and return their number.

    `leaders[k]` is the first policy of chain k, and `edge_to` is the latest edge into each node.
    """
    states, offsets, target, probability, gains = chain
    stochastic, n_actions = weights.size > 0, table.n_actions
    count = nodes = edges = node = low = policy = 0
    while policy < len(actions):
        base = first_states[policy] if len(first_states) else 0
        if policy and not stochastic and not len(first_states):
            same = low
            while (
                same < nodes and actions[policy, states[same]] == actions[policy - 1, states[same]]
            ):
                same += 1
            if same == nodes:
                policy += 1
                continue
        if nodes + edges > room:
            break
        low, leaders[count] = nodes, policy
        for root in roots:
            states[nodes], node_of[base + root], edge_to[nodes] = base + root, nodes, -1
            nodes += 1
        while node < nodes:
            if is_set(stop):
                return 0
            here, begin = index(node), edges
            state, offsets[here] = index(states[here]), begin
            reward = size = wins = ends = 0.0
            own = index(state - base)
            lowest, end = actions_taken(table, state, actions[policy, own], stochastic)
            for action in range(lowest, end):
                weight = weights[policy, own, action] if end - lowest > 1 else 1.0
                row = index(state * n_actions + action)
                for outcome in range(
                    np.uint64(table.offsets[row]), np.uint64(table.offsets[row + 1])
                ):
                    chance = weight * table.probability[outcome]
                    after = index(table.next_state[outcome])
                    reward += chance * table.reward[outcome]
                    size += chance * abs(table.reward[outcome])
                    if table.terminated[outcome]:
                        ends += chance
                        wins += chance * table.goal[after]
                    elif chance > 0:
                        if node_of[after] < low:
                            states[index(nodes)], edge_to[index(nodes)] = after, -1
                            node_of[after], nodes = nodes, nodes + 1
                        other = index(node_of[after])
                        if edge_to[other] < begin:
                            target[index(edges)], probability[index(edges)] = other, chance
                            edge_to[other], edges = edges, edges + 1
                        else:
                            probability[index(edge_to[other])] += chance
            gains[here, REWARD] = reward if abs(reward) > CANCELLED * size else 0.0
            gains[here, STEPS], gains[here, WINS] = 1.0, wins
            gains[here, ENDS] = ends if edges > begin else 1.0
            node += 1
        count, policy = count + 1, policy + 1
        first[count] = nodes
    offsets[nodes], leaders[count] = edges, policy
    return count

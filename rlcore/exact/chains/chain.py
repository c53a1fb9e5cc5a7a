"""The Markov chain that a policy makes of a table, on just the states that it reaches."""

from typing import NamedTuple

import numpy as np

from rlcore.arrays import Floats, Ints, Longs
from rlcore.kernel import inlined, kernel
from rlcore.worlds.table import Table

REWARD, STEPS, WINS, ENDS = range(4)  # The columns of `Chain.gains`.
CANCELLED = 1e-14  # A sum this small beside its terms is 0, as 0.1 + 0.2 − 0.3 is meant to be.
NO_WEIGHTS = np.empty((0, 0))


class Policy(NamedTuple):
    """Deterministic, unless it has `weights`. Action -1 where the agent acts means "stop"."""

    actions: Ints  # (states,)
    weights: Floats = NO_WEIGHTS  # (states, actions) each action's probability


class Chain(NamedTuple):
    """Node i stands for `states[i]`. Its edges, `offsets[i]:offsets[i + 1]`, do not terminate."""

    states: Ints  # (nodes,) the roots first, in their order
    offsets: Longs  # (nodes + 1,)
    target: Ints  # (edges,) a node; no node has two edges to the same one
    probability: Floats  # (edges,)
    gains: Floats  # (nodes, 4) of one step: its reward, 1, and its chances to succeed and to end


@inlined
def actions_taken(policy: Policy, state: int, acts: bool) -> tuple[int, int]:
    """The range of actions that a policy may take. Where they make no difference, it takes 0."""
    if not acts:
        return 0, 1
    if len(policy.weights):
        return 0, policy.weights.shape[1]
    action = policy.actions[state]
    return max(action, 0), action + 1


@kernel
def chain_of(table: Table, policy: Policy, roots: Ints) -> Chain:
    """The chain on the states that the policy can reach from `roots`."""
    node_of = np.empty(table.n_states, np.int32)
    states = np.empty(table.n_states, np.int32)
    edge_to = np.empty(table.n_states, np.int64)  # The latest edge into each node.
    offsets = np.empty(table.n_states + 1, np.int64)
    # Pages that are never written cost nothing.
    target = np.empty(len(table.probability), np.int32)
    probability = np.empty(len(table.probability), np.float64)
    gains = np.empty((table.n_states, 4), np.float64)
    for state in range(table.n_states):
        node_of[state] = edge_to[state] = -1
    for node in range(len(roots)):
        states[node], node_of[roots[node]] = roots[node], node
    node, nodes, edges = 0, len(roots), 0
    while node < nodes:
        state = states[node]
        offsets[node] = edges
        first, last = actions_taken(policy, state, table.acts[state])
        reward = size = wins = 0.0
        ends = 1.0 if first == last else 0.0
        for action in range(first, last):
            weight = policy.weights[state, action] if last - first > 1 else 1.0
            row = state * table.n_actions + action
            for outcome in range(table.offsets[row], table.offsets[row + 1]):
                chance, after = weight * table.probability[outcome], table.next_state[outcome]
                reward += chance * table.reward[outcome]
                size += chance * abs(table.reward[outcome])
                if table.terminated[outcome]:
                    ends += chance
                    wins += chance * table.goal[after]
                elif chance > 0:
                    if node_of[after] < 0:
                        states[nodes], node_of[after] = after, nodes
                        nodes += 1
                    other = node_of[after]
                    if edge_to[other] < offsets[node]:
                        edge_to[other], target[edges], probability[edges] = edges, other, 0.0
                        edges += 1
                    probability[edge_to[other]] += chance
        gains[node, REWARD] = reward if abs(reward) > CANCELLED * size else 0.0
        gains[node, STEPS], gains[node, WINS], gains[node, ENDS] = 1.0, wins, ends
        node += 1
    offsets[nodes] = edges
    return Chain(
        states[:nodes], offsets[: nodes + 1], target[:edges], probability[:edges], gains[:nodes]
    )


def whole_chain(table: Table, policy: Policy) -> Chain:
    """The chain on every state that is not a wall, in their order."""
    return chain_of(table, policy, table.states.astype(np.int32))


@kernel
def sweep(chain: Chain, gamma: float, values: Floats, updated: Floats) -> float:
    """One synchronous sweep of policy evaluation over the nodes. Returns the largest change."""
    change = 0.0
    for node in range(len(values)):
        ahead = 0.0
        for edge in range(np.uint64(chain.offsets[node]), np.uint64(chain.offsets[node + 1])):
            ahead += chain.probability[edge] * values[np.uint32(chain.target[edge])]
        updated[node] = chain.gains[node, REWARD] + gamma * ahead
        change = max(change, abs(updated[node] - values[node]))
    return change

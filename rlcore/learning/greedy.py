"""ε-greedy choice. Each write to Q notes its state's best action, so that choosing is a look-up."""

from rlcore.arrays import Floats
from rlcore.learning.agent import Agent
from rlcore.learning.bare import Record, bare
from rlcore.learning.generator import Generator, below, uniform


@bare
def rank(q: Floats, state: int) -> tuple[float, int, int]:
    """A state's largest value, the first action that has it, and how many do."""
    value, first, ties = q[state, 0], 0, 1
    for action in range(1, q.shape[1]):
        other = q[state, action]
        if other > value:
            value, first, ties = other, action, 1
        elif other == value:
            ties += 1
    return value, first, ties


@bare
def break_tie(rng: Generator, q: Floats, state: int, first: int, ties: int) -> int:
    """One of a state's best actions, at random."""
    action = first
    if ties > 1:
        skip = below(rng, ties)
        while skip > 0:
            action += 1
            skip -= q[state, action] == q[state, first]
    return action


@bare
def choose(agent: Agent, state: int, epsilon: float) -> int:
    """With chance ε any action, and otherwise a best one."""
    if uniform(agent.rng) < epsilon:
        return below(agent.rng, agent.q.shape[1])
    best: Record = agent.best[state]
    return break_tie(agent.rng, agent.q, state, best.action, best.ties)


@bare
def max_q(agent: Agent, state: int) -> float:
    best: Record = agent.best[state]
    return float(best.value)


@bare
def set_q(agent: Agent, state: int, action: int, value: float) -> None:
    best: Record = agent.best[state]
    run: Record = agent.run[0]
    agent.q[state, action] = value
    best.value, first, best.ties = rank(agent.q, state)
    if first != best.action:
        agent.left[state, best.action] = run.episode + 1
        best.action = first

"""ε-greedy choice. Each write to Q notes its state's best action, so that choosing is a look-up.

The code selects where it could branch: these choices are random, and a wrong guess of the
processor's costs more than a whole step.
"""

from rlcore.arrays import Floats
from rlcore.kernel import Record, bare, index
from rlcore.learning.agent import Agent
from rlcore.learning.generator import scaled, two_halves


@bare
def choose(agent: Agent, s: int, epsilon: float) -> int:
    """With chance ε any action, and otherwise a best one."""
    high, low = two_halves(agent.rng)
    best: Record = agent.best[s]
    greedy = break_tie(agent.q[s], index(best.action), index(best.ties), low)
    explores = high < epsilon * (1 << 32)
    return index(greedy + explores * (scaled(low, agent.q.shape[1]) - greedy))


@bare
def max_q(agent: Agent, s: int) -> float:
    best: Record = agent.best[s]
    return float(best.value)


@bare
def set_q(agent: Agent, s: int, a: int, value: float) -> None:
    """Write Q(s,a), and rank the state's actions afresh."""
    best: Record = agent.best[s]
    agent.q[s, a] = value
    agent.left[s, index(best.action)] = agent.run[0]["episode"] + 1
    best.value, best.action, best.ties = rank(agent.q[s])


@bare
def rank(values: Floats) -> tuple[float, int, int]:
    """The largest value, the first action that has it, and how many do."""
    if len(values) == 4:  # Every grid. Written out, since numba does not unroll loops.
        largest = _larger(_larger(values[0], values[1]), _larger(values[2], values[3]))
        by1, by2, by3, ties = _running_ties(values, largest)
        return largest, (by1 == 0) + (by2 == 0) + (by3 == 0), ties
    largest, first, ties = values[0], 0, 0
    for action in range(len(values)):
        if values[action] > largest:
            largest, first, ties = values[action], action, 0
        ties += values[action] == largest
    return largest, first, ties


@bare
def _larger(a: float, b: float) -> float:
    return a if a > b else b


@bare
def break_tie(values: Floats, first: int, ties: int, half: int) -> int:
    """One of the `ties` actions that are as good as `first`, by 32 random bits."""
    if ties == 1:
        return first
    skip, largest = scaled(half, ties), values[first]
    if len(values) == 4:
        by1, by2, by3, _ = _running_ties(values, largest)
        return (by1 <= skip) + (by2 <= skip) + (by3 <= skip)
    action = first
    while skip > 0:
        action += 1
        skip -= values[action] == largest
    return action


@bare
def _running_ties(values: Floats, largest: float) -> tuple[int, int, int, int]:
    """How many of the first one, two, three and four actions have the largest value."""
    by1 = 0 + (values[0] == largest)
    by2 = by1 + (values[1] == largest)
    by3 = by2 + (values[2] == largest)
    return by1, by2, by3, by3 + (values[3] == largest)

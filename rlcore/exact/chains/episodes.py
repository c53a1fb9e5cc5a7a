"""The exact expected return, length and success rate of an episode under a step cap."""

import numpy as np

from rlcore.arrays import Floats
from rlcore.exact.chains.chain import REWARD, STEPS, WINS, Chain
from rlcore.kernel import kernel

WORK_LIMIT = 4_000_000_000  # Edges followed, over all steps.
# By Markov's inequality, an episode outlasts e times the longest expected length with a chance
# of at most 1/e. So it outlasts this many times that length with a chance under 1e-16.
SURELY_OVER = 101
_UNSEEN = 1e-22  # A flow this small cannot show in a figure, unless that is a tiny success rate.
_NEGLIGIBLE = 1e-280  # Subnormal floats are very slow.


@kernel
def under_cap(chain: Chain, start: Floats, cap: int, lasts: float) -> tuple[float, float, float]:
    """Carry the distribution of the agent forward from the roots, a step at a time.

    It stops early once the episode is all but surely over, and skips ahead once the distribution
    repeats. `lasts` is a number of steps that this is sure to take. Past the work limit, all
    three figures are NaN.
    """
    size = len(chain.states)
    now, then = np.empty(size, np.float64), np.empty(size, np.float64)
    live, born = np.empty(size, np.int32), np.empty(size, np.int32)
    mark, marked = np.empty(size, np.float64), np.empty(size, np.int32)
    can_win = False
    for node in range(size):
        now[node] = start[node] if node < len(start) else 0.0
        then[node], live[node], marked[node] = 0.0, node, -1
        can_win = can_win or chain.gains[node, WINS] > 0
    reward = steps = wins = marked_reward = marked_steps = marked_wins = 0.0
    count, step, marked_step, marked_count, work = len(start), 0, 0, -1, 0
    while step < cap:
        n_born, alive, edges = 0, 0.0, 0
        least = max(_NEGLIGIBLE, _UNSEEN * wins) if can_win else _UNSEEN
        for node in live[:count]:
            mass, now[node] = now[node], 0.0
            alive += mass
            reward += mass * chain.gains[node, REWARD]
            wins += mass * chain.gains[node, WINS]
            edges += 1 + chain.offsets[node + 1] - chain.offsets[node]
            for edge in range(np.uint64(chain.offsets[node]), np.uint64(chain.offsets[node + 1])):
                other, flow = np.uint32(chain.target[edge]), mass * chain.probability[edge]
                if flow > least:
                    if then[other] == 0:
                        born[n_born] = other
                        n_born += 1
                    then[other] += flow
        now, then, live, born, count = then, now, born, live, n_born
        steps, step, work = steps + alive, step + 1, work + edges
        if count == 0 or (alive * (cap - step) < 1e-15 and (alive < 1e-14 * wins or not can_win)):
            break
        if work + edges * max(min(lasts, cap) - step, 0.0) > WORK_LIMIT:
            return np.nan, np.nan, np.nan

        # Brent's cycle finding: compare with the distribution at the latest power of two.
        period = step - marked_step
        if count == marked_count and period <= cap - step:
            repeats = (cap - step) // period
            drift, same = max(1e-11 / repeats, 5e-16), 0
            for node in live[:count]:
                if marked[node] != marked_step or abs(now[node] - mark[node]) > drift * mark[node]:
                    break
                same += 1
            if same == count:
                reward += repeats * (reward - marked_reward)
                steps += repeats * (steps - marked_steps)
                wins += repeats * (wins - marked_wins)
                step, marked_count = step + repeats * period, -1
        if step & (step - 1) == 0:
            for node in live[:count]:
                mark[node], marked[node] = now[node], step
            marked_step, marked_count = step, count
            marked_reward, marked_steps, marked_wins = reward, steps, wins
    return reward, steps, wins


@kernel
def from_start(sums: Floats, start: Floats) -> tuple[float, float, float]:
    """The totals of the roots, weighed by their chances."""
    reward = steps = wins = 0.0
    for node in range(len(start)):
        reward += start[node] * sums[node, REWARD]
        steps += start[node] * sums[node, STEPS]
        wins += start[node] * sums[node, WINS]
    return reward, steps, wins

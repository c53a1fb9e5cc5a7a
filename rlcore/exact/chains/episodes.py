"""The expected return, length and success rate of one episode, with or without a step cap."""

from typing import NamedTuple

import numpy as np

from rlcore.arrays import Floats, Longs
from rlcore.exact.chains.chain import ENDS, REWARD, SMALL_WORLD, STEPS, WINS, Chain, ChainBatch
from rlcore.exact.chains.krylov import by_krylov
from rlcore.exact.chains.linear_solve import linear_solve
from rlcore.exact.chains.squaring import MOST_SQUARED, by_squaring
from rlcore.exact.chains.system import SCALE
from rlcore.kernel import bare_kernel
from rlcore.stopping import StopFlag, is_set, raise_if_stopped, stop_flag

WORK_LIMIT = 4_000_000_000  # Edges followed, over all steps.
# By Markov's inequality, an episode lasts more than e times the longest expected length with a
# chance of at most 1/e. So it outlasts this many times that length with a chance under 1e-16.
SURELY_OVER = 101
_FIRST_WORK = 30_000_000  # The most edges that are followed before another method is considered.
_TINY_CHAIN = 64  # Nodes. Squaring such a chain is quicker than following it for long.
_UNSEEN = 1e-22  # A probability this small, relative to the smallest sum so far, is dropped.
_NEGLIGIBLE = 1e-280  # Smaller probabilities are dropped, because subnormal floats are very slow.


class _Progress(NamedTuple):
    """How far the episodes of a batch have been followed."""

    mass: Floats  # (nodes,) the probability of being in each node
    sums: Floats  # (chains, 4) what has been collected so far
    left: Longs  # (chains,) the number of steps that remain


def from_start(batch: ChainBatch, sums: Floats, start: Floats) -> Floats:
    """(chains, columns) the sums of each chain's roots, weighted by their probabilities."""
    roots = batch.first[:-1, None] + np.arange(len(start))
    with np.errstate(invalid="ignore"):  # +∞ and −∞ have no mean.
        return np.cumsum(sums[roots] * start[:, None], axis=1)[:, -1]


def episode_statistics(
    batch: ChainBatch, start: Floats, cap: int, uncapped: Floats | None = None
) -> Floats:
    """(chains, 3) the expected sums of `REWARD`, `STEPS` and `WINS` over the first `cap` steps.

    A cap of 0 means none. If the work limit is exceeded, all three are NaN. `uncapped` holds
    the (nodes, 3) sums without a cap, if they have already been found.
    """
    if cap == 0:
        uncapped = linear_solve(batch.chain, 1.0).sums if uncapped is None else uncapped
        return from_start(batch, uncapped, start)
    sizes = np.diff(batch.first)
    if uncapped is not None and sizes[0] > SMALL_WORLD:  # Such a chain is alone in its batch.
        if _ends_in_time(_started(batch, start, cap).mass, uncapped, cap):
            return from_start(batch, uncapped, start)
    else:
        uncapped = None
    edges = np.diff(batch.chain.offsets[batch.first]) + sizes
    squared = (sizes <= _TINY_CHAIN) & (cap * edges > 50_000)
    work = np.where(squared, 3000, np.minimum(100_000 + 150 * edges, _FIRST_WORK))
    progress = _started(batch, start, cap)
    _follow(batch.chain, batch.first, progress, work)
    by_squaring(batch.chain, batch.first, np.flatnonzero(squared & (progress.left > 0)), *progress)
    for k in np.flatnonzero(progress.left).tolist():
        mass = progress.mass[batch.first[k] : batch.first[k + 1]]
        own = _Progress(mass, progress.sums[k : k + 1], progress.left[k : k + 1])
        _finish(batch.part(k), own, cap, uncapped)
    np.minimum(progress.sums[:, STEPS], cap, out=progress.sums[:, STEPS])  # Rounding can exceed it.
    return progress.sums[:, :3]


def discounted_value(batch: ChainBatch, start: Floats, gamma: float, work: int) -> float | None:
    """The value of a batch's only chain from its start, if following it takes less than `work`.

    In a large chain, the discount hides most nodes from the start, and this never visits them.
    """
    chain, progress = batch.chain, _started(batch, start, int(800 / (1 - gamma)))
    gains = chain.gains.copy()  # The discount acts as one more way for an episode to end.
    gains[:, WINS], gains[:, ENDS] = 0, gamma * gains[:, ENDS] + (1 - gamma)
    discounted = chain._replace(probability=gamma * chain.probability, gains=gains)
    _follow(discounted, batch.first, progress, np.array([work]))
    return None if progress.left[0] else float(progress.sums[0, REWARD])


def _started(batch: ChainBatch, start: Floats, cap: int) -> _Progress:
    mass, chains = np.zeros(len(batch.chain.states)), len(batch.repeats)
    mass[batch.first[:-1, None] + np.arange(len(start))] = start
    return _Progress(mass, np.zeros((chains, 4)), np.full(chains, cap, np.int64))


def _finish(chain: Chain, progress: _Progress, cap: int, uncapped: Floats | None) -> None:
    """Add the rest of a long episode, by whichever method is quickest."""
    (mass, (sums,), left), size = progress, len(chain.states)
    first, moves = np.array([0, size]), chain.matrix()
    many_ends = 10_000 * np.count_nonzero(chain.gains[:, ENDS]) > max(size, 20_000)
    work, spent, krylov_tries = _FIRST_WORK // 4, 0, 2
    while steps := int(left[0]):
        occupied, rest = mass > 0, None
        to_the_cap = steps * int(np.diff(chain.offsets)[occupied].sum() + occupied.sum())
        if size <= MOST_SQUARED and to_the_cap > size**3 * steps.bit_length() // 16:
            by_squaring(chain, first, first[:1], *progress)
            return
        # In two steps, a distribution that only spreads changes by about 1/t of itself. One that
        # travels changes by about 1/√t, and it may arrive long before the cap.
        change = np.abs(mass @ moves @ moves - mass).sum() / max(mass.sum(), _NEGLIGIBLE)
        travels = change**2 * (cap - steps) > 0.1
        spreads = not travels and change * (cap - steps) > 0.1 and cap - steps > 300
        if to_the_cap > _FIRST_WORK:
            may_end = steps >= SURELY_OVER and chain.gains[:, ENDS].any()
            if uncapped is None and may_end and (travels or many_ends):
                uncapped = linear_solve(chain, 1.0).sums
            if uncapped is not None and _ends_in_time(mass, uncapped, steps):
                rest = (mass[:, None] * uncapped).sum(axis=0)
            if rest is None and krylov_tries and change < 0.05:
                rest, krylov_tries = by_krylov(chain, mass, steps, to_the_cap), krylov_tries - 1
        if rest is not None:
            sums[:3] += rest
            return
        hopeless = spreads and not many_ends and spent + to_the_cap > WORK_LIMIT
        if hopeless or spent > WORK_LIMIT:
            sums[:] = np.nan
            return
        _follow(chain, first, progress, np.array([work]))
        spent, work = spent + work, min(4 * work, WORK_LIMIT // 8)


def _ends_in_time(mass: Floats, uncapped: Floats, steps: int) -> bool:
    """Whether an episode outlasts this many more steps with a chance under 1e-16.

    Each step takes 1 from the expected number of steps that remain, which is at most L anywhere. So
    that number falls by a factor of at least e in every L steps, and it bounds the chance.
    """
    remaining = uncapped[:, STEPS]
    if not (longest := remaining.max()) < np.inf:
        return False
    return bool((mass * remaining).sum() * np.exp(-steps / longest) < 1e-16)


def _follow(chain: Chain, first: Longs, progress: _Progress, work: Longs) -> None:
    spare, marked = np.zeros((2, len(progress.mass)))
    _carry_forward(chain, first, *progress, work, spare, marked, stop_flag())
    raise_if_stopped()


@bare_kernel
def _carry_forward(
    chain: Chain,
    first: Longs,
    mass: Floats,
    sums: Floats,
    left: Longs,
    work: Longs,
    following: Floats,
    marked: Floats,
    stop: StopFlag,
) -> None:
    """Move each chain's distribution forward a step at a time, until its work is used up.

    Only the nodes `low:high` hold any probability. Once the distribution repeats, apart from a
    common factor, the remaining repeats are added up at once. To find such a period, it is compared
    with the one that was marked at the latest power of two (Brent's cycle finding).
    """
    _, offsets, target, probability, gains = chain
    for k in range(len(left)):
        low, high, largest, can_win = first[k], first[k + 1], 0.0, False
        for node in range(low, high):
            largest = max(largest, abs(gains[node, REWARD]))
            can_win = can_win or gains[node, WINS] > 0
        reward, steps, wins, size = sums[k, REWARD], sums[k, STEPS], sums[k, WINS], sums[k, SCALE]
        # These are added up since the mark.
        new_reward = new_steps = new_wins = new_ends = marked_alive = 0.0
        taken = period = spent = marked_low = marked_high = 0
        while left[k] and spent < work[k] and not is_set(stop):
            scale = min(wins + new_wins if can_win else 1.0, size / largest if largest else 1.0)
            least = max(_UNSEEN * min(scale, 1.0), _NEGLIGIBLE)
            next_low, next_high, alive = high, low, 0.0
            for node in range(np.uint64(low), np.uint64(high)):
                here, mass[node] = mass[node], 0.0
                if here > least:
                    alive += here
                    new_reward += here * gains[node, REWARD]
                    size += here * abs(gains[node, REWARD])
                    new_wins += here * gains[node, WINS]
                    new_ends += here * gains[node, ENDS]
                    begin, end = offsets[node], offsets[node + np.uint64(1)]
                    for edge in range(np.uint64(begin), np.uint64(end)):
                        other = target[edge]
                        following[np.uint32(other)] += here * probability[edge]
                        next_low, next_high = min(next_low, other), max(next_high, other + 1)
                    spent += 1 + end - begin
            spent += 4 + (high - low) // 4
            low, high = next_low, next_high
            for node in range(np.uint64(low), np.uint64(max(low, high))):
                mass[node], following[node] = following[node], 0.0
            marked_alive = alive if period == 0 else marked_alive
            new_steps, taken, period, left[k] = (
                new_steps + alive,
                taken + 1,
                period + 1,
                left[k] - 1,
            )
            if alive * left[k] <= 1e7 * least or low >= high:
                left[k] = 0

            times = 1.0  # How often the steps since the mark count.
            if low >= marked_low and high <= marked_high and period <= left[k]:
                repeats, loss = left[k] // period, new_ends / marked_alive
                drift, node = max(1e-11 / repeats, 1e-15), marked_low
                while node < marked_high and loss < 0.5:
                    if abs(mass[node] - (1 - loss) * marked[node]) > drift * mass[node] + least:
                        break
                    node += 1
                if node == marked_high:
                    left[k] -= repeats * period
                    kept, series = 1 - loss, 1.0
                    while repeats:  # Add up the geometric series by doubling.
                        if repeats & 1:
                            times, kept = times + kept * series, kept * (1 - loss)
                        series, loss, repeats = series * (2 - loss), loss * (2 - loss), repeats >> 1
                    for node in range(low, high):
                        mass[node] *= kept * marked_alive / (marked_alive - new_ends)
            if times > 1 or taken & (taken - 1) == 0:
                reward, steps = reward + times * new_reward, steps + times * new_steps
                wins += times * new_wins
                new_reward = new_steps = new_wins = new_ends = 0.0
                marked_low, marked_high, period = low, high, 0
                for node in range(low, high):
                    marked[node] = mass[node]
        sums[k, REWARD], sums[k, STEPS] = reward + new_reward, steps + new_steps
        sums[k, WINS], sums[k, SCALE] = wins + new_wins, size

"""The learners' random numbers: xoshiro256++ (Blackman and Vigna), seeded by SplitMix64.

The generator's output is a function of its state. So a draw only reads the state and marks it as
used, and the loop can advance the states of many runs at once with vector instructions.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Floats
from rlcore.kernel import bare, index

u64 = np.uint64
USED = u64(2**64 - 1)


@lru_cache(maxsize=16)  # The variants of a sweep have the same seeds.
def first_states(first_seed: int, count: int) -> NDArray[np.uint64]:
    """(4, count) the generator's state for each of some consecutive seeds."""
    seeds = np.arange(count, dtype=u64) + u64(first_seed)
    counter = seeds + np.arange(1, 5, dtype=u64)[:, None] * u64(0x9E3779B97F4A7C15)
    mixed = (counter ^ (counter >> u64(30))) * u64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> u64(27))) * u64(0x94D049BB133111EB)
    states: NDArray[np.uint64] = mixed ^ (mixed >> u64(31))
    return states


@bare
def pick(half: int, count: int) -> int:
    """A whole number from 0 to `count` − 1, chosen by 32 random bits."""
    return index(half * index(count) >> 32)


@bare
def comes_true(chance: float, half: int) -> bool:
    """Whether an event with this chance happens, decided by 32 random bits."""
    return half < chance * 2**32


@bare
def as_uniform(bits: np.uint64) -> float:
    """A number in [0, 1), made from the top 53 of 64 random bits."""
    return float(np.int64(bits >> u64(11))) * 2.0**-53


@bare
def draw_by_weight(weights: Floats, uniform: float) -> int:
    """A position that `uniform` draws, with chances in proportion to `weights`."""
    total = 0.0
    for weight in weights:
        total += weight
    remaining, chosen = uniform * total, 0
    for place in range(len(weights)):
        if weights[place] > 0 and remaining >= 0:
            remaining, chosen = remaining - weights[place], place
    return index(chosen)


@bare
def check_weights(weights: Floats) -> None:
    """`draw_by_weight` never fails, so that a run which diverges can go on. This does."""
    total = 0.0
    for weight in weights:
        total += weight if weight >= 0 else math.nan
    if not 0 < total < math.inf:
        raise ValueError("`draw_from` needs weights that are finite, not negative and not all 0")


class Generator:
    """A run's own stream of random numbers, which depends on its seed alone."""

    word_0: np.uint64
    word_1: np.uint64
    word_2: np.uint64
    word_3: np.uint64
    bits: np.uint64  # The next output.
    used: np.uint64  # `USED`, or 0.

    def uniform(self) -> float:
        """A number in [0, 1)."""
        return as_uniform(self.draw())

    def normal(self) -> float:
        """A standard normal number, by Marsaglia's polar method."""
        x = square = 0.0
        while not 0 < square < 1:
            high, low = self.halves()
            x, y = (high + 0.5) * 2.0**-31 - 1, (low + 0.5) * 2.0**-31 - 1
            square = x * x + y * y
        return x * math.sqrt(-2 * math.log(square) / square)

    def halves(self) -> tuple[int, int]:
        """The two halves of one 64-bit draw. Pass each to `pick` or to `comes_true`."""
        bits = self.draw()
        return index(bits >> u64(32)), index(bits)

    def gamma(self, shape: float) -> float:
        """A gamma number with scale 1, by the method of Marsaglia and Tsang (2000)."""
        if not 0 <= shape < math.inf:
            raise ValueError("the shape of `random_gamma` must be finite, and not negative")
        if shape == 0:
            return 0.0
        # Below 1, draw with shape + 1, and multiply by a uniform number to the power of 1 / shape.
        factor = math.exp(math.log(1 - self.uniform()) / shape) if shape < 1 else 1.0
        d = shape + (shape < 1) - 1 / 3
        c = 1 / math.sqrt(9 * d)
        while True:
            x, u = self.normal(), 1 - self.uniform()
            root, square = 1 + c * x, x * x
            v = root * root * root
            if v > 0 and (
                u < 1 - 0.0331 * square * square
                or math.log(u) < square / 2 + d * (1 - v + math.log(v))
            ):
                return factor * d * v

    def draw(self) -> np.uint64:
        if self.used:
            self.advance(USED)
        self.used = USED
        return self.bits

    def advance(self, used: np.uint64) -> None:
        """Make the next output if `used` is `USED`, and change nothing if it is 0."""
        a, b, c, d = self.word_0, self.word_1, self.word_2, self.word_3
        total, ac, bd = a + d, a ^ c, b ^ d
        self.bits = _either(used, ((total << u64(23)) | (total >> u64(41))) + a, self.bits)
        self.word_0 = _either(used, a ^ bd, a)
        self.word_1 = _either(used, b ^ ac, b)
        self.word_2 = _either(used, ac ^ (b << u64(17)), c)
        self.word_3 = _either(used, (bd << u64(45)) | (bd >> u64(19)), d)
        self.used = u64(0)


@bare
def used_if(condition: bool) -> np.uint64:
    return USED if condition else u64(0)


@bare
def _either(mask: np.uint64, if_true: np.uint64, if_false: np.uint64) -> np.uint64:
    return if_false ^ ((if_false ^ if_true) & mask)

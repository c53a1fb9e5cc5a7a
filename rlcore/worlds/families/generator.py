"""A world's own random numbers, which are the same on every machine.

The generator is SplitMix64. Everything is drawn from it by whole-number arithmetic, comparisons
and the basic operations on floats, whose results IEEE 754 fixes. No logarithm or cosine is used,
because their last bits differ between machines.
"""

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Longs
from rlcore.kernel import kernel

Generator = NDArray[np.uint64]  # (1,) the generator's state, which each draw changes in place
WorldNumbers = NDArray[np.uint64]  # (worlds,)

PARTS = 2**20  # A world's real numbers are multiples of 1 / PARTS.

_STEP = np.uint64(0x9E3779B97F4A7C15)
_SALT = np.uint64(int.from_bytes(b"a family"))  # Run `i` has both seed `i` and world `i`.


@kernel
def _bits(generator: Generator) -> np.uint64:
    generator[0] += _STEP
    bits: np.uint64 = generator[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def generator_of(number: np.uint64) -> Generator:
    """The generator of the world with this number."""
    generator = np.empty(1, np.uint64)
    generator[0] = number ^ _SALT
    generator[0] = _bits(generator)
    return generator


@kernel
def _uniform(generator: Generator) -> float:
    return float(_bits(generator) >> np.uint64(11)) / 2.0**53


@kernel
def below(generator: Generator, count: int) -> int:
    """A whole number from 0 to `count` − 1."""
    return int(_uniform(generator) * count)


@kernel
def choose(generator: Generator, items: Longs, count: int) -> None:
    """Move a random choice of `count` items to the front, in random order."""
    for place in range(count):
        other = place + below(generator, len(items) - place)
        items[place], items[other] = items[other], items[place]


@kernel
def _exponential(generator: Generator) -> float:
    """Von Neumann's method: a falling run that begins at x has an odd length with chance e⁻ˣ."""
    failures = 0
    while True:
        first = _uniform(generator)
        last, following, length = first, _uniform(generator), 1
        while following < last:
            last, following, length = following, _uniform(generator), length + 1
        if length % 2 == 1:
            return failures + first
        failures += 1


@kernel
def normal(generator: Generator) -> float:
    """Standard normal: an exponential x is kept with chance exp(−(x − 1)² / 2), and gets a sign."""
    while True:
        size = _exponential(generator)
        if 2 * _exponential(generator) > (size - 1) * (size - 1):
            return size if below(generator, 2) else -size

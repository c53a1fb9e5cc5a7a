"""The learners' random numbers: xoshiro256++ (Blackman and Vigna), seeded by SplitMix64."""

import numpy as np
from numpy.typing import NDArray

from rlcore.kernel import bare, index

Generator = NDArray[np.uint64]  # (4,)
u64 = np.uint64


@bare
def seed_generator(rng: Generator, seed: int) -> None:
    counter = u64(seed)
    for word in range(4):
        counter += u64(0x9E3779B97F4A7C15)
        mixed = (counter ^ (counter >> u64(30))) * u64(0xBF58476D1CE4E5B9)
        mixed = (mixed ^ (mixed >> u64(27))) * u64(0x94D049BB133111EB)
        rng[word] = mixed ^ (mixed >> u64(31))


@bare
def next_bits(rng: Generator) -> np.uint64:
    a, b, c, d = rng[0], rng[1], rng[2], rng[3]
    total = a + d
    bits: np.uint64 = ((total << u64(23)) | (total >> u64(41))) + a
    c ^= a
    d ^= b
    rng[0] = a ^ d
    rng[1] = b ^ c
    rng[2] = c ^ (b << u64(17))
    rng[3] = (d << u64(45)) | (d >> u64(19))
    return bits


@bare
def uniform(rng: Generator) -> float:
    """A number in [0, 1), from the top 53 bits of a draw."""
    return float(np.int64(next_bits(rng) >> u64(11))) * (1 / 9007199254740992)


@bare
def two_halves(rng: Generator) -> tuple[int, int]:
    """The high and the low 32 bits of a draw, which serve two choices."""
    bits = next_bits(rng)
    return index(bits >> u64(32)), index(bits & u64(0xFFFFFFFF))


@bare
def scaled(half: int, count: int) -> int:
    """A whole number in [0, count), from 32 random bits."""
    return index(half * count >> 32)

"""The generator gives the published outputs of xoshiro256++ and SplitMix64."""

import numpy as np
import pytest

from rlcore.learning.generator import next_bits, scaled, seed_generator, two_halves, uniform

# Called from Python, the functions run on numpy's integers, which warn when they wrap.
pytestmark = pytest.mark.filterwarnings("ignore:overflow encountered")


def test_xoshiro_matches_its_reference_implementation():
    rng = np.array([1, 2, 3, 4], np.uint64)
    assert [next_bits(rng) for _ in range(10)] == [
        41943041,
        58720359,
        3588806011781223,
        3591011842654386,
        9228616714210784205,
        9973669472204895162,
        14011001112246962877,
        12406186145184390807,
        15849039046786891736,
        10450023813501588000,
    ]


def test_seeding_matches_splitmix():
    rng = np.zeros(4, np.uint64)
    seed_generator(rng, 1234567)
    assert rng.tolist() == [
        6457827717110365317,
        3203168211198807973,
        9817491932198370423,
        4593380528125082431,
    ]


def test_numbers_come_from_the_stated_bits():
    rng = np.array([1, 2, 3, 4], np.uint64)
    assert uniform(rng) == (41943041 >> 11) / 2**53
    next_bits(rng)
    assert two_halves(rng) == divmod(3588806011781223, 2**32)
    assert [scaled(half, 4) for half in (0, 2**30 - 1, 2**30, 2**32 - 1)] == [0, 0, 1, 3]

"""A run's random numbers are those of xoshiro256++, seeded by SplitMix64, as the manual says."""

import pytest
from scipy import stats

from rlcore.algorithms import Learner
from rlcore.generator import first_states, pick
from rlcore.learning.train import train
from rlcore.worlds.layout import Layout

MASK = 2**64 - 1


def xoshiro(a, b, c, d):
    """The published algorithm, on Python's own integers."""
    while True:
        total = (a + d) & MASK
        yield ((total << 23 | total >> 41) + a) & MASK
        c, d = c ^ a, d ^ b
        a, b, c, d = a ^ d, b ^ c, (c ^ b << 17) & MASK, (d << 45 | d >> 19) & MASK


def test_the_tests_xoshiro_gives_the_published_outputs():
    outputs = xoshiro(1, 2, 3, 4)
    first = [41943041, 58720359, 3588806011781223, 3591011842654386, 9228616714210784205]
    assert [next(outputs) for _ in first] == first


def test_seeding_matches_splitmix():
    assert first_states(1234567, 1).ravel().tolist() == [
        6457827717110365317,
        3203168211198807973,
        9817491932198370423,
        4593380528125082431,
    ]


def test_numbers_come_from_the_stated_bits():
    drawn = []

    class Drawing(Learner):
        def act(self, s):
            drawn.extend([self.random(), self.random_halves(), self.random_below(1000)])
            return 0

        def update(self, s, a, r, s2, terminal):
            self.q[s, a] = r

    bandit = Layout(table=[[[(1, 0, 1, True)]]], start=[1])
    train(bandit, algorithm=Drawing, episodes=3, seed=1234567, compiled=False)
    outputs = xoshiro(*first_states(1234567, 1).ravel().tolist())
    for uniform, halves, below in zip(drawn[::3], drawn[1::3], drawn[2::3], strict=True):
        assert uniform == (next(outputs) >> 11) / 2**53
        assert halves == divmod(next(outputs), 2**32)
        assert below == next(outputs) % 2**32 * 1000 // 2**32
    assert len(drawn) == 9


@pytest.mark.parametrize(("half", "item"), [(0, 0), (2**30 - 1, 0), (2**30, 1), (2**32 - 1, 3)])
def test_32_bits_pick_one_of_four_evenly(half, item):
    assert pick(half, 4) == item


@pytest.mark.parametrize("shape", [0.05, 0.5, 1, 3, 200])
def test_gamma_numbers_have_their_distribution(shape):
    drawn = []

    class Drawing(Learner):
        def update(self, s, a, r, s2, terminal):
            drawn.extend((self.random_normal(), self.random_gamma(shape)) for _ in range(1500))
            self.q[s, a] = self.random_gamma(0)

    bandit = Layout(table=[[[(1, 0, 1, True)]]], start=[1])
    train(bandit, algorithm=Drawing, episodes=1, seed=int(100 * shape), compiled=False)
    normals, gammas = zip(*drawn, strict=True)
    assert stats.kstest(normals, stats.norm.cdf).pvalue > 0.001
    assert stats.kstest(gammas, stats.gamma(shape).cdf).pvalue > 0.001

"""Curves equal the plain computation over every episode, however they were gathered."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from rlcore.learning.records import EPISODE, Chunk
from rlcore.learning.results.curves import variant_curve
from rlcore.learning.train import Trained, train
from rlcore.statistics.curves import episodes_curve
from rlcore.view import to_json


@cache
def trained():
    return train("cliff-walking", episodes=1200, runs=150, seed=0)[0]


def trailing(column, ends, window):
    """(runs, points)"""
    return np.stack([column[:, max(end - window, 0) : end].mean(axis=1) for end in ends], axis=1)


def rows(returns):
    return np.array([(earned, 1, False) for earned in returns], EPISODE)


@pytest.mark.parametrize(
    ("points", "window"), [(None, None), (7, 100), (50, 33), (900, 1), (10**9, 10**9), (1, 10)]
)
def test_a_curve_is_the_mean_and_students_interval_of_trailing_windows(points, window):
    curve = trained().curve(points, window)
    assert (curve.runs, curve.window) == (150, window or 24)
    assert (len(curve.episodes), curve.episodes[-1]) == (min(points or 500, 1200), 1200)
    limits = {"returns": (None, -13), "lengths": (13, 10_000), "successes": (0, 1)}
    for name, bounds in limits.items():
        values = trailing(trained().episodes()[name], curve.episodes, curve.window)
        mean, width = values.mean(axis=0), stats.t.ppf(0.975, 149) * stats.sem(values)
        band = getattr(curve, name)
        np.testing.assert_allclose(band.mean, mean)
        np.testing.assert_allclose(band.low, np.clip(mean - width, *bounds))
        np.testing.assert_allclose(band.high, np.clip(mean + width, *bounds))


def test_gathered_moments_spare_reading_and_give_the_same_bits():
    own = trained()
    assert len(own.batches) > 1
    results_only = replace(own, chunks=[chunk for chunk in own.chunks if chunk.name == "results"])
    gathered = variant_curve(own.variant, own.batches[::-1], results_only.read, 100, 50, True)
    unaided = [(batch, None) for batch, _ in own.batches]
    assert to_json(gathered) == to_json(
        variant_curve(own.variant, unaided, own.read, 100, 50, True)
    )


def test_a_partial_curve_holds_what_there_is():
    [whole] = train("trap-4x3", episodes=10, runs=3, seed=0)
    episodes = whole.episodes()

    def curve(count):
        chunks = [Chunk("episodes", 0, episodes.ravel()[:count])]
        return Trained(whole.worlds, whole.variant, chunks, whole.batches).curve()

    assert (curve(0).runs, curve(0).episodes.tolist()) == (0, [])
    assert (curve(4).runs, curve(4).episodes.tolist()) == (1, [1, 2, 3, 4])
    assert curve(4).returns.low is None
    assert np.isnan(curve(14).returns.low).tolist() == [False] * 4 + [True] * 6
    assert curve(14).returns.runs.tolist() == [2] * 4 + [1] * 6
    assert curve(14).returns.mean[5] == episodes["returns"][0, 5]


@settings(derandomize=True, deadline=None, max_examples=50)
@given(
    returns=st.lists(st.integers(-100, 100), min_size=1, max_size=40),
    cut=st.integers(0, 40),
    points=st.integers(1, 50),
    window=st.integers(1, 50),
)
def test_one_runs_curve_does_not_depend_on_its_chunks(returns, cut, points, window):
    chunks = [
        Chunk("episodes", 0, rows(returns[:cut])),
        Chunk("episodes", cut, rows(returns[cut:])),
    ]
    curve = episodes_curve(chunks, len(returns), points, window, ["returns"])
    assert curve.returns.mean == pytest.approx(
        trailing(np.array([returns]), curve.episodes, window)[0]
    )
    assert (curve.returns.low, curve.successes) == (None, None)


def test_one_huge_return_does_not_blur_later_points():
    curve = episodes_curve([Chunk("episodes", 0, rows([-1e15, 0.1, 0.2]))], 3, None, 1, ["returns"])
    assert curve.returns.mean == pytest.approx([-1e15, 0.1, 0.2], rel=1e-12)


@pytest.mark.parametrize("total", [0, 2])
def test_episodes_past_the_total_are_left_out(total):
    stored = np.frombuffer(rows([1, 2, 3]).tobytes(), EPISODE)
    curve = episodes_curve([Chunk("episodes", 0, stored)], total, 10, None, ["returns"])
    assert curve.returns.mean.tolist() == [1, 2][:total]

import gymnasium
import numpy as np
import pytest

from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.vector import VectorEnvironment


@pytest.mark.parametrize(
    ("layout", "name"),
    [("frozen-lake", "FrozenLake-v1"), ("cliff-walking-slippery", "CliffWalkingSlippery-v1")],
)
def test_copies_match_gymnasiums_sync_vector_env(layout, name):
    ours = VectorEnvironment(compile_layout(catalogue()[layout]), 8, max_steps=15)
    theirs = gymnasium.make_vec(name, 8, vectorization_mode="sync", max_episode_steps=15)
    ended = 0
    for random, seed in [(ours.random_numbers(5), 5), (None, None)]:
        assert ours.reset(random).observations.tolist() == theirs.reset(seed=seed)[0].tolist()
        for actions in np.random.default_rng(0).integers(4, size=(300, 8)):
            expected = theirs.step(actions)[:4]
            np.testing.assert_array_equal(ours.step(actions.tolist())[:4], expected)
            ended += (expected[2] | expected[3]).sum()
    assert ours.totals[1] == ended

import io

import numpy as np
import pytest
import zstandard
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from hypothesis.strategies import sampled_from

from app.storage.blobs import pack, pack_named, unpack, unpack_named
from rlcore.learning.records import EPISODE, EPISODE_WITH_REGRET, RESULT

DTYPES = sampled_from([np.dtype("f8"), np.dtype("i4"), np.dtype("?"), EPISODE, RESULT])


@given(arrays(DTYPES, array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=2)))
def test_blobs_are_numpys_own_formats_and_read_back_to_the_bit(array):
    one, named = pack(array.T), pack_named({"name": array.T})
    by_numpy = [np.load(io.BytesIO(zstandard.decompress(blob))) for blob in (one, named)]
    for read in (unpack(one), unpack_named(named)["name"], by_numpy[0], by_numpy[1]["name"]):
        assert (read.dtype, read.shape) == (array.dtype, array.T.shape)
        assert read.tobytes() == array.T.tobytes()


@pytest.mark.parametrize("distinct", [1, 256, 257, 8000, 9000, 40_000])
def test_many_episodes_read_back_to_the_bit_however_many_of_them_differ(distinct):
    rng = np.random.default_rng(distinct)
    kinds = np.zeros(distinct, EPISODE)
    # Some differ in one field only, or only in the sign of a zero.
    kinds["returns"] = rng.choice([0.0, -0.0, np.nan, -13.5], distinct)
    kinds["lengths"], kinds["successes"] = np.divmod(np.arange(distinct), 2)
    episodes = np.concatenate([kinds, rng.choice(kinds, 40_000)])
    for rows in (episodes, episodes[::2]):
        read = unpack(pack(rows))
        assert (read.dtype, read.tobytes()) == (EPISODE, rows.tobytes())


def test_repeating_episodes_keep_their_own_regrets():
    rng = np.random.default_rng(0)
    rows = np.zeros(20_000, EPISODE_WITH_REGRET)
    rows["lengths"], rows["successes"] = rng.integers(300, size=20_000), rng.random(20_000) < 0.5
    rows["regrets"] = rng.random(20_000)
    rows["regrets"][:3] = np.nan, np.inf, -0.0
    read = unpack(pack(rows))
    assert (read.dtype, read.tobytes()) == (rows.dtype, rows.tobytes())
    assert len(pack(rows)) < 11 * len(rows)


def test_repeating_episodes_take_about_a_byte_each():
    rng = np.random.default_rng(0)
    kinds = np.zeros(200, EPISODE)
    kinds["returns"] = rng.random(200)
    assert len(pack(rng.choice(kinds, 50_000))) < 55_000

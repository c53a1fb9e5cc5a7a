import io

import numpy as np
import zstandard
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from hypothesis.strategies import sampled_from

from app.storage.blobs import pack, pack_named, unpack, unpack_named
from rlcore.learning.records import EPISODE, RESULT

DTYPES = sampled_from([np.dtype("f8"), np.dtype("i4"), np.dtype("?"), EPISODE, RESULT])


@given(arrays(DTYPES, array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=2)))
def test_blobs_are_numpys_own_formats_and_read_back_to_the_bit(array):
    one, named = pack(array.T), pack_named({"name": array.T})
    by_numpy = [np.load(io.BytesIO(zstandard.decompress(blob))) for blob in (one, named)]
    for read in (unpack(one), unpack_named(named)["name"], by_numpy[0], by_numpy[1]["name"]):
        assert (read.dtype, read.shape) == (array.dtype, array.T.shape)
        assert read.tobytes() == array.T.tobytes()


def test_episodes_that_were_stored_as_indices_read_back_with_their_own_regrets():
    distinct = np.array(
        [(-13, 13, True, 0), (-100, 1, False, 0)], [*EPISODE.descr, ("regrets", "<f8")]
    )
    file = io.BytesIO()
    for array in (distinct, np.array([1, 0, 1], np.uint8), np.array([0.5, 1.5, 2.5])):
        np.save(file, array)
    read = unpack(zstandard.compress(file.getvalue()))
    assert read.tolist() == [(-100, 1, False, 0.5), (-13, 13, True, 1.5), (-100, 1, False, 2.5)]

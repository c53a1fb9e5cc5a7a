"""Arrays as stored: numpy's own file formats, with no pickle, compressed by Zstandard."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import zstandard
from numpy.typing import NDArray


def pack(array: NDArray[Any]) -> bytes:
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return zstandard.compress(file.getbuffer(), 1)


def unpack(blob: bytes) -> NDArray[Any]:
    array: NDArray[Any] = np.load(io.BytesIO(zstandard.decompress(blob)))
    return array


def pack_named(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    return zstandard.compress(file.getbuffer(), 1)


def unpack_named(blob: bytes) -> dict[str, NDArray[Any]]:
    with np.load(io.BytesIO(zstandard.decompress(blob))) as archive:
        return dict(archive)

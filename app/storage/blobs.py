"""Arrays as stored: numpy's own file formats, with no pickle, compressed by Zstandard."""

import io
import zipfile
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import zstandard
from numpy.lib import format as npy_format
from numpy.typing import NDArray

_PREFIX = 10  # The bytes of a .npy file up to and including its header's length.


# Writing or parsing a header takes far longer than a small array does, and the same few recur.
@lru_cache(maxsize=1024)
def npy_header(dtype: np.dtype[Any], shape: tuple[int, ...]) -> bytes:
    file = io.BytesIO()
    header = {"descr": npy_format.dtype_to_descr(dtype), "fortran_order": False, "shape": shape}
    npy_format.write_array_header_1_0(file, header)
    return file.getvalue()


@lru_cache(maxsize=1024)
def _parsed(header: bytes) -> tuple[np.dtype[Any], tuple[int, ...]]:
    file = io.BytesIO(header)
    npy_format.read_magic(file)
    shape, _, dtype = npy_format.read_array_header_1_0(file)
    return dtype, shape


def to_npy(array: NDArray[Any]) -> bytes:
    return npy_header(array.dtype, array.shape) + array.ravel().view(np.uint8).data


def _from_npy(file: bytes) -> NDArray[Any]:
    offset = _PREFIX + int.from_bytes(file[_PREFIX - 2 : _PREFIX], "little")
    dtype, shape = _parsed(file[:offset])
    return np.frombuffer(file, dtype, offset=offset).reshape(shape)


def pack(array: NDArray[Any]) -> bytes:
    return zstandard.compress(to_npy(array), 1)


def unpack(blob: bytes) -> NDArray[Any]:
    """The array is read-only."""
    return _from_npy(zstandard.decompress(blob))


def pack_named(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    """An .npz file."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            archive.writestr(f"{name}.npy", to_npy(array))
    return zstandard.compress(file.getbuffer(), 1)


def unpack_named(blob: bytes) -> dict[str, NDArray[Any]]:
    """The arrays are writable."""
    with zipfile.ZipFile(io.BytesIO(zstandard.decompress(blob))) as archive:
        return {name[:-4]: _from_npy(archive.read(name)).copy() for name in archive.namelist()}

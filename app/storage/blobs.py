"""Storing arrays in numpy's own file formats, compressed by Zstandard. Nothing is pickled."""

import io
import threading
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import zstandard
from numpy.lib import format as npy_format
from numpy.typing import NDArray

# numpy parses a header with `ast`, which some versions of Python cannot do on two threads at once.
_READING = threading.Lock()


class _Compressors(threading.local):
    """Making a compressor takes longer than compressing a small array, so threads keep theirs."""

    def __init__(self) -> None:
        self.usual = zstandard.ZstdCompressor(level=1)
        self.quick = zstandard.ZstdCompressor(level=-5)  # Learned values hardly shrink.


_compressors = _Compressors()


# Writing a header takes far longer than writing a small array, and the same few headers recur.
@lru_cache(maxsize=1024)
def npy_header(dtype: np.dtype[Any], shape: tuple[int, ...]) -> bytes:
    """The start of a `.npy` file. The array's bytes follow it."""
    file = io.BytesIO()
    header = {"descr": npy_format.dtype_to_descr(dtype), "fortran_order": False, "shape": shape}
    npy_format.write_array_header_1_0(file, header)
    return file.getvalue()


def to_npy(array: NDArray[Any]) -> bytes:
    return npy_header(array.dtype, array.shape) + array.ravel().view(np.uint8).data


def pack(array: NDArray[Any]) -> bytes:
    compressor = _compressors.quick if array.dtype.kind == "f" else _compressors.usual
    return compressor.compress(to_npy(array))


def unpack(blob: bytes) -> NDArray[Any]:
    data = zstandard.decompress(blob)
    file = io.BytesIO(data)
    with _READING:
        arrays = [npy_format.read_array(file)]
        while file.tell() < len(data):
            arrays.append(npy_format.read_array(file))
    return arrays[0] if len(arrays) == 1 else _from_indices(*arrays)


def _from_indices(
    distinct: NDArray[Any], indices: NDArray[Any], last_field: NDArray[Any] | None = None
) -> NDArray[Any]:
    """gridlab 0.2.0 stored episodes as the distinct records, and each episode's index among them.

    Regrets seldom repeat, so that field came as a third array.
    """
    records = distinct.take(indices)
    if last_field is not None:
        records[(records.dtype.names or ())[-1]] = last_field
    return records


def pack_named(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    """Several arrays in one `.npz` file, each in C order."""
    file = io.BytesIO()
    in_c_order: dict[str, Any] = {
        name: np.asarray(each, order="C") for name, each in arrays.items()
    }
    np.savez(file, **in_c_order)
    return _compressors.quick.compress(file.getbuffer())


def unpack_named(blob: bytes) -> dict[str, NDArray[Any]]:
    file = io.BytesIO(zstandard.decompress(blob))
    with _READING, np.load(file) as archive:
        return dict(archive)

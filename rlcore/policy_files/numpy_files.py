"""An array that `numpy.save`, `numpy.savez` or `numpy.savez_compressed` wrote."""

import io
import math
import zipfile
import zlib
from typing import IO, Any

from numpy.lib import format as npy_format
from numpy.typing import NDArray

from rlcore.policy_files.contents import FORMS, Contents
from rlcore.policy_files.labels import bad_file
from rlcore.policy_files.limits import check_count
from rlcore.worlds.compiler import World

NPY_START, NPZ_START = b"\x93NUMPY", b"PK\x03\x04"

_HEADER_BYTES = 10_000
_ZIP_ENTRY = b"PK\x01\x02"
_MOST_ARRAYS = 1000
# numpy uses only these. `zipfile` cannot limit how much the other methods unpack at once.
_COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def read_npy(file: IO[bytes], world: World) -> NDArray[Any]:
    """numpy reserves the memory that a header asks for, so the header is checked first."""
    header = io.BytesIO(file.read(_HEADER_BYTES))
    unreadable = bad_file("the array is cut short, or holds objects; save a plain array of numbers")
    try:
        old = npy_format.read_magic(header) == (1, 0)
        read = npy_format.read_array_header_1_0 if old else npy_format.read_array_header_2_0
        shape, _, dtype = read(header)
    except Exception:  # numpy parses the header as Python, which can fail in many ways.
        raise unreadable from None
    if dtype.kind not in "biufU" or min(shape, default=0) < 0:
        raise unreadable
    count = math.prod(max(length, 1) for length in shape)  # An empty row takes memory too.
    check_count(world, count, "numbers")
    check_count(world, count * dtype.itemsize, "bytes")
    file.seek(0)
    try:
        return npy_format.read_array(file)
    except ValueError:
        raise unreadable from None


def read_npz(data: bytes, world: World) -> Contents:
    """The only array of the file, or else the one that is named for what it holds."""
    if data.count(_ZIP_ENTRY) > _MOST_ARRAYS:
        raise bad_file(f"the file holds more than {_MOST_ARRAYS:,} parts; save one array")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            arrays = {
                part.filename.removesuffix(".npy"): part
                for part in archive.infolist()
                if part.filename.endswith(".npy") and part.compress_type in _COMPRESSIONS
            }
            name = _policy_among(list(arrays))
            with archive.open(arrays[name]) as file:
                values = read_npy(file, world)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise bad_file("the file is damaged or cut short; save it again") from None
    return Contents(values, next((form for form in FORMS if form == name.lower()), None))


def _policy_among(names: list[str]) -> str:
    if not names:
        raise bad_file("the file is not text; save it as CSV, as JSON or with numpy.save")
    fitting = names if len(names) == 1 else [name for name in names if name.lower() in FORMS]
    if len(fitting) != 1:
        raise bad_file(
            f"the file holds the arrays {', '.join(name[:40] for name in names[:12])}; save only "
            "one, or name exactly one of them `q`, `probabilities` or `actions`"
        )
    return fitting[0]

"""Tables of numbers, streamed as CSV or `.npy` files."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from app.http.responses import csv_numbers, csv_rows
from app.storage.blobs import npy_header

TableFormat = Literal["csv", "npy"]

_CHUNK_CELLS = 30_000  # Written at a time, so that the GIL is soon free again.


def export_table(
    format: TableFormat, count: int, parts: Iterable[Mapping[str, ArrayLike]]
) -> Iterator[bytes]:
    """A file of `count` rows, in chunks. There must be a first part, even if it has no rows."""
    written = 0
    for number, part in enumerate(parts):
        columns = np.broadcast_arrays(*part.values())
        fields = [(name, column.dtype) for name, column in zip(part, columns, strict=True)]
        records = np.rec.fromarrays(columns, fields)
        written += len(records)
        if number == 0:
            yield csv_rows([list(part)]) if format == "csv" else npy_header(records.dtype, (count,))
        if format == "npy":
            yield records.tobytes()
            continue
        step = _CHUNK_CELLS // len(columns) + 1
        for start in range(0, len(records), step):
            yield csv_numbers(column[start : start + step] for column in columns)
    if written != count:  # Break the connection, so that a short file never looks whole.
        raise ConnectionAbortedError("the results were deleted while they were being exported")

"""Tables of numbers, streamed as CSV or `.npy` files."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from app.http.responses import csv_numbers, csv_rows, marked_for_excel
from app.storage.blobs import npy_header, to_npy
from rlcore.arrays import Floats
from rlcore.worlds.layout import Layout

TableFormat = Literal["csv", "npy"]
Constants = Mapping[str, NDArray[Any]]  # Each is one number or one text, the same in every row.

_CHUNK_CELLS = 30_000  # So many are written at a time, so that other threads soon get a turn.


def csv_lines(columns: Iterable[ArrayLike], constants: Constants) -> bytes:
    """Rows of numbers, with the constants at the end of each."""
    ending = csv_rows([[value.item() for value in constants.values()]])
    return csv_numbers(columns).replace(b"\n", b"," + ending) if constants else csv_numbers(columns)


def export_table(
    format: TableFormat,
    count: int,
    parts: Iterable[Mapping[str, ArrayLike]],
    constant_names: Iterable[str] = (),
) -> Iterator[bytes]:
    """A file of `count` rows, in chunks. There must be a first part, even if it has no rows.

    The columns in `constant_names` come last, and have a single value in each part.
    """
    written = 0
    for number, part in enumerate(parts):
        columns = np.broadcast_arrays(*part.values())
        dtype = np.dtype([(name, each.dtype) for name, each in zip(part, columns, strict=True)])
        written += len(columns[0])
        if number == 0:
            header = marked_for_excel(csv_rows([list(part)]))
            yield header if format == "csv" else npy_header(dtype, (count,))
        if format == "npy":
            yield np.rec.fromarrays(columns, dtype).tobytes()
            continue
        constants = {name: np.asarray(part[name]) for name in constant_names}
        numbers, step = columns[: len(columns) - len(constants)], _CHUNK_CELLS // len(columns) + 1
        for start in range(0, len(columns[0]), step):
            yield csv_lines((column[start : start + step] for column in numbers), constants)
    check_whole(written, count)


def export_q_table(format: TableFormat, q: Floats, action_names: list[str]) -> Iterator[bytes]:
    """A (states, actions) array or, as CSV, the state and a column for each action."""
    if format == "npy":
        return iter([to_npy(q)])
    state = "state"
    while state in action_names:
        state += "_"
    columns = {state: np.arange(len(q)), **dict(zip(action_names, q.T, strict=True))}
    return export_table(format, len(q), [columns])


def q_table_bytes(layout: Layout) -> int:
    return 8 * layout.n_states * len(layout.actions)


def check_whole(written: int, count: int) -> None:
    """If rows are missing, break the connection, so that the short file never looks complete."""
    if written != count:
        raise ConnectionAbortedError("the results were deleted while they were being exported")

"""Finding the records that repeat, so that each is stored once.

Millions of episodes often have only a few hundred different returns and lengths. Their indices take
less time to compress than the records do, and less space.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Ints
from rlcore.kernel import kernel

Words = NDArray[np.uint64]

FEWEST_RECORDS = 10_000
_SLOT_BITS = 14
_MOST_DISTINCT = 2**_SLOT_BITS // 2  # The hash table is never more than half full.
_MOST_PROBES = 64
_ODD = np.uint64(0x9E3779B97F4A7C15)  # Multiplying by it mixes all bits into the highest ones.


def distinct_records(records: NDArray[Any]) -> list[NDArray[Any]] | None:
    """The distinct records, and the index of each record among them. `restored` undoes it.

    If a record exceeds 16 bytes, its last field is not compared, and comes as a third array.
    The result is `None` unless there are many records of a suitable size, and few that differ.
    """
    count, size, names = records.size, records.itemsize, records.dtype.names or ()
    apart = [records[names[-1]]] if size > 16 and names else []
    compared = size - sum(field.itemsize for field in apart)
    if count < FEWEST_RECORDS or records.ndim > 1 or not 8 < compared <= 16:
        return None
    data = np.ascontiguousarray(records).view(np.uint8)
    data.flags.writeable = False
    # The first and the last eight bytes cover all that is compared.
    words: Words = np.ndarray((count, 2), np.uint64, data, strides=(size, compared - 8))
    firsts, indices = np.empty(_MOST_DISTINCT, np.int32), np.empty(count, np.uint16)
    found = _number_records(words, np.full(2**_SLOT_BITS, -1, np.int32), firsts, indices)
    if found < 0:
        return None
    return [records.take(firsts[:found]), indices.astype("u1" if found <= 256 else "<u2"), *apart]


def restored(distinct: NDArray[Any], indices: NDArray[Any], *apart: NDArray[Any]) -> NDArray[Any]:
    records = distinct.take(indices)
    for field in apart:
        records[(records.dtype.names or ())[-1]] = field
    return records


@kernel
def _number_records(words: Words, slots: Ints, firsts: Ints, indices: NDArray[np.uint16]) -> int:
    """Number the records as they first appear. Returns how many differ, or −1 if too many do."""
    found = 0
    for row in range(len(words)):
        head, tail = words[row, 0], words[row, 1]
        slot = np.int64(((head * _ODD ^ tail) * _ODD) >> np.uint64(64 - _SLOT_BITS))
        for _ in range(_MOST_PROBES):
            number = slots[slot]
            if number < 0 and found < len(firsts):
                slots[slot] = number = found
                firsts[found] = row
                found += 1
            if (
                number >= 0
                and words[firsts[number], 0] == head
                and words[firsts[number], 1] == tail
            ):
                break
            slot = (slot + 1) % len(slots)
        else:
            return -1
        indices[row] = number
    return found

"""A binary heap of (key, item) pairs in the first `size` rows of an array, least key first."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from rlcore.arrays import Longs
from rlcore.kernel import bare, index

# numba compiles a kernel again for each integer type that it is given, and each literal counts as
# a type. Converting the arguments with this avoids that.
wide = cast(Callable[[Any], int], np.int64)


@bare
def push(heap: Longs, size: int, key: int, item: int) -> int:
    """Add a pair, and return the new size."""
    place = index(size)
    while place and key < heap[index((place - 1) >> 1), 0]:
        parent = index((place - 1) >> 1)
        heap[place, 0], heap[place, 1] = heap[parent, 0], heap[parent, 1]
        place = parent
    heap[place, 0], heap[place, 1] = key, item
    return size + 1


@bare
def pop(heap: Longs, size: int) -> int:
    """Remove `heap[0]`, and return the new size."""
    last, place, child = index(size - 1), index(0), index(1)
    key, item = heap[last, 0], heap[last, 1]
    while child < last:
        least = index(child + (heap[index(child + 1), 0] < heap[child, 0]))
        if key <= heap[least, 0]:
            break
        heap[place, 0], heap[place, 1] = heap[least, 0], heap[least, 1]
        place, child = least, index(2 * least + 1)
    heap[place, 0], heap[place, 1] = key, item
    return last

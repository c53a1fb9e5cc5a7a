"""A binary heap of (key, item) pairs in the first `size` rows of an array, least key first."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from rlcore.arrays import Longs
from rlcore.kernel import bare

# numba compiles a kernel again for each integer type that it is given, and each literal counts as
# a type. Converting the arguments with this avoids that.
wide = cast(Callable[[Any], int], np.int64)


@bare
def push(heap: Longs, size: int, key: int, item: int) -> int:
    """Add a pair, and return the new size."""
    place = size
    while place and key < heap[(place - 1) >> 1, 0]:
        parent = (place - 1) >> 1
        heap[place, 0], heap[place, 1] = heap[parent, 0], heap[parent, 1]
        place = parent
    heap[place, 0], heap[place, 1] = key, item
    return size + 1


@bare
def pop(heap: Longs, size: int) -> int:
    """Remove `heap[0]`, and return the new size."""
    size -= 1
    place, child = 0, 1
    while child < size:
        child += heap[child + 1, 0] < heap[child, 0]
        if heap[size, 0] <= heap[child, 0]:
            break
        heap[place, 0], heap[place, 1] = heap[child, 0], heap[child, 1]
        place, child = child, 2 * child + 1
    heap[place, 0], heap[place, 1] = heap[size, 0], heap[size, 1]
    return size

"""The episodes, or iterations, after which a variant's first run keeps a snapshot."""

from rlcore.learning.variants import Variant

MOST_SNAPSHOTS = 10_000
_ASKED_BYTES = 256 * 2**20
_DEFAULT_BYTES = 8 * 2**20

# 1, 2, 3, 5, 7, 10, 15, 20, 30, 50, …: round numbers at nearly equal ratios.
_LOG_SPACED = sorted(
    {mark * 10**power // 10 for power in range(10) for mark in (10, 15, 20, 30, 50, 70)}
)


def most_snapshots(pairs: int) -> int:
    """How many snapshots `snapshot_every` may ask for, on a world with this many Q-values."""
    return max(1, min(MOST_SNAPSHOTS, _ASKED_BYTES // (8 * pairs)))


def snapshot_marks(variant: Variant, pairs: int) -> range | list[int]:
    """The marks before the run's end, which always has a snapshot too."""
    if variant.baseline:
        return []
    last = variant.max_iterations if variant.planner else variant.episodes
    if every := variant.snapshot_every:
        return range(every, last, every)[: most_snapshots(pairs) - 1]
    marks = [mark for mark in _LOG_SPACED if mark < last]
    room = _DEFAULT_BYTES // (8 * pairs)
    if room >= len(marks):
        return marks
    return [marks[(i + 1) * len(marks) // (room + 1)] for i in range(room)]

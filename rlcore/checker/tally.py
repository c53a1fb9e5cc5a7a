"""A summary of all the steps that an agent has taken, which grows only with the pairs it tries."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Bools, Floats, Ints, Longs, Records

MAX_STATES = 16_384  # Steps on a larger layout are not tallied.
TOO_MANY_STATES = f"Regret and visits are kept only for layouts of up to {MAX_STATES:,} states."

# A stream of events holds `state * n_actions + action` for each step, and these between steps.
RESET, TRUNCATED, TERMINATED = -1, -2, -3

_MOST_SEGMENTS = 64
_PAIR = np.dtype([("pair", "<i8"), ("visits", "<i8"), ("latest", "?")])


class Sums(NamedTuple):
    """Sums over consecutive steps. These are the columns of a segment."""

    steps: float
    optimal: float
    regret: float
    random_regret: float  # The mean regret of an action drawn uniformly in the same state.
    random_variance: float
    switches: float  # Actions that differ from the one last taken in the same state.
    terminated: float


@dataclass
class Tally:
    # One row for each pair tried, in ascending order. `latest` marks each state's last action.
    pairs: Records = field(default_factory=lambda: np.zeros(0, _PAIR))
    # (segments, Sums) since the world last changed. All but the last have `segment_steps` steps.
    segments: Floats = field(default_factory=lambda: np.zeros((0, len(Sums._fields))))
    segment_steps: int = 1
    world: str = ""  # The digest of the layout that the segments are about.
    running_regret: float = 0.0  # Of the episode that has not finished yet.

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: np.asarray(value) for name, value in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        fields: dict[str, Any] = {name: a if a.ndim else a.item() for name, a in arrays.items()}
        return cls(**fields)

    def add(self, events: Ints, world: str, regrets: Floats, available: Bools) -> Floats:
        """Count these events, and return the regret of each episode that finishes in them.

        `regrets` and `available` are (states, actions), for the layout whose digest is `world`.
        """
        if world != self.world:
            self.world, self.segments, self.segment_steps = world, self.segments[:0], 1
        is_step = events >= 0
        pairs = events[is_step].astype(np.int64)
        regret = np.zeros(len(events))
        regret[is_step] = regrets.ravel()[pairs]
        if len(pairs):
            states, position = np.unique(pairs // regrets.shape[1], return_inverse=True)
            rows, choices = regrets[states], available[states]
            with np.errstate(invalid="ignore"):  # A regret can be infinite when γ is 1.
                mean, variance = rows.mean(axis=1, where=choices), rows.var(axis=1, where=choices)
            step_before = np.maximum(np.cumsum(is_step)[events == TERMINATED] - 1, 0)
            self._add_to_segments(
                np.ones(len(pairs)),
                regret[is_step] == 0,
                regret[is_step],
                mean[position],
                variance[position],
                self._add_to_pairs(pairs, regrets.shape[1]),
                np.bincount(step_before, minlength=len(pairs)),
            )
        # Every event that is not a step closes a sum. A reset discards the sum that it closes.
        closers = events[~is_step]
        sums = np.bincount(np.cumsum(~is_step), regret, len(closers) + 1).astype(np.float64)
        sums[0] += self.running_regret
        self.running_regret = float(sums[-1])
        return np.asarray(sums[:-1][closers != RESET])

    def _add_to_pairs(self, steps: Longs, n_actions: int) -> Bools:
        """Count the visits, and return whether each step is a switch."""
        earlier = self.pairs["pair"][self.pairs["latest"]]
        sequence = np.concatenate([earlier, steps])
        order = np.argsort(sequence // n_actions, kind="stable")
        by_state = sequence[order]
        same_state = by_state[1:] // n_actions == by_state[:-1] // n_actions
        switches = np.zeros(len(sequence), np.bool_)
        switches[order[1:]] = same_state & (by_state[1:] != by_state[:-1])

        tried, visits = np.unique(steps, return_counts=True)
        known = np.union1d(self.pairs["pair"], tried)
        pairs = np.zeros(len(known), _PAIR)
        pairs["pair"] = known
        pairs["visits"][np.searchsorted(known, self.pairs["pair"])] = self.pairs["visits"]
        pairs["visits"][np.searchsorted(known, tried)] += visits
        pairs["latest"][np.searchsorted(known, by_state[np.append(~same_state, True)])] = True
        self.pairs = pairs
        return switches[len(earlier) :]

    def _add_to_segments(self, *columns: NDArray[Any]) -> None:
        """Each column has a number for each new step. They come in the order of `Sums`."""
        before = int(self.segments[:, 0].sum())
        total, merged = before + len(columns[0]), 1
        while total > _MOST_SEGMENTS * self.segment_steps * merged:
            merged *= 2
        self.segment_steps *= merged
        old, new = np.arange(len(self.segments)) // merged, np.arange(before, total)
        segment = np.concatenate([old, new // self.segment_steps])
        both = zip(self.segments.T, columns, strict=True)
        self.segments = np.column_stack([np.bincount(segment, np.concatenate(b)) for b in both])

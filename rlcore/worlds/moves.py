"""The rules of movement on a grid: slip, wind, walls, and what each move pays."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.worlds.layout import DIRECTIONS, Layout
from rlcore.worlds.tiles import Grid


class Branch(NamedTuple):
    """One way that an action can turn out, for many states at once."""

    states: Longs  # (n,)
    probability: float
    landing: Ints  # (n,) the cell where the move ends; a cliff has not yet sent the agent back
    reward: Floats  # (n,)


class Moves:
    """The moves of one grid."""

    def __init__(self, layout: Layout, grid: Grid) -> None:
        self.layout = layout
        self.width = grid.width
        walls = grid.where("wall")
        self.top, self.bottom = (limit.ravel() for limit in _open_runs(walls, axis=0))
        self.left, self.right = (limit.ravel() for limit in _open_runs(walls, axis=1))
        self.wind = np.array(layout.wind or [0] * grid.width, np.int32)

        self.walking = np.flatnonzero(grid.where("floor", "start"))
        self.absorbing = np.flatnonzero(grid.where("goal", "trap", "cliff"))
        self.teleports = np.flatnonzero(grid.where("teleport"))
        self.destinations = grid.destinations().ravel()[self.teleports]

        own = grid.rewards().ravel()
        on_top = layout.step_reward if layout.tile_reward == "add" else 0.0
        self.entry_reward = np.where(np.isnan(own), layout.step_reward, own + on_top)
        self.teleport_reward = self.entry_reward[self.teleports]
        self.entry_reward[self.teleports] = layout.step_reward
        own[self.teleports] = np.nan
        self.teleport_reward += np.nan_to_num(own[self.destinations])
        self._walks = {  # With slip, three actions share each direction.
            direction: [
                Branch(states, chance, *self._walk(states, direction, gust))
                for states, gust, chance in self._gusts()
                if chance > 0
            ]
            for direction in DIRECTIONS.values()
        }

    def branches(self, action: int) -> Iterator[Branch]:
        """Every outcome of an action, in the order that the table lists them for each state."""
        yield Branch(
            self.absorbing, 1.0, self.absorbing.astype(np.int32), np.zeros(len(self.absorbing))
        )
        yield Branch(self.teleports, 1.0, self.destinations, self.teleport_reward)
        for direction, chance in self._directions(action):
            for states, gust_chance, landing, reward in self._walks[direction]:
                if chance * gust_chance > 0:
                    yield Branch(states, chance * gust_chance, landing, reward)

    def _directions(self, action: int) -> list[tuple[tuple[int, int], float]]:
        """One side, the intended direction, the other side. The sides count down from `action`."""
        vectors = [DIRECTIONS[name] for name in self.layout.actions]
        intended, slip = vectors[action], self.layout.slip
        others = (vectors[(action - back) % 4] for back in (1, 2, 3))
        first, second = (other for other in others if (other[0] == 0) != (intended[0] == 0))
        return [(first, slip / 2), (intended, 1 - slip), (second, slip / 2)]

    def _gusts(self) -> list[tuple[Longs, int, float]]:
        """States, how much stronger their wind blows, and the chance of that."""
        gust = self.layout.gust
        if gust == 0:
            return [(self.walking, 0, 1.0)]
        blows = self.wind[self.walking % self.width] != 0
        calm, windy = self.walking[~blows], self.walking[blows]
        return [(calm, 0, 1.0), (windy, -1, gust / 2), (windy, 0, 1 - gust), (windy, 1, gust / 2)]

    def _walk(self, states: Longs, direction: tuple[int, int], gust: int) -> tuple[Ints, Floats]:
        """Where each move ends and what it pays: the horizontal part first, then the vertical."""
        row, column = np.divmod(states, self.width)
        across = direction[1]
        down = (direction[0] - (self.wind + gust * np.sign(self.wind)))[column]
        column = np.clip(column + across, self.left[states], self.right[states])
        halfway = row * self.width + column
        row = np.clip(row + down, self.top[halfway], self.bottom[halfway])
        landing = row * self.width + column

        reward = self.entry_reward[landing]
        stayed = np.flatnonzero(landing == states)
        cancelled = (down[stayed] == 0) & (across == 0)
        reward[stayed] = np.where(cancelled, self.layout.step_reward, self.layout.bump)
        return landing.astype(np.int32), reward


def _open_runs(walls: Bools, axis: int) -> tuple[Ints, Ints]:
    """For each cell, the first and last position along an axis that no wall cuts it off from."""
    length = walls.shape[axis]
    position = np.expand_dims(np.arange(length, dtype=np.int32), 1 - axis)
    first = np.maximum.accumulate(np.where(walls, position + 1, 0), axis)
    backwards = np.flip(np.where(walls, position - 1, length - 1), axis)
    return first, np.flip(np.minimum.accumulate(backwards, axis), axis)

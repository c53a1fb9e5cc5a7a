"""Where the loop writes a group's finished episodes, until they are stored."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Records
from rlcore.learning.lockstep.memory import LOGGED
from rlcore.learning.records import EPISODE, EPISODE_WITH_REGRET, episode_series
from rlcore.learning.variants import Variant


class Log:
    """Regrets have their own array, so that one compiled loop serves jobs with and without them."""

    def __init__(self, variant: Variant, unstored: Records) -> None:
        """Begin with the (runs, episodes) that an earlier slice finished but could not store."""
        runs, waiting = unstored.shape
        width = min(variant.length, LOGGED // runs)
        self.episodes = np.zeros((runs, width), EPISODE)
        self.regrets = np.zeros((runs * ("regrets" in variant.metrics), width))
        for name in episode_series(variant) if waiting else ():
            self._series(name)[:, :waiting] = unstored[name]

    def records(self, start: int, stop: int) -> Records:
        """These episodes of every run, in the form in which they are stored."""
        episodes = self.episodes[:, start:stop]
        if not len(self.regrets):
            if episodes.size == self.episodes.size:
                return episodes
            return episodes.view(np.uint8).copy().view(EPISODE)  # Bytes copy faster than records.
        rows = np.empty(episodes.shape, EPISODE_WITH_REGRET)
        for name in rows.dtype.names or ():
            rows[name] = self._series(name)[:, start:stop]
        return rows

    def _series(self, name: str) -> NDArray[Any]:
        return self.regrets if name == "regrets" else self.episodes[name]

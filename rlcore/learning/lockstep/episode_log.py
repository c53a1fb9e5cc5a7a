"""The episodes that a group's runs have finished, until they can be stored."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Records
from rlcore.learning.records import EPISODE, REGRET_SERIES


class EpisodeLog:
    """Regrets are kept apart, so that one compiled loop serves jobs with and without them."""

    def __init__(self, unstored: Records, room: int, with_regrets: bool) -> None:
        """It begins with these (runs, episodes) records, and has room for `room` in each run."""
        self._record, (runs, count) = unstored.dtype, unstored.shape
        self.episodes = np.zeros((runs, room), EPISODE)
        self.regrets = np.zeros((len(REGRET_SERIES), runs, room * with_regrets))
        for name in self._record.names or ():
            self._field(name)[:, :count] = unstored[name]

    def between(self, first: int, stop: int) -> Records:
        """Each run's records `first:stop`."""
        wanted = self.episodes[:, first:stop]
        if self._record == EPISODE:
            return wanted if wanted.shape == self.episodes.shape else wanted.copy()
        records = np.empty(wanted.shape, self._record)
        for name in self._record.names or ():
            records[name] = self._field(name)[:, first:stop]
        return records

    def _field(self, name: str) -> NDArray[Any]:
        return (
            self.regrets[REGRET_SERIES.index(name)]
            if name in REGRET_SERIES
            else self.episodes[name]
        )

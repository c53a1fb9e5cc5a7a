"""The episodes that a group's runs have finished, until they can be stored."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Records
from rlcore.learning.records import EPISODE


class EpisodeLog:
    """Regrets are kept apart, so that one compiled loop serves jobs with and without them."""

    def __init__(self, unstored: Records, room: int) -> None:
        """It begins with these (runs, episodes) records, and has room for `room` in each run."""
        self._record, (runs, count) = unstored.dtype, unstored.shape
        self.episodes = np.zeros((runs, room), EPISODE)
        self.regrets = np.zeros((runs, 0 if self._record == EPISODE else room))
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
        return self.regrets if name == "regrets" else self.episodes[name]

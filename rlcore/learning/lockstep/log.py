"""Where the loop writes a group's finished episodes, until they are stored."""

import numpy as np

from rlcore.arrays import Records
from rlcore.learning.lockstep.memory import LOGGED
from rlcore.learning.records import EPISODE, EPISODE_WITH_REGRET
from rlcore.learning.variants import Variant


class Log:
    """Regrets have their own array, so that one compiled loop serves jobs with and without them."""

    def __init__(self, variant: Variant, unstored: Records) -> None:
        """Begin with the (runs, episodes) that an earlier slice finished but could not store."""
        runs, waiting = unstored.shape
        width = min(variant.length, LOGGED // runs)
        self.episodes = np.zeros((runs, width), EPISODE)
        self.regrets = np.zeros((runs * ("regrets" in variant.metrics), width))
        if waiting:
            self.episodes[:, :waiting] = unstored[list(EPISODE.fields)]
            if len(self.regrets):
                self.regrets[:, :waiting] = unstored["regrets"]

    def records(self, start: int, stop: int) -> Records:
        """These episodes of every run, in the form in which they are stored."""
        episodes = self.episodes[:, start:stop]
        if not len(self.regrets):
            # numpy copies bytes far faster than it copies records.
            return np.ascontiguousarray(episodes.view(np.uint8)).view(EPISODE)
        rows = np.empty(episodes.shape, EPISODE_WITH_REGRET)
        for name in EPISODE.fields:
            rows[name] = episodes[name]
        rows["regrets"] = self.regrets[:, start:stop]
        return rows

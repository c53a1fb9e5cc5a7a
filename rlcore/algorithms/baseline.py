"""The agent that every learner should beat."""

from rlcore.algorithms.parts.agent import Agent
from rlcore.algorithms.parts.produces import Produces


class Random(Agent):
    """Takes every available action equally often, and learns nothing."""

    title = "Random"
    produces = Produces("random")

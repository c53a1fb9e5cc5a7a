"""The agent that every learner should beat."""

from rlcore.algorithms.parts.agent import Agent


class Random(Agent):
    """Takes every available action equally often, and learns nothing."""

    title = "Random"
    kind = "baseline"

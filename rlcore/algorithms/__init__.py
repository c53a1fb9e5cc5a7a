"""The algorithms, each as one small class. Start with `q_learning.py`, and then `learner.py`.

Sections and equations are those of Sutton and Barto, *Reinforcement Learning: An Introduction*,
2nd edition. Every class in this folder that has a `title` can be named in a job.
"""

from rlcore.algorithms.learner import Learner
from rlcore.algorithms.linear.agent import PerFeature
from rlcore.algorithms.linear.learner import LinearLearner
from rlcore.algorithms.linear.prediction import LinearPredictor
from rlcore.algorithms.parts.agent import Agent
from rlcore.algorithms.parts.declarations import PerAction, PerState, Table
from rlcore.algorithms.parts.schedules import Scheduled
from rlcore.algorithms.prediction import Predictor
from rlcore.arrays import Floats

__all__ = [
    "Agent",
    "Floats",
    "Learner",
    "LinearLearner",
    "LinearPredictor",
    "PerAction",
    "PerFeature",
    "PerState",
    "Predictor",
    "Scheduled",
    "Table",
]

"""A world that has only a size."""

import numpy as np

from rlcore.worlds.compiler import World, compile_layout
from rlcore.worlds.layout import Layout
from rlcore.worlds.outcomes import Outcomes


def blank_world(n_states: int, n_actions: int) -> World:
    """A world that has a hidden world's numbers of states and actions, and nothing else of it.

    What a student sends is checked against this one, so no error can describe the hidden world.
    """
    size = n_states * n_actions
    following = np.repeat(np.roll(np.arange(n_states, dtype=np.int32), -1), n_actions)
    counts = np.ones((n_states, n_actions), np.int64)
    outcomes = Outcomes(counts, np.ones(size), following, np.zeros(size), np.zeros(size, np.bool_))
    return compile_layout(Layout(table=outcomes))

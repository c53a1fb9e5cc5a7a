"""Each student's own numbering of a world's states and actions."""

import hashlib
import hmac
from dataclasses import dataclass

import numpy as np

from rlcore.arrays import Floats, Ints
from rlcore.worlds.compiler import World, compile_layout
from rlcore.worlds.layout import Layout
from rlcore.worlds.outcomes import Outcomes


@dataclass(frozen=True)
class Numbering:
    states: Ints  # (states,) the student's number for each of the world's states
    actions: Ints  # (actions,) the student's number for each of the world's actions

    def to_world(self, rows: Floats) -> Floats:
        """Put a student's (states, actions) table into the world's order."""
        return rows[self.states][:, self.actions]


def personal_key(secret: bytes, person_id: str) -> bytes:
    """The secret from which one person's numbering and random numbers come."""
    return hmac.digest(secret, person_id.encode(), "sha256")


def numbering_of(key: bytes, n_states: int, n_actions: int) -> Numbering:
    return Numbering(_shuffled(key + b"states", n_states), _shuffled(key + b"actions", n_actions))


def _shuffled(key: bytes, count: int) -> Ints:
    """numpy's own shuffles may change between its versions, but a numbering must never change."""
    draws = np.frombuffer(hashlib.shake_256(key).digest(8 * count), "<u8")
    return np.argsort(draws, kind="stable").astype(np.int32)


def mixed_seed(key: bytes, seed: int) -> int:
    """The seed that is really used, so that a student cannot know the world's random numbers."""
    return int.from_bytes(hmac.digest(key, f"seed {seed}".encode(), "sha256"))


def blank_world(n_states: int, n_actions: int) -> World:
    """A world that has a hidden world's numbers of states and actions, and nothing else of it.

    What a student sends is checked against this one, so no error can describe the hidden world.
    """
    size = n_states * n_actions
    following = np.repeat(np.roll(np.arange(n_states, dtype=np.int32), -1), n_actions)
    counts = np.ones((n_states, n_actions), np.int64)
    outcomes = Outcomes(counts, np.ones(size), following, np.zeros(size), np.zeros(size, np.bool_))
    return compile_layout(Layout(table=outcomes))

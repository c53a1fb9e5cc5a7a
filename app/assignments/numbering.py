"""Each student's own numbering of states and actions, own worlds, and own starts."""

import hashlib
import hmac
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Floats, Ints
from rlcore.worlds.table import TransitionTable, draw_start


@dataclass(frozen=True)
class Numbering:
    states: Ints  # (states,) the student's number for each of the world's states
    actions: Ints  # (actions,) the student's number for each of the world's actions

    def to_world(self, rows: Floats) -> Floats:
        """Put a student's (states, actions) table into the world's order."""
        return rows[self.states][:, self.actions]

    def to_own(self, by_state: NDArray[Any]) -> NDArray[Any]:
        """Put the world's entries or rows into the student's order of the states."""
        own = np.empty_like(by_state)
        own[self.states] = by_state
        return own


def personal_key(secret: bytes, person_id: str) -> bytes:
    """The secret from which one person's numbering, worlds and starts come."""
    return hmac.digest(secret, person_id.encode(), "sha256")


def numbering_of(key: bytes, base_states: int, horizon: int, n_actions: int) -> Numbering:
    """With a horizon, the states of every step are shuffled alike, and t stays as it is."""
    steps = base_states * np.arange(horizon or 1, dtype=np.int32)
    states = (steps[:, None] + _shuffled(key + b"states", 1, base_states)).ravel()
    return Numbering(states, _shuffled(key + b"actions", 1, n_actions)[0])


def actions_by_state(key: bytes, round: int, base_states: int, n_actions: int) -> Ints:
    """(base states, actions) the world's action for each of the student's numbers."""
    return _shuffled(key + b"actions of round %d" % round, base_states, n_actions)


def _shuffled(key: bytes, rows: int, count: int) -> Ints:
    """numpy's own shuffles may change between its versions, but a numbering must never change."""
    draws = np.frombuffer(hashlib.shake_256(key).digest(8 * rows * count), "<u8")
    return np.argsort(draws.reshape(rows, count), kind="stable").astype(np.int32)


def secret_world(key: bytes, index: int) -> int:
    """The number of one of a person's worlds. It is from 2⁶² to 2⁶³, so it cannot be guessed."""
    return 2**62 + int.from_bytes(hmac.digest(key, b"world %d" % index, "sha256")) % 2**62


def secret_start(key: bytes, table: TransitionTable, number: int) -> int:
    """A random start, which is always the same for one person and one seed or episode."""
    share = int.from_bytes(hmac.digest(key, b"start %d" % number, "sha256")[:6]) / 2**48
    return draw_start(table.starts, table.start_cumulative, share)
